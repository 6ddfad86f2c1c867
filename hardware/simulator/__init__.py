"""A camera that renders a known surface at the Z of a stage that is not there."""
