"""One try at getting from a node to another. Tries are independent of each other, so any core can take one."""

import math
import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim, aim, is_in_sight, is_over_a_slope, movers_for
from sandbox.analysis.reach.actions.data import Leap, Press, Spot
from sandbox.analysis.reach.actions.envelope import envelope_of, hill_climb
from sandbox.analysis.reach.actions.techniques import Techniques, varied
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.windows import graded
from sandbox.analysis.reach.logic.gates import gates_of, is_deck
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.geometry.vec import Bounds, around, grown, union
from sandbox.physics.logic import Flags
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation


class Attempt(NamedTuple):
    crossings: tuple[Crossing, ...]
    depth: int = (
        0  # how many tries there have been before. The first is quick, the second thorough, the rest random.
    )
    seed: int = 0
    sweep: bool = True  # whether to grade what works
    origin: CharacterState | None = None  # for crossings with no start
    simple: bool = False  # it uses no move but a single jump
    flags: Flags = frozenset()  # With none, it keeps those of `origin`.
    slack: bool = True  # whether to measure that, which takes half as long as the grade


class Outcome(NamedTuple):
    way: ProvenLeap | None
    hopeful: tuple[Crossing, ...]  # those that are still worth a try
    strays: list[tuple[Leap, Spot]]  # leaps that came to rest somewhere else
    died: bool
    nearest: tuple[float, Leap] | None  # the best failure, and by how much it missed
    ticks: int
    box: Bounds  # An edit outside it changes nothing.


def attempt(sim: Simulation, job: Attempt) -> Outcome:
    solver = _Solver(sim, job)
    hopeful, trial = solver.solve(), solver.trial
    ends = [end.foot for each in job.crossings for end in (each.start, each.goal) if end]
    boxes = [
        *trial.boxes,
        *(around(foot, 0.0) for foot in ends),
        *(each.via.box for each in job.crossings if each.via),
    ]
    strays = [(leap, flight.rest) for leap, flight in trial.strays if flight.rest]
    box = grown(union(boxes or [around(sim.spawn.position, 0.0)]), config.NEARBY)
    return Outcome(solver.best, hopeful, strays, trial.died, trial.nearest, trial.ticks, box)


