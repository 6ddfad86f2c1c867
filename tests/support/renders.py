"""Rendering takes most of the tests' time, so their processes render each stack only once."""

import hashlib
import pickle
from functools import cache, wraps

from filelock import FileLock

folder = None  # conftest.py gives one that lasts for one run of the tests


def once(render):
    @cache
    @wraps(render)
    def shared(*args, **named):
        if folder is None or any(map(callable, named.values())):
            return render(*args, **named)
        call = repr((render.__name__, args, sorted(named.items())))
        path = folder / hashlib.sha256(call.encode()).hexdigest()
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.write_bytes(pickle.dumps(render(*args, **named)))
            return pickle.loads(path.read_bytes())

    return shared
