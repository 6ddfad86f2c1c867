"""Profiles and the 3D view, through `metalfocus measure` and `metalfocus export`."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from app.cli import main
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import save_choices
from fusion_core.analysis.view import View
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from fusion_core.render.solid import Sheet
from tests.support.surfaces import PIXEL_UM, TILTED, X, bowl, l_shape, result_of

RESULT = result_of(
    TILTED - l_shape() - bowl(150, 250, 50, 2), uncertainty=np.full(X.shape, 0.05, np.float32)
)
LINES = ["--line", "10,50", "110,50", "--line", "200,150", "300,150"]
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


@pytest.fixture
def run(tmp_path):
    def command(name, *words, result=RESULT):
        if not (tmp_path / "result.json").exists():
            write_result(result, tmp_path)
        return main([name, str(tmp_path), *words])

    return command


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_several_lines_reach_the_report_and_the_tables(run, tmp_path, capsys, qapp):
    cursors = ["--cursors-um", "2", "14", "--cursors-um", "2", "38"]
    assert run("measure", *LINES, "--width-um", "2", *cursors) == 0
    said = "".join(capsys.readouterr())
    assert "Profile 2" in said and "Radius: Too few points" in said
    report = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    report = " ".join(report.split())
    for part in ("line P2", "across 2.00 µm", "36.00 ±", "3D view"):
        assert part in report

    assert run("export", "profile", "readings") == 0
    points = table(tmp_path / "exports" / "profile.csv")
    assert [point["profile"] for point in points] == ["1"] * 101 + ["2"] * 101
    assert float(points[0]["height_u_um"]) == pytest.approx(0.1, abs=0.02)
    step, hollow = table(tmp_path / "exports" / "profile_readings.csv")
    assert float(step["height_difference_um"]) == pytest.approx(-8, abs=0.25)
    assert step["radius_um"] == "" and "Too few" in step["refused"]
    assert abs(float(hollow["radius_um"]) - 100) < float(hollow["radius_u_um"]) < 15
    assert (hollow["start_x_px"], hollow["width_um"]) == ("200", "2")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--line", "5,5", "5,5"], "no length"),
        ([*LINES, "--width-um", "nan"], "--width-um"),
        ([*LINES, *["--width-um", "1"] * 3], "3 times"),
        ([*LINES, "--cursors-um", "0", "41"], "0 to 40"),
        (["--cursors-um", "0", "1"], "--line"),
        (LINES * 7, "12 profiles"),
    ],
)
def test_bad_profile_options_are_named(run, capsys, words, named):
    assert run("measure", *words) == 2
    assert named in capsys.readouterr().err


def test_the_stl_is_a_closed_solid_to_scale_that_says_what_was_filled(run, tmp_path, capsys):
    height = RESULT.height.copy()
    height[200:212, 100:172] = np.nan
    assert run("export", "stl", result=replace(RESULT, height=height, simulated=True)) == 0
    assert "1 % of the surface was not measured" in "".join(capsys.readouterr())
    content = (tmp_path / "exports" / "surface.stl").read_bytes()
    assert all(part in content[:80] for part in (b"1 um", b"1% unmeasured", b"SIMULATED"))
    facets = np.frombuffer(content, FACET, offset=84)
    assert int.from_bytes(content[80:84], "little") == len(facets)

    corners = facets["corners"]
    _, numbers = np.unique(corners.copy().view("V12").ravel(), return_inverse=True)
    starts = numbers.reshape(-1, 3)
    ends = np.roll(starts, 1, axis=1)
    edges, reverse = (
        np.sort(a * numbers.size + b, None) for a, b in ((starts, ends), (ends, starts))
    )
    assert np.array_equal(edges, reverse) and np.diff(edges).all()  # each edge once either way

    points = corners.reshape(-1, 3).astype(float)
    width, length, top = np.ptp(points, axis=0)
    assert (width, length) == pytest.approx((359 * PIXEL_UM, 239 * PIXEL_UM))
    volume = np.linalg.det(corners.astype(float)).sum() / 6
    assert 0.8 < volume / (width * length * top) < 1  # positive, so the facets face outwards
    assert facets["normal"][0] == pytest.approx((0, 0, 1), abs=0.2)
    floor = points[(points[:, 2] > 0) & (points[:, 2] < top - 6)]
    assert floor[:, 2].mean() == pytest.approx(np.median(points[:, 2]) - 8, abs=0.1)
    assert floor[:, :2].min(axis=0) == pytest.approx((30.5 * PIXEL_UM, 130.5 * PIXEL_UM), abs=0.5)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"calibration": Calibration(PIXEL_UM)}, "Z step"),
        ({"height": np.float32(np.nan * X)}, "height"),
    ],
)
def test_an_stl_needs_a_scale_and_heights(run, tmp_path, capsys, change, named):
    assert run("export", "stl", result=replace(RESULT, **change)) == 2
    assert named in capsys.readouterr().err and not (tmp_path / "exports").exists()


def test_the_png_has_the_saved_view_unless_options_change_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr("app.jobs.exporting.Sheet", lambda: Sheet(400, 300, 12))

    def exported(*words):
        assert run("export", "3d", "--overwrite", *words) == 0
        with Image.open(tmp_path / "exports" / "view_3d.png") as png:
            return np.asarray(png), png.text

    simulated = replace(RESULT, simulated=True)
    write_result(simulated, tmp_path)
    by_options, notes = exported("--turn-deg", "100", "--exaggeration", "2", "--draped")
    assert "pixel_um" not in notes and "simulated" in str(notes).lower()
    assert by_options[-1, 0].max() == 0  # the mark's plate
    save_choices(tmp_path, simulated, Choices(view=View(100, exaggeration=2, draped=True)))
    assert np.array_equal(exported()[0], by_options)
    assert not np.array_equal(exported("--no-draped")[0], by_options)
    assert run("export", "3d", "--overwrite", "--exaggeration", "0") == 2
