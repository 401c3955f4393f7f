"""Defines what every importer hands over: the things in a file, each with the role that its format gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, vec
from sandbox.level.model import Owner
from sandbox.physics.body import Colour, Shape
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import Motion
from sandbox.settings import Settings

# What a shape is for.
COLLIDER = 0
AREA = 1
VISUAL = 2


@dataclass(eq=False)
class ImportedNode:
    """An entity, a brush, an object or a node. Parents come before their children."""

    source: str  # its line, or its node
    name: str = ""  # for whatever it becomes
    role: str = "ignore"
    why: str = ""  # the convention that gave that role
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by class, name and texture
    keys: Mapping[str, str] = field(default_factory=dict)
    parent: "ImportedNode | None" = None
    shape: Shape | None = None
    transform: Transform = field(default_factory=Transform)
    purpose: int = COLLIDER
    point: Vec | None = None
    facing: float | None = None
    matrix: Floats | None = None  # (4, 4) of a Godot node, in the world
    bounds: Bounds | None = None  # of a marker or a volume that has no shape
    ghost: bool = False
    colour: Colour | None = None
    motion: Motion | None = None
    pivot: Vec | None = None  # that its motion turns about, if not its parent's point
    effect: Effect | None = None
    exists: Condition | None = None
    crumble: Crumble | None = None
    sets: Signal | None = None  # if it is a marker
    finish: bool = False
    rank: int = 0  # Of several spawns by convention, the lowest is used.
    has_own_role: bool = False  # or else it may only hold others, and a summary shows their role
    guessed: bool = False  # its class is not known, and its role is a guess

    def owner(self) -> Owner:
        """Return the owner of this shape. A Godot node is named by its path, and an entity by class and line."""
        node = self.parent or self
        is_collision_node = any(name.startswith("Collision") for name in node.labels.get("class", ()))
        if node.parent and is_collision_node:
            node = node.parent
        if node.matrix is not None:
            basis = node.matrix[:3, :3].tolist()
            origin = node.matrix[:3, 3].tolist()
            return Owner(node.keys["path"], tuple(vec(row) for row in (*basis, origin)))
        classes = node.labels.get("class")
        if classes:
            return Owner(f"{classes[0]}, {node.source}")
        return Owner(node.name)


@dataclass
class ImportedScene:
    """Everything that an importer found in a file, before the game's rules are applied."""

    nodes: list[ImportedNode]
    name: str = ""
    settings: Settings = field(default_factory=Settings)
    warnings: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    assumed_open: list[str] = field(default_factory=list)
    gravity: float = 1.0  # the level's own, as a share of its game's
    expects_spawn: bool = True
    death: str = ""  # what a death does in the game that the format belongs to
