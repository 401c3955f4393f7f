"""Regions, places and paths, on surveys that are drawn by hand."""

import math
import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers.exploring import rectangle, survey_of

from sandbox.analysis.explore.seam import Anchor, Carrier
from sandbox.analysis.explore.terrain import NO_PLACE, Terrain


def place_at(terrain, x, z, height=0.0):
    """Return the place in a column."""
    return terrain.place_of(Anchor(((x + 0.5) * terrain.cell, height, (z + 0.5) * terrain.cell)))


def column_of(terrain, place):
    x, _, z = terrain.feet[place] / terrain.cell
    return math.floor(x), math.floor(z)


def flood(columns, start):
    reached = {start}
    while True:
        beside = {(x + dx, z + dz) for x, z in reached for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        if beside & columns <= reached:
            return reached
        reached |= beside & columns


@pytest.mark.parametrize("seed", range(5))
def test_regions_and_paths_keep_to_the_ground_of_a_random_maze(seed):
    rng = random.Random(seed)
    columns = {column for column in sorted(rectangle(-8, 8, -8, 8)) if rng.random() < 0.65}
    terrain = Terrain(survey_of((0.0, columns)))
    for start in rng.sample(sorted(columns), 10):
        first = place_at(terrain, *start)
        region = np.flatnonzero(terrain.region == terrain.region[first]).tolist()
        assert {column_of(terrain, place) for place in region} == flood(columns, start)
        last = rng.choice(region)
        path = terrain.path(first, last)
        assert (path[0], path[-1]) == (first, last)
        for (x0, z0), (x1, z1) in pairwise(column_of(terrain, place) for place in path):
            assert max(abs(x1 - x0), abs(z1 - z0)) == 1
            assert {(x0, z1), (x1, z0)} <= columns  # It cuts no corner.


def test_a_foot_is_on_its_own_storey_or_on_none():
    terrain = Terrain(survey_of((3.0, rectangle(0, 2, 0, 4)), (0.0, rectangle(0, 4, 0, 4))))
    upper = place_at(terrain, 1, 1, 3.1)
    lower = place_at(terrain, 1, 1, 0.1)
    assert terrain.feet[[upper, lower], 1].tolist() == [3, 0]
    assert terrain.headroom()[[upper, lower, place_at(terrain, 3, 1)]].tolist() == [math.inf, 3, math.inf]
    assert place_at(terrain, 1, 1, 1.5) == NO_PLACE
    assert place_at(terrain, 9, 1) == NO_PLACE


def test_depth_is_counted_from_the_rim_and_inward_adds_to_it():
    terrain = Terrain(survey_of((0.0, rectangle(0, 9, 0, 9))))
    assert [terrain.depth[place_at(terrain, x, 4)] for x in range(9)] == [0, 1, 2, 3, 3, 3, 2, 1, 0]
    assert column_of(terrain, terrain.inward(place_at(terrain, 0, 4), 2)) == (2, 4)
    assert column_of(terrain, terrain.inward(place_at(terrain, 0, 0), 1)) == (1, 1)


def test_a_straight_walk_ends_after_its_length_or_at_the_rim():
    terrain = Terrain(survey_of((0.0, rectangle(0, 10, 0, 10) | rectangle(11, 20, 0, 10))))
    start = place_at(terrain, 1, 1)
    assert column_of(terrain, terrain.straight_on(start, (0.6, 0, 0.8), 2.5)) == (4, 5)
    assert column_of(terrain, terrain.straight_on(start, (1, 0, 0), 8.0)) == (9, 1)


def test_a_path_keeps_off_the_rim_and_goes_round_a_snag():
    terrain = Terrain(survey_of((0.0, rectangle(0, 30, 0, 14))))
    start = place_at(terrain, 0, 0)
    end = place_at(terrain, 29, 0)
    path = terrain.path(start, end)
    assert terrain.depth[path[1:-1]].min() > 0
    snag = terrain.anchor(path[len(path) // 2]).point
    terrain.note_snag(snag)
    assert np.linalg.norm(terrain.feet[terrain.path(start, end)] - snag, axis=1).min() > 1.0


def test_a_place_on_a_platform_is_known_wherever_the_platform_has_gone():
    survey = survey_of((2.0, rectangle(4, 8, 0, 4)))
    quarter_turn = np.array([[0, 0, 1, -1], [0, 1, 0, -2], [-1, 0, 0, 3]], float)
    carriers = {5: Carrier(quarter_turn, np.zeros((1, 3)))}
    terrain = Terrain(replace(survey, carrier=np.full(16, 5), carriers=carriers))
    moved = [replace(terrain.anchor(place), point=(50.0, 9.0, 0.0)) for place in range(16)]
    assert [terrain.place_of(anchor) for anchor in moved] == list(range(16))
