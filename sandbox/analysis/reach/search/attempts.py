"""One try at getting from a node to another. Tries are independent of each other, so any core can take one."""

import math
import random
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim, aim, is_in_sight, is_over_a_slope, movers_for
from sandbox.analysis.reach.actions.data import Leap, Press, Spot
from sandbox.analysis.reach.actions.envelope import envelope_of, hill_climb
from sandbox.analysis.reach.actions.exploring import Ground, explored_leap
from sandbox.analysis.reach.actions.improvising import Improviser
from sandbox.analysis.reach.actions.techniques import Techniques, varied
from sandbox.analysis.reach.actions.trial import FatalLeap, Trial
from sandbox.analysis.reach.grading.windows import graded
from sandbox.analysis.reach.logic.gates import gates_of, is_deck
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Bounds, around, grown, union
from sandbox.physics.logic import Flags
from sandbox.physics.mover_poses import MoverState
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

# These are the depths of the first two tries.
QUICK_TRY = 0
THOROUGH_TRY = 1

_TIGHT_INSET = 0.05  # metres from the ends of the ledges, for a leap that cuts the corner
_TIGHT_CROSSINGS = 2  # that a thorough try plays with that inset, before it keeps further in
_CHOICES_PER_DEPTH = 2  # Each random try chooses among this many more of the likeliest crossings.
_RANDOM_LEAPS = 2  # that a random try plays from each group of techniques
_NEAREST_MISS_SHARE = 0.7  # of random variations that start from the nearest miss, and not from any miss


class Method(Enum):
    """How a try chooses its presses."""

    TECHNIQUES = auto()  # that were measured
    EXPLORER = auto()
    IMPROVISER = auto()


class Attempt(NamedTuple):
    """A request for one try at some crossings, of which the likeliest come first."""

    crossings: tuple[Crossing, ...]
    depth: int = QUICK_TRY  # how many tries came before. The first is quick, the second thorough, the rest random.
    seed: int = 0
    sweep: bool = True  # whether to grade what works
    origin: CharacterState | None = None  # for crossings with no start
    simple: bool = False  # whether to use no move but a single jump
    flags: Flags = frozenset()  # With none, it keeps those of `origin`.
    slack: bool = True  # whether to measure the slack, which takes half as long as the grade
    shunned: tuple[Target, ...] = ()  # that no leap may touch
    method: Method = Method.TECHNIQUES
    ground: Ground | None = None  # from which the explorer may take off


class Outcome(NamedTuple):
    """What came of one try."""

    way: ProvenLeap | None
    hopeful: tuple[Crossing, ...]  # the crossings that are still worth a try
    strays: list[tuple[Leap, Spot]]  # leaps that came to rest somewhere else
    fatal: FatalLeap | None
    nearest: tuple[float, Leap] | None  # the best failure, and by how much it missed
    ticks: int
    box: Bounds  # An edit outside it changes nothing.


class _Miss(NamedTuple):
    distance: float
    leap: Leap


def attempt(sim: Simulation, job: Attempt) -> Outcome:
    """Make one try, and return the best leap that it proved with what else it came across."""
    solver = _Solver(sim, job)
    hopeful = solver.solve()
    trial = solver.trial
    return Outcome(
        way=solver.best,
        hopeful=hopeful,
        strays=[(leap, flight.rest) for leap, flight in trial.strays if flight.rest],
        fatal=trial.fatal,
        nearest=trial.nearest,
        ticks=trial.ticks,
        box=_box_of(sim, job, trial),
    )


def _box_of(sim: Simulation, job: Attempt, trial: Trial) -> Bounds:
    """Return the box round all that a try played or looked at."""
    boxes = list(trial.boxes)
    for crossing in job.crossings:
        boxes += [around(end.foot, 0.0) for end in (crossing.start, crossing.goal) if end]
    boxes += [crossing.via.box for crossing in job.crossings if crossing.via]
    if not boxes:
        boxes.append(around(sim.spawn.position, 0.0))
    return grown(union(boxes), config.NEARBY)


