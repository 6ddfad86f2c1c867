"""The manual's examples run, and its tables agree with the code."""

import re
from pathlib import Path

import tifffile

import fusion_core
from fusion_core.model.notes import WARNINGS
from tests.support.stacks import rendered

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(name):
    return re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    for number, frame in enumerate(rendered("pit").frames):
        tifffile.imwrite(f"frames/z{number}.tif", frame)
    exec("\n".join(examples("python.md")), {})
    assert Path("out/result.json").exists()


def test_every_public_name_and_every_warning_is_documented():
    assert [name for name in fusion_core.__all__ if f"`{name}" not in page("python.md")] == []
    assert [code for code in WARNINGS if f"`{code}`" not in page("files.md")] == []


def test_the_files_that_the_architecture_names_exist():
    text = page("architecture.md").partition("### An analysis")[0]  # which has the reader add one
    paths = re.findall(r"`((?:app|fusion_core|hardware|tests)/[\w/.]+)`", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
