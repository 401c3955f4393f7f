"""A level that is written for another program reads back with the same ledges, and plays in Godot."""

import json
import math
import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import trimesh
from helpers.godot_games import GODOT, needs_godot
from helpers.scenes import DATA, block, level_of

from sandbox import Simulation, find_ledges, load_level, save_level
from sandbox.analysis.exporting import LEVEL_SUFFIXES, export_level
from sandbox.edges.comparing import unmatched_length
from sandbox.formats.writers.quake_map import write_map
from sandbox.geometry.vec import DOWN
from sandbox.physics.body import Sphere, at_start
from sandbox.physics.world import World

ODD_NAME = 'a "b"\n/c\\ {é} -col'
SHEET = {"mesh": {"vertices": [[0, 0, 0], [0, 0, 2], [2, 0, 2], [2, 0, 0]], "faces": [[0, 1, 2, 3]]}}
# This plays level.tscn for four seconds, and prints the player's position in each frame.
TRACKER = """extends SceneTree

func _init() -> void:
    var level: Node3D = load("res://level.tscn").instantiate()
    root.add_child.call_deferred(level)
    await level.ready
    var track := []
    for frame in 240:
        if frame == 10 and "forward" in OS.get_cmdline_user_args():
            Input.action_press("move_forward")
        await physics_frame
        var foot: Vector3 = level.player.position
        track.append([foot.x, foot.y, foot.z])
    print(JSON.stringify(track))
    quit()
"""
FIELD = block(-60, -1, -60, 60, 0, 60)


def random_level(seed, with_sheet=True):
    """Return bodies of every shape and behaviour, turned and far from the origin."""
    rng = random.Random(seed)
    x0, z0 = rng.uniform(-300, 300), rng.uniform(-300, 300)

    def placed(shape, **more):
        position = [x0 + rng.uniform(-9, 9), rng.uniform(0, 3), z0 + rng.uniform(-9, 9)]
        return {**shape, "position": position, "rotation": [rng.choice([0, 12]), rng.uniform(0, 360), 0], **more}

    def box():
        return {"box": [rng.uniform(1, 4), rng.uniform(0.3, 2), rng.uniform(1, 4)]}

    bodies = [
        block(x0 - 12, -1, z0 - 12, x0 + 12, 0, z0 + 12),
        *(placed(box(), name=ODD_NAME) for _ in range(5)),
        placed({"hull": [[x, y, z] for x, y in ((0, 0), (3, 0), (3, 1)) for z in (0, 2)]}, colour="#20a040"),
        placed({"sphere": 1.2}),
        placed(box(), hazard=True),
        placed(box(), ghost=True),
        placed(box(), when="later"),
        placed(box(), crumble={"after": 1}),
        placed(box(), motion={"path": [[0, 2, 0], [3, 2, 0]], "speed": 2, "wait": 0.3, "loop": seed % 2 == 0}),
        placed(box(), motion={"keys": [[0, 0, 0, 0, 0], [1, 2, 0, 0, 0], [2.5, 0, 1, 3, 0]], "repeat_from": 1}),
    ]
    if with_sheet:
        bodies.append(placed(SHEET))
    volumes = [placed(box(), **effect) for effect in ({"water": True}, {"kill": True}, {"teleport": [x0, 0, z0]})]
    markers = [{"name": ODD_NAME, "position": [x0, 1, z0], "sets": ODD_NAME}]
    spawn = (x0 - 11.5, 0, z0 - 11.5)
    return level_of(bodies, volumes=volumes, markers=markers, spawn=spawn, player={"step_height": 0.2})


@pytest.mark.parametrize("suffix", LEVEL_SUFFIXES)
@pytest.mark.parametrize("seed", range(3))
def test_a_level_reads_back_with_the_same_ledges(suffix, seed):
    level = random_level(seed, with_sheet=suffix != ".map")
    report = export_level(level, Path(f"out{suffix}"))
    back = load_level(f"out{suffix}")
    assert report.is_same, report.check
    for kind in ("grab", "drop", "step"):
        lengths = [
            sum(ledge.length for ledge in find_ledges(one).ledges() if ledge.kind == kind) for one in (level, back)
        ]
        assert lengths[0] == pytest.approx(lengths[1], abs=0.005)
    assert back.settings == level.settings
    assert sum(body.hazard for body in back.bodies) == 1
    assert sum(isinstance(body.shape, Sphere) for body in back.bodies) == 1
    assert ((32, 160, 64) in [body.colour for body in back.bodies]) == (suffix != ".map")
    assert ("2 movers: still, as at the start." in report.losses) == (suffix != ".tscn")


