"""What goes wrong with ledges in shipped games."""

import math
from dataclasses import replace

import pytest
from helpers.scenes import EAST, FLOOR, NORTH, SOUTH, block, hold, is_still, prism, sim_of, states

from sandbox import Edit

WALL = block(1, 0, -5, 5, 2.8, 5)


def hanging(bodies, spawn=(0.6, 0, 0), facing=90, **more):
    sim = sim_of([*bodies, FLOOR], spawn, facing, **more)
    hold(sim, 2, jump=True)
    assert hold(sim, 70)[-1].state == "Hanging"
    return sim


def climb(sim):
    return hold(sim, 2, jump=True) + hold(sim, 60)


def slab(corners, top=2.8):
    return {"hull": [[x, y, z] for x, z in corners for y in (0, top)]}


@pytest.mark.parametrize(
    ("gap", "lip", "jog"), [(0, 0, 0), (0.005, 0, 0), (0.015, 0, 0), (0, 0.006, 0), (0, 0, 0.005), (0, 0.015, 0)]
)
@pytest.mark.parametrize("way", [1, -1])
def test_seams_do_not_break_the_grip(gap, lip, jog, way):
    sim = hanging(
        [block(1 + jog * (z % 2), 0, z - 0.5, 5, 2.8 + lip * (z % 2), z + 0.5 - gap) for z in range(-6, 7)]
    )
    trace = hold(sim, 200, (0, way))
    assert states(trace) == ["Hanging", "Shimmying"]
    assert trace[-1].position[2] * way == pytest.approx(199 * 0.02, abs=0.1)


@pytest.mark.parametrize("sides", [3, 4, 7, 16])
@pytest.mark.parametrize("way", [SOUTH, NORTH])
def test_a_full_lap_round_a_pillar(sides, way):
    reach = 1 / math.cos(math.pi / sides)
    angles = [math.pi + (2 * n + 1) * math.pi / sides for n in range(sides)]
    sim = hanging([slab([(2 + reach * math.cos(a), reach * math.sin(a)) for a in angles])])
    start = sim.player.position
    lap = 2 * sides * math.tan(math.pi / sides) + math.tau * 0.31
    trace = hold(sim, 1 + round(lap / 0.02), way)
    assert states(trace) == ["Hanging", "Shimmying"]
    assert math.dist(trace[-1].position, start) < 0.02
    assert max(math.dist(a.position, b.position) for a, b in zip(trace, trace[1:])) <= 0.02 + 1e-9


@pytest.mark.parametrize("degrees", [60, 90, 135])
@pytest.mark.parametrize("side", [1, -1])
def test_an_inner_corner_passes_to_the_next_ledge(degrees, side):
    dx, dz = -math.sin(math.radians(degrees)), -math.cos(math.radians(degrees))
    far = (1 + 6 * dx, 2 + 6 * dz)
    wing = slab([(x, z * side) for x, z in [(1, 2), far, (far[0] + dz, far[1] - dx), (1 + dz, 2 - dx)]])
    trace = hold(hanging([block(1, 0, -2, 5, 2.8, 2), wing]), 240, (0, side))
    assert states(trace) == ["Hanging", "Shimmying"]
    assert trace[-1].position[0] < -0.8
    assert trace[-1].position[1] == pytest.approx(0.9)
    assert max(math.dist(a.position, b.position) for a, b in zip(trace, trace[1:])) < 0.04


@pytest.mark.parametrize(
    ("other", "stop"),
    [
        (block(-3, 0, 2, 5, 9, 3), 1.7),
        (block(1, 2.8, 2, 5, 9, 3), 1.8),
        (block(0, 1, 2, 1, 2, 3), 1.7),
        (block(1, 2.85, 2, 5, 9, 3), 1.8),
    ],
)
def test_a_shimmy_stops_where_the_hands_or_the_capsule_do(other, stop):
    sim = hanging([WALL, other])
    trace = hold(sim, 200, SOUTH)
    assert states(trace) == ["Hanging", "Shimmying", "Hanging"]
    assert is_still(trace[-60:])
    assert trace[-1].position[2] == pytest.approx(stop, abs=0.002)
    assert hold(sim, 30, NORTH)[-1].position[2] < stop - 0.5


def test_a_sloping_ledge_is_followed_and_climbed():
    ramp = {"hull": [[x, y, z] for x in (1, 5) for y, z in ((0, -1), (0, 6), (2.3, -1), (5.8, 6))]}
    sim = hanging([ramp])
    x, y, z = hold(sim, 120, SOUTH)[-1].position
    assert z > 2
    assert y + 1.9 == pytest.approx(2.8 + z / 2)
    assert states(climb(sim))[-2:] == ["Climbing", "Idle"]
    assert sim.player.kcc.grounded


