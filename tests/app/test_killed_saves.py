"""Every job that saves, killed before each of its renames and removals."""

import shutil
from pathlib import Path

import pytest

from app.cli import main
from app.jobs.documents import open_document
from app.jobs.fusing import Existing, StackOptions, fuse_and_save
from fusion_core import read_result, write_result
from fusion_core.files import journal
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
from tests.support.kills import after_each_step
from tests.support.surfaces import TILTED, l_shape, result_of

CAPTURE = Path(__file__).parents[1] / "stored" / "capture"


def visible(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if str(path)[0] != "."}


def assert_whole_or_nothing(folder, monkeypatch, save):
    old = visible(folder)
    killed = after_each_step(folder, monkeypatch, save)
    new = visible(folder)
    assert any(visible(copy) not in (old, new) for copy in filter(journal.is_unfinished, killed))
    for copy in killed:
        read_result(copy)
        assert visible(copy) in (old, new)


@pytest.mark.parametrize("existing", [Existing.REPLACE, Existing.KEEP])
def test_fusing_again(tmp_path, monkeypatch, existing):
    folder = shutil.copytree(CAPTURE, tmp_path / "capture")
    fusion = open_document([folder], StackOptions(), Recipe(), tmp_path, silent).fusion
    recipe = Recipe("surface", {"noise_reduction": 0})
    assert_whole_or_nothing(
        folder, monkeypatch, lambda _: fuse_and_save(fusion, recipe, folder, existing, silent)
    )


def test_measuring_with_another_step(tmp_path, monkeypatch, qapp):
    folder = tmp_path / "result"
    write_result(result_of(TILTED - l_shape()), folder)
    assert main(["measure", str(folder)]) == 0
    assert_whole_or_nothing(
        folder, monkeypatch, lambda _: main(["measure", str(folder), "--step-um", "2"])
    )
