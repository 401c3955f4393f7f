"""Game files and roles, the entities of .map files, and files that are easily misread."""

import json
import math
import shutil
from pathlib import Path

import pytest
from helpers.scenes import DATA, sample

from sandbox import InputError, Simulation, find_ledges, load_level, save_level

IMPORTS = DATA / "imports"
EXPECTED = json.loads((IMPORTS / "expected.json").read_text())


def brush(x0, y0, z0, x1, y1, z1, texture="wall", first=None):
    corners = [
        ((x0, y0, z0), (x0, y0 + 1, z0), (x0, y0, z0 + 1)),
        ((x0, y0, z0), (x0, y0, z0 + 1), (x0 + 1, y0, z0)),
        ((x0, y0, z0), (x0 + 1, y0, z0), (x0, y0 + 1, z0)),
        ((x1, y1, z1), (x1, y1 + 1, z1), (x1 + 1, y1, z1)),
        ((x1, y1, z1), (x1 + 1, y1, z1), (x1, y1, z1 + 1)),
        ((x1, y1, z1), (x1, y1, z1 + 1), (x1, y1 + 1, z1)),
    ]
    textures = [first or texture, *[texture] * 5]
    faces = (
        " ".join("( {} {} {} )".format(*p) for p in face) + f" {name} 0 0 0 1 1"
        for face, name in zip(corners, textures)
    )
    return "{\n" + "\n".join(faces) + "\n}\n"


def entity(kind, *brushes, **keys):
    return (
        "{\n" + "".join(f'"{k}" "{v}"\n' for k, v in {"classname": kind, **keys}.items()) + "".join(brushes) + "}\n"
    )


WORLD = entity("worldspawn", brush(-512, -512, -32, 512, 512, 0, "floor"))
START = entity("info_player_start", origin="0 0 24")


def opened(*entities, roles=None, header="", **game):
    Path("a.map").write_text(header + WORLD + "".join(entities))
    if roles or game:
        Path("ledgelab.game.json").write_text(json.dumps({"format": 1, "roles": roles, **game}))
    return load_level("a.map")


@pytest.fixture(autouse=True)
def folder(own_folders):
    """Every test writes its files in a folder of its own."""


@pytest.mark.parametrize("name", EXPECTED)
def test_files_that_are_easily_misread(name):
    level = load_level(IMPORTS / name)
    boxes = [body.bounds() for body in level.bodies]
    measured = {
        "bodies": len(boxes),
        "markers": len(level.markers),
        "reachable": sum(abs(marker.bounds[1]) < 0.1 for marker in level.markers if marker.bounds),
        "undrawn": sum(body.ghost for body in level.bodies),
        "top": max(box[4] for box in boxes),
        "east": max(box[3] for box in boxes),
        "ledge_length": sum(ledge.length for ledge in find_ledges(level).ledges()),
    }
    for key in EXPECTED[name].keys() - {"why"}:
        assert measured[key] == pytest.approx(EXPECTED[name][key], abs=1e-3)


def test_a_door_of_two_brushes_opens_as_one_by_its_size_less_its_lip():
    door = entity("func_door", brush(64, -32, 0, 72, 32, 64), brush(64, 200, 64, 72, 264, 128), angle=-1)
    level = opened(START, door)
    motion = level.bodies[1].motion
    assert (motion.path, motion.speed, motion.wait, motion.start) == (((0, 120 / 32, 0),), 100 / 32, 3, "near")
    sim = Simulation(level)
    for _ in range(100):
        sim.step()
    assert sim.poses.pose(2).transform.position == (0, 120 / 32, 0)


def test_a_lift_waits_at_the_bottom_and_a_train_at_its_first_corner():
    corners = [
        entity("path_corner", targetname=a, target=b, origin=o)
        for a, b, o in (("p", "q", "64 0 32"), ("q", "p", "64 96 32"))
    ]
    _, lift, train = opened(
        START,
        entity("func_plat", brush(0, 64, 0, 64, 128, 136)),
        entity("func_train", brush(0, 0, 0, 32, 32, 8), target="p"),
        *corners,
    ).bodies
    assert (lift.bounds()[4], lift.motion.path, lift.motion.speed) == (0.25, ((0, 4, 0),), 150 / 32)
    assert train.bounds() == (2, 1, -1, 3, 1.25, 0)
    assert train.motion.path == ((0, 0, -3),)


