"""Finds the presses of a button that did nothing, and says why. It reads only the log, so rewinding loses none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sandbox.player.animation import ON_TIME
from sandbox.player.moveset import MoveSet
from sandbox.player.states import GROUND_STATES, LEDGE_STATES, MoveState, State, Transition
from sandbox.settings import Settings
from sandbox.sim.tick_log import TickLog, button_numbers

LONGEST_WAIT = 10.0  # seconds. A press that still waits to be used after this long is not judged.

# A landing, or a real game's jump, is taken to belong to a press if it follows within this many seconds.
_ASSOCIATION_WINDOW = 0.35
# Within this many seconds of leaving a ledge, a press is taken to be late, and not early for the landing.
_LATE_PRESS_WINDOW = 0.5
_LEAST_JUMP_SPEED_GAIN = 1.0  # m/s that a real game's player gains upward in the tick of a jump, at least
_GROUND_NAMES = {state.name for state in GROUND_STATES}
_LEDGE_NAMES = {state.name for state in LEDGE_STATES}
_DASHING = "Dashing"
# Any other move may read a button while it runs, and so use a press with no change of state.
_KNOWN_STATES = {*State.__members__, "AirJump", "WallJump", _DASHING}


@dataclass(frozen=True, slots=True)
class IgnoredPress:
    """A press that did nothing."""

    tick: int
    button: str
    reason: str
    known_at: int  # the tick at which it could no longer be used

    @property
    def words(self) -> str:
        return f"{self.button.capitalize()} ignored: {self.reason}"


def presses_in(log: TickLog, first: int, last: int) -> Iterator[tuple[int, str]]:
    """Yield the tick and the button of each press in a range of ticks. Walk is only ever held, and is left out."""
    ticks = np.arange(max(first - 1, 0), min(last, log.last) + 1)
    _, flags = log.rows(ticks)
    for tick in ticks[1:][np.diff(button_numbers(flags)) != 0].tolist():
        for button in log.controls(tick).buttons:
            if button != "walk" and not log.controls(tick - 1).holds(button):
                yield tick, button


@dataclass(frozen=True)
class IgnoredPressFinder:
    """Finds the ignored presses of Ledgelab's own character, under the settings that it had then."""

    log: TickLog
    settings: Settings
    moves: MoveSet

    def find(self, tick: int, button: str) -> IgnoredPress | None:
        """Return a press as ignored, unless it did something or may yet."""
        end = self._last_chance(tick, button)
        if end is None or self.log.state(tick) not in _KNOWN_STATES:
            return None
        # A state that is asked for in one tick is entered in the next.
        if any(self._uses(change, button) for change in _transitions_in(self.log, tick, end + 1)):
            return None
        if end >= self.log.last:
            return None
        reason = self._why_no_jump(tick) if button == "jump" else self._why_no_move(tick, button)
        return IgnoredPress(tick, button, reason, known_at=end + 1)

    def _ticks(self, seconds: float) -> int:
        return int(seconds * self.settings.tick_rate + ON_TIME)

    def _last_chance(self, tick: int, button: str) -> int | None:
        """Return the last tick in which a press could be used, or None if that is yet to come."""
        log = self.log
        settings = self.settings
        has_own_moves = any(entry.place for entry in self.moves.enabled(settings))
        counts_while_held = has_own_moves or button == "climb" or (button == "jump" and not settings.responsive)
        buffer = self._ticks(settings.jump_buffer) if button == "jump" else 0
        states_that_hold_a_press = (State.Landing.name, _DASHING) if button == "jump" else ()
        is_held = True
        for later in range(tick + 1, min(log.last, tick + self._ticks(LONGEST_WAIT)) + 1):
            is_down = log.controls(later).holds(button)
            if is_down and not is_held:  # A new press takes its place, and whatever follows is the new one's.
                # The caller looks one tick past the result, and that must still be before the new press.
                return later - 2
            is_held = is_down
            is_kept = log.state(later - 1) in states_that_hold_a_press and bool(buffer or settings.coyote_time)
            # The jump comes on the tick after the landing, so a press is kept for one tick more than the buffer.
            is_buffered = buffer > 0 and later <= tick + buffer + 1
            if not (is_kept or is_buffered or (is_held and counts_while_held)):
                return later - 1
        return None

    def _uses(self, change: Transition, button: str) -> bool:
        """Return whether a change of state is one that a press of this button brings about."""
        if change.refused:
            return False
        if isinstance(change.target, MoveState):
            entry = self.moves.entries.get(change.target.name)
            is_its_button = entry is None or button in (entry.ability.buttons or ("jump",)) or bool(entry.place)
            return is_its_button and button in change.cause.split(", ")
        return button == "jump" and change.cause.startswith("Jump") and change.target is not State.Falling

    def _why_no_jump(self, tick: int) -> str:
        log = self.log
        state = log.state(tick)
        refusals = [change for change in _transitions_in(log, tick, tick) if change.refused]
        if state == State.Climbing.name:
            return "it was climbing onto a ledge"
        if state in _LEDGE_NAMES:
            return f"it was hanging, with {refusals[0].cause if refusals else 'no room to stand'}"
        if state == State.BeginJump.name:
            return "a jump had already begun"
        if state in _GROUND_NAMES and log.line(tick).grounded:
            return f"it was let go before {state} had ended"
        return self._why_no_jump_in_the_air(tick)

    def _why_no_jump_in_the_air(self, tick: int) -> str:
        log = self.log
        settings = self.settings
        first_in_air = _first_tick_in_the_air(log, tick)
        changes = _transitions_in(log, first_in_air, tick)
        has_jumped = any(change.target is State.Jumping for change in changes)
        coyote_ticks = self._ticks(settings.coyote_time)
        ticks_in_air = tick - first_in_air
        ticks_to_landing = _ticks_to_landing(log, tick, self._ticks(_ASSOCIATION_WINDOW))
        if ticks_to_landing is not None and (has_jumped or ticks_in_air > self._ticks(_LATE_PRESS_WINDOW)):
            buffer = self._ticks(settings.jump_buffer)
            return f"pressed {_counted(ticks_to_landing)} before landing, and the jump buffer is {buffer}"
        if settings.air_jumps and any(change.target.name == "AirJump" for change in changes):
            return "it was in the air, and its air jumps were used up"
        if has_jumped:
            return "it was already in a jump, and has no air jumps"
        if ticks_in_air > coyote_ticks or not coyote_ticks:
            return f"left the ground {_counted(ticks_in_air)} ago, and coyote time is {coyote_ticks}"
        return "it was in the air, and coyote time follows only a run or a dash off a ledge"

    def _why_no_move(self, tick: int, button: str) -> str:
        entries = [entry for entry in self.moves.enabled(self.settings) if button in entry.ability.buttons]
        state = self.log.state(tick)
        if not entries:
            return "this character has no move for it"
        if state in _LEDGE_NAMES:
            return f"no move starts while it is {state}"
        name = entries[0].state.name
        if name == _DASHING:
            return "it was still dashing" if state == _DASHING else "its dashes were used up"
        return f"{name} could not start"


