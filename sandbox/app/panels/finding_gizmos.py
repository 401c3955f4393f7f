"""Markers, jumps, routes and findings, drawn over a pane."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from sandbox.analysis.findings import Entry
from sandbox.analysis.reach.result import KindFinding, MarkerReach, RegionLink
from sandbox.app.editor.state import Editor
from sandbox.app.finding_list import FindingList
from sandbox.app.jobs.live_grades import LiveGrades
from sandbox.app.panels.symbols import CATCH, COIN, FINISH, GROUP_SYMBOLS, MARKER, symbol_of
from sandbox.app.panes import Pane
from sandbox.app.shown_arcs import ShownArcs
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import UP, advance, cross, lerp, sub, unit, vec
from sandbox.level.marker import Marker
from sandbox.settings import Settings
from sandbox.view import overlays, theme
from sandbox.view.arcs import apex_of
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.ui import HitArea, Ui

_FEW_MARKERS = 12  # in the pane, which are then all named
_POINTED = 12  # pixels from the pointer, within which a marker is named
_MOST_MISSES = 12  # jumps that say by how much they fail
_MOST_CATCHES = 60
_MOST_RINGS = 300  # round the things of a kind
_MOST_POINTS = 600  # of a route


def draw_markers(
    ui: Ui, pane: Pane, sketch: DebugDraw, editor: Editor, findings: FindingList, left_out: frozenset[str]
) -> None:
    """Draw the markers that are in the pane, but for those whose source is left out.

    The level hides only those of an imported file that matter little.
    """
    markers = editor.sim.setup.markers
    selected = set(editor.selection.marker_numbers(editor.sim))
    route_end = findings.chosen.subject if findings.chosen and pane.picture.scene.is_dimmed else None
    in_pane = pane.within(np.array([marker.position for marker in markers]).reshape(-1, 3))
    for number in in_pane:
        marker = markers[number]
        symbol = symbol_of(marker)
        result = findings.result_of(number)
        is_selected = number in selected
        if result and result.verdict and not is_selected:
            continue  # It is drawn with the markers of the game.
        is_failing = result is not None and result.survives == marker.traits.forbidden
        matters = is_selected or is_failing or symbol is FINISH or not marker.source
        if (
            marker in editor.outline.hidden
            or marker.source in left_out
            or not (matters or pane.sees(marker.position))
        ):
            continue
        is_taken = marker.is_coin and marker.signal is not None and marker.signal.used_flag in editor.sim.flags
        if not is_selected and (is_taken or (route_end is not None and result is not route_end)):
            sketch.icon(marker.position, symbol.icon, theme.DISABLED, 14)
            continue
        colour = theme.SELECTED if is_selected else _colour_of(marker, result)
        rect = sketch.icon(
            marker.position,
            symbol.icon,
            colour,
            16 if symbol is COIN or (symbol is MARKER and marker.source) else 21,
        )
        if result and result.is_missed and not result.verdict:
            sketch.icon(marker.position, "cross", theme.WHITE, 12, 8)
        is_urgent = (is_selected and len(selected) == 1) or math.dist(rect.center, ui.pointer) <= ui.px(_POINTED)
        if is_urgent or symbol not in (MARKER, COIN) or (symbol is MARKER and len(in_pane) <= _FEW_MARKERS):
            sketch.label(marker.position, marker.name, urgent=is_urgent)
        if is_selected:
            _draw_extent(sketch, marker)


def _colour_of(marker: Marker, result: MarkerReach | None) -> theme.Colour:
    if result is None or result.verdict:
        return symbol_of(marker).colour
    if marker.traits.forbidden:
        return theme.RED if result.reachable else theme.FAINT
    return theme.GRADES[result.grade if result.survives else "impossible"]


def _draw_game_markers(
    ui: Ui, pane: Pane, sketch: DebugDraw, findings: FindingList, visit: Callable[[Entry, int], object]
) -> None:
    """Draw the markers that were found in the real game, each with a tick or a cross once it has a verdict."""
    entries = findings.game_markers
    if not entries:
        return
    in_pane = pane.within(np.array([entry.places[0] for entry in entries]))
    for index in in_pane:
        entry = entries[index]
        assert isinstance(entry.subject, MarkerReach)
        marker = entry.subject.marker
        symbol = symbol_of(marker)
        badge = GROUP_SYMBOLS[entry.group]
        colour = symbol.colour if entry.group == "verified" else badge.colour
        rect = sketch.icon(marker.position, symbol.icon, colour, 18 if symbol is MARKER else 21)
        if entry.group != "sought":
            sketch.icon(marker.position, badge.icon, badge.colour, 13, 8)
        tip = f"{entry.title}: {entry.reason}"
        ui.add(HitArea(f"game marker {index}", rect, tip, partial(visit, entry, 0)))
        if entry is not findings.chosen and (symbol is FINISH or len(in_pane) <= _FEW_MARKERS):
            sketch.label(marker.position, marker.name)


def _draw_extent(sketch: DebugDraw, marker: Marker) -> None:
    if marker.bounds:
        sketch.box(marker.bounds, theme.GREEN)
    elif marker.traits.sphere:
        sketch.ring(marker.position, marker.traits.sphere, theme.GREEN)


def draw_arcs(
    pane: Pane, sketch: DebugDraw, arcs: ShownArcs, grades: LiveGrades, options: EdgeOptions, radius: float
) -> None:
    """Draw the live arcs, and label them and those that fail. `radius` is the capsule's."""
    pens = options.pens()
    live_links = []
    for number, (link, strokes) in arcs.live.items():
        live_links.append(link)
        is_chosen = number == grades.chosen
        if is_chosen:
            _draw_takeoff(sketch, link, radius)
        sketch.strokes(strokes, pens, wider=2 if is_chosen else 0)
    for link in arcs.catches[:_MOST_CATCHES]:
        if any(link is live for live in live_links) or (pane.shows(link.end) and pane.sees(link.end)):
            sketch.icon(link.end, CATCH.icon, theme.GRADES[link.grade], 15)
    failing = [link for link in arcs.broken if pane.shows(link.start)][:_MOST_MISSES]
    _label_arcs(sketch, failing + live_links, grades.link)


