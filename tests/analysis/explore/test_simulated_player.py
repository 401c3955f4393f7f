"""What Ledgelab's own character tells the explorer: its abilities, its ground, and the outcome of its play."""

import numpy as np
import pytest
from helpers.exploring import JUMP_HEIGHT, SPEED, JumpCourse, jump_range, simulation_of
from helpers.scenes import block, prism
from helpers.stand_in.simulated import SimulatedPlayer

from sandbox.analysis.explore.ranges import range_of
from sandbox.analysis.explore.seam import Anchor, Fate
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain

FLOOR = block(-3, -1, -2, 9, 0, 2)


def terrain_of(*bodies):
    return Terrain(SimulatedPlayer(simulation_of(list(bodies))).survey())


@pytest.mark.parametrize("tick_rate", [60, 120])
def test_the_measured_abilities_are_those_of_the_settings(tick_rate):
    abilities = SimulatedPlayer(simulation_of([FLOOR], air_jumps=1, tick_rate=tick_rate)).abilities()
    drop, jump, double = abilities.techniques
    assert abilities.run_speed == pytest.approx(SPEED)
    assert abilities.ground_brake < abilities.air_brake
    peaks = [technique.arc[:, 1].max() for technique in (drop, jump, double)]
    assert peaks == pytest.approx([0, JUMP_HEIGHT, 2 * JUMP_HEIGHT], abs=0.1)
    rises = np.array([-3.0, 0.0, 1.5])
    assert range_of(jump, rises) == pytest.approx([jump_range(rise) for rise in rises], abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_each_platform_of_a_turned_course_is_a_region_of_its_size(seed):
    terrain = Terrain(SimulatedPlayer(JumpCourse(seed, is_turned=True).simulation()).survey())
    assert np.bincount(terrain.region) * terrain.cell**2 == pytest.approx([7 * 6] * 5, rel=0.08)


@pytest.mark.parametrize(
    ("obstacle", "is_passable"),
    [
        (block(3, 0, -2, 9, 0.25, 2), True),
        (block(3, 0, -2, 9, 1.0, 2), False),
        (block(2.99, 0, -2, 3.01, 3, 2), False),
        (block(3, 1.2, -2, 4, 3, 2), False),
        (block(3, 2.0, -2, 4, 3, 2), True),
        (block(3, -0.5, -2, 4, 0, 2, hazard=True), False),
        (prism([(2, 0), (5, 1.5), (9, 1.5), (9, 0)], -2, 2), True),
        (prism([(4, 0), (5, 2), (9, 2), (9, 0)], -2, 2), False),
    ],
    ids=["step", "ledge", "thin wall", "low beam", "high beam", "hazard", "ramp", "steep slope"],
)
def test_ground_is_one_region_only_where_it_can_be_walked(obstacle, is_passable):
    terrain = terrain_of(FLOOR, obstacle)
    far_side = terrain.region[terrain.feet[:, 0] > 7]
    assert len(set(far_side)) == 1
    assert (far_side[0] == terrain.region_of(Anchor((0, 0, 0)))) == is_passable


def test_there_is_no_ground_inside_a_body():
    terrain = terrain_of(FLOOR, block(3, -0.5, -2, 9, 5, 2))
    assert terrain.place_of(Anchor((6, 0, 0))) == NO_PLACE
    assert terrain.place_of(Anchor((6, 5, 0))) != NO_PLACE


@pytest.mark.parametrize(
    ("bodies", "fate"),
    [
        ([FLOOR], Fate.NONE),
        ([FLOOR, block(3, 0, -2, 9, 1, 2)], Fate.NONE),
        ([FLOOR, block(3, 0, -2, 4, 5, 2)], Fate.STUCK),
        ([FLOOR, block(3, 0, -2, 4, 5, 2, hazard=True)], Fate.DIED),
        ([block(-3, -1, -2, 1, 0, 2)], Fate.FELL),
    ],
    ids=["open", "hop", "wall", "hazard", "cliff"],
)
def test_a_walk_tells_its_fate(bodies, fate):
    life = SimulatedPlayer(simulation_of(bodies)).new_life()
    outcome = life.walk([Anchor((8, 0, 0))], settles=True, pace=1.0)
    assert outcome.fate is fate
    assert (abs(outcome.end.point[0] - 8) < 0.5) == (fate is Fate.NONE)
    assert life.is_over == (fate in (Fate.DIED, Fate.FELL))
