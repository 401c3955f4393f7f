"""Remarks on a level that can be read off its geometry."""

import math
from collections.abc import Iterator

import numpy as np

from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.edges.model import Edge, Removal
from sandbox.geometry.intervals import subtract
from sandbox.geometry.vec import DOWN, UP, Vec, advance, around, centre_of, mean, raised
from sandbox.level.spawns import standing_near
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import sunk_into
from sandbox.physics.mover_poses import MoverPoses
from sandbox.sim.faults import SINK, Finding
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import volumes_on

HAIRLINE = (1e-4, 0.05)  # a crack or a lip between these sizes was probably not meant
NEARLY_WALKABLE = 5.0  # degrees over max_slope
NEARLY_A_STEP = 0.1  # metres over step_height
_MANY_CORNERS = 3000  # a body with more is compared as arrays
_ROOM = 3.0  # metres round a probe in which pieces are gathered, since the next is usually on the same body
_WORTH_NOTING = 0.2  # metres of edge, or square metres of face


def remarks_on(sim: Simulation) -> list[Finding]:
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height, margin=_ROOM)
    return [
        *_spawn(sim),
        *arrivals(sim),
        *logic_remarks(sim),
        *_duplicates(sim),
        *_seams(sim, space),
        *_slopes(sim, space),
        *_steps(sim, space),
    ]


def _spawn(sim: Simulation) -> Iterator[Finding]:
    foot, settings = sim.spawn.position, sim.settings
    near = sim.world.near(around(foot, settings.height))
    bodies = [body for _, body in sunk_into(near, foot, settings.radius, settings.height, SINK)]
    if shell := sim.world.shell_around(raised(foot, settings.height / 2)):
        bodies.append(shell.id)
    if bodies:
        yield Finding(
            "spawn inside a body", foot, tuple(dict.fromkeys(bodies)), "the player is pushed out as it starts"
        )


def arrivals(sim: Simulation) -> Iterator[Finding]:
    """The spawn, and each teleporter's destination, if a character cannot stay there."""
    world, size = sim.world, (sim.settings.radius, sim.settings.height)
    space = CapsuleQueries(world, *size, poses=MoverPoses(world))
    places: list[tuple[str, Vec, tuple[int, ...]]] = [("spawn", sim.spawn.position, ())]
    effects = ((number, world.bodies[number].effect) for number in sorted(world.volumes))
    places += [("teleport", effect.teleport, (number,)) for number, effect in effects if effect and effect.teleport]
    for name, foot, own in places:
        if own and not space.fits(foot, SINK):
            walls = tuple(dict.fromkeys(contact.body for contact in space.contacts(foot, -SINK)))
            yield Finding("teleport into a body", foot, own + walls, "the character is pushed out as it arrives")
        deadly = [contact.body for contact in space.contacts(foot, SINK) if contact.body in world.store.hazards]
        for body, _ in volumes_on(world, size, [foot]):
            deadly += [body.id] if body.effect and body.effect.kill else []
            if body.effect and body.effect.teleport:
                detail = "it does not act until it is entered again" if own else "it acts on the first tick"
                yield Finding(f"{name} in a teleporter", foot, (*own, body.id), detail)
        if deadly:
            yield Finding(f"deadly {name}", foot, (*own, *deadly), "the character dies as soon as it is there")


def _duplicates(sim: Simulation) -> Iterator[Finding]:
    first: dict[object, int] = {}
    for number, rows in sorted(sim.world.store.rows.items()):
        body, points = sim.world.bodies[number], sim.world.store.corners[rows.corners.start : rows.corners.stop]
        points = np.round(points if len(points) else np.reshape(body.bounds(), (2, 3)), 4) + 0.0
        corners = (
            frozenset(map(tuple, points.tolist()))
            if len(points) < _MANY_CORNERS
            else np.sort(points, axis=0).tobytes()
        )
        twin = first.setdefault(corners, number)
        if twin != number:
            yield Finding("duplicate bodies", centre_of(body.bounds()), (twin, number), "same shape, same place")


def _seams(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    for clipped in sim.edges.borders():
        edge = clipped.edge
        open_air = subtract(
            (0.0, edge.length), [(cut.start, cut.end) for cut in clipped.removed if cut.cause == Removal.COVERED]
        )
        # Each neighbour and each ledge is looked at once, in its middle.
        spans = [(cut.start, cut.end) for cut in clipped.removed if cut.cause == Removal.CONTINUES]
        spans += [(ledge.start, ledge.end) for ledge in clipped.ledges if ledge.kind == "step"]
        for start, end in spans or (open_air if sim.edges.rule == "classic" else []):
            middle = (start + end) / 2
            if end - start > _WORTH_NOTING and any(low < middle < high for low, high in open_air):
                yield from _seam_at(sim, space, edge, edge.at(middle))


def _seam_at(sim: Simulation, space: CapsuleQueries, edge: Edge, point: Vec) -> Iterator[Finding]:
    least, most = HAIRLINE
    rise = most + least

    def floor_at(outward: float) -> tuple[float, int] | None:
        hit = space.ray(raised(advance(point, edge.out, outward), rise), DOWN, 2 * rise)
        walkable = hit and hit.distance and hit.normal[1] >= sim.settings.walkable_y
        return (hit.distance - rise, hit.piece.body.id) if hit and walkable else None

    if beside := floor_at(least):
        if beside[0] > 2 * least:
            yield Finding("lip", point, (edge.body, beside[1]), f"the floor drops {beside[0] * 1000:.1f} mm")
    elif across := floor_at(most):
        start = raised(advance(point, edge.out, least), -max(across[0], 0.0) - least)
        wall = space.ray(start, edge.out, most)
        if wall and wall.distance and edge.body <= across[1]:
            yield Finding("crack", point, (edge.body, across[1]), f"{(wall.distance + least) * 1000:.1f} mm wide")


def _slopes(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    settings = sim.settings
    steepest = math.cos(math.radians(settings.max_slope + NEARLY_WALKABLE)) - 1e-9
    store = sim.world.store
    _, faces = store.faces(store.slots(), steepest)
    faces = faces[store.planes[faces, 1] < settings.walkable_y]
    for face in faces[store.areas(faces) > 2 * _WORTH_NOTING].tolist():
        middle = mean(store.outline(face))
        if not space.ray(raised(middle, 0.01), UP, settings.height):
            angle = math.degrees(math.acos(store.planes[face, 1]))
            detail = f"{angle:.1f} degrees, and max_slope is {settings.max_slope:.1f}"
            yield Finding("slope just too steep", middle, (int(store.body[store.piece_of[face]]),), detail)


def _steps(sim: Simulation, space: CapsuleQueries) -> Iterator[Finding]:
    settings = sim.settings
    for ledge in sim.edges.ledges():
        if ledge.kind == "step" or ledge.length < _WORTH_NOTING or abs(ledge.edge.along[1]) > 0.05:
            continue
        middle = ledge.edge.at((ledge.start + ledge.end) / 2)
        hit = space.ray(
            advance(middle, ledge.edge.out, settings.radius), DOWN, settings.step_height + NEARLY_A_STEP + 1e-6
        )
        if (
            hit
            and hit.distance > settings.step_height
            and standing_near(space, settings, advance(hit.point, ledge.edge.out, 0.01))
        ):
            detail = f"{hit.distance:.3f} m, and step_height is {settings.step_height:g}"
            yield Finding("step just too high", middle, (ledge.body, hit.piece.body.id), detail)
