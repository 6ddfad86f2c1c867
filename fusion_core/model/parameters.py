"""A parameter is declared once. The form, `--set`, validation and `result.json` derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fusion_core.errors import InputError

Settings = dict[str, Any]

_SWITCH = {"true": True, "on": True, "yes": True, "1": True}
_SWITCH |= {"false": False, "off": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """Its type is that of `default`. Numbers need `low` and `high`, and text needs `choices`."""

    name: str
    default: Any  # a bool, int, float or str, unless a subclass parses it
    help: str
    low: float = 0
    high: float = 0
    unit: str = ""
    choices: tuple[str, ...] = ()
    title: str = ""  # for people; by default, made from the name
    choice_titles: tuple[str, ...] = ()  # likewise
    expert: bool = False  # on the Measure page, it starts folded away

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def choice_labels(self) -> dict[str, str]:
        return dict(zip(self.choices, self.choice_titles or self.choices, strict=True))

    def describe(self) -> str:
        """For a tooltip or `--help`."""
        allowed = ", ".join(self.choices)
        if not isinstance(self.default, bool | str):
            allowed = f"{self.low:g} to {self.high:g} {self.unit}".strip()
        default = f"{self.name}={str(self.default).lower()}"
        if allowed:
            default += f" ({allowed})"
        return f"{self.help.rstrip('.')}. Default: {default}."

    def parse(self, value: object) -> Any:
        """The value as typed or as stored, in this parameter's type."""
        text = str(value).strip().lower()
        if isinstance(self.default, bool):
            if text in _SWITCH:
                return _SWITCH[text]
            wanted = "true or false"
        elif isinstance(self.default, str):
            if text in self.choices:
                return text
            wanted = " or ".join(self.choices)
        else:
            number, whole = parse_number(text, self.name), isinstance(self.default, int)
            if self.low <= number <= self.high and (number.is_integer() or not whole):
                return int(number) if whole else number
            kind = "a whole number" if whole else "a number"
            wanted = f"{kind} from {self.low:g} to {self.high:g}"
        raise InputError(f"{self.name} must be {wanted}, not '{value}'.")


def parse_number(text: str, name: str) -> float:
    """A typed number, with a decimal point or a decimal comma."""
    whole, comma, rest = text.strip().partition(",")
    if comma and len(rest) == 3 and whole.strip("+-0"):
        raise InputError(
            f"{name}: '{text}' could mean {whole}.{rest} or {whole}{rest}; type one of those."
        )
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{name} must be a number, not '{text}'.") from None


def settle(parameters: Sequence[Parameter], given: Mapping[str, object]) -> Settings:
    """Every parameter's value: the given one, checked, or else its default."""
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            raise InputError(f"There is no parameter '{name}'; there are: {', '.join(names)}.")
    return {p.name: p.parse(given[p.name]) if p.name in given else p.default for p in parameters}
