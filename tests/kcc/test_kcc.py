"""The neighbours of the movement cases, and what holds in any scene."""

import math
import random
from dataclasses import replace
from itertools import pairwise

import pytest
from helpers.scenes import (
    EAST,
    FLOOR,
    NORTH,
    SOUTH,
    WEST,
    block,
    hold,
    is_still,
    level_of,
    prism,
    random_bodies,
    sim_of,
    states,
)

from sandbox import STAY_ON_EDGES, Controls, Edit, Kcc, Settings, Simulation, World, find_ledges, load_level
from sandbox.analysis.bots import Bot
from sandbox.analysis.check import check
from sandbox.analysis.workers import Workers
from sandbox.geometry.vec import around, from_heading, horizontal_distance, raised, scale, sub, unit
from sandbox.physics.clearance import penetrations
from sandbox.settings import SETTINGS
from sandbox.sim.faults import FaultDetector

GAITS = pytest.mark.parametrize("walk", [False, True], ids=["run", "walk"])


def stairs(rise, tread, count=6):
    return [block(1 + n * tread, n * rise, -30, 39, (n + 1) * rise, 30) for n in range(count)]


def depth(world, foot, settings=Settings()):  # noqa: B008
    overlaps = penetrations(world.near(around(foot, 3)), foot, settings.radius, settings.height, 0.0)
    return max((overlap for overlap, _ in overlaps), default=0.0)


def crosses(bodies, move=EAST, walk=False, ticks=150, **more):
    trace = hold(sim_of([FLOOR, *bodies], **more), ticks * (3 if walk else 1), move, walk)
    assert all(line.grounded for line in trace)
    return trace


@GAITS
@pytest.mark.parametrize("angle", [0, 45, 75])
@pytest.mark.parametrize(
    ("rise", "tread", "step"), [(0.35, 0.3, 0.35), (0.2, 0.1, 0.35), (0.35, 0.11, 0.35), (0.56, 0.25, 0.57)]
)
def test_stairs_are_climbed_and_descended_at_any_angle(rise, tread, step, angle, walk):
    x, z = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    sim = sim_of([FLOOR, *stairs(rise, tread)], player={"step_height": step})
    ticks = 480 if walk else 180
    up = hold(sim, ticks, (x, z), walk)
    assert up[-1].position[1] == pytest.approx(6 * rise)
    assert up[-1].position[2] / up[-1].position[0] == pytest.approx(z / x, rel=0.029, abs=1e-9)
    down = hold(sim, ticks, (-x, -z), walk)
    assert down[-1].position[1] == pytest.approx(0)
    assert all(line.grounded for line in up + down)


@GAITS
@pytest.mark.parametrize(
    "bodies",
    [
        [block(1, 0, -9, 5, 0.36, 9)],
        stairs(0.2, 0.09),
        stairs(0.05, 0.04, 12),
        [block(1, 0, -9, 5, 0.2, 9), block(1.05, 0, -9, 5, 0.45, 9)],
        [block(1, 0, -9, 5, 0.05, 9), block(1.08, 0, -9, 5, 0.39, 9)],
        [block(1, 0, -9, 5, 0.3, 9), block(1, 2, -9, 5, 3, 9)],
        [prism([(1, 0), (1.5, 0.5), (5, 0.5), (5, 0)])],
        [block(1, 0.3, -9, 5, 0.4, 9)],
        [{"sphere": 0.5, "position": [1.5, 0, 0]}],
    ],
    ids=[
        "just too high",
        "narrow treads",
        "tiny treads",
        "two in one",
        "skirting",
        "no headroom",
        "steep",
        "slab",
        "ball",
    ],
)
def test_what_is_no_step(bodies, walk):
    trace = crosses(bodies, walk=walk)
    assert max(line.position[1] for line in trace) < 0.06
    assert trace[-1].position[0] < 1
    assert is_still(trace[-30:])


