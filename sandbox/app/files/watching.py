"""Noticing changes on disk, and keeping the recovery copy current."""

from functools import partial
from pathlib import Path

from sandbox.app.dialog import Choice, Dialog
from sandbox.app.files import user_folder
from sandbox.app.files.level_file import Fingerprints, LevelFile
from sandbox.app.files.move_files import MoveFiles
from sandbox.app.files.reading import reload, reload_for_new_rules, reload_keeping_changes
from sandbox.app.jobs.worker_process import JobKind
from sandbox.formats.files import same_file
from sandbox.formats.loading import fingerprints_of
from sandbox.formats.native.sidecar import sidecar_of
from sandbox.view.ui import Action

_LOOK_EVERY = 0.25  # seconds between looks at the files, and between copies of unsaved work


class Watcher:
    """Looks at the level's files and the files of its moves a few times a second."""

    def __init__(self, file: LevelFile, move_files: MoveFiles) -> None:
        self._file = file
        self._work = file.work
        self._move_files = move_files
        self._waited = 0.0
        self._backup_error = ""

    def update(self, seconds: float) -> bool:
        """Let time pass, and take a look if one is due. Return whether there is news to draw."""
        work = self._work
        self._waited += seconds
        if self._waited < _LOOK_EVERY or work.session.in_gesture or work.ui.held:
            return False
        self._waited = 0.0
        self._file.back_up()
        return self._report_backup_error() or self._move_files.watch() or self._watch_level()

    def _report_backup_error(self) -> bool:
        """Show a new failure to back up, or take away one that has ended. Return whether either happened."""
        error = self._file.recovery.error
        if error == self._backup_error:
            return False
        if error or self._work.notices.problem == self._backup_error:
            self._work.notices.problem = error
        self._backup_error = error
        return True

    def _watch_level(self) -> bool:
        """Act on a change that has stayed the same for two looks, so that a slow writer can finish."""
        file = self._file
        work = self._work
        if work.analysis.background.kind is JobKind.LEARN:
            return False  # It writes the game file, and a reload would stop it before it could report.
        written = work.analysis.written_game_file
        if written and work.analysis.background.kind is JobKind.VERIFY:
            return False  # A kind was settled during the search, which a reload would stop.
        previous = file.seen_stamp
        stamp = user_folder.stamp_of(file.inputs)
        file.seen_stamp = stamp
        if file.path is None or stamp != previous or stamp == file.handled_stamp or work.modes.dialog:
            return False
        stamps = zip(file.inputs, stamp, file.handled_stamp)
        changed = [path for path, new, old in stamps if new != old] or [file.path]
        file.handled_stamp = stamp
        file.missing = stamp[0] is None
        if file.missing:
            work.notices.problem = (
                f"{file.path} has been deleted or moved. This window holds the only copy until you save it."
            )
        elif work.source.take_changed_files(changed):
            work.notices.clear_problem()
        elif written and all(same_file(path, written) for path in changed):
            reload_for_new_rules(file)
        elif work.session.dirty:
            self._ask_to_reload(file.path, changed[0])
        else:
            reload(file)
        return True

    def _ask_to_reload(self, path: Path, changed: Path) -> None:
        file = self._file
        on_disk = Fingerprints(*fingerprints_of(path))

        def allow_replacing() -> None:
            file.replaceable = on_disk

        keep: Action
        text = f"{changed.name} has changed on disk, and you have unsaved changes here. "
        if changed in (path, sidecar_of(path)) and not self._work.source.plays_files_on_disk:
            text += "If you keep yours, your next save replaces that version."
            keep = allow_replacing
        else:
            text += "If you keep yours, they are put on the level as it is now."
            keep = partial(reload_keeping_changes, file)
        choices = [Choice("Keep mine", keep), Choice("Reload", partial(reload, file))]
        self._work.modes.push(Dialog("Reload?", text, choices))
