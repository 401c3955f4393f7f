"""OBJ and glTF, and mesh bodies among edges and characters."""

import contextlib
import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pygame
import pytest
from helpers.files import CUBE, CUBE_FACES, embedded, gltf, obj, write
from helpers.scenes import EAST, FLOOR, SOUTH, block, hold, level_of, prism, sample, sim_of, states

from sandbox import Edit, InputError, Simulation, World, find_ledges, load_level
from sandbox.app.work_queue import URGENT_BUDGET, WorkQueue
from sandbox.formats.gltf.container import pack
from sandbox.geometry.vec import advance, around, nearest_on_segment, unit
from sandbox.level.model import Spawn
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.obstacle import Obstacle
from sandbox.view.figure import hand_places

ELL = [(0, 0), (0, 4), (2, 4), (2, 2), (4, 2), (4, 0)]  # anticlockwise from above


def length(level, rule="solid"):
    return sum(ledge.length for ledge in find_ledges(level, rule).ledges())


def mesh(vertices, faces, **more):
    return {"mesh": {"vertices": [list(v) for v in vertices], "faces": [list(f) for f in faces]}, **more}


def sheet(count, height=lambda x, z: 0):
    vertices = [(x, height(x, z), z) for x in range(count + 1) for z in range(count + 1)]
    cells = [x * (count + 1) + z for x in range(count) for z in range(count)]
    return vertices, [f for a in cells for f in ((a, a + 1, a + count + 2), (a, a + count + 2, a + count + 1))]


def tower(height):
    """A closed concave shell."""
    vertices = [(x, y, z) for y in (height, 0) for x, z in ELL]
    walls = [(i, i + 6, (i + 1) % 6 + 6, (i + 1) % 6) for i in range(6)]
    return vertices, [range(6), range(11, 5, -1), *walls]


def test_coplanar_triangles_merge_and_a_closed_convex_shell_is_one_solid():
    flat, cube = level_of([mesh(*sheet(5)), mesh(CUBE, CUBE_FACES)]).bodies
    assert [len(part.vertices) for part in flat.shape.parts] == [4]
    assert [len(part.faces) for part in cube.shape.parts] == [6]


def test_a_concave_face_has_ledges_only_round_its_rim():
    level = load_level(write("a.obj", obj([(x, 0, z) for x, z in ELL], [range(6)])))
    assert length(level) == pytest.approx(16, abs=0.03)
    assert len(find_ledges(level).chains()) == 1


def test_rolling_ground_has_no_ledge_or_snag_at_its_seams():
    sim = sim_of([mesh(*sheet(8, lambda x, z: 0.2 * ((x * 3 + z * 5) % 3) / 2))], spawn=(0.5, 0.3, 0.7))
    assert sim.edges.ledges()
    rims = ({0}, {8})
    for ledge in sim.edges.ledges():
        assert {ledge.a[0], ledge.b[0]} in rims or {ledge.a[2], ledge.b[2]} in rims
    hold(sim, 30)
    trace = hold(sim, 400, (0.8, 0.6), walk=True)
    assert all(line.grounded for line in trace)
    assert trace[-1].position[0] == pytest.approx(7.85)


def test_a_sheet_collides_on_both_sides_and_is_walkable_on_its_front():
    vertices, faces = sheet(2, lambda x, z: 2)
    assert length(level_of([mesh(vertices, [face[::-1] for face in faces])])) == 0
    sim = sim_of([FLOOR, mesh(vertices, faces)], spawn=(1, 0, 1))
    assert max(line.position[1] for line in hold(sim, 40, jump=True)) == pytest.approx(0.2)


@pytest.mark.parametrize("pillar", [mesh(*tower(5)), block(0, 0, 0, 2, 5, 4)])
def test_a_platform_sunk_into_a_pillar_has_no_ledge_inside_it(pillar):
    platform = mesh([(-2 + 3 * x, 2 + y / 2, 1 + 2 * z) for x, y, z in CUBE], CUBE_FACES)
    ledges = [ledge for ledge in find_ledges(level_of([pillar, platform])).ledges() if ledge.body == 1]
    assert sum(ledge.length for ledge in ledges) == pytest.approx(6)


def test_hanging_from_a_concave_mesh_and_being_pushed_out_of_it():
    sim = sim_of([FLOOR, mesh(*tower(2.6))], spawn=(-0.4, 0, 1))
    trace = hold(sim, 70, EAST, jump=True) + hold(sim, 420, SOUTH) + hold(sim, 5) + hold(sim, 50, jump=True)
    assert {"Hanging", "Shimmying", "Climbing"} <= set(states(trace))
    assert trace[-1].position[1] >= 2.6
    buried = sim_of([FLOOR, mesh(*tower(9))], spawn=(0.8, 2, 3))
    assert buried.player.position[0] == pytest.approx(-0.3)