@GAITS
@pytest.mark.parametrize(
    "bodies",
    [
        [block(1, 0, -9, 1.02, 0.3, 9)],
        [block(1, 0, -9, 3, 0.15, 9), block(1.05, 0, -9, 3, 0.34, 9)],
        [prism([(1, 0), (1.28, 0.3), (3, 0.3), (3.28, 0)])],
        [prism([(1, 0), (1, 0.25), (1.05, 0.3), (3, 0.3), (3, 0)])],
        [prism([(1, 0), (1.2, 0.3), (1.4, 0)])],
        [prism([(1, 0), (1, 0.3), (3, 1.3), (5, 0.3), (5, 0)])],
        [prism([(1, 0), (5, 3), (5, 0)]), prism([(5, 0), (5, 3), (9, 0)])],
        [prism([(1, 0), (3, 1), (3, 0)]), block(3, 0, -5, 4, 1.34, 5), prism([(4, 0), (4, 1), (6, 0)])],
        [block(1, 0, -9, 3, 0.3, 9), block(0, 2.11, -9, 5, 3, 9)],
        [block(1, 1.801, -9, 5, 3, 9)],
        [block(1, 0, -9, 5, 3, -0.301), block(1, 0, 0.301, 5, 3, 9)],
        [{"sphere": 0.15, "position": [1.5, 0.15, 0]}],
        [{"mesh": {"vertices": [[1, 0, -5], [1, 0, 5], [1, 0.3, 5], [1, 0.3, -5]], "faces": [[0, 1, 2, 3]]}}],
    ],
    ids=[
        "rail",
        "two in one",
        "bevels",
        "nosing",
        "ridge",
        "lip then ramp",
        "3-4-5",
        "step on ramp",
        "low room",
        "tunnel",
        "slot",
        "pebble",
        "sheet",
    ],
)
def test_what_is_crossed_on_the_ground(bodies, walk):
    trace = crosses(bodies, walk=walk)
    assert trace[-1].position[0] > 11
    assert trace[-1].position[1:] == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("gap", [0.005, 0.1, 0.29, 0.45, 0.58])
def test_a_gap_narrower_than_the_capsule_is_run_across(gap):
    trace = hold(sim_of([block(-2, -5, -2, 1, 0, 2), block(1 + gap, -5, -2, 9, 0, 2)]), 60, EAST)
    assert states(trace) == ["Idle", "Running"]
    assert trace[-1].position[0] > 4.7


def test_stairs_beside_a_leaning_wall():
    wall = {"hull": [[x, y, z] for x in (-30, 30) for y, z in ((0, 0.4), (0, 6), (9, 6))]}
    sim = sim_of([FLOOR, wall, *stairs(0.3, 0.4)])
    trace = hold(sim, 90, (0.9, 0.43))
    assert trace[-1].position[1] == pytest.approx(1.8, abs=1e-3)
    trace += hold(sim, 120, (-0.9, 0.43))
    assert trace[-1].position[1] == pytest.approx(0, abs=1e-3)
    assert all(line.grounded for line in trace)


def test_a_ditch_is_climbed_out_of_and_a_groove_is_walked_along():
    ditch = [
        prism([(-3, 0), (-0.33, 0), (0, -0.33), (-3, -0.33)]),
        prism([(3, 0), (0.33, 0), (0, -0.33), (3, -0.33)]),
    ]
    sim = sim_of(ditch, spawn=(0, 0.2, 0))
    assert hold(sim, 40)[-1].grounded
    assert hold(sim, 45, SOUTH)[-1].position[2] > 2
    assert hold(sim, 70, EAST, walk=True)[-1].position[1] == pytest.approx(0)


def test_a_steep_slope_slides_and_cannot_be_climbed_by_jumping():
    sim = sim_of([FLOOR, prism([(1, 0), (9, 8), (9, 0)])], spawn=(5, 4.3, 0))
    assert states(hold(sim, 120)) == ["Idle", "Falling", "Landing", "Idle"]
    assert max(line.position[1] for line in hold(sim, 600, EAST, jump=True)) < 1.5


def test_it_is_grounded_to_half_a_radius_past_an_edge_and_then_falls_clear():
    for height in (0.37, 5):
        kcc = Kcc(World(level_of([FLOOR, block(-2, 0, -2, 0, height, 2)]).bodies), Settings(), (-0.1, height, 0))
        while kcc.move((0.001, 0, 0)).grounded:
            pass
        assert kcc.position[0] == pytest.approx(0.15, abs=0.0011)
        for _ in range(200):
            kcc.move((0, -0.05, 0))
        assert kcc.position[0] >= 0.3 - 1e-6
        assert kcc.position[1] == pytest.approx(0)


