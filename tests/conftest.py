import gc
import os
import threading
from pathlib import Path

import pytest
from hypothesis import settings

import app  # noqa: F401  It keeps BLAS and OpenCV from spinning against the other test process.
from tests.support import renders

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Before collection, since many modules render their stacks as they are imported."""
    if hasattr(config, "workerinput") and config.option.basetemp:
        renders.folder = Path(config.option.basetemp).parent


def pytest_collection_finish():
    """Every window's test ends by collecting garbage, which need not walk all modules again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's settings and captures."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("METALFOCUS_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_leftover_thread():
    before = set(threading.enumerate())
    yield
    # Python keeps a dummy for each QThread that it has seen; tests/app/gui checks those.
    new = [t for t in set(threading.enumerate()) - before if not t.name.startswith("Dummy")]
    for thread in new:
        thread.join(2)
    assert not [thread.name for thread in new if thread.is_alive()]


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the project may not redistribute."""
    if "METALFOCUS_DATA" not in os.environ:
        pytest.skip("METALFOCUS_DATA is not set")
    return Path(os.environ["METALFOCUS_DATA"])
