import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QInputDialog

from hardware.simulator.sections.phases import pictured, textured
from tests.support.phases import fractions
from tests.support.tiles import result_of


def test_phases_are_taught_by_strokes_saved_used_and_reported(user, monkeypatch):
    monkeypatch.setattr("fusion_core.analysis.phases.by_example.POINTS", 3000)
    monkeypatch.setattr("fusion_core.analysis.phases.figures.PRINTED_ROWS", 0)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Brass", True))
    labels = np.uint8(np.indices((240, 360))[1] >= 120)
    picture = pictured(textured(labels, (0.7, 2)), 0.4)
    user.open(result_of(picture, np.zeros(labels.shape))).choose("phases")
    assert "paint a few strokes" in user.space.findings.refusal.text()
    user.field("learn").click()
    user.settle()
    for column in (60, 250):  # the page hands over one brush after the other
        user.drag(user.space.map, user.at(20, column), user.at(220, column))
    assert fractions(user.state.measurement.findings) == pytest.approx([1 / 3, 2 / 3], abs=0.06)
    assert user.space.map.area.isVisible()

    user.panel.form.controls["examples"].save.click()
    user.settle()
    user.state.edit({"learn": False, "phase_1": (), "phase_2": ()})
    user.settle()
    choice = user.field("examples")
    choice.setCurrentText("Brass")
    choice.activated.emit(choice.currentIndex())
    user.settle()
    assert fractions(user.state.measurement.findings) == pytest.approx([1 / 3, 2 / 3], abs=0.06)

    user.panel.report.click()
    user.settle()
    pages = PdfReader(user.folder / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    wanted = "(label 1): tinted yellow", "learned from 1 labelled", "rows; the CSV"
    assert [each for each in wanted if each not in text] == []
