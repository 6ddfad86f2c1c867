"""All the specimens under a folder, and the search among them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fusion_core.files.results import RECORD
from fusion_core.files.specimens import read_entry, read_specimens
from fusion_core.model.progress import Progress, silent
from fusion_core.model.specimen import FieldEntry, Specimen


class Match(NamedTuple):
    specimen: Specimen  # whole, since its figures pool over all its fields
    fields: list[FieldEntry]  # those that match


class Library:
    """The specimens as they were when it was read. The newest job comes first, and no job last."""

    def __init__(self, specimens: Sequence[Specimen] = ()) -> None:
        newest: dict[object, str] = {}
        for each in specimens:
            group = each.job or each
            dates = (field.created for field in each.fields)
            newest[group] = max([newest.get(group, ""), *dates])

        def rank(each: Specimen) -> tuple[bool, bool, str]:
            date = newest[each.job or each]
            return bool(each.job), not date, date  # a job with no field yet is the newest

        self.specimens = sorted(specimens, key=rank, reverse=True)
        self._texts = [_texts_of(each) for each in self.specimens]

    def folders_of(self, created: str) -> list[Path]:
        """Where the result that was made at this time is, and any copies of it."""
        fields = (field for each in self.specimens for field in each.fields)
        return [field.folder for field in fields if field.created == created]

    def search(self, text: str) -> list[Match]:
        """The fields that have every word somewhere in their own, specimen's or job's details."""
        words, matches = text.casefold().split(), []
        for specimen, (shared, own) in zip(self.specimens, self._texts, strict=True):
            if not (missing := [word for word in words if word not in shared]):
                matches.append(Match(specimen, specimen.fields))
                continue
            pairs = zip(specimen.fields, own, strict=True)
            if fields := [field for field, has in pairs if all(word in has for word in missing)]:
                matches.append(Match(specimen, fields))
        return matches


class LibraryReader:
    """Reads a folder again and again, and each time only the results that have changed."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[tuple[int, int], FieldEntry]] = {}

    def read(self, root: Path, progress: Progress = silent) -> Library:
        def entry(folder: Path) -> FieldEntry:
            progress(0, "Listing")
            return self._entry(folder)

        return Library(read_specimens([root], entry) if root.is_dir() else [])

    def _entry(self, folder: Path) -> FieldEntry:
        try:
            status = (folder / RECORD).stat()
        except OSError:
            return read_entry(folder)
        stamp, known = (status.st_ino, status.st_mtime_ns), self._known.get(folder)
        if not known or known[0] != stamp or known[1].problem:
            known = self._known[folder] = stamp, read_entry(folder)
        return known[1]


def _texts_of(specimen: Specimen) -> tuple[str, list[str]]:
    """What is searched: the text that its fields share, and each one's own."""
    shared = [*vars(specimen.details).values(), specimen.folder.name if specimen.folder else ""]
    if job := specimen.job:
        shared += [*vars(job.details).values(), job.folder.name]
    own = [f"{f.name} {f.sample} {f.created[:10]} {f.objective}" for f in specimen.fields]
    return " ".join(shared).casefold(), [text.casefold() for text in own]
