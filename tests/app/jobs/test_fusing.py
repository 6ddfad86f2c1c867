import numpy as np
import pytest
import tifffile

from app.cli import main
from app.jobs.documents import recalibrate
from app.jobs.fusing import Existing, fuse_and_save
from fusion_core import Calibration, InputError, Stack, fuse, read_result, write_result
from fusion_core.fusion import Fusion
from fusion_core.model.result import Recipe

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 32, 40), np.uint8)


@pytest.fixture
def corrected(tmp_path, monkeypatch):
    """The result `out` of `a.tif`, fused at 1 µm a step and corrected to 2."""
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("a.tif", FRAMES)
    tifffile.imwrite("b.tif", ~FRAMES)
    assert main(["fuse", "a.tif", "-o", "out", "--step-um", "1"]) == 0
    recalibrate(tmp_path / "out", None, Calibration(step_um=2))


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("out -o out", [(1, 2)]),
        ("out -o other", [(1, 2)]),
        ("a.tif -o out --step-um 2", [(1, 2)]),
        ("a.tif -o out --step-um 3", [(1, 2), (2, 3)]),
        ("out -o other --step-um 3", [(1, 2), (2, 3)]),
        ("b.tif -o out", []),
    ],
)
def test_corrections_follow_their_frames(corrected, words, steps):
    assert main(["fuse", *words.split(), "--overwrite"]) == 0
    corrections = read_result(words.split()[2]).corrections
    assert [tuple(note.values["step_um"].values()) for note in corrections] == steps


def test_a_damaged_record_can_be_overwritten(corrected, tmp_path):
    (tmp_path / "out/result.json").write_text("{")
    assert main(["fuse", "a.tif", "-o", "out", "--overwrite"]) == 0
    assert read_result("out").frame_count == 5


def test_a_result_that_arrives_during_the_fusion_is_not_replaced_unasked(tmp_path):
    def another_program_saves(done, step):
        if step == "Saving":
            write_result(fuse(FRAMES[:3]), tmp_path)

    fusion = Fusion(Stack.of(FRAMES))
    with pytest.raises(InputError, match="already holds a result"):
        fuse_and_save(fusion, Recipe(), tmp_path, Existing.REFUSE, another_program_saves)
    assert read_result(tmp_path).frame_count == 3
