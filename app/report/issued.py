"""An issued report as it is stored: a ZIP file of its sections and pictures, in no format yet."""

import hashlib
import json
import zipfile
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args

from app.report.sections import Block, Chapter, Head, Image, Number, Report, Section
from fusion_core.files.stored import atomic, check_version, reading

FORMAT_VERSION = 1
SUFFIX = ".mfreport"
RECORD = "report.json"
# The names of these classes and of their fields are stored.
_KINDS = {k.__name__: k for k in (*get_args(Block), Chapter, Head, Image, Number, Report, Section)}


def save_issued(path: Path, report: Report) -> None:
    pictures: dict[str, bytes] = {}

    def encoded(part: object) -> dict[str, Any]:
        if isinstance(part, bytes):
            name = f"pictures/{hashlib.sha256(part).hexdigest()[:16]}"
            pictures[name] = part
            return {"file": name}
        assert is_dataclass(part)
        return {"kind": type(part).__name__, **vars(part)}

    record = json.dumps({"format_version": FORMAT_VERSION, "report": report}, default=encoded)
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in {RECORD: record.encode(), **pictures}.items():
            archive.writestr(name, content)


def load_issued(path: Path) -> Report:
    with reading(path), zipfile.ZipFile(path) as archive:

        def decoded(part: dict[str, Any]) -> Any:
            if "file" in part:
                return archive.read(part["file"])
            return _KINDS[part.pop("kind")](**part) if "kind" in part else part

        record = archive.read(RECORD)
        check_version(path, json.loads(record).get("format_version"), FORMAT_VERSION)
        return json.loads(record, object_hook=decoded)["report"]
