"""A user's own moves."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pygame
import pytest
from helpers.files import write
from helpers.scenes import FLOOR, ROOT, level_of

from sandbox import load_level, load_moves

GLIDE = (ROOT / "examples" / "glide.py").read_text()
SCRIPT = {"format": 1, "inputs": [{"ticks": 5}, {"ticks": 60, "move": [1, 0], "glide": True}]}


@pytest.fixture(autouse=True)
def files(own_folders):
    write("glide.py", GLIDE)
    write("s.json", json.dumps(SCRIPT))
    write("a.json", json.dumps({"format": 1, "spawn": {"position": [0, 9, 0]}, "bodies": [FLOOR]}))


def rewrite(old, new):
    assert old in GLIDE
    stamp = Path("glide.py").stat().st_mtime_ns + 10**9
    os.utime(write("glide.py", GLIDE.replace(old, new)), ns=(stamp, stamp))


def line_of(text):
    return GLIDE[: GLIDE.index(text)].count("\n") + 1


def test_a_move_is_run_recorded_and_replayed_with_its_settings(cli):
    out = cli(
        *[
            "run",
            "a.json",
            "--script",
            "s.json",
            "--moves",
            "glide.py",
            "--set",
            "glide_speed=4",
            "--json",
            "-o",
            "r.json",
        ]
    )[1]
    last = json.loads(out.splitlines()[-1])
    assert (last["state"], last["hv"], last["vv"]) == ("Gliding", [4, 0, 0], -1.5)
    assert cli("replay", "r.json", "--moves", "glide.py")[0] == 0
    write("glide.py", "open('ran', 'w')")
    status, _, err = cli("replay", "r.json")
    assert status == 2
    assert "--moves glide.py" in err
    assert not Path("ran").exists()


def test_a_level_with_a_moves_setting_opens_without_the_move(cli):
    cli("convert", "a.json", "-o", "b.json", "--moves", "glide.py", "--set", "glide_sink=2")
    assert load_level("b.json").settings.custom == (("glide_sink", 2),)
    assert "from 0.1 to 10" in cli("edges", "b.json", "--moves", "glide.py", "--set", "glide_sink=99")[2]


def test_bots_in_other_processes_use_it(cli):
    status, out, _ = cli("check", "yard", "--moves", "glide.py", "--ticks", 3000, "--jobs", 2, "--json")
    assert status == 0
    assert json.loads(out)["states"]["Gliding"]


@pytest.mark.parametrize(
    "old, new, place, words",
    [
        ("me.memory += me.settings.dt", "me.memory += 1 / 0", None, "ZeroDivisionError"),
        ("me.memory += me.settings.dt", "me.memory +=", None, "SyntaxError"),
        ("me.memory += me.settings.dt", "me.vv = float('nan')", None, "must be finite"),
        ("me.memory += me.settings.dt", "me.hv = (1e999, 0, 0)", None, "must be finite"),
        ("me.memory += me.settings.dt", "me.memory = []", None, "cannot change"),
        ("me.memory += me.settings.dt", "raise SystemExit", None, "SystemExit"),
        ("me.memory += me.settings.dt", "self.count = me.time", "class Glide", "would not replay the same way"),
        ("me.memory += me.settings.dt", "me.vv = -__import__('random').random()", "class Glide", "did not replay"),
        ('"Gliding"', '"Falling"', "class Glide", "'Falling' is already used"),
        ('"Gliding"', '"Dashing"', "class Glide", "'Dashing' is already used"),
        ('"glide_time":', '"gravity":', "class Glide", "'gravity'"),
        ('"lean"', '"leen"', "class Glide", "did you mean 'lean'"),
    ],
)
def test_an_error_names_its_file_and_line(cli, old, new, place, words):
    rewrite(old, new)
    status, _, err = cli("run", "a.json", "--script", "s.json", "--moves", "glide.py")
    assert status == 2
    assert f"glide.py: line {line_of(place or old)}:" in err
    assert words in err
    assert err.count("\n") == 1


def gliding(user):
    me = user(replace(level_of([FLOOR], spawn=(0, 9, 0)), moves=load_moves("glide.py")))
    me.press("2")
    me.post(pygame.KEYDOWN, key=pygame.K_QUOTE, scancode=pygame.KSCAN_APOSTROPHE, mod=0)
    with me.holding("d"):
        me.wait(60)
    me.post(pygame.KEYUP, key=pygame.K_QUOTE, scancode=pygame.KSCAN_APOSTROPHE, mod=0)
    me.press("p")
    me.move((3, 0, 3))
    me.press("b")
    return me


def test_saving_the_file_runs_the_input_again_beside_a_ghost(user):
    me = gliding(user)
    tick, before = me.sim.tick, me.sim.player.position
    rewrite("Setting(7.0", "Setting(3.5")
    me.wait(50)
    assert me.sim.tick == tick
    assert me.sim.player.position[0] == pytest.approx(before[0] / 2, abs=0.1)
    assert tuple(me.work.session.ghost[1][tick]) == before
    assert me.work.session.dirty
    me.press("ctrl+z")
    assert len(me.sim.world.bodies) == 1


@pytest.mark.parametrize("new", ["me.memory +=", "me.memory += 0.01 / (me.time < 0.5)"])
def test_a_broken_file_is_shown_and_loses_nothing(user, new):
    me = gliding(user)
    before = me.work.session.history.recording()
    rewrite("me.memory += me.settings.dt", new)
    me.wait(50)
    assert "glide.py: line" in me.work.notices.problem
    assert me.work.playback.paused
    assert me.work.session.history.recording() == before


def test_an_error_in_play_pauses_at_the_last_whole_tick(user):
    rewrite("me.memory += me.settings.dt", "me.memory += 0.01 / (me.time < 0.5)")
    me = user(replace(level_of([FLOOR], spawn=(0, 9, 0)), moves=load_moves("glide.py")))
    me.post(pygame.KEYDOWN, key=pygame.K_QUOTE, scancode=pygame.KSCAN_APOSTROPHE, mod=0)
    me.wait(60)
    log = me.work.session.history.log
    assert "ZeroDivision" in me.work.notices.problem
    assert me.work.playback.paused
    assert me.sim.player.trace(me.sim.tick) == log.line(log.last)


def test_it_has_a_breakpoint_and_settings_in_the_window(user):
    me = gliding(user)
    me.click("debug tab", "break on Gliding")
    me.press("home", "shift+p")
    me.wait(30)
    assert "entered Gliding" in me.work.notices.message
    me.click("settings tab")
    me.work.ui.scrolled["settings"] = 9999
    me.wait(3)
    me.settle()
    me.fill("glide_speed", "2")
    me.press("end")
    assert me.sim.player.position[0] == pytest.approx(2, abs=0.2)
    me.press("ctrl+z")
    assert me.sim.player.position[0] > 6
    assert me.sim.settings.custom == ()


def test_the_window_asks_before_it_runs_the_moves_that_a_recording_names(user, cli):
    cli(*["run", "a.json", "--script", "s.json", "--moves", "glide.py", "-o", "r.json"])
    me = user()
    for answer, loaded in (("dialog Cancel", ()), ("dialog Run", ("glide.py",))):
        me.post(pygame.DROPFILE, file="r.json")
        me.wait()
        me.click(answer)
        assert me.sim.moves.paths == loaded
    me.wait(80)
    assert me.sim.player.state.name == "Gliding"
    assert not me.work.notices.problem
