"""Run the analysis `hardness` on a picture."""

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import findings_record
from fusion_core.analysis.measurement import analyse
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration

MEMO = Memo()  # so that a field which is given again is not searched again


def hardness(picture, pixel_um=1.0, struck=(), **settings):
    field = picture if isinstance(picture, Field) else Field(picture, Calibration(pixel_um))
    choices = Choices(settings={"hardness": settings}, struck={"hardness": struck})
    return analyse("hardness", field, choices, memo=MEMO).findings


def indents_in(picture, **settings):
    """As in the JSON."""
    return findings_record(hardness(picture, **settings)).get("indents", [])
