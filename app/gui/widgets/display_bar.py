"""A picture's zoom, and the button that unfolds the session's display settings."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QWidget, QWidgetAction

from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, form, label, row
from app.gui.widgets.picture_view import PictureView
from app.gui.widgets.slider_field import SliderField
from fusion_core.render.display import Display, Heights, span_decimals

FIT = "Fit"
_IN_USE = "Display •"
_USUAL_PERCENTS = 25, 50, 100, 200, 400, 800
_LEAST_PERCENT, _MOST_PERCENT = 0.1, 10_000  # from a whole mosaic to a dozen pixels
_NARROWEST_RANGE = 0.001  # of the span: the last digit that the fields show
_FARTHEST_SPANS = 1000  # a typed end may lie this far out, as to match a much deeper specimen


class DisplayBar(QWidget):
    def __init__(self, view: PictureView, session: Session) -> None:
        super().__init__()
        self._session = session
        self.zoom, self.form = ZoomBox(view), DisplayForm(session)
        self.button = QPushButton(_IN_USE)
        self.button.setToolTip("Brightness, shadows and the heights' colours, on the screen only")
        self.button.setMenu(_Popup(self.form, self.button))
        self.button.setMinimumWidth(self.button.sizeHint().width())  # so that it never jumps
        self.setLayout(row(self.zoom, self.button))
        session.display_changed.connect(self._name_button)
        self._name_button()

    def _name_button(self) -> None:
        """A setting that is folded away must not be forgotten."""
        self.button.setText("Display" if self._session.display == Display() else _IN_USE)


class _Popup(QMenu):
    """A menu places itself on the screen. This one holds a form, and behaves like one."""

    def __init__(self, content: QWidget, parent: QWidget) -> None:
        super().__init__(parent)
        holding = QWidgetAction(self)
        holding.setDefaultWidget(content)
        self.addAction(holding)
        # A click between the fields would close it.
        content.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return QWidget.focusNextPrevChild(self, forward)


class ZoomBox(QComboBox):
    def __init__(self, view: PictureView) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._view = view
        self.setToolTip("The zoom. At 100 %, a pixel of the picture is one pixel of the screen.")
        self.addItems([FIT, *(f"{percent} %" for percent in _USUAL_PERCENTS)])
        self.setCompleter(None)  # type: ignore[arg-type]  # it would make 100 of a typed 10
        self.setMinimumContentsLength(len("1000 %"))
        self.textActivated.connect(self._take)
        field = self.lineEdit()
        assert field
        field.editingFinished.connect(
            lambda: self._take(field.text()) if field.isModified() else None
        )
        view.box.sigTransformChanged.connect(self._show)

    def _take(self, text: str) -> None:
        if text.strip().casefold() == FIT.casefold():
            self._view.fit()
        elif typed := re.fullmatch(r"\s*(\d+(?:[.,]\d*)?)\s*%?\s*", text):
            percent = float(typed[1].replace(",", "."))
            self._view.zoom_to(min(max(percent, _LEAST_PERCENT), _MOST_PERCENT) / 100)
        self._show()
        if self.hasFocus():  # it would keep Left, Right and Ctrl+Z from the page
            self._view.setFocus()

    def _show(self) -> None:
        percent = 100 * self._view.zoom()
        self.setEditText(f"{percent:.{0 if percent >= 10 else 1}f} %")


class DisplayForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._heights: Heights | None = None
        self.brightness = SliderField(20, 420, 0, "%", "Multiplies every grey level")
        self.gamma = SliderField(0.3, 3, 2, "", "Above 1, the middle greys are brighter")
        self.shadows = SliderField(0, 100, 0, "%", "For dark pit floors; bright parts stay")
        self.opacity = SliderField(0, 100, 0, "%", "Tints the picture with the heights' colours")
        self.low = SliderField(0, 1, 0, "", "This height, and all below it, is violet")
        self.high = SliderField(0, 1, 0, "", "This height, and all above it, is yellow")
        self.brightness.edited.connect(lambda percent: self._edit(brightness=percent / 100))
        self.gamma.edited.connect(lambda gamma: self._edit(gamma=gamma))
        self.shadows.edited.connect(lambda percent: self._edit(shadows=percent / 100))
        self.opacity.edited.connect(lambda percent: self._edit(heights_opacity=percent / 100))
        self.low.edited.connect(partial(self._move_end, is_low=True))
        self.high.edited.connect(partial(self._move_end, is_low=False))
        self.reset = button("Reset", lambda: session.set_display(Display()))
        self._rows = form(
            {
                "Brightness": self.brightness,
                "Gamma": self.gamma,
                "Lift shadows": self.shadows,
                "Heights over picture": self.opacity,
                "Colours from": self.low,
                "Colours to": self.high,
            }
        )
        note = label("No data, figure or export changes.", "hint")
        self.setLayout(column(self._rows, row(note, None, self.reset), margin=10))
        self.setMinimumWidth(420)
        session.display_changed.connect(self._show)
        self.offer_heights(None)

    def offer_heights(self, heights: Heights | None) -> None:
        """Those that the page shows. The ends of the colours are stated in their terms."""
        self._heights = heights
        for part in (self.opacity, self.low, self.high):
            self._rows.setRowVisible(part, heights is not None)
        if heights:
            limits = heights.at_share(-_FARTHEST_SPANS), heights.at_share(_FARTHEST_SPANS)
            for end in (self.low, self.high):
                end.rescale(heights.span, limits, span_decimals(*heights.span), heights.unit)
        self._show()

    def _show(self) -> None:
        display = self._session.display
        self.brightness.show_value(100 * display.brightness)
        self.gamma.show_value(display.gamma)
        self.shadows.show_value(100 * display.shadows)
        self.opacity.show_value(100 * display.heights_opacity)
        if self._heights:
            low, high = self._heights.limits(display)
            self.low.show_value(low)
            self.high.show_value(high)
        self.reset.setEnabled(display != Display())

    def _move_end(self, height: float, is_low: bool) -> None:
        """It pushes the other end ahead of it, so a range can be typed in either order."""
        assert self._heights
        share = self._heights.share_of(height)
        low, high = self._session.display.colour_range
        if is_low:
            self._edit(colour_range=(share, max(high, share + _NARROWEST_RANGE)))
        else:
            self._edit(colour_range=(min(low, share - _NARROWEST_RANGE), share))

    def _edit(self, **changes: Any) -> None:
        self._session.set_display(replace(self._session.display, **changes))
