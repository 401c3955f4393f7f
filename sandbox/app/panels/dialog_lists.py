"""The lists under a dialog's text field: the files in a folder, or the commands that match."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import pygame

from sandbox.app.files import user_folder
from sandbox.app.input.commands import Commands
from sandbox.app.workspace import Workspace
from sandbox.formats.loading import SUFFIXES
from sandbox.formats.native.game import GAME_FILE
from sandbox.formats.native.sidecar import SIDECAR_SUFFIX
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, Action, HitArea

HEIGHT = 262  # of a list, at an interface scale of 1
_ROW = 20
_OPENED = (*SUFFIXES, ".csv", ".jsonl")


@dataclass(frozen=True, slots=True)
class Choice:
    label: str
    detail: str
    text: str  # what choosing it puts in the field
    is_folder: bool = False


@lru_cache(maxsize=4)
def _listing(folder: str, stamp: object, offers: Callable[[str], bool]) -> list[tuple[bool, str]]:
    """Folders first. Each name comes with whether it is a file."""
    found = []
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        found = [(not os.path.isdir(each), each.name) for each in entries]
    return sorted(
        (each for each in found if not each[0] or offers(each[1].lower())),
        key=lambda each: (each[0], each[1].lower()),
    )


def _opens(name: str) -> bool:
    """A sidecar or a game file is read with its level, and cannot be opened alone."""
    return name.endswith(_OPENED) and not name.endswith((SIDECAR_SUFFIX, GAME_FILE))


def files_for(text: str, whole_folder: bool = False, offers: Callable[[str], bool] | None = None) -> list[Choice]:
    """What a partly typed path could become."""
    folder, start = os.path.split(os.path.expanduser(text.strip().strip('"')))
    folder, start = folder or os.getcwd(), "" if whole_folder else start.lower()
    names = [] if "\0" in folder else _listing(folder, user_folder.stamp_of([Path(folder)]), offers or _opens)
    return [
        Choice(
            name + os.sep * (not is_file),
            "" if is_file else "folder",
            os.path.join(folder, name) + os.sep * (not is_file),
            not is_file,
        )
        for is_file, name in names
        if name.lower().startswith(start) and (not name.startswith(".") or start.startswith("."))
    ]


def commands_for(commands: Commands, text: str) -> list[Choice]:
    """Those whose words hold all that were typed. One whose label begins so comes first."""
    words = text.lower().split()
    every = ((group, each) for group, listed in commands.groups.items() for each in listed if each.enabled())
    found = [
        each for group, each in every if all(word in f"{group} {each.label} {each.tip}".lower() for word in words)
    ]
    found.sort(key=lambda each: not each.label.lower().startswith(text.strip().lower()))
    return [Choice(each.tip, each.shortcut, each.name) for each in found]


def choices_in(work: Workspace, commands: Commands) -> list[Choice]:
    dialog, typing = work.dialog, work.ui.typing
    if not (dialog and typing):
        return []
    return (
        commands_for(commands, typing.text)
        if dialog.listing == "commands"
        else files_for(typing.text, typing.fresh, dialog.offers)
    )


def complete(work: Workspace) -> None:
    """Tab: go as far as all the files that match agree."""
    offers = work.dialog.offers if work.dialog else None
    if (typing := work.ui.typing) and (found := files_for(typing.text, offers=offers)):
        typing.set(max(os.path.commonprefix([each.text for each in found]), typing.text, key=len))


def draw_list(work: Workspace, commands: Commands, column: Column, take: Callable[[Choice], object]) -> None:
    ui, top = work.ui, column.y
    if work.dialog and work.dialog.listing == "files":
        _places(work, column)
    rect = pygame.Rect(column.rect.x, column.y, column.rect.width, top + ui.px(HEIGHT - 4) - column.y)
    ui.screen.fill(theme.WELL, rect)
    choices = choices_in(work, commands)
    work.highlighted = min(work.highlighted, len(choices) - 1)
    with Column(ui, rect.inflate(-ui.px(14), -ui.px(6)), "choices") as rows:
        for number, choice in enumerate(choices):
            if (row := rows.row(_ROW)).colliderect(rect):
                hovered = ui.add(HitArea(f"choose {choice.label}", row, press=partial(take, choice)))
                if hovered or number == work.highlighted:
                    ui.screen.fill(theme.HOVER if hovered else theme.ACTIVE, row)
                ui.text(choice.label, row.inflate(-ui.px(90), 0).move(-ui.px(40), 0), size=SMALL)
                ui.text(
                    choice.detail,
                    row.inflate(-ui.px(8), 0),
                    theme.FAINT if choice.is_folder else theme.YELLOW,
                    "right",
                    SMALL,
                )
        if not choices:
            rows.note("Nothing here matches.")
    column.y = top + ui.px(HEIGHT)


def step_highlight(work: Workspace, by: int) -> None:
    work.highlighted = max(0, work.highlighted + by)
    work.ui.scrolled["choices"] = max(0, work.ui.px(_ROW) * (work.highlighted - 5))


def _places(work: Workspace, column: Column) -> None:
    typing = work.ui.typing
    assert typing
    folder = os.path.dirname(os.path.expanduser(typing.text))

    def go(place: Path) -> Action:
        return partial(go_to_folder, work, os.path.join(place, ""))

    recent = list(dict.fromkeys(path.parent for path in user_folder.recent_levels()))[:3]
    places = [
        ("Up", Path(os.path.abspath(folder or ".")).parent),
        ("Home", Path.home()),
        *((each.name or str(each), each) for each in recent),
    ]
    for (label, place), cell in zip(places, column.cells(0.6, 0.7, 1, 1, 1, gap=5)):
        work.ui.button(f"place {label}", cell, label, go(place), str(place))


def go_to_folder(work: Workspace, folder: str) -> None:
    """The name that was offered for a new file goes along."""
    if typing := work.ui.typing:
        offered = os.path.basename(typing.text) if typing.fresh else ""
        typing.set(folder + offered)
        typing.fresh, work.highlighted, work.ui.scrolled["choices"] = bool(offered), -1, 0
        typing.anchor = len(folder)
