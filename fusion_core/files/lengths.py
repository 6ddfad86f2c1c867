"""Lengths as files' metadata state them."""

import math

UM_PER = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "pm": 1e-6, "µin": 0.0254, "uin": 0.0254}
UM_PER |= dict.fromkeys(["um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer"], 1.0)
UM_PER |= dict.fromkeys(["å", "angstrom", "angstroms"], 1e-4)  # as stylus instruments write


def number_in(value: object) -> float | None:
    """None unless it is a finite number, or the text of one."""
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def in_um(length: object, unit: object) -> float | None:
    """A size, without its sign. None if it is 0, or its unit is unknown."""
    factor, number = UM_PER.get(str(unit).lower()), number_in(length)
    if not (factor and number):
        return None
    return float(f"{abs(number) * factor:.8g}")  # a TIFF keeps it as a rounded fraction
