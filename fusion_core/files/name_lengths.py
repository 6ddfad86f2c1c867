"""A frame's Z as a length in its name: `z8.0um`, `z_-0,5 µm`, `z08000nm`, `depth 1p5mm`."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

# By how the unit begins. Any other is a spelling of the micrometre.
_UM_PER = {"n": "0.001", "mm": "1000", "milli": "1000", "cm": "10000"}
# Names are case-folded, which makes the micro sign a Greek mu. Old archives garble it.
_UNIT = (
    r"(?P<unit>[nmcu]m|(?:â?μ|\udcb5|\ufffd)m?|mu|㎛|мкм|微米"
    r"|mi[ck]rons?|(?:nano|mi[ck]ro|milli)met(?:er|re)s?)"
)
_NUMBER = (
    r"(?P<sign>--|[-+−–]|(?<![a-y])(?:minus|neg|plus|m|p))?"
    r"(?P<digits>\d+(?:[.,p]\d+)?|(?<=[-+_= z])\.\d+)"
)
_FORMS = (
    rf"{_NUMBER}[-_ ]?{_UNIT}(?![a-z])",
    rf"(?<=z)[_ ]?[(\[]?{_UNIT}[)\]]?[_ =]*{_NUMBER}",  # z_um=8.0
)
_MINUS = ("--", "-", "−", "–", "minus", "neg", "m")
_LABEL_END = r"[-_ =:(\[]*$"
_DEPTH = r"(depth|deep|below|down|tiefe?|profondeur|profundidad|profondità|глубина|深度|深さ)"
_DEPTH_LABEL = _DEPTH + _LABEL_END
_UNCLEAR_LABEL = r"(?<![a-z])d" + _LABEL_END  # a depth, or a distance
_Z_LABEL = rf"(z|z_?pos[a-z]*|focus|fokus|height|{_DEPTH})" + _LABEL_END
_SIDEWAYS_LABEL = r"(?<![a-z])((?<!\d)x|y)" + _LABEL_END  # `20x` is an objective
_BARE_Z = r"(?<![a-z])z(?:_?pos[a-z]*)?[_ =]*([-+]?\d+(?:[.,]\d+)?)"


class Lengths(NamedTuple):
    """One length from each name."""

    um: list[Fraction]  # as written
    upward: int  # 1 if they are heights, -1 if depths, 0 if a dash may or may not be a sign
    spans: list[tuple[int, int]]  # where each stands in its name
    in_um: bool = True  # False if they have no unit

    @property
    def z_um(self) -> list[float]:
        return [float(length * (self.upward or 1)) for length in self.um]


def without_lengths(name: str) -> str:
    """A case-folded name with 0 for each length, so that `500nm` and `1um` are alike."""
    for form in _FORMS:
        name = re.sub(form, "0", name)
    return name


def find_z(names: Sequence[str]) -> Lengths | None:
    """The length that changes from name to name. The names are case-folded."""
    for form in _FORMS:
        found = [list(re.finditer(form, name)) for name in names]
        if len(set(map(len, found))) > 1:
            continue
        changing = {}
        for matches in zip(*found, strict=True):
            label = names[0][: matches[0].start()]
            lengths = _lengths(matches, label)
            if len(set(lengths.um)) > 1 and not re.search(_SIDEWAYS_LABEL, label):
                changing[label] = lengths
        named_z = [changing[label] for label in changing if re.search(_Z_LABEL, label)]
        if len(candidates := named_z or list(changing.values())) == 1:
            return candidates[0]
    return None


def find_bare_z(names: Sequence[str]) -> Lengths | None:
    """A Z with no unit, as in `img007_z8.5`, if it runs one way through these names."""
    matches = [found for name in names if (found := re.search(_BARE_Z, name))]
    z = [Fraction(match[1].replace(",", ".")) for match in matches]
    if len(set(z)) < len(names) or sorted(z) not in (z, z[::-1]):
        return None
    return Lengths(z, 0, [match.span() for match in matches], in_um=False)


def with_decimal_points(names: Sequence[str]) -> list[str]:
    """`z1_5um` as `z1.5um`, unless the 1 counts the frames and the 5 is their Z."""
    found = [re.search(rf"z[-_ =]*(\d+)(_)(\d+)(?!nm){_UNIT}(?![a-z])", name) for name in names]
    matches = [match for match in found if match]
    if len(matches) < len(names):
        return list(names)
    tails = [tail for _, tail in sorted((int(match[1]), int(match[3])) for match in matches)]
    moves = [after > before for before, after in pairwise(tails) if after != before]
    turns = sum(before != after for before, after in pairwise(moves))
    # A counter is new in each name, and beside it the focus seldom turns round.
    is_new = len({match[1] for match in matches}) == len(names)
    if is_new and any(tails) and turns <= max(len(names) // 6, 1):
        return list(names)
    return [f"{m.string[: m.start(2)]}.{m.string[m.end(2) :]}" for m in matches]


def _lengths(matches: Sequence[re.Match[str]], label: str) -> Lengths:
    signs = [match["sign"] for match in matches]
    minus: tuple[str, ...] = _MINUS
    rest = matches[0].string[matches[0].end() :]
    is_depth = re.search(_DEPTH_LABEL, label) or re.match(rf"[-_ ]*{_DEPTH}(?![a-z])", rest)
    upward = -1 if is_depth else 0 if re.search(_UNCLEAR_LABEL, label) else 1
    if "--" in signs:  # `scan--1um, scan-1um`
        minus = ("--",)
    elif set(signs) == {"-"} and label[-1:].isalnum():  # `scan-1um` and `z-1um` alike
        minus, upward = (), 0
    um = [-_um(match) if match["sign"] in minus else _um(match) for match in matches]
    if upward < 0 and max(um) <= 0:  # `depth_-3um` says twice that it lies below
        upward = 1
    return Lengths(um, upward, [match.span() for match in matches])


def _um(match: re.Match[str]) -> Fraction:
    digits, unit = match["digits"], match["unit"]
    if unit == "nm" and re.fullmatch(r"\d+,\d{3}", digits):  # nobody focuses to a picometre
        digits = digits.replace(",", "")
    factor = next((factor for start, factor in _UM_PER.items() if unit.startswith(start)), "1")
    return Fraction(re.sub("[,p]", ".", digits)) * Fraction(factor)
