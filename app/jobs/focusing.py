"""Judges the sweeps of Autofocus and Auto range, by the code that finds a result's heights."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from fusion_core.height.focus_measure import from_log
from fusion_core.height.pipeline import make_survey
from fusion_core.height.scan import Scan
from fusion_core.height.survey import Survey
from fusion_core.imaging.pixels import luminance
from fusion_core.imaging.planes import Planes
from fusion_core.model.stack import Source, Stack
from hardware.acquisition.autofocus import Surface

_TILES = 12  # along each side; one is large enough to have some detail on most specimens
_FADED_SHARE = 1 / 9  # of a tile's best energy; flicker and noise never take so much away
_BEYOND_SHARE = 0.002  # of the field: the floor of a small pit, but more than a speck


def surface_in(survey: Survey, top_um: float, step_um: float) -> Surface:
    """Of a sweep that went down from `top_um`."""
    cells = survey.cells
    steps = survey.slices.to_steps(cells.position[cells.confidence > 0])
    return Surface(
        focus_um=top_um - step_um * steps,
        above=bool(np.mean(cells.outside < 0) > _BEYOND_SHARE),
        below=bool(np.mean(cells.outside > 0) > _BEYOND_SHARE),
    )


class SweepSurvey:
    """A `FocusFinder`."""

    def __init__(self) -> None:
        self._scan, self._frames = Scan(), Planes()
        self._z_um: list[float] = []
        self._tile_energies: list[np.ndarray] = []

    def add(self, z_um: float, image: np.ndarray) -> None:
        image = luminance(image)
        self._z_um.append(z_um)
        self._frames.append(np.ascontiguousarray(image))
        self._scan.add(image)
        energy = from_log(self._scan.contrast[-1])
        tiles = cv2.resize(energy, (_TILES, _TILES), interpolation=cv2.INTER_AREA)
        brightness = max(float(self._scan.signatures[-1].mean()), 1)
        self._tile_energies.append(tiles / brightness**2)

    def is_past_focus(self, distance_um: float) -> bool:
        # Over a distance, since bare metal also loses its contrast for a moment at focus.
        first = np.count_nonzero(np.array(self._z_um) >= self._z_um[-1] + distance_um) - 1
        if first < 0:
            return False
        best, lately = (np.max(self._tile_energies[start:], axis=0) for start in (0, first))
        return bool((lately < _FADED_SHARE * best).all())

    def surface(self, check_stop: Callable[[], None]) -> Surface:
        z_um = np.array(self._z_um)
        step_um = (z_um[0] - z_um[-1]) / (len(z_um) - 1)
        frames = [Source(f"Frame {k}", partial(self._frame, k)) for k in range(len(z_um))]
        stack = Stack(frames, steps=((z_um[0] - z_um) / step_um).tolist())
        survey = make_survey(stack, self._scan, True, lambda done, step: check_stop())
        return surface_in(survey, z_um[0], step_um)

    def _frame(self, index: int) -> np.ndarray:
        return self._frames[index].view()  # a stack makes its frames read-only
