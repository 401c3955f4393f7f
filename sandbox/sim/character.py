"""The entities of a level: the player, and other characters that differ from it only in who holds the keys."""

import math
import struct
import zlib
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any

from sandbox.edges.index import EdgeIndex
from sandbox.geometry.vec import ZERO, Vec, add, around, scale, sub, turn_between
from sandbox.kcc.controller import Kcc, KccState
from sandbox.level.model import Spawn
from sandbox.physics.body import Body
from sandbox.physics.logic import Flags
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.player.carrying import carrier_of, follow_movers, follow_world, has_let_go, inherit_velocity
from sandbox.player.clips import Clips
from sandbox.player.data import Controls, PlayerData
from sandbox.player.moveset import BUNDLED_MOVES, ActiveMoves, MoveSet
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import AnyState, MoveState, State, Transition
from sandbox.records import field_values, tick_record
from sandbox.sim.brains import Brain
from sandbox.sim.pickups import Pickups
from sandbox.sim.triggers import ground_under, hazard_touched, surface_over, volumes_on

FALL_OUT = 10.0  # metres below the lowest body at which a character has left the level
_EASING = 18.0  # how quickly the drawn figure turns after the facing, per second

_RECENT = 8

_DATA = tuple(each.name for each in fields(PlayerData) if each.name not in ("kcc", "clips"))
_MACHINE = ("curr", "next", "cause", "hv", "vv", "ts", "pv")
_read_data, _read_machine = attrgetter(*_DATA), attrgetter(*_MACHINE)
_PACKING = struct.Struct("<8d?")


@dataclass(frozen=True, slots=True)
class TraceLine:
    """A character at the end of a tick."""

    tick: int
    state: str
    position: Vec
    facing: float  # degrees
    hv: Vec
    vv: float
    ts: float
    grounded: bool
    event: str = ""  # `died`, `teleported` or `launched`, or nothing

    def as_json(self) -> dict[str, Any]:
        """Return the line that `run --json` prints. It has `event` only on a tick that has one."""
        line = field_values(self)
        if not self.event:
            del line["event"]
        return line

    def checksum(self) -> int:
        numbers = (*self.position, self.facing, self.hv[0], self.hv[2], self.vv, self.ts)
        # Adding zero makes -0 into 0, as a trip through a file does.
        return zlib.crc32(_PACKING.pack(*[n + 0.0 for n in numbers], self.grounded) + self.state.encode())


EVENTS = ("died", "teleported", "launched")


@tick_record
class CharacterState:
    kcc: KccState
    data: tuple[Any, ...]
    machine: tuple[Any, ...]
    brain: Brain | None
    drawn_facing: float
    recent: tuple[tuple[int, Transition], ...] = ()
    poses: MoverState | None = None  # if it leads the movers


