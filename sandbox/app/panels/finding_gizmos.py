"""Markers, jumps, routes and findings, drawn over a pane."""

import math
from functools import partial

import numpy as np

from sandbox.analysis.reach.result import MarkerReach, RegionLink
from sandbox.analysis.reach.targets import is_finish
from sandbox.app.editor.selection import PointEntity
from sandbox.app.panels.findings_tab import LOOKS
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import UP, advance, cross, lerp, sub, unit, vec
from sandbox.level.marker import Marker
from sandbox.view import overlays, theme
from sandbox.view.arcs import apex_of
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.ui import HitArea

_FEW_MARKERS = 12  # in the pane, which are then all named
_POINTED = 12  # pixels from the pointer, within which a marker is named
_MOST_MISSES = 12  # jumps that say by how much they fail
_MOST_POINTS = 600  # of a route
SYMBOLS = {"marker": theme.GREEN, "key": theme.YELLOW, "finish": theme.WHITE}  # with their colours before a search


def symbol_of(marker: Marker) -> str:
    return "finish" if is_finish(marker) else "key" if marker.traits.sets else "marker"


def draw_markers(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    markers, chosen = work.sim.setup.markers, work.selection.live_point_entity(work.sim)
    near = pane.within(np.array([marker.position for marker in markers]).reshape(-1, 3))
    for number in near:
        marker, picked, found = markers[number], chosen == PointEntity("marker", number), work.result_of(number)
        symbol = symbol_of(marker)
        matters = picked or symbol == "finish" or not marker.source or bool(found and not found.survives)
        if marker in work.outline.hidden or not (matters or pane.sees(marker.position)):
            continue
        rect = sketch.icon(
            marker.position,
            symbol,
            theme.SELECTED if picked else _colour(found) or SYMBOLS[symbol],
            16 if symbol == "marker" and marker.source else 21,
        )
        if found and not found.reachable:
            sketch.icon(marker.position, "cross", theme.WHITE, 12, 8)
        elif found and found.verdict:
            sketch.icon(
                marker.position, *(("tick", theme.WHITE) if found.verdict.verified else LOOKS["unverified"]), 13, 8
            )
        pointed = math.dist(rect.center, work.ui.pointer) <= work.ui.px(_POINTED)
        if picked or pointed or symbol != "marker" or len(near) <= _FEW_MARKERS:
            sketch.label(marker.position, marker.name, urgent=picked or pointed)
        if picked and marker.bounds:
            sketch.box(marker.bounds, theme.GREEN)
        elif picked and marker.traits.sphere:
            sketch.ring(marker.position, marker.traits.sphere, theme.GREEN)


def _colour(found: MarkerReach | None) -> theme.Colour | None:
    return theme.GRADES[found.grade if found.survives else "impossible"] if found else None


def draw_arcs(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    """The live ones, and words for those that fail."""
    grades, pens = work.analysis.grades, work.shown.edges.pens()
    for number, (link, rows) in work.arcs.live.items():
        if number == grades.chosen:
            _takeoff(work, sketch, link)
        sketch.strokes(rows, pens, wider=2 * (number == grades.chosen))
    failing = [link for link in work.arcs.broken if pane.shows(link.start)][:_MOST_MISSES]
    named = set[tuple[int, ...]]()
    for link in (*failing, *(link for link, _ in work.arcs.live.values())):
        # Of a jump and the jump back, only the harder is named.
        pair = (id(link),) if link.source < 0 else (min(link.source, link.target), max(link.source, link.target))
        if pair not in named and (link.broken or link.window or link is grades.link):
            named.add(pair)
            if link.broken:
                sketch.icon(apex_of(link), "cross", theme.GRADES[link.grade], 15)
            sketch.label(apex_of(link), link.summary, theme.GRADES[link.grade], link.broken or link is grades.link)


def _takeoff(work: Workspace, sketch: DebugDraw, link: RegionLink) -> None:
    """The span of the run-up, as a strip on the ground that is as wide as the capsule."""
    radius = work.sim.settings.radius
    if link.takeoff is None:
        sketch.ring(link.start, radius, theme.WHITE, 2)
        return
    first, last = link.takeoff
    side = unit(cross(sub(link.end, first), UP))
    corners = [advance(end, side, way * radius) for end, way in ((first, 1), (last, 1), (last, -1), (first, -1))]
    sketch.patch(corners, theme.GRADES[link.grade])
    sketch.label(lerp(corners[0], corners[3], 0.5), "take off here", theme.GRADES[link.grade])


def draw_findings(work: Workspace, pane: Pane, sketch: DebugDraw) -> None:
    findings = work.findings
    findings.groups()
    if (route := findings.route) is not None and (entry := findings.chosen):
        points = np.vstack((route[:: len(route) // _MOST_POINTS + 1], route[-1]))
        step = 3.0 + work.sim.settings.run_speed * work.sim.settings.dt * len(route) / _MOST_POINTS
        for colour, width in ((theme.INK, 5), (theme.WHITE, 3)):
            overlays.draw_broken_path(sketch, points, colour, width, longest=step)
        sketch.mark(vec(route[-1]), theme.WHITE, size=5)
        if isinstance(entry.subject, MarkerReach) and entry.subject.verdict and len(entry.subject.verdict.path) > 1:
            overlays.draw_broken_path(sketch, np.array(entry.subject.verdict.path[::2]), theme.PINK, 2)
    if findings.chosen and (point := findings.position):
        sketch.ring(point, 2 * work.sim.settings.radius, theme.WHITE, 2)
        sketch.label(point, findings.chosen.title, urgent=True)
    listed, places = findings.marks
    for at in pane.within(places) if listed else ():
        entry, number = listed[at]
        point = vec(places[at])
        if entry.group != "remark" or entry is findings.chosen or (len(entry.keys) == 1 and pane.sees(point)):
            rect = sketch.icon(point, *LOOKS[entry.group])
            work.ui.add(
                HitArea(f"mark {at}", rect, f"{entry.title}: {entry.reason}", partial(work.visit, entry, number))
            )
