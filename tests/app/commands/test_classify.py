import csv

import numpy as np
import pytest

from app.cli import main
from fusion_core.files.images import write_image
from tests.support.textures import texture, write_library


@pytest.fixture
def classify(tmp_path, capsys):
    write_image(tmp_path / "new" / "a,1.png", texture("streaks", 40))
    write_image(tmp_path / "new" / "b.tif", np.zeros((50, 50), np.uint16))

    def run(*words):
        code = main(["classify", str(tmp_path / "library"), str(tmp_path / "new"), *words])
        out, err = capsys.readouterr()
        return code, list(csv.reader(out.splitlines())), err

    return run


def test_it_prints_one_row_a_crop(classify, tmp_path):
    library = write_library(tmp_path / "library", streaks=4, blotches=4)
    (library / "streaks").rename(library / "=1+1")
    code, (header, known, strange), err = classify("--accuracy")
    assert (code, header) == (0, ["path", "label", "distance"])
    assert known[:2] == [str(tmp_path / "new" / "a,1.png"), "'=1+1"]
    assert strange[1] == "unknown"
    assert 0 < float(known[2]) < float(strange[2])
    assert "100.0 % (8 of 8)" in err
    assert classify("--set", "features=pixels")[1][1][2] != known[2]


def test_a_thin_library_gets_advice(classify, tmp_path):
    def refusal():
        code, rows, err = classify()
        assert (code, rows) == (2, [])
        return err

    assert "no library folder" in refusal()
    (tmp_path / "library" / "streaks").mkdir(parents=True)
    assert "is empty" in refusal()
    write_library(tmp_path / "library", streaks=1, blotches=1)
    assert "only one example" in refusal()
    write_library(tmp_path / "library", streaks=3)
    code, rows, err = classify()
    assert (code, rows[1][1]) == (0, "streaks")
    assert "'blotches' has only one example" in err
    (tmp_path / "library" / "streaks" / "cut.png").write_bytes(b"\x89PNG")
    assert "cut.png" in refusal()
