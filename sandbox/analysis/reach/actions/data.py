"""The actions that a route is made of, as plain data. The pilots turn them into controls."""

from typing import NamedTuple

from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import ZERO, Vec
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import Character


class Spot(NamedTuple):
    """A point of the level, or of a mover as it was built."""

    point: Vec
    mover: int | None = None

    @staticmethod
    def fixed_to(me: Character, point: Vec, mover: int | None) -> "Spot":
        """The spot that is at this point now."""
        if mover is None:
            return Spot(point)
        body = me.kcc.world.bodies[mover]
        return Spot(me.kcc.poses.state.transform_of(body).carry(point, body.transform), mover)

    def at(self, me: Character, later: float = 0.0) -> Vec:
        if self.mover is None:
            return self.point
        body = me.kcc.world.bodies[self.mover]
        return body.transform.carry(self.point, me.kcc.poses.state.transform_of(body, later))


class Walk(NamedTuple):
    to: Spot
    stop: bool = True


class Press(NamedTuple):
    button: str
    delay: int  # ticks after the press before, or after the leap began
    at_wall: bool = False  # the delay counts from meeting a wall instead


class Shimmy(NamedTuple):
    to: Vec
    forward: bool
    climbs: bool  # at the end, or else it lets go


class Leap(NamedTuple):
    """A run from rest, and the flight that follows. With no presses it is a drop, or a step onto a mover."""

    start: Spot | None  # None goes on from where the character is, as after a pad
    goal: Spot | None = None  # where it steers to
    landing: Spot | None = None  # It has succeeded if it can walk to here. With None, any ground will do.
    presses: tuple[Press, ...] = ()
    via: Target | None = None  # to be touched on the way. With no goal, the leap ends there.
    pace: float = 1.0  # the share of the stick on the ground
    heading: Vec = ZERO  # the way to run, if that is not toward the goal
    outside: Spot | None = None  # where to stay until the foot is above the goal, to get round an overhang
    eager: bool = False  # it keeps the stick full until it is over the goal, or has touched `via`
    hold: str = ""  # a button that is held all the way, as for a climb
    wall: Vec = ZERO  # the way to the first wall of a chimney
    coast: int = 0  # ticks without steering
    cut: int = 0  # ticks after which Jump is let go, if it is not held to the top
    shimmy: Shimmy | None = None  # after catching a ledge
    dwell: float = 0.0  # seconds that it stands at the start, for a door to open
    cue: MoverState | None = None  # how the movers stand when it sets off
    swims: bool = False  # It starts or ends in water, and goes straight there with no jump.

    @property
    def extra_moves(self) -> int:
        """How many it uses beyond a plain jump. The wall jumps of a chimney count as one."""
        timed = [press.button for press in self.presses if not press.at_wall]
        plain = bool(self.start) and timed[:1] == ["jump"]
        return len(timed) - plain + bool(self.hold) + (self.wall != ZERO)

    def shifted(self, index: int, ticks: int, alone: bool = False) -> "Leap | None":
        """With one press made later and the others left as they are. Wall jumps move together, unless `alone`."""
        presses = list(self.presses)
        for at, press in enumerate(presses):
            if at == index or (press.at_wall and presses[index].at_wall and not alone):
                presses[at] = press._replace(delay=press.delay + ticks)
            elif at == index + 1 and not press.at_wall:
                presses[at] = press._replace(delay=press.delay - ticks)
        in_order = all(each.delay >= (2 if at and not each.at_wall else 0) for at, each in enumerate(presses))
        return self._replace(presses=tuple(presses)) if in_order else None
