"""Name an objective, and calibrate it on a picture of a stage micrometer."""

import math
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from app.failures import explain
from app.gui.shell import theme
from app.gui.shell.opening import PICTURES
from app.gui.widgets.layout import button, column, dialog_buttons, form, holder, label, row
from app.gui.widgets.line_tool import LineTool
from app.gui.widgets.optional_number import OptionalNumber
from app.gui.widgets.picture_view import PictureView
from app.settings.checks import ANY_STATION, Entry, keep_check, rename_objective
from fusion_core.errors import InputError
from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import to_display
from fusion_core.model.checks import Check, Quantity, Standard
from hardware.errors import Refused
from hardware.objective import Objective, depth_from_aperture_um

SHORTEST_LINE_PX = 50  # below this, being one pixel off is an error of over 2 %
LARGEST_APERTURE = 1.7  # of any immersion objective
STEPS = (
    "Focus on a stage micrometer. Drag the ends of the line onto two marks far apart, "
    "zooming in with the wheel, and type the distance between them."
)


class ObjectiveDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        old: Objective | None,
        picture: np.ndarray | None,
        keep: Callable[[Objective], None],  # may refuse with an InputError
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Objective")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._keep, self._old = keep, old
        self.name = QLineEdit(placeholderText="20x", maxLength=40)
        self.aperture = OptionalNumber(3, "", "As printed on the objective: 0.40 in 20x/0.40")
        self.aperture.setMaximum(LARGEST_APERTURE)
        self.aperture.setSingleStep(0.05)
        self.aperture.valueChanged.connect(self._take_aperture)
        self.focus_depth = OptionalNumber(
            2, "µm", "From the NA or the data sheet; it sets the proposed Z step. Optional"
        )
        self.distance = OptionalNumber(3, "mm", "The free gap between lens and specimen; optional")
        self.known = OptionalNumber(2, "µm", "The true distance between the ends of the line")
        self.pixel = OptionalNumber(6, "µm", "From the line, or typed in if you know it")
        self.known_u = OptionalNumber(3, "µm", "From the micrometer's certificate, at 95 %")
        self.standard = QLineEdit(placeholderText="Serial and certificate number", maxLength=80)
        self.person = QLineEdit(maxLength=80)
        if old:
            self.name.setText(old.name)
            self.focus_depth.setValue(old.depth_of_field_um or 0)
            self.distance.setValue((old.working_distance_um or 0) / 1000)
            self.pixel.setValue(old.pixel_um or 0)
        self._pixel_at_first = self.pixel.value()
        self.view = PictureView()
        self.line = LineTool(self.view, theme.WARNING)
        self.line.moved.connect(self._work_out)
        self.known.valueChanged.connect(self._work_out)
        self.length, self.problem = label(role="hint"), label(role="warning", wrap=True)

        about = {
            "Name": self.name,
            "Numerical aperture": self.aperture,
            "Depth of field": self.focus_depth,
            "Working distance": self.distance,
        }
        scale = {
            "Distance on the scale": self.known,
            "Its uncertainty": self.known_u,
            "Line": self.length,
            "Pixel size": self.pixel,
            "Micrometer": self.standard,
            "Calibrated by": self.person,
        }
        buttons = dialog_buttons(self, QDialogButtonBox.StandardButton.Save)
        other = button("Open a picture…", self._open, "One from this camera, at its full size")
        steps = label("Calibration", "heading"), label(STEPS, "hint", wrap=True), other
        side = holder(column(form(about), *steps, form(scale), self.problem, None, buttons))
        side.setFixedWidth(340)
        self.setLayout(row(self.view, side, margin=12))
        self.resize(960, 600)
        self._show(picture)

    def _show(self, picture: np.ndarray | None) -> None:
        self.known.setEnabled(picture is not None)
        self.view.set_caption(
            "No live picture; open one of a stage micrometer." if picture is None else ""
        )
        if picture is not None:
            self.view.set_picture(to_display(picture).copy())
            rows, columns = picture.shape[:2]
            self.line.set_line(((rows // 2, columns // 5), (rows // 2, columns * 4 // 5)))
            self.known.setValue(0)
            self._work_out()

    def _take_aperture(self) -> None:
        if aperture := self.aperture.number():
            self.focus_depth.setValue(depth_from_aperture_um(aperture))

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Stage micrometer", "", PICTURES)[0]:
            try:
                self._show(read_image(Path(name)))
            except InputError as error:
                self.problem.setText(explain(error))

    def _work_out(self) -> None:
        length_px = math.dist(*self.line.line())
        self.length.setText(f"{length_px:.1f} px")
        too_short = length_px < SHORTEST_LINE_PX
        self.problem.setText("The line is too short to calibrate on." if too_short else "")
        if self.known.value():
            self.pixel.setValue(0 if too_short else self.known.value() / length_px)

    def accept(self) -> None:
        pixel_um, distance_um = self.pixel.number(), self.distance.value() * 1000 or None
        try:
            new = Objective(
                self.name.text().strip(), pixel_um, self.focus_depth.number(), distance_um
            )
            self._keep(new)
            self._record(new)
        except (InputError, Refused, OSError) as error:
            self.problem.setText(explain(error))
        else:
            super().accept()

    def _record(self, new: Objective) -> None:
        """A pixel size that was measured or typed goes into the objective's history."""
        if self._old and self._old.name != new.name:
            rename_objective(self._old.name, new.name)
        length_px, known_um = math.dist(*self.line.line()), self.known.number()
        if not new.pixel_um or (not known_um and new.pixel_um == self._pixel_at_first):
            return
        if known_um and round(known_um / length_px, self.pixel.decimals()) == new.pixel_um:
            conditions = f"a line of {length_px:.1f} px"
            standard = Standard(self.standard.text().strip(), known_um, self.known_u.number())
        else:
            conditions, standard = "typed in", Standard(self.standard.text().strip())
        today, person = date.today().isoformat(), self.person.text().strip()
        check = Check(Quantity.PIXEL_SIZE, new.pixel_um, None, today, person, standard, conditions)
        keep_check(Entry(ANY_STATION, new.name, check))
