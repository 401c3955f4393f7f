"""Rewinding, breakpoints, changing the past, recordings, and other engines' traces."""

import csv
import json
import random
from dataclasses import replace
from pathlib import Path

import pygame
import pytest
from helpers.files import write
from helpers.scenes import EAST, FLOOR, block, hold, level_of, sim_of

from sandbox import Controls, Edit, InputError, Kcc, Settings, Simulation, load_level
from sandbox.analysis.bots import Bot
from sandbox.analysis.jumps import highest_ledge, measure_jump, preview_jump, settings_for_height
from sandbox.analysis.snags import find_snags
from sandbox.formats.axes import axes_for
from sandbox.formats.engine_trace import load_engine_trace
from sandbox.formats.native.script import save_script
from sandbox.level.model import Spawn
from sandbox.sim.history import SNAPSHOT_EVERY, History, diverges

SEAM = [block(-9, -1, -9, 2, 0, 9), block(2, -1, -9, 20, 0, 9)]


def everything(sim):
    return sim.level(), sim.edges.rule, sim.edges.ledges(), [each.save() for each in sim.entities]


def lived(seed, name="yard", ticks=500):
    """A history with play and every kind of edit in it, and all that there was at each tick."""
    rng, sim = random.Random(seed), Simulation(load_level(name))
    history, bot, seen = History(sim), Bot(sim.player, seed), []
    for _ in range(ticks):
        if rng.random() < 0.05:
            under = sim.player.kcc.floor.body if sim.player.kcc.floor else min(sim.world.bodies)
            body = sim.world.bodies[rng.choice([under, rng.choice(list(sim.world.bodies))])]
            edits = [Edit((body.shifted((0.13, 0.07, 0)),))] * 4 + [
                Edit(remove=(max(sim.world.bodies),)),
                Edit(settings=sim.settings.changed({"radius": rng.uniform(0.2, 0.4), "tick_rate": 50})),
                Edit(rule=rng.choice(["solid", "classic"])),
                Edit(place=Spawn((1, 3, 1), 30)),
            ]
            history.apply(rng.choice(edits))
        seen.append(everything(sim))
        history.step(bot.controls())
    return history, [*seen, everything(sim)]


@pytest.mark.parametrize("seed", range(4))
def test_seeking_restores_everything_exactly_and_cheaply(seed, monkeypatch):
    history, seen = lived(seed)
    step, steps = history.sim.step, []
    monkeypatch.setattr(history.sim, "step", lambda held: steps.append(step(held)))
    for tick in [*random.Random(seed).sample(range(len(seen)), 40), *range(130, 100, -1), 0]:
        steps.clear()
        history.seek(tick)
        assert everything(history.sim) == seen[tick]
        assert len(steps) <= SNAPSHOT_EVERY


def test_older_ticks_keep_fewer_snapshots_and_seek_as_exactly(monkeypatch):
    dense = len(lived(1)[0]._snapshots)
    monkeypatch.setattr("sandbox.sim.history._RECENT", 48)
    history, seen = lived(1)
    assert len(history._snapshots) < dense - 25
    for tick in range(len(seen) - 1, -1, -7):
        history.seek(tick)
        assert everything(history.sim) == seen[tick]


def test_a_seek_across_an_edit_recalls_the_ledges_without_clipping():
    sim = sim_of([FLOOR, block(2, 0, -1, 4, 2, 1), block(5, 0, -1, 7, 2, 1)])
    history, seen = History(sim), {}
    for _ in range(3):
        history.apply(Edit((sim.world.bodies[1].shifted((0.5, 0, 0)),)))
        ledges = sim.edges.ledges()
        for _ in range(3 * SNAPSHOT_EVERY):
            history.step(Controls())
        seen[sim.tick - 5] = ledges
    revision = sim.edges.revision
    for tick in [*seen, *reversed(seen)]:
        history.seek(tick)
        assert sim.edges.ledges() == seen[tick]
        assert sim.edges.revision == revision
    history.apply(Edit((sim.world.bodies[2].shifted((0, 1, 0)),)))
    assert sim.edges.ledges() == Simulation(sim.level()).edges.ledges()


@pytest.mark.parametrize("name", ["yard", "keep"])
def test_a_recording_replays_to_the_last_bit_even_after_resuming_from_the_past(cli, name):
    history, _ = lived(1, name)
    history.seek(333)
    for _ in range(60):
        history.step(Controls((0.3, -0.7), jump=True))
    save_script(history.recording(), Path("r.json"))
    status, out, _ = cli("replay", "r.json", "--json", "-o", "t.csv")
    assert status == 0
    assert history.log.last == 393
    lines = [history.log.line(tick) for tick in range(1, 394)]
    assert [json.loads(line) for line in out.splitlines()] == json.loads(json.dumps([e.as_json() for e in lines]))
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [(row["state"], float(row["x"])) for row in rows] == [(e.state, e.position[0]) for e in lines]


