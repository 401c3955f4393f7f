"""What the flags do to the ground.

A fixture is a body at one of the places where the flags leave it at rest, and its gate says when it is there. A
walk or a leap needs some gates to hold and others not to, so it is proved once for all the flags that agree on
those.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, bounds_of, grown, raised, scale, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.physics.body import Body
from sandbox.physics.bounds_index import BoundsIndex
from sandbox.physics.logic import ALWAYS, Condition, Flags, LogicState, Signal
from sandbox.physics.logic_step import crumble_key, powered_trips
from sandbox.physics.mover_poses import MoverPoses, MoverState, Pose
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import Piece, bounds_of_pieces, pieces_in, pieces_of
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation

LONG_AGO = -1e5  # seconds
SPENT = "\0"  # begins the flag that stands for a body which has crumbled for good
_GRAZE = 0.02  # metres


class Gate(NamedTuple):
    exists: Condition = ALWAYS
    power: Condition = ALWAYS
    powered: bool = True

    def holds(self, flags: Flags) -> bool:
        return self.exists.holds(flags) and self.power.holds(flags) == self.powered

    @property
    def flags(self) -> tuple[str, ...]:
        return self.exists.flags + self.power.flags


OPEN = Gate()
Need = frozenset[tuple[Gate, bool]]  # each gate, and whether it must hold
FREE: Need = frozenset()


@lru_cache(maxsize=1 << 16)
def is_met(need: Need, flags: Flags) -> bool:
    return all(gate.holds(flags) == wanted for gate, wanted in need)


def need_for(gate: Gate | None) -> Need:
    return frozenset({(gate, True)}) if gate and gate != OPEN else FREE


def relied_on(need: Need, flags: Flags) -> set[str]:
    """The flags without which a need would not be met."""
    unmet = (gate for gate, wanted in need if gate.holds(frozenset()) != wanted)
    return {flag for gate in unmet for flag in gate.flags if flag in flags and not flag.startswith(SPENT)}


def gate_of(body: Body, powered: bool = True) -> Gate:
    exists, power = body.exists or ALWAYS, body.motion and body.motion.power
    if body.crumble and body.crumble.back is None:
        exists = replace(exists, unless=(*exists.unless, f"{SPENT}{crumble_key(body)}"))
    return Gate(exists, power or ALWAYS, powered or not power)


def is_deck(body: Body, flags: Flags | None = None) -> bool:
    """Whether it travels by itself under these flags, or under any, and so is no fixture."""
    motion = body.motion
    return bool(motion and not motion.has_two_rests and (flags is None or (motion.power or ALWAYS).holds(flags)))


class Fixture(NamedTuple):
    body: Body  # at its place
    gate: Gate
    pieces: Sequence[Piece]
    carry: Vec = ZERO  # to where it takes a rider when its power changes

    @property
    def is_ground(self) -> bool:
        return not (self.body.effect or self.body.hazard)


def _fixtures(body: Body) -> Iterator[Fixture]:
    motion, effect, places = body.motion, body.effect, list[tuple[bool, Vec, Vec]]()
    if motion and motion.power:
        far = (motion.path or motion.course)[-1] if motion.has_two_rests or motion.parked else ZERO
        places.append((False, far, scale(far, -1.0)) if motion.parked else (False, ZERO, far))
        places += [(True, far, scale(far, -1.0))] * motion.has_two_rests
    elif body.is_conditional and not motion and (not effect or effect.kill or effect.teleport or effect.launch):
        places.append((True, ZERO, ZERO))
    for powered, offset, carry in places:
        placed = body.placed(Transform(add(body.transform.position, offset), body.transform.rotation))
        yield Fixture(placed, gate_of(body, powered), pieces_of(placed), carry)


class _FixedPoses(MoverPoses):
    """Just these fixtures are there."""

    def __init__(self, world: World, fixtures: Iterable[Fixture]) -> None:
        super().__init__(world)
        self._shown = {each.body.id: each.body.transform for each in fixtures}

    def _posed(self, built: Body, state: MoverState, other: Pose | None) -> Pose:
        pieces, place = self.world.pieces[built.id], self._shown.get(built.id)
        return Pose(built, pieces, bounds_of_pieces(pieces), place or built.transform, place is not None)


class Gates:
    def __init__(self, sim: Simulation) -> None:
        self._sim, world = sim, sim.world
        bodies = [world.bodies[number] for number in sorted({*world.movers, *world.volumes})]
        self.fixtures = [fixture for body in bodies for fixture in _fixtures(body)]
        self.index = BoundsIndex()
        self.index.update({at: bounds_of_pieces(each.pieces) for at, each in enumerate(self.fixtures)})
        self.index.changed()
        self.bodies: dict[Gate, list[Body]] = defaultdict(list)  # that each gate stands for
        for body in (body for body in bodies if body.id not in world.relays):
            for gate in {gate_of(body), gate_of(body, False)} - {OPEN}:
                self.bodies[gate].append(body)
        for marker in (each for each in sim.setup.markers if each.traits.exists):
            self.bodies.setdefault(Gate(marker.traits.exists or ALWAYS), [])
        self.relays = [
            (body.id, body.exists or ALWAYS, body.effect.sets)
            for body in bodies
            if body.effect and body.effect.relay and body.effect.sets
        ]
        self.spent = {
            f"{SPENT}{crumble_key(b)}": crumble_key(b) for b in bodies if b.crumble and b.crumble.back is None
        }
        # Nothing crumbles in a try, which starts from rest. A route has to be quick enough.
        self._patient = {crumble_key(body): (-LONG_AGO, math.inf) for body in bodies if body.crumble}
        self._kccs: dict[frozenset[Gate], Kcc] = {}
        self._states: dict[Flags, MoverState] = {}
        self._holding: dict[Flags, frozenset[Gate]] = {}

    def holding(self, flags: Flags) -> frozenset[Gate]:
        if flags not in self._holding:
            self._holding[flags] = frozenset(gate for gate in (*self.bodies, OPEN) if gate.holds(flags))
        return self._holding[flags]

    def near(self, box: Bounds) -> list[Fixture]:
        return [self.fixtures[at] for at in self.index.touching(box)]

    def kcc(self, gates: frozenset[Gate]) -> Kcc:
        """One that meets the still ground, and the fixtures of these gates."""
        if gates not in self._kccs:
            sim, shown = self._sim, (each for each in self.fixtures if each.gate in gates)
            self._kccs[gates] = Kcc(
                sim.world, sim.settings, sim.spawn.position, sim.edges, _FixedPoses(sim.world, shown)
            )
        return self._kccs[gates]

    def state_for(self, flags: Flags, movers: MoverState | None = None) -> MoverState:
        """These movers, with these flags on and long settled."""
        if flags not in self._states:
            fallen = frozenset(key for flag, key in self.spent.items() if flag in flags)
            logic = LogicState(
                flags,
                fired=self.firing(flags),
                trodden=self._patient | dict.fromkeys(fallen, (LONG_AGO, math.inf)),
                fallen=fallen,
            )
            trips = powered_trips(self._sim.world, logic, LONG_AGO, {})
            self._states[flags] = MoverState(0.0, trips, replace(logic, due=math.inf))
        base = self._states[flags]
        return base if movers is None else MoverState(movers.time, {**base.trips, **movers.trips}, base.logic)

    # Flags

    def firing(self, flags: Flags) -> frozenset[int]:
        return frozenset(number for number, condition, _ in self.relays if condition.holds(flags))

    def settled(
        self, flags: Flags, timed: Flags, signals: Iterable[Signal], fired: Collection[int]
    ) -> tuple[Flags, Flags]:
        """The flags once these signals have passed through the relays that have not fired, and those that will run
        out.
        """
        on, conditional, done, waiting = set(flags), set(timed), set(fired), list(signals)
        while True:
            for signal in waiting:
                conditional = (
                    conditional - set(signal.flags)
                    if signal.lasts is None
                    else conditional | (set(signal.flags) - on)
                )
                on.update(signal.flags)
            fresh = {
                number: sets
                for number, condition, sets in self.relays
                if number not in done and condition.holds(on)
            }
            if not fresh:
                return frozenset(on), frozenset(conditional)
            done, waiting = done | fresh.keys(), list(fresh.values())

    def present(self, logic: LogicState) -> Flags:
        """Those that are on now, with those that stand for what has crumbled."""
        return logic.flags.union(flag for flag, key in self.spent.items() if key in logic.fallen)

    def expected(self, logic: LogicState, trodden: bool = True) -> tuple[Flags, Flags]:
        """The same for what is under way. What has been `trodden` on may count as crumbled already."""
        spent = (flag for flag, key in self.spent.items() if key in (logic.trodden if trodden else logic.fallen))
        pending = (signal for _, signal in logic.pending)
        return self.settled(logic.flags.union(spent), frozenset(logic.timers), pending, logic.fired)

    def causes(self, flags: Iterable[str], among: Flags | None = None) -> set[str]:
        """These flags, and those that lead to them through relays."""
        found = set(flags)
        for _ in self.relays:
            feeding = (
                c
                for _, c, sets in self.relays
                if not found.isdisjoint(sets.flags) and (among is None or c.holds(among))
            )
            if not (
                more := {flag for each in feeding for flag in each.flags if among is None or flag in among} - found
            ):
                break
            found |= more
        return found

    # What a path needs

    def blocks(self, fixture: Fixture, path: Sequence[Vec], swimming: bool = False) -> bool:
        """Whether a capsule cannot go this way. It steps over what is low, and keeps off what is dangerous."""
        settings = self._sim.settings
        if not fixture.is_ground:
            return _meets(
                fixture, path, (min(settings.radius + config.KEEP_OFF, settings.height / 2), settings.height)
            )
        lift = _GRAZE if swimming else min(settings.step_height, settings.height - 2 * settings.radius + _GRAZE)
        size = settings.radius - _GRAZE, settings.height - lift - _GRAZE
        return _meets(fixture, [raised(foot, lift) for foot in path], size)

    def along(self, path: Sequence[Vec], flags: Flags) -> Need:
        """For a leap under these flags: what it touched must be there, and what it passed through must not."""
        settings, found = self._sim.settings, set[tuple[Gate, bool]]()
        wider = settings.radius + _GRAZE, settings.height + 2 * _GRAZE
        for fixture in self.near(grown(bounds_of(path), settings.height)):
            if not fixture.gate.holds(flags):
                found.update([(fixture.gate, False)] * self.blocks(fixture, path))
            elif fixture.is_ground and any(_meets(fixture, [raised(foot, -_GRAZE)], wider) for foot in path):
                found |= need_for(fixture.gate)
        return frozenset(found)


def _meets(fixture: Fixture, path: Sequence[Vec], size: tuple[float, float]) -> bool:
    for piece in pieces_in(fixture.pieces, grown(bounds_of(path), size[1])):
        obstacle = Obstacle.of(piece, size)
        casts = (obstacle.cast(a, unit(sub(b, a)), math.dist(a, b)) for a, b in zip(path, path[1:]) if a != b)
        if obstacle.contact(path[0], 0.0) or any(each is not None for each in casts):
            return True
    return False


def gates_of(sim: Simulation) -> Gates:
    return _gates_of(sim, sim.world.revision, sim.settings, sim.edges.rule, sim.setup.markers)


@lru_cache(maxsize=2)
def _gates_of(sim: Simulation, *_: object) -> Gates:
    return Gates(sim)
