import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from fusion_core.analysis.view import View
from tests.support.surfaces import TILTED, l_shape, result_of

LEFT = Qt.MouseButton.LeftButton


def in_3d(user):
    user.space.in_3d.click()
    return drawn(user)


def drawn(user):
    for _ in range(3):  # the model, a picture, and the one that was wanted meanwhile
        user.settle()
    return user.space.solid.canvas.picture


def yellow_px(picture):
    return np.count_nonzero(picture[60:, :, 0].astype(int) - picture[60:, :, 2] > 100)


def test_it_turns_while_it_is_dragged_and_the_view_comes_back(user, restart, qtbot):
    before = in_3d(user.open(result_of(TILTED - l_shape())))
    canvas = user.space.solid.canvas
    qtbot.mousePress(canvas, LEFT, pos=QPoint(100, 100))
    for x in (150, 200):
        qtbot.mouseMove(canvas, QPoint(x, 125))
    assert not np.array_equal(drawn(user), before)
    qtbot.mouseRelease(canvas, LEFT, pos=QPoint(200, 125))
    choice = user.space.solid.exaggeration
    choice.setCurrentText("× 2")
    choice.activated.emit(choice.currentIndex())
    turned = drawn(user)
    assert user.state.choices.view == View(70, 55, 2)

    again = restart()
    assert np.array_equal(in_3d(again), turned)
    again.space.solid.reset.click()
    assert np.array_equal(drawn(again), before)


def test_it_zooms_and_takes_the_picture_and_new_heights(user, qapp):
    whole = yellow_px(in_3d(user.open(result_of(TILTED - l_shape()))))
    canvas = user.space.solid.canvas
    middle, keys = QPointF(canvas.rect().center()), Qt.KeyboardModifier.NoModifier
    wheel = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase
    qapp.sendEvent(canvas, QWheelEvent(middle, middle, *wheel, False))
    zoomed = yellow_px(drawn(user))
    assert zoomed > 1.4 * whole > 0
    user.state.edit({"level": "none"})
    assert yellow_px(drawn(user)) < 0.8 * zoomed
    user.space.picture.click()
    assert yellow_px(drawn(user)) == 0 and user.state.choices.view.draped
