"""Offering the unsaved work that a stopped window left, and taking it up."""

from dataclasses import replace
from functools import partial

from sandbox.app.dialog import Choice, Dialog
from sandbox.app.files.level_file import Fingerprints, LevelFile
from sandbox.app.files.reading import empty_level, show_level
from sandbox.app.files.recovery import RecoveryCopy
from sandbox.app.files.saving import ask_before_leaving
from sandbox.view.ui import Action

_UNKNOWN_VERSIONS = Fingerprints("unknown", "unknown")  # These match no file, so a save asks first.


def offer_recovery(file: LevelFile) -> bool:
    """Ask about the newest copy that a stopped window left. Return whether there was one."""
    work = file.work
    copies, errors = file.recovery.abandoned_copies()
    work.notices.problem = "\n".join([work.notices.problem, *errors]).strip()
    if not copies:
        return False
    copy = copies[0]

    def discard() -> None:
        copy.delete()
        if not copy.file.exists():
            offer_recovery(file)

    recover: Action
    if copy.orphaned:
        subject = f"a level that has no file ({copy.level.name or 'untitled'})"
        recover = partial(ask_before_leaving, file, partial(_recover, file, copy))
    else:
        subject = f"unsaved changes to {file.name}"
        recover = partial(_recover, file, copy)
    choices = [Choice("Recover", recover), Choice("Discard", discard), Choice("Later")]
    work.modes.push(Dialog("Recover unsaved work?", f"Ledgelab stopped with {subject}.", choices))
    return True


def _recover(file: LevelFile, copy: RecoveryCopy) -> None:
    """Bring a copy's work into the window as one edit."""
    work = file.work
    if copy.orphaned:
        show_level(file, copy.level.with_contents(empty_level().bodies))
        work.session.saved = empty_level()
    work.session.catch_up()
    current = file.replaceable.as_stored()
    level = copy.level if copy.orphaned else copy.put_on(work.session.saved, current)
    work.session.do("recover", work.sim.edit_toward(level))
    file.recovery.adopted.append(copy)
    # The work began from the files as they were then, so a save asks before it replaces another version.
    original = Fingerprints(*copy.fingerprints) if len(copy.fingerprints) == len(current) else _UNKNOWN_VERSIONS
    if original != file.replaceable and not copy.orphaned:
        work.notices.notify(f"{file.name} has changed since, so your changes were put on it as it is now")
    if level.imported:
        file.replaceable = replace(file.replaceable, sidecar=original.sidecar)
    else:
        file.replaceable = original
