"""`metalfocus fuse` on bare metal, beside FocusWeave and enfuse where they are installed.

    python -m tests.benchmarks.bare_metal WORK [--seed N] [--milled HEIGHT_MAP PIXEL_UM]

Stacks are rendered into WORK once.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import luminance
from tests.benchmarks import make_metal, make_mirror
from tests.benchmarks.make_stack import write
from tests.benchmarks.score import INNER, score
from tests.benchmarks.surface import commands, header, row

# The rows of `waves` that have each wavelength, clear of their neighbours.
WAVE_ROWS = {10: np.s_[96:144, 16:-16], 5: np.s_[256:304, 16:-16]}


def ray_cast(*scene, **how):
    return make_metal.render(*scene, **how)[0]


def scenes(milled):
    every = {
        "ground": make_mirror.render,
        "ground-open": partial(make_mirror.render, aperture=1),
        "polished": partial(make_mirror.render, "polished"),
    }
    if milled:
        path, pixel_um = milled
        every["milled"] = partial(ray_cast, topography=Path(path), topography_um=float(pixel_um))
    return every | {name: partial(ray_cast, name) for name in ("coupon", "gauge", "ball", "waves")}


def picture_error(stack, words, out):
    subprocess.run(words, check=True, capture_output=True)
    return score(stack, luminance(np.ascontiguousarray(read_image(out / "fused.tif"))))["rmse"]


def share_within_two_uncertainties(height, uncertainty, truth):
    error = (height - truth)[INNER]
    ratio = np.abs(error - np.nanmedian(error)) / uncertainty[INNER]
    return np.mean(ratio[np.isfinite(ratio)] < 2)


def amplitude_kept(height, truth):
    wave = truth - truth.mean()
    return np.nansum(wave * (height - np.nanmean(height))) / np.sum(wave**2)


def report(name, stack, out):
    programs = commands(stack / "frames", out)
    ours = picture_error(stack, programs.pop("MetalFocus"), out)
    height, truth = read_image(out / "height.tif").copy(), read_image(stack / "height.tif")
    got = score(stack, read_image(out / "fused.tif"), height)
    within = share_within_two_uncertainties(height, read_image(out / "uncertainty.tif"), truth)
    peers = [f"{picture_error(stack, words, out):.1f}" for words in programs.values()]
    shares = got["height_off_by_2um"], got["height_coverage"], within
    heights = f"{got['height_rmse_um']:.3f}", *(f"{share:.2%}" for share in shares)
    row(name, f"{ours:.2f}", min(peers, key=float, default=""), *heights)
    if name == "waves":
        for wavelength_um, rows in WAVE_ROWS.items():
            kept = amplitude_kept(height[rows], truth[rows])
            print(f"Amplitude kept at {wavelength_um} µm: {kept:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--milled", nargs=2, metavar=("HEIGHT_MAP", "PIXEL_UM"))
    args = parser.parse_args()
    heights = "Height RMS, µm", "Off by 2 µm", "Measured", "Within 2 u"
    header("Scene", "Picture error", "Best peer's", *heights)
    for name, render in scenes(args.milled).items():
        stack = args.work / f"metal-{name}-{args.seed}"
        if not (stack / "height.tif").exists():
            write(stack, render(seed=args.seed))
        with tempfile.TemporaryDirectory() as out:
            report(name, stack, Path(out))


if __name__ == "__main__":
    main()