def test_nothing_is_passed_at_any_speed():
    world = World(level_of([FLOOR, block(30, 0, -40, 30.001, 9, 40), block(-40, 8, -40, 40, 8.001, 40)]).bodies)
    kcc = Kcc(world, Settings())
    assert kcc.move((1e5, 0, 0)).end == pytest.approx((29.7, 0, 0))
    assert kcc.move((0, 1e5, 0)).hit_ceiling
    assert kcc.position[1] == pytest.approx(6.2)
    assert kcc.move((0, -1e5, 0)).grounded
    assert kcc.position[1] == pytest.approx(0, abs=1e-9)


# Walkers


@pytest.mark.parametrize("width", [0.08, 0.2, 0.3])
@pytest.mark.parametrize("drift", [0, 0.3])
def test_a_walker_finds_a_narrow_beam_and_is_centred_on_it(width, drift):
    beam = block(1, -0.2, -width / 2, 6, 0, width / 2)
    trace = hold(sim_of([block(-2, -1, -2, 1, 0, 2), beam], spawn=(0, 0, -drift)), 300, (1, drift), walk=True)
    assert trace[-1].position == pytest.approx((5.85, 0, 0), abs=1e-3)
    assert all(abs(line.position[2]) < 1e-3 for line in trace if line.position[0] > 1.3)


def test_a_walker_keeps_its_margin_all_round_a_hole():
    tiles = [block(x, -1, z, x + 2, 0, z + 2) for x in (-3, -1, 1) for z in (-3, -1, 1) if (x, z) != (-1, -1)]
    sim, rng = sim_of(tiles, spawn=(-2, 0, 0)), random.Random(1)
    for _ in range(60):
        x, _, z = from_heading(rng.uniform(0, 7))
        for line in hold(sim, 50, (x, z), walk=True):
            px, _, pz = map(abs, line.position)
            assert max(px, pz) <= 2.85 + 1e-6
            assert math.hypot(max(px - 1, 0), max(pz - 1, 0)) >= 0.14


def test_the_push_back_from_the_brink_is_no_longer_than_the_step_even_at_a_seam():
    index = find_ledges(level_of([block(-2, -1, -2, 0, 0, 0), block(-2, -1, 0, 0, 0, 2)]))
    kcc = Kcc(index.world, Settings(), (-0.01, 0, -0.02), index)
    places = [kcc.move((0, 0, 0.02), STAY_ON_EDGES).end for _ in range(9)]
    assert [x for x, _, _ in places] == pytest.approx(
        [-0.03, -0.05, -0.07, -0.09, -0.11, -0.13, -0.15, -0.15, -0.15]
    )
    assert places[-1][2] == pytest.approx(0.16)


def test_a_walker_stays_on_a_sphere_which_has_no_ledges():
    trace = hold(sim_of([{"sphere": 2, "position": [0, -2, 0]}]), 200, (0.8, 0.6), walk=True)
    assert all(line.grounded for line in trace)
    assert is_still(trace[-30:])


def test_a_ledge_overhead_or_on_the_floor_below_fences_nobody():
    bodies = [block(-2, 1, -1, 9, 1.2, 1), block(2, 0, -5, 3, 0.6, 5), block(4, 3.2, -5, 5, 3.4, 5), FLOOR]
    assert hold(sim_of(bodies, spawn=(0, 1.2, 0)), 240, EAST, walk=True)[-1].position[0] > 7


# Dragged bodies


def drag(sim, number, by, times):
    for _ in range(times):
        sim.apply(Edit((sim.world.bodies[number].shifted(by),)))
        assert depth(sim.world, sim.player.position) < 0.005
        hold(sim, 1)


@pytest.mark.parametrize("pace", [0.02, 0.25, 1.0])
def test_a_dragged_wall_pushes_the_character_ahead_of_it(pace):
    sim = sim_of([FLOOR, block(-1.02, 0, -2, -1, 3, 2)])
    drag(sim, 1, (pace, 0, 0), round(4 / pace))
    assert sim.player.position == pytest.approx((3.3, 0, 0))


@pytest.mark.parametrize("by", [(0.3, 0, 0.1), (0, 0.4, 0), (0, -0.6, 0), (5, 3, 0)])
def test_a_body_dragged_under_the_feet_carries_them(by):
    sim = sim_of([block(-1, -1, -1, 1, 0, 1)])
    drag(sim, 0, by, 10)
    assert sim.player.position == pytest.approx(scale(by, 10))
    assert sim.player.state.name == "Idle"