@pytest.mark.parametrize(
    ("effect", "losses", "is_written"),
    [
        ({"water": True}, [], True),
        ({"water": True, "when": "flood"}, ["1 volume that appears later: left out."], False),
        ({"kill": True, "unless": "safe"}, ["1 volume that can go: always there."], True),
        ({"launch": [0, 9, 0]}, ["1 volume that Quake lacks: left out."], False),
        ({"launch": [0, 9, 0], "when": "on"}, ["1 volume that Quake lacks: left out."], False),
        ({"launch": [0, 9, 0], "unless": "off"}, ["1 volume that Quake lacks: left out."], False),
    ],
)
def test_a_map_says_what_becomes_of_each_volume(effect, losses, is_written):
    written = write_map(level_of([block(-5, -1, -5, 5, 0, 5)], volumes=[{**block(2, 0, 2, 3, 1, 3), **effect}]))
    assert written.losses == losses
    assert ("*water" in written.content or "trigger_hurt" in written.content) == is_written


@pytest.mark.parametrize("more", [{}, {"facing": 0}])
def test_a_scene_says_that_a_teleporter_turns_only_the_stand_in(more):
    teleporter = {**block(2, 0, 2, 3, 1, 3), "teleport": [-3, 0, 0], **more}
    report = export_level(level_of([block(-5, -1, -5, 5, 0, 5)], volumes=[teleporter]), Path("out.tscn"))
    assert ("1 teleporter with a facing: only the stand-in is turned." in report.losses) == bool(more)


def test_a_difference_of_a_centimetre_is_noticed():
    def ledges(top):
        return Simulation(level_of([block(0, 0, 0, 2, top, 2)])).edges

    assert unmatched_length(ledges(1), ledges(1)) == 0
    assert unmatched_length(ledges(1), ledges(1.01)) == pytest.approx(16)


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_another_library_reads_the_meshes_as_closed_and_facing_out(suffix):
    export_level(level_of([{**block(0, 0, 0, 2, 1, 3), "rotation": [10, 30, 0]}]), Path(f"out{suffix}"))
    assert trimesh.load(f"out{suffix}", force="mesh").volume == pytest.approx(6, abs=1e-4)


def test_convert_says_what_is_lost_and_keeps_what_it_replaces(cli):
    status, out, _ = cli("convert", "course", "-o", "a.obj")
    assert status == 0
    assert "4 movers: still" in out
    assert "Read back, it has the same" in out
    assert "kept" not in cli("convert", "course", "-o", "a.obj")[1]
    Path("a.obj").write_text("# mine")
    cli("convert", "course", "-o", "a.obj")
    assert Path("a.obj.bak").read_text() == "# mine"
    status, _, errors = cli("convert", "a.obj", "-o", "a.obj")
    assert (status, "not overwritten" in errors) == (2, True)
    assert ".tscn, .glb, .obj, .map" in cli("convert", "yard", "-o", "a.fbx")[2]


def test_the_export_dialog_writes_the_level(user):
    me = user()
    me.press("ctrl+e")
    me.click("export level")
    me.type("mine.glb")
    assert "Read back, it has the same" in me.work.modes.dialog.text
    assert len(load_level("mine.glb").bodies) == len(me.sim.world.bodies)


def project(engine="GodotPhysics3D"):
    Path("project.godot").write_text(f'config_version=5\n[physics]\n3d/physics_engine="{engine}"\n')


def run_godot(*words):
    result = subprocess.run(
        [GODOT, "--headless", "--path", ".", *words], capture_output=True, text=True, timeout=120
    )
    assert "ERROR" not in result.stderr, result.stderr
    return result.stdout


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize("engine", ["GodotPhysics3D", "Jolt Physics"])
@pytest.mark.parametrize(("suffix", "seed"), [(".tscn", 0), (".tscn", 1), (".glb", 2)])
def test_godot_has_the_same_floors_and_moves_the_movers_alike(engine, suffix, seed):
    level = random_level(seed)
    export_level(level, Path(f"level{suffix}"))
    project(engine)
    if suffix == ".glb":
        subprocess.run(
            [GODOT, "--headless", "--path", ".", "--import"], capture_output=True, check=True, timeout=120
        )
    rng = random.Random(seed)
    x0, _, z0, x1, _, z1 = level.bodies[0].bounds()
    places = [(rng.uniform(x0 - 1, x1 + 1), 9.0, rng.uniform(z0 - 1, z1 + 1)) for _ in range(600)]
    Path("places.json").write_text(json.dumps({"scene": f"res://level{suffix}", "places": places, "frames": 250}))
    shutil.copy(DATA / "games" / "prober" / "probe.gd", ".")
    answer = json.loads(run_godot("--fixed-fps", "60", "-s", "probe.gd").splitlines()[-1])
    assert ("Jolt" in answer["engine"]) == ("Jolt" in engine)
    world = World(at_start(level.bodies))
    for place, height in zip(places, answer["heights"], strict=True):
        hit = world.ray(place, DOWN, 100.0)
        is_faceted = suffix == ".glb" and hit and hit.piece.radius
        if not is_faceted:
            assert height == (pytest.approx(hit.point[1], abs=0.003) if hit else None)
    if suffix == ".tscn":
        scripted = [body for body in level.bodies if body.motion or body.is_conditional]
        for body, position in zip(scripted, answer["movers"], strict=True):
            pose = body.motion.pose(body.transform, 250 / 60, None) if body.motion else body.transform
            assert math.dist(position, pose.position) < 0.07


