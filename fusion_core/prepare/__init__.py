"""Undoing what the station did to the frames: hot pixels, shading, flicker and drift."""
