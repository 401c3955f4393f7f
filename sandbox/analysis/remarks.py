"""Makes the remarks on a level that can be read off its geometry."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.edges.model import Edge, Removal
from sandbox.geometry.arrays import Floats
from sandbox.geometry.intervals import subtract
from sandbox.geometry.vec import DOWN, UP, Vec, advance, around, centre_of, mean, raised
from sandbox.level.spawns import standing_near
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import penetrations
from sandbox.physics.mover_poses import MoverPoses
from sandbox.sim.faults import SINK, Finding
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import volumes_on

# A crack or a lip between these sizes, in metres, was probably not meant.
LEAST_HAIRLINE = 1e-4
MOST_HAIRLINE = 0.05
NEARLY_WALKABLE = 5.0  # degrees over max_slope
NEARLY_A_STEP = 0.1  # metres over step_height
_MANY_CORNERS = 3000  # a body with more is compared as arrays
_LEVEL_EDGE = 0.05  # the rise for each metre of an edge that still counts as horizontal
_ROOM = 3.0  # metres round a probe in which pieces are gathered, since the next is usually on the same body
_WORTH_NOTING = 0.2  # metres of edge, or square metres of face


@dataclass(frozen=True, slots=True)
class _Floor:
    """Walkable ground that was met beside an edge."""

    drop: float  # metres below the edge
    body: int


def remarks_on(sim: Simulation) -> list[Finding]:
    """Return every remark on a level that needs no bot."""
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height, margin=_ROOM)
    return [
        *_buried_spawn(sim),
        *_bad_arrivals(sim),
        *logic_remarks(sim),
        *_duplicate_bodies(sim),
        *_cracks_and_lips(sim, space),
        *_slopes_just_too_steep(sim, space),
        *_steps_just_too_high(sim, space),
    ]


def _buried_spawn(sim: Simulation) -> Iterator[Finding]:
    foot = sim.spawn.position
    settings = sim.settings
    pieces = sim.world.near(around(foot, settings.height))
    bodies = [body for _, body in penetrations(pieces, foot, settings.radius, settings.height, SINK)]
    if shell := sim.world.shell_around(raised(foot, settings.height / 2)):
        bodies.append(shell.id)
    if bodies:
        distinct = tuple(dict.fromkeys(bodies))
        yield Finding("spawn inside a body", foot, distinct, "the player is pushed out as it starts")


def _bad_arrivals(sim: Simulation) -> Iterator[Finding]:
    """Yield remarks on the spawn, and on each teleporter's destination, if a character cannot stay there."""
    world = sim.world
    space = CapsuleQueries(world, sim.settings.radius, sim.settings.height, poses=MoverPoses(world))
    yield from _dangers_at(sim, space, sim.spawn.position, teleporter=None)
    for number in sorted(world.volumes):
        effect = world.bodies[number].effect
        if not (effect and effect.teleport):
            continue
        foot = effect.teleport
        if not space.fits(foot, SINK):
            walls = dict.fromkeys(contact.body for contact in space.contacts(foot, -SINK))
            detail = "the character is pushed out as it arrives"
            yield Finding("teleport into a body", foot, (number, *walls), detail)
        yield from _dangers_at(sim, space, foot, teleporter=number)


def _dangers_at(sim: Simulation, space: CapsuleQueries, foot: Vec, teleporter: int | None) -> Iterator[Finding]:
    """Yield remarks on what kills or teleports a character that arrives by this teleporter, or else spawns here."""
    if teleporter is None:
        arrival = "spawn"
        senders: tuple[int, ...] = ()
        when_it_acts = "it acts on the first tick"
    else:
        arrival = "teleport"
        senders = (teleporter,)
        when_it_acts = "it does not act until it is entered again"
    killers = [contact.body for contact in space.contacts(foot, SINK) if contact.body in sim.world.store.hazards]
    for touch in volumes_on(sim.world, (sim.settings.radius, sim.settings.height), [foot]):
        volume = touch.volume
        if volume.effect and volume.effect.kill:
            killers.append(volume.id)
        if volume.effect and volume.effect.teleport:
            yield Finding(f"{arrival} in a teleporter", foot, (*senders, volume.id), when_it_acts)
    if killers:
        yield Finding(f"deadly {arrival}", foot, (*senders, *killers), "the character dies as soon as it is there")


def _duplicate_bodies(sim: Simulation) -> Iterator[Finding]:
    store = sim.world.store
    first_with_corners: dict[object, int] = {}
    for number, rows in sorted(store.rows.items()):
        body = sim.world.bodies[number]
        corners = store.corners[rows.corners.start : rows.corners.stop]
        if not len(corners):
            corners = np.reshape(body.bounds(), (2, 3))
        twin = first_with_corners.setdefault(_unordered_key(corners), number)
        if twin != number:
            yield Finding("duplicate bodies", centre_of(body.bounds()), (twin, number), "same shape, same place")


