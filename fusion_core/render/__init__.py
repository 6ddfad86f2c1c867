"""Colour maps, scale bars, overlays and meshes."""
