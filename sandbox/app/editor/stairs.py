"""A flight of stairs, which is a group of boxes that its measures can be read from again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sandbox.app.editor.body_edits import THINNEST, tidy
from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import sub
from sandbox.physics.body import Body, Box

_MOST_STEPS = 200
_USUAL_RISE = 0.25  # metres, unless the character cannot step that high
_SAME = 1e-6  # metres


@dataclass(frozen=True, slots=True)
class Flight:
    """The measures of stairs, in metres. They climb along their own X."""

    count: int = 6
    rise: float = _USUAL_RISE
    width: float = 2.0
    tread: float = 0.5

    @staticmethod
    def for_step_height(step_height: float) -> "Flight":
        """Return the usual stairs, made lower if a character could not walk up them."""
        if step_height >= _USUAL_RISE:
            return Flight()
        return Flight(rise=max(round(step_height * 0.8, 2), THINNEST))

    def changed(self, measure: str, value: float) -> "Flight":
        """Return the stairs with another value for one measure. Raises InputError."""
        if measure == "count":
            if not (value.is_integer() and 2 <= value <= _MOST_STEPS):
                raise InputError(f"stairs have from 2 to {_MOST_STEPS} steps")
            return replace(self, count=int(value))
        if value < THINNEST:
            raise InputError(f"the {measure} of stairs must be at least {THINNEST:g} m")
        measures = {"rise": self.rise, "width": self.width, "tread": self.tread, measure: value}
        return Flight(self.count, **measures)

    def steps(self, foot: Transform, ids: Sequence[int], template: Body | None = None) -> list[Body]:
        """Return a box for each id, with the other traits of `template`.

        `foot` is under the middle of the first.
        """
        steps = []
        for index, number in enumerate(ids):
            height = round(self.rise * (index + 1), 9)
            shape = Box((self.tread, height, self.width))
            transform = Transform(tidy(foot.apply((self.tread * index, height / 2, 0.0))), foot.rotation)
            step = template or Body(number, shape, name="stair")
            steps.append(replace(step, id=number, shape=shape, transform=transform))
        return steps


@dataclass(frozen=True, slots=True)
class BuiltFlight:
    """Stairs that are in a level."""

    flight: Flight
    foot: Transform
    bodies: Sequence[Body]  # from the lowest up


def flight_among(bodies: Sequence[Body]) -> BuiltFlight | None:
    """Return the stairs that some bodies make, or None if they are anything else."""
    if not 2 <= len(bodies) <= _MOST_STEPS:
        return None
    sizes = {body.id: body.shape.size for body in bodies if isinstance(body.shape, Box)}
    if len(sizes) != len(bodies):  # Something is not a box.
        return None
    ordered = sorted(bodies, key=lambda body: sizes[body.id][1])
    lowest = ordered[0].transform
    tread, rise, width = sizes[ordered[0].id]
    flight = Flight(len(ordered), rise, width, tread)
    foot = Transform(sub(lowest.position, lowest.turn((0.0, rise / 2, 0.0))), lowest.rotation)
    for body, step in zip(ordered, flight.steps(foot, [body.id for body in ordered])):
        if math.dist(body.bounds(), step.bounds()) > _SAME:
            return None
    return BuiltFlight(flight, foot, ordered)
