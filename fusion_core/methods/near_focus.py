"""Cut a deep stack down to the few frames around the height map, for a method to choose among.

Each of the few layers takes every fifth frame: layer 0 has frame 0, 5, 10 and so on, whichever is
nearest focus. So where a frame is sharp, its layer is that frame alone, and a method chooses among
real frames by its own rule. Where a layer is the most blurred of all, it fades to its next frame,
since a seam would pass for detail.

Bare metal has least contrast in focus, so a rule of greatest activity would choose wrongly even
among these. There every layer is the same picture, interpolated at the height.
"""

import math
from functools import lru_cache, partial

import cv2
import numpy as np

from fusion_core.height.picture_focus import RELIEF_CELLS
from fusion_core.height.survey import Survey
from fusion_core.imaging.grid import to_pixels
from fusion_core.imaging.morphology import dilate
from fusion_core.methods.surface.blend import Blender
from fusion_core.methods.surface.weights import blend_weights, phase_of
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import silent
from fusion_core.model.region import Region

NEAR_FOCUS = Parameter(
    "near_focus",
    True,
    "In a deep stack, choose only among the five frames around the height map, and follow it on "
    "bare metal. Off: choose among all frames, as published",
)
_REACH = 2  # frames to either side, which is more than a measured height is off by
LAYERS = 2 * _REACH + 1
TILE_PX = 256  # small, so that a crop costs little and a tile spans few frames
_KEPT_BYTES = 128 * 2**20  # of tiles; all layers of the station's frame take a third
_CUBIC_REACH = 2  # frames to either side
_ALL_BARE = 255  # the share of bare metal is a byte, so that all and none stay exact
_FADE_CELLS = 5  # from bare metal to paint, so that no seam shows


class NearFocusFrames:
    """The layers, as `Frames`. A tile is made when it is first read."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self.shape = survey, survey.frames.shape
        # A wall or a speck on bare metal may pass for paint.
        bare = dilate(survey.cells.bare, RELIEF_CELLS) * np.uint8(_ALL_BARE)
        self._bare = cv2.blur(bare, (_FADE_CELLS, _FADE_CELLS))
        tile_bytes = np.float32().nbytes * TILE_PX**2 * math.prod(self.shape[2:])
        self._kept = lru_cache(_KEPT_BYTES // tile_bytes)(partial(_gather, survey))

    def __len__(self) -> int:
        return LAYERS

    def read(self, index: int, region: Region | None = None) -> np.ndarray:
        whole = Region.whole(self.shape)
        region = region or whole
        picture = np.empty(region.shape + self.shape[2:], np.float32)
        top, left = (start - start % TILE_PX for start in region[:2])
        for corner in region._replace(top=top, left=left).tiles(TILE_PX):
            tile = Region(0, 0, TILE_PX, TILE_PX).shifted(*corner[:2]).shared_with(whole)
            part = tile.shared_with(region)
            picture[part.within(region).slices] = self._part(index, tile, part)
        return picture

    def frame_numbers(self, layer: np.ndarray, region: Region) -> np.ndarray:
        """The frame that a map of layers shows at each pixel of the region."""
        own = _frames_of(self._survey, layer.astype(np.int32), region)
        is_bare = to_pixels(self._bare, region) > _ALL_BARE / 2
        return np.where(is_bare, np.rint(self._survey.sharpest(region)), own).astype(layer.dtype)

    def _part(self, layer: int, tile: Region, part: Region) -> np.ndarray:
        bare, inside = to_pixels(self._bare, part), part.within(tile).slices
        if not bare.any():
            return self._kept(layer, tile)[inside]
        focused = self._kept(None, tile)[inside]
        if bare.min() == _ALL_BARE:
            return focused
        share = (bare / np.float32(_ALL_BARE)).reshape(bare.shape + (1,) * len(self.shape[2:]))
        return share * focused + (1 - share) * self._kept(layer, tile)[inside]


def frames_near_focus(survey: Survey, region: Region) -> list[int]:
    """The frames that are in a layer somewhere in the region, or all of a short stack."""
    if len(survey.frames) <= LAYERS:
        return list(range(len(survey.frames)))
    firsts = np.flatnonzero(np.bincount(_first_frames(survey, region).ravel()))
    return np.unique(firsts[:, None] + np.arange(LAYERS)).tolist()


def _middles(survey: Survey, region: Region) -> np.ndarray:
    """Each pixel's focus, moved in from the ends of the stack so that every layer has a frame."""
    return survey.sharpest(region).clip(_REACH, len(survey.frames) - 1 - _REACH)


def _first_frames(survey: Survey, region: Region) -> np.ndarray:
    """The first of the frames around each pixel's focus."""
    return np.rint(_middles(survey, region)).astype(np.int32) - _REACH


def _frames_of(survey: Survey, layer: int | np.ndarray, region: Region) -> np.ndarray:
    """Of the frames around each pixel's focus, the one that is in this layer."""
    first = _first_frames(survey, region)
    return first + (layer - first) % LAYERS


def _gather(survey: Survey, layer: int | None, tile: Region) -> np.ndarray:
    """A layer as it is on paint; or with None, the picture interpolated at the height."""
    frames = survey.frames
    picture = np.zeros(tile.shape + frames.shape[2:], np.float32)
    if layer is None:
        weights = blend_weights(len(frames), survey.width, _CUBIC_REACH)[:1]
        phase = phase_of(survey.sharpest(tile), len(frames))
        return Blender(frames, weights).blend(tile, phase, silent).reshape(picture.shape)
    middle = _middles(survey, tile)
    near = np.arange(int(middle.min()) - _REACH, math.ceil(middle.max()) + _REACH + 1)
    for number in near[near % LAYERS == layer].tolist():
        weight = (_REACH + 1 - np.abs(middle - number)).clip(0, 1)
        if weight.any():
            box = Region.around(weight > 0)
            pixels = np.atleast_3d(frames.read(number, box.shifted(tile.top, tile.left)))
            np.atleast_3d(picture)[box.slices] += pixels * weight[box.slices][..., None]
    return picture
