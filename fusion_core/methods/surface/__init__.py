"""`surface`: take each pixel from the frames around its height."""

from functools import partial

import numpy as np

from fusion_core.imaging.grid import CELL_PX
from fusion_core.methods.contract import Fused, Method, Task
from fusion_core.methods.surface.blend import from_nearest_frames
from fusion_core.methods.surface.noise import Noise, measure_noise
from fusion_core.methods.surface.picture import SharpPicture
from fusion_core.methods.surface.veil import Veil, find_veil, remove_veil
from fusion_core.methods.surface.walls import WallDetail, find_wall_details
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, side_by_side
from fusion_core.model.region import Region
from fusion_core.parallel import both


def fuse(task: Task) -> Fused:
    survey, region = task.survey, task.region
    focus, noise = both(lambda: survey.picture_position, lambda: _noise(task))
    leading, beside = side_by_side(task.progress)
    picture = SharpPicture(task, noise, beside)

    def meanwhile() -> tuple[Veil | None, list[WallDetail]]:
        picture.filters()
        if not (task.settings["unveil"] and task.settings["noise_reduction"]):
            return None, []
        return _veil(task, beside), find_wall_details(survey, region, beside)

    image, veil_and_walls = both(partial(picture.make, leading), meanwhile)
    veil, walls = veil_and_walls
    channels = np.moveaxis(np.atleast_3d(image), -1, 0)
    if veil:
        remove_veil(channels, veil, survey.cells, focus[region.slices], region)
    for wall in walls:
        channels[:, wall.rows - region.top, wall.columns - region.left] += wall.detail
    return Fused(image)


def _noise(task: Task) -> list[Noise]:
    if not task.settings["noise_reduction"]:
        return []
    return task.memo.get("noise", None, lambda: measure_noise(task.survey.frames))


def _veil(task: Task, progress: Progress) -> Veil | None:
    survey, whole = task.survey, Region.whole(task.frames.shape)

    def at_cells() -> np.ndarray:
        """Blended anew, so that a crop gets the same veil as the whole picture."""
        rows, columns = np.ogrid[: whole.bottom : CELL_PX, : whole.right : CELL_PX]
        focus, pixels = survey.sharpest(whole)[rows, columns], rows * whole.right + columns
        return from_nearest_frames(survey.frames, whole, focus, pixels, progress)

    return task.memo.get(
        "veil", None, lambda: find_veil(survey.cells, survey.slices.spread, at_cells)
    )


METHOD = Method(
    summary="Finds each pixel's height, then blends the frames around it. Fastest and truest.",
    parameters=(
        Parameter(
            "noise_reduction",
            1.0,
            "1 comes closest to the noise-free picture; 0 takes the sharpest frame's own pixels",
            0,
            1,
        ),
        Parameter("reach", 4, "Most frames to blend on either side of best focus", 1, 12, "frames"),
        Parameter("unveil", True, "Take the blur of a rim out of the wall and floor below it"),
    ),
    fuse=fuse,
    exact_crops=True,
    survey_share=0.6,
)
