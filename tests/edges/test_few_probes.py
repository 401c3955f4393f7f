"""A probe that is taken one at a time has the bits that it has in a batch."""

import math
import random

import numpy as np
import pytest
from helpers.scenes import level_of, random_bodies

from sandbox import EdgeIndex, Settings, World
from sandbox.edges import few_probes, probes
from sandbox.edges.initial import edge_arrays, initial_edges
from sandbox.geometry.intervals import Spans

SHEET = {"mesh": {"vertices": [[-3, 0, -3], [3, 1, -2], [0, 2, 3], [4, 0.5, 3]], "faces": [[0, 2, 1], [1, 2, 3]]}}


def world_of(seed):
    return World(level_of([*random_bodies(seed, spheres=False), SHEET]).bodies)


def rows(hits):
    return sorted(row for spans, slots in hits for row in zip(*(each.tolist() for each in (*spans, slots))))


@pytest.mark.parametrize("seed", range(6))
def test_paths(seed):
    batched, focused, rng, hits = world_of(seed), world_of(seed), random.Random(seed), 0
    focused.broadphase.focus((-20, -20, -20, 20, 20, 20))
    edges = edge_arrays(
        batched.store, initial_edges(batched.store, batched.store.slots(), Settings().walkable_y)[1]
    )
    for at in range(len(edges.side)):
        spans = Spans(np.array([at]), np.array([rng.choice((0.0, edges.length[at] / 3))]), edges.length[[at]])
        path = [(0.0, 0.0), (rng.choice((0.25, 0.31, 1.0)), rng.choice((0.0, 0.25))), (np.array([0.5]), -1.9)]
        expected = rows(probes.path_hits(batched, edges, spans, path))
        assert sorted(few_probes.few_path_hits(focused, edges, spans, path)) == expected
        hits += len(expected)
    assert hits > 50


@pytest.mark.parametrize("seed", range(6))
def test_capsules(seed):
    batched, focused, rng, hits = world_of(seed), world_of(seed), random.Random(seed), 0
    focused.broadphase.focus((-20, -20, -20, 20, 20, 20))
    for _ in range(150):
        foot, turn, rise = (
            [rng.uniform(-4, 4), rng.uniform(-2, 2), rng.uniform(-4, 4)],
            rng.uniform(0, 7),
            rng.random(),
        )
        way = np.array([math.sin(turn), rise - 0.5, math.cos(turn)]) / math.hypot(1, rise - 0.5)
        if rng.random() < 0.5:  # On the grid, a capsule grazes faces and meets corners exactly.
            foot, way = [round(each * 4) / 4 for each in foot], rng.choice(([1.0, 0, 0], [0, 0, -1.0]))
        size = rng.choice(((0.25, 1.75), (0.3, 1.8), (0.5, 1.0)))
        line = np.array([foot]), np.array([way]), np.array([rng.uniform(0.1, 3)]), size
        expected = rows(probes.capsule_hits(batched, *line))
        assert sorted(few_probes.few_capsule_hits(focused, *line)) == expected
        hits += len(expected)
    assert hits > 50


def test_a_hairline_bevel_gives_one_ledge_after_an_edit_too():
    profile = ((0, 0), (1.0005, 0), (1.0005, 2.9998), (1, 3), (0, 3))
    (body,) = level_of([{"hull": [[x, y, z] for x, y in profile for z in (0, 2)]}]).bodies
    index = EdgeIndex(world := World([body]), Settings())
    world.change([body.shifted((0.5, 0, 0))])
    assert index.ledges() == EdgeIndex(World(world.bodies.values()), Settings()).ledges()
    assert sum(each.length for each in index.ledges()) == pytest.approx(6, abs=0.01)
