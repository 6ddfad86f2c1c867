"""Measuring a job's fields alike, and pooling their figures."""

import csv
import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.jobs.documents import recalibrate
from app.jobs.pooling import measure_specimens
from app.jobs.specimen_table import write_specimen_table
from app.text.specimens import estimates_text, pooled_text, pooling_cautions
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.field_figures import Status
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.specimen_figures import pool_figures, shared_settings, specimen_figures
from fusion_core.analysis.stored import load_choices, save_choices
from fusion_core.files.examples import add_pair
from fusion_core.files.results import read_result, write_result
from fusion_core.files.specimens import read_specimens
from fusion_core.model.calibration import Calibration
from fusion_core.model.retouch import Retouch
from hardware.simulator.sections.phases import islands, pictured, pores
from tests.support.jobs import picture, pitted, specimen_of
from tests.support.surfaces import CALIBRATED

STORED = Path(__file__).parents[2] / "stored"
T_OF_THREE = 4.3027  # Student's t(0.975, 2), from tables


def measured(folder, **options):
    return measure_specimens(read_specimens([folder]), "pits", **options)[0]


def kept(folder):
    return specimen_figures(read_specimens([folder])[0], "pits")


def set_by_hand(folder, **settings):
    result = read_result(folder)
    save_choices(folder, result, load_choices(folder, result).with_settings("pits", settings))


def test_the_interval_has_the_scatter_and_what_the_fields_share():
    fields = [[Figure("depth", "", value, uncertainty=3.0)] for value in (9.0, 10.0, 11.0)]
    pooled = pool_figures([*fields, [Figure("depth", "", None)]])["depth"]
    assert (pooled.mean.value, pooled.largest.value, pooled.count) == (10, 11, 3)
    assert pooled.mean.uncertainty == pytest.approx(math.hypot(T_OF_THREE / 3**0.5, 3), rel=1e-4)
    assert pool_figures(fields[:1])["depth"].mean.uncertainty is None


def test_one_lower_bound_makes_the_mean_and_the_largest_bounds():
    fields = [
        [Figure("depth", "", 4.0, lower_bound=True)],
        [Figure("depth", "", 8.0, "", False, 1)],
    ]
    pooled = pool_figures(fields)["depth"]
    assert pooled.mean == Figure("depth", "", 5.5, lower_bound=True)
    assert pooled.largest == Figure("depth", "", 7.0, lower_bound=True)


def test_refused_and_stale_fields_are_named_and_left_out(tmp_path):
    unscaled = pitted(30, calibration=replace(CALIBRATED, pixel_um=None))
    folder = specimen_of(tmp_path, "=S1", pitted(10), pitted(20), unscaled)
    figures = measured(folder)
    assert figures.pooled["deepest_um"].mean.value == pytest.approx(15, abs=0.3)
    assert pooled_text(figures, "deepest_um").endswith("(2 of 3)")
    refusal = "Left out: =S1 (Field 3). It needs the pixel size. Calibrate the result."
    assert pooling_cautions("pits", [figures]) == [refusal]

    write_specimen_table(tmp_path / "table.csv", "pits", [figures])
    mean, *_, last = csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    assert (mean["specimen"], mean["deepest_um_n"], mean["note"]) == ("'=S1", "2", refusal)
    assert float(mean["deepest_um"]) == pytest.approx(15, abs=0.3)
    assert (last["deepest_um"], last["note"]) == (
        "",
        "It needs the pixel size. Calibrate the result.",
    )

    set_by_hand(folder / "Field 2", threshold_um=3)
    recalibrate(folder / "Field 3", None, Calibration(CALIBRATED.pixel_um))
    stale = kept(folder)
    assert [each.status for each in stale.left_out] == [Status.STALE] * 2
    assert stale.pooled["deepest_um"].mean.value == pytest.approx(10, abs=0.3)
    assert measured(folder).pooled["deepest_um"].mean.value == pytest.approx(20, abs=0.3)


