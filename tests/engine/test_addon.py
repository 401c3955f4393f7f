"""Exports that say enough for a game, and the add-on that hangs from them."""

import csv
import json
import math
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.files import brush, entity, write
from helpers.godot_games import GODOT, game, needs_godot
from helpers.pages import page_data
from helpers.scenes import DATA, EAST, FLOOR, NORTH, ROOT, SOUTH, block, level_of, prism

from benchmarks.grabber import grabber_traces, scene_text
from sandbox import Controls, Simulation, load_level
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.level import read_level
from sandbox.formats.native.script import read_script
from sandbox.geometry.transform import Transform
from sandbox.level.model import Spawn

CASES = DATA / "cases"
PHYSICS = pytest.mark.parametrize("physics", ["GodotPhysics3D", "Jolt Physics"])
WALL = block(1, 0, -2, 4, 3, 2)
CLIMB = [Controls()] * 5 + [Controls(jump=True)] * 2 + [Controls()] * 60


def test_a_chain_is_split_where_its_owner_changes_and_has_its_places(cli):
    roof = block(1, 3.5, 2, 4, 4, 6)
    write("a.tscn", scene_text(level_of([WALL, block(1, 0, 2, 4, 3, 6), roof]).bodies))
    chains = json.loads(cli("edges", "a.tscn", "--json", "--chains")[1])["chains"]
    assert sorted((each["owner"], each["closed"]) for each in chains) == [
        ("B0", False),
        ("B1", False),
        ("B2", True),
    ]
    west = {c["owner"]: [p for p in c["places"] if p["hang"][0] < 0.7] for c in chains}
    assert [*west["B0"][0]["hang"], *west["B0"][0]["stand"]] == pytest.approx([0.69, 1.1, -2, 1.3, 3, -2], abs=1e-3)
    assert max(each["grip"][2] for each in west["B0"] if each["stand"]) == pytest.approx(1.7, abs=0.15)
    assert west["B1"] and not any(each["stand"] for each in west["B1"])
    for name in ("a.csv", "a.gltf"):
        cli("edges", "a.tscn", "-o", name)
    assert {row["owner"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())} == {"B0", "B1", "B2"}
    assert all(len(node["extras"]["places"]) >= 2 for node in json.loads(Path("a.gltf").read_text())["nodes"][:3])


def test_a_quake_entity_owns_all_its_brushes(cli):
    write(
        "a.map",
        entity(brush(), brush((64, 0, -32), (99, 96, 0)))
        + entity(brush((0, 0, 200), (9, 9, 209)), classname="func_wall"),
    )
    chains = json.loads(cli("edges", "a.map", "--json", "--chains")[1])["chains"]
    assert [each["owner"].partition(",")[0] for each in chains] == ["worldspawn", "func_wall"]


def test_ledges_that_the_level_holds_can_be_baked_again_but_other_scenes_are_safe(cli):
    write("project.godot", "")
    write("part.tscn", scene_text(level_of([WALL]).bodies))
    links = "".join(
        f'[ext_resource type="PackedScene" path="res://{n}.tscn" id="{n}"]\n' for n in ("part", "ledges")
    )
    nodes = "".join(f'[node name="{n}" parent="." instance=ExtResource("{n}")]\n' for n in ("part", "ledges"))
    cli("edges", "part.tscn", "-o", "ledges.tscn")
    write("a.tscn", f'[gd_scene format=3]\n{links}[node name="A" type="Node3D"]\n{nodes}')
    assert [cli("edges", "a.tscn", "-o", name)[0] for name in ("ledges.tscn", "part.tscn", "a.tscn")] == [0, 2, 2]


