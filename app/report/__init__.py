"""Reports: what they say, as sections, and a writer for each format."""
