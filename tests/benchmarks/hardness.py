"""Diagonals of simulated and real Vickers indents, and what is found where there is none.

The real pictures need METALFOCUS_DATA.
"""

import csv
import os
import time
from pathlib import Path

import cv2
import numpy as np

from fusion_core.files.images import read_image
from hardware.simulator.sections.indents import Indent, indented
from tests.support.hardness import indents_in

OTHER_SETS = (
    *("grains_nist", "grains_tbm", "layer_ebc", "metal_textures", "phases_uhcs"),
    *("tiles_dendrite", "neu_steel", "faces_orl", "pairs_grey", "stacks"),
)
PICTURES_A_SET = 10
MASK_SHORT_PX = 1  # its diagonals run between pixel centres; only the check of ± allows for it
SIDE_LIT = 0.1, 0.12, 0.15, 1.0


def simulated(count=100):
    """Each picture with its true diagonal."""
    random = np.random.default_rng(3)
    for seed in range(count):
        diagonal = np.exp(random.uniform(np.log(40), np.log(380)))
        indent = Indent(
            tuple(random.uniform(230, 270, 2)),
            diagonal,
            angle_deg=random.uniform(0, 90),
            unequal=random.uniform(-0.06, 0.06),
            bow=random.uniform(-0.06, 0.06),
            facets=SIDE_LIT if seed % 5 == 0 else (random.uniform(0.1, 0.55),) * 4,
            cross=0 if seed % 5 < 2 else random.uniform(0.2, 0.5),
            crack=0.3 * (seed % 3 == 0),
        )
        reflectance = indented((500, 500), [indent], pores=int(random.integers(40)), seed=seed)
        yield spoiled(255 * reflectance, random), diagonal


def spoiled(picture, random):
    """Darker, noisier, and saved as a JPEG."""
    noise = random.normal(0, random.uniform(0, 6), picture.shape)
    pixels = (picture * random.uniform(0.35, 1.1) + noise).clip(0, 255).astype(np.uint8)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))]
    return cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_UNCHANGED)


def real(data):
    with (data / "vickers/diagonals.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            diagonal = (float(row["mask_d1_px"]) + float(row["mask_d2_px"])) / 2
            yield read_image(data / "vickers" / row["file"]), diagonal


def copies(pictures, each=3):
    """Turned, rescaled and spoiled; every third has its greys reversed."""
    random = np.random.default_rng(2)
    for picture, diagonal in pictures:
        rows, columns = picture.shape[:2]
        for number in range(each):
            factor = random.uniform(0.7, 1.2) * min(1, 1280 / columns)
            side = round(factor * columns)
            turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), random.uniform(0, 360), factor)
            turn[:, 2] += (side - columns) / 2, (side - rows) / 2
            turned = cv2.warpAffine(picture, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
            yield spoiled(255 - turned if number % 3 == 2 else turned, random), diagonal * factor


def score(title, pictures, short_px=0):
    """Every measured indent counts, so a false one shows as a large error."""
    errors, covered, declined, seconds = [], 0, 0, []
    for picture, diagonal in pictures:
        start = time.process_time()
        indents = indents_in(picture)
        seconds.append(time.process_time() - start)
        declined += not indents
        for indent in indents:
            miss = (indent["d1_um"] + indent["d2_um"]) / 2 - diagonal
            errors.append(100 * abs(miss) / diagonal)
            covered += abs(miss - short_px) <= indent["d_u_um"]
    cells = len(seconds), declined, sum(error <= 4 for error in errors), covered
    spread = f"{np.median(errors):.1f} % | {max(errors):.1f} % | {max(seconds):.1f} s"
    print(f"| {title} | {' | '.join(map(str, cells))} | {spread} |")


def others(data):
    for name in OTHER_SETS:
        suffixes = ".png", ".jpg", ".pgm", ".tif"
        paths = sorted(path for path in (data / name).rglob("*") if path.suffix in suffixes)
        yield from paths[:: max(len(paths) // PICTURES_A_SET, 1)][:PICTURES_A_SET]


def main():
    print("| Pictures | Count | Declined | Within 4 % | Within ± | Median | Worst | Most CPU |")
    print("|---|---|---|---|---|---|---|---|")
    score("Simulated", simulated())
    data = Path(os.environ["METALFOCUS_DATA"])
    score("Real", real(data), MASK_SHORT_PX)
    score("Copies of the real", copies(real(data)), MASK_SHORT_PX)
    paths = list(others(data))
    mistaken = [str(path.relative_to(data)) for path in paths if indents_in(read_image(path))]
    print(f"Of {len(paths)} pictures with no indent, one was measured in: {mistaken}")


if __name__ == "__main__":
    main()
