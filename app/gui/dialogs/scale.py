import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QWidget

from app.gui.dialogs.objective import SHORTEST_LINE_PX
from app.gui.state.annotations import AnnotationList
from app.gui.state.session import Session
from app.gui.widgets.layout import column, dialog_buttons, form, label
from app.gui.widgets.objective_picker import ObjectivePicker
from app.gui.widgets.optional_number import OptionalNumber
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration

_NO_LENGTH = (
    "To calibrate on a scale bar or another known length, first draw a Length along it. "
    f"It must be at least {SHORTEST_LINE_PX} pixels long."
)


class ScaleDialog(QDialog):
    """Gives the open result its calibration, or corrects it."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate this result")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert session.document
        self._session, result = session, session.document.result
        picture = None if result.is_large else session.document.picture
        now = result.calibration
        self.picker = ObjectivePicker(lambda: picture, at_station=False)
        self.picker.changed.connect(self._take_objective)
        self.pixel, self.step = OptionalNumber(6, "µm"), OptionalNumber(6, "µm")
        for field, value in ((self.pixel, now.pixel_um), (self.step, now.step_um)):
            field.setValue(value or 0)
        self._at_first = self.pixel.value(), self.step.value()
        self.direction = QComboBox()
        self.direction.addItems(["Top-down", "Bottom-up"])
        self.direction.setCurrentIndex(bool(now.bottom_up))

        length = _chosen_length(session.annotation_list)
        self._length_px = math.dist(*length.points) if length else 0
        self.known = OptionalNumber(3, "µm", "The true distance between its ends")
        self.known.valueChanged.connect(self._take_known_length)

        fields: dict[str, QWidget] = {"Objective": self.picker, "Pixel size": self.pixel}
        if result.imported:  # no objective, and the file's points need not be square
            fields = {"Spacing (the finer one)": self.pixel}
        hints = ["The change is recorded in the result and its report."]
        if length and self._length_px >= SHORTEST_LINE_PX:
            fields[f"The drawn length, {self._length_px:.1f} px, is"] = self.known
        else:
            hints.insert(0, _NO_LENGTH)
        if result.has_z:
            fields |= {"Z step": self.step, "Frames run": self.direction}
        elif result.has_frames:
            hints.append("The focus was turned by hand, so there is no Z step to give.")
        buttons = dialog_buttons(self, QDialogButtonBox.StandardButton.Ok)
        hint = label("\n".join(hints), "hint", wrap=True)
        self.setLayout(column(form(fields), hint, buttons, margin=12))

    def _take_objective(self) -> None:
        if (objective := self.picker.objective()) and objective.pixel_um:
            self.pixel.setValue(objective.pixel_um)

    def _take_known_length(self) -> None:
        if known_um := self.known.number():
            self.pixel.setValue(known_um / self._length_px)

    def accept(self) -> None:
        # A field rounds what it shows, so only an edited one is a change.
        pixel_um, step_um = (
            field.number() if field.value() != before else None
            for field, before in zip((self.pixel, self.step), self._at_first, strict=True)
        )
        objective = self.picker.objective()
        bottom_up = bool(self.direction.currentIndex())
        name = objective.name if objective else None
        self._session.recalibrate(Calibration(pixel_um, step_um, bottom_up, name))
        super().accept()


def _chosen_length(annotations: AnnotationList) -> Annotation | None:
    """The selected one, or else the newest."""
    selected = [] if annotations.selected is None else [annotations.items[annotations.selected]]
    candidates = (*selected, *reversed(annotations.items))
    return next((each for each in candidates if each.tool is Tool.LENGTH), None)
