"""The two promises: what a release's manual offered keeps working, and what a release wrote still opens.

The files in `released/` were written by 3a28562, and those in each folder by the commit that it is named for. Never
write them again. `glide.txt` is a user's move as it was written for 2009447.
"""

import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import pygame
import pytest
from helpers.files import CUBE, CUBE_FACES, obj
from helpers.scenes import DATA

import sandbox

EAST = (1, 0)
SETTINGS = {
    "radius": 0.3, "height": 1.8, "step_height": 0.35, "max_slope": 36.87, "walk_speed": 1.8, "run_speed": 5,
    "shimmy_speed": 1.2, "jump_rate": 1.5, "jump_speed": 4.2, "jump_time": 0.33, "gravity": 25, "fall_speed": 20,
    "coyote_time": 0, "hand_height": 1.9, "tick_rate": 60, "can_grab": True, "can_mantle": True,
}  # fmt: skip


@pytest.fixture(autouse=True)
def stored(own_folders):
    shutil.copytree(DATA / "released", ".", dirs_exist_ok=True)
    shutil.copytree(DATA / "released" / "2009447", ".", dirs_exist_ok=True)
    shutil.copytree("064d7f6", "vault", ignore=shutil.ignore_patterns("ledgelab.game.json"))  # of another game
    shutil.copyfile("glide.txt", "glide.py")
    Path("log.csv").write_text("time,x,y,z\n0,0,0,0\n0.1,0.5,0,0\n")


def holds(newer, older):
    """Whether a JSON value has all that an older one had."""
    if isinstance(older, dict):
        return all(key in newer and holds(newer[key], value) for key, value in older.items())
    if isinstance(older, list):
        return len(newer) == len(older) and all(map(holds, newer, older))
    return newer == older


# Stored files


def test_a_level_opens_whole():
    sandbox.save_level(level=sandbox.load_level("level.json"), path="again.json")
    assert json.loads(Path("again.json").read_text()) == json.loads(Path("level.json").read_text())


def test_a_sidecar_opens_whole():
    level = sandbox.load_level("slab.obj")
    assert level.bodies[0].bounds() == pytest.approx((0, 0, -4, 4, 0, 0))
    assert (level.spawn.position, level.spawn.facing, level.settings.radius) == ((1, 0, -1), 180, 0.25)
    assert (level.markers[0].name, level.npcs[0].name, level.clips["land"].length) == ("corner", "cat", 0.05)
    assert (level.options.skip_class, level.options.skip_texture) == (("func_*",), ("glass",))


def test_a_recording_replays_to_the_bit_and_is_written_again_whole(cli):
    status, out, _ = cli("replay", "recording.json", "-o", "again.json")
    assert status == 0
    assert "every tick matches" in out
    again = json.loads(Path("again.json").read_text())
    del again["edits"][0]  # Playing a recording begins by choosing its rule.
    assert holds(again, json.loads(Path("recording.json").read_text()))


def test_a_script_and_a_clips_file_give_the_recorded_run(cli):
    bare = json.loads(Path("level.json").read_text())
    del bare["clips"]
    Path("bare.json").write_text(json.dumps(bare))
    ran = cli("run", "bare.json", "--script", "script.json", "--clips", "clips.json", "--json")
    assert ran[:2] == cli("replay", "recording.json", "--json")[:2]
    assert {"Hanging", "Shimmying", "Climbing", "Walking"} < {json.loads(e)["state"] for e in ran[1].splitlines()}


# docs/api.md


