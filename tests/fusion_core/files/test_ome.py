import numpy as np
import ome_types
import pytest
from PIL import Image, ImageSequence

from fusion_core import read_stack
from fusion_core.files.ome import write_ome_tiff
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Cancelled
from fusion_core.model.stack import Stack

RNG = np.random.default_rng(0)
GREY = RNG.integers(0, 4096, (4, 20, 30), np.uint16)
COLOUR = RNG.integers(0, 256, (3, 20, 30, 3), np.uint8)


def written(tmp_path, frames, **known):
    """The metadata and the planes, as readers other than the writer's library see them."""
    write_ome_tiff(tmp_path / "s.ome.tif", Stack.of(frames, **known))
    with Image.open(tmp_path / "s.ome.tif") as file:
        planes = np.array([np.array(page) for page in ImageSequence.Iterator(file)])
    return ome_types.from_tiff(tmp_path / "s.ome.tif").images[0], planes


@pytest.mark.parametrize("frames", [GREY, COLOUR], ids=["grey", "colour"])
def test_pixels_scale_and_name_are_kept(tmp_path, frames):
    scale, name = Calibration(0.4, 0.5, bottom_up=False, objective="<20x>"), '<b>试样 & "x"'
    image, planes = written(tmp_path, frames, calibration=scale, sample=name)
    assert np.array_equal(planes, frames)
    pixels = image.pixels
    assert (pixels.physical_size_x, pixels.physical_size_y, pixels.physical_size_z) == (
        0.4,
        0.4,
        0.5,
    )
    assert (pixels.size_z, pixels.physical_size_z_unit.value) == (len(frames), "µm")
    assert image.name == name
    assert read_stack(tmp_path / "s.ome.tif").calibration == Calibration(0.4, 0.5, False)


def test_an_uneven_bottom_up_stack_becomes_top_down_with_each_frame_at_its_z(tmp_path):
    scale = Calibration(0.4, 0.5, bottom_up=True)
    image, planes = written(tmp_path, GREY, calibration=scale, steps=[0, 1, 1.5, 4])
    assert np.array_equal(planes, GREY[::-1])
    assert [plane.position_z for plane in image.pixels.planes] == [2, 0.75, 0.5, 0]
    assert image.pixels.physical_size_z is None
    assert read_stack(tmp_path / "s.ome.tif").heights == pytest.approx([0, -1.25, -1.5, -2])


@pytest.mark.parametrize("step_um", [None, 2.0])
def test_a_guessed_direction_stays_a_guess(step_um, tmp_path):
    written(tmp_path, GREY, calibration=Calibration(step_um=step_um), steps=[0, 1, 3, 4])
    stack = read_stack(tmp_path / "s.ome.tif")
    assert (stack.calibration, stack.steps) == (Calibration(step_um=step_um), [0, 1, 3, 4])


def test_an_unknown_scale_is_not_invented(tmp_path):
    pixels = written(tmp_path, GREY)[0].pixels
    assert pixels.physical_size_x is pixels.physical_size_z is None


def test_cancelling_leaves_no_file(tmp_path):
    def cancel(done, step):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_ome_tiff(tmp_path / "s.ome.tif", Stack.of(GREY), cancel)
    assert not list(tmp_path.iterdir())
