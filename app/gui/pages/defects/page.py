from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget

from app.gui.pages.defects.panel import DefectsPanel
from app.gui.pages.defects.views import AccuracyView, NearestView, ReconstructionView
from app.gui.pages.page import Page
from app.gui.shell import opening
from app.gui.shell.theme import crop_colour
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.boxes import CropBoxes
from app.gui.widgets.layout import button, empty_state, row
from app.gui.widgets.picture_view import PictureView
from app.jobs import defects
from app.jobs.defects import Answer, Study
from fusion_core.features.library import Example
from fusion_core.model.progress import Progress
from fusion_core.render.crops import Crop


class DefectsPage(Page):
    id, title = PageId.DEFECTS, "Defects"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.study: Study | None = None
        self._crops: list[Crop] = []
        self._asked = False  # whether an answer about the chosen crop is shown, or on its way
        self._added: list[Example] = []
        self.thinking, self.rebuilding = session.worker(), session.worker()
        self.writing = session.worker(shown=False)

        self.view = PictureView()
        self.boxes = CropBoxes(self.view, session)
        self.nearest, self.accuracy = NearestView(), AccuracyView()
        self.reconstruction = ReconstructionView()
        self.tabs = QTabWidget()
        self.tabs.addTab(self.nearest, "Nearest examples")
        self.tabs.addTab(self.reconstruction, "Reconstruction")
        self.tabs.addTab(self.accuracy, "Library accuracy")
        self.tabs.currentChanged.connect(self._rebuild)
        self.panel = panel = DefectsPanel(session)
        panel.asked.connect(self._ask)
        panel.added.connect(self._add)
        panel.undone.connect(self._undo)
        panel.library_changed.connect(self._consult)
        panel.crop.currentIndexChanged.connect(self._forget)

        self._pictures = QStackedWidget()
        self._pictures.addWidget(
            empty_state(
                "Name surface defects",
                "Capture or open a stack. Then put a box on a defect, and add it to the library "
                "under a name, or ask what it is.",
                button("Open folder…", lambda: opening.open_folder(self, session)),
            )
        )
        self._pictures.addWidget(self.view)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self._pictures)
        splitter.addWidget(self.tabs)
        splitter.setSizes([5800, 4200])
        self.setLayout(row(splitter, panel, margin=6))
        session.document_changed.connect(self._show_document)
        session.crops_changed.connect(self._list_crops)
        self._list_crops()

    def showEvent(self, event: QShowEvent) -> None:
        self._consult()  # the folder may have been edited outside

    def _show_document(self) -> None:
        document = self.session.document
        assert document
        self._pictures.setCurrentWidget(self.view)
        self.view.set_picture(document.picture, document.result.calibration.pixel_um)
        self._list_crops()

    def _list_crops(self) -> None:
        """The box that has just moved becomes the chosen one."""
        crops, choice = self.session.crops, self.panel.crop
        moved = [index for index, crop in enumerate(crops) if crop not in self._crops]
        chosen = moved[0] if moved else min(choice.currentIndex(), len(crops) - 1)
        self._crops = list(crops)
        choice.clear()
        for index, (name, region) in enumerate(crops):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(crop_colour(index)))
            choice.addItem(QIcon(swatch), f"{name}, {region.shape[1]} × {region.shape[0]} px")
        choice.setCurrentIndex(chosen)
        for control in (choice, self.panel.ask, self.panel.name, self.panel.add):
            control.setEnabled(bool(crops))

    def _crop(self) -> np.ndarray:
        assert self.session.document
        region = self._crops[self.panel.crop.currentIndex()].region
        return self.session.document.result.image[region.slices]

    def _forget(self) -> None:
        """An answer never stays on show for another crop."""
        self._asked = False
        self.rebuilding.cancel()
        self.nearest.clear()
        self.reconstruction.show_views({})

    def _ask(self) -> None:
        self._asked = True
        if self.tabs.currentWidget() is self.accuracy:
            self.tabs.setCurrentWidget(self.nearest)
        self._consult()

    def _consult(self) -> None:
        """Bring the library up to date, and with it the answer if one was asked for."""
        study: Callable[[Progress], Study] = partial(
            defects.study_library, self.panel.folder, self.panel.form.values(), self.study
        )
        if self._asked:
            crop = self._crop()
            self.thinking.submit(lambda hook: defects.ask(study(hook), crop), self._show_answer)
        else:
            self.thinking.submit(study, self._show_study)

    def _show_study(self, study: Study) -> None:
        self.study = study
        self.panel.show_study(study)
        self.accuracy.show_validation(study.validation)

    def _show_answer(self, answer: Answer) -> None:
        self._show_study(answer.study)
        if self._asked:
            self.nearest.show_answer(answer)
            self._rebuild()

    def _rebuild(self) -> None:
        classifier = self.study and self.study.classifier
        if classifier and self._asked and self.tabs.currentWidget() is self.reconstruction:
            job = partial(defects.reconstruct, classifier, self._crop())
            self.rebuilding.submit(job, self.reconstruction.show_views)

    def _add(self) -> None:
        assert self.session.document
        pixel_um = self.session.document.result.calibration.pixel_um
        what = self.panel.folder, self.panel.name.currentText(), self._crop(), pixel_um
        self.writing.submit(lambda _: defects.add(*what), self._note_added, supersede=False)

    def _note_added(self, example: Example) -> None:
        self._added.append(example)
        self._edited(f"Added the crop to '{example.label}'.")

    def _undo(self) -> None:
        label, path = self._added.pop()
        self.panel.undo.setEnabled(bool(self._added))
        self.writing.submit(
            lambda _: path.unlink(missing_ok=True),
            lambda _: self._edited(f"Took the last crop out of '{label}'."),
            supersede=False,
        )

    def _edited(self, note: str) -> None:
        self.panel.undo.setEnabled(bool(self._added))
        self.session.told.emit(note)
        self._forget()
        self._consult()
