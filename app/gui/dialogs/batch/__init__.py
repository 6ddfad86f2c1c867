"""The queue of stacks to fuse and analyse."""
