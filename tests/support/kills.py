import os
import shutil

from fusion_core.files import result_folder


def after_each_step(folder, monkeypatch, action):
    """Copies of the folder as a kill would leave it, before each file operation of `action`."""
    copies, copying = [], False

    def copied_first(operation):
        def wrapper(*args, **keys):
            nonlocal copying
            if not copying:
                copying = True
                copy = folder.with_name(f"{folder.name}-{len(copies)}")
                ignored = shutil.ignore_patterns(result_folder.LOCK)  # Windows cannot read it
                copies.append(shutil.copytree(folder, copy, ignore=ignored))
                copying = False
            return operation(*args, **keys)

        return wrapper

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "mkdir", "rmdir"):
            patch.setattr(os, name, copied_first(getattr(os, name)))
        action(folder)
    return copies
