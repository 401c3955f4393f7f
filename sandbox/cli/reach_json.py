"""Builds the report of `reach` as JSON."""

from typing import Any

import numpy as np

from sandbox.analysis.reach.grading.windows import grade_of
from sandbox.analysis.reach.result import HONESTY, MarkerReach, ReachMap, RegionLink, Step, Trap
from sandbox.cli.character import character_json
from sandbox.cli.reach_outcome import Dismissed, ReachOutcome
from sandbox.formats.axes import Axes
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.script import write_script
from sandbox.geometry.vec import Vec, bounds_of, vec

_DIGITS = 4  # after the point


def report_json(outcome: ReachOutcome, margins: bool) -> dict[str, Any]:
    """Return the whole report. With `margins`, each link says how early and late its jump may be pressed."""
    reach_map = outcome.reach_map
    axes = outcome.axes
    report = {
        "format": FORMAT,
        "note": HONESTY,
        "character": character_json(outcome.level),
        "cell": reach_map.cell,
        "spawn_region": reach_map.home,
        "partial": reach_map.is_partial,
        "ran_out": reach_map.ran_out,
        "traps_untried": reach_map.traps_untried,
        "orders_untried": reach_map.orders_untried,
        "assumed_open": outcome.assumptions,
        "markers": [_marker_json(result, outcome.dismissed, axes) for result in reach_map.markers],
        "traps": [_trap_json(trap, outcome.dismissed, axes) for trap in reach_map.traps],
        "regions": _regions_json(reach_map, axes),
        "links": [_link_json(link, margins, axes) for link in reach_map.links],
        "unchecked": outcome.unchecked,
    }
    if outcome.losses is not None:
        report["lost"] = outcome.losses.as_json(axes)
    return report


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    return round(value, _DIGITS) + 0.0  # Adding zero turns -0.0 into 0.0.


def _placed(axes: Axes, point: Vec) -> list[float]:
    """Return a point in the report's axes, rounded."""
    return [round(coordinate, _DIGITS) + 0.0 for coordinate in axes.point(point)]


def _marker_json(result: MarkerReach, dismissed: Dismissed, axes: Axes) -> dict[str, Any]:
    marker = result.marker
    blocked_at = None
    if result.blocked_at:
        start, end = result.blocked_at
        blocked_at = {"from": _placed(axes, start), "to": _placed(axes, end)}
    row: dict[str, Any] = {
        "name": marker.name,
        "position": _placed(axes, marker.position),
        "source": marker.source,
        "reachable": result.reachable,
        "survives": result.survives,
        "seconds": _rounded(result.seconds),
        "window": _rounded(result.window),
        "grade": result.grade if result.reachable else None,
        "steps": [_step_json(step, axes) for step in result.steps],
        "needs": result.needs,
        "assumes": result.assumes,
        "skips": result.skips,
        "skip_scripts": {name: write_script(script) for name, script in result.skip_scripts.items()},
        "deaths": result.deaths,
        "missable": result.missable,
        "short_by": _rounded(result.short_by),
        "blocked_at": blocked_at,
    }
    if result.missable_script:
        row["missable_script"] = write_script(result.missable_script)
        row["missable_cause"] = result.missable_cause
    if result.may_be_missable:
        row["may_be_missable"] = True
    if marker.traits.required:
        row["required"] = True
    if marker.traits.forbidden:
        row["forbidden"] = True
    if result.full_script:
        row["script"] = write_script(result.script)
        row["full_script"] = write_script(result.full_script)
    else:
        row["reason"] = result.reason
        row["miss"] = _rounded(result.miss)
        row["nearest"] = _placed(axes, result.nearest) if result.nearest else None
        row["miss_script"] = write_script(result.script)
    if kinds := dismissed.kinds(result):
        row["dismissed"] = kinds
    return row


def _step_json(step: Step, axes: Axes) -> dict[str, Any]:
    return {
        "action": step.action,
        "from": _placed(axes, step.start),
        "to": _placed(axes, step.end),
        "tick": step.tick,
        "window": _rounded(step.window),
        "landing_window": _rounded(step.landing_window),
        "catch": step.is_catch,
    }


def _trap_json(trap: Trap, dismissed: Dismissed, axes: Axes) -> dict[str, Any]:
    row: dict[str, Any] = {
        "position": _placed(axes, trap.position),
        "area": _rounded(trap.area),
        "regions": trap.regions,
        "can_die": trap.can_die,
        "soft_lock": trap.soft_lock,
        "cause": trap.cause,
        "missing": trap.missing,
        "script": write_script(trap.script),
    }
    if kinds := dismissed.kinds(trap):
        row["dismissed"] = kinds
    return row


def _regions_json(reach_map: ReachMap, axes: Axes) -> list[dict[str, Any]]:
    order = np.argsort(reach_map.region, kind="stable")
    region_starts = np.flatnonzero(np.diff(reach_map.region[order])) + 1
    feet_by_region = np.split(reach_map.feet[order], region_starts)
    rows = []
    for number, (region, feet) in enumerate(zip(reach_map.regions, feet_by_region)):
        places = [_placed(axes, foot) for foot in feet.tolist()]
        box = bounds_of(map(vec, places))
        row: dict[str, Any] = {"id": number, "status": region.status}
        if region.unsure:
            row["unsure"] = True
        row["area"] = _rounded(region.area)
        row["point"] = _placed(axes, region.point)
        row["min"] = box[:3]
        row["max"] = box[3:]
        row["places"] = places
        rows.append(row)
    return rows


def _link_json(link: RegionLink, margins: bool, axes: Axes) -> dict[str, Any]:
    row: dict[str, Any] = {
        "from": link.source,
        "to": link.target,
        "kind": link.kind,
        "start": _placed(axes, link.start),
        "end": _placed(axes, link.end),
        "window": _rounded(link.window),
        "grade": link.grade,
        "landing_window": _rounded(link.landing_window),
        "landing_grade": None if link.landing_window is None else grade_of(link.landing_window),
        "catch": link.is_catch,
        "slack": _rounded(link.slack),
    }
    if margins and link.margin:
        early, late = link.margin
        row["margin"] = {"early": _rounded(early), "late": _rounded(late)}
    return row
