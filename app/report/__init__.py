"""The PDF report, and the wording that it shares with the window."""
