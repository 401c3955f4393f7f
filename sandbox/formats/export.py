"""Ledges, written for other programs."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.edges.index import EdgeIndex
from sandbox.errors import InputError
from sandbox.formats.axes import Axes
from sandbox.formats.document import FORMAT, dumps
from sandbox.formats.files import write_file
from sandbox.formats.gltf_container import pack
from sandbox.formats.tables import csv_text
from sandbox.geometry.vec import Vec

Report = dict[str, Any]

_COLUMNS = "ax ay az bx by bz nx ny nz body kind chain order name source"
_LINES, _FLOAT, _VERTEX_BUFFER = 1, 5126, 34962  # glTF's codes


def _rounded(point: Vec) -> list[float]:
    """To a nanometre, which is finer than any level and coarser than the noise of arithmetic."""
    return [round(value, 9) + 0.0 for value in point]


def edge_report(index: EdgeIndex, axes: Axes) -> Report:
    """The ledges alone, as `edges --json` prints them."""
    edges = [
        {
            "a": _rounded(axes.point(ledge.a)),
            "b": _rounded(axes.point(ledge.b)),
            "normal": [round(value, 12) + 0.0 for value in axes.direction(ledge.normal)],
            "body": ledge.body,
            "kind": ledge.kind,
        }
        for ledge in index.ledges()
    ]
    counts = {"bodies": len(index.world.bodies), "initial": sum(1 for _ in index)}
    return {"format": FORMAT, "rule": index.rule, **counts, "edges": edges}


def full_report(index: EdgeIndex, axes: Axes) -> Report:
    """The ledges with their chains, and the name and source of each body that has any."""
    report = edge_report(index, axes)
    numbers = {ledge: number for number, ledge in enumerate(index.ledges())}
    bodies = [index.world.bodies[number] for number in sorted({ledge.body for ledge in numbers})]
    chains = [
        {
            "closed": chain.closed,
            "edges": [numbers[ledge] for ledge in chain.ledges],
            "points": [_rounded(axes.point(point)) for point in chain.points()],
        }
        for chain in index.chains()
    ]
    sources = [{"body": body.id, "name": body.name, "source": body.source} for body in bodies]
    return {**report, "axes": axes.name, "chains": chains, "sources": sources}


def _csv(report: Report) -> str:
    sources = {each["body"]: (each["name"], each["source"]) for each in report["sources"]}
    places = {edge: (n, at) for n, chain in enumerate(report["chains"]) for at, edge in enumerate(chain["edges"])}
    rows = (
        (
            *edge["a"],
            *edge["b"],
            *edge["normal"],
            edge["body"],
            edge["kind"],
            *places[number],
            *sources[edge["body"]],
        )
        for number, edge in enumerate(report["edges"])
    )
    return csv_text(_COLUMNS.split(), rows)


def _obj(report: Report) -> str:
    lines = [f"# Ledges by the {report['rule']} rule, in {report['axes']} axes"]
    lines += ["v {:.9f} {:.9f} {:.9f}".format(*edge[end]) for edge in report["edges"] for end in "ab"]
    for kind in sorted({edge["kind"] for edge in report["edges"]}):
        lines.append(f"o {kind}")
        lines += [f"l {2 * n + 1} {2 * n + 2}" for n, edge in enumerate(report["edges"]) if edge["kind"] == kind]
    return "\n".join(lines) + "\n"


def _gltf_document(report: Report) -> tuple[dict[str, Any], bytes]:
    """One node for each ledge, since engines bring a node's extras in as its properties."""
    document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Ledgelab"}, "scene": 0, "scenes": [{}]}
    edges = report["edges"]
    if not edges:
        return document, b""
    points = np.array([(edge["a"], edge["b"]) for edge in edges], "<f4")
    extras = [{key: edge[key] for key in ("kind", "normal", "body")} for edge in edges]
    document["scenes"] = [{"nodes": list(range(len(edges)))}]
    document["nodes"] = [
        {"name": f"{each['kind']}_{n}", "mesh": n, "extras": each} for n, each in enumerate(extras)
    ]
    document["meshes"] = [
        {"primitives": [{"attributes": {"POSITION": n}, "mode": _LINES}], "extras": each}
        for n, each in enumerate(extras)
    ]
    document["accessors"] = [
        {
            "bufferView": 0,
            "byteOffset": 24 * n,
            "componentType": _FLOAT,
            "count": 2,
            "type": "VEC3",
            "min": low,
            "max": high,
        }
        for n, (low, high) in enumerate(zip(points.min(axis=1).tolist(), points.max(axis=1).tolist()))
    ]
    document["bufferViews"] = [
        {"buffer": 0, "byteLength": points.nbytes, "byteStride": 12, "target": _VERTEX_BUFFER}
    ]
    document["buffers"] = [{"byteLength": points.nbytes}]
    return document, points.tobytes()


def _gltf(report: Report) -> str:
    document, buffer = _gltf_document(report)
    if buffer:
        document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    return json.dumps(document)


EXPORTERS: dict[str, Callable[[Report], str | bytes]] = {
    ".json": dumps,
    ".csv": _csv,
    ".obj": _obj,
    ".gltf": _gltf,
    ".glb": lambda report: pack(*_gltf_document(report)),
}


def check_export_name(path: Path) -> None:
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: ledges are exported as {', '.join(EXPORTERS)}")


def export_ledges(index: EdgeIndex, axes: Axes, path: Path) -> None:
    check_export_name(path)
    write_file(path, EXPORTERS[path.suffix.lower()](full_report(index, axes)))
