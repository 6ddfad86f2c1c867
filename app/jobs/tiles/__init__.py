"""A run over many places with the XY stage: its plan, its capture, and its mosaic."""
