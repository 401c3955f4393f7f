"""Plays plans from the spawn, with the movers' real timing. What fails in play is left out of the next plan."""

import math
from collections.abc import Callable, Collection, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions import Leap, Spot, Walk
from sandbox.analysis.reach.aiming import stroll
from sandbox.analysis.reach.attempts import Attempt, attempt
from sandbox.analysis.reach.decks import cycle_of
from sandbox.analysis.reach.graph import SPAWN, Link, Node, Way
from sandbox.analysis.reach.planning import Hop, Plan, Vertex
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.rollout import Flight, play
from sandbox.analysis.reach.search import Search
from sandbox.analysis.reach.walking import await_cue, halt, wait, walk
from sandbox.geometry.vec import Vec, around, bounds_of, dot, grown, horizontal, norm, raised, sub, touching, unit
from sandbox.player.data import Controls
from sandbox.sim.character import CharacterState

_Pilot = Generator[Controls, None, bool] | Iterator[Controls]


@dataclass(eq=False)
class Moment:
    """A point on a route. Routes that begin alike share their moments."""

    before: "Moment | None"
    controls: list[Controls]  # since the one before
    state: CharacterState
    steps: list[Step]  # likewise
    tick: int = 0
    touch: int | None = None  # the ticks from the spawn to the target, if it was touched before the end
    onward: dict[Hashable, "Moment | None"] = field(default_factory=dict)

    def history(self) -> list["Moment"]:
        found = [self]
        while found[-1].before:
            found.append(found[-1].before)
        return found[::-1]

    @property
    def position(self) -> Vec:
        return self.state.kcc.position


