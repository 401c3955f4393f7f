"""Spread out from one moment with the real character, keeping a moment from each place that it gets to.

Every kept moment has an unbroken line of inputs from the first, so whatever is touched has a script. Tries are
chosen in rounds from a seeded generator, so the answer does not depend on how many processes play them.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.flights import Leap, Stop, Tactic, Tried, Try, play, top_of
from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.prizes import Prize, Verdict
from sandbox.analysis.reach.tactics import fresh_tactic, measure_range, varied
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, centre_of, vec
from sandbox.player.data import Controls
from sandbox.sim.character import Character
from sandbox.sim.touches import volumes_on

_ROUND = 48  # tries
_WALKS = 2  # tries at walking to a goal, after which it is treated like any other
_ESCAPES = 16  # tries at leaving a region that seems to be a trap
_FURTHEST = 1.7  # times the measured range, past which a goal is not tried for
_OVERHEAD = 6  # ticks that starting a try costs
# A group's score rises with the logarithm of its tries. The search ends when every score is past one of these.
_ENOUGH, _HOPELESS = 3.5, 10.5


class _Node(NamedTuple):
    stop: Stop
    parent: int
    controls: Sequence[Controls]  # of the try that it came from


@dataclass
class _Group:
    """Goals of which it is enough to get to one: those of a region, a mover, a volume or a prize."""

    goals: list[int] = field(default_factory=list)
    bias: float = 0.0
    mover: int | None = None
    tries: int = 0
    best: tuple[float, int, int, Tactic] | None = None  # the miss, the node, the goal and the tactic


class Explorer:
    def __init__(
        self, workers: Workers, ground: Ground, start: Character, prizes: Sequence[Prize], spacing: int = 3
    ) -> None:
        """`spacing` is how many of the survey's cells apart the moments are kept."""
        self._workers, self._sim, self._ground, self._prizes = workers, workers.sim, ground, prizes
        self._chance, self._range, self._cell = random.Random(0), measure_range(workers.sim), spacing * ground.cell
        self._nodes: list[_Node] = []
        self._feet: Floats = np.empty((256, 3))
        self._keys: set[tuple[int, ...]] = set()
        self._rides: list[int] = []  # nodes on movers that have not been ridden yet
        self._closest: dict[
            int, tuple[float, int, Sequence[Controls], Vec]
        ] = {}  # by prize: gap, node, controls, foot
        self._walks: dict[
            int, tuple[int, int, int]
        ] = {}  # by goal: a node beside it, that node's place, and the tries
        self._nodes_in: dict[int, list[int]] = defaultdict(list)  # by region
        self.leaps: list[Leap] = []
        self.places: set[int] = set()  # on which it has stood
        self.ticks, self.ran_out = 0, False
        self._set_goals()
        standing = start.kcc.grounded and start.carrier not in self._sim.world.movers
        self._keep([_Node(Stop((), 0, start.position, start.save(), standing, None), -1, ())])
        self._closest = {n: (each.gap_seen(start), 0, (), start.position) for n, each in enumerate(prizes)}

    @property
    def visited(self) -> list[Vec]:
        return [node.stop.foot for node in self._nodes]

    def verdict(self, number: int) -> Verdict:
        gap, node, controls, foot = self._closest[number]
        parts = [controls]
        while node > 0:
            stop, parent, controls = self._nodes[node]
            parts.append(controls[: stop.tick])
            node = parent
        return Verdict(gap <= 0, [each for part in reversed(parts) for each in part], max(gap, 0.0), foot)

    def follow(self, controls: Sequence[Controls]) -> None:
        """Take in a route from the start that was found by other means."""
        self._play([(0, -1, Tactic(self._nodes[0].stop.foot, script=tuple(controls)))])

    def run(self, budget: float, effort: float, whole: bool, tell: Progress) -> None:
        """Until every prize is won and, if `whole`, the easy ground is found too; or until `budget`
        ticks are spent.
        """
        while True:
            wanted = any(each[0] > 0 for each in self._closest.values())
            if not wanted and not (
                whole and any(not self._nodes_in.get(n) for n in range(len(self._ground.members)))
            ):
                return
            limit = _HOPELESS + math.log2(effort) if wanted else _ENOUGH
            jobs = [*self._easy_tries()] or [*self._hard_tries(limit)]
            self.ran_out = bool(jobs) and self.ticks >= budget
            if not jobs or self.ran_out:
                return
            self._play(jobs)
            tell(min(1.0, self.ticks / budget))

    def escape(self, regions: Sequence[int], safe: Floats) -> None:
        """Try from each of these regions for the nearest of some places (N, 3), so that a way out
        shows in `leaps`.
        """
        jobs = []
        for region in regions if len(safe) else ():
            nodes = self._nodes_in[region][:: 1 + len(self._nodes_in[region]) // 60]
            costs = self._costs(self._feet[nodes][:, None], safe).round(6)
            order = np.argsort(costs, axis=None, kind="stable")
            for tries in range(_ESCAPES if nodes else 0):
                node, goal = divmod(
                    int(order[min(len(order) - 1, int(self._chance.expovariate(1 / (1 + 4 * tries))))]), len(safe)
                )
                if costs[node, goal] < _FURTHEST:
                    start = self._nodes[nodes[node]].stop.foot
                    jobs.append(
                        (
                            nodes[node],
                            -1,
                            fresh_tactic(
                                self._chance, self._range, self._sim, start, vec(safe[goal].tolist()), tries
                            ),
                        )
                    )
        self._play(jobs)

    def _set_goals(self) -> None:
        sim, ground, size = self._sim, self._ground, self._cell
        world, capsule = sim.world, (sim.settings.radius, sim.settings.height)
        cells: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for place, ((x, y, z), region) in enumerate(zip(ground.feet.tolist(), ground.region.tolist())):
            inside = volumes_on(world, capsule, [(x, y, z)]) if world.volumes else ()
            if not any(body.effect and (body.effect.kill or body.effect.teleport) for body, _ in inside):
                cells[region, int(x // size), int(y // size), int(z // size)].append(place)
        self._goal_of = {place: goal for goal, places in enumerate(cells.values()) for place in places}
        self._members = list(cells.values())
        middles = (ground.feet[places] - ground.feet[places].mean(axis=0) for places in self._members)
        self._place_of = [places[int((off**2).sum(axis=1).argmin())] for places, off in zip(self._members, middles)]
        points = [ground.places[place].foot for place in self._place_of]
        regions: dict[int, _Group] = defaultdict(_Group)
        for goal, key in enumerate(cells):
            regions[key[0]].goals.append(goal)
        for group in regions.values():  # A scrap of ground seldom leads anywhere.
            group.bias = 1.5 / math.sqrt(sum(len(self._members[goal]) for goal in group.goals))
        self._groups = list(regions.values())

        def add(point: Vec, bias: float, mover: int | None = None) -> int:
            self._groups.append(_Group([len(points)], bias, mover))
            points.append(point)
            return len(points) - 1

        lows = ((centre_of(each.box), each) for each in self._prizes)
        self._prize_goals = [
            add((x, each.box[1] - 0.3 * (not each.by_foot) * bool(each.slack), z), -1.5) for (x, _, z), each in lows
        ]
        self._mover_goals = {number: add(top_of(sim, number), 0.5, number) for number in sorted(world.movers)}
        for number, box in sorted(world.volumes.items()):
            if (effect := world.bodies[number].effect) and effect.kind in ("teleport", "launch", "refill"):
                add((centre_of(box)[0], box[1], centre_of(box)[2]), -1.0)
        self._points: Floats = np.array(points, float).reshape(-1, 3)
        self._cost = np.full(len(points), np.inf)  # from the best node; 1 is the edge of the character's range
        self._tries, self._open = np.zeros(len(points)), np.ones(len(points), bool)
        self._group_of = np.zeros(len(points), np.int64)
        for number, group in enumerate(self._groups):
            self._group_of[group.goals] = number
        self._penalty = np.array([group.bias for group in self._groups], float)

    def _costs(self, starts: Floats, goals: Floats) -> Floats:
        reach, way = self._range, goals - starts
        rise = way[..., 1]
        far = np.hypot(way[..., 0], way[..., 2]) / (reach.length + np.clip(-rise, 0, 40) * reach.glide)
        up = np.maximum(rise, 0) / reach.height
        up = np.where(up > 1, 1 + np.log(np.maximum(up, 1)) / 6, up) if reach.uses_walls else up
        return np.asarray(np.hypot(far, up) + np.maximum(-rise, 0) * 0.02)

    def _easy_tries(self) -> Iterator[tuple[int, int, Tactic]]:
        """Walks to the next ground, and rides."""
        for node in self._rides[:_ROUND]:
            stop = self._nodes[node].stop
            motion = self._sim.world.bodies[stop.carrier or 0].motion
            assert motion
            stay = min(motion.delay + (motion.period if motion.start == "always" else motion.legs[0] + 0.1), 90.0)
            yield (
                node,
                -1,
                Tactic(
                    stop.foot,
                    script=(Controls(),)
                    * round(max(stay, min(8.0, 360 / abs(motion.spin or 1e9))) * self._sim.settings.tick_rate),
                ),
            )
        del self._rides[:_ROUND]
        due = [goal for goal, (_, _, tries) in self._walks.items() if tries < _WALKS and self._open[goal]]
        for goal in due[: 2 * _ROUND]:
            node, place, tries = self._walks[goal]
            self._walks[goal] = node, place, tries + 1
            if way := self._way(place, self._place_of[goal]):
                yield node, -1, Tactic(way[-1], way[1:] or way, pace=0.45 if tries else 1.0)
        self._walks = {goal: each for goal, each in self._walks.items() if self._open[goal]}

    def _way(self, start: int, end: int) -> tuple[Vec, ...]:
        came, queue = {start: start}, [start]
        for place in queue:
            if place == end or len(queue) > 600:
                break
            fresh = [
                other for other in sorted(self._ground.walks[place]) if other not in came and other in self._goal_of
            ]
            came.update(dict.fromkeys(fresh, place))
            queue += fresh
        way = [end] if end in came else []
        while way and way[-1] != start:
            way.append(came[way[-1]])
        return tuple(self._ground.places[place].foot for place in reversed(way))

    def _hard_tries(self, limit: float) -> Iterator[tuple[int, int, Tactic]]:
        chance, reach = self._chance, self._range
        own = np.where(
            self._open & (self._cost < _FURTHEST), 2.5 * self._cost**2 + 0.6 * np.log2(1 + self._tries), np.inf
        )
        scores = np.full(len(self._groups), np.inf)
        np.minimum.at(scores, self._group_of, own)
        scores = np.round(scores + self._penalty, 6)
        order = np.argsort(scores, kind="stable")[:_ROUND].tolist()
        chosen = [number for number in order if scores[number] < min(limit, scores[order[0]] + 1.5)]
        for number in chosen * max(1, min(6, _ROUND // 4 // max(len(chosen), 1))):
            group = self._groups[number]
            if group.best and group.tries > 6 and self._open[group.best[2]] and chance.random() < 0.5:
                _, node, goal, tactic = group.best
                yield node, goal, varied(chance, reach, tactic)
                continue
            ranked = [goal for goal in sorted(group.goals, key=own.__getitem__) if own[goal] < math.inf]
            goal = ranked[min(len(ranked) - 1, int(chance.expovariate(1.0)))]
            tries, point = int(self._tries[goal]), self._points[goal]
            costs = np.round(self._costs(self._feet[: len(self._nodes)], self._passing(group, point)), 6)
            rank = min(len(costs) - 1, int(chance.expovariate(1 / (1 + min(tries, 24) / 2))))
            node = int(np.argsort(costs, kind="stable")[rank])
            start, target = self._nodes[node].stop.foot, tuple(point.tolist())
            if goal < len(self._members):  # The nearest of its places is the easiest, and any other makes a change.
                feet = [self._ground.places[place].foot for place in self._members[goal]]
                target = (
                    min(feet, key=lambda foot: math.dist(foot, start))
                    if chance.random() < 0.5
                    else chance.choice(feet)
                )
            tactic = fresh_tactic(chance, reach, self._sim, start, (target[0], target[1], target[2]), tries)
            self._tries[goal] += 1
            if group.mover is not None:
                tactic = tactic._replace(mover=group.mover, wait=-chance.choice((0.01, chance.uniform(0, 1.5))))
            elif tries and self._sim.world.movers and chance.random() < 0.15:
                tactic = tactic._replace(wait=chance.uniform(0, 4))
            yield node, goal, tactic

    def _passing(self, group: _Group, point: Floats) -> Floats:
        """A goal on a mover is wherever on its path is nearest to each node."""
        motion = None if group.mover is None else self._sim.world.bodies[group.mover].motion
        if not motion or motion.start != "always":
            return point
        stops, feet = point + np.array([(0.0, 0.0, 0.0), *motion.path]), self._feet[: len(self._nodes)]
        return np.asarray(stops[((feet[:, None] - stops) ** 2).sum(axis=2).argmin(axis=1)])

    def _play(self, jobs: list[tuple[int, int, Tactic]]) -> None:
        prizes = tuple((n, each) for n, each in enumerate(self._prizes) if self._closest[n][0] > 0)
        tries = [Try(self._nodes[node].stop.state, tactic, prizes, self._cell) for node, _, tactic in jobs]
        fresh: list[_Node] = []
        for (node, goal, tactic), tried in zip(jobs, self._workers.map(play, tries)):
            self.ticks += len(tried.controls) + _OVERHEAD
            self.leaps += tried.leaps
            for stop in (stop for stop in tried.stops if stop.key not in self._keys):
                self._keys.add(stop.key)
                fresh.append(_Node(stop, node, tried.controls))
            for number, (gap, tick, foot) in tried.gaps.items():
                if gap < self._closest[number][0] > 0:
                    self._closest[number] = gap, node, tried.controls[:tick], foot
            for stop in tried.stops[-1:] if tactic.way else ():
                self._stand(stop, None)
            if goal >= 0:
                self._learn(node, goal, tactic, tried)
        self._keep(fresh)
        self._open[[goal for n, goal in enumerate(self._prize_goals) if self._closest[n][0] <= 0]] = False

    def _learn(self, node: int, goal: int, tactic: Tactic, tried: Tried) -> None:
        number = int(self._group_of[goal])
        group = self._groups[number]
        blind = not tried.controls and tried.miss == math.inf
        group.tries += not blind
        self._tries[goal] += 1 + self._tries[goal] * 0.3 if blind else 0
        # A miss is from the goal itself, or a goal that has been shifted would flatter its own tries.
        miss = tried.miss + 0.3 * math.dist(tactic.goal, self._points[goal]) * (goal >= len(self._members))
        if miss < (group.best[0] if group.best and self._open[group.best[2]] else math.inf):
            group.best = miss, node, goal, tactic
        self._penalty[number] = group.bias + 0.55 * math.log2(1 + group.tries)
        if (
            goal >= len(self._members)
            and goal not in self._prize_goals
            and group.mover is None
            and tried.miss < 0.6
        ):
            group.bias += 1.0  # It got into the volume.

    def _keep(self, fresh: list[_Node]) -> None:
        first = len(self._nodes)
        self._nodes += fresh
        while len(self._nodes) > len(self._feet):
            self._feet = np.concatenate((self._feet, self._feet))
        for number, node in enumerate(fresh, first):
            self._feet[number] = node.stop.foot
            self._stand(node.stop, number)
            carrier = node.stop.carrier
            if carrier is not None and node.stop.key[3] == 1 and self._open[self._mover_goals[carrier]]:
                self._open[self._mover_goals[carrier]] = False
                self._rides.append(number)
        goals = np.flatnonzero(self._open)
        for at in range(first, len(self._nodes), 64):
            feet = self._feet[at : min(at + 64, len(self._nodes)), None]
            self._cost[goals] = np.minimum(self._cost[goals], self._costs(feet, self._points[goals]).min(axis=0))
        for goal in (goal for goal in self._mover_goals.values() if fresh and self._open[goal]):
            point = self._passing(self._groups[self._group_of[goal]], self._points[goal])
            self._cost[goal] = self._costs(self._feet[: len(self._nodes)], point).min()

    def _stand(self, stop: Stop, node: int | None) -> None:
        """Note the ground that it stands on, and what can be walked to from there."""
        ground, settings = self._ground, self._sim.settings
        near = ground.near(stop.foot, ground.cell + settings.radius / 2) if stop.standing else []
        near = [
            place
            for place in near
            if abs(ground.places[place].foot[1] - stop.foot[1]) < max(settings.radius, ground.cell)
        ]
        goal = self._goal_of.get(near[0]) if near else None
        if goal is None:
            return
        self.places.add(near[0])
        self._nodes_in[int(ground.region[near[0]])] += [] if node is None else [node]
        was_open, self._open[goal] = self._open[goal], False
        group = self._groups[self._group_of[goal]]
        if was_open and group.bias < 3:
            group.bias = self._penalty[self._group_of[goal]] = 3.0  # The rest of a region is best walked to.
        source = node if node is not None else self._nearest(stop.foot) if was_open else None
        for other in sorted(
            {self._goal_of.get(each, goal) for place in self._members[goal] for each in ground.walks[place]}
        ):
            if source is not None and self._open[other] and (was_open or other not in self._walks):
                self._walks[other] = source, near[0], 0

    def _nearest(self, foot: Vec) -> int:
        return int(((self._feet[: len(self._nodes)] - foot) ** 2).sum(axis=1).round(9).argmin())
