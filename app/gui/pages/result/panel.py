"""The Result page's controls: what this result is, and how to fuse it again."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QPushButton, QWidget

from app.gui.dialogs.dictionary import show_learned
from app.gui.shell.saving import Saving
from app.gui.state.pages import PageId
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row, side_panel
from app.gui.widgets.recipe_form import linked_form
from app.jobs.dictionary_view import has_dictionary
from app.jobs.fusing import has_other_basis
from app.text.results import denoising_words, picture_processing, retouch_words, scale_facts
from fusion_core.methods import method_label
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Result


class ResultPanel(QWidget):
    def __init__(self, session: Session, saving: Saving) -> None:
        super().__init__()
        self._session = session
        self.sample = label(role="title", wrap=True)
        self.facts = label(role="hint", wrap=True)
        self.warnings = label(role="warning", wrap=True)
        self.direction = label(wrap=True)
        self.flip = button("Flip", self._flip, "The frames ran the other way: pits look like bumps")
        self.form = linked_form(session)
        tip = (
            "Fuse the whole picture with these settings (Ctrl+Return). The earlier result is kept."
        )
        self.apply = button("Apply", session.apply, tip, "primary")
        self.apply.setShortcut(QKeySequence("Ctrl+Return"))
        save = QPushButton("Save")
        save.setToolTip("The result is already saved in its folder; this takes it elsewhere")
        save.setMenu(QMenu(save))
        save.menu().addActions(saving.actions)
        self.measure = button("", lambda: session.page_wanted.emit(PageId.MEASURE))
        direction = row(self.direction, self.flip)
        direction.setStretch(0, 1)
        about = self.sample, self.facts, direction, self.warnings
        tip = "The dictionary's atoms by class, and the frame that wins each patch"
        self.learned = button("What it learned…", self._show_learned, tip)
        self._heading = label("Fusion", "heading")
        fusion = self._heading, self.form, self.learned
        layout = column(
            side_panel(*about, *fusion, None),
            column(self.apply, row(save, self.measure), margin=10),
        )
        self.setLayout(layout)
        self.setFixedWidth(300)
        session.document_changed.connect(self._describe)
        session.recipe_changed.connect(self._enable)
        session.fusing.busy_changed.connect(self._enable)

    def _describe(self) -> None:
        document = self._session.document
        assert document
        result = document.result
        name = document.title
        self.sample.setText(name.replace("_", "_\N{ZERO WIDTH SPACE}"))  # places to wrap
        self.facts.setText(_facts(result))
        bottom_up = result.calibration.bottom_up
        verb = "assumed" if bottom_up is None else "run"
        self.direction.setText(f"Frames {verb} {_order(bottom_up)}")
        for each in (self.direction, self.flip):
            each.setVisible(result.has_z)
        self._heading.setVisible(result.has_frames)
        self.form.offer_fusion(result.has_frames)
        self.form.smoothing.setVisible(result.has_z)
        self.measure.setText("Measure pits" if result.has_z else "Measure")
        notes = [*result.warnings, document.no_frames]
        self.warnings.setText("\n".join(filter(None, notes)))
        self.warnings.setVisible(any(notes))
        self.form.setEnabled(document.fusion is not None)
        self._enable()

    def _enable(self) -> None:
        session = self._session
        if document := session.document:
            result = document.result
            lacks_original = bool(result.retouches) and result.unretouched is None
            incomplete = not result.has_map("uncertainty") or lacks_original
            changed = result.recipe != session.recipe or incomplete
            self.apply.setEnabled(bool(document.fusion) and (changed or has_other_basis(result)))
            self.learned.setVisible(document.has_frames and has_dictionary(session.recipe))
            self.flip.setEnabled(not session.fusing.busy)

    def _show_learned(self) -> None:
        show_learned(self, self._session, self._session.recipe)

    def _flip(self) -> None:
        if document := self._session.document:
            bottom_up = document.result.calibration.bottom_up
            if bottom_up is None or self._agrees_to_flip(bottom_up):
                self._session.recalibrate(Calibration(bottom_up=not bottom_up))

    def _agrees_to_flip(self, bottom_up: bool) -> bool:
        question = (
            f"These frames are on record as running {_order(bottom_up)}. "
            "Flipping turns every pit into a bump, and every bump into a pit. Flip them?"
        )
        answer = QMessageBox.StandardButton
        choices = answer.Yes | answer.No
        return QMessageBox.question(self, "Flip", question, choices, answer.No) == answer.Yes


def _order(bottom_up: bool | None) -> str:
    return "bottom-up" if bottom_up else "top-down"


def _facts(result: Result) -> str:
    scale, (rows, columns) = result.calibration, result.shape
    if not result.has_frames:
        lines = list(map(": ".join, scale_facts(result).items()))
        if not result.has_heights:
            lines.insert(0, f"One picture of {columns} × {rows}, with no heights")
            lines.append(f"Pixels: {picture_processing(result)}")
        return "\n".join(lines)
    pixel = f"{scale.pixel_um:g} µm a pixel" if scale.pixel_um else "Pixel size unknown"
    step = f"{scale.step_um:g} µm steps" if scale.step_um else "Z step unknown"
    step = step if result.has_z else "focused by hand"
    frames = "simulated frames" if result.simulated else "frames"
    remarks = {
        denoising_words(result.recipe): result.recipe.denoise,
        "not aligned": not result.recipe.align,
        "heights unsmoothed": result.recipe.smoothing_um == 0,
        "HDR": result.hdr,
        "flat field": result.flat is not None,
    }
    fusion = [method_label(result.recipe.method)]
    fusion += [remark for remark, applies in remarks.items() if applies]
    if cutoff_um := result.recipe.smoothing_um:
        fusion.append(f"heights smoothed at {cutoff_um:g} µm")
    made_of = f"{result.frame_count} {frames} of"
    if result.mosaic:
        made_of = f"{len(result.mosaic.tiles)} {'simulated ' * result.simulated}tiles, in all"
    lines = [
        f"{made_of} {columns} × {rows}",
        f"{pixel}, {step}",
        f"Objective: {scale.objective or 'unknown'}",
        f"Method: {', '.join(fusion)}",
    ]
    if result.retouches:
        lines.append(f"Retouched: {retouch_words(result)}")
    return "\n".join(lines)
