"""Spreads out from one moment with the real character, and heads for the prizes.

Tries are chosen in rounds from a seeded generator, so the answer does not depend on how many processes play them.
"""

import math
import random
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.flights import Tried, Try, play
from sandbox.analysis.reach.footpaths import Footpaths
from sandbox.analysis.reach.frontier import Frontier, Start
from sandbox.analysis.reach.goals import Goals
from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.moments import Moments
from sandbox.analysis.reach.outlook import FURTHEST, Outlook, cost_blocks
from sandbox.analysis.reach.prizes import Prize
from sandbox.analysis.reach.ranges import measure_range
from sandbox.analysis.reach.recorder import Leap
from sandbox.analysis.reach.sight import Look, Sight, look
from sandbox.analysis.reach.tactics import Tactic, Tactician
from sandbox.analysis.workers import Workers
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, advance, horizontal, sub, unit, vec
from sandbox.player.data import Controls
from sandbox.sim.character import Character

_ROUND = 48  # tries
_LOOKS = 5  # pairs of a start and a goal that are looked at for each try
_TRY_TICKS, _LOOK_TICKS = 10, 2  # what starting a try costs, and what a look does
# Tries for one group take turns at a walk of this many places, since the first leaves moments for all.
_LONG_WALK = 16
_LONGEST_RIDE = 90.0  # seconds
ENOUGH = 3.6  # the score past which a group that leads to no prize is left alone
HOPELESS = 11.5  # the same for one that does


class _Job(NamedTuple):
    moment: int
    tactic: Tactic
    goal: int | None = None
    path: Sequence[int] = ()  # the places of its way


class _Best(NamedTuple):
    """The nearest miss of a group."""

    miss: float
    job: _Job  # from the end of its way
    flight: Sequence[Controls]  # up to its nearest point
    takeoff: int


