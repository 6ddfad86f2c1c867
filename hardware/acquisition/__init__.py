"""What to capture, and how: the plan, focus and exposure."""
