"""Decides whether the capsule touches a step, from the geometry and never from the capsule's round end.

Everything happens in the upright plane through the contact: `s` runs horizontally, from the contact into the
obstacle.
"""

import math
from collections.abc import Iterator

from sandbox.geometry.vec import DOWN, UP, Vec, unit
from sandbox.kcc.tolerances import PROBE_INSET, RAY_LIFT, ROUNDING, SAME_TREAD, WALL_Y
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Contact
from sandbox.physics.world import RayHit
from sandbox.settings import Settings

TREAD = 0.1  # a tread shallower than this is no step
_DEPTH = TREAD - 4 * PROBE_INSET
_MOST_RISERS = 24


class StepProbe:
    """Rays in the upright plane through a contact, which find the treads in front of it and behind it."""

    def __init__(self, space: CapsuleQueries, settings: Settings, contact: Contact) -> None:
        self._space = space
        self._settings = settings
        self._contact = contact
        self._point = contact.point
        self._inward = unit((-contact.nx, 0.0, -contact.nz))

    def top(self, anchor: float | None) -> float | None:
        """Return the height of the top of this step, or None if it is not one.

        `anchor` is a height that counts as ground to rise from, for a capsule that stands on none.
        """
        settings = self._settings
        foot = self._contact.foot[1]
        if self._wall_at(foot + settings.radius + settings.step_height) < PROBE_INSET:
            return None  # The usual answer, and a quick one.
        tried = -math.inf
        for base in self._bases(anchor):
            if base > tried + ROUNDING:
                tried = base
                top = self._tread_below(base + settings.max_rise)
                if top is not None:
                    return top
        return None

    def has_headroom(self, top: float) -> bool:
        """Return whether the capsule could stand on the step, whose top is at this height."""
        return not self._space.ray(self._at(PROBE_INSET, top + RAY_LIFT), UP, self._settings.height - 2 * RAY_LIFT)

    def _at(self, s: float, y: float) -> Vec:
        """Return the point that is `s` metres into the obstacle, at height `y`."""
        return self._point[0] + self._inward[0] * s, y, self._point[2] + self._inward[2] * s

    def _rise_of(self, hit: RayHit) -> float:
        """Return the gradient of a walkable surface, measured into the obstacle."""
        return -(hit.normal[0] * self._inward[0] + hit.normal[2] * self._inward[2]) / hit.normal[1]

    def _bases(self, anchor: float | None) -> Iterator[float]:
        """Yield the heights of the treads in front, nearest first, as far out as the capsule is wide."""
        settings = self._settings
        foot = self._contact.foot[1]
        if anchor is not None:
            yield anchor
        start = foot + max(settings.radius, settings.step_height)
        length = start - foot + settings.step_height + TREAD
        spacing = _DEPTH / 2
        ground: dict[int, RayHit | None] = {}

        def sample(index: int) -> RayHit | None:
            if index not in ground:
                hit = self._space.ray(self._at(-PROBE_INSET - index * spacing, start), DOWN, length)
                ground[index] = hit if hit and hit.distance and hit.normal[1] >= settings.walkable_y else None
            return ground[index]

        has_tread = False
        for index in range(math.ceil(2 * settings.radius / spacing)):
            if has_tread and index * spacing > settings.radius:
                return
            near = sample(index)
            if near is None:
                continue
            far = sample(index + 2)
            if far and abs(near.point[1] - far.point[1]) <= _DEPTH * settings.max_gradient + SAME_TREAD:
                has_tread = True
                yield min(near.point[1], far.point[1] + self._rise_of(far) * _DEPTH)

    def _wall_at(self, y: float) -> float:
        """Return how far in something too steep to walk on reaches this height."""
        back = self._settings.radius
        hit = self._space.ray(self._at(-back, y), self._inward, 2 * back + 2 * TREAD + self._settings.step_height)
        return hit.distance - back if hit and hit.normal[1] < self._settings.walkable_y else math.inf

    def _tread_below(self, limit: float) -> float | None:
        """Return the height of the first deep tread, or None if the obstacle passes `limit` before it."""
        settings = self._settings
        contact = self._contact
        if contact.ny > WALL_Y and self._point[1] > limit:
            return None
        wall = self._wall_at(limit + PROBE_INSET)
        # A fence that is too thin for a probe to find still has to be cleared.
        crest = contact.obstacle.piece.bounds[4]
        top = contact.foot[1]
        if crest <= limit and contact.obstacle.piece.solid.flat:
            top = max(top, crest)
        s = PROBE_INSET
        for _ in range(_MOST_RISERS):
            if s + _DEPTH > wall:
                return None
            start = limit + PROBE_INSET * (1 + settings.max_gradient)
            hit = self._space.ray(self._at(s, start), DOWN, start - top + RAY_LIFT)
            if hit is None:  # Nothing rises behind what has been seen.
                return max(top, self._point[1]) if contact.ny > WALL_Y else top
            if not hit.distance:
                return None
            top = max(top, hit.point[1])
            if hit.normal[1] < settings.walkable_y:
                s += TREAD / 3
                continue
            rise = self._rise_of(hit)
            along = unit((self._inward[0], rise, self._inward[2]))
            riser = self._space.ray(self._at(s, hit.point[1] + RAY_LIFT), along, _DEPTH * math.hypot(1, rise))
            if riser is None or riser.normal[1] >= settings.walkable_y:
                return top
            s += riser.distance / math.hypot(1, rise) + PROBE_INSET
        return None
