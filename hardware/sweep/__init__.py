"""Capture in one sweep: the stage runs at a steady speed while the camera runs free."""
