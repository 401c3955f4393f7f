"""The queue that owns the frame's budget, alone and in the window. Its clock is a counter, so nothing is timed."""

import ast
import itertools
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest
from helpers.scenes import FLOOR, block, level_of, random_bodies

import sandbox
from sandbox import find_ledges
from sandbox.app import reclip_scheduler
from sandbox.app.work_queue import BUDGET, URGENT_BUDGET, WorkQueue
from sandbox.geometry.transform import Transform
from sandbox.physics.body import Body, Box
from sandbox.physics.motion import Motion
from sandbox.view.scene import Scene

TWO = [FLOOR, block(2, 0, -1, 4, 1, 1), block(4, 0, -1, 6, 1, 1)]
PLENTY = 10**9


def queue_with_room_for(steps):
    """The queue reads the clock once after each step, and each reading moves the clock on."""
    readings = itertools.count()
    return WorkQueue(lambda: next(readings) * BUDGET / (steps - 0.5))


def task(name, steps, log):
    def step():
        if log.count(name) == steps:
            return False
        log.append(name)
        return True

    return step


def view(me):
    return pygame.surfarray.array3d(me.screen.subsurface(me.work.panes.main.camera.rect))


def fresh_view(me):
    me.work.panes.adopt(Scene(me.sim, me.work.shown.edges))
    me.work.scene.select(frozenset(me.work.editor.selection.ids))
    me.settle()
    return view(me)


def share_that_differs(one, other):
    return (one != other).any(axis=2).mean()


def drawn_ledges(scene):
    rows = scene.strokes.rows[~np.isnan(scene.strokes.boxes[:, 0])]  # A dead row's box is NaN.
    return sorted(rows.tolist())


def test_a_frame_stops_taking_steps_when_its_budget_is_spent():
    queue, log = queue_with_room_for(5), []
    counts = []
    for _ in range(4):
        queue.begin_frame()
        counts.append((queue.run([task("a", 12, log)]), len(log)))
    assert counts == [(True, 5), (True, 10), (True, 12), (False, 12)]


def test_the_runs_of_one_frame_share_its_budget_but_each_takes_a_step():
    queue, log = queue_with_room_for(5), []
    queue.begin_frame()
    queue.run([task("a", 99, log)])
    queue.run([task("b", 99, log)])
    assert "".join(log) == "aaaaab"


def test_an_endless_task_starves_no_other():
    queue, log = queue_with_room_for(1), []
    for _ in range(6):
        queue.begin_frame()
        queue.run([task("x", 99, log)])
        queue.run([task("a", 99, log), task("b", 1, log), task("c", 99, log)])
    assert "".join(log).replace("x", "") == "abcaca"


@pytest.mark.parametrize("paused", [False, True])
def test_with_time_to_spare_each_frame_of_a_drag_shows_its_exact_ledges(user, paused):
    me = user(level_of(TWO))
    me.window.queue = queue_with_room_for(PLENTY)
    me.work.playback.paused = paused
    with me.pressing((5, 1, 0)):
        for z, length in ((0.5, 6.5), (1, 7), (1.5, 7.5)):
            me.move((5, 1, z))
            assert not me.sim.edges.behind  # This comes first, since asking for ledges would catch up.
            assert drawn_ledges(me.work.scene) == drawn_ledges(Scene(me.sim, me.work.shown.edges))
            assert sum(ledge.length for ledge in me.sim.edges.ledges() if ledge.body == 1) == pytest.approx(length)


@pytest.mark.parametrize(("step_seconds", "lags"), [(0.0, False), (URGENT_BUDGET, True)], ids=["short", "long"])
def test_only_a_short_update_of_the_ledges_outlasts_the_budget_and_other_work_waits(
    user, monkeypatch, step_seconds, lags
):
    def seconds_taken(action):
        action()
        return step_seconds

    monkeypatch.setattr(reclip_scheduler, "seconds_taken", seconds_taken)
    me = user(level_of(TWO))
    me.press("p", "2")
    now = [0.0]
    log = []
    me.window.queue = WorkQueue(lambda: now[0])
    begin_frame = me.window.queue.begin_frame

    def begin_late_frame():
        begin_frame()
        now[0] += (BUDGET + URGENT_BUDGET) / 2

    monkeypatch.setattr(me.window.queue, "begin_frame", begin_late_frame)
    with me.pressing((5, 1, 0)):
        me.move((5, 1, 0.5))
        monkeypatch.setattr(me.work.arcs, "step", task("arc", 99, log))
        for z in (1, 1.5, 2):
            me.move((5, 1, z))
            assert me.work.scene.lagging == lags
        assert not log
    me.wait(20)
    assert log


