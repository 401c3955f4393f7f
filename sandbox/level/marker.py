"""A place that the player should be able to reach."""

from typing import Any, NamedTuple, Self

from sandbox.geometry.vec import Bounds, Vec, add, sub


class MarkerTraits(NamedTuple):
    box: Bounds | None = None  # that must be touched, from the marker's position


class _Fields(NamedTuple):
    name: str
    position: Vec
    source: str = ""  # its line or its node, for one that an imported file brought


class Marker(_Fields):
    """Its traits are part of its value. They are no field, so that programs can still unpack it into three."""

    traits = MarkerTraits()

    def with_traits(self, **values: Any) -> Self:
        made = type(self)(*self)
        made.traits = self.traits._replace(**values)
        return made

    def with_bounds(self, box: Bounds) -> Self:
        return self.with_traits(box=(*sub(box[:3], self.position), *sub(box[3:], self.position)))

    @property
    def bounds(self) -> Bounds | None:
        box = self.traits.box
        return box and (*add(box[:3], self.position), *add(box[3:], self.position))

    def _replace(self, **values: Any) -> Self:
        return super()._replace(**values).with_traits(**self.traits._asdict())

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, other) is True and self.traits == getattr(other, "traits", self.traits)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__
