"""`surface` on real stacks, which have no truth: contrast kept, and heights from half the frames.

python -m tests.benchmarks.real_stacks FOLDER_OF_STACKS
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from fusion_core import fuse, read_stack
from fusion_core.fusion import Fusion
from fusion_core.imaging.pixels import luminance
from fusion_core.model.result import Recipe


def contrast(picture):
    """RMS of a difference of Gaussians, over a 12 x 9 grid."""
    grey = luminance(picture).astype(np.float32)
    band = cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.sqrt(cv2.resize(band**2, (12, 9), interpolation=cv2.INTER_AREA))


def contrast_kept(fusion):
    """The share of regions with 90 % of the contrast of their sharpest source frame.

    First among the more textured half, then among all but the nearly blank.
    """
    fused = contrast(fusion.result(Recipe()).image)
    kept = [k for k in range(len(fusion.stack)) if k not in fusion.survey().rejected_frames]
    best = np.max([contrast(fusion.source(k)) for k in kept], axis=0)
    return [np.mean((fused >= 0.9 * best)[best > least * np.median(best)]) for least in (1, 0.25)]


def odd_against_even(fusion):
    """The difference in frames between the heights from odd and from even frames."""
    survey = fusion.survey()
    whole, halves = survey.frames.stack, []
    for first in (0, 1):
        indices = range(first, len(whole), 2)
        height = fuse(whole.only(indices)).height
        if survey.frames.motion is not None:  # each half has its own middle frame
            matrix = survey.frames.motion[indices[len(indices) // 2]]
            flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            height = cv2.warpAffine(height, matrix, height.shape[::-1], None, flags, 0, np.nan)
        halves.append(height)
    return np.abs(halves[0] - halves[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stacks", type=Path)
    print("| Stack | Frames | Contrast kept | Height measured ", end="")
    print("| In both halves | Median difference | Within one frame |\n" + "|---" * 7 + "|")
    for folder in sorted(path for path in parser.parse_args().stacks.iterdir() if path.is_dir()):
        fusion = Fusion(read_stack(folder))
        kept, apart = contrast_kept(fusion), odd_against_even(fusion)
        both = apart[np.isfinite(apart)]
        print(
            f"| {folder.name} | {len(fusion.stack)} | {kept[0]:.0%}, {kept[1]:.0%} "
            f"| {np.mean(fusion.survey().cells.confidence > 0):.0%} | {both.size / apart.size:.0%} "
            f"| {np.median(both):.2f} frames | {np.mean(both <= 1):.1%} |"
        )


if __name__ == "__main__":
    main()
