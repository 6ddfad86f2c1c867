"""A person vouches for a real stage's position before a command moves it, and can stop it."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from app.commands.options import say, warn
from app.settings.positions import position_summary, position_warning, remember_position
from hardware.checked_axis import CheckedAxis
from hardware.errors import Refused


def confirm(axes: Sequence[CheckedAxis], intent: str, yes: bool) -> None:
    """`yes` answers in advance, but cannot vouch for a position that is not the last one known."""
    real = [axis for axis in axes if not axis.stage.simulated]
    if real:
        say(position_summary(*real))
        if warning := position_warning(*real):
            if yes:
                raise Refused(f"{warning} If the position is right, confirm it without --yes.")
            warn(warning)
    say(intent)
    if real and not yes:
        say("Are the position and the limits right, and may the stage move? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refused("Nothing was moved; answer y, or add --yes.")
    for axis in axes:
        axis.confirm()
        remember_position(axis)


@contextmanager
def signals_set(stop: Event) -> Iterator[None]:
    """Ctrl-C acts as Stop, so that it never cuts a serial command or a file in half."""
    before = {n: signal.signal(n, lambda *_: stop.set()) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
