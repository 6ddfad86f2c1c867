"""Results and captures on disk."""

import json
import pickle
import shutil
import tempfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion_core import InputError, SaveError, fuse, read_stack
from fusion_core.files import results
from fusion_core.files.captures import begin_capture
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.results import read_result, write_result
from fusion_core.model.calibration import Calibration
from fusion_core.model.notes import warning
from fusion_core.model.result import Result
from fusion_core.model.stack import Stack

STORED = Path(__file__).parents[2] / "stored"
FRAMES = np.random.default_rng(0).integers(0, 256, (4, 20, 33), np.uint8)
lengths = st.none() | st.floats(1e-3, 1e3)


@settings(max_examples=25)
@given(
    calibration=st.builds(
        Calibration, lengths, lengths, st.none() | st.booleans(), st.none() | st.text()
    ),
    sample=st.text(),
    dtype=st.sampled_from(["u1", "u2", "i2", "f4"]),
    colour=st.booleans(),
)
def test_a_result_comes_back_as_it_was_saved(calibration, sample, dtype, colour):
    frames = (np.stack([FRAMES] * 3, -1) if colour else FRAMES).astype(dtype)
    result = fuse(Stack.of(frames, calibration=calibration, sample=sample))
    with tempfile.TemporaryDirectory() as folder:
        write_result(result, Path(folder))
        back = read_result(Path(folder))
    for name in {field.name for field in fields(Result)} - {"warnings"}:
        np.testing.assert_equal(getattr(back, name), getattr(result, name))
    assert back.warnings == result.warnings
    assert back.image.dtype == dtype


def test_warnings_and_corrections_are_stored_as_sentences_and_as_codes(tmp_path):
    stack = Stack.of(FRAMES, warnings=(warning("capture_ended_early", frames=4), "In words."))
    write_result(fuse(stack).recalibrated(Calibration(step_um=2.0)), str(tmp_path))
    record, back = json.loads((tmp_path / "result.json").read_bytes()), read_result(str(tmp_path))
    assert record["warnings"][:2] == ["The capture ended early, after 4 frames.", "In words."]
    assert record["warning_codes"][0] == {"code": "capture_ended_early", "values": {"frames": 4}}
    assert [note.code for note in back.warnings[:2]] == ["capture_ended_early", "text"]
    assert back.corrections[0].endswith("Z step from unknown to 2 µm")
    assert pickle.loads(pickle.dumps(back)).corrections[0].values["step_um"]["to"] == 2


@pytest.mark.parametrize(
    ("version", "code"),
    [(1, "text"), *((version, "recalibrated") for version in (2, 3, 4, 5, 6, 7))],
)
def test_each_format_keeps_its_warnings_and_corrections(version, code, tmp_path):
    folder = shutil.copytree(STORED / "capture", tmp_path / "copy")
    stored = shutil.copy(STORED / f"corrected-result-{version}.json", folder / "result.json")
    record, result = json.loads(stored.read_bytes()), read_result(folder)
    assert list(result.warnings) == record["warnings"] != []
    assert list(result.corrections) == record["corrections"]
    assert result.corrections[0].code == code
    strokes = [(one.frame, one.points) for one in result.retouches]
    newest = (2.0, [(2, ((4, 5), (9, 12)))]) if version >= 5 else (1.0, [])
    assert (result.recipe.denoise_strength, strokes) == newest
    assert result.recipe.denoise_one_pass == (version >= 7)


def test_the_example_of_the_newest_format_has_what_is_written(tmp_path):
    write_result(fuse(FRAMES), tmp_path)
    stored = STORED / f"corrected-result-{results.FORMAT_VERSION}.json"
    written, example = (json.loads(p.read_bytes()) for p in (tmp_path / "result.json", stored))
    assert list(written) == list(example)


def test_old_heights_are_still_known_as_such_in_the_newest_format(tmp_path):
    write_result(read_result(STORED / "capture"), tmp_path)
    result = read_result(tmp_path)
    assert (result.height_version, result.uncertainty, result.raw_height) == (1, None, None)


@pytest.mark.parametrize("newer", [{"created": "later"}, {"calibration": Calibration(0.5)}])
def test_nothing_is_added_for_a_result_that_has_been_replaced_meanwhile(tmp_path, newer):
    result = fuse(FRAMES)
    write_result(replace(result, **newer), tmp_path)
    with ResultFolder(tmp_path).change() as change, pytest.raises(InputError, match="meanwhile"):
        results.check_unchanged(change, result)