def test_levels_and_settings():
    level = sandbox.load_level(name="slab.obj", scale=0.02, up="z", skip_class=("a",), skip_texture=("b",))
    assert isinstance(level, sandbox.Level)
    assert level.bodies[0].bounds()[3] == 8
    assert all(hasattr(level, name) for name in ("bodies", "settings", "spawn", "markers", "npcs", "warnings"))
    usual = sandbox.Settings()
    assert {name: getattr(usual, name) for name in SETTINGS} == pytest.approx(SETTINGS, abs=0.001)
    assert sandbox.Settings(*SETTINGS.values()) == sandbox.Settings(**SETTINGS) == usual.changed(SETTINGS)
    for frozen, name in ((level, "bodies"), (usual, "radius")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(frozen, name, 1)
    with pytest.raises(sandbox.InputError, match="radius"):
        usual.changed({"radius": -1})


@pytest.mark.parametrize("rule", ["solid", "classic"])
def test_ledges(rule):
    index = sandbox.find_ledges(level=sandbox.load_level("level.json"), rule=rule)
    assert isinstance(index, sandbox.EdgeIndex)
    assert isinstance(index.world, sandbox.World)
    (ledge,) = index.near(box=(5.9, 2.7, -0.1, 6.1, 2.8, 0.1))
    assert isinstance(ledge, sandbox.Ledge)
    assert ledge in index.ledges()
    assert ledge.why
    assert (ledge.a, ledge.b, ledge.normal) == ((6, 2.75, -3), (6, 2.75, 3), (-1, 0, 0))
    assert (ledge.length, ledge.body, ledge.kind) == (6, 2, "grab")
    assert [each for clipped in index for each in clipped.ledges] == index.ledges()
    assert all(clipped.edge.length > 0 and isinstance(clipped.removed, list) for clipped in index)
    assert sum(len(chain.ledges) for chain in index.chains()) == len(index.ledges())


def test_a_world_is_changed_and_its_ledges_follow():
    level = sandbox.load_level("level.json")
    world = sandbox.World(bodies=level.bodies)
    index = sandbox.EdgeIndex(world, level.settings)
    assert world.ray(origin=(7, 5, 0), direction=(0, -1, 0), length=9).point == (7, 2.75, 0)
    index.update(world.change(put=[world.bodies[2].shifted((0, 1, 0))], remove=[1]))
    assert {ledge.a[1] for ledge in index.ledges() if ledge.body in (1, 2)} == {3.75}


def test_a_kcc():
    index = sandbox.find_ledges(sandbox.load_level("level.json"))
    kcc = sandbox.Kcc(world=index.world, settings=sandbox.Settings(), position=(5, 0, 0), ledges=index)
    assert kcc.grounded
    assert kcc.floor.body == 0
    assert kcc.last_move is None
    move = kcc.move(step=(1, 0, 0), flags=0)
    assert isinstance(move, sandbox.Move)
    assert kcc.last_move is move
    assert move.moved
    assert move.iterations > 0
    assert move.end == kcc.position == pytest.approx((5.7, 0, 0))
    assert move.made == pytest.approx((0.7, 0, 0))
    assert move.contacts
    assert move.probe
    assert "wall" in move.stopped_by
    assert (move.step_up, move.ledge_push, move.correction) == (0, (0, 0, 0), (0, 0, 0))
    kcc.place(position=(7, 2.75, 0))
    while kcc.can_move(step=(-0.03, 0, 0), flags=sandbox.STAY_ON_EDGES):
        kcc.move((-0.03, 0, 0), sandbox.STAY_ON_EDGES)
    assert kcc.position == pytest.approx((6.15, 2.75, 0), abs=0.002)


def test_a_simulation():
    level = sandbox.load_level("level.json")
    sim = sandbox.Simulation(level=level, rule="solid")
    start = sim.snapshot()
    assert sandbox.Controls(EAST, True, False) == sandbox.Controls(move=EAST, walk=True, jump=False)
    line = sim.step(controls=sandbox.Controls(move=EAST))
    assert (line.tick, line.state, line.position, line.facing, line.grounded) == (1, "Idle", (0, 0, 0), 90, True)
    assert (line.hv, line.vv, line.ts) == ((0, 0, 0), 0, 1 / 60)
    sim.apply(edit=sandbox.Edit((level.bodies[0].shifted((1, 0, 0)),)))
    assert sim.step(sandbox.Controls()).position == (1, 0, 0)
    sim.apply(sandbox.Edit(put=(), remove=(0,), settings=sandbox.Settings(), rule="classic"))
    assert not sim.step(sandbox.Controls()).grounded
    sim.restore(snapshot=start)
    trace = list(sim.play(script=sandbox.load_script(path="script.json")))
    assert len(trace) == 414
    assert trace[343].position[:2] == pytest.approx((8.85, 2.75))


# docs/commands.md

SHARED = "--set run_speed=6 --set can_grab=true --clips clips.json"
IMPORTED = f"{SHARED} --rule classic --scale 0.01 --up z --skip-class a* --skip-class b --skip-texture c*"
WINDOW = "--size 800x600 --trace log.csv --axes unity"


@pytest.mark.parametrize(
    "words",
    [
        *(f"edges {name}" for name in ("yard", "gallery", "climb", "keep")),
        *(f"edges slab.obj -o out.{suffix} --json {IMPORTED}" for suffix in ("json", "csv", "obj", "gltf", "glb")),
        *(f"edges keep --rule solid --axes {axes}" for axes in ("ledgelab", "source", "unity", "func_godot")),
        f"run slab.obj --script script.json --json -o out.csv {IMPORTED}",
        "run level.json --script script.json -o out.json",
        f"replay recording.json --json -o out.csv {SHARED}",
        f"shot slab.obj -o out.png --script script.json {WINDOW} {IMPORTED}",
        *(f"shot slab.obj -o out.png --view {view}" for view in ("iso", "top", "front", "side", "quad")),
        *(f"shot slab.obj -o out.png --panel {tab}" for tab in ("inspect", "settings", "debug", "check", "reach")),
        f"convert slab.obj -o out.json {IMPORTED}",
        f"check slab.obj --seed 3 --ticks 600 --json --scripts faults --jobs 2 {IMPORTED}",
        f"reach slab.obj --json --margins --axes source --jobs 1 {IMPORTED}",
        "reach level.json --to 7,2.75,0 -o out.json",
    ],
)
def test_every_command_and_flag(cli, words):
    status, out, _ = cli(*words.split())
    assert status == 0
    assert out
    assert all(Path(word).stat().st_size for word in words.split() if word.startswith("out."))
    assert "--json" not in words or all(isinstance(json.loads(line), dict) for line in out.splitlines())


@pytest.mark.parametrize(
    "words",
    ["", f"slab.obj --view quad --panel debug {WINDOW} {IMPORTED}", "replay recording.json --open --trace log.csv"],
)
def test_the_sandbox_opens(cli, monkeypatch, words):
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.event.Event(pygame.QUIT)])
    assert cli(*words.split())[0] == 0


