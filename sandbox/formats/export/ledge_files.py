"""Writes a report of ledges as CSV, OBJ, glTF or GLB."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.formats.export.lines import Report, chain_lines, ledge_lines, owners_and_places
from sandbox.formats.export.tables import csv_text
from sandbox.formats.gltf.container import pack
from sandbox.geometry.arrays import starts_of

_COLUMNS = "ax ay az bx by bz nx ny nz body kind chain order name source owner places"
_POINT_BYTES = 12

# glTF's codes.
_LINES = 1
_LINE_STRIP = 3
_FLOAT = 5126
_VERTEX_BUFFER = 34962


def ledge_table(report: Report) -> str:
    """Return CSV with a row for each ledge."""
    sources = {source["body"]: source for source in report["sources"]}
    details = owners_and_places(report)
    chain_and_order = {}
    for chain_number, chain in enumerate(report["chains"]):
        for order, number in enumerate(chain["edges"]):
            chain_and_order[number] = (chain_number, order)
    rows = []
    for number, edge in enumerate(report["edges"]):
        source = sources[edge["body"]]
        row = [*edge["a"], *edge["b"], *edge["normal"], edge["body"], edge["kind"], *chain_and_order[number]]
        row += [source["name"], source["source"], details[number]["owner"], json.dumps(details[number]["places"])]
        rows.append(row)
    return csv_text(_COLUMNS.split(), rows)


def obj_text(report: Report, polylines: bool) -> str:
    """Return OBJ with an object for each chain or, without `polylines`, for each kind of ledge."""
    comment = f"# Ledges by the {report['rule']} rule, in {report['axes']} axes"
    statements = _obj_chains(report) if polylines else _obj_ledges(report)
    return "\n".join([comment, *statements]) + "\n"


def _obj_chains(report: Report) -> list[str]:
    statements = []
    first_vertex = 1
    for line in chain_lines(report):
        vertex_numbers = range(first_vertex, first_vertex + len(line.points))
        statements.append(f"o {line.name}")
        statements += [_obj_vertex(point) for point in line.points]
        statements.append("l " + " ".join(map(str, vertex_numbers)))
        first_vertex += len(line.points)
    return statements


def _obj_ledges(report: Report) -> list[str]:
    edges = report["edges"]
    statements = [_obj_vertex(edge[end]) for edge in edges for end in ("a", "b")]
    for kind in sorted({edge["kind"] for edge in edges}):
        statements.append(f"o {kind}")
        for number, edge in enumerate(edges):
            if edge["kind"] == kind:
                statements.append(f"l {2 * number + 1} {2 * number + 2}")
    return statements


def _obj_vertex(point: Sequence[float]) -> str:
    x, y, z = point
    return f"v {x:.9f} {y:.9f} {z:.9f}"


def _gltf_document(report: Report, polylines: bool) -> tuple[dict[str, Any], bytes]:
    """Return a glTF document and its buffer. Each line is a node, since engines import a node's extras."""
    document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Ledgelab"}, "scene": 0, "scenes": [{}]}
    lines = chain_lines(report) if polylines else ledge_lines(report)
    mode = _LINE_STRIP if polylines else _LINES
    if not lines:
        return document, b""
    points = np.array([point for line in lines for point in line.points], "<f4")
    starts = starts_of(np.array([len(line.points) for line in lines]))
    lows = np.minimum.reduceat(points, starts).tolist()
    highs = np.maximum.reduceat(points, starts).tolist()
    document["scenes"] = [{"nodes": list(range(len(lines)))}]
    document["nodes"] = [
        {"name": line.name, "mesh": number, "extras": line.extras} for number, line in enumerate(lines)
    ]
    document["meshes"] = [
        {"primitives": [{"attributes": {"POSITION": number}, "mode": mode}], "extras": line.extras}
        for number, line in enumerate(lines)
    ]
    document["accessors"] = [
        {
            "bufferView": 0,
            "byteOffset": _POINT_BYTES * start,
            "componentType": _FLOAT,
            "count": len(line.points),
            "type": "VEC3",
            "min": low,
            "max": high,
        }
        for line, start, low, high in zip(lines, starts.tolist(), lows, highs)
    ]
    document["bufferViews"] = [
        {"buffer": 0, "byteLength": points.nbytes, "byteStride": _POINT_BYTES, "target": _VERTEX_BUFFER}
    ]
    document["buffers"] = [{"byteLength": points.nbytes}]
    return document, points.tobytes()


def gltf_text(report: Report, polylines: bool) -> str:
    """Return glTF with its buffer embedded."""
    document, buffer = _gltf_document(report, polylines)
    if buffer:
        document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    return json.dumps(document)


def glb_bytes(report: Report, polylines: bool) -> bytes:
    """Return binary glTF."""
    document, buffer = _gltf_document(report, polylines)
    return pack(document, buffer)
