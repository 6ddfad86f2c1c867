import numpy as np
import pytest

from fusion_core.methods.nsct import decompose, filter_bank


@pytest.mark.parametrize("shape", [(40, 64), (33, 47)])
def test_the_bands_are_full_size_and_add_up_to_the_picture(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    bands = np.array(list(decompose(image, filter_bank(shape, 4, 8))))
    assert bands.shape == (8 + 8 + 4 + 4 + 1, *shape)
    np.testing.assert_allclose(bands.sum(axis=0), image, atol=1e-5)


def test_each_direction_has_a_band_of_its_own():
    rows, columns = np.indices((64, 64))
    bank, found = filter_bank((64, 64), 1, 8), []
    for slope in (-15, -5, 5, 15):
        for along, aside in ((rows, columns), (columns, rows)):
            wave = np.cos(2 * np.pi * (20 * along + slope * aside) / 64).astype(np.float32)
            energies = np.array([band.var() for band in decompose(wave, bank)])
            assert energies.max() > 0.6 * energies.sum()
            found.append(energies.argmax())
    assert sorted(found) == list(range(8))
