"""The one owner of a result folder: every read and every change goes through it.

folder = ResultFolder(path)
with folder.change() as change:  # takes effect at the end, whole or not at all
    write_table(change.draft("pits.csv"), header, rows)
    change.remove("report.pdf")
record = folder.read(lambda files: read_json(files.path("result.json"), newest=1))
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.files import journal
from fusion_core.files.stored import StrPath, retrying, saving

LOCK = ".lock"
LOCK_WAIT_S = 30.0  # longer than any save or report takes; a capture may hold it for longer


class Snapshot:
    """The folder's files as the last finished change left them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = journal.read_journal(folder)
        self._identities: dict[Path, tuple[int, int, int] | None] = {}

    def path(self, name: str) -> Path:
        """Where to read this file, which need not exist."""
        path = self._journal.path_before(self.folder, name) if self._journal else self.folder / name
        self._identities.setdefault(path, _identity(path))
        return path

    def has(self, name: str) -> bool:
        return self.path(name).exists()

    def is_current(self) -> bool:
        """Whether no change has touched the files that were asked for."""
        if journal.read_journal(self.folder) != self._journal:
            return False
        return all(_identity(path) == identity for path, identity in self._identities.items())


class Change:
    """Files to write and to remove. `before` has the folder as it is, which nobody else changes."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.before = folder, Snapshot(folder)
        self.written: list[str] = []
        self.removed: list[str] = []

    def draft(self, name: str) -> Path:
        """The path at which to write the new content of `name`, such as `earlier/1/fused.tif`."""
        journal.check_name(name)
        if name in self.removed:
            self.removed.remove(name)
        if name not in self.written:
            self.written.append(name)
        path = journal.draft_path(self.folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def copy(self, source: Path, name: str) -> None:
        shutil.copy2(source, self.draft(name))

    def remove(self, name: str) -> None:
        """The file need not exist."""
        journal.check_name(name)
        if name in self.written:
            self.written.remove(name)
        if name not in self.removed:
            self.removed.append(name)


class ResultFolder:
    """Writers take turns, across threads and programs. Readers need no lock and no write access."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)

    def read[Content](self, reader: Callable[[Snapshot], Content]) -> Content:
        """What `reader` makes of the files. It is called again if they change under it."""
        if journal.is_unfinished(self.path):
            # Mend the folder for other programs too, unless it is read-only or being written.
            with suppress(InputError, OSError), self.lock(wait_s=0):
                pass
        return retrying(lambda: self._read(reader))

    def _read[Content](self, reader: Callable[[Snapshot], Content]) -> Content:
        while True:
            files = Snapshot(self.path)
            try:
                content = reader(files)
            except Exception:
                if files.is_current():
                    raise
            else:
                if files.is_current():
                    return content

    @contextmanager
    def change(self) -> Iterator[Change]:
        """Apply the change when the block ends. After an error or a kill, nothing has changed.

        Changes do not nest: pass the `Change` to whatever else must take effect with it.
        """
        with self.lock(LOCK_WAIT_S), self._explained():
            try:
                change = Change(self.path)
                yield change
                journal.commit(self.path, change.written, change.removed)
            except BaseException:
                with suppress(OSError):  # the journal stays, so readers still get the old files
                    journal.roll_back(self.path)
                raise

    @contextmanager
    def lock(self, wait_s: float) -> Iterator[None]:
        """Keep other writers out. The system frees the lock of a program that is killed."""
        from filelock import FileLock, Timeout  # readers start sooner without it

        with ExitStack() as held:
            with self._explained():
                if not self.path.exists():
                    self.path.mkdir(parents=True, exist_ok=True)
                    held.callback(_quietly, self.path.rmdir)  # which fails unless it is empty
                try:
                    held.enter_context(FileLock(self.path / LOCK, timeout=wait_s))
                except Timeout:
                    raise InputError(
                        f"{self.path} is being written by another capture or program; "
                        "wait for it to end, or choose another folder."
                    ) from None
                # filelock removes the file itself on Windows, and allows for this elsewhere.
                held.callback(_quietly, (self.path / LOCK).unlink)
                journal.roll_back(self.path)
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with saving(self.path):
                yield
        except OSError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
            raise InputError(str(error)) from error  # the user can put it right


def _identity(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _quietly(action: Callable[[], None]) -> None:
    with suppress(OSError):
        action()
