"""What every camera and every stage must do, simulated or not."""

import time
from contextlib import closing, nullcontext
from dataclasses import replace
from threading import Event, Timer

import numpy as np
import pytest

from hardware.errors import DeviceError, Stopped
from hardware.station import open_camera, open_stage
from hardware.station_file import default_description
from tests.support.emulators import Az, Cvd, Motor, Ms2000, Scx11, Tango
from tests.support.stations import small_camera
from tests.support.tlsimu import tlsimu, tlsimu_like_a_nano
from tests.support.usb_camera import UsbCamera

CAMERAS = {
    "simulator": lambda *_: small_camera(),
    "tlsimu": lambda *_: tlsimu(),
    "like a nano": lambda folder, _: tlsimu_like_a_nano(folder),
    "usb on linux": lambda _, patch: UsbCamera("linux").plug_in(patch, colour=False),
    "usb on windows": lambda _, patch: UsbCamera("windows").plug_in(patch, colour=False),
}
STAGES = {
    "simulator": lambda motor: nullcontext(),
    "scx11": Scx11,
    "scx11, no echo": lambda motor: Scx11(motor, echo=False),
    "scx11, bare": lambda motor: Scx11(motor, verbose=False, indent=""),
    "scx11, bare with id": lambda motor: Scx11(motor, echo=False, verbose=False, prompt="1>"),
    "scx11, CR and id": lambda motor: Scx11(motor, prompt="0>", end="\r", indent="\t  "),
    "az": Az,
    "cvd": Cvd,
    "ms-2000": Ms2000,
    "tango": Tango,
}


@pytest.fixture(params=CAMERAS)
def camera(request, tmp_path, monkeypatch):
    with closing(open_camera(CAMERAS[request.param](tmp_path, monkeypatch))) as opened:
        yield opened


@pytest.fixture(params=STAGES)
def stage(request):
    with STAGES[request.param](Motor(instant=False)) as controller:
        setup = controller.setup() if controller else default_description().stage
        with closing(open_stage(setup)) as opened:
            yield opened


def rest(stage):
    deadline = time.monotonic() + 5
    while stage.status().moving and time.monotonic() < deadline:
        time.sleep(0.002)
    return stage.position_um()


def test_pictures_match_the_settings_and_are_never_overwritten(camera):
    camera.apply(replace(camera.settings, width=80, height=48))
    first = camera.snap(Event())
    copy = first.copy()
    later = [camera.snap(Event()) for _ in range(8)] + [camera.live(2), camera.snap(Event())]
    assert {(image.shape, image.dtype.name) for image in later} == {((48, 80), "uint8")}
    assert np.array_equal(first, copy)
    assert not np.array_equal(first, later[0])


def test_settings_stay_within_the_reported_limits(camera):
    camera.live(2)
    camera.apply(replace(camera.settings, exposure_us=1, gain=99, width=10**6, height=1, bits=14))
    now, limits = camera.settings, camera.limits
    assert (now.width, now.height, now.bits) == (limits.width.high, limits.height.low, 8)
    assert now.exposure_us == (limits.exposure_us and limits.exposure_us.low)
    assert now.gain == (limits.gain and limits.gain.high)


def test_bits_are_those_of_the_pictures(camera):
    camera.apply(replace(camera.settings, bits=12))
    image = camera.snap(Event())
    assert image.dtype == (np.uint8 if camera.settings.bits == 8 else np.uint16)
    assert camera.settings.white / 4 < image.max() <= camera.settings.white


def test_stop_ends_a_long_exposure(camera):
    stop = Event()
    if camera.limits.exposure_us:
        camera.apply(replace(camera.settings, exposure_us=15e6))
        camera.live(0.01)
        Timer(0.05, stop.set).start()
    else:
        stop.set()
    with pytest.raises(Stopped):
        camera.snap(stop)
    camera.close()  # and again by the fixture


def test_moves_are_absolute(stage):
    for z_um in (-7.0, -7.0, 12.0):
        stage.start_move(z_um, 2000)
        assert rest(stage) == pytest.approx(z_um)
    assert stage.status() == (False, None)


def test_halt_ends_a_move_short_of_its_target(stage):
    stage.start_move(400, 50)
    assert stage.status().moving
    stage.halt()
    assert not stage.status().moving
    assert stage.position_um() < 200


def test_homing_finds_zero(stage):
    stage.start_move(9, 2000)
    rest(stage)
    stage.clear_alarm()
    assert not stage.is_homed()
    if not stage.can_home:
        with pytest.raises(DeviceError, match="cannot be homed"):
            stage.start_homing()
        return
    stage.start_homing()
    assert rest(stage) == 0 and stage.is_homed()
    stage.close()  # and again by the fixture
