"""Climbing a wall by holding a button."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Manoeuvre
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.analysis.reach.actions.steering import stick
from sandbox.geometry.vec import Vec, Vec2, horizontal, sub, unit

if TYPE_CHECKING:
    from sandbox.analysis.reach.actions.techniques import Techniques


@dataclass(frozen=True)
class WallClimb(Manoeuvre):
    """A climb up whatever wall is between the character and its goal."""

    action = "climb"
    is_extra_move = True
    regains_height = True

    button: str

    @property
    def held_buttons(self) -> tuple[str, ...]:
        """The button that climbs."""
        return (self.button,)

    def steer_in_air(self, pilot: Pilot, point: Vec) -> Vec2 | None:
        """Push at the wall for as long as the goal is above."""
        foot = pilot.me.position
        if foot[1] < point[1] - config.STANDOFF:
            return stick(unit(horizontal(sub(point, foot))), 1.0)
        return None


def climbing_with(button: str) -> Manoeuvre:
    """Return the climb that holds a button. With no button, the leap is a plain one."""
    return WallClimb(button) if button else Manoeuvre()


def wall_climbs(techniques: "Techniques", depth: float) -> Iterator[list[Leap]]:
    """Yield the leaps that climb the goal's wall, which runs down this far: from its foot, or after a jump."""
    aim = techniques.aim
    envelope = techniques.envelope
    settings = envelope.settings
    climbing = aim.leap._replace(manoeuvre=WallClimb(envelope.climb)).steered(outside=None)
    if aim.gap <= settings.radius and depth >= aim.rise - settings.height / 2:
        yield [climbing]
    if depth <= settings.radius:
        return
    for arcs in envelope.techniques[1:]:
        spares = [techniques.spare_range_to_wall(arc, depth) for arc in arcs]
        spare = max(spares)
        best = arcs[spares.index(spare)]
        if spare >= -config.RANGE_TOLERANCE:
            yield techniques.leaps(climbing, best.presses, best, spare)