def test_triggers_and_liquids_become_volumes_and_an_exit_a_marker():
    box = brush(64, 0, 0, 96, 32, 32, "trigger")
    level = opened(
        START,
        entity("trigger_teleport", box, target="t"),
        entity("info_teleport_destination", targetname="t", origin="320 0 29", angle=90),
        entity("trigger_push", box, angle=-1, speed=32),
        entity("trigger_hurt", box),
        entity("func_group", brush(0, 0, 0, 9, 9, 9, "*lava1"), brush(0, 0, 0, 9, 9, 9, "*water")),
        entity("trigger_changelevel", box, map="e1m2"),
    )
    teleport, push, hurt, lava, water = (volume.effect for volume in level.volumes)
    assert (teleport.teleport, teleport.facing, push.launch) == ((10, 1, 0), 180, (0, 10, 0))
    assert hurt.kill
    assert lava.kill
    assert water.water
    assert (level.markers[-1].name, level.markers[-1].bounds) == ("trigger_changelevel e1m2", (2, 0, -1, 3, 1, 0))
    save_level(level, "b.json")
    assert load_level("b.json").markers[-1].bounds == level.markers[-1].bounds


@pytest.mark.parametrize(
    ("texture", "first", "ghost"),
    [("wall", "clip", False), ("paperclip", None, False), ("clip", None, True), ("sky4", None, True)],
)
def test_only_clip_and_sky_brushes_are_undrawn(texture, first, ghost):
    assert opened(entity("func_group", brush(0, 0, 0, 9, 9, 9, texture, first))).bodies[1].ghost == ghost


def test_an_external_map_is_turned_scaled_and_placed():
    Path("part.map").write_text(entity("worldspawn", brush(0, 0, 0, 64, 32, 32)))
    keys = {"_external_map": "part.map", "_external_map_angle": 90, "_external_map_scale": 2, "origin": "0 0 32"}
    level = opened(entity("misc_external_map", **keys))
    assert level.bodies[1].bounds() == pytest.approx((-2, 1, -4, 0, 3, 0))
    assert Path("part.map") in level.origin.sources


def test_rules_give_roles_and_the_first_that_applies_wins():
    roles = [
        {"class": "PlayerStart", "keys": {"name": "Main"}, "role": "spawn"},
        {"class": "playerstart", "role": "spawn"},
        {"name": "gem*", "role": "marker"},
        {"texture": "thorns*", "role": "hazard"},
        {"class": "Spring", "role": "launch", "velocity": [0, 20, 0], "size": [1, 0.5, 1]},
        {"class": "Gate", "role": "teleport"},
        {"class": "Shuttle", "role": "mover", "speed": 6},
        {"class": "Nothing", "role": "ignore"},
    ]
    level = opened(
        entity("PlayerStart", origin="64 0 24", name="Other"),
        entity("PlayerStart", origin="-64 0 24", name="Main"),
        entity("Pickup", origin="0 64 32", targetname="gem1"),
        entity("func_group", brush(0, 0, 0, 9, 9, 9, first="thorns_a")),
        entity("Spring", origin="96 0 0"),
        entity("Gate", origin="0 0 64", target="gem1"),
        entity("Shuttle", brush(-16, -16, 0, 16, 16, 64), target="gem1"),
        entity("Statue", brush(200, 0, 0, 209, 9, 9)),
        roles=roles,
        character="platformer",
        player={"run_speed": 10},
    )
    assert level.spawn.position == (-2, 0, 0)
    assert [marker.name for marker in level.markers] == ["Pickup gem1"]
    assert level.bodies[1].hazard
    assert level.bodies[2].motion.path == ((0, 0, -2),)
    assert [volume.effect.kind.key for volume in level.volumes] == ["launch", "teleport"]
    assert (level.settings.run_speed, level.settings.air_jumps) == (10, 1)
    assert "roles[7]: this rule matches" in level.warnings[0]
    assert "Statue is solid only" in level.warnings[1]


