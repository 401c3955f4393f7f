"""The Python files that hold a user's moves: running them again when they change, and asking before a new one."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sandbox.app.dialog import Choice, Dialog
from sandbox.app.files import user_folder
from sandbox.app.workspace import Workspace
from sandbox.formats.moves import load_moves
from sandbox.view.ui import Action


class MoveFiles:
    """Keeps the window's moves in step with the Python files that they come from."""

    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._seen = self._answered = user_folder.stamp_of(map(Path, work.sim.moves.paths))

    def watch(self) -> bool:
        """Load the files again once they have changed and then stayed the same. Returns whether it did."""
        work = self._work
        before = self._seen
        self._seen = user_folder.stamp_of(map(Path, work.sim.moves.paths))
        changed = self._seen == before and self._seen != self._answered and not work.modes.dialog
        if changed:
            self._answered = self._seen
            work.playback.paused = True
            work.attempt(partial(self._take, work.sim.moves.paths))
        return changed

    def ask_to_run(self, names: Sequence[str], folder: Path, then: Action) -> None:
        """Ask before running the Python files that a data file names, since only the user may allow that."""
        paths = [
            name if os.path.isfile(name) and not (folder / name).is_file() else str(folder / name) for name in names
        ]

        def run() -> None:
            self._take([*self._work.sim.moves.paths, *paths])
            then()

        text = (
            f"This needs the moves in {', '.join(paths)}. That is a Python program, so run it only if you trust it."
        )
        self._work.modes.push(Dialog("Run these moves?", text, [Choice("Cancel"), Choice("Run", run)]))

    def _take(self, paths: Sequence[str]) -> None:
        self._work.take_moves(load_moves(*paths))
        self._seen = self._answered = user_folder.stamp_of(map(Path, paths))
        self._work.notices.notify(
            f"Loaded {', '.join(Path(path).name for path in paths)}. The dashed line is the old path."
        )
