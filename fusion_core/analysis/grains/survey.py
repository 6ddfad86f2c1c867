"""What marks the boundaries, and at which size of the picture they stand out best."""

import numpy as np

from fusion_core.analysis.grains.contrast import Etch, contrast_of, either_side, with_dark_lines
from fusion_core.analysis.grains.parts import Part, Reader
from fusion_core.analysis.grains.traces import find_traces, threshold_of

ZOOMS = 2 ** np.arange(-1, 5.1, 0.5)  # the picture's pixels in a working pixel
FINEST_COLOUR_ZOOM = 0.7  # enlarged further, a scratch is as wide as a grain
# The finest grains are enlarged further, or else the small ones vanish in their boundaries.
CROWDED_ZOOM, CROWDED_FACTOR = 0.75, 0.8
PROBE_PX = 200
SMALLEST_PROBE_PX = 60
LEAST_EXCESS = 1.25  # of a line's clarity over the opposite kind's. Its flanks give that 1 / 1.6
FLANK_PX = 3
LOWER_FLANK = 0.15  # of the higher one, at least, in a valley
LEAST_VALLEYS = 0.6  # of the traces' length. The rest are the dark sides of steps
SHARPNESS = 8  # weighs the sizes: one that is 10 % less clear counts less than half


def etch_and_zoom(reader: Reader, etch: Etch | None) -> tuple[Etch, float]:
    """The etch, unless it is given, and the zoom."""
    zooms = [zoom for zoom in ZOOMS if min(reader.whole.shape) / zoom >= SMALLEST_PROBE_PX]
    probes = {zoom: probe for zoom in zooms if (probe := reader.middle(PROBE_PX, zoom))}
    if not probes:
        return etch or Etch.DARK, 1.0

    def clarities(kind: Etch) -> np.ndarray:
        return np.array([contrast_of(probe, kind).clarity for probe in probes.values()])

    dark, bright = clarities(Etch.DARK), clarities(Etch.BRIGHT)
    likelier = Etch.DARK if dark.max() > bright.max() else Etch.BRIGHT
    own, opposite = (dark, bright) if (etch or likelier) is Etch.DARK else (bright, dark)
    if etch is None:
        best = int((own - opposite).argmax())
        tried = [[*probes.values()][index] for index in {best, int(own.argmax())}]
        has_lines = own[best] > LEAST_EXCESS * opposite[best] and any(
            _has_valleys(probe, likelier) for probe in tried
        )
        etch = likelier if has_lines else Etch.COLOUR
    if etch is Etch.COLOUR:
        return etch, _best_zoom([*probes], clarities(etch), FINEST_COLOUR_ZOOM)
    zoom = _best_zoom([*probes], own - opposite)
    return etch, zoom if zoom > CROWDED_ZOOM else zoom * CROWDED_FACTOR


def _best_zoom(zooms: list[float], merits: np.ndarray, finest: float = 0) -> float:
    """A weighted mean, so that it does not jump between two that are about as good."""
    weights = np.maximum(merits * np.greater_equal(zooms, finest), 1e-3) ** SHARPNESS
    return float(2 ** np.average(np.log2(zooms), weights=weights))


def _has_valleys(probe: Part, etch: Etch) -> bool:
    contrast = contrast_of(probe, etch)
    traces = find_traces(contrast, probe.shown, threshold_of(contrast, etch, probe))
    grey = with_dark_lines(probe, etch)
    low, high = np.sort(
        [(side - grey)[traces] for side in either_side(grey, contrast.across, FLANK_PX)], axis=0
    )
    return np.count_nonzero(low > LOWER_FLANK * high) > LEAST_VALLEYS * len(low)
