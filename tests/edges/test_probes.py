"""The batched probes, against plain geometry that is sampled."""

import numpy as np
import pytest
from helpers import brute
from helpers.scenes import level_of, random_bodies

from sandbox import Settings, World
from sandbox.edges.initial import edge_arrays, initial_edges
from sandbox.edges.probes import Hits, capsule_hits, path_hits
from sandbox.geometry.intervals import Spans


def distance_to_box(points, box):
    local = (points - box["position"]) @ brute.rotation(box["rotation"])
    return np.linalg.norm(np.maximum(np.abs(local) - np.array(box["box"]) / 2, 0), axis=-1)


def sorted_rows(chunks):
    hits = Hits.joined(list(chunks))
    return sorted((*row, slot) for row, slot in zip(hits.spans.rows(), hits.slots.tolist()))


@pytest.mark.parametrize("seed", range(4))
def test_a_sliding_capsule_touches_a_turned_box_exactly_at_the_ends_of_its_range(seed):
    rng = np.random.default_rng(seed)
    box = {"box": rng.uniform(1, 3, 3).tolist(), "position": [0, 1, 0], "rotation": rng.uniform(0, 90, 3).tolist()}
    settings = Settings()
    directions = rng.normal(size=(60, 3))
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    feet = rng.uniform(-2, 2, (60, 3)) - 5 * directions
    axis = np.linspace(settings.radius, settings.height - settings.radius, 300)[:, None] * brute.UP

    def clearance(line, distance):
        return distance_to_box(feet[line] + distance * directions[line] + axis, box).min() - settings.radius

    world = World(level_of([box]).bodies)
    rows = sorted_rows(capsule_hits(world, feet, directions, np.full(60, 10.0), settings))
    for line, start, end, _ in rows:
        assert clearance(line, start) == pytest.approx(0, abs=1e-4)
        assert clearance(line, end) == pytest.approx(0, abs=1e-4)
        assert clearance(line, start - 0.02) > clearance(line, (start + end) / 2) < clearance(line, end + 0.02)
    missed = set(range(60)) - {line for line, _, _, _ in rows}
    for line in missed:
        assert min(clearance(line, distance) for distance in np.linspace(0, 10, 40)) > -1e-4
    assert 10 < len(missed) < 50


@pytest.mark.parametrize("seed", range(3))
def test_a_path_has_the_same_bits_alone_as_in_a_batch(seed):
    world = World(level_of(random_bodies(seed)).bodies)
    _, sides = initial_edges(world.store, world.store.slots(), Settings().walkable_y)
    edges = edge_arrays(world.store, sides)
    spans = Spans.whole(edges.length)
    path = [(0.3, 0.25), (0.5, -1.9)]
    alone = []
    for edge in range(spans.size):
        rows = sorted_rows(path_hits(world, edges, spans.take(np.array([edge])), path))
        alone += [(edge, start, end, slot) for _, start, end, slot in rows]
    assert alone == sorted_rows(path_hits(world, edges, spans, path))
    assert len(alone) > 10
