"""An open stack, fused whole or in crops as often as its user likes."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.height.pipeline import make_survey
from fusion_core.height.scan import Scan
from fusion_core.height.survey import Survey
from fusion_core.methods import get_method
from fusion_core.methods.contract import Fused, Memo, Task
from fusion_core.methods.near_focus import LAYERS, NEAR_FOCUS, NearFocusFrames
from fusion_core.model.calibration import Calibration
from fusion_core.model.parameters import settle
from fusion_core.model.progress import Progress, holding, part, silent
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import Stack
from fusion_core.model.video import check_countable
from fusion_core.prepare.shading import evenly_lit

ONE_PICTURE = "This is one picture; open a stack of frames at different focus."
MAX_SMOOTHING_UM = 10_000  # the longest standard cut-off is 8 mm
# Below these, denoising does not show; above them, it leaves no texture.
MIN_DENOISE_STRENGTH, MAX_DENOISE_STRENGTH = 0.25, 8.0
# Around a crop of one picture: a small crop alone cannot tell noise from texture.
_NOISE_MARGIN_PX = 96
# Rough shares of the time, for the progress bar alone.
_SCAN_SHARE = 0.7  # of a survey
_SHARE_BEFORE_DENOISING = 0.7


def with_defaults(recipe: Recipe) -> Recipe:
    """The recipe checked, and with every parameter filled in."""
    parameters = settle(get_method(recipe.method).parameters, recipe.parameters)
    if not recipe.denoise:  # settings that have no effect must not tell two recipes apart
        recipe = replace(recipe, denoise_strength=Recipe.denoise_strength, denoise_one_pass=False)
    strength = recipe.denoise_strength
    if not MIN_DENOISE_STRENGTH <= strength <= MAX_DENOISE_STRENGTH:
        raise InputError(
            f"The strength of denoising must be from {MIN_DENOISE_STRENGTH:g} "
            f"to {MAX_DENOISE_STRENGTH:g}, not {strength:g}."
        )
    return replace(recipe, parameters=parameters, denoise_strength=float(strength))


def smoothing_px(recipe: Recipe, calibration: Calibration) -> float | None:
    """The cut-off of the heights' filter, checked; None for the adaptive window."""
    length_um = recipe.smoothing_um
    if length_um is None or length_um == 0:
        return length_um
    if not 0 < length_um <= MAX_SMOOTHING_UM:
        raise InputError(
            f"The smoothing must be from 0 to {MAX_SMOOTHING_UM:,} µm, not {length_um:g}."
        )
    if calibration.pixel_um is None:
        raise InputError("Smoothing over a length in µm needs the pixel size; supply --pixel-um.")
    return length_um / calibration.pixel_um


def has_exact_crops(recipe: Recipe) -> bool:
    """Whether a crop equals the same part of the whole picture."""
    return get_method(recipe.method).exact_crops and not recipe.denoise


