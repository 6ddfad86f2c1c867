"""Polished sections whose microstructure is known, one kind a module."""
