"""The launcher, the whole program as a process, and the built wheel."""

import ctypes
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import start
from app import qt_libraries
from app.cli import main
from fusion_core.files.images import read_image
from fusion_core.files.results import read_result

ROOT = Path(__file__).parents[1]


def run(*words, **how):
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, timeout=300, **how
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stderr.decode()


def test_the_demo_saves_a_screenshot_and_leaves_the_settings_alone(tmp_path, home):
    run("-m", "app", "demo", "--screenshot", tmp_path / "demo.png", cwd=ROOT)
    picture = read_image(tmp_path / "demo.png")
    assert picture[150:600, 200:700].std() > 20
    assert not list(home.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_a_simulated_capture_runs_without_a_window(home):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    said = run("-m", "app", cwd=ROOT, env={k: v for k, v in os.environ.items() if k not in hidden})
    assert "no display" in said
    (folder,) = (home / "captures").iterdir()
    assert read_result(folder).simulated


def test_missing_system_libraries_become_one_line_to_run(monkeypatch):
    def missing(name):
        if name == "libEGL.so.1":
            raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", missing)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert "libegl1" not in start.missing_system_packages("fuse")
    with pytest.raises(SystemExit, match="sudo apt-get install libegl1"):
        start.install_system_packages(start.missing_system_packages("test"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux leaves Qt's libraries out")
@pytest.mark.parametrize("command", [[], ["demo"]])
def test_the_window_names_missing_libraries_without_the_launcher(command, monkeypatch, capsys):
    def missing(name):
        if name == "libxcb-cursor.so.0":
            raise OSError(name)

    monkeypatch.setattr(qt_libraries, "ctypes", SimpleNamespace(CDLL=missing))
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert main(command) == 2
    assert "sudo apt-get install libxcb-cursor0" in capsys.readouterr().err


def test_another_python_hands_over_to_the_projects_or_names_it(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 0))
    monkeypatch.setattr(start, "run", lambda command: command)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(SystemExit, match=f"needs Python {start.PYTHON_VERSION}"):
        start.main(["demo"])
    monkeypatch.setattr(start, "project_python", lambda: ["python"])
    assert start.main(["demo"]) == ["python", start.__file__, "demo"]


def needed_by(name, extras, found):
    """Add to `found` all that a package needs on this system, directly or not."""
    for requirement in map(Requirement, requires(name) or []):
        marker, key = requirement.marker, canonicalize_name(requirement.name)
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            is_new = key not in found
            found.setdefault(key, []).append(requirement.specifier)
            if is_new:
                needed_by(key, requirement.extras, found)
    return found


def test_every_dependency_has_an_exact_version_within_its_range():
    lines = [line for line in start.CONSTRAINTS.read_text().splitlines() if line[0] != "#"]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    for name, ranges in needed_by("metalfocus", ("test", "lint"), {}).items():
        assert all(pins[name] in allowed for allowed in ranges), name
    assert all(str(start.CONSTRAINTS) in step for step in start.project_steps(""))


def test_the_wheel_holds_every_module_and_resource(tmp_path):
    source, packages = tmp_path / "source", ("app", "fusion_core", "hardware", "resources")
    for name in packages:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*.*")}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run("-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wanted <= set(wheel.namelist())
