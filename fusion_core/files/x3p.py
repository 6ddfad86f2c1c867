"""Heights as X3P, the exchange format of surface-metrology software."""

from datetime import datetime

import numpy as np
import x3pio

from fusion_core.errors import InputError
from fusion_core.files.stored import StrPath, atomic
from fusion_core.model.result import Result
from fusion_core.version import VERSION


def write_x3p(path: StrPath, result: Result) -> None:
    """As fused, since such software applies and records its own levelling and filters."""
    calibration = result.calibration
    if not (calibration.pixel_um and calibration.step_um):
        raise InputError("X3P is in metres, so it needs the pixel size and the Z step.")
    remarks = [
        f"Sample {result.sample!r}.",
        "Simulated data." if result.simulated else "",
        "Frames assumed to run top-down." if calibration.bottom_up is None else "",
        "The date of calibration is not recorded.",  # the format requires one
    ]
    metadata = x3pio.Metadata(
        date=datetime.fromisoformat(result.created),
        instrument=x3pio.Instrument("MetalFocus", "MetalFocus", "", VERSION),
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