def test_a_sidecar_wins_over_the_game_and_keeps_its_roles_when_saved(user):
    Path("a.map.ledgelab.json").write_text(
        '{"roles": [{"class": "thing", "role": "scenery"}], "player": {"gravity": 9}}'
    )
    opened(
        START,
        entity("thing", brush(64, 0, 0, 96, 9, 9)),
        roles=[{"class": "thing", "role": "hazard"}],
        player={"gravity": 5, "run_speed": 3},
    )
    me = user("a.map")
    me.click("Add", "menu marker", (2, 0, 2))
    me.press("ctrl+s")
    level = load_level("a.map")
    assert (len(level.scenery), len(level.markers), level.settings.gravity, level.settings.run_speed) == (
        1,
        2,
        9,
        3,
    )
    assert "run_speed" not in Path("a.map.ledgelab.json").read_text()


def test_the_import_tab_writes_a_rule_and_the_level_reloads(user):
    opened(START, entity("spikes", brush(64, 0, 0, 96, 32, 9)))
    me = user("a.map")
    me.click("import tab", "class spikes")
    assert me.work.editor.selection.ids == [1]
    me.click("role hazard")
    me.wait(60)
    assert me.sim.world.bodies[1].hazard
    assert json.loads(Path("ledgelab.game.json").read_text())["roles"] == [{"class": "spikes", "role": "hazard"}]


def test_a_material_of_a_mesh_takes_its_own_role():
    Path("a.obj").write_text(
        "v 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\no land\nusemtl grass\nf 1 2 3\nusemtl Lava\nf 1 3 4\n"
    )
    assert len(load_level("a.obj").bodies) == 1
    Path("ledgelab.game.json").write_text('{"roles": [{"texture": "lava", "role": "hazard"}]}')
    assert [body.hazard for body in load_level("a.obj").bodies] == [False, True]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"class": "a", "role": "hazzard"}, "did you mean"),
        ({"role": "solid"}, "at least one"),
        ({"class": "a", "role": "launch"}, "velocity"),
    ],
)
def test_a_bad_rule_is_refused(rule, words):
    with pytest.raises(InputError, match=rf"ledgelab.game.json: roles\[0\].*{words}"):
        opened(roles=[rule])


def test_info_lists_what_was_understood(cli):
    opened(entity("func_door", brush(64, 0, 0, 96, 32, 64)))
    report = json.loads(cli("info", "a.map", "--json", "--skip-class", "nope")[1])
    assert {"kind": "class", "value": "func_door", "count": 1, "role": "mover", "why": "a door"} in report["things"]
    assert "nope matches nothing" in report["warnings"][0]
    assert "no spawn" in report["warnings"][1]


def test_other_programs_files_and_axes_get_a_hint():
    Path("a.blend").write_text("x")
    with pytest.raises(InputError, match="Export > glTF"):
        load_level("a.blend")
    Path("a.obj").write_text("v 0 0 0\nv 30 0 0\nv 30 30 2\nf 1 2 3\n")
    assert "--up z" in load_level("a.obj").warnings[0]


def test_the_godot_kit_opens_as_the_game_has_it():
    shutil.copytree(sample("godot-kit"), "kit", copy_function=shutil.copyfile)
    Path("game.json").write_text(
        '{"roles": [{"class": "coin", "role": "marker"}, {"class": "flag", "role": "marker"}]}'
    )
    level = load_level("kit/scenes/main.tscn", game="game.json")
    assert len(level.markers) == 15
    assert math.dist(level.spawn.position, (0, 0.5, 0)) < 0.06
    assert not any("cloud" in body.name or "coin" in body.name for body in level.bodies)
