"""The actions that a route is made of, as plain data. The pilots turn them into controls."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import ZERO, Vec, Vec2
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import Character

if TYPE_CHECKING:
    from sandbox.analysis.reach.actions.flight import Flight, Play
    from sandbox.analysis.reach.actions.leaping import Pilot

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
    is_release: bool = False  # The button is let go at this moment, as for a move that is charged.


class Steering(NamedTuple):
    """How a leap is steered in the air."""

    outside: Spot | None = None  # where to stay until the foot is above the goal, to get round an overhang
    eager: bool = False  # It keeps the stick full until it is over the goal, or has touched `via`.
    coast: int = 0  # ticks without steering
    cut: int = 0  # ticks after which Jump is let go, if it is not held to the top


@dataclass(frozen=True)
class Manoeuvre:
    """What a leap does besides running, pressing and steering at its goal. This plain one does nothing more.

    Each further way of moving is a subclass in a file of its own, with its controls and its candidates.
    """

    action: ClassVar[str] = ""  # the word for a leap that makes it with no press
    is_extra_move: ClassVar[bool] = False
    regains_height: ClassVar[bool] = False  # The leap may still succeed after falling below its goal.

    @property
    def held_buttons(self) -> tuple[str, ...]:
        """The buttons that are down all the way."""
        return ()

    def steer_in_air(self, pilot: "Pilot", point: Vec) -> Vec2 | None:
        """Return the stick for a character in the air that is bound for a point, or None to steer as usual."""
        return None

    def wall_ahead(self, pilot: "Pilot") -> Vec | None:
        """Return the direction of the wall that the next wall jump is to be made from, if there is one."""
        return None

    def whole_leap(self, pilot: "Pilot", flight: "Flight") -> "Play | None":
        """Return the controls of the whole leap, if it is no run and flight at all."""
        return None

    def on_ledge(self, pilot: "Pilot", flight: "Flight", brief: bool) -> "Play | None":
        """Return the controls for the first ledge that is caught, or None to climb it or let go as usual."""
        return None


class Leap(NamedTuple):
    """A run from rest, and the flight that follows. With no presses it is a drop, or a step onto a mover."""

    start: Spot | None  # None goes on from where the character is, as after a pad
    goal: Spot | None = None  # where it steers to
    landing: Spot | None = None  # It has succeeded if it can walk to here. With None, any ground will do.
    presses: tuple[Press, ...] = ()
    via: Target | None = None  # to be touched on the way. With no goal, the leap ends there.
    pace: float = 1.0  # the share of the stick on the ground
    heading: Vec = ZERO  # the way to run, if that is not toward the goal
    steering: Steering = Steering()
    manoeuvre: Manoeuvre = Manoeuvre()
    dwell: float = 0.0  # seconds that it stands at the start, for a door to open
    cue: MoverState | None = None  # how the movers stand when it sets off

    @property
    def timed_buttons(self) -> tuple[str, ...]:
        """The buttons that it presses by the clock, in order."""
        return tuple(press.button for press in self.presses if not (press.at_wall or press.is_release))

    @property
    def extra_moves(self) -> int:
        """The number of moves that it uses beyond a plain jump. The wall jumps of a chimney count as one."""
        timed_buttons = self.timed_buttons
        count = len(timed_buttons)
        if self.start and timed_buttons and timed_buttons[0] == "jump":
            count -= 1
        if self.manoeuvre.is_extra_move:
            count += 1
        return count

    @property
    def has_wall_jumps(self) -> bool:
        """Whether it presses at each wall that it meets, so that it may not need all its presses."""
        return any(press.at_wall for press in self.presses)

    def steered(self, **changes: Any) -> "Leap":
        """Return the leap with some fields of its steering changed."""
        return self._replace(steering=self.steering._replace(**changes))

    def plainly_steered(self) -> "Leap":
        """Return the leap without the steering that begins after its takeoff, so that leaps can share a run-up."""
        return self._replace(steering=Steering(coast=self.steering.coast))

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
