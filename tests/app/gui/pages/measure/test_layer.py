import numpy as np
import pytest
from pypdf import PdfReader

from hardware.simulator.sections.layer import coating
from tests.support.layers import photographed
from tests.support.tiles import result_of


@pytest.mark.slow
def test_a_layer_is_clicked_partly_left_out_and_reported(user):
    picture = photographed(coating((300, 400), 40, wave_px=5)[0])
    user.open(result_of(picture, np.zeros(picture.shape))).choose("layer")
    assert "Click inside the layer" in user.space.findings.refusal.text()
    user.click((150, 200))
    whole = {each.name: each.value for each in user.state.measurement.findings.figures}
    assert whole["mean_um"] == pytest.approx(40 * user.state.measurement.field.units.pixel, 0.02)

    user.state.edit({"left_out": "0,150 100,150 @30"})
    user.settle()
    assert user.state.measurement.findings.figures[-1].value < 0.8 * whole["length_um"]
    user.panel.report.click()
    user.settle()
    text = " ".join(page.extract_text() for page in PdfReader(user.folder / "report.pdf").pages)
    text = " ".join(text.split())
    assert "Thickness along the layer" in text
    assert "1 drawn by hand" in text
    assert "D1" not in text  # a suggested crop's box would hide the tracing
