"""Files of the user's that look like a command's earlier output are copied before they are replaced."""

import json
from pathlib import Path

import pytest

from sandbox.analysis.reach.result import Verdict
from sandbox.cli.common import open_level
from sandbox.cli.options import parse
from sandbox.cli.verifying import write_game_path


@pytest.fixture(autouse=True)
def _floor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    level = {"format": 1, "bodies": [{"box": [8, 1, 8]}], "spawn": {"position": [0, 1, 0]}}
    Path("floor.json").write_text(json.dumps(level))


def copies():
    return [path.read_text() for path in sorted(Path().glob("*.bak"))]


def record(cli, inputs, output, **members):
    Path("script.json").write_text(json.dumps({"format": 1, "inputs": inputs, **members}))
    status, _, err = cli("run", "floor.json", "--script", "script.json", "-o", output)
    assert status == 0, err
    return err


@pytest.mark.parametrize("command", [("run", "floor.json", "--script"), ("replay",)])
@pytest.mark.parametrize(
    ("inputs", "edits"), [([{"ticks": 5, "jump": True}], []), ([{"ticks": 5}], [{"tick": 2, "restart": True}])]
)
def test_a_recording_of_another_play_is_copied(cli, command, inputs, edits):
    record(cli, inputs, "played.json", edits=edits)
    played = Path("played.json").read_text()
    record(cli, [{"ticks": 5}], "other.json")
    _, _, err = cli(*command, "other.json", "-o", "played.json")
    assert copies() == [played]
    assert "played.json.bak" in err
    assert Path("played.json").read_text() != played


def test_recording_the_same_play_again_leaves_no_copy(cli):
    inputs = [{"ticks": 5, "move": [1, 0]}]
    record(cli, inputs, "played.json")
    first = Path("played.json").read_text()
    Path("floor.json").write_text(Path("floor.json").read_text().replace("[8, 1, 8]", "[9, 1, 9]"))
    record(cli, inputs, "played.json")
    assert Path("played.json").read_text() != first
    assert copies() == []


def test_verify_copies_the_users_trace_and_replaces_its_own():
    trace = "time,x,y,z\n0,1,2,3\n0.1,1,2,4\n"
    output = Path("game-1.csv")
    output.write_text(trace)
    for height in (1.0, -2.5):
        args = parse(["verify", "floor.json", "--scripts", "."])
        args.engine = False
        write_game_path(args, open_level(args), Verdict(True, path=((0.0, height, 0.0),)), output)
        assert copies() == [trace]
        assert output.read_text() == f"time,x,y,z\n0.00000,0.0000,{height:.4f},0.0000\n"
