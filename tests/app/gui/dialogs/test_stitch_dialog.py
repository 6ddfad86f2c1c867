import numpy as np
import tifffile

from app.gui.dialogs.stitch import StitchDialog, show_stitch_dialog
from tests.support.stations import press
from tests.support.tiles import grid_corners, pictures, texture


def test_pictures_become_the_open_result_and_a_blank_one_is_named(window, qtbot, tmp_path):
    corners, tiles = grid_corners(2, 2), tmp_path / "weld"
    images = list(pictures(texture(), corners))
    images[3] = np.full_like(images[3], 120)
    tiles.mkdir()
    for number, image in enumerate(images):
        tifffile.imwrite(tiles / f"t{number}.tif", image)
    show_stitch_dialog(window, window.session)
    dialog = window.findChild(StitchDialog)
    dialog.look_at([tiles / "t0.tif", tiles / "none.tif"])
    qtbot.waitUntil(lambda: "none.tif does not exist" in dialog.error.text())
    assert not dialog.go.isEnabled()

    dialog.look_at([tiles])
    qtbot.waitUntil(dialog.go.isEnabled, timeout=30_000)
    assert "4 tiles" in dialog.facts.text()
    assert dialog.pixel.isVisible() and not dialog.step.isVisible()
    dialog.pixel.setValue(0.5)
    with qtbot.waitSignal(window.session.document_changed, timeout=60_000):
        press(dialog, "Stitch")
    result = window.session.document.result
    assert (len(result.mosaic.tiles), result.calibration.pixel_um) == (3, 0.5)
    assert window.banner.isVisible() and "t3.tif" in window.banner.text.text()

    table = tmp_path / "stage.csv"
    table.write_text("".join(f"t{k},{x},{y}\n" for k, (y, x) in enumerate(corners)))
    show_stitch_dialog(window, window.session)
    dialog.positions.setText(str(table))
    with qtbot.waitSignal(window.session.document_changed, timeout=60_000):
        press(dialog, "Stitch")
    assert len(window.session.document.result.mosaic.tiles) == 4