def test_the_exit_codes(cli):
    assert (
        cli("reach", "level.json", "--to", "0,50,0")[0]
        == cli("replay", "recording.json", "--set", "gravity=9")[0]
        == 1
    )
    assert cli("edges", "absent.map")[0] == 2


# What 2009447 added

LATER_SETTINGS = {
    "hang_reach": 0.3, "responsive": False, "acceleration": None, "braking": None, "air_acceleration": None,
    "air_braking": None, "jump_height": None, "fall_gravity": None, "jump_cut": 1, "jump_buffer": 0, "air_jumps": 0,
    "dashes": 0, "dash_speed": 15, "dash_time": 0.2, "wall_jump_speed": 0, "climb_speed": 0,
}  # fmt: skip


def stored_json(name):
    return json.loads(Path(name).read_text())


def test_a_level_with_movers_and_volumes_opens_whole():
    level = sandbox.load_level("works.json")
    assert (len(level.bodies), len(level.volumes)) == (5, 5)
    sandbox.save_level(level, "again.json")
    assert stored_json("again.json") == stored_json("works.json")


def test_a_game_file_opens_whole():
    names = ("floor", "gem1", "pad", "lift")
    Path("a.obj").write_text("".join(obj(CUBE, CUBE_FACES, name, 1 + 8 * n) for n, name in enumerate(names)))
    level = sandbox.load_level("a.obj", game="game.json")
    assert (level.settings.character, level.settings.run_speed, level.settings.radius) == ("quake", 8, 0.5)
    assert level.bodies[0].bounds() == (0, 0, 0, 2, 2, 2)
    assert [marker.name for marker in level.markers] == ["gem1"]
    assert level.volumes[0].effect.launch == (0, 15, 0)
    assert (level.bodies[1].motion.path, level.bodies[1].motion.speed) == (((0, 2, 0),), 2)
    assert any("glide.py is not run" in warning for warning in level.warnings)


