"""Binary morphology on boolean masks, with square structuring elements."""

import cv2
import numpy as np


def square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    """Where the mask is true anywhere within `radius`."""
    return cv2.dilate(mask.view(np.uint8), square(radius)).view(bool)


def erode(mask: np.ndarray, radius: int) -> np.ndarray:
    """Where the mask is true everywhere within `radius`, as far as the picture reaches."""
    return cv2.erode(mask.view(np.uint8), square(radius)).view(bool)


def opening(mask: np.ndarray, radius: int) -> np.ndarray:
    """The mask without its narrow parts."""
    return dilate(erode(mask, radius), radius)


def closing(mask: np.ndarray, radius: int) -> np.ndarray:
    """The mask with its narrow gaps filled."""
    return erode(dilate(mask, radius), radius)


def remove_small_objects(mask: np.ndarray, min_area: int) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] >= min_area)[labels]


def diagonals(stats: np.ndarray) -> np.ndarray:
    """Of the boxes that OpenCV's `connectedComponentsWithStats` gives."""
    return np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])


def distance_to(mask: np.ndarray, fine: bool = False) -> np.ndarray:
    """How far each point is from the nearest true one: within 5 %, or 2 % if `fine`."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5 if fine else 3)


def nearest_known(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each point, the value at the nearest known one. There must be one."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[known][nearest - 1]
