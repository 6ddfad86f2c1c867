"""What a mask encloses."""

import cv2
import numpy as np


def fill_holes(mask: np.ndarray) -> np.ndarray:
    """The mask, and all that it parts from the picture's border."""
    outside = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(outside, np.zeros(np.add(outside.shape, 2), np.uint8), (0, 0), (2,))
    return outside[1:-1, 1:-1] != 2
