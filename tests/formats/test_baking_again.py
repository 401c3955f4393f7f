"""Baking again, and any other output that lands on a file, loses nothing that the user made."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pygame
import pytest
from helpers.files import write
from helpers.godot_games import GODOT, change, needs_godot
from helpers.scenes import DATA

from sandbox.formats.godot.syntax import parse_sections

BAKE = Path("ledges.tscn")
RELEASED = DATA / "released" / "064d7f6"
BOXES = {"A": 0, "B": 10, "C": 20}
LAMP = '[node name="Lamp" type="OmniLight3D" parent="{}"]\nlight_energy = 7.25\n'


def write_level(boxes, turn=0.0):
    """Write a level with a box for each name, at that name's x."""
    text = '[gd_scene format=3]\n[sub_resource type="BoxShape3D" id="box"]\nsize = Vector3(3.1, 3.3, 2.7)\n'
    text += f'[node name="Level" type="Node3D"]\nrotation = Vector3(0, {turn}, 0)\n'
    for name, x in boxes.items():
        text += f'[node name="{name}" type="StaticBody3D" parent="."]\nposition = Vector3({x}, 0, 0)\n'
        text += f'[node name="Shape" type="CollisionShape3D" parent="{name}"]\nshape = SubResource("box")\n'
    write("level.tscn", text)


@pytest.fixture
def bake(cli):
    def run(boxes=BOXES, turn=0.0):
        write_level(boxes, turn)
        status, out, err = cli("edges", "level.tscn", "--axes", "godot", "-o", BAKE)
        assert status == 0, err
        return out + err

    write("project.godot", "config_version=5\n")
    return run


def append(text):
    BAKE.write_text(f"{BAKE.read_text()}\n{text}")


def nodes():
    sections = parse_sections(BAKE.read_text(), "bake")
    return {section.heading["name"]: section for section in sections if section.tag == "node"}


def chain_names():
    """Return the name of each owner's chain."""
    chains = [node for node in nodes().values() if "metadata/grips" in node.values]
    names = {chain.values["metadata/owner"]: chain.heading["name"] for chain in chains}
    assert len(names) == len(chains)
    return names


def copies():
    return [path.read_text() for path in sorted(Path().rglob("*.bak"))]


def delete_chain(name):
    BAKE.write_text(re.sub(rf'\[node name="{name}"[^\n]*\n(?:[^\n]+\n)*', "", BAKE.read_text()))


def test_an_untouched_bake_follows_the_level_and_leaves_no_copy(bake):
    bake()
    first = BAKE.read_text()
    assert "Kept" not in bake()
    assert BAKE.read_text() == first
    assert "kept" not in bake({"D": -10, "B": 11, "C": 20})
    assert sorted(chain_names()) == ["B", "C", "D"]
    assert (len(nodes()), BAKE.read_text().count("[sub_resource"), copies()) == (4, 3, [])


def test_what_the_user_added_stays_with_its_ledges_when_they_move(bake):
    bake()
    name = chain_names()["B"]
    change(BAKE, "format=3]", 'format=3 uid="uid://b1x"]\n\n[ext_resource type="Script" path="res://a.gd" id="1"]')
    change(BAKE, f'"{name}" type="Path3D" parent="."]', f'"{name}" type="Path3D" parent="." groups=["icy"]]')
    added = [
        LAMP.format(name),
        '[node name="Sign" type="Label3D" parent="."]\n; mine\ntext = "a \\"b\\"\n[node name=\\"x\\"]\n; c"\n',
        f'[connection signal="ready" from="{name}" to="Sign" method="show" binds= [1, "]"]]\n',
    ]
    append("\n".join(added))
    assert "Kept your node Lamp, your node Sign." in bake({"D": -10, "B": 12})
    assert all(text in BAKE.read_text() for text in [*added, 'uid="uid://b1x"', "res://a.gd", '["icy"]'])
    assert (chain_names()["B"], sorted(chain_names()), copies()) == (name, ["B", "D"], [])
    assert nodes()[name].values["metadata/grips"].arguments[::3].max() == pytest.approx(13.55)


