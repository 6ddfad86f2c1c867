"""Placing overlapping tiles, and blending their pictures and heights into one result."""
