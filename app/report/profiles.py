"""What the report says of the profiles."""

from collections.abc import Iterator

from app.report.blocks import drawing, figure_fact
from app.report.sections import Block, Facts, Paragraph, Pictures, Section, Style
from app.text.figures import reasons
from app.text.measurements import profile_place
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.topography.profile_readings import NO_UNCERTAINTY
from fusion_core.render.plot import profile_plot

METHOD = (
    "Read from A to B, with 95 % uncertainties. The height difference and the angle count from the "
    "level; the radius is the specimen's own, before levelling."
)


def has_profiles(measurement: Measurement, only_placed: bool) -> bool:
    """An imported profile has its chart instead."""
    if measurement.findings.refusal or measurement.field.is_profile:
        return False
    return not only_placed or any(line.ends for line in measurement.choices.profiles)


def profile_sections(measurement: Measurement, only_placed: bool) -> Iterator[Section]:
    if not has_profiles(measurement, only_placed):
        return
    field = measurement.field
    for number, profile in enumerate(measurement.profiles, 1):
        readings = measurement.readings(profile)
        facts = [figure_fact(figure) for figure in readings.figures]
        notes = [*reasons(readings.figures), *([METHOD] if number == 1 else [])]
        if profile.pixel_uncertainty is None:
            notes.append(NO_UNCERTAINTY)
        blocks: list[Block] = [
            Paragraph(profile_place(profile, field.units)),
            Facts([facts[:2], facts[2:]], long_names=True),
            *(Paragraph(note, Style.ASIDE) for note in notes),
            Pictures([drawing(profile_plot(profile, readings, field.units))], per_row=1),
        ]
        yield Section(f"Profile {number}, along the pink line P{number}", blocks)
