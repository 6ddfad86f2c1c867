"""What the search of a whole field finds, names and marks in error. Needs METALFOCUS_DATA."""

import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.features.classifier import UNKNOWN
from fusion_core.features.library import list_examples
from fusion_core.files.images import read_image, write_image
from fusion_core.imaging.pixels import luminance
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from tests.benchmarks.defects import number_of
from tests.support import flaws

SHAPE, FIELDS = (1000, 1250), 5
NEU_PX, FEATHER_PX = 200, 6


def search(picture, library, memo=None):
    choices = Choices().with_settings("defects", {"library": library})
    return analyse("defects", Field(picture, Calibration()), choices, memo=memo).findings


def outcomes(findings, kinds, boxes):
    """Each defect is judged by the largest mark in its square. Marks in no square are false."""
    rows = findings.tables[0].rows
    for kind, box in zip(kinds, boxes, strict=True):
        inside = [row for row in rows if _lies_in(row.place, box)]
        rows = [row for row in rows if row not in inside]
        name = inside[0].values[1] if inside else "missed"
        yield "right" if name == kind else name if name in ("missed", UNKNOWN) else "wrong"
    yield from ["false"] * len(rows)


def _lies_in(place, box):
    return box.top <= place[0] < box.bottom and box.left <= place[1] < box.right


def report(title, library, fields):
    counts, memo = Counter(), Memo()
    for picture, kinds, boxes in fields:
        counts.update(outcomes(search(picture, library, memo), kinds, boxes))
    cells = (counts[each] for each in ("right", UNKNOWN, "wrong", "missed", "false"))
    print(f"| {title} | {' | '.join(map(str, cells))} |", flush=True)


def simulated(kinds, surface=flaws.ground, shape=SHAPE):
    for seed in range(FIELDS):
        picture, boxes = flaws.flawed_field(seed, shape, kinds, surface)
        yield picture, kinds, boxes


def cut_from(picture):
    """A surface that is taken from a real picture."""
    grey = luminance(picture).astype(np.float32)

    def surface(rng, shape):
        top, left = rng.integers(np.subtract(grey.shape, shape) + 1)
        return grey[top : top + shape[0], left : left + shape[1]] * (130 / grey.mean())

    return surface


def composed(examples):
    """Pictures of every class, blended into simulated metal of their brightness."""
    edge = np.minimum(np.minimum(np.arange(NEU_PX), np.arange(NEU_PX)[::-1]) / FEATHER_PX, 1)
    blend, rng = np.outer(edge, edge), np.random.default_rng(0)
    for chosen in np.array_split(rng.permutation(len(examples)), len(examples) // 6):
        picture, boxes = flaws.ground(rng, SHAPE), flaws.scattered(rng, SHAPE, len(chosen), NEU_PX)
        for index, box in zip(chosen, boxes, strict=True):
            grey = luminance(read_image(examples[index].path))
            picture[box.slices] += blend * (grey * (130 / grey.mean()) - picture[box.slices])
        yield flaws.lit_unevenly(picture), [examples[index].label for index in chosen], boxes


def copied(examples, folder, repeats=1):
    for label, path in examples:
        for turn in range(repeats):
            target = folder / label / f"{turn}-{path.name}"
            target.parent.mkdir(parents=True, exist_ok=True)
            if turn:
                write_image(target.with_suffix(".png"), cv2.flip(read_image(path), 0)[5:])
            else:
                shutil.copy(path, target)
    return folder


def add_sound(library):
    rng = np.random.default_rng(5)
    for number in range(10):
        crop = flaws.eight_bits(flaws.ground(rng, (NEU_PX, NEU_PX)))
        write_image(library / "sound" / f"{number}.png", crop)
    return library


def timed(title, work):
    start = time.process_time()
    work()
    print(f"{title}: {time.process_time() - start:.1f} s of CPU", flush=True)


def main():
    data = Path(os.environ["METALFOCUS_DATA"])
    neu = list_examples(data / "neu_steel")
    print("| Fields | Named right | Unknown | Named wrongly | Missed | False marks |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, kinds = Path(scratch), flaws.TAUGHT * 4
        library = flaws.write_flaws(folder / "flaws", 8)
        report("Simulated", library, simulated(kinds))
        report("Simulated, kinds not in the library", library, simulated(("crack", "spatter") * 3))
        report("Simulated, no defect", library, simulated(()))
        report("With a sound class", flaws.write_flaws(library, 8, ["sound"]), simulated(kinds))
        for path in sorted((data / "metal_textures").glob("*.png")):
            surface = cut_from(read_image(path))
            library = flaws.write_flaws(folder / path.stem, 8, surface=surface)
            report(f"On {path.stem}", library, simulated(flaws.TAUGHT, surface, (400, 400)))
        library = copied([each for each in neu if number_of(each) <= 40], folder / "neu")
        held_out = [each for each in neu if number_of(each) > 60 and number_of(each) % 4 == 0]
        report("NEU pictures on simulated metal", library, composed(held_out))
        report("With a sound class", add_sound(library), composed(held_out))

        library, memo = copied(neu[:500], folder / "large", repeats=2), Memo()
        first, second = (flaws.flawed_field(seed, (2048, 2448), kinds)[0] for seed in (0, 1))
        timed("\n5 megapixels, learning 1,000 examples", lambda: search(first, library, memo))
        timed("The next field", lambda: search(second, library, memo))
        copied(neu[-1:], library)
        timed("After an example is added", lambda: search(second, library, memo))


if __name__ == "__main__":
    main()
