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
from itertools import pairwise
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
from sandbox.player.moves.swim import SWIMMING
from sandbox.sim.simulation import Simulation

LONG_AGO = -1e5  # seconds. Whatever began then has come to rest by time 0.
SPENT = "\0"  # The prefix of a flag that stands for a body which has crumbled for good.
_GRAZE = 0.02  # metres. A capsule this near a fixture touches it, and one no deeper in it is not blocked.
_RELAY_ROUNDS = 4  # times that each relay may fire, so that a cycle of them comes to an end
_CACHED_NEEDS = 1 << 16  # answers of `is_met` that are kept, which bounds their memory
_CACHED_SETTLINGS = 64  # that are kept, since a route asks about the same flags at each of its actions


class Gate(NamedTuple):
    """The condition under which a body is at one of its resting places."""

    exists: Condition = ALWAYS
    power: Condition = ALWAYS
    powered: bool = True  # whether `power` must hold or must fail

    def holds(self, flags: Flags) -> bool:
        """Return whether the body is at this place while these flags are on."""
        return self.exists.holds(flags) and self.power.holds(flags) == self.powered

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that the gate depends on."""
        return self.exists.flags + self.power.flags


OPEN = Gate()
Need = frozenset[tuple[Gate, bool]]  # each gate, and whether it must hold
FREE: Need = frozenset()


@lru_cache(maxsize=_CACHED_NEEDS)
def is_met(need: Need, flags: Flags) -> bool:
    """Return whether these flags leave every gate of a need as it is wanted."""
    return all(gate.holds(flags) == wanted for gate, wanted in need)


def need_for(gate: Gate | None) -> Need:
    """Return the need that one gate holds."""
    if gate is None or gate == OPEN:
        return FREE
    return frozenset({(gate, True)})


def relied_on(need: Need, flags: Flags) -> set[str]:
    """Return those of the flags without which a need would not be met."""
    unmet_gates = (gate for gate, wanted in need if gate.holds(frozenset()) != wanted)
    return {flag for gate in unmet_gates for flag in gate.flags if flag in flags and not flag.startswith(SPENT)}


def gate_of(body: Body, powered: bool = True) -> Gate:
    """Return the gate of the place where a body rests with its power on, or with it off."""
    exists = body.exists or ALWAYS
    if _crumbles_for_good(body):
        exists = replace(exists, unless=(*exists.unless, _spent_flag(body)))
    if body.motion and body.motion.power:
        return Gate(exists, body.motion.power, powered)
    return Gate(exists)


def _crumbles_for_good(body: Body) -> bool:
    return body.crumble is not None and body.crumble.back is None


def _spent_flag(body: Body) -> str:
    return f"{SPENT}{crumble_key(body)}"


def is_deck(body: Body, flags: Flags | None = None) -> bool:
    """Return whether a body travels by itself under these flags, or under any, and so is no fixture."""
    motion = body.motion
    if not motion or motion.has_two_rests:
        return False
    return flags is None or (motion.power or ALWAYS).holds(flags)


class Fixture(NamedTuple):
    """A body at one of the places where the flags leave it at rest."""

    body: Body  # moved to that place
    gate: Gate
    pieces: Sequence[Piece]
    carry: Vec = ZERO  # the offset by which it moves a rider when its power changes

    @property
    def is_ground(self) -> bool:
        """Whether it is solid and safe to touch."""
        return not (self.body.effect or self.body.hazard)

    @property
    def is_water(self) -> bool:
        """Whether it is water that does nothing else to the player."""
        effect = self.body.effect
        return bool(effect and effect.water and not (effect.kill or effect.teleport or effect.launch))


class Relay(NamedTuple):
    """A body that sends a signal when its condition comes to hold."""

    body_id: int
    condition: Condition
    signal: Signal


class _RestingPlace(NamedTuple):
    """A place where a body rests, with its power on or off."""

    powered: bool
    offset: Vec  # from where the body was built
    carry: Vec


def _resting_places(body: Body, can_swim: bool) -> list[_RestingPlace]:
    """Return the places at which the flags may leave a body, if they decide where it is."""
    motion = body.motion
    if not motion:
        effect = body.effect
        affects_movement = not effect or effect.kill or effect.teleport or effect.launch
        if effect and effect.water and can_swim:
            affects_movement = True
        if body.is_conditional and affects_movement:
            return [_RestingPlace(powered=True, offset=ZERO, carry=ZERO)]
        return []
    if not motion.power:
        return []
    far_end = ZERO
    if motion.has_two_rests or motion.parked:
        far_end = (motion.path or motion.course)[-1]
    way_back = scale(far_end, -1.0)
    if motion.parked:
        places = [_RestingPlace(powered=False, offset=far_end, carry=way_back)]
    else:
        places = [_RestingPlace(powered=False, offset=ZERO, carry=far_end)]
    if motion.has_two_rests:
        places.append(_RestingPlace(powered=True, offset=far_end, carry=way_back))
    return places


def _fixtures_of(body: Body, can_swim: bool) -> Iterator[Fixture]:
    for place in _resting_places(body, can_swim):
        position = add(body.transform.position, place.offset)
        placed = body.placed(Transform(position, body.transform.rotation))
        yield Fixture(placed, gate_of(body, place.powered), pieces_of(placed), place.carry)


def _bodies_by_gate(sim: Simulation, bodies: Iterable[Body]) -> dict[Gate, list[Body]]:
    """Return the bodies that each gate stands for. A gate that only a marker has stands for none."""
    by_gate: dict[Gate, list[Body]] = defaultdict(list)
    for body in bodies:
        if body.id in sim.world.relays:
            continue
        for gate in {gate_of(body), gate_of(body, powered=False)} - {OPEN}:
            by_gate[gate].append(body)
    for marker in sim.setup.markers:
        if marker.traits.exists:
            by_gate.setdefault(Gate(marker.traits.exists), [])
    return by_gate


class _FixedPoses(MoverPoses):
    """Poses in which the given fixtures are there, and no other mover is."""

    def __init__(self, world: World, fixtures: Iterable[Fixture]) -> None:
        super().__init__(world)
        self._shown = {fixture.body.id: fixture.body.transform for fixture in fixtures}

    def _posed(self, built: Body, state: MoverState, other: Pose | None) -> Pose:
        pieces = self.world.pieces[built.id]
        transform = self._shown.get(built.id)
        is_present = transform is not None
        return Pose(built, pieces, bounds_of_pieces(pieces), transform or built.transform, is_present)


class Gates:
    """The fixtures, gates and relays of one level."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        world = sim.world
        bodies = [world.bodies[body_id] for body_id in sorted({*world.movers, *world.volumes})]
        self.fixtures = [fixture for body in bodies for fixture in _fixtures_of(body, sim.settings.swim_speed > 0)]
        self.index = BoundsIndex()  # of the fixtures, by their numbers
        self.index.update(
            {number: bounds_of_pieces(fixture.pieces) for number, fixture in enumerate(self.fixtures)}
        )
        self.index.changed()
        self.bodies = _bodies_by_gate(sim, bodies)
        self.relays = [
            Relay(body.id, body.exists or ALWAYS, body.effect.sets.sent_by(body.id))
            for body in bodies
            if body.effect and body.effect.relay and body.effect.sets
        ]
        # Each group of bodies that crumbles for good is listed under the flag which stands for that.
        self.spent = {_spent_flag(body): crumble_key(body) for body in bodies if _crumbles_for_good(body)}
        # Nothing crumbles in a try, which starts from rest. A route has to be quick enough.
        self._crumbling_put_off = {crumble_key(body): (-LONG_AGO, math.inf) for body in bodies if body.crumble}
        self._kccs: dict[frozenset[Gate], Kcc] = {}
        self._states: dict[Flags, MoverState] = {}
        self._holding: dict[Flags, frozenset[Gate]] = {}
        self._recently_settled = lru_cache(maxsize=_CACHED_SETTLINGS)(self.settled)

    @property
    def spawn_point(self) -> Vec:
        """Where the level starts."""
        return self._sim.spawn.position

    @property
    def wary_radius(self) -> float:
        """The radius of a capsule that keeps off what is dangerous. No fixture is in the way from further off."""
        settings = self._sim.settings
        return min(settings.radius + config.KEEP_OFF, settings.height / 2)

    def holding(self, flags: Flags) -> frozenset[Gate]:
        """Return the gates that hold under these flags."""
        if flags not in self._holding:
            self._holding[flags] = frozenset(gate for gate in (*self.bodies, OPEN) if gate.holds(flags))
        return self._holding[flags]

    def near(self, box: Bounds) -> list[Fixture]:
        """Return the fixtures whose bounds touch a box."""
        return [self.fixtures[number] for number in self.index.touching(box)]

    def kcc(self, gates: frozenset[Gate]) -> Kcc:
        """Return a controller that collides with the still ground and with the fixtures of these gates."""
        if gates not in self._kccs:
            sim = self._sim
            poses = _FixedPoses(sim.world, (fixture for fixture in self.fixtures if fixture.gate in gates))
            self._kccs[gates] = Kcc(sim.world, sim.settings, sim.spawn.position, sim.edges, poses)
        return self._kccs[gates]

    def state_for(self, flags: Flags, movers: MoverState | None = None) -> MoverState:
        """Return the state in which these flags have long been on, with the time and trips of `movers`."""
        if flags not in self._states:
            self._states[flags] = self._state_at_rest(flags)
        at_rest = self._states[flags]
        if movers is None:
            return at_rest
        return MoverState(movers.time, {**at_rest.trips, **movers.trips}, at_rest.logic)

    def _state_at_rest(self, flags: Flags) -> MoverState:
        fallen = frozenset(group for flag, group in self.spent.items() if flag in flags)
        trodden = self._crumbling_put_off | dict.fromkeys(fallen, (LONG_AGO, math.inf))
        logic = LogicState(flags, fired=self.firing(flags), trodden=trodden, fallen=fallen)
        trips = powered_trips(self._sim.world, logic, LONG_AGO, {})
        return MoverState(0.0, trips, replace(logic, due=math.inf))

    # Flags

    def firing(self, flags: Flags) -> frozenset[int]:
        """Return the ids of the relays whose conditions hold under these flags."""
        return frozenset(relay.body_id for relay in self.relays if relay.condition.holds(flags))

    def settled(
        self, flags: Flags, timed: Flags, signals: Iterable[Signal], fired: Collection[int]
    ) -> tuple[Flags, Flags]:
        """Return the flags that are on after some signals, and those of them that will run out.

        The signals pass through the relays that have not `fired` yet.
        """
        flags_on = set(flags)
        timed_flags = set(timed)
        fired_relays = set(fired)
        pending = list(signals)
        for _ in range(_RELAY_ROUNDS * len(self.relays) + 1):
            for signal in pending:
                _deliver(signal, flags_on, timed_flags)
            firing = [relay for relay in self.relays if relay.condition.holds(flags_on)]
            pending = [relay.signal for relay in firing if relay.body_id not in fired_relays]
            fired_relays = {relay.body_id for relay in firing}
            if not pending:
                break
        return frozenset(flags_on), frozenset(timed_flags)

    def useful_subjects(self, signals: Iterable[Signal]) -> set[str]:
        """Return the flags and the counts that bear on a gate, directly or through these signals and the relays."""
        useful = {subject for gate in self.bodies for subject in (*gate.exists.subjects, *gate.power.subjects)}
        senders = [(signal, ALWAYS) for signal in signals if signal.takes]
        senders += [(relay.signal, relay.condition) for relay in self.relays]
        while True:
            inputs: set[str] = set()
            for signal, condition in senders:
                if not useful.isdisjoint(signal.subjects):
                    inputs.update(condition.subjects, (name for name, _ in signal.takes))
            if inputs <= useful:
                return useful
            useful |= inputs

    def present(self, logic: LogicState) -> Flags:
        """Return the flags that are on now, with those that stand for what has crumbled."""
        return logic.flags.union(flag for flag, group in self.spent.items() if group in logic.fallen)

    def expected(self, logic: LogicState, trodden: bool = True) -> tuple[Flags, Flags]:
        """Return the flags that will be on when all pending signals have arrived, and those that will run out.

        With `trodden`, a body that has been stepped on counts as crumbled already.
        """
        crumbled = logic.trodden if trodden else logic.fallen
        spent_flags = (flag for flag, group in self.spent.items() if group in crumbled)
        pending = tuple(signal for _, signal in logic.pending)
        return self._recently_settled(logic.flags.union(spent_flags), frozenset(logic.timers), pending, logic.fired)

    def causes(self, flags: Iterable[str], among: Flags) -> set[str]:
        """Return these flags, and those `among` some others that lead to them through relays."""
        causes = set(flags)
        firing = [relay for relay in self.relays if relay.condition.holds(among)]
        while True:
            inputs: set[str] = set()
            for relay in firing:
                if not causes.isdisjoint(relay.signal.flags):
                    inputs.update(among.intersection(relay.condition.flags))
            if inputs <= causes:
                return causes
            causes |= inputs

    # What a path needs

    def blocks(self, fixture: Fixture, path: Sequence[Vec], swimming: bool = False) -> bool:
        """Return whether a fixture keeps the capsule from following a path of foot positions.

        The capsule steps over what is low, and keeps off what is dangerous.
        """
        settings = self._sim.settings
        if fixture.is_water:
            return not swimming and self._submerges(fixture, path)
        if not fixture.is_ground:
            return _capsule_meets(fixture, path, self.wary_radius, settings.height)
        if swimming:
            lift = _GRAZE
        else:
            lift = min(settings.step_height, settings.height - 2 * settings.radius + _GRAZE)
        lifted_path = [raised(foot, lift) for foot in path]
        return _capsule_meets(fixture, lifted_path, settings.radius - _GRAZE, settings.height - lift - _GRAZE)

    def covers(self, fixture: Fixture, foot: Vec, swimming: bool) -> bool:
        """Return whether a fixture keeps the capsule from a place. One that lies on it does, however low it is."""
        if self.blocks(fixture, [foot], swimming):
            return True
        height = self._sim.settings.height / 2
        return fixture.is_ground and _capsule_meets(fixture, [raised(foot, config.LOWEST_COVER)], _GRAZE, height)

    def along(self, path: Sequence[Vec], flags: Flags) -> Need:
        """Return the need of a leap that took this path under these flags.

        What it touched must be there, and what it passed through must not.
        """
        need: set[tuple[Gate, bool]] = set()
        for fixture in self.near(grown(bounds_of(path), self._sim.settings.height)):
            if not fixture.gate.holds(flags):
                if self.blocks(fixture, path):
                    need.add((fixture.gate, False))
            elif self._is_used(fixture, path):
                need |= need_for(fixture.gate)
        return frozenset(need)

    def _is_used(self, fixture: Fixture, path: Sequence[Vec]) -> bool:
        """Return whether a path touches a solid fixture, or swims in one that is water."""
        if fixture.is_water:
            return self._submerges(fixture, path)
        return fixture.is_ground and self._touches(fixture, path)

    def _submerges(self, water: Fixture, path: Sequence[Vec]) -> bool:
        """Return whether a body of water is deep enough to be swum at any point of a path."""
        depth = SWIMMING * self._sim.settings.height
        return any(_capsule_meets(water, [raised(foot, depth - _GRAZE)], _GRAZE, 2 * _GRAZE) for foot in path)

    def _touches(self, fixture: Fixture, path: Sequence[Vec]) -> bool:
        """Return whether the capsule grazes a fixture at any point of a path."""
        settings = self._sim.settings
        radius = settings.radius + _GRAZE
        height = settings.height + 2 * _GRAZE
        return any(_capsule_meets(fixture, [raised(foot, -_GRAZE)], radius, height) for foot in path)