class _Solver:
    """Plays leaps at the crossings of one try, and keeps the best that works."""

    def __init__(self, sim: Simulation, job: Attempt) -> None:
        gates = gates_of(sim)

        def under_flags(movers: MoverState) -> MoverState:
            if job.flags or (sim.world.conditional and not job.origin):
                return gates.state_for(job.flags, movers)
            return movers

        self.trial = Trial(sim.character("pilot", sim.spawn), job.origin, under_flags, job.shunned)
        self.best: ProvenLeap | None = None
        self._fixture_poses = gates.kcc(gates.holding(job.flags)).poses if gates.fixtures else None
        self._leaps_graded = 0
        self._job = job
        self._envelope = envelope_of(sim.settings, sim.moves)
        self._rng = random.Random(f"{job.seed} {job.depth}")
        self._is_random = job.depth > THOROUGH_TRY

    def solve(self) -> tuple[Crossing, ...]:
        """Make the try, and return the crossings that are still worth another."""
        crossings = self._job.crossings
        if crossings[0].leap:
            for crossing in crossings:
                if not (self.best and self._is_done()):
                    self._play_given_leap(crossing)
            return ()
        if self._job.method is Method.EXPLORER:
            self._explore(crossings[0])
            return crossings
        if self._job.method is Method.IMPROVISER:
            self._improvise(crossings[0])
            return crossings
        if self._job.depth == QUICK_TRY:
            return self._try_quickly(crossings)
        if self._job.depth == THOROUGH_TRY:
            return self._try_thoroughly(crossings)
        self._try_at_random(crossings)
        return crossings

    def _is_done(self) -> bool:
        """Return whether the budget is spent, or the best leap is good enough."""
        moves = len(self._envelope.uses)
        if self._envelope.kick:
            moves += 1
        if self.trial.ticks > config.MOST_IN_A_TRY * (1 + moves / 2):
            return True
        if not (self.best and self.best.survives):
            return False
        return self.best.ease >= config.EASY or not self._job.sweep or self._leaps_graded >= config.MOST_GRADED

    def _try_quickly(self, crossings: tuple[Crossing, ...]) -> tuple[Crossing, ...]:
        """Play the first few crossings that are in sight. Return all but those that proved to be out of sight."""
        candidates = crossings[: config.QUICK_LOOKS]
        in_sight: list[Crossing] = []
        for crossing in candidates:
            if self._is_done() or len(in_sight) >= config.QUICK_PLAYS:
                return (*in_sight, *crossings[candidates.index(crossing) :])
            if self._look_along(crossing):
                in_sight.append(crossing)
                self._try_crossing(crossing, config.CORNER)
        return (*in_sight, *crossings[len(candidates) :])

    def _try_thoroughly(self, crossings: tuple[Crossing, ...]) -> tuple[Crossing, ...]:
        """Look along many crossings and play several. Return those in sight, unless none could be played."""
        candidates = crossings[: config.THOROUGH_LOOKS]
        in_sight: list[Crossing] = []
        played = 0
        for crossing in candidates:
            if self._is_done():
                return (*in_sight, *crossings[candidates.index(crossing) :])
            if not self._look_along(crossing):
                continue
            in_sight.append(crossing)
            if played < config.THOROUGH_PLAYS:
                ticks_before = self.trial.ticks
                inset = _TIGHT_INSET if played < _TIGHT_CROSSINGS else config.CORNER / 2
                self._try_crossing(crossing, inset)
                if self.trial.ticks > ticks_before:
                    played += 1
        return tuple(in_sight) if played else ()

    def _try_at_random(self, crossings: tuple[Crossing, ...]) -> None:
        choices = min(config.THOROUGH_LOOKS, self._job.depth * _CHOICES_PER_DEPTH)
        crossing = self._rng.choice(crossings[:choices])
        inset = self._rng.uniform(0, config.CORNER)
        self._try_crossing(crossing, inset)

    def _explore(self, crossing: Crossing) -> None:
        ground = self._job.ground
        assert ground and crossing.start
        landing = Spot(crossing.goal.foot) if crossing.goal else None
        bare_leap = Leap(Spot(crossing.start.foot), goal=landing, landing=landing, via=crossing.via)
        leap = explored_leap(self.trial, self._envelope, ground, bare_leap, seed=self._rng.getrandbits(32))
        if leap:
            self._grade_and_keep(crossing, self._without_spare_presses(leap), aimed=None)

    def _improvise(self, crossing: Crossing) -> None:
        self._set_movers(crossing)
        aimed = aim(self.trial.me, self._envelope, crossing, config.CORNER)
        leap = Improviser(self.trial, self._envelope, aimed, self._rng).leap_that_arrives() if aimed else None
        if leap:
            self._grade_and_keep(crossing, self._without_spare_presses(leap), aimed)

    def _set_movers(self, crossing: Crossing) -> None:
        """Reset the trial, with the movers as they stand at a crossing's moment."""
        self.trial.reset(movers_for(self.trial.me.kcc.world, crossing))

    def _look_along(self, crossing: Crossing) -> bool:
        """Return whether a crossing has a line of sight, and count what the look cost."""
        self.trial.ticks += config.TICKS_PER_LOOK
        self._set_movers(crossing)
        return is_in_sight(self.trial.me, crossing, self._fixture_poses)

    def _play_given_leap(self, crossing: Crossing) -> None:
        """Play the leap that came with a crossing. A blind step off a ledge is only taken over a slope."""
        leap = crossing.leap
        assert leap
        self.trial.ticks += 1
        start = crossing.start
        if start and start.lip and not leap.landing and not is_over_a_slope(self.trial.me, start):
            return
        if self.trial.play(leap, brief=False).arrived:
            self._grade_and_keep(crossing, leap, None)

    def _try_crossing(self, crossing: Crossing, inset: float) -> None:
        """Play each technique at a crossing. After the first try, go on to refine the misses."""
        self._set_movers(crossing)
        aimed = aim(self.trial.me, self._envelope, crossing, inset)
        if not aimed:
            return
        is_thorough = self._job.depth > QUICK_TRY
        misses: list[_Miss] = []
        for group in Techniques(self.trial, self._envelope, aimed, is_thorough):
            if self._job.simple and group and group[-1].extra_moves:
                break
            self._try_group(crossing, group, aimed, misses)
            if self._is_done():
                return
        if not (is_thorough and misses):
            return
        for leap in self._refined(sorted(misses, key=lambda miss: miss.distance)):
            if self._try_leap(crossing, self._without_spare_presses(leap), aimed, misses):
                return

    def _try_group(self, crossing: Crossing, leaps: list[Leap], aimed: Aim, misses: list[_Miss]) -> None:
        """Play the leaps of one technique, until one works that does not have to go round an overhang."""
        if self._is_random:
            leaps = self._rng.sample(leaps, min(_RANDOM_LEAPS, len(leaps)))
        for leap in leaps:
            worked = self._try_leap(crossing, leap, aimed, misses)
            if (worked and not leap.steering.outside) or self._is_done():
                break

    def _try_leap(self, crossing: Crossing, leap: Leap, aimed: Aim, misses: list[_Miss]) -> bool:
        """Play a leap, and return whether it was proved. One that does not arrive is added to the misses."""
        flight = self.trial.play(leap)
        if flight.arrived:
            if not leap.has_wall_jumps:
                leap = leap._replace(presses=leap.presses[: len(flight.pressed)])
            return self._grade_and_keep(crossing, leap, aimed)
        misses.append(_Miss(flight.miss, leap))
        if flight.touch is not None and not self.best:  # It got there, though it did not live to land.
            self._grade_and_keep(crossing, leap._replace(goal=None, landing=None).steered(eager=True), aimed)
        return False

    def _grade_and_keep(self, crossing: Crossing, leap: Leap, aimed: Aim | None) -> bool:
        """Grade a leap, keep it if it is the best so far, and return whether it was proved."""
        way = graded(self.trial, self._envelope, crossing, leap, aimed, self._job.sweep, self._job.slack)
        self._leaps_graded += 1
        if way and (not self.best or way.beats(self.best)):
            self.best = way
        return way is not None

    def _refined(self, misses: list[_Miss]) -> Iterator[Leap]:
        """Yield leaps that arrive, given the misses with the nearest first.

        A random try first changes anything at random. Any try then changes the timing of the nearest miss.
        """
        nearest = misses[0]
        if self._is_random:
            for _ in range(config.RANDOM_PLAYS):
                if self._is_done():
                    return
                leap = self._random_variation(nearest, misses)
                flight = self.trial.play(leap)
                if flight.arrived:
                    yield leap
                if flight.miss < nearest.distance:
                    nearest = _Miss(flight.miss, leap)
        if self._is_worth_retiming(nearest):
            retimed = self._retimed(nearest.leap)
            if retimed:
                yield retimed

    def _random_variation(self, nearest: _Miss, misses: list[_Miss]) -> Leap:
        """Return a miss with something changed. Among moving platforms, it also sets off at a random moment."""
        miss = nearest if self._rng.random() < _NEAREST_MISS_SHARE else self._rng.choice(misses)
        leap = varied(miss.leap, self._envelope, self._rng)
        world = self.trial.me.kcc.world
        has_platforms = any(is_deck(world.bodies[mover]) for mover in world.movers)
        if has_platforms and not leap.cue and leap.start:
            return leap._replace(cue=MoverState(self._rng.uniform(0, config.MOVER_STALL)))
        return leap

    def _is_worth_retiming(self, miss: _Miss) -> bool:
        """Return whether a miss came near, and has presses whose timing could make up the difference."""
        settings = self._envelope.settings
        hands = settings.hand_height if settings.can_grab else 0.0
        if not 0 < miss.distance <= config.NEAR_MISS + hands:
            return False
        presses = len(miss.leap.presses)
        return 0 < presses <= config.MOST_PRESSES and (presses > 1 or miss.leap.via is not None)

    def _retimed(self, leap: Leap) -> Leap | None:
        """Return a leap with its presses timed so that it arrives, or None if no such timing is found."""

        def score(presses: tuple[Press, ...]) -> float:
            flight = self.trial.play(leap._replace(presses=presses))
            return math.inf if flight.arrived else -flight.miss

        presses = hill_climb(score, leap.presses)
        if score(presses) == math.inf:
            return leap._replace(presses=presses)
        return None

    def _without_spare_presses(self, leap: Leap) -> Leap:
        """Return a leap without the later presses that it does not need. One up a chimney keeps them all."""
        if leap.has_wall_jumps:
            return leap
        for index in reversed(range(1, min(len(leap.presses), config.MOST_PRESSES))):
            simpler = _without_press(leap, index)
            if self.trial.play(simpler).arrived:
                leap = simpler
        return leap


def _without_press(leap: Leap, index: int) -> Leap:
    """Return a leap with one press left out, and the others made at the same moments as before."""
    presses = list(leap.presses)
    removed = presses.pop(index)
    if index < len(presses):
        following = presses[index]
        presses[index] = following._replace(delay=following.delay + removed.delay)
    return leap._replace(presses=tuple(presses))
