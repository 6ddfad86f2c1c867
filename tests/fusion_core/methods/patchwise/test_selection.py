import numpy as np
import pytest

from fusion_core.methods.contract import Memo
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.methods.patchwise.selection import CoarseToFineSelector
from fusion_core.model.progress import silent
from fusion_core.model.region import Region
from tests.support.focus_scenes import ArrayFrames, rms, run, slope


@pytest.mark.parametrize("name", ["sift-lrr", "sr"])
def test_the_shortlist_gives_nearly_the_picture_of_coding_every_frame(name):
    frames, memo = slope((90, 200), 12, blur_per_frame=0.7)[1], Memo()
    short, full = (run(name, frames, memo=memo, shortlist=on) for on in (True, False))
    assert rms(short.image - full.image) < 0.3
    if name == "sift-lrr":
        assert np.mean(short.extras["winner"] == full.extras["winner"]) > 0.99


def test_the_shortlist_codes_few_patches_and_keeps_winners_and_entropy():
    frames = ArrayFrames(slope((120, 400), 40, blur_per_frame=0.7)[1])
    grid, coded = PatchGrid(frames.shape, 16, 2), []

    def scorer(index, cut):
        coded.append(len(cut))
        return cut.std(axis=1), cut.std(axis=1)

    def select(shortlist):
        coded.clear()
        selector = CoarseToFineSelector(frames, grid, scorer, shortlist)
        return selector.select(Region.whole(grid.shape), Memo(), (), silent), sum(coded)

    (short, short_cost), (full, full_cost) = select(True), select(False)
    assert short_cost < full_cost / 5
    assert np.mean(short.winner == full.winner) > 0.99
    assert np.abs(short.entropy - full.entropy).mean() < 0.02 * full.entropy.max()