def test_a_recording_with_a_plug_in_move_replays_to_the_bit(cli):
    assert cli("replay", "glide-run.json")[0] == 2
    status, out, _ = cli("replay", "glide-run.json", "--moves", "glide.py", "-o", "again.json")
    assert (status, "every tick matches" in out, "Gliding" in out) == (0, True, True)
    again = stored_json("again.json")
    again["edits"] = again["edits"][1:]
    assert holds(again, stored_json("glide-run.json"))


def test_a_reach_report_is_compared_with_and_its_keys_and_scripts_still_work(cli):
    old = stored_json("works.reach.json")
    status, out, _ = cli("reach", "works.json", "--against", "works.reach.json", "--json", "--effort", 0.3)
    new = json.loads(out)
    assert (status, new["lost"]) == (0, [])
    assert old.keys() <= new.keys()
    assert old["regions"][0].keys() <= new["regions"][0].keys()
    for was, now in zip(old["markers"], new["markers"], strict=True):
        assert was.keys() <= now.keys()
        assert holds(now, {key: was[key] for key in ("name", "position", "source", "reachable")})
    Path("route.json").write_text(json.dumps(old["markers"][1]["script"]))
    last = json.loads(cli("run", "works.json", "--script", "route.json", "--json")[1].splitlines()[-1])
    assert last["position"] == pytest.approx((27.5, 0, 0), abs=1.6)


def test_the_later_settings_and_the_presets():
    usual = sandbox.Settings()
    assert {name: getattr(usual, name) for name in LATER_SETTINGS} == LATER_SETTINGS
    assert sandbox.Settings(*SETTINGS.values(), *LATER_SETTINGS.values()) == usual.changed(SETTINGS)
    speeds = [sandbox.load_level("yard", character=name).settings.run_speed for name in ("platformer", "quake")]
    assert speeds == [7, 10]


def test_a_preset_that_a_program_chose_is_saved():
    level = sandbox.load_level("level.json", character="quake")
    sandbox.save_level(level, "again.json")
    assert sandbox.load_level("again.json").settings == level.settings


def test_records_are_read_by_name():
    level = sandbox.load_level("works.json")
    controls = sandbox.Controls(EAST, dash=True).with_buttons(["climb", "glide"])
    assert (controls.move, controls.dash, controls.climb, controls.others) == (EAST, False, True, {"glide"})
    assert sandbox.Controls(EAST, False, False, True, True) == sandbox.Controls(EAST, dash=True, climb=True)
    marker = pickle.loads(pickle.dumps(level.markers[0]))
    assert marker == level.markers[0]
    assert marker.bounds == (7.5, 0.5, 1.5, 8.5, 1.5, 2.5)
    assert dataclasses.replace(marker, name="other").bounds == marker.bounds


def test_moves_events_and_edits_from_python():
    moves = sandbox.load_moves("glide.py")
    sim = sandbox.Simulation(sandbox.load_level("works.json", moves=moves, character=None, game=None))
    trace = list(sim.play(sandbox.load_script(path="glide-run.json", moves=moves)))
    assert {line.event for line in trace} == {"", "launched"}
    assert "Gliding" in {line.state for line in trace}
    sim.apply(sandbox.Edit(place=sim.level().spawn, restart=True))
    assert sim.step().position == (0, 0, 0)


