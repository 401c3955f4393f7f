"""The entities of a level: the player, and other characters that differ from it only in who holds the keys."""

import math
import struct
import zlib
from dataclasses import replace
from operator import attrgetter
from typing import Any

from sandbox.edges.index import EdgeIndex
from sandbox.geometry.vec import ZERO, Vec, add, around, scale, sub, turn_between
from sandbox.kcc.controller import Kcc, KccState
from sandbox.level.model import Spawn
from sandbox.physics.body import Body
from sandbox.physics.logic import Checkpoint, Flags
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.player.active_moves import ActiveMoves
from sandbox.player.carrying import carrier_of, follow_movers, follow_world, has_let_go, inherit_velocity
from sandbox.player.clips import Clips
from sandbox.player.data import Controls, PlayerData
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import AnyState, MoveState, State, Transition
from sandbox.records import field_names, field_values, tick_record
from sandbox.sim.brains import Brain
from sandbox.sim.pickups import Pickups
from sandbox.sim.triggers import VolumeTouch, ground_under, hazard_touched, surface_over, volumes_on

FALL_OUT = 10.0  # metres below the lowest body at which a character has left the level
_EASING = 18.0  # how quickly the drawn figure turns after the facing, per second
_SETTLED = 1e-3  # radians from the facing, within which the drawn figure snaps to it
_RECENT = 8  # transitions that an NPC remembers

# The fields that a snapshot holds.
_DATA = tuple(name for name in field_names(PlayerData) if name not in ("kcc", "clips"))
_MACHINE = ("curr", "next", "cause", "hv", "vv", "ts", "pv")
_read_data = attrgetter(*_DATA)
_read_machine = attrgetter(*_MACHINE)
_PACKING = struct.Struct("<8d?")


@tick_record
class TraceLine:
    """The state, place and velocity of a character at the end of a tick."""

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
        """Return the number by which a recording tells that a tick came out the same."""
        numbers = (*self.position, self.facing, self.hv[0], self.hv[2], self.vv, self.ts)
        # Adding zero makes -0 into 0, as a trip through a file does.
        packed = _PACKING.pack(*[number + 0.0 for number in numbers], self.grounded)
        return zlib.crc32(packed + self.state.encode())


EVENTS = ("died", "teleported", "launched")


@tick_record
class CharacterState:
    """All that decides a character's future, as `Character.save` returns it."""

    kcc: KccState
    data: tuple[Any, ...]
    machine: tuple[Any, ...]
    brain: Brain | None
    drawn_facing: float
    recent: tuple[tuple[int, Transition], ...] = ()
    poses: MoverState | None = None  # if it leads the movers


