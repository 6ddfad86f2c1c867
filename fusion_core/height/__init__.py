"""Where in Z each pixel is sharp: the height map that every method shares."""
