"""Collide and slide, with all contacts solved together.

The plane that touches a convex obstacle at its nearest point has all of that obstacle behind it. A step that
respects every such plane in reach therefore passes through nothing, however long it is. Repeating that from
where it ends, toward the same target, follows surfaces round their corners.
"""

import math

from sandbox.geometry.solver import Line, nearest_2d, nearest_3d
from sandbox.geometry.vec import UP, Vec, Vec2, add, norm, raised, sub
from sandbox.kcc.fences import Fences
from sandbox.kcc.record import Move, Support
from sandbox.kcc.tolerances import ARRIVED, CEILING_Y, FLUSH, MIN_RISE, NO_DIRECTION, ROUNDING, TOUCHING
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Contact
from sandbox.settings import Settings

_MAX_ITERATIONS = 6

# A plane as the height that it asks for after a horizontal step (dx, dz): gx * dx + gz * dz + rise.
_Slope = tuple[float, float, float]
_FLAT: _Slope = (0.0, 0.0, 0.0)


def slide_horizontal(
    space: CapsuleQueries,
    settings: Settings,
    foot: Vec,
    target: Vec2,
    support: Support | None,
    fences: Fences | None,
    move: Move,
    duck: bool = False,
) -> tuple[Vec, list[Contact]]:
    """Go as near to a target, seen from above, as walls and fences allow. Return the foot and what blocked it.

    Walkable surfaces lift the capsule without turning it. Steeper ones turn it, and never lift it. With `duck`,
    ceilings lower it in the same way.
    """
    walkable = settings.walkable_y
    blockers: list[Contact] = []
    for _ in range(_MAX_ITERATIONS):
        move.iterations += 1
        x, y, z = foot
        wanted = (target[0] - x, target[1] - z)
        distance = math.hypot(*wanted)
        contacts = drop_seam_contacts(space.contacts(foot, distance / walkable + TOUCHING))
        ceilings: list[_Slope] = []
        if duck and any(-1 < contact.ny <= CEILING_Y for contact in contacts):
            contacts = drop_seam_contacts(space.contacts(foot, distance / min(walkable, -CEILING_Y) + TOUCHING))
            ceilings = [_slope_of(contact) for contact in contacts if contact.ny <= CEILING_Y]
        floors = [_slope_of(contact) for contact in contacts if contact.ny >= walkable]
        ground = _ground_slope(floors, support, wanted) if support else _FLAT
        walls = _wall_lines(contacts, walkable, ground, floors, ceilings) if len(floors) < len(contacts) else []
        ledges = fences.limits(foot) if fences else []
        step = nearest_2d(wanted, [line for line, _ in (*walls, *ledges)]) if walls or ledges else wanted
        y += _rise_over(_lowest_ceiling(ceilings, step) if ceilings else ground, floors, step)
        if step == wanted:
            return (target[0], y, target[1]), []
        blockers = list(dict.fromkeys(contact for line, contact in walls if _blocks(line, wanted, step)))
        move.fences = [ledge for line, ledge in ledges if _blocks(line, wanted, step)]
        if math.hypot(*step) < ARRIVED:
            break
        foot = (x + step[0], y, z + step[1])
    return foot, blockers


def _slope_of(contact: Contact) -> _Slope:
    return -contact.nx / contact.ny, -contact.nz / contact.ny, -contact.gap / contact.ny


def drop_seam_contacts(contacts: list[Contact]) -> list[Contact]:
    """Leave out the far sides of seams, whose corners lie in a surface that is already accounted for."""
    if len(contacts) < 2:
        return contacts
    kept = [contact for contact in contacts if contact.on_face]
    if len(kept) == len(contacts):
        return kept
    surfaces = [contact.surface for contact in kept]
    for contact in contacts:
        if contact.on_face:
            continue
        for surface in surfaces:
            if contact.obstacle.behind(surface, FLUSH):
                break
        else:
            kept.append(contact)
            surfaces.append(contact.surface)
    return kept


def _ground_slope(floors: list[_Slope], support: Support, wanted: Vec2) -> _Slope:
    """Return the plane that a grounded capsule follows: of the floors that it touches, the steepest ahead."""
    steepest = None
    most_climb = -math.inf
    for gx, gz, rise in floors:
        climb = gx * wanted[0] + gz * wanted[1]
        if rise >= -TOUCHING and climb > most_climb:
            steepest = (gx, gz, 0.0)
            most_climb = climb
    if steepest:
        return steepest
    nx, ny, nz = support.normal
    return -nx / ny, -nz / ny, 0.0