def test_a_carried_character_is_scraped_off_by_a_wall():
    sim = sim_of([block(-1, -1, -1, 1, 0, 1), block(2, 0, -3, 2.02, 3, 3)])
    drag(sim, 0, (0.5, 0, 0), 5)
    assert sim.player.position == pytest.approx((1.7, 0, 0))


def test_a_body_that_rises_from_the_floor_lifts_the_character():
    sim = sim_of([FLOOR, block(-1, -2, -1, 1, -0.5, 1)])
    drag(sim, 1, (0, 0.25, 0), 8)
    assert sim.player.position == pytest.approx((0, 1.5, 0))


@pytest.mark.parametrize(
    ("crusher", "by"), [(block(-2, 0, -1, -1, 3, 1), (0.1, 0, 0)), (block(-2, 2, -2, 0.5, 6, 2), (0, -0.125, 0))]
)
def test_a_crushed_character_is_set_down_nearby_on_its_own_side_of_the_wall(crusher, by):
    sim = sim_of([FLOOR, crusher, block(0.5, 0, -9, 0.52, 9, 9)])
    drag(sim, 1, by, 15)
    hold(sim, 60)
    assert sim.player.position[0] <= 0.2 + 1e-6
    assert sim.player.position[1] == pytest.approx(0, abs=1e-6)
    assert math.dist(sim.player.position, (0, 0, 0)) < 2.5


def test_with_no_free_place_it_stays_in_its_cell_until_there_is_one():
    walls = [
        block(-1.1, 0, -1, -1, 3, 1),
        block(1, 0, -1, 1.1, 3, 1),
        block(-2, 0, -1.1, 2, 3, -1),
        block(-2, 0, 1, 2, 3, 1.1),
    ]
    sim = sim_of([FLOOR, *walls, block(-2, 3, -2, 2, 3.1, 2), block(9, 0, -1, 11, 3, 1)])
    sim.apply(Edit((sim.world.bodies[6].shifted((-10, 0, 0)),)))
    assert sim.player.kcc.crushed
    assert hold(sim, 10, EAST)[-1].position == (0, 0, 0)
    sim.apply(Edit(remove=(6,)))
    assert hold(sim, 30, EAST)[-1].position == pytest.approx((0.7, 0, 0))


# Any scene


@pytest.mark.parametrize("seed", range(16))
def test_bots_meet_no_fault_in_random_scenes(seed):
    sim = sim_of([block(-6, -1, -6, 6, 0, 6), *random_bodies(seed, count=22)], spawn=(0, 4, 0))
    bot, detector = Bot(sim.player, seed), FaultDetector(sim.player)
    for _ in range(2500):
        sim.step(bot.controls())
        assert detector.observe() is None


@pytest.mark.parametrize("seed", range(8))
def test_pushing_one_way_in_a_closed_room_ends_at_rest(seed):
    walls = [
        block(-7, 0, -7, -6, 9, 7),
        block(6, 0, -7, 7, 9, 7),
        block(-7, 0, -7, 7, 9, -6),
        block(-7, 0, 6, 7, 9, 7),
    ]
    sim = sim_of([FLOOR, *walls, *random_bodies(seed, count=20)], spawn=(0, 4, 0), player={"can_mantle": False})
    for move in ((0.6, 0.8), (-0.8, 0.6), (-0.7, -0.7)):
        assert is_still(hold(sim, 900, move)[-30:])


@pytest.mark.parametrize("seed", range(8))
def test_any_move_stays_out_of_bodies_and_can_move_foretells_it(seed):
    index = find_ledges(level_of([FLOOR, *random_bodies(seed, count=25, spread=3)]))
    rng = random.Random(seed)
    kcc = Kcc(index.world, Settings(), (0, 1, 0), index)
    for _ in range(500):
        size, flags = rng.choice([0.03, 0.1, 0.25]), rng.choice([0, STAY_ON_EDGES])
        x, _, z = kcc.position
        step = (rng.gauss(-x / 8, 1) * size, rng.gauss(-0.7, 1) * size, rng.gauss(-z / 8, 1) * size)
        before = kcc.save()
        foretold = kcc.can_move(step, flags)
        assert kcc.save() == before
        twin = Kcc(index.world, Settings(), before.position, index)
        twin.restore(before)
        move = kcc.move(step, flags)
        assert (move.moved, move.end) == (foretold, twin.move(step, flags).end)
        assert depth(index.world, move.end) < 0.001
        assert move.grounded or not (flags and before.floor)
        length = math.dist(move.start, move.end)
        if 0 < length < 0.5:
            assert not index.world.ray(raised(move.start, 0.9), unit(sub(move.end, move.start)), length)


