"""Markers and volumes go with the bodies that they stand on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from sandbox.app.editor.body_edits import shifted, tidy
from sandbox.app.editor.outline import Item
from sandbox.app.editor.things import Things
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import DOWN, Vec, add, centre_of, grown, raised, size_of, sub, touching, union
from sandbox.level.edit import Edit
from sandbox.physics.body import Body
from sandbox.physics.piece import pieces_of
from sandbox.physics.world import first_hit
from sandbox.sim.simulation import Simulation

_SUNK = 0.05  # metres by which a marker or a volume may be under the surface that it stands on
_OVERHANG = 1.0  # metres by which a volume may be wider than its platform. A pool or a kill plane is wider still.

Carry = Callable[[Vec, Body, Body], Vec]  # It takes a point from the old version of a body to the new one.


class Riders:
    """The markers and the volumes that stand on some bodies.

    A thing stands on the first body under it, if that is within the character's height.
    Locked things do not ride, and nor do the markers that an imported file fixes.
    """

    def __init__(
        self, sim: Simulation, bodies: Sequence[Body], locked: Collection[Item], marker_numbers: Sequence[int] = ()
    ) -> None:
        """Find the riders of these bodies. The markers with these numbers are moved too, wherever they stand."""
        self._sim = sim
        self._markers = sim.setup.markers
        self._chosen_markers = marker_numbers
        self._platforms = {body.id: body for body in bodies if not body.effect}
        self._marker_supports: dict[int, Body] = {}  # by the number of each marker that rides
        self._volume_supports: list[tuple[Body, Body]] = []  # each volume that rides, with the body under it
        if not self._platforms:
            return
        self._box = union(body.bounds() for body in self._platforms.values())
        movers = [body for body in self._platforms.values() if not sim.world.is_static(body)]
        self._mover_pieces = [piece for body in movers for piece in pieces_of(body)]
        fixed = sim.setup.origin.stored.imported_markers
        for number, marker in enumerate(self._markers):
            support = self._support_of(marker.position)
            if support and marker not in locked and marker not in fixed:
                self._marker_supports[number] = support
        self._find_volumes({*locked, *(body.id for body in bodies)})

    @property
    def things(self) -> Things:
        """The riders, as they were."""
        markers = {number: self._markers[number] for number in self._marker_supports}
        return Things([volume for volume, _ in self._volume_supports], markers)

    def edit(
        self, bodies: Sequence[Body], move_marker: Callable[[Vec], Vec] | None = None, carry: Carry | None = None
    ) -> Edit:
        """Return the edit that puts these versions of the bodies, and takes their riders along.

        `move_marker` gives the new position of each marker that was chosen with them.
        `carry` replaces the usual rule for where a changed body takes a point that stands on it.
        """
        carry = carry or _carried
        new_bodies = {body.id: body for body in bodies}
        volumes = [
            _carried_volume(volume, support, new_bodies.get(support.id, support), carry)
            for volume, support in self._volume_supports
        ]
        positions = {
            number: carry(self._markers[number].position, support, new_bodies.get(support.id, support))
            for number, support in self._marker_supports.items()
        }
        if move_marker:
            positions |= {
                number: tidy(move_marker(self._markers[number].position)) for number in self._chosen_markers
            }
        markers = {number: replace(self._markers[number], position=place) for number, place in positions.items()}
        return Things([*bodies, *volumes], markers).edit(self._markers)

    def _find_volumes(self, left_out: Collection[Item]) -> None:
        world = self._sim.world
        for number in world.volumes.touching(grown(self._box, self._sim.settings.height)):
            box = world.volumes[number]
            x, _, z = centre_of(box)
            support = None if number in left_out else self._support_of((x, box[1], z))
            if support:
                width, _, depth = sub(size_of(box), size_of(support.bounds()))
                if max(width, depth) <= _OVERHANG:
                    self._volume_supports.append((world.bodies[number], support))

    def _support_of(self, point: Vec) -> Body | None:
        """Return the one of the bodies that a point stands on, if it stands on any."""
        reach = self._sim.settings.height + _SUNK
        start = raised(point, _SUNK)
        if not touching(self._box, (*raised(start, -reach), *start)):
            return None
        hits = self._sim.world.ray(start, DOWN, reach), first_hit(self._mover_pieces, start, DOWN, reach)
        nearest = min(filter(None, hits), key=lambda hit: hit.distance, default=None)
        return self._platforms.get(nearest.piece.body.id) if nearest else None


def carried_with_top(point: Vec, old: Body, new: Body) -> Vec:
    """Return a point moved as far as the middle of a body's top has moved."""
    return tidy(add(point, sub(_middle_of_top(new), _middle_of_top(old))))


def _middle_of_top(body: Body) -> Vec:
    box = body.bounds()
    x, _, z = centre_of(box)
    return x, box[4], z


def _carried(point: Vec, old: Body, new: Body) -> Vec:
    if old.shape != new.shape:  # It only rises with the top of a body that is resized.
        return tidy(raised(point, new.bounds()[4] - old.bounds()[4]))
    return point if old.transform == new.transform else tidy(old.transform.carry(point, new.transform))


def _carried_volume(volume: Body, old: Body, new: Body, carry: Carry) -> Body:
    """Return a volume where its platform takes it. It turns with the platform about the upright."""
    position = volume.transform.position
    pitch, yaw, roll = volume.transform.rotation
    turn = new.transform.rotation[1] - old.transform.rotation[1]
    turned = volume.placed(Transform(position, (pitch, yaw + turn, roll)))
    return shifted(turned, sub(carry(position, old, new), position))
