"""The example analysis of docs/architecture.md, run from that page."""

import re
import sys
from pathlib import Path
from types import ModuleType

from fusion_core.analysis import ANALYSES

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def register(monkeypatch):
    """What the page asks for: its module, and its line in the table."""
    (source,) = re.findall(r"```python\n(.*?ANALYSIS = .*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    module = ModuleType("fusion_core.analysis.bright")
    exec(source, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(ANALYSES, "bright", module.__name__)
