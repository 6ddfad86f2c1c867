"""A job holds specimens, and a specimen holds fields. Each field is a result folder."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class JobDetails:
    number: str = ""
    customer: str = ""
    notes: str = ""


@dataclass(frozen=True)
class SpecimenDetails:
    name: str = ""
    material: str = ""
    treatment: str = ""
    notes: str = ""


@dataclass(frozen=True)
class Job:
    folder: Path
    details: JobDetails
    problem: str = ""  # why its details cannot be read

    @property
    def title(self) -> str:
        typed = (self.details.number, self.details.customer)
        return ", ".join(filter(None, typed)) or folder_name(self.folder)


@dataclass(frozen=True)
class FieldEntry:
    """What is known of a field without reading its pictures."""

    folder: Path
    sample: str = ""
    created: str = ""  # its `Result.date`
    objective: str = ""
    pixel_um: float | None = None
    has_heights: bool = False
    simulated: bool = False
    problem: str = ""  # why it cannot be opened as a result

    @property
    def name(self) -> str:
        return folder_name(self.folder)


@dataclass(frozen=True)
class Specimen:
    details: SpecimenDetails
    folder: Path | None = None  # None for loose results, which share only their sample name
    job: Job | None = None
    fields: list[FieldEntry] = field(default_factory=list, hash=False)
    problem: str = ""  # why its details cannot be read

    @property
    def name(self) -> str:
        return self.details.name

    @property
    def title(self) -> str:
        """Its name; and its field's too, if it is read with one field only."""
        is_field = self.folder and len(self.fields) == 1
        return f"{self.name}, {self.fields[0].name}" if is_field else self.name


def folder_name(folder: Path) -> str:
    """As text that can be printed and saved: a byte that is not UTF-8 becomes a question mark."""
    return folder.name.encode(errors="replace").decode()
