"""The size of the field. It needs only a picture, so that one can be calibrated and reported."""

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Figure, Findings


def run(task: Task) -> Findings:
    units = task.field.units
    down, across = (count * units.pixel for count in task.field.shape)
    return Findings(
        figures=[
            Figure("across_um", "Across", across, units.length),
            Figure("down_um", "Down", down, units.length),
            Figure("area_um2", "Area", across * down, units.area),
        ]
    )


ANALYSIS = Analysis(
    "Picture size",
    "Gives the size of the whole picture, and shows it for the measuring tools.",
    (),
    run,
    needs_scale=True,
    takes_large=True,
    limitations="Lengths are as accurate as the pixel size.",
)
