"""One undo takes back one edit, and one redo restores one, wherever the timeline stands."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pygame
import pytest
from helpers.scenes import FLOOR, level_of

from sandbox import Controls, Edit, Simulation, load_level, save_level
from sandbox.app.editor.session import EditSession
from sandbox.formats.native.script import save_script
from sandbox.geometry.transform import Transform
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box


def paused(user):
    me = user(level_of([FLOOR]))
    me.press("p")
    me.move((3, 0, 3))
    return me


def boxes(me):
    assert me.sim.level() == me.work.session.level
    return len(me.sim.world.bodies) - 1


def path_of(session):
    return [session.history.log.line(tick) for tick in range(session.history.log.last + 1)]


def test_undo_from_the_start_of_the_timeline(user):
    me = paused(user)
    me.press(*[".", "b"] * 3, "home", "ctrl+z")
    assert boxes(me) == 2
    assert me.work.session.history.log.last == 3
    me.press("ctrl+y")
    assert boxes(me) == 3


def test_redo_from_a_tick_at_which_undone_edits_still_stood(user):
    me = paused(user)
    me.press(".", "b", ".", "b", ".", "ctrl+z", "ctrl+z", ",", "ctrl+y")
    assert boxes(me) == 1


def test_going_on_from_the_past_keeps_later_edits(user):
    me = paused(user)
    me.press(".", "b", ".", "shift+m", "home", "shift+m", "home", "p")
    assert boxes(me) == 1
    assert len(me.sim.setup.markers) == 2
    assert len(me.work.session.done) == 3


def test_a_marker_edited_in_the_past_is_the_same_marker_in_the_present(user):
    me = user(level_of([FLOOR], markers=[{"name": name, "position": [x, 0, 3]} for x, name in enumerate("abc")]))
    me.press("p", ".")
    me.click((0, 0, 3))
    me.press("delete", "home")
    me.click((1, 0, 3))
    me.fill("name", "B")
    assert [marker.name for marker in me.work.session.level.markers] == ["B", "c"]


def test_undoing_a_setting_changed_while_paused_restores_the_path(user):
    me = user(level_of([FLOOR]))
    with me.holding("d"):
        me.wait(60)
    me.press("p", ",")
    paths, tick = [path_of(me.work.session)], me.sim.tick
    me.click("settings tab")
    me.fill("run_speed", "7")
    paths.append(path_of(me.work.session))
    x, y = me.pixel("run_speed slider")
    me.drag((x, y), (x - 20, y))
    paths.append(path_of(me.work.session))
    assert len({path[-1] for path in paths}) == 3
    for key, wanted in (("ctrl+z", 1), ("ctrl+z", 0), ("ctrl+y", 1), ("ctrl+y", 2)):
        me.press(key)
        assert path_of(me.work.session) == paths[wanted]
        assert me.sim.tick == tick


def test_undo_restores_an_earlier_live_change_and_the_input_that_a_rerun_dropped():
    session = EditSession(Simulation(level_of([FLOOR], player={"tick_rate": 10})))
    for tick in range(300):
        session.step(Controls((1 if tick % 20 < 10 else -1, 0)))
        if tick == 15:
            session.tune({"run_speed": 3}, rerun=False)
            session.commit("live")
    before = path_of(session)
    session.history.seek(30)
    session.tune({"run_speed": 8}, rerun=True)
    session.commit("paused")
    assert session.history.log.last == 230
    session.undo()
    assert path_of(session) == before
    assert session.level.settings.run_speed == 3


def test_a_dropped_script_keeps_unsaved_work_and_its_changes_are_one_edit(user):
    me = paused(user)
    me.press("b")
    Path("s.json").write_text(json.dumps({"format": 1, "player": {"gravity": 9}, "inputs": [{"ticks": 5}]}))
    me.post(pygame.DROPFILE, file="s.json")
    me.wait(10)
    me.press("ctrl+z")
    assert boxes(me) == 1
    assert me.sim.settings.gravity == 25
    assert me.work.session.dirty
    me.press("ctrl+z")
    assert boxes(me) == 0
    assert not me.work.session.dirty


def random_edit(rng, level, new_id):
    """An edit, and the level that it should give, worked out without the simulation."""
    spot, others = (rng.randint(-4, 4) * 1.0, 0.5, rng.randint(-4, 4) * 1.0), level.bodies[1:]
    kind = rng.choice(["add", "marker", "spawn"] + ["move", "delete"] * bool(others))
    if kind == "add":
        body = Body(new_id(), Box((1.0, 1.0, 1.0)), Transform(spot))
        return Edit((body,)), replace(level, bodies=(*level.bodies, body))
    if kind == "marker":
        markers = (*level.markers, Marker("m", spot))
        return Edit(markers=markers), replace(level, markers=markers)
    if kind == "spawn":
        spawn = Spawn(spot, rng.random())
        return Edit(spawn=spawn), replace(level, spawn=spawn)
    old = rng.choice(others)
    if kind == "delete":
        return Edit(remove=(old.id,)), replace(level, bodies=tuple(b for b in level.bodies if b is not old))
    new = old.shifted((0.5, 0.0, 0.0))
    return Edit((new,)), replace(level, bodies=tuple(new if b is old else b for b in level.bodies))


def without_ids(level):
    return replace(level, bodies=tuple(replace(body, id=0) for body in level.bodies))


@pytest.mark.parametrize("seed", range(25))
def test_the_level_always_equals_a_plain_list_of_edits(user, cli, seed):
    rng = random.Random(seed)
    save_level(replace(level_of([FLOOR]), spawn=None), "level.json")
    me = user("level.json")
    work, files = me.work, me.window.files
    work.playback.paused = True
    levels, at = [load_level("level.json")], 0
    for count in range(120):
        session, level = work.session, None
        action = rng.choices(
            ["edit", "step", "seek", "tune", "undo", "redo", "save", "reload"], (5, 5, 4, 3, 4, 3, 1, 0.3)
        )[0]
        if action == "edit":
            edit, level = random_edit(rng, levels[at], session.new_id)
            session.do("edit", edit)
        elif action == "tune":
            values = {rng.choice(["run_speed", "gravity"]): 5.5 + count / 10}
            work.playback.paused = rng.random() < 0.7
            work.playback.change_settings(values)
            level = replace(levels[at], settings=levels[at].settings.changed(values))
        elif action == "step":
            held = Controls(rng.choice([(0.0, 0.0), (1.0, 0.0), (0.0, -1.0)]), jump=rng.random() < 0.2)
            for _ in range(rng.choice([1, 1, 30])):
                work.playback.tick(held, recorded=True)
        elif action == "seek":
            work.playback.seek(rng.randint(0, session.history.log.last))
        elif action == "undo" and at:
            at -= bool(session.undo())
            assert without_ids(replace(me.sim.level(), spawn=None)) == without_ids(replace(levels[at], spawn=None))
        elif action == "redo" and at < len(levels) - 1:
            at += bool(session.redo())
        elif action in ("save", "reload"):
            files.save()
            assert without_ids(load_level("level.json")) == without_ids(levels[at])
            assert not session.dirty
            if action == "reload":
                files.reload()
                levels, at = [load_level("level.json")], 0
        if level:
            levels, at = [*levels[: at + 1], level], at + 1
        assert work.session.level == levels[at], (count, action)
        assert (len(work.session.done), len(work.session.undone)) == (at, len(levels) - 1 - at)
    session = work.session
    while session.done:
        session.undo()
    assert session.level == levels[0]
    while session.undone:
        session.redo()
    assert session.level == levels[-1]
    save_script(session.history.recording(), Path("r.json"))
    assert cli("replay", "r.json")[0] == 0
