"""The Check and Reach tabs."""

import math
from functools import partial

import pygame

from sandbox.analysis.check import Fault
from sandbox.analysis.reach.result import HONESTY, STATUSES, MarkerReach, ReachMap
from sandbox.app.input.commands import Commands
from sandbox.app.panels.hud_dock import command_checkbox
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import show
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, Action, HitArea

_MOST_ROWS = 300


def _progress(work: Workspace, column: Column, job: str) -> None:
    background, bar = work.analysis.background, column.row(4, 3)
    if background.busy == job:
        work.ui.screen.fill(theme.WELL, bar)
        work.ui.screen.fill(theme.BLUE, (*bar.topleft, bar.width * max(background.progress, 0.02), bar.height))


def _row(column: Column, name: str, left: str, right: str, colour: theme.Colour, tip: str, press: Action) -> None:
    ui, row = column.ui, column.row(17)
    if not row.colliderect(column.rect):
        return
    if ui.add(HitArea(name, row, tip, press)):
        ui.screen.fill(theme.BUTTON, row)
    ui.text(left, row, colour, size=SMALL)
    used = ui.width(left, SMALL) + ui.px(8)
    ui.text(right, pygame.Rect(row.x + used, row.y, row.width - used, row.height), theme.FAINT, "right", SMALL)


def _replay(work: Workspace, fault: Fault) -> None:
    work.session.play("play up to a fault", fault.script)
    work.playback.paused, work.panes.camera_detached, work.shown.kcc = True, False, True


def draw_check(work: Workspace, commands: Commands, column: Column) -> None:
    report, findings = work.analysis.report, work.analysis.findings
    command_button(work.ui, commands["run check"], column.row(22, 2))
    _progress(work, column, "check")
    if report:
        column.pair("ticks roamed", f"{report.ticks:,}")
        column.pair(
            "faults of the controller", str(len(report.faults)), theme.RED if report.faults else theme.GREEN
        )
        column.pair("remarks on the level", str(len(report.remarks)))
    else:
        column.note("Bots roam, and report faults of the controller and cracks, lips, pits and near misses.")
    for fault in report.faults if report else ():
        if fault.finding == work.finding:
            work.ui.button(
                "replay fault", column.row(22, 2), "Play up to this fault", partial(_replay, work, fault)
            )
    if findings:
        column.heading("click to go there")
    for index, (finding, is_fault) in enumerate(findings[:_MOST_ROWS]):
        tip = f"{finding.kind}: {finding.detail}. Bodies: {', '.join(map(str, finding.bodies)) or 'none'}"
        _row(
            column,
            f"finding {index}",
            finding.kind,
            finding.detail,
            theme.RED if is_fault else theme.PINK,
            tip,
            partial(work.visit, finding),
        )


def draw_reach(work: Workspace, commands: Commands, column: Column) -> None:
    ui, analysis = work.ui, work.analysis
    switch, go = column.cells(1.5, 1)
    command_checkbox(ui, commands["show reach"], switch)
    command_button(ui, commands["goal"], go)
    _progress(work, column, "reach")
    found = analysis.reach if analysis.showing_reach else None
    if found:
        for status in STATUSES:
            row = column.row()
            pygame.draw.rect(ui.screen, theme.REACH[status], (row.x, row.y + ui.px(2), ui.px(13), ui.px(13)))
            pygame.draw.rect(ui.screen, theme.FAINT, (row.x, row.y + ui.px(2), ui.px(13), ui.px(13)), 1)
            ui.text("no route found" if status == "unreachable" else status, row.move(ui.px(19), 0))
            ui.text(f"{found.area(status):,.0f} m2", row, theme.FAINT, "right")
        if unsure := sum(region.unsure for region in found.regions):
            column.pair("regions that may be traps", str(unsure), theme.REACH["trap"])
        column.heading("links")
        for grade, colour in theme.GRADES.items():
            if count := sum(link.grade == grade for link in analysis.links):
                column.pair(grade, str(count), colour)
        link = analysis.link
        column.note(
            link.summary if link else "Click the dot at a link's start.", theme.TEXT if link else theme.FAINT
        )
        _routes(work, column, found)
    column.note(HONESTY)


def _verdict(found: MarkerReach) -> tuple[str, theme.Colour]:
    if not found.reachable:
        return "no route found" if found.short_by is None else f"{found.short_by:.2f} m short", theme.RED
    if not found.survives:
        return "not survived", theme.RED
    timing = "" if found.window is None else f", {found.window:.2f} s"
    return found.grade + timing, theme.TEXT if found.grade == "easy" else theme.GRADES[found.grade]


def _routes(work: Workspace, column: Column, found: ReachMap) -> None:
    if found.traps:
        column.heading("traps")
    for index, trap in enumerate(found.traps[:_MOST_ROWS]):
        tip = "Click to watch the way in." + " No way to die there was found." * (not trap.can_die)
        watch = partial(work.watch_trap, trap)
        _row(column, f"trap {index}", show(trap.position), f"{trap.area:,.0f} m2", theme.REACH["trap"], tip, watch)
    if found.markers:
        column.heading("markers, hardest first")
        column.note("Click one to watch its route, or its nearest miss.")
    hardest = sorted(
        enumerate(found.markers), key=lambda x: (x[1].reachable, x[1].survives, x[1].window or math.inf)
    )
    for index, each in hardest[:_MOST_ROWS]:
        tip = each.reason or f"{each.seconds:.1f} s: {', '.join(step.action for step in each.steps)}"
        words, colour = _verdict(each)
        _row(column, f"marker {index}", each.marker.name, words, colour, tip, partial(work.watch_marker, each))
