"""A person vouches for a real stage's position before a command moves it."""

import sys

from app.commands.options import say, warn
from app.settings.positions import position_summary, position_warning, remember_position
from hardware.axis import Axis
from hardware.errors import Refused


def confirm(axis: Axis, intent: str, yes: bool) -> None:
    """`yes` answers in advance, but cannot vouch for a position that is not the last one known."""
    if not axis.stage.simulated:
        say(position_summary(axis))
        if warning := position_warning(axis):
            if yes:
                raise Refused(f"{warning} If the position is right, confirm it without --yes.")
            warn(warning)
    say(intent)
    if not yes and not axis.stage.simulated:
        say("Are the position and the limits right, and may the stage move? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refused("Nothing was moved; answer y, or add --yes.")
    axis.confirm()
    remember_position(axis)
