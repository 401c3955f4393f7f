"""Gathers what the text reader is unsure of. A doubt about a solid refuses the scene, and any other warns."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sandbox.errors import NeedsEngine
from sandbox.formats.godot.nodes import SceneNode

EVERY_LAYER = 0xFFFFFFFF


@dataclass(frozen=True, slots=True)
class _UnknownSolid:
    """A node that may block the player, and whose shape or place the text does not settle."""

    node: SceneNode
    cause: str
    layers: int


class Doubts:
    """The doubts that arise while one scene is read."""

    def __init__(self) -> None:
        self._subjects: dict[str, list[str]] = defaultdict(list)  # by the cause of their warning
        self._unknown_solids: list[_UnknownSolid] = []

    def warn(self, node: SceneNode, cause: str) -> None:
        """Note that the running game may change what was read."""
        self._subjects[cause].append(f"{node.place}: {node.name}")

    def skip(self, node: SceneNode, cause: str) -> None:
        """Note that something which does not block the player was left out."""
        self._subjects[cause].append(f"{node.place}: skipped {node.name}")

    def refuse(self, node: SceneNode, cause: str, layers: int = EVERY_LAYER) -> None:
        """Note that the scene cannot be read if the player collides with any of these layers."""
        self._unknown_solids.append(_UnknownSolid(node, cause, layers))

    def settle(self, scene: Path, player_mask: int) -> list[str]:
        """Return one warning for each cause, or raise NeedsEngine if an unknown solid could block the player."""
        for solid in self._unknown_solids:
            if solid.layers & player_mask:
                node = solid.node
                place = node.place if node.place.startswith(str(scene)) else f"{scene}: {node.place}"
                raise NeedsEngine(f"{place}: {node.name}: {solid.cause}; read the scene with --engine")
            self.skip(solid.node, solid.cause)
        warnings = []
        for cause, subjects in self._subjects.items():
            others = len(set(subjects)) - 1
            more = f" and {others:,} more like it" if others else ""
            warnings.append(f"{subjects[0]}{more}: {cause}; --engine reads the scene as Godot does")
        return warnings