def test_a_replay_that_diverges_names_the_first_tick(cli):
    write("s.json", '{"format": 1, "inputs": [{"ticks": 10}, {"ticks": 20, "move": [1, 0]}]}')
    cli("run", "climb", "--script", "s.json", "-o", "r.json")
    status, out, _ = cli("replay", "r.json", "--set", "run_speed=5.000000001")
    assert status == 1
    assert "diverges from the recording at tick 12\n" in out


@pytest.mark.parametrize(
    "change",
    [
        {"position": (1e-9, 0, 0)},
        {"position": (0, 1e-9, 0)},
        {"position": (0, 0, 1e-9)},
        {"hv": (1e-9, 0, 0)},
        {"hv": (0, 0, 1e-9)},
        {"vv": 1e-9},
        {"ts": 1},
        {"facing": 91},
        {"state": "Landing"},
        {"grounded": False},
    ],
)
def test_a_difference_in_any_part_of_a_tick_is_a_divergence(change):
    history = History(sim_of([FLOOR]))
    line = history.step(Controls())
    assert not diverges(history.recording(), line)
    assert diverges(history.recording(), replace(line, **change))


def ran_and_jumped(user, bodies=(FLOOR,)):
    me = user(level_of(list(bodies)))
    me.press("2")
    with me.holding("d"):
        me.wait(30)
        me.press("space")
        me.wait(70)
    me.wait(10)
    me.press("p")
    return me


def test_stepping_back_scrubbing_and_jumping_between_transitions(user):
    me = ran_and_jumped(user)
    log, last = me.work.session.history.log, me.sim.tick
    me.press(",", ",")
    assert me.sim.player.trace(me.sim.tick) == log.line(last - 2)
    me.press("home", "]", "]", "]")
    assert me.sim.player.state.name == "Jumping"
    me.press("[")
    assert me.sim.player.state.name == "Running"
    strip = next(hit_area.rect for hit_area in me.work.ui.hit_areas if hit_area.name == "timeline")
    me.drag(strip.center, (strip.x + strip.width // 20, strip.centery))
    assert abs(me.sim.tick - 60) <= 1
    assert me.sim.player.position == log.line(me.sim.tick).position
    me.press("p")
    assert log.last == me.sim.tick < 64


@pytest.mark.parametrize(
    "widget, keys, words",
    [
        ("break on Landing", ["space"], "entered Landing"),
        ("break on leaving_ground", ["space"], "left the ground"),
        ("break on refusal", ["d"], "Running refused: a wall"),
        ("break on fault", ["a"], "sinking"),
    ],
)
def test_breakpoints(user, monkeypatch, widget, keys, words):
    me = user(level_of([FLOOR, block(1, 0, -3, 2, 5, 3)]))
    if words == "sinking":
        monkeypatch.setattr(
            Kcc, "_move_horizontal", lambda kcc, foot, floor, *_: ((foot[0] - 0.1, -0.01, 0.0), floor)
        )
    me.press("2")
    me.click("debug tab", widget)
    with me.holding(*keys):
        me.wait(100)
    assert me.work.playback.paused
    assert words in me.work.notices.message


def test_a_setting_changed_while_paused_reruns_the_input_beside_a_ghost(user):
    me = ran_and_jumped(user)
    tick, before = me.sim.tick, me.sim.player.position
    me.click("settings tab")
    me.fill("run_speed", "7")
    assert me.sim.tick == tick
    assert me.sim.player.position[0] == pytest.approx(before[0] * 7 / 5)
    me.drag("gravity slider", (me.pixel("gravity slider")[0] - 25, me.pixel("gravity slider")[1]))
    assert tuple(me.work.session.ghost[1][tick]) == before
    assert me.sim.settings.gravity < 25
    assert len(me.work.session.done) == 2
    assert me.sim.level().settings.run_speed == 7
    me.fill("jump height", "2")
    me.fill("jump length", "6")
    jump = measure_jump(me.sim.settings)
    assert (jump.height, jump.length) == pytest.approx((2, 6), abs=0.01)


@pytest.mark.parametrize("values", [{}, {"gravity": 12, "run_speed": 8, "tick_rate": 120}, {"can_grab": False}])
def test_measured_jumps_are_those_of_a_real_run(values):
    sim = sim_of([FLOOR], player=values)
    takeoff = (hold(sim, 20, EAST) + hold(sim, 1, EAST, jump=True))[-1]
    trace = hold(sim, 400, EAST)
    landing = next(line for line in trace if line.grounded)
    jump = measure_jump(sim.settings)
    assert jump.height == pytest.approx(max(line.position[1] for line in trace))
    assert jump.length == pytest.approx(landing.position[0] - takeoff.position[0])
    hands = sim.settings.hand_height if sim.settings.can_grab else 1
    assert highest_ledge(sim.settings) == pytest.approx(jump.height + hands, abs=0.01)


def test_an_impossible_jump_is_refused():
    with pytest.raises(InputError, match="no jump_speed gives"):
        settings_for_height(Settings(), 90_000)


@pytest.mark.parametrize("wall, outcome", [(0.2, "lands"), (1.7, "mantles"), (2.6, "hangs")])
def test_the_preview_is_what_the_jump_then_does(wall, outcome):
    sim = sim_of([FLOOR, block(3, 0, -3, 9, wall, 3)])
    hold(sim, 12, EAST)
    before, preview = sim.player.save(), preview_jump(sim.player, Controls(EAST))
    assert sim.player.save() == before
    assert preview.outcome == outcome
    real = hold(sim, 2, EAST, jump=True) + hold(sim, len(preview.path) - 3, EAST)
    assert [line.position for line in real] == preview.path[1:]


def test_the_preview_follows_a_drag_even_while_the_ledges_lag(user):
    me = user(level_of([FLOOR, block(2, 0, -1, 4, 2.5, 1)]))
    me.press("p", "j", "2")
    assert me.work.analysis.preview(Controls()).outcome == "lands"
    with me.pressing((3, 2.5, 0)):
        me.move((1.5, 2.5, 0))
        assert me.work.analysis.preview(Controls()).outcome == "hangs"


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv", "time,x,y,z\n0,-1,2,3\n0.5,-2,2,3\n"),
        ("a.csv", "Log\nFrame;Pos X;Pos Y;Pos Z\n0;-1,0;2;3\n\n30;-2;2;3\n"),
        ("a.csv", 't,position\n100,"(-1, 2, 3)"\n100.5,"(-2, 2, 3)"\n'),
        (
            "a.jsonl",
            '// run 2\n{"tick": 0, "position": [-1, 2, 3]}\n{"tick": 30, "position": {"x": -2, "y": 2, "z": 3}}\n',
        ),
    ],
)
def test_engine_traces_are_read(name, text):
    trace = load_engine_trace(write(name, text), axes_for("unity", None), 1 / 60)
    assert trace.times.tolist() == [0, 0.5]
    assert trace.positions.tolist() == [[1, 2, 3], [2, 2, 3]]


