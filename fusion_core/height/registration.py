"""The focus measures of a scan, with its motion undone.

Motion is measured where the surface is sharp, and relief is only seen once the frames are aligned.
So the two are found in turn.
"""

from dataclasses import dataclass

import numpy as np

from fusion_core.height.coarse_focus import CoarseFocus, find_coarse_focus
from fusion_core.height.energies import Energies, measure_energies
from fusion_core.height.relief import Relief, find_relief
from fusion_core.height.scan import Scan
from fusion_core.height.slices import Slices
from fusion_core.height.visibility import fixed_pattern
from fusion_core.imaging.morphology import dilate
from fusion_core.model.progress import Progress, nth
from fusion_core.parallel import both
from fusion_core.prepare.alignment import Motion, find_motion
from fusion_core.prepare.pair_motion import BORDER

# Shares of the field that are relief. A still stack with the first may hide slow drift from the
# usual search. In a moving one, undoing the parallax of a dome leaves only its top as relief.
_SPECULAR_IF_STILL, _SPECULAR_IF_MOVED = 0.1, 0.02
_PASSES = 5  # at the most: three of measuring focus, and two of measuring motion


@dataclass(frozen=True, eq=False)
class Registration:
    energies: Energies
    relief: Relief
    motion: Motion
    fixed: np.ndarray  # the cells of the sensor that do not show the specimen


def register(
    scan: Scan, slices: Slices, gains: np.ndarray, reference: int | None, progress: Progress
) -> Registration:
    """Align the frames with the one at index `reference`; with None, leave them as they are."""
    passes = (nth(progress, index, _PASSES) for index in range(_PASSES))

    def measure(motion: Motion) -> tuple[Energies, CoarseFocus]:
        energies = measure_energies(scan, slices, gains, motion.matrices, next(passes))
        return energies, find_coarse_focus(energies, slices.spread)

    energies, focus = measure(Motion())
    relief, fixed = both(
        lambda: find_relief(energies, focus.position, slices.spread),
        lambda: fixed_pattern(energies.contrast, focus, slices.spread),
    )
    still = Registration(energies, relief, Motion(), fixed)
    if reference is None:
        return still
    textured = focus.textured & ~dilate(fixed, BORDER)
    sharpest = slices.to_frames(focus.position)

    def aligned(specular: bool, sample_first: bool = False) -> Registration:
        spread = slices.spread * slices.frames_per_slice
        motion = find_motion(
            scan.halves,
            slices.frame_steps,
            sharpest,
            textured,
            spread,
            specular,
            reference,
            next(passes),
            sample_first,
        )
        if motion.matrices is None:
            return Registration(still.energies, still.relief, motion, fixed)
        energies, focus = measure(motion)
        relief = find_relief(energies, focus.position, slices.spread)
        return Registration(energies, relief, motion, fixed)

    # Paint that moves looks like relief, and then moves in every pair. If a sample of the pairs is
    # still, the relief is real, and the search that suits it follows.
    first = aligned(specular=False, sample_first=relief.share.mean() > _SPECULAR_IF_STILL)
    least_relief = _SPECULAR_IF_STILL if first.motion.matrices is None else _SPECULAR_IF_MOVED
    return aligned(specular=True) if first.relief.share.mean() > least_relief else first
