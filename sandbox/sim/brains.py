"""What holds the keys for a character that is not the player."""

import math
import random
from dataclasses import replace

from sandbox.geometry.vec import Vec, advance, from_heading, horizontal_distance
from sandbox.level.model import Npc
from sandbox.player.data import Controls
from sandbox.records import tick_record
from sandbox.settings import Settings

_ARRIVED = 0.15  # metres from a waypoint
_STALL_TIMEOUT = 1.0  # seconds without getting nearer, after which it takes the next waypoint
_LONGEST_REST = 1.5  # seconds that a wanderer stands between walks


@tick_record
class Brain:
    """An immutable value, so that snapshots can share it. Its chance comes from its name and its leg alone."""

    npc: Npc
    leg: int = 0
    goal: Vec | None = None
    nearest: float = math.inf
    stalled: float = 0.0
    rest: float = 0.0

    def update(self, position: Vec, settings: Settings) -> tuple["Brain", Controls]:
        """The brain a tick later, and what it holds for that tick."""
        walk = not self.npc.run
        if self.goal is None:
            return self._next_leg(), Controls(walk=walk)
        if self.rest > 0:
            return replace(self, rest=self.rest - settings.dt), Controls(walk=walk)
        distance = horizontal_distance(position, self.goal)
        if distance <= max(_ARRIVED, settings.run_speed * settings.dt) or self.stalled > _STALL_TIMEOUT:
            return self._next_leg(), Controls(walk=walk)
        gaining = distance < self.nearest - 0.01
        later = (
            replace(self, nearest=distance, stalled=0.0)
            if gaining
            else replace(self, stalled=self.stalled + settings.dt)
        )
        return later, Controls(
            ((self.goal[0] - position[0]) / distance, (self.goal[2] - position[2]) / distance), walk
        )

    def _next_leg(self) -> "Brain":
        npc = self.npc
        if npc.patrol:
            return Brain(npc, self.leg + 1, npc.patrol[self.leg % len(npc.patrol)])
        rng = random.Random(f"{npc.name} {self.leg}")
        direction, distance = from_heading(rng.uniform(0, math.tau)), npc.wander * math.sqrt(rng.random())
        return Brain(
            npc,
            self.leg + 1,
            advance(npc.spawn.position, direction, distance),
            rest=rng.uniform(0, _LONGEST_REST),
        )
