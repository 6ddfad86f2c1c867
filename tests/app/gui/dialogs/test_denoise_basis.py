import numpy as np

from app.gui.dialogs.denoise_basis import show_basis_dialog
from app.jobs.denoising import chosen_basis, own_basis_path
from fusion_core.files.images import write_image
from tests.support.textures import texture


def settled(dialog, qtbot):
    qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=60_000)
    return dialog


def test_learn_then_go_back(window, qtbot, tmp_path):
    write_image(tmp_path / "mine.png", texture("scratches", 0, (200, 200)))
    dialog = settled(show_basis_dialog(window, window.session), qtbot)
    shipped = dialog.tiles.picture

    dialog.learn([tmp_path / "mine.png"])
    dialog.close()
    assert settled(show_basis_dialog(window, window.session), qtbot) is dialog
    assert chosen_basis() is None

    dialog.learn([tmp_path / "mine.png"])
    assert "your pictures" in settled(dialog, qtbot).source.text()
    assert chosen_basis().shape == (255, 256)
    assert not np.array_equal(dialog.tiles.picture, shipped)

    dialog.reset.click()
    assert np.array_equal(settled(dialog, qtbot).tiles.picture, shipped)
    assert chosen_basis() is None


def test_a_damaged_basis_is_named_and_can_be_dropped(window, qtbot):
    own_basis_path().write_bytes(b"PK\x03\x04 cut short")
    dialog = settled(show_basis_dialog(window, window.session), qtbot)
    assert "denoise_basis.npz is damaged" in dialog.problem.text()
    dialog.reset.click()
    assert settled(dialog, qtbot).problem.isHidden()
    assert chosen_basis() is None
