"""Heights as X3P, the exchange format of surface-metrology software."""

from datetime import datetime
from pathlib import Path

import numpy as np
import x3pio

from fusion_core.errors import InputError
from fusion_core.files.stored import StrPath, atomic, reading
from fusion_core.model.imported import HeightFile
from fusion_core.model.result import Result, needs_heights
from fusion_core.model.stack import check_size
from fusion_core.version import VERSION

_SIMULATED = "Simulated data."
_INSTRUMENT = "MetalFocus"


def read_x3p(path: Path) -> HeightFile:
    """In the file's own view: its placement in a larger scene is left aside."""
    with reading(path):
        info = x3pio.info(path)
        is_cloud = info.feature_type is x3pio.FeatureType.POINT_CLOUD
        if is_cloud or not (info.header.x.is_incremental and info.header.y.is_incremental):
            raise InputError(f"The points of {path} are not on an even grid; export them on one.")
        if info.layer_count != 1:
            raise InputError(f"{path} has {info.layer_count} layers; export the one to measure.")
        check_size(str(path), *(1, *info.shape)[-2:])
        height = np.flipud(np.atleast_2d(x3pio.read(path).layers[0].z))
    spacing_um = abs(info.header.y.increment) * 1e6, abs(info.header.x.increment) * 1e6
    simulated = _SIMULATED in ((info.metadata and info.metadata.comment) or "")
    is_own = bool(info.metadata and info.metadata.instrument.model == _INSTRUMENT)
    return HeightFile(height, 1e6, spacing_um, simulated, is_own)


def write_x3p(path: StrPath, result: Result) -> None:
    """As fused, since such software applies and records its own levelling and filters."""
    calibration = result.calibration
    if not result.has_heights:
        raise InputError(needs_heights("X3P"))
    if result.imported:  # the file would name MetalFocus as the instrument
        raise InputError(f"These heights were imported; hand on {result.imported.file} itself.")
    if not (calibration.pixel_um and calibration.step_um):
        raise InputError("X3P is in metres, so it needs the pixel size and the Z step.")
    remarks = [
        f"Sample {result.sample!r}.",
        _SIMULATED if result.simulated else "",
        "Frames assumed to run top-down." if calibration.bottom_up is None else "",
        "The date of calibration is not recorded.",  # the format requires one
    ]
    metadata = x3pio.Metadata(
        date=datetime.fromisoformat(result.date),
        instrument=x3pio.Instrument(_INSTRUMENT, _INSTRUMENT, "", VERSION),
        probing_system=x3pio.ProbingSystem(
            x3pio.ProbingType.NON_CONTACTING, calibration.objective or "unnamed objective"
        ),
        comment=" ".join(filter(None, remarks)),
    )
    with atomic(path) as draft:
        x3pio.write(
            draft,
            np.flipud(result.height) * 1e-6,  # its axes are right-handed: y runs up the picture
            x_scale=calibration.pixel_um * 1e-6,
            y_scale=calibration.pixel_um * 1e-6,
            z_type=x3pio.DataType.FLOAT32,
            metadata=metadata,
            revision=x3pio.Revision.ISO5436_2000,  # which older programs read too
        )
