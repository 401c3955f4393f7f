"""Plays leaps for one job, from a shared run-up, and keeps count of what that cost and what it came across."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.known_walks import KnownWalks
from sandbox.analysis.reach.actions.rollout import play
from sandbox.analysis.reach.actions.walking import run_direction
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Bounds, Vec, bounds_of, heading
from sandbox.level.model import Spawn
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState

_MOST_STRAYS = 24  # stray landings that one trial keeps, which bounds the work of following them up
_BOX_STRIDE = 4  # ticks between the points of a path that its box is built from


class RunUp(NamedTuple):
    """A play of a leap without its presses."""

    states: list[CharacterState]  # before each tick, until well after the takeoff
    flight: Flight


class NearMiss(NamedTuple):
    """A leap that failed, and the metres by which it did."""

    miss: float
    leap: Leap


class FatalLeap(NamedTuple):
    """A leap that ended in a death, with the foot after each of its ticks."""

    leap: Leap
    path: list[Vec]


class Trial:
    """Plays leaps with one character, and gathers what they cost and where they went.

    A leap with no start of its own goes on from `origin`. `settle` gives the movers the flags to play under.
    A leap that touches a target which is `shunned` has failed.
    """

    def __init__(
        self,
        me: Character,
        origin: CharacterState | None,
        settle: Callable[[MoverState], MoverState] = lambda movers: movers,
        shunned: Sequence[Target] = (),
    ) -> None:
        self.me = me
        self._origin = origin
        self._settle = settle
        self.ticks = 0
        self._shunned = shunned
        self.fatal: FatalLeap | None = None  # the first
        self.strays: list[tuple[Leap, Flight]] = []  # the leaps that came to rest somewhere else
        self.nearest: NearMiss | None = None  # the best of those that failed
        self.boxes: list[Bounds] = []  # round the path of each play
        self._movers_after_dwell: dict[tuple[Vec, float], MoverState] = {}
        self._known_walks = KnownWalks()
        self._run_ups: dict[Leap, RunUp] = {}
        self._brief_flights: dict[Leap, Flight] = {}  # Sweeps come back to the timings that they have tried.

    def reset(self, movers: MoverState | None = None) -> None:
        """Put the character and the movers back to the origin. With no origin, set the movers as given."""
        if self._origin:
            self.me.restore(self._origin)
            movers = self._origin.poses
        self.me.kcc.poses.restore(self._settle(movers or MoverState()))

    def run_up(self, leap: Leap) -> RunUp:
        """Return the play of a leap without its presses. It is played only once."""
        bare_leap = leap._replace(presses=())
        if bare_leap not in self._run_ups:
            states: list[CharacterState] = []
            self._place_at_start(bare_leap)
            flight = play(self.me, bare_leap, brief=True, run_up=states)
            self._record(bare_leap, flight)
            self._run_ups[bare_leap] = RunUp(states, flight)
        return self._run_ups[bare_leap]

    def play(self, leap: Leap, brief: bool = True) -> Flight:
        """Play a leap, and return the record of it.

        A brief play takes up the shared run-up, so its controls and its path begin at its first press.
        """
        flight = self._play(leap, brief)
        self._record(leap, flight)
        return flight

    def lands(self, leap: Leap | None) -> bool:
        """Return whether a leap succeeds on the feet. The play only measures, so nothing that it meets is kept."""
        return leap is not None and self._play(leap, brief=True).landed

    def _play(self, leap: Leap, brief: bool) -> Flight:
        if not brief:
            return self._play_afresh(leap, brief)
        if leap not in self._brief_flights:
            self._brief_flights[leap] = self._play_afresh(leap, brief)
        return self._brief_flights[leap]

    def _play_afresh(self, leap: Leap, brief: bool) -> Flight:
        if brief and leap.presses and leap.start and leap.pace and not leap.via:
            return self._play_from_run_up(leap)
        if self._place_at_start(leap):
            return play(self.me, leap, brief=brief, known_walks=self._known_walks)
        return Flight(path=[self.me.position])

    def _play_from_run_up(self, leap: Leap) -> Flight:
        """Play a leap briefly, from its first press or its takeoff, whichever comes first."""
        run_up = self.run_up(leap.plainly_steered())
        tick = min(leap.presses[0].delay, len(run_up.states) - 1)
        if run_up.flight.takeoff is not None:
            tick = min(tick, run_up.flight.takeoff)
        self.me.restore(run_up.states[tick])
        return play(self.me, leap, clock=tick, brief=True, known_walks=self._known_walks)

    def _place_at_start(self, leap: Leap) -> bool:
        """Set up a leap, and return whether its start has room. A mover may have taken that into a wall."""
        me = self.me
        self.reset(leap.cue)
        if not leap.start:
            return True
        me.data.controls = Controls()
        if leap.dwell:
            me.kcc.poses.restore(self._after_dwelling(leap.start.at(me), leap.dwell))
        me.place(Spawn(leap.start.at(me)))
        me.data.facing = heading(run_direction(me, leap))
        return math.dist(me.position, leap.start.at(me)) <= me.kcc.settings.radius

    def _after_dwelling(self, foot: Vec, seconds: float) -> MoverState:
        """Return the movers as they are once the character has stood at a point for some seconds."""
        kcc = self.me.kcc
        poses = MoverPoses(kcc.world, kcc.poses.state)
        key = (foot, poses.state.time)
        if key not in self._movers_after_dwell:
            steps = math.ceil(seconds / config.WAIT_STEP)
            for _ in range(steps):
                poses.advance(seconds / steps, foot, kcc.space.size, None)
            self._movers_after_dwell[key] = poses.state
        return self._movers_after_dwell[key]

    def _record(self, leap: Leap, flight: Flight) -> None:
        """Count the cost of a play, and keep what it came across."""
        self.ticks += len(flight.controls) + 1
        if flight.ending == "died" and not self.fatal:
            self.fatal = FatalLeap(leap, flight.path)
        settings = self.me.kcc.settings
        if any(target.gap(foot, settings) <= config.KEEP_OFF for target in self._shunned for foot in flight.path):
            flight.ending = "failed"
        self.boxes.append(bounds_of(flight.path[::_BOX_STRIDE] + flight.path[-1:]))
        if not flight.arrived and (not self.nearest or flight.miss < self.nearest.miss):
            self.nearest = NearMiss(flight.miss, leap)
        if flight.ending == "strayed" and flight.rest and len(self.strays) < _MOST_STRAYS:
            known_points = (stray.rest.point for _, stray in self.strays if stray.rest)
            if all(math.dist(flight.rest.point, point) > self.me.kcc.settings.height for point in known_points):
                self.strays.append((leap, flight))
