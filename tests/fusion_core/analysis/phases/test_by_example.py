import json

import cv2
import numpy as np
import pytest

from app.cli import main
from fusion_core import InputError
from fusion_core.analysis.phases.networks import Networks
from fusion_core.files.images import write_image
from fusion_core.methods.contract import Memo
from fusion_core.model.progress import silent
from hardware.simulator.sections.phases import islands, pictured, textured
from tests.support.phases import doubts, fractions, measured, shares

SHAPE = 160, 200

pytestmark = pytest.mark.usefixtures("quick_learning")


@pytest.fixture
def quick_learning(monkeypatch):
    monkeypatch.setattr("fusion_core.analysis.phases.by_example.POINTS", 3000)


def section(share, seed):
    labels = islands(SHAPE, [share], 70, seed)
    return pictured(textured(labels, (0.7, 2), seed), 0.4, seed=seed), labels


def teach(folder, count=1, pixel_um=None):
    for seed in range(count):
        picture, labels = section(0.5, seed)
        write_image(folder / f"{seed}.png", picture, pixel_um)
        write_image(folder / f"{seed}_label.png", labels)
    return folder


def test_textures_are_learned_and_found_on_another_specimen_at_any_known_scale(tmp_path):
    folder, memo = teach(tmp_path, pixel_um=1), Memo()
    picture, labels = section(0.3, 9)
    found = measured(picture // 2, memo, examples=folder)
    assert (np.abs(fractions(found) - shares(labels)) < np.minimum(doubts(found), 0.07)).all()
    assert "could not be measured" in found.cautions[0]
    enlarged = measured(cv2.resize(picture, None, fx=3, fy=3), memo, 1 / 3, examples=folder)
    assert fractions(enlarged) == pytest.approx(shares(labels), abs=0.06)
    stripes = pictured(0.5 + 0.15 * np.sin(np.indices(SHAPE)[1]))
    for unlike in (stripes, picture // 8 + 120):
        assert "unlike the examples" in measured(unlike, memo, examples=folder).refusal
    noise = pictured(np.full(SHAPE, 0.5), noise=0.1)
    assert "only noise" in measured(noise, memo, examples=folder).refusal


@pytest.mark.slow
def test_learning_is_seeded_is_checked_on_whole_examples_and_follows_the_folder(tmp_path):
    folder, memo, (picture, _) = teach(tmp_path, 4), Memo(), section(0.3, 9)
    found = measured(picture, memo, examples=folder)
    assert not found.cautions and (doubts(found) < 0.15).all()
    assert (measured(picture, examples=folder).area.mask == found.area.mask).all()
    (folder / "3_label.png").unlink()
    assert measured(picture, memo, examples=folder).cautions


def test_a_rare_phase_that_is_never_the_likeliest_still_gets_its_share():
    random = np.random.default_rng(0)
    phases = np.uint8(random.random(4000) < 0.2)
    table = np.float32(random.normal(size=(4000, 2)) + 0.5 * phases[:, None])
    networks = Networks.trained([(table, phases)], [[]], 2, silent)
    assert networks.chances(table).argmax(axis=1).mean() == pytest.approx(0.2, abs=0.04)


def test_what_cannot_be_learned_from_is_named(tmp_path, monkeypatch):
    picture, labels = section(0.5, 0)
    assert measured(picture, learn=True, phase_1="9,9 @9").wanted == "phase_2"
    with pytest.raises(InputError, match="has no example"):
        measured(picture, examples=tmp_path)
    write_image(teach(tmp_path) / "0_label.png", labels[1:])
    with pytest.raises(InputError, match="must have the size"):
        measured(picture, examples=tmp_path)
    write_image(tmp_path / "0_label.png", 0 * labels)
    with pytest.raises(InputError, match="at least two phases"):
        measured(picture, examples=tmp_path)
    monkeypatch.setattr("fusion_core.analysis.phases.lessons.MAX_MEGAPIXELS", 0.01)
    with pytest.raises(InputError, match="megapixels in all"):
        measured(picture, examples=tmp_path)


def test_the_command_lists_the_fractions_and_counts_a_missing_phase_as_none(tmp_path, capsys):
    for name, (parts, greys) in {
        "a": ([0.2], np.array([0.5, 0.8])),
        "b": ([0.3], np.array([0.5, 0.8])),
        "c": ([0.1, 0.3], np.array([0.2, 0.5, 0.8])),
    }.items():
        write_image(tmp_path / f"{name}.png", pictured(greys[islands(SHAPE, parts, 30)]))

    def printed(names):
        assert main(["analyse", "phases", *(str(tmp_path / f"{n}.png") for n in names)]) == 0
        return json.loads(capsys.readouterr().out)

    alike, unlike = printed("ab"), printed("ac")["summary"]
    assert alike["fields"][0]["fractions"] == pytest.approx([0.2, 0.8], abs=0.005)
    pooled = alike["summary"]["fractions"]
    assert pooled["mean"] == pytest.approx([0.25, 0.75], abs=0.005)
    assert pooled["ci95"][0][1] > 0.3 and pooled["n"] == 2
    assert unlike["fractions"]["mean"] == pytest.approx([0.05, 0.25, 0.7], abs=0.005)
    assert unlike["phase_1_of_3_particles"]["n"] == 2
