"""The surface in 3D, or as a shaded relief where there is no OpenGL."""

from importlib import import_module
from typing import Any, NamedTuple

import cv2
import numpy as np
from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.measure.state import MeasureState, Shown
from app.gui.shell import theme
from app.gui.widgets.layout import button, column, label, row
from app.gui.widgets.picture_view import PictureView
from fusion_core.imaging.pixels import as_rgb
from fusion_core.render.mesh import Mesh
from fusion_core.render.pictures import height_span, shaded, shrunk

MESH_PX, RELIEF_PX = 480, 1000  # a vertex a screen pixel at 1366 x 768; a flat view costs less
UNSCALED_RELIEF = 0.25  # without a true scale, its height over the field's width
STRETCHES = (1, 2, 5, 10, 0.5)


class Model(NamedTuple):
    colours: np.ndarray  # already shaded
    mesh: Mesh | None  # None for a relief
    pixel_um: float | None


def has_opengl() -> bool:
    if QGuiApplication.platformName() in ("offscreen", "minimal"):  # they have no OpenGL widgets
        return False
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not (context.create() and context.makeCurrent(surface)):
        return False
    context.doneCurrent()
    return (context.format().majorVersion(), context.format().minorVersion()) >= (2, 1)


def build_model(shown: Shown, heights: bool, stretch: float, solid: bool) -> Model:
    full_height, calibration = shown.measurement.height, shown.document.result.calibration
    assert shown.colours and full_height is not None
    side = MESH_PX if solid else RELIEF_PX
    height = shrunk(full_height, side)
    colours = as_rgb(shrunk(shown.colours.picture if heights else shown.document.picture, side))
    reduction = len(full_height) / len(height)
    pixel_um = calibration.pixel_um * reduction if calibration.pixel_um else None
    low, high = height_span(height)
    if pixel_um and calibration.step_um:
        pixel = pixel_um
    else:
        pixel = (high - low) / (UNSCALED_RELIEF * max(height.shape))
    mesh = Mesh.of(height - (low + high) / 2, pixel / stretch) if solid else None
    return Model(shaded(colours, height, pixel / stretch), mesh, pixel_um)


class SolidView(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state, self._worker = state, state.session.worker(shown=False)
        self.show_heights = True
        self.relief = PictureView()
        self.scene: Any = None  # made on first use: OpenGL is slow to load
        self._opengl: bool | None = None
        self.stretch = QComboBox()
        self.stretch.setToolTip("Stretch the heights, to see shallow relief")
        self.stretch.addItems([f"Heights × {factor:g}" for factor in STRETCHES])
        self.stretch.activated.connect(self.show_layer)
        self._hint = label(role="hint")
        self._hint.setMinimumWidth(1)
        self._reset = button("Reset view", self._look_from_the_front)
        self._reset.hide()
        self._layout = column(self.relief, row(self._hint, None, self._reset, self.stretch))
        self._layout.setStretch(0, 1)
        self.setLayout(self._layout)
        state.measured.connect(self.show_layer)

    def show_layer(self) -> None:
        if not (self.isVisible() and (shown := self._state.shown) and shown.colours):
            return
        if self._opengl is None:
            self._opengl = has_opengl()
        solid, heights = self._opengl, self.show_heights
        stretch = STRETCHES[self.stretch.currentIndex()]

        def job(_: object) -> Model:
            if solid:
                import_module("pyqtgraph.opengl")
            return build_model(shown, heights, stretch, solid)

        self._worker.submit(job, self._show_solid if solid else self._show_relief)

    def showEvent(self, event: object) -> None:
        self.show_layer()

    def _show_relief(self, model: Model) -> None:
        self.relief.set_picture(model.colours, model.pixel_um)
        self._hint.setText("No OpenGL here, so this is a shaded relief.")

    def _show_solid(self, model: Model) -> None:
        from pyqtgraph import opengl

        assert model.mesh
        if self.scene is None:
            self.scene = opengl.GLViewWidget()
            self.scene.setBackgroundColor(theme.CANVAS)
            self._surface = opengl.GLMeshItem(computeNormals=False)
            self.scene.addItem(self._surface)
            self._layout.replaceWidget(self.relief, self.scene)
            self.relief.hide()
            self._reset.show()
            self._hint.setText("Drag to turn, wheel to zoom.")
            self._look_from_the_front()
        rgba = cv2.cvtColor(model.colours, cv2.COLOR_RGB2RGBA).reshape(-1, 4) / np.float32(255)
        vertices, faces = model.mesh
        self._surface.setMeshData(vertexes=vertices, faces=faces, vertexColors=rgba)

    def _look_from_the_front(self) -> None:
        from pyqtgraph import Vector

        self.scene.setCameraPosition(Vector(0, 0, 0), distance=1.45, elevation=50, azimuth=-90)
