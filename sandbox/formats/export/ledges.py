"""Ledges, written for other programs."""

import base64
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.edges.chains import Chain
from sandbox.edges.filtering import LedgeFilter, filtered
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge
from sandbox.errors import InputError
from sandbox.formats.axes import Axes
from sandbox.formats.export.baking import BakeOutcome, check_bake_target, write_bake
from sandbox.formats.export.godot_scene import ledge_scene
from sandbox.formats.export.places import places_on
from sandbox.formats.export.tables import csv_text
from sandbox.formats.files import write_file
from sandbox.formats.gltf.container import pack
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.geometry.arrays import starts_of
from sandbox.geometry.vec import Vec
from sandbox.kcc.controller import Kcc
from sandbox.level.model import Level
from sandbox.player.clips import bundled_clips
from sandbox.player.state_machine import QUICK_CLIMB
from sandbox.records import field_values

Report = dict[str, Any]

_COLUMNS = "ax ay az bx by bz nx ny nz body kind chain order name source owner places"
_PLURALS = {"kind": "kinds", "normal": "normals", "body": "bodies"}
_SAME_POINT = 1e-8
_LINES, _LINE_STRIP, _FLOAT, _VERTEX_BUFFER = 1, 3, 5126, 34962  # glTF's codes


def _rounded(point: Vec) -> list[float]:
    """To a nanometre, which is finer than any level and coarser than the noise of arithmetic."""
    return [round(value, 9) + 0.0 for value in point]


@dataclass(frozen=True, slots=True)
class Export:
    """What to export. The default is every ledge as it is."""

    ledge_filter: LedgeFilter = LedgeFilter()
    polylines: bool = False  # one for each chain, in OBJ and glTF


def edge_report(index: EdgeIndex, ledges: Sequence[Ledge], axes: Axes) -> Report:
    """The ledges alone, as `edges --json` prints them."""
    edges = [
        {
            "a": _rounded(axes.point(ledge.a)),
            "b": _rounded(axes.point(ledge.b)),
            "normal": [round(value, 12) + 0.0 for value in axes.direction(ledge.normal)],
            "body": ledge.body,
            "kind": ledge.kind,
        }
        for ledge in ledges
    ]
    counts = {"bodies": len(index.world.bodies), "initial": index.initial_count}
    return {"format": FORMAT, "rule": index.rule, **counts, "edges": edges}


def chosen(level: Level, index: EdgeIndex, ledge_filter: LedgeFilter) -> tuple[list[Ledge], list[Chain]]:
    return filtered(index.ledges(), ledge_filter, lambda body: level.owner_of(index.world.bodies[body]).name)


def _character(level: Level, index: EdgeIndex) -> dict[str, float]:
    """What the places are for. These are in metres, whatever the axes."""
    settings, names = index.settings, ("radius", "height", "hand_height", "hang_reach")
    climb = QUICK_CLIMB if level.settings.responsive else {**bundled_clips(), **level.clips}["climb"].events[0].time
    return {
        **{name: getattr(settings, name) for name in names},
        "shimmy_speed": level.settings.shimmy_speed,
        "climb_time": climb,
    }


def full_report(level: Level, index: EdgeIndex, axes: Axes, ledge_filter: LedgeFilter) -> Report:
    """The ledges with their chains, and the name and source of each body that has any."""
    ledges, linked = chosen(level, index, ledge_filter)
    kcc = Kcc(index.world, index.settings, ledges=index)
    numbers = {id(ledge): number for number, ledge in enumerate(ledges)}
    bodies = [index.world.bodies[number] for number in sorted({ledge.body for ledge in ledges})]
    chains = [
        {
            "closed": chain.closed,
            "edges": [numbers[id(ledge)] for ledge in chain.ledges],
            "points": [_rounded(axes.point(point)) for point in chain.points()],
            "owner": (owner := level.owner_of(index.world.bodies[chain.ledges[0].body])).name,
            "owner_transform": list(map(_rounded, owner.transform)) if axes.name in ("ledgelab", "godot") else [],
            "places": [
                {"edge": numbers[id(ledge)]}
                | {key: at and _rounded(axes.point(at)) for key, at in field_values(place).items()}
                for ledge in chain.ledges
                for place in places_on(kcc, ledge)
            ],
        }
        for chain in linked
    ]
    sources = [{"body": body.id, "name": body.name, "source": body.source} for body in bodies]
    return {
        **edge_report(index, ledges, axes),
        "axes": axes.name,
        "chains": chains,
        "sources": sources,
        "character": _character(level, index),
    }


@dataclass(frozen=True, slots=True)
class Line:
    """A ledge or a chain, as a format that holds geometry writes it."""

    name: str
    points: list[list[float]]
    extras: dict[str, Any]


def _ledge_lines(report: Report) -> list[Line]:
    held = _held(report)
    return [
        Line(
            f"{edge['kind']}_{n}",
            [edge["a"], edge["b"]],
            {key: edge[key] for key in ("kind", "normal", "body")} | held[n],
        )
        for n, edge in enumerate(report["edges"])
    ]


def _held(report: Report) -> dict[int, dict[str, Any]]:
    """The owner and the places of each ledge."""
    found = {edge: {"owner": chain["owner"], "places": []} for chain in report["chains"] for edge in chain["edges"]}
    for place in (each for chain in report["chains"] for each in chain["places"]):
        found[place["edge"]]["places"].append(place)
    return found


