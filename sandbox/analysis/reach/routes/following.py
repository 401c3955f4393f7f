"""Plays a plan, with the real timing of the movers and the flags, and notes what fails."""

import math
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import stroll
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.actions.rollout import Flight, play
from sandbox.analysis.reach.actions.walking import await_cue, halt, is_at_ease, is_swimming, wait, walk
from sandbox.analysis.reach.logic.gates import FREE, OPEN, Gate, Need, gate_of, is_deck, is_met
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.routes.hurrying import falls_within, hurried
from sandbox.analysis.reach.routes.planning import Hop, Vertex
from sandbox.analysis.reach.search.attempts import Attempt, attempt
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Link, Node, ProvenLeap
from sandbox.analysis.reach.search.pools import nearest_in_span
from sandbox.analysis.reach.survey.platforms import cycle_of
from sandbox.geometry.vec import (
    Vec,
    around,
    bounds_of,
    dot,
    grown,
    horizontal,
    lerp,
    norm,
    raised,
    sub,
    touching,
    unit,
)
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import LogicState
from sandbox.physics.logic_step import trip_key
from sandbox.player.data import Controls
from sandbox.sim.character import CharacterState

_Pilot = Generator[Controls, None, bool] | Iterator[Controls]


@dataclass(eq=False)
class RouteState:
    """A point on a route. Routes that begin alike share their moments."""

    before: "RouteState | None"
    controls: list[Controls]  # since the one before
    state: CharacterState
    steps: list[Step]  # likewise
    tick: int = 0
    touch: int | None = None  # the ticks from the spawn to the target, if it was touched before the end
    died: bool = False
    link: Link | None = None  # that ends here
    onward: dict[Hashable, "RouteState | None"] = field(default_factory=dict)
    mishaps: dict[Hashable, "RouteState"] = field(default_factory=dict)  # where each walk that failed ended

    def history(self) -> list["RouteState"]:
        found = [self]
        while found[-1].before:
            found.append(found[-1].before)
        return found[::-1]

    @property
    def position(self) -> Vec:
        return self.state.kcc.position

    @property
    def logic(self) -> LogicState:
        assert self.state.poses
        return self.state.poses.logic


class Overtaken(Exception):
    """The flags have changed, so that the rest of a plan no longer holds."""

    def __init__(self, at: RouteState, ahead: Node) -> None:
        self.at, self.ahead = at, ahead  # with the first node that it can no longer enter


