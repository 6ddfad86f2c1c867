"""Sideways moves, which keep the objective clear of what is known of the specimen."""

import math

from hardware.acquisition.plan import on_grid
from hardware.axis import Axis
from hardware.checked_axis import CheckedAxis
from hardware.errors import Refused
from hardware.known_surface import Place, Spot

LARGEST_JOG_UM = 2000.0  # a few fields; a slope of 5° rises by less than the least clearance


def turned(place: Place, angle_deg: float) -> Place:
    """About zero; clockwise as a picture shows it, where y runs down."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return cos * place[0] - sin * place[1], sin * place[0] + cos * place[1]


class SidewaysAxis(CheckedAxis):
    """X or Y. It knows nothing of the objective, so moves over a specimen go through `XYStage`."""

    fastest_by_hand_um_s = 2000.0  # slow enough for a person to watch and to stop

    def go_to(self, target_um: float, by_hand: bool) -> None:
        self._verify()
        self._approach(target_um, by_hand)

    def jog(self, distance_um: float) -> None:
        """For trying the axis alone, by a few µm."""
        self.go_to(self.position_um + distance_um, by_hand=True)

    def follow_joystick(self) -> None:
        """Accept a move that a person has made, but not zero, which is what a power cut leaves."""
        if self.stage.has_joystick and self.stage.position_um() not in (0, self.position_um):
            self._read_position()
            self._play_um = self.setup.backlash_um
        self._verify()


class XYStage:
    """Moves X and then Y."""

    def __init__(self, x: SidewaysAxis, y: SidewaysAxis, z: Axis, rotation_deg: float) -> None:
        self.axes, self._z = (x, y), z
        self.rotation_deg = rotation_deg  # `turned` by this, a place lies along the picture's axes

    @property
    def place(self) -> Place:
        """As last read."""
        return self.axes[0].position_um, self.axes[1].position_um

    def read_place(self) -> Place:
        """Where the stage stands now; a joystick may have moved it."""
        for axis in self.axes:
            axis.follow_joystick()
        return self.place

    def mark_focused(self) -> Spot:
        """Take the present place as one where a person sees the specimen in focus."""
        spot = Spot(*self.read_place(), self._z.mark_focused())
        self.note_surface(spot)
        return spot

    def note_surface(self, *spots: Spot) -> None:
        """The specimen is known to stand this high at these places."""
        self._z.surface.add(*spots)
        self._z.expect_surface(self._z.surface.highest_um(self.place, self.place))

    def check(self, place: Place, by_hand: bool = False) -> None:
        for axis, target_um in zip(self.axes, place, strict=True):
            axis.check(on_grid(target_um, axis.stage.resolution_um), by_hand)

    def jog(self, x_um: float, y_um: float) -> None:
        """A hand move. It never moves Z, so it is refused where Z is too low."""
        if not math.hypot(x_um, y_um) <= LARGEST_JOG_UM:
            raise Refused(f"A sideways jog is at most {LARGEST_JOG_UM:g} µm.")
        start = self.read_place()
        place = start[0] + x_um, start[1] + y_um
        self._check_ready(place, by_hand=True)
        lowest_um = self._z.lowest_over_um(self._z.surface.highest_um(start, place))
        if self._z.position_um < lowest_um:
            raise Refused(
                "The objective is too near to the specimen to move sideways; "
                f"jog away to Z = {math.ceil(lowest_um)} µm or more first."
            )
        self._move(place, by_hand=True)

    def go_to(self, spot: Spot) -> None:
        """An automatic move, to a place where the surface is expected at `spot.z_um`.

        Z rises first if it must. Afterwards, its automatic moves stay near that surface.
        """
        z = self._z
        z.automatic_range()  # refuses a specimen that nobody has focused
        self._check_ready(spot.place, by_hand=False)
        highest_um = max(z.surface.highest_um(self.place, spot.place), spot.z_um)
        if z.position_um < z.lowest_over_um(highest_um):
            step_um = z.stage.resolution_um
            clear_um = on_grid(min(highest_um, z.setup.max_um) // step_um * step_um, step_um)
            if clear_um < z.lowest_over_um(highest_um):
                raise Refused(
                    f"The specimen stands at Z = {highest_um:g} µm on the way, and the stage's "
                    f"upper limit of {z.setup.max_um:g} µm does not let the objective clear it."
                )
            z.rise_to(clear_um)
        self._move(spot.place, by_hand=False)
        z.expect_surface(z.surface.highest_um(self.place, self.place), spot.z_um)

    def home(self) -> None:
        """No limit applies, so the specimen must be off."""
        self._z.forget_focus()
        for axis in self.axes:
            axis.home()

    def _check_ready(self, place: Place, by_hand: bool) -> None:
        """Before any axis moves. The clearance rests on Z, so Z must be trusted too."""
        for axis in (self._z, *self.axes):
            axis.check_ready()
        self.check(place, by_hand)

    def _move(self, place: Place, by_hand: bool) -> None:
        # Should the move be cut short, the stage may stand anywhere on the way.
        self._z.expect_surface(self._z.surface.highest_um(self.place, place))
        for axis, target_um in zip(self.axes, place, strict=True):
            axis.go_to(target_um, by_hand)
