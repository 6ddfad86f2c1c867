"""Draw the surface as the camera sees it, lit, with holes where nothing was measured.

Vertical lines stay vertical on the picture, so each of its columns shows one cut through the
surface, from the back to the front. That makes hiding what is behind a matter of a few arrays.
"""

import math

import cv2
import numpy as np

from fusion_core.parallel import all_in_parallel
from fusion_core.render.colours import coloured
from fusion_core.render.solid.camera import Camera
from fusion_core.render.solid.model import MIN_MEASURED, SurfaceModel

STRIP_PX = 96  # columns drawn at once: few enough to stay in the cache, however rough the surface
STEP_PX = 1.5  # along a cut, between its points
LIGHT = np.array([-0.55, 0.25, 0.8])  # to the right, towards the eye, and up: from the upper left
AMBIENT, DIFFUSE = 0.3, 0.76  # a level area keeps 90 % of its brightness, so a lit slope stands out
GLOSS, SHININESS = 30, 24  # grey levels of a highlight, and the power that narrows it
UNDERSIDE = 0.45  # the brightness of the surface where it is seen from below
NOTHING = -1


def draw_surface(canvas: np.ndarray, model: SurfaceModel, camera: Camera, draped: bool) -> None:
    """On 8-bit RGB."""
    half_width = camera.scale * np.abs(camera.right) @ camera.middle
    first = max(math.floor(camera.centre[0] - half_width), 0)
    last = min(math.ceil(camera.centre[0] + half_width), canvas.shape[1])
    depths = _depths(camera, len(canvas))

    def draw_strip(left: int) -> None:
        strip = canvas[:, left : left + STRIP_PX]
        offsets = (left + np.arange(strip.shape[1]) - camera.centre[0]) / camera.scale
        _draw_cuts(strip, model, camera, offsets.astype(np.float32), depths, draped)

    if len(depths) > 1:
        all_in_parallel(draw_strip, range(first, last, STRIP_PX))


def _depths(camera: Camera, rows: int) -> np.ndarray:
    """Along a cut, from back to front, as far as its points can fall on the picture."""
    reach = np.abs(camera.near) @ camera.middle
    rise_px = (camera.box.high - camera.box.low) / 2 * camera.px_per_height
    back = max((-rise_px - camera.centre[1]) / camera.px_per_depth, -reach)
    front = min((rows + rise_px - camera.centre[1]) / camera.px_per_depth, reach)
    count = min(math.ceil((front - back) * camera.scale / STEP_PX) + 1, 2 * rows)
    return np.linspace(back, front, max(count, 0), dtype=np.float32)


def _draw_cuts(
    strip: np.ndarray,
    model: SurfaceModel,
    camera: Camera,
    offsets: np.ndarray,
    depths: np.ndarray,
    draped: bool,
) -> None:
    cuts = _map_pixels(model, camera, offsets, depths[:, None])
    height = _read(model.height, cuts)
    measured = cv2.remap(model.measured, *cuts, cv2.INTER_LINEAR) >= MIN_MEASURED  # 0 outside
    rows = camera.down(depths[:, None], height)
    nearest = _nearest_segments(rows, measured, len(strip))
    used = np.flatnonzero((nearest != NOTHING).any(axis=1))
    if not used.size:
        return
    top, bottom = used[0], used[-1] + 1
    seen, segment = nearest[top:bottom] != NOTHING, nearest[top:bottom].clip(0)
    start, end = (np.take_along_axis(rows, each, 0) for each in (segment, segment + 1))
    own_row = np.arange(top, bottom, dtype=np.float32)[:, None]
    share = np.divide(own_row - start, end - start, out=np.zeros_like(start), where=seen)
    depth = depths[segment] + share * (depths[1] - depths[0])
    pixels = _map_pixels(model, camera, offsets, depth)
    colours = _lit(model, camera, pixels, draped, from_below=end < start)
    np.copyto(strip[top:bottom], colours, where=seen[..., None])


def _map_pixels(
    model: SurfaceModel, camera: Camera, offsets: np.ndarray, depths: np.ndarray
) -> list[np.ndarray]:
    """The columns and the rows of the model, so far right of its middle and so much nearer."""
    vectors = (each / model.pixel for each in (camera.middle, camera.right, camera.near))
    return [
        offsets * right + (depths * near + (middle - 0.5))
        for middle, right, near in np.column_stack(list(vectors)).tolist()
    ]


def _read(values: np.ndarray, pixels: list[np.ndarray]) -> np.ndarray:
    return cv2.remap(values, *pixels, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _nearest_segments(rows: np.ndarray, measured: np.ndarray, row_count: int) -> np.ndarray:
    """For each pixel, the foremost of its cut's segments that covers it.

    `rows` says where the points of the cuts fall. A segment joins one point to the next.
    """
    columns = rows.shape[1]
    edges = np.ceil(rows).clip(0, row_count).astype(np.intp)
    lengths = (np.abs(np.diff(edges, axis=0)) * (measured[:-1] & measured[1:])).ravel()
    owners = np.repeat(np.arange(lengths.size), lengths)  # a segment, once for each of its pixels
    tops = np.minimum(edges[:-1], edges[1:]).ravel()
    covered_rows = np.arange(owners.size) + (tops - np.cumsum(lengths) + lengths)[owners]
    segments, covered_columns = np.divmod(owners, columns)
    nearest = np.full(row_count * columns, NOTHING)
    np.maximum.at(nearest, covered_rows * columns + covered_columns, segments)
    return nearest.reshape(row_count, columns)


def _lit(
    model: SurfaceModel,
    camera: Camera,
    pixels: list[np.ndarray],
    draped: bool,
    from_below: np.ndarray,
) -> np.ndarray:
    """The light stays with the eye, so that it falls from the left however the surface turns."""
    if draped:
        colours = _read(model.picture, pixels)
    else:
        colours = coloured(_read(model.height, pixels), (model.box.low, model.box.high))
    along_x, along_y = cv2.split(_read(model.slopes, pixels) * np.float32(camera.exaggeration))
    normal_length = np.sqrt(1 + along_x**2 + along_y**2)

    def facing(direction: np.ndarray) -> np.ndarray:
        right, near, up = direction / np.linalg.norm(direction)
        x, y = (right * camera.right + near * camera.near).tolist()
        return ((float(up) - x * along_x - y * along_y) / normal_length).clip(0)

    eye = np.array([0, math.cos(camera.elevation), math.sin(camera.elevation)])
    light = np.where(from_below, np.float32(UNDERSIDE), AMBIENT + DIFFUSE * facing(LIGHT))
    gloss = GLOSS * facing(LIGHT + eye) ** SHININESS * ~from_below
    return cv2.convertScaleAbs(colours * light[..., None] + gloss[..., None])
