"""The camera driver on real producers. Stubs stand in only for what those cannot do."""

import signal
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import genicam
import numpy as np
import pytest
from harvesters.core import Component2DImage
from harvesters.util.pfnc import dict_by_names

from hardware.drivers import genicam as driver
from hardware.drivers.producers import find_producers
from hardware.errors import DeviceError
from hardware.station import open_camera
from hardware.station_file import CameraSetup
from tests.support.tlsimu import SERIAL, frame_number, tlsimu, tlsimu_like_a_nano


@pytest.fixture
def camera():
    with closing(open_camera(tlsimu())) as opened:
        yield opened


def spoil(camera, is_spoilt):
    """Drop some buffers as Harvesters drops incomplete ones: requeued, and announced."""
    acquirer, fetch = camera._acquirer, camera._acquirer.try_fetch

    def try_fetch(timeout):
        buffer = fetch(timeout=timeout)
        if buffer is None or not is_spoilt(buffer.module.frame_id):
            return buffer
        buffer.queue()
        acquirer._emit_callbacks(acquirer.Events.INCOMPLETE_BUFFER)
        return None

    acquirer.try_fetch = try_fetch


def test_producers_and_cameras_are_listed(monkeypatch):
    producer = Path(tlsimu().producer)
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(producer.parent))
    assert find_producers() == [producer]
    assert driver.list_cameras(str(producer))[SERIAL] == "TLSimuMono"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"serial": None}, f"several cameras.*{SERIAL}"),
        ({"serial": "S1"}, "no camera S1"),
        ({"producer": "missing.cti"}, "no producer at missing.cti"),
        ({"producer": __file__}, "Cannot load the producer"),
    ],
)
def test_a_failed_connection_says_why_and_leaves_the_camera_free(changes, message):
    with pytest.raises(DeviceError, match=message):
        open_camera(tlsimu(**changes))
    with closing(open_camera(tlsimu())) as camera:
        assert camera.snap(Event()).shape == (64, 96)


def test_ctrl_c_stays_ours():
    before = signal.getsignal(signal.SIGINT)
    with closing(open_camera(tlsimu())):
        assert signal.getsignal(signal.SIGINT) is before


def test_automatic_settings_are_off_during_a_stack(tmp_path):
    with closing(open_camera(tlsimu_like_a_nano(tmp_path, exposure_us=250.0))) as camera:
        camera.features.set("GainAuto", "Continuous")
        camera.snap(Event())
        names = ("ExposureAuto", "GainAuto", "turboTransferEnable", "TriggerMode", "ExposureTime")
        assert [camera.features.get(name) for name in names] == ["Off", "Off", False, "On", 250]


def test_a_size_off_the_increment_becomes_the_nearest(camera):
    camera.apply(replace(camera.settings, width=101, height=67))
    assert camera.snap(Event()).shape == (68, 100)


def wait_for_buffers(camera, count):
    deadline = time.monotonic() + 5
    while camera._waiting() < count and time.monotonic() < deadline:
        time.sleep(0.005)


def test_frames_queued_by_live_view_are_not_taken(camera):
    shown = frame_number(camera.live(2))
    wait_for_buffers(camera, 4)
    assert (frame_number(camera.snap(Event())) - shown) % 256 > 4


def test_a_stray_frame_in_the_queue_is_not_taken(camera):
    first = frame_number(camera.snap(Event()))
    camera.features.node("TriggerSoftware").execute()
    wait_for_buffers(camera, 1)
    assert frame_number(camera.snap(Event())) == (first + 2) % 256


def test_a_frame_that_comes_unasked_with_a_new_stream_is_not_taken(camera):
    first, start = frame_number(camera.snap(Event())), camera._acquirer.start

    def start_with_a_frame():
        start()
        camera.features.node("TriggerSoftware").execute()
        wait_for_buffers(camera, 1)

    camera._acquirer.start = start_with_a_frame
    camera.apply(camera.settings)  # which ends the stream
    assert frame_number(camera.snap(Event())) >= first + 2


def test_every_fifth_buffer_incomplete(camera):
    fetched = iter(range(1, 100))
    spoil(camera, lambda _: next(fetched) % 5 == 0)
    numbers = [frame_number(camera.snap(Event())) for _ in range(12)]
    assert camera.incomplete_frames == 2
    assert (np.diff(numbers) % 256).tolist() == [1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1]


def test_triggering_again_is_bounded(camera):
    spoil(camera, lambda _: True)
    with pytest.raises(DeviceError, match="incomplete"):
        camera.snap(Event())
    assert camera.incomplete_frames == driver.TRIGGERS_A_FRAME


def test_a_silent_camera_is_reported(camera, monkeypatch):
    monkeypatch.setattr(driver, "DELIVERY_S", 0.01)
    camera._acquirer.try_fetch = lambda timeout: time.sleep(timeout)
    with pytest.raises(DeviceError, match="no picture"):
        camera.snap(Event())
    with pytest.raises(DeviceError, match="no picture"):
        camera.live(0.1)


def test_a_colour_camera_without_a_trigger_gives_mono_frames():
    viky = Path(genicam.__file__).with_name("viky.cti")
    if not viky.exists():
        pytest.skip("this build of genicam has no viky.cti")
    with closing(open_camera(CameraSetup("genicam", str(viky), "0"))) as camera:
        assert camera.snap(Event()).shape == camera.snap(Event()).shape == (400, 400)
        assert not camera.has_trigger


@pytest.mark.parametrize(
    ("name", "dtype", "padding"), [("Mono8", "u1", 3), ("Mono10", "<u2", 0), ("Mono12", "<u2", 2)]
)
def test_deep_and_padded_buffers(name, dtype, padding):
    picture = (np.arange(24).reshape(4, 6) * (10 if name == "Mono8" else 40)).astype(dtype)
    padded = np.pad(picture, ((0, 0), (0, padding)), constant_values=77)
    buffer = SimpleNamespace(
        raw_buffer=padded.tobytes(),
        width=6,
        height=4,
        padding_x=padding * padded.itemsize,
        pixel_format=dict_by_names[name],
    )
    assert np.array_equal(
        driver.decode(Component2DImage(buffer=buffer, node_map=object())), picture
    )
