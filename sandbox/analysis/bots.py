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

_SIGHT = 3.0  # metres within which it notices ledges


class Bot:
    """It holds one thing for a while, then picks another. Ledges and grazing angles draw it: faults live there."""

    def __init__(self, character: Character, seed: object) -> None:
        self._character = character
        self._rng = random.Random(str(seed))
        self._held = Controls()
        self._left = 0.0  # seconds
        self._jump_in = math.inf
        self._on_ledge = False
        settings = character.kcc.settings
        self._buttons = character.moveset.buttons_of(settings)
        self._has_moves = bool(character.moves.enabled) or settings.jump_cut < 1
        self._extra: dict[str, float] = {}  # the seconds for which each further button stays down

    def controls(self) -> Controls:
        character, dt = self._character, self._character.kcc.settings.dt
        on_ledge = character.state in (State.Hanging, State.Shimmying)
        if self._left <= 0 or on_ledge != self._on_ledge:
            self._on_ledge, self._jump_in = on_ledge, math.inf
            self._held, self._left = self._on_a_ledge() if on_ledge else self._on_foot()
        # It leans on what stops it for long enough to show jitter, but not all day.
        self._left -= dt * (3 if character.machine.refused_move else 1)
        self._jump_in -= dt
        held = replace(self._held, jump=True) if -2.5 * dt < self._jump_in <= 0 else self._held
        return self._with_moves(held, dt) if self._has_moves and not on_ledge else held

    def _with_moves(self, held: Controls, dt: float) -> Controls:
        """It knows nothing of what its buttons do, and presses each now and then, most of all in the air."""
        rng, rate = self._rng, 0.5 if self._character.kcc.grounded else 2.0
        self._extra = {name: left - dt for name, left in self._extra.items() if left > 0}
        for name in ("jump", *self._buttons):
            if name not in self._extra and rng.random() < rate * dt:
                self._extra[name] = rng.choice((0.05, 0.35, 0.35 if name == "jump" else 1.5))
        return held.with_buttons((*held.buttons, *self._extra)) if self._extra else held

    def _on_foot(self) -> tuple[Controls, float]:
        rng = self._rng
        if rng.random() < 0.06:
            return Controls(jump=rng.random() < 0.5), rng.uniform(0.05, 0.4)
        seconds = rng.uniform(0.15, 1.6)
        if self._character.state.name == Swim.state:
            (x, _, z), way = from_heading(self._heading()), rng.random()
            return Controls((round(x, 4), round(z, 4)), walk=way < 0.4, jump=way > 0.7), seconds
        if rng.random() < 0.35:
            self._jump_in = rng.uniform(0, seconds / 2)
        strength = rng.uniform(0.2, 1) if rng.random() < 0.1 else 1.0
        x, _, z = from_heading(self._heading())
        return Controls((round(x * strength, 4), round(z * strength, 4)), walk=rng.random() < 0.25), seconds

    def _heading(self) -> float:
        rng, character = self._rng, self._character
        choice = rng.random()
        if (
            choice < 0.3
            and character.kcc.ledges
            and (seen := character.kcc.ledges.near(around(character.position, _SIGHT)))
        ):
            ledge = rng.choice(seen)
            return heading(sub(lerp(ledge.a, ledge.b, rng.random()), character.position))
        if choice < 0.45:
            return rng.randrange(8) * math.tau / 8
        return character.data.facing + rng.gauss(0, 0.5) if choice < 0.7 else rng.uniform(0, math.tau)

    def _on_a_ledge(self) -> tuple[Controls, float]:
        rng, grip = self._rng, self._character.data.grip
        choice = rng.random()
        if grip and choice < 0.45:
            along: Vec = direction_along(grip)
            side = rng.choice((-1, 1))
            return Controls((round(along[0] * side, 4), round(along[2] * side, 4))), rng.uniform(0.3, 2.5)
        if choice < 0.85:
            self._jump_in = 0.05
            return Controls(), 0.15
        return Controls(walk=not self._held.walk), 0.1
