"""Turns a report of ledges into named lines, for the formats that hold geometry."""

import math
from dataclasses import dataclass
from typing import Any

Report = dict[str, Any]  # what a JSON export holds

_SAME_POINT = 1e-8  # metres within which the ends of two ledges are one point of a line


@dataclass(frozen=True, slots=True)
class Line:
    """A ledge or a chain, as a format that holds geometry writes it."""

    name: str
    points: list[list[float]]
    extras: dict[str, Any]


def ledge_lines(report: Report) -> list[Line]:
    """Return a line for each ledge."""
    details = owners_and_places(report)
    lines = []
    for number, edge in enumerate(report["edges"]):
        extras = {"kind": edge["kind"], "normal": edge["normal"], "body": edge["body"], **details[number]}
        lines.append(Line(f"{edge['kind']}_{number}", [edge["a"], edge["b"]], extras))
    return lines


def owners_and_places(report: Report) -> dict[int, dict[str, Any]]:
    """Return the `owner` and the `places` of each ledge, by its number."""
    details = {}
    for chain in report["chains"]:
        for number in chain["edges"]:
            details[number] = {"owner": chain["owner"], "places": []}
        for place in chain["places"]:
            details[place["edge"]]["places"].append(place)
    return details


def chain_lines(report: Report) -> list[Line]:
    """Return a line for each chain.

    Its kinds, normals and bodies have an entry for each segment. A segment that bridges a corner repeats the next.
    """
    return [_chain_line(report, chain, number) for number, chain in enumerate(report["chains"])]


def _chain_line(report: Report, chain: dict[str, Any], number: int) -> Line:
    edges = [report["edges"][edge_number] for edge_number in chain["edges"]]
    first = edges[0]
    ends = [(edge, edge[end]) for edge in edges for end in ("a", "b")]
    if chain["closed"]:
        ends.append((first, first["a"]))
    points = [first["a"]]
    segment_edges = []
    for edge, point in ends:
        if math.dist(point, points[-1]) > _SAME_POINT:
            points.append(point)
            segment_edges.append(edge)
    is_one_kind = all(edge["kind"] == first["kind"] for edge in edges)
    kind = first["kind"] if is_one_kind else "mixed"
    extras = {
        "kind": kind,
        "closed": chain["closed"],
        "kinds": [edge["kind"] for edge in segment_edges],
        "normals": [edge["normal"] for edge in segment_edges],
        "bodies": [edge["body"] for edge in segment_edges],
        "owner": chain["owner"],
        "owner_transform": chain["owner_transform"],
        "places": chain["places"],
    }
    return Line(f"{kind}_{number}", points, extras)