class Follower:
    def __init__(self, search: Search, seed: int) -> None:
        self._search, self._grid, self._seed = search, search.grid, seed
        self._me = search.sim.character("pilot", search.sim.spawn)
        self.cuts: set[tuple[int, int]] = set()  # walks that failed
        self.failures: list[Link] = []  # links that did not work where a route came to them
        self.harder: list[tuple[Link, float]] = []  # and those that had a narrower window there
        self.avoided: set[int] = set()  # places that a straight walk does not cut across
        self._ahead: list[tuple[Need, Node, Vec]] = []  # what the rest of the plan needs, to get where
        self._mishap: RouteState | None = None
        self._straightened = cache(search.grid.straightened)  # Routes share their beginnings.

    def needs_of(self, hops: Sequence[Hop], start: Vertex) -> list[Need]:
        found, at = [], start
        for hop in hops:
            if isinstance(hop, int):
                found.append(self._grid.walk_needs.get((at, hop), FREE) if isinstance(at, int) else FREE)
                at = hop
            else:
                found.append(hop.need)
                at = hop.target if hop.end is None else hop.end
        return found

    def follow(self, at: RouteState, hops: Sequence[Hop], start: Vertex) -> RouteState | None:
        """Raises Overtaken."""
        try:
            return self._follow(at, hops, start)
        finally:
            self._ahead = []

    def _follow(self, at: RouteState, hops: Sequence[Hop], start: Vertex) -> RouteState | None:
        grid, gates, needs = self._grid, self._search.gates, self.needs_of(hops, start)
        flags, timed = gates.expected(at.logic, trodden=False)
        last = max(
            (n for n, need in enumerate(needs) if is_met(need, flags) > is_met(need, flags - timed)), default=None
        )
        ahead = [
            (
                number,
                (need, Node("ground", grid.region[hop]), grid.places[hop].foot)
                if isinstance(hop, int)
                else (need, hop.target, hop.way.path[-1] if hop.way else at.position),
            )
            for number, (hop, need) in enumerate(zip(hops, needs))
            if need
        ]
        done: RouteState | None = at
        path, first = [start] if isinstance(start, int) else [], 0
        for number, (hop, need) in enumerate(zip(hops, needs)):
            assert done
            self._ahead = [each for n, each in ahead if n >= first]
            coming = gates.expected(done.logic, trodden=False)[0] if need else flags
            need = frozenset((gate, wanted) for gate, wanted in need if gate.holds(coming) == wanted)
            if need and not self._is_ready(done.state, need):
                feet = [
                    grid.places[each].foot
                    for each in (*path[-1:], *hops[number : number + 3])
                    if isinstance(each, int)
                ]
                if not (done := self._walk_path(done, path)) or not (
                    done := self._await(done, need, feet * isinstance(hop, int))
                ):
                    return None
                path, first = path[-1:], number
            if isinstance(hop, int):
                path.append(hop)
            else:
                done, path, first = self._cross(done, path, hop), [] if hop.end is None else [hop.end], number + 1
            if done and number == last and (done := self._walk_path(done, path)):
                path, first = path[-1:], number + 1
                self._note_time_left(done)
            if not done:
                return None
        assert done
        self._ahead = [each for n, each in ahead if n >= first]
        return self._walk_path(done, path if hops else [])

    def _cross(self, at: RouteState, path: Sequence[int], link: Link) -> RouteState | None:
        hurries = self._is_on_crumbling(at)
        done = self._cached(at, ("hurry", id(link)), partial(self._hurry, at, link)) if hurries else None
        if not done:
            if hurries and falls_within(self._me, at.state, config.RUN_UP):
                self.failures.append(link)
                return None
            if not (ready := self._walk_path(at, path, stops=not link.way)):
                return None
            at = ready
            if not (
                done := self._cached(at, id(link.way.leap) if link.way else link, partial(self._take, at, link))
            ):
                self._watch(at)
                self.failures.append(link)
                return None
        done.link = done.link or link
        windows = (step.window for each in done.history()[len(at.history()) :] for step in each.steps)
        if link.way and (harder := min((each for each in windows if each and each < link.ease), default=None)):
            self.harder.append((link, harder))
            return None
        return done

    # Flags

    def _watch(self, at: RouteState) -> None:
        """For after a failure.

        Until then a plan goes on, since the player may outrun a door that has begun to shut.
        """
        flags = self._search.gates.expected(at.logic, trodden=False)[0] if self._ahead else frozenset()
        if broken := [each for each in self._ahead if not is_met(each[0], flags)]:
            raise Overtaken(at, min(broken, key=lambda each: math.dist(each[2], at.position))[1])

    def _is_ready(self, state: CharacterState, need: Need) -> bool:
        """Whether its gates stand as it needs them to, with their bodies at rest."""
        assert state.poses
        time = state.poses.time
        trips = state.poses.trips
        logic = state.poses.logic
        bodies = [body for gate, _ in need for body in self._search.gates.bodies.get(gate, ())]
        moving = (body.motion and body.motion.rests_from(trips.get(trip_key(body))) > time for body in bodies)
        return is_met(need, self._search.gates.present(logic)) and not any(moving)

    def _await(self, at: RouteState, need: Need, feet: Sequence[Vec]) -> RouteState | None:
        """A door that is opening need only be out of the way of these feet."""
        me, points = self._me, [*feet, *map(lerp, feet, feet[1:], [0.5] * len(feet))]

        def pilot() -> Generator[Controls, None, bool]:
            for _ in range(round(config.LONGEST_WAIT / config.WAIT_STEP)):
                passable = points and not any(wanted for _, wanted in need) and is_met(need, me.flags)
                if self._is_ready(me.save(), need) or (
                    passable and all(me.kcc.space.fits(each, OVERLAP) for each in points)
                ):
                    return True
                if not is_met(need, self._search.gates.expected(me.kcc.poses.state.logic, trodden=False)[0]):
                    return True
                yield from halt(me)
                yield from wait(me, config.WAIT_STEP)
            return False

        return self._cached(at, (need, tuple(feet)), lambda: self._act(at, "wait", pilot))

    def is_settling(self, at: RouteState) -> bool:
        """Whether a switch has yet to have its whole effect."""
        return not self._is_ready(at.state, self._once_settled(at, self._search.gates.bodies))

    def _once_settled(self, at: RouteState, gates: Iterable[Gate]) -> Need:
        """How these gates will stand when the flags have had their whole effect."""
        flags = self._search.gates.expected(at.logic, trodden=False)[0]
        return frozenset((gate, gate.holds(flags)) for gate in gates)

    def settle(self, at: RouteState, need: Need, timers: bool) -> RouteState | None:
        """Stand until the ground, whose need this is, has come to rest, and perhaps until timed flags are off."""
        me, gates = self._me, self._search.gates

        def pilot() -> Generator[Controls, None, bool]:
            for _ in range(round(5 * config.LONGEST_WAIT / config.WAIT_STEP)):
                flags, timed = gates.expected(me.kcc.poses.state.logic, trodden=False)
                final = frozenset((gate, gate.holds(flags)) for gate, _ in need)
                if is_at_ease(me) and self._is_ready(me.save(), final) and not (timers and timed):
                    return True
                yield from wait(me, config.WAIT_STEP)
            return False

        return self._cached(at, (need, timers), lambda: self._act(at, "ride" if need else "wait", pilot))

    @staticmethod
    def _note_time_left(at: RouteState) -> None:
        """The seconds that a timed flag still has are the window of the step that raced it."""
        assert at.state.poses
        left = min(at.logic.timers.values(), default=math.inf) - at.state.poses.time
        if at.steps and left < min(config.LONGEST_WINDOW, at.steps[-1].window or math.inf):
            at.steps[-1] = replace(at.steps[-1], window=max(left, 0.0))

    def _is_on_crumbling(self, at: RouteState) -> bool:
        floor = at.state.kcc.floor
        return bool(floor and self._search.sim.world.bodies[floor.body].crumble)

    def _hurry(self, at: RouteState, link: Link) -> RouteState | None:
        """A marker on ground that crumbles is taken in a leap to wherever that ground leads."""
        search, me = self._search, self._me
        if link.way:
            leaps = [link.way.leap] * (math.dist(at.position, link.way.path[0]) <= config.NEARBY)
        elif link.target.kind == "target" and falls_within(me, at.state, config.RUN_UP):
            exits = (each.way.leap for each in search.graph if each.way and each.source == link.source)
            leaps = [each._replace(via=search.targets[link.target.number]) for each in exits if each.landing]
        else:
            return None
        for leap in (each for each in leaps if not each.cue):
            if found := hurried(me, at.state, leap, envelope_of(search.sim.settings, search.sim.moves)):
                done, flight = self.fly(at, *found)
                rests = flight.rest and not (leap.via or self._is_on_crumbling(done))
                return self._act(done, "rest", lambda: wait(me, config.PAUSE)) if rests else done
        return None

    # Walks and leaps

    @staticmethod
    def _cached(at: RouteState, key: Hashable, make: Callable[[], RouteState | None]) -> RouteState | None:
        if key not in at.onward:
            at.onward[key] = make()
        return at.onward[key]

    def _act(self, at: RouteState, action: str, pilot: Callable[[], _Pilot]) -> RouteState | None:
        me, controls = self._me, []
        me.restore(at.state)
        steps = pilot()
        while True:
            try:
                controls.append(next(steps))
            except StopIteration as stop:
                step = Step(
                    "swim" if action == "walk" and is_swimming(me) else action,
                    at.position,
                    me.position,
                    at.tick,
                    None,
                )
                end = RouteState(at, controls, me.save(), [step], at.tick + len(controls)) if controls else at
                end.died, self._mishap = end.died or me.respawned, end
                return None if stop.value is False or me.respawned or me.event else end
            me.tick(controls[-1])

    def _walk(self, at: RouteState, action: Walk) -> RouteState | None:
        if action not in at.onward:
            at.onward[action] = self._act(at, "walk", lambda: walk(self._me, action))
            at.mishaps.update({action: self._mishap} if self._mishap and not at.onward[action] else {})
        if not at.onward[action]:
            self._watch(at.mishaps[action])
        return at.onward[action]

    def _walk_path(self, at: RouteState, path: Sequence[int], stops: bool = False) -> RouteState | None:
        """In straight legs. Where one fails, it goes back a leg and takes the places one by one."""
        grid, turns = self._grid, self._straightened(tuple(path), frozenset(self.avoided)) if path else []
        feet, behind = [grid.places[each].foot for each in path], [(at, 0)]
        for number, turn in enumerate(turns):
            onward = turns[number + 1 : number + 2]
            here, ahead = (
                unit(horizontal(sub(b, a)))
                for a, b in ((at.position, feet[turn]), (feet[turn], feet[(onward or [turn])[0]]))
            )
            if not number and onward and not grid.is_brink(path[0]):
                continue
            sharp = (stops and not onward) or (grid.is_brink(path[turn]) and dot(here, ahead) < 0.5)
            sharp = sharp and self._me.kcc.settings.has_momentum
            sharp = sharp and not (grid.places[path[turn]].span or (self._is_on_crumbling(at) and not onward))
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

    def _with_care(self, at: RouteState, feet: Sequence[Vec]) -> RouteState | None:
        def stepwise(start: RouteState) -> RouteState | None:
            done: RouteState | None = start
            for foot in feet:
                done = done and self._walk(done, Walk(Spot(foot)))
            return done

        def straight(start: RouteState) -> RouteState | None:
            return self._walk(start, Walk(Spot(feet[-1]), False))

        def after_slow_doors() -> RouteState | None:
            need = self._once_settled(at, self._doors_near(path))
            waited = None if self._is_ready(at.state, need) else self._await(at, need, [])
            return waited and (straight(waited) or stepwise(waited))

        key, path = ("with care", *feet), [at.position, *feet]
        return self._cached(at, key, lambda: stepwise(at) or after_slow_doors() or self._timed(at, path, straight))

    def _doors_near(self, path: Sequence[Vec]) -> set[Gate]:
        """The gates of the fixtures that ever come near a path."""
        world = self._me.kcc.world
        near = world.movers.touching(grown(bounds_of(path), self._me.kcc.settings.height))
        return {gate_of(world.bodies[each]) for each in near if not is_deck(world.bodies[each])} - {OPEN}

    def _cut(self, at: RouteState, path: Sequence[int]) -> None:
        """Leave out the first of these walks that fails. If that place has failed before, leave it out too."""
        done: RouteState | None = at
        for before, place in zip((path[0], *path), path):
            if (
                not (done := done and self._walk(done, Walk(Spot(self._grid.places[place].foot))))
                or place == path[-1]
            ):
                again = before == place or any(b == place and a != before for a, b in self.cuts)
                self.cuts |= {(before, place), *[(place, place)] * again}
                self.cuts |= {(each, each) for each in self._under_movers(self._grid.places[place].foot)}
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

    def _timed(
        self, at: RouteState, path: Sequence[Vec], go: Callable[[RouteState], RouteState | None]
    ) -> RouteState | None:
        """If movers may be in the way, it waits for the middle of the first span of time in which `go` works."""
        me, worked = self._me, list[tuple[RouteState, RouteState]]()
        world = me.kcc.world
        near = [
            world.bodies[each] for each in world.movers.touching(grown(bounds_of(path), me.kcc.settings.radius))
        ]
        cycles = [cycle_of(each) for each in near if is_deck(each) and each.motion and each.motion.start != "near"]
        cycles += [
            each.crumble.after + each.crumble.back + config.EASY
            for each in near
            if each.crumble and each.crumble.back
        ]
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

    def _take(self, at: RouteState, link: Link) -> RouteState | None:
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

    def get_ready(self, at: RouteState, leap: Leap) -> RouteState | None:
        """Walk to a leap's start, face its way, and wait for its cue."""
        me, start = self._me, leap.start
        if not start:
            return at
        done = self._walk(at, Walk(start))
        action = "walk" if not (leap.cue or leap.dwell) else "wait" if start.mover is None else "ride"
        return done and self._act(done, action, lambda: await_cue(me, leap))

    def approach(self, at: RouteState, point: Vec) -> RouteState:
        """Straight on toward a point, for as far as the ground between the places goes."""
        self._me.restore(at.state)
        offset = horizontal(sub(point, at.position))
        end = stroll(self._me, at.position, unit(offset), min(norm(offset), 2 * self._grid.cell))[-1]
        return self._walk(at, Walk(Spot(end))) or at

    def come_to_rest(self, at: RouteState) -> RouteState | None:
        return self._act(at, "rest", lambda: halt(self._me)) or (None if at.state.kcc.floor else at)

    def _finish_walk(self, at: RouteState, link: Link) -> RouteState | None:
        """On to the middle of a target, or as near as the place that touches it."""
        target, me = self._search.targets[link.target.number], self._me
        assert link.start is not None
        foot = nearest_in_span(self._grid.places[link.start], target, me.kcc.settings)
        x, _, z = target.aim_from(foot)
        for point in ((x, foot[1], z), foot)[math.hypot(x - foot[0], z - foot[2]) > self._grid.cell :]:
            if done := self._walk(at, Walk(Spot(point))):
                me.restore(done.state)
                if target.gap_from(me, me.position) <= 0:
                    need = self._search.need_of(link.target)
                    return self._await(done, need, ()) if need else done
        return None

    def fly(self, at: RouteState, leap: Leap, window: float | None = None) -> tuple[RouteState, Flight]:
        me = self._me
        me.restore(at.state)
        flight = play(me, leap)
        first = (
            "swim"
            if leap.swims
            else "jump"
            if flight.pressed
            else "climb"
            if leap.hold
            else "walk"
            if flight.takeoff is None
            else "drop"
        )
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
        return RouteState(at, flight.controls, me.save(), steps, at.tick + len(flight.controls), touch), flight

    def _leap(self, at: RouteState, way: ProvenLeap) -> RouteState | None:
        done, flight = self.fly(at, way.leap, way.window)
        if (
            flight.arrived
            and flight.rest
            and flight.takeoff is not None
            and not (way.leap.via or self._is_on_crumbling(done))
        ):
            return self._act(done, "rest", lambda: wait(self._me, config.PAUSE))
        return done if flight.arrived else None
