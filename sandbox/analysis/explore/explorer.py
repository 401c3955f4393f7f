"""Finds leaps between the regions of a level, and to its goals, by trying them with the real character.

It tries the crossings that a `Frontier` chooses. When none of those is promising, it has the character look for
more moves. When none is left at all, it plays at random for a while.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sandbox.analysis.explore.aiming import PLAIN_TRIES, Aimer
from sandbox.analysis.explore.boosts import follow_boost
from sandbox.analysis.explore.crossings import Crossing, NodeKind, Proposer, SearchNode
from sandbox.analysis.explore.frontier import Frontier, Ground, Link
from sandbox.analysis.explore.scrambling import scramble
from sandbox.analysis.explore.seam import Anchor, Fate, Goal, Leap, Outcome, Player
from sandbox.analysis.explore.sight import look_along
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain
from sandbox.analysis.explore.throws import Throw, throws_in
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, add, vec

_SCRAMBLES = 40  # for each goal that is left, since the search last got anywhere
_MOST_SCRAMBLES = 200  # for all of them
_ERRAND_TRIES = 40  # in a row that get nowhere, after which an errand is given up
_NUDGE = 0.12  # metres by which a leap's start is moved, to see whether it has a margin
_STURDIER_TRIES = 3  # at finding a leap with a margin, in place of one that has none


@dataclass(frozen=True)
class Stage:
    """A state of the level. A new one begins when a door opens or the character gains a move."""

    terrain: Terrain
    needs: frozenset[int]  # the goals that bring it about


@dataclass(frozen=True)
class _Errand:
    """A search for a way on from where one life has got to, to any of some goals."""

    frontier: Frontier
    goals: frozenset[int]
    stage: int  # that the life has got to
    last_try: int  # the count of tries at which it is given up


@dataclass(frozen=True)
class _Try:
    """A leap, and what came of it."""

    leap: Leap
    outcome: Outcome
    region: int  # in which the player came to stand, or NO_PLACE
    goals: frozenset[int]  # that it touched

    @property
    def survives(self) -> bool:
        """Whether the player came to stand on known ground, or finished."""
        return self.region != NO_PLACE or self.outcome.fate is Fate.FINISHED


class Explorer:
    """A search that is taken one try at a time, so that its caller owns the budget."""

    def __init__(
        self, player: Player, spawn: Anchor, goals: Sequence[Goal], aids: Sequence[Goal], seed: int
    ) -> None:
        self._player = player
        self.spawn = spawn
        self._goals = {goal.thing: goal for goal in goals}
        self._aids = list(aids)
        self._rng = np.random.default_rng(seed)
        self.links: list[Link] = []
        self.stages: list[Stage] = []
        self.nearest: dict[int, tuple[float, Vec]] = {}  # how near the foot has come to each goal, and where
        self.tries = 0
        self.rejections = 0
        self.settled: set[int] = set()  # the goals that need no more searching
        self._touched: set[int] = set()
        self._errand: _Errand | None = None
        self._may_find_moves = True
        self._scrambles = 0
        self._begin_stage(frozenset(), {})
        self._note_nearest(np.array([spawn.point]))

    @property
    def terrain(self) -> Terrain:
        """The ground in the latest stage."""
        return self.stages[-1].terrain

    @property
    def routed(self) -> set[int]:
        """The goals that some leap from ground that has been reached touches."""
        return self._from_spawn.goals

    @property
    def reached_regions(self) -> set[int]:
        """The regions of the latest terrain that the player can get to."""
        return self._from_spawn.regions

    @property
    def is_on_errand(self) -> bool:
        """Whether it is still looking for the way that `begin_errand` asked for."""
        return self._errand is not None

    def begin_errand(self, start: Anchor, goals: Collection[int], stage: int) -> None:
        """Look first for a way from a place to any of some goals, as from a key back to its door.

        It is tried in the latest stage, and taken to hold in the given one. A proof will show if it does not.
        """
        self._errand = _Errand(Frontier(self._ground, start), frozenset(goals), stage, self.tries + _ERRAND_TRIES)
        self._update()

    def step(self) -> bool:
        """Make one try. Return False if nothing is left that is worth one."""
        if self._errand:
            self._step_errand(self._errand)
            return True
        frontier = self._from_spawn
        open_goals = sorted(self._goals.keys() - self.routed - self.settled)
        if not open_goals:
            return False
        exposed_goals = [thing for thing in open_goals if not self._goals[thing].is_buried]
        crossing = self._choose(frontier)
        if self._may_find_moves and not (crossing and frontier.is_promising(crossing)):
            self._find_more_moves()
        elif crossing:
            self._try_crossing(frontier, crossing)
        elif self._scrambles < min(_SCRAMBLES * len(exposed_goals), _MOST_SCRAMBLES) and frontier.regions:
            self._scramble(exposed_goals)
        else:
            return False
        return True

    def reject(self, link: Link) -> None:
        """Forget a leap that did not hold in a proof, so that another way is looked for."""
        self.links.remove(link)
        self.rejections += 1
        self._update()

    def _step_errand(self, errand: _Errand) -> None:
        crossing = self._choose(errand.frontier)
        if crossing and errand.frontier.is_promising(crossing) and self.tries < errand.last_try:
            self._try_crossing(errand.frontier, crossing)
        else:
            self._errand = None

    def _choose(self, frontier: Frontier) -> Crossing | None:
        """Return the crossing that is the most worth a try, once it has been looked along."""
        proposer = self._ground.proposer
        while (crossing := frontier.choose()) and crossing.starts is None:
            if crossing.origin.kind is NodeKind.REGION:
                sites, strains = proposer.takeoffs_for(crossing)
                starts = sites.points
            else:
                starts = frontier.throws[crossing.origin].points
                strains = proposer.strains_from(crossing, starts)
            crossing.starts = look_along(crossing, starts, strains, proposer, self._player)
            if not crossing.is_blocked:
                crossing.strain += float(strains[crossing.starts].min() - strains.min())
        return crossing

    def _find_more_moves(self) -> None:
        discovery = self._player.find_more_moves()
        self._may_find_moves = discovery is not None
        if discovery:
            self._begin_stage(self.stages[-1].needs | discovery.needs, self._from_spawn.throws)

    def _scramble(self, open_goals: Sequence[int]) -> None:
        self._scrambles += 1
        frontier = self._from_spawn
        goal = self._goals[int(self._rng.choice(open_goals))]
        attempt = self._play(scramble(self.terrain, self._abilities, frontier.regions, goal, self._rng))
        if self._is_new(frontier, attempt):
            self._keep(attempt)

    def _begin_stage(self, needs: frozenset[int], throws: dict[SearchNode, Throw]) -> None:
        """Survey the level as it is now, and begin to search it. What is known of the aids still holds."""
        terrain = Terrain(self._player.survey())
        self._abilities = self._player.abilities()
        self.stages.append(Stage(terrain, needs))
        proposer = Proposer(terrain, self._abilities, list(self._goals.values()), self._aids)
        self._ground = Ground(terrain, proposer, self._goals, self._abilities.run_speed)
        self._aimer = Aimer(terrain, self._abilities, proposer, self._rng)
        self._from_spawn = Frontier(self._ground, self.spawn)
        for aid, throw in throws.items():
            self._from_spawn.add_throw(aid, throw)
        if self._errand:
            self._errand = replace(self._errand, frontier=Frontier(self._ground, self._errand.frontier.start))
        self._update()

    def _update(self) -> None:
        """Tell the frontiers of the links as they are now, and end an errand that is done."""
        self._from_spawn.update(self.links, self._goals.keys() - self.settled)
        if self._errand:
            links = [link for link in self.links if link.stage <= self._errand.stage]
            self._errand.frontier.update(links, self._errand.goals)
            if self._errand.goals & self._errand.frontier.goals:
                self._errand = None

    def _try_crossing(self, frontier: Frontier, crossing: Crossing) -> None:
        """Try the next leap for a crossing, and learn what it shows, whatever it was aimed at."""
        is_varied = crossing.tries >= PLAIN_TRIES
        next_leap = partial(self._leap_for, frontier, crossing)
        attempt = self._play(next_leap())
        frontier.note_try(crossing)
        has_new_throw = self._note_throws(frontier, attempt)
        if self._is_new(frontier, attempt):
            is_doubtful = is_varied or attempt.leap.cue or not attempt.survives
            self._keep(self._sturdiest(attempt, next_leap) if is_doubtful else attempt)
        elif has_new_throw:
            self._update()

    def _note_throws(self, frontier: Frontier, attempt: _Try) -> bool:
        """Note what the aids did that a try met, and return whether any of that is news."""
        aids = self._ground.proposer.aids
        has_news = False
        for aid, throw in throws_in(attempt.leap, attempt.outcome, aids, self._abilities.tick_rate).items():
            known = frontier.throws.get(aid)
            if known and (known.boosted_jump or not throw.is_better_than(known)):
                continue
            if aids[aid].is_booster:
                frontier.add_throw(aid, follow_boost(throw, aids[aid], self._abilities, self._outcome_of))
            else:
                frontier.add_throw(aid, throw)
            has_news = True
        return has_news

    def _outcome_of(self, leap: Leap) -> Outcome:
        return self._play(leap).outcome

    def _leap_for(self, frontier: Frontier, crossing: Crossing) -> Leap:
        if crossing.origin.kind is not NodeKind.REGION:
            return self._aimer.leap_from_aid(crossing, frontier.throws[crossing.origin])
        region = crossing.origin.number
        arrival = frontier.arrivals.get(region)
        is_turn_to_hurry = crossing.tries % 2 == 1 and self.terrain.is_stepping_stone(region)
        if arrival and arrival.end and is_turn_to_hurry:
            return self._aimer.leap_after(crossing, arrival.leap, arrival.end)
        return self._aimer.leap_from_region(crossing)

    def _play(self, leap: Leap) -> _Try:
        self.tries += 1
        outcome = self._player.try_leap(leap)
        self._note_nearest(outcome.trail[::3])
        region = NO_PLACE
        if outcome.fate is Fate.NONE and outcome.is_grounded:
            region = self.terrain.region_of(outcome.end)
        goals = frozenset(touch.thing for touch in outcome.touches if touch.thing in self._goals)
        return _Try(replace(leap, cue=outcome.cue), outcome, region, goals)

    def _is_new(self, frontier: Frontier, attempt: _Try) -> bool:
        """Return whether a try got to ground or to a goal that had not been reached."""
        is_new_ground = attempt.region != NO_PLACE and attempt.region not in frontier.regions
        return is_new_ground or bool(attempt.goals - frontier.goals)

    def _sturdiest(self, attempt: _Try, next_leap: Callable[[], Leap]) -> _Try:
        """Return a try that does as much as this one and has a margin, if one is soon found, or else this one."""
        if self._has_margin(attempt):
            return attempt
        for _ in range(_STURDIER_TRIES):
            other = self._play(next_leap())
            if _does_as_much(other, attempt) and self._has_margin(other):
                return other
        return attempt

    def _has_margin(self, attempt: _Try) -> bool:
        """Return whether the player survives a leap, and does the same from a slightly different start."""
        if not attempt.survives:
            return False
        angle = self._rng.uniform(0.0, 2 * np.pi)
        offset = (_NUDGE * np.cos(angle), 0.0, _NUDGE * np.sin(angle))
        start = attempt.leap.start
        nudged = replace(start, point=add(start.point, offset), local=add(start.local, offset))
        return _does_as_much(self._play(replace(attempt.leap, start=nudged)), attempt)

    def _keep(self, attempt: _Try) -> None:
        """Add a try to the links, and begin a new stage if something that it collected has opened a way."""
        seconds = len(attempt.outcome.trail) / self._abilities.tick_rate
        end = None if attempt.region == NO_PLACE else attempt.outcome.end
        stage = self._errand.stage if self._errand else len(self.stages) - 1
        self.links.append(Link(attempt.leap, end, attempt.goals, stage, seconds))
        self._scrambles = 0
        if self._errand:
            self._errand = replace(self._errand, last_try=self.tries + _ERRAND_TRIES)
        first_touches = sorted(attempt.goals - self._touched)
        self._touched |= attempt.goals
        self._may_find_moves = self._may_find_moves or bool(first_touches)
        openers = frozenset(thing for thing in first_touches if self._player.note_collected(thing))
        if not openers:
            self._update()
            return
        # A gate may count all that has been collected so far.
        needs = frozenset(thing for thing in self._touched if self._player.may_count(thing, openers))
        self._begin_stage(self.stages[-1].needs | needs, self._from_spawn.throws)

    def _note_nearest(self, feet: Floats) -> None:
        """Note how near the player's box came to each goal, with its foot at some points (N, 3)."""
        if not len(feet):
            return
        half_size = (self._abilities.radius, self._abilities.height / 2, self._abilities.radius)
        middles = feet + (0.0, self._abilities.height / 2, 0.0)
        for thing in self._goals.keys() - self.settled:
            goal = self._goals[thing]
            offsets = np.abs(middles - goal.anchor.point) - goal.half_size - half_size
            distances = np.linalg.norm(np.maximum(offsets, 0.0), axis=1)
            if thing not in self.nearest or distances.min() < self.nearest[thing][0]:
                self.nearest[thing] = float(distances.min()), vec(feet[distances.argmin()].tolist())


def _does_as_much(attempt: _Try, other: _Try) -> bool:
    """Return whether a try touched all the goals that another did, and stood wherever that one stood."""
    return attempt.goals >= other.goals and other.region in (NO_PLACE, attempt.region)
