"""Words for people. The report, the window and the command line all use the same."""
