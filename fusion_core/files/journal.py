"""A rollback journal, which makes a change to several files take effect whole or not at all.

    .change/new/            the new files, until each is moved to its place
    .change/old-ID/         copies of the files that they replace, or hard links to them
    .change/journal.json    the names. While it exists, the change has not taken effect

Copies, not renames, keep the old files, so that no file is ever absent for another program.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.files.stored import read_json, reading, rename, retrying, write_json

FORMAT_VERSION = 1
WORKSPACE = ".change"
_NEW, _JOURNAL = f"{WORKSPACE}/new", f"{WORKSPACE}/journal.json"


@dataclass(frozen=True)
class Journal:
    """The files of one change, named relative to their folder."""

    id: str  # tells one change from the next with the same names
    added: list[str]
    replaced: list[str]
    removed: list[str]

    def copy_path(self, folder: Path, name: str) -> Path:
        # Apart from earlier changes' copies, which stay while a reader on Windows has them open.
        return folder / WORKSPACE / f"old-{self.id}" / name

    def path_before(self, folder: Path, name: str) -> Path:
        """Where the file is as it was before the change. If there was none, nothing is there."""
        copy = self.copy_path(folder, name)
        return copy if name in self.added or copy.exists() else folder / name


def draft_path(folder: Path, name: str) -> Path:
    return folder / _NEW / name


def is_unfinished(folder: Path) -> bool:
    return (folder / _JOURNAL).exists()


def read_journal(folder: Path) -> Journal | None:
    """That of a change which is under way, or whose program was killed."""
    if not is_unfinished(folder):
        return None
    try:
        content = read_json(folder / _JOURNAL, FORMAT_VERSION)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):  # the change has just ended
            return None
        raise
    with reading(folder / _JOURNAL):
        journal = Journal(content["id"], content["added"], content["replaced"], content["removed"])
        for name in (journal.id, *journal.added, *journal.replaced, *journal.removed):
            check_name(name)
    return journal


def check_name(name: str) -> None:
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError(f"{name} lies outside the folder")


def commit(folder: Path, written: Collection[str], removed: Collection[str]) -> None:
    """Move the drafts into place, in order. Hold the lock, and call `roll_back` if this fails."""
    journal = Journal(
        id=os.urandom(8).hex(),
        added=[name for name in written if not (folder / name).exists()],
        replaced=[name for name in written if (folder / name).exists()],
        removed=[name for name in removed if (folder / name).exists()],
    )
    for name in (*journal.replaced, *journal.removed):
        copy = journal.copy_path(folder, name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        _link_or_copy(folder / name, copy)
    write_json(folder / _JOURNAL, FORMAT_VERSION, vars(journal))
    for name in journal.removed:
        retrying((folder / name).unlink)
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rename(draft_path(folder, name), folder / name)
    _close(folder)


def roll_back(folder: Path) -> None:
    """Undo what an unfinished change has done, and drop its drafts. Hold the lock.

    It may be killed and repeated. It leaves alone what the change did not reach, since on Windows
    that may be the very file which a viewer holds open.
    """
    journal = read_journal(folder)
    if journal is None:
        shutil.rmtree(folder / WORKSPACE, ignore_errors=True)
        return
    replaced = [name for name in journal.replaced if not draft_path(folder, name).exists()]
    removed = [name for name in journal.removed if not (folder / name).exists()]
    for name in (*replaced, *removed):
        if (copy := journal.copy_path(folder, name)).exists():
            rename(copy, folder / name)
    for name in journal.added:
        (folder / name).unlink(missing_ok=True)
        for parent in (folder / above for above in Path(name).parents[:-1]):
            if parent.exists() and not any(parent.iterdir()):
                parent.rmdir()
    _close(folder)


def _link_or_copy(path: Path, copy: Path) -> None:
    """A link takes no time or space. On Windows, its reader would hold the file itself open."""
    if os.name == "posix":
        with suppress(OSError):  # as on FAT and many network drives
            copy.hardlink_to(path)
            return
    shutil.copy2(path, copy)


def _close(folder: Path) -> None:
    retrying((folder / _JOURNAL).unlink)
    shutil.rmtree(folder / WORKSPACE, ignore_errors=True)