def judge_game_jump(log: TickLog, tick: int, tick_rate: float) -> IgnoredPress | None:
    """Return a real game's press of Jump as ignored, if its player neither rose nor changed state for it."""
    end = tick + round(_ASSOCIATION_WINDOW * tick_rate)
    if end > log.last or any("pressed" in change.cause for change in _transitions_in(log, tick, tick + 1)):
        return None
    speeds = [log.line(later).vv for later in range(tick - 1, end + 1)]
    if any(speed > max(earlier, 0.0) + _LEAST_JUMP_SPEED_GAIN for earlier, speed in zip(speeds, speeds[1:])):
        return None
    if log.line(tick - 1).grounded:
        has_left = not all(log.line(later).grounded for later in range(tick, end + 1))
        return None if has_left else IgnoredPress(tick, "jump", "the player stayed on the ground", end)
    reason = f"left the ground {_counted(tick - _first_tick_in_the_air(log, tick))} ago, and did not rise"
    return IgnoredPress(tick, "jump", reason, end)


def _transitions_in(log: TickLog, first: int, last: int) -> list[Transition]:
    return [change for _, change in log.transitions[log.transitions_by(first - 1) : log.transitions_by(last)]]


def _first_tick_in_the_air(log: TickLog, tick: int) -> int:
    """Return the first tick of the flight that a tick is in."""
    while tick > 1 and not log.line(tick - 1).grounded and log.state(tick - 1) not in _LEDGE_NAMES:
        tick -= 1
    return tick


def _ticks_to_landing(log: TickLog, tick: int, most: int) -> int | None:
    landings = (later for later in range(tick, min(tick + most, log.last) + 1) if log.line(later).grounded)
    return next((landing - tick for landing in landings), None)


def _counted(ticks: int) -> str:
    return "1 tick" if ticks == 1 else f"{ticks} ticks"