class Router:
    def __init__(self, search: Search, seed: int) -> None:
        self._search, self._grid, self._seed = search, search.grid, seed
        self._me = search.sim.character("pilot", search.sim.spawn)
        self.root = Moment(None, [], search.origins[SPAWN], [])
        self._links = [*search.graph, *search.graph.reserve]
        self._all = list(self._links)  # which keeps their ids in use
        self._cuts: set[tuple[int, int]] = set()
        self._failed: set[int] = set()  # the ids of links
        self._plans: dict[tuple[float, bool], Plan] = {}
        self._stale = False
        self.failures: list[Link] = []  # links that did not work where a route came to them

    def take_new_links(self) -> None:
        known = set(map(id, self._all))
        fresh = [link for link in (*self._search.graph, *self._search.graph.reserve) if id(link) not in known]
        self._links, self._all, self._plans = self._links + fresh, self._all + fresh, {}

    def routes(self, goals: Sequence[Collection[Vertex]], on_each: Callable[[int], object]) -> list[Moment | None]:
        """To the nearest of each set of goals: the easiest route that is survived, or else one that is not."""
        found: dict[int, Moment | None] = {}
        for _ in range(config.REPLANS):
            for number, own in enumerate(goals):
                if number not in found:
                    hops = self._plan(own)
                    if hops is None or (end := self._follow(hops)):
                        found[number] = None if hops is None else end
                        on_each(len(found))
            if not self._stale:
                break
            self._plans, self._stale = {}, False
            self._links = [link for link in self._links if id(link) not in self._failed]
        self.failures += [each for each in self._links if each.way and (each.start, each.start) in self._cuts]
        self._links = [each for each in self._links if (each.start, each.start) not in self._cuts]
        return [found.get(number) for number in range(len(goals))]

    def _plan(self, goals: Collection[Vertex]) -> list[Hop] | None:
        first = next(iter(goals))
        best = self._search.ease.get(first if isinstance(first, Node) else Node("ground", self._grid.region[first]))
        if best is None:
            return None
        # If the easiest way has failed in play, each grade below it is tried in turn.
        eases = [best, *(least for _, least in config.GRADES if least < best)]
        for key in [*((ease, True) for ease in eases), (0.0, False)]:
            if key not in self._plans:
                links = (each for each in self._links if each.ease >= key[0] and (each.survives or not key[1]))
                self._plans[key] = Plan(self._grid, self._me.kcc.settings, links, self._cuts)
            if (hops := self._plans[key].to(goals)) is not None:
                return hops
        return None

    def _follow(self, hops: Sequence[Hop]) -> Moment | None:
        at: Moment | None = self.root
        path: list[int] = []
        for hop in (*hops, None):
            if isinstance(hop, int):
                path.append(hop)
                continue
            assert at
            if not (at := self._walk_path(at, path)) or hop is None:
                return at
            before, at = at, self._cached(at, id(hop.way.leap) if hop.way else hop, partial(self._take, at, hop))
            windows = [
                step.window for each in (at.history()[len(before.history()) :] if at else ()) for step in each.steps
            ]
            harder = min((each for each in windows if each is not None and each < hop.ease), default=None)
            if not at or (harder and hop.way):
                # One that is harder from here than it was alone stays, but with its true window.
                if at and hop.way and id(hop) not in self._failed:
                    self._links.append(hop._replace(way=hop.way._replace(window=harder)))
                    self._all.append(self._links[-1])
                self.failures += [hop] * (not at)
                self._failed.add(id(hop))
                self._stale = True
                return None
            path = [] if hop.end is None else [hop.end]
        return at

    @staticmethod
    def _cached(at: Moment, key: Hashable, make: Callable[[], Moment | None]) -> Moment | None:
        if key not in at.onward:
            at.onward[key] = make()
        return at.onward[key]

    def _act(self, at: Moment, action: str, pilot: Callable[[], _Pilot]) -> Moment | None:
        me, controls = self._me, []
        me.restore(at.state)
        steps = pilot()
        while True:
            try:
                controls.append(next(steps))
            except StopIteration as stop:
                if stop.value is False or me.respawned or me.event:
                    return None
                step = Step(action, at.position, me.position, at.tick, None)
                return Moment(at, controls, me.save(), [step], at.tick + len(controls)) if controls else at
            me.tick(controls[-1])

    def _walk(self, at: Moment, action: Walk) -> Moment | None:
        return self._cached(at, action, lambda: self._act(at, "walk", lambda: walk(self._me, action)))

    def _walk_path(self, at: Moment, path: Sequence[int]) -> Moment | None:
        """In straight legs. Where one fails, it goes back a leg and takes the places one by one."""
        grid, turns = self._grid, self._grid.straightened(path) if path else []
        feet, behind = [grid.places[each].foot for each in path], [(at, 0)]
        for number, turn in enumerate(turns):
            onward = turns[number + 1 : number + 2]
            here, ahead = (
                unit(horizontal(sub(b, a)))
                for a, b in ((at.position, feet[turn]), (feet[turn], feet[(onward or [turn])[0]]))
            )
            if not number and onward and not grid.is_brink(path[0]):
                continue
            sharp = grid.is_brink(path[turn]) and dot(here, ahead) < 0.5 and self._me.kcc.settings.has_momentum
            done = self._walk(at, Walk(Spot(feet[turn]), sharp))
            for start, first in reversed(behind[-2:]) if not done else ():
                if done := done or self._with_care(start, feet[first : turn + 1]):
                    break
            if not done:
                self._cut(behind[-1][0], path[behind[-1][1] : turn + 1])
                return None
            at = done
            behind.append((at, turn))
        return at

    def _with_care(self, at: Moment, feet: Sequence[Vec]) -> Moment | None:
        def stepwise(start: Moment) -> Moment | None:
            done: Moment | None = start
            for foot in feet:
                done = done and self._walk(done, Walk(Spot(foot)))
            return done

        def straight(start: Moment) -> Moment | None:
            return self._walk(start, Walk(Spot(feet[-1]), False))

        key = "with care", *feet
        return self._cached(at, key, lambda: stepwise(at) or self._timed(at, [at.position, *feet], straight))

    def _cut(self, at: Moment, path: Sequence[int]) -> None:
        """Leave out the first of these walks that fails. If that place has failed before, leave it out too."""
        done: Moment | None = at
        for before, place in zip((path[0], *path), path):
            if (
                not (done := done and self._walk(done, Walk(Spot(self._grid.places[place].foot))))
                or place == path[-1]
            ):
                again = before == place or any(b == place and a != before for a, b in self._cuts)
                self._cuts |= {(before, place), *[(place, place)] * again}
                self._cuts |= {(each, each) for each in self._under_movers(self._grid.places[place].foot)}
                self._stale = True
                return

    def _under_movers(self, foot: Vec) -> Iterator[int]:
        """The places that are covered by the movers beside this one, as the latest action left those."""
        kcc, feet = self._me.kcc, self._grid.feet
        radius, height = kcc.space.size
        for number in kcc.world.movers.touching(around(foot, height)):
            x0, y0, z0, x1, y1, z1 = box = grown(kcc.poses.pose(number).bounds, radius)
            if touching(box, (*foot, *raised(foot, height))) and not kcc.poses.has_moved(number):
                low, high = (x0, y0 + radius - height, z0), (x1, y1 - radius - kcc.settings.step_height, z1)
                yield from np.flatnonzero(((feet > low) & (feet < high)).all(axis=1)).tolist()

    def _timed(self, at: Moment, path: Sequence[Vec], go: Callable[[Moment], Moment | None]) -> Moment | None:
        """If movers may be in the way, it waits for the middle of the first span of time in which `go` works."""
        me, worked = self._me, list[tuple[Moment, Moment]]()
        world = me.kcc.world
        near = [
            world.bodies[each] for each in world.movers.touching(grown(bounds_of(path), me.kcc.settings.radius))
        ]
        cycles = [cycle_of(each) for each in near if each.motion and each.motion.start != "near"]
        step = max(config.WAIT_STEP, min(max(cycles, default=0), config.LONGEST_WAIT) / config.MOST_WAITS)
        waiting = self._act(at, "walk", lambda: halt(me)) if cycles else None
        for _ in range(math.ceil(min(max(cycles, default=0), config.LONGEST_WAIT) / step) + 1):
            if not waiting or (len(worked) - 1) * step > 2 * config.EASY:
                break
            if done := go(waiting):
                worked.append((waiting, done))
            elif worked:
                break
            waiting = self._act(waiting, "wait", lambda: wait(me, step))
        if not worked:
            return None
        start, done = worked[len(worked) // 2]
        first = next(each for each in (*done.history()[len(start.history()) :], done) if each.steps)
        window = min((len(worked) - 1) * step + me.kcc.settings.dt, first.steps[0].window or math.inf)
        first.steps[0] = replace(first.steps[0], window=window)
        return done

    def _take(self, at: Moment, link: Link) -> Moment | None:
        way = link.way
        if not way:
            return self._finish_walk(at, link)
        ready = self.get_ready(at, way.leap) or (
            way.crossing.start
            and (there := self._walk(at, Walk(Spot(way.crossing.start.foot, way.crossing.start.mover))))
            and self.get_ready(there, way.leap)
        )
        if not ready:
            return None
        if done := self._leap(ready, way):
            return done
        if way.leap.start:
            return self._timed(ready, [ready.position, *way.path], lambda start: self._leap(start, way))
        # It came through the volume differently this time, so the leap is worked out afresh.
        for depth in range(2):
            crossing = way.crossing._replace(leap=None) if way.crossing.goal else way.crossing
            found = attempt(self._search.sim, Attempt((crossing,), depth, self._seed, origin=ready.state)).way
            if found and found.survives >= way.survives and (done := self._leap(ready, found)):
                return done
        return None

    def get_ready(self, at: Moment, leap: Leap) -> Moment | None:
        """Walk to a leap's start, face its way, and wait for its cue."""
        me, start = self._me, leap.start
        if not start:
            return at
        done = self._walk(at, Walk(start))
        action = "walk" if not (leap.cue or leap.dwell) else "wait" if start.mover is None else "ride"
        return done and self._act(done, action, lambda: await_cue(me, leap))

    def approach(self, at: Moment, point: Vec) -> Moment:
        """Straight on toward a point, for as far as the ground between the places goes."""
        self._me.restore(at.state)
        offset = horizontal(sub(point, at.position))
        end = stroll(self._me, at.position, unit(offset), min(norm(offset), 2 * self._grid.cell))[-1]
        return self._walk(at, Walk(Spot(end))) or at

    def come_to_rest(self, at: Moment) -> Moment | None:
        return self._act(at, "rest", lambda: halt(self._me)) or (None if at.state.kcc.floor else at)

    def _finish_walk(self, at: Moment, link: Link) -> Moment | None:
        """On to the middle of a target, or as near as the place that touches it."""
        target, me = self._search.targets[link.target.number], self._me
        assert link.start is not None
        foot = self._grid.places[link.start].foot
        x, _, z = target.aim_from(foot)
        for point in ((x, foot[1], z), foot)[math.hypot(x - foot[0], z - foot[2]) > self._grid.cell :]:
            if done := self._walk(at, Walk(Spot(point))):
                me.restore(done.state)
                if target.gap_from(me) <= 0:
                    return done
        return None

    def fly(self, at: Moment, leap: Leap, window: float | None = None) -> tuple[Moment, Flight]:
        me = self._me
        me.restore(at.state)
        flight = play(me, leap)
        first = "jump" if flight.pressed else "climb" if leap.hold else "walk" if flight.takeoff is None else "drop"
        # The run-up is told as a walk.
        leaves = min(flight.pressed[:1] + [flight.takeoff or 0] * (first == "drop"), default=0) if leap.start else 0
        starts = [
            *[(0, "walk")] * bool(leaves),
            (leaves, "fly" if first == "drop" and not leap.start and at.before else first),
        ]
        starts += [
            (tick, "drop" if name == "let go" else name)
            for tick, name in flight.phases
            if name in ("shimmy", "climb", "let go")
        ]
        ends = [*(tick for tick, _ in starts[1:]), len(flight.path) - 1]
        steps = [
            Step(name, flight.path[tick], flight.path[end], at.tick + tick, window if tick == leaves else None)
            for (tick, name), end in zip(starts, ends)
        ]
        touch = None if flight.touch is None else at.tick + flight.touch + 1
        return Moment(at, flight.controls, me.save(), steps, at.tick + len(flight.controls), touch), flight

    def _leap(self, at: Moment, way: Way) -> Moment | None:
        done, flight = self.fly(at, way.leap, way.window)
        if flight.arrived and flight.rest and flight.takeoff is not None and not way.leap.via:
            return self._act(done, "rest", lambda: wait(self._me, config.PAUSE))
        return done if flight.arrived else None
