"""Works out how the nodes of a running game must move, to match the bodies that were dragged in the sandbox."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sandbox.app.sources.puppetry import node_of
from sandbox.geometry.vec import ZERO, Vec, sub, vec
from sandbox.physics.body import Body

_DECIMALS = 4


@dataclass(frozen=True)
class Drags:
    """How the level differs from the scene."""

    shifts: Mapping[str, tuple[Vec, float]]  # the offset and the yaw of each node that has moved as a whole
    has_other_edits: bool  # Something has changed that no move of a node can match.


def drags_between(scene: Sequence[Body], bodies: Mapping[int, Body]) -> Drags:
    """Compare the bodies as they are now with those of the scene."""
    moves_by_node: dict[str, set[tuple[Vec, float] | None]] = defaultdict(set)
    for original in scene:
        moves_by_node[node_of(original)].add(_move_between(original, bodies.get(original.id)))
    shifts = {}
    has_other_edits = len(bodies) > len(scene)
    for node, moves in moves_by_node.items():
        move = next(iter(moves))
        if len(moves) > 1 or move is None:  # The cells of a GridMap, for one, are many bodies of one node.
            has_other_edits = True
        elif move != (ZERO, 0.0):
            shifts[node] = move
    return Drags(shifts, has_other_edits)


def _move_between(original: Body, body: Body | None) -> tuple[Vec, float] | None:
    """Return the offset and the yaw by which a body has moved, or None if it has changed in another way."""
    if body is original:
        return ZERO, 0.0
    if body is None or body.shape != original.shape:
        return None
    pitch, yaw, roll = sub(body.transform.rotation, original.transform.rotation)
    if not (math.isclose(pitch, 0, abs_tol=1e-3) and math.isclose(roll, 0, abs_tol=1e-3)):
        return None
    offset = sub(body.transform.position, original.transform.position)
    # Adding zero turns -0.0 into 0.0.
    return vec(round(part, _DECIMALS) + 0.0 for part in offset), round(yaw, _DECIMALS) + 0.0
