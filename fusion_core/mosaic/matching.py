"""The offset between two tiles, if their overlap shows it beyond doubt."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.model.region import Region
from fusion_core.mosaic.sketch import Sketch, band_passed, reduced, reduction

MIN_OVERLAP_PX = 8  # of detail
_MIN_CORRELATION = 0.3
_PEAK_RADIUS_PX = 4  # the correlation of detail has died away by there, unless it runs in lines
_MIN_SHARE = 0.25  # of the overlap's detail, which a shift must leave on the other tile
_MIN_LEAD = 0.2  # of the best offset over any other, in Fisher's z
_CHANCE_LEAD = 12  # over the root of the pixels: three standard errors, at 16 pixels a grain
_PEAK_ERROR = 0.05  # correlations this near to 1 differ by where the pixels happen to fall
_RIVALS = 6  # whose height is interpolated
_GUESSING_PX = 400  # the longer side at which whole tiles are compared
_NEAR_PX = 6  # of detail: how far from a vote's offset the peak may lie


def overlap(shape: Sequence[int], offset: np.ndarray) -> tuple[Region, Region]:
    """What two tiles share, as a region of each. With nothing, a side is zero or less."""
    rows, columns = (round(float(each)) for each in offset)
    bottom, right = shape[0] + min(rows, 0), shape[1] + min(columns, 0)
    first = Region(max(rows, 0), max(columns, 0), bottom, right)
    return first, first.shifted(-rows, -columns)


def match(
    first: Sketch, second: Sketch, expected: np.ndarray, within_px: float | None = None
) -> np.ndarray | None:
    """Rows and columns from the first tile's corner to the second's, or None.

    With `within_px`, the offset is known to be that near to `expected`, and must be the only good
    one there. Without, `expected` is a guess, which must beat every other place in the tile.
    """
    factor = reduction(first.shape)
    one, other = first.detail(), second.detail()
    start = np.rint(expected / factor)
    shared, there = overlap(one.shape, start)
    if min(shared.shape) < MIN_OVERLAP_PX:
        return None
    reach = max(one.shape) if within_px is None else round(within_px / factor) + 2 * _PEAK_RADIUS_PX
    scores, unshifted = _correlations(one[shared.slices], other, there, reach)
    peak, lead = _best_peak(scores)
    shift = peak - unshifted
    # The fewer pixels two tiles share, the more easily one offset leads by chance.
    pixels = np.prod(np.minimum(shared.shape, overlap(one.shape, start - shift)[0].shape))
    if lead < max(_MIN_LEAD, _CHANCE_LEAD / math.sqrt(max(pixels, 1))):
        return None
    if np.abs(shift).max() > (_NEAR_PX if within_px is None else reach - _PEAK_RADIUS_PX):
        return None
    if within_px is None and not _agree_widely(one, other, start - shift):
        return None
    return _refined(first.grey(), second.grey(), (start - shift) * factor, factor + 1)


def best_guess(first: Sketch, second: Sketch) -> np.ndarray | None:
    """The offset at which two tiles agree most, if beyond chance; `match` must confirm it.

    It finds overlaps that are too faint, soft or bare for their spots to be told apart.
    """
    factor = math.ceil(max(first.detail().shape) / _GUESSING_PX)
    one, other = (reduced(each.detail(), factor) for each in (first, second))
    scores, unshifted = _correlations(other, one, Region.whole(one.shape), max(one.shape), 0)
    lengths = [
        side - np.abs(np.arange(count) - zero)
        for side, count, zero in zip(one.shape, scores.shape, unshifted, strict=True)
    ]
    # A correlation is as sure as the root of its area. Dust agrees with itself at no shift.
    roots = (
        np.sqrt(each * (each * factor >= MIN_OVERLAP_PX), dtype=np.float32) for each in lengths
    )
    sureness = np.where(scores > _MIN_CORRELATION, scores * np.outer(*roots), 0)
    sureness[Region(*unshifted, *unshifted + 1).grown(_PEAK_RADIUS_PX, scores.shape).slices] = 0
    _, most, _, (column, row) = cv2.minMaxLoc(sureness)
    if most < _CHANCE_LEAD:
        return None
    return ((row, column) - unshifted) * factor * reduction(first.shape)


def _agree_widely(one: np.ndarray, other: np.ndarray, offset: np.ndarray) -> bool:
    """Whether they still agree without the best two quarters of their overlap.

    One or two pits on polished metal could as well be other pits.
    """
    shared, there = overlap(one.shape, offset)
    first, second = one[shared.slices], other[there.slices]
    across = int(np.argmin(shared.shape))
    sums = np.array([each.sum(axis=across) for each in (first * second, first**2, second**2)])
    if sums.shape[1] < _MIN_SHARE * min(one.shape):
        return False
    quarter = sums.shape[1] // 4
    for _ in range(2):
        start = np.convolve(sums[0], np.ones(quarter), "valid").argmax()
        sums[:, start : start + quarter] = 0
    product, *energies = sums.sum(axis=1, dtype=float)
    return bool(product > _MIN_CORRELATION * math.sqrt(math.prod(energies)))


def _correlations(
    patch: np.ndarray, detail: np.ndarray, at: Region, reach: int, least_share: float = _MIN_SHARE
) -> tuple[np.ndarray, np.ndarray]:
    """Of `patch` with `detail` at each shift from `at`, and the index of no shift.

    The patch may hang over the edge, and then counts by the part that does not.
    """
    area = at.grown(reach, detail.shape)
    window, inside = detail[area.slices], at.within(area)
    shifts, sizes = [], []  # for rows and for columns
    for start, length, room in zip(inside[:2], patch.shape, window.shape, strict=True):
        overhang = min(int((length - 1) * (1 - least_share)), reach)
        low, high = max(start - reach, -overhang), min(start + reach, room - length + overhang)
        shifts.append(np.arange(low, high + 1))
        sizes.append(cv2.getOptimalDFTSize(room + overhang))
    rows, columns = shifts
    spectra = [cv2.dft(_padded(each, sizes)) for each in (window, patch)]
    spectrum = cv2.mulSpectrums(*spectra, 0, conjB=True)
    products = cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
    products = products.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
    own = _energies(patch, -rows, -columns, window.shape)
    others = _energies(window, rows, columns, patch.shape)
    # Rounding errors would pass for a match where the other tile is perfectly even.
    scores = products / np.sqrt(own * np.maximum(others, own / 100) + np.float32(1e-30))
    scores[own < least_share * own.max()] = 0
    return scores, np.array([inside.top - rows[0], inside.left - columns[0]])


def _padded(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    below, beside = shape[0] - values.shape[0], shape[1] - values.shape[1]
    return cv2.copyMakeBorder(values, 0, below, 0, beside, cv2.BORDER_CONSTANT)


def _energies(
    values: np.ndarray, tops: np.ndarray, lefts: np.ndarray, shape: Sequence[int]
) -> np.ndarray:
    """The sum of squares in a box of `shape` at each top and left."""
    sums = cv2.integral(values * values, sdepth=cv2.CV_64F)
    sums = sums.take(tops + shape[0], 0, mode="clip") - sums.take(tops, 0, mode="clip")
    sums = sums.astype(np.float32)
    boxes = sums.take(lefts + shape[1], 1, mode="clip") - sums.take(lefts, 1, mode="clip")
    return np.maximum(boxes, 0, out=boxes)


def _best_peak(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Its place, and its lead over all other places.

    A grid has many peaks of one height, grinding marks a ridge, and a blank tile only noise.
    """
    rest = scores.copy()
    peaks = []
    for _ in range(1 + _RIVALS):
        column, row = cv2.minMaxLoc(rest)[3]
        peaks.append(_summit(scores, row, column))
        rest[Region(row, column, row + 1, column + 1).grown(_PEAK_RADIUS_PX, rest.shape).slices] = 0
    (place, best), rival = peaks[0], max(height for _, height in peaks[1:])
    return place, _fisher_z(best) - _fisher_z(rival) if best >= _MIN_CORRELATION else 0


