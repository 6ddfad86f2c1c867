"""Generated pictures, from which the shipped network and the shipped basis were learned."""

import cv2
import numpy as np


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
    canvas = np.full((large, large), rng.uniform(0.2, 0.8), np.float32)
    grey, spread = rng.uniform(0.3, 0.7), rng.uniform(0.04, 0.25)
    smallest = rng.uniform(2, 16)
    squared_up = rng.random() < 0.4  # machined parts and print run along the picture's axes
    for _ in range(int(np.exp(rng.uniform(3, 7.5)))):
        radius = min(smallest / np.sqrt(1 - rng.random()), size / 2)
        extent = 2 * radius, 2 * radius * rng.uniform(0.2, 1)
        angle = 90 * rng.integers(2) + rng.normal() if squared_up else rng.uniform(0, 180)
        shade, kind = float(np.clip(rng.normal(grey, spread), 0, 1)), rng.random()
        if kind < 0.12:
            extent = 12 * radius, rng.uniform(0.5, 4)
        box = tuple(rng.uniform(0, large, 2)), extent, float(angle)
        if kind < 0.55:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), shade)
        else:
            cv2.ellipse(canvas, box, shade, cv2.FILLED)
    picture = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)
    roughness = np.exp(rng.uniform(-5.5, -2.5) + 0.6 * random_field(rng, size, 2))
    picture += roughness * random_field(rng, size, rng.uniform(0.3, 1.5))
    picture *= 1 + 0.12 * random_field(rng, size, 2.5)
    return blurred(np.clip(picture, 0, 1), rng.uniform(0.3, 1.0))
