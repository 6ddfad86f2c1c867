"""Grain size beside known answers, and what is declined. Needs METALFOCUS_DATA.

Arguments choose among: generated, steel, tinted, others, speed.
"""

import math
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from fusion_core.analysis.grains.counting import Intercepts
from fusion_core.imaging.morphology import nearest_known
from tests.support.grain_pictures import (
    GREY_LEVELS,
    TINTED,
    figures_of,
    findings_of,
    photographed,
    true_g,
)

SEEDS = (1, 2, 3)
SCENES = {  # the picture's shape, the mean intercept in pixels, and the generator's options
    "Lines, 10 px": ((240, 320), 10, {"line_px": 1, "specks": 0.1}),
    "Lines, 20 px": ((360, 480), 20, {}),
    "Lines, 50 px": ((600, 800), 50, {}),
    "Lines, 150 px": ((1200, 1600), 150, {"line_px": 5}),
    "Noise of 9 %": ((480, 640), 40, {"noise": 0.09}),
    "30 % not etched": ((480, 640), 40, {"gaps": 0.3}),
    "Stretched 2 to 1": ((480, 640), 35, {"stretch": 2}),
    "Lines and grey levels": ((480, 640), 35, {"spread": 0.25, "line_depth": 0.4}),
    "Grey levels": ((480, 640), 35, GREY_LEVELS),
    "Colours, 20 px": ((360, 480), 20, TINTED),
    "Colours, 70 px": ((600, 800), 70, TINTED),
}
# Random Voronoi cells have an area of (4 / pi)² intercepts squared, and G supposes 1.26.
BY_AREA = math.log2(1.26 / (4 / math.pi) ** 2)
STEEL_PIXEL_UM = 50 / 222
OTHERS = {  # few of these show grains
    "phases_uhcs": "*[0-9].png",
    "layer_ebc": "ebc?.png",
    "vickers": "v??.*",
    "metal_textures": "*_sem.png",
    "tiles_dendrite": "tiles/*c1.jpg",
    "neu_steel": "*/*0.jpg",
    "pairs_grey": "*_A.png",
    "faces_orl": "*/1.*",
    "stacks": "*/*0.[jp][pn]g",
}


def read(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)


def generated(_):
    for name, (shape, intercept_px, options) in SCENES.items():
        cells = []
        for seed in SEEDS:
            picture, truth = photographed(shape, intercept_px, seed=seed, **options)
            if found := figures_of(findings_of(picture)):
                g, elongation = found["G"], found["elongation"]
                cells.append(
                    f"{g.value - true_g(truth):+.2f} ± {g.uncertainty:.2f}, "
                    f"planimetric {found['G_planimetric'].value - true_g(truth) - BY_AREA:+.2f}, "
                    f"elongation {elongation.value:.2f}"
                )
            else:
                cells.append("declined")
        print(name, *cells, sep=" | ")


def steel(data):
    picture = read(data / "grains_nist" / "steel.png")
    noise = np.random.default_rng(0).normal(0, 4, picture.shape[:2])[..., None]
    copies = {
        "As it is": picture,
        "Half the size": cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        "Three times the size": cv2.resize(picture, None, fx=3, fy=3),
        "Turned": np.rot90(picture).copy(),
        "Inverted": 255 - picture,
        "JPEG of quality 40": cv2.imdecode(
            cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], cv2.IMREAD_COLOR
        ),
        "Half as bright, with noise": np.uint8((picture / 2 + noise).clip(0, 255)),
        "Blurred by 2 pixels": cv2.GaussianBlur(picture, (0, 0), 2),
    }
    for name, copy in copies.items():
        findings = findings_of(copy, STEEL_PIXEL_UM * math.sqrt(picture.size / copy.size))
        both = [f"{each.value:.2f} ± {each.uncertainty:.2f}" for each in findings.figures[:3:2]]
        print(name, *both, findings.refusal, sep=" | ")


def tinted(data):
    paths = sorted((data / "grains_tbm" / "train").glob("*[0-9].png"))
    for name, half in (("Chosen on", paths[::2]), ("Held out", paths[1::2])):
        rows = []
        for path in half:
            inside = read(path.with_stem(f"{path.stem}_mask"))[..., 0] < 128
            grains = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)[1]
            truth = Intercepts.of([nearest_known(grains, inside)]).mean_px
            if found := figures_of(findings_of(read(path))).get("intercept_um"):
                rows.append((found.value, found.uncertainty, truth))
        values, uncertainties, truths = np.transpose(rows)
        print(
            f"{name}: {len(rows)} of {len(half)} measured; {values.mean():.1f} px beside "
            f"{truths.mean():.1f} ({values.mean() / truths.mean() - 1:+.1%}); one crop is off by "
            f"{np.median(np.abs(values / truths - 1)):.0%} at the median; "
            f"{np.sum(np.abs(values - truths) <= uncertainties)} are within their ±"
        )


def others(data):
    for name, pattern in OTHERS.items():
        paths = sorted((data / name).glob(pattern))
        taken = [path.name for path in paths if not findings_of(read(path)).refusal]
        print(f"{name}: {len(paths) - len(taken)} of {len(paths)} declined", *taken)


def speed(_):
    findings_of(photographed((120, 160), 20)[0])  # loads the libraries
    for intercept_px, options in ((20, {}), (50, {}), (120, {"line_px": 5}), (50, TINTED)):
        picture, truth = photographed((1944, 2592), intercept_px, **options)
        start = time.process_time()
        error = figures_of(findings_of(picture))["G"].value - true_g(truth)
        print(f"{intercept_px} px {options}: {time.process_time() - start:.1f} s, G {error:+.2f}")


if __name__ == "__main__":
    for check in (generated, steel, tinted, others, speed):
        if check.__name__ in sys.argv or len(sys.argv) == 1:
            check(Path(os.environ["METALFOCUS_DATA"]))
