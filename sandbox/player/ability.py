"""The interface that a move is written against. docs/moves.md is its manual."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

from sandbox.edges.model import KINDS, Ledge
from sandbox.geometry.vec import ZERO, Vec, dot, from_heading, heading, horizontal, unit, vec
from sandbox.kcc.record import Move
from sandbox.physics.obstacle import Contact
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import GROUND_STATES, State
from sandbox.settings import Setting, Settings

_AGAINST = 0.05  # metres within which the capsule is against a wall
_OVERHANG_Y = -0.5  # a face that leans over further than this is a ceiling
_FASTEST = 1e4  # m/s


class Ability:
    """Subclass this to make a move. Keep whatever it remembers in `me.memory`, and nothing on the object."""

    state: ClassVar[str] = ""  # the name of its state
    colour: ClassVar[tuple[int, int, int]] = (255, 255, 255)
    buttons: ClassVar[Sequence[str]] = ()  # those that it reads, beside walk and jump
    settings: ClassVar[Mapping[str, Setting]] = {}
    clip: ClassVar[str] = "fall"  # the bundled clip that poses it, unless it has poses of its own
    poses: ClassVar[Sequence[Mapping[str, float]]] = ()  # joint angles, which are looped through
    clip_length: ClassVar[float] = 0.6  # seconds for one loop of them
    memory: ClassVar[Hashable] = None  # the first value of `me.memory`
    # Whether the memory gets that value again on landing, and from a refill or a pad.
    refills: ClassVar[bool] = False
    restarts: ClassVar[bool] = False  # whether it may start while it is already in its state
    exclusive: ClassVar[bool] = False  # whether it keeps other moves from starting while it is in its state

    def enabled(self, settings: Settings) -> bool:
        """Return whether a character with these settings has the move at all."""
        return True

    def can_start(self, me: "Actor") -> bool:
        """Return whether the move starts now, and change nothing.

        It is asked before every tick, except while the character hangs from a ledge or climbs onto one.
        """
        raise NotImplementedError("a move needs a can_start method")

    def start(self, me: "Actor") -> None:
        """Set the move up on entering its state, before that tick's `tick`."""

    def tick(self, me: "Actor") -> None:
        """Run one tick in the move's state, which lasts until it finishes, lands or catches a ledge."""
        raise NotImplementedError("a move needs a tick method")

    def status(self, me: "Actor") -> tuple[str, str] | None:
        """Return a name and a value for the HUD, or None to show nothing."""
        return None


