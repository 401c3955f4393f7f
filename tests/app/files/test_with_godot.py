"""A command that runs the game waits for the user's consent, and for a good reading of the scene."""

from pathlib import Path

import pytest
from helpers.godot_games import game, on_posix, shell_program

from sandbox.errors import InputError

pytestmark = on_posix


@pytest.mark.parametrize("is_readable", [True, False])
def test_the_command_goes_on_only_if_the_scene_could_be_read_again(user, monkeypatch, is_readable):
    me = user(game("hopper"))
    me.window.files.godot.named = shell_program("godot", "echo 4.6.stable.official.89cea1439")
    level = me.sim.setup

    def read(*_):
        if not is_readable:
            raise InputError("the scene is damaged")
        return level

    monkeypatch.setattr("sandbox.app.files.reading.read_with_progress", read)
    scenes = []
    me.window.files.with_godot(scenes.append)
    me.wait()
    assert scenes == []
    me.click("dialog Use Godot")
    assert scenes == ([Path(level.path)] if is_readable else [])
    assert ("the scene is damaged" in me.work.notices.problem) != is_readable