def test_all_that_a_move_is_written_with():
    asked = "state time position grounded hv vv facing memory input held pressed settings setting wall ledges"
    acts = "in_volume move cling steer fall begin_jump rise mantle finish"
    assert [name for name in f"{asked} {acts}".split() if not hasattr(sandbox.Actor, name)] == []
    own = "state buttons settings colour clip poses clip_length memory refills restarts can_start start tick"
    assert [name for name in f"{own} enabled status".split() if not hasattr(sandbox.Ability, name)] == []
    assert sandbox.Setting(1.0, "m", 0, 2, "A tip.") == sandbox.Setting(default=1.0, unit="m", most=2, tip="A tip.")


LATER = "--character platformer --moves glide.py --game game.json --set jump_height=none"


@pytest.mark.parametrize(
    "words",
    [
        "edges course --kind grab,drop --kind step --min-length 0.5 --simplify 0.02 --chains --json",
        "edges works.json --axes godot -o out.tscn",
        f"info slab.obj --json {LATER}",
        "info keep",
        f"run works.json --script glide-run.json -o out.json {LATER}",
        f"shot slab.obj -o out.png --panel import {LATER}",
        f"check works.json --ticks 300 {LATER}",
        f"reach slab.obj --effort 0.2 --scripts routes -o out.json {LATER}",
    ],
)
def test_every_later_command_and_flag(cli, words):
    status, out, _ = cli(*words.split())
    assert status == 0
    assert out
    assert all(Path(word).stat().st_size for word in words.split() if word.startswith("out."))


# What 064d7f6 added, which is in the folder of that name


def test_a_level_with_logic_and_a_dismissal_opens_whole():
    level = sandbox.load_level("vault/logic.json")
    assert [dismissal.name for dismissal in level.dismissed] == ["star"]
    sandbox.save_level(level, "again.json")
    assert stored_json("again.json") == stored_json("vault/logic.json")


def test_a_recording_with_flags_and_swimming_replays_to_the_bit(cli):
    status, out, _ = cli("replay", "vault/logic-run.json", "-o", "again.json")
    assert status == 0
    assert "every tick matches" in out
    again = stored_json("again.json")
    assert again["level"] == stored_json("vault/logic-run.json")["level"]


def test_a_learnt_game_file_opens_whole():
    Path("a.obj").write_text(obj(CUBE, CUBE_FACES))
    level = sandbox.load_level("a.obj", game="064d7f6/ledgelab.game.json")
    learnt = stored_json("064d7f6/ledgelab.game.json")["player"]
    assert {name: getattr(level.settings, name) for name in learnt} == learnt
    assert [(rule.patterns, rule.role) for rule in level.origin.game.rules] == [({"class": "apple"}, "marker")]


@pytest.mark.slow
def test_a_report_with_skips_and_a_dismissal_is_compared_with(cli):
    old = stored_json("vault/logic.reach.json")
    words = "reach vault/logic.json --against vault/logic.reach.json --json --effort 0.2 --jobs 1"
    new = json.loads(cli(*words.split())[1])
    assert new["lost"] == []
    assert old.keys() <= new.keys()
    for was, now in zip(old["markers"], new["markers"], strict=True):
        assert was.keys() <= now.keys()
        assert now["skips"] == was["skips"]
        assert now.get("dismissed") == was.get("dismissed")


def test_baked_ledges_are_baked_again_as_they_were(cli):
    baked = Path("vault/ledges.tscn").read_text()
    assert cli("edges", "vault/logic.json", "-o", "vault/ledges.tscn")[0] == 0
    again = Path("vault/ledges.tscn").read_text().splitlines()
    assert [line for line in baked.splitlines() if line not in again] == []
    assert sorted(path.name for path in Path("vault").glob("ledges*")) == ["ledges.tscn"]
