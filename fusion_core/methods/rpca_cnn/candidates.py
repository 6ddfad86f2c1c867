"""Cut a stack down to the few pictures that compete, since the paper stops at two."""

import numpy as np

from fusion_core.methods.contract import Task
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel


def candidate_pictures(task: Task, window: Region, progress: Progress) -> list[np.ndarray]:
    """Pictures of `window` that hold, at each pixel, consecutive frames around the sharpest.

    A stack no deeper than the parameter `contenders` gives its own frames. `task.frames` may be the
    few layers near focus, in which frame numbers wrap around.
    """
    frames, depth = task.frames, len(task.survey.frames)
    count = min(task.settings["contenders"], len(frames))
    centred = np.rint(task.survey.sharpest(window) - (count - 1) / 2)
    first = np.clip(centred, 0, depth - count).astype(np.intp)
    pictures = [np.empty(window.shape + frames.shape[2:], np.float32) for _ in range(count)]

    def copy_frame(index: int) -> None:
        """Each pixel of each picture comes from one frame, so threads never collide."""
        offsets = ((index - np.arange(depth)) % len(frames))[first]
        box = Region.around(offsets < count)
        if 0 in box.shape:
            return
        pixels = frames.read(index, box.shifted(window.top, window.left))
        for offset, picture in enumerate(pictures):
            here = offsets[box.slices] == offset
            picture[box.slices][here] = pixels[here]

    for done, _ in enumerate(in_parallel(copy_frame, range(len(frames)))):
        progress(done / len(frames), "Gathering the sharpest frames")
    return pictures
