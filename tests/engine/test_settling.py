"""Giving a kind of thing its role, from the window or from a terminal."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.godot_games import game, needs_godot

from sandbox import load_level
from sandbox.analysis.reach.result import GameFindings, ReachMap
from sandbox.analysis.settling import write_choice
from sandbox.engine.godot_section import users_rules
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.results import kind_findings
from sandbox.engine.play.roles import Judgement, Role
from sandbox.engine.play.things import Kind, Part, Thing
from sandbox.errors import InputError
from sandbox.formats.native.game import read_game

GAME_FILE = Path("ledgelab.game.json")
SCENE = "res://level.tscn"
NODE_TYPES = {"area": "Area3D", "body": "StaticBody3D"}
MUMBLING = """extends Area3D

func _ready():
\tbody_entered.connect(mumble)

func mumble(body):
\tif body is CharacterBody3D:
\t\tvar label = Label.new()
\t\tlabel.text = "Hmm"
\t\tget_parent().add_child(label)
"""


def judged(parts, role=Role.UNSURE, class_name=""):
    """Return a kind with one thing. `parts` says of each path whether it is an area or a body. The first acts."""
    made = [
        Part(
            index,
            path,
            what == "area",
            what == "body",
            False,
            False,
            (0, 0, 0, 1, 1, 1),
            (0, 0, 0),
            (0, 0, 0),
            False,
        )
        for index, (path, what) in enumerate(parts.items())
    ]
    name = made[0].path.partition("/")[0]
    thing = Thing(name, name, (0.0, 0.0, 0.0), tuple(made), False, ())
    return JudgedKind(Kind(class_name or name, class_name, (thing,)), Judgement(role, "it hummed"), 0)


def settle(kind, role, others=()):
    finding = kind_findings([kind, *others])[0]
    choice = next(choice for choice in finding.choices if choice.role == role)
    return write_choice(GAME_FILE, SCENE, finding, choice)


def write_scene(parts):
    lines = ["[gd_scene format=3]", '[sub_resource type="BoxShape3D" id="b"]', '[node name="Level" type="Node3D"]']
    for path, what in sorted({"Floor": "body", "Thing": "", **parts}.items()):
        parent, _, name = path.rpartition("/")
        lines.append(f'[node name="{name}" type="{NODE_TYPES.get(what, "Node3D")}" parent="{parent or "."}"]')
        if what:
            lines += [f'[node name="Shape" type="CollisionShape3D" parent="{path}"]', 'shape = SubResource("b")']
    Path("project.godot").write_text("")
    Path("level.tscn").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    "parts",
    [
        {"Thing": "area"},
        {"Thing": "body"},
        {"Thing/Sensor": "area", "Thing": "body"},
        {"Thing": "area", "Thing/Block": "body"},
        {"Thing/Sensor": "area", "Thing/Block": "body"},
    ],
)
def test_nothing_undoes_any_other_role_and_takes_no_solid_away(parts):
    write_scene(parts)
    solids = [body.source for body in load_level("level.tscn").bodies]
    assert len(solids) == 1 + list(parts.values()).count("body")
    settle(judged(parts), "finish")
    assert [marker.traits.finish for marker in load_level("level.tscn").markers] == [True]
    settle(judged(parts), "death")
    level = load_level("level.tscn")
    assert level.volumes or any(body.hazard for body in level.bodies)
    settle(judged(parts), "nothing")
    level = load_level("level.tscn")
    assert [body.source for body in level.bodies if not body.hazard] == solids
    assert not level.markers
    assert not level.volumes


def test_a_kind_that_shares_its_class_is_settled_alone_and_in_its_own_scene():
    settle(judged({"Red": "area"}, class_name="orb"), "death", [judged({"Blue": "area"}, class_name="orb")])
    assert json.loads(GAME_FILE.read_text())["roles"] == [{"scene": SCENE, "keys": {"path": "Red"}, "role": "kill"}]


def test_comments_and_other_rules_stay_and_a_confirmed_rule_keeps_its_values():
    text = '{"roles": [\n  // It is hot.\n  {"class": "lava", "role": "kill"},\n'
    GAME_FILE.write_text(text + '  {"class": "orb", "role": "marker", "sets": "door"}\n]}\n')
    assert settle(judged({"Orb": "area"}, class_name="orb"), "collectable") is None
    assert "// It is hot." in GAME_FILE.read_text()
    rules = read_game(GAME_FILE).rules
    assert [rule.role for rule in rules] == ["marker", "kill"]
    assert rules[0].sets


def test_a_learnt_rule_that_is_confirmed_becomes_the_users_own():
    rules = [{"class": "orb", "role": "marker"}, {"class": "lava", "role": "kill"}]
    GAME_FILE.write_text(json.dumps({"roles": rules, "godot": {"learned": {"roles": rules}}}))
    write_scene({})
    settle(judged({"Orb": "area"}, class_name="orb"), "collectable")
    assert [rule.patterns for rule in users_rules(read_game(GAME_FILE, Path("level.tscn")))] == [{"class": "orb"}]


def test_a_broken_game_file_is_left_as_it_is():
    GAME_FILE.write_text('{"roles": [{"class": "orb"}]}')
    with pytest.raises(InputError, match="role"):
        settle(judged({"Orb": "area"}), "death")
    assert GAME_FILE.read_text() == '{"roles": [{"class": "orb"}]}'


def test_one_click_settles_an_unsure_kind_and_keeps_unsaved_work(user):
    write_scene({"Thing": "area", "Other": "area"})
    me = user(Path("level.tscn"))
    me.click("dialog Text only")
    kinds = kind_findings([judged({"Thing": "area"}), judged({"Other": "area"})])
    reach_map = ReachMap([], [], [], [], None, False, 1.0, np.zeros((0, 3)), np.zeros(0, np.int64))
    reach_map.game = GameFindings("Player", kinds)
    older = me.work.analysis
    older.show_reach(reach_map)
    me.work.navigator.visit(me.work.findings.groups()["unsure"][1])
    me.click("dismiss finding", "unsure Thing (1): unsure", "settle as death")
    me.wait_for(lambda: me.work.analysis is not older or me.work.modes.dialog)
    assert not me.work.modes.dialog
    assert len(me.sim.level().volumes) == 1
    groups = me.work.findings.groups()
    assert "unsure" not in groups
    assert [entry.title for entry in groups["dismissed"]] == ["Other (1): unsure"]
    assert groups["kind"] == [me.work.findings.chosen]
    assert me.work.findings.chosen.title == "Thing (1): death, by your rule"
    assert me.work.analysis.is_current


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize(
    ("keyboard", "options", "is_asked"),
    [(Keyboard, (), True), (io.StringIO, (), False), (Keyboard, ("--json",), False)],
)
def test_learn_asks_about_an_unsure_kind_only_in_a_terminal(cli, monkeypatch, keyboard, options, is_asked):
    scene = game("hopper")
    (scene.parent / "apple.gd").write_text(MUMBLING)
    monkeypatch.setattr(sys, "stdin", keyboard("banana\nDeath\n"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, err = cli("learn", scene, *options)
    assert status == 0, err
    assert "It is unsure what apple is" in out
    assert ("What is apple (2)?" in out) == is_asked
    rules = users_rules(read_game(scene.parent / GAME_FILE, scene))
    assert [rule.role for rule in rules] == (["kill"] if is_asked else [])
