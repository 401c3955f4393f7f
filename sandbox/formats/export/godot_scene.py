"""Ledges as a Godot scene: a Path3D for each chain, with what the add-on reads as its metadata."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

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
_ROOT = f'[node name="Ledges" type="Node3D" groups=["{GROUP}"]]'
Points = Iterable[Sequence[float]]


def _call(name: str, points: Points) -> str:
    return f"{name}({', '.join(f'{value:.9g}' for point in points for value in point)})"


def ledge_scene(
    lines: Sequence[tuple[str, list[list[float]], dict[str, Any]]], character: Mapping[str, float]
) -> str:
    """Each point of a Curve3D comes after its two handles, which are zero here."""
    curves = [f"[gd_scene load_steps={len(lines) + 1} format=3]"]
    nodes = [f"{_ROOT}\nmetadata/character = {json.dumps(character)}"]
    for number, (name, points, extras) in enumerate(lines):
        data = _call("PackedVector3Array", ([0.0] * 6 + point for point in points))
        curves.append(
            f'[sub_resource type="Curve3D" id="Curve3D_{number}"]\n_data = {{\n"points": {data},\n'
            f'"tilts": PackedFloat32Array({", ".join("0" * len(points))})\n}}\npoint_count = {len(points)}'
        )
        places = extras["places"]
        stands = (_call("Vector3", [each["stand"]]) if each["stand"] else "null" for each in places)
        metadata = {
            "kind": json.dumps(extras["kind"]),
            "closed": json.dumps(extras["closed"]),
            "kinds": f"PackedStringArray({json.dumps(extras['kinds'])[1:-1]})",
            "normals": _call("PackedVector3Array", extras["normals"]),
            "owner": json.dumps(extras["owner"], ensure_ascii=False),
            "owner_transform": extras["owner_transform"] and _call("Transform3D", extras["owner_transform"]),
            "grip_edges": _call("PackedInt32Array", ([each["edge"]] for each in places)),
            "grips": _call("PackedVector3Array", (each["grip"] for each in places)),
            "hang": _call("PackedVector3Array", (each["hang"] for each in places)),
            "stand": f"[{', '.join(stands)}]",
        }
        nodes.append(
            f'[node name="{name}" type="Path3D" parent="."]\ncurve = SubResource("Curve3D_{number}")\n'
            + "\n".join(f"metadata/{key} = {metadata[key]}" for key in CHAIN_METADATA if metadata[key])
        )
    return "\n\n".join(curves + nodes) + "\n"
