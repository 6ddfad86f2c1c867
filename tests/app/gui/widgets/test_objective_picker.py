from datetime import date

import numpy as np
import pytest

from app.gui.dialogs.objective import ObjectiveDialog
from app.gui.widgets.objective_picker import ObjectivePicker
from app.settings.checks import latest_checks, load_history
from app.settings.objectives import Objectives, load_objectives, save_objectives
from app.text.checks import value_text
from fusion_core.model.checks import Standard
from hardware.objective import Objective

TWO = Objectives((Objective("20x", 0.275, 1.8), Objective("50x", 0.11, 0.9)), "20x")


@pytest.fixture
def new_picker(qtbot):
    def make(**options):
        picker = ObjectivePicker(lambda: np.zeros((400, 600), np.uint16), **options)
        qtbot.addWidget(picker)
        return picker

    return make


def filled_dialog(picker, name, line):
    picker.add.trigger()
    dialog = picker.findChild(ObjectiveDialog)
    dialog.name.setText(name)
    dialog.focus_depth.setValue(1.8)
    dialog.line.set_line(line)
    dialog.known.setValue(100)
    return dialog


def test_a_line_on_a_micrometer_calibrates_a_new_objective(new_picker, qtbot):
    picker = new_picker()
    with qtbot.waitSignal(picker.changed):
        filled_dialog(picker, "20x", ((50, 100), (350, 500))).accept()
    assert picker.objective() == load_objectives().current == Objective("20x", 0.2, 1.8)


@pytest.mark.parametrize(("aperture", "depth_um"), [(0.14, 14.03), (0.55, 0.91), (0, None)])
def test_the_depth_of_field_follows_from_the_na_and_is_optional(new_picker, aperture, depth_um):
    picker = new_picker()
    dialog = filled_dialog(picker, "any", ((50, 100), (350, 500)))
    dialog.focus_depth.setValue(0)
    dialog.aperture.setValue(aperture)
    dialog.accept()
    assert load_objectives().current == Objective("any", 0.2, depth_um)


def test_a_short_line_gives_no_pixel_size(new_picker):
    dialog = filled_dialog(new_picker(), "20x", ((50, 100), (50, 110)))
    assert dialog.pixel.number() is None and "too short" in dialog.problem.text()
    dialog.reject()


def test_a_taken_name_is_refused_and_the_dialog_stays(new_picker):
    save_objectives(TWO)
    dialog = filled_dialog(new_picker(), "50x", ((50, 100), (350, 500)))
    dialog.accept()
    assert dialog.isVisible() and "already" in dialog.problem.text()
    assert load_objectives() == TWO
    dialog.reject()


@pytest.mark.parametrize(("at_station", "in_use"), [(True, "50x"), (False, "20x")])
def test_only_the_station_s_picker_changes_the_objective_in_use(new_picker, at_station, in_use):
    save_objectives(TWO)
    picker = new_picker(at_station=at_station)
    picker.combo.activated.emit(1)
    assert (picker.objective().name, load_objectives().in_use) == ("50x", in_use)


def test_the_simulator_s_objective_is_never_stored(new_picker):
    picker = new_picker()
    picker.set_fixed(Objective("simulated", 0.275, 1.8))
    picker.combo.activated.emit(0)
    picker.set_fixed(None)
    assert picker.objective() is None and load_objectives() == Objectives()


def test_each_pixel_size_keeps_its_date_person_and_standard(new_picker):
    def edit(picker, change):
        picker.calibrate.trigger()
        (dialog,) = (each for each in picker.findChildren(ObjectiveDialog) if each.isVisible())
        change(dialog)
        dialog.accept()
        return latest_checks("any station", picker.objective())

    picker = new_picker()
    dialog = filled_dialog(picker, "20x", ((50, 100), (350, 500)))
    dialog.person.setText("Ann")
    dialog.standard.setText("SM-4")
    dialog.known_u.setValue(0.2)
    dialog.accept()
    (check,) = edit(picker, lambda dialog: dialog.name.setText("20x long"))
    assert (check.value, check.person, check.date) == (0.2, "Ann", date.today().isoformat())
    assert check.standard == Standard("SM-4", 100, 0.2)
    assert check.relative_uncertainty == pytest.approx(0.00346, abs=1e-5)  # 0.2 % and 2 ends in 500
    (typed,) = edit(picker, lambda dialog: dialog.pixel.setValue(0.21))
    assert (typed.conditions, typed.person, len(load_history())) == ("typed in", "", 2)
    assert value_text(check) == "0.2 ± 0.00069 µm"
    assert value_text(typed) == "0.21 µm, of unknown uncertainty"
    assert latest_checks("any station", Objective("20x long", 0.3)) == ()
