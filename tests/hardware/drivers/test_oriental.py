"""The stage drivers, byte for byte."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hardware.drivers import oriental_modbus, port
from hardware.errors import DeviceError
from hardware.station import open_stage
from tests.support.emulators import Az, Bus, Cvd, Motor, Scx11, with_crc


def frames(*texts):
    return [with_crc(bytes.fromhex(text)) for text in texts]


def use(stage):
    stage.start_move(-500, 200)
    stage.status()
    stage.position_um()
    stage.halt()


def test_ascii_commands():
    with Scx11() as controller, closing(open_stage(controller.setup(address=2))) as stage:
        use(stage)
        stage.start_homing()
        stage.clear_alarm()
    assert b"".join(controller.requests) == (
        b"@2\r@2\rVER\rVS=0.05\rVR=0.2\rMA -0.5\rSIGMOVE\rALM\rPC\rHSTOP\rMGHP\rALMCLR\r"
    )
    assert stage.name == "Oriental Motor SCX11 / 1.00"


@pytest.mark.parametrize("model", [Az, Cvd])
def test_modbus_frames(model):
    with model() as controller, closing(open_stage(controller.setup())) as stage:
        use(stage)
    move = (
        "01 10 0058 0010 20 00000000 00000001 FFFFFC18 00000190 00001F40 00001F40 000003E8 00000001"
    )
    known = ["01 03 00 7F 00 01 B5 D2", "01 03 00 C6 00 02 24 36"]  # CRCs from elsewhere
    known += ["01 06 00 7D 00 20 18 0A", "01 06 00 7D 00 00 19 D2"]
    assert controller.requests == frames(move) + [bytes.fromhex(text) for text in known]


@pytest.mark.parametrize("model", [Az, Cvd])
def test_not_ready_is_named_and_is_not_moving(model, monkeypatch):
    monkeypatch.setattr(oriental_modbus, "READY_WAIT_S", 0.01)
    with model() as controller, closing(open_stage(controller.setup())) as stage:
        controller.ready = False
        moving, alarm = stage.status()
    assert not moving and "not ready" in alarm


def test_a_pc_that_stalls_during_a_reply_still_reads_it(controller):
    controller.motor.place(250 / controller.KEYS["um_per_unit"])
    with closing(open_stage(controller.setup())) as stage:
        line = stage._port._serial
        read, stalls = line.read, [port.REPLY_TIMEOUT_S + 0.05]

        def stalling(size):
            data = read(1)
            time.sleep(stalls.pop() if stalls else 0)
            return data

        line.read = stalling
        assert stage.position_um() == 250


@pytest.mark.parametrize("make", [lambda address: Scx11(), lambda address: Cvd(address=address)])
def test_axes_share_a_bus_and_each_gets_its_own_moves(make):
    def drive(stage, targets_um):
        for z_um in targets_um:
            stage.start_move(z_um, 200)
            assert stage.position_um() == pytest.approx(z_um)

    x, y = make(1), make(2)
    with x, y, Bus({1: x, 2: y}) as bus, closing(open_stage(bus.setup(address=1))) as first:
        with closing(open_stage(bus.setup(address=2))) as second, ThreadPoolExecutor() as pool:
            list(pool.map(drive, (first, second), (range(1, 9), range(-8, 0))))
            drive(second, [0])
        second.close()
        drive(first, [9])
        for clash in ({"address": 1}, {"address": 3, "baud": 19200}, {}):
            with pytest.raises(DeviceError, match="its own address"):
                open_stage(bus.setup(**clash))
    assert (x.moves_um, y.moves_um) == (list(range(1, 10)), list(range(-8, 1)))


def test_a_negative_scale_turns_the_direction_but_not_the_speed(controller):
    scale = controller.KEYS["um_per_unit"]
    with closing(open_stage(controller.setup(um_per_unit=-scale))) as stage:
        stage.start_move(30, 200)
        assert stage.position_um() == pytest.approx(30)
    assert (controller.moves_um, controller.motor.speeds) == ([-30], [200 / scale])


def test_an_alarm_is_read_and_cleared(controller):
    controller.motor.alarm = 0x6A
    with closing(open_stage(controller.setup())) as stage:
        assert "alarm 6A" in stage.status().alarm
        stage.clear_alarm()
        assert stage.status().alarm is None


@pytest.mark.parametrize("reply", ["PC = + 1.250 mm", "pc=1.25", "1.25 mm", "+1.250"])
def test_ascii_numbers_in_any_dress(reply):
    with Scx11() as controller, closing(open_stage(controller.setup())) as stage:
        controller.replies["PC"] = reply
        assert stage.position_um() == 1250


@pytest.mark.parametrize(
    ("name", "reply"),
    [("PC", "PC=1,250 mm"), ("PC", "SIGMOVE=0"), ("ALM", "Error: 12"), ("MA", "Error: Busy.")],
)
def test_ascii_text_that_is_not_understood_is_shown(name, reply):
    with Scx11() as controller, closing(open_stage(controller.setup())) as stage:
        controller.replies[name] = reply
        with pytest.raises(DeviceError, match=reply):
            use(stage)


def test_a_garbled_modbus_reply_is_not_believed_and_the_move_not_repeated():
    with Az() as controller, closing(open_stage(controller.setup())) as stage:
        controller.garbled = True
        with pytest.raises(DeviceError, match="parity"):
            stage.start_move(5, 200)
    assert controller.moves_um == [5]


def test_a_wrong_address_is_named():
    with Az() as controller, closing(open_stage(controller.setup(address=2))) as stage:
        with pytest.raises(DeviceError, match="address 2"):
            stage.status()
        assert len(controller.requests) == 1


def test_a_missing_port_is_named(tmp_path):
    with Scx11() as controller, pytest.raises(DeviceError, match=r"Cannot open .*no-port"):
        open_stage(controller.setup(port=str(tmp_path / "no-port")))


def test_the_transcript_holds_both_sides():
    transcript = io.StringIO()
    with Scx11(Motor(0.25)) as scx, closing(open_stage(scx.setup(), transcript)) as stage:
        stage.position_um()
    assert "sent     'PC\\r'" in transcript.getvalue()
    assert "received 'PC\\r\\n PC=0.250 mm\\r\\n>'" in transcript.getvalue()
