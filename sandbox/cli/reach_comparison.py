"""Finds what has been lost since an earlier report, and which faults are new, for `reach --against`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox.analysis.findings import Entry
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Trap
from sandbox.formats import limits
from sandbox.formats.axes import Axes
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.geometry.vec import Vec, show, vec
from sandbox.level.model import DISMISSAL_RANGE

_FARTHEST = 1e12  # that a coordinate may be, in any axes


@dataclass(frozen=True)
class ReportedMarker:
    """A marker as a report lists it, in that report's axes."""

    name: str
    source: str
    position: Vec
    reachable: bool
    missable: bool = False
    skips: tuple[str, ...] = ()
    required: bool = False
    forbidden: bool = False


@dataclass(frozen=True)
class ReportedSoftLock:
    """A soft-lock as a report lists it, in that report's axes."""

    position: Vec
    cause: str


@dataclass(frozen=True)
class EarlierReport:
    """What a search is compared with."""

    markers: Sequence[ReportedMarker] = ()
    soft_locks: Sequence[ReportedSoftLock] = ()


@dataclass(frozen=True)
class Losses:
    """What a level has lost since an earlier report."""

    unreached: list[MarkerReach]  # that had a route, and now have none
    gone: list[ReportedMarker]  # that are no longer in the level
    old_faults: list[Entry]  # the soft-locks, skips, missables and routes out of bounds that were there before

    def __len__(self) -> int:
        return len(self.unreached) + len(self.gone)

    def as_json(self, axes: Axes) -> list[dict[str, Any]]:
        """Return the report's `lost` list."""
        rows: list[dict[str, Any]] = []
        for result in self.unreached:
            marker = result.marker
            rows.append({"name": marker.name, "source": marker.source, "position": axes.point(marker.position)})
        for old in self.gone:
            rows.append({"name": old.name, "source": old.source, "position": old.position, "gone": True})
        return rows

    def gone_lines(self) -> list[str]:
        """Return a line of text for each marker that is no longer in the level."""
        return [f"  {old.name} at {show(old.position)}: it is no longer in the level" for old in self.gone]


def read_report(path: Path) -> EarlierReport:
    """Read a report that `reach` wrote."""
    root = read_json(path)
    root.check_format()
    return _report_in(root)


def read_reported_levels(path: Path) -> dict[str, EarlierReport]:
    """Read the report of each level that was checked in the report of a folder."""
    root = read_json(path)
    root.check_format()
    levels = root.members().get("levels")
    if levels is None:
        root.fail("'levels' is missing, so this is not the report of a folder")
    reports = levels.named_values().items()
    return {name: _report_in(report) for name, report in reports if "error" not in report.members()}


def _report_in(root: JsonNode) -> EarlierReport:
    markers = _markers_in(root)
    traps = root.members().get("traps")
    soft_locks = []
    for item in traps.items(limits.BODIES) if traps else ():
        fields = item.members()
        if "position" in fields and "soft_lock" in fields and fields["soft_lock"].flag():
            position = vec(fields["position"].numbers(3, -_FARTHEST, _FARTHEST))
            soft_locks.append(ReportedSoftLock(position, fields["cause"].text() if "cause" in fields else ""))
    return EarlierReport(markers, soft_locks)


def _markers_in(root: JsonNode) -> list[ReportedMarker]:
    listed = root.members().get("markers")
    if listed is None:
        root.fail("'markers' is missing, so this is not a report of reach")
    markers = []
    for item in listed.items(limits.BODIES):
        fields = item.members()
        for key in ("name", "position", "reachable"):
            if key not in fields:
                item.fail(f"'{key}' is missing, so this is not a report of reach")
        source = fields["source"].text() if "source" in fields else ""
        position = vec(fields["position"].numbers(3, -_FARTHEST, _FARTHEST))
        skips = fields["skips"].items(limits.BODIES) if "skips" in fields else ()
        marker = ReportedMarker(
            name=fields["name"].text(),
            source=source,
            position=position,
            reachable=fields["reachable"].flag(),
            missable="missable" in fields and fields["missable"].flag(),
            skips=tuple(name.text() for name in skips),
            required="required" in fields and fields["required"].flag(),
            forbidden="forbidden" in fields and fields["forbidden"].flag(),
        )
        markers.append(marker)
    return markers


def losses_since(earlier: EarlierReport, reach_map: ReachMap, entries: Sequence[Entry], axes: Axes) -> Losses:
    """Compare a search, whose findings these entries are, with an earlier report."""
    partners = _pair_by_nearness(earlier.markers, reach_map.markers, axes)
    unreached = []
    gone = []
    before: dict[int, ReportedMarker] = {}  # by the id of the marker's present answer
    for old_number, old in enumerate(earlier.markers):
        if old_number not in partners:
            gone.append(old)
            continue
        result = reach_map.markers[partners[old_number]]
        before[id(result)] = old
        if old.reachable and result.is_missed:
            unreached.append(result)
    old_faults = [entry for entry in entries if _was_reported(entry, before.get(id(entry.subject)))]
    old_faults += _old_soft_locks(entries, earlier.soft_locks, axes)
    return Losses(unreached, gone, old_faults)


def _was_reported(entry: Entry, old: ReportedMarker | None) -> bool:
    """Return whether a marker had this skip, could be missed, or was out of bounds in the earlier report."""
    if not old or not isinstance(entry.subject, MarkerReach):
        return False
    if entry.group == "skip":
        return any(entry.subject.skip_scripts.get(name) is entry.script for name in old.skips)
    if entry.group == "missable":
        return old.missable and (old.required or not entry.subject.marker.traits.required)
    return entry.group == "out of bounds" and old.reachable and old.forbidden


def _old_soft_locks(entries: Sequence[Entry], earlier: Sequence[ReportedSoftLock], axes: Axes) -> list[Entry]:
    """Pair each reported soft-lock with a present one that has the same cause, or else that ends nearby."""
    near = math.dist(axes.point((0.0, 0.0, 0.0)), axes.point((DISMISSAL_RANGE, 0.0, 0.0)))
    candidates = []
    for number, entry in enumerate(entries):
        trap = entry.subject
        if not isinstance(trap, Trap) or not trap.soft_lock:
            continue
        for old_number, old in enumerate(earlier):
            has_same_cause = bool(trap.cause) and trap.cause == old.cause
            distance = math.dist(axes.point(trap.position), old.position)
            if has_same_cause or distance <= near:
                candidates.append((not has_same_cause, distance, old_number, number))
    partners: dict[int, int] = {}
    for _, _, old_number, number in sorted(candidates):
        if old_number not in partners and number not in partners.values():
            partners[old_number] = number
    return [entries[number] for number in partners.values()]


def _pair_by_nearness(earlier: Sequence[ReportedMarker], results: list[MarkerReach], axes: Axes) -> dict[int, int]:
    """Map the index of each earlier marker to that of the nearest present one of its name, using each once.

    A marker's source cannot do this, since the lines of a file shift.
    """
    numbers_by_name: dict[str, list[int]] = defaultdict(list)
    for number, result in enumerate(results):
        numbers_by_name[result.marker.name].append(number)
    positions = [axes.point(result.marker.position) for result in results]
    candidates = []
    for old_number, old in enumerate(earlier):
        for new_number in numbers_by_name[old.name]:
            candidates.append((math.dist(old.position, positions[new_number]), old_number, new_number))
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for _, old_number, new_number in sorted(candidates):
        if old_number not in partners and new_number not in taken:
            partners[old_number] = new_number
            taken.add(new_number)
    return partners
