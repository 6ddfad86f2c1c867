"""What the measuring tools read: sizes in the picture's plane, heights, and their table."""
