import numpy as np
import pytest

from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
from fusion_core.render.overlay import draw_annotations
from fusion_core.render.scale_bar import with_scale_bar


@pytest.mark.parametrize("side", [320, 1500])
def test_the_scale_bar_hides_no_label(side):
    blank = np.full((side, side, 3), 100, np.uint8)
    picture, text = blank.copy(), Annotation(Tool.TEXT, ((side - 20, side - 60),), "Weld root")
    draw_annotations(picture, [text], Calibration(0.5), other_scripts=None)
    label, bar = (picture == 255).all(axis=2), (with_scale_bar(blank, 0.5) != blank).any(axis=2)
    assert label.any() and not (label & bar).any()
