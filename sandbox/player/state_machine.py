"""The whole behaviour of a character. Geometry stays in the Kcc and the edges."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Protocol

from sandbox.geometry.vec import (
    ZERO,
    Vec,
    add,
    clamp,
    dot,
    from_heading,
    heading,
    horizontal,
    norm,
    scale,
    turn_between,
)
from sandbox.kcc import climbs, grips
from sandbox.kcc.record import Move, MoveFlags, Stop
from sandbox.player.animation import ON_TIME, Fade
from sandbox.player.clips import Event
from sandbox.player.data import Controls, PlayerData, ShimmyChoice
from sandbox.player.states import GROUND_STATES, LEDGE_STATES, AnyState, MoveState, State, Transition
from sandbox.player.velocity import approach, ballistic, clip_velocity, ease, uphill_share

TURN_ANGLE = 1.0  # radians between the facing and the input from which a character turns on the spot
TURN_TIME = 0.2  # seconds
SHIMMY_SHARE = 0.5  # of the input that must lie along the ledge
SAME_INPUT = math.cos(math.radians(10))  # an input that turned less in a tick is unchanged: cameras drift
QUICK_CLIMB = 0.25  # seconds in which a responsive character climbs onto a ledge


class Moves(Protocol):
    """The moves that a character has beside its eleven states."""

    def offer(self) -> None:
        """Before a tick, let one of them ask for its state."""

    def start(self, state: MoveState) -> None: ...

    def update(self, state: MoveState) -> None: ...

    def refill(self) -> None:
        """Give back what is limited until landing."""


class StateMachine:
    """With default settings it waits for its clips and has no momentum.

    Helpers hold what the other settings change.
    """

    def __init__(self, data: PlayerData) -> None:
        self.data = data
        self.moves: Moves | None = None
        self.curr: AnyState | None = None
        self.next: AnyState | None = State.Idle
        self.cause: str | Stop = "start"  # why `next` was asked for
        self.hv: Vec = ZERO
        self.vv = 0.0
        self.ts = 0.0
        self.pv = 0.0
        # What happened in the latest tick.
        self.transition: Transition | None = None
        self.event: Event | None = None
        self.move: Move | None = None
        self.refused_move: Move | None = None
        self.input: Vec = ZERO

    def tick(self, controls: Controls) -> None:
        data = self.data
        settings = data.kcc.settings
        data.previous, data.controls, self.input = data.controls, controls, controls.input
        self.transition = self.move = self.refused_move = data.held_wall = None
        if controls.jump or data.jump_age < math.inf:
            self._time_the_press()
        if settings.responsive:
            self._respond()
        if self.moves:
            self.moves.offer()
        if self.next and (self.next is not self.curr or type(self.next) is MoveState):
            self._enter(self.next)
        self.next = None
        dt = settings.dt
        self.ts += dt
        if data.fade:
            self._advance_fade(replace(data.fade, time=data.fade.time + dt))
        playback_rate = (
            data.clips["climb"].length / QUICK_CLIMB if settings.responsive and self.curr is State.Climbing else 1
        )
        data.animation, self.event = data.animation.advanced(data.clips, dt * playback_rate)
        if self.event:
            self._on_animation_event(self.event)
        if not isinstance(self.curr, MoveState):
            self._UPDATES[self.curr or State.Idle](self)
        elif self.moves:
            self.moves.update(self.curr)
            if data.coyote and data.jump_age == math.inf:  # A press in time stops the clock until the move ends.
                data.coyote_spent += dt
        if self.curr in GROUND_STATES and not data.kcc.grounded:
            self.ask(State.Falling, "not grounded")

    def ask(self, state: AnyState, cause: str | Stop) -> None:
        self.next, self.cause = state, cause

    def launch(self, velocity: Vec) -> None:
        """Leave the ground, a ledge or a move with this velocity."""
        data = self.data
        self.hv, self.vv = horizontal(velocity), velocity[1]
        self.pv = norm(self.hv) or data.settings.walk_speed  # It may be Falling already, and not enter that anew.
        data.kcc.suspend(data.kcc.position)
        data.launched, data.may_cut, data.coyote, data.grip, data.path = True, False, False, None, ()
        data.unbraked, data.rising, data.drift, data.lift, data.held_wall = True, False, ZERO, 0.0, None
        self.ask(State.Falling, "launched")
        if self.moves:
            self.moves.refill()

    # Changing state

    def _time_the_press(self) -> None:
        data = self.data
        if data.controls.jump and not data.previous.jump:
            data.jump_age = 0.0
        elif (
            self.curr is not State.Landing or not data.settings.jump_buffer
        ):  # A buffered press outlasts that clip.
            # The jump comes on the tick after the landing, so the press is kept for one tick more.
            age, dt = data.jump_age + data.settings.dt, data.settings.dt
            kept = 0 < data.settings.jump_buffer >= age - dt - ON_TIME
            data.jump_age = age if kept or (type(self.curr) is MoveState and self.in_coyote_time) else math.inf

    def _respond(self) -> None:
        """A responsive character acts on the input in the very tick that it comes."""
        data, state = self.data, self.next or self.curr
        grounded = state in GROUND_STATES and data.kcc.floor is not None
        if data.jump_age < math.inf and (grounded or (state is State.Falling and self.in_coyote_time)):
            self.ask(State.Jumping, "Jump" if grounded else "Jump, in coyote time")
        elif grounded and (self.input != ZERO or (self.hv != ZERO and data.settings.slides)):
            gait = State.Walking if data.controls.walk else State.Running
            # One that a wall has just stopped comes to rest before it tries again.
            if gait is not state and (self.curr is not gait or not self._is_refused(gait)):
                self.ask(gait, "input" if self.input != ZERO else "still moving")
        elif grounded and state is not State.Idle:
            self.ask(State.Idle, "no input")

    @property
    def in_coyote_time(self) -> bool:
        """Whether, at the start of a tick, it has run or dashed off a ledge so lately that Jump still works."""
        data, limit = self.data, self.data.settings.coyote_time + ON_TIME - self.data.settings.dt
        if type(self.curr) is MoveState:
            return data.coyote and data.coyote_spent <= limit
        if self.next is State.Falling:
            return self.curr is State.Running and not data.unbraked and limit > 0
        falling = self.curr is State.Falling and self.next is None
        return falling and data.coyote and data.coyote_spent + self.ts <= limit

    def _enter(self, state: AnyState) -> None:
        data = self.data
        refused = self._is_refused(state)
        reason = (self.refused_move.stop or "no input") if refused and self.refused_move else self.cause
        self.transition = Transition(self.curr, state, reason, refused)
        state = State.Idle if refused else state
        if state is not State.Falling or type(self.curr) is not MoveState:
            ran_off = state is State.Falling and self.curr is State.Running and not data.unbraked
            data.coyote, data.coyote_spent = ran_off, 0.0
        landed = state is State.Idle and self.curr is State.Falling
        if state in GROUND_STATES:
            data.released_grip, data.launched, data.lift, data.unbraked = None, False, 0.0, False
            self._absorb_drift()
            if data.memories and self.moves:
                self.moves.refill()
        if state not in LEDGE_STATES:
            data.grip, data.shimmy, data.path = None, None, ()
        self.curr, self.ts = state, 0.0
        self.pv = norm(self.hv) or data.settings.walk_speed
        data.animation = data.animation.switched(data.clips, "land" if landed else state.value)
        if state is State.Jumping:
            if data.memories and self.moves and data.kcc.floor:  # It may have landed and jumped in one tick.
                self.moves.refill()
            lift = 0.0 if data.kcc.floor else data.lift  # A jump in coyote time is still one from the lift.
            self.begin_jump()
            data.lift, self.vv = lift, self.vv + lift
        elif isinstance(state, MoveState) and self.moves:
            self.moves.start(state)

    def _absorb_drift(self) -> None:
        """On ground that stays still, a character with momentum runs on with the velocity that it was given."""
        data, floor = self.data, self.data.kcc.floor
        if (
            data.drift != ZERO
            and data.settings.has_momentum
            and floor
            and not data.kcc.world.bodies[floor.body].motion
        ):
            self.hv = add(self.hv, data.drift)
        data.drift = ZERO

    def _is_refused(self, state: AnyState) -> bool:
        """Whether a state cannot be entered. `refused_move` then says why."""
        if state is not State.Running and state is not State.Walking:
            return False
        if self.data.settings.has_momentum and self.hv != ZERO:
            return False
        speed, flags = self._gait(state)
        # Rounded as `move_by` rounds it, so that this is the very step that the state would take.
        move = self.data.kcc.preview(scale(scale(self.input, speed), self.data.settings.dt), flags)
        self.refused_move = None if move.moved else move
        return not move.moved

    def _advance_fade(self, fade: Fade) -> None:
        self.data.facing, self.data.fade = fade.angle, None if fade.done else fade
        if fade.done and self.curr is State.Turning:
            self.ask(State.Idle, "fade ended")

    def _on_animation_event(self, event: Event) -> None:
        cause = event.name or "clip ended"
        if self.curr is State.BeginJump:
            self.ask(State.Jumping, cause)
        elif self.curr is State.Landing or self.curr is State.Climbing:
            self.ask(State.Idle, cause)
        elif (self.curr is State.Running or self.curr is State.Walking) and self.input == ZERO:
            if not self.data.settings.slides:
                self.ask(State.Idle, f"{cause}, no input")
        elif self.curr is State.Idle and self.data.animation.clip == "land":
            self.data.animation = self.data.animation.switched(self.data.clips, "idle")

    # The states

    def _idle(self) -> None:
        data = self.data
        self._stand()
        if data.settings.responsive:
            return
        if self.input != ZERO:
            if abs(turn_between(data.facing, heading(self.input))) >= TURN_ANGLE:
                data.fade = Fade(data.facing, heading(self.input), TURN_TIME)
                self.ask(State.Turning, "input behind")
            elif data.controls.walk:
                self.ask(State.Walking, "input with Walk")
            else:
                self.ask(State.Running, "input")
        if self._wants_jump():
            self.ask(State.BeginJump, "Jump")

    def _running(self) -> None:
        self._stride(State.Running)
        if self.data.controls.walk:
            self.ask(State.Walking, "Walk held")
        if self._wants_jump():
            self.ask(State.Jumping, "Jump")

    def _walking(self) -> None:
        self._stride(State.Walking)
        if not self.data.controls.walk:
            self.ask(State.Running, "Walk released")
        if self._wants_jump():
            self.ask(State.BeginJump, "Jump")

    def _jumping(self) -> None:
        self.steer()
        self.rise()

    def _falling(self) -> None:
        self.steer()
        self.fall()

    def _hanging(self) -> None:
        self.hv, self.vv = ZERO, 0.0
        if self._shimmy_target():
            self.ask(State.Shimmying, "input along the ledge")
        self._leave_ledge()

    def _shimmying(self) -> None:
        kcc, grip = self.data.kcc, self._shimmy_target()
        self.hv = ZERO
        if grip:
            start = kcc.position
            self.hang(grip)
            self.hv = scale((kcc.position[0] - start[0], 0.0, kcc.position[2] - start[2]), kcc.settings.tick_rate)
        else:
            self.ask(State.Hanging, "no room further" if self.data.shimmy else "input ended")
        self._leave_ledge()

    def _climbing(self) -> None:
        data, dt = self.data, self.data.settings.dt
        self.hv, self.vv = ZERO, 0.0
        clip = data.clips[State.Climbing.value]
        left = clip.events[0].time * (QUICK_CLIMB / clip.length if data.settings.responsive else 1) - self.ts
        data.path = climbs.remaining_path(data.path, 1.0 if self.event else dt / (dt + max(left, 0.0)))
        data.kcc.suspend(data.path[0])
        if self.event:
            data.kcc.place(data.path[0])

    # Helpers that moves use too

    def steer(self, speed: float | None = None) -> None:
        """Air control."""
        settings = self.data.kcc.settings
        if self.data.unbraked and self.input == ZERO:
            return
        self.data.unbraked = False
        wish = scale(
            self.input, (settings.run_speed if settings.responsive else self.pv) if speed is None else speed
        )
        rate = settings.air_acceleration if self.input != ZERO else settings.air_braking
        if settings.air_easing:
            self.hv = ease(self.hv, wish, settings.air_easing, settings.dt)
        else:
            self.hv = wish if rate is None else approach(self.hv, wish, rate, settings.dt)

    def begin_jump(self, height: float | None = None) -> None:
        data, settings = self.data, self.data.settings
        data.rising, data.coyote = True, False
        data.jump_age, data.may_cut, data.lift = math.inf, settings.jump_cut < 1, 0.0
        if settings.jump_height is not None:
            self.vv = math.sqrt(2 * settings.gravity * (settings.jump_height if height is None else height))

    def rise(self) -> None:
        """One tick of a jump."""
        data, settings = self.data, self.data.kcc.settings
        if settings.jump_height is None:
            self.vv = clamp(3 * (1 - self.ts) * settings.jump_rate, 0.0, settings.jump_speed) + data.lift
        cut = data.may_cut and self._cut_jump()
        if settings.jump_height is None:
            move = self._fly()
            if cut or self.ts + ON_TIME >= settings.jump_time:
                self.ask(State.Falling, "Jump released" if cut else "jump time over")
        else:
            move = self._move_under_gravity(settings.fall_speed)
            if self.vv <= 0:
                self.ask(State.Falling, "peak")
        if move.hit_ceiling:
            self.vv = 0.0
            self.ask(State.Falling, "ceiling")
        data.rising = self.next is None

    def fall(self, limit: float | None = None) -> None:
        """One tick under gravity, no faster than `limit`. It may land, catch a ledge or mantle."""
        data, settings = self.data, self.data.kcc.settings
        limit = settings.fall_speed if limit is None else limit
        if data.may_cut:
            self._cut_jump()
        if settings.jump_height is None and not data.launched:
            gravity = settings.fall_gravity if settings.fall_gravity and self.vv <= 0 else settings.gravity
            self.vv = clamp(self.vv - gravity * settings.dt, -limit, settings.fall_speed)
            move = self._fly()
        else:
            move = self._move_under_gravity(limit)
        if move.hit_ceiling:
            self.vv = 0.0
        if move.floor:
            self.ask(State.Idle if settings.responsive else State.Landing, "grounded")
        elif data.coyote and self._wants_jump() and data.coyote_spent + self.ts <= settings.coyote_time + ON_TIME:
            self.ask(State.Jumping, "Jump, in coyote time")
            return
        aim = self.input if self.input != ZERO else from_heading(data.facing)
        if settings.can_grab and (grip := grips.find_grab(data.kcc, move.start, aim, data.released_grip)):
            self.hang(grip)
            self.ask(State.Hanging, "caught a ledge")
        elif settings.can_mantle and self.vv <= 0 and self.input != ZERO and not move.floor:
            self.mantle(self.input)

    def mantle(self, aim: Vec, height: float = climbs.MANTLE[1]) -> bool:
        if found := climbs.mantle(self.data.kcc, aim, height):
            self._hold(found[0])
            self.data.path = found[1]
            self.ask(State.Climbing, "mantle")
        return found is not None

    def hang(self, grip: grips.Grip) -> None:
        self.data.kcc.suspend(grips.hang_position(self.data.kcc, grip))
        self._hold(grip)

    def move_by(self, flags: MoveFlags = MoveFlags.NONE, rise: float | None = None) -> Move:
        """Move for one tick at `hv` and `vv`, or by this `rise`."""
        data, settings = self.data, self.data.kcc.settings
        dt, data.drift = settings.dt, ZERO
        if not flags and (settings.has_momentum or type(self.curr) is MoveState):
            flags = MoveFlags.SLIDE_ON_CEILINGS
        self.move = move = data.kcc.move(
            (self.hv[0] * dt, self.vv * dt if rise is None else rise, self.hv[2] * dt), flags
        )
        if move.moved:
            data.facing, data.fade = heading(move.made), None
        if (move.contacts or move.fences) and settings.has_momentum:
            self.hv = clip_velocity(self.hv, move)
        return move

    def move_in_state(self, rise: float | None = None) -> Move:
        """The same for a move of its own. It keeps its drift in the air, and may carry it off a ledge."""
        data, stood = self.data, self.data.kcc.floor is not None
        move = self.move_by(rise=rise) if stood else self._fly(rise)
        if move.floor or move.asked[1] > 0:
            data.coyote = False
        elif stood:
            data.coyote, data.coyote_spent = True, -data.settings.dt
        return move

    # Other helpers

    def _wants_jump(self) -> bool:
        """For a character that is not responsive, Jump means held, or else buffered."""
        data = self.data
        return (data.controls.jump or data.jump_age < math.inf) and not data.settings.responsive

    def _cut_jump(self) -> bool:
        data = self.data
        if data.controls.jump:
            return False
        data.may_cut = False
        if self.vv > data.lift:
            self.vv = data.lift + (self.vv - data.lift) * data.settings.jump_cut
        return True

    def _move_under_gravity(self, limit: float) -> Move:
        settings = self.data.kcc.settings
        rise, self.vv = ballistic(
            self.vv, settings.gravity, settings.fall_gravity or settings.gravity, limit, settings.dt
        )
        return self._fly(rise)

    def _fly(self, rise: float | None = None) -> Move:
        """A move through the air, which drifts with the body that it left."""
        data, own, facing, drift = self.data, self.hv, self.data.facing, self.data.drift
        if drift == ZERO:
            return self.move_by(rise=rise)
        self.hv = add(own, drift)
        move = self.move_by(rise=rise)
        self.hv = clip_velocity(own, move) if move.contacts and data.settings.has_momentum else own
        data.drift = clip_velocity(drift, move) if move.contacts else drift
        data.facing = heading(own) if own != ZERO else facing
        return move

    def _stand(self) -> None:
        self.hv, self.vv = ZERO, 0.0
        self.move_by()

    def _gait(self, state: AnyState) -> tuple[float, MoveFlags]:
        settings = self.data.settings
        if state is State.Walking:
            return settings.walk_speed, MoveFlags.STAY_ON_EDGES
        return settings.run_speed, MoveFlags.NONE

    def _stride(self, state: State) -> None:
        (speed, flags), settings = self._gait(state), self.data.kcc.settings
        self.vv = 0.0
        if settings.uphill_speed < 1:
            speed *= uphill_share(settings, self.data.kcc.floor, self.input)
        if settings.ground_easing:
            self.hv = ease(self.hv, scale(self.input, speed), settings.ground_easing, settings.dt)
        elif self.input != ZERO:
            self.hv = approach(self.hv, scale(self.input, speed), settings.acceleration, settings.dt)
        elif settings.braking is not None:
            self.hv = approach(self.hv, ZERO, settings.braking, settings.dt)
        turning_back = self.hv == ZERO and self.input != ZERO
        move = self.move_by(flags)
        if not move.moved and not turning_back:
            self.hv = ZERO if settings.has_momentum else self.hv
            self.ask(State.Idle, move.stop or "not moved")

    def _hold(self, grip: grips.Grip) -> None:
        self.data.drift, self.data.unbraked = ZERO, False
        self.data.grip, self.data.facing, self.data.fade = grip, heading(scale(grip.out, -1.0)), None

    def _shimmy_target(self) -> grips.Grip | None:
        """Where the input takes the grip in one tick, if anywhere."""
        data, wish = self.data, self.input
        assert data.grip
        strength = norm(wish)
        if data.shimmy and dot(wish, data.shimmy.input) > SAME_INPUT * strength * norm(data.shimmy.input):
            data.shimmy = ShimmyChoice(wish, data.shimmy.forward)
        else:
            along = dot(wish, grips.direction_along(data.grip))
            data.shimmy = (
                ShimmyChoice(wish, along > 0) if abs(along) + ON_TIME >= SHIMMY_SHARE * strength > 0 else None
            )
        if not data.shimmy:
            return None
        return grips.shimmy_target(
            data.kcc, data.grip, data.shimmy.forward, data.settings.shimmy_speed * data.settings.dt
        )

    def _leave_ledge(self) -> None:
        data = self.data
        assert data.grip
        if data.controls.jump and not data.previous.jump:
            if path := climbs.climb_path(data.kcc, data.grip):
                data.path, data.jump_age = path, math.inf
                self.ask(State.Climbing, "Jump")
            else:
                self.transition = Transition(self.curr, State.Climbing, "no room to stand", refused=True)
        if data.controls.walk and not data.previous.walk:
            data.released_grip = data.grip
            self.ask(State.Falling, "let go")

    _UPDATES: ClassVar[dict[State, Callable[["StateMachine"], None]]] = {
        State.Idle: _idle,
        State.Turning: _stand,
        State.Running: _running,
        State.Walking: _walking,
        State.BeginJump: _stand,
        State.Jumping: _jumping,
        State.Falling: _falling,
        State.Landing: _stand,
        State.Hanging: _hanging,
        State.Shimmying: _shimmying,
        State.Climbing: _climbing,
    }
