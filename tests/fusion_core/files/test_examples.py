import numpy as np
import pytest
import tifffile
from PIL import Image

from fusion_core import InputError
from fusion_core.files.examples import UNLABELLED, add_pair, list_pairs, read_labels

LABELS = np.uint8([[0, 0, 1], [2, 1, 0]])
COLOURS = np.uint8([(0, 0, 0), (128, 0, 0), (0, 200, 90)])


def with_palette(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.uint8(colours).ravel().tolist())
    return image


def read(folder, *images, **options):
    for number, image in enumerate(images):
        image.save(folder / f"{number}.png", **options)
    return read_labels([folder / f"{number}.png" for number in range(len(images))], 6)


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(LABELS),
        Image.fromarray(LABELS + 1),
        Image.fromarray(LABELS * 127),
        Image.fromarray(LABELS.astype(np.uint16)),
        Image.fromarray(LABELS.astype(np.uint16) * 1000),
        Image.fromarray(LABELS).convert("RGB"),
        Image.fromarray(COLOURS[LABELS]),
        Image.fromarray(COLOURS[LABELS]).convert("RGBA"),
        with_palette(LABELS, COLOURS[::-1]),
        with_palette(LABELS, 0 * COLOURS),
        with_palette(2 - LABELS, [[2] * 3, [1] * 3, [0] * 3]),
    ],
)
def test_labels_are_read_however_they_were_saved(tmp_path, image):
    names, (labels,) = read(tmp_path, image)
    assert len(names) == 3 and (labels == LABELS).all()


def test_files_of_one_folder_agree(tmp_path):
    shuffled = with_palette(2 - LABELS, COLOURS[::-1])
    for other in (shuffled, Image.fromarray(COLOURS[LABELS]), Image.fromarray(LABELS)):
        assert (np.array(read(tmp_path, with_palette(LABELS, COLOURS), other)[1]) == LABELS).all()


def test_a_tiff_with_a_palette_keeps_its_numbers(tmp_path):
    colours = np.resize(COLOURS[::-1].astype(np.uint16) * 257, (256, 3)).T
    tifffile.imwrite(tmp_path / "a.tif", LABELS, colormap=colours)
    assert (read_labels([tmp_path / "a.tif"], 6)[1][0] == LABELS).all()


def test_zero_is_a_class_and_255_is_one_only_in_a_mask(tmp_path):
    assert (read(tmp_path, with_palette(LABELS, COLOURS), transparency=0)[1][0] == LABELS).all()
    assert read(tmp_path, Image.fromarray(np.uint8([[0, 255]])))[0] == ["0", "255"]
    names, (labels,) = read(tmp_path, Image.fromarray(np.uint8([[0, 2, 255]])))
    assert names == ["0", "1", "2"] and labels.tolist() == [[0, 2, UNLABELLED]]


def test_a_saved_pair_is_read_back_and_replaces_that_of_the_same_picture(tmp_path):
    for labels in (LABELS, np.uint8([[0, UNLABELLED, 0]] * 2)):
        add_pair(tmp_path, LABELS, labels, None)
    (pair,) = list_pairs(tmp_path)
    assert (read_labels([pair.labels], 6)[1][0] == labels).all()


def test_smoothed_labels_and_labels_without_a_picture_are_refused(tmp_path):
    with pytest.raises(InputError, match="20 different values"):
        read(tmp_path, Image.fromarray(np.arange(20, dtype=np.uint8)[None]))
    (tmp_path / "0.png").rename(tmp_path / "0_label.png")
    with pytest.raises(InputError, match="has no picture"):
        list_pairs(tmp_path)
