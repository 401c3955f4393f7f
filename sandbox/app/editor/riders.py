"""Markers go with the bodies that they stand on."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.app.editor.body_edits import tidy
from sandbox.geometry.vec import DOWN, Vec, raised, touching, union
from sandbox.level.edit import Edit
from sandbox.physics.body import Body
from sandbox.physics.piece import pieces_of
from sandbox.physics.world import first_hit
from sandbox.sim.simulation import Simulation

_SUNK = 0.05  # metres by which a marker may be under the surface that it stands on


class Riders:
    """The markers that stand on some bodies.

    A marker stands on the first thing under it, if that is within the character's height.
    """

    def __init__(self, sim: Simulation, bodies: Sequence[Body]) -> None:
        self._markers = sim.setup.markers
        self._old_bodies = {body.id: body for body in bodies if not body.effect}
        self._supports: dict[
            int, int
        ] = {}  # the id of the body under each marker that rides, by the marker's number
        if not self._old_bodies:
            return
        reach = sim.settings.height + _SUNK
        box = union(body.bounds() for body in self._old_bodies.values())
        movers = [body for body in self._old_bodies.values() if not sim.world.is_static(body)]
        mover_pieces = [piece for body in movers for piece in pieces_of(body)]
        for number, marker in enumerate(self._markers):
            start = raised(marker.position, _SUNK)
            if not touching(box, (*raised(start, -reach), *start)):
                continue
            hits = sim.world.ray(start, DOWN, reach), first_hit(mover_pieces, start, DOWN, reach)
            nearest = min(filter(None, hits), key=lambda hit: hit.distance, default=None)
            if nearest and nearest.piece.body.id in self._old_bodies:
                self._supports[number] = nearest.piece.body.id

    def edit(self, bodies: Sequence[Body]) -> Edit:
        """Return the edit that puts these versions of the bodies, and takes their markers along."""
        if not self._supports:
            return Edit(tuple(bodies))
        markers = list(self._markers)
        new_bodies = {body.id: body for body in bodies}
        for number, body_id in self._supports.items():
            old = self._old_bodies[body_id]
            position = _carried(markers[number].position, old, new_bodies.get(body_id, old))
            markers[number] = replace(markers[number], position=position)
        return Edit(tuple(bodies), markers=tuple(markers))


def _carried(point: Vec, old: Body, new: Body) -> Vec:
    if old.shape != new.shape:  # It only rises with the top of a body that is resized.
        return tidy(raised(point, new.bounds()[4] - old.bounds()[4]))
    return point if old.transform == new.transform else tidy(old.transform.carry(point, new.transform))
