"""Fuse and analyse many stacks, each into a folder of its own, and redo only what has changed."""
