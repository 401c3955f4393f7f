"""The Findings tab: one list of all that reach, the bots and the readers have found."""

from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.analysis.findings import GROUPS, Entry
from sandbox.analysis.reach.grading.windows import describe_window, grade_of
from sandbox.analysis.reach.result import HONESTY, KindFinding, MarkerReach, ReachMap, Step
from sandbox.app.finding_list import DISMISSED, FindingList
from sandbox.app.input.commands import Commands
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.jobs.worker_process import JobKind
from sandbox.app.navigator import Navigator
from sandbox.app.panels.symbols import GROUP_SYMBOLS
from sandbox.app.panels.widgets import command_button
from sandbox.app.switches import Switches
from sandbox.level.character_note import character_note
from sandbox.sim.simulation import Simulation
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.icons import icon
from sandbox.view.text import wrapped
from sandbox.view.ui import SMALL, HitArea

_MOST_ROWS = 300  # in one group
_MOST_LINES = 3  # of a reason, unless its row is chosen
_LINE = 15  # pixels, at an interface scale of 1
_INDENT = 20
_ROLES_IN_A_ROW = 3
_NO_FAULTS = ("route", "kind", "sought", "verified")  # the groups that have nothing to dismiss
_GAME_HONESTY = "A verified marker can be collected. One that is not verified may still be."
_FILTERS = {"easy": "easy", "fair": "fair", "hard": "hard", "frame-perfect": "perfect"}
_FEW_STEPS = 8
_MOST_STEPS = 60  # that are listed of a route
_LEAST_PROGRESS = 0.02  # that the bar shows, so that a job is seen to have begun


def draw_findings_tab(
    column: Column,
    commands: Commands,
    sim: Simulation,
    analysis: AnalysisJobs,
    shown: Switches,
    rows: "FindingRows",
) -> None:
    """Draw the buttons that start a search, a summary of the latest ones, and their findings."""
    ui = column.ui
    for name, cell in zip(("show reach", "run check", "goal"), column.cells(1, 1.15, 1, height=22, gap=2)):
        command_button(ui, commands[name], cell)
    bar = column.row(4, 3)
    if analysis.background.busy:
        share = max(analysis.background.progress, _LEAST_PROGRESS)
        ui.screen.fill(theme.WELL, bar)
        ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * share, bar.height))
    _draw_character(column, sim, analysis)
    _draw_summary(column, commands, analysis)
    if analysis.shown_reach and analysis.shown_reach.links:
        _draw_arc_filter(column, shown)
    rows.draw(column)
    if analysis.showing_reach:
        column.row(6)
        column.note(_GAME_HONESTY if _is_about_the_game(analysis) else HONESTY)


def _draw_arc_filter(column: Column, shown: Switches) -> None:
    """Draw a switch for each grade, which shows its jumps that no route takes."""

    def toggle(grade: str) -> None:
        shown.grades ^= {grade}

    column.row(3)
    label, *cells = column.cells(1.6, 1, 0.9, 1, 1.35, height=19)
    column.ui.text("other jumps", label, theme.FAINT, size=SMALL)
    for (grade, words), cell in zip(_FILTERS.items(), cells):
        tip = f"Also draw the {grade} jumps that no route takes"
        column.ui.button(f"show {grade}", cell, words, partial(toggle, grade), tip, on=grade in shown.grades)


def _is_about_the_game(analysis: AnalysisJobs) -> bool:
    return analysis.shown_game is not None or analysis.background.kind is JobKind.VERIFY


def _draw_character(column: Column, sim: Simulation, analysis: AnalysisJobs) -> None:
    if analysis.shown_game:
        column.note(f"Character: {analysis.shown_game.character}")
    elif _is_about_the_game(analysis):
        column.note("Character: the game's own player.")
    else:
        character = character_note(sim.setup, sim.settings)
        column.note(f"Character: {character.description}", theme.AMBER if character.is_guess else theme.FAINT)


def _draw_summary(column: Column, commands: Commands, analysis: AnalysisJobs) -> None:
    if analysis.shown_reach and analysis.shown_game:
        _draw_game_summary(column, commands, analysis, analysis.shown_reach)
    elif analysis.shown_reach:
        _draw_reach_summary(column, analysis.shown_reach, analysis.is_current)
    elif _is_about_the_game(analysis):
        column.note("Starting the game, and touching each kind of thing...")
    elif analysis.showing_reach:
        column.note("Searching for routes...")
    elif not analysis.report:
        column.note("Reach finds routes and traps. A check lets bots look for faults.")
    if analysis.report:
        column.pair("ticks that bots roamed", f"{analysis.report.ticks:,}")