def test_with_no_time_to_spare_the_ledges_lag_a_drag_but_keep_coming_and_are_exact_when_it_ends(user):
    me = user(level_of(TWO))
    me.window.queue = queue_with_room_for(1)
    me.press("p", "2")
    shown = set()
    with me.pressing((5, 1, 0)):
        for move in range(2, 80):
            me.move((5, 1, 0.25 * (move % 2 + move // 12 + 1)))
            assert me.work.scene.lagging
            shown.add(me.work.scene.clipped_bodies[2].transform.position)
    assert len(shown) > 3
    assert not me.work.scene.lagging
    assert drawn_ledges(me.work.scene) == drawn_ledges(Scene(me.sim, me.work.shown.edges))
    assert list(me.sim.edges) == list(find_ledges(me.sim.level()))


@pytest.mark.parametrize(("start", "end"), [((5, 1, 0), (5, 1, 3)), ((-2, 0, 0), (-2, 0, 3))], ids=["box", "floor"])
def test_with_no_time_to_spare_a_dragged_body_and_every_panel_are_drawn_in_each_frame(user, start, end):
    me = user(level_of([block(-7, -1, -2, 7, 0, 2), *TWO[1:]]))
    me.window.queue = queue_with_room_for(1)
    me.press("p", "2")
    pane = me.work.panes.main
    me.settle()
    _, body = pane.depth_at(me.pixel(start))
    marker = (255, 0, 255)
    with me.pressing(start):
        for _ in range(3):
            for place in (end, start):
                me.screen.fill(marker)
                me.move(place)
                assert (pane.depth_at(me.pixel(end))[1] == body) == (place == end)
                assert not (pygame.surfarray.array3d(me.screen) == marker).all(axis=2).any()


@pytest.mark.parametrize("seed", range(4))
def test_however_little_time_frames_have_the_picture_ends_as_a_fresh_one(user, seed):
    me = user(level_of(TWO + random_bodies(seed, spread=7)))
    rng = random.Random(seed)
    me.press("p")
    for _ in range(4):
        pointer = pygame.Vector2(me.pixel(rng.choice(me.sim.level().bodies).transform.position))
        with me.pressing(tuple(map(round, pointer)), button=rng.choice((1, 1, 1, 2, 3))):
            for _ in range(8):
                me.window.queue = queue_with_room_for(rng.choice((1, 3, 12, 40)))
                pointer += rng.uniform(-20, 20), rng.uniform(-20, 20)
                me.move(tuple(map(round, pointer)))
        me.press(*rng.choice(([], ["ctrl+z"])))
    me.window.queue = queue_with_room_for(30)
    me.press("escape")
    assert not all(me.window.frame(1 / 60) for _ in range(500))
    assert share_that_differs(view(me), fresh_view(me)) < 2e-4


def test_the_queue_brings_a_movers_sprite_and_ledges_up_to_date(user):
    level = level_of(TWO)
    turntable = Body(3, Box((3.0, 0.4, 1.0)), Transform((3.0, 1.3, 1.0)), motion=Motion(spin=45.0))
    me = user(replace(level, bodies=(*level.bodies, turntable)))
    me.window.queue = queue_with_room_for(2)
    before = view(me)
    me.wait(40)
    me.press("p")
    assert not all(me.window.frame(1 / 60) for _ in range(500))
    assert share_that_differs(view(me), before) > 2e-3
    assert share_that_differs(view(me), fresh_view(me)) < 2e-4


def test_no_other_module_of_the_window_reads_the_clock():
    clocks = {"perf_counter", "monotonic", "process_time", "thread_time", "time", "get_ticks", "Clock"}
    root = Path(sandbox.__file__).parent
    readers = set()
    for path in [*(root / "view").rglob("*.py"), *(root / "app").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = []
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("time", "pygame.time"):
                names = [node.attr]
            elif isinstance(node, ast.ImportFrom) and node.module in ("time", "pygame.time"):
                names = [alias.name for alias in node.names]
            if clocks & {name.removesuffix("_ns") for name in names}:
                readers.add(path.name)
    # The loading screen animates its bar before there are any frames.
    assert readers - {"loading_screen.py"} == {"work_queue.py"}
