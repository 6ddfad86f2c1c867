"""A table of tiles' positions, as a stage's program or a spreadsheet saves it."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from fusion_core.errors import InputError
from fusion_core.files.lengths import UM_PER
from fusion_core.files.text import read_lines

_MAX_BYTES = 5_000_000  # 2 kB for each tile of the largest mosaic
_DELIMITERS = ",;\t| "
_HEADING = re.compile(r"([xy])(?:[\W_]+(\w*)\W*)?")  # such as x, x_px or "X (µm)"
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_PIXELS = ("", "px", "pixel", "pixels")

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_positions(
    path: Path, names: Sequence[str], pixel_um: float | None = None
) -> list[tuple[float, float] | None]:
    """The x and y in pixels of each of `names`; None where both cells are empty.

    The columns are name, x and y, unless a heading says otherwise. Other rows are passed over.
    """
    tile_of = _tile_numbers(names)
    rows = _rows(path, tile_of)
    places = Counter(k for _, row in rows for k, cell in enumerate(row) if _key(cell) in tile_of)
    if not places:
        raise InputError(
            f"{path} names none of the tiles, such as {names[0]}; it needs the columns "
            "name, x_px and y_px."
        )
    name_column = places.most_common(1)[0][0]
    own: dict[int, Row] = {}
    for line, row in rows:
        tile = tile_of.get(_key(row[name_column])) if len(row) > name_column else None
        if tile is not None and own.setdefault(tile, (line, row))[0] != line:
            raise InputError(f"{path}: lines {own[tile][0]} and {line} are both for {names[tile]}.")
    if missing := [name for tile, name in enumerate(names) if tile not in own]:
        raise InputError(
            f"{path} has no line for {missing[0]}; add one, with x and y empty if they are unknown."
        )
    above = [row for line, row in rows if line < min(own.values())[0]]
    columns, factors, width = _columns(path, above, name_column, pixel_um)
    cells = [_cells(path, own[tile], columns, width) for tile in range(len(names))]
    decimal_mark = _decimal_mark(path, [cell for pair in cells for cell in pair])
    positions: list[tuple[float, float] | None] = []
    for tile, pair in enumerate(cells):
        if any(pair):
            x, y = (_number(path, own[tile][0], cell, decimal_mark) for cell in pair)
            positions.append((x * factors[0], y * factors[1]))
        else:
            positions.append(None)
    return positions


def _key(cell: str) -> str:
    """A name, whatever its case and folder. A spreadsheet makes 7 of 007."""
    name = PureWindowsPath(cell.strip().lstrip("'")).name
    return unicodedata.normalize("NFC", name).casefold().lstrip("0") or name


def _tile_numbers(names: Sequence[str]) -> dict[str, int]:
    """By name; also without the suffix, where that is not shared."""
    stems = [_key(PureWindowsPath(name).stem) for name in names]
    counts = Counter(stems)
    numbers = {stem: tile for tile, stem in enumerate(stems) if counts[stem] == 1}
    return numbers | {_key(name): tile for tile, name in enumerate(names)}


def _rows(path: Path, tile_of: dict[str, int]) -> list[Row]:
    """Split at whichever delimiter sets the most tiles' names apart."""
    lines = read_lines(
        path,
        _MAX_BYTES,
        too_large="is too large for a table of positions.",
        not_text="is not text; save the positions as CSV.",
    )

    def split(delimiter: str) -> list[Row]:
        cells = (next(csv.reader([x], delimiter=delimiter, skipinitialspace=True)) for x in lines)
        return [(line, [cell.strip() for cell in row]) for line, row in enumerate(cells, 1)]

    def named(rows: list[Row]) -> int:
        return sum(len(row) > 1 and any(_key(cell) in tile_of for cell in row) for _, row in rows)

    try:
        return max(map(split, _DELIMITERS), key=named)
    except csv.Error as error:
        raise InputError(f"{path} is not a table of positions ({error}).") from None


def _columns(
    path: Path, above: list[list[str]], name_column: int, pixel_um: float | None
) -> tuple[list[int], list[float], int | None]:
    """The columns of x and y, the pixels in their units, and how many columns have headings."""
    for row in reversed(above):
        headings = (_HEADING.fullmatch(cell.lower()) for cell in row)
        found = [(each[1], column, each[2] or "") for column, each in enumerate(headings) if each]
        axes = [next((each for each in found if each[0] == axis), None) for axis in "xy"]
        if axes[0] and axes[1]:
            x, y = axes[0], axes[1]
            return [x[1], y[1]], [_px_per(path, each[2], pixel_um) for each in (x, y)], len(row)
    return [name_column + 1, name_column + 2], [1, 1], None


def _px_per(path: Path, unit: str, pixel_um: float | None) -> float:
    if unit in _PIXELS:
        return 1
    if unit not in UM_PER:
        raise InputError(f"{path} has positions in '{unit}'; head them x_px and y_px, or x_um.")
    if pixel_um is None:
        raise InputError(f"{path} has positions in {unit}; give the pixel size too.")
    return UM_PER[unit] / pixel_um


def _cells(path: Path, row: Row, columns: list[int], width: int | None) -> list[str]:
    line, cells = row
    if width and any(cells[width:]):
        raise InputError(f"{path}: line {line} has more cells than there are headings.")
    texts = [cells[column] if column < len(cells) else "" for column in columns]
    return [re.sub(r"[\s'’]", "", text).replace("−", "-") for text in texts]


def _decimal_mark(path: Path, cells: list[str]) -> str:
    """By the numbers that leave no doubt: 1,205 may be either, but 1,25 and 1205,125 may not."""
    marks = [re.findall("[.,]", cell) for cell in cells if not _GROUPED.fullmatch(cell)]
    if certain := Counter(found[-1] for found in marks if found):
        return certain.most_common(1)[0][0]
    # Among whole numbers, a position with three decimals is more likely one in the thousands.
    doubtful = [cell for cell in cells if _GROUPED.fullmatch(cell)]
    if doubtful and ("," in doubtful[0] or len(doubtful) < len(cells)):
        raise InputError(
            f"{path}: '{doubtful[0]}' may have a thousands separator; save the positions without "
            "one, and with fewer than three decimals."
        )
    return "."


def _number(path: Path, line: int, cell: str, decimal_mark: str) -> float:
    whole, mark, decimals = cell.partition(decimal_mark)
    if _GROUPED.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    try:
        number = float(f"{whole}.{decimals}" if mark else whole.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{path}: line {line} has '{cell[:40]}' where x or y needs a number.")
    return number
