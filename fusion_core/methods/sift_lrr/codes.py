"""Step 4 for a stack: the low-rank problem, solved on a sample of the whole picture."""

import math
from dataclasses import dataclass

import numpy as np

from fusion_core.imaging import patches
from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Frames
from fusion_core.methods.patchwise.entropy import Entropy
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.sift_lrr import lowrank
from fusion_core.methods.sift_lrr.dictionary import Dictionary, window_places
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress
from fusion_core.parallel import in_parallel


@dataclass(frozen=True)
class Codes:
    """W is never held whole: any patch's column is worked out when it is wanted."""

    dictionary: Dictionary
    coders: list[lowrank.Coder]
    largest_entropy: float

    def of(self, index: int, cut: np.ndarray) -> np.ndarray:
        return self.coders[index](self.dictionary.compact(cut))

    def norms(self, index: int, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The L1 norms, which pick the winner, and the L2 norms, which give the entropy."""
        codes = self.of(index, cut)
        return np.abs(codes).sum(axis=1), np.sqrt(np.vecdot(codes, codes))


def solve_together(
    frames: Frames, grid: PatchGrid, dictionary: Dictionary, settings: Settings, progress: Progress
) -> Codes:
    """One problem for all frames, so that their norms compare. Patches lose their means first."""
    rng = np.random.default_rng(settings["seed"])
    places = window_places(frames, rng)
    count = math.ceil(settings["solver_patches"] / len(places))
    greys = (luminance(frames.read(*place)) for place in places)
    cut = np.vstack([patches.sample(grey, grid.size, count, rng) for grey in greys])
    coder = lowrank.solve(
        dictionary.compact(patches.centred(cut)),
        dictionary.compact(dictionary.atoms),
        settings["lambda"],
        math.prod(grid.shape),
        settings["solver_rounds"],
        lambda: progress(0, "Solving the low-rank problem"),
    )
    return Codes(dictionary, [coder] * len(frames), math.log(len(frames)))


def solve_each(
    frames: Frames, grid: PatchGrid, dictionary: Dictionary, settings: Settings, progress: Progress
) -> Codes:
    """A problem for each frame, as printed."""
    # The same places in every frame, so that the luck of the draw favours none.
    total = grid.shape[0] * grid.shape[1]
    rng = np.random.default_rng(settings["seed"])
    drawn = np.sort(rng.choice(total, min(settings["solver_patches"], total), replace=False))
    rows, columns = np.unravel_index(drawn, grid.shape)
    atoms, entropy = dictionary.compact(dictionary.atoms), Entropy(len(drawn))
    coders: list[lowrank.Coder] = []

    def check_cancel() -> None:
        progress(len(coders) / len(frames), "Solving the low-rank problem")

    def solve(index: int) -> tuple[lowrank.Coder, np.ndarray]:
        cut = grid.cut(frames, index, rows, columns)
        signals = dictionary.compact(cut)
        coder = lowrank.solve(
            signals, atoms, settings["lambda"], total, settings["solver_rounds"], check_cancel
        )
        return coder, np.linalg.norm(coder(signals), axis=1)

    for coder, norms in in_parallel(solve, range(len(frames))):
        coders.append(coder)
        entropy.add(norms)
    return Codes(dictionary, coders, float(entropy.value().max()))
