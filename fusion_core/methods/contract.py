"""What a fusion method is given, and what it gives back."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region

if TYPE_CHECKING:
    from fusion_core.height.survey import Survey

Value = TypeVar("Value")


class Frames(Protocol):
    """Aligned frames of even brightness, read on demand from any thread."""

    @property
    def shape(self) -> tuple[int, ...]:
        """(rows, columns) or (rows, columns, 3)."""

    def __len__(self) -> int: ...

    def read(self, index: int, region: Region | None = None) -> np.ndarray:
        """A new float32 array, about 0..1. A small region costs less than the whole frame."""


class Memo:
    """Keeps each stage's last value, so that a changed parameter redoes only what it affects."""

    def __init__(self) -> None:
        self._stages: dict[Hashable, tuple[Hashable, Any]] = {}

    def get(self, stage: Hashable, inputs: Hashable, compute: Callable[[], Value]) -> Value:
        kept = self._stages.get(stage)
        if kept is None or kept[0] != inputs:
            kept = self._stages[stage] = inputs, compute()
        return kept[1]


@dataclass(frozen=True)
class Task:
    frames: Frames
    region: Region  # the part to fuse: the whole picture, or a crop. Read around it as needed.
    survey: "Survey"  # `survey.sharpest(region)`: each pixel's sharpest frame, as a float index
    settings: Settings
    memo: Memo  # lasts as long as the stack is open; one for each method
    progress: Progress


@dataclass(frozen=True)
class Fused:
    image: np.ndarray  # float32 on the frames' scale, of the task's region
    extras: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    summary: str  # one sentence for the window
    parameters: tuple[Parameter, ...]
    fuse: Callable[[Task], Fused]
    exact_crops: bool  # whether a crop equals the same part of the whole picture
