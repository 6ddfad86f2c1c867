import csv

import numpy as np

from app.cli import main
from app.jobs.pictures import annotated
from fusion_core.files.annotations import write_marks
from fusion_core.files.images import read_image
from fusion_core.files.results import write_result
from fusion_core.model.annotations import Annotation, Crop, Marks, Tool
from fusion_core.model.region import Region
from fusion_core.render.overlay import ANNOTATION
from tests.support.surfaces import TILTED, result_of


def test_saved_measurements_and_crops_are_exported(tmp_path, capsys):
    write_result(result := result_of(TILTED), tmp_path)
    assert main(["export", str(tmp_path), "picture", "measurements"]) == 2
    assert "Nothing is drawn" in capsys.readouterr().err

    length = Annotation(Tool.LENGTH, ((50, 100), (50, 200)), "=1+1 Riß")
    write_marks(tmp_path, result, Marks((length,), (Crop("Weld", Region(0, 0, 70, 90)),)))
    kinds = ["picture", "map", "annotated", "annotated-map", "measurements", "crops"]
    assert main(["export", str(tmp_path), *kinds]) == 0
    exports = tmp_path / "exports"
    for name in ("picture", "height_map", "annotated", "annotated_map"):
        line = np.atleast_3d(read_image(exports / f"{name}.png"))[50, 110:190].astype(int)
        assert (abs(line - ANNOTATION).max() < 40) == name.startswith("annotated")
    assert [read_image(path).shape for path in exports.glob("crop*")] == [(70, 90)]
    lines = (exports / "measurements.csv").read_text(encoding="utf-8-sig").splitlines()
    first, *others = csv.DictReader(lines)
    assert (first["name"], first["value"], first["unit"]) == ("'=1+1 Riß", "40", "µm")
    assert [row["quantity"] for row in others] == ["Height difference", "3D length"]


def test_letters_that_the_built_in_font_lacks_are_no_question_marks(qapp):
    result = result_of(TILTED)
    alpha, beta = (
        annotated(result.image, result, [Annotation(Tool.TEXT, ((50, 50),), f"{phase} phase")])
        for phase in ("\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}")
    )
    assert not np.array_equal(alpha, beta)