def test_fields_get_one_set_of_settings_and_any_that_differ_are_named(tmp_path):
    folder = specimen_of(tmp_path, "S1", pitted(10), pitted(10), pitted(10))
    set_by_hand(folder / "Field 1", threshold_um=2)
    set_by_hand(folder / "Field 3", threshold_um=3)
    figures = measured(folder)
    assert [each.settings["threshold_um"] for each in figures.fields] == [2, 2, 3]
    (caution,) = pooling_cautions("pits", [figures])
    assert caution.startswith("Not measured alike")
    assert caution.endswith("S1 (Field 3).")
    alike = measured(folder, settings={"threshold_um": 3})
    assert [each.settings["threshold_um"] for each in alike.fields] == [3, 3, 3]
    assert pooling_cautions("pits", [alike]) == []
    shutil.copytree(folder / "Field 1", folder / "Field 4")
    twice = "One result counts more than once: S1 (Field 1, Field 4)."
    assert pooling_cautions("pits", [kept(folder)]) == [twice]


def test_places_in_one_picture_are_not_handed_to_another():
    choices = Choices().with_settings("pits", {"points": "1,1 9,1 1,9", "threshold_um": 2})
    shared = shared_settings("pits", choices.settings_of("pits"))
    assert shared["threshold_um"] == 2
    assert not shared.keys() & {"points", "level"}


def test_figures_hold_when_their_folder_is_renamed(tmp_path):
    folder = shutil.copytree(STORED / "capture", tmp_path / "field")
    count = measured(folder).pooled["count"]
    assert kept(folder.rename(tmp_path / "renamed")).pooled["count"] == count


def test_stored_figures_open_whole(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "capture", tmp_path / "field")
    record = json.loads((STORED / "figures.json").read_bytes())["analyses"]["pits"]
    monkeypatch.setattr("fusion_core.analysis.field_figures._basis", lambda *_: record["basis"])
    shutil.copy(STORED / "figures.json", folder)
    assert kept(folder).pooled["count"].mean == Figure("count", "Pits", 0)


def test_a_retouched_field_is_measured_and_another_stroke_makes_it_stale(tmp_path):
    stroke = Retouch(2, ((5, 5),), 10, 0)
    result = pitted(10, retouches=(stroke,))
    folder = specimen_of(tmp_path, "S1", result)
    assert measured(folder).pooled["count"].mean.value == 1
    write_result(replace(result, retouches=(stroke, stroke)), folder / "Field 1", overwrite=True)
    assert kept(folder).fields[0].status is Status.STALE


def test_a_field_without_pores_counts_as_none_in_the_porosity(tmp_path):
    sound = np.array([0.4, 0.7])[islands((120, 160), [0.3], 30)]
    porous = np.where(pores(sound.shape, 0.04, 6), 0.1, sound)
    fields = [replace(picture(), image=pictured(each)) for each in (porous, sound)]
    folder = specimen_of(tmp_path, "S1", *fields)
    (figures,) = measure_specimens(read_specimens([folder]), "phases")
    porosity = figures.pooled["phase_1_of_3_percent"]
    assert porosity.mean.value == pytest.approx(50 * np.mean(porous < 0.2), abs=0.1)
    assert figures.pooled["phase_1_of_3_particles"].count == 2
    assert estimates_text(figures).endswith("more phases: S1 (Field 2).")


def test_figures_go_stale_when_their_taught_setting_changes(tmp_path):
    folder, examples = specimen_of(tmp_path, "S1", picture()), tmp_path / "examples"
    add_pair(examples, picture().image, picture().image, None)
    (specimen,) = read_specimens([folder])
    measure_specimens([specimen], "phases", settings={"examples": str(examples)})
    assert not specimen_figures(specimen, "phases").fields[0].is_due
    add_pair(examples, picture().image, picture().image, None)
    assert "taught setting has changed" in specimen_figures(specimen, "phases").fields[0].reason
    shutil.rmtree(examples)  # as on another computer
    assert not specimen_figures(specimen, "phases").fields[0].is_due


def test_fields_of_another_size_are_named(tmp_path):
    whole = pitted(10)
    maps = {name: each[:200] for name, each in vars(whole).items() if isinstance(each, np.ndarray)}
    folder = specimen_of(tmp_path, "S1", pitted(11), replace(whole, **maps), pitted(12))
    cautions = pooling_cautions("pits", [measured(folder)])
    assert cautions == ["Not measured alike: 'Field size' differs in S1 (Field 2)."]


def test_a_snap_beside_stacks_is_no_missing_field(tmp_path):
    figures = measured(specimen_of(tmp_path, "S1", pitted(10), picture()))
    assert pooling_cautions("pits", [figures]) == []
    assert " of " not in pooled_text(figures, "deepest_um")
    (caution,) = pooling_cautions("pits", [measured(specimen_of(tmp_path, "S2", picture()))])
    assert "needs heights" in caution