def _wall_lines(
    contacts: list[Contact], walkable: float, ground: _Slope, floors: list[_Slope], ceilings: list[_Slope]
) -> list[tuple[Line, Contact]]:
    """Return the line that each contact which is too steep to walk on makes where it meets the ground's plane.

    A ceiling makes one with every floor too, since any of them may lift the capsule into it. Where `ceilings`
    lower the capsule, they make none with the ground, and a steep slope makes one with each of them.
    """
    lines = []
    for contact in contacts:
        if contact.ny >= walkable:
            continue
        if contact.ny >= 0:
            planes = [ground, *ceilings]
        elif ceilings and contact.ny <= CEILING_Y:
            planes = floors
        else:
            planes = [ground, *floors]
        for gx, gz, rise in planes:
            nx = contact.nx + contact.ny * gx
            nz = contact.nz + contact.ny * gz
            length = math.hypot(nx, nz)
            if length > NO_DIRECTION:
                room = (contact.gap + contact.ny * rise) / length
                lines.append(((nx / length, nz / length, min(0.0, -room)), contact))
    return lines


def _lowest_ceiling(ceilings: list[_Slope], step: Vec2) -> _Slope:
    """Return the plane of the ceiling that lowers a step through the air most, or a flat one if none lowers it."""

    def height_after_step(slope: _Slope) -> float:
        gx, gz, rise = slope
        return gx * step[0] + gz * step[1] + rise

    return min((_FLAT, *ceilings), key=height_after_step)


def _rise_over(ground: _Slope, floors: list[_Slope], step: Vec2) -> float:
    """Return how far a step lifts the capsule: along the ground, and clear of every floor ahead."""
    dx, dz = step
    height = ground[0] * dx + ground[1] * dz + ground[2]
    for gx, gz, rise in floors:
        needed = gx * dx + gz * dz + rise
        if needed > height:
            height = needed
    return height


def _blocks(line: Line, wanted: Vec2, step: Vec2) -> bool:
    """Return whether a step ends on a line, with the target beyond it."""
    nx, nz, least = line
    return (
        nx * step[0] + nz * step[1] < least + ARRIVED
        and nx * (wanted[0] - step[0]) + nz * (wanted[1] - step[1]) < 0
    )


def slide_3d(space: CapsuleQueries, foot: Vec, target: Vec, substep: float) -> Vec:
    """Go as near to a point as everything allows, sliding in any direction, `substep` at a time."""
    whole = sub(target, foot)
    count = max(1, math.ceil(norm(whole) / substep))
    for _ in range(count):
        start = foot
        goal = add(foot, (whole[0] / count, whole[1] / count, whole[2] / count))
        for _ in range(_MAX_ITERATIONS):
            wanted = sub(goal, foot)
            contacts = drop_seam_contacts(space.contacts(foot, norm(wanted) + TOUCHING))
            step = nearest_3d(wanted, [(*contact.normal, min(0.0, -contact.gap)) for contact in contacts])
            if step is None or (step != wanted and norm(step) < ARRIVED):
                break
            foot = add(foot, step)
            if step == wanted:
                break
        if math.dist(start, foot) < ARRIVED:
            break
    return target if math.dist(foot, target) < ROUNDING else foot


def move_up(space: CapsuleQueries, settings: Settings, foot: Vec, height: float, move: Move) -> Vec:
    """Go up through the air. A ceiling ends the rise, and a steep overhang turns it aside."""
    travelled = space.cast(foot, UP, height)
    if travelled is None:
        return raised(foot, height)
    foot = raised(foot, travelled)
    above = [contact for contact in space.contacts(foot, TOUCHING) if contact.ny < 0]
    move.contacts += above
    if any(contact.ny <= CEILING_Y for contact in above):
        move.hit_ceiling = True
        return foot
    end = slide_3d(space, foot, raised(foot, height - travelled), settings.radius / 2)
    move.hit_ceiling = end[1] - foot[1] < MIN_RISE * (height - travelled)
    return end
