from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QWidget

from app.gui.state.session import Session
from app.gui.widgets.layout import column, dialog_buttons, form, label
from app.gui.widgets.objective_picker import ObjectivePicker
from app.gui.widgets.optional_number import OptionalNumber
from fusion_core.model.calibration import Calibration


class ScaleDialog(QDialog):
    """Gives the open result its calibration, or corrects it."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate this result")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert session.document
        self._session, picture = session, session.document.picture
        now = session.document.result.calibration
        self.picker = ObjectivePicker(lambda: picture, at_station=False)
        self.picker.changed.connect(self._take_objective)
        self.pixel, self.step = OptionalNumber(6, "µm"), OptionalNumber(6, "µm")
        for field, value in ((self.pixel, now.pixel_um), (self.step, now.step_um)):
            field.setValue(value or 0)
        self._at_first = self.pixel.value(), self.step.value()
        self.direction = QComboBox()
        self.direction.addItems(["Top-down", "Bottom-up"])
        self.direction.setCurrentIndex(bool(now.bottom_up))

        fields = {
            "Objective": self.picker,
            "Pixel size": self.pixel,
            "Z step": self.step,
            "Frames run": self.direction,
        }
        if session.document.result.imported:  # it has no objective or frames
            fields = {"Spacing (the finer one)": self.pixel}
        buttons = dialog_buttons(self, QDialogButtonBox.StandardButton.Ok)
        hint = label("The change is recorded in the result and its report.", "hint")
        self.setLayout(column(form(fields), hint, buttons, margin=12))

    def _take_objective(self) -> None:
        if (objective := self.picker.objective()) and objective.pixel_um:
            self.pixel.setValue(objective.pixel_um)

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
