"""The nouns: stack, calibration, result, region, parameter, progress and units."""