def test_an_object_moves_as_one():
    sim = sim_of([mesh(*tower(1))], spawn=(1, 1, 1))
    sim.apply(Edit((sim.world.bodies[0].shifted((1, 0, 0)),)))
    assert sim.player.position == (2, 1, 1)
    assert sim.world.bounds() == (1, 0, 0, 5, 1, 4)


def test_obj_as_exporters_write_it():
    text = "mtllib gone.mtl\n" + obj(CUBE, CUBE_FACES, "first one")
    text += "o second\nusemtl gone\nv 0 3 0 1 0 0\nv 0 3 1\nv 1 3 \\\n 1\n"
    text += "vt 0 0\nvn 0 1 0\ns off\nf -3/1/1 -2//1 -1/1 # a\n"
    level = load_level(write("a.OBJ", text.replace("\n", "\r\n")))
    assert [(body.name, body.source) for body in level.bodies] == [("first one", "line 2"), ("second", "line 17")]
    assert level.bodies[1].bounds() == (0, 3, 0, 1, 3, 1)
    assert not level.warnings


def test_scale_and_up_and_the_hint_about_units():
    write("a.obj", obj([(2000 * x, 1000 * y, 100 * z) for x, y, z in CUBE], CUBE_FACES))
    assert "--scale 0.01" in load_level("a.obj").warnings[0]
    level = load_level("a.obj", scale=0.01, up="z")
    assert level.bodies[0].bounds() == (0, 0, -10, 20, 1, 0)
    assert not level.warnings