def chain_lines(report: Report) -> list[Line]:
    """The kinds, normals and bodies have one entry for each segment. One that bridges a corner repeats the next."""
    lines = []
    for n, chain in enumerate(report["chains"]):
        edges = [report["edges"][number] for number in chain["edges"]]
        points, owners = [edges[0]["a"]], []
        for edge, point in [
            *((edge, edge[end]) for edge in edges for end in "ab"),
            *[(edges[0], points[0])] * chain["closed"],
        ]:
            if math.dist(point, points[-1]) > _SAME_POINT:
                points.append(point)
                owners.append(edge)
        kind = edges[0]["kind"] if len({edge["kind"] for edge in edges}) == 1 else "mixed"
        each = {many: [edge[one] for edge in owners] for one, many in _PLURALS.items()}
        each |= {key: chain[key] for key in ("owner", "owner_transform", "places")}
        lines.append(Line(f"{kind}_{n}", points, {"kind": kind, "closed": chain["closed"], **each}))
    return lines


def _csv(report: Report) -> str:
    sources = {each["body"]: (each["name"], each["source"]) for each in report["sources"]}
    places = {edge: (n, at) for n, chain in enumerate(report["chains"]) for at, edge in enumerate(chain["edges"])}
    held = _held(report)
    rows = (
        (
            *edge["a"],
            *edge["b"],
            *edge["normal"],
            edge["body"],
            edge["kind"],
            *places[number],
            *sources[edge["body"]],
            held[number]["owner"],
            json.dumps(held[number]["places"]),
        )
        for number, edge in enumerate(report["edges"])
    )
    return csv_text(_COLUMNS.split(), rows)


def _obj(report: Report, polylines: bool) -> str:
    lines, first = [f"# Ledges by the {report['rule']} rule, in {report['axes']} axes"], 1
    if polylines:
        for line in chain_lines(report):
            name = line.name
            points = line.points
            lines += [f"o {name}", *("v {:.9f} {:.9f} {:.9f}".format(*point) for point in points)]
            lines.append("l " + " ".join(map(str, range(first, first := first + len(points)))))
        return "\n".join(lines) + "\n"
    lines += ["v {:.9f} {:.9f} {:.9f}".format(*edge[end]) for edge in report["edges"] for end in "ab"]
    for kind in sorted({edge["kind"] for edge in report["edges"]}):
        lines.append(f"o {kind}")
        lines += [f"l {2 * n + 1} {2 * n + 2}" for n, edge in enumerate(report["edges"]) if edge["kind"] == kind]
    return "\n".join(lines) + "\n"


def _gltf_document(report: Report, polylines: bool) -> tuple[dict[str, Any], bytes]:
    """One node for each line, since engines bring a node's extras in as its properties."""
    document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Ledgelab"}, "scene": 0, "scenes": [{}]}
    lines, mode = (chain_lines(report), _LINE_STRIP) if polylines else (_ledge_lines(report), _LINES)
    if not lines:
        return document, b""
    points = np.array([point for line in lines for point in line.points], "<f4")
    starts = starts_of(np.array([len(line.points) for line in lines]))
    lows, highs = (pick.reduceat(points, starts).tolist() for pick in (np.minimum, np.maximum))
    document["scenes"] = [{"nodes": list(range(len(lines)))}]
    document["nodes"] = [{"name": line.name, "mesh": n, "extras": line.extras} for n, line in enumerate(lines)]
    document["meshes"] = [
        {"primitives": [{"attributes": {"POSITION": n}, "mode": mode}], "extras": line.extras}
        for n, line in enumerate(lines)
    ]
    document["accessors"] = [
        {
            "bufferView": 0,
            "byteOffset": 12 * start,
            "componentType": _FLOAT,
            "count": len(line.points),
            "type": "VEC3",
            "min": low,
            "max": high,
        }
        for line, start, low, high in zip(lines, starts.tolist(), lows, highs)
    ]
    document["bufferViews"] = [
        {"buffer": 0, "byteLength": points.nbytes, "byteStride": 12, "target": _VERTEX_BUFFER}
    ]
    document["buffers"] = [{"byteLength": points.nbytes}]
    return document, points.tobytes()


def _gltf(report: Report, polylines: bool) -> str:
    document, buffer = _gltf_document(report, polylines)
    if buffer:
        document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    return json.dumps(document)


EXPORTERS: dict[str, Callable[[Report, bool], str | bytes]] = {
    ".json": lambda report, polylines: dumps(report),
    ".csv": lambda report, polylines: _csv(report),
    ".tscn": lambda report, polylines: ledge_scene(
        [(line.name, line.points, line.extras) for line in chain_lines(report)], report["character"]
    ),
    ".obj": _obj,
    ".gltf": _gltf,
    ".glb": lambda report, polylines: pack(*_gltf_document(report, polylines)),
}
_MIRRORED_BY_UNITY = (".obj", ".gltf", ".glb")  # Its importers make these left-handed themselves.


def check_export_name(path: Path) -> None:
    """Refuse a name that has no format, or that is taken by a scene of the user's."""
    if path.suffix.lower() == ".tscn":
        check_bake_target(path)
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: ledges are exported as {', '.join(EXPORTERS)}")


def export_ledges(level: Level, index: EdgeIndex, axes: Axes, path: Path, export: Export) -> BakeOutcome:
    """Write the ledges. The outcome is empty unless a baked scene held work of the user's."""
    check_export_name(path)
    suffix = path.suffix.lower()
    report = full_report(level, index, axes, export.ledge_filter)
    if axes.name == "unity" and suffix in _MIRRORED_BY_UNITY:
        # Only the geometry is mirrored on import. The normals are plain data, and stay in Unity's axes.
        for point in (edge[end] for edge in report["edges"] for end in "ab"):
            point[0] = 0.0 - point[0]
    content = EXPORTERS[suffix](report, export.polylines)
    if suffix == ".tscn":
        return write_bake(path, str(content))
    write_file(path, content)
    return BakeOutcome()
