import gc

import pytest
import tifffile
from PySide6.QtCore import QThread

from app.gui.shell.theme import apply_theme
from app.gui.shell.window import MainWindow
from app.jobs.fusing import StackOptions
from app.settings.station_file import save_description
from fusion_core.model.calibration import Calibration
from tests.support.stacks import rendered
from tests.support.stations import small_simulator


@pytest.fixture
def new_window(qtbot, qapp):
    """Opens real windows. The test fails if closing them leaves a thread running."""
    apply_theme(qapp)
    gc.disable()  # as in the program: a collection in a worker would destroy Qt objects there
    windows = []
    save_description(small_simulator())

    def make():
        windows.append(MainWindow())
        windows[-1].resize(1366, 740)
        windows[-1].show()
        return windows[-1]

    yield make
    for window in windows:
        window.close()
    running = [t for window in windows for t in window.findChildren(QThread) if t.isRunning()]
    for window in windows:
        window.deleteLater()
    qtbot.wait(1)
    gc.enable()
    gc.collect()
    assert not running


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def stack_file(tmp_path):
    path = tmp_path / "pit.tif"
    tifffile.imwrite(path, rendered("pit").frames, photometric="minisblack")
    return path


@pytest.fixture
def opened(window, qtbot, stack_file):
    """The window with a small, calibrated pit fused: `tests.stacks.rendered("pit")`."""
    with qtbot.waitSignal(window.session.document_changed, timeout=60_000):
        window.session.open([stack_file], StackOptions(Calibration(0.275, 1.0, False)))
    return window