def _draw_game_summary(column: Column, commands: Commands, analysis: AnalysisJobs, reach: ReachMap) -> None:
    assert reach.game
    verified = f"{sum(result.reachable for result in reach.markers):,} of {len(reach.markers):,}"
    if reach.game.is_partial:
        column.pair("verified so far", verified)
    elif analysis.is_current:
        column.pair("verified in the game", verified)
    else:
        column.pair("verified", f"{verified}, before your edit", theme.AMBER)
    column.pair("ground covered", f"{reach.area('reachable'):,.0f} m\u00b2")
    if reach.game.is_outdated and not reach.game.is_partial:
        column.row(4)
        column.note("You have changed a role since this search.", theme.AMBER)
        command_button(column.ui, commands["verify"], column.row(21, 3), "Verify again")


def _draw_reach_summary(column: Column, reach: ReachMap, is_current: bool) -> None:
    wanted = reach.wanted_markers
    reached = f"{sum(result.reachable for result in wanted):,} of {len(wanted):,}"
    if is_current:
        column.pair("markers reached", reached)
    else:
        column.pair("markers reached", f"{reached}, before your edit", theme.AMBER)
    unsure = sum(region.unsure for region in reach.regions)
    if unsure:
        column.pair("regions that may be traps", str(unsure), theme.REACH["trap"])
    unsure_markers = sum(result.may_be_missable for result in wanted)
    if unsure_markers:
        column.pair("markers that may be missable", str(unsure_markers), theme.AMBER)
    if reach.orders_untried:
        column.note("Not every order of the switches was tried.", theme.AMBER)


