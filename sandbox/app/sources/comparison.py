"""Runs Ledgelab's fitted character on a real player's input, to show where the two part."""

import math

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.level.model import Spawn
from sandbox.player.data import Controls
from sandbox.sim.game_log import GameLog
from sandbox.sim.simulation import Simulation

PARTED = 0.25  # metres between the two feet
_TICKS_PER_STEP = 8


class Comparison:
    """A ghost that follows a play as far as that has got. It is worked out a few ticks at a time."""

    def __init__(self, sim: Simulation, play: GameLog) -> None:
        self.play = play
        self.parting_tick: int | None = None
        start = play.log.line(0)
        self._ghost = sim.character("ghost", Spawn(start.position, start.facing))
        self._ghost_ticks = 0  # Its tick rate may differ from the game's.
        self._rate = sim.settings.tick_rate
        self._feet = np.array([start.position])
        self._count = 1

    @property
    def path(self) -> Floats:
        """Where the ghost's foot was (N, 3), at each of the game's ticks so far."""
        return self._feet[: self._count]

    def step(self) -> bool:
        """Follow a few more ticks, and return whether there were any."""
        log = self.play.log
        ticks = range(self._count, min(self._count + _TICKS_PER_STEP, log.last + 1))
        for tick in ticks:
            held = log.controls(tick)
            while self._ghost_ticks < round(log.time(tick) * self._rate):
                self._ghost.tick(Controls(held.move, jump=held.jump))
                self._ghost_ticks += 1
            if tick == len(self._feet):
                self._feet = np.concatenate((self._feet, self._feet))  # Doubling it makes room.
            self._feet[tick] = self._ghost.position
            self._count += 1
            if self.parting_tick is None and math.dist(self._ghost.position, log.line(tick).position) > PARTED:
                self.parting_tick = tick
        return bool(ticks)