class Explorer:
    def __init__(self, workers: Workers, ground: Ground, start: Character, prizes: Sequence[Prize]) -> None:
        self._workers, self._sim, self._ground, self._prizes = workers, workers.sim, ground, prizes
        self._chance, self._range = random.Random(0), measure_range(workers.sim)
        self._cell = min(3 * ground.cell, max(ground.cell, self._range.length / 4, 5 * workers.sim.settings.radius))
        self._goals = goals = Goals(workers, ground, prizes, self._range, self._cell)
        self._outlook = Outlook(goals, self._range) if prizes else None
        self._remaining: tuple[int, Floats] = (-1, np.empty(0))  # the round for which it was worked out
        self._frontier = Frontier(goals, self._range, self._chance)
        self._tactician = Tactician(self._sim.settings, self._range, self._chance)
        self._paths = Footpaths(ground, self._sim.settings, [patch >= 0 for patch in goals.patch_of])
        self._best: dict[int, _Best] = {}  # by group
        self._rides: list[int] = []  # moments on movers that have not been ridden yet
        self._rounds = 0
        self.moments = Moments(start, prizes, self._cell)
        self.leaps: list[Leap] = []
        self.regions: set[int] = set()  # on which it has stood
        self.ticks = 0  # that it has played, with an allowance for its other work
        self._keep([0])
        self.follow([Controls()])

    @property
    def walkable(self) -> list[int]:
        """The places that it has stood on, or that the survey says it can walk to."""
        return [place for place, assumed in enumerate(self._paths.assumed) if assumed]

    @property
    def has_hope(self) -> bool:
        """Whether any way to a prize that is not won is still in range, however often it has failed."""
        return bool(self._goals.groups) and bool(self._wanted(self._frontier.scores(), math.inf))

    def follow(self, controls: Sequence[Controls]) -> None:
        """Take in a route from the start that was found by other means."""
        self._play([_Job(0, Tactic(None, tuple(controls)))])

    def advance(self, limit: float | None) -> bool:
        """Play one round. Returns whether there was anything to try.

        It goes for the prizes while some way there scores under `limit`. With None, it goes for any easy ground.
        """
        scores = self._frontier.scores() if self._goals.groups else np.empty(0)
        wanted = {} if limit is None else self._wanted(scores, limit)
        if limit is not None and not wanted and not self._rides:
            return False
        order = np.argsort(scores, kind="stable")[: 2 * _ROUND].tolist()
        others = [group for group in order if scores[group] < ENOUGH and group not in wanted]
        shares = wanted | dict.fromkeys(others[: _ROUND if limit is None else 2 + sum(wanted.values()) // 3], 1)
        jobs, self._rounds = [*self._ride_jobs(), *self._jobs(shares)], self._rounds + 1
        self._play(jobs)
        return bool(jobs or shares)

    def escape(self, traps: Sequence[Sequence[int]], safe: Container[int], tries: range) -> None:
        """Try from each set of regions for the nearest safe one, so that a way out shows in `leaps`."""
        grounds = (each for each in self._goals.groups if each.kind == "ground" and each.number in safe)
        starts, targets = defaultdict(list), self._goals.points[[goal for each in grounds for goal in each.goals]]
        for start in self._frontier.starts:
            if start.patch is not None and self._frontier.is_start(start.patch):
                starts[self._goals.groups[start.source].number].append(start)
        pairs = [
            self._exits([start for region in trap for start in starts[region]], targets, tries) for trap in traps
        ]
        seen = self._look(
            [[(start.point, goal) for start, goal in each] for each in pairs], [len(tries)] * len(pairs)
        )
        jobs = []
        for each, flags in zip(pairs, seen):
            for number, (start, goal), sight in zip(tries, compress(each, flags), filter(None, flags)):
                job = self._leap(start, goal, number, sight)
                if job and self._range.presses and number % 4 == 3:
                    job = job._replace(tactic=self._tactician.kept_low(job.tactic, number // 4))
                jobs += [job] if job else []
                if job and len(job.path) > _LONG_WALK:
                    break
        self._play(jobs)

    def _exits(self, starts: list[Start], safe: Floats, tries: range) -> list[tuple[Start, Vec]]:
        """Likely pairs of a start and a place. Later tries reach further down the list."""
        ranked: list[tuple[float, int, int]] = []
        for some, near, costs in cost_blocks(
            self._range, np.array([each.point for each in starts]).reshape(-1, 3), safe
        ):
            ranked += zip(
                costs.min(axis=1).round(6).tolist(), some.tolist(), near[costs.round(6).argmin(axis=1)].tolist()
            )
        ranked = sorted(each for each in ranked if each[0] < FURTHEST)
        ranks = (int(self._chance.expovariate(1 / (1 + 2 * n + 2 * k))) for k in range(_LOOKS) for n in tries)
        picks = (ranked[rank % len(ranked)] for rank in ranks if ranked)
        return [(starts[start], vec(safe[place, :3].tolist())) for _, start, place in picks]

    # Choosing

    def _wanted(self, scores: Floats, limit: float) -> dict[int, int]:
        """The groups that are next on the way to some prize, with how many tries each gets."""
        frontier = self._frontier
        prizes = [group for group, gap in zip(self._goals.prizes, self.moments.gaps) if gap > 0]
        if not (prizes and self._outlook):
            return {}
        hopes, closed = np.where(scores < limit, scores, np.inf), frontier.closed()
        groups = self._outlook.first_steps(hopes, closed, prizes)
        if self._remaining[0] < 0 or self._rounds - self._remaining[0] >= 4:
            self._remaining = self._rounds, self._outlook.remaining(closed, prizes)
        # The best way to a prize is often through a wall, so the next best are looked at too.
        totals = (hopes + self._remaining[1]).round(6)
        others = [
            group for group in np.argsort(totals, kind="stable")[:8].tolist() if totals[group] < totals.min() + 3
        ]
        groups = sorted(groups, key=scores.__getitem__)[:_ROUND]
        most = max(1, _ROUND // 2 // max(len(groups), 1))
        return dict.fromkeys(others, 1) | {
            group: min(most, 2 + int(frontier.group_tries[group]), 10) for group in groups
        }

    def _ride_jobs(self) -> Iterator[_Job]:
        rides, self._rides = self._rides, []
        for moment in rides:
            motion = self._sim.world.bodies[self.moments[moment].stop.carrier or 0].motion
            assert motion
            stay = motion.delay + (motion.period if motion.start == "always" else motion.legs[0] + 0.1)
            stay = min(max(stay, min(8.0, 360 / abs(motion.spin or math.inf))), _LONGEST_RIDE)
            yield _Job(moment, Tactic(None, (Controls(),) * round(stay * self._sim.settings.tick_rate)))

    def _jobs(self, shares: dict[int, int]) -> Iterator[_Job]:
        frontier, fresh = self._frontier, {}
        for group, count in shares.items():
            best = self._best.get(group)
            known = best and frontier.group_tries[group] > 4 and frontier.open[best.job.goal]
            refined = sum(self._chance.random() < 0.5 for _ in range(count)) if known else 0
            yield from (self._refined(best) for _ in range(refined) if best)
            if count > refined:
                fresh[group] = count - refined
        pairs = [frontier.pairs(group, _LOOKS * count) for group, count in fresh.items()]
        points = [[(frontier.starts[start].point, self._seen_at(goal)) for start, goal in each] for each in pairs]
        for each, seen in zip(pairs, self._look(points, list(fresh.values()))):
            walking = False
            for start, goal in sorted({pair for pair, flag in zip(each, seen) if not flag}):
                frontier.out_of_sight(start, goal)
            for (start, goal), sight in zip(each, seen):
                if sight and not walking and (job := self._job(frontier.starts[start], goal, sight)):
                    frontier.note_try(start, goal)
                    walking = len(job.path) > _LONG_WALK
                    yield job

    def _seen_at(self, goal: int) -> Vec:
        on_a_mover = self._goals.groups[self._goals.group_of[goal]].kind == "mover"
        return vec(self._goals.points[goal, :3].tolist()) if on_a_mover else self._goals.aims[goal]

    def _look(self, pairs: list[list[tuple[Vec, Vec]]], wanted: list[int]) -> list[list[Sight | None]]:
        seen = list(self._workers.map(look, [Look(each, count) for each, count in zip(pairs, wanted)]))
        self.ticks += _LOOK_TICKS * sum(map(len, seen))
        return seen

    def _job(self, start: Start, goal: int, sight: Sight) -> _Job | None:
        chance, goals, frontier = self._chance, self._goals, self._frontier
        group, tries, aim = goals.groups[goals.group_of[goal]], int(frontier.tries[goal]), self._seen_at(goal)
        if group.kind == "ground":  # The nearest of its places is the easiest, and any other makes a change.
            feet = [self._ground.places[place].foot for place in goals.patches[goal]]
            nearest = min(feet, key=lambda foot: round(math.dist(foot, start.point), 6))
            aim = chance.choice((nearest, aim, chance.choice(feet))) if tries else aim
        job = self._leap(start, aim, tries, sight)
        if job is None:
            return None
        tactic = job.tactic
        if group.kind == "mover":
            early = chance.choice((0.0, chance.uniform(0, 1.5))) if tries else 0.0
            tactic = tactic._replace(goal=goals.aims[goal], mover=group.number, wait=early)
        elif (
            group.kind == "volume"
            and self._is_refill(group.number)
            or group.kind == "prize"
            and tries
            and chance.random() < 0.3
        ):
            tactic = tactic._replace(through=True)
        return job._replace(tactic=tactic, goal=goal)

    def _is_refill(self, body: int) -> bool:
        effect = self._sim.world.bodies[body].effect
        return bool(effect and effect.kind.key == "refill")

    def _leap(self, start: Start, goal: Vec, tries: int, sight: Sight) -> _Job | None:
        """A try from a start, with the walk to where its run-up begins.

        None if there turns out to be no such walk.
        """
        chance, ground, paths = self._chance, self._ground, self._paths
        stepping_off = sight.off and self._tactician.off_a_ledge(goal, sight.off)
        if start.patch is None:
            return _Job(start.moment, stepping_off or self._tactician.fresh(start.point, goal, tries))
        own = [place for place in self._goals.patches[start.patch] if paths.assumed[place]]
        if not own:
            return None
        place = (
            chance.choice(own)
            if tries % 2
            else min(own, key=lambda at: round(math.dist(ground.places[at].foot, goal), 6))
        )
        brink, run_up = ground.places[place].foot, (self._range.run_up + 1) * (chance.uniform(0, 2) if tries else 1)
        behind = advance(brink, unit(horizontal(sub(goal, brink))), -run_up)
        for _ in range(0 if stepping_off else math.ceil(2 * run_up / ground.cell)):
            ways = (place, *(other for other in sorted(ground.walks[place]) if paths.assumed[other]))
            place = min(ways, key=lambda at: round(math.dist(ground.places[at].foot, behind), 6))
        if not (found := paths.path_to(place)):
            return None
        tactic = stepping_off or self._tactician.fresh(brink, goal, tries)
        tactic = tactic._replace(way=paths.waypoints(found[1]), careful=paths.has_failed(found[1]))
        if tactic.jump == "now" and not tactic.through and chance.random() < 0.7:
            tactic = tactic._replace(jump="near")
        if tries and self._sim.world.movers and chance.random() < 0.15:
            tactic = tactic._replace(wait=chance.uniform(0, 4))
        return _Job(found[0], tactic, None, found[1])

    def _refined(self, best: _Best) -> _Job:
        """The best try again, with its timing changed, or with another ending after some tick."""
        chance, (moment, tactic, goal, _) = self._chance, best.job
        assert goal is not None and tactic.goal
        if len(best.flight) <= best.takeoff + 1 or not self._range.uses_walls or chance.random() < 0.6:
            return best.job._replace(tactic=self._tactician.varied(tactic))
        script = tuple(best.flight[: chance.randrange(best.takeoff + 1, len(best.flight))])
        onward = self._tactician.fresh(self.moments[moment].stop.foot, self._seen_at(goal), 1)
        return _Job(
            moment, onward._replace(goal=tactic.goal, mover=tactic.mover, script=script, off=None, via=None), goal
        )

    # Playing

    def _play(self, jobs: list[_Job]) -> None:
        prizes = tuple((n, each) for n, (each, gap) in enumerate(zip(self._prizes, self.moments.gaps)) if gap > 0)
        tries = [Try(self.moments[job.moment].stop, job.tactic, prizes, self._cell) for job in jobs]
        fresh: list[int] = []
        for job, tried in zip(jobs, self._workers.map(play, tries)):
            self.ticks += len(tried.controls) + _TRY_TICKS
            self.leaps += tried.leaps
            fresh += self.moments.take(job.moment, tried)
            if tried.lost and job.path:
                self._paths.fail(job.path, tried.lost)
            elif job.goal is not None:
                self._learn(job, job.goal, tried)
        for group, gap in zip(self._goals.prizes, self.moments.gaps):
            self._frontier.open[self._goals.groups[group].goals] = gap > 0
        self._keep(fresh)

    def _learn(self, job: _Job, goal: int, tried: Tried) -> None:
        frontier, number = self._frontier, int(self._goals.group_of[goal])
        group, best, nearest = self._goals.groups[number], self._best.get(number), tried.nearest
        frontier.group_tries[number] += 1
        # The miss is from the goal itself, or an aim that had been shifted would flatter its own tries.
        miss = nearest.gap + 0.3 * math.dist(job.tactic.goal or nearest.foot, self._goals.aims[goal]) * (
            group.kind != "ground"
        )
        if group.kind == "prize" and group.number in tried.approaches:
            nearest = tried.approaches[group.number]
            miss = nearest.gap
        if group.kind == "volume" and group.number in tried.used:
            frontier.bias[number] += 4.0
        if not best or not frontier.open[best.job.goal] or miss < best.miss:
            moment, walked = job.moment, tried.walked.tick if tried.walked else 0
            if tried.walked:
                moment = self.moments.add(tried.walked, job.moment, tried.controls)
            again = _Job(moment, job.tactic._replace(way=()), goal)
            self._best[number] = _Best(
                miss, again, tried.controls[walked : nearest.tick], max(0, tried.takeoff - walked)
            )

    def _keep(self, fresh: list[int]) -> None:
        """Make starts of new moments, and of the ground that can be walked to from them."""
        frontier, goals, paths = self._frontier, self._goals, self._paths
        starts, handicaps = [], []
        for number in fresh:
            stop, _, _, ticks = self.moments[number]
            place = paths.stand(stop.foot, number, ticks, stop.settled) if stop.standing else None
            if place is not None:
                self.regions.add(int(self._ground.region[place]))
                continue
            starts.append(
                Start(stop.foot, None, -1 if stop.carrier is None else goals.movers[stop.carrier], number)
            )
            handicaps.append(0.0 if stop.settled else 0.1)
            if stop.carrier is not None and stop.settled:
                own = goals.groups[goals.movers[stop.carrier]].goals
                self._rides += [number] * bool(frontier.open[own[0]])
                frontier.open[own] = False
        for patch in sorted({goals.patch_of[place] for place in paths.changed}):
            walkable = any(paths.assumed[place] for place in goals.patches[patch])
            if walkable and not frontier.is_start(patch):
                starts.append(Start(goals.aims[patch], patch, int(goals.group_of[patch])))
                handicaps.append(0.0)
            elif frontier.is_start(patch) and not walkable:
                frontier.withdraw(patch)
        paths.changed.clear()
        frontier.add(starts, handicaps)
