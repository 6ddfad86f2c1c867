"""A stack that was saved as one CZI, LIF or ND2 file a frame."""

from collections.abc import Mapping
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.files import containers, tiff
from fusion_core.files.ordering import FrameOrder
from fusion_core.files.placing import LeaveOut, in_names, place_frames, recorded, unwanted
from fusion_core.files.series import Chosen, choose_planes
from fusion_core.files.vendors import missing_plane
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.stack import Stack


def read_plane_files(order: FrameOrder, choice: Mapping[str, int], leave_out: LeaveOut) -> Stack:
    name = str(order.paths[0].parent)
    skipped = unwanted(name, [path.name for path in order.paths], leave_out)
    # One that is left out may be broken.
    read = {k: _one_plane(path, choice) for k, path in enumerate(order.paths) if k not in skipped}
    if not read:
        raise InputError(f"Every frame of {name} is left out.")
    frames = [
        read[k].planes[0]._replace(name=str(path)) if k in read else missing_plane(str(path))
        for k, path in enumerate(order.paths)
    ]
    first = read[min(read)]
    for k, chosen in read.items():
        if chosen.series.pixel_um != first.series.pixel_um:
            raise InputError(
                f"{order.paths[k]} has another pixel size than {order.paths[min(read)].name}, "
                "so they are not frames of one stack; open one."
            )
    is_height = all(chosen.series.z_is_height for chosen in read.values())
    positions = recorded([frame.z_um for frame in frames], Origin.METADATA, is_height=is_height)
    positions += in_names(order.lengths)
    scale = Calibration(first.series.pixel_um)
    stack = place_frames(name, frames, scale, positions, leave_out, order.steps)
    stack.choice, stack.choices = first.choice, first.choices
    return stack


def _one_plane(path: Path, choice: Mapping[str, int]) -> Chosen:
    if not containers.is_video(path):
        with tiff.decoding(path):
            described = containers.describe(path)
            if not containers.has_stack(described):
                return choose_planes(path, described, choice)
    raise InputError(f"{path} is a stack by itself, and there are more files; open one.")