def test_the_addon_replaces_no_changed_file_unasked(cli, monkeypatch):
    assert "not a Godot project" in cli("addon", ".")[2]
    write("project.godot", "")
    assert "Plugins" in cli("addon", ".")[1]
    file = Path("addons/ledgelab/ledge_grabber.gd")
    ours = file.read_text()
    file.write_bytes(ours.replace("\n", "\r\n").encode())
    assert cli("addon", ".")[0] == 0
    file.write_text("mine")
    assert (cli("addon", ".")[0], file.read_text()) == (2, "mine")
    for answer, text in (("\n", "mine"), ("y\n", ours)):
        monkeypatch.setattr(sys, "stdin", type("Terminal", (), {"isatty": lambda: True, "readline": answer.lower}))
        assert (cli("addon", ".")[0], file.read_text()) == (0, text)
    file.write_text("mine")
    assert (cli("addon", "--force", ".")[0], file.read_text()) == (0, ours)


def test_force_keeps_a_copy_of_each_edit_and_of_nothing_else(cli):
    write("project.godot", "")
    cli("addon", ".")
    cli("addon", "--force", ".")
    folder = Path("addons/ledgelab")
    assert not list(folder.glob("*.bak"))
    (folder / ".installed.json").write_text("damaged")
    edits = [b"first\r\n\xe9", b"second", b""]
    for edit in edits:
        (folder / "ledge.gd").write_bytes(edit)
        assert "Your version of ledge.gd is kept as" in cli("addon", "--force", ".")[1]
    assert sorted(path.read_bytes() for path in folder.glob("*.bak")) == sorted(edits)


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ('config_version=5\n[application]\nconfig/features=PackedStringArray("4.2", "Mobile")', "Godot 4.2,"),
        ('config_version=5\n[application]\nconfig/features=PackedStringArray("C#", "4.0")', "Godot 4.0,"),
        ("config_version=4", "Godot 3 or earlier"),
        ('config_version=5\n[application]\nconfig/features=PackedStringArray("4.3")', None),
        ('config_version=5\n[application]\nconfig/features=PackedStringArray("4.10")\nconfig/version="1.0"', None),
    ],
)
def test_the_addon_refuses_a_project_for_an_older_godot(cli, settings, refused):
    write("project.godot", settings)
    status, _, error = cli("addon", "--force", ".")
    assert (status, Path("addons").exists()) == ((2, False) if refused else (0, True))
    assert refused is None or (refused in error and "4.3 or later" in error)


def falling_runs():
    """Each has a level, and the controls from the top of a jump."""
    for path in sorted([*CASES.glob("hanging/*.json"), *CASES.glob("art/*.json")]):
        case = json.loads(path.read_text())
        level, controls = (
            read_level(JsonNode(case["level"], "case")),
            read_script(JsonNode(case["script"], "case")).controls(),
        )
        if "Hanging" in case["expect"].get("states", ()) or path.stem.startswith("shimmy"):
            yield path.stem, level, list(controls)
    corners = [FLOOR, WALL, block(-3, 0, 2, 4, 3, 5)]
    for name, way, ticks in (("inner and outer corners", SOUTH, 390), ("outer corners", NORTH, 330)):
        for turn in (0, 33):
            frame, level = Transform(rotation=(0, turn, 0)), level_of(corners)
            bodies = [
                each.placed(Transform(frame.apply(each.transform.position), frame.rotation))
                for each in level.bodies
            ]
            level = replace(level, bodies=tuple(bodies), spawn=Spawn(frame.apply((0.6, 1.5, 0)), 90 + turn))
            east, along = (frame.turn((x, 0, z))[::2] for x, z in (EAST, way))
            yield f"{name}, turned {turn}", level, [Controls(east)] * 30 + [Controls(along)] * ticks + CLIMB
    bevel = prism([(1, 0), (1, 2.8), (1.2, 3), (9, 3), (9, 0)])
    yield (
        "along a bevel",
        level_of([FLOOR, bevel], (0.6, 1.5, 0)),
        [Controls(EAST)] * 30 + [Controls(SOUTH)] * 90 + CLIMB,
    )
    if (path := ROOT.parent / "shared" / "samples" / "bevelled-cubes.glb").exists():
        level = load_level(path)
        for x0, _, z0, _, top, z1 in (body.bounds() for body in level.bodies if body.bounds()[4] > 2):
            start = replace(level, spawn=Spawn((x0 - 0.35, top - 1.5, (z0 + z1) / 2), 90))
            yield f"the cube at {x0:.1f}", start, [Controls(EAST)] * 30 + [Controls(SOUTH)] * 750 + CLIMB


