"""Exposure, gain, and the camera settings that are seldom changed."""

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from app.gui.pages.capture.parts import Histogram, ask
from app.gui.state.devices import Devices
from app.gui.state.session import Session
from app.gui.state.tasks import Task
from app.gui.widgets.layout import Fold, NumberField, button, column, form, holder, label, row
from app.jobs.camera import change_settings, choose_exposure, choose_white, forget_flat, take_flat
from app.jobs.live_view import View
from hardware.camera import CameraSettings, Span

CLIPPED_SHARE = 0.002  # a few glints are usual on metal

_FLAT = (
    "Put a mirror or a polished blank under the objective, and defocus it until no detail is "
    "left. Its shading will be taken out of every later capture with this objective."
)


class CameraPanel(QWidget):
    def __init__(self, session: Session, devices: Devices) -> None:
        super().__init__()
        self._session, self._devices = session, devices
        self._shown: CameraSettings | None = None
        self._histogram, self.clipped = Histogram(), label(role="warning")
        self.exposure, self.gain = NumberField(0, 0, 3, "ms"), NumberField(0, 0, 2, "×")
        self.exposure.setStepType(NumberField.StepType.AdaptiveDecimalStepType)
        self.exposure.setToolTip("Exposure time of a frame, in milliseconds")
        self.gain.setSingleStep(0.25)
        self.gain.setToolTip("Amplification. It adds noise, so prefer a longer exposure.")
        self.bits = QComboBox()
        self.bits.setToolTip("More bits give finer grey levels, and files of twice the size")
        self.region = {name: NumberField(0, 0, 0) for name in ("width", "height", "left", "top")}
        for name, field in self.region.items():
            field.setToolTip(f"The {name} of the region that is read, in pixels")
        for field in (self.exposure, self.gain, *self.region.values()):
            field.valueChanged.connect(self._edited)
        self.bits.activated.connect(self._edited)
        self.colour = QCheckBox("Colour")
        self.colour.setToolTip("Colour frames are three times as large as mono ones")
        self.colour.clicked.connect(self._edited)
        self.balance = QPushButton("White balance")
        self.balance.setCheckable(True)
        self.balance.setToolTip("Press, then click a grey or white area of the live picture")
        self.balance.toggled.connect(self._prompt)
        self.balance.hide()
        self.auto = button("Auto", self._auto_expose, "Choose the exposure once, for this picture")
        width, height, left, top = self.region.values()
        take = button("Take…", self._ask_for_flat, "Record this objective's shading and dust")
        remove = button("Remove", self._remove_flat, "Capture without a flat-field reference")
        more = form(
            {
                "Bit depth": row(self.bits, self.colour),
                "Size": row(width, height),
                "Corner": row(left, top),
            }
        )
        more.addRow("Flat field", row(take, remove))
        usual = form({"Exposure": row(self.exposure, self.auto), "Gain": self.gain})
        fold = Fold("More camera settings", holder(more))
        self.setLayout(column(self._histogram, self.clipped, usual, self.balance, fold))
        devices.connected.connect(self._on_connect)
        devices.changed.connect(self._refresh)
        devices.viewed.connect(self._show)

    @Slot(int, int)
    def pick(self, pixel_row: int, pixel_column: int) -> None:
        """A click on the live picture."""
        if self.balance.isChecked() and self.isEnabled():
            self.balance.setChecked(False)
            self._devices.do(lambda station: choose_white(station, pixel_row, pixel_column))

    @Slot(bool)
    def _prompt(self, picking: bool) -> None:
        self.balance.setText("Click a grey area…" if picking else "White balance")

    def _auto_expose(self) -> None:
        self._devices.do(choose_exposure, task=Task.CHOOSING_EXPOSURE)

    def _ask_for_flat(self) -> None:
        def taken(_: None) -> None:
            self._session.told.emit("The flat-field reference is saved for this objective.")

        ask(self, _FLAT, "Take", lambda: self._devices.do(take_flat, taken, Task.TAKING_FLAT))

    def _remove_flat(self) -> None:
        note = "This objective has no flat-field reference now."
        self._devices.do(forget_flat, lambda _: self._session.told.emit(note))

    @Slot()
    def _edited(self) -> None:
        region = {name: int(field.value()) for name, field in self.region.items()}
        exposure_us, bits = self.exposure.value() * 1000, self.bits.currentData()
        self._shown = None  # so that a value which the camera turns down is put back
        changes = {"exposure_us": exposure_us, "gain": self.gain.value(), "bits": bits} | region
        changes["colour"] = self.colour.isChecked()
        self._devices.do(lambda station: change_settings(station, changes))

    @Slot()
    def _on_connect(self) -> None:
        self._shown = None
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        state = self._devices.state
        if state is None or self._devices.busy or state.settings == self._shown:
            return
        now, limits = state.settings, state.limits
        self._shown = now
        _fill(self.exposure, limits.exposure_us, now.exposure_us, per_unit=1000)
        _fill(self.gain, limits.gain, now.gain)
        self.auto.setEnabled(limits.exposure_us is not None)
        spans = [limits.width, limits.height]
        spans += [Span(0, limits.width.high - now.width), Span(0, limits.height.high - now.height)]
        for (name, field), span in zip(self.region.items(), spans, strict=True):
            _fill(field, span, getattr(now, name))
            field.setSingleStep(max(span.increment, 16))
        self.colour.setChecked(now.colour)
        self.colour.setEnabled(len(limits.colour) > 1)
        self.balance.setVisible(now.colour)
        self.balance.setChecked(False)
        self.bits.clear()
        for bits in limits.bits:
            self.bits.addItem(f"{bits} bits", bits)
        self.bits.setCurrentIndex(self.bits.findData(now.bits))

    @Slot(object)
    def _show(self, view: View) -> None:
        if view.meters:
            share = view.meters.clipped
            self._histogram.show_counts(view.meters.histogram, share > CLIPPED_SHARE)
            warning = f"{share:.1%} clipped: shorten the exposure."
            self.clipped.setText(warning if share > CLIPPED_SHARE else "")


def _fill(field: NumberField, span: Span | None, value: float | None, per_unit: float = 1) -> None:
    field.blockSignals(True)
    field.setEnabled(span is not None)
    field.setSpecialValueText("" if span else "fixed")
    field.setRange(*((span.low / per_unit, span.high / per_unit) if span else (0, 0)))
    field.setValue((value or 0) / per_unit)
    field.blockSignals(False)
