"""Every kind of record is written as the JSON that the manual shows, whatever its class is in Python."""

import json
from pathlib import Path

from helpers.files import write

from sandbox import load_level, load_script, save_level
from sandbox.formats.native.script import save_script

BOX = {"box": [1, 1, 1]}
SPAWN = {"position": [0, 1, 0], "facing": 30}
NPCS = [
    {"name": "guard", "position": [0, 0, 0], "facing": 0, "patrol": [[1, 0, 0]], "run": True},
    {"name": "cat", "position": [0, 0, 0], "facing": 0, "wander": 2},
]
DISMISSED = [{"kind": "snag", "position": [0, 0, 0], "within": 1}]
LEVEL = {
    "format": 1,
    "name": "Everything",
    "spawn": SPAWN,
    "markers": [
        {"name": "key", "position": [0, 0, 0], "bounds": [-1, -1, -1, 1, 1, 1], "sets": "a", "for": 0},
        {"name": "end", "position": [1, 0, 0], "sphere": 1, "finish": True, "after": ["key"], "when": ["a"]},
    ],
    "npcs": NPCS,
    "clips": {"climb": {"length": 2, "loop": False, "events": [{"time": 1, "name": "up"}]}},
    "dismissed": DISMISSED,
    "bodies": [
        {**BOX, "motion": {"keys": [[0, 0, 0, 0, 0], [1, 1, 0, 0, 90]], "repeat_from": 0.5}},
        {**BOX, "motion": {"path": [[0, 1, 0]], "speed": 3, "start": "ridden", "parked": True, "when": ["a"]}},
        {**BOX, "hazard": True, "motion": {"spin": 0}, "when": ["a", "b"], "at_least": 1},
        {**BOX, "crumble": {"after": 0, "back": 0}},
    ],
    "volumes": [
        {**BOX, "teleport": [0, 0, 0], "facing": 0},
        {**BOX, "sets": ["a", "b"], "delay": 1, "relay": True},
        {**BOX, "tag": ""},
    ],
    "scenery": [{"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}],
}
SCRIPT = {
    "format": 1,
    "start": SPAWN,
    "rule": "classic",
    "edits": [{"tick": 1, "spawn": SPAWN, "place": SPAWN, "markers": [], "npcs": NPCS, "dismissed": DISMISSED}],
    "inputs": [{"ticks": 3, "move": [1, 0], "jump": True}, {"ticks": 2}],
}


def test_a_level_is_saved_as_it_was_written():
    save_level(load_level(write("level.json", json.dumps(LEVEL))), "saved.json")
    assert json.loads(Path("saved.json").read_text()) == LEVEL


def test_a_script_is_saved_as_it_was_written():
    save_script(load_script(write("script.json", json.dumps(SCRIPT))), Path("saved.json"))
    assert json.loads(Path("saved.json").read_text()) == SCRIPT