def test_a_move_records_what_it_did():
    sim = sim_of([FLOOR, block(1, 0, -2, 3, 0.3, 2), block(2, 0, -2, 3, 3, 2, name="gate")])
    moves = []
    for _ in range(40):
        sim.step(Controls(EAST))
        moves.append(sim.player.machine.refused_move or sim.player.machine.move)
    assert max(move.step_up for move in moves) == pytest.approx(0.3, abs=1e-3)
    assert moves[-1].stopped_by == "a wall of gate (body 2)"
    assert moves[-1].contacts[0].normal == (-1, 0, 0)
    assert hold(sim, 200, NORTH, walk=True)[-1].position[1] == pytest.approx(0)
    assert hold(sim, 30, WEST)[-1].grounded


@pytest.mark.parametrize("rate", [30, 60, 240])
@pytest.mark.parametrize("angle", [-5, 0, 2, 20])
@pytest.mark.parametrize("height", [1.2, 2, 2.9, 4])
def test_grazing_the_side_of_a_ramp_neither_stops_nor_throws(height, angle, rate):
    x, z = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    for offset, walk in ((0.16, False), (0.2, True), (0.24, False), (0.28, False)):
        ramp = prism([(1, 0), (5, height), (5, 0)], offset, 3)
        sim = sim_of([FLOOR, ramp], spawn=(0.5, 0, -z / x), player={"tick_rate": rate})
        trace = hold(sim, round(rate * (1.4 if walk else 0.6)), (x, z), walk)
        if height <= 3:
            assert trace[-1].position[0] > 2
            assert len(states(trace)) == 2
        longest_stride = max(horizontal_distance(a.position, b.position) for a, b in pairwise(trace))
        assert longest_stride <= 1.2 * sim.settings.run_speed / rate


@pytest.mark.parametrize("radius", [0.5, 2, 20])
def test_a_walker_follows_a_round_brink_until_it_faces_straight_out(radius):
    sim = sim_of([{"sphere": radius, "position": [0, -radius, 0]}])
    hold(sim, round(30 * radius) + 30, EAST, walk=True)
    x, _, z = hold(sim, round(90 * radius) + 90, SOUTH, walk=True)[-1].position
    assert z == pytest.approx(0.6 * (radius + 0.3), rel=0.08)
    assert abs(x) < 0.35 * z


def test_a_walker_with_no_ledges_slides_along_the_brink():
    kcc = Kcc(World(level_of([block(-2, -3, -9, 0, 0, 9)]).bodies), Settings())
    for _ in range(100):
        assert kcc.move((0.02, 0, 0.02), STAY_ON_EDGES).grounded
    assert kcc.position[::2] == pytest.approx((0.14, 2), abs=0.011)


@pytest.mark.parametrize("lean, deflected", [(20, True), (40, True), (50, False), (90, False)])
def test_a_steep_overhang_turns_a_jump_aside_and_a_flat_one_ends_it(lean, deflected):
    x, y = 3 * math.sin(math.radians(lean)), 3 * math.cos(math.radians(lean))
    roof = prism([(x, 2.5 - y), (-x, 2.5 + y), (x + 1, 3.5 + y)])
    kcc = Kcc(World(level_of([roof]).bodies), Settings())
    move = kcc.move((0, 1, 0))
    assert move.hit_ceiling != deflected
    assert (move.end[0] < -0.05) == deflected
    assert move.contacts


