"""Jobs and specimens on disk. Only the folders say what belongs to what; no file lists them.

JOB/job.json
JOB/SPECIMEN/specimen.json
JOB/SPECIMEN/FIELD/result.json
"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields, replace
from pathlib import Path

from natsort import natsort_keygen, ns

from fusion_core.errors import InputError, NewerFormat
from fusion_core.files import captures, results
from fusion_core.files.result_folder import ResultFolder, Snapshot
from fusion_core.files.stored import StrPath, read_json, reading, write_json
from fusion_core.files.tile_runs import TILES, holds_run
from fusion_core.model.specimen import (
    FieldEntry,
    Job,
    JobDetails,
    Specimen,
    SpecimenDetails,
    folder_name,
)

FORMAT_VERSION = 1
JOB, SPECIMEN = "job.json", "specimen.json"
NOT_FUSED = "It has frames but no result yet; open it to fuse them."
natural = natsort_keygen(alg=ns.IGNORECASE)  # so that Field 2 comes before Field 10


def write_details(folder: Path, details: JobDetails | SpecimenDetails) -> None:
    """Make this folder a job or a specimen, or change its details."""
    path = folder / (JOB if isinstance(details, JobDetails) else SPECIMEN)
    try:
        read_json(path, FORMAT_VERSION)
    except NewerFormat:
        raise
    except InputError:
        pass  # it is missing or damaged, which typing the details mends
    write_json(path, FORMAT_VERSION, asdict(details))


def read_specimens(
    paths: Iterable[StrPath], read: Callable[[Path], FieldEntry] | None = None
) -> list[Specimen]:
    """The specimens in any mix of job, specimen, result and other folders, in the order given.

    A result brings its specimen's and its job's details, but not the specimen's other fields.
    Results outside any specimen are grouped by their sample name. What is damaged is listed with
    its `problem`. `read` stands in for `read_entry`, for a caller that keeps the entries.
    """
    owners, read = _Owners(), read or read_entry
    found: dict[Path, bool] = {}
    for path in map(Path, paths):
        if not path.is_dir():
            raise InputError(f"{path} is not a folder.")
        found.update(_walk(path.resolve()))
    for folder, is_field in found.items():
        if is_field:
            entry = read(folder)
            owners.specimen_of(entry).fields.append(entry)
        else:
            owners.specimen_at(folder)
    return list(owners.specimens.values())


def read_specimen(folder: Path) -> Specimen:
    """The details of the specimen in this folder, and its job, without its fields."""
    return _Owners().specimen_at(folder)


def read_job(folder: Path) -> Job:
    return Job(folder, *_read_details(folder / JOB, JobDetails))


def read_entry(folder: Path) -> FieldEntry:
    try:
        return ResultFolder(folder).read(_entry_in)
    except InputError as error:
        return FieldEntry(folder, problem=str(error))


def _entry_in(files: Snapshot) -> FieldEntry:
    folder = files.folder
    if not files.has(results.RECORD):
        sample = captures.read_manifest(folder).get("sample", "")
        return FieldEntry(folder, str(sample), problem=NOT_FUSED)
    record = read_json(files.path(results.RECORD), results.FORMAT_VERSION)
    with reading(folder / results.RECORD):
        pixel_um = record["calibration"]["pixel_um"]
        return FieldEntry(
            folder,
            sample=str(record["sample"]),
            created=str(record.get("fused_at") or record["created"]),
            objective=str(record.get("station", {}).get("objective") or ""),
            pixel_um=float(pixel_um) if pixel_um else None,
            has_heights=bool(record.get("has_heights", True)),
            simulated=bool(record["simulated"]),
        )


def _walk(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each specimen's and each field's folder, and whether it is a field's."""
    try:
        with os.scandir(folder) as listing:
            # Links are not followed: they could lead in a circle, or count a field twice.
            inside = {each.name: each.is_dir(follow_symlinks=False) for each in listing}
    except OSError:  # closed to this user, or just moved
        return
    if results.RECORD in inside or captures.MANIFEST in inside:
        yield folder, True
        return
    if TILES in inside and (holds_run(folder) or (folder.parent / SPECIMEN).exists()):
        return  # an unfinished mosaic, whose tiles overlap and would count pits twice
    if SPECIMEN in inside:
        yield folder, False
    below = [name for name, is_folder in inside.items() if is_folder and not name.startswith(".")]
    for name in sorted(below, key=natural):
        yield from _walk(folder / name)


class _Owners:
    """Finds what a folder belongs to, and reads each job and specimen once."""

    def __init__(self) -> None:
        self.specimens: dict[Path | tuple[Job | None, str], Specimen] = {}
        self._jobs: dict[Path, Job | None] = {}
        self._homes: dict[Path, Path | None] = {}

    def specimen_of(self, entry: FieldEntry) -> Specimen:
        if home := self._home_of(entry.folder.parent):
            return self.specimen_at(home)
        job, name = self._job_at(entry.folder.parent), entry.sample or entry.name
        return self.specimens.setdefault((job, name), Specimen(SpecimenDetails(name), job=job))

    def specimen_at(self, folder: Path) -> Specimen:
        if folder not in self.specimens:
            details, problem = _read_details(folder / SPECIMEN, SpecimenDetails)
            named = replace(details, name=details.name or folder_name(folder))
            job = self._job_at(folder.parent)
            self.specimens[folder] = Specimen(named, folder, job, problem=problem)
        return self.specimens[folder]

    def _home_of(self, folder: Path) -> Path | None:
        """The specimen that this folder is, or lies in. Any folder in a job is a specimen."""
        if folder not in self._homes:
            if folder == folder.parent or self._job_at(folder):
                self._homes[folder] = None
            elif (folder / SPECIMEN).is_file() or self._job_at(folder.parent):
                self._homes[folder] = folder
            else:
                self._homes[folder] = self._home_of(folder.parent)
        return self._homes[folder]

    def _job_at(self, folder: Path) -> Job | None:
        if folder not in self._jobs:
            self._jobs[folder] = read_job(folder) if (folder / JOB).is_file() else None
        return self._jobs[folder]


def _read_details[Details: (JobDetails, SpecimenDetails)](
    path: Path, kind: type[Details]
) -> tuple[Details, str]:
    """And why they are empty, if the file is damaged: that must not hide the fields."""
    try:
        record = read_json(path, FORMAT_VERSION) if path.is_file() else {}
    except InputError as error:
        return kind(), str(error)
    return kind(*(str(record.get(each.name) or "") for each in fields(kind))), ""
