"""Plays leaps for one job, from a shared run-up, and keeps count of what that cost and what it came across."""

import math
from collections.abc import Callable

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.rollout import Flight, play
from sandbox.analysis.reach.actions.walking import run_direction
from sandbox.geometry.vec import Bounds, Vec, bounds_of, heading
from sandbox.level.model import Spawn
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState

_MOST_STRAYS = 24


class Trial:
    def __init__(
        self,
        me: Character,
        origin: CharacterState | None,
        settle: Callable[[MoverState], MoverState] = lambda movers: movers,
    ) -> None:
        """A leap with no start of its own goes on from `origin`. `settle` gives movers the flags to play under."""
        self.me, self._origin, self._settle = me, origin, settle
        self.ticks = 0
        self.died = False
        self.strays: list[tuple[Leap, Flight]] = []
        self.nearest: tuple[float, Leap] | None = None  # the best of those that failed
        self.boxes: list[Bounds] = []
        self._dwelt: dict[object, MoverState] = {}
        self._run_ups: dict[object, tuple[list[CharacterState], Flight]] = {}

    def reset(self, movers: MoverState | None = None) -> None:
        if self._origin:
            self.me.restore(self._origin)
        self.me.kcc.poses.restore(self._settle((self._origin.poses if self._origin else movers) or MoverState()))

    def _begin(self, leap: Leap) -> bool:
        """Returns whether there is room at its start. A mover may have taken that into a wall."""
        me = self.me
        self.reset(leap.cue)
        if leap.start:
            me.data.controls = Controls()
            if leap.dwell:
                me.kcc.poses.restore(self._after_dwelling(leap.start.at(me), leap.dwell))
            me.place(Spawn(leap.start.at(me)))
            me.data.facing = heading(run_direction(me, leap))
        return not leap.start or math.dist(me.position, leap.start.at(me)) <= me.kcc.settings.radius

    def _after_dwelling(self, foot: Vec, seconds: float) -> MoverState:
        kcc, steps = self.me.kcc, math.ceil(seconds / config.WAIT_STEP)
        poses = MoverPoses(kcc.world, kcc.poses.state)
        if (key := (foot, poses.state.time)) not in self._dwelt:
            for _ in range(steps):
                poses.advance(seconds / steps, foot, kcc.space.size, None)
            self._dwelt[key] = poses.state
        return self._dwelt[key]

    def run_up(self, leap: Leap) -> tuple[list[CharacterState], Flight]:
        """The leap without its presses, and the state before each of its ticks until well after the takeoff."""
        bare = leap._replace(presses=())
        key = bare._replace(cue=None), bare.cue and bare.cue.time
        if key not in self._run_ups:
            states: list[CharacterState] = []
            self._begin(bare)
            self._run_ups[key] = states, self._noted(bare, play(self.me, bare, brief=True, run_up=states))
        return self._run_ups[key]

    def play(self, leap: Leap, brief: bool = True) -> Flight:
        """A brief play takes up the shared run-up, so its controls and its path begin at its first press."""
        if brief and leap.presses and leap.start and leap.pace and not leap.via:
            states, bare = self.run_up(leap._replace(eager=False, outside=None, cut=0))
            tick = min(leap.presses[0].delay, len(states) - 1, math.inf if bare.takeoff is None else bare.takeoff)
            self.me.restore(states[int(tick)])
            return self._noted(leap, play(self.me, leap, int(tick), brief))
        return self._noted(
            leap, play(self.me, leap, brief=brief) if self._begin(leap) else Flight(path=[self.me.position])
        )

    def _noted(self, leap: Leap, flight: Flight) -> Flight:
        self.ticks += len(flight.controls) + 1
        self.died |= flight.ending == "died"
        self.boxes.append(bounds_of(flight.path[::4] + flight.path[-1:]))
        if not flight.arrived and (not self.nearest or flight.miss < self.nearest[0]):
            self.nearest = flight.miss, leap
        if flight.ending == "strayed" and flight.rest and len(self.strays) < _MOST_STRAYS:
            known = (each.rest.point for _, each in self.strays if each.rest)
            if all(math.dist(flight.rest.point, each) > self.me.kcc.settings.height for each in known):
                self.strays.append((leap, flight))
        return flight
