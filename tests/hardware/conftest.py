import time
from types import SimpleNamespace

import pytest
from serial.urlhandler import protocol_socket

from tests.support.emulators import CONTROLLERS


@pytest.fixture(autouse=True)
def quick_sockets(monkeypatch):
    """pyserial sleeps for 0.3 s after closing a socket."""
    monkeypatch.setattr(protocol_socket, "time", SimpleNamespace(sleep=lambda _: time.sleep(0)))


@pytest.fixture(params=CONTROLLERS)
def controller(request):
    with request.param() as running:
        yield running
