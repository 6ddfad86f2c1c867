"""The Open dialog: what was understood of a stack, before any work starts."""
