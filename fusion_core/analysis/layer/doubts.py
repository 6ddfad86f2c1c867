"""How far a tracing can be trusted: why it is declined, and the error that it may have."""

import math
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.layer.chords import Chords
from fusion_core.analysis.layer.edges import Traced
from fusion_core.imaging.morphology import opening

_FEWEST_CHORDS = 20
_RESOLVED = 1.6  # times an edge's blur; a line of no width at all reads about 1.3
_MOST_SPREAD = 0.4  # of the mean thickness; NASA's oxides have 0.15
_STUBBY = 2  # thicknesses; a shorter band is a layer only if it is even and clear
_EVEN_SPREAD = 0.1
_UNCLEAR_CAUTION = 0.15  # of the length
_UNCLEAR_REFUSAL = 0.5
_GAP_CHORDS = 10  # to each side; a shorter unclear stretch is a pore or a grain on the edge
_PLACING = 0.25  # of an edge's blur: how far off its steepest point may be
_DEEPEST_PORE = 0.2  # of the thickness; an interface that was found further out has strayed
_DRAWING_PX = 2.0  # likewise, for an edge that is drawn


@dataclass(frozen=True, eq=False)
class Doubts:
    chords: Chords
    sides: list[Traced | None]
    is_drawn: list[np.ndarray]  # for each side: which chords end on a stroke

    @property
    def refusal(self) -> str:
        lengths = self.chords.lengths_px[self.chords.counted]
        if len(lengths) < _FEWEST_CHORDS:
            return "Too little of the layer is left. Leave less out, or draw longer edges."
        # Whoever draws an edge vouches for the layer's shape, but not for the rest of its edges.
        is_vouched = any(by_hand.any() for by_hand in self.is_drawn)
        is_stubby = self.chords.spacing_px * len(self.chords.ends) < _STUBBY * lengths.mean()
        most_spread = _EVEN_SPREAD if is_stubby else _MOST_SPREAD
        if lengths.std() > most_spread * lengths.mean() and not is_vouched:
            return "What was traced is too uneven for a layer. If it is one, redraw its edges."
        if self._unclear_share > (_UNCLEAR_CAUTION if is_stubby else _UNCLEAR_REFUSAL):
            return "The edges hardly show. Take a picture with more contrast, or draw them."
        if self._lines == len(self.sides):
            return "Both edges are only lines, like scratches. If they bound a layer, draw on one."
        blur_px = min((side.blur_px for side in self.sides if side), default=0)
        if np.median(lengths) < _RESOLVED * blur_px:
            return "The layer is no thicker than the blur of its edges. Use a higher magnification."
        return ""

    @property
    def cautions(self) -> list[str]:
        share = self._unclear_share
        caution = f"An edge hardly shows along {100 * share:.0f} % of the layer. Check the tracing."
        cautions = [caution] if share > _UNCLEAR_CAUTION else []
        if self._lines:
            cautions.append("An edge is only a line. Redraw it if it is a crack or a scratch.")
        return cautions

    @property
    def error_px(self) -> float:
        """Of the mean, at 95 %. Half of the pores that lie on an edge may belong to the layer."""
        along = self.chords.along
        deepest = _DEEPEST_PORE * np.nanmean(self.chords.lengths_px)
        errors = [self._unclear_share * np.nanstd(self.chords.lengths_px)]
        for side, by_hand in zip(self.sides, self.is_drawn, strict=True):
            error = np.full(len(along), _DRAWING_PX)
            if side:
                pores = np.abs(side.edge.at(along) - side.found.at(along)).clip(0, deepest)
                error = np.where(by_hand, error, np.hypot(_PLACING * side.blur_px, pores / 2))
            errors.append(error[self.chords.counted].mean())
        return math.hypot(*errors)

    @property
    def is_gap(self) -> np.ndarray:
        """For each chord: whether it lies in a stretch with no edge, such as a spalled one."""
        return opening(self._is_unclear[None], _GAP_CHORDS)[0]

    @property
    def _is_unclear(self) -> np.ndarray:
        is_unclear = np.zeros_like(self.chords.counted)
        for side, by_hand in zip(self.sides, self.is_drawn, strict=True):
            if side:
                is_clear = np.interp(self.chords.along, side.edge.along, side.is_clear) > 0.5
                is_unclear |= ~(is_clear | by_hand)
        return is_unclear

    @property
    def _unclear_share(self) -> float:
        return float(self._is_unclear[self.chords.counted].mean())

    @property
    def _lines(self) -> int:
        """How many edges are only lines, and have not been drawn on."""
        pairs = zip(self.sides, self.is_drawn, strict=True)
        return sum(side.is_line for side, by_hand in pairs if side and not by_hand.any())
