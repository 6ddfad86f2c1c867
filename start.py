"""Set MetalFocus up in `.venv` beside this file, and run it.

python start.py             the window
python start.py test        the tests; further arguments go to pytest
python start.py fuse ...    any command of `metalfocus`
"""

import compileall
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from app.qt_libraries import how_to_install, missing_packages

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "constraints.txt"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
# A file's tests stay in one process, since they share their fixtures.
TEST_PROCESSES = ["--numprocesses=2", "--dist=loadfile"]

WITHOUT_QT = {
    "fuse",
    "batch",
    "capture",
    "check",
    "metrics",
    "denoise",
    "classify",
    "compare",
    "export",
}


def main(arguments: list[str]) -> int:
    if "{}.{}".format(*sys.version_info) != PYTHON_VERSION:
        return run([*project_python(), __file__, *arguments])
    command = arguments[0] if arguments else ""
    if sys.platform == "linux":
        install_system_packages(missing_system_packages(command))
    if command != "test":
        install("program", *project_steps(""))
        return run([str(PROGRAMS / "metalfocus"), *arguments])
    install("tests", *project_steps("[test,lint]"))
    # Only this release of genicam ships TLSimu, the simulated GenTL producer. That is a plain
    # shared library, so the wheel for an older Python will do.
    wheel = ["--only-binary=:all:", "--python-version=3.11", "--no-deps", "genicam==1.5.0"]
    install("simulated camera", ["--upgrade", "--target", str(ENVIRONMENT / "tlsimu"), *wheel])
    os.chdir(ROOT)
    return run([str(PROGRAMS / "python"), "-m", "pytest", *TEST_PROCESSES, *arguments[1:]])


def project_python() -> list[str]:
    """The command for the project's version of Python, which the camera's library is built for."""
    name, options = (
        ("py", [f"-{PYTHON_VERSION}"]) if os.name == "nt" else (f"python{PYTHON_VERSION}", [])
    )
    program = shutil.which(name)
    if not program or subprocess.run([program, *options, "-c", ""], capture_output=True).returncode:
        raise SystemExit(
            f"MetalFocus needs Python {PYTHON_VERSION}. Install it too, and start again."
        )
    return [program, *options]


def missing_system_packages(command: str) -> list[str]:
    packages = []
    if not find_spec("ensurepip") and not (PROGRAMS / "pip").exists():
        packages.append("python3-venv")
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if command in WITHOUT_QT or command.startswith("-") or not (command or display):
        return packages
    packages += missing_packages(x11=bool(display))
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        packages.append("fonts-dejavu-core")
    return packages


def install_system_packages(packages: list[str]) -> None:
    if not packages:
        return
    # `sudo -n` never asks for a password: it works only where the user may do without one.
    as_root = [] if sys.platform != "win32" and os.geteuid() == 0 else ["sudo", "-n"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if shutil.which("apt-get") and shutil.which(apt[0]):
        say(f"Installing the system packages {' '.join(packages)} ...")
        subprocess.call([*apt, "update"], stdout=subprocess.DEVNULL)
        wanted = [*apt, "install", "-y", "--no-install-recommends", *packages]
        if subprocess.call(wanted, stdout=subprocess.DEVNULL) == 0:
            return
    raise SystemExit(how_to_install(packages))


def project_steps(extras: str) -> list[list[str]]:
    """The arguments of each `pip install` that together give the project at exact versions."""
    pinned = ["--constraint", str(CONSTRAINTS)]
    # An isolated build would ignore the constraints, and take the newest setuptools.
    return [
        [*pinned, "setuptools"],
        [*pinned, "--no-build-isolation", "--editable", f"{ROOT}{extras}"],
    ]


def install(what: str, *pip_steps: list[str]) -> None:
    """Run pip, unless it has already succeeded for these requirements in this place."""
    state = f"{sys.version_info[:2]} {pip_steps}".encode()
    state += (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    done = ENVIRONMENT / f"installed-{what}-{hashlib.sha256(state).hexdigest()[:12]}"
    if done.exists():
        return
    say(f"Installing the {what} into {ENVIRONMENT}; the first time takes a few minutes ...")
    pip = [
        str(PROGRAMS / "python"),
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
    ]
    create = [sys.executable, "-m", "venv", str(ENVIRONMENT)]
    made_for_this_python = ENVIRONMENT / f"python-{PYTHON_VERSION}"
    if not made_for_this_python.exists():
        create.append("--clear")
    for step in (create, *(pip + arguments for arguments in pip_steps)):
        if subprocess.call(step, stdout=sys.stderr):
            raise SystemExit("The installation failed; the lines above say why.")
    for package in ("app", "fusion_core", "hardware"):  # or every start may have to compile them
        compileall.compile_dir(ROOT / package, quiet=2)
    for earlier in ENVIRONMENT.glob(f"installed-{what}-*"):
        earlier.unlink()
    made_for_this_python.touch()
    done.touch()


def run(command: list[str]) -> int:
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the program's, which stops the stage
    return subprocess.call(command)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