@pytest.mark.parametrize("container", ["glb", "embedded", "beside"])
def test_instanced_nested_and_mirrored_nodes(container):
    nodes = [
        {"children": [1, 2], "translation": [10, 0, 0], "rotation": [0, 0.5**0.5, 0, 0.5**0.5]},
        {"mesh": 0, "name": "long", "scale": [2, 1, 1]},
        {"mesh": 0, "name": "mirrored", "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 0, 1]},
    ]
    document, data = gltf(nodes)
    write("my data.bin", data)
    text = embedded(document, data, "my%20data.bin" if container == "beside" else None)
    level = load_level(write("a.glb", pack(document, data)) if container == "glb" else write("a.gltf", text))
    assert [(body.source, body.bounds()) for body in level.bodies] == [
        ("node long", (10, 0, -2, 11, 1, 0)),
        ("node mirrored", (10, 5, 0, 11, 6, 1)),
    ]
    assert {ledge.a[1] for ledge in find_ledges(level).ledges()} == {1, 6}


@pytest.mark.parametrize("mode, indices", [(5, [0, 1, 4, 2, 3]), (6, [0, 1, 2, 3, 4])])
def test_strips_and_fans(mode, indices):
    house = [(0, 0, 0), (0, 0, 4), (3, 0, 4), (6, 0, 0), (3, 0, -4)]
    level = load_level(write("a.glb", pack(*gltf(vertices=house, indices=indices, mode=mode))))
    assert length(level) == pytest.approx(22)


@pytest.mark.parametrize("uri", ["../data.bin", "%2e%2e/data.bin", "link.bin", "{}/data.bin", "file:{}/data.bin"])
def test_a_gltf_reads_nothing_outside_its_folder(tmp_path, uri):
    document, data = gltf()
    (tmp_path / "level").mkdir()
    write("data.bin", data)
    link = tmp_path / "level" / "link.bin"
    with contextlib.suppress(OSError):
        link.symlink_to(tmp_path / "data.bin")
    if uri == link.name and not link.is_symlink():  # Windows asks for a privilege, and Wine quietly makes none.
        pytest.skip("this system makes no symbolic links")
    with pytest.raises(InputError, match=r"buffers\[0\].uri: .* outside the level's own folder"):
        load_level(write("level/a.gltf", embedded(document, data, uri.format(tmp_path))))


def test_a_node_that_is_its_own_ancestor():
    document, data = gltf([{"children": [1]}, {"mesh": 0, "children": [0]}])
    with pytest.raises(InputError, match="own ancestor"):
        load_level(write("a.glb", pack({**document, "scenes": [{"nodes": [0]}]}, data)))


@pytest.mark.parametrize("name", ["nav_test.obj", "platform-large.glb"])
@pytest.mark.slow
def test_real_meshes_pass_a_check(cli, name):
    assert cli("check", sample(name), "--ticks", 3000)[0] == 0


def test_under_the_classic_rule_a_meshs_polygons_are_neighbours():
    assert length(level_of([mesh([(x, 0, z) for x, z in ELL], [range(6)])]), "classic") == pytest.approx(16)


def rough(seed, count, cell, **more):
    rng = random.Random(seed)
    vertices, faces = sheet(
        count, lambda x, z: 1.6 * math.sin(x / 2.5 + seed) * math.cos(z / 3) + rng.uniform(0, 0.3)
    )
    return mesh([[cell * value for value in vertex] for vertex in vertices], faces, **more)


@pytest.mark.parametrize("rule", ["solid", "classic"])
@pytest.mark.parametrize("seed, cell", [(0, 1), (1, 0.2), (2, 0.02), (3, 0.007)])
def test_a_mesh_that_is_kept_as_arrays_has_the_ledges_of_its_pieces(monkeypatch, seed, cell, rule):
    level = level_of([rough(seed, 12, cell, rotation=[5, 20, 0]), block(0, 0, 0, 3 * cell, cell, 3 * cell)])
    index = find_ledges(level, rule)
    assert sum(1 for _ in index.borders()) < index.initial_count or cell < 0.01
    monkeypatch.setattr("sandbox.physics.piece.LARGE_MESH", 10**9)
    plain = find_ledges(level, rule).ledges()
    assert plain
    assert [(e.edge.key, e.why) for e in index.ledges()] == [(e.edge.key, e.why) for e in plain]
    assert [e.end for e in index.ledges()] == pytest.approx([e.end for e in plain], abs=1e-5)


def test_edits_of_and_near_a_large_mesh_equal_a_rebuild():
    rng = random.Random(0)
    sim = sim_of([rough(0, 12, 1), rough(1, 8, 0.2), block(3, 0, 3, 5, 1, 5)])
    for _ in range(12):
        body = sim.world.bodies[rng.randrange(3)].shifted([rng.uniform(-1, 1) for _ in range(3)])
        turned = body.transform.turned_about((0, 0, 0), (rng.choice([0, 10]), 0, 0))
        sim.apply(Edit((replace(body, transform=turned),)))
        assert sim.edges.ledges() == find_ledges(sim.level()).ledges()


@pytest.mark.parametrize("seed", range(3))
def test_a_fine_mesh_is_met_where_its_pieces_are(seed):
    world = World(level_of([rough(seed, 24, 0.05)]).bodies)
    rng = random.Random(seed)
    quick = CapsuleQueries(world, 0.3, 1.8)
    for _ in range(60):
        foot = (rng.uniform(-0.3, 1.5), 0.3, rng.uniform(-0.3, 1.5))
        direction = unit((rng.gauss(0, 0.5), -1, rng.gauss(0, 0.5)))
        obstacles = [Obstacle.of(piece, (0.3, 1.8)) for piece in world.near(around(foot, 1.2))]
        distances = [obstacle.cast(foot, direction, 0.6) for obstacle in obstacles]
        first = min((distance for distance in distances if distance is not None), default=None)
        assert quick.cast(foot, direction, 0.6) == pytest.approx(first, abs=1e-6)
        near = advance(foot, direction, (first or 0) - 0.02)
        contacts = [obstacle.contact(near, 0.1) for obstacle in obstacles]
        gaps = [contact.gap for contact in contacts if contact]
        assert [contact.gap for contact in quick.contacts(near, 0.1)[:1]] == pytest.approx(
            sorted(gaps)[:1], abs=1e-6
        )
        assert quick.ray(foot, direction, 1) == world.ray(foot, direction, 1)


@pytest.mark.parametrize("spacing", [0.05, 0.2])
def test_queries_among_many_triangles_do_not_depend_on_those_before_them(spacing):
    sim = sim_of([rough(1, 24, spacing)])
    rng = random.Random(1)
    used = CapsuleQueries(sim.world, 0.3, 1.8)
    asked = [(0.6, 0.0, 0.6)]
    for number in range(300):
        if number % 100 == 99:
            sim.apply(Edit((sim.world.bodies[0].shifted((0.01, -0.02, 0.0)),)))
        foot = rng.choice(asked[-6:])
        if rng.random() < 0.6:
            foot = tuple(value + rng.uniform(-0.02, 0.02) for value in foot)
        asked.append(foot)
        within = rng.choice([0.0, 0.02, 0.1])
        fresh = CapsuleQueries(sim.world, 0.3, 1.8)
        expected = [contact.gap for contact in fresh.contacts(foot, within)]
        assert [contact.gap for contact in used.contacts(foot, within)] == expected
        above = (foot[0], foot[1] + 0.2, foot[2])
        assert used.cast(above, (0, -1, 0), 0.5) == fresh.cast(above, (0, -1, 0), 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_the_gap_to_a_triangle_is_that_to_its_nearest_point(seed):
    rng = random.Random(seed)
    corners = [[rng.uniform(-0.3, 0.3) for _ in range(3)] for _ in range(3)]
    (piece,) = World(level_of([mesh(corners, [(0, 1, 2)])]).bodies).near(around((0, 0, 0), 1))
    shares = [(a / 80, b / 80, 1 - (a + b) / 80) for a in range(81) for b in range(81 - a)]
    points = np.array(shares) @ np.array(corners)
    for _ in range(60):
        x, y, z = (rng.uniform(-0.8, 0.8) for _ in range(3))
        on_axis = np.column_stack(np.broadcast_arrays(x, points[:, 1].clip(y + 0.3, y + 1.5), z))
        distance = np.linalg.norm(points - on_axis, axis=1).min()
        if distance > 0.05:
            assert Obstacle.of(piece, (0.3, 1.8)).contact((x, y, z), 5).gap == pytest.approx(
                distance - 0.3, abs=0.005
            )


def test_a_point_in_line_with_a_shells_corners_is_inside_or_outside():
    world = World(level_of([mesh(*tower(2))]).bodies)
    inside = {(x, z) for x in range(-1, 10) for z in range(-1, 10) if world.shell_around((x / 2, 1, z / 2))}
    assert {(1, 1), (4, 2), (2, 4), (2, 2), (6, 2)} <= inside
    assert not inside & {(5, 5), (-1, 4), (9, 2), (6, 6)}
    assert not any(world.shell_around((x, y, x)) for x in (1, 2) for y in (-1, 3))


def test_every_bevelled_cube_is_hung_from_shimmied_round_and_climbed():
    sim = Simulation(load_level(sample("bevelled-cubes.glb")))
    cubes = [body for body in sim.world.bodies.values() if body.bounds()[4] > 2]
    assert len(cubes) == 3
    assert {ledge.kind for ledge in sim.edges.ledges()} == {"grab"}
    for cube in cubes:
        x0, _, z0, _, top, z1 = cube.bounds()
        sim.apply(Edit(place=Spawn((x0 - 0.35, top - 1.5, (z0 + z1) / 2), 90)))
        assert hold(sim, 30, EAST)[-1].state == "Hanging"
        for hand in hand_places(sim.player, sim.player.position):
            assert min(math.dist(hand, nearest_on_segment(hand, e.a, e.b)) for e in sim.edges.ledges()) < 1e-6
        facings = {round(line.facing / 90) % 4 for line in hold(sim, 750, SOUTH) if line.state == "Shimmying"}
        last = (hold(sim, 5) + hold(sim, 2, jump=True) + hold(sim, 60))[-1]
        assert facings == {0, 1, 2, 3}
        assert last.grounded
        assert last.position[1] == pytest.approx(top, abs=0.02)


@pytest.mark.parametrize("bevel", [0.05, 0.25])
def test_a_bevelled_edge_is_mantled(bevel):
    sim = sim_of([FLOOR, prism([(1, 0), (1, 1.6 - bevel), (1 + bevel, 1.6), (9, 1.6), (9, 0)])], spawn=(0.6, 0, 0))
    trace = hold(sim, 2, jump=True) + hold(sim, 90, EAST)
    assert "Climbing" in states(trace)
    assert trace[-1].position[1] == pytest.approx(1.6)


def test_heavy_ledges_ride_along_in_a_drag_and_are_exact_when_it_rests(user):
    me = user(level_of([FLOOR, rough(0, 10, 0.3, position=[1, 1, 0])]))
    readings = itertools.count()
    me.window.queue = WorkQueue(lambda: next(readings) * URGENT_BUDGET / 3)  # A frame has room for three steps.
    me.press("p", "2")
    with me.pressing((2, 1, 1)):
        for z in (1.5, 2, 2.5):
            me.move((2, 1, z))
        assert me.work.scene.lagging
        for _ in range(300):
            me.wait(int(me.work.scene.lagging))
        assert not me.work.scene.lagging
        me.move((2, 1, 3))
    me.settle()
    kept = pygame.surfarray.array3d(me.screen.subsurface(me.work.panes.main.camera.rect))
    fresh = type(me.work.scene)(me.sim, me.work.shown.edges)
    fresh.grid, fresh.selected = me.work.scene.grid, me.work.scene.selected
    me.work.panes.adopt(fresh)
    me.settle()
    drawn = pygame.surfarray.array3d(me.screen.subsurface(me.work.panes.main.camera.rect))
    assert (kept != drawn).any(axis=2).sum() < 50
