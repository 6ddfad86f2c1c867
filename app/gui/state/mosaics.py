"""Make a mosaic in the background, and show it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from app.gui.state.session import Session
from app.jobs.documents import Document, open_document
from app.jobs.fusing import StackOptions
from fusion_core.model.notes import Note
from fusion_core.model.progress import Progress, silent
from fusion_core.model.result import Recipe, Result


def show_mosaic(
    session: Session,
    folder: Path,
    stitch: Callable[..., object],
    warnings: Sequence[str] = (),
    then: Callable[[], object] | None = None,
) -> None:
    """`stitch(progress, shown=...)` saves it in `folder`. A large one is shown before that.

    The banner gives `warnings`, and names the tiles that were left out.
    """

    def show_early(mosaic: Result) -> None:
        if _is_slow_to_save(mosaic):
            session.ready_early.emit(Document.of(mosaic, folder, None))

    def job(progress: Progress) -> Document:
        stitch(progress, shown=show_early)
        return open_document([folder], StackOptions(), Recipe(), folder.parent, silent)

    def done(document: Document) -> None:
        if _is_slow_to_save(document.result):
            session.show_saved(document)
        else:
            session.show(document)
        notes = (note for note in document.result.warnings if isinstance(note, Note))
        left_out = [note for note in notes if note.code == "tiles_left_out"]
        if said := [*warnings, *left_out]:
            session.failed.emit(" ".join(said))
        if then:
            then()

    session.fusing.submit(job, done, supersede=False)


def _is_slow_to_save(mosaic: Result) -> bool:
    return mosaic.is_large and mosaic.has_heights
