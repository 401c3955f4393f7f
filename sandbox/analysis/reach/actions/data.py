"""The actions that a route is made of, as plain data. The pilots turn them into controls."""

from typing import NamedTuple

from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import ZERO, Vec
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import Character

LEAST_PRESS_GAP = 2  # ticks between two presses, so that the button can be let go in between


class Spot(NamedTuple):
    """A point of the level, or of a mover as it was built."""

    point: Vec
    mover: int | None = None

    @staticmethod
    def fixed_to(me: Character, point: Vec, mover: int | None) -> "Spot":
        """Return the spot of a mover, or of the level, that is at this point now."""
        if mover is None:
            return Spot(point)
        body = me.kcc.world.bodies[mover]
        pose = me.kcc.poses.state.transform_of(body)
        return Spot(pose.carry(point, body.transform), mover)

    def at(self, me: Character, later: float = 0.0) -> Vec:
        """Return where the spot is now, or where it will be some seconds later."""
        if self.mover is None:
            return self.point
        body = me.kcc.world.bodies[self.mover]
        pose = me.kcc.poses.state.transform_of(body, later)
        return body.transform.carry(self.point, pose)


class Walk(NamedTuple):
    """A straight walk or swim to a spot."""

    to: Spot
    stop: bool = True  # It comes to rest at the end.


class Press(NamedTuple):
    """One timed press of a button during a leap."""

    button: str
    delay: int  # ticks after the press before, or after the leap began
    at_wall: bool = False  # The delay counts from meeting a wall instead.


class Shimmy(NamedTuple):
    """A move along a ledge while hanging from it."""

    to: Vec
    forward: bool  # It goes in the direction of the ledge, and not against it.
    climbs: bool  # It climbs up at the end. Otherwise it lets go.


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
    eager: bool = False  # It keeps the stick full until it is over the goal, or has touched `via`.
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
        """The number of moves that it uses beyond a plain jump. The wall jumps of a chimney count as one."""
        timed_buttons = [press.button for press in self.presses if not press.at_wall]
        count = len(timed_buttons)
        if self.start and timed_buttons and timed_buttons[0] == "jump":
            count -= 1
        if self.hold:
            count += 1
        if self.wall != ZERO:
            count += 1
        return count

    def shifted(self, index: int, ticks: int, alone: bool = False) -> "Leap | None":
        """Return the leap with one press made later, or None if that puts the presses out of order.

        The other presses keep their times, except that wall jumps move together unless `alone` is set.
        """
        presses = list(self.presses)
        for position, press in enumerate(presses):
            if position == index or (press.at_wall and presses[index].at_wall and not alone):
                presses[position] = press._replace(delay=press.delay + ticks)
            elif position == index + 1 and not press.at_wall:
                presses[position] = press._replace(delay=press.delay - ticks)
        for position, press in enumerate(presses):
            least_delay = LEAST_PRESS_GAP if position and not press.at_wall else 0
            if press.delay < least_delay:
                return None
        return self._replace(presses=tuple(presses))