class Character:
    def __init__(
        self,
        name: str,
        edges: EdgeIndex,
        clips: Clips,
        spawn: Spawn,
        brain: Brain | None = None,
        moves: MoveSet = BUNDLED_MOVES,
        poses: MoverPoses | None = None,
        pickups: Pickups | None = None,
    ) -> None:
        """One with no brain leads its `poses`: it sets the movers off, and its tick moves them."""
        self.died_at = spawn.position
        self.event = ""  # of the latest tick
        self.crushed_by: tuple[int, ...] = ()  # in the latest tick
        self.acted_on_by: int | None = None  # the teleporter, pad or refill, in the latest tick
        self.name = name
        self.spawn = spawn
        self.brain = brain
        self.pickups = pickups
        self.kcc = Kcc(edges.world, edges.settings, spawn.position, edges, poses)
        self.data = PlayerData(self.kcc, clips, math.radians(spawn.facing))
        self.machine = StateMachine(self.data)
        self.moveset = moves
        self.equip()
        self.drawn_facing = self.data.facing
        self.recent: tuple[tuple[int, Transition], ...] = ()  # kept for those that have no tape, with their ticks
        self.respawned = False  # in the latest tick
        self._degrees = (0.0, 0.0)  # a facing, and the same as a trace line gives it
        self.before = (self.kcc.position, self.drawn_facing)  # a tick ago, for drawing between ticks

    @property
    def position(self) -> Vec:
        return self.kcc.position

    @property
    def state(self) -> AnyState:
        return self.machine.curr or State.Idle

    @property
    def carrier(self) -> int | None:
        """The body that it holds or stands on."""
        return carrier_of(self.data)

    @property
    def flags(self) -> Flags:
        return self.kcc.poses.state.logic.flags

    def equip(self) -> None:
        """Take up the moves that its settings allow. Call it whenever they change."""
        self.moves = ActiveMoves(self.moveset, self.machine)
        in_a_move = MoveState in (type(self.machine.curr), type(self.machine.next))
        self.machine.moves = self.moves if self.moves.enabled or in_a_move else None

    def tick(self, controls: Controls) -> None:
        kcc, machine = self.kcc, self.machine
        self.before = (kcc.position, self.drawn_facing)
        if self.brain:
            self.brain, controls = self.brain.update(kcc.position, kcc.settings)
        else:
            kcc.poses.advance(
                kcc.settings.dt, kcc.position, kcc.space.size, self.carrier if kcc.world.movers else None
            )
        self.event, self.crushed_by, self.respawned, self.acted_on_by = "", (), False, None
        if not kcc.world.movers:
            machine.tick(controls)
        elif not self._tick_among_movers(controls):
            return
        if self.drawn_facing != self.data.facing:
            left = turn_between(self.drawn_facing, self.data.facing)
            eased = self.drawn_facing + left * (1 - math.exp(-_EASING * kcc.settings.dt))
            self.drawn_facing = eased if abs(left) > 1e-3 else self.data.facing
        if kcc.world.store.hazards and (hazard := hazard_touched(kcc, machine.move)):
            self._die(f"touched {hazard.label}")
        elif self.data.inside or (kcc.world.volumes and not self._far_from_volumes()):
            self._enter_volumes()
        if self.pickups:
            for signal in self.pickups.touched(kcc, self.flags):
                kcc.poses.note(kcc.poses.state.logic.signalled(signal, kcc.poses.state.time))
        if self.machine.vv < 0 and kcc.position[1] < kcc.world.lowest() - FALL_OUT:
            self._respawn("fell out of the level")

    def _tick_among_movers(self, controls: Controls) -> bool:
        """Returns whether it lived."""
        kcc, machine, start, facing = self.kcc, self.machine, self.kcc.position, self.data.facing
        if kcc.world.fleeting and kcc.poses.came_or_went_in(around(start, 2 * kcc.settings.hand_height)):
            follow_world(machine)
        carrier = carrier_of(self.data)
        ride = follow_movers(machine, carrier)
        if ride:
            touched = [kcc.world.bodies[number] for number in ride.pushers]
            hazard = next((body for body in touched if body.hazard), None)
            if ride.crushed or hazard:
                self.crushed_by = () if hazard else ride.pushers
                self._die(f"touched {hazard.label}" if hazard else f"crushed by {touched[-1].label}")
                return False
            self.drawn_facing += turn_between(facing, self.data.facing) if carrier in ride.pushers else 0.0
        carried = sub(kcc.position, start) if ride and carrier in ride.pushers else ZERO
        machine.tick(controls)
        if carried != ZERO and has_let_go(machine):
            inherit_velocity(machine, scale(carried, kcc.settings.tick_rate))
        return True

    def _far_from_volumes(self) -> bool:
        kcc, move = self.kcc, self.machine.move
        straight = not (move and (move.waypoints or move.start is not self.before[0]))
        return straight and kcc.world.volumes.far_from(self.before[0], kcc.position, kcc.settings.height)

    def _enter_volumes(self) -> None:
        kcc, data, move = self.kcc, self.data, self.machine.move
        path = (self.before[0], *((move.start, *move.waypoints) if move else ()), kcc.position)
        touched, known = volumes_on(kcc.world, kcc.space.size, path, self.flags), data.inside
        if touched or known:
            self._note_volumes(touched)
        for body, still_inside in touched:
            effect, entered = body.effect, body.id not in known
            assert effect
            if (effect.sets or effect.checkpoint) and not self.brain:
                self._set_off(body)
            if effect.kill:
                self._die(f"touched {body.label}")
                return
            # One that has just arrived in a teleporter must leave it first, or two would pass it to and fro.
            if effect.teleport and entered:
                facing = math.degrees(data.facing) if effect.facing is None else effect.facing
                self.place(Spawn(effect.teleport, facing), f"teleported by {body.label}")
                self._note_volumes(volumes_on(kcc.world, kcc.space.size, [kcc.position], self.flags))
                self.event, self.acted_on_by = "teleported", body.id
                if effect.launch:
                    self.machine.launch(effect.launch)
                return
            if effect.launch and not effect.teleport and (entered or still_inside):
                self.machine.launch(effect.launch)
                self.event, self.acted_on_by = "launched", body.id
            if effect.refill and self.machine.moves:
                self.machine.moves.refill()
                self.acted_on_by = body.id

    def _set_off(self, volume: Body) -> None:
        assert volume.effect
        time = self.kcc.poses.state.time
        logic = self.kcc.poses.state.logic
        if volume.effect.checkpoint and (not logic.checkpoint or logic.checkpoint[0] != volume.id):
            logic = replace(logic, checkpoint=(volume.id, math.degrees(self.data.facing)))
        self.kcc.poses.note(logic.signalled(volume.effect.sets, time) if volume.effect.sets else logic)

    def _note_volumes(self, touched: list[tuple[Body, bool]]) -> None:
        self.data.inside = frozenset(body.id for body, still_inside in touched if still_inside)
        self.data.tags = frozenset(body.effect.tag for body, _ in touched if body.effect and body.effect.tag)
        wet = any(body.effect and body.effect.water and still_inside for body, still_inside in touched)
        self.data.surface = (
            surface_over(self.kcc.world, self.position, self.kcc.settings.height, self.flags) if wet else None
        )

    def _die(self, cause: str) -> None:
        self.died_at = self.position
        self._respawn(cause)
        self.event = "died"

    def _respawn(self, cause: str) -> None:
        kcc, spawn, logic = self.kcc, self.spawn, self.kcc.poses.state.logic
        if not self.brain:
            if logic.trodden:
                kcc.poses.restore(replace(kcc.poses.state, logic=logic.after_death()))
            if logic.checkpoint and (volume := kcc.world.bodies.get(logic.checkpoint[0])):
                spawn = Spawn(ground_under(kcc, volume), logic.checkpoint[1])
        self.place(spawn, cause)
        self.respawned = True

    def note_transition(self, tick: int) -> None:
        change = self.machine.transition
        if change and not (self.recent and self.recent[-1][1] == change):
            self.recent = (*self.recent[1 - _RECENT :], (tick, change))

    def place(self, spawn: Spawn, cause: str = "placed") -> None:
        """Start afresh at a place."""
        self.kcc.place(spawn.position)
        self.event = ""
        # A button that is held through a respawn is no new press.
        self.data = PlayerData(
            self.kcc, self.data.clips, math.radians(spawn.facing), replace(self.data.controls, move=(0.0, 0.0))
        )
        left, self.machine = self.machine.curr, StateMachine(self.data)
        self.equip()
        self.machine.cause = cause
        self.machine.transition = Transition(left, State.Idle, cause)
        self.drawn_facing = self.data.facing
        self.before = (self.position, self.drawn_facing)

    def trace(self, tick: int) -> TraceLine:
        machine, data, kcc = self.machine, self.data, self.kcc
        if self._degrees[0] != data.facing:  # Rounding is slow, and most ticks do not turn.
            self._degrees = data.facing, round(math.degrees(data.facing), 10) % 360
        hv = machine.hv if data.drift == ZERO else add(machine.hv, data.drift)
        name, grounded = self.state.name, kcc.floor is not None
        return TraceLine(
            tick, name, kcc.position, self._degrees[1], hv, machine.vv, machine.ts, grounded, self.event
        )

    def save(self) -> CharacterState:
        return CharacterState(
            self.kcc.save(),
            _read_data(self.data),
            _read_machine(self.machine),
            self.brain,
            self.drawn_facing,
            self.recent,
            None if self.brain else self.kcc.poses.state,
        )

    def restore(self, state: CharacterState) -> None:
        self.kcc.restore(state.kcc)
        self.event, self.crushed_by = "", ()
        if state.poses:
            self.kcc.poses.restore(state.poses)
        for target, names, values in ((self.data, _DATA, state.data), (self.machine, _MACHINE, state.machine)):
            for name, value in zip(names, values):
                setattr(target, name, value)
        self.machine.transition = self.machine.event = self.machine.move = self.machine.refused_move = None
        if self.machine.moves is None and MoveState in (type(self.machine.curr), type(self.machine.next)):
            self.equip()
        self.brain, self.drawn_facing, self.recent, self.respawned = (
            state.brain,
            state.drawn_facing,
            state.recent,
            False,
        )
        self.before = (self.position, self.drawn_facing)

    def copy(self) -> "Character":
        """A double in the same world, for trying what would happen."""
        assert self.kcc.ledges
        double = Character(
            self.name,
            self.kcc.ledges,
            self.data.clips,
            Spawn(self.position),
            moves=self.moveset,
            poses=MoverPoses(self.kcc.world, self.kcc.poses.state),
            pickups=self.pickups,
        )
        double.spawn = self.spawn
        double.restore(self.save())
        return double
