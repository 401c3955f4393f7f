"""`run --live`, `replay` and `verify --proofs` in real Godot."""

import json
import math
import shutil
from itertools import groupby
from pathlib import Path

import pytest
from helpers.godot_games import change, files_in, needs_godot
from helpers.trial_games import (
    TrialGame,
    add_island,
    add_vault,
    coins_taken_by,
    node_of,
    run_live,
    verdicts,
    verify,
    write_game_file,
    yard_game,
)

pytestmark = [needs_godot, pytest.mark.slow]

SETTLE = {"ticks": 30}
RUN_AND_HOP = (SETTLE, {"ticks": 10, "move": [0.6, -0.8]}, {"ticks": 5}, {"ticks": 1, "jump": True}, {"ticks": 60})
_NAME_OF_STATE = '"Aloft" if not is_on_floor() else "Going" if velocity else "Still"'
WAYS_TO_HOLD_A_STATE = {
    "enum": ("enum Mood { Still, Going, Aloft }\nvar state := Mood.Still", "state = Mood[title]"),
    "text": ('var current_state := "Still"', "current_state = title"),
    "node": (
        "var current: Node",
        "if not has_node(title):\n\t\tadd_child(Node.new())\n\t\tget_child(-1).name = title\n"
        "\tcurrent = get_node(title)",
    ),
    "object": (
        "class Mode:\n\tvar label: String\nvar mode := Mode.new()",
        "mode = Mode.new()\n\tmode.label = title",
    ),
    "named": ('var humour := "Still"', "humour = title"),
}


def states_of(trace):
    return [state for state, _ in groupby(line["state"] for line in trace)]


def events_of(trace):
    return [line["event"] for line in trace if line.get("event")]


def hold(ticks, *actions):
    return {"ticks": ticks, "actions": dict.fromkeys(actions, 1)}


def plain_game(**options):
    """Return a game whose axes are the world's, with the coin `Near` 3 m east of the player."""
    game = TrialGame(is_turned=False, **options)
    game.add("Near", "coin", (3, 0.8, 0))
    return game


@pytest.mark.parametrize("opening", ["placed", "spawned", "held"])
def test_a_trace_has_the_players_own_motion_from_when_the_level_is_ready(cli, opening):
    scene = yard_game(opening, seed=3).write()
    before = files_in(scene.parent)
    trace = run_live(cli, scene, *RUN_AND_HOP)
    assert [line["tick"] for line in trace] == list(range(1, 107))
    assert states_of(trace[29:]) == ["ground", "air", "ground"]
    assert trace[30]["hv"] == pytest.approx([3, 0, -4], abs=0.05)
    assert [line["vv"] for line in trace[45:48]] == pytest.approx([7, 7 - 1 / 3, 7 - 2 / 3], abs=0.001)
    assert [line["ts"] for line in trace[45:48]] == pytest.approx([0, 1 / 60, 2 / 60], abs=0.001)
    assert files_in(scene.parent) == before


@pytest.mark.parametrize("way", WAYS_TO_HOLD_A_STATE)
def test_the_state_is_found_however_the_game_holds_it(cli, way):
    scene = plain_game().write()
    variables, statement = WAYS_TO_HOLD_A_STATE[way]
    player = scene.with_name("player.gd")
    change(player, "var hearts := 3\n", f"var hearts := 3\n{variables}\n")
    change(
        player,
        "\tmove_and_slide()\n",
        f"\tmove_and_slide()\n\tvar title: String = {_NAME_OF_STATE}\n\t{statement}\n",
    )
    if way == "named":
        write_game_file(scene, godot={"state": "humour"})
    assert states_of(run_live(cli, scene, *RUN_AND_HOP)[29:]) == ["Still", "Going", "Still", "Aloft", "Still"]


def test_a_setting_and_a_mode_of_the_screen_are_not_taken_for_the_state(cli):
    scene = plain_game().write()
    scene.with_name("stick.gd").write_text("extends Control\nenum Grip { Fixed, Loose }\nvar state := Grip.Fixed\n")
    additions = "enum Aim { Mouse, Pad }\n@export var aim_mode := Aim.Pad\n"
    additions += 'func _ready() -> void:\n\tadd_child(preload("stick.gd").new())\n'
    change(scene.with_name("player.gd"), "func _physics_process", f"{additions}func _physics_process")
    assert states_of(run_live(cli, scene, *RUN_AND_HOP)[29:]) == ["ground", "air", "ground"]


