"""What takes the place of jog and range on a station with no motor."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSlider, QWidget

from app.gui.pages.capture.parts import SharpnessMeter
from app.gui.state.devices import Devices
from app.gui.widgets.layout import column, holder, label
from app.jobs.live_view import View
from hardware.knob import MOST_FRAMES
from hardware.simulator import specimens

_STEPS_A_UM = 4  # of the slider
_HOW = (
    "Turn the focus knob until all is blurred, and press Start. Turn slowly through the specimen "
    "until all of the picture is sharp, a little further, and press Finish. You may rest or turn "
    f"back. At most {MOST_FRAMES} frames are kept."
)
_NO_HEIGHTS = "With no motor, the Z of a frame is unknown: you get a sharp picture, and no heights."


class KnobPanel(QWidget):
    def __init__(self, devices: Devices, says_how: bool = True) -> None:
        super().__init__()
        self._devices, self._meter = devices, SharpnessMeter()
        self._meter.setToolTip("The contrast of the live picture, against the best seen lately")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip("Stands for the microscope's focus knob (Page Up, Page Down)")
        ends_um = specimens.RANGE.bottom_um, specimens.RANGE.top_um
        self.slider.setRange(*(round(z_um * _STEPS_A_UM) for z_um in ends_um))
        self.slider.setPageStep(_STEPS_A_UM // 2)
        self.slider.valueChanged.connect(self._turn)
        for key, action in (
            ("PgUp", QSlider.SliderAction.SliderPageStepAdd),
            ("PgDown", QSlider.SliderAction.SliderPageStepSub),
        ):
            QShortcut(QKeySequence(key), self.slider, lambda a=action: self.slider.triggerAction(a))
        self._simulated = holder(column(label("Simulated knob"), self.slider))
        how = [label(_HOW, wrap=True)] if says_how else []
        hint = label(_NO_HEIGHTS, "hint", wrap=True)
        self.setLayout(column(label("Focus", "heading"), self._meter, self._simulated, *how, hint))
        devices.connected.connect(self._on_connect)
        devices.viewed.connect(self._show)
        self._on_connect()

    @Slot()
    def _on_connect(self) -> None:
        knob = self._devices.state.knob if self._devices.state else None
        self._simulated.setVisible(knob is not None)
        if knob:
            self.slider.setValue(round(knob.z_um * _STEPS_A_UM))

    @Slot(int)
    def _turn(self, steps: int) -> None:
        if (state := self._devices.state) and state.knob:
            state.knob.z_um = steps / _STEPS_A_UM

    @Slot(object)
    def _show(self, view: View) -> None:
        if view.meters:
            self._meter.show_sharpness(view.meters.sharpness)
        else:  # the picture that builds up; a reading that stood still would pass for a live one
            self._meter.setValue(0)
            self._meter.setFormat("Sharpness")
