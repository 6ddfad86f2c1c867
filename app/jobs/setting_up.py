"""The arithmetic of setting up a stage."""

from dataclasses import replace

from fusion_core.errors import InputError
from hardware.simulator.devices import CAMERA_ROTATION_DEG
from hardware.station_file import Description, StageSetup, default_description, simulated_xy

NO_LIMIT_UM = 1e9  # while the limits are being found by jogging
TRIAL_MOVE_UM = 50.0  # large enough to see on the fine-focus knob


def for_rehearsal(station: Description) -> Description:
    """A simulated stage with no limits yet. A simulated camera shows the step of known height."""
    xy = station.xy and (unlimited(station.xy[0]), unlimited(station.xy[1]))
    return showing(replace(station, stage=unlimited(station.stage), xy=xy), "step")


def showing(station: Description, specimen: str) -> Description:
    return replace(station, camera=replace(station.camera, specimen=specimen))


def with_simulated_xy(station: Description) -> Description:
    """Over the large coupon, as the set-up would have measured it."""
    camera = replace(station.camera, specimen="coupon", rotation_deg=CAMERA_ROTATION_DEG)
    stage = station.stage if station.has_motor else default_description().stage
    return replace(station, camera=camera, stage=stage, xy=simulated_xy())


def unlimited[Setup: StageSetup](stage: Setup) -> Setup:
    return replace(stage, min_um=-NO_LIMIT_UM, max_um=NO_LIMIT_UM)


def for_trial_move(stage: StageSetup) -> StageSetup:
    """A run-up would make two moves of one, and hide its direction."""
    return replace(unlimited(stage), backlash_um=0.0)


def rescaled[Setup: StageSetup](stage: Setup, factor: float) -> Setup:
    """The same stage with every length times `factor`, so the limits stay in the same places."""
    return replace(
        stage,
        um_per_unit=stage.um_per_unit * factor,
        min_um=round(stage.min_um * factor, 6),
        max_um=round(stage.max_um * factor, 6),
        resolution_um=stage.resolution_um and stage.resolution_um * factor,
    )


def scale_factor(upper_face_um: float, lower_face_um: float, known_um: float) -> float:
    """What the Z scale must be multiplied by, from the focus on both faces of a known step."""
    if upper_face_um <= lower_face_um:
        raise InputError(
            "The upper face came into focus below the lower one: either the faces are swapped, "
            "or the direction is wrong and the set-up must be started again."
        )
    return known_um / (upper_face_um - lower_face_um)
