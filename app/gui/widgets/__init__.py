"""Widgets that several pages or dialogs use."""
