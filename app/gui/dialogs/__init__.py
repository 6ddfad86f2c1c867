"""One module or package a dialog."""