def test_edits_and_deletions_hold_until_their_ledges_change_and_are_then_copied(bake):
    bake()
    BAKE.write_text(BAKE.read_text().replace('kind = "grab"', 'kind = "rope"', 1))
    delete_chain(chain_names()["C"])
    for _ in range(2):
        assert "your edit of grab_0, your deletion of 1" in bake({"D": -10, **BOXES})
    assert (sorted(chain_names()), '"rope"' in BAKE.read_text(), copies()) == (["A", "B", "D"], True, [])
    edited = BAKE.read_text()
    said = bake({"A": 1, "B": 10, "C": 21})
    assert all(words in said for words in ("ledges.tscn.bak", "edit of grab_0 is replaced", "you deleted"))
    assert (sorted(chain_names()), '"rope"' in BAKE.read_text(), copies()) == (["A", "B", "C"], False, [edited])


@pytest.mark.parametrize("seed", range(8))
def test_no_order_of_edits_and_bakes_loses_anything(bake, seed):
    rng = random.Random(seed)
    boxes = dict(BOXES)
    turn = rng.uniform(0, 6)
    bake(boxes, turn)
    carried = []
    replaceable = []
    for step in range(6):
        name = rng.choice(sorted(chain_names().values()))
        mark = f"mine{step}"
        heading = f'[node name="{name}" type="Path3D" parent="."]\n'
        edit = rng.choice(["child", "property", "baked value"])
        if edit == "child":
            append(f'[node name="{mark}" type="Marker3D" parent="{name}"]\n')
            carried.append(mark)
        elif edit == "property":
            change(BAKE, heading, f"{heading}metadata/{mark} = 1\n")
            carried.append(mark)
        else:
            before, after = BAKE.read_text().split(heading)
            BAKE.write_text(before + heading + after.replace("StringArray(", f'StringArray("{mark}", ', 1))
            replaceable.append(mark)
        boxes = {name: 10 * ord(name) + rng.choice([0, 0, 0, 1.37]) for name in rng.sample("ABCDE", 3)}
        bake(boxes, turn)
        assert sorted(chain_names()) == sorted(boxes)
        assert all(mark in BAKE.read_text() for mark in carried)
        assert all(mark in "".join([BAKE.read_text(), *copies()]) for mark in replaceable)
        assert all(node.heading.get("parent", ".") in (".", *nodes()) for node in nodes().values())


def test_a_released_bake_keeps_its_additions_and_is_copied_if_it_may_have_been_edited(cli):
    shutil.copy(RELEASED / "ledges.tscn", BAKE)
    append(LAMP.format("."))
    old = BAKE.read_text()
    assert "did not record" in cli("edges", "yard", "-o", BAKE)[2]
    assert "kept" not in cli("edges", "keep", "-o", BAKE)[2]
    assert (copies(), "Lamp" in nodes()) == ([old], True)


def test_a_bake_with_no_stamps_needs_no_copy_if_its_ledges_are_the_same(bake):
    bake()
    stamped = BAKE.read_text()
    BAKE.write_text(re.sub(r"metadata/_baked.*\n", "", stamped))
    bake()
    assert (BAKE.read_text(), copies()) == (stamped, [])


def test_a_damaged_bake_is_copied_and_keeps_its_uid(bake):
    damaged = []
    bake()
    change(BAKE, "format=3]", 'format=3 uid="uid://b1x"]')
    for number in range(2):
        append(f"<<<<<<< branch {number}\n")
        damaged.append(BAKE.read_text())
        assert "could not be read" in bake()
    assert (sorted(copies()), len(nodes()), 'uid="uid://b1x"' in BAKE.read_text()) == (damaged, 4, True)


def test_a_scene_that_is_not_a_bake_is_refused(cli, user):
    text = '[gd_scene format=3]\n[node name="Ledges" type="Node3D"]\n[node name="A" type="Path3D" parent="."]\n'
    BAKE.write_text(text)
    assert "not a scene of baked ledges" in cli("edges", "yard", "-o", BAKE)[2]
    me = user()
    me.press("ctrl+e")
    me.type(str(BAKE))
    assert "not a scene of baked ledges" in str(me.work.notices.problem)
    assert BAKE.read_text() == text


