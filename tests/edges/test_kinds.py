"""Step, grab and drop."""

import math

import pytest
from helpers.scenes import FLOOR, block, level_of, prism, random_bodies

from sandbox import Settings, find_ledges
from sandbox.edges.hanging import hanging_foot
from sandbox.geometry.vec import DOWN, advance, around, raised
from sandbox.kcc.standoff import find_standoff
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import penetrations

TOWER = block(-2, 0, 0, 0, 3, 4)


def along_east_side(others, first=TOWER, **player):
    """The kinds on the edge of the first body that faces +X, as (kind, least z, greatest z)."""
    ledges = find_ledges(level_of([first, FLOOR, *others], player=player)).ledges()
    spans = [
        (ledge.kind, *sorted((ledge.a[2], ledge.b[2])))
        for ledge in ledges
        if ledge.body == 0 and ledge.normal[0] > 0.9
    ]
    return [(kind, round(low, 7), round(high, 7)) for kind, low, high in sorted(spans, key=lambda span: span[1])]


@pytest.mark.parametrize(
    ("height", "kind"), [(0.2, "step"), (0.35, "step"), (0.36, "drop"), (1.89, "drop"), (1.9, "grab"), (9, "grab")]
)
def test_height_decides(height, kind):
    assert along_east_side([], block(-2, 0, 0, 0, height, 4)) == [(kind, 0, 4)]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (
            block(0, 0, 1, 1, 2.7, 2),
            [("grab", 0, 0.7), ("drop", 0.7, 1), ("step", 1, 2), ("drop", 2, 2.3), ("grab", 2.3, 4)],
        ),
        (block(0.29, 0, -1, 1, 3, 5), [("step", 0, 4)]),
        (block(0.29, 0, -1, 1, 9, 5), [("step", 0, 4)]),
        (block(0.31, 0, -1, 1, 9, 5), [("drop", 0, 4)]),
        (block(0.62, 0, -1, 1, 9, 5), [("grab", 0, 4)]),
        (block(-2, 3.05, 1, 0, 4, 3), [("grab", 0, 1), ("drop", 1, 3), ("grab", 3, 4)]),
        (block(-2, 3, 1, -0.05, 4, 3), [("grab", 0, 1), ("drop", 1, 3), ("grab", 3, 4)]),
        (block(-2, 3.1, 1, 1, 4, 3), [("grab", 0, 4)]),
        (block(-2, 3, 1, -0.1, 4, 3), [("grab", 0, 4)]),
    ],
)
def test_neighbours_split_a_ledge_exactly(other, expected):
    assert along_east_side([other]) == expected


def test_buried_ground_is_no_step():
    shelf = block(0, 2, 0, 0.2, 2.7, 4)
    bevel = prism([(0, 2.7), (0.2, 2.7), (0, 2.95)], 0, 4)
    assert along_east_side([shelf]) == [("step", 0, 4)]
    assert along_east_side([shelf, bevel], hang_reach=0) == [("drop", 0, 4)]
    assert along_east_side([shelf, bevel]) == [("grab", 0, 4)]


def test_the_side_of_a_ramp_passes_through_every_kind():
    ramp = {"hull": [[x, y, z] for x in (-2, 0) for y, z in ((0, 0), (0, 8), (4, 8))]}
    (step, _, first), (drop, _, second), (grab, _, _) = along_east_side([], ramp)
    assert (step, drop, grab) == ("step", "drop", "grab")
    assert (first, second) == pytest.approx((0.7, 3.8), abs=3e-4)


@pytest.mark.parametrize(("degrees", "kind"), [(30, "grab"), (31, "drop")])
def test_a_ledge_over_30_degrees_cannot_be_held(degrees, kind):
    top = 5 + 4 * math.tan(math.radians(degrees))
    ramp = {"hull": [[x, y, z] for x in (-2, 0) for y, z in ((0, 0), (0, 4), (5, 0), (top, 4))]}
    assert along_east_side([], ramp) == [(kind, 0, 4)]


def test_kinds_follow_settings():
    index = find_ledges(level_of([block(0, 0, 0, 1, 1.2, 1), FLOOR]))
    for settings, kind in (
        (Settings(step_height=1.3), "step"),
        (Settings(hand_height=1), "grab"),
        (Settings(), "drop"),
    ):
        index.configure(settings, "solid")
        assert {ledge.kind for ledge in index.ledges() if not ledge.body} == {kind}


@pytest.mark.parametrize("seed", range(8))
def test_the_hanging_capsule_fits_on_every_grab_and_on_nothing_refused_for_it(seed):
    index = find_ledges(level_of(random_bodies(seed)))
    tried = [ledge for ledge in index.ledges() if ledge.has_handhold and ledge.length > 0.05]
    assert tried
    space = CapsuleQueries(index.world, 0.3, 1.8)
    settings = Settings()
    for ledge in tried:
        for share in (0.02, 0.3, 0.7, 0.98):
            point = ledge.edge.at(ledge.start + share * ledge.length)
            out = ledge.edge.out

            def fits(standoff, least, point=point, out=out):
                foot = hanging_foot(point, out, settings, standoff)
                hands = raised(point, 0.01)
                cut = index.world.ray(hands, out, standoff) or index.world.ray(
                    advance(hands, out, standoff), DOWN, 1.9
                )
                return not cut and not penetrations(index.world.near(around(foot, 2)), foot, 0.3, 1.8, least)

            places = [cm / 100 for cm in range(31, 61) if fits(cm / 100, 1e-7)]
            if ledge.kind == "grab":
                standoff = find_standoff(space, settings, point, out)
                assert fits(standoff, 2e-4)
                assert standoff <= min(places, default=0.6) + 0.02
            else:
                assert not places
