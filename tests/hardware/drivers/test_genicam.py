"""The camera driver on real producers. Stubs stand in only for what those cannot do."""

import shutil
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
from harvesters.core import Harvester

from hardware.drivers import genicam as driver
from hardware.drivers import producers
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

    def try_fetch(timeout, is_raw):
        buffer = fetch(timeout=timeout, is_raw=is_raw)
        if buffer is None or not is_spoilt(buffer.frame_id):
            return buffer
        buffer.parent.queue_buffer(buffer)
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
    camera._acquirer.try_fetch = lambda timeout, is_raw: time.sleep(timeout)
    with pytest.raises(DeviceError, match="no picture"):
        camera.snap(Event())
    with pytest.raises(DeviceError, match="no picture"):
        camera.live(0.1)


def test_a_colour_camera_without_a_trigger_gives_colour_or_mono_frames():
    viky = Path(genicam.__file__).with_name("viky.cti")
    if not viky.exists():
        pytest.skip("this build of genicam has no viky.cti")
    with closing(open_camera(CameraSetup("genicam", str(viky), "0"))) as camera:
        assert camera.snap(Event()).shape == (400, 400, 3)
        camera.apply(replace(camera.settings, colour=False))
        assert camera.snap(Event()).shape == camera.snap(Event()).shape == (400, 400)
        assert not camera.has_trigger


def test_a_camera_runs_free_at_a_set_rate_and_gets_its_own_back(tmp_path):
    rate = '<Float Name="AcquisitionFrameRate"><Value>7</Value><Min>1</Min><Max>40</Max></Float>'
    with closing(open_camera(tlsimu())) as camera:
        assert camera.fastest_rate_hz() is None
    with closing(open_camera(tlsimu_like_a_nano(tmp_path, rate))) as camera:
        assert camera.fastest_rate_hz() == 40
        with camera.free_run(25) as stream:
            assert camera.features.get("AcquisitionFrameRate") == 25
            first, second = stream.fetch(10), stream.fetch(10)
        assert first.stamp_s != second.stamp_s
        assert camera.features.get("AcquisitionFrameRate") == 7
        assert camera.snap(Event()).shape == first.image.shape


def test_a_colour_camera_s_frames_are_balanced():
    with closing(open_camera(tlsimu(serial="SN_InterfaceA_1"))) as camera:
        assert camera.snap(Event())[..., 2].min() < 255
        camera.apply(replace(camera.settings, white_balance=(1.0, 1.0, 255.0)))
        image = camera.snap(Event())
    assert image.shape == camera.settings.shape == (64, 96, 3)
    assert set(np.unique(image[..., 2])) <= {0, 255} and len(np.unique(image[..., 0])) > 2


@pytest.mark.parametrize("serial", ["S1", None])
def test_a_camera_that_is_listed_twice_opens_by_the_entry_that_works(serial, monkeypatch):
    update, create = Harvester.update, Harvester.create

    def list_one_twice(harvester):
        update(harvester)
        harvester.device_info_list[:] = harvester.device_info_list[::2]
        for info in harvester.device_info_list:
            info.property_dict["serial_number"] = serial

    def create_only_second(harvester, index, config):
        if index == 0:
            raise genicam.gentl.AccessDeniedException("on another subnet")
        return create(harvester, index, config=config)

    monkeypatch.setattr(Harvester, "update", list_one_twice)
    monkeypatch.setattr(Harvester, "create", create_only_second)
    with closing(open_camera(tlsimu(serial=None))) as camera:
        assert camera.snap(Event()).shape == (64, 96)
        assert camera.name == f"TLSimuMono {serial or 'TLSimuMono'}"


def test_a_description_that_does_not_parse_is_named(tmp_path):
    with pytest.raises(DeviceError, match=r"\(XML\) in .*nano.xml cannot be read"):
        open_camera(tlsimu_like_a_nano(tmp_path, "<Float"))
    open_camera(tlsimu()).close()


def test_the_older_names_of_exposure_and_gain_are_used(tmp_path):
    older = """<Float Name="ExposureTimeAbs"><Value>99</Value><Min>20</Min><Max>900</Max></Float>
    <Integer Name="GainRaw"><Value>1</Value><Min>0</Min><Max>8</Max></Integer>"""
    setup = tlsimu_like_a_nano(tmp_path, older, exposure_us=250.0, gain=3.0)
    with closing(open_camera(setup)) as camera:
        assert (camera.features.get("ExposureTimeAbs"), camera.features.get("GainRaw")) == (250, 3)
        assert (camera.settings.exposure_us, camera.limits.exposure_us.high) == (250, 900)


@pytest.mark.parametrize("live", [False, True])
def test_jumbo_frames_that_do_not_arrive_are_given_up(tmp_path, monkeypatch, live):
    packets = """<Integer Name="GevSCPSPacketSize">
    <Value>8000</Value><Min>576</Min><Max>9000</Max><Inc>16</Inc></Integer>"""
    with closing(open_camera(tlsimu_like_a_nano(tmp_path, packets))) as camera:
        camera.snap(Event())
        assert camera.features.packet_bytes == 8000
        spoil(camera, lambda _: camera.features.packet_bytes > 1500)
        if live:
            monkeypatch.setattr(driver, "DELIVERY_S", 0.001)
            assert any(camera.live(1) is not None for _ in range(50))
        else:
            assert camera.snap(Event()).shape == (64, 96)
        assert camera.features.packet_bytes == 1488


class TriggerStub(driver.Features):
    """Each selector has its own mode, and another program has left them all on."""

    def __init__(self):
        self.modes = dict.fromkeys(["AcquisitionStart", "FrameStart", "LineStart"], "On")
        self.selected = "AcquisitionStart"

    def node(self, name):
        return SimpleNamespace(symbolics=list(self.modes))

    def get(self, name):
        return self.selected if name == "TriggerSelector" else self.modes[self.selected]

    def set(self, name, value):
        if name == "TriggerSelector":
            self.selected = value
        elif name == "TriggerMode":
            self.modes[self.selected] = value


@pytest.mark.parametrize("wanted", [False, True])
def test_no_other_trigger_stays_on(wanted):
    camera = TriggerStub()
    assert camera.use_trigger(wanted) == wanted
    assert [name for name, mode in camera.modes.items() if mode == "On"] == ["FrameStart"] * wanted


def test_a_producer_in_a_folder_with_an_umlaut(tmp_path, monkeypatch):
    path = shutil.copytree(Path(tlsimu().producer).parent, tmp_path / "Prüfung") / "TLSimu.cti"
    assert SERIAL in driver.list_cameras(str(path))
    loaded = []
    monkeypatch.setattr(producers, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(producers.ctypes, "CDLL", lambda *args, **how: loaded.append((*args, how)))
    assert producers.load_library(str(path)) == "TLSimu.cti"
    assert loaded == [(str(path), {"winmode": 8})]
