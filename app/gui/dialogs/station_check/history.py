"""The checks that were kept for the objective in use."""

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from app.settings.checks import history_of, latest_checks
from app.text.checks import TITLES, standard_text, value_text
from hardware.objective import Objective


class History(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setHeaderLabels(["Date", "Check", "Value", "In force", "By", "Standard"])

    def show_for(self, station: str, objective: Objective) -> None:
        """Newest first."""
        self.clear()
        in_force = list(latest_checks(station, objective))
        for check in reversed(history_of(station, objective.name)):
            if holds := check in in_force:
                in_force.remove(check)
            cells = [check.date, TITLES[check.quantity], value_text(check), "yes" if holds else ""]
            cells += [check.person, standard_text(check.standard)]
            self.addTopLevelItem(QTreeWidgetItem(cells))
        for index in range(self.columnCount()):
            self.resizeColumnToContents(index)
