"""Single rules of the Kcc that whole runs seldom depend on."""

import math

import pytest
from helpers.scenes import EAST, FLOOR, block, hold, level_of, prism, random_bodies, sim_of

from sandbox import STAY_ON_EDGES, Kcc, Settings, find_ledges
from sandbox.analysis.bots import Bot
from sandbox.geometry.vec import UP, around, from_heading
from sandbox.kcc.grips import ledges_ahead
from sandbox.kcc.record import Move, Support
from sandbox.kcc.support import find_support, stick_to_floor
from sandbox.physics.clearance import penetrations
from sandbox.sim.faults import FaultDetector


def kcc_in(bodies, position=(0, 0, 0)):
    index = find_ledges(level_of(bodies))
    return Kcc(index.world, Settings(), position, index)


def test_a_ramp_never_lifts_the_capsule_into_a_ceiling():
    kcc = kcc_in([FLOOR, prism([(0.2, 0), (4.2, 3), (4.2, 0)]), block(-5, 1.81, -5, 5, 3, 5)])
    for _ in range(5):
        foot = kcc.move((0.13, 0, 0)).end
        assert not penetrations(kcc.world.near(around(foot, 3)), foot, 0.3, 1.8, 1e-6)
    assert foot[1] == pytest.approx(0.01)


def test_a_seam_in_a_wall_does_not_turn_the_capsule():
    kcc = kcc_in([FLOOR, block(-5, 0, 0.3, 0.06, 3, 1), block(0.06, 0, 0.3, 5, 3, 1)], (0, 0, -0.02))
    move = kcc.move((0.1, 0, 0.05))
    assert move.end == pytest.approx((0.1, 0, 0), abs=1e-9)
    assert [contact.body for contact in move.contacts] == [2]


def test_a_walker_that_pushes_at_the_brink_is_not_moved_backward():
    kcc = kcc_in([block(-2, -1, -2, 0, 0, 2)], (-0.01, 0, 0))
    assert kcc.move((0.02, 0, 0), STAY_ON_EDGES).end == (-0.01, 0, 0)


def test_a_capsule_that_is_held_in_a_groove_can_leave_it_sideways():
    sim = sim_of([block(-6, -1, -6, 6, 0, 6), *random_bodies(80, count=22)], spawn=(0, 4, 0))
    bot = Bot(sim.player, 80)
    detector = FaultDetector(sim.player)
    kinds = set()
    for _ in range(600):
        sim.step(bot.controls())
        if sim.player.kcc.floor:
            kinds.add(sim.player.kcc.floor.kind)
        assert detector.observe() is None
    assert "held" in kinds


@pytest.mark.parametrize("drop, lands", [(0.3, True), (0.5, False)])
def test_slipping_down_a_slope_finds_the_floor_only_within_a_step(drop, lands):
    kcc, foot = kcc_in([FLOOR, prism([(0, 0), (2, 4), (2, 0)])]), (drop / 2 - 0.19, drop, 0)
    before = Support("floor", 0, foot, UP)
    assert bool(stick_to_floor(kcc.space, kcc.settings, foot, before, (0, 0, 1), Move(foot, foot))) == lands


def test_a_place_where_it_was_held_is_forgotten_once_it_is_lower():
    kcc, foot = kcc_in([FLOOR, block(0, 0, -2, 2, 0.3, 2)]), (-0.24, 0.18, 0)
    assert [find_support(kcc.space, kcc.settings, foot, anchor).anchor for anchor in (0.1, 0.5)] == [0.1, None]


@pytest.mark.parametrize("sides", [5, 8, 24])
def test_a_walker_keeps_its_margin_from_every_side_of_a_polygon(sides):
    corners = [from_heading(math.tau * n / sides) for n in range(sides)]
    kcc = kcc_in([{"hull": [[x, y, z] for x, _, z in corners for y in (-3, 0)]}])
    normals = [from_heading(math.tau * (n + 0.5) / sides) for n in range(sides)]
    for turn in range(200):
        x, _, z = from_heading(turn / 12)
        px, _, pz = kcc.move((0.13 * x, 0, 0.13 * z), STAY_ON_EDGES).end
        assert max(px * nx + pz * nz for nx, _, nz in normals) <= math.cos(math.pi / sides) - 0.15 + 1e-6


@pytest.mark.parametrize("height, grounded", [(0.015, True), (0.025, False)])
def test_a_capsule_that_is_put_just_above_the_ground_stands_on_it(height, grounded):
    kcc = kcc_in([FLOOR], (0, height, 0))
    assert kcc.grounded == grounded
    assert kcc.position[1] == pytest.approx(0 if grounded else height)


@pytest.mark.parametrize("x, count", [(-0.4, 1), (0.2, 0)])
def test_a_ledge_is_not_caught_from_behind(x, count):
    kcc = kcc_in([block(0, 1.85, -2, 4, 1.9, 2)], (x, 0, 0))
    assert len(list(ledges_ahead(kcc, 1.8, 2.0, (1, 0, 0)))) == count


def test_a_catch_at_the_end_of_a_ledge_leaves_room_for_both_hands():
    sim = sim_of([FLOOR, block(1, 0, -3, 3, 2.8, 3), block(1, 2.8, 0.05, 3, 5, 3)], spawn=(0.6, 0, 0))
    hold(sim, 2, jump=True)
    last = hold(sim, 70, EAST)[-1]
    assert last.state == "Hanging"
    assert last.position[2] == pytest.approx(-0.15)
