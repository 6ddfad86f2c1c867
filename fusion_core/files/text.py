"""Text files as people and spreadsheets save them."""

import json
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.files.stored import reading


def read_lines(path: Path, max_bytes: int, too_large: str, not_text: str) -> list[str]:
    """`too_large` and `not_text` complete a refusal that begins with the path."""
    with reading(path):
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} {too_large}")
        content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace")
    if "\0" in text:
        raise InputError(f"{path} {not_text}")
    # The µ of a Windows code page is the one letter of a heading that matters.
    return text.replace("\ufffdm", "µm").splitlines()
