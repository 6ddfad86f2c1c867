"""A profile as text: a height on each line, or a position and a height."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.lengths import UM_PER
from fusion_core.files.text import read_lines
from fusion_core.model.imported import HeightFile

MAX_POINTS = 1_000_000
_MAX_BYTES = 100 * MAX_POINTS  # two long numbers a line, in UTF-16
_EVEN_WITHIN = 0.5  # spacings: rounded positions stray less, and a missing line makes them more
_NUMBERS = re.compile(r"""(?=.*(\d|nan))([-+−\d.,;e\s"]|nan)+""", re.IGNORECASE)
_BLANK = re.compile(r"""[\s,;"]*(#.*)?""")
_ALONG = "x|positions?|distance|lateral"  # what a heading calls the positions
_POSITIONS = re.compile(rf"""["\s]*({_ALONG})(?![a-z])\D*$""", re.IGNORECASE)
_WHOLE = re.compile(r"[-+−]?\d{1,3}")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT = rf"(?<![^\W\d_])({'|'.join(map(re.escape, UM_PER))})(?![^\W_])"


def read_profile_text(path: Path) -> HeightFile:
    lines = _lines(path)
    start = next((n for n, line in enumerate(lines) if _NUMBERS.fullmatch(line)), len(lines))
    body = {n: x for n, x in enumerate(lines[start:], start + 1) if not _BLANK.fullmatch(x)}
    if not body:
        raise InputError(f"{path} holds no heights; a profile has one number on each line.")
    if len(body) > MAX_POINTS:
        raise InputError(f"{path} has {len(body):,} heights; the limit is {MAX_POINTS:,}.")
    heading = "".join(lines[:start][-1:])
    *positions, height = _columns(path, body, _delimiter(list(body.values()), heading))
    *position_unit, height_unit = _units(lines[:start], 1 + len(positions))
    if not positions and _POSITIONS.match(heading):
        raise InputError(f"{path} has a column of positions, but no heights beside it.")
    spacing_um = None
    if positions:
        spacing = _even_spacing(path, positions[0])
        spacing_um = (spacing * position_unit[0],) * 2 if position_unit[0] else None
    for place, (number, value) in enumerate(zip(body, height[:2], strict=False), 1):
        if value == len(height) - place > 0 and not positions:
            raise InputError(f"{path}: line {number} is a count of points; leave only the heights.")
    return HeightFile(height[None], height_unit, spacing_um)


def _lines(path: Path) -> list[str]:
    lines = read_lines(
        path,
        _MAX_BYTES,
        too_large=f"is too large: a profile has up to {MAX_POINTS:,} heights.",
        not_text="is not an X3P file, a TIFF or text; export the heights as one.",
    )
    return [line.strip() for line in lines]


def _columns(path: Path, body: dict[int, str], delimiter: str) -> np.ndarray:
    """`body` has the lines by their numbers. An empty height beside a position is unmeasured."""
    rows, heights = [], []
    for number, line in body.items():
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            while not cells[-1].strip():
                cells.pop()
            rows.append([float(cell.replace(",", ".").replace("−", "-")) for cell in cells])
        except ValueError, csv.Error:
            raise InputError(f"{path}: line {number}, '{line[:40]}', is not a number.") from None
        if len(cells) > 2:
            raise InputError(
                f"{path}: line {number} has {len(cells)} columns. A profile has heights alone, or "
                "positions and heights; save a map as X3P or float TIFF."
            )
        heights.append(cells[-1].strip())
    _check_not_grouped(path, heights)
    width = max(map(len, rows))
    return np.array([row + [math.nan] * (width - len(row)) for row in rows]).T


def _check_not_grouped(path: Path, heights: list[str]) -> None:
    """Among whole numbers alone, 1,012 is more likely to follow 998 than to be about 1."""
    others = [text for text in heights if not _WHOLE.fullmatch(text) and text.lower() != "nan"]
    has_hundreds = any(_WHOLE.fullmatch(text) and len(text.lstrip("-+−")) == 3 for text in heights)
    if others and has_hundreds and all(map(_GROUPED.fullmatch, others)):
        raise InputError(
            f"{path}: '{others[0]}' seems to have a thousands separator; save the heights without."
        )


def _delimiter(lines: list[str], heading: str) -> str:
    """A comma parts columns only where it cannot be a decimal comma."""
    text = "\n".join(lines)
    for delimiter in ";\t":
        if delimiter in text:
            return delimiter
    if _POSITIONS.match(heading) and "," in heading and " " not in text:
        return ","
    counts_up = all(line.startswith((f"{n},", f"{n + 1},")) for n, line in enumerate(lines))
    return "," if counts_up or re.search(r'\..*,|,.*\.|,[ ",]|,$|",', text, re.MULTILINE) else " "


def _units(heading: list[str], columns: int) -> list[float | None]:
    """In µm, for each column. A line with digits may give some other length, such as a cut-off."""
    for line in reversed(heading):
        named = re.findall(_UNIT, line.lower())
        if len(named) == columns and not re.search(r"\d", line):
            return [UM_PER[name] for name in named]
    text, units = "\n".join(heading).lower(), []
    for column in (_ALONG, "z|heights?")[-columns:]:
        stated = re.search(rf"\b(?:{column})[\W_]+(?:in )?{_UNIT}", text)
        units.append(UM_PER[stated[1]] if stated else None)
    return units


def _even_spacing(path: Path, positions: np.ndarray) -> float:
    even = np.linspace(positions[0], positions[-1], len(positions))
    spacing = abs(even[-1] - even[0]) / max(len(even) - 1, 1)
    strays = np.append(positions - even, np.diff(positions - even))
    if not np.abs(strays).max() < _EVEN_WITHIN * spacing:
        raise InputError(
            f"{path} has two columns, but the first is not evenly spaced positions. "
            "Save the heights alone, at an even spacing."
        )
    return float(spacing)
