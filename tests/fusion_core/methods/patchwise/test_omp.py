import numpy as np

from fusion_core.methods.patchwise.omp import matching_pursuit
from fusion_core.methods.sr import cosine_atoms
from tests.support.focus_scenes import rms, run, slope


def test_it_gives_the_codes_of_textbook_omp():
    atoms = cosine_atoms(8).astype(np.float64)
    signals = np.random.default_rng(0).standard_normal((20, 64))
    for signal, chosen, coefficients in zip(
        signals, *matching_pursuit(signals, atoms, 6), strict=True
    ):
        residual, support = signal, []
        for _ in range(6):
            support.append(np.abs(atoms @ residual).argmax())
            fit = np.linalg.lstsq(atoms[support].T, signal)[0]
            residual = signal - fit @ atoms[support]
        assert chosen.tolist() == support
        np.testing.assert_allclose(coefficients, fit)


def test_it_stops_at_the_tolerance():
    coefficients = matching_pursuit(
        np.array([[3.0, 0.1, -2.0], [0.0, 0.0, 0.0]]), np.eye(3), 3, 0.5
    )[1]
    assert coefficients.tolist() == [[3, -2, 0], [0, 0, 0]]


def test_sr_rebuilt_from_codes_alone_nears_the_patches_as_codes_grow():
    frames = slope((40, 50), 2)[1]
    patches = run("sr", frames).image
    few, many = (run("sr", frames, residual=False, sparsity=n).image for n in (1, 8))
    assert 0.1 < rms(many - patches) < 0.5 * rms(few - patches)
