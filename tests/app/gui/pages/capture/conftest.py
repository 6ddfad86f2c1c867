from types import SimpleNamespace

import pytest
from serial.urlhandler import protocol_socket

from app.gui.pages.capture.page import CapturePage
from app.settings.station_file import save_description
from tests.support.stations import small_simulator


@pytest.fixture
def open_page(new_window, qtbot, monkeypatch):
    """Opens the window on a station, and waits until it has connected or failed to."""
    monkeypatch.setattr(protocol_socket, "time", SimpleNamespace(sleep=lambda _: None))

    def make(description=None):
        save_description(description or small_simulator())
        page = new_window().page(CapturePage)
        page.settle = lambda: qtbot.waitUntil(lambda: not page.devices.busy, timeout=30_000)
        page.settle()
        return page

    return make
