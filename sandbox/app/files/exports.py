"""The files that the window writes beside the level: exports, recordings, traces and screenshots."""

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from sandbox.analysis.exporting import LEVEL_SUFFIXES, export_level
from sandbox.app.dialog import Choice, Dialog
from sandbox.app.files.documents import Documents
from sandbox.app.files.save_prompts import ask_path, write_with_consent
from sandbox.app.loading_screen import while_showing
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.export.baked_scene import is_ledge_scene
from sandbox.formats.export.ledges import EXPORTERS, check_export_name, export_ledges
from sandbox.formats.export.replacing import signed_png
from sandbox.formats.export.trace_csv import save_trace
from sandbox.formats.files import same_file, unused_name, write_file


def export(files: Documents) -> None:
    """Ask for a file, and export the level or its ledges to it."""
    if files.export_choices.whole_level:
        _export_level(files)
    else:
        _export_ledges(files)
    dialog = files.work.modes.dialog
    if dialog:
        dialog.export_choices = files.export_choices
        dialog.reopen = partial(export, files)


def _export_level(files: Documents) -> None:
    work = files.work

    def write(path: Path) -> None:
        run = partial(export_level, work.session.level, path, work.sim.edges.rule)
        report = while_showing(work.ui, f"Writing {path.name}", run)
        paragraphs = [f"Wrote {', '.join(file.name for file in report.files)}. {report.check}"]
        paragraphs += [f"The file that was there is kept as {copy.name}." for copy in report.copies]
        if report.losses:
            paragraphs += ["What it could not hold:", *report.losses]
        work.modes.push(Dialog("The level is exported", "\n".join(paragraphs), [Choice("OK")]))

    text = f"The extension chooses the format: {', '.join(LEVEL_SUFFIXES)}."
    _ask(files, "Export the level", text, "export.tscn", write)


def _export_ledges(files: Documents) -> None:
    work = files.work
    choices = files.export_choices

    def write(path: Path) -> str:
        axes = axes_for(choices.axes, work.sim.setup)
        outcome = export_ledges(work.session.level, work.sim.built_edges(), axes, path, choices.options)
        if outcome.copy:
            text = f"{outcome.copy_message()} {outcome.kept_message()}".strip()
            work.modes.push(Dialog("A copy of the old scene is kept", text, [Choice("OK")]))
        return outcome.kept_message()

    text = f"The extension chooses the format: {', '.join(EXPORTERS)}."
    _ask(files, "Export ledges", text, "ledges.json", write, check=check_export_name)


def save_recording(files: Documents) -> None:
    """Ask for a file, and save the run so far as a recording."""
    write = files.work.source.recording_writer()
    _ask(files, "Save recording", "One file with the level, the inputs and the edits.", "recording.json", write)


def export_trace(files: Documents) -> None:
    """Ask for a file, and write the player's state at every tick to it."""
    log = files.work.source.log
    write = partial(save_trace, [log.line(tick) for tick in range(1, log.last + 1)])
    _ask(files, "Export trace", "The player at every tick, as CSV.", "trace.csv", write)


def screenshot(files: Documents) -> None:
    """Save the window's picture in the current folder, under a name that is not in use."""
    path = unused_name(Path(time.strftime("ledgelab-%Y%m%d-%H%M%S.png")))
    save_png(files.work.ui.screen, path)
    files.work.notices.notify(f"Saved {path.resolve()}")


def save_png(screen: pygame.Surface, path: Path) -> None:
    """Write a surface as a PNG that is marked as Ledgelab's own."""
    data = io.BytesIO()
    pygame.image.save(screen, data, "png")
    write_file(path, signed_png(data.getvalue()))


def _ask(
    files: Documents,
    title: str,
    text: str,
    suffix: str,
    write: Callable[[Path], str | None],
    check: Callable[[Path], object] | None = None,
) -> None:
    """Ask for a file's name, and write it unless `check` refuses it. Any sentence that `write` returns is shown."""
    work = files.work
    usual = Path(f"{(files.path.stem if files.path else 'level')}-{suffix}")

    def written(path: Path) -> None:
        remark = write(path)
        work.notices.notify(f"Wrote {path.name}. {remark}" if remark else f"Wrote {path.resolve()}")

    def chosen(path: Path) -> None:
        if any(same_file(path, source) for source in files.inputs) and (
            same_file(path, files.inputs[0]) or not is_ledge_scene(path)
        ):
            raise InputError(f"{path}: the open level is read from this file; choose another name")
        if check:
            check(path)
        write_with_consent(work.modes, path, None, partial(written, path), ask)

    ask = partial(ask_path, work.modes, title, text, usual, chosen)
    ask()
