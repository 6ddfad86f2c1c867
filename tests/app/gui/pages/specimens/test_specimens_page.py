import json
import shutil
from threading import Event

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from app.gui.pages.capture.page import CapturePage
from app.gui.pages.specimens.page import SpecimensPage
from app.gui.state.pages import PageId
from app.gui.state.tasks import Task
from app.settings.flats import save_flat
from fusion_core.files.results import read_result, write_result
from fusion_core.files.specimens import read_specimens
from tests.support.jobs import pitted, specimen_of
from tests.support.stations import press


def settle(qtbot, window):
    """Until only the live view is at work."""
    devices = window.page(CapturePage).devices
    workers = [worker for worker in window.session.workers if worker is not devices._worker]
    qtbot.waitUntil(lambda: not (devices.busy or any(w.busy for w in workers)), timeout=60_000)


def answer(parent, go, **typed):
    (dialog,) = [each for each in parent.findChildren(QDialog) if each.isVisible()]
    for name, text in typed.items():
        if name == "job":
            dialog.job.setCurrentText(text)
        else:
            getattr(dialog, name).setText(text)
    press(dialog, go)


def test_snaps_and_captures_land_in_the_current_specimen(new_window, qtbot):
    window = new_window()
    page, root = window.page(CapturePage), window.session.save_root
    settle(qtbot, window)
    save_flat(page.devices.state.objective.name, np.full((192, 240), 200, np.float32))
    press(page, "New…")
    answer(page, "Begin", job="New job", number="7", customer="ACME", name="S1", material="316L")
    page.snap()
    page.snap()
    page.range.set_range(0, -4)
    settle(qtbot, window)
    assert page.isVisible()
    snap = read_result(root / "7, ACME/S1/Picture 2")
    assert (snap.has_heights, snap.simulated, snap.calibration.pixel_um) == (False, True, 0.275)
    assert snap.flat
    assert snap.station.objective == page.devices.state.objective.name
    manifest = json.loads((root / "7, ACME/S1/Picture 2/capture.json").read_bytes())
    assert manifest["camera"]["exposure_us"] == 10e3

    (root / "7, ACME").rename(root / "renamed")
    press(page, "Start")
    settle(qtbot, window)
    window.close()

    window = new_window()
    page = window.page(CapturePage)
    settle(qtbot, window)
    press(page, "New…")
    answer(page, "Begin", name="S2")
    running = Event()
    page.devices.do(lambda _: running.wait(10), task=Task.CAPTURING)
    page.snap()
    running.set()
    settle(qtbot, window)
    assert "no picture was taken" in window.statusBar().currentMessage()
    first, second = read_specimens([root])
    assert [field.name for field in first.fields] == ["Field 1", "Picture 1", "Picture 2"]
    assert (second.job, second.details.material, second.fields) == (first.job, "316L", [])

    shutil.rmtree(second.folder)
    page.snap()
    assert "is gone" in window.banner.text.text()


def test_a_job_is_filed_measured_searched_and_opened(window, qtbot, qapp):
    session, page = window.session, window.page(SpecimensPage)
    specimen_of(session.save_root, "S1", pitted(10), pitted(12))
    write_result(pitted(60, sample="weld"), session.save_root / "loose")
    session.open([session.save_root / "loose"])
    settle(qtbot, window)
    session.page_wanted.emit(PageId.SPECIMENS)
    settle(qtbot, window)

    page.search.setText("WELD")
    page.tree.setCurrentItem(page.tree.topLevelItem(0).child(0))
    page.commands.refile.trigger()
    answer(page, "Move", job="27-014, Müller & Söhne")
    page.search.clear()
    settle(qtbot, window)
    assert session.document.folder.parts[-2:] == ("weld", "Field 1")

    press(page, "Measure 3 fields")
    settle(qtbot, window)
    first, second = (page.table.topLevelItem(row) for row in range(2))
    assert float(first.text(4).split("±")[0]) == pytest.approx(11, abs=0.5)
    assert second.text(4).startswith("≥")
    assert not page.measure.isEnabled()
    page.pooling.setCurrentText("Largest of the fields")
    first = page.table.topLevelItem(0)
    assert first.text(4) == first.child(1).text(4)

    page.table.setCurrentItem(first)
    press(page, "Details…")
    page.findChildren(QDialog)[-1].inputs["Treatment"].setText("<b>Passivated")
    answer(page, "Save")
    settle(qtbot, window)
    first = page.table.topLevelItem(0)
    assert first.text(2) == "<b>Passivated"
    page.table.itemActivated.emit(first.child(1), 0)
    settle(qtbot, window)
    assert session.document.folder.parts[-2:] == ("S1", "Field 2")
    assert window.windowTitle().startswith("S1, Field 2")
    session.page_wanted.emit(PageId.SPECIMENS)
    settle(qtbot, window)
    page.table.setCurrentItem(page.table.topLevelItem(0))
    press(page, "Details…")
    page.findChildren(QDialog)[-1].inputs["Specimen"].setText("Root")
    answer(page, "Save")
    settle(qtbot, window)
    assert window.windowTitle().startswith("Root, Field 2")

    session.document.folder.parents[1].rename(session.save_root / "renamed")
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    settle(qtbot, window)
    assert session.document.folder.parts[-3:] == ("renamed", "S1", "Field 2")
