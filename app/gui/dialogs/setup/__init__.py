"""The dialog that sets up a station and writes its file."""
