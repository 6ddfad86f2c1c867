"""Generated pairs, from which the network learns.

The shares and ranges here are judgements of what real pairs look like, fitted to no data. The
shipped weights depend on them and on the order of the draws.
"""

import cv2
import numpy as np

from fusion_core.features.scenes import blurred, random_field, scene
from fusion_core.methods.rpca_cnn.rpca import low_rank_part

SIZE = 192  # about that of the tiles that RPCA splits when fusing, which are 256 at most
# Gaussian sigma and repeats. The paper has the last five; a stack's neighbours differ by less.
BLURS = ((0.7, 1), (1.2, 1), (2.0, 1), (2.0, 2), (2.0, 3), (2.0, 4), (2.0, 5))
BLUR_SHARES = (0.15, 0.25, 0.25, 0.15, 0.1, 0.05, 0.05)  # the hard, mild ones come more often
BLUR_KERNEL = (7, 7)  # the paper's
OUTLINE_SLOPE, OUTLINE_BLUR_PX = 2.5, (2, 8)  # of the random field whose upper half is the object
SLOPING_SHARE = 0.3  # one sloping surface, with no edge where the focus changes
SOFT_SHARE, SOFTNESS_PX = 0.35, (0.5, 3)  # soft even at best focus, as at high magnification
MISALIGNMENT_PX = 0.6  # standard deviation; real pairs never quite align
NOISE_GREY_LEVELS = (0.3, 3)


def training_pair(rng: np.random.Generator) -> np.ndarray:
    """The low-rank parts of two views of an object before a background, and the object's mask.

    The first view is focused on the object, the second on the background.
    """
    near, far = scene(rng, SIZE), scene(rng, SIZE)
    outline = blurred(random_field(rng, SIZE, OUTLINE_SLOPE), rng.uniform(*OUTLINE_BLUR_PX))
    mask = (outline > np.median(outline)).astype(np.float32)
    if rng.random() < SLOPING_SHARE:
        far = near
    if rng.random() < SOFT_SHARE:
        softness = rng.uniform(*SOFTNESS_PX)
        near, far = blurred(near, softness), blurred(far, softness)
    level = rng.choice(len(BLURS), p=BLUR_SHARES)
    first = mask * near + (1 - mask) * defocused(far, level)
    second = defocused(mask * near, level) + (1 - defocused(mask, level)) * far
    # Whole pixels, since interpolation would blur one view.
    shift = np.rint(rng.normal(0, MISALIGNMENT_PX, 2)).astype(int).tolist()
    second = np.roll(second, shift, axis=(0, 1))
    return np.stack([*photographed(rng, [first, second]), mask])


def defocused(image: np.ndarray, level: int) -> np.ndarray:
    sigma, repeats = BLURS[level]
    for _ in range(repeats):
        image = cv2.GaussianBlur(image, BLUR_KERNEL, sigma)
    return image


def photographed(rng: np.random.Generator, views: list[np.ndarray]) -> list[np.ndarray]:
    """The low-rank part of each view, as one noisy 8-bit camera records it."""
    noise = np.exp(rng.uniform(*np.log(NOISE_GREY_LEVELS)))
    counts = (np.rint(255 * view + rng.normal(0, noise, view.shape)) for view in views)
    return [low_rank_part(np.clip(count, 0, 255) / 255) for count in counts]
