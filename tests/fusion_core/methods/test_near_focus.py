from dataclasses import replace

import numpy as np
import pytest

from fusion_core.fusion import Fusion
from fusion_core.methods import near_focus, sr
from fusion_core.methods.near_focus import LAYERS, NearFocusFrames
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack
from tests.support import optics
from tests.support.focus_scenes import run, slope
from tests.support.stacks import rms


def picture(fusion, method, **settings):
    recipe = Recipe(method, settings, align=False)
    return fusion.crop(recipe, Region.whole(fusion.stack.shape)).image


@pytest.fixture(scope="module")
def painted():
    return Fusion(Stack.of(slope((90, 200, 3), 12)[1]))


def test_bare_metal_is_taken_in_focus_unless_that_is_turned_off():
    metal = optics.mirror()
    fusion = Fusion(Stack.of(metal.frames))
    assert rms(picture(fusion, "dwt") - metal.truth) < 3
    assert rms(picture(fusion, "dwt", near_focus=False) - metal.truth) > 10


def test_on_paint_the_layers_hold_the_very_frames_around_focus(painted, monkeypatch):
    monkeypatch.setattr(near_focus, "TILE_PX", 64)
    survey, region = painted.survey(align=False), Region(10, 50, 80, 190)
    layers, (rows, columns) = NearFocusFrames(survey), np.indices(region.shape)
    frames = np.array([survey.frames.read(index, region) for index in range(12)])
    numbers = [layers.frame_numbers(np.full(region.shape, n), region) for n in range(LAYERS)]
    for layer, number in enumerate(numbers):
        near = np.abs(number - survey.sharpest(region)) <= 2
        own = frames[number, rows, columns]
        np.testing.assert_array_equal(layers.read(layer, region)[near], own[near])
    middle = np.rint(survey.sharpest(region)).clip(2, 9)
    assert (np.sort(numbers, axis=0) == middle + np.arange(-2, 3)[:, None, None]).all()


def test_a_layer_changes_frame_without_a_seam():
    survey = Fusion(Stack.of(slope((40, 220), 12)[1])).survey(align=False)
    plain = Stack.of(np.arange(12, dtype=np.float32)[:, None, None] * np.ones((40, 220), "f4"))
    survey = replace(survey, frames=replace(survey.frames, stack=plain))
    survey.picture_position[:] = np.linspace(0, 11, 220)
    line = NearFocusFrames(survey).read(0)[20]
    assert np.abs(np.diff(line)).max() < 0.1 * np.ptp(line)


def test_on_paint_the_methods_own_rule_makes_up_for_a_wrong_height():
    sharp, frames = slope((90, 200), 12)
    fusion = Fusion(Stack.of(frames))
    fusion.survey(align=False).picture_position[:] += 1
    assert rms(picture(fusion, "gff") - sharp) < 0.3 * rms(picture(fusion, "surface") - sharp)


def test_a_short_stack_is_fused_from_its_own_frames():
    fusion = Fusion(Stack.of(slope((40, 60), LAYERS - 1)[1]))
    prepared = fusion.survey(align=False).frames
    as_published = run("dwt", [prepared.read(index) for index in range(len(prepared))]).image
    expected = prepared.levels.from_unit(as_published, np.dtype(np.float32))
    np.testing.assert_array_equal(picture(fusion, "dwt"), expected)


def test_among_the_layers_sr_codes_few_patches_for_nearly_the_same_picture(monkeypatch):
    sharp, frames = slope((60, 200), 8)
    fusion, coded, pursuit = Fusion(Stack.of(frames)), [], sr.matching_pursuit

    def counted(signals, *settings):
        coded.append(len(signals))
        return pursuit(signals, *settings)

    monkeypatch.setattr(sr, "matching_pursuit", counted)
    short, short_cost = picture(fusion, "sr"), sum(coded)
    full, full_cost = picture(fusion, "sr", shortlist=False), sum(coded) - short_cost
    assert short_cost < full_cost / 5
    assert rms(short - sharp) < 1.1 * rms(full - sharp)
