"""The Findings tab: one list of all that reach, the bots and the readers have found."""

from functools import partial

import pygame

from sandbox.analysis.findings import GROUPS, Entry
from sandbox.analysis.reach.result import HONESTY, MarkerReach
from sandbox.app.input.commands import Commands
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.level.character_note import character_note
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.icons import icon
from sandbox.view.text import wrapped
from sandbox.view.ui import SMALL, HitArea

_MOST_ROWS = 300  # in one group
_MOST_LINES = 3  # of a reason, unless its row is chosen
_LINE, _INDENT = 15, 20
LOOKS = {
    "unreached": ("cross", theme.GRADES["impossible"]),
    "unverified": ("cross", theme.PINK),
    "trap": ("trap", theme.REACH["trap"]),
    "deadly route": ("marker", theme.GRADES["impossible"]),
    "skip": ("finish", theme.AMBER),
    "fault": ("fault", theme.RED),
    "hard route": ("marker", theme.GRADES["hard"]),
    "remark": ("remark", theme.PINK),
    "warning": ("fault", theme.AMBER),
    "route": ("marker", theme.GRADES["easy"]),
}


def draw_findings(work: Workspace, commands: Commands, column: Column) -> None:
    ui, analysis, groups = work.ui, work.analysis, work.findings.groups()
    for name, cell in zip(("show reach", "run check", "goal"), column.cells(1, 1.15, 1, height=22, gap=2)):
        command_button(ui, commands[name], cell)
    bar = column.row(4, 3)
    if analysis.background.busy:
        ui.screen.fill(theme.WELL, bar)
        ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * max(analysis.background.progress, 0.02), bar.height))
    _summary(work, column)
    for group, entries in groups.items():
        _heading(work, column, group, len(entries))
        for entry in () if group in work.findings.folded else entries[:_MOST_ROWS]:
            _row(work, column, entry, group == "dismissed")
        if len(entries) > _MOST_ROWS and group not in work.findings.folded:
            column.note(f"There are {len(entries) - _MOST_ROWS:,} more, which the commands list with --json.")
    if analysis.showing_reach:
        column.row(6)
        column.note(HONESTY)


def _summary(work: Workspace, column: Column) -> None:
    analysis = work.analysis
    character = character_note(work.sim.setup, work.sim.settings)
    column.note(f"Character: {character.description}", theme.AMBER if character.is_guess else theme.FAINT)
    if found := analysis.showing_reach and analysis.reach:
        reached, current = sum(each.reachable for each in found.markers), analysis.is_current
        words = f"{reached:,} of {len(found.markers):,}" + ", before your edit" * (not current)
        column.pair("markers reached", words, theme.TEXT if current else theme.AMBER)
        if verdicts := [each.verdict.verified for each in found.markers if each.verdict]:
            column.pair("verified in the game", f"{sum(verdicts):,} of {len(verdicts):,}")
        if unsure := sum(region.unsure for region in found.regions):
            column.pair("regions that may be traps", str(unsure), theme.REACH["trap"])
    else:
        column.note(
            "Searching for routes..."
            if analysis.showing_reach
            else "Reach finds routes, grades every jump, and finds traps."
        )
    if analysis.report:
        column.pair("ticks that bots roamed", f"{analysis.report.ticks:,}")
    else:
        column.row(4)
        column.note("A check lets bots roam, to find faults, cracks and pits.")


def _heading(work: Workspace, column: Column, group: str, count: int) -> None:
    ui, folded = work.ui, work.findings.folded
    column.row(5)
    row = column.row(19, 2)
    hovered = ui.add(HitArea(f"group {group}", row, press=partial(folded.symmetric_difference_update, {group})))
    pygame.draw.rect(ui.screen, theme.HOVER if hovered else theme.BUTTON, row, border_radius=ui.px(3))
    tip = pygame.Vector2(ui.px(4), 0).rotate(0 if group in folded else 90)
    pygame.draw.polygon(
        ui.screen, theme.FAINT, [(row.x + ui.px(9), row.centery) + tip.rotate(n) for n in (0, 120, 240)]
    )
    ui.text(GROUPS.get(group, "Dismissed"), row.move(ui.px(_INDENT), 0), size=SMALL, bold=True)
    ui.text(f"{count:,}", row.move(-ui.px(6), 0), theme.FAINT, "right", SMALL)


def _row(work: Workspace, column: Column, entry: Entry, dismissed: bool) -> None:
    ui, chosen = work.ui, entry is work.findings.chosen
    width = column.rect.width - ui.px(_INDENT + 2)
    lines = wrapped(entry.reason, ui.px(SMALL), width)
    if len(lines) > _MOST_LINES and not chosen:
        lines = (*lines[: _MOST_LINES - 1], " ".join(lines[_MOST_LINES - 1 :]))
    rect = column.row(_LINE * (len(lines) + 1) + 5)
    if rect.colliderect(column.rect):
        hovered = ui.add(HitArea(f"{entry.group} {entry.title}", rect, press=partial(work.visit, entry)))
        if chosen or hovered:
            ui.screen.fill(theme.ACTIVE if chosen else theme.BUTTON, rect)
        shape, colour = LOOKS[entry.group]
        if entry.group in ("route", "hard route") and isinstance(entry.subject, MarkerReach):
            colour = theme.GRADES[entry.subject.grade]
        ui.screen.blit(
            icon(shape, theme.DISABLED if dismissed else colour, ui.px(15)), rect.move(ui.px(2), ui.px(3))
        )
        line = pygame.Rect(rect.x + ui.px(_INDENT), rect.y + ui.px(3), width, ui.px(_LINE))
        ui.text(entry.title, line, size=SMALL)
        for n, words in enumerate(lines, 1):
            ui.text(words, line.move(0, n * ui.px(_LINE)), theme.TEXT if chosen else theme.FAINT, size=SMALL)
    if chosen:
        column.row(3)
        draw_actions(work, column, entry, dismissed)


def draw_actions(work: Workspace, column: Column, entry: Entry, dismissed: bool) -> None:
    ui, (first, second) = work.ui, column.cells(1, 1)
    if entry.script:
        label = "Play the miss" if entry.group == "unreached" else "Play"
        ui.button("play finding", first, label, partial(work.watch, entry))
    elif len(entry.keys) > 1:
        ui.button(
            "next place",
            first,
            f"Next ({work.findings.place + 1} of {len(entry.keys)})",
            partial(work.visit, entry),
        )
    if dismissed:
        ui.button("restore finding", second, "Restore", partial(work.findings.restore, entry))
    elif entry.group != "route":
        tip = "It is no fault. This is saved with the level, and the commands honour it."
        ui.button("dismiss finding", second, "Dismiss", partial(work.findings.dismiss, entry), tip)
