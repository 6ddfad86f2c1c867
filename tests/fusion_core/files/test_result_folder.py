"""Changes to a result folder take effect whole or not at all, whatever interrupts them."""

import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from fusion_core.errors import InputError
from fusion_core.files import journal, result_folder, stored
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.stored import atomic
from tests.support.kills import after_each_step

OLD = {"a": "old a", "b": "old b", "gone": "old gone"}
NEW = {"a": "new a", "b": "new b", "earlier/1/a": "old a"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "result").mkdir()
    for name, text in OLD.items():
        (tmp_path / "result" / name).write_text(text)
    return tmp_path / "result"


def save(folder):
    with ResultFolder(folder).change() as change:
        for name, text in NEW.items():
            change.draft(name).write_text(text)
        change.remove("gone")


def contents(files):
    return {name: files.path(name).read_text() for name in OLD | NEW if files.has(name)}


def on_disk(folder):
    """As another program sees it, hidden files too."""
    paths = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def read_only(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("filelock.FileLock", refuse)


@pytest.mark.parametrize("has_links", [True, False])
def test_a_kill_at_any_step_leaves_all_old_or_all_new(folder, has_links, monkeypatch):
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", Mock(side_effect=PermissionError))
    killed = after_each_step(folder, monkeypatch, save)
    assert on_disk(folder) == NEW
    with monkeypatch.context() as patch:
        read_only(patch)
        found = [ResultFolder(copy).read(contents) for copy in killed]
    assert [state for state, _ in itertools.groupby(found)] == [OLD, NEW]
    for copy, expected in zip(killed, found, strict=True):
        assert ResultFolder(copy).read(contents) == expected
        assert {name: text for name, text in on_disk(copy).items() if name[0] != "."} == expected
        save(copy)
        assert on_disk(copy) == NEW


def test_a_kill_at_any_step_of_the_recovery_leaves_all_old(folder, monkeypatch):
    *_, half_done = filter(journal.is_unfinished, after_each_step(folder, monkeypatch, save))
    assert on_disk(half_done)["b"] == "new b"
    for copy in after_each_step(half_done, monkeypatch, journal.roll_back):
        assert ResultFolder(copy).read(contents) == OLD
    assert on_disk(half_done) == OLD
    assert not (half_done / "earlier").exists()


def test_a_program_that_is_really_killed_frees_the_folder(folder):
    script = """
import os, sys
from fusion_core.files import journal
from tests.fusion_core.files.test_result_folder import save
rename = journal.rename
journal.rename = lambda draft, path: os._exit(9) if path.name == "b" else rename(draft, path)
save(sys.argv[1])
"""
    root = Path(__file__).parents[3]
    assert subprocess.run([sys.executable, "-c", script, folder], cwd=root).returncode == 9
    assert on_disk(folder)["a"] == "new a"
    assert ResultFolder(folder).read(contents) == on_disk(folder) == OLD


@pytest.mark.parametrize("held", ["a", "b"])
def test_a_file_that_a_viewer_holds_is_named_and_nothing_changes(folder, monkeypatch, held):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target) == folder / held:
            raise PermissionError(13, "Access is denied", str(source), None, str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(stored, "_RETRY_PAUSES_S", ())
    with pytest.raises(InputError, match=f"result: {held} is open in another program"):
        save(folder)
    assert on_disk(folder) == OLD


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere, an open file can be replaced")
@pytest.mark.parametrize("held", OLD)
def test_a_file_that_is_really_open_changes_nothing(folder, held):
    with (folder / held).open(), pytest.raises(InputError, match="open in another program"):
        save(folder)
    assert on_disk(folder) == OLD


def test_a_reader_that_a_change_overtakes_reads_again(folder):
    def overtaken(files):
        first = files.path("a").read_text()
        if first == "old a":
            save(folder)
        return first, files.path("b").read_text()

    assert ResultFolder(folder).read(overtaken) == ("new a", "new b")


def test_copies_left_by_an_earlier_change_are_never_read(folder, monkeypatch):
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)  # as if a reader held them
    save(folder)

    def add_again(folder):
        with ResultFolder(folder).change() as change:
            change.draft("gone").write_text("back")

    killed = after_each_step(folder, monkeypatch, add_again)
    read_only(monkeypatch)
    for copy in killed:
        assert ResultFolder(copy).read(contents) in (NEW, NEW | {"gone": "back"})


def test_a_reader_waits_out_a_moment_of_denied_access(folder):
    denials = [PermissionError()]

    def as_during_a_rename_on_windows(files):
        with stored.reading(folder / "a"):
            if denials:
                raise denials.pop()
            return contents(files)

    assert ResultFolder(folder).read(as_during_a_rename_on_windows) == OLD


def test_threads_take_turns_and_readers_see_no_mix(tmp_path):
    folder = ResultFolder(tmp_path)
    for name in "ab":
        (tmp_path / name).write_text("0")

    def count(_):
        with folder.change() as change:
            number = int(change.before.path("a").read_text())
            for name in "ab":
                change.draft(name).write_text(str(number + 1))
        return [folder.read(contents) for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        seen = list(itertools.chain(*pool.map(count, range(20))))
    assert all(state["a"] == state["b"] for state in seen)
    assert folder.read(contents) == {"a": "20", "b": "20"}


def test_a_folder_that_stays_locked_is_refused(folder, monkeypatch):
    monkeypatch.setattr(result_folder, "LOCK_WAIT_S", 0)
    with ResultFolder(folder).lock(wait_s=0), pytest.raises(InputError, match="being written"):
        save(folder)
    assert on_disk(folder) == OLD


def test_a_journal_cannot_reach_outside_its_folder(folder):
    (folder.parent / "other").write_text("kept")
    names = {"id": "1", "added": ["../other"], "replaced": [], "removed": []}
    stored.write_json(folder / journal.WORKSPACE / "journal.json", 1, names)
    with pytest.raises(InputError, match="outside the folder"):
        ResultFolder(folder).read(contents)
    assert (folder.parent / "other").exists()


def test_two_writers_of_one_file_do_not_share_a_draft(tmp_path):
    with atomic(tmp_path / "a") as first:
        first.write_text("first")
        with atomic(str(tmp_path / "a")) as second:
            second.write_text("second")
    assert on_disk(tmp_path) == {"a": "first"}
