import numpy as np
import pytest

from fusion_core.features import nf2dpca


@pytest.fixture(scope="module")
def images():
    rng = np.random.default_rng(0)
    scales = np.exp(rng.normal(-3, 1, (30, 1, 12)))  # unlike pictures, so that the norms disagree
    return rng.normal(size=(30, 9, 12)) * scales


def objective(images, axes, alpha):
    projected = (images - images.mean(axis=0)) @ axes
    return sum(alpha * np.linalg.norm(y, "nuc") + (1 - alpha) * np.sum(y**2) for y in projected)


def test_without_the_nuclear_norm_it_is_plain_2dpca(images):
    rows = (images - images.mean(axis=0)).reshape(-1, 12)
    expected = np.linalg.svd(rows)[2][:3].T
    axes = nf2dpca.fit(images, 3, 0).axes
    assert np.allclose(axes @ axes.T, expected @ expected.T)


@pytest.mark.parametrize(
    "k", [1, 4, 10]
)  # 10 is more than the rows, so the inverse is a pseudo one
@pytest.mark.parametrize("alpha", [0.1, 1.0])
def test_it_climbs_from_2dpca_to_a_peak(images, k, alpha):
    axes = nf2dpca.fit(images, k, alpha).axes
    assert np.allclose(axes.T @ axes, np.eye(k))
    best = objective(images, axes, alpha)
    assert best > objective(images, nf2dpca.fit(images, k, 0).axes, alpha)
    for nudge in np.random.default_rng(1).normal(0, 0.02, (20, 12, k)):
        assert objective(images, np.linalg.qr(axes + nudge)[0], alpha) < best


def test_reconstruction_improves_with_k_until_it_is_exact(images):
    errors = [
        np.linalg.norm(nf2dpca.fit(images, k, 0.1).reconstruct(images) - images)
        for k in (1, 4, 8, 12)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-9


def test_identical_pictures_give_finite_axes():
    assert np.isfinite(nf2dpca.fit(np.ones((3, 8, 8)), 2, 0.1).axes).all()
