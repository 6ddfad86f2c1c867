import time
from threading import Event

from hardware.errors import Stopped


def wait_until(moment: float, stop: Event) -> None:
    """Sleep until `time.perf_counter()` reaches `moment`. Raises `Stopped` once `stop` is set."""
    while not stop.is_set():
        left_s = moment - time.perf_counter()
        if left_s <= 0:
            return
        time.sleep(min(left_s, 0.02))  # on Windows, Event.wait would add up to 15 ms
    raise Stopped


def pause(seconds: float, stop: Event) -> None:
    wait_until(time.perf_counter() + seconds, stop)