def _deliver(signal: Signal, flags: set[str], timed: set[str]) -> None:
    """Let a signal act on the flags that are on, and on those of them that will run out."""
    if not signal.can_act(flags):
        return
    flags.difference_update(signal.clears)
    timed.difference_update(signal.clears)
    if signal.lasts is None:
        timed.difference_update(signal.flags)
    else:
        timed.update(flag for flag in signal.flags if flag not in flags)
    signal.act_on(flags)


def _capsule_meets(fixture: Fixture, path: Sequence[Vec], radius: float, height: float) -> bool:
    """Return whether a capsule overlaps a fixture at the start of a path, or hits it on the way."""
    for piece in pieces_in(fixture.pieces, grown(bounds_of(path), height)):
        obstacle = Obstacle.of(piece, (radius, height))
        if obstacle.contact(path[0], 0.0):
            return True
        for start, end in pairwise(path):
            if start != end and obstacle.cast(start, unit(sub(end, start)), math.dist(start, end)) is not None:
                return True
    return False


def gates_of(sim: Simulation) -> Gates:
    """Return the gates of a simulation's level. They are kept until the level or the character changes."""
    return _cached_gates(sim, sim.world.revision, sim.settings, sim.edges.rule, sim.setup.markers)


@lru_cache(maxsize=2)
def _cached_gates(sim: Simulation, *_cache_key: object) -> Gates:
    return Gates(sim)
