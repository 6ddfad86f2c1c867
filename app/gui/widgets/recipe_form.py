"""The choice of method, parameters and preset."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QInputDialog, QMenu, QPushButton, QWidget

from app.failures import explain
from app.gui.state.session import Session
from app.gui.widgets.layout import Fold, NumberField, button, column, holder, label, row
from app.gui.widgets.parameter_form import ParameterForm
from app.gui.widgets.smoothing_field import SmoothingField
from app.settings.presets import delete_preset, load_presets, save_preset
from fusion_core.errors import InputError
from fusion_core.fusion import MAX_DENOISE_STRENGTH, MIN_DENOISE_STRENGTH, with_defaults
from fusion_core.methods import METHODS, get_method, method_label
from fusion_core.model.result import Recipe


class RecipeForm(QWidget):
    """Edits a recipe of its own. `linked_form` makes one that edits the session's."""

    edited = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.method = QComboBox()
        for name in METHODS:
            self.method.addItem(method_label(name), name)
        self.method.setToolTip("How the frames are fused. Heights are the same with every method.")
        self.method.currentIndexChanged.connect(self._choose_method)
        self._summary = label(role="hint", wrap=True)
        self.parameters = ParameterForm()
        self.parameters.edited.connect(lambda: self._edit(parameters=self.parameters.values()))
        self.align = QCheckBox("Correct drift")
        self.align.setToolTip("Align frames that moved. A still stack is left as it is.")
        self.align.toggled.connect(lambda on: self._edit(align=on))
        self.denoise = QCheckBox("Denoise")
        self.denoise.setToolTip("For dark specimens and high gain. Frames and heights stay as is.")
        self.denoise.toggled.connect(lambda on: self._edit(denoise=on))
        self.strength = NumberField(MIN_DENOISE_STRENGTH, MAX_DENOISE_STRENGTH, 2)
        self.strength.setSingleStep(0.25)
        self.strength.setToolTip("1 removes what is surely noise, and 2 all graininess")
        self.strength.valueChanged.connect(lambda strength: self._edit(denoise_strength=strength))
        self._strength_row = holder(row(label("Strength"), self.strength))
        self.one_pass = QCheckBox("One pass, as in the paper")
        self.one_pass.setToolTip("Shrinkage alone: faster, but it leaves more noise")
        self.one_pass.toggled.connect(lambda on: self._edit(denoise_one_pass=on))
        hint = label(
            "Strength 1 leaves graininess that may be the specimen's own.",
            role="hint",
            wrap=True,
        )
        self._more_denoising = holder(column(hint, self.one_pass))
        self.smoothing = SmoothingField()
        self.smoothing.edited.connect(lambda length_um: self._edit(smoothing_um=length_um))

        presets = QPushButton("Presets")
        presets.setToolTip("Parameter sets saved by name; `--preset NAME` uses them too")
        self.preset_menu = QMenu(presets)
        self.preset_menu.aboutToShow.connect(self._list_presets)
        presets.setMenu(self.preset_menu)
        defaults = button("Defaults", self._reset, "Put this method's parameters back")
        self.fold = Fold("Parameters", holder(column(self.parameters, row(self.align, defaults))))
        method = holder(row(self.method, presets))
        self._of_frames = method, self._summary, self.fold
        denoising = row(self.denoise, None, self._strength_row), self._more_denoising
        self.setLayout(column(method, self._summary, *denoising, self.smoothing, self.fold))
        self.show_recipe(session.next_recipe)

    def show_recipe(self, recipe: Recipe) -> None:
        self.recipe = with_defaults(recipe)
        method = get_method(recipe.method)
        self.method.setCurrentIndex(self.method.findData(recipe.method))
        self._summary.setText(method.summary)
        self.parameters.show_values(method.parameters, recipe.parameters)
        self.align.setChecked(recipe.align)
        self.denoise.setChecked(recipe.denoise)
        with QSignalBlocker(self.strength):  # it would round a strength from the command line
            self.strength.setValue(self.recipe.denoise_strength)
        self.one_pass.setChecked(self.recipe.denoise_one_pass)
        self._strength_row.setVisible(recipe.denoise)
        self._more_denoising.setVisible(recipe.denoise)
        self.smoothing.show_smoothing(recipe.smoothing_um)

    def offer_fusion(self, offered: bool) -> None:
        """Without frames to fuse, only denoising is left."""
        for part in self._of_frames:
            part.setVisible(offered)

    def _choose_method(self) -> None:
        if (name := self.method.currentData()) != self.recipe.method:
            self._edit(method=name, parameters={})

    def _reset(self) -> None:
        self._edit(parameters={}, align=True)

    def _edit(self, **changes: Any) -> None:
        self._use(replace(self.recipe, **changes))

    def _use(self, recipe: Recipe) -> None:
        recipe = with_defaults(recipe)
        if recipe != self.recipe:
            self.show_recipe(recipe)
            self.edited.emit(recipe)

    def _list_presets(self) -> None:
        menu = self.preset_menu
        menu.clear()
        try:
            presets = load_presets()
        except InputError as error:
            self._session.failed.emit(explain(error))
            return
        deleting = QMenu("Delete", menu)
        for name, recipe in presets.items():
            text = name.replace("&", "&&")
            menu.addAction(text, partial(self._use, recipe))
            deleting.addAction(text, partial(delete_preset, name))
        menu.addSeparator()
        menu.addAction("Save these settings as…", self._save)
        menu.addMenu(deleting).setEnabled(bool(presets))

    def _save(self) -> None:
        name, agreed = QInputDialog.getText(self, "Save preset", "Name:")
        if agreed:
            save_preset(name, self.recipe)


def linked_form(session: Session, for_next_stack: bool = False) -> RecipeForm:
    form = RecipeForm(session)
    form.edited.connect(session.set_recipe)
    session.recipe_changed.connect(
        lambda: form.show_recipe(session.next_recipe if for_next_stack else session.recipe)
    )
    return form
