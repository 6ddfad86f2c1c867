"""Generated examples for the network: pairs to learn from, and unseen patches to be judged on."""

import cv2
import numpy as np

from fusion_core.features.scenes import blurred, random_field, scene
from fusion_core.methods.rpca_cnn.network import Network
from fusion_core.methods.rpca_cnn.rpca import low_rank_part

SIZE = 192
# Gaussian sigma and repeats. The paper has the last five; a stack's neighbours differ by less.
BLURS = ((0.7, 1), (1.2, 1), (2.0, 1), (2.0, 2), (2.0, 3), (2.0, 4), (2.0, 5))


def training_pair(rng: np.random.Generator) -> np.ndarray:
    """The low-rank parts of two views of an object before a background, and the object's mask.

    The first view is focused on the object, the second on the background.
    """
    near, far = scene(rng, SIZE), scene(rng, SIZE)
    outline = blurred(random_field(rng, SIZE, 2.5), rng.uniform(2, 8))
    mask = (outline > np.median(outline)).astype(np.float32)
    if rng.random() < 0.3:  # one sloping surface, with no edge where the focus changes
        far = near
    if rng.random() < 0.35:  # soft even at best focus, as behind a lens of high magnification
        softness = rng.uniform(0.5, 3)
        near, far = blurred(near, softness), blurred(far, softness)
    level = rng.choice(len(BLURS), p=(0.15, 0.25, 0.25, 0.15, 0.1, 0.05, 0.05))
    first = mask * near + (1 - mask) * _defocused(far, level)
    second = _defocused(mask * near, level) + (1 - _defocused(mask, level)) * far
    # Real pairs never quite align. Whole pixels, since interpolation would blur one view.
    second = np.roll(second, np.rint(rng.normal(0, 0.6, 2)).astype(int), axis=(0, 1))
    return np.stack([*_photographed(rng, [first, second]), mask])


def accuracy_by_blur(network: Network, rng: np.random.Generator, scenes: int) -> np.ndarray:
    """For each of BLURS, the share of patch pairs in which the network picks the sharp one."""
    right = np.zeros(len(BLURS))
    for _ in range(scenes):
        picture = scene(rng, SIZE)
        views = [picture, *(_defocused(picture, level) for level in range(len(BLURS)))]
        sharp, *others = map(network.branch, _photographed(rng, views))
        right += [np.mean(network.first_is_sharper(sharp, other) > 0.5) for other in others]
    return right / scenes


def _defocused(image: np.ndarray, level: int) -> np.ndarray:
    sigma, repeats = BLURS[level]
    for _ in range(repeats):
        image = cv2.GaussianBlur(image, (7, 7), sigma)
    return image


def _photographed(rng: np.random.Generator, views: list[np.ndarray]) -> list[np.ndarray]:
    """The low-rank part of each view, as one noisy 8-bit camera records it."""
    noise = np.exp(rng.uniform(np.log(0.3), np.log(3)))
    counts = (np.rint(255 * view + rng.normal(0, noise, view.shape)) for view in views)
    return [low_rank_part(np.clip(count, 0, 255) / 255) for count in counts]
