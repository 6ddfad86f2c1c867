"""The Open dialog, and the queue of stacks."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow

from app.gui.dialogs.batch.dialog import show_batch_dialog
from app.gui.dialogs.opening import thumbnails
from app.gui.dialogs.opening.dialog import OpenDialog
from app.gui.state.session import Session
from app.settings.objectives import Objectives, save_objectives
from fusion_core import read_result
from fusion_core.files import images
from fusion_core.model.calibration import Calibration
from hardware.objective import Objective
from tests.support.stacks import rendered

FRAMES = rendered("pit").frames[:10:2, :32, :32]
CAPTURE = Path(__file__).parents[3] / "stored" / "capture"
Key = Qt.Key


@pytest.fixture
def session(qtbot):
    """Without the pages, which take long to build."""
    window = QMainWindow()
    qtbot.addWidget(window)
    session = Session(window)
    yield session
    session.close()


@pytest.fixture
def dialog(session):
    return OpenDialog(session.parent(), session)


@pytest.fixture
def look(dialog, qtbot):
    def look_at(path):
        dialog.look_at([path])
        qtbot.waitUntil(lambda: bool(dialog.facts.text()), timeout=30_000)

    return look_at


@pytest.fixture
def fused(dialog, session, qtbot):
    def press_return():
        with qtbot.waitSignal(session.document_changed, timeout=60_000):
            qtbot.keyClick(dialog.focusWidget(), Key.Key_Return)
        return session.document.result

    return press_return


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames 1").mkdir()
    for k, frame in enumerate(FRAMES):
        images.write_image(tmp_path / "frames 1" / f"img{k}.png", frame)
    return tmp_path / "frames 1"


@pytest.fixture
def decoded(monkeypatch):
    """The name of each PNG, as often as it is decoded."""
    names, decode = [], images._decode_other
    monkeypatch.setattr(
        images, "_decode_other", lambda path, *how: names.append(path.name) or decode(path, *how)
    )
    return names


def captions(dialog):
    return [dialog.frames.caption(tile)[0] for tile in dialog.frames.tiles]


def asked(dialog):
    return [name for name, fact in dialog.scale.facts.items() if fact.field.isVisible()]


def tick(dialog, qtbot, row):
    dialog.frames.setFocus()
    dialog.frames.setCurrentIndex(dialog.frames.model().index(row))
    qtbot.keyClick(dialog.frames, Key.Key_Space)


def test_it_asks_for_what_is_missing_and_unknown_is_an_answer(dialog, look, fused, folder, qtbot):
    look(folder)
    assert asked(dialog) == ["pixel_um", "step_um", "bottom_up"]
    assert dialog.focusWidget() is dialog.scale.pixel
    dialog.scale.direction.setCurrentIndex(2)
    dialog.scale.step.setFocus()
    dialog.scale.step.selectAll()
    qtbot.keyClicks(dialog.scale.step, "1,5")
    assert fused().calibration == Calibration(None, 1.5, True)
    assert not dialog.isVisible()


def test_what_the_files_say_is_shown_and_can_be_changed(dialog, look, fused, tmp_path):
    planes = {"PositionZ": [0, 1, 3, 3, 4], "PositionZUnit": ["µm"] * 5}
    notes = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Plane": planes}
    tifffile.imwrite(tmp_path / "a.ome.tif", FRAMES, metadata=notes)
    look(tmp_path / "a.ome.tif")
    assert not asked(dialog)
    assert captions(dialog) == ["Z 0 µm", "Z 1 µm", "Z 3 µm", "Retake: same Z", "Z 4 µm"]
    pixel = dialog.scale.facts["pixel_um"]
    assert (pixel.value.text(), pixel.hint.text()) == ("0.5 µm", "From the files' metadata.")
    dialog.scale.facts["bottom_up"].change.click()
    dialog.scale.direction.setCurrentIndex(1)
    assert captions(dialog)[-1] == "Z −4 µm"
    dialog.go.setFocus()
    assert fused().calibration == Calibration(0.5, 1, False)


def test_a_ticked_frame_is_left_out_and_none_is_decoded_again(
    dialog, look, fused, folder, decoded, qtbot
):
    look(folder)
    qtbot.waitUntil(lambda: len(dialog.frames.thumbnails.pictures) == 5)
    tick(dialog, qtbot, 2)
    result = fused()  # before the stack has been read again
    assert (result.leave_out, result.frame_count, result.span_steps) == ((3,), 4, 4)
    assert [name for name in decoded if name != "img0.png"] == [f"img{k}.png" for k in (1, 2, 3, 4)]


def test_a_broken_frame_is_named_and_can_be_left_out(dialog, look, folder, qtbot):
    (folder / "img1.png").write_text("notes")
    look(folder)
    assert "img1.png is cut short" in dialog.error.text() and not dialog.go.isEnabled()
    tick(dialog, qtbot, 1)
    qtbot.waitUntil(dialog.go.isEnabled)
    assert captions(dialog)[:3] == ["Z 0 frames", "Left out by you", "Z −2 frames"]


def test_a_frame_of_another_size_shows_before_the_fusion(dialog, look, folder, qtbot):
    images.write_image(folder / "img3.png", FRAMES[3, :20])
    look(folder)
    qtbot.waitUntil(lambda: "img3.png is 32 x 20" in dialog.error.text())
    assert not dialog.go.isEnabled()


def test_another_channel_shows_and_fuses_its_own_frames(dialog, look, fused, tmp_path, qtbot):
    planes = np.stack([FRAMES, FRAMES // 4], 1)
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    look(tmp_path / "a.tif")
    assert dialog.focusWidget() is dialog.choices.boxes["channel"]
    qtbot.waitUntil(lambda: len(dialog.frames.thumbnails.pictures) == 5)
    qtbot.keyClick(dialog.focusWidget(), Key.Key_Down)
    dialog.go.setFocus()
    result = fused()
    assert result.choice == {"channel": 2} and result.image.mean() < FRAMES.mean() / 3


def test_a_series_that_cannot_be_read_leaves_the_others_on_offer(dialog, look, tmp_path, qtbot):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for frames in (FRAMES[:, :8, :8], FRAMES):
            file.write(frames, metadata={"axes": "ZYX"})
    look(tmp_path / "a.ome.tif")
    assert not dialog.go.isEnabled() and not asked(dialog)
    qtbot.keyClick(dialog.focusWidget(), Key.Key_Down)
    qtbot.waitUntil(dialog.go.isEnabled)


def filmed(folder, focus):
    video = cv2.VideoWriter(folder / "a.avi", cv2.VideoWriter.fourcc(*"FFV1"), 10, (32, 32), False)
    for frame in rendered("pit").frames[focus, :32, :32]:
        video.write(np.ascontiguousarray(frame))
    video.release()
    return folder / "a.avi"


def test_fuse_can_be_pressed_while_a_refused_scale_is_typed_anew(
    dialog, session, look, tmp_path, qtbot
):
    look(filmed(tmp_path, [4, 6, 8, 8, 8, 8, 8, 10, 12]))
    dialog.scale.speed.setValue(20)
    assert "stands still" in dialog.error.text() and not dialog.go.isEnabled()
    dialog.scale.speed.selectAll()
    qtbot.keyClicks(dialog.scale.speed, "20")
    dialog.go.click()
    assert "stands still" in dialog.error.text() and dialog.isVisible()
    dialog.scale.step.selectAll()
    qtbot.keyClicks(dialog.scale.step, "2")
    assert dialog.go.isEnabled()
    with qtbot.waitSignal(session.document_changed, timeout=60_000):
        dialog.go.click()
    assert session.document.result.calibration.step_um == 2


def test_a_video_takes_a_speed_in_place_of_a_step(dialog, session, look, tmp_path, qtbot):
    look(filmed(tmp_path, [4, 4, 4, 6, 8, 10, 12]))
    assert len(captions(dialog)) == 5
    dialog.scale.step.setValue(7)
    dialog.scale.speed.selectAll()
    qtbot.keyClicks(dialog.scale.speed, "20")
    with qtbot.waitSignal(session.document_changed, timeout=60_000):
        dialog.go.click()  # with the speed still being typed
    result = session.document.result
    assert (result.speed_um_s, result.calibration.step_um) == (20, 2)


def test_only_the_frames_in_view_are_decoded(dialog, look, folder, decoded, qtbot, monkeypatch):
    monkeypatch.setattr(thumbnails, "MOST_KEPT", 30)
    for k in range(5, 200):
        shutil.copy(folder / "img0.png", folder / f"img{k}.png")
    look(folder)
    for name in ("img10.png", "img100.png", "img199.png"):
        dialog.frames.scrollTo(dialog.frames.model().index(int(name[3:-4])))
        qtbot.waitUntil(lambda name=name: str(folder / name) in dialog.frames.thumbnails.pictures)
    assert len(decoded) < 70 and len(dialog.frames.thumbnails.pictures) <= 30


def test_one_picture_needs_only_its_pixel_size(dialog, look, fused, folder, qtbot):
    save_objectives(Objectives((Objective("20x", pixel_um=0.25),), None))
    look(folder / "img0.png")
    assert asked(dialog) == ["pixel_um"]
    qtbot.keyClick(dialog.scale.objectives, Key.Key_Down)
    assert fused().calibration == Calibration(0.25, objective="20x")


def test_a_result_and_a_whole_capture_open_with_no_question(dialog, session, tmp_path, qtbot):
    capture = shutil.copytree(CAPTURE, tmp_path / "capture")
    (capture / "result.json").unlink()
    (capture / "fused.tif").unlink()
    for path in (capture, capture / "result.json"):
        with qtbot.waitSignal(session.document_changed, timeout=60_000):
            dialog.look_at([path])
        assert session.document.folder == capture and not dialog.isVisible()


def test_the_queue_takes_a_scale_and_an_analysis_and_runs_again(session, folder, qtbot):
    def run():
        qtbot.waitUntil(queue.start.isEnabled)
        queue.start.click()
        qtbot.waitUntil(queue.start.isEnabled, timeout=60_000)
        return queue.tally.text().partition(".")[0]

    (folder.parent / "broken.tif").write_text("notes")
    queue = show_batch_dialog(session.parent(), session)
    queue.add([folder.parent])
    queue.pixel.setValue(0.5)
    queue.step.setValue(2)
    queue.direction.show_direction(True)
    assert run() == "1 fused, 1 refused"
    assert read_result(queue.root / folder.name).calibration == Calibration(0.5, 2, True)
    queue.analysis.kind.setCurrentIndex(queue.analysis.kind.findData("roughness"))
    queue.analysis.fields["l_filter_um"].setText("long")
    run()
    assert "l_filter_um must be a number" in queue.error.text()
    queue.analysis.fields["l_filter_um"].setText("0")
    assert run() == "1 analysed, 1 refused"
    assert "roughness_refused" in (queue.root / "summary.csv").read_text("utf-8-sig")


def test_the_queue_takes_a_channel(session, tmp_path, qtbot):
    planes = np.stack([FRAMES, 255 - FRAMES], axis=1)
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    queue = show_batch_dialog(session.parent(), session)
    queue.add([tmp_path / "a.tif"])
    queue.choice["channel"].setValue(2)
    qtbot.waitUntil(queue.start.isEnabled)
    queue.start.click()
    qtbot.waitUntil(queue.start.isEnabled, timeout=60_000)
    assert read_result(queue.root / "a").choice == {"channel": 2}
