"""Reads a scene of baked ledges, with the stamps that tell its baked parts from the user's.

A stamp is a digest of what was baked. Each chain carries its own, and the root lists them all. So a chain is known
after it is renamed, an edit shows as a digest that differs from the stamp, and a deletion as a stamp with no chain.
"""

import hashlib
import json
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.export.godot_scene import CHAIN_METADATA, GROUP
from sandbox.formats.export.scene_text import Block, join_blocks, split_blocks
from sandbox.formats.files import read_text
from sandbox.formats.godot.syntax import Call

CHARACTER = "metadata/character"
GRIP_EDGES = "metadata/grip_edges"
STAMP = "metadata/_baked"  # Godot's inspector hides metadata whose name starts with an underscore.
ALL_STAMPS = "metadata/_baked_chains"
METADATA = tuple(f"metadata/{name}" for name in CHAIN_METADATA)


@dataclass(eq=False)
class BakedChain:
    """A Path3D that a bake wrote."""

    node: Block
    curve: Block | None  # None if the user has cleared it, or moved it to a file
    stamp: str
    is_edited: bool

    @property
    def name(self) -> str:
        return str(self.node.attributes.get("name"))

    @property
    def path(self) -> str:
        parent = self.node.attributes.get("parent")
        return self.name if parent == "." else f"{parent}/{self.name}"

    def segments(self) -> set[str]:
        """Return a key for each segment of the curve, which is the same in any bake that has the segment."""
        data = self.curve.value("_data") if self.curve else None
        points = data.get("points") if isinstance(data, dict) else None
        if not isinstance(points, Call):
            return set()
        numbers = _canonical(points.arguments)
        # Each point is nine numbers: the handle that leads in, the one that leads out, and then the position.
        positions = [numbers[start : start + 3] for start in range(6, len(numbers), 9)]
        return {str(pair) for pair in zip(positions, positions[1:])}


class BakedScene:
    """The blocks of a baked scene, with its root and its chains picked out."""

    def __init__(self, text: str, file: str) -> None:
        self.blocks = split_blocks(text, file)
        self.nodes = [block for block in self.blocks if block.tag == "node"]
        if not self.nodes or self.blocks[0].tag != "gd_scene":
            raise InputError(f"{file}: this is not a Godot scene")
        self.root = self.nodes[0]
        self.is_stamped = ALL_STAMPS in self.root.properties
        self.character_digest = _digest(self.root.value(CHARACTER))
        self.character_stamp = self.root.value(STAMP) or self.character_digest
        self._resources = {
            str(block.attributes.get("id")): block for block in self.blocks if block.tag == "sub_resource"
        }
        self.chains: list[BakedChain] = []
        self.deleted_stamps: Counter[str] = Counter()
        if self.is_stamped:
            self._find_stamped_chains()
        else:
            self._find_unstamped_chains()

    def is_bake(self) -> bool:
        """Return whether Ledgelab made this scene, whatever has been done to it since."""
        groups = self.root.attributes.get("groups")
        if self.is_stamped or (isinstance(groups, list) and GROUP in groups):
            return True
        return self.root.attributes.get("name") == "Ledges" and bool(self.chains)

    def stamped_text(self) -> str:
        """Return the text of a new bake, with its stamps."""
        self.root.properties[STAMP] = json.dumps(self.character_stamp)
        stamps = ", ".join(json.dumps(chain.stamp) for chain in self.chains)
        self.root.properties[ALL_STAMPS] = f"PackedStringArray({stamps})"
        for chain in self.chains:
            chain.node.properties[STAMP] = json.dumps(chain.stamp)
        return join_blocks(self.blocks)

    def _find_stamped_chains(self) -> None:
        """Take the first node with each listed stamp. Any other is a copy that the user made, and is theirs."""
        listed = self.root.value(ALL_STAMPS)
        unclaimed = Counter(map(str, listed.arguments if isinstance(listed, Call) else ()))
        for node in self.nodes[1:]:
            stamp = str(node.value(STAMP))
            if unclaimed[stamp]:
                unclaimed[stamp] -= 1
                self.chains.append(BakedChain(node, self._curve_of(node), stamp, self._digest_of(node) != stamp))
            else:
                node.properties.pop(STAMP, None)
        self.deleted_stamps = Counter(unclaimed.elements())

    def _find_unstamped_chains(self) -> None:
        """Take the nodes that have a chain's metadata. One that shares an earlier one's curve is the user's."""
        curves = set()
        for node in self.nodes[1:]:
            has_metadata = "metadata/kinds" in node.properties and "metadata/normals" in node.properties
            if has_metadata and node.properties.get("curve") not in curves:
                curves.add(node.properties.get("curve"))
                self.chains.append(BakedChain(node, self._curve_of(node), self._digest_of(node), False))

    def _curve_of(self, node: Block) -> Block | None:
        link = node.value("curve")
        if isinstance(link, Call) and link.name == "SubResource" and len(link.arguments) == 1:
            return self._resources.get(str(link.arguments[0]))
        return None

    def _digest_of(self, node: Block) -> str:
        values = {name: node.value(name) for name in METADATA}
        edges = values[GRIP_EDGES]
        if isinstance(edges, Call):  # Edges are numbered through the whole level, so only their grouping counts.
            numbers = _canonical(edges.arguments)
            values[GRIP_EDGES] = [first == second for first, second in zip(numbers, numbers[1:])]
        if curve := self._curve_of(node):
            values["curve"] = {name: curve.value(name) for name in curve.properties}
        return _digest(values)


def is_ledge_scene(path: Path) -> bool:
    """Return whether a file is a scene of baked ledges, which may be baked again though the level holds it."""
    if path.suffix.lower() != ".tscn" or not os.path.isfile(path):
        return False
    text = ""
    try:
        text = read_text(path)
        return BakedScene(text, str(path)).is_bake()
    except InputError:
        return f'groups=["{GROUP}"]' in text  # A bake may be damaged, as by a conflict in version control.


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(_canonical(value), sort_keys=True).encode()).hexdigest()[:16]


def _canonical(value: Any) -> Any:
    """Return a value in a form that saving in Godot does not change: a 32-bit float is sure of only six digits."""
    if isinstance(value, Call):
        return [value.name, _canonical(value.arguments)]
    if isinstance(value, dict):
        return {key: _canonical(member) for key, member in value.items()}
    if isinstance(value, np.ndarray):
        return [f"{number + 0.0:.6g}" for number in value.astype(np.float32).tolist()]
    if isinstance(value, list):
        return [_canonical(member) for member in value]
    if isinstance(value, float):
        return _canonical(np.array([value]))[0]
    return value
