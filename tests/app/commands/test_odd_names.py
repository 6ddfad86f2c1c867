import json
import os
import sys

import pytest
import tifffile

from app.cli import main
from fusion_core import read_stack
from tests.support import optics


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names as Unicode")
def test_a_folder_whose_name_is_not_utf_8_is_fused_measured_and_exported(tmp_path, capfd):
    folder = tmp_path / os.fsdecode(b"Pr\xfcfung")
    folder.mkdir()
    for k, frame in enumerate(optics.pit().frames):
        tifffile.imwrite(folder / f"z{k}.tif", frame)
    out, scale = str(folder / "out"), ["--step-um", "1", "--pixel-um", "0.275", "--top-down"]
    assert main(["fuse", str(folder), "-o", out, *scale]) == 0
    assert main(["measure", out, "--sample", folder.name]) == 0
    assert main(["export", out, "stack", "pits"]) == 0
    capfd.readouterr()
    assert main(["analyse", "pits", out]) == 0
    (field,) = json.loads(capfd.readouterr().out)["fields"]
    assert (field["input"], field["count"]) == (out, 1)
    assert read_stack(out).sample == "Pr\ufffdfung"
