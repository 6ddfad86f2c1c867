"""What a fusion method is given, and what it gives back."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.progress import Progress, holding, silent
from fusion_core.model.region import Region

if TYPE_CHECKING:
    from fusion_core.height.survey import Survey


class Frames(Protocol):
    """Aligned frames of even brightness, read on demand from any thread."""

    @property
    def shape(self) -> tuple[int, ...]:
        """(rows, columns) or (rows, columns, 3)."""

    def __len__(self) -> int: ...

    def read(self, index: int, region: Region | None = None) -> np.ndarray:
        """A new float32 array, about 0..1. A small region costs less than the whole frame."""


class Memo:
    """Keeps each stage's last values, so that a changed parameter redoes only what it affects."""

    def __init__(self) -> None:
        self._stages: dict[Hashable, tuple[threading.Lock, dict[Hashable, Any]]] = {}

    def get[Value](
        self,
        stage: Hashable,
        inputs: Hashable,
        compute: Callable[[], Value],
        progress: Progress = silent,
        keep: int = 1,
        serves: Callable[[Any], bool] = lambda other: False,
    ) -> Value:
        """The stage's value for `inputs`, or for kept inputs that `serves` accepts, or a new one.

        The `keep` values used last stay, for crops and compared settings that take turns.
        """
        lock, kept = self._stages.setdefault(stage, (threading.Lock(), {}))
        # A preview and Apply often want the same value, so the second waits for the first.
        with holding(lock, progress):
            inputs = next(filter(serves, kept), inputs)
            if inputs not in kept and len(kept) >= keep:
                del kept[next(iter(kept))]
            kept[inputs] = kept.pop(inputs) if inputs in kept else compute()
            return kept[inputs]


@dataclass(frozen=True)
class Task:
    frames: Frames
    region: Region  # the part to fuse: the whole picture, or a crop. Read around it as needed.
    survey: Survey  # `survey.sharpest(region)`: each pixel's sharpest frame, as a float index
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
    survey_share: float = 0.1  # how much of a first fusion's time the survey takes, for progress
    learns_dictionary: bool = False  # if so: extras atoms, atom_class, class_patches and winner
    # Whether these settings ask for every frame, whatever `near_focus` says.
    takes_all_frames: Callable[[Settings], bool] = lambda settings: False