class Character:
    """A capsule with its state machine, which hazards, volumes, pickups and movers act on.

    One with no brain leads its `poses`: it sets the movers off, and its tick moves them.
    """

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
        death_restarts: bool = False,
    ) -> None:
        self.death_restarts = death_restarts  # A death puts the flags and the counts back.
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
        self.recent: tuple[tuple[int, Transition], ...] = ()  # kept for those that have no log, with their ticks
        self.respawned = False  # in the latest tick
        self._traced_radians = 0.0  # the facing in the latest trace line
        self._traced_degrees = 0.0
        self._traced_state: AnyState | None = None
        self._traced_name = State.Idle.name
        # Where it was and how it was drawn a tick ago.
        self.previous_position = self.kcc.position
        self.previous_facing = self.drawn_facing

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
        self.machine.moves = self.moves if self.moves.enabled or self._is_in_a_move() else None

    def _is_in_a_move(self) -> bool:
        return isinstance(self.machine.curr, MoveState) or isinstance(self.machine.next, MoveState)

    def tick(self, controls: Controls) -> None:
        """Run one tick with these controls, or with those that its brain chooses."""
        kcc = self.kcc
        world = kcc.world
        self.previous_position = kcc.position
        self.previous_facing = self.drawn_facing
        if self.brain:
            self.brain, controls = self.brain.update(kcc.position, kcc.settings)
        else:
            carrier = self.carrier if world.movers else None
            kcc.poses.advance(kcc.settings.dt, kcc.position, kcc.space.size, carrier)
        self.event = ""
        self.crushed_by = ()
        self.respawned = False
        self.acted_on_by = None

        if not world.movers:
            self.machine.tick(controls)
        elif not self._tick_among_movers(controls):
            return
        if self.drawn_facing != self.data.facing:
            self._turn_drawn_figure()

        hazard = hazard_touched(kcc, self.machine.move) if world.store.hazards else None
        if hazard:
            self._die(f"touched {hazard.label}")
        elif self.data.inside or (world.volumes and not self._far_from_volumes()):
            self._enter_volumes()
        if self.pickups:
            for signal in self.pickups.touched(kcc, self.flags):
                kcc.poses.note(kcc.poses.state.logic.signalled(signal, kcc.poses.state.time))
        if self.machine.vv < 0 and kcc.position[1] < world.lowest() - FALL_OUT:
            self._respawn("fell out of the level")

    def _turn_drawn_figure(self) -> None:
        turn_left = turn_between(self.drawn_facing, self.data.facing)
        if abs(turn_left) > _SETTLED:
            self.drawn_facing += turn_left * (1 - math.exp(-_EASING * self.kcc.settings.dt))
        else:
            self.drawn_facing = self.data.facing

    def _tick_among_movers(self, controls: Controls) -> bool:
        """Let the movers carry and push the character, and then run its tick. Return whether it lived."""
        kcc = self.kcc
        machine = self.machine
        start = kcc.position
        facing = self.data.facing
        if kcc.world.conditional and kcc.poses.came_or_went_in(around(start, 2 * kcc.settings.hand_height)):
            follow_world(machine)
        carrier = carrier_of(self.data)
        ride = follow_movers(machine, carrier)
        carried = ZERO
        if ride:
            pushers = [kcc.world.bodies[body_id] for body_id in ride.pushers]
            hazard = next((body for body in pushers if body.hazard), None)
            if hazard:
                self._die(f"touched {hazard.label}")
                return False
            if ride.crushed:
                self.crushed_by = ride.pushers
                self._die(f"crushed by {pushers[-1].label}")
                return False
            if carrier in ride.pushers:
                self.drawn_facing += turn_between(facing, self.data.facing)
                carried = sub(kcc.position, start)
        machine.tick(controls)
        if carried != ZERO and has_let_go(machine):
            inherit_velocity(machine, scale(carried, kcc.settings.tick_rate))
        return True

    def _far_from_volumes(self) -> bool:
        """Return whether this tick's path was a straight line that came near no volume."""
        kcc = self.kcc
        move = self.machine.move
        start = self.previous_position
        if move and (move.waypoints or move.start is not start):
            return False
        return kcc.world.volumes.far_from(start, kcc.position, kcc.settings.height)

    def _enter_volumes(self) -> None:
        """Let the volumes on this tick's path act, in the order in which they were touched."""
        kcc = self.kcc
        move = self.machine.move
        path = [self.previous_position]
        if move:
            path += [move.start, *move.waypoints]
        path.append(kcc.position)
        touches = volumes_on(kcc.world, kcc.space.size, path, self.flags)
        was_inside = self.data.inside
        if touches or was_inside:
            self._note_volumes(touches)
        for touch in touches:
            volume = touch.volume
            effect = volume.effect
            assert effect
            has_entered = volume.id not in was_inside
            if (effect.sets or effect.checkpoint) and not self.brain:
                self._set_off(volume)
            if effect.kill:
                self._die(f"touched {volume.label}")
                return
            # One that has just arrived in a teleporter must leave it first, or two would pass it to and fro.
            if effect.teleport and has_entered:
                self._teleport(volume)
                return
            if effect.launch and not effect.teleport and (has_entered or touch.ends_inside):
                self.machine.launch(effect.launch)
                self.event = "launched"
                self.acted_on_by = volume.id
            if effect.refill and self.machine.moves:
                self.machine.moves.refill()
                self.acted_on_by = volume.id

    def _teleport(self, teleporter: Body) -> None:
        kcc = self.kcc
        effect = teleporter.effect
        assert effect and effect.teleport
        facing = math.degrees(self.data.facing) if effect.facing is None else effect.facing
        self.place(Spawn(effect.teleport, facing), f"teleported by {teleporter.label}")
        self._note_volumes(volumes_on(kcc.world, kcc.space.size, [kcc.position], self.flags))
        self.event = "teleported"
        self.acted_on_by = teleporter.id
        if effect.launch:
            self.machine.launch(effect.launch)

    def _set_off(self, volume: Body) -> None:
        """Make a volume the checkpoint if it is one, and send its signal if it has one."""
        assert volume.effect
        time = self.kcc.poses.state.time
        logic = self.kcc.poses.state.logic
        if volume.effect.checkpoint:
            checkpoint = logic.checkpoint
            if not checkpoint or checkpoint.volume != volume.id:
                checkpoint = Checkpoint(volume.id, math.degrees(self.data.facing))
            if self.death_restarts:
                checkpoint = replace(checkpoint, flags=logic.flags.difference(logic.timers))
            if checkpoint != logic.checkpoint:
                logic = replace(logic, checkpoint=checkpoint)
        if volume.effect.sets:
            logic = logic.signalled(volume.effect.sets.sent_by(volume.id), time)
        self.kcc.poses.note(logic)

    def _note_volumes(self, touches: list[VolumeTouch]) -> None:
        """Remember the volumes that the character is in, their tags, and the surface of any water."""
        data = self.data
        inside = [touch.volume for touch in touches if touch.ends_inside]
        data.inside = frozenset(volume.id for volume in inside)
        effects = [touch.volume.effect for touch in touches]
        data.tags = frozenset(effect.tag for effect in effects if effect and effect.tag)
        data.surface = None
        if any(volume.effect and volume.effect.water for volume in inside):
            data.surface = surface_over(self.kcc.world, self.position, self.kcc.settings.height, self.flags)

    def _die(self, cause: str) -> None:
        self.died_at = self.position
        self._respawn(cause)
        self.event = "died"

    def _respawn(self, cause: str) -> None:
        """Start again from the spawn. The player starts from its checkpoint, and crumbled bodies come back."""
        kcc = self.kcc
        spawn = self.spawn
        logic = kcc.poses.state.logic
        if self.death_restarts:
            kcc.poses.restore(kcc.poses.state.restarted(kcc.world))
        elif logic.trodden and not self.brain:
            kcc.poses.restore(replace(kcc.poses.state, logic=logic.after_death()))
        checkpoint = logic.checkpoint
        if checkpoint and not self.brain and checkpoint.volume in kcc.world.bodies:
            spawn = Spawn(ground_under(kcc, kcc.world.bodies[checkpoint.volume]), checkpoint.facing)
        self.place(spawn, cause)
        self.respawned = True

    def note_transition(self, tick: int) -> None:
        """Add this tick's transition to the recent ones, unless it repeats the last."""
        transition = self.machine.transition
        if transition is None:
            return
        if self.recent:
            _, last_transition = self.recent[-1]
            if transition == last_transition or transition.completes(last_transition):
                return
        self.recent = (*self.recent, (tick, transition))[-_RECENT:]

    def place(self, spawn: Spawn, cause: str = "placed") -> None:
        """Start afresh at a place."""
        self.kcc.place(spawn.position)
        self.event = ""
        # A button that is held through a respawn is no new press.
        held = replace(self.data.controls, move=(0.0, 0.0))
        state_left = self.machine.curr
        self.data = PlayerData(self.kcc, self.data.clips, math.radians(spawn.facing), held)
        self.machine = StateMachine(self.data)
        self.equip()
        self.machine.cause = cause
        self.machine.transition = Transition(state_left, State.Idle, cause)
        self.drawn_facing = self.data.facing
        self.previous_position = self.kcc.position
        self.previous_facing = self.drawn_facing

    def trace(self, tick: int) -> TraceLine:
        """Return the trace line of the tick that has just run."""
        machine = self.machine
        data = self.data
        kcc = self.kcc
        if self._traced_radians != data.facing:  # Rounding is slow, and most ticks do not turn.
            self._traced_radians = data.facing
            self._traced_degrees = round(math.degrees(data.facing), 10) % 360
        if self._traced_state is not machine.curr:  # The name of an enum's member is slow to read.
            self._traced_state = machine.curr
            self._traced_name = self.state.name
        hv = machine.hv if data.drift == ZERO else add(machine.hv, data.drift)
        grounded = kcc.floor is not None
        return TraceLine(
            tick,
            self._traced_name,
            kcc.position,
            self._traced_degrees,
            hv,
            machine.vv,
            machine.ts,
            grounded,
            self.event,
        )

    def save(self) -> CharacterState:
        """Return the state from which `restore` can go on."""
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
        """Go back to a saved state, and forget what happened in the latest tick."""
        machine = self.machine
        self.kcc.restore(state.kcc)
        if state.poses:
            self.kcc.poses.restore(state.poses)
        for name, value in zip(_DATA, state.data):
            setattr(self.data, name, value)
        for name, value in zip(_MACHINE, state.machine):
            setattr(machine, name, value)
        if machine.moves is None and self._is_in_a_move():
            self.equip()
        self.brain = state.brain
        self.drawn_facing = state.drawn_facing
        self.recent = state.recent

        machine.transition = None
        machine.event = None
        machine.move = None
        machine.refused_move = None
        self.event = ""
        self.crushed_by = ()
        self.respawned = False
        self.previous_position = self.kcc.position
        self.previous_facing = self.drawn_facing

    def copy(self) -> "Character":
        """Return a double in the same world, for trying what would happen."""
        assert self.kcc.ledges
        double = Character(
            self.name,
            self.kcc.ledges,
            self.data.clips,
            Spawn(self.position),
            moves=self.moveset,
            poses=MoverPoses(self.kcc.world, self.kcc.poses.state),
            pickups=self.pickups,
            death_restarts=self.death_restarts,
        )
        double.spawn = self.spawn
        double.restore(self.save())
        return double
