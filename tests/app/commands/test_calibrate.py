import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from app.cli import main
from app.settings.checks import latest_checks, load_history
from app.text.checks import check_facts
from fusion_core import read_result, read_stack, write_result
from fusion_core.model.checks import Quantity, StationRecord
from hardware.objective import Objective
from hardware.simulator.specimens import OBJECTIVE
from hardware.station import connect
from tests.support.emulators import Scx11
from tests.support.stations import confirmed_station, save_station, small_simulator

STORED = Path(__file__).parents[2] / "stored"
STEP = small_simulator("step")
CERTIFICATE = ["--person=李", "--standard=S-17", "--certified-um=51", "--uncertainty-um=0,1"]


def run(*words):
    return main(list(map(str, words)))


def capture(folder, top_um=-4, description=STEP):
    folder.mkdir()
    station = save_station(description, folder)
    plan = "--top-um", top_um, "--bottom-um", -70
    assert run("capture", "-o", folder, "--station", station, *plan) == 0
    return folder


@pytest.fixture(scope="module")
def repeats(tmp_path_factory):
    """The simulator's noise is the same at each connection, so each starts elsewhere."""
    root = tmp_path_factory.mktemp("repeats")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("METALFOCUS_HOME", str(root))
        return [capture(root / str(n), -3 - n / 2) for n in range(3)]


@pytest.fixture
def printed(capsys):
    def read(*words):
        capsys.readouterr()
        assert run(*words) == 0
        return json.loads(capsys.readouterr().out)

    return read


def test_a_z_scale_is_applied_once_and_stays_with_its_capture(repeats, tmp_path, printed):
    def step(folder):
        return printed("analyse", "step", folder)["fields"][0]["steps"][0]

    before = step(repeats[0])
    check = printed("calibrate", "z-scale", *repeats, *CERTIFICATE)["check"]
    assert check["value"] == pytest.approx(1.02, abs=0.002)
    assert step(repeats[0]) == before
    later = capture(tmp_path / "later", -4.5)
    after = step(later)
    assert after["height_um"] == pytest.approx(51, abs=0.1)
    assert after["height_u_um"] > 1.4 * before["height_u_um"]
    facts = dict(check_facts(read_result(later)))
    assert all(
        word in facts["Z scale check"] for word in ("李", "S-17, 51 ± 0.1 µm", check["date"])
    )
    assert facts["Noise check"] == "None on record"

    again = printed("calibrate", "z-scale", later, *repeats[1:], *CERTIFICATE)["check"]
    assert again["value"] == pytest.approx(check["value"], abs=0.001)
    run("calibrate", "z-scale", *repeats, *CERTIFICATE, "--certified-um", 49)
    assert len(printed("calibrate", "history")) == 3
    assert run("fuse", later, "-o", tmp_path / "again") == 0
    assert read_result(tmp_path / "again").station == read_result(later).station
    assert step(tmp_path / "again") == after


def test_a_check_holds_only_for_its_station_and_objective(repeats, tmp_path):
    assert run("calibrate", "z-scale", *repeats, *CERTIFICATE) == 0
    name = connect(STEP).name
    assert len(latest_checks(name, OBJECTIVE)) == 1
    assert latest_checks(name, Objective("50x")) == ()
    rescaled = replace(STEP, stage=replace(STEP.stage, um_per_unit=1.02))
    assert latest_checks(connect(rescaled).name, OBJECTIVE) == ()
    with Scx11() as controller, confirmed_station(controller) as real:
        assert latest_checks(real.name, OBJECTIVE) == ()


@pytest.mark.parametrize(
    ("more", "status", "said"),
    [
        (["--dry-run"], 0, "Z scale: 1.0"),
        (["--person", " "], 2, "person"),
        (["--standard", ""], 2, "Name the standard"),
        (["--certified-um", "25"], 2, "not corrected"),
        (["--uncertainty-um", "nan"], 2, "more than 0"),
    ],
)
def test_nothing_is_kept(repeats, more, status, said, capsys):
    assert run("calibrate", "z-scale", *repeats, *CERTIFICATE, *more) == status
    assert said in capsys.readouterr().err
    assert load_history() == []


def test_results_from_elsewhere_are_judged_but_not_kept(repeats, tmp_path, capsys):
    for folder in repeats:
        write_result(replace(read_result(folder), station=StationRecord()), tmp_path / folder.name)
    assert run("calibrate", "z-scale", *tmp_path.iterdir(), *CERTIFICATE) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["check"]["value"] > 1 and "which station" in err
    assert load_history() == []
    assert "None on record" in dict(check_facts(read_result(tmp_path / "0")))["Station checks"]


def test_the_stored_examples_open(home, tmp_path):
    shutil.copy(STORED / "checks.json", home)
    assert [entry.check.quantity for entry in load_history()] == [Quantity.Z_SCALE]
    folder = shutil.copytree(STORED / "capture", tmp_path / "copy")
    old = read_stack(folder / "frames")
    shutil.copy(STORED / "capture-2.json", folder / "capture.json")
    new = read_stack(folder / "frames")
    assert (old.station, new.station.z_scale) == (StationRecord(), 1.02)
    assert new.calibration.step_um == pytest.approx(1.02 * old.calibration.step_um)
    assert new.steps == pytest.approx(old.steps)
