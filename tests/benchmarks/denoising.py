"""Sparse-code denoising beside the Wiener filter and non-local means. Needs METALFOCUS_DATA."""

import os
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.signal import wiener

from fusion_core.features.basis import cosine_basis
from fusion_core.features.denoise import denoise
from fusion_core.features.scenes import scene
from fusion_core.files.images import read_image


def psnr(image, truth):
    return 10 * np.log10(255**2 / np.mean((image.astype(float) - truth) ** 2))


def with_noise(image, sigma, rng):
    return np.clip(np.rint(image + rng.normal(0, sigma, image.shape)), 0, 255).astype(np.uint8)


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
        "Ours": psnr(denoise(noisy), truth),
        "Ours, σ given": psnr(denoise(noisy, sigma), truth),
    }


def main():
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

    grey = with_noise(255 * scene(rng, 1472), 10, rng)
    colour = with_noise(np.dstack([grey] * 3), 10, rng)
    print("\n| Denoise 1472² | Seconds | CPU seconds |\n|---|---|---|")
    for name, picture in (("Grey", grey), ("RGB", colour)):
        wall, cpu = time.perf_counter(), time.process_time()
        denoise(picture)
        print(f"| {name} | {time.perf_counter() - wall:.2f} | {time.process_time() - cpu:.2f} |")


if __name__ == "__main__":
    main()
