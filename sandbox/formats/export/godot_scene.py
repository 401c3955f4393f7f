"""Writes ledges as a Godot scene: a Path3D for each chain, with what the add-on reads as its metadata."""

import json
from collections.abc import Iterable, Mapping, Sequence

from sandbox.formats.export.lines import Line

GROUP = "ledgelab_ledges"
CHAIN_METADATA = (
    "kind",
    "closed",
    "kinds",
    "normals",
    "owner",
    "owner_transform",
    "grip_edges",
    "grips",
    "hang",
    "stand",
)
Points = Iterable[Sequence[float]]


def _call(name: str, points: Points) -> str:
    """Return a constructor of Godot's with the points' numbers in a row as its arguments."""
    return f"{name}({', '.join(f'{value:.9g}' for point in points for value in point)})"


def ledge_scene(lines: Sequence[Line], character: Mapping[str, float]) -> str:
    """Return the text of a scene that has a Path3D for each line."""
    header = f"[gd_scene load_steps={len(lines) + 1} format=3]"
    return "\n\n".join([header, *ledge_curves(lines), *ledge_nodes(lines, character, is_root=True)]) + "\n"


def ledge_curves(lines: Sequence[Line]) -> list[str]:
    """Return the block of each line's Curve3D."""
    return [_curve(number, line) for number, line in enumerate(lines)]


def ledge_nodes(lines: Sequence[Line], character: Mapping[str, float], is_root: bool) -> list[str]:
    """Return the blocks of the node that holds the ledges, which is the root or its child, and of its paths."""
    parent = "" if is_root else ' parent="."'
    heading = f'[node name="Ledges" type="Node3D"{parent} groups=["{GROUP}"]]'
    paths = [_path_node(number, line, "." if is_root else "Ledges") for number, line in enumerate(lines)]
    return [f"{heading}\nmetadata/character = {json.dumps(character)}", *paths]


def _curve(number: int, line: Line) -> str:
    # Each point of a Curve3D comes after its two handles, which are zero here.
    handles = [0.0] * 6
    points = _call("PackedVector3Array", (handles + point for point in line.points))
    tilts = _call("PackedFloat32Array", ([0.0] for _ in line.points))
    rows = [
        f'[sub_resource type="Curve3D" id="Curve3D_{number}"]',
        "_data = {",
        f'"points": {points},',
        f'"tilts": {tilts}',
        "}",
        f"point_count = {len(line.points)}",
    ]
    return "\n".join(rows)


def _path_node(number: int, line: Line, parent: str) -> str:
    extras = line.extras
    places = extras["places"]
    stands = [_call("Vector3", [place["stand"]]) if place["stand"] else "null" for place in places]
    metadata = {
        "kind": json.dumps(extras["kind"]),
        "closed": json.dumps(extras["closed"]),
        "kinds": f"PackedStringArray({', '.join(map(json.dumps, extras['kinds']))})",
        "normals": _call("PackedVector3Array", extras["normals"]),
        "owner": json.dumps(extras["owner"], ensure_ascii=False),
        "grip_edges": _call("PackedInt32Array", ([place["edge"]] for place in places)),
        "grips": _call("PackedVector3Array", (place["grip"] for place in places)),
        "hang": _call("PackedVector3Array", (place["hang"] for place in places)),
        "stand": f"[{', '.join(stands)}]",
    }
    if extras["owner_transform"]:
        metadata["owner_transform"] = _call("Transform3D", extras["owner_transform"])
    rows = [
        f'[node name="{line.name}" type="Path3D" parent="{parent}"]',
        f'curve = SubResource("Curve3D_{number}")',
    ]
    rows += [f"metadata/{key} = {metadata[key]}" for key in CHAIN_METADATA if key in metadata]
    return "\n".join(rows)