@needs_godot
@pytest.mark.slow
def test_the_scene_plays_as_it_is_with_its_key_its_door_and_its_stairs(cli):
    door = {
        **block(5, 0, -1, 5.3, 4, 1),
        "motion": {"path": [[0, 4, 0]], "speed": 8, "start": "held", "when": "key"},
    }
    walls = [block(5, 0, 1, 5.3, 4, 9), block(5, 0, -9, 5.3, 4, -1)]
    stairs = [block(7 + step / 2, 0, -1, 11, (step + 1) / 4, 1) for step in range(4)]
    markers = [
        {"name": "key", "position": [-2, 0.5, 1], "sets": "key"},
        {"name": "finish", "position": [10, 1.5, 0]},
    ]
    level = level_of([block(-3, -1, -2, 11, 0, 2), door, *walls, *stairs], markers=markers, character="platformer")
    save_level(replace(level, name="doorway"), "doorway.json")
    project()
    assert cli("convert", "doorway.json", "-o", "level.tscn")[0] == 0
    status, out, _ = cli("verify", "level.tscn")
    assert (status, "2 of 2 markers verified" in out) == (0, True), out


@needs_godot
@pytest.mark.slow
def test_a_switch_that_makes_a_bridge_solid_is_pressed_on_the_way_to_the_finish(cli):
    bodies = [
        block(-3, -1, -4, 3, 0, 4),
        {**block(3, -1, -1, 19, 0, 1), "when": "bridge"},
        block(19, -1, -2, 23, 0, 2),
    ]
    volumes = [{**block(-2.5, 0, 2.5, -1.5, 0.3, 3.5), "sets": "bridge"}]
    markers = [{"name": "finish", "position": [21, 0.5, 0]}]
    save_level(level_of(bodies, volumes=volumes, markers=markers, character="platformer"), "bridge.json")
    project()
    assert cli("convert", "bridge.json", "-o", "level.tscn")[0] == 0
    status, out, _ = cli("verify", "level.tscn")
    assert (status, "1 of 1 marker" in out) == (0, True), out


def track_of_the_stand_in(level, *words):
    """Return the stand-in's position in each frame. With the word "forward", it runs from the tenth frame on."""
    export_level(level, Path("level.tscn"))
    project()
    Path("track.gd").write_text(TRACKER)
    return json.loads(run_godot("--fixed-fps", "60", "-s", "track.gd", "--", *words).splitlines()[-1])


@needs_godot
@pytest.mark.slow
def test_the_stand_in_keeps_the_horizontal_speed_of_a_launch_until_it_lands():
    pad = {**block(-0.5, 0, -0.5, 0.5, 0.2, 0.5), "launch": [6, 21, -2]}
    track = track_of_the_stand_in(level_of([FIELD], volumes=[pad], character="platformer"))
    flight = [foot for foot in track if foot[1] > 0.5]
    seconds = (len(flight) - 1) / 60
    assert seconds > 0.5
    assert (flight[-1][0] - flight[0][0]) / seconds == pytest.approx(6, abs=0.01)
    assert (flight[-1][2] - flight[0][2]) / seconds == pytest.approx(-2, abs=0.01)
    assert track[-1] == pytest.approx(track[-10], abs=0.001)


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize(("more", "direction"), [({}, (1, 0)), ({"facing": 0}, (0, 1)), ({"facing": 270}, (-1, 0))])
def test_a_teleporter_turns_the_stand_in_to_its_facing(more, direction):
    teleporter = {**block(-1, 0, -1, 1, 2, 1), "teleport": [0, 0, 10], **more}
    x, _, z = track_of_the_stand_in(level_of([FIELD], volumes=[teleporter], facing=90), "forward")[-1]
    distance = math.hypot(x, z - 10)
    assert (x / distance, (z - 10) / distance) == pytest.approx(direction, abs=0.01)
