"""Lets items and explosive boxes fall to the floor, as the games do when a map starts."""

from collections.abc import Sequence

from sandbox.formats.imported import ImportedNode
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import DOWN, Bounds, raised
from sandbox.physics.body import Body, Hull, Mesh
from sandbox.physics.world import World, first_hit

# These lengths are in the map's units.
_LONGEST_FALLS = {1: 256.0, 2: 8192.0, 3: 4096.0}  # by game
_ITEM_REACH = 15.0  # by which Quake widens an item, to make it easier to pick up
_INSET = 0.5  # keeps the rays off a wall that a box only touches
_LIFT = 6  # The rays start this far up, so that a box which is sunk into its floor finds it.


def drop_to_floor(
    nodes: Sequence[ImportedNode],
    items: Sequence[ImportedNode],
    crates: Sequence[ImportedNode],
    game: int,
    metres: float,
) -> None:
    """Move items and crates down until they rest on a brush or a patch. One of the map's units is `metres` long."""
    if not items and not crates:
        return
    shapes = (node.shape for node in nodes if node.role in ("solid", "mover"))
    floors = (shape for shape in shapes if isinstance(shape, Hull | Mesh))
    world = World(Body(number, shape) for number, shape in enumerate(floors))
    depth = _LONGEST_FALLS[game] * metres
    reach = _ITEM_REACH * metres if game == 1 else 0.0
    for item in items:
        assert item.point and item.bounds
        x0, y0, z0, x1, y1, z1 = item.bounds
        fall = _fall(world, item.bounds, depth, metres)
        item.point = raised(item.point, -fall)
        item.bounds = (x0 - reach, y0 - fall, z0 - reach, x1 + reach, y1 - fall, z1 + reach)
    for crate in crates:
        assert crate.shape
        fall = _fall(world, Body(0, crate.shape, crate.transform).bounds(), depth, metres)
        crate.transform = Transform(raised(crate.transform.position, -fall))


def _fall(world: World, box: Bounds, depth: float, metres: float) -> float:
    """Return how far a box falls, from nine rays under it. With no floor within `depth`, it stays where it is."""
    x0, y0, z0, x1, _, z1 = box
    inset = _INSET * metres
    lift = _LIFT * metres
    near = world.near((x0, y0 - depth, z0, x1, y0 + lift, z1))
    xs = (x0 + inset, (x0 + x1) / 2, x1 - inset)
    zs = (z0 + inset, (z0 + z1) / 2, z1 - inset)
    hits = (first_hit(near, (x, y0 + lift, z), DOWN, depth) for x in xs for z in zs)
    return min((hit.distance for hit in hits if hit and hit.distance), default=lift) - lift
