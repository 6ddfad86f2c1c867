import pytest
from pypdf import PdfReader

from app.cli import main
from tests.support.surfaces import TILTED, X, result_of


def test_a_refused_field_is_levelled_stroke_by_stroke_and_reported(user):
    user.open(result_of(TILTED - 10 * (abs(X - 180) < 160)))
    assert user.state.measurement.findings.refusal
    user.field("level").setCurrentText("By a painted area…")
    user.drag(user.space.map, user.at(20, 6), user.at(220, 6))
    assert "too small or narrow" in user.state.measurement.findings.refusal
    user.drag(user.space.map, user.at(20, 353), user.at(220, 353))
    findings = user.state.measurement.findings
    assert findings.figures[0].value == pytest.approx(10, abs=0.3)

    assert main(["measure", str(user.folder)]) == 0
    text = " ".join(page.extract_text() for page in PdfReader(user.folder / "report.pdf").pages)
    assert "painted by hand" in " ".join(text.split())
