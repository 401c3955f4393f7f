"""The state machine that decides what a character does. Geometry stays in the Kcc and the edges."""

import math
from collections.abc import Callable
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
# Nearly every tick uses these, and it is slow to look up a member of an enum.
_NO_FLAGS = MoveFlags.NONE
_SLIDE_ON_CEILINGS = MoveFlags.SLIDE_ON_CEILINGS


class Moves(Protocol):
    """The moves that a character has beside its eleven states."""

    def offer(self) -> None:
        """Let one of the moves ask for its state, before a tick."""

    def start(self, state: MoveState) -> None:
        """Tell a move that its state has been entered."""

    def update(self, state: MoveState) -> None:
        """Run one tick of a move."""

    def refill(self) -> None:
        """Give back what is limited until landing."""


class StateMachine:
    """A character's eleven states, and the changes between them.

    The classic character waits for its clips, has no momentum, and jumps along a timed curve. The settings
    `responsive`, `has_momentum` and `jump_height` change these three things. Only the helpers in the last three
    sections of the class read them, so that each state is written once for every character.
    """

    def __init__(self, data: PlayerData) -> None:
        self.data = data
        self.moves: Moves | None = None
        self.curr: AnyState | None = None
        self.next: AnyState | None = State.Idle
        self.cause: str | Stop = "start"  # why `next` was asked for
        self.hv: Vec = ZERO  # the horizontal velocity
        self.vv = 0.0  # the vertical speed
        self.ts = 0.0  # seconds in the present state
        self.pv = 0.0  # the speed with which the state was entered, which a classic jump keeps
        # What happened in the latest tick.
        self.transition: Transition | None = None
        self.event: Event | None = None
        self.move: Move | None = None
        self.refused_move: Move | None = None
        self.input: Vec = ZERO

    def tick(self, controls: Controls) -> None:
        """Run one tick: enter the state that was asked for, advance the animation, and update the state."""
        data = self.data
        dt = data.kcc.settings.dt
        data.previous = data.controls
        data.controls = controls
        data.held_wall = None
        self.input = controls.input
        self.transition = None
        self.move = None
        self.refused_move = None

        if controls.jump or data.jump_age < math.inf:
            self._time_jump_press()
        self._respond_at_once()
        if self.moves:
            self.moves.offer()
        if self.next and (self.next is not self.curr or type(self.next) is MoveState):
            self._enter(self.next)
        self.next = None
        self.ts += dt

        if data.fade:
            self._advance_fade(data.fade.advanced(dt))
        data.animation, self.event = data.animation.advanced(data.clips, dt * self._playback_rate())
        if self.event:
            self._on_animation_event(self.event)

        if isinstance(self.curr, MoveState):
            self._update_move(self.curr)
        else:
            self._UPDATES[self.curr or State.Idle](self)
        if data.kcc.floor is None and self.curr in GROUND_STATES:
            self.ask(State.Falling, "not grounded")

    def ask(self, state: AnyState, cause: str | Stop) -> None:
        """Ask for a state to be entered on the next tick. The last request of a tick wins."""
        self.next = state
        self.cause = cause

    def launch(self, velocity: Vec) -> None:
        """Leave the ground, a ledge or a move with this velocity."""
        data = self.data
        self.hv = horizontal(velocity)
        self.vv = velocity[1]
        self.pv = norm(self.hv) or data.settings.walk_speed  # It may be Falling already, and not enter that anew.
        data.kcc.suspend(data.kcc.position)
        data.launched = True
        data.may_cut = False
        data.coyote = False
        data.grip = None
        data.path = ()
        data.unbraked = True
        data.rising = False
        data.drift = ZERO
        data.lift = 0.0
        data.held_wall = None
        self.ask(State.Falling, "launched")
        if self.moves:
            self.moves.refill()

    # Changing state

    def _time_jump_press(self) -> None:
        """Age the latest press of Jump, and forget it once it is too old to be used."""
        data = self.data
        settings = data.settings
        if data.controls.jump and not data.previous.jump:
            data.jump_age = 0.0
            return
        if self.curr is State.Landing and settings.jump_buffer:
            return  # A buffered press outlasts the landing clip.
        age = data.jump_age + settings.dt
        # The jump comes on the tick after the landing, so the press is kept for one tick more.
        is_buffered = settings.jump_buffer > 0 and age - settings.dt - ON_TIME <= settings.jump_buffer
        if is_buffered or (type(self.curr) is MoveState and self.in_coyote_time):
            data.jump_age = age
        else:
            data.jump_age = math.inf

    @property
    def in_coyote_time(self) -> bool:
        """Whether, at the start of a tick, it has run or dashed off a ledge so lately that Jump still works."""
        data = self.data
        limit = self.data.settings.coyote_time + ON_TIME - self.data.settings.dt
        if type(self.curr) is MoveState:
            return data.coyote and data.coyote_spent <= limit
        if self.next is State.Falling:
            return self.curr is State.Running and not data.unbraked and limit > 0
        falling = self.curr is State.Falling and self.next is None
        return falling and data.coyote and data.coyote_spent + self.ts <= limit

    def _enter(self, state: AnyState) -> None:
        """Enter a state, or Idle if that state is refused."""
        data = self.data
        refused = self._is_refused(state)
        reason = self.cause
        if refused and self.refused_move:
            reason = self.refused_move.stop or "no input"
        self.transition = Transition(self.curr, state, reason, refused)
        if refused:
            state = State.Idle

        falls_out_of_move = state is State.Falling and type(self.curr) is MoveState
        if not falls_out_of_move:
            data.coyote = state is State.Falling and self.curr is State.Running and not data.unbraked
            data.coyote_spent = 0.0
        if state in GROUND_STATES:
            self._end_flight()
        if state not in LEDGE_STATES:
            data.grip = None
            data.shimmy = None
            data.path = ()

        landed = state is State.Idle and self.curr is State.Falling
        self.curr = state
        self.ts = 0.0
        self.pv = norm(self.hv) or data.settings.walk_speed
        data.animation = data.animation.switched(data.clips, "land" if landed else state.value)
        if state is State.Jumping:
            self._take_off()
        elif isinstance(state, MoveState) and self.moves:
            self.moves.start(state)

    def _end_flight(self) -> None:
        """Forget whatever lasts only until the character is on the ground."""
        data = self.data
        data.released_grip = None
        data.launched = False
        data.lift = 0.0
        data.unbraked = False
        self._absorb_drift()
        if data.memories and self.moves:
            self.moves.refill()

    def _take_off(self) -> None:
        """Begin the ordinary jump, from the ground or in coyote time."""
        data = self.data
        if data.memories and self.moves and data.kcc.floor:  # It may have landed and jumped in one tick.
            self.moves.refill()
        lift = 0.0 if data.kcc.floor else data.lift  # A jump in coyote time is still one from the lift.
        self.begin_jump()
        data.lift = lift
        self.vv += lift

    def _is_refused(self, state: AnyState) -> bool:
        """Return whether a state cannot be entered. `refused_move` then says why."""
        if state is not State.Running and state is not State.Walking:
            return False
        if self._is_coasting():
            return False
        speed, flags = self._gait(state)
        # Rounded as `move_by` rounds it, so that this is the very step that the state would take.
        move = self.data.kcc.preview(scale(scale(self.input, speed), self.data.settings.dt), flags)
        self.refused_move = None if move.moved else move
        return not move.moved

    def _advance_fade(self, fade: Fade) -> None:
        self.data.facing = fade.angle
        self.data.fade = None if fade.done else fade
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
        self._stand()
        if self._responds_at_once():
            return
        data = self.data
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

    def _stand(self) -> None:
        """Stay in place, as Turning, BeginJump and Landing do until their fade or their clip ends."""
        self.hv = ZERO
        self.vv = 0.0
        self.move_by()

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
        self.hv = ZERO
        self.vv = 0.0
        if self._shimmy_target():
            self.ask(State.Shimmying, "input along the ledge")
        self._leave_ledge()

    def _shimmying(self) -> None:
        kcc = self.data.kcc
        grip = self._shimmy_target()
        self.hv = ZERO
        if grip:
            start = kcc.position
            self.hang(grip)
            self.hv = scale((kcc.position[0] - start[0], 0.0, kcc.position[2] - start[2]), kcc.settings.tick_rate)
        else:
            self.ask(State.Hanging, "no room further" if self.data.shimmy else "input ended")
        self._leave_ledge()

    def _climbing(self) -> None:
        data = self.data
        dt = data.settings.dt
        self.hv = ZERO
        self.vv = 0.0
        time_left = max(self._climb_duration() - self.ts, 0.0)
        share = 1.0 if self.event else dt / (dt + time_left)
        data.path = climbs.remaining_path(data.path, share)
        data.kcc.suspend(data.path[0])
        if self.event:
            data.kcc.place(data.path[0])

    def _update_move(self, state: MoveState) -> None:
        if not self.moves:
            return
        data = self.data
        self.moves.update(state)
        if data.coyote and data.jump_age == math.inf:  # A press in time stops the clock until the move ends.
            data.coyote_spent += data.settings.dt

    # Helpers that moves use too

    def steer(self, speed: float | None = None) -> None:
        """Apply air control, which changes `hv` toward the input at this speed or the usual one."""
        data = self.data
        settings = data.kcc.settings
        has_input = self.input != ZERO
        if data.unbraked and not has_input:
            return
        data.unbraked = False
        if speed is None:
            speed = self._air_speed()
        wish = scale(self.input, speed)
        if settings.air_easing:
            self.hv = ease(self.hv, wish, settings.air_easing, settings.dt)
        else:
            rate = settings.air_acceleration if has_input else settings.air_braking
            self.hv = approach(self.hv, wish, rate, settings.dt)

    def begin_jump(self, height: float | None = None) -> None:
        """Begin a jump of this height or the usual one, and use up the press of Jump."""
        data = self.data
        data.rising = True
        data.coyote = False
        data.jump_age = math.inf
        data.may_cut = data.settings.jump_cut < 1
        data.lift = 0.0
        self._set_take_off_speed(height)

    def rise(self) -> None:
        """Move for one tick of a jump, and ask for Falling if the jump is over."""
        move = self._rise_on_curve() if self._has_timed_jump() else self._rise_ballistically()
        if move.hit_ceiling:
            self.vv = 0.0
            self.ask(State.Falling, "ceiling")
        self.data.rising = self.next is None

    def fall(self, limit: float | None = None) -> None:
        """Move for one tick under gravity, no faster than `limit`. It may land, catch a ledge or mantle."""
        data = self.data
        settings = data.kcc.settings
        if limit is None:
            limit = settings.fall_speed
        if data.may_cut:
            self._cut_jump()
        move = self._descend(limit)
        if move.hit_ceiling:
            self.vv = 0.0
        if move.floor:
            self.ask(self._landing_state(), "grounded")
        elif data.coyote and self._wants_jump() and data.coyote_spent + self.ts <= settings.coyote_time + ON_TIME:
            self.ask(State.Jumping, "Jump, in coyote time")
            return
        self._reach_for_ledge(move)

    def mantle(self, aim: Vec, height: float = climbs.MANTLE[1]) -> bool:
        """Begin to climb onto a low ledge that lies this way, and return whether there is one."""
        climb = climbs.mantle(self.data.kcc, aim, height)
        if climb is None:
            return False
        grip, path = climb
        self._hold(grip)
        self.data.path = path
        self.ask(State.Climbing, "mantle")
        return True

    def hang(self, grip: grips.Grip) -> None:
        """Put the character where it hangs from this grip."""
        self.data.kcc.suspend(grips.hang_position(self.data.kcc, grip))
        self._hold(grip)

    def move_by(self, flags: MoveFlags = _NO_FLAGS, rise: float | None = None) -> Move:
        """Move for one tick at `hv` and `vv`, or upward by this `rise`."""
        data = self.data
        dt = data.kcc.settings.dt
        data.drift = ZERO
        if flags is _NO_FLAGS and self._slides_on_ceilings():
            flags = _SLIDE_ON_CEILINGS
        if rise is None:
            rise = self.vv * dt
        move = data.kcc.move((self.hv[0] * dt, rise, self.hv[2] * dt), flags)
        self.move = move
        if move.moved:
            data.facing = heading(move.made)
            data.fade = None
        if move.contacts or move.fences:
            self.hv = self._velocity_after(move, self.hv)
        return move

    def move_in_state(self, rise: float | None = None) -> Move:
        """Move for one tick in a move's state, which keeps its drift in the air and may leave a ledge."""
        data = self.data
        stood = self.data.kcc.floor is not None
        move = self.move_by(rise=rise) if stood else self._fly(rise)
        if move.floor or move.asked[1] > 0:
            data.coyote = False
        elif stood:
            data.coyote = True
            data.coyote_spent = -data.settings.dt
        return move

    # Other helpers

    def _reach_for_ledge(self, move: Move) -> None:
        """Catch a ledge that the hands passed in this move, or else mantle onto a low one."""
        data = self.data
        settings = data.kcc.settings
        if settings.can_grab:
            aim = self.input if self.input != ZERO else from_heading(data.facing)
            grip = grips.find_grab(data.kcc, move.start, aim, data.released_grip)
            if grip:
                self.hang(grip)
                self.ask(State.Hanging, "caught a ledge")
                return
        if settings.can_mantle and self.vv <= 0 and self.input != ZERO and not move.floor:
            self.mantle(self.input)

    def _cut_jump(self) -> bool:
        """Cut the rise short if Jump has been released, and return whether it has."""
        data = self.data
        if data.controls.jump:
            return False
        data.may_cut = False
        if self.vv > data.lift:
            self.vv = data.lift + (self.vv - data.lift) * data.settings.jump_cut
        return True

    def _move_under_gravity(self, limit: float) -> Move:
        settings = self.data.kcc.settings
        fall_gravity = settings.fall_gravity or settings.gravity
        rise, self.vv = ballistic(self.vv, settings.gravity, fall_gravity, limit, settings.dt)
        return self._fly(rise)

    def _fly(self, rise: float | None = None) -> Move:
        """Move through the air, drifting with the velocity of the body that the character left."""
        data = self.data
        drift = data.drift
        if drift == ZERO:
            return self.move_by(rise=rise)
        steered = self.hv
        facing = data.facing
        self.hv = add(steered, drift)
        move = self.move_by(rise=rise)
        if move.contacts:
            self.hv = self._velocity_after(move, steered)
            data.drift = clip_velocity(drift, move)
        else:
            self.hv = steered
            data.drift = drift
        data.facing = heading(steered) if steered != ZERO else facing
        return move

    def _gait(self, state: AnyState) -> tuple[float, MoveFlags]:
        """Return the speed of Walking or Running, and the flags of its moves."""
        settings = self.data.settings
        if state is State.Walking:
            return settings.walk_speed, MoveFlags.STAY_ON_EDGES
        return settings.run_speed, _NO_FLAGS

    def _stride(self, state: State) -> None:
        """Walk or run for one tick, and ask for Idle if that got nowhere."""
        speed, flags = self._gait(state)
        settings = self.data.kcc.settings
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
            self._lose_momentum()
            self.ask(State.Idle, move.stop or "not moved")

    def _hold(self, grip: grips.Grip) -> None:
        """Take hold of a ledge, and face its wall."""
        self.data.drift = ZERO
        self.data.unbraked = False
        self.data.grip = grip
        self.data.facing = heading(scale(grip.out, -1.0))
        self.data.fade = None

    def _shimmy_target(self) -> grips.Grip | None:
        """Return the grip that the input leads to in one tick, or None if there is none."""
        data = self.data
        assert data.grip
        data.shimmy = self._choose_shimmy(data.grip)
        if not data.shimmy:
            return None
        distance = data.settings.shimmy_speed * data.settings.dt
        return grips.shimmy_target(data.kcc, data.grip, data.shimmy.forward, distance)

    def _choose_shimmy(self, grip: grips.Grip) -> ShimmyChoice | None:
        """Choose the way along the ledge. An unchanged input keeps its way, even round a corner."""
        wish = self.input
        strength = norm(wish)
        earlier = self.data.shimmy
        if earlier and dot(wish, earlier.input) > SAME_INPUT * strength * norm(earlier.input):
            return ShimmyChoice(wish, earlier.forward)
        along = dot(wish, grips.direction_along(grip))
        if 0 < SHIMMY_SHARE * strength <= abs(along) + ON_TIME:
            return ShimmyChoice(wish, along > 0)
        return None

    def _leave_ledge(self) -> None:
        """Climb up on a press of Jump, and let go on a press of Walk."""
        data = self.data
        assert data.grip
        if data.controls.jump and not data.previous.jump:
            path = climbs.climb_path(data.kcc, data.grip)
            if path:
                data.path = path
                data.jump_age = math.inf
                self.ask(State.Climbing, "Jump")
            else:
                self.transition = Transition(self.curr, State.Climbing, "no room to stand", refused=True)
        if data.controls.walk and not data.previous.walk:
            data.released_grip = data.grip
            self.ask(State.Falling, "let go")

    # A responsive character acts on the input at once. Any other waits for its clips.

    def _responds_at_once(self) -> bool:
        """Return whether `_respond_at_once` chooses among the ground states, so that they need not."""
        return self.data.kcc.settings.responsive

    def _respond_at_once(self) -> None:
        """Let a responsive character act on the input in the very tick that it comes."""
        data = self.data
        settings = data.kcc.settings
        if not settings.responsive:
            return
        state = self.next or self.curr
        grounded = data.kcc.floor is not None and state in GROUND_STATES
        has_pressed_jump = data.jump_age < math.inf
        if not grounded:
            if has_pressed_jump and state is State.Falling and self.in_coyote_time:
                self.ask(State.Jumping, "Jump, in coyote time")
        elif has_pressed_jump:
            self.ask(State.Jumping, "Jump")
        elif self.input != ZERO or (self.hv != ZERO and settings.slides):
            gait = State.Walking if data.controls.walk else State.Running
            # One that a wall has just stopped comes to rest before it tries again.
            if gait is not state and (self.curr is not gait or not self._is_refused(gait)):
                self.ask(gait, "input" if self.input != ZERO else "still moving")
        elif state is not State.Idle:
            self.ask(State.Idle, "no input")

    def _wants_jump(self) -> bool:
        """Return whether Jump is held or buffered. A responsive character has already acted on it."""
        data = self.data
        if data.kcc.settings.responsive:
            return False
        return data.controls.jump or data.jump_age < math.inf

    def _air_speed(self) -> float:
        """Return the speed that air control aims at."""
        settings = self.data.kcc.settings
        return settings.run_speed if settings.responsive else self.pv

    def _landing_state(self) -> State:
        return State.Idle if self.data.kcc.settings.responsive else State.Landing

    def _playback_rate(self) -> float:
        """Return how fast the present clip plays. A responsive character hurries through its climb."""
        if self.data.kcc.settings.responsive and self.curr is State.Climbing:
            return self.data.clips["climb"].length / QUICK_CLIMB
        return 1.0

    def _climb_duration(self) -> float:
        """Return the seconds from the start of a climb to the event that ends it."""
        clip = self.data.clips["climb"]
        if self.data.kcc.settings.responsive:
            return clip.events[0].time * (QUICK_CLIMB / clip.length)
        return clip.events[0].time

    # A character with momentum keeps its velocity from tick to tick. Any other takes it afresh from the input.

    def _is_coasting(self) -> bool:
        return self.data.kcc.settings.has_momentum and self.hv != ZERO

    def _slides_on_ceilings(self) -> bool:
        return self.data.kcc.settings.has_momentum or type(self.curr) is MoveState

    def _velocity_after(self, move: Move, velocity: Vec) -> Vec:
        """Return what is left of a horizontal velocity after a move that met something."""
        if self.data.kcc.settings.has_momentum:
            return clip_velocity(velocity, move)
        return velocity

    def _lose_momentum(self) -> None:
        if self.data.kcc.settings.has_momentum:
            self.hv = ZERO

    def _absorb_drift(self) -> None:
        """End the drift. On ground that stays still, a character with momentum runs on with it."""
        data = self.data
        floor = data.kcc.floor
        keeps_drift = data.drift != ZERO and data.settings.has_momentum
        if keeps_drift and floor and not data.kcc.world.bodies[floor.body].motion:
            self.hv = add(self.hv, data.drift)
        data.drift = ZERO

    # With a `jump_height` a jump is ballistic. Without one it follows a curve for `jump_time`.

    def _has_timed_jump(self) -> bool:
        return self.data.kcc.settings.jump_height is None

    def _set_take_off_speed(self, height: float | None) -> None:
        """Set the speed with which a ballistic jump peaks at this height or the usual one."""
        settings = self.data.kcc.settings
        if settings.jump_height is None:
            return
        if height is None:
            height = settings.jump_height
        self.vv = math.sqrt(2 * settings.gravity * height)

    def _rise_on_curve(self) -> Move:
        data = self.data
        settings = data.kcc.settings
        self.vv = clamp(3 * (1 - self.ts) * settings.jump_rate, 0.0, settings.jump_speed) + data.lift
        was_cut = data.may_cut and self._cut_jump()
        move = self._fly()
        if was_cut:
            self.ask(State.Falling, "Jump released")
        elif self.ts + ON_TIME >= settings.jump_time:
            self.ask(State.Falling, "jump time over")
        return move

    def _rise_ballistically(self) -> Move:
        if self.data.may_cut:
            self._cut_jump()
        move = self._move_under_gravity(self.data.kcc.settings.fall_speed)
        if self.vv <= 0:
            self.ask(State.Falling, "peak")
        return move

    def _descend(self, limit: float) -> Move:
        """Move under gravity: on the exact parabola, or at one speed for the whole tick after a timed jump."""
        if self.data.launched or not self._has_timed_jump():
            return self._move_under_gravity(limit)
        settings = self.data.kcc.settings
        gravity = settings.gravity
        if settings.fall_gravity and self.vv <= 0:
            gravity = settings.fall_gravity
        self.vv = clamp(self.vv - gravity * settings.dt, -limit, settings.fall_speed)
        return self._fly()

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
