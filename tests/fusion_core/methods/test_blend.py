import numpy as np
import pytest

from fusion_core.imaging.pixels import Levels
from fusion_core.methods.surface import blend
from fusion_core.methods.surface.blend import Blender
from fusion_core.methods.surface.weights import PHASES, blend_weights, phase_of
from fusion_core.model.progress import silent
from fusion_core.model.region import Region
from fusion_core.model.stack import Stack
from fusion_core.prepare.frames import PreparedFrames

COUNT, ROWS, COLUMNS = 150, 37, 45  # more phases than a byte holds


@pytest.mark.parametrize("colour", [(), (3,)])
@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(("reach", "shaded"), [(1, True), (12, False)])
def test_blending_by_runs_equals_the_plain_weighted_sum(colour, moved, reach, shaded, monkeypatch):
    monkeypatch.setattr(blend, "_PIECE", 200)
    rng = np.random.default_rng(1)
    stack = Stack.of(rng.integers(0, 255, (COUNT, ROWS, COLUMNS, *colour), np.uint8))
    motion = np.tile([[1.0, 0, 1], [0, 1, -2]], (COUNT, 1, 1)) if moved else None
    no_points, gains = np.zeros((0, 2), int), rng.uniform(0.9, 1.1, COUNT)
    shading = rng.uniform(0.9, 1, stack.shape).astype(np.float32) if shaded else None
    frames = PreparedFrames(stack, Levels(-5, 255), no_points, shading, gains, None, motion)
    rows, columns = np.indices((ROWS, COLUMNS), np.float32)
    gentle_then_steep = 3.5 * rows + 0.1 * columns + 2 * np.maximum(columns - 25, 0)
    phase, weights = phase_of(gentle_then_steep, COUNT), blend_weights(COUNT, 9, reach)

    pictures = Blender(frames, weights).blend(Region.whole(stack.shape), phase, silent)

    values = np.array([np.atleast_3d(frames.read(index)) for index in range(COUNT)])
    near = (phase[..., None] // PHASES + np.arange(-reach, reach + 2)).clip(0, COUNT - 1)
    around = values[near, rows.astype(int)[..., None], columns.astype(int)[..., None]]
    plain = np.einsum("srcd,rcdk->srck", weights[:, phase], around)
    np.testing.assert_allclose(pictures, plain, atol=1e-5)


def test_a_moved_frame_keeps_its_finest_detail_where_it_is_sharp():
    stack = Stack.of(np.random.default_rng(2).integers(0, 255, (9, ROWS, COLUMNS), np.uint8))
    motion = np.tile([[1, 0, 0.5], [0, 1, 0.5]], (9, 1, 1))
    no_points, gains = np.zeros((0, 2), int), np.ones(9)
    frames = PreparedFrames(stack, Levels(0, 255), no_points, None, gains, None, motion)
    phase = phase_of(np.full(stack.shape, 4, np.float32), 9)

    blender = Blender(frames, blend_weights(9, 2, 4))
    sharp = blender.blend(Region.whole(stack.shape), phase, silent)[0, ..., 0]

    np.testing.assert_allclose(sharp, frames.read(4).clip(0, 1), atol=0.01)
