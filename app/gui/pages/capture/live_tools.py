"""The measuring tools on the live view. What is drawn there is saved only by Snap."""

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
        self._session, self._frame = session, np.empty((0, 0))

    def move_to_snap(self) -> None:
        """To the open result. Left here, they would be saved again with the next field."""
        session, drawn = self._session, self.annotations.items
        if drawn and session.document and session.document.display.shape == self._frame.shape[:2]:
            self.pointer.finish()
            self.annotations.show(self.annotations.subject, ())
            for annotation in drawn:
                session.annotation_list.add(annotation)

    def follow(self, frame: np.ndarray, pixel_um: float | None) -> None:
        """With another objective, the same pixels are another length."""
        self._frame, scale = frame, Calibration(pixel_um)
        if scale != self.annotations.scale:
            self.annotations.show(scale, self.annotations.items)