@dataclass
class FindingRows:
    """The rows of the findings. A click on one goes to it, and offers to play or dismiss it."""

    findings: FindingList
    navigator: Navigator

    def draw(self, column: Column) -> None:
        """Draw every group, with the entries of those that are not folded."""
        for group, entries in self.findings.groups().items():
            self._draw_heading(column, group, len(entries))
            if group in self.findings.folded:
                continue
            for entry in entries[:_MOST_ROWS]:
                self._draw_entry(column, entry, is_dismissed=group == DISMISSED)
            if len(entries) > _MOST_ROWS:
                column.note(f"There are {len(entries) - _MOST_ROWS:,} more, which the commands list with --json.")

    def _draw_heading(self, column: Column, group: str, count: int) -> None:
        ui = column.ui
        column.row(5)
        row = column.row(19, 2)
        hovered = ui.add(HitArea(f"group {group}", row, press=partial(self.findings.toggle_fold, group)))
        pygame.draw.rect(ui.screen, theme.HOVER if hovered else theme.BUTTON, row, border_radius=ui.px(3))
        middle = (row.x + ui.px(9), row.centery)
        tip = pygame.Vector2(ui.px(4), 0).rotate(0 if group in self.findings.folded else 90)
        pygame.draw.polygon(ui.screen, theme.FAINT, [middle + tip.rotate(degrees) for degrees in (0, 120, 240)])
        title = "Dismissed" if group == DISMISSED else GROUPS[group]
        ui.text(title, row.move(ui.px(_INDENT), 0), size=SMALL, bold=True)
        ui.text(f"{count:,}", row.move(-ui.px(6), 0), theme.FAINT, "right", SMALL)

    def _draw_entry(self, column: Column, entry: Entry, is_dismissed: bool) -> None:
        ui = column.ui
        is_chosen = entry is self.findings.chosen
        width = column.rect.width - ui.px(_INDENT + 2)
        lines = wrapped(entry.reason, ui.px(SMALL), width)
        if len(lines) > _MOST_LINES and not is_chosen:  # The last line takes the rest, and is cut short when drawn.
            lines = (*lines[: _MOST_LINES - 1], " ".join(lines[_MOST_LINES - 1 :]))
        rect = column.row(_LINE * (len(lines) + 1) + 5)
        if rect.colliderect(column.rect):
            visit = partial(self.navigator.visit, entry)
            hovered = ui.add(HitArea(f"{entry.group} {entry.title}", rect, press=visit))
            if is_chosen or hovered:
                ui.screen.fill(theme.ACTIVE if is_chosen else theme.BUTTON, rect)
            colour = theme.DISABLED if is_dismissed else _colour_of(entry)
            ui.screen.blit(icon(GROUP_SYMBOLS[entry.group].icon, colour, ui.px(15)), rect.move(ui.px(2), ui.px(3)))
            line = pygame.Rect(rect.x + ui.px(_INDENT), rect.y + ui.px(3), width, ui.px(_LINE))
            ui.text(entry.title, line, size=SMALL)
            for words in lines:
                line = line.move(0, line.height)
                ui.text(words, line, theme.TEXT if is_chosen else theme.FAINT, size=SMALL)
        if is_chosen:
            column.row(3)
            self.draw_actions(column, entry)
            self.draw_steps(column, entry)

    def draw_steps(self, column: Column, entry: Entry) -> None:
        """List the steps of an entry's route, without its walks. A click frames one. The hardest is bold."""
        steps = [step for step in entry.steps if step.action != "walk"]
        timed = [step for step in steps if step.window is not None]
        hardest = min(timed, key=lambda step: step.window or 0.0, default=None)
        if hardest and len(steps) > _FEW_STEPS:  # It might otherwise be far down the list.
            column.note("The hardest step:")
            self._draw_step(column, steps.index(hardest) + 1, hardest, is_hardest=True)
            column.note("All steps:")
        for number, step in enumerate(steps[:_MOST_STEPS], start=1):
            self._draw_step(column, number, step, step is hardest)
        if len(steps) > _MOST_STEPS:
            column.note(f"The route has {len(steps):,} such steps in all.")

    def _draw_step(self, column: Column, number: int, step: Step, is_hardest: bool) -> None:
        ui = column.ui
        row = column.row(_LINE + 1)
        if not row.colliderect(column.rect):
            return
        name = "hardest step" if is_hardest else f"step {number}"
        tip = "This is the hardest step. Click to frame it." if is_hardest else ""
        if ui.add(HitArea(name, row, tip, partial(self.navigator.visit_step, step))):
            ui.screen.fill(theme.BUTTON, row)
        ui.text(str(number), row.move(ui.px(2), 0), theme.FAINT, size=SMALL)
        timing = "" if step.window is None else describe_window(step.window)
        ui.text(timing, row, theme.GRADES[grade_of(step.window)], "right", SMALL, is_hardest)
        name_width = row.width - ui.px(_INDENT + 4) - ui.width(timing, SMALL, is_hardest)
        name_cell = pygame.Rect(row.x + ui.px(_INDENT), row.y, name_width, row.height)
        ui.text(step.name, name_cell, size=SMALL, bold=is_hardest)

    def draw_actions(self, column: Column, entry: Entry) -> None:
        """Draw the buttons that play an entry or go to its next place, and that dismiss or restore it."""
        ui = column.ui
        findings = self.findings
        if isinstance(entry.subject, KindFinding):
            self._draw_roles(column, entry.subject)
        if entry.group in _NO_FAULTS and not (entry.script or entry.game_path or findings.is_dismissed(entry)):
            return
        left, right = column.cells(1, 1)
        if entry.game_path:
            tip = "Run a ghost along the path that the game's own player took."
            ui.button("show ghost", left, "Show the ghost", partial(self.navigator.watch, entry), tip)
        elif entry.script:
            label = "Play the miss" if entry.group == "unreached" else "Play"
            ui.button("play finding", left, label, partial(self.navigator.watch, entry))
        elif len(entry.keys) > 1:
            label = f"Next ({findings.place + 1} of {len(entry.keys)})"
            ui.button("next place", left, label, partial(self.navigator.visit, entry))
        if findings.is_dismissed(entry):
            ui.button("restore finding", right, "Restore", partial(findings.restore, entry))
        elif entry.group not in _NO_FAULTS:
            tip = "It is no fault. This is saved with the level, and the commands honour it."
            ui.button("dismiss finding", right, "Dismiss", partial(findings.dismiss, entry), tip)

    def _draw_roles(self, column: Column, kind: KindFinding) -> None:
        """Draw a button for each role that a kind may be given. The one that it has is lit."""
        can_confirm = not kind.is_settled and any(choice.role == kind.role for choice in kind.choices)
        if kind.settling_rule:
            column.note("What is it? Your answer goes in the game file.")
        elif can_confirm:
            column.note("Confirm its role or change it, in the game file.")
        else:
            column.note("Change its role, in the game file.")
        for first in range(0, len(kind.choices), _ROLES_IN_A_ROW):
            for choice, cell in zip(kind.choices[first:], column.cells(*[1] * _ROLES_IN_A_ROW)):
                settle = partial(self.navigator.analysis.settle, kind, choice)
                label = choice.role.capitalize()
                column.ui.button(f"settle as {choice.role}", cell, label, settle, on=choice.role == kind.role)


def _colour_of(entry: Entry) -> theme.Colour:
    """Return the colour of an entry's icon. A route that can be survived has that of its grade."""
    if entry.group in ("route", "hard route") and isinstance(entry.subject, MarkerReach):
        return theme.GRADES[entry.subject.grade]
    return GROUP_SYMBOLS[entry.group].colour
