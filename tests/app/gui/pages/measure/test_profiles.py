import pytest
from PySide6.QtCore import QPointF

from fusion_core.analysis.stored import load_choices
from tests.support.surfaces import PIXEL_UM, TILTED, bowl, l_shape, result_of

TWO = TILTED - l_shape() - bowl(150, 250, 50, 12)


def add_line(user, *ends):
    user.space.profile.bar.add.click()
    user.click(*ends)


def lowest(user):
    return user.space.profile.curve.getData()[1].min()


def drag_cursor(user, index, to_um):
    plot = user.space.profile.plot
    places = (user.space.profile.cursors[index].value(), to_um)
    user.drag(
        plot, *(plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, -2))) for x in places)
    )


def test_the_profile_follows_its_line_and_its_cursors(user):
    add_line(user.open(result_of(TWO)), (50, 10), (50, 110))
    assert lowest(user) == pytest.approx(-8, abs=0.2)
    user.drag(user.space.map, user.at(50, 110), user.at(50, 210))
    assert user.state.profile.distance[-1] == pytest.approx(80, abs=0.5)

    drag_cursor(user, 1, 70)
    profile = user.state.profile
    assert profile.distance[profile.cursors[1]] == pytest.approx(70, abs=0.5)
    assert abs(float(user.space.profile.readings[0].text().split()[2])) < 0.2


def test_lines_are_added_chosen_and_removed_and_come_back(user, restart):
    add_line(user.open(result_of(TWO)), (50, 10), (50, 110))
    add_line(user, (150, 170), (150, 330))
    user.type(user.space.profile.bar.band, "4,4")
    band = user.space.map.lines.items[1].band.polygon().boundingRect()
    assert band.height() == pytest.approx(4.4 / PIXEL_UM, abs=1)
    assert lowest(user) == pytest.approx(-12, abs=0.2)
    user.click((50, 80))
    assert lowest(user) == pytest.approx(-8, abs=0.2)

    again = restart()
    assert [line.width_px for line in again.state.choices.profiles] == [1, 11]
    bar = again.space.profile.bar
    bar.remove.click()
    assert (lowest(again), bar.band.value()) == (pytest.approx(-12, abs=0.2), 4.4)
    assert [item.isVisible() for item in again.space.map.lines.items[:2]] == [True, False]
    bar.remove.click()
    assert (bar.picker.currentText(), bar.remove.isEnabled()) == ("Automatic", False)
    for step, widths in (("undo", [11]), ("undo", [1, 11]), ("redo", [11])):
        getattr(again.window.session.edits, step)()
        again.settle()
        saved = load_choices(again.folder, again.window.session.document.result)
        assert [line.width_px for line in saved.profiles] == widths


def test_the_profile_goes_to_the_chosen_pit_until_a_line_is_placed(user):
    table = user.open(result_of(TWO)).table("pits").view
    drag_cursor(user, 1, 10)
    table.selectRow(1)
    assert lowest(user) == pytest.approx(-8, abs=0.2)
    assert user.space.profile.readings[0].text().startswith("Height difference: -8")
    add_line(user, (220, 10), (220, 110))
    table.selectRow(0)
    assert lowest(user) == pytest.approx(0, abs=0.2)
    assert len(user.state.choices.profiles) == 1


def test_an_automatic_line_whose_cursors_were_set_stays_beside_a_new_one(user):
    drag_cursor(user.open(result_of(TWO)), 1, 10)
    ends = user.state.profile.ends
    add_line(user, (220, 10), (220, 110))
    assert [line.ends for line in user.state.choices.profiles][:-1] == [ends]
