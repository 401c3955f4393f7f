"""Starting and stopping Godot: saves, what cannot be loaded, tick rates, strangers, and processes left behind."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers.godot_games import GODOT, change, files_in, game, needs_godot, on_posix, shell_program, with_script
from helpers.scenes import DATA, ROOT

from sandbox.engine.link import accept_agent
from sandbox.engine.output import load_failure
from sandbox.engine.process import Process
from sandbox.engine.project import Project
from sandbox.engine.session import Session
from sandbox.errors import InputError


def case(name):
    return Path(shutil.copytree(DATA / "godot-cases" / name, name), "level.tscn")


def session_of(scene, godot=GODOT):
    project = Project.of(scene, godot)
    return Session(project, project.runnable(print))


def beating(path):
    """Return GDScript statements that never end, and that keep making a file."""
    return f"\twhile true:\n\t\tFileAccess.open({json.dumps(str(path))}, FileAccess.WRITE)\n\t\tOS.delay_msec(20)"


def stops_beating(path):
    for _ in range(30):
        path.unlink(missing_ok=True)
        time.sleep(0.3)
        if not path.exists():
            return True
    return False


def wait_for_beat(path, command):
    while not path.exists():
        assert command.poll() is None
        time.sleep(0.05)


@needs_godot
@on_posix
@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["", "unset XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME"])
def test_saves_reach_neither_the_project_nor_the_users_home(cli, monkeypatch, launcher):
    """Without the XDG variables, Godot finds its saves from HOME alone, as it does on macOS."""
    Path("me").mkdir()
    for name in ("HOME", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(Path("me").absolute()))
    scene = case("saves")
    (scene.parent / "save.txt").write_text("the user's progress")
    (scene.parent / ".godot").mkdir()
    (scene.parent / ".godot" / "global_script_class_cache.cfg").write_text("list=[]\n")
    before = files_in(scene.parent)
    godot = shell_program("launcher", f'{launcher}\nexec "{GODOT}" "$@"')
    status, _, err = cli("info", scene, "--engine", "--godot", godot)
    assert status == 0, err
    assert files_in(scene.parent) == before
    assert files_in(Path("me")) == {}


@needs_godot
@on_posix
@pytest.mark.slow
def test_no_script_runs_in_a_godot_that_insists_on_the_users_saves():
    scene = game("hopper")
    (scene.parent / "saver.gd").write_text('extends Node\nfunc _init():\n\tFileAccess.open("user://save", 2)\n')
    with open(scene.parent / "project.godot", "a") as settings:
        settings.write('[autoload]\nSaver="*res://saver.gd"\n')
    godot = shell_program("launcher", f'XDG_DATA_HOME="{Path("me").absolute()}" exec "{GODOT}" "$@"')
    with pytest.raises(InputError, match="so the game was not run"), session_of(scene, godot):
        pass
    assert list(Path("me").rglob("save")) == []


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize("command", [("info", "--engine"), ("learn",), ("verify",)])
@pytest.mark.parametrize(("name", "cause"), [("csharp", "Builder.cs is a C#"), ("missing-file", "res://gone.tscn")])
def test_a_level_that_lacks_a_part_is_refused(cli, command, name, cause):
    status, _, err = cli(*command, case(name))
    assert status == 2
    assert cause in err
    assert "Godot said: ERROR" in err


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "settings", "missing"),
    [
        ('load("res://pont é.tscn")', "", "res://pont é.tscn"),
        ('load("res://gone.glb")', "", "res://gone.glb"),
        ('load("uid://c4cp0al3ljsjv")', "", "a uid:// path"),
        ('load("res://gone.tres")', "run/disable_stderr=true", "res://gone.tres"),
        ("pass", '[autoload]\nGone="*res://gone.gd"', "res://gone.gd"),
        ('load("user://save.tres")\n\tload("")\n\tpush_error("oops")', 'config/icon="res://gone.png"', None),
        ("pass", '[gui]\ntheme/custom="res://gone.tres"', None),
    ],
)
def test_what_a_game_fails_to_load_is_told_from_noise(cli, statement, settings, missing):
    scene = with_script(game("hopper"), f"func _ready():\n\t{statement}")
    with open(scene.parent / "project.godot", "a") as file:
        file.write(settings + "\n")
    status, _, err = cli("info", scene, "--engine")
    if missing:
        assert status == 2
        assert f"{missing} could not be loaded" in err
    else:
        assert status == 0, err


def test_a_csharp_class_that_was_not_built_is_a_failure():
    line = "ERROR: Cannot instantiate C# script because the associated class could not be found."
    line += " Script: 'res://A.cs'. Make sure the script exists"
    assert load_failure([line]).startswith("res://A.cs could not be loaded")


@needs_godot
@pytest.mark.slow
@pytest.mark.parametrize("how", ["override", "feature", "script", "later"])
def test_a_frame_is_one_tick_however_the_rate_was_set(how):
    script = 'func _process(delta):\n\tprinterr("frame ", roundi(1 / delta))\nfunc _ready():\n\tpass\n'
    if how == "later":
        script += "\tawait get_tree().create_timer(1).timeout\n"
    if how in ("script", "later"):
        script += "\tEngine.physics_ticks_per_second = 90"
    scene = with_script(game("hopper"), script)
    if how == "override":
        (scene.parent / "override.cfg").write_text("[physics]\ncommon/physics_ticks_per_second=90\n")
    if how == "feature":
        (scene.parent / "override.cfg").write_text("[physics]\ncommon/physics_ticks_per_second.pc=90\n")
    for _ in range(2):
        with session_of(scene) as session:
            assert session.start()["tick_rate"] == 90
            assert {line for line in session.log().splitlines() if line.startswith("frame")} == {"frame 90"}


@needs_godot
@pytest.mark.slow
def test_a_rate_that_changes_in_play_is_refused():
    script = "func _ready():\n\tawait get_tree().create_timer(8).timeout\n\tEngine.physics_ticks_per_second = 90"
    with session_of(with_script(game("hopper"), script)) as session:
        session.start()
        with pytest.raises(InputError, match="changed its tick rate from 60 to 90"):
            session.ask("watch_tick_rate", frames=600)


@needs_godot
@pytest.mark.slow
def test_the_speed_is_learnt_at_the_rate_of_override_cfg(cli):
    scene = case("tick-override")
    status, _, err = cli("learn", scene)
    assert status == 0, err
    player = json.loads((scene.parent / "ledgelab.game.json").read_text())["player"]
    assert player["tick_rate"] == 120
    assert player["run_speed"] == pytest.approx(5, rel=0.03)


def test_strangers_are_ignored_until_the_agent_calls():
    token = b"0123456789abcdef" * 2
    strangers = [b"", b"GET / HTTP/1.1\r\n\r\n", b"\xff" * 4, b"\xff" * 999, b"f" * 32, token[:-1], *[b""] * 70]
    greetings = [*strangers, token + b"the agent"]
    turns = iter(range(500))
    with ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        socket.create_connection(server.getsockname()).close()

        def call_again():
            if greetings:
                stack.enter_context(socket.create_connection(server.getsockname())).sendall(greetings.pop(0))
            return next(turns, None) is not None

        agent = stack.enter_context(accept_agent(server, token, call_again))
        agent.settimeout(10)
        assert agent.recv(99) == b"the agent"


# A program whose child keeps making a file, as Godot behind a launcher would.
CHILD = "import sys, time\nwhile True:\n open(sys.argv[1], 'w').close()\n time.sleep(0.02)"
LAUNCHER = [sys.executable, "-c", "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]])"]


def test_a_program_and_its_children_end_with_the_block(tmp_path):
    beat = tmp_path / "beat"
    with Process() as process:
        process.start([*LAUNCHER, CHILD, str(beat)])
        while not beat.exists():
            assert process.wait(0.05) is None, process.output()
    assert stops_beating(beat)


@pytest.mark.slow
def test_a_program_and_its_children_end_when_ledgelab_is_killed(tmp_path):
    beat = tmp_path / "beat"
    code = (
        "import sys; from sandbox.engine.process import Process; p = Process(); p.start(sys.argv[1:]); p.wait(99)"
    )
    with subprocess.Popen([sys.executable, "-c", code, *LAUNCHER, CHILD, beat], cwd=ROOT) as command:
        wait_for_beat(beat, command)
        command.kill()
    assert stops_beating(beat)


@needs_godot
@on_posix
@pytest.mark.slow
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("stage", ["import", "game"])
def test_a_hung_godot_does_not_outlive_the_command(tmp_path, how, stage):
    beat = tmp_path / "beat"
    scene = with_script(game("hopper"), f"func _ready():\n{beating(beat)}")
    if stage == "import":
        change(scene.parent / "level.gd", "extends", "@tool\nclass_name Hang\nextends")
        change(scene.parent / "level.gd", "_ready", "_init")
        change(scene.parent / "level.gd", "\twhile true", "\twhile Engine.is_editor_hint()")
        with open(scene.parent / "project.godot", "a") as settings:
            settings.write('[autoload]\nHanger="*res://level.gd"\n')
    words = [sys.executable, ROOT / "main.py", "info", scene, "--engine", "--godot", GODOT]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=environment) as command:
        wait_for_beat(beat, command)
        command.send_signal(getattr(signal, how))
        assert "Traceback" not in command.communicate()[1]
    assert stops_beating(beat)
