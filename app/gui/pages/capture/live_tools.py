"""The measuring tools on the live view. What is drawn there belongs to no result."""

import numpy as np

from app.gui.state.annotations import AnnotationList
from app.gui.state.session import Session
from app.gui.widgets.annotating.annotator import Annotator
from app.gui.widgets.picture_view import PictureView
from fusion_core.model.calibration import Calibration
from fusion_core.model.raster import Pyramid


class LiveTools(Annotator):
    def __init__(self, view: PictureView, session: Session) -> None:
        annotations = AnnotationList(session, session.record)
        super().__init__(view, session, annotations, lambda: Pyramid(self._frame))
        self._frame = np.empty((0, 0))

    def follow(self, frame: np.ndarray, pixel_um: float | None) -> None:
        """With another objective, the same pixels are another length."""
        self._frame, scale = frame, Calibration(pixel_um)
        if scale != self.annotations.scale:
            self.annotations.show(scale, self.annotations.items)
