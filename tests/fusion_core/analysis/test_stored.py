import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import load_choices, put_choices, save_choices, why_stale
from fusion_core.analysis.topography.profile import ProfileLine
from fusion_core.analysis.view import View
from fusion_core.errors import InputError
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.results import MEASUREMENT, REPORT
from fusion_core.model.calibration import Calibration
from tests.support.surfaces import TILTED, result_of

RESULT = result_of(TILTED, sources=("frames",), created="2026-05-04T10:00:00.000+00:00")
REFUSED = replace(RESULT, created="2026-05-04T11:00:00.000+00:00")
LINE = ProfileLine(((0, 1.5), (20, 30)))
MARKED = Choices(struck={"pits": ((3, 4),)}, profiles=(LINE,), operator="王")
CHOICES = MARKED.with_settings("pits", {"threshold_um": 2.5}).reporting("pits")
STORED = Path(__file__).parents[2] / "stored"


def report(folder, choices):
    with ResultFolder(folder).change() as change:
        change.draft(REPORT).touch()
        put_choices(change, RESULT, choices, reported=True)


def test_choices_come_back(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    assert load_choices(tmp_path, RESULT) == load_choices(tmp_path, REFUSED) == CHOICES


@pytest.mark.parametrize("example", ["measurement.json", "measurement-2.json"])
def test_a_stored_example_opens_and_its_report_still_holds(tmp_path, example):
    shutil.copy(STORED / example, tmp_path / MEASUREMENT)
    (tmp_path / REPORT).touch()
    assert load_choices(tmp_path, RESULT) == CHOICES
    save_choices(tmp_path, RESULT, CHOICES)
    assert why_stale(tmp_path, RESULT, CHOICES) == ""
    assert why_stale(tmp_path, RESULT, CHOICES.toggling("pits", (3, 4)))


def test_the_first_format_keeps_its_levelling_points_and_tools(tmp_path):
    record = json.loads((STORED / MEASUREMENT).read_bytes())
    tools = {"cursors": [0.25, 0.5], "ruler": [[1, 2], [3, 4]], "sample": "A"}
    sizes = {"outline_depth": 1, "min_diameter": 7}
    record["choices"] |= {"form": "points", "points": [[1, 2], [3, 4], [5, 6]], **sizes, **tools}
    (tmp_path / MEASUREMENT).write_text(json.dumps(record | {"reported": None}))
    choices = load_choices(tmp_path, RESULT)
    assert choices.settings_of("pits") == Choices().settings_of("pits") | {
        "reference": (),
        "level": "points",
        "points": ((1, 2), (3, 4), (5, 6)),
        "threshold_um": 2.5,
        "min_diameter_um": 7,
        "outline_depth_um": 1,
    }
    assert choices.profiles == (replace(LINE, cursors=(0.25, 0.5)),)
    assert (choices.ruler, choices.sample) == (((1, 2), (3, 4)), "A")


def test_the_second_format_keeps_the_cursors_of_an_automatic_line(tmp_path):
    record = json.loads((STORED / "measurement-2.json").read_bytes())
    record["choices"] |= {"line": None, "cursors": [0.25, 0.5]}
    (tmp_path / MEASUREMENT).write_text(json.dumps(record))
    assert load_choices(tmp_path, RESULT).profiles == (ProfileLine(cursors=(0.25, 0.5)),)


def test_the_third_format_has_several_profiles_and_the_view(tmp_path):
    shutil.copy(STORED / "measurement-3.json", tmp_path / MEASUREMENT)
    choices = load_choices(tmp_path, RESULT)
    assert choices.profiles == (LINE, ProfileLine(((5, 6), (70, 80)), 15, (0.1, 0.9)))
    assert choices.view == View(-45, 60, 5, draped=True)


def test_a_profile_makes_a_report_stale_but_looking_around_does_not(tmp_path):
    report(tmp_path, CHOICES)
    assert why_stale(tmp_path, RESULT, replace(CHOICES, profiles=(replace(LINE, width_px=3),)))
    assert not why_stale(tmp_path, RESULT, replace(CHOICES, view=View(10), chosen_row=(1, 2)))


def test_the_settings_of_an_unknown_analysis_are_kept(tmp_path):
    choices = replace(CHOICES, settings=CHOICES.settings | {"later": {"size": 3}})
    save_choices(tmp_path, RESULT, choices)
    assert load_choices(tmp_path, RESULT) == choices


def test_another_specimen_in_the_same_folder_inherits_no_strikes(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    assert load_choices(tmp_path, replace(REFUSED, sources=("other",))) == Choices(operator="王")


def test_a_new_scale_drops_the_limits_that_were_typed_for_the_old(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    rescaled = RESULT.recalibrated(Calibration(step_um=2))
    assert load_choices(tmp_path, rescaled) == CHOICES.with_settings("pits", {"threshold_um": 0})


def test_a_report_is_stale_after_any_change_that_it_does_not_show(tmp_path):
    report(tmp_path, CHOICES)
    save_choices(tmp_path, REFUSED, Choices())
    assert why_stale(tmp_path, RESULT, CHOICES) == ""
    assert "another fusion" in why_stale(tmp_path, REFUSED, CHOICES)
    assert "calibration" in why_stale(tmp_path, RESULT.recalibrated(Calibration(1.0)), CHOICES)
    assert "measurement" in why_stale(tmp_path, RESULT, Choices())


def test_an_analysis_that_is_not_in_the_report_does_not_make_it_stale(tmp_path):
    report(tmp_path, CHOICES)
    other = CHOICES.with_settings("defects", {"k": 5})
    assert why_stale(tmp_path, RESULT, other) == ""
    assert "measurement" in why_stale(tmp_path, RESULT, other.reporting("defects"))


def test_a_newer_record_is_not_written_over(tmp_path):
    (tmp_path / MEASUREMENT).write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        save_choices(tmp_path, RESULT, CHOICES)


def test_choices_outlast_a_new_fusion_in_a_renamed_folder(tmp_path):
    moved = replace(REFUSED, sources=("renamed",), checksum=77)
    shutil.copy(STORED / "measurement-4.json", tmp_path / MEASUREMENT)
    assert load_choices(tmp_path, moved).view == View(-45, 60, 5, draped=True)
    save_choices(tmp_path, replace(RESULT, checksum=77), CHOICES)
    assert load_choices(tmp_path, moved) == CHOICES
    assert load_choices(tmp_path, replace(moved, checksum=78)) == Choices(operator="王")