def _label_arcs(sketch: DebugDraw, links: list[RegionLink], chosen: RegionLink | None) -> None:
    """Label the arcs that fail or need timing. Of a jump and the jump back, only the first listed is named."""
    named: set[object] = set()
    for link in links:
        is_urgent = link.broken or link is chosen
        crossing = id(link) if link.source < 0 else frozenset((link.source, link.target))
        if crossing in named or not (is_urgent or link.window):
            continue
        named.add(crossing)
        colour = theme.GRADES[link.grade]
        if link.broken:
            sketch.icon(apex_of(link), "cross", colour, 15)
        sketch.label(apex_of(link), link.summary, colour, is_urgent)


def _draw_takeoff(sketch: DebugDraw, link: RegionLink, radius: float) -> None:
    """Draw the span of the run-up, as a strip on the ground that is as wide as the capsule."""
    if link.takeoff is None:
        sketch.ring(link.start, radius, theme.WHITE, 2)
        return
    first, last = link.takeoff
    side = unit(cross(sub(link.end, first), UP))
    corners = [
        advance(first, side, radius),
        advance(last, side, radius),
        advance(last, side, -radius),
        advance(first, side, -radius),
    ]
    colour = theme.GRADES[link.grade]
    sketch.patch(corners, colour)
    sketch.label(lerp(corners[0], corners[3], 0.5), "take off here", colour)


def draw_chosen_finding(sketch: DebugDraw, findings: FindingList, settings: Settings) -> None:
    """Draw the route of the chosen finding, and a ring round its place."""
    findings.groups()  # This may find that the chosen one has gone.
    entry = findings.chosen
    if entry is None:
        return
    if findings.route is not None:
        _draw_route(sketch, findings.route, settings, theme.PINK if entry.game_path else theme.WHITE)
    if isinstance(entry.subject, KindFinding):
        for position in entry.subject.positions[:_MOST_RINGS]:
            sketch.ring(position, settings.height, theme.WHITE, 2)
    point = findings.position
    if point:
        sketch.ring(point, 2 * settings.radius, theme.WHITE, 2)
        sketch.label(point, entry.title, urgent=True)


def _draw_route(sketch: DebugDraw, route: Floats, settings: Settings, colour: theme.Colour) -> None:
    """Draw a route (N, 3), thinned out. A step that is too long to have been run is a teleport, and is left out."""
    points = np.vstack((route[:: len(route) // _MOST_POINTS + 1], route[-1]))
    longest = 3.0 + settings.run_speed * settings.dt * len(route) / _MOST_POINTS
    overlays.draw_broken_path(sketch, points, theme.INK, 5, longest=longest)
    overlays.draw_broken_path(sketch, points, colour, 3, longest=longest)
    sketch.mark(vec(route[-1]), colour, size=5)


def draw_finding_marks(
    ui: Ui, pane: Pane, sketch: DebugDraw, findings: FindingList, visit: Callable[[Entry, int], object]
) -> None:
    """Draw the game's markers, and the marks of traps, faults and remarks.

    A remark with many places is marked only while it is chosen.
    """
    _draw_game_markers(ui, pane, sketch, findings, visit)
    if not findings.marks:
        return
    for index in pane.within(findings.mark_positions):
        mark = findings.marks[index]
        entry = mark.entry
        point = vec(findings.mark_positions[index])
        is_minor = entry.group == "remark" and entry is not findings.chosen
        if is_minor and (len(entry.keys) > 1 or not pane.sees(point)):
            continue
        symbol = GROUP_SYMBOLS[entry.group]
        rect = sketch.icon(point, symbol.icon, symbol.colour)
        ui.add(HitArea(f"mark {index}", rect, f"{entry.title}: {entry.reason}", partial(visit, entry, mark.place)))
