"""The survey's batched answers, against those of the controller."""

import random

import numpy as np
import pytest
from helpers.files import write
from helpers.scenes import block, level_of, random_bodies

from sandbox import Simulation, load_level, reach
from sandbox.analysis.reach.actions.known_walks import KnownWalks
from sandbox.analysis.reach.survey.footing import are_walkable, footings
from sandbox.analysis.reach.survey.places import still_kcc
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import DOWN
from sandbox.kcc.support import find_support


def hills(seed, side=24, spacing=0.25):
    """A mesh of many small triangles, with slopes that are gentle and slopes that are too steep."""
    phase = random.Random(seed).uniform(0, 6)
    lines = []
    for row, column in np.ndindex(side + 1, side + 1):
        x = spacing * row - 3
        z = spacing * column - 3
        lines.append(f"v {x} {0.12 * x * np.sin(2 * x + phase) * np.cos(z):.5f} {z}")
    for row, column in np.ndindex(side, side):
        first = row * (side + 1) + column + 1
        lines += [f"f {first} {first + 1} {first + side + 2}", f"f {first} {first + side + 2} {first + side + 1}"]
    return load_level(write("hills.obj", "\n".join(lines)))


def ground_points(sim, seed):
    rng = random.Random(seed)
    hits = (sim.world.ray((rng.uniform(-3, 3), 20, rng.uniform(-3, 3)), DOWN, 40) for _ in range(150))
    return np.array([hit.point for hit in hits if hit])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make_level", [hills, lambda seed: level_of(random_bodies(seed))], ids=["mesh", "solids"])
def test_what_plainly_stands_and_walks_does_so_for_the_controller(make_level, seed):
    sim = Simulation(make_level(seed))
    kcc = still_kcc(sim)
    points = ground_points(sim, seed)
    heights, stands, _ = footings(sim.world, sim.settings, points)
    points[:, 1] = heights
    feet = points[stands]
    assert len(feet) > 10
    for foot in map(tuple, feet.tolist()):
        assert kcc.space.fits(foot, 1e-6)
        assert find_support(kcc.space, sim.settings, foot).kind == "floor"
    ends = feet[np.linalg.norm(feet[:, None] - feet, axis=2).argsort(axis=1)[:, 1]]
    walkable = are_walkable(sim.world, sim.settings, feet, ends)
    assert walkable.any()
    for start, end in zip(feet[walkable].tolist(), ends[walkable].tolist()):
        assert walks_to(kcc, tuple(start), tuple(end))


def test_a_mesh_of_small_triangles_is_surveyed_all_over():
    reach_map = reach(hills(0), 0.05)
    assert max(region.area for region in reach_map.regions) == pytest.approx(36, abs=3)


@pytest.mark.parametrize("seed", range(3))
def test_known_walks_do_not_lead_across_a_gap(seed):
    kcc = still_kcc(Simulation(level_of([block(-6, -1, -2, 0, 0, 2), block(2, -1, -2, 6, 0, 2)])))
    walks = KnownWalks()
    places = [-5.0, -4.0, -2.5, -1.0, 3.0, 4.5]
    random.Random(seed).shuffle(places)
    for x in places:
        assert walks.leads_to(kcc, (x, 0.0, 0.0), (-3.0, 0.0, 0.0)) == (x < 0)
        assert walks.leads_to(kcc, (x, 0.0, 0.0), (5.0, 0.0, 0.0)) == (x > 0)
