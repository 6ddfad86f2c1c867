"""The Defects page."""
