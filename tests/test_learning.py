"""Learning a game, and verifying its routes, in real Godot."""

import json

import pytest
from godot_games import change, game, needs_godot

from sandbox import load_level
from sandbox.engine.reading import EngineReader
from sandbox.engine.session import Session


@needs_godot
@pytest.mark.parametrize(
    ("name", "player", "jump", "speed", "air_jumps", "markers"),
    [("hopper", "Player", "ui_accept", 5, 0, 2), ("drifter", "Blob", "salta", 6, 1, 1)],
)
def test_two_commands_say_what_the_games_own_player_collects(cli, name, player, jump, speed, air_jumps, markers):
    scene = game(name)
    status, out, err = cli("learn", scene, "--json")
    assert status == 0, err
    learnt, settings = json.loads(out), load_level(scene, engine=EngineReader()).settings
    assert (learnt["player"], learnt["actions"]["jump"]) == (player, jump)
    assert settings.run_speed == pytest.approx(speed, rel=0.03)
    assert (settings.air_jumps, settings.dashes, settings.can_grab) == (air_jumps, 0, False)
    assert settings.height < settings.hand_height < 1.1 * settings.height
    assert all(abs(each["error"]) < 0.05 for each in learnt["measurements"] if "jump" in each["name"])
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    assert (status, [each["verified"] for each in json.loads(out)["markers"]]) == (0, [True] * markers)


@needs_godot
def test_a_player_that_coasts_stops_on_a_post_and_collects_a_cluster_in_one_run(cli, monkeypatch):
    scene, requests, ask = game("skater"), [], Session.ask
    cli("learn", scene)

    def noted(session, do, **request):
        requests.extend([request] * (do == "follow"))
        return ask(session, do, **request)

    monkeypatch.setattr(Session, "ask", noted)
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    assert (status, [each["verified"] for each in json.loads(out)["markers"]]) == (0, [True] * 4)
    assert len(requests) > 1
    assert [each["tick"] for each in requests].count(0) == 1


@needs_godot
def test_what_the_game_can_no_longer_reach_is_not_verified(cli, user):
    scene = game("hopper")
    cli("learn", scene)
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 4.0")
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    low, high = json.loads(out)["markers"]
    assert (status, low["verified"], high["reachable"], high["verified"]) == (1, True, True, False)
    assert "the jump from" in high["failure"]


@needs_godot
def test_learning_again_keeps_what_was_set_by_hand(cli):
    scene = game("hopper")
    file = scene.with_name("ledgelab.game.json")
    file.write_text('{"player": {"run_speed": 3}, "roles": [{"name": "Shelf", "role": "hazard"}]}')
    for _ in range(2):
        assert "Your own run_speed is kept" in cli("learn", scene)[1]
    saved = json.loads(file.read_text())
    assert (saved["player"]["run_speed"], [each["role"] for each in saved["roles"]]) == (3, ["hazard", "marker"])
