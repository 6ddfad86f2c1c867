"""The retouch brush's switch and settings. Each stroke goes into the result as it ends."""

from functools import partial

from PySide6.QtWidgets import QWidget

from app.gui.pages.result.brush import Brush
from app.gui.pages.result.source_bar import SourceBar
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, holder, label, row
from app.gui.widgets.picture_view import PictureView
from app.gui.widgets.slider_field import SliderField
from app.jobs.retouching import add_stroke, remove_strokes
from fusion_core.analysis.strokes import Stroke
from fusion_core.model.retouch import MAX_WIDTH_PX, Retouch
from fusion_core.render.display import draw_picture

_FIRST_WIDTH_PX, _FIRST_SOFTNESS_PERCENT = 60, 50  # covers a halo, and leaves no seam


class RetouchBar(QWidget):
    """Shown while `switch`, which the page places, is on."""

    def __init__(self, view: PictureView, source: SourceBar, session: Session) -> None:
        super().__init__()
        self._session, self._source = session, source
        self.brush = Brush(view)
        self.brush.drawn.connect(self._save)
        self.switch = button("Retouch", lambda: None, "Paint the picture from a source frame")
        self.switch.setCheckable(True)
        self.switch.toggled.connect(self._turn)
        self.size_px = SliderField(2, MAX_WIDTH_PX, 0, "px", "The brush's width on the picture")
        self.softness = SliderField(0, 100, 0, "%", "The share of its radius that fades out")
        self.size_px.show_value(_FIRST_WIDTH_PX)
        self.softness.show_value(_FIRST_SOFTNESS_PERCENT)
        self.remove = button("Remove all", self._remove_all, "Take every stroke off the picture")
        self.hint = label(role="hint", wrap=True)
        parts = label("Size"), self.size_px, label("Soft edge"), self.softness, self.remove
        self._settings = holder(row(*parts))
        self.setLayout(column(self._settings, self.hint))
        self.hide()
        for changed in (self.size_px.edited, self.softness.edited, source.changed):
            changed.connect(self._load_brush)
        session.display_changed.connect(self._load_brush)
        session.document_changed.connect(self._follow)
        session.fusing.busy_changed.connect(
            lambda busy: None if busy else self.brush.forget_unsaved()
        )
        session.opening.connect(self.turn_off)
        session.escaped.connect(self.turn_off)

    def turn_off(self) -> None:
        self.switch.setChecked(False)

    def _turn(self, on: bool) -> None:
        self.setVisible(on)
        self._source.keep_loaded(on)
        self._load_brush()

    def _follow(self) -> None:
        assert self._session.document
        result = self._session.document.result
        self.switch.setVisible(result.has_frames)
        if not result.has_frames:
            self.turn_off()
        self.remove.setEnabled(bool(result.retouches))
        self._load_brush()

    def _load_brush(self) -> None:
        document, frame = self._session.document, self._source.frame
        self.brush.load(None)
        if not (document and self.switch.isChecked()):
            return
        self._settings.setVisible(document.has_frames)
        if not document.has_frames:
            self.hint.setText(f"The brush is off, as it needs the frames. {document.no_frames}")
        elif frame is None:
            self.hint.setText("Reading the frames…")
        elif not frame.is_fused:
            self.hint.setText(f"The fusion left out frame {frame.number}; choose another.")
        else:
            self.hint.setText(
                f"Drag to paint from frame {frame.number}. Left and Right choose the frame; "
                "the middle button pans."
            )
            softness = self.softness.value() / 100
            stroke = Retouch(frame.number, ((0, 0),), self.size_px.value(), softness)
            drawn = draw_picture(frame.pixels, document.levels, self._session.display)
            self.brush.load((drawn.picture, stroke))

    def _save(self, drawn: Stroke) -> None:
        assert self.brush.loaded and self._session.document
        frame, stroke = self.brush.loaded
        stroke = stroke.along(drawn.points)
        self.brush.unsaved.append((frame, stroke))
        self._session.change_result("Retouch", partial(add_stroke, self._session.document, stroke))

    def _remove_all(self) -> None:
        assert self._session.document
        job = partial(remove_strokes, self._session.document)
        self._session.change_result("Remove retouching", job)
