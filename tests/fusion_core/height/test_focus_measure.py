import numpy as np

from fusion_core.height.focus_measure import (
    envelope,
    from_log,
    log_change_weight,
    log_envelope,
    to_log,
)


def test_the_table_of_logs_gives_the_envelope():
    rng = np.random.default_rng(0)
    contrast, change = to_log(np.exp(rng.uniform(-20, 20, (2, 50, 50))).astype(np.float32))
    relief = rng.uniform(-0.5, 1.5, (50, 50)).clip(0, 1).astype(np.float32)
    by_table = log_envelope(contrast, change, log_change_weight(1.7, relief))
    plain = envelope(from_log(contrast), from_log(change), 1.7, relief)
    np.testing.assert_allclose(from_log(by_table), plain, rtol=0.01)