def test_events_tell_of_a_pickup_a_death_and_a_finish(cli):
    game = plain_game()
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (-3, 1, 0), (1, 2, 1), "dawn")
    scene = game.write()
    assert events_of(run_live(cli, scene, SETTLE, hold(200, "east"))) == ["collected", "died"]
    assert events_of(run_live(cli, scene, SETTLE, hold(200, "west"))) == ["finished"]


def test_a_mistyped_action_is_refused_with_the_nearest_name(cli):
    Path("script.json").write_text(json.dumps({"format": 1, "inputs": [hold(5, "eats")]}))
    status, _, err = cli("run", plain_game().write(), "--live", "--script", "script.json")
    assert status == 2
    assert "'eats'" in err
    assert "east" in err


def test_a_script_error_is_told_with_its_tick_its_file_and_its_line(cli):
    scene = plain_game().write()
    fault = '\tif position.x > 1 and velocity.y > 6:\n\t\tget_node_or_null("Hat").hide()\n'
    change(scene.with_name("player.gd"), "\tmove_and_slide()\n", f"\tmove_and_slide()\n{fault}")
    Path("script.json").write_text(json.dumps({"format": 1, "inputs": [SETTLE, hold(15, "east"), hold(5, "hop")]}))
    status, _, err = cli("run", scene, "--live", "--script", "script.json")
    assert status == 1
    assert "at tick 46" in err
    assert "player.gd:24" in err


def test_each_proof_plays_to_its_marker(cli):
    game = yard_game("spawned", "skim", seed=5)
    add_island(game)
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (-2, 1, -4), (1, 2, 1), "dawn")
    scene = game.write()
    status, report = verify(cli, scene, "--seed", 7)
    assert (status, len(report["markers"])) == (0, 3)
    for marker in report["markers"]:
        Path("proof.json").write_text(json.dumps(marker["proof"]))
        _, out, _ = cli("run", scene, "--live", "--script", "proof.json", "--json")
        trace = [json.loads(line) for line in out.splitlines()]
        assert events_of(trace)[-1] == ("finished" if node_of(marker) == "Arch" else "collected")


def test_a_recording_fails_at_the_tick_on_which_a_moved_platform_first_matters(cli):
    game = plain_game()
    game.add_box("Step", (8, -0.5, 0), (3, 1, 3))
    scene = game.write()
    trace = run_live(
        cli, scene, SETTLE, hold(55, "east"), hold(42, "east", "hop"), {"ticks": 40}, output="run.json"
    )
    assert cli("replay", "run.json", "--live")[0] == 0

    change(scene, "Vector3(8, -0.5, 0)", "Vector3(8, -0.5, 6)")
    status, out, _ = cli("replay", "run.json", "--live")
    fallen = run_live(cli, scene, SETTLE, hold(55, "east"), hold(42, "east", "hop"), {"ticks": 40})
    tick = next(
        old["tick"] for old, new in zip(trace, fallen) if math.dist(old["position"], new["position"]) > 0.05
    )
    assert status == 1
    assert f"at tick {tick}:" in out
    assert 0 <= tick - next(line["tick"] for line in trace[90:] if line["grounded"]) <= 1


@pytest.mark.parametrize("detour", [(), (hold(1, "again"), SETTLE)], ids=["straight", "after a reload"])
def test_a_recording_proves_what_it_collects_and_the_search_goes_on_from_it(cli, detour):
    game = plain_game()
    add_vault(game, "riddle")
    game.add("High", "coin", (0, 8, 3))
    scene = game.write()
    Path("proofs").mkdir()
    assert verdicts(verify(cli, scene, "--proofs", "proofs")[1]) == {"Near": True, "Locked": False, "High": False}

    shutil.rmtree("proofs/level.tscn")
    presses = [hold(2, "creep"), {"ticks": 2}] * 6
    run_live(cli, scene, SETTLE, *detour, hold(36, "east"), *presses, SETTLE, output="proofs/riddle.json")
    _, report = verify(cli, scene, "--proofs", "proofs")
    assert verdicts(report) == {"Near": True, "Locked": True, "High": False}
    proofs = {node_of(marker): marker["proof"] for marker in report["markers"]}
    assert proofs["Near"]["inputs"][-1]["actions"] == {"east": 1}
    assert coins_taken_by(scene, proofs["Locked"]) == ["Near", "Locked"]

    change(scene.with_name("riddle.gd"), "== 6", "== 60")
    assert not verdicts(verify(cli, scene, "--proofs", "proofs")[1])["Locked"]
