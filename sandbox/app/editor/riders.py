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
    """A marker stands on the first thing under it, if that is within the character's height."""

    def __init__(self, sim: Simulation, bodies: Sequence[Body]) -> None:
        self._markers, self._old = sim.setup.markers, {body.id: body for body in bodies if not body.effect}
        self._on: dict[int, int] = {}
        reach = sim.settings.height + _SUNK
        box = union(body.bounds() for body in self._old.values()) if self._old else None
        movers = [
            piece for body in self._old.values() if not sim.world.holds_still(body) for piece in pieces_of(body)
        ]
        for number, marker in enumerate(self._markers):
            start = raised(marker.position, _SUNK)
            if box and touching(box, (*raised(start, -reach), *start)):
                hits = sim.world.ray(start, DOWN, reach), first_hit(movers, start, DOWN, reach)
                hit = min(filter(None, hits), key=lambda each: each.distance, default=None)
                self._on |= {number: hit.piece.body.id} if hit and hit.piece.body.id in self._old else {}

    def edit(self, bodies: Sequence[Body]) -> Edit:
        """Puts these versions of the bodies, and their markers with them."""
        markers, new = list(self._markers), {body.id: body for body in bodies}
        for number, under in self._on.items():
            place = _carried(markers[number].position, self._old[under], new.get(under, self._old[under]))
            markers[number] = replace(markers[number], position=place)
        return Edit(tuple(bodies), markers=tuple(markers) if self._on else None)


def _carried(point: Vec, old: Body, new: Body) -> Vec:
    if old.shape != new.shape:  # It only rises with the top of a body that is resized.
        return tidy(raised(point, new.bounds()[4] - old.bounds()[4]))
    return point if old.transform == new.transform else tidy(old.transform.carry(point, new.transform))
