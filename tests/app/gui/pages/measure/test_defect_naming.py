from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QFileDialog

from app.gui.widgets.thumbnail import Thumbnail
from fusion_core.features.library import list_examples
from fusion_core.files.images import read_image
from fusion_core.model.calibration import Calibration
from tests.support.flaws import eight_bits, flaw, ground, write_flaws
from tests.support.surfaces import TILTED, result_of
from tests.support.textures import KINDS, texture, write_library

PICTURE = np.hstack([texture(kind, 77, (240, 120)) for kind in KINDS])


@pytest.fixture
def user(user):
    """Three textures side by side, with neither scale nor direction: naming needs neither."""
    return user.open(replace(result_of(TILTED, Calibration()), image=PICTURE)).choose("defects")


@pytest.fixture
def taught(user, tmp_path, monkeypatch):
    folder = write_library(tmp_path / "library", scratches=4, streaks=3)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    library(user).choose.click()
    user.settle()
    return folder


def library(user):
    return user.panel.form.controls["library"]


def point_at(user, kind, top=0):
    box = user.space.map.crops.boxes[1]
    box.setPos((120 * list(KINDS).index(kind) + 8, top))
    box.setSize((64, 64))
    user.settle()


def add(user, name):
    library(user).name.setEditText(name)
    library(user).add.click()
    user.settle()


def thumbnails(user):
    return user.space.findings.tabs.currentWidget().findChildren(Thumbnail)


def test_teach_then_ask(user):
    refusal = user.space.findings.refusal
    assert "library is empty" in refusal.text()
    point_at(user, "scratches")
    add(user, "Kratzer µ")
    assert "only one example" in refusal.text()
    stored = read_image(list_examples(library(user).folder)[0].path)
    assert np.array_equal(stored, PICTURE[:64, 8:72])
    for kind, name, top in [
        ("scratches", "Kratzer µ", 64),
        *(("streaks", "=1+1", t) for t in (0, 64)),
    ]:
        point_at(user, kind, top)
        add(user, name)
    assert refusal.isHidden() and library(user).counts.text() == "=1+1: 2\nKratzer µ: 2"

    point_at(user, "streaks", 170)
    assert user.figures()["Name"] == "=1+1"
    captions = [each.caption[0] for each in thumbnails(user) if each.isVisible()]
    assert captions[:4] == ["This crop", "=1+1", "=1+1", "Kratzer µ"]
    point_at(user, "blotches")
    assert user.figures()["Name"] == "unknown"


def test_the_field_is_searched_and_a_finding_is_struck_taught_and_reported(
    user, tmp_path, monkeypatch
):
    rng = np.random.default_rng(0)
    picture = ground(rng, TILTED.shape)
    picture[20:84, 40:104] = texture("streaks", 0, (64, 64))
    picture[150:214, 250:314] *= flaw(rng, "pit")
    picture = eight_bits(picture)
    user.folder = tmp_path / "field"
    user.open(replace(result_of(TILTED, Calibration()), image=picture))
    folder = write_flaws(tmp_path / "library", 3)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    library(user).choose.click()
    user.settle()
    assert [cells[1] for cells in user.cells("defects")] == ["unknown", "pit"]
    add(user, "orange peel")
    assert "Select a marked defect" in user.window.banner.text.text()

    user.click((52, 72))
    add(user, "orange peel")
    assert [cells[1] for cells in user.cells("defects")] == ["orange peel", "pit"]
    user.table("defects").view.selectRow(1)
    user.table("defects").strike.click()
    user.settle()
    assert user.figures()["Defects"] == "1"
    user.panel.report.click()
    user.settle()
    _, only_row = (user.folder / "defects.csv").read_text().splitlines()
    assert only_row.startswith("1,orange peel,")

    point_at(user, "scratches")
    assert "Name" in user.figures()
    user.field("box").setCurrentIndex(0)
    user.field("box").activated.emit(0)
    user.settle()
    assert user.figures()["Defects"] == "1"


def test_a_wrong_name_is_refused_or_undone(user):
    for name, why in (("../a:b", "folder's name"), (" ", "name first")):
        add(user, name)
        assert why in user.window.banner.text.text()
    add(user, "pit")
    assert len(list_examples(library(user).folder)) == 1
    library(user).undo.click()
    user.settle()
    assert list_examples(library(user).folder) == []
    assert not library(user).undo.isEnabled()


def test_accuracy_and_reconstruction_follow_the_folder(user, taught):
    assert "(7 of 7)" in user.table("accuracy").note.text()
    assert user.cells("accuracy")[1] == ["streaks", "0", "3", "0"]

    write_library(taught, blotches=3)  # behind the window's back
    point_at(user, "blotches")
    assert user.figures()["Name"] == "blotches"
    user.field("reconstruction").click()
    user.settle()
    pictures = [each.picture.astype(float) for each in thumbnails(user)]
    for *rebuilt, original in (pictures[:7], pictures[7:]):
        errors = [np.std(picture - original) for picture in rebuilt]
        assert errors[-1] < errors[0] / 2


def test_the_boxes_show_only_for_an_analysis_that_takes_one(user):
    boxes = user.space.map.crops.boxes
    assert all(box.isVisible() for box in boxes) and not user.space.profile.isVisible()
    assert user.choose("pits").page.question.isVisible()
    user.page.top_down.click()
    user.settle()
    assert user.space.profile.isVisible() and not any(box.isVisible() for box in boxes)


def test_a_reported_name_comes_back_with_its_box(user, taught, restart):
    point_at(user, "streaks", 100)
    user.panel.report.click()
    user.settle()
    assert "streaks" in PdfReader(user.folder / "report.pdf").pages[0].extract_text()
    again = restart().choose("defects")
    assert again.state.settings["box"] == user.state.settings["box"]
    assert again.figures()["Name"] == "streaks" and not again.panel.stale.isVisible()


def test_a_library_that_is_being_read_is_not_called_empty(user, tmp_path):
    refusal = user.space.findings.refusal
    assert "empty" in refusal.text()
    parameter = next(each for each in user.state.analysis.parameters if each.name == "library")
    user.state.use_library(parameter, write_library(tmp_path / "new", scratches=2, streaks=2))
    assert "empty" not in refusal.text()