class Actor:
    """The character, as one move sees it."""

    __slots__ = ("_ability", "_machine")

    def __init__(self, machine: StateMachine, ability: Ability) -> None:
        self._machine = machine
        self._ability = ability

    # What it is doing

    @property
    def state(self) -> str:
        return (self._machine.next or self._machine.curr or State.Idle).name

    @property
    def time(self) -> float:
        """The seconds spent in this state, including the present tick."""
        return self._machine.ts

    @property
    def position(self) -> Vec:
        return self._machine.data.kcc.position

    @property
    def grounded(self) -> bool:
        return self._machine.data.kcc.floor is not None

    @property
    def settings(self) -> Settings:
        return self._machine.data.kcc.settings

    def setting(self, name: str) -> Any:
        """Return the value of any setting, such as one that this move declares."""
        if name not in self.settings.declared and not hasattr(self.settings, name):
            raise KeyError(f"no move declares the setting {name!r}")
        return self.settings.value(name)

    @property
    def facing(self) -> Vec:
        """The direction that the character faces, as a horizontal unit vector. It follows the path."""
        return from_heading(self._machine.data.facing)

    @facing.setter
    def facing(self, direction: Vec) -> None:
        self._machine.data.facing = heading(_finite(direction, "facing"))
        self._machine.data.fade = None

    @property
    def hv(self) -> Vec:
        return self._machine.hv

    @hv.setter
    def hv(self, velocity: Vec) -> None:
        self._machine.hv = horizontal(_finite(velocity, "velocity hv"))

    @property
    def vv(self) -> float:
        return self._machine.vv

    @vv.setter
    def vv(self, speed: float) -> None:
        self._machine.vv = _finite_speed(speed, "velocity vv")
        self._machine.data.may_cut = False
        self._machine.data.launched = True

    @property
    def memory(self) -> Any:
        """The value that this move remembers. Snapshots keep it, so it must be immutable, as a tuple is."""
        for state, value in self._machine.data.memories:
            if state == self._ability.state:
                return value
        return self._ability.memory

    @memory.setter
    def memory(self, value: Hashable) -> None:
        data = self._machine.data
        state = self._ability.state
        try:
            hash(value)
        except TypeError:
            raise TypeError(
                f"memory must be a value that cannot change, such as a tuple, not {value!r:.40}"
            ) from None
        others = tuple((name, memory) for name, memory in data.memories if name != state)
        data.memories = others if value == self._ability.memory else (*others, (state, value))

    # The input

    @property
    def input(self) -> Vec:
        """The direction that is held. It is horizontal, and no longer than 1."""
        return self._machine.input

    def held(self, button: str) -> bool:
        """Return whether a button is down."""
        return self._machine.data.controls.holds(button)

    def pressed(self, button: str) -> bool:
        """Return whether a button went down on this tick. A press that makes an ordinary jump does not count."""
        machine = self._machine
        data = machine.data
        if button != "jump":
            return data.controls.holds(button) and not data.previous.holds(button)
        if data.jump_age != 0:
            return False
        is_about_to_jump = machine.next in (State.Jumping, State.BeginJump)
        is_on_ground = (machine.next or machine.curr) in GROUND_STATES
        return not (is_about_to_jump or is_on_ground or machine.in_coyote_time)

    # The level

    def wall(self, toward: Vec | None = None) -> Vec | None:
        """Return the horizontal normal of a wall that the capsule is against.

        With `toward`, the wall must lie that way.
        """
        contact = self._wall(toward)
        return unit(horizontal(contact.normal)) if contact else None

    def _wall(self, toward: Vec | None) -> Contact | None:
        kcc = self._machine.data.kcc
        for contact in kcc.space.contacts(kcc.position, _AGAINST):
            # The rim of a step under the capsule's round end is no wall.
            flattest_y = kcc.settings.walkable_y if contact.on_face else -_OVERHANG_Y
            steep = _OVERHANG_Y <= contact.ny < flattest_y
            if steep and (toward is None or dot(unit(horizontal(contact.normal)), toward) < 0):
                return contact
        return None

    def ledges(self, reach: float) -> list[Ledge]:
        """Return the ledges whose bounds come within this distance of the foot."""
        return self._machine.data.kcc.nearby.around(self.position, reach, reach, KINDS)

    def in_volume(self, tag: str) -> bool:
        """Return whether the character is in a volume that has this tag."""
        return tag in self._machine.data.tags

    @property
    def depth(self) -> float:
        """The depth of the character's foot under water, or zero."""
        surface = self._machine.data.surface
        return 0.0 if surface is None else max(surface - self.position[1], 0.0)

    # Acting

    def move(self, seconds: float | None = None) -> Move:
        """Move at `hv` and `vv` for one tick, or for less, with no gravity.

        In the air it also keeps the velocity of a mover that it left.
        """
        machine = self._machine
        if seconds is None or seconds >= self.settings.dt:
            move = machine.move_in_state()
        else:
            share = max(seconds, 1e-9) / self.settings.dt
            machine.hv = (machine.hv[0] * share, 0.0, machine.hv[2] * share)
            move = machine.move_in_state(machine.vv * seconds)
            machine.hv = (machine.hv[0] / share, 0.0, machine.hv[2] / share)
        if move.hit_ceiling:
            machine.vv = 0.0
        return move

    def cling(self, toward: Vec | None = None) -> None:
        """Hold on to the wall that `wall` finds, until the next tick.

        If that wall moves, it carries the character.
        """
        data = self._machine.data
        contact = self._wall(toward)
        if contact and not self.grounded:
            data.held_wall = contact.body
            data.drift = ZERO

    def steer(self, speed: float | None = None) -> None:
        """Change `hv` as air control does, toward the input at this speed or the usual one."""
        self._machine.steer(None if speed is None else _finite_speed(speed, "velocity"))

    def begin_jump(self, height: float | None = None) -> None:
        """Set the vertical speed for a jump of this height or the usual one, and use up the press of Jump."""
        self._machine.begin_jump(height)

    def rise(self, at_least: float = 0.0) -> None:
        """Move for one tick of that jump.

        It is then Falling, once the jump is over and `at_least` seconds have passed.
        """
        machine = self._machine
        if machine.data.rising:
            machine.rise()
        else:
            machine.fall()
        if not machine.data.rising and machine.next in (None, State.Falling):
            machine.next = None
            if self.time + 1e-9 >= at_least:
                machine.ask(State.Falling, "the jump is over")

    def fall(self, limit: float | None = None) -> None:
        """Move for one tick under gravity, no faster than `limit`. It may land, catch a ledge or mantle."""
        self._machine.fall(None if limit is None else _finite_speed(limit, "velocity"))

    def mantle(self, toward: Vec, height: float = 1.0) -> bool:
        """Climb onto a ledge that lies this way, if there is one within this height above the foot."""
        return self._machine.mantle(toward, height)

    def finish(self) -> None:
        """Leave the move after this tick, to stand, run or fall."""
        machine = self._machine
        if machine.next is not None:
            return
        if not self.grounded:
            state = State.Falling
        elif machine.input != ZERO and not self.settings.responsive:
            state = State.Running
        else:
            state = State.Idle
        machine.ask(state, f"{self._ability.state} ended")


def _finite_speed(speed: float, what: str) -> float:
    """Return a speed that a move gave, or raise ValueError if the simulation could not use it."""
    checked_speed, _, _ = _finite((speed, 0.0, 0.0), what)
    return checked_speed


def _finite(values: Vec, what: str) -> Vec:
    """Return a vector that a move gave, or raise ValueError if the simulation could not use it."""
    result = vec(values)
    if not math.hypot(*result) <= _FASTEST:
        x, y, z = result
        shown = x if y == 0 and z == 0 else result
        raise ValueError(f"the {what} must be finite, and at most {_FASTEST:,.0f}, not {shown}")
    return result
