"""Hulls, transforms, intervals, triangulation and the plane solvers."""

import itertools
import math
import random

import numpy as np
import pytest

from sandbox.geometry.hull import convex_hull
from sandbox.geometry.intervals import Spans, subtract
from sandbox.geometry.polygons import area_vector, triangulate
from sandbox.geometry.polyhedron import DegenerateError, from_planes
from sandbox.geometry.solver import nearest_2d, nearest_3d
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import dot, norm, unit


def cloud(rng, count):
    return [tuple(rng.uniform(-1, 1) for _ in range(3)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_a_hull_holds_its_points_closes_and_is_the_solid_behind_its_planes(seed):
    rng = random.Random(seed)
    points = cloud(rng, 30) if seed % 2 else [tuple(rng.randint(0, 3) for _ in range(3)) for _ in range(30)]
    hull = convex_hull(points)
    assert all(dot(plane[:3], point) <= plane[3] + 1e-9 for plane in hull.planes for point in points)
    assert len(hull.vertices) - sum(map(len, hull.faces)) / 2 + len(hull.faces) == 2
    carved = from_planes(hull.planes).vertices
    assert all(min(math.dist(a, b) for b in carved) < 1e-6 for a in hull.vertices)


def test_a_turned_cube_has_six_faces_and_flat_points_have_no_hull():
    turn = Transform((1e4, 0, 0), (10, 20, 30))
    assert len(convex_hull([turn.apply(p) for p in itertools.product((0, 0.5, 1), repeat=3)]).faces) == 6
    with pytest.raises(DegenerateError):
        convex_hull([turn.apply((x, 0, z)) for x in range(3) for z in range(3)])


def test_rotation_is_about_z_then_x_then_y():
    assert Transform(rotation=(0, 90, 0)).apply((0, 0, 1)) == (1, 0, 0)
    assert Transform(rotation=(90, 90, 90)).apply((1, 0, 0)) == (1, 0, 0)
    turn = Transform((1, 2, 3), (15, 25, 35))
    assert turn.invert(turn.apply((4, 5, 6))) == pytest.approx((4, 5, 6))


def test_intervals():
    assert subtract((0, 10), [(4, 6), (-1, 1), (5, 7), (7.0005, 8)], 0.001) == [(1, 4), (8, 10)]
    inside, outside = Spans.whole(np.array([10.0])).split(Spans(*map(np.array, ([0], [0.0005], [3.0]))), 0.001)
    assert (list(zip(*inside)), list(zip(*outside))) == ([(0, 0, 3)], [(0, 3, 10)])


@pytest.mark.parametrize("count", [15, 40], ids=["few enough for a loop", "enough for arrays"])
@pytest.mark.parametrize("seed", range(5))
def test_ranges_are_subtracted_in_bulk_as_they_are_one_by_one(seed, count):
    rng = random.Random(seed)
    cuts = [(rng.randrange(9), *sorted(rng.choices(range(-2, 13), k=2))) for _ in range(count)]
    left = Spans.whole(np.full(9, 10.0)).without(Spans(*map(np.array, zip(*cuts))), 1)
    assert list(zip(*left)) == [
        (row, *span)
        for row in range(9)
        for span in subtract((0, 10), [(low, high) for owner, low, high in cuts if owner == row], 1)
    ]


def test_a_concave_face_is_cut_into_triangles_of_the_same_area():
    comb = [(x, y, 0) for x, y in [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (1, 1), (1, 3), (0, 3)]]
    for start in range(len(comb)):
        ring = comb[start:] + comb[:start]
        areas = [area_vector([ring[i] for i in triangle])[2] / 2 for triangle in triangulate(ring, (0, 0, 1))]
        assert min(areas) > 0
        assert sum(areas) == pytest.approx(9)


@pytest.mark.parametrize("seed", range(10))
def test_the_solvers_find_the_nearest_allowed_point(seed):
    rng = random.Random(seed)
    samples = np.array(cloud(rng, 20_000))
    planes = [(*unit(normal), -rng.uniform(0, 0.3)) for normal in cloud(rng, 6)]
    lines = [(x / math.hypot(x, y), y / math.hypot(x, y), least) for x, y, _, least in planes]
    target = tuple(2 * value for value in unit(cloud(rng, 1)[0]))
    for size, rows, nearest in ((3, planes, nearest_3d(target, planes)), (2, lines, nearest_2d(target[:2], lines))):
        rows = np.array(rows)
        allowed = samples[(samples[:, :size] @ rows[:, :size].T >= rows[:, size]).all(axis=1), :size]
        assert (rows[:, :size] @ nearest >= rows[:, size] - 1e-9).all()
        assert math.dist(nearest, target[:size]) <= min(map(norm, allowed - target[:size])) + 1e-9
