"""A place that the player should be able to reach."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, add, bounds_of, sub
from sandbox.physics.body import Body, Hull
from sandbox.physics.logic import Condition, Signal

COIN = "coin"  # the count that a coin adds to
_FINISH_WORDS = {"finish", "exit", "goal", "flag", "changelevel"}
_WORD = r"[^\W\d_]+"  # a run of letters


@dataclass(frozen=True, slots=True)
class MarkerTraits:
    """A marker's shape, and its part in the level's logic."""

    box: Bounds | None = None  # that must be touched, from the marker's position
    sphere: float = 0.0  # a radius, in place of a box
    hull: Hull | None = None  # the shape itself, from the marker's position, if the box only surrounds it
    finish: bool = False  # the level ends here
    sets: Signal | None = None
    exists: Condition | None = None
    after: tuple[str, ...] = ()  # the names of the markers that are meant to be touched first
    is_no_finish: bool = False  # whatever its name suggests
    required: bool = False  # It is a fault if the player can miss it for good.
    forbidden: bool = False  # It is out of bounds, so it is a fault if the player can get there.
    group: str = ""  # The editor selects the things of one group together.


@dataclass(frozen=True, slots=True)
class Marker:
    """A named place that the player should be able to reach."""

    name: str
    position: Vec
    source: str = ""  # its line or its node, for one that an imported file brought
    traits: MarkerTraits = MarkerTraits()

    def with_traits(self, **values: Any) -> Self:
        """Return the marker with these traits replaced."""
        return replace(self, traits=replace(self.traits, **values))

    def with_bounds(self, box: Bounds) -> Self:
        """Return the marker with a box to be touched, which is given in the world's space."""
        return self.with_traits(box=(*sub(box[:3], self.position), *sub(box[3:], self.position)))

    def with_hull(self, points: Sequence[Vec]) -> Self:
        """Return the marker with a hull of points from its position. Raises DegenerateError if they are flat."""
        return self.with_traits(hull=Hull.of(points), box=bounds_of(points))

    @property
    def signal(self) -> Signal | None:
        """What a touch does. One that gives or takes counts is told from others by its name and its place."""
        sets = self.traits.sets
        return sets.sent_by((self.name, self.position)) if sets else None

    @property
    def is_coin(self) -> bool:
        """Whether a touch adds to the count of coins."""
        sets = self.traits.sets
        return sets is not None and COIN in dict(sets.gives)

    @property
    def bounds(self) -> Bounds | None:
        """The box that must be touched, in the world's space, if the marker has one."""
        box = self.traits.box
        if box is None:
            return None
        return (*add(box[:3], self.position), *add(box[3:], self.position))

    @property
    def solid(self) -> Body | None:
        """The hull that must be touched, as a body, if the marker has one."""
        return Body(0, self.traits.hull, Transform(self.position)) if self.traits.hull else None


def is_finish(marker: Marker) -> bool:
    """Return whether a marker ends the level, by its traits or by a word in its name."""
    if marker.traits.is_no_finish:
        return False
    return marker.traits.finish or _names_a_finish(marker.name)


@lru_cache(maxsize=4096)
def _names_a_finish(name: str) -> bool:
    return not _FINISH_WORDS.isdisjoint(re.findall(_WORD, name.lower()))
