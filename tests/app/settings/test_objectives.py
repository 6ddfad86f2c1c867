import shutil
from pathlib import Path

import pytest

from app.settings.objectives import Objectives, load_objectives, proposed_step_um, save_objectives
from fusion_core.errors import InputError
from hardware.objective import Objective

TWENTY, FIFTY = Objective("20x", 0.275, 1.8, 20000.0), Objective("50×", None, 0.9)


def test_no_objective_is_assumed():
    assert load_objectives().current is None


def test_objectives_come_back():
    save_objectives(Objectives().adding(FIFTY).adding(TWENTY))
    assert load_objectives() == Objectives((FIFTY, TWENTY), "20x")


def test_the_stored_example_opens(home):
    shutil.copy(Path(__file__).parents[2] / "stored/objectives.json", home)
    assert load_objectives() == Objectives((TWENTY, FIFTY), "20x")


@pytest.mark.parametrize(
    ("depth_um", "step_um"), [(1.8, 1), (0.9, 0.5), (3.5, 2), (14, 5), (None, 1)]
)
def test_the_proposed_step_is_round_and_within_the_depth_of_field(depth_um, step_um):
    assert proposed_step_um(Objective("any", None, depth_um)) == step_um


def test_renaming_keeps_the_place_and_never_overwrites_another():
    both, renamed = Objectives((TWENTY, FIFTY)), Objective("20x LWD", 0.27, 1.8)
    assert both.adding(renamed, instead_of="20x").known == (renamed, FIFTY)
    with pytest.raises(InputError, match="already"):
        both.adding(FIFTY, instead_of="20x")


def test_removing_the_one_in_use_does_not_pick_another():
    assert Objectives((TWENTY, FIFTY), "20x").without("20x").current is None


def test_a_damaged_file_is_named(home):
    (home / "objectives.json").write_text('{"format_version": 1, "known": [{"name": "5x"}]}')
    with pytest.raises(InputError, match=r"objectives\.json is damaged"):
        load_objectives()
