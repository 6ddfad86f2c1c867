"""Focus stacks in; sharp pictures and height maps out."""
