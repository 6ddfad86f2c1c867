"""The window. Widgets draw and ask; `app.jobs` does the work."""
