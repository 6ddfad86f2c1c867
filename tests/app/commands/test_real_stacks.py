import numpy as np
import pytest

from app.cli import main
from fusion_core import read_result, read_stack
from tests.benchmarks.real_stacks import contrast


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fly_small", "metal_gear"])
def test_a_real_stack_is_fused_saved_and_found_again(data, tmp_path, name):
    assert main(["fuse", str(data / "stacks" / name), "-o", str(tmp_path)]) == 0
    result, stack = read_result(tmp_path), read_stack(tmp_path)
    assert (result.image.shape, result.checksum) == (stack.shape, stack.checksum())
    assert contrast(result.image).mean() > max(contrast(frame).mean() for frame in stack)
    assert np.isfinite(result.height).mean() > 0.2
