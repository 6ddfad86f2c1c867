"""Each parameter's title, unit and list. Its name is a letter and one of these endings."""

from enum import Enum, auto
from typing import NamedTuple

from fusion_core.model.units import Units


class Kind(Enum):
    """What a parameter rests on, which decides what can spoil it."""

    MEAN = auto()  # all heights
    EXTREME = auto()  # a few of them
    SHAPE = auto()  # the shape of their distribution; it has no unit
    SLOPE = auto()  # the shortest waves
    SPACING = auto()


class Entry(NamedTuple):
    title: str
    kind: Kind
    unit: str  # with a place for the units of {height} and {length}
    group: str = "Heights"

    def unit_in(self, units: Units) -> str:
        return self.unit.format(height=units.height, length=units.length)


_HEIGHT, _LENGTH, _VOLUME = "{height}", "{length}", "{height}³/{length}²"
_USUAL_RANGES = {"sk": 2, "mr1": 25, "mr2": 25}  # on machined surfaces; the last two are in %
_SLOPES, _CORE = "Slopes and spacing", "Material ratio"
_ENTRIES = {
    "a": Entry("mean deviation", Kind.MEAN, _HEIGHT),
    "q": Entry("RMS height", Kind.MEAN, _HEIGHT),
    "z": Entry("peak to valley", Kind.EXTREME, _HEIGHT),
    "p": Entry("peak height", Kind.EXTREME, _HEIGHT),
    "v": Entry("valley depth", Kind.EXTREME, _HEIGHT),
    "t": Entry("total height", Kind.EXTREME, _HEIGHT),
    "max": Entry("highest section", Kind.EXTREME, _HEIGHT),
    "sk": Entry("skewness", Kind.SHAPE, ""),
    "ku": Entry("kurtosis", Kind.SHAPE, ""),
    "dq": Entry("RMS slope", Kind.SLOPE, "", _SLOPES),
    "dr": Entry("added area", Kind.SLOPE, "%", _SLOPES),
    "al": Entry("correlation length", Kind.SPACING, _LENGTH, _SLOPES),
    "tr": Entry("aspect ratio", Kind.SPACING, "", _SLOPES),
    "Sm": Entry("element width", Kind.SPACING, _LENGTH, _SLOPES),
    "c": Entry("element height", Kind.EXTREME, _HEIGHT, _SLOPES),
    "k": Entry("core height", Kind.MEAN, _HEIGHT, _CORE),
    "pk": Entry("reduced peaks", Kind.EXTREME, _HEIGHT, _CORE),
    "vk": Entry("reduced valleys", Kind.EXTREME, _HEIGHT, _CORE),
    "mr1": Entry("ratio at the core's top", Kind.SHAPE, "%", _CORE),
    "mr2": Entry("ratio at the core's foot", Kind.SHAPE, "%", _CORE),
    "xp": Entry("from 2.5 to 50 %", Kind.MEAN, _HEIGHT, _CORE),
    "mp": Entry("peak material", Kind.EXTREME, _VOLUME, "Volumes"),
    "mc": Entry("core material", Kind.MEAN, _VOLUME, "Volumes"),
    "vc": Entry("core void", Kind.MEAN, _VOLUME, "Volumes"),
    "vv": Entry("valley void", Kind.EXTREME, _VOLUME, "Volumes"),
}


def _names(letter: str, endings: str) -> tuple[str, ...]:
    return tuple(letter + ending for ending in endings.split())


AREAL = _names("S", "a q z p v sk ku dq dr al tr k pk vk mr1 mr2 xp") + _names("V", "mp mc vc vv")
PRIMARY = _names("P", "a q z p v t sk ku dq Sm c")
ROUGHNESS = _names("R", "a q z p v t max sk ku dq Sm c k pk vk mr1 mr2")
HEADLINE = ("Sa", "Sq", "Sz", "Ra", "Rq", "Rz")  # beside the cut-offs, which define them


def entry_of(name: str) -> Entry:
    entry = _ENTRIES[name[1:]]
    return entry._replace(group="Primary profile") if name in PRIMARY else entry


def sibling_of(name: str, ending: str) -> str:
    """The parameter with that ending, of the same surface or profile."""
    return name[0].replace("V", "S") + ending


def size_of(name: str, value: float) -> float:
    """What an error is large or small beside: the value, or its usual range if it may be 0."""
    size = 100 - value if name[1:] == "mr2" else abs(value)  # the share of the valleys
    return max(size, _USUAL_RANGES.get(name[1:], 0))
