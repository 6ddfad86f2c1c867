"""Make jobs and specimens, and put captures and results into them."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from app.settings.folders import named_folder, new_folder, numbered_folder
from fusion_core.errors import InputError
from fusion_core.files.results import holds_result
from fusion_core.files.specimens import (
    JOB,
    SPECIMEN,
    read_entry,
    read_job,
    read_specimen,
    write_details,
)
from fusion_core.files.stored import rename, saving
from fusion_core.model.specimen import Job, JobDetails, Specimen, SpecimenDetails

FIELD, PICTURE = "Field", "Picture"  # what the folders in a specimen are called, before a number
MOSAIC, PLACES = "Mosaic", "Places"


@dataclass(frozen=True)
class Destination:
    """Where captures go: into a specimen of a job, or with no `folder` into the root."""

    sample: str = ""
    folder: Path | None = None
    job: str = ""  # its title

    @classmethod
    def of(cls, specimen: Specimen) -> Destination:
        return cls(specimen.name, specimen.folder, specimen.job.title if specimen.job else "")

    def new_folder(self, root: Path, word: str = FIELD) -> Path:
        return numbered_folder(self.folder, word) if self.folder else new_folder(root, self.sample)

    def found(self, root: Path) -> Destination | None:
        """As it is on disk now, where folders may have been renamed. None if it is gone."""
        if self.folder is None:
            return self
        # A late save into a renamed job makes its old folders again, but without their details.
        has_details = (self.folder / SPECIMEN).exists() or (self.folder.parent / JOB).exists()
        if has_details and self.folder.is_dir():
            return Destination.of(read_specimen(self.folder))
        jobs = [job for job in jobs_in(root) if job.title == self.job]
        alike = [each for job in jobs for each in specimens_in(job) if each.name == self.sample]
        return Destination.of(alike[0]) if len(alike) == 1 else None


def jobs_in(root: Path) -> list[Job]:
    """The last changed comes first."""
    return [read_job(folder) for folder in _folders_with(JOB, root)]


def specimens_in(job: Job) -> list[Specimen]:
    """Without their fields. The last changed comes first."""
    return [read_specimen(folder) for folder in _folders_with(SPECIMEN, job.folder)]


def _folders_with(name: str, parent: Path) -> list[Path]:
    folders = (path.parent for path in parent.glob(f"[!.]*/{name}"))
    return sorted(folders, key=lambda folder: folder.stat().st_mtime_ns, reverse=True)


def add_job(root: Path, details: JobDetails) -> Job:
    """Or return the job that has this number and customer already."""
    if not (details.number or details.customer):
        raise InputError("A job needs a number or a customer.")
    title = Job(root, details).title
    if same := next((job for job in jobs_in(root) if job.title == title), None):
        return same
    job = Job(named_folder(root, title), details)
    write_details(job.folder, details)
    return job


def add_specimen(job: Job, details: SpecimenDetails) -> Specimen:
    """Or return the job's specimen that has this name already."""
    if same := next((each for each in specimens_in(job) if each.name == details.name), None):
        return same
    name = details.name or numbered_folder(job.folder, "Specimen").name
    specimen = Specimen(replace(details, name=name), named_folder(job.folder, name), job)
    assert specimen.folder
    write_details(specimen.folder, specimen.details)
    return specimen


def move_field(folder: Path, specimen: Path) -> Path:
    """Move a result, with its frames, and return its new folder."""
    if folder.resolve().parent == specimen.resolve():
        return folder
    target = _place_for(folder, specimen)
    with saving(specimen):
        rename(folder, target)
    return target


def copy_field(folder: Path, specimen: Path) -> Path:
    """Add a copy of a result, with its frames. It appears whole or not at all."""
    target = _place_for(folder, specimen)
    with saving(specimen), tempfile.TemporaryDirectory(prefix=".", dir=specimen) as drafts:
        shutil.copytree(folder, Path(drafts, target.name))
        rename(Path(drafts, target.name), target)
    return target


def _place_for(folder: Path, specimen: Path) -> Path:
    if not holds_result(folder):
        raise InputError(f"{folder} holds no result; open it first, which fuses it.")
    if specimen.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} cannot go into a specimen that lies inside it.")
    return numbered_folder(specimen, FIELD if read_entry(folder).has_heights else PICTURE)