def test_a_full_disk_names_the_folder_and_the_cause(tmp_path, monkeypatch):
    def short_write(*_, **__):
        raise OSError("36864 requested and 15292 written")  # NumPy's words

    monkeypatch.setattr(tifffile, "imwrite", short_write)
    with pytest.raises(SaveError) as raised:
        write_result(fuse(FRAMES), tmp_path / "out")
    assert str(raised.value) == f"Cannot save in {tmp_path / 'out'}: No space left on device."


def test_calibration_is_where_imagej_looks(tmp_path):
    write_result(fuse(Stack.of(FRAMES, calibration=Calibration(0.25))), tmp_path)
    with tifffile.TiffFile(tmp_path / "height.tif") as file:
        assert file.pages[0].resolution == (4, 4)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["vunit"]) == ("um", "frames")


def test_a_failed_write_leaves_nothing_new_and_the_old_result_whole(tmp_path, monkeypatch):
    result = fuse(FRAMES)
    write_result(result, tmp_path / "old")
    before = {path: path.read_bytes() for path in (tmp_path / "old").iterdir()}

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(results, "write_json", full)
    for name in ("old", "new"):
        with pytest.raises(OSError, match="No space"):
            write_result(replace(result, image=~result.image), tmp_path / name, overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before
    assert not (tmp_path / "new").exists()


def test_a_result_finds_its_sources_after_both_were_moved(tmp_path):
    (tmp_path / "a").mkdir()
    tifffile.imwrite(tmp_path / "a" / "stack.tif", FRAMES, photometric="minisblack")
    write_result(fuse(read_stack(tmp_path / "a" / "stack.tif")), tmp_path / "a" / "out")
    (tmp_path / "a").rename(tmp_path / "b")
    np.testing.assert_array_equal(list(read_stack(tmp_path / "b" / "out")), FRAMES)
    (tmp_path / "b" / "stack.tif").unlink()
    with pytest.raises(InputError, match="no longer there"):
        read_stack(tmp_path / "b" / "out")


def test_an_unfinished_capture_is_placed_by_the_z_inside_its_frames(tmp_path):
    with begin_capture(tmp_path, Calibration(), flat=np.ones((5, 5), np.float32)):
        pass  # it ended before its first frame, so its flat field must not be used
    with begin_capture(tmp_path, Calibration(0.3, 0.5)) as writer:
        for frame, z_um in zip(FRAMES, (10, 9.5, 8.75, 8.5), strict=True):
            writer.add(frame, z_um)
    for path in (tmp_path, tmp_path / "frames"):
        stack = read_stack(path)
        assert (stack.steps, stack.calibration) == ([0, 1, 2.5, 3], Calibration(0.3, 0.5, False))
        assert stack.flat is None
    with pytest.raises(InputError, match="already holds"), begin_capture(tmp_path, Calibration()):
        pass


def test_the_first_formats_still_open():
    result, stack = read_result(STORED / "capture"), read_stack(STORED / "capture")
    assert result.calibration == stack.calibration == Calibration(0.275, 0.5, False, "20x")
    assert (result.sample, result.recipe.method, len(stack)) == ("Prüfung 1", "surface", 5)
    assert np.nanmedian(result.height) == pytest.approx(-1, abs=0.1)
    np.testing.assert_allclose(fuse(stack).image, result.image, atol=8)


@pytest.mark.parametrize("name", ["result.json", "capture.json"])
def test_a_newer_or_damaged_file_gets_a_clear_message(name, tmp_path):
    path = shutil.copytree(STORED / "capture", tmp_path / "copy") / name
    content = json.loads(path.read_bytes())
    for text, cause in (
        (json.dumps(content | {"format_version": 99}), "newer MetalFocus"),
        (json.dumps(content)[:50], "damaged"),
        (json.dumps({"format_version": 1}), "damaged"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_stack(path.parent)


def test_the_picture_the_heights_and_the_record_are_enough(tmp_path):
    for name in ("fused.tif", "height.tif", "result.json"):
        shutil.copy(STORED / "capture" / name, tmp_path)
    result = read_result(tmp_path)
    np.testing.assert_array_equal(result.confidence > 0, np.isfinite(result.height))
