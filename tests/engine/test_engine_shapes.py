"""What `--engine` reads, against what Godot's two physics engines really hold."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers.godot_games import change, needs_godot, with_script
from helpers.godot_shapes import DROP_HEIGHT, ENGINES, SHAPES, copy_case, heights_in_godot, write_shapes
from helpers.scenes import DATA

from sandbox import Simulation, load_level
from sandbox.engine.project import Project
from sandbox.engine.reading import EngineReader, quiet, scene_dump
from sandbox.engine.shapes import Shapes, matrix_of
from sandbox.engine.sides import bare_sheets, overturned_sheets

EXPECTED = json.loads((DATA / "godot-cases" / "expected.json").read_text())
GODOT_PHYSICS, JOLT = ENGINES
DOWN = (0, -1, 0)
DEPTH = 16


def in_godot(test):
    return needs_godot(pytest.mark.slow(test))


def read(scene):
    return load_level(scene, engine=EngineReader())


def floors_of(level, columns):
    space = Simulation(level).player.kcc.space
    hits = [space.ray((x, DROP_HEIGHT, z), DOWN, DEPTH) for x, z in columns]
    return [hit.point[1] if hit else None for hit in hits]


def doubted_bodies(scene):
    dump = scene_dump(Project.of(scene, None), "", quiet)
    shapes = Shapes(dump["shapes"])
    paths = set()
    for node in dump["nodes"]:
        for shape_id, place, _ in node["shapes"][:1]:
            if shapes.read(shape_id, matrix_of(place), is_solid=True).doubt:
                paths.add(node["path"])
    return paths


def count_of(level, prefix):
    return sum(body.source.startswith(f"node {prefix}") for body in level.bodies)


@in_godot
@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "floors" in case])
def test_the_floors_of_the_cases(name):
    floors = EXPECTED[name]["floors"]
    heights = floors_of(read(copy_case(name)), [(x, z) for x, z, _ in floors])
    assert heights == pytest.approx([y for _, _, y in floors], abs=0.05)


@in_godot
def test_godot_physics_scales_in_its_own_way_and_what_it_does_not_support_is_named():
    level = read(copy_case("shapes-jolt", GODOT_PHYSICS))
    columns = [(203.3, 0), (220, 0), (120.3, 0.1), (140.3, 0.1), (300.3, 0.1)]
    assert floors_of(level, columns) == pytest.approx([1, 2.5, None, 1, 1], abs=0.05)
    for name, cause in [("CsgMirror", "inside out"), ("SphereSquashed", "uneven"), ("HeightHole", "hole")]:
        assert any(name in warning and cause in warning for warning in level.warnings)


@in_godot
@pytest.mark.parametrize("engine", ENGINES)
def test_a_real_character_stands_where_ours_does_unless_we_doubt_the_shape(engine):
    scene = copy_case("shapes-jolt", engine)
    drops = write_shapes(scene, seed=2, kinds=[*SHAPES, "csg"], count=150)
    real_heights = heights_in_godot(scene, [point for _, point in drops])
    level = read(scene)
    space = Simulation(replace(level, settings=replace(level.settings, radius=0.4))).player.kcc.space
    doubted = doubted_bodies(scene) if engine == GODOT_PHYSICS else set()
    wrong = []
    for number, (kind, point) in enumerate(drops):
        fall = space.cast(point, DOWN, DEPTH)
        height = None if fall is None else DROP_HEIGHT - fall
        if f"B{number}" not in doubted and height != pytest.approx(real_heights[number], abs=0.1):
            wrong.append((number, kind, height, real_heights[number]))
    assert wrong == []
    assert len(doubted) < len(drops) / 2


CROWDS = {
    "cells": """
	var grid := GridMap.new()
	grid.name = "Many"
	grid.cell_octant_size = 64
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	grid.mesh_library.set_item_mesh(0, BoxMesh.new())
	grid.mesh_library.set_item_shapes(0, [BoxMesh.new().create_trimesh_shape(), Transform3D()])
	grid.rotation = Vector3(0.1, 0.7, 0)
	grid.position = Vector3(900, 20, -700)
	add_child(grid)
	for i in 5000:
		grid.set_cell_item(Vector3i(i % 100, 0, i / 100), 0)
""",
    "areas": """
	var shape := SphereShape3D.new()
	for i in 2500:
		var area := Area3D.new()
		area.monitoring = false
		area.position = Vector3(i % 50, 0, i / 50) * 2
		area.shape_owner_add_shape(area.create_shape_owner(area), shape)
		add_child(area)
	for i in 60:
		var box := CSGBox3D.new()
		box.name = "Many%d" % i
		box.use_collision = true
		box.position = Vector3(i * 1000, 5, i)
		add_child(box)
