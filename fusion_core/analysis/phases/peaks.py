"""The grey levels or colours of phases: the peaks in a histogram of a picture's flat parts."""

import cv2
import numpy as np

BINS = 96
WIDTHS = (1.2, 2.5, 5.0)  # of the smoothing, in bins; a rare or textured phase needs a wide one
MAX_VALLEY = 0.55  # of the lower peak; two equal Gaussians have that at 4 sigmas apart
SIGNIFICANCE = 3.0  # of a peak over its valley, in standard deviations of the counts
MAX_CANDIDATES = 40


def peaks(values: np.ndarray, pixels_per_count: float) -> np.ndarray:
    """Of points in one or two dimensions, as (peak, dimension), the clearest first.

    So many neighbouring pixels vary together, and so count as one.
    """
    low = values.min(axis=0)
    step = max(float(np.ptp(values, axis=0).max()) / (BINS - 1), 1 / 255)
    bins = np.rint((values - low) / step).astype(np.intp)
    cells = bins[:, 0] + BINS * bins[:, 1:].sum(axis=1)
    counts = np.bincount(cells, minlength=BINS ** values.shape[1]).reshape(-1, BINS)
    counts = (counts / pixels_per_count).astype(np.float32)
    found = max((_peaks_at(counts, width) for width in WIDTHS), key=len)
    return low + step * np.reshape(found, (-1, 2))[:, ::-1][:, : values.shape[1]]


def _peaks_at(counts: np.ndarray, width: float) -> list[np.ndarray]:
    kernel = cv2.getGaussianKernel(2 * round(3 * width) + 1, width)
    kernel /= kernel.max()  # so that the sums stay counts
    density = cv2.sepFilter2D(counts, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)
    tops = np.argwhere((density == cv2.dilate(density, np.ones((3, 3)))) & (density > 0))
    tops = tops[np.argsort(-density[tuple(tops.T)], kind="stable")][:MAX_CANDIDATES]
    scored = [(np.inf, tops[0])]
    for number, top in enumerate(tops[1:], 1):
        paths = np.rint(np.linspace(top, tops[:number], BINS)).astype(int)  # to each higher one
        valley = density[paths[..., 0], paths[..., 1]].min(axis=0).max()
        height = density[tuple(top)]
        significance = (height - valley) / np.sqrt(height + valley)
        if valley < MAX_VALLEY * height and significance > SIGNIFICANCE:
            scored.append((significance, top))
    return [top for _, top in sorted(scored, key=lambda pair: -pair[0])]
