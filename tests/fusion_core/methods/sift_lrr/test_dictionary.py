import cv2
import numpy as np

from fusion_core.methods.sift_lrr import ksvd
from fusion_core.methods.sift_lrr.classes import find_keypoints, k_means
from tests.support.focus_scenes import run, slope


def idle():
    pass


def test_a_patch_gets_the_descriptor_of_largest_l1_norm_among_its_keypoints():
    grey = (slope((61, 80), 2)[1][0].clip(0, 1) * 255).astype(np.uint8)
    grey[:, 50:] = 128
    points, descriptors = cv2.SIFT_create().detectAndCompute(grey, None)
    places, norms = np.rint([point.pt[::-1] for point in points]), descriptors.sum(axis=1)
    found = find_keypoints(grey, 16, 4, 3, 1.6)
    given = np.append(found.descriptors.sum(axis=1), np.float32(0))[found.of_patch]
    assert 0 < np.count_nonzero(given) < given.size
    for row, column in np.ndindex(given.shape):
        corner = np.array([min(4 * row, 61 - 16), 4 * column])
        inside = ((places >= corner) & (places < corner + 16)).all(axis=1)
        assert given[row, column] == norms[inside].max(initial=0)


def test_k_means_ends_with_each_point_nearest_the_weighted_mean_of_its_cluster():
    rng = np.random.default_rng(0)
    points, weights = rng.random((200, 3), np.float32), rng.integers(1, 50, 200)
    labels = k_means(points, weights, 5, 100, 1e-6, rng, idle)
    means = [np.average(points[labels == k], 0, weights[labels == k]) for k in range(5)]
    assert (np.linalg.norm(points[:, None] - means, axis=2).argmin(axis=1) == labels).all()


def test_k_svd_recovers_the_atoms_that_made_the_signals():
    rng = np.random.default_rng(0)
    atoms = rng.standard_normal((12, 40), np.float32)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = rng.permuted(
        np.pad(rng.standard_normal((800, 2), np.float32), ((0, 0), (0, 10))), axis=1
    )
    learned = ksvd.learn(codes @ atoms, 12, 2, 30, rng, idle)
    assert (np.abs(atoms @ learned.T).max(axis=1) > 0.99).sum() >= 10


def test_every_patch_has_a_class_and_every_class_its_share_of_the_atoms():
    extras = run("sift-lrr", slope((70, 90), 2)[1]).extras
    assert extras["class_patches"].sum() == 2 * 28 * 38
    assert extras["atoms"].shape == (256, 16, 16)
    assert np.bincount(extras["atom_class"]).tolist() == [29] * 4 + [28] * 5


def test_without_keypoints_class_0_gets_all_the_atoms():
    faint = 0.5 + 0.002 * np.random.default_rng(0).standard_normal((2, 40, 40))
    assert not run("sift-lrr", faint).extras["atom_class"].any()
