"""The command line, the jobs that join capture to fusion, and the window."""
