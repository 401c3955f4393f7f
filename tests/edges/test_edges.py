"""Initial edges, both rules, chains, and keeping all that current through edits."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import brute
from helpers.scenes import FLOOR, block, level_of, prism, random_bodies, sample

from sandbox import EdgeIndex, Settings, World, find_ledges, load_level
from sandbox.edges import footholds
from sandbox.edges.chains import neighbour
from sandbox.edges.model import Removal
from sandbox.edges.probes import path_hits
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import around, touching
from sandbox.physics.body import Box


def index_of(bodies, rule="solid", **player):
    return find_ledges(level_of(bodies, player=player), rule)


def length(index, body=None):
    return sum(ledge.length for ledge in index.ledges() if body in (None, ledge.body))


@pytest.mark.parametrize("seed", range(12))
def test_solid_rule_agrees_with_sampling_the_hook(seed):
    bodies = random_bodies(seed, spread=2.5)
    solids = [brute.Solid(body) for body in bodies]
    index = index_of(bodies)
    ledges = index.ledges()
    edges = [edge for solid in solids for edge in solid.edges()]
    assert len(edges) == sum(1 for _ in index)
    for a, b, normal in edges:
        points = a + np.linspace(0.013, 0.987, 40)[:, None] * (b - a)
        free = brute.hook_clearance(solids, points, brute.outward(a, b, normal)) > 6e-4
        # A free point is on a ledge, or is on a stub within the hook's size of one.
        assert (brute.distances(points[free], ledges).min(axis=1, initial=9) <= 0.0101).all()
    for ledge in ledges:
        a = np.array(ledge.a)
        b = np.array(ledge.b)
        points = a + np.linspace(0.01, 0.99, 25)[:, None] * (b - a)
        assert (brute.hook_clearance(solids, points, brute.outward(a, b, np.array(ledge.normal))) > 0).all()
        assert any(np.allclose(ledge.normal, normal) for _, _, normal in edges)
        twins = [other for other in ledges if np.allclose(other.normal, ledge.normal)]
        assert ((brute.distances(points, twins) < 1e-9).sum(axis=1) == 1).all()


@pytest.mark.parametrize("seed", range(6))
def test_classic_rule_agrees_with_sampling_the_lines(seed):
    bodies = random_bodies(seed, count=25, spread=2)
    edges = [(n, *edge) for n, body in enumerate(bodies) for edge in brute.Solid(body).edges()]
    ledges = index_of(bodies, "classic").ledges()
    for number, a, b, _ in edges:
        along = (b - a) / np.linalg.norm(b - a)
        shares = np.linspace(0.0131, 0.9873, 30)
        places = shares * np.linalg.norm(b - a)
        kept = np.ones(30, bool)
        for other, c, d, _ in edges:
            if other != number and max(np.linalg.norm(np.cross(p - a, along)) for p in (c, d)) <= 0.001:
                low, high = sorted(((c - a) @ along, (d - a) @ along))
                kept &= (places < low) | (places > high)
        body_ledges = [ledge for ledge in ledges if ledge.body == number]
        on_ledge = np.zeros(30, bool)
        if body_ledges:
            on_ledge = brute.distances(a + places[:, None] * along, body_ledges).min(axis=1) < 1e-9
        assert (on_ledge == kept).all()


@pytest.mark.parametrize("rule", ["solid", "classic"])
@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_edits_equals_a_rebuild(seed, rule):
    rng = random.Random(seed)
    spare = list(level_of(random_bodies(seed + 100, count=30)).bodies)
    world = World(level_of([FLOOR, *random_bodies(seed, spread=3)]).bodies)
    index = EdgeIndex(world, Settings(), rule)
    for number in range(25):
        body = rng.choice(list(world.bodies.values()))
        put, remove = rng.choice(
            [
                ([body.shifted((rng.randint(-2, 2), rng.choice([0, 0.25]), rng.randint(-1, 1)))], []),
                ([body.shifted((rng.gauss(0, 0.3), rng.gauss(0, 0.3), rng.gauss(0, 0.3)))], []),
                ([replace(body, transform=Transform(body.transform.position, (0, rng.uniform(0, 90), 20)))], []),
                ([replace(body, shape=Box((2, 0.5, 3)))], []),
                ([replace(spare[number], id=100 + number)], []),
                ([], [body.id]),
            ]
        )
        index.update(world.change(put, remove))
        if number % 10 == 9:
            index.configure(Settings(radius=rng.uniform(0.2, 0.5), max_slope=rng.choice([30, 50])), rule)
        shuffled = rng.sample(list(world.bodies.values()), len(world.bodies))
        assert list(index) == list(EdgeIndex(World(shuffled), index.settings, rule))


@pytest.mark.parametrize("seed", range(6))
def test_an_update_that_is_spread_out_is_exact_whatever_is_edited_meanwhile(seed):
    rng = random.Random(seed)
    world = World(level_of([FLOOR, *random_bodies(seed, spread=3)]).bodies)
    index = EdgeIndex(world, Settings(), isolated=True)
    spare = list(level_of(random_bodies(seed + 100, count=40)).bodies)
    interrupted = 0
    for number in range(40):
        body = rng.choice(list(world.bodies.values()))
        shifted = body.shifted((rng.randint(-1, 1), rng.choice([0, 0.25]), rng.gauss(0, 0.3)))
        world.change(*rng.choice([([shifted], [])] * 3 + [([replace(spare[number], id=100 + number)], [body.id])]))
        interrupted += index.pipeline.updating
        for _ in range(rng.randrange(8)):
            index.step()
        if number % 10 == 9:
            fresh = EdgeIndex(World(world.bodies.values()), Settings())
            for box in (around([rng.uniform(-4, 4) for _ in range(3)], 0.5) for _ in range(20)):
                assert index.known_near(box) in (None, fresh.near(box))
            assert list(index) == list(fresh)
            assert not index.behind
    assert interrupted > 5


def test_much_ground_beside_the_ledges_takes_more_steps_and_gives_the_same_ledges(monkeypatch):
    def update():
        world = World(level_of([FLOOR, block(0, 0, 0, 2, 0.1, 2)]).bodies)
        index = EdgeIndex(world, Settings(), isolated=True)
        world.change([world.bodies[1].shifted((0.5, 0, 0))])
        steps = 0
        while index.step():
            steps += 1
        return steps, index.ledges()

    steps, ledges = update()
    monkeypatch.setattr(footholds, "_PATCHES_IN_A_STEP", 1)
    more_steps, same_ledges = update()
    assert more_steps >= steps + 8  # Each side of the block has a patch, which is clipped and then exposed.
    assert same_ledges == ledges


@pytest.mark.parametrize("seed", range(4))
def test_ledges_far_from_an_edit_are_known_to_the_bit_before_the_update(seed):
    rng = random.Random(seed)
    world = World(level_of([FLOOR, *random_bodies(seed, count=30, spread=9)]).bodies)
    index = EdgeIndex(world, Settings(), isolated=True)
    known = 0
    for _ in range(12):
        body = rng.choice(list(world.bodies.values())[1:])
        world.change([body.shifted((rng.gauss(0, 1), rng.choice([0, 0.25]), rng.gauss(0, 1)))])
        for _ in range(rng.randrange(5)):
            index.step()
        fresh = EdgeIndex(World(world.bodies.values()), Settings())
        for ledge in rng.sample(fresh.ledges(), 20):
            box = around(rng.choice((ledge.a, ledge.b)), 0.4)
            answer = index.known_near(box)
            assert answer in (None, fresh.near(box))
            known += bool(answer)
        if rng.random() < 0.7:
            index.update()
    assert known > 20


@pytest.mark.parametrize("rule", ["solid", "classic"])
@pytest.mark.parametrize("seed", range(3))
def test_ledges_at_an_edit_are_known_to_the_bit_while_the_index_stays_behind(seed, rule):
    rng = random.Random(seed)
    world = World(level_of(random_bodies(seed)).bodies)
    index = EdgeIndex(world, Settings(), rule, isolated=True)
    known = 0
    for _ in range(25):
        body = rng.choice(list(world.bodies.values()))
        world.change([body.shifted((rng.choice([0.25, rng.gauss(0, 0.5)]), rng.choice([0, 0.25, -0.25]), 0))])
        fresh = EdgeIndex(World(world.bodies.values()), Settings(), rule)
        ledge = rng.choice(fresh.near(body.bounds()) or fresh.ledges())
        box = around(ledge.a, 0.4)
        answer = index.known_near(box)
        assert answer in (None, fresh.near(box))
        assert index.behind
        known += bool(answer)
    assert known > 10


def test_a_long_drag_takes_no_more_memory_while_an_update_waits():
    world = World(level_of([FLOOR, block(0, 0, 0, 1, 1, 1)]).bodies)
    index = EdgeIndex(world, Settings(), isolated=True)
    rows = set()
    for number in range(50):
        world.change([world.bodies[1].shifted((0.01, 0, 0))])
        if number == 0:
            index.step()
        rows.add(world.store.rows[1].corners)
    assert index.pipeline.updating
    assert len(rows) <= 3


@pytest.mark.parametrize("values", [{}, {"hand_height": 0.3, "height": 3}, {"step_height": 1.5, "hand_height": 1}])
def test_edits_reach_every_kind_that_they_bear_on(values):
    rng = random.Random(1)
    settings = Settings(**values)
    world = World(level_of([block(-2, -0.1, -2, 0, 0, 2), block(0, 0, 0, 0.3, 0.1, 0.3)]).bodies)
    index = EdgeIndex(world, settings)
    small = world.bodies[1]
    for _ in range(60):
        index.update(world.change([small.shifted((rng.uniform(-0.5, 0.8), rng.uniform(-2.2, 3), 0))]))
        assert list(index) == list(EdgeIndex(World(world.bodies.values()), settings))


def test_the_broadphase_finds_exactly_the_touching_pairs_through_any_edits():
    rng = random.Random(0)
    world = World(level_of(random_bodies(0, count=80, spread=30)).bodies)
    for number in range(60):
        body = rng.choice(list(world.bodies.values()))
        moved = replace(body.shifted((rng.gauss(0, 9), 0, rng.gauss(0, 9))), id=rng.choice([body.id, number]))
        world.change([moved], rng.sample(list(world.bodies), number % 3 // 2))
        points = [(rng.uniform(-30, 30), 0, rng.uniform(-30, 30)) for _ in range(rng.choice([1, 40]))]
        boxes = [around(point, rng.choice([0.5, 3, 20])) for point in points]
        pairs = {
            pair
            for row, slots in world.broadphase.pairs(np.array(boxes))
            for pair in zip(row, world.store.body[slots])
        }
        every = [piece for key in sorted(world.pieces) for piece in world.pieces[key]]
        for at, box in enumerate(boxes):
            expected = [piece for piece in every if touching(piece.bounds, box)]
            assert expected == world.near(box)
            assert sorted(body for row, body in pairs if row == at) == [piece.body.id for piece in expected]


def test_an_edit_leaves_far_edges_alone():
    world = World(level_of([FLOOR, block(0, 0, 0, 1, 1, 1), block(20, 0, 0, 21, 1, 1)]).bodies)
    index = EdgeIndex(world, Settings())
    before = index.ledges()
    index.update(world.change([world.bodies[1].shifted((1, 0, 0))]))
    assert [new.body for new, old in zip(index.ledges(), before) if new is not old] == [1] * 4


@pytest.mark.parametrize(
    ("others", "classic", "hooked", "reason"),
    [
        ([block(2, 0, 0, 4, 1, 2)], 6, 6, Removal.CONTINUES.value),
        ([block(2, 0, 0, 4, 3, 2)], 8, 6, Removal.COVERED.value),
        ([block(1, 0, 0.5, 3, 1, 1.5)], 8, 7, Removal.CONTINUES.value),
        ([block(-1, 0, -1, 3, 2, 3)], 8, 0, Removal.COVERED.value),
        ([block(2.005, 0, 0, 4, 1, 2)], 8, 6, Removal.CONTINUES.value),
        ([block(2.02, 0, 0, 4, 1, 2)], 8, 8, None),
        ([block(2, 0, 0, 4, 0.995, 2)], 8, 6, Removal.CONTINUES.value),
        ([block(2, 0, 0, 4, 0.98, 2)], 8, 8, None),
    ],
)
def test_what_fools_the_classic_rule(others, classic, hooked, reason):
    bodies = [block(0, 0, 0, 2, 1, 2), *others]
    assert length(index_of(bodies, "classic"), 0) == pytest.approx(classic)
    index = index_of(bodies)
    assert length(index, 0) == pytest.approx(hooked)
    cuts = {(cut.reason, cut.body) for clipped in index if clipped.edge.body == 0 for cut in clipped.removed}
    assert cuts == ({(reason, 1)} if reason else set())


def test_a_3_4_5_ramp_is_walkable_however_it_is_turned_and_a_steeper_one_is_not():
    for turn in (0, 17, 133):
        assert sum(1 for _ in index_of([{**prism([(0, 0), (4, 0), (4, 3)]), "rotation": [0, turn, 0]}])) == 4
    assert not list(index_of([prism([(0, 0), (4, 0), (4, 3.001)])]))


@pytest.mark.parametrize(("height", "slope"), [(3, 36.87), (6, 60)])
def test_a_ridge_is_no_ledge(height, slope):
    index = index_of([prism([(-4, 0), (4, 0), (0, height)], 0, 2)], max_slope=slope)
    assert length(index) == pytest.approx(4 + 4 * math.hypot(4, height))


def test_a_sphere_cuts_an_exact_range():
    index = index_of([block(0, 0, 0, 4, 1, 4), {"sphere": 0.5, "position": [2, 1.31, 0]}])
    assert length(index) == pytest.approx(16 - 0.8, abs=1e-12)


def test_a_ledge_that_two_bodies_give_is_kept_once():
    assert length(index_of([block(0, 0, 0, 2, 1, 2)] * 3)) == pytest.approx(8)
    assert length(index_of([block(0, 0, 0, 3, 1, 2), block(1, 0, 0, 4, 1, 2)])) == pytest.approx(12)


@pytest.mark.parametrize("lean", [0.3, 2, 9])
def test_a_slanting_seam_leaves_no_stub(lean):
    def slab(corners):
        return {"hull": [[x, y, z] for x, z in corners for y in (0, 3)]}

    index = index_of([slab([(-5, 0), (0, 0), (lean, 2), (-5, 2)]), slab([(0, 0), (15, 0), (15, 2), (lean, 2)])])
    assert all(max(map(abs, ledge.normal)) == pytest.approx(1) for ledge in index.ledges())
    assert length(index) == pytest.approx(44)
    assert [chain.closed for chain in index.chains()] == [True]


def test_chains_run_round_a_hole_and_round_the_outside():
    tiles = [block(x, 0, z, x + 2, 1, z + 2) for x in (0, 2, 4) for z in (0, 2, 4) if (x, z) != (2, 2)]
    chains = index_of(tiles).chains()
    assert [(round(chain.length, 9), chain.closed) for chain in chains] == [
        (24, True),
        (8, True),
    ]
    assert all(chain.points()[0] == chain.points()[-1] for chain in chains)


@pytest.mark.parametrize(
    ("name", "bodies", "initial"), [("lqdm11.map", 424, 1691), ("lqdm2.map", 582, 2184), ("lqdm3.map", 2166, 8149)]
)
def test_real_maps_have_the_published_counts(name, bodies, initial):
    level = load_level(sample(name))
    assert (len(level.bodies), sum(1 for _ in find_ledges(level))) == (bodies, initial)


def test_the_lower_id_keeps_a_ledge_that_two_bodies_give():
    index = index_of([block(0, 0, 0, 3, 1, 2), block(1, 0, 0, 4, 1, 2)])
    assert (length(index, 0), length(index, 1)) == pytest.approx((8, 4))


def test_a_stub_is_looked_at_again_when_its_neighbour_is_cut_short_far_away():
    def slab(*corners):
        return {"hull": [[x, y, z] for x, z in corners for y in (0, 1)]}

    # The seam's stub is 0.5 m long. A pin cuts the ledge beside it, so only the west ledge is by its first point.
    pin = block(0.1, 0, 0.0095, 0.12, 2, 1)
    post = block(-1, 0, -1, 1, 2, -0.3)
    level = level_of([slab((0, 0), (100, 0), (100, -2)), slab((0, 0), (100, -2), (0, -2)), pin, post])
    world = World(level.bodies[:3])
    index = EdgeIndex(world, Settings())
    counts = []
    for change in ({}, {"put": level.bodies[3:]}, {"remove": [3]}):
        index.update(world.change(**change))
        assert list(index) == list(EdgeIndex(World(world.bodies.values()), Settings()))
        counts.append(sum(cut.cause is Removal.STUB for clipped in index for cut in clipped.removed))
    assert counts[0] == counts[2] > counts[1]


def test_the_hook_and_the_fingers_clear_the_steepest_walkable_face():
    index = index_of([prism([(0, 0), (2, 3), (2, 0)], 0, 2)], max_slope=60)
    assert [ledge.kind for ledge in index.ledges() if ledge.a[1] == ledge.b[1] == 0] == ["grab"]


@pytest.mark.parametrize("slope", [10, 36.87, 60])
@pytest.mark.parametrize("over", [-0.01, 0.01])
def test_there_is_a_ledge_wherever_the_next_face_is_too_steep_by_however_little(slope, over):
    fall = 2 * math.tan(math.radians(slope + over))
    index = index_of([prism([(-2, 0), (0, 0), (2, -fall), (-2, -fall)])], max_slope=slope)
    assert any(ledge.a[0] == ledge.b[0] == 0 for ledge in index.ledges()) == (over > 0)


def test_of_two_ledges_that_follow_one_the_straighter_is_taken():
    def ledge_from(start, bodies):
        return next(ledge for ledge in index_of(bodies).ledges() if ledge.a == start)

    first = ledge_from((0, 1, 1), [block(0, 0, 0, 1, 1, 1)])
    turning = ledge_from((1, 1, 1), [block(0, 0, 0, 1, 1, 1)])
    straight = ledge_from((1, 1, 1), [FLOOR, block(1, 0, 0, 2, 1, 1)])
    assert neighbour(first, [turning, straight], True) is straight


def test_what_changed_is_told_to_each_reader():
    world = World(level_of([block(0, 0, 0, 1, 1, 1), block(20, 0, 0, 21, 1, 1)]).bodies)
    index = EdgeIndex(world, Settings())
    revisions = []
    for number in (0, 1):
        revisions.append(index.revision)
        index.update(world.change([world.bodies[number].shifted((1, 0, 0))]))
    told = [
        {key[0] for key in index.pipeline.changed_since(revision)}
        for revision in (*revisions, index.revision, revisions[0])
    ]
    assert told == [{0, 1}, {1}, set(), {0, 1}]


def test_a_hairline_bevel_gives_one_ledge_after_an_edit_too():
    profile = ((0, 0), (1.0005, 0), (1.0005, 2.9998), (1, 3), (0, 3))
    (body,) = level_of([{"hull": [[x, y, z] for x, y in profile for z in (0, 2)]}]).bodies
    world = World([body])
    index = EdgeIndex(world, Settings())
    world.change([body.shifted((0.5, 0, 0))])
    assert index.ledges() == EdgeIndex(World(world.bodies.values()), Settings()).ledges()
    assert length(index) == pytest.approx(6, abs=0.01)


def test_no_step_of_a_large_update_probes_more_than_a_batch_of_edges(monkeypatch):
    world = World([])
    index = EdgeIndex(world, Settings())
    world.change(
        level_of([block(x, 0, z, x + 1, 1, z + 1) for x in range(0, 39, 3) for z in range(0, 39, 3)]).bodies
    )
    probed = []

    def counting_path_hits(world, edges, spans, path):
        probed[-1] += spans.size
        return path_hits(world, edges, spans, path)

    monkeypatch.setattr("sandbox.edges.solid.path_hits", counting_path_hits)
    monkeypatch.setattr("sandbox.edges.kinds.path_hits", counting_path_hits)
    while index.behind:
        probed.append(0)
        index.step()
    assert len(index.ledges()) == 4 * 13 * 13
    assert 0 < max(probed) <= 256
