"""What the program remembers for its user."""