@needs_godot
@PHYSICS
@pytest.mark.slow
def test_the_grabber_hangs_and_ends_where_the_sandbox_does(physics, tmp_path):
    runs, ours = [], {}
    for name, level, controls in falling_runs():
        sim = Simulation(level)
        trace = [sim.step(each) for each in controls]
        first = next(n for n, line in enumerate(trace) if line.state == "Falling" and line.vv <= 0)
        rows = [[*each.move, each.jump, each.walk] for each in controls[first + 1 :]]
        runs.append({"bodies": level.bodies, "start": trace[first].position, "controls": rows, "draws": True})
        ours[name] = next(line.position for line in trace if line.state == "Hanging"), trace[-1].position
    errors = {}
    for (name, (hang, end)), trace in zip(ours.items(), grabber_traces(tmp_path / "game", runs, physics)):
        hung = next((row[:3] for row in trace if row[3] == "HANGING"), (99, 99, 99))
        errors[name] = round(math.dist(hang, hung), 3), round(math.dist(end, trace[-1][:3]), 3)
    print(errors)
    assert len(errors) >= 13
    assert max(map(max, errors.values())) < 0.05, errors


@needs_godot
@PHYSICS
def test_it_rides_its_owner_and_lets_go_when_it_must(physics, tmp_path):
    def run(*changes):
        bodies = level_of([FLOOR, WALL, block(-9, 1, -1, -8, 2, 1)]).bodies
        rows = [[0, 0, False, False]] * 30
        return {
            "bodies": bodies,
            "start": [0.6, 1.5, 0],
            "controls": rows + [[*rows[0], e] for e in changes] + rows,
        }

    runs = [
        run(*[["B1", "translate", "Vector3(0.02, 0.01, 0.03)"]] * 50),
        run(*[["B1", "rotate_y", str(math.pi / 100)]] * 50),
        run(["B1", "queue_free"]),
        run(["B1", "set_collision_layer", "0"]),
        run(["B1/Shape", "set_disabled", "true"]),
        run(["B1", "set_process_mode", "4"]),
        run(["B2", "translate", "Vector3(8.6, 0, 0)"]),
    ]
    shifted, turned, *dropped = traces = grabber_traces(tmp_path / "game", runs, physics)
    assert {trace[29][3] for trace in traces} == {shifted[-1][3], turned[-1][3]} == {"HANGING"}
    assert shifted[-1][:3] + turned[-1][:3] == pytest.approx([1.69, 1.6, 1.5, 0, 1.1, -0.69], abs=0.005)
    assert [trace[33][3] for trace in dropped] == ["FREE"] * 5


