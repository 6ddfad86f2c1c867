import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fusion_core.analysis.pits.settings import Choices
from fusion_core.analysis.pits.stored import RECORD, REPORT, load_choices, save_choices, why_stale
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from tests.support.surfaces import TILTED, result_of

RESULT = result_of(TILTED, sources=("frames",), created="2026-05-04T10:00:00.000+00:00")
REFUSED = replace(RESULT, created="2026-05-04T11:00:00.000+00:00")
CHOICES = Choices(threshold=2.5, struck=((3, 4),), line=((0, 1.5), (20, 30)), operator="王")


def test_choices_come_back(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    assert load_choices(tmp_path, RESULT) == load_choices(tmp_path, REFUSED) == CHOICES


def test_the_stored_example_opens(tmp_path):
    shutil.copy(Path(__file__).parents[3] / "stored" / RECORD, tmp_path)
    assert load_choices(tmp_path, RESULT) == CHOICES


def test_another_specimen_in_the_same_folder_inherits_no_strikes(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    assert load_choices(tmp_path, replace(REFUSED, sources=("other",))) == Choices(operator="王")


def test_a_new_scale_drops_the_limits_that_were_typed_for_the_old(tmp_path):
    save_choices(tmp_path, RESULT, CHOICES)
    rescaled = RESULT.recalibrated(Calibration(step_um=2))
    assert load_choices(tmp_path, rescaled) == replace(CHOICES, threshold=None)


def test_a_report_is_stale_after_any_change_that_it_does_not_show(tmp_path):
    (tmp_path / REPORT).touch()
    save_choices(tmp_path, RESULT, CHOICES, reported=True)
    save_choices(tmp_path, REFUSED, Choices())
    assert why_stale(tmp_path, RESULT, CHOICES) == ""
    assert "another fusion" in why_stale(tmp_path, REFUSED, CHOICES)
    assert "calibration" in why_stale(tmp_path, RESULT.recalibrated(Calibration(1.0)), CHOICES)
    assert "measurement" in why_stale(tmp_path, RESULT, Choices())


def test_a_newer_record_is_not_written_over(tmp_path):
    (tmp_path / RECORD).write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        save_choices(tmp_path, RESULT, CHOICES)