class Fusion:
    """Keeps the survey, and what each method has learned, for the next request."""

    def __init__(self, stack: Stack, scan: Scan | None = None) -> None:
        """Pass the `scan` that was fed the same frames during their capture, if there is one."""
        self.stack = stack
        self._scan = scan if scan and len(scan) == len(stack) else None
        self._surveys: dict[bool, Survey] = {}
        self._memos: dict[tuple[str, bool, bool], Memo] = defaultdict(Memo)
        self._shared = Memo()
        self._surveying = threading.Lock()

    def survey(self, align: bool = True, progress: Progress = silent) -> Survey:
        if self.stack.is_picture:
            raise InputError(ONE_PICTURE)
        with holding(self._surveying, progress):
            if align not in self._surveys:
                scan, self._scan = self._scan, None  # it is large, and seldom needed again
                scan = scan or Scan.of(self.stack, part(progress, 0, _SCAN_SHARE))
                surveying = part(progress, _SCAN_SHARE, 1)
                self._surveys[align] = make_survey(self.stack, scan, align, surveying)
            return self._surveys[align]

    def crop(
        self,
        recipe: Recipe,
        region: Region,
        progress: Progress = silent,
        basis: np.ndarray | None = None,
    ) -> Fused:
        """Part of the picture, in the stack's own pixel type. `basis` is the denoiser's."""
        recipe = with_defaults(recipe)
        if self.stack.is_picture:
            window = region.grown(_NOISE_MARGIN_PX if recipe.denoise else 0, self.stack.shape)
            fused_at, fused = 0.0, Fused(self._picture(window))
        else:
            window = region
            fused_at = _SHARE_BEFORE_DENOISING if recipe.denoise else 1.0
            fused = self._blended(recipe, region, part(progress, 0, fused_at))
        if not recipe.denoise:
            return fused
        from fusion_core.features.denoise import denoise

        image = denoise(
            fused.image,
            basis=basis,
            progress=part(progress, fused_at, 1),
            strength=recipe.denoise_strength,
            one_pass=recipe.denoise_one_pass,
            camera_sigma=self._camera_sigma(recipe, fused.image),
        )
        return Fused(image[region.within(window).slices], fused.extras)

    def _camera_sigma(self, recipe: Recipe, image: np.ndarray) -> float:
        """At the picture's mean grey, in its units. Only a second frame tells noise from grain."""
        if self.stack.is_picture:
            return 0.0
        from fusion_core.methods.surface.noise import measure_noise

        frames = self.survey(recipe.align).frames
        grey = frames.levels.to_unit(np.array([image.mean()]))
        variance = np.mean([channel.variance(grey) for channel in measure_noise(frames)])
        return float(np.sqrt(variance)) * (frames.levels.white - frames.levels.black)

    def _picture(self, region: Region) -> np.ndarray:
        """No method has a part in it, so that its pixels stay exactly as they were."""
        picture, flat = self.stack[0], self.stack.flat
        if flat is None:
            return picture[region.slices].copy()  # the frame is read-only, and may map its file
        return evenly_lit(picture, flat)[region.slices]

    def _blended(self, recipe: Recipe, region: Region, progress: Progress) -> Fused:
        method = get_method(recipe.method)
        surveyed = 0.0 if recipe.align in self._surveys else method.survey_share
        survey = self.survey(recipe.align, part(progress, 0, surveyed))
        near = self._near_focus(recipe, survey)
        memo = self._memos[recipe.method, recipe.align, near is None]
        fusing = part(progress, surveyed, 1)
        task = Task(near or survey.frames, region, survey, recipe.parameters, memo, fusing)
        fused = method.fuse(task)
        if near and "winner" in fused.extras:
            fused.extras["winner"] = near.frame_numbers(fused.extras["winner"], region)
        return Fused(survey.frames.levels.from_unit(fused.image, self.stack.dtype), fused.extras)

    def _near_focus(self, recipe: Recipe, survey: Survey) -> NearFocusFrames | None:
        """What the method chooses among, if not all frames. Methods share it."""
        if not recipe.parameters.get(NEAR_FOCUS.name) or len(survey.frames) <= LAYERS:
            return None
        if get_method(recipe.method).takes_all_frames(recipe.parameters):
            return None
        return self._shared.get(recipe.align, None, lambda: NearFocusFrames(survey))

    def result(
        self, recipe: Recipe, progress: Progress = silent, basis: np.ndarray | None = None
    ) -> Result:
        stack, whole = self.stack, Region.whole(self.stack.shape)
        if stack.is_picture:
            image = self.crop(recipe, whole, progress, basis).image
            record = self._record(recipe)
            return Result.without_heights(image, warnings=stack.warnings, span_steps=0.0, **record)
        if stack.is_focused_by_hand:
            return self._sharp_picture(recipe, progress, basis)
        cutoff_px = smoothing_px(recipe, stack.calibration)
        fused = self.crop(recipe, whole, progress, basis)
        survey, rise = self.survey(recipe.align), stack.calibration.rise_per_step
        warnings = stack.warnings + survey.warnings(stack)
        if stack.calibration.step_um:
            check_countable(warnings)
        maps = survey.pixel_maps(cutoff_px)
        return Result(
            image=fused.image,
            height=np.multiply(maps.position, np.float32(rise), out=maps.position),
            raw_height=np.multiply(maps.raw_position, np.float32(rise), out=maps.raw_position),
            uncertainty=np.multiply(maps.uncertainty, np.float32(abs(rise)), out=maps.uncertainty),
            confidence=maps.confidence,
            beyond=maps.outside if rise > 0 else -maps.outside,
            gap=maps.gap,
            range_margin_steps=survey.range_margin_steps,
            warnings=warnings,
            extras=fused.extras,
            span_steps=float(survey.frames.stack.steps[-1]),
            **self._record(recipe),
        )

    def _sharp_picture(
        self, recipe: Recipe, progress: Progress, basis: np.ndarray | None
    ) -> Result:
        stack = self.stack
        fused = self.crop(recipe, Region.whole(stack.shape), progress, basis)
        return Result.without_heights(
            fused.image,
            warnings=stack.warnings + self.survey(recipe.align).frame_warnings(stack),
            extras=fused.extras,
            span_steps=float(stack.steps[-1]),
            **self._record(recipe),
        )

    def _record(self, recipe: Recipe) -> dict[str, Any]:
        """The fields of a result that say what it was made from."""
        stack = self.stack
        return {
            "recipe": with_defaults(recipe),
            "calibration": stack.calibration,
            "frame_count": len(stack),
            "sources": stack.paths,
            "choice": stack.choice,
            "leave_out": stack.leave_out,
            "speed_um_s": stack.speed_um_s,
            "first_frame": stack.frames[0].number,
            "flat": stack.flat_path,
            "checksum": stack.checksum(),
            "corrections": stack.corrections,
            "sample": stack.sample,
            "simulated": stack.simulated,
            "hdr": stack.hdr,
            "station": stack.station,
        }

    def source(self, index: int, align: bool = True, region: Region | None = None) -> np.ndarray:
        """A frame as the methods see it, in the result's geometry and pixel type."""
        survey = self.survey(align)
        if index in survey.rejected_frames:
            return self.stack[index][(region or Region.whole(self.stack.shape)).slices]
        rejected_before = bisect_left(survey.rejected_frames, index)
        frame = survey.frames.read(index - rejected_before, region)
        return survey.frames.levels.from_unit(frame, self.stack.dtype)


