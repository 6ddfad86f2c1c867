"""The lab's name, address and logo."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from app.gui.widgets.layout import button, form, label, row
from app.settings.lab import Lab, read_logo
from fusion_core.errors import InputError

PREVIEW = QSize(140, 44)
ADDRESS_PX = 64  # three lines
MAX_NAME_LETTERS = 200  # more would not fit the head of a report
PICTURES = "Pictures (*.png *.jpg *.jpeg *.bmp *.gif *.tif *.tiff *.webp)"


class LabForm(QWidget):
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.name = QLineEdit(maxLength=MAX_NAME_LETTERS)
        self.address = QPlainTextEdit(tabChangesFocus=True)
        self.address.setFixedHeight(ADDRESS_PX)
        self._logo, self._preview = b"", label()
        self.choose = button("Choose…", self._choose_logo)
        self._remove = button("Remove", lambda: self._show_logo(b""))
        logo = row(self._preview, None, self.choose, self._remove)
        self.setLayout(form({"Name": self.name, "Address": self.address, "Logo": logo}))

    def lab(self) -> Lab:
        return Lab(self.name.text().strip(), self.address.toPlainText().strip(), self._logo)

    def show_lab(self, lab: Lab) -> None:
        self.name.setText(lab.name)
        self.address.setPlainText(lab.address)
        self._show_logo(lab.logo)

    def _choose_logo(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "The lab's logo", "", PICTURES)[0]:
            try:
                self._show_logo(read_logo(Path(name)))
            except InputError as error:
                self.failed.emit(str(error))

    def _show_logo(self, logo: bytes) -> None:
        self._logo, picture = logo, QPixmap()
        if picture.loadFromData(logo):
            smooth = Qt.TransformationMode.SmoothTransformation
            picture = picture.scaled(PREVIEW, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        self._preview.setPixmap(picture)
        self._remove.setEnabled(bool(logo))
