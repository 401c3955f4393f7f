"""Writes proved jumps and drops as a Godot scene of NavigationLink3D nodes."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sandbox.formats.axes import Axes
from sandbox.formats.files import back_up, refuse_read_only, write_file
from sandbox.geometry.vec import Vec

# Every link is on the first layer, which agents use by default, and on one more for its kind.
LAYERS = {"jump": 0b011, "drop": 0b101}
_UID = re.compile(rb'\A\[gd_scene [^\n]*?( uid="uid://\w+")')
_SIGNED = re.compile(rb"\A[^\n]*\n; Ledgelab's links, (\w+)\n(.*)", re.DOTALL)


@dataclass(frozen=True)
class OffMeshLink:
    """A way that leads in one direction, from firm ground to firm ground."""

    kind: str  # a key of LAYERS
    start: Vec
    end: Vec
    grade: str
    takeoff: Vec  # where the leap itself begins


def save_navigation_links(links: Sequence[OffMeshLink], axes: Axes, path: Path) -> Path | None:
    """Write the scene, with the uid that it had. If the user had edited it, back it up and return the copy."""
    refuse_read_only(path)
    old = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    signed = _SIGNED.match(old)
    is_untouched = signed and signed[1].decode() == _signature(signed[2])
    copy = back_up(path) if old and not is_untouched else None
    uid = _UID.match(old)
    body = _nodes_text(links, axes).encode()
    header = f"[gd_scene format=3{uid[1].decode() if uid else ''}]\n; Ledgelab's links, {_signature(body)}\n"
    write_file(path, header.encode() + body)
    return copy


def _signature(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:16]


def _nodes_text(links: Sequence[OffMeshLink], axes: Axes) -> str:
    def vector(point: Vec) -> str:
        x, y, z = (f"{coordinate:z.3f}" for coordinate in axes.point(point))
        return f"Vector3({x}, {y}, {z})"

    lines = ["", '[node name="NavigationLinks" type="Node3D"]']
    counts: Counter[str] = Counter()
    for link in links:
        counts[link.kind] += 1
        lines += [
            "",
            f'[node name="{link.kind.capitalize()}{counts[link.kind]}" type="NavigationLink3D" parent="."]',
            "bidirectional = false",
            f"navigation_layers = {LAYERS[link.kind]}",
            f"start_position = {vector(link.start)}",
            f"end_position = {vector(link.end)}",
            f'metadata/kind = "{link.kind}"',
            f'metadata/grade = "{link.grade}"',
            f"metadata/takeoff = {vector(link.takeoff)}",
        ]
    return "\n".join(lines) + "\n"
