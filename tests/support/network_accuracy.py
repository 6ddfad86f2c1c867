"""How often the network of `rpca-cnn` picks the sharp patch, on pictures that it has not seen."""

import numpy as np

from fusion_core.features.scenes import scene
from fusion_core.methods.rpca_cnn.examples import BLURS, SIZE, defocused, photographed


def accuracy_by_blur(network, rng, scenes):
    """For each of BLURS, the share of patch pairs that it gets right."""
    right = np.zeros(len(BLURS))
    for _ in range(scenes):
        picture = scene(rng, SIZE)
        views = [picture, *(defocused(picture, level) for level in range(len(BLURS)))]
        sharp, *others = map(network.branch, photographed(rng, views))
        right += [np.mean(network.first_is_sharper(sharp, other) > 0.5) for other in others]
    return right / scenes
