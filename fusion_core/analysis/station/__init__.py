"""Judge a station by its results on a flat and on a certified step. See docs/calibration.md."""
