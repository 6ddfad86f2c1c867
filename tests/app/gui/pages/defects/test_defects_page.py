import numpy as np
import pytest
import tifffile

from app.gui.pages.defects.page import DefectsPage
from fusion_core.features.library import list_examples
from fusion_core.files.images import read_image
from tests.support.textures import KINDS, texture, write_library


@pytest.fixture
def stack_file(tmp_path):
    """Three textures side by side, each 80 pixels wide."""
    picture = np.hstack([texture(kind, 77, (256, 80)) for kind in KINDS])
    tifffile.imwrite(tmp_path / "z.tif", np.stack([picture] * 2), photometric="minisblack")
    return tmp_path / "z.tif"


class Technician:
    def __init__(self, window, qtbot):
        self.page, self.qtbot = window.page(DefectsPage), qtbot
        self.panel = self.page.panel
        window.tabs.setCurrentWidget(self.page)
        self.wait()

    def wait(self):
        workers = self.page.writing, self.page.thinking, self.page.rebuilding
        self.qtbot.waitUntil(lambda: not any(w.busy for w in workers), timeout=60_000)

    def point_at(self, kind, top=0):
        box = self.page.boxes.boxes[1]
        box.setPos((80 * list(KINDS).index(kind) + 8, top))
        box.setSize((64, 64))

    def add(self, name):
        self.panel.name.setEditText(name)
        self.panel.add.click()
        self.wait()

    def ask(self):
        self.panel.ask.click()
        self.wait()
        return self.page.nearest.verdict.text()


def test_with_nothing_open_it_explains_itself(window, qtbot):
    user = Technician(window, qtbot)
    assert "library is empty" in user.panel.notes.text()
    assert not (user.panel.ask.isEnabled() or user.panel.add.isEnabled())


def test_teach_then_ask(opened, qtbot):
    user = Technician(opened, qtbot)
    assert user.ask() == ""
    assert "library is empty" in user.page.nearest.reason.text()
    user.point_at("scratches")
    user.add("Kratzer µ")
    assert "only one example" in user.panel.notes.text()
    stored = read_image(list_examples(user.panel.folder)[0].path)
    assert np.array_equal(stored, opened.session.document.result.image[:64, 8:72])
    for kind, name, top in [
        ("scratches", "Kratzer µ", 64),
        *(("streaks", "=1+1", t) for t in (0, 64)),
    ]:
        user.point_at(kind, top)
        user.add(name)
    assert user.panel.notes.isHidden()

    user.point_at("streaks", 180)
    assert user.ask() == "=1+1"
    captions = [thumbnail.caption for thumbnail in user.page.nearest.thumbnails]
    assert [caption[0] for caption in captions[:4]] == ["This crop", "=1+1", "=1+1", "Kratzer µ"]
    user.point_at("blotches")
    assert user.page.nearest.verdict.text() == ""  # the old answer is not about this crop
    assert user.ask() == "Nothing similar"


def test_a_wrong_name_is_refused_or_undone(opened, qtbot):
    user = Technician(opened, qtbot)
    for name, why in (("../a:b", "folder's name"), (" ", "name first")):
        user.add(name)
        assert why in opened.banner.text.text()
    user.add("pit")
    assert len(list_examples(user.panel.folder)) == 1
    user.panel.undo.click()
    user.wait()
    assert list_examples(user.panel.folder) == []
    assert not user.panel.undo.isEnabled()


def test_accuracy_and_reconstruction_follow_the_folder(opened, qtbot, tmp_path):
    user = Technician(opened, qtbot)
    user.panel.use_library(write_library(tmp_path / "library", scratches=4, streaks=3))
    user.wait()
    assert "(7 of 7)" in user.page.accuracy.summary.text()
    assert user.page.accuracy.table.item(1, 1).text() == "3"

    write_library(tmp_path / "library", blotches=3)  # behind the window's back
    user.point_at("blotches")
    assert user.ask() == "blotches"
    user.page.tabs.setCurrentWidget(user.page.reconstruction)
    user.wait()
    for *rebuilt, original in user.page.reconstruction.rows.values():
        errors = [np.std(view.picture - original.picture.astype(float)) for view in rebuilt]
        assert errors[-1] < errors[0] / 2
    assert not opened.grab().isNull()
