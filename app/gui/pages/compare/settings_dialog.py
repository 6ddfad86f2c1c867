from PySide6.QtWidgets import QDialog, QWidget

from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, row, scrolled
from app.gui.widgets.recipe_form import RecipeForm
from fusion_core.model.result import Recipe


class SettingsDialog(QDialog):
    """Asks for a column's method and parameters."""

    def __init__(self, parent: QWidget, session: Session, recipe: Recipe) -> None:
        super().__init__(parent)
        self.setWindowTitle("Column settings")
        self.form = RecipeForm(session)
        self.form.show_recipe(recipe)
        self.form.smoothing.hide()  # a column shows no heights
        self.form.fold.toggle.setChecked(True)
        answers = row(
            None, button("Cancel", self.reject), button("Compare", self.accept, role="primary")
        )
        self.setLayout(column(scrolled(column(self.form, None)), answers, margin=10))
        self.resize(380, min(parent.height(), 600))
        self.finished.connect(self.deleteLater)
