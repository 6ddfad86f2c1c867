"""Jobs of small results with known pits."""

import numpy as np

from app.jobs.filing import FIELD, add_job, add_specimen
from app.settings.folders import numbered_folder
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe, Result
from fusion_core.model.specimen import JobDetails, SpecimenDetails
from tests.support.surfaces import TILTED, bowl, result_of

JOB = JobDetails("27-014", "Müller & Söhne")


def pitted(depth_um, **fields):
    """With one pit. From about 45 µm, its floor lies below the captured range."""
    return result_of(TILTED - bowl(120, 180, 40, depth_um), **fields)


def specimen_of(root, name, *results, job=JOB):
    """The folder of a new specimen that has these results as its fields."""
    folder = add_specimen(add_job(root, job), SpecimenDetails(name, "316L")).folder
    for result in results:
        write_result(result, numbered_folder(folder, FIELD))
    return folder


def picture(sample=""):
    known = {"recipe": Recipe(), "calibration": Calibration(), "span_steps": 0, "frame_count": 1}
    return Result.without_heights(np.zeros((16, 16), np.uint8), sample=sample, **known)
