"""Finding Godot as users have it, on the command line and in the window."""

import os
from pathlib import Path

import pygame
import pytest
from helpers.godot_games import GODOT, game, needs_godot, on_posix, shell_program

from sandbox.app.files.preferences import Preferences
from sandbox.engine.program import NoGodot, find_godot

pytestmark = on_posix
ANSWER = "echo 4.6.stable.official.89cea1439"


@pytest.fixture
def no_godot(monkeypatch):
    monkeypatch.delenv("GODOT", raising=False)
    folders = [folder for folder in os.get_exec_path() if not list(Path(folder).glob("[Gg]odot*"))]
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path("bin").absolute()), *folders]))


@pytest.mark.parametrize(
    "place",
    [
        "Godot.app/Contents/MacOS/Godot",
        "Godot_mono.app/Contents/MacOS/Godot",
        "Godot_v4.6-stable_win64.exe",
        "Godot_v4.6-stable_linux.x86_64",
        "Godot_v4.6-stable_mono_win64/Godot_v4.6-stable_mono_win64.exe",
        "godot4",
    ],
)
def test_godot_is_found_by_its_file_by_its_folder_and_on_the_path(no_godot, place):
    program = shell_program(f"bin/{place}", ANSWER)
    shell_program("bin/godot-lint", "touch ran")
    for given in (program, Path("bin", Path(place).parts[0]), "bin", None):
        assert find_godot(given) == str(program)
    assert not Path("ran").exists()


def test_the_newest_is_taken_and_never_its_console_wrapper(no_godot):
    for name in ("godot", "Godot_v3.6-stable_win64.exe"):
        shell_program(f"bin/{name}", "echo 3.6.stable")
    shell_program("bin/Godot_v4.9-stable_win64.exe", ANSWER)
    newest = shell_program("bin/Godot_v4.10-stable_win64.exe", ANSWER)
    wrapper = shell_program("bin/Godot_v4.10-stable_win64_console.exe", ANSWER)
    assert [find_godot(given) for given in (None, "bin", wrapper)] == [str(newest)] * 3


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (None, "no such program"),
        ("echo 3.5.2.stable", "this is Godot 3.5.2"),
        ("echo 4.2.2.stable.official", "this is Godot 4.2.2"),
        ("echo こんにちは", "does not answer as Godot does: こんにちは"),
    ],
)
def test_a_godot_that_will_not_do(cli, commands, cause):
    if commands:
        shell_program("fake", commands)
    status, _, err = cli("info", game("hopper"), "--engine", "--godot", "./fake")
    assert status == 2
    assert cause in err
    assert "4.3 or later" in err


def test_a_download_that_may_not_be_run_is_said_to_be_one():
    shell_program("Godot_v4.6", ANSWER).chmod(0o644)
    with pytest.raises(NoGodot, match="not marked as a program"):
        find_godot("Godot_v4.6")


def test_the_window_asks_until_it_is_given_a_godot_and_remembers_it(no_godot, user):
    program = shell_program("Apps/Godot.app/Contents/MacOS/Godot", ANSWER)
    Path("empty").mkdir()
    me = user()
    me.window.commands["godot"].run()
    me.wait()
    me.type("empty")
    assert "there is no Godot in this folder" in me.work.modes.dialog.text
    assert Preferences.load().godot == ""
    me.type("Apps/Godot.app")
    assert not me.work.modes.dialog
    assert Preferences.load().godot == str(program)
    dropped = shell_program("Godot_v4.6-stable_win64.exe", ANSWER)
    me.window.commands["godot"].run()
    me.post(pygame.DROPFILE, file=str(dropped))
    me.wait()
    assert not me.work.modes.dialog
    assert Preferences.load().godot == str(dropped)


def test_the_window_lists_godots_and_not_levels(no_godot, user):
    for name in ("Godot_v4.6-stable_win64.exe", "Godot_v4.6-stable_win64_console.exe", "Godot_v4.6.zip", "a.tscn"):
        shell_program(f"Downloads/{name}", ANSWER)
    me = user()
    me.window.commands["godot"].run()
    me.wait()
    me.type("Downloads/", then="tab")
    assert me.work.ui.typing.text == "Downloads/Godot_v4.6-stable_win64.exe"


@pytest.mark.parametrize("is_chosen", [True, False])
def test_a_window_that_opens_on_a_scene_uses_the_chosen_godot_or_asks(no_godot, cli, monkeypatch, is_chosen):
    scene = game("hopper")
    godot = shell_program("chosen", f'[ "$1" = --version ] && {ANSWER} || touch "{Path("ran").absolute()}"')
    Preferences(godot_projects={str(scene.parent.absolute()): True}, godot=str(godot) if is_chosen else "").save()
    dialogs = []
    monkeypatch.setattr("sandbox.cli.window.require_a_screen", lambda: None)
    monkeypatch.setattr(
        "sandbox.app.window.Window.run", lambda window: dialogs.append(window.work.modes.dialog.title)
    )
    cli(scene)
    assert Path("ran").exists() == is_chosen
    assert dialogs == ([] if is_chosen else ["Where is Godot?"])


@needs_godot
@pytest.mark.slow
def test_the_window_asks_for_godot_when_it_needs_one_and_then_goes_on(no_godot, user):
    me = user(game("hopper"))
    me.click("dialog Use Godot")
    assert "Godot was not found" in me.work.modes.dialog.text
    me.type(GODOT)
    assert any(body.motion for body in me.sim.world.bodies.values())
    other = user()
    other.window.files.open(me.window.files.path)
    assert any(body.motion for body in other.sim.world.bodies.values())
