import csv

import numpy as np

from fusion_core.files.tables import write_table


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    rows = [["=1+1", -1.5], ['试样, "a"\nb', np.float32(0.275)], ["-x", np.nan]]
    write_table(tmp_path / "t.csv", ["name", "value"], rows)
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1:] == [
            ["'=1+1", "-1.5"],
            ['试样, "a"\nb', "0.275"],
            ["'-x", ""],
        ]


def test_a_plain_table_starts_with_its_header(tmp_path):
    write_table(tmp_path / "t.csv", ["id"], [[1]])
    assert (tmp_path / "t.csv").read_bytes().split() == [b"id", b"1"]
