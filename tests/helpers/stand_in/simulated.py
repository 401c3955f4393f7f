"""Ledgelab's own character behind the explorer's seam.

It handles still ground, hazards and markers, with walks, drops, jumps, air jumps and a dash. It plans for no
mover, door, flag or volume, and for no hanging, climbing, wall jump, swimming or move of the user's own. Those
still act on the character, so what a life touches is really touched, but a marker that needs them may be missed.
"""

import math
from itertools import pairwise

import numpy as np

from helpers.stand_in.abilities import measure_abilities
from helpers.stand_in.pilot import Pilot
from helpers.stand_in.ray_survey import survey_ground
from sandbox.analysis.explore.seam import Abilities, Anchor, Discovery, Goal, Leap, Outcome, Survey
from sandbox.geometry.arrays import Floats, Mask
from sandbox.geometry.vec import Vec, centre_of, grown, scale, size_of, sub, unit, vec
from sandbox.level.model import Spawn
from sandbox.sim.pickups import rounded_box
from sandbox.sim.simulation import Simulation

_FALL_MARGIN = 2.5  # metres below the lowest body and marker at which a fall is given up


class SimulatedPlayer:
    """A `Player` for a simulation, which it leaves as it is. A thing is a marker, by its index."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._markers = sim.setup.markers
        self._abilities = measure_abilities(sim.setup)
        heights = [sim.world.lowest()]
        heights += [marker.position[1] - sim.settings.height for marker in self._markers]
        self._lowest = min(heights) - _FALL_MARGIN
        self.spawn = self.new_life().position()  # where the character first stands

    def goals(self) -> list[Goal]:
        """Return a goal for each marker. The marker is its anchor's carrier, so a pilot knows when it has it."""
        goals = []
        for thing, marker in enumerate(self._markers):
            box = grown(*rounded_box(marker))
            anchor = Anchor(centre_of(box), carrier=thing)
            goals.append(Goal(thing, anchor, scale(size_of(box), 0.5)))
        return goals

    def new_life(self) -> Pilot:
        """Return a life that has begun at the level's spawn, and has come down to the ground."""
        return self._pilot_at(self._sim.spawn)

    def abilities(self) -> Abilities:
        """Return what the character can do."""
        return self._abilities

    def survey(self) -> Survey:
        """Return the still ground."""
        return survey_ground(self._sim.world, self._sim.settings)

    def are_clear(self, paths: Floats) -> Mask:
        """Return whether (N,) each path (N, M, 3) is free of still bodies."""
        return np.array([self._is_clear([vec(point) for point in path]) for path in paths.tolist()], bool)

    def try_leap(self, leap: Leap) -> Outcome:
        """Play a leap with a new character that stands at its start."""
        return self._pilot_at(Spawn(leap.start.point)).leap(leap)

    def note_collected(self, thing: int) -> bool:
        """Return False, since still ground does not change."""
        return False

    def find_more_moves(self) -> Discovery | None:
        """Return None, since the character's settings have already said what it can do."""
        return None

    def may_count(self, thing: int, openers: frozenset[int]) -> bool:
        """Return whether a thing is one of the openers, since nothing here counts what has been collected."""
        return thing in openers

    def _is_clear(self, path: list[Vec]) -> bool:
        lines = [(start, end) for start, end in pairwise(path) if start != end]
        return not any(
            self._sim.world.ray(start, unit(sub(end, start)), math.dist(start, end)) for start, end in lines
        )

    def _pilot_at(self, spawn: Spawn) -> Pilot:
        character = self._sim.character("explorer", spawn)
        pilot = Pilot(character, self._markers, self._abilities.ground_brake, self._lowest)
        pilot.come_down()
        return pilot
