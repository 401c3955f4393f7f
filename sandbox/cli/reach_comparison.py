"""Finds the markers that have been lost since an earlier report, for `reach --against`."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox.analysis.reach.result import MarkerReach, ReachMap
from sandbox.formats import limits
from sandbox.formats.axes import Axes
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.geometry.vec import Vec, show, vec

_FARTHEST = 1e12  # that a coordinate may be, in any axes


@dataclass(frozen=True)
class ReportedMarker:
    """A marker as a report lists it, in that report's axes."""

    name: str
    source: str
    position: Vec
    reachable: bool


@dataclass(frozen=True)
class Losses:
    """What a level has lost since an earlier report."""

    unreached: list[MarkerReach]  # that had a route, and now have none
    gone: list[ReportedMarker]  # that are no longer in the level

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


def read_reported_markers(path: Path) -> list[ReportedMarker]:
    """Read the markers of a report that `reach` wrote."""
    root = read_json(path)
    root.check_format()
    return _markers_in(root)


def read_reported_levels(path: Path) -> dict[str, list[ReportedMarker]]:
    """Read the markers of each level that was checked in the report of a folder."""
    root = read_json(path)
    root.check_format()
    levels = root.members().get("levels")
    if levels is None:
        root.fail("'levels' is missing, so this is not the report of a folder")
    reports = levels.named_values().items()
    return {name: _markers_in(report) for name, report in reports if "error" not in report.members()}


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
        markers.append(ReportedMarker(fields["name"].text(), source, position, fields["reachable"].flag()))
    return markers


def losses_since(earlier: list[ReportedMarker], reach_map: ReachMap, axes: Axes) -> Losses:
    """Compare a search with an earlier report."""
    partners = _pair_by_nearness(earlier, reach_map.markers, axes)
    unreached = []
    gone = []
    for old_number, old in enumerate(earlier):
        if old_number not in partners:
            gone.append(old)
            continue
        result = reach_map.markers[partners[old_number]]
        if old.reachable and not result.reachable:
            unreached.append(result)
    return Losses(unreached, gone)


def _pair_by_nearness(earlier: list[ReportedMarker], results: list[MarkerReach], axes: Axes) -> dict[int, int]:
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
