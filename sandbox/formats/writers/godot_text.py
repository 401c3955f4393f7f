"""Builds the text of a Godot scene from nodes and resources."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sandbox.formats.writers.common import corner_normals, number_text
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform, rotation_matrix

_SURFACE_FORMAT = (1 << 35) | 0b111  # that of Godot 4.2 and later, with points, normals and tangents
_TRIANGLES = 3
_ANY_TANGENT = (0, 0xBFFF)  # No material here uses it.


@dataclass(frozen=True, slots=True)
class Notation:
    """A value that is already in Godot's notation."""

    text: str


Value = Notation | bool | float | str | Sequence["Value"] | Mapping[str, "Value"]
Properties = Mapping[str, Value]


def constructor_value(name: str, numbers: Iterable[float]) -> Notation:
    """Return a value such as a Vector3 or a packed array, given its type and its numbers."""
    return Notation(f"{name}({', '.join(map(number_text, numbers))})")


def points_value(points: Floats | Sequence[Sequence[float]]) -> Notation:
    """Return points (N, 3) as a PackedVector3Array."""
    return constructor_value("PackedVector3Array", np.ravel(points).tolist())


def transform_value(transform: Transform) -> Notation:
    """Return a Transform3D, which lists the rows of its basis and then its origin."""
    return constructor_value(
        "Transform3D", [*np.ravel(rotation_matrix(transform.rotation)).tolist(), *transform.position]
    )


def surfaces_value(triangles: Floats) -> Value:
    """Return the `_surfaces` of an ArrayMesh, given triangles (T, 3, 3) whose fronts run anticlockwise."""
    points = triangles[:, ::-1].reshape(-1, 3)  # Godot's fronts run clockwise.
    frames = np.hstack((_octahedral(corner_normals(triangles)), np.tile(_ANY_TANGENT, (len(points), 1))))
    data = points.astype("<f4").tobytes() + frames.astype("<u2").tobytes()
    surface: Properties = {
        "aabb": constructor_value("AABB", [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]),
        "format": _SURFACE_FORMAT,
        "primitive": _TRIANGLES,
        "vertex_count": len(points),
        "vertex_data": Notation(f"PackedByteArray({', '.join(map(str, data))})"),
    }
    return [surface]


def _octahedral(normals: Floats) -> Floats:
    """Return unit vectors (N, 3) as Godot packs them, in two numbers (N, 2) from 0 to 65,535."""
    on_octahedron = normals / np.abs(normals).sum(axis=1, keepdims=True)
    flat = on_octahedron[:, :2]
    folded = (1 - np.abs(flat[:, ::-1])) * np.where(flat >= 0, 1.0, -1.0)
    shares: Floats = np.where(on_octahedron[:, 2:] >= 0, flat, folded) / 2 + 0.5
    return np.rint(shares * 0xFFFF)


def _notation(value: Value) -> str:
    if isinstance(value, Notation):
        return value.text
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return repr(round(value, 9) + 0.0)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_notation(key)}: {_notation(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_notation, value))}]"


def _rows(properties: Properties) -> str:
    return "".join(f"\n{name} = {_notation(value)}" for name, value in properties.items())


class SceneText:
    """The blocks of a scene. Resources that are alike are written once."""

    def __init__(self) -> None:
        self.resources: list[str] = []
        self.nodes: list[str] = []
        self._links: dict[tuple[str, str], Notation] = {}

    def resource(self, kind: str, properties: Properties) -> Notation:
        """Add a resource, and return the value that refers to it."""
        rows = _rows(properties)
        if (kind, rows) not in self._links:
            name = f"{kind}_{len(self._links)}"
            self.resources.append(f'[sub_resource type="{kind}" id="{name}"]{rows}')
            self._links[kind, rows] = Notation(f'SubResource("{name}")')
        return self._links[kind, rows]

    def script(self, source: str) -> Notation:
        """Add a built-in script, whose lines stay lines so that the scene can be read and compared."""
        quoted = source.replace("\\", "\\\\").replace('"', '\\"')
        return self.resource("GDScript", {"script/source": Notation(f'"{quoted}"')})

    def node(self, path: str, kind: str, properties: Properties, group: str = "") -> None:
        """Add a node, given its path from the root. The first is the root, whose path is only its name."""
        parent, _, name = path.rpartition("/")
        heading = f'node name="{name}" type="{kind}"'
        if self.nodes:
            heading += f' parent="{parent or "."}"'
        if group:
            heading += f' groups=["{group}"]'
        self.nodes.append(f"[{heading}]{_rows(properties)}")

    def text(self) -> str:
        """Return the whole file."""
        return "\n\n".join(["[gd_scene format=3]", *self.resources, *self.nodes]) + "\n"
