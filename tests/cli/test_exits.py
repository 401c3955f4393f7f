"""Odd events, unexpected errors, closed pipes, full disks and signals."""

import errno
import io
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from helpers.files import write
from helpers.scenes import FLOOR, ROOT, level_of

from sandbox import Simulation, load_level
from sandbox.analysis import workers
from sandbox.app.playback import Playback
from sandbox.cli.main import main

MAIN = [sys.executable, str(ROOT / "main.py")]
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc or /dev/full")
KEYS = "b m l x r u t g z y d a s p n c k j h f q e v o i 1 2 3 4 5 8 9 . , [ ] = - home end delete backspace tab"
KEYS = [*KEYS.split(), "return", "escape", "space", "up", "left", "page up", "f1", "f2", "f3", "f5", "f12"]


def unreachable():
    return write(
        "a.json", json.dumps({"format": 1, "bodies": [{"box": [4, 1, 4]}], "markers": [{"position": [0, 50, 0]}]})
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ", 6))))
@pytest.mark.slow
def test_random_events_and_sizes(user, seed):
    rng = random.Random(seed)
    me = user("keep" if seed % 2 else "yard")
    me.work.analysis.background.start = lambda *job: None
    for _ in range(250):
        width, height = me.screen.get_size()
        named = [hit_area.rect.center for hit_area in me.work.ui.hit_areas if hit_area.press or hit_area.drag]
        anywhere = (rng.randint(-20, width + 20), rng.randint(-20, height + 20))
        pixel = rng.choice(named) if named and rng.random() < 0.5 else anywhere
        choice = rng.random()
        if choice < 0.04:
            sizes = [1, 7, 120, 300, 640, 900]
            pygame.display.set_mode((rng.choice(sizes), rng.choice(sizes)), pygame.RESIZABLE)
        elif choice < 0.35:
            me.press(rng.choice(["", "", "ctrl+", "shift+"]) + rng.choice(KEYS))
        elif choice < 0.42:
            me.type(rng.choice(["0", "-1", "1e9", "nan", "0.02", "3", "", ".", "é\0", "x" * 300]))
        elif choice < 0.47:
            me.post(pygame.MOUSEWHEEL, x=rng.choice([0, 2]), y=rng.choice([-60, -1, 1, 60]))
        elif choice < 0.65:
            me.post(pygame.MOUSEMOTION, pos=pixel)
        else:
            for kind in rng.sample([pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP], rng.randint(1, 2)):
                me.post(kind, pos=pixel, button=rng.choice([1, 1, 1, 2, 3]))
        me.wait()
    session = me.work.session
    session.commit("what was being dragged")
    while session.done:
        session.undo()
    assert session.level == session.history.recording().level


@pytest.mark.parametrize("size", [(300, 700), (1, 1), (900, 20)])
def test_a_tiny_window_shows_the_corner_of_the_layout(user, size):
    me = user()
    corner = me.screen.get_at((0, 0))
    pygame.display.set_mode(size, pygame.RESIZABLE)
    me.press("5", "f1", "escape")
    assert me.screen.get_size() == size
    assert me.screen.get_at((0, 0)) == corner


def test_an_unexpected_error_keeps_the_work_and_the_recording(cli, monkeypatch):
    def advance(playback, seconds, held):
        playback.change_settings({"gravity": 9})
        playback.tick(held(), recorded=False)
        raise ZeroDivisionError

    monkeypatch.setattr(Playback, "advance", advance)
    status, _, err = cli("yard")
    work, recording = re.findall(r"is in (\S+\.json)", err)
    assert status == 3
    assert "ZeroDivisionError" in err
    assert load_level(work).settings.gravity == 9
    assert "after 1 tick" in cli("replay", recording)[1]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_does_not_change_the_verdict(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    environment = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
    assert subprocess.call([*MAIN, "reach", unreachable()], stdout=writer, stderr=writer, env=environment) == 1
    os.close(writer)


def test_a_closed_pipe_as_windows_reports_it(monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", Closed())
    assert main(["reach", str(unreachable())]) == 1


@LINUX
@pytest.mark.parametrize("words", ["edges yard --json", "edges yard", "edges yard -o full.json"])
def test_a_full_disk_is_one_line(words):
    Path("full.json").symlink_to("/dev/full")
    with open("/dev/full", "w") as full:
        done = subprocess.run([*MAIN, *words.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "No space left" in done.stderr


def running_in(session):
    running = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, leader = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(leader) == session and state != "Z":
            running.append(stat)
    return running


@LINUX
@pytest.mark.parametrize("stop, status", [("terminate", 143), ("kill", -9)])
def test_workers_end_with_the_command(stop, status):
    def until(condition):
        give_up = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up
            time.sleep(0.05)

    words = [*MAIN, "check", "yard", "--ticks", "1000000", "--jobs", "2"]
    process = subprocess.Popen(words, start_new_session=True, stderr=subprocess.DEVNULL)
    until(lambda: len(running_in(process.pid)) >= 4)
    getattr(process, stop)()
    assert process.wait() == status
    until(lambda: not running_in(process.pid))


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    sim = Simulation(level_of([FLOOR]))
    counts = []
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda count, *_: counts.append(count))
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    workers.Workers(sim, 128)
    assert counts == [61]


@pytest.mark.parametrize("script", ["dev.py", "main.py"])
def test_the_version_and_a_python_that_is_too_old(script):
    said = subprocess.check_output([sys.executable, ROOT / script, "--version"], text=True)
    assert re.fullmatch(r"ledgelab \d+\.\d+\.\d+\n", said)
    old = f"import runpy, sys; sys.version_info = (3, 9, 1); runpy.run_path({str(ROOT / script)!r})"
    done = subprocess.run([sys.executable, "-c", old], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Ledgelab needs Python 3.11")
