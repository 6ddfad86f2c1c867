"""Cut a stack down to the few pictures that compete, since the paper stops at two."""

import cv2
import numpy as np

from fusion_core.methods.contract import Task
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel


def candidate_pictures(task: Task, window: Region, progress: Progress) -> list[np.ndarray]:
    """Pictures of `window` that hold, at each pixel, consecutive frames around the sharpest.

    A stack no deeper than the parameter `contenders` gives its own frames.
    """
    frames = task.frames
    count = min(task.settings["contenders"], len(frames))
    centred = np.rint(task.survey.sharpest(window) - (count - 1) / 2)
    first = np.clip(centred, 0, len(frames) - count).astype(np.int32)
    pictures = [np.empty(window.shape + frames.shape[2:], np.float32) for _ in range(count)]

    def copy_frame(index: int) -> None:
        """Each pixel of each picture comes from one frame, so threads never collide."""
        box = Region.around(cv2.inRange(first, index - count + 1, index))
        if 0 in box.shape:
            return
        pixels = frames.read(index, box.shifted(window.top, window.left))
        for offset, picture in enumerate(pictures):
            here = first[box.slices] == index - offset
            picture[box.slices][here] = pixels[here]

    indices = range(int(first.min()), int(first.max()) + count)
    for done, _ in enumerate(in_parallel(copy_frame, indices)):
        progress(done / len(indices), "Gathering the sharpest frames")
    return pictures
