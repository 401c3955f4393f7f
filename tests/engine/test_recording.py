"""`record` in a real Godot window on a virtual screen, with real key and mouse events."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.godot_games import change, needs_godot
from helpers.scenes import ROOT
from helpers.trial_games import TrialGame

needs_screen = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
pytestmark = [needs_godot, needs_screen, pytest.mark.slow]

MOUSE_LOOK = """
func _ready() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-event.relative.x * 0.005)
	if event is InputEventKey and event.keycode == KEY_Q:
		get_tree().quit()


"""


@pytest.fixture
def screen(monkeypatch):
    """Starts a virtual screen, and makes it the display."""
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24"], stdout=subprocess.PIPE
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, text=True).stdout


def hold(key):
    xdotool("keydown", key, "sleep", 0.5, "keyup", key, "sleep", 0.5)


def test_what_is_played_with_the_focus_is_recorded_and_replays(cli, screen):
    game = TrialGame(is_turned=False)
    game.add_box("Field", (0, -0.5, 0), (100, 1, 100))
    scene = game.write()
    player = scene.with_name("player.gd")
    change(player, "func _physics_process", f"{MOUSE_LOOK}func _physics_process")
    change(player, '"north", "south")', '"north", "south").rotated(-rotation.y)')
    words = [sys.executable, ROOT / "main.py", "record", scene, "-o", "run.json"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYTHONUNBUFFERED": "1"}
    ) as command:
        assert command.stdout.readline().startswith("Recording.")
        window = xdotool("search", "--onlyvisible", "--name", "DEBUG").split()[-1]
        xdotool("windowfocus", "--sync", window, "sleep", 1)
        hold("d")
        for _ in range(5):
            xdotool("mousemove_relative", 20, 0, "sleep", 0.1)
        hold("w")
        xdotool("windowunmap", "--sync", window, "sleep", 0.5)
        hold("s")
        xdotool("windowmap", "--sync", window, "windowfocus", "--sync", window, "sleep", 1)
        xdotool("keydown", "d", "sleep", 0.3, "key", "q")  # It quits at a run.
    assert command.returncode == 0

    runs = json.loads(Path("run.json").read_text())["inputs"]
    assert {action for run in runs for action in run.get("actions", ())} == {"east", "north"}
    assert sum(run["ticks"] * run.get("mouse", (0, 0))[0] for run in runs) == pytest.approx(100, abs=21)
    status, out, _ = cli("replay", "run.json", "--live")
    assert status == 0, out
