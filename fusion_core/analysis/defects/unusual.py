"""Where a picture departs from its own usual surface, in brightness, roughness or direction."""

import cv2
import numpy as np

from fusion_core.analysis.section import Section
from fusion_core.analysis.topography.fitting import robust_sigma
from fusion_core.features.texture import curvature_of, scales, slope_tensor
from fusion_core.imaging.morphology import dilate, erode, square

CELL_PX = 4  # the side of the squares that are judged
SMOOTHING_CELLS = 0.7, 2, 5  # a faint defect shows only once a wide area is averaged
RIM_CELLS = 3  # filters carry the edge of a scale bar or a margin this far
FEWEST_CELLS = 64  # fewer cannot show what is usual
# Of the mean brightness: the least scatter that each map is credited with. On a clean polish, it
# keeps what no eye would see from being marked.
LEAST_LEVEL_SCATTER, LEAST_TEXTURE_SCATTER = 0.008, 0.0005
TEXTURE_TAIL = 1.3  # by chance, roughness and direction stray this much farther than levels
EDGE_SHARE = 0.5  # of the threshold, and of the nearby peak: where an outline runs
BLOCK_CELLS, FEWEST_BLOCKS = 24, 16
QUIET_SHARE = 0.35  # of the blocks; the rest may hold defects
BLOCK_PEAK_SIGMAS = 2.7  # the peak that those blocks stay under, if the scatter is normal
TREND_SAMPLES, TREND_ROUNDS = 4000, 5  # ample for six coefficients
OUTLIER_SIGMAS = 2.5  # cells beyond this are left out of the trend


def unusual_cells(pixels: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the cells that stand out by `threshold` standard deviations, and of all searched."""
    section = Section.of(pixels)
    shown = erode(_cell_means(section.shown.astype(np.float32)) == 1, RIM_CELLS)
    marked = np.zeros_like(shown)
    if shown.sum() < FEWEST_CELLS:
        return marked, shown
    maps = [
        (values - _trend(values, shown), least, tail) for values, least, tail in _maps(section.grey)
    ]
    for sigma in SMOOTHING_CELLS:
        # What is marked already is left out, or the wider averages would smear it.
        rest = shown & ~dilate(marked, 1)
        if rest.sum() < FEWEST_CELLS:
            break
        for departure, least, tail in maps:
            smooth = cv2.GaussianBlur(
                departure * rest, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT
            )
            size = np.abs(smooth)
            scatter = max(robust_sigma(_sample(size[rest])), _tail_sigma(size * rest), least)
            marked |= _peaks(size / (tail * scatter * threshold), sigma) & shown
    return marked, shown


def _tail_sigma(size: np.ndarray) -> float:
    """From the peak that most blocks reach. What is everywhere, like grain boundaries, is usual."""
    starts = (np.arange(0, side, BLOCK_CELLS) for side in size.shape)
    peaks = np.maximum.reduceat(np.maximum.reduceat(size, next(starts), 0), next(starts), 1)
    if np.count_nonzero(peaks) < FEWEST_BLOCKS:
        return 0
    return float(np.quantile(peaks[peaks > 0], QUIET_SHARE)) / BLOCK_PEAK_SIGMAS


def _maps(grey: np.ndarray) -> list[tuple[np.ndarray, float, float]]:
    """Darkest and brightest level, roughness at two scales, and two components of direction.

    Each comes with its least scatter and the weight of its tail.
    """
    fine, coarse = scales(grey, 2)
    # Widened, since a cell's mean would thin out a hairline.
    levels = [_cell_means(extreme(fine, square(1))) for extreme in (cv2.erode, cv2.dilate)]

    def means(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, levels[0].shape[::-1], interpolation=cv2.INTER_AREA)

    energy, straight, diagonal = map(means, slope_tensor(coarse))
    slope = np.sqrt(energy) + np.float32(1e-9)
    roughness = _cell_means(np.abs(curvature_of(fine))), means(np.abs(curvature_of(coarse)))
    textures = *roughness, straight / slope, diagonal / slope
    return [
        *((each, LEAST_LEVEL_SCATTER, 1) for each in levels),
        *((each, LEAST_TEXTURE_SCATTER, TEXTURE_TAIL) for each in textures),
    ]


def _cell_means(values: np.ndarray) -> np.ndarray:
    extra = [(0, -side % CELL_PX) for side in values.shape]
    whole = np.pad(values, extra, "edge")
    return cv2.resize(whole, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)


def _trend(values: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The quadratic surface that most cells follow, as under uneven light."""
    down, across = (np.linspace(-1, 1, side) for side in values.shape)
    rows, columns = np.unravel_index(_sample(np.flatnonzero(shown)), values.shape)
    terms = np.polynomial.polynomial.polyvander2d(down[rows], across[columns], (2, 2))
    is_quadratic = np.add.outer(range(3), range(3)).ravel() <= 2
    terms, sample = terms * is_quadratic, values[rows, columns]
    errors = np.abs(sample - np.median(sample))
    kept = errors <= np.median(errors)
    for _ in range(TREND_ROUNDS):
        coefficients = np.linalg.lstsq(terms[kept], sample[kept])[0]
        errors = np.abs(sample - terms @ coefficients)
        kept = errors <= OUTLIER_SIGMAS * robust_sigma(errors[kept])
    surface = np.vander(down, 3, True) @ coefficients.reshape(3, 3) @ np.vander(across, 3, True).T
    return surface.astype(np.float32)


def _sample(values: np.ndarray) -> np.ndarray:
    if len(values) <= TREND_SAMPLES:
        return values
    return values[np.random.default_rng(0).integers(len(values), size=TREND_SAMPLES)]


def _peaks(strength: np.ndarray, sigma: float) -> np.ndarray:
    """The areas in which `strength` passes 1, out to half of their height."""
    seeds = strength > 1
    if not seeds.any():
        return seeds
    nearby_peak = cv2.dilate(strength, square(round(2 * sigma)))
    inside = strength > EDGE_SHARE * np.maximum(nearby_peak, 1)
    _, labels = cv2.connectedComponents(inside.view(np.uint8))
    return np.isin(labels, labels[seeds & inside])
