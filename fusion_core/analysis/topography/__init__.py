"""A height map filtered and levelled, and its profiles."""
