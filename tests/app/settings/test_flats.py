import shutil
from pathlib import Path

from app.settings.flats import load_flat


def test_the_stored_example_opens(home):
    (home / "flats").mkdir()
    shutil.copy(Path(__file__).parents[2] / "stored/flat-20x.npz", home / "flats")
    assert load_flat("20x").shape == (24, 32)
    assert load_flat("50x") is None