""",
    "heap": """
	var holder := Node3D.new()
	holder.name = "Many"
	holder.set_meta("shape", BoxShape3D.new())
	add_child(holder)
	for i in 2300:
		var body := PhysicsServer3D.body_create()
		PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
		var place := Transform3D(Basis(), Vector3(0, 9, 0))
		PhysicsServer3D.body_add_shape(body, holder.get_meta("shape").get_rid(), place)
		PhysicsServer3D.body_attach_object_instance_id(body, holder.get_instance_id())
		PhysicsServer3D.body_set_space(body, get_world_3d().space)
""",
}


@in_godot
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("crowd", "count"), [("cells", 5000), ("areas", 60), ("heap", 2300)])
def test_nothing_vanishes_in_a_crowd(engine, crowd, count):
    scene = with_script(copy_case("ray-feet", engine), f"func _ready():{CROWDS[crowd]}")
    assert count_of(read(scene), "Many") == count


@in_godot
@pytest.mark.parametrize("engine", ENGINES)
def test_physics_on_its_own_thread_is_read_whole_and_left_whole(engine):
    scene = copy_case("wide-gridmap", engine, is_threaded=True)
    crate = '[node name="Crate" type="RigidBody3D" parent="."]\nposition = Vector3(41, 0.5, 41)\n'
    crate += '[node name="Shape" type="CollisionShape3D" parent="Crate"]\nshape = SubResource("crate")\n'
    change(scene, '[node name="Level"', '[sub_resource type="BoxShape3D" id="crate"]\n[node name="Level"')
    scene.write_text(f"{scene.read_text()}\n{crate}")
    level = read(scene)
    assert sum(body.bounds()[0] > 15.9 for body in level.bodies) == 64 * 64 + 1
    assert count_of(level, "Crate") == 1  # It would have fallen had the cells not been put back.


@in_godot
@pytest.mark.parametrize(
    "call", ["$Player.add_collision_exception_with($Step)", "$Step.add_collision_exception_with($Player)"]
)
def test_a_body_with_a_collision_exception_is_not_solid(call):
    level = read(with_script(copy_case("ray-feet"), f"func _ready():\n\t{call}"))
    assert floors_of(level, [(3, 3), (7, 1)]) == pytest.approx([0, None])


@in_godot
def test_a_sheet_that_can_be_jumped_through_is_named():
    scene = copy_case("shapes-jolt")
    change(scene, "1, 20, 0, 0)", "1, 20, 3, 0)")
    (warning,) = (warning for warning in read(scene).warnings if "jump up through" in warning)
    assert ": node Up/Shape: " in warning


@in_godot
def test_only_the_world_of_the_player_is_read():
    scene = copy_case("subviewport")
    boxes = (
        '[node name="Inside" type="CSGBox3D" parent="View"]\nuse_collision = true\nposition = Vector3(20, 0, 0)\n'
    )
    boxes += (
        '[node name="Outside" type="CSGBox3D" parent="."]\nuse_collision = true\nposition = Vector3(30, 0, 0)\n'
    )
    scene.write_text(f"{scene.read_text()}\n{boxes}")
    assert floors_of(read(scene), [(3, 3), (7, 1), (20, 0), (30, 0)]) == pytest.approx([0, 1, 0.5, None])


@in_godot
@pytest.mark.parametrize(("name", "is_threaded"), [("subviewport", False), ("ray-feet", True)])
def test_a_game_in_a_subviewport_or_on_a_thread_is_learnt_and_verified(cli, name, is_threaded):
    scene = copy_case(name, JOLT, is_threaded)
    status, _, errors = cli("learn", scene)
    assert status == 0, errors
    status, report, errors = cli("verify", scene, "--json")
    assert status == 0, errors
    assert [marker["verified"] for marker in json.loads(report)["markers"]] == [True]


def square(y, x=0.0, looks_up=True):
    corners = np.array([(x, y, 0), (x, y, 1), (x + 1, y, 1), (x + 1, y, 0)], float)
    triangles = corners[[(0, 1, 2), (0, 2, 3)],]
    return triangles if looks_up else triangles[:, ::-1]


def test_a_flipped_tile_is_bare_but_a_ceiling_is_not():
    triangles = np.vstack([square(0), square(0, x=1, looks_up=False), square(3, looks_up=False)])
    assert [sorted(sheet) for sheet in overturned_sheets(triangles)] == [[2, 3], [4, 5]]
    assert [sorted(sheet) for sheet in bare_sheets(triangles)] == [[2, 3]]


def test_the_underside_of_a_solid_is_no_sheet():
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 0, 1), (0, 5, 0)], float)
    assert overturned_sheets(corners[[(0, 1, 2), (1, 0, 3), (2, 1, 3), (0, 2, 3)],]) == []
