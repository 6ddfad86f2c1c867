from PIL import Image
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from app.gui.dialogs.report import ReportDialog, show_report_dialog
from app.settings.lab import load_lab
from fusion_core.files.results import write_result
from tests.support.reports import text_of
from tests.support.surfaces import TILTED, result_of


def test_the_lab_is_typed_once_and_a_report_is_made_again(window, qtbot, tmp_path, monkeypatch):
    def settle():
        dialog = window.findChild(ReportDialog)
        qtbot.waitUntil(lambda: not (dialog.reading.busy or dialog.writing.busy), timeout=30_000)

    def offered(folder):
        dialog = show_report_dialog(window, window.session, [folder], "size")
        settle()
        return dialog

    def pick(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))

    field, opened = tmp_path / "field", []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _, __, start, kind: (start, kind))
    write_result(result_of(TILTED, sample="Weld"), field)
    Image.new("RGB", (40, 20)).save(tmp_path / "logo.png")
    dialog = offered(field)
    dialog.lab.name.setText("North Lab")
    pick(tmp_path / "logo.png")
    dialog.lab.choose.click()
    dialog.format.setCurrentText("Word")
    dialog.save.click()
    settle()
    first = text_of(field / "Weld.docx")
    assert "North Lab" in first and "Report: Picture size" in first
    assert load_lab().logo and len(opened) == 1 and not dialog.isVisible()

    assert offered(field).lab.name.text() == "North Lab"
    (stored,) = field.glob("issued/*")
    pick(stored)
    dialog.again.click()
    settle()
    assert text_of(field / f"{stored.stem}.docx") == first

    assert "not a folder" in offered(tmp_path / "gone").problem.text()
    assert not dialog.save.isEnabled()
