"""What a user can set, paint and draw."""

from fusion_core.analysis.findings import TINTS
from fusion_core.analysis.parameters import Examples, Size, Strokes
from fusion_core.analysis.strokes import Stroke, Tool
from fusion_core.model.parameters import Parameter, Settings

MAX_PHASES = len(TINTS)
COUNTS = tuple(str(count) for count in range(1, MAX_PHASES + 1))
USUAL_PHASES = 4  # the brushes of the others start folded away

BRUSHES = tuple(
    Strokes(
        f"phase_{number}",
        (),
        f"Paint over what is phase {number}",
        title=f"Phase {number}, {tint}",
        expert=number > USUAL_PHASES,
        tool=Tool.BRUSH,
        tint=tint,
    )
    for number, tint in enumerate(TINTS, 1)
)
PARAMETERS = (
    Parameter(
        "count",
        "auto",
        "How many phases differ in grey level or colour",
        choices=("auto", *COUNTS),
        choice_titles=("Automatic", *COUNTS),
        title="Number of phases",
    ),
    *BRUSHES,
    Parameter(
        "learn",
        False,
        "Find the phases by what the painted strokes cover, such as a texture",
        title="Learn from strokes",
    ),
    Examples(
        "examples",
        "",
        "A folder of NAME.png with NAME_label.png, from which the phases are learned",
        title="Taught setting",
        brushes=tuple(brush.name for brush in BRUSHES),
    ),
    Strokes("leave_out", (), "Draw round what is not to be measured", tool=Tool.OUTLINE),
    Size(
        "min_diameter_um",
        0.0,
        "Smaller particles are not listed, but stay in the fractions",
        title="Least diameter",
        expert=True,
    ),
)


class Unsuitable(Exception):
    """Why the picture is declined, and the name of any brush whose strokes would overcome it."""

    def __init__(self, reason: str, wanted: str = "") -> None:
        super().__init__(reason)
        self.wanted = wanted


def given_count(settings: Settings) -> int:
    """0 leaves it to the analysis."""
    return int(settings["count"]) if settings["count"] in COUNTS else 0


def strokes_of(settings: Settings) -> tuple[tuple[Stroke, ...], ...]:
    """For each phase."""
    return tuple(settings[brush.name] for brush in BRUSHES)


def painted_count(settings: Settings) -> int:
    """The number of the last phase that has strokes."""
    return max((n for n, strokes in enumerate(strokes_of(settings), 1) if strokes), default=0)