def _fisher_z(correlation: float) -> float:
    return math.atanh(np.clip(correlation, 0, 1) / (1 + _PEAK_ERROR))


def _summit(scores: np.ndarray, row: int, column: int) -> tuple[np.ndarray, float]:
    """The place and height of a peak between the pixels, by a quadratic through its neighbours."""
    place, height = np.array([row, column], float), float(scores[row, column])
    if not (0 < row < scores.shape[0] - 1 and 0 < column < scores.shape[1] - 1):
        return place, height
    near = scores[row - 1 : row + 2, column - 1 : column + 2].astype(float)
    slope = np.array([near[2, 1] - near[0, 1], near[1, 2] - near[1, 0]]) / 2
    down, across = near[:, 1] @ (1, -2, 1), near[1] @ (1, -2, 1)
    twist = (near[0, 0] + near[2, 2] - near[0, 2] - near[2, 0]) / 4
    # Along a ridge there is no summit, so go only in the directions that have one nearby.
    bends, directions = np.linalg.eigh([[down, twist], [twist, across]])
    slopes = slope @ directions
    steps = np.divide(slopes, -bends, out=np.zeros(2), where=np.abs(slopes) < -bends)
    return place + directions @ steps, height + slopes @ steps / 2


def _refined(first: np.ndarray, second: np.ndarray, offset: np.ndarray, reach: int) -> np.ndarray:
    """The offset to a fraction of a pixel, from the overlap at full size."""
    shared, there = overlap(first.shape, offset)
    if min(shared.shape) <= 3 * reach:
        return offset
    patch = band_passed(first[shared.slices])[reach:-reach, reach:-reach]
    scores = cv2.matchTemplate(band_passed(second[there.slices]), patch, cv2.TM_CCORR_NORMED)
    column, row = cv2.minMaxLoc(scores)[3]
    if not (0 < row < 2 * reach and 0 < column < 2 * reach):  # the finest detail is only noise
        return offset
    return np.rint(offset) - (_summit(scores, row, column)[0] - reach)
