"""Generated pictures, from which the shipped network and the shipped basis were learned.

The ranges are judgements of what specimens look like, fitted to no data. The shipped models depend
on them and on the order of the draws.
"""

import cv2
import numpy as np

# Each pair is the range of a uniform draw. Lengths are in pixels of the doubled canvas.
BACKGROUND_GREY, MEAN_GREY, GREY_SIGMA = (0.2, 0.8), (0.3, 0.7), (0.04, 0.25)
SMALLEST_RADIUS, ASPECT = (2, 16), (0.2, 1)
LOG_SHAPE_COUNT = (3, 7.5)  # 20 to 1,800 shapes
ALIGNED_SHARE = 0.4  # of pictures; machined parts and print run along the picture's axes
SCRATCH_SHARE, ANGULAR_SHARE = 0.12, 0.55  # of shapes; the second includes the first
SCRATCH_RADII, SCRATCH_WIDTH = 12, (0.5, 4)
LOG_TEXTURE, LOG_TEXTURE_SIGMA, TEXTURE_SLOPE = (-5.5, -2.5), 0.6, (0.3, 1.5)
SHADING, SHADING_SLOPE = 0.12, 2.5
LENS_BLUR_PX = (0.3, 1.0)


def random_field(rng: np.random.Generator, size: int, slope: float) -> np.ndarray:
    """Noise of unit variance whose amplitude falls as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    frequency[0, 0] = np.inf
    spectrum = np.fft.rfft2(rng.standard_normal((size, size))) * frequency**-slope
    field = np.fft.irfft2(spectrum, (size, size))
    return (field / field.std()).astype(np.float32)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def scene(rng: np.random.Generator, size: int) -> np.ndarray:
    """Overlapping grains, plates and scratches of all sizes, textured and shaded; about 0..1."""
    large = 2 * size  # drawn large and then halved, for smooth edges
    canvas = np.full((large, large), rng.uniform(*BACKGROUND_GREY), np.float32)
    grey, grey_sigma = rng.uniform(*MEAN_GREY), rng.uniform(*GREY_SIGMA)
    smallest = rng.uniform(*SMALLEST_RADIUS)
    aligned = rng.random() < ALIGNED_SHARE
    for _ in range(int(np.exp(rng.uniform(*LOG_SHAPE_COUNT)))):
        radius = min(smallest / np.sqrt(1 - rng.random()), size / 2)
        extent = 2 * radius, 2 * radius * rng.uniform(*ASPECT)
        angle = 90 * rng.integers(2) + rng.normal() if aligned else rng.uniform(0, 180)
        shade, kind = float(np.clip(rng.normal(grey, grey_sigma), 0, 1)), rng.random()
        if kind < SCRATCH_SHARE:
            extent = SCRATCH_RADII * radius, rng.uniform(*SCRATCH_WIDTH)
        box = tuple(rng.uniform(0, large, 2)), extent, float(angle)
        if kind < ANGULAR_SHARE:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), shade)
        else:
            cv2.ellipse(canvas, box, shade, cv2.FILLED)
    picture = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)
    roughness = np.exp(rng.uniform(*LOG_TEXTURE) + LOG_TEXTURE_SIGMA * random_field(rng, size, 2))
    picture += roughness * random_field(rng, size, rng.uniform(*TEXTURE_SLOPE))
    picture *= 1 + SHADING * random_field(rng, size, SHADING_SLOPE)
    return blurred(np.clip(picture, 0, 1), rng.uniform(*LENS_BLUR_PX))