def test_the_window_carries_nodes_over_and_names_the_copy(bake, user):
    bake()
    append(LAMP.format(chain_names()["B"]))
    write_level({"A": 0})
    me = user("level.tscn")
    me.press("escape")
    me.press("ctrl+e")
    me.type(str(BAKE))
    me.click("dialog Replace")
    assert "ledges.tscn.bak" in me.work.modes.dialog.text
    assert ("Lamp" in nodes(), list(chain_names()), len(copies())) == (True, ["A"], 1)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        *(("edges level.tscn", f"out.{suffix}") for suffix in ("json", "csv", "obj", "gltf", "glb")),
        ("run level.tscn --script script.json", "out.csv"),
        ("run level.tscn --script script.json", "out.json"),
        ("reach level.tscn", "out.json"),
        ("reach level.tscn --to 0.5,1.65,0", "out.json"),
        ("convert level.tscn", "out.json"),
        ("shot level.tscn --script script.json", "out.png"),
    ],
)
def test_an_output_keeps_a_copy_of_a_users_file_but_not_of_itself(cli, words, name):
    write_level({"A": 0})
    mine = json.dumps({"format": 1, "inputs": [{"ticks": 2}]})
    write("script.json", mine)
    write(name, mine)
    assert "".join(cli(*words.split(), "-o", name)[1:]).count(f"{name}.bak") == 1
    assert Path(name).read_bytes() != mine.encode()
    cli(*words.split(), "-o", name)
    assert copies() == [mine]
    if name.endswith(".png"):
        assert pygame.image.load(name).get_width() > 0


EDITING = """extends SceneTree
func _init():
	var scene = load("res://ledges.tscn").instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
	if "edit" in OS.get_cmdline_user_args():
		var chain = scene.get_node("grab_1")
		chain.name = "Rope"
		var path = Path3D.new()
		path.name = "Mine"
		path.curve = Curve3D.new()
		path.curve.add_point(Vector3(1, 2, 3))
		chain.add_child(path)
		path.owner = scene
		chain.renamed.connect(path.hide, CONNECT_PERSIST)
		scene.get_node("grab_2").curve.set_point_position(1, Vector3(7, 8, 9))
	if scene.has_node("Rope/Mine"):
		var rope = scene.get_node("Rope")
		print("mine ", rope.get_node("Mine").curve.get_point_position(0), rope.renamed.get_connections().size())
		print("edited ", scene.get_node("grab_2").curve.get_point_position(1))
	var packed = PackedScene.new()
	packed.pack(scene)
	ResourceSaver.save(packed, "res://ledges.tscn")
	scene.free()
	quit()
"""


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize("turn", [0.0, 0.61])
def test_godot_saves_and_loads_what_is_baked_again(bake, turn, monkeypatch, tmp_path):
    def save_in_godot(*words):
        command = [GODOT, "--headless", "--path", ".", "-s", "editing.gd", "--", *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert "ERROR" not in done.stderr
        return done.stdout

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    write("editing.gd", EDITING)
    bake({"A": 0.123, "B": 10, "C": 987.654}, turn)
    save_in_godot()
    assert "Kept" not in bake({"A": 0.5, "B": 10, "C": 987.654}, turn)
    before = save_in_godot("edit")
    assert "your edit of grab_2" in bake({"D": -9, "B": 11, "C": 987.654}, turn)
    assert "mine (1" in before
    assert save_in_godot() == before
    assert (chain_names()["B"], sorted(chain_names()), copies()) == ("Rope", ["B", "C", "D"], [])


MAPPING = """extends SceneTree
func _process(_delta):
	var body = CharacterBody3D.new()
	root.add_child(body)
	root.add_child(load("res://ledges.tscn").instantiate())
	var map = load("res://addons/ledgelab/ledge_map.gd").new(body)
	map.refresh()
	print("ledges: ", map.near(Vector3.ZERO, 5.0).size())
	return true
"""


@needs_godot
@pytest.mark.slow
def test_the_addon_passes_over_a_path_that_the_user_added(bake, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    cli("addon", ".")
    bake()
    append('[node name="Patrol" type="Path3D" parent="."]\n')
    bake()
    write("mapping.gd", MAPPING)
    command = [GODOT, "--headless", "--path", ".", "-s", "mapping.gd"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "ERROR" not in done.stderr
    assert "ledges: 4" in done.stdout
