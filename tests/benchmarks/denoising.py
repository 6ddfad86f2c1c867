"""Sparse-code denoising: beside other filters, beside its own input, and its speed.

The first two need METALFOCUS_DATA.
"""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.signal import wiener
from threadpoolctl import threadpool_limits

from fusion_core.features.basis import cosine_basis
from fusion_core.features.denoise import denoise
from fusion_core.features.scenes import scene
from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import Levels

ADDED = 0.5, 1, 2, 3, 5, 7, 10, 25, 50  # grey levels of 255
KINDS = {
    "Four micrographs": ("metal_textures/*.png", 4),
    "SEM, dense texture": ("phases_uhcs/uhcs????.png", 4),
    "Indents, with glare": ("vickers/v??.png", 3),
    "Photographs": ("pairs_grey/*_A.png", 3),
    "Grey JPEG": ("tiles_dendrite/tiles/*.jpg", 1),
    "Steel strip, JPEG": ("neu_steel/*/*_10.jpg", 3),
    "Colour micrographs": ("grains_tbm/train/*[0-9].*", 1),
    "Colour camera": ("stacks/[fp]*/*004.*", 2),
    "16 bits": ("tiff_files/[lm]*16*.tif", 2),
    "A noisy 16-bit frame": ("tiff_files/ome_single_plane_16bit.ome.tif", 1),
}


def psnr(image, truth):
    return 10 * np.log10(255**2 / np.mean((image.astype(float) - truth) ** 2))


def with_noise(image, sigma, rng, dtype=np.uint8):
    noisy = np.rint(image + rng.normal(0, sigma, image.shape))
    return np.clip(noisy, 0, np.iinfo(dtype).max).astype(dtype)


def best_wiener(noisy, truth, sigma):
    """At the window and noise setting that score best against the truth."""
    grey = noisy.astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        tries = [wiener(grey, side, noise) for side in (3, 5, 7, 9) for noise in (None, sigma**2)]
    return np.nanmax([psnr(attempt, truth) for attempt in tries])


def scores(truth, sigma, rng):
    noisy = with_noise(truth, sigma, rng)
    means = (cv2.fastNlMeansDenoising(noisy, h=h * sigma) for h in (0.6, 0.8, 1.0, 1.2))
    return {
        "Noisy": psnr(noisy, truth),
        "Wiener": best_wiener(noisy, truth, sigma),
        "Non-local means": max(psnr(attempt, truth) for attempt in means),
        "Ours, plain DCT": psnr(denoise(noisy, basis=cosine_basis()), truth),
        "Ours, one pass": psnr(denoise(noisy, one_pass=True), truth),
        "Ours": psnr(denoise(noisy), truth),
        "Ours, σ given": psnr(denoise(noisy, sigma), truth),
    }


def rivals():
    rng = np.random.default_rng(0)
    paths = sorted(Path(os.environ["METALFOCUS_DATA"], "metal_textures").glob("*.png"))
    rows = []
    for sigma in (10, 25):
        found = {path.stem: scores(read_image(path), sigma, rng) for path in paths}
        columns = list(found[paths[0].stem])
        table = {name: list(row.values()) for name, row in found.items()}
        table["**Mean**"] = np.mean(list(table.values()), axis=0)
        rows += [[str(sigma), name, *(f"{x:.2f}" for x in row)] for name, row in table.items()]
    for row in (["σ", "Picture", *columns], ["---"] * (len(columns) + 2), *rows):
        print(f"| {' | '.join(row)} |")


def real_pictures():
    """By kind; the middle 256 x 256 pixels of each, but the four micrographs whole."""
    for kind, (pattern, count) in KINDS.items():
        paths = sorted(Path(os.environ["METALFOCUS_DATA"]).glob(pattern))
        step = len(paths) // count
        for path in paths[step // 2 :: step][:count]:
            image = read_image(path)
            if kind != "Four micrographs":
                top, left = (max(side - 256, 0) // 2 for side in image.shape[:2])
                image = image[top : top + 256, left : left + 256]
            yield kind, image


def harm():
    rng, gains = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    for kind, truth in real_pictures():
        level = (Levels.of(truth).white - Levels.of(truth).black) / 255
        gains[kind, "estimated"][0].append(np.mean(denoise(truth) != truth))
        for sigma in ADDED:
            noisy = with_noise(truth, sigma * level, rng, truth.dtype)
            for how, given in (("estimated", None), ("given", sigma * level)):
                gain = psnr(denoise(noisy, given), truth) - psnr(noisy, truth)
                gains[kind, how][sigma].append(gain)
    print(f"\n| Least gain, dB | σ | Clean: changed | {' | '.join(map(str, ADDED))} |")
    for (kind, how), found in gains.items():
        least = " | ".join(f"{min(found[sigma]):.3f}" for sigma in ADDED)
        print(f"| {kind} | {how} | {max(found[0], default=0):.0%} | {least} |")


def speed():
    rng = np.random.default_rng(0)
    grey = with_noise(255 * scene(rng, 1472), 10, rng)
    colour = with_noise(np.dstack([grey] * 3), 10, rng)
    print("\n| Denoise 1472² | Seconds | CPU seconds |\n|---|---|---|")
    for name, picture in (("Grey", grey), ("RGB", colour)):
        wall, cpu = time.perf_counter(), time.process_time()
        denoise(picture)
        print(f"| {name} | {time.perf_counter() - wall:.2f} | {time.process_time() - cpu:.2f} |")


if __name__ == "__main__":
    runs = {"rivals": rivals, "harm": harm, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", choices=runs)
    with threadpool_limits(1, "blas"):  # as the commands and the window do
        for name in parser.parse_args().runs or runs:
            runs[name]()
