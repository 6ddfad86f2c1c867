"""Layer thickness against NASA's masks and generated coatings: the figures of docs/layer.md."""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np

from fusion_core.files.images import read_image
from hardware.simulator.sections.layer import coating
from tests.support.layers import photographed, thickness_of

DATA = Path(os.environ.get("METALFOCUS_DATA", "."))


def scaled(factor):
    def change(picture, mask, rng):
        how = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        size = {"dsize": None, "fx": factor, "fy": factor}
        mask = cv2.resize(mask, **size, interpolation=cv2.INTER_NEAREST)
        return cv2.resize(picture, **size, interpolation=how), mask, factor

    return change


def turned(picture, mask, rng):
    """By any angle, on a black ground."""
    matrix = cv2.getRotationMatrix2D((512, 512), rng.uniform(0, 360), 1)
    matrix[:, 2] += 50
    return *(cv2.warpAffine(each, matrix, (1124, 1124)) for each in (picture, mask)), 1


def retouched(change):
    return lambda picture, mask, rng: (np.uint8(np.clip(change(picture, rng), 0, 255)), mask, 1)


def jpeg(picture, rng):
    return cv2.imdecode(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 60))[1], 0)


def thinned(picture, mask, rng):
    """With the middle half of the layer cut out of each column."""
    cut = round(mask.sum(axis=0).mean() / 2)
    middle = np.arange(len(mask)) @ mask / mask.sum(axis=0)
    seam = np.polyval(np.polyfit(np.arange(len(middle)), middle, 4), np.arange(len(middle)))
    share = np.clip((np.arange(len(mask) - cut)[:, None] - seam + cut / 2) / 12 + 0.5, 0, 1)
    picture, thin = (each[:-cut] * (1 - share) + each[cut:] * share for each in (picture, mask))
    return np.uint8(picture), np.uint8(thin > 0.5), thin.sum() / mask.sum()


def widened(picture, mask, rng):
    """As at half the magnification: the field and its mirror image, on more substrate."""
    wide = (np.pad(each, ((0, 60), (0, 1024)), "symmetric") for each in (picture, mask))
    return scaled(0.5)(*wide, rng)


COPIES = {
    "as published": retouched(lambda picture, rng: picture),
    "half size": scaled(0.5),
    "5 megapixels": scaled(2.2),
    "turned": turned,
    "thinned": thinned,
    "widened": widened,
    "noise of 8 levels": retouched(lambda picture, rng: rng.normal(picture, 8)),
    "dark and inverted": retouched(lambda picture, rng: (255 - picture) * 0.4),
    "JPEG 60": retouched(jpeg),
}


def real(clicks, rng):
    """Each case is its group, picture, click and true thickness."""
    for name, change in COPIES.items():
        for path in sorted((DATA / "layer_ebc").glob("ebc?.png")):
            label = np.uint8(read_image(path.with_stem(f"{path.stem}_label")) > 0)
            for _ in range(clicks):
                picture, mask, factor = change(read_image(path), label, rng)
                click = rng.choice(np.argwhere(cv2.erode(mask, np.ones((9, 9)))))
                yield f"{name}, {path.stem}", picture, click, factor * label.sum(axis=0).mean()


def generated(clicks, rng):
    for kind in ("straight", "wavy", "wire", "thin"):
        for _ in range(4 * clicks):
            thickness = rng.uniform(7, 15) if kind == "thin" else np.exp(rng.uniform(3, 5))
            greys = rng.permutation([0.25, 0.5, 0.8])
            if rng.random() < 0.3:
                greys[2] = greys[0]
            reflectance, distance = coating(
                (900, 1200),
                thickness,
                greys=tuple(greys),
                degrees=rng.uniform(0, 180),
                wave_px=rng.uniform(10, 35) * (kind in ("wavy", "thin")),
                radius_px=rng.uniform(200, 480) * (kind == "wire"),
                porosity=rng.uniform(0, 0.08),
                seed=rng.integers(1000),
            )
            click = rng.choice(np.argwhere(np.abs(distance) < 0.4 * thickness))
            yield kind, photographed(reflectance, noise=0.03, shading=0.2), click, thickness


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=("real", "generated"))
    parser.add_argument("--clicks", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    cases = real if options.cases == "real" else generated
    groups = {}
    for group, picture, click, truth in cases(options.clicks, np.random.default_rng(options.seed)):
        start = time.process_time()
        mean = thickness_of(picture, click)
        error, stated = (mean.value - truth, mean.uncertainty) if mean else (np.nan, np.nan)
        row = 100 * error / truth, abs(error) <= stated, time.process_time() - start
        groups.setdefault(group, []).append(row)
    for group, rows in groups.items():
        errors, covered, seconds = np.transpose(rows)
        print(
            f"{group:26} {np.isnan(errors).sum()} of {len(rows)} declined, "
            f"{covered.sum():.0f} within their uncertainty, {np.median(seconds):.1f} CPU s; "
            f"errors in %: {' '.join(f'{each:+.1f}' for each in np.sort(errors))}"
        )


if __name__ == "__main__":
    main()
