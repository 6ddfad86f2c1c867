"""The fast solver, held against the textbook one."""

import numpy as np
import pytest

from fusion_core.imaging import patches
from fusion_core.methods import get_method
from fusion_core.methods.sift_lrr import ksvd, lowrank
from fusion_core.methods.sift_lrr.dictionary import Dictionary
from fusion_core.model.parameters import settle
from tests.support.focus_scenes import slope

DEFAULTS = settle(get_method("sift-lrr").parameters, {})
ROUNDS = DEFAULTS["solver_rounds"]


def textbook(data, dictionary, balance, growth):
    """Inexact ALM (Liu et al. 2013, algorithm 1), with patches as columns. Returns W."""
    codes = np.zeros((dictionary.shape[1], data.shape[1]))
    errors, fit_price, copy_price = np.zeros_like(data), np.zeros_like(data), np.zeros_like(codes)
    inverse = np.linalg.inv(dictionary.T @ dictionary + np.eye(len(codes)))
    penalty = 1e-2
    while True:
        left, values, right = np.linalg.svd(codes + copy_price / penalty, full_matrices=False)
        copy = left * np.maximum(values - 1 / penalty, 0) @ right
        prices = (dictionary.T @ fit_price - copy_price) / penalty
        codes = inverse @ (dictionary.T @ (data - errors) + copy + prices)
        missed = data - dictionary @ codes
        errors = missed + fit_price / penalty
        errors *= np.maximum(1 - balance / penalty / np.linalg.norm(errors, axis=0), 0)
        fit_price += penalty * (missed - errors)
        copy_price += penalty * (codes - copy)
        penalty *= growth
        if max(np.abs(missed - errors).max(), np.abs(codes - copy).max()) < 1e-8:
            return codes


def problem(shape, size, atom_count):
    signals = patches.cut(slope(shape, 2)[1][0], size, 2).reshape(-1, size * size)
    return signals, ksvd.learn(signals, atom_count, 3, 3, np.random.default_rng(0), lambda: None)


def objective(signals, atoms, codes, balance):
    codes = codes.astype(np.float64)
    errors = np.linalg.norm(signals - codes @ atoms, axis=1)
    return np.linalg.norm(codes, "nuc") + balance * errors.sum()


def solved(signals, atoms, balance, rounds, sample=None):
    drawn = signals if sample is None else signals[sample]
    return lowrank.solve(drawn, atoms, balance, len(signals), rounds, lambda: None)(signals)


def objective_over_textbook(shape, size, atom_count, balance, rounds):
    signals, atoms = problem(shape, size, atom_count)
    plain = textbook(signals.T.astype(float), atoms.T.astype(float), balance, 1.1).T
    fast = solved(signals, atoms, balance, rounds)
    return objective(signals, atoms, fast, balance) / objective(signals, atoms, plain, balance)


@pytest.mark.slow
@pytest.mark.parametrize(
    "size, atom_count, balance", [(6, 24, 4.5), (6, 48, 4.5), (6, 36, 50), (16, 256, 4.5)]
)
def test_it_reaches_the_objective_of_the_textbook_solver(size, atom_count, balance):
    shape = (size + 34, size + 38)
    assert objective_over_textbook(shape, size, atom_count, balance, ROUNDS) <= 1


@pytest.mark.parametrize("rounds, excess", [(ROUNDS, 0.005), (20, 0.001)])
def test_at_a_small_lambda_it_comes_close_to_it(rounds, excess):
    assert objective_over_textbook((40, 44), 6, 36, 0.5, rounds) < 1 + excess


@pytest.mark.slow
def test_a_sample_of_patches_solves_for_all_within_half_a_percent():
    signals, atoms = problem((230, 230), 16, 256)
    sample = np.random.default_rng(0).choice(len(signals), DEFAULTS["solver_patches"], False)
    sampled, full = (
        objective(signals, atoms, solved(signals, atoms, 4.5, ROUNDS, rows), 4.5)
        for rows in (sample, None)
    )
    assert sampled < 1.005 * full


def test_solving_in_the_span_of_few_atoms_gives_the_same_codes():
    signals, atoms = problem((60, 60), 8, 32)
    compact = Dictionary(atoms, *np.zeros((3, 1))).compact
    assert compact(signals).shape[1] == 33
    full = solved(signals, atoms, 4.5, ROUNDS)
    small = solved(compact(signals), compact(atoms), 4.5, ROUNDS)
    assert np.linalg.norm(small - full) < 1e-3 * np.linalg.norm(full)