def test_a_spreadsheets_error_is_no_comment():
    with pytest.raises(InputError, match="line 3: expected a finite number, not '#DIV/0!'"):
        load_engine_trace(write("a.csv", "# log\nx,y,z\n#DIV/0!,1,2\n"), axes_for("unity", None), 1 / 60)


def snagged():
    """It stops at a seam, stops again on open floor, and then sinks."""
    xs = [min(0.08 * n, 2) for n in range(40)] + [min(2 + 0.08 * n, 6) for n in range(70)]
    return write("t.csv", "x,y,z\n" + "".join(f"{x},0,0\n" for x in xs) + "6,-0.1,0\n")


def test_snags_name_the_bodies_and_the_seam():
    found = find_snags(sim_of(SEAM), load_engine_trace(snagged(), axes_for("ledgelab", None), 1 / 60))
    assert [(each.kind, each.position[0], each.bodies) for _, each in found] == [
        ("stalled", 2, (0, 1)),
        ("sank", 6, (1,)),
    ]
    assert found[0][1].detail == "Ledgelab's Kcc passes here; a seam between bodies 0 and 1"


def test_a_trace_dropped_on_the_window_is_a_ghost_with_snags_on_the_timeline(user):
    me = user(level_of(SEAM))
    me.wait(120)
    me.post(pygame.DROPFILE, file=str(snagged()))
    me.wait()
    me.click(f"snag {me.work.analysis.snags[0][0]}")
    assert (me.sim.tick, me.work.findings.chosen.title) == (25, "stalled")


def test_a_recording_saved_in_the_window_opens_in_it(user):
    me = ran_and_jumped(user)
    end = me.sim.player.position
    me.press("ctrl+r")
    me.type("r.json")
    me.post(pygame.DROPFILE, file="r.json")
    me.wait(200)
    assert me.sim.player.position == end
    assert me.work.playback.paused
    assert not me.work.notices.problem
