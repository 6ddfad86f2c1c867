"""Reading stacks, and the formats that MetalFocus stores."""