def test_a_jump_into_the_top_of_a_wedge_of_overhangs_ends():
    roof = [prism([(0, 4), (side, 0), (side, 4)]) for side in (-1, 1)]
    kcc = Kcc(World(level_of(roof).bodies), Settings())
    assert kcc.move((0, 3, 0)).hit_ceiling
    assert kcc.position[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("slope", [5, 20, 60])
def test_the_brink_is_half_a_radius_out_at_any_max_slope(slope):
    kcc = Kcc(World(level_of([block(-2, -5, -2, 0, 0, 2)]).bodies), Settings(max_slope=slope), (-0.1, 0, 0))
    while kcc.move((0.001, 0, 0)).grounded:
        pass
    assert kcc.position[0] == pytest.approx(0.15, abs=0.0011)


@pytest.mark.parametrize("slope", [10, 25, 45, 70])
@pytest.mark.parametrize("over", [-0.5, 0.5])
def test_max_slope_decides_what_is_walked_up_and_what_has_ledges(slope, over):
    gradient = math.tan(math.radians(slope + over))
    sim = sim_of([FLOOR, prism([(1, 0), (9, 8 * gradient), (9, 0)])], player={"max_slope": slope})
    assert (hold(sim, 60, EAST)[-1].position[0] > 4) == (over < 0)
    assert any(ledge.body == 1 for ledge in sim.edges.ledges()) == (over < 0)


@pytest.mark.parametrize("step", [0.07, 0.35, 0.8])
@pytest.mark.parametrize("over", [-0.01, 0, 0.00005, 0.0002, 0.01])
def test_a_ledge_is_a_step_exactly_when_the_kcc_walks_up_it(step, over):
    sim = sim_of([FLOOR, block(1, 0, -2, 9, step + over, 2)], player={"step_height": step})
    climbed = hold(sim, 40, EAST)[-1].position[0] > 2
    assert {ledge.kind == "step" for ledge in sim.edges.ledges() if ledge.body == 1} == {climbed} == {over < 1e-4}


def test_a_wall_pushes_only_by_its_motion_relative_to_the_floor():
    sim = sim_of([FLOOR, block(-0.52, 0, -2, -0.5, 3, 2)])
    floor, wall = sim.world.bodies.values()
    sim.apply(Edit((floor.shifted((1, 0, 0)), wall.shifted((1, 0, 0)))))
    assert sim.player.position == pytest.approx((1, 0, 0))
    sim.apply(Edit((floor.shifted((0, 0, 0.5)), wall.shifted((1.5, 0, 0)))))
    assert sim.player.position == pytest.approx((1.3, 0, 0.5))


def test_a_kcc_and_its_ledges_catch_up_with_every_change_that_they_missed():
    level = level_of([block(-9, -1, -1, 9, 0, 1), block(-1.02, 0, -9, -1, 3, 9), block(20, 0, 0, 21, 1, 1)])
    index = find_ledges(level)
    world, kcc = index.world, Kcc(index.world, Settings(), ledges=index)
    world.change([world.bodies[0].shifted((0, 0, 3))])
    for _ in range(3):
        world.change([world.bodies[1].shifted((1, 0, 0))])
    index.update(world.change(remove=[2]))
    assert kcc.preview((0, 0, 0)).end == pytest.approx((2.3, 0, 3))
    assert kcc.position == (0, 0, 0)
    assert kcc.move((0, 0, 0)).correction == pytest.approx((2.3, 0, 3))
    assert kcc.grounded
    assert kcc.move((0, 0, 0)).correction == (0, 0, 0)
    world.change([world.bodies[0].shifted((0, 1, 0))])
    assert index.ledges() == find_ledges(replace(level, bodies=tuple(world.bodies.values()))).ledges()


def test_every_move_record_is_its_callers_own():
    kcc = sim_of([FLOOR, block(0.35, 0, -1, 2, 2, 1)]).player.kcc
    first = kcc.preview((0.1, 0, 0))
    first.end = (9, 9, 9)
    first.contacts.clear()
    made = kcc.move((0.1, 0, 0))
    assert made.end == kcc.position == pytest.approx((0.05, 0, 0))
    assert made.contacts
    assert kcc.move((0.1, 0, 0)) is not kcc.move((0.1, 0, 0))


def settings_at_the_ends():
    for name, limits in SETTINGS.items():
        if isinstance(limits.default, bool):
            continue
        for value in (limits.least, limits.most):
            fitting = {
                "radius": {"height": max(1.8, 2 * value)},
                "height": {"radius": min(0.3, value / 2), "step_height": min(0.35, value / 2)},
                "dash_speed": {"dashes": 1},
                "dash_time": {"dashes": 1},
                "step_height": {"height": max(1.8, value + 0.1)},
            }
            yield pytest.param({name: value, **fitting.get(name, {})}, id=f"{name}={value}")


@pytest.mark.parametrize("values", list(settings_at_the_ends()))
@pytest.mark.slow
def test_bots_meet_no_fault_at_either_end_of_any_setting(values):
    sim = Simulation(replace(load_level("gallery"), settings=Settings(**values)))
    assert check(Workers(sim), ticks=1000).faults == []
