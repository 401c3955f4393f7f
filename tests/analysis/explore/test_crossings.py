"""Ranges, and the crossings that are proposed from them, against the formula of a jump."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.exploring import HEIGHT, JUMP_HEIGHT, RADIUS, SPEED, jump_range, parabola, rectangle, survey_of

from sandbox.analysis.explore.crossings import NodeKind, Proposer, SearchNode
from sandbox.analysis.explore.ranges import OUT_OF_RANGE, Envelope, range_of
from sandbox.analysis.explore.seam import STILL_GROUND, Abilities, Anchor, Carrier, Goal
from sandbox.analysis.explore.terrain import Terrain

ABILITIES = Abilities((parabola(),), (), "jump", 60, HEIGHT, RADIUS, SPEED, 2.0, 0.05, 0.1)
HOME = (0.0, rectangle(-10, 0, 0, 8))  # Its east edge is at x = 0.
ISLAND = SearchNode(NodeKind.REGION, 1)


def island(gap, rise):
    return rise, rectangle(round(2 * gap), round(2 * gap) + 8, 0, 8)


def proposer_for(survey, goals=()):
    return Proposer(Terrain(survey), ABILITIES, goals, ())


def strains_to(target, proposer):
    return [crossing.strain for crossing in proposer.crossings_from_region(0) if crossing.target == target]


@pytest.mark.parametrize("height", [0.5, 2.0, 4.0])
def test_a_range_is_where_the_arc_comes_down_to_a_height(height):
    rises = np.linspace(-5.9, 0.95 * height, 20)
    assert range_of(parabola(height), rises) == pytest.approx(
        [jump_range(rise, height) for rise in rises], abs=0.02
    )
    assert range_of(parabola(height), np.array([height + 0.3])) == [0]


def test_a_fall_below_the_measured_arc_gains_distance_but_no_more_than_it_really_would():
    (estimate,) = range_of(parabola(), np.array([-12.0]))
    assert jump_range(-6) < estimate < jump_range(-12)


def test_strain_is_the_share_of_the_best_technique_that_is_needed():
    envelope = Envelope([parabola(0.5), parabola()])
    gaps = np.array([jump_range(0) / 2, jump_range(-3), 2 * jump_range(1), 0.0])
    rises = np.array([0.0, -3.0, 1.0, JUMP_HEIGHT + 0.5])
    assert envelope.strain(gaps, rises) == pytest.approx([0.5, 1, 2, OUT_OF_RANGE], abs=0.01)


@pytest.mark.parametrize(
    ("gap", "rise", "is_in_range"),
    [
        (1, 0, True),
        (4, 0, True),
        (6.5, 0, False),
        (6.5, -6, True),
        (1, 1.8, True),
        (1, 2.5, False),
        (5.5, 1.8, False),
    ],
)
def test_ground_is_proposed_only_if_it_is_in_range(gap, rise, is_in_range):
    strains = strains_to(ISLAND, proposer_for(survey_of(HOME, island(gap, rise))))
    assert bool(strains) == is_in_range
    assert all(strain < 1 for strain in strains[:1])
    assert strains == sorted(strains)


@pytest.mark.parametrize(
    ("point", "is_in_range"),
    [((-2, 0.5, 2), True), ((-2, 3.9, 2), True), ((-2, 4.6, 2), False), ((5, 1, 2), True), ((9, 1, 2), False)],
)
def test_a_goal_is_proposed_only_if_the_body_could_touch_it(point, is_in_range):
    proposer = proposer_for(survey_of(HOME), [Goal(7, Anchor(point), (0.5, 0.5, 0.5))])
    assert bool(strains_to(SearchNode(NodeKind.GOAL, 7), proposer)) == is_in_range


def test_the_takeoff_is_on_the_rim_that_faces_the_landing():
    proposer = proposer_for(survey_of(HOME, island(4, 0)))
    crossing = proposer.crossings_from_region(0)[0]
    sites, strains = proposer.takeoffs_for(crossing)
    takeoff = sites.points[strains.argmin()]
    assert takeoff[0] == -0.25
    assert proposer.gap_and_rise(takeoff, crossing.landing) == pytest.approx((4 - RADIUS, 0), abs=0.1)


@pytest.mark.parametrize(("travel", "is_in_range"), [(-5.0, False), (-18.0, True)])
def test_a_moving_platform_is_proposed_if_it_ever_comes_into_range(travel, is_in_range):
    survey = survey_of(HOME, island(20, 0))
    carrier = np.where(survey.feet[:, 0] > 0, 3, STILL_GROUND)
    ferry = Carrier(np.eye(3, 4), np.linspace((0, 0, 0), (travel, 0, 0), 30))
    proposer = proposer_for(replace(survey, carrier=carrier, carriers={3: ferry}))
    assert bool(strains_to(ISLAND, proposer)) == is_in_range
