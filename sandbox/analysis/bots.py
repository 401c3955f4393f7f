"""A seeded bot that presses keys as a restless tester would."""

import math
import random
from dataclasses import replace

from sandbox.geometry.vec import Vec, around, from_heading, heading, lerp, sub
from sandbox.kcc.grips import direction_along
from sandbox.player.data import Controls
from sandbox.player.moves.swim import Swim
from sandbox.player.states import State
from sandbox.sim.character import Character

_SIGHT = 3.0  # metres within which a bot notices ledges
_JUMP_TICKS = 2.5  # ticks for which a planned jump is held
_IMPATIENCE = 3  # Time runs this much faster against a wall: long enough to show jitter, but not all day.


class Bot:
    """A player that holds some controls for a while, and then picks others at random.

    It is drawn to ledges and grazing angles, since that is where faults are.
    """

    def __init__(self, character: Character, seed: object) -> None:
        self._character = character
        self._rng = random.Random(str(seed))
        self._held = Controls()
        self._seconds_left = 0.0  # until it picks other controls
        self._seconds_to_jump = math.inf
        self._on_ledge = False
        settings = character.kcc.settings
        self._buttons = character.moveset.buttons_of(settings)
        self._has_moves = bool(character.moves.enabled) or settings.jump_cut < 1
        self._pressed: dict[str, float] = {}  # the seconds for which each further button stays down

    def controls(self) -> Controls:
        """Return the controls for the next tick."""
        character = self._character
        dt = character.kcc.settings.dt
        on_ledge = character.state in (State.Hanging, State.Shimmying)
        if self._seconds_left <= 0 or on_ledge != self._on_ledge:
            self._on_ledge = on_ledge
            self._seconds_to_jump = math.inf
            if on_ledge:
                self._choose_on_ledge()
            else:
                self._choose_on_foot()
        if character.machine.refused_move:
            self._seconds_left -= dt * _IMPATIENCE
        else:
            self._seconds_left -= dt
        self._seconds_to_jump -= dt
        controls = self._held
        if -_JUMP_TICKS * dt < self._seconds_to_jump <= 0:
            controls = replace(controls, jump=True)
        if self._has_moves and not on_ledge:
            return self._with_random_presses(controls, dt)
        return controls

    def _hold(self, controls: Controls, seconds: float) -> None:
        self._held = controls
        self._seconds_left = seconds

    def _with_random_presses(self, controls: Controls, dt: float) -> Controls:
        """Add a press of any button now and then, most often in the air. A bot does not know what they do."""
        presses_per_second = 0.5 if self._character.kcc.grounded else 2.0
        self._pressed = {button: seconds - dt for button, seconds in self._pressed.items() if seconds > 0}
        for button in ("jump", *self._buttons):
            if button not in self._pressed and self._rng.random() < presses_per_second * dt:
                longest = 0.35 if button == "jump" else 1.5
                self._pressed[button] = self._rng.choice((0.05, 0.35, longest))
        if not self._pressed:
            return controls
        return controls.with_buttons((*controls.buttons, *self._pressed))

    def _choose_on_foot(self) -> None:
        """Pick whether to pause, swim or run, and perhaps plan a jump."""
        rng = self._rng
        if rng.random() < 0.06:
            self._hold(Controls(jump=rng.random() < 0.5), rng.uniform(0.05, 0.4))
            return
        seconds = rng.uniform(0.15, 1.6)
        if self._character.state.name == Swim.state:
            stick = _stick(from_heading(self._choose_heading()), 1.0)
            roll = rng.random()
            self._hold(Controls(stick, walk=roll < 0.4, jump=roll > 0.7), seconds)
            return
        if rng.random() < 0.35:
            self._seconds_to_jump = rng.uniform(0, seconds / 2)
        strength = rng.uniform(0.2, 1) if rng.random() < 0.1 else 1.0
        stick = _stick(from_heading(self._choose_heading()), strength)
        self._hold(Controls(stick, walk=rng.random() < 0.25), seconds)

    def _choose_heading(self) -> float:
        """Return a heading in radians: at a ledge, along an axis or a diagonal, roughly ahead, or anywhere."""
        rng = self._rng
        character = self._character
        roll = rng.random()
        if roll < 0.3 and character.kcc.ledges:
            in_sight = character.kcc.ledges.near(around(character.position, _SIGHT))
            if in_sight:
                ledge = rng.choice(in_sight)
                target = lerp(ledge.a, ledge.b, rng.random())
                return heading(sub(target, character.position))
        if roll < 0.45:
            return rng.randrange(8) * math.tau / 8
        if roll < 0.7:
            return character.data.facing + rng.gauss(0, 0.5)
        return rng.uniform(0, math.tau)

    def _choose_on_ledge(self) -> None:
        """Pick whether to shimmy, climb up or let go."""
        rng = self._rng
        grip = self._character.data.grip
        roll = rng.random()
        if grip and roll < 0.45:
            stick = _stick(direction_along(grip), rng.choice((-1, 1)))
            self._hold(Controls(stick), rng.uniform(0.3, 2.5))
        elif roll < 0.85:
            self._seconds_to_jump = 0.05
            self._hold(Controls(), 0.15)
        else:
            self._hold(Controls(walk=not self._held.walk), 0.1)


def _stick(direction: Vec, strength: float) -> tuple[float, float]:
    """Return the stick's position for a direction, rounded so that a script stores it exactly."""
    return round(direction[0] * strength, 4), round(direction[2] * strength, 4)
