"""What the window knows about the files behind the open level."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from sandbox.app.files import user_folder
from sandbox.app.files.engine_access import GodotAccess, may_run
from sandbox.app.files.recovery import Recovery
from sandbox.app.workspace import Workspace
from sandbox.formats.files import fingerprint
from sandbox.formats.loading import LevelLoader, fingerprints_of
from sandbox.level.model import Level

_FIRST_OTHER_INPUT = 2  # An imported level lists its own file first, and then its sidecar.


@dataclass(frozen=True, slots=True)
class Fingerprints:
    """The versions of the two files that a save may write."""

    level: str = ""
    sidecar: str = ""

    def as_stored(self) -> tuple[str, ...]:
        """Return them in the order in which a level's origin and a recovery copy hold them."""
        return self.level, self.sidecar


class LevelFile:
    """The open level's place on disk, the versions of it that were read, and the copy of its unsaved work."""

    def __init__(self, work: Workspace, loader: LevelLoader) -> None:
        self.work = work
        self.loader = loader
        self.godot = GodotAccess(work.ui, work.modes, work.preferences, work.notices.notify)
        self.attach(work.sim.setup)

    def attach(self, level: Level) -> None:
        """Start following the files that a level was read from."""
        self.path = level.path
        self.sources = level.origin.sources
        self.recovery = Recovery(self.path)
        on_disk = Fingerprints(*fingerprints_of(self.path)) if self.path else Fingerprints()
        # A save may replace these versions without asking.
        self.replaceable = Fingerprints(*level.origin.fingerprints) if level.origin.fingerprints else on_disk
        self.seen_stamp = user_folder.stamp_of(self.inputs)
        # This is the change that was last dealt with. It is empty if a reload is still due.
        self.handled_stamp = self.seen_stamp if on_disk == self.replaceable else ()
        self.missing = False

    @property
    def name(self) -> str:
        """The name by which messages call the level."""
        if self.path:
            return self.path.name
        return self.work.sim.setup.name or "untitled"

    @property
    def unsaved(self) -> bool:
        """Whether the window holds the only copy of anything."""
        return self.work.session.dirty or bool(self.path and not os.path.isfile(self.path))

    @property
    def inputs(self) -> tuple[Path, ...]:
        """Every file that the level is read from, with the level's own first."""
        return (self.path, *self.sources) if self.path else ()

    @property
    def users_path(self) -> Path | None:
        """The level's path, unless it has none or is bundled with Ledgelab."""
        return self.path if self.path and not user_folder.is_bundled(self.path) else None

    @property
    def reads_through_godot(self) -> bool:
        """Whether the command line or the user has allowed Godot to read this level."""
        return bool(self.loader.engine or may_run(self.work.preferences, self.path))

    def back_up(self) -> None:
        """Bring the recovery copy up to date, or delete it if the file lacks nothing."""
        session = self.work.session
        if self.unsaved:
            self.recovery.keep(session.level, session.saved, self.replaceable.as_stored())
        else:
            self.recovery.discard()

    def discard_recovery(self) -> None:
        """Delete the recovery copies on leaving a level. What is still unsaved, the user chose to discard."""
        self.recovery.discard(adopted=self.unsaved)

    def note_sidecar_saved(self, path: Path, sidecar: Path) -> None:
        """Accept the sidecar that this window wrote. If another input has changed too, a reload is still due."""
        self.replaceable = replace(self.replaceable, sidecar=fingerprint(sidecar))
        stamp = user_folder.stamp_of(self.inputs)
        others_unchanged = stamp[_FIRST_OTHER_INPUT:] == self.handled_stamp[_FIRST_OTHER_INPUT:]
        if others_unchanged and fingerprint(path) == self.replaceable.level:
            self.handled_stamp = stamp
        else:
            self.handled_stamp = ()
