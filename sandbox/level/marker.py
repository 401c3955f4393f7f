"""A place that the player should be able to reach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, add, bounds_of, sub
from sandbox.physics.body import Body, Hull
from sandbox.physics.logic import Condition, Signal


@dataclass(frozen=True, slots=True)
class MarkerTraits:
    box: Bounds | None = None  # that must be touched, from the marker's position
    sphere: float = 0.0  # a radius, in place of a box
    hull: Hull | None = None  # the shape itself, from the marker's position, if the box only surrounds it
    finish: bool = False  # the level ends here
    sets: Signal | None = None
    exists: Condition | None = None
    after: tuple[str, ...] = ()  # the names of the markers that are meant to be touched first


@dataclass(frozen=True, slots=True)
class Marker:
    """A named place that the player should be able to reach."""

    name: str
    position: Vec
    source: str = ""  # its line or its node, for one that an imported file brought
    traits: MarkerTraits = MarkerTraits()

    def with_traits(self, **values: Any) -> Self:
        return replace(self, traits=replace(self.traits, **values))

    def with_bounds(self, box: Bounds) -> Self:
        return self.with_traits(box=(*sub(box[:3], self.position), *sub(box[3:], self.position)))

    def with_hull(self, points: Sequence[Vec]) -> Self:
        """The points are from the marker's position. Raises DegenerateError if they are flat."""
        return self.with_traits(hull=Hull.of(points), box=bounds_of(points))

    @property
    def bounds(self) -> Bounds | None:
        box = self.traits.box
        return box and (*add(box[:3], self.position), *add(box[3:], self.position))

    @property
    def solid(self) -> Body | None:
        return Body(0, self.traits.hull, Transform(self.position)) if self.traits.hull else None
