"""The system libraries that Qt needs on Linux. `start.py` uses this before pip has run."""

import ctypes

# Debian's package for each library that Qt needs and its wheel leaves out.
QT_LIBRARIES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing_packages(x11: bool) -> list[str]:
    packages = []
    for library, package in (QT_LIBRARIES | (X11_LIBRARIES if x11 else {})).items():
        try:
            ctypes.CDLL(library)
        except OSError:
            packages.append(package)
    return packages


def how_to_install(packages: list[str]) -> str:
    return (
        "MetalFocus needs some system packages. On Debian or Ubuntu, run this and start again:\n"
        f"  sudo apt-get install {' '.join(packages)}"
    )
