"""What it takes to touch a marker, and why one was not reached."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sandbox.geometry.vec import (
    UP,
    Bounds,
    Vec,
    advance,
    around,
    centre_of,
    clamp,
    corners_of,
    grown,
    raised,
    show,
    sub,
    unit,
)
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World
from sandbox.player.data import Controls
from sandbox.settings import Settings
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

TOUCH = 0.5  # metres from the capsule at which a marker with no shape is reached
NEAR_MISS = "the best attempt came within"  # how the reason begins for a marker that a longer search might reach
_MOST_FLOODED = 2500  # cells of air, past which a marker is not called sealed off
_WAYS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


class Prize(NamedTuple):
    box: Bounds
    slack: float = 0.0
    by_foot: bool = False  # the foot must get there, and not just any part of the capsule

    @staticmethod
    def of(marker: Marker) -> "Prize":
        return Prize(marker.bounds) if marker.bounds else Prize(around(marker.position, 0.0), TOUCH)

    def gap(self, foot: Vec, settings: Settings) -> float:
        """How much nearer the capsule must come. Zero or less is a touch."""
        (x, y, z), (x0, y0, z0, x1, y1, z1), radius = foot, self.box, settings.radius
        if self.by_foot:
            return math.dist(foot, (x0, y0, z0)) - self.slack
        rise = max(y0 - (y + settings.height - radius), y + radius - y1, 0.0)
        return math.hypot(max(x0 - x, x - x1, 0.0), rise, max(z0 - z, z - z1, 0.0)) - radius - self.slack

    def gap_seen(self, character: Character) -> float:
        """The same, but the slack does not reach through a wall."""
        foot, settings = character.position, character.kcc.settings
        gap = self.gap(foot, settings)
        if gap <= 0 < self.slack and not self.by_foot:
            point = raised(centre_of(self.box), 0.01)
            eye = (
                foot[0],
                clamp(point[1], foot[1] + settings.radius, foot[1] + settings.height - settings.radius),
                foot[2],
            )
            if (length := math.dist(eye, point) - 0.05) > 0 and character.kcc.space.ray(
                eye, unit(sub(point, eye)), length
            ):
                return 0.01
        return gap


class Verdict(NamedTuple):
    """On one marker. The controls play from the spawn to the touch, or else to the nearest miss."""

    reached: bool
    controls: list[Controls]
    miss: float = 0.0
    nearest: Vec | None = None
    reason: str = ""


def reason_for(sim: Simulation, marker: Marker, verdict: Verdict, visited: Iterable[Vec]) -> str:
    world, point = sim.world, centre_of(marker.bounds) if marker.bounds else raised(marker.position, 0.02)
    holders = [
        _holder(world, each)
        for each in (point, *(corners_of(grown(marker.bounds, -0.01)) if marker.bounds else ()))
    ]
    if holders[0] and all(holders):
        return f"it is inside {holders[0].label}" + ", which kills" * bool(holders[0].effect)
    if _is_sealed(sim, point, visited):
        return "it is sealed off, with no opening that the capsule fits through"
    return (
        f"{NEAR_MISS} {verdict.miss:.2f} m, at {show(verdict.nearest)}"
        if verdict.nearest
        else "the player never stands"
    )


def _holder(world: World, point: Vec) -> Body | None:
    """The solid body or the deadly volume that a point is in."""
    box, volumes = (
        around(point, 0.0),
        (world.bodies[number] for number in world.volumes.touching(around(point, 0.0))),
    )
    deadly = [
        piece
        for each in volumes
        if each.effect and each.effect.kill
        for piece in pieces_in(world.pieces[each.id], box)
    ]
    inside = (
        piece.body for piece in (*world.near(box), *deadly) if (hit := piece.ray(point, UP, 1e-6)) and not hit[0]
    )
    return next(inside, None) or world.shell_around(point)


def _is_sealed(sim: Simulation, point: Vec, visited: Iterable[Vec]) -> bool:
    """Whether the air round a point is closed and unvisited, by a flood in steps narrower than the capsule."""
    step, cells, seen = 1.9 * sim.settings.radius, [(0, 0, 0)], {(0, 0, 0)}
    been = {
        tuple(round(value / step) for value in sub(raised(foot, sim.settings.height / 2), point))
        for foot in visited
    }
    for cell in cells:
        if len(cells) > _MOST_FLOODED or cell in been:
            return False
        for way in _WAYS:
            other = (cell[0] + way[0], cell[1] + way[1], cell[2] + way[2])
            if other not in seen and not sim.world.ray(advance(point, cell, step), way, step):
                seen.add(other)
                cells.append(other)
    return True