def fuse(
    stack: Stack | np.ndarray | Sequence[np.ndarray],
    method: str = Recipe.method,
    *,
    align: bool = True,
    denoise: bool = False,
    denoise_strength: float | None = None,
    denoise_one_pass: bool = False,
    smoothing_um: float | None = None,
    progress: Progress = silent,
    **parameters: object,
) -> Result:
    """Fuse a focus stack into one sharp picture and a height map.

    Parameters
    ----------
    stack
        From `read_stack`, or frames in focus order: an array of shape (frames, rows, columns) or
        (frames, rows, columns, 3), or a list of pictures. Bare frames have no calibration, so
        their heights are in frames, and they are taken as top-down. One picture gives a result
        with its own pixels and no heights.
    method
        A name in `fusion_core.methods.METHODS`. It decides the picture, not the heights.
    align
        Whether to correct drift and the change of magnification between frames.
    denoise
        Whether to denoise the fused picture by sparse-code shrinkage.
    denoise_strength
        1 removes what is surely noise, and 2 all graininess. Giving it turns `denoise` on.
    denoise_one_pass
        Denoise by the paper's shrinkage alone. It turns `denoise` on.
    smoothing_um
        The cut-off wavelength of a Gaussian filter on the heights; 0 leaves them unsmoothed. With
        None, the window adapts to each place.
    progress
        Called with the share done and a few words, from any thread. It cancels by raising.
    **parameters
        The method's own. Those left out take their defaults.

    Returns
    -------
    Result
        The picture in the frames' size and type, the heights, and how they were made.

    Raises
    ------
    InputError
        If the frames, the method or a parameter cannot be used.
    """
    from threadpoolctl import threadpool_limits

    stack = stack if isinstance(stack, Stack) else Stack.of(stack)
    denoise = denoise or denoise_one_pass
    recipe = Recipe(
        method, parameters, align, denoise, smoothing_um, denoise_one_pass=denoise_one_pass
    )
    if denoise_strength is not None:
        recipe = replace(recipe, denoise=True, denoise_strength=denoise_strength)
    # This loads the method's libraries, whose threads can only be limited once they are there.
    recipe = with_defaults(recipe)
    with threadpool_limits(1, "blas"):  # idle BLAS threads would spin against `in_parallel`'s
        return Fusion(stack).result(recipe, progress)
