"""Specimens and their pooled figures in words."""

from collections.abc import Sequence

from app.text.figures import NO_VALUE, figure_text
from app.text.measurements import SIMULATED
from fusion_core.analysis.field_figures import FieldFigures
from fusion_core.analysis.pooling import RELATIVE_ACCURACY
from fusion_core.analysis.specimen_figures import SpecimenFigures, differences
from fusion_core.model.specimen import Specimen

INTERVAL = "Means over the fields, ± their 95 % confidence interval. One field gives no interval."
_ACCURACY = f"{100 * RELATIVE_ACCURACY:g} % relative accuracy"


def specimens_title(specimens: Sequence[Specimen]) -> str:
    """The job if they share one, and the specimen if there is one."""
    jobs = {each.job.title if each.job else "" for each in specimens}
    names = specimens[0].name if len(specimens) == 1 else f"{len(specimens):,} specimens"
    return f"{jobs.pop()}: {names}" if len(jobs) == 1 and all(jobs) else names


def pooled_text(specimen: SpecimenFigures, name: str, largest: bool = False) -> str:
    """A figure's mean or largest value, and how many fields have it if not all of them do."""
    if not (pooled := specimen.pooled.get(name)):
        return NO_VALUE
    text, total = figure_text(pooled.largest if largest else pooled.mean), len(specimen.expected)
    return f"{text} ({pooled.count} of {total})" if pooled.count < total else text


def estimates_text(specimen: SpecimenFigures) -> str:
    """The specimen's estimates so far, and what they still need."""
    means = [each.mean for each in specimen.pooled.values()]
    names = {mean.name for mean in means if mean.is_estimate}
    names |= {mean.name for mean in means if mean.log2_of and mean.log2_of[0] in names}
    listed = "; ".join(f"{mean.title} {figure_text(mean)}" for mean in means if mean.name in names)
    total = len(specimen.expected)
    fields = f"{total - len(specimen.left_out)} of {total} fields measured"
    verdict = " ".join(needs(specimen)) or f"That is enough for {_ACCURACY}."
    sentences = f"{specimen.specimen.name}, {fields}: {listed}.", verdict, *_renamed([specimen])
    return " ".join(sentences)


def _renamed(specimens: Sequence[SpecimenFigures]) -> list[str]:
    fields = [field for each in specimens for field in each.renamed]
    sentence = f"Numbered here as in the fields with more phases: {_named(fields, specimens)}."
    return [sentence] if fields else []


def needs(specimen: SpecimenFigures) -> list[str]:
    """How many more fields the least accurate estimate needs; empty if none does."""
    estimates = [each for each in specimen.pooled.values() if each.mean.is_estimate]
    if any(each.count == 1 for each in estimates):
        return [f"It takes more than one field to tell how many give {_ACCURACY}."]
    worst = max(estimates, key=lambda each: each.more_fields or 0, default=None)
    if not worst or not (count := worst.more_fields):
        return []
    more = "1 more field is" if count == 1 else f"About {count:,} more fields are"
    return [f"{more} needed for {_ACCURACY} of '{worst.mean.title}'."]


def pooling_cautions(name: str, specimens: Sequence[SpecimenFigures]) -> list[str]:
    """What a reader must know before comparing these specimens by analysis `name`."""
    fields = [field for each in specimens for field in each.fields]
    cautions: list[str] = [SIMULATED] if any(each.field.simulated for each in fields) else []
    owners = [owner for each in specimens for owner in (each.specimen.job, each.specimen) if owner]
    cautions += dict.fromkeys(owner.problem for owner in owners if owner.problem)
    for title, unlike in differences(name, fields).items():
        cautions.append(f"Not measured alike: '{title}' differs in {_named(unlike, specimens)}.")
    if copies := [field for each in specimens for field in each.copies]:
        cautions.append(f"One result counts more than once: {_named(copies, specimens)}.")
    cautions += _renamed(specimens)
    left_out: dict[str, list[FieldFigures]] = {}
    for field in (field for each in specimens for field in each.left_out):
        left_out.setdefault(field.reason, []).append(field)
    cautions += [f"Left out: {_named(some, specimens)}. {why}" for why, some in left_out.items()]
    cautions += [f"{each.specimen.name}: {need}" for each in specimens for need in needs(each)]
    if any(figure.mean.lower_bound for each in specimens for figure in each.pooled.values()):
        cautions.append("≥ marks a lower bound: a field's figure is one, so the mean is too.")
    return cautions


def _named(fields: Sequence[FieldFigures], specimens: Sequence[SpecimenFigures]) -> str:
    """Such as "S1 (Field 1, Field 3); S2 (all fields)"."""
    wanted, parts = set(fields), []
    for each in specimens:
        if names := [field.field.name for field in each.fields if field in wanted]:
            listed = "all fields" if len(names) == len(each.expected) > 1 else ", ".join(names)
            parts.append(f"{each.specimen.name} ({listed})")
    return "; ".join(parts)