def run_in_editor(cli, tmp_path, steps):
    """Open a small game's level in Godot's editor and run these lines as the plugin. Return its folder and log."""
    folder = game("hopper").parent
    cli("addon", folder)
    write("ledgelab", f'#!/bin/sh\nexec "{sys.executable}" "{ROOT / "main.py"}" "$@"\n').chmod(0o755)
    (folder / "addons" / "ledgelab" / "driver.gd").write_text(
        '@tool\nextends "plugin.gd"\nfunc _show_page(page: String) -> void: print("opened ", page)\n'
        "func _ready():\n"
        "\tawait get_tree().create_timer(1).timeout\n"
        "\twhile EditorInterface.get_resource_filesystem().is_scanning(): await get_tree().process_frame\n"
        '\tEditorInterface.open_scene_from_path("res://level.tscn")\n'
        + "".join(f"\t{step}\n" for step in [*steps, "get_tree().quit()"])
    )
    config = folder / "addons" / "ledgelab" / "plugin.cfg"
    config.write_text(config.read_text().replace("plugin.gd", "driver.gd"))
    with open(folder / "project.godot", "a") as file:
        file.write('[editor_plugins]\nenabled=PackedStringArray("res://addons/ledgelab/plugin.cfg")\n')
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(tmp_path))
    env = {**os.environ, **homes, "GODOT": GODOT, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    words = [GODOT, "--headless", "--editor", "--path", folder]
    done = subprocess.run(words, env=env, capture_output=True, text=True, timeout=120)
    said = done.stdout + done.stderr
    assert "SCRIPT ERROR" not in said
    return folder, said


@needs_godot
@pytest.mark.skipif(os.name != "posix", reason="it uses a shell script")
@pytest.mark.slow
def test_the_editor_bakes_the_open_scene_and_warns_when_that_is_stale(cli, tmp_path):
    baking = [
        "await get_tree().create_timer(0.3).timeout",
        "bake()",
        "while _worker: await get_tree().process_frame",
        'print("stale: ", is_stale("res://level.tscn"))',
    ]
    saving = ["await get_tree().create_timer(1.2).timeout", "EditorInterface.save_scene()", "_build()"]
    folder, said = run_in_editor(cli, tmp_path, baking + baking + saving)
    assert (said.count("stale: false"), said.count("older than the level")) == (2, 1), said
    assert (folder / "level.tscn").read_text().count("level_ledges.tscn") == 1
    assert 'metadata/owner = "Shelf"' in (folder / "level_ledges.tscn").read_text()


@needs_godot
@pytest.mark.skipif(os.name != "posix", reason="it uses a shell script")
@pytest.mark.slow
def test_the_editor_bakes_again_without_losing_edits_that_are_not_yet_saved(cli, tmp_path):
    def opening(name):
        return [
            f'EditorInterface.open_scene_from_path("res://{name}")',
            "await get_tree().create_timer(0.3).timeout",
        ]

    def adding(name):
        return [
            "root = EditorInterface.get_edited_scene_root()",
            "node = Path3D.new()",
            f'node.name = "{name}"',
            'get_undo_redo().create_action("Add", UndoRedo.MERGE_DISABLE, root)',
            'get_undo_redo().add_do_method(root, "add_child", node)',
            'get_undo_redo().add_do_property(node, "owner", root)',
            "get_undo_redo().commit_action()",
        ]

    waiting = "while _worker: await get_tree().process_frame"
    steps = ["var root", "var node", "await get_tree().create_timer(0.3).timeout", "bake()", waiting]
    steps += [*opening("level_ledges.tscn"), *adding("Before"), *opening("level.tscn")]
    steps += ['EditorInterface.get_edited_scene_root().get_node("Shelf").position.x = 66', "bake()"]
    steps += ['EditorInterface.open_scene_from_path("res://level_ledges.tscn")', *adding("During"), waiting]
    steps += [*opening("level_ledges.tscn"), "EditorInterface.save_scene()", "bake()"]
    folder, said = run_in_editor(cli, tmp_path, steps)
    baked = (folder / "level_ledges.tscn").read_text()
    assert all(words in baked for words in ('name="Before"', 'name="During"', "67.5", "uid://")), said
    assert "holds baked ledges" in said
    assert not list(folder.glob("*.bak"))


@needs_godot
@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it uses a shell script")
@pytest.mark.parametrize("command", ["verify_level", "verify_game"])
def test_the_editor_goes_on_while_it_verifies_and_then_opens_the_page(cli, tmp_path, command):
    steps = ["var frames := Engine.get_process_frames()", f"await {command}()"]
    steps += ['print("frames ", Engine.get_process_frames() - frames)']
    _, said = run_in_editor(cli, tmp_path, steps)
    assert int(said.partition("frames ")[2].split()[0]) > 10
    (level,) = page_data(said.partition("opened ")[2].splitlines()[0])["levels"]
    assert level["name"] == "level.tscn"
    assert any(marker["is_reached"] for marker in level["markers"])
