"""Chooses the controls of a character that is not the player."""

import math
import random

from sandbox.geometry.vec import Vec, advance, from_heading, horizontal_distance
from sandbox.level.model import Npc
from sandbox.player.data import Controls
from sandbox.records import tick_record
from sandbox.settings import Settings

_ARRIVED = 0.15  # metres from a waypoint
_PROGRESS = 0.01  # metres by which it must get nearer, or else it has stalled
_STALL_TIMEOUT = 1.0  # seconds without getting nearer, after which it takes the next waypoint
_LONGEST_REST = 1.5  # seconds that a wanderer stands between walks


@tick_record
class Brain:
    """The goal that an NPC is walking toward, and its progress.

    It is immutable, so that snapshots can share it. Its random choices depend only on its name and its leg.
    """

    npc: Npc
    leg: int = 0  # how many goals it has chosen
    goal: Vec | None = None
    nearest: float = math.inf  # the least distance that it has been from the goal
    stalled: float = 0.0  # seconds since it last got nearer
    rest: float = 0.0  # seconds for which it still stands before it sets off

    def update(self, position: Vec, settings: Settings) -> tuple["Brain", Controls]:
        """Return the brain a tick later, and what it holds for that tick."""
        walk = not self.npc.run
        if self.goal is None:
            return self._next_leg(), Controls(walk=walk)
        if self.rest > 0:
            rested = Brain(self.npc, self.leg, self.goal, self.nearest, self.stalled, self.rest - settings.dt)
            return rested, Controls(walk=walk)
        distance = horizontal_distance(position, self.goal)
        has_arrived = distance <= max(_ARRIVED, settings.run_speed * settings.dt)
        if has_arrived or self.stalled > _STALL_TIMEOUT:
            return self._next_leg(), Controls(walk=walk)
        if distance < self.nearest - _PROGRESS:
            nearest = distance
            stalled = 0.0
        else:
            nearest = self.nearest
            stalled = self.stalled + settings.dt
        direction = ((self.goal[0] - position[0]) / distance, (self.goal[2] - position[2]) / distance)
        return Brain(self.npc, self.leg, self.goal, nearest, stalled, self.rest), Controls(direction, walk)

    def _next_leg(self) -> "Brain":
        """Return a brain that heads for the next waypoint, or for a random place near the spawn."""
        npc = self.npc
        if npc.patrol:
            return Brain(npc, self.leg + 1, npc.patrol[self.leg % len(npc.patrol)])
        rng = random.Random(f"{npc.name} {self.leg}")
        direction = from_heading(rng.uniform(0, math.tau))
        distance = npc.wander * math.sqrt(rng.random())
        goal = advance(npc.spawn.position, direction, distance)
        return Brain(npc, self.leg + 1, goal, rest=rng.uniform(0, _LONGEST_REST))
