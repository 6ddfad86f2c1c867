from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.surfaces import TILTED, X, result_of


def outline(user, left):
    corners = [
        user.at(row, left + width) for row, width in ((20, 0), (20, 90), (220, 90), (220, 0))
    ]
    canvas = user.space.map.viewport()
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=corners[0])
    for corner in corners[1:]:
        QTest.qWait(20)  # the view drops moves that come faster
        QTest.mouseMove(canvas, corner)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=corners[-1])
    user.settle()


def test_a_step_is_found_then_drawn_and_reported(user):
    user.open(result_of(TILTED - 8 * (X > 180))).choose("step")
    assert user.figures()["Step height"].startswith("8.0")
    user.field("areas").setCurrentText("Drawn by hand")
    user.settle()
    outline(user, 240)
    outline(user, 20)
    user.panel.report.click()
    user.settle()
    pages = PdfReader(user.folder / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    wanted = "Above the reference", "1 drawn by hand", "Z scale is unchecked", "None on record"
    assert [each for each in wanted if each not in text] == []