@pytest.mark.parametrize(
    "bodies",
    [
        [prism([(1, 0), (1, 2.8), (5, 5.6), (5, 0)])],
        [prism([(1, 0), (1, 2.8), (5, 0.2), (5, 0)])],
        [block(1, 0, -5, 1.05, 2.8, 5)],
        [WALL, block(1.35, 0, -5, 5, 9, 5)],
        [WALL, block(-3, 4.61, -5, 5, 5, 5)],
        [WALL, block(1.2, 0, -5, 5, 3.05, 5)],
        [block(1, 2.75, -5, 5, 2.8, 5)],
    ],
    ids=["rising", "falling away", "thin", "shelf", "just enough headroom", "step behind", "sheet"],
)
def test_climbs_that_end_standing(bodies):
    trace = climb(hanging(bodies))
    assert states(trace) == ["Hanging", "Climbing", "Idle"]
    assert trace[-1].grounded
    assert trace[-1].position[0] >= 1
    assert is_still(trace[-15:])


@pytest.mark.parametrize(
    "other", [block(1, 4, -5, 5, 5, 5), block(-3, 4.5, -5, 5, 5, 5), block(1.15, 0, -5, 5, 9, 5)]
)
def test_a_climb_with_no_room_is_refused(other):
    sim = hanging([WALL, other])
    hold(sim, 1, jump=True)
    assert sim.player.machine.transition.refused
    assert states(hold(sim, 60)) == ["Hanging"]


def test_the_nearer_of_two_ledges_wins():
    sim = hanging([block(0.5, 0, -5, 5, 2.8, 5), block(-5, 0, 0.4, 0.5, 2.8, 5)], (0, 0, 0), facing=45)
    assert sim.player.position == pytest.approx((0, 0.9, 0.09))


@pytest.mark.parametrize(
    ("x", "facing", "caught"), [(0.46, 90, True), (0.44, 90, False), (0.6, 31, True), (0.6, 29, False)]
)
def test_reach_and_aim(x, facing, caught):
    sim = sim_of([WALL, FLOOR], (x, 0, 0), facing)
    assert ("Hanging" in states(hold(sim, 2, jump=True) + hold(sim, 80))) == caught


def test_a_fast_fall_is_caught_and_a_held_key_is_no_press():
    trace = hold(sim_of([block(1, 0, -5, 5, 5, 5), FLOOR], (0.6, 60, 0)), 300, walk=True, jump=True)
    assert states(trace) == ["Idle", "Falling", "Hanging"]
    assert trace[-1].position[1] == pytest.approx(3.1)


def test_letting_go_may_catch_a_lower_ledge():
    sim = sim_of([block(1, 7.8, -5, 5, 8, 5), WALL, FLOOR], (0.6, 7, 0))
    hold(sim, 40)
    assert states(hold(sim, 80, walk=True)) == ["Hanging", "Falling", "Hanging"]
    assert sim.player.position[1] == pytest.approx(0.9)


@pytest.mark.parametrize(("height", "allowed", "top"), [(2.0, True, True), (2.0, False, False), (1.6, True, True)])
def test_a_mantle(height, allowed, top):
    sim = sim_of(
        [block(1, 0, -5, 9, height, 5), FLOOR], (0.6, 0, 0), player={"can_mantle": allowed, "can_grab": False}
    )
    trace = hold(sim, 2, jump=True) + hold(sim, 100, EAST)
    assert ("Climbing" in states(trace)) == top
    assert trace[-1].position[1] == pytest.approx(height if top else 0)


def test_a_dragged_ledge_takes_the_character_along():
    sim = hanging([WALL])
    for by in [(0.4, 0.2, -0.3)] * 5 + [(-1, 0, 0)]:
        sim.apply(Edit((sim.world.bodies[0].shifted(by),)))
        assert hold(sim, 1)[-1].state == "Hanging"
    assert sim.player.position == pytest.approx((1.69, 1.9, -1.5))
    body = sim.world.bodies[0]
    sim.apply(Edit((replace(body, transform=body.transform.turned_about(body.transform.position, (0, 10, 0))),)))
    assert hold(sim, 1)[-1].facing == pytest.approx(100)
    hold(sim, 15, jump=True)
    sim.apply(Edit((sim.world.bodies[0].shifted((0.5, 0.5, 0)),)))
    assert states(hold(sim, 40)) == ["Climbing", "Idle"]
    assert sim.player.position[1] == pytest.approx(4.3)


@pytest.mark.parametrize("after", [0, 20], ids=["hanging", "climbing"])
@pytest.mark.parametrize("how", ["deleted", "covered", "dragged through a wall"])
def test_a_ledge_that_is_lost_drops_the_character(how, after):
    sim = hanging([WALL, block(1, 12.8, -5, 5, 19, 5), block(-1.02, 0, -9, -1, 9, 9)])
    hold(sim, after, jump=True)
    bodies = sim.world.bodies
    edits = {"deleted": Edit(remove=(0,)), "covered": Edit((bodies[1].shifted((0, -10, 0)),))}
    sim.apply(edits.get(how) or Edit((bodies[0].shifted((-1.9, 0, 0)),)))
    assert hold(sim, 90)[0].state == "Falling"
    assert sim.player.kcc.grounded
    assert sim.player.position[0] > -1


@pytest.mark.parametrize(("degrees", "shimmies"), [(0, False), (29, False), (-29, False), (31, True), (-31, True)])
def test_pulling_away_only_hangs_unless_half_the_input_lies_along_the_ledge(degrees, shimmies):
    away = (-math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    assert states(hold(hanging([WALL]), 30, away)) == (["Hanging", "Shimmying"] if shimmies else ["Hanging"])
