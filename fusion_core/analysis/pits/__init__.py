"""Corrosion pits: their outlines, depths and volumes."""
