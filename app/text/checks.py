"""A station's checks in words."""

from fusion_core.model.checks import Check, Quantity, Standard
from fusion_core.model.result import Result
from fusion_core.model.units import figure, with_uncertainty

TITLES = {
    Quantity.PIXEL_SIZE: "Pixel size",
    Quantity.Z_SCALE: "Z scale",
    Quantity.NOISE: "Noise",
    Quantity.FLATNESS: "Flatness",
}


def value_text(check: Check) -> str:
    if check.quantity is Quantity.Z_SCALE:
        return with_uncertainty(check.value, check.uncertainty or 0)
    if check.quantity is Quantity.PIXEL_SIZE:
        half_width = check.value * check.relative_uncertainty
        spread = f" ± {half_width:.2g} µm" if half_width else " µm, of unknown uncertainty"
        return f"{check.value:g}{spread}"
    return f"{figure(check.value, averaged=True)} µm"


def standard_text(standard: Standard) -> str:
    name = standard.name or "not recorded"
    if standard.value_um is None:
        return name
    spread = f" ± {standard.uncertainty_um:g}" if standard.uncertainty_um else ""
    return f"{name}, {standard.value_um:g}{spread} µm"


def check_text(check: Check) -> str:
    person = check.person or "a person not recorded"
    return (
        f"{value_text(check)} ({check.conditions}). Checked on {check.date} by {person}. "
        f"Standard: {standard_text(check.standard)}"
    )


def check_facts(result: Result) -> list[tuple[str, str]]:
    """The calibration that was in force at the capture."""
    captured, in_force = {check.quantity for check in result.station.checks}, result.checks
    if not captured:
        return [("Station checks", "None on record; uncertainties leave out the station's errors")]
    facts = [("Station", result.station.name)]
    for quantity, title in TITLES.items():
        if quantity in in_force:
            applied = "The Z step includes the factor " if quantity is Quantity.Z_SCALE else ""
            text = applied + check_text(in_force[quantity])
        elif quantity in captured:
            text = "No longer holds, since the calibration was changed by hand"
        else:
            text = "None on record"
        facts.append((f"{title} check", text))
    return facts
