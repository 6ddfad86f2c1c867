"""The arithmetic of setting up a stage."""

from dataclasses import replace

from fusion_core.errors import InputError
from hardware.station_file import Description, StageSetup

NO_LIMIT_UM = 1e9  # while the limits are being found by jogging
TRIAL_MOVE_UM = 50.0  # large enough to see on the fine-focus knob


def for_rehearsal(station: Description) -> Description:
    """A simulated stage with no limits yet. A simulated camera shows the step of known height."""
    stage = replace(station.stage, min_um=-NO_LIMIT_UM, max_um=NO_LIMIT_UM)
    return replace(station, camera=replace(station.camera, specimen="step"), stage=stage)


def for_trial_move(stage: StageSetup) -> StageSetup:
    """A run-up would make two moves of one, and hide its direction."""
    return replace(stage, min_um=-NO_LIMIT_UM, max_um=NO_LIMIT_UM, backlash_um=0.0)


def rescaled(stage: StageSetup, factor: float) -> StageSetup:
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
