"""What the report says of the profiles."""

from collections.abc import Iterator

from app.report.sections import Block, Facts, Paragraph, Pictures, Section, Style
from app.text.figures import figure_text, reasons
from app.text.measurements import profile_place
from fusion_core.analysis.findings import Picture
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.topography.profile_readings import NO_UNCERTAINTY
from fusion_core.render.plot import profile_plot

METHOD = (
    "Read from A to B, with 95 % uncertainties. The height difference and the angle count from the "
    "level; the radius is the specimen's own, before levelling."
)


def profile_sections(measurement: Measurement) -> Iterator[Section]:
    field = measurement.field
    for number, profile in enumerate(measurement.profiles, 1):
        readings = measurement.readings(profile)
        facts = [(figure.title, figure_text(figure)) for figure in readings.figures]
        notes = [*reasons(readings.figures), *([METHOD] if number == 1 else [])]
        if profile.pixel_uncertainty is None:
            notes.append(NO_UNCERTAINTY)
        blocks: list[Block] = [
            Paragraph(profile_place(profile, field.units)),
            Facts([facts[:2], facts[2:]], long_names=True),
            *(Paragraph(note, Style.ASIDE) for note in notes),
            Pictures([Picture(profile_plot(profile, readings, field.units))], per_row=1),
        ]
        yield Section(f"Profile {number}, along the pink line P{number}", blocks)