class _Solver:
    def __init__(self, sim: Simulation, job: Attempt) -> None:
        gates, flags = gates_of(sim), job.flags
        self.trial = Trial(
            sim.character("pilot", sim.spawn),
            job.origin,
            lambda movers: (
                gates.state_for(flags, movers) if flags or (sim.world.conditional and not job.origin) else movers
            ),
        )
        self._closed = gates.kcc(gates.holding(flags)).poses if gates.fixtures else None
        self.best: ProvenLeap | None = None
        self._graded = 0
        self._job, self._envelope = job, envelope_of(sim.settings, sim.moves)
        self._rng = random.Random(f"{job.seed} {job.depth}")

    @property
    def _done(self) -> bool:
        moves = len(self._envelope.uses) + bool(self._envelope.kick)
        if self.trial.ticks > config.MOST_IN_A_TRY * (1 + moves / 2):
            return True
        if not (self.best and self.best.survives):
            return False
        return self.best.ease >= config.EASY or not self._job.sweep or self._graded >= config.MOST_GRADED

    def solve(self) -> tuple[Crossing, ...]:
        job, level = self._job, min(self._job.depth, 1)
        if job.crossings[0].leap:
            for crossing in job.crossings:
                if not (self.best and self._done):
                    self._play_given(crossing)
            return ()
        looked = job.crossings[: config.LOOKED_AT[level]]
        if job.depth > 1:
            self._try(self._rng.choice(looked[: job.depth * 2]), self._rng.uniform(0, config.CORNER))
            return job.crossings
        seen, played = list[Crossing](), 0
        for crossing in looked:
            if self._done or (played >= config.TRIED[level] and not level):
                return (*seen, *job.crossings[looked.index(crossing) :])
            if self._look(crossing):
                seen.append(crossing)
                before = self.trial.ticks
                if played < config.TRIED[level]:
                    self._try(crossing, config.CORNER if not level else 0.05 if played < 2 else config.CORNER / 2)
                played += self.trial.ticks > before or not level
        return (*seen, *job.crossings[len(looked) :]) if not level else tuple(seen) if played else ()

    def _prepare(self, crossing: Crossing) -> None:
        self.trial.reset(movers_for(self.trial.me.kcc.world, crossing))

    def _look(self, crossing: Crossing) -> bool:
        self.trial.ticks += config.TICKS_PER_LOOK
        self._prepare(crossing)
        return is_in_sight(self.trial.me, crossing, self._closed)

    def _play_given(self, crossing: Crossing) -> None:
        leap = crossing.leap
        assert leap
        probe = crossing.start and crossing.start.lip and not leap.landing
        self.trial.ticks += 1
        if probe and crossing.start and not is_over_a_slope(self.trial.me, crossing.start):
            return
        if self.trial.play(leap, brief=False).arrived:
            self._keep(crossing, leap, None)

    def _try(self, crossing: Crossing, inset: float) -> None:
        self._prepare(crossing)
        trial, depth = self.trial, self._job.depth
        if not (aimed := aim(trial.me, self._envelope, crossing, inset)):
            return
        failed: list[tuple[float, Leap]] = []
        for group in Techniques(trial, self._envelope, aimed, depth > 0):
            if self._job.simple and group and group[-1].extra_moves:
                break
            for leap in group if depth < 2 else self._rng.sample(group, min(2, len(group))):
                if (self._works(crossing, leap, aimed, failed) and not leap.outside) or self._done:
                    break
            if self._done:
                return
        for leap in self._refined(sorted(failed, key=lambda each: each[0])) if depth and failed else ():
            if self._works(crossing, self._without_spare_presses(leap), aimed, failed):
                return

    def _works(self, crossing: Crossing, leap: Leap, aimed: Aim, failed: list[tuple[float, Leap]]) -> bool:
        flight = self.trial.play(leap)
        if flight.arrived:
            if not any(press.at_wall for press in leap.presses):
                leap = leap._replace(presses=leap.presses[: len(flight.pressed)])
            return self._keep(crossing, leap, aimed)
        failed.append((flight.miss, leap))
        if flight.touch is not None and not self.best:  # It got there, though it did not live to land.
            self._keep(crossing, leap._replace(goal=None, landing=None, eager=True), aimed)
        return False

    def _keep(self, crossing: Crossing, leap: Leap, aimed: Aim | None) -> bool:
        way = graded(self.trial, self._envelope, crossing, leap, aimed, self._job.sweep, self._job.slack)
        self._graded += 1
        if way and (not self.best or way.beats(self.best)):
            self.best = way
        return way is not None

    def _refined(self, failed: list[tuple[float, Leap]]) -> Iterator[Leap]:
        """Leaps that arrive, found by changing the timing of the nearest miss and then anything at random."""
        trial, world, (miss, best) = self.trial, self.trial.me.kcc.world, failed[0]
        if self._job.depth > 1:
            for _ in range(config.RANDOM_PLAYS):
                if self._done:
                    return
                leap = varied(
                    best if self._rng.random() < 0.7 else self._rng.choice(failed)[1], self._envelope, self._rng
                )
                if any(map(is_deck, map(world.bodies.__getitem__, world.movers))) and not leap.cue and leap.start:
                    leap = leap._replace(cue=MoverState(self._rng.uniform(0, config.MOVER_STALL)))
                if (flight := trial.play(leap)).arrived:
                    yield leap
                miss, best = (flight.miss, leap) if flight.miss < miss else (miss, best)

        def score(presses: tuple[Press, ...]) -> float:
            flight = trial.play(best._replace(presses=presses))
            return math.inf if flight.arrived else -flight.miss

        tight = (
            0 < miss <= config.NEAR_MISS + self._envelope.settings.hand_height * self._envelope.settings.can_grab
        )
        if tight and 0 < len(best.presses) <= config.MOST_PRESSES and (len(best.presses) > 1 or best.via):
            presses = hill_climb(score, best.presses)
            if score(presses) == math.inf:
                yield best._replace(presses=presses)

    def _without_spare_presses(self, leap: Leap) -> Leap:
        def without(at: int) -> Iterable[Press]:
            before, (gone, *after) = leap.presses[:at], leap.presses[at:]
            return *before, *(each._replace(delay=each.delay + gone.delay) for each in after[:1]), *after[1:]

        for at in reversed(range(1, min(len(leap.presses), config.MOST_PRESSES))):
            simpler = leap._replace(presses=tuple(without(at)))
            leap = simpler if leap.wall == (0, 0, 0) and self.trial.play(simpler).arrived else leap
        return leap
