from dataclasses import replace
from threading import Event

import cv2
import pytest

from hardware.acquisition.auto_exposure import auto_expose
from hardware.acquisition.plan import ZPlan
from hardware.capture import Ending, take_frames
from hardware.drivers import uvc
from hardware.errors import DeviceError
from hardware.station import connect, open_camera
from tests.support.stations import small_simulator
from tests.support.usb_camera import MJPG, YUYV, UsbCamera


@pytest.fixture(params=["linux", "windows"])
def usb(request):
    return UsbCamera(request.param)


def test_each_frame_is_exposed_after_its_move_until_the_cable_is_pulled(usb, monkeypatch):
    frames = []
    with connect(replace(small_simulator(), camera=usb.plug_in(monkeypatch))) as station:

        def scene():
            usb.is_plugged_in = station.z_um > -17.5
            return -10 * station.z_um

        usb.scene = scene
        outcome = take_frames(station, ZPlan(-12, -20, 1).shots(), frames.append)
    assert [round(frame.image.mean() / 10) for frame in frames] == [12, 13, 14, 15, 16, 17]
    assert outcome.ended is Ending.FAILED and "USB cable" in str(outcome.error)
    assert not usb.is_open


def test_the_live_view_shows_no_old_frame_after_a_pause(usb, monkeypatch):
    camera = open_camera(usb.plug_in(monkeypatch))
    usb.scene = lambda: (10, 20, 200)
    monkeypatch.setattr(uvc, "STALE_AFTER_S", 0)
    assert camera.live(1).mean(axis=(0, 1)) == pytest.approx((200, 20, 10), abs=1)


@pytest.mark.parametrize(("jpeg_size", "pixel_format"), [((160, 120), YUYV), ((200, 150), MJPG)])
def test_it_compresses_only_for_more_pixels(monkeypatch, jpeg_size, pixel_format):
    usb = UsbCamera(jpeg_size=jpeg_size)
    camera = open_camera(usb.plug_in(monkeypatch))
    assert camera.snap(Event()).shape == (*jpeg_size[::-1], 3)
    assert (usb.get(cv2.CAP_PROP_FOURCC), usb.get(cv2.CAP_PROP_AUTO_WB)) == (pixel_format, 0)


def test_the_exposure_is_the_one_that_the_camera_took(usb, monkeypatch):
    camera = open_camera(usb.plug_in(monkeypatch, exposure_us=5050))
    assert camera.settings.exposure_us == (3906.25 if usb.is_windows else 5000)
    assert camera.settings.exposure_s == usb.exposure_s and not usb.is_automatic


def test_auto_exposure_comes_as_near_as_the_steps_allow(usb, monkeypatch):
    with connect(replace(small_simulator(), camera=usb.plug_in(monkeypatch))) as station:
        auto_expose(station)
        assert 128 < station.snap().max() < 230


@pytest.mark.parametrize("exposure", ["absent", "stuck"])
def test_an_exposure_that_cannot_be_set_is_unknown(usb, monkeypatch, exposure):
    usb.exposure = exposure
    camera = open_camera(usb.plug_in(monkeypatch, exposure_us=5000))
    assert (camera.settings.exposure_us, camera.limits.exposure_us) == (None, None)


def test_a_torn_frame_is_counted_and_a_missing_camera_named(usb, monkeypatch):
    camera = open_camera(usb.plug_in(monkeypatch))
    usb.torn = 1
    assert camera.live(1) is not None and camera.incomplete_frames == 1
    with pytest.raises(DeviceError, match="USB camera 2 does not open"):
        open_camera(usb.plug_in(monkeypatch, index=2))