def _unordered_key(corners: Floats) -> object:
    """Return a key that is equal for the same corners (N, 3) in any order, to a tenth of a millimetre."""
    rounded = np.round(corners, 4) + 0.0  # Adding zero turns -0.0 into 0.0.
    if len(rounded) < _MANY_CORNERS:
        return frozenset(map(tuple, rounded.tolist()))
    return np.sort(rounded, axis=0).tobytes()


def _cracks_and_lips(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    """Yield remarks on the hairline gaps and steps between neighbouring floors."""
    for clipped in sim.edges.borders():
        edge = clipped.edge
        covered = [(cut.start, cut.end) for cut in clipped.removed if cut.cause == Removal.COVERED]
        open_air = subtract((0.0, edge.length), covered)
        # Each neighbour and each ledge is looked at once, in its middle.
        spans = [(cut.start, cut.end) for cut in clipped.removed if cut.cause == Removal.CONTINUES]
        spans += [(ledge.start, ledge.end) for ledge in clipped.ledges if ledge.kind == "step"]
        if not spans and sim.edges.rule == "classic":
            spans = open_air
        for start, end in spans:
            middle = (start + end) / 2
            if end - start > _WORTH_NOTING and any(low < middle < high for low, high in open_air):
                yield from _crack_or_lip_at(sim, space, edge, edge.at(middle))


def _crack_or_lip_at(sim: Simulation, space: CapsuleQueries, edge: Edge, point: Vec) -> Iterator[Finding]:
    """Yield a remark if the floor beyond this point of an edge is slightly lower, or slightly apart."""
    just_outside = advance(point, edge.out, LEAST_HAIRLINE)
    beside = _floor_level_with(sim, space, just_outside)
    if beside:
        if beside.drop > 2 * LEAST_HAIRLINE:
            yield Finding("lip", point, (edge.body, beside.body), f"the floor drops {beside.drop * 1000:.1f} mm")
        return
    across = _floor_level_with(sim, space, advance(point, edge.out, MOST_HAIRLINE))
    if not across or across.body < edge.body:  # A crack is reported from one of its sides only.
        return
    in_the_crack = raised(just_outside, -max(across.drop, 0.0) - LEAST_HAIRLINE)
    wall = space.ray(in_the_crack, edge.out, MOST_HAIRLINE)
    if wall and wall.distance:
        width = wall.distance + LEAST_HAIRLINE
        yield Finding("crack", point, (edge.body, across.body), f"{width * 1000:.1f} mm wide")


def _floor_level_with(sim: Simulation, space: CapsuleQueries, point: Vec) -> _Floor | None:
    """Return the walkable floor that is within a hairline above or below a point, if there is one."""
    rise = MOST_HAIRLINE + LEAST_HAIRLINE
    hit = space.ray(raised(point, rise), DOWN, 2 * rise)
    if hit and hit.distance and hit.normal[1] >= sim.settings.walkable_y:
        return _Floor(hit.distance - rise, hit.piece.body.id)
    return None


def _slopes_just_too_steep(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    settings = sim.settings
    store = sim.world.store
    least_normal_y = math.cos(math.radians(settings.max_slope + NEARLY_WALKABLE)) - 1e-9
    _, faces = store.faces(store.slots(), least_normal_y)
    faces = faces[store.planes[faces, 1] < settings.walkable_y]
    faces = faces[store.areas(faces) > 2 * _WORTH_NOTING]
    for face in faces.tolist():
        middle = mean(store.outline(face))
        if space.ray(raised(middle, 0.01), UP, settings.height):
            continue  # Nobody could stand there anyway.
        angle = math.degrees(math.acos(store.planes[face, 1]))
        body = int(store.body[store.piece_of[face]])
        detail = f"{angle:.1f} degrees, and max_slope is {settings.max_slope:.1f}"
        yield Finding("slope just too steep", middle, (body,), detail)


def _steps_just_too_high(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    settings = sim.settings
    deepest = settings.step_height + NEARLY_A_STEP + 1e-6
    for ledge in sim.edges.ledges():
        edge = ledge.edge
        if ledge.kind == "step" or ledge.length < _WORTH_NOTING or abs(edge.along[1]) > _LEVEL_EDGE:
            continue
        middle = edge.at((ledge.start + ledge.end) / 2)
        below = space.ray(advance(middle, edge.out, settings.radius), DOWN, deepest)
        if not below or below.distance <= settings.step_height:
            continue
        if standing_near(space, settings, advance(below.point, edge.out, 0.01)):
            detail = f"{below.distance:.3f} m, and step_height is {settings.step_height:g}"
            yield Finding("step just too high", middle, (ledge.body, below.piece.body.id), detail)
