"""The explorer and the tour, with Ledgelab's own character behind the seam."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.exploring import (
    WEAK_JUMP_HEIGHT,
    JumpCourse,
    collected,
    explore,
    names,
    simulation_of,
    tour,
)
from helpers.scenes import block
from helpers.stand_in.simulated import SimulatedPlayer

from sandbox.analysis.explore.explorer import Explorer
from sandbox.sim.pickups import touches

START = block(-4, -1, -2, 2, 0, 2)


def marker(name, x, y=0.5, z=0.0, **more):
    return {"name": name, "position": [x, y, z], **more}


def replay(sim, inputs):
    """Return the names of the markers that some input touches in a plain simulation."""
    touched = set()
    for controls in inputs:
        sim.step(controls)
        touched |= {coin.name for coin in sim.setup.markers if touches(sim.player.kcc, sim.player.position, coin)}
    return touched


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_just_the_markers_in_range_are_routed_and_toured(seed, is_turned):
    course = JumpCourse(seed, is_turned)
    sim = course.simulation()
    player = SimulatedPlayer(sim)
    explorer = explore(player, seed)
    assert names(sim, explorer.routed) == course.in_range
    lives = tour(explorer, player)
    assert set().union(*(replay(course.simulation(), life.inputs) for life in lives)) == course.in_range


@pytest.mark.parametrize("seed", range(2))
def test_a_weakened_jump_gets_nothing_out_of_reach(seed):
    course = JumpCourse(seed, is_turned=True)
    assert collected(course.simulation(jump_height=WEAK_JUMP_HEIGHT)) == course.in_weak_range


def test_leaps_that_do_not_hold_in_a_life_are_rejected():
    course = JumpCourse(3, is_turned=True)
    sim = course.simulation()
    explorer = explore(SimulatedPlayer(sim))
    lives = tour(explorer, SimulatedPlayer(course.simulation(jump_height=WEAK_JUMP_HEIGHT)))
    assert names(sim, set().union(*(life.touched for life in lives))) == course.in_weak_range
    assert names(sim, explorer.routed) <= course.in_weak_range


@pytest.mark.parametrize(
    ("move", "gap", "rise"), [("air_jumps", 7.0, 0.0), ("air_jumps", 1.0, 3.2), ("dashes", 6.5, 0.0)]
)
def test_a_crossing_that_needs_a_move_is_made_only_with_it(move, gap, rise):
    bodies = [START, block(2 + gap, rise - 1, -2, 8 + gap, rise, 2)]
    markers = [marker("beyond", 6 + gap, rise + 0.5)]
    assert collected(simulation_of(bodies, markers)) == set()
    assert collected(simulation_of(bodies, markers, **{move: 1})) == {"beyond"}


def test_a_marker_under_the_floor_or_in_a_shut_room_is_not_got():
    room = [
        block(3, 0, -1.5, 3.2, 2.5, 1.5),
        block(6, 0, -1.5, 6.2, 2.5, 1.5),
        block(3, 0, -1.7, 6.2, 2.5, -1.5),
        block(3, 0, 1.5, 6.2, 2.5, 1.7),
        block(3, 2.5, -1.7, 6.2, 2.7, 1.7),
    ]
    markers = [marker("buried", -2, -0.3), marker("shut in", 3.3), marker("behind", 7.5)]
    assert collected(simulation_of([block(-4, -3, -4, 9, 0, 4), *room], markers)) == {"behind"}


@pytest.mark.parametrize(("is_deadly", "expected"), [(False, {"beyond"}), (True, set())])
def test_a_hazard_is_no_stepping_stone(is_deadly, expected):
    bodies = [START, block(4, -1, -2, 8, 0, 2, hazard=is_deadly), block(10, -1, -2, 16, 0, 2)]
    assert collected(simulation_of(bodies, [marker("beyond", 14)])) == expected


def test_two_drops_with_no_way_back_take_a_life_each():
    bodies = [START, block(3, -5, -2, 9, -4, 2), block(-11, -5, -2, -5, -4, 2)]
    player = SimulatedPlayer(simulation_of(bodies, [marker("east", 7, -3.5), marker("west", -9, -3.5)]))
    lives = tour(explore(player), player)
    assert sorted(sorted(life.touched) for life in lives) == [[0], [1]]


def test_the_finish_is_left_until_last():
    markers = [marker("exit", 3, finish=True), marker("coin", -12)]
    player = SimulatedPlayer(simulation_of([block(-14, -1, -2, 5, 0, 2)], markers))
    (life,) = tour(explore(player), player, finishes=[0])
    assert life.touched == {0, 1}
    assert life.is_over


def test_a_finish_that_waits_for_two_side_islands_is_toured_in_one_life():
    bodies = [START, block(4, -1, -2, 9, 0, 2), block(-11, -1, -2, -6, 0, 2), block(-3, -1, 4, 2, 0, 9)]
    markers = [marker("exit", 0, z=7, finish=True), marker("east", 7), marker("west", -9)]
    player = SimulatedPlayer(simulation_of(bodies, markers))
    explorer = explore(player)
    home = explorer.terrain.region_of(player.spawn)
    assert not [link for link in explorer.links if link.end and explorer.terrain.region_of(link.end) == home]
    (life,) = tour(explorer, player, finishes=[0], locks=[1, 2])
    assert life.touched == {0, 1, 2}


def test_a_wall_is_seen_before_it_is_leapt_at():
    wall = block(2.5, -1, -30, 3, 9, 30)
    player = SimulatedPlayer(simulation_of([START, wall, block(3.5, -1, -2, 8, 0, 2)], [marker("behind", 4.5)]))
    open_player = SimulatedPlayer(simulation_of([START, block(3.5, -1, -2, 8, 0, 2)], [marker("behind", 4.5)]))
    path = np.array([[[1.0, 1.0, 0.0], [1.0, 2.0, 0.0], [4.0, 2.0, 0.0]]])
    assert (player.are_clear(path)[0], open_player.are_clear(path)[0]) == (False, True)
    explorer = Explorer(player, player.spawn, player.goals(), (), 0)
    aimed_tries = []
    player.try_leap = lambda leap, play=player.try_leap: aimed_tries.append(leap) or play(leap)
    while explorer.step():
        pass
    assert not explorer.routed
    assert len(aimed_tries) < 50  # Forty are random, and no crossing gets its fourteen.


def test_random_play_finds_a_move_that_was_not_measured():
    sim = simulation_of([START], [marker("high", -1, 5.4)], air_jumps=1)
    player = SimulatedPlayer(sim)
    abilities = player.abilities()
    plain = tuple(technique for technique in abilities.techniques if len(technique.presses) < 2)
    player.abilities = lambda: replace(abilities, techniques=plain)
    assert explore(player).routed == {0}


def test_the_nearest_miss_is_the_height_that_a_jump_lacks():
    markers = [marker("high", -1, 5.5), marker("low", -1, 4.0)]
    explorer = explore(SimulatedPlayer(simulation_of([START], markers)))
    distance, foot = explorer.nearest[0]
    assert explorer.routed == {1}
    assert foot[1] == pytest.approx(2.0, abs=0.05)
    assert distance == pytest.approx(5.5 - 0.5 - 2.0 - 1.8, abs=0.05)


def test_a_search_is_repeatable_and_leaves_the_simulation_alone():
    sim = JumpCourse(4, is_turned=True).simulation()
    before = sim.snapshot()
    first, second = (explore(SimulatedPlayer(sim), seed=7) for _ in range(2))
    assert first.links
    assert [link.leap for link in first.links] == [link.leap for link in second.links]
    assert sim.snapshot() == before
