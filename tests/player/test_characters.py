"""Momentum, jumps, the bundled moves and the presets."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pygame
import pytest
from helpers.files import write
from helpers.scenes import EAST, FLOOR, SOUTH, WEST, block, hold, level_of, random_bodies, sim_of, states

from sandbox import Controls, Settings, Simulation, load_level, save_level
from sandbox.analysis.bots import Bot
from sandbox.analysis.jumps import measure_jump
from sandbox.app.panels.settings_tab import GROUPS
from sandbox.presets import PRESETS, with_preset
from sandbox.settings import NAMES
from sandbox.sim.faults import FaultDetector
from sandbox.sim.history import History

WALL = block(1, 0, -20, 9, 30, 20)


def play(sim, ticks, move=(0, 0), *buttons):
    return [sim.step(Controls(move).with_buttons(buttons)) for _ in range(ticks)]


def responsive(bodies=(), spawn=(0, 0, 0), **player):
    return sim_of([FLOOR, *bodies], spawn, player={"responsive": True, "jump_height": 1, **player})


def test_a_responsive_character_acts_on_the_tick_of_the_input():
    sim = responsive()
    started = sim.step(Controls(WEST))
    turned = sim.step(Controls(EAST))
    stopped = sim.step()
    assert (started.position[0], started.facing, turned.facing) == (pytest.approx(-5 / 60), 270, 90)
    assert (stopped.state, stopped.position) == ("Idle", turned.position)
    flight = play(sim, 60, EAST, "jump")
    assert flight[0].position[1] > 0
    assert states(flight) == ["Jumping", "Falling", "Running"]
    assert flight[-1].position[0] == pytest.approx(5)


@pytest.mark.parametrize("rate", [7, 30, 61, 500])
def test_a_jump_peaks_at_its_height_at_any_tick_rate(rate):
    assert measure_jump(Settings(jump_height=2.3, tick_rate=rate, fall_speed=3)).height == pytest.approx(2.3)


def test_fall_gravity_shortens_only_the_way_down():
    jump = measure_jump(Settings(jump_height=2, fall_gravity=100, tick_rate=1000))
    assert (jump.height, jump.length) == pytest.approx((2, 3), abs=0.011)


def test_speed_that_is_lost_against_a_wall_is_gone():
    sim = responsive([WALL], acceleration=10, braking=0)
    # It slides along the wall, since a dead stop would lose all its speed anyway.
    x, _, z = play(sim, 60, (1, 1))[-1].hv
    assert x == pytest.approx(0, abs=1e-9)
    assert z > 3


def test_releasing_jump_cuts_the_rise_short():
    held = play(responsive(jump_cut=0.5), 60, (0, 0), "jump")
    assert max(line.position[1] for line in held) == pytest.approx(1)
    sim = responsive(jump_cut=0.5)
    released_at = play(sim, 3, (0, 0), "jump")[-1].position[1]
    peak = max(line.position[1] for line in play(sim, 60))
    assert peak - released_at == pytest.approx((1 - released_at) / 4)  # Half the speed gives a quarter of the rise.


@pytest.mark.parametrize("jump_buffer, ticks_early, jumps", [(0.1, 4, True), (0.1, 9, False), (0, 4, False)])
def test_a_press_shortly_before_landing_is_kept(jump_buffer, ticks_early, jumps):
    fall = play(responsive(spawn=(0, 3, 0)), 90)
    landing = next(line.tick for line in fall if line.grounded)
    sim = responsive(spawn=(0, 3, 0), jump_buffer=jump_buffer)
    play(sim, landing - ticks_early)
    trace = play(sim, 1, (0, 0), "jump") + play(sim, 30)
    assert ("Jumping" in states(trace)) == jumps


@pytest.mark.parametrize("braking, speed", [(0, 5), (10, 3), (None, 0)])
def test_air_braking(braking, speed):
    sim = responsive(air_braking=braking)
    play(sim, 2, EAST, "jump")
    assert play(sim, 12, (0, 0), "jump")[-1].hv[0] == pytest.approx(speed)


@pytest.mark.parametrize("wait, state", [(1, "Jumping"), (5, "Jumping"), (8, "AirJump")])
def test_coyote_time_comes_before_an_air_jump(wait, state):
    sim = responsive([block(-5, 0, -5, 0.2, 5, 5)], (0, 5, 0), coyote_time=0.1, air_jumps=1)
    while play(sim, 1, EAST)[0].grounded:
        pass
    assert (play(sim, wait - 1, EAST) + play(sim, 1, EAST, "jump"))[-1].state == state


@pytest.mark.parametrize("player", [{"responsive": True}, {}])
def test_air_jumps_and_dashes_run_out_and_come_back_on_landing(player):
    sim = sim_of([FLOOR], (0, 9, 0), player={"air_jumps": 2, "dashes": 1, **player})
    play(sim, 2)
    for _ in range(2):
        trace = [line for name in ("jump", "dash") * 3 for line in play(sim, 1, EAST, name) + play(sim, 14, EAST)]
        assert [states(trace).count(state) for state in ("AirJump", "Dashing")] == [2, 1]
        play(sim, 120)
        assert sim.player.moves.statuses() == [("air jumps", "2 of 2"), ("dashes", "1 of 1")]
        sim.player.kcc.suspend((0, 9, 0))
        play(sim, 2)


def test_a_dash_is_level_and_then_drops_to_run_speed():
    sim = responsive(spawn=(0, 9, 0), dashes=1, air_braking=0)
    start = play(sim, 5)[-1].position
    dash = play(sim, 12, SOUTH, "dash")
    assert dash[-1].position == pytest.approx((0, start[1], 3))
    assert play(sim, 1)[0].hv == pytest.approx((0, 0, 5))


@pytest.mark.parametrize("height", [0.05, 1, None])
def test_a_wall_jump_cannot_be_steered_back_at_first(height):
    sim = responsive([WALL], (0.7, 9, 0), wall_jump_speed=6, jump_height=height, air_jumps=1)
    play(sim, 3, EAST)
    trace = play(sim, 11, EAST, "jump")
    assert [line.hv[0] for line in trace] == pytest.approx([-6] * 9 + [5] * 2)
    assert trace[0].vv > 0
    assert trace[0].state == "WallJump"
    assert sim.player.moves.statuses() == [("air jumps", "1 of 1")]


def test_a_climber_goes_up_sideways_and_down_and_falls_when_it_lets_go():
    sim = responsive([WALL], (0.7, 0, 0), climb_speed=3)
    for move, end in ((EAST, (0.7, 3, 0)), (SOUTH, (0.7, 3, 3)), ((0, 0), (0.7, 3, 3)), ((-0.5, 0), (0.7, 1.5, 3))):
        last = play(sim, 60, move, "climb")[-1]
        assert last.position == pytest.approx(end)
        assert (last.state, last.facing) == ("WallClimb", 90)
    assert play(sim, 40)[-1].position[1] == 0


def test_a_ledge_is_caught_after_an_air_jump_and_a_dash():
    sim = Simulation(level_of([FLOOR, block(6, 0, -5, 12, 4.5, 5)], character="platformer"))
    trace = (
        play(sim, 20, EAST, "jump") + play(sim, 1, EAST) + play(sim, 20, EAST, "jump") + play(sim, 50, EAST, "dash")
    )
    assert states(trace)[-3:] == ["Dashing", "Falling", "Hanging"]
    assert play(sim, 20, (0, 0), "jump")[-1].position[1] == pytest.approx(4.5)


def test_quakes_jump_is_the_published_one():
    # It leaves at 270 units a second, under a gravity of 800, at a speed of 320. 32 units make a metre.
    jump = measure_jump(with_preset(Settings(), "quake"))
    assert jump.height * 32 == pytest.approx(270**2 / 1600)
    assert jump.length * 32 == pytest.approx(216, abs=2 * 320 / 60)


@pytest.mark.parametrize("character", PRESETS)
@pytest.mark.parametrize("seed", range(3))
def test_bots_meet_no_fault_and_every_tick_can_be_rewound_to(character, seed):
    bodies = [block(-6, -1, -6, 6, 0, 6), *random_bodies(seed, count=22)]
    sim = Simulation(level_of(bodies, (0, 4, 0), character=character, player={"climb_speed": 2, "dashes": 1}))
    history = History(sim)
    bot = Bot(sim.player, seed)
    detector = FaultDetector(sim.player)
    seen = [sim.player.save()]
    for _ in range(1500):
        history.step(bot.controls())
        seen.append(sim.player.save())
        assert detector.observe() is None
    assert {"Dashing", "WallClimb"} & set(history.log.states)
    for tick in range(1499, 0, -97):
        history.seek(tick)
        assert sim.player.save() == seen[tick]


def test_a_preset_is_adjusted_by_the_level_and_then_by_set(cli):
    write(
        "a.json",
        json.dumps({"format": 1, "character": "quake", "player": {"jump_height": None}, "bodies": [FLOOR]}),
    )
    assert load_level("a.json").settings == with_preset(Settings(), "quake").changed({"jump_height": None})
    assert cli("convert", "a.json", "-o", "b.json", "--character", "platformer", "--set", "braking=none")[0] == 0
    written = json.loads(Path("b.json").read_text())
    assert (written["character"], written["player"]) == ("platformer", {"braking": None, "jump_height": None})
    assert load_level("keep", character="platformer").settings.step_height == 0.57


@pytest.mark.parametrize(
    "words, message", [("--set dashes=1.5", "whole number"), ("--set gravity=none", "must be a number")]
)
def test_bad_settings(cli, words, message):
    assert message in cli("edges", "yard", *words.split())[2]


def test_the_settings_tab_chooses_marks_resets_and_hides(user):
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(NAMES)
    save_level(level_of([FLOOR]), "a.json")
    me = user("a.json")
    me.click("settings tab", "Player", "menu character platformer")
    me.fill("run_speed", "9")
    names = {hit_area.name for hit_area in me.work.ui.hit_areas}
    assert {name for name in names if name.startswith("reset ")} == {"reset run_speed"}
    assert "jump_rate" not in names
    me.fill("braking", "none")
    me.click("reset run_speed")
    me.press("ctrl+s")
    assert load_level("a.json").settings == with_preset(Settings(), "platformer").changed({"braking": None})
    me.press(*["ctrl+z"] * 4)
    assert me.sim.settings == Settings()


@pytest.mark.parametrize(
    "field, text, changed", [("jump height", "2", {"jump_rate", "jump_speed"}), ("jump length", "6", {"run_speed"})]
)
def test_typing_a_jump_changes_only_what_was_asked_for(user, field, text, changed):
    me = user(level_of([FLOOR]))
    me.click("settings tab")
    me.fill(field, text)
    values = me.sim.settings.differences(Settings())
    assert values.keys() == changed
    assert all(value == round(value, 3) for value in values.values())


def test_two_keys_run_along_the_grid_in_the_isometric_view(user):
    me = user(level_of([FLOOR], character="platformer"))
    with me.holding("w", "d"):
        me.wait(30)
        me.press("z")
    assert me.sim.player.position[0] == 0
    assert me.sim.player.state.name == "Dashing"


def test_a_gamepad_steers_past_its_dead_zone_and_lets_go_when_unplugged(user):
    me = user(replace(level_of([FLOOR]), settings=Settings(responsive=True)))
    for tilt, speed in ((0.15, 0), (0.575, 2.5), (1.0, 5)):
        me.post(pygame.JOYAXISMOTION, instance_id=3, axis=0, value=tilt)
        me.wait(2)
        assert math.hypot(*me.sim.player.machine.hv) == pytest.approx(speed)
    me.post(pygame.JOYBUTTONDOWN, instance_id=3, button=0)
    me.wait(2)
    assert me.sim.player.state.name == "Jumping"
    me.post(pygame.JOYDEVICEREMOVED, instance_id=3)
    me.wait()
    assert me.work.held() == Controls()


def test_a_gap_exactly_as_wide_as_the_capsule_is_not_called_room():
    sim = sim_of([FLOOR, block(-3, 0, -9, -0.5, 3, 9), block(0.5, 0, 2, 3, 3, 9)], character="quake")
    assert hold(sim, 40, (-0.1, 1))[-1].position[0] == pytest.approx(0, abs=1e-6)


def test_a_gamepad_is_read_by_the_names_of_its_buttons(user):
    me = user(level_of([FLOOR]))
    me.post(pygame.CONTROLLERBUTTONDOWN, instance_id=3, button=pygame.CONTROLLER_BUTTON_GUIDE)
    me.post(pygame.JOYBUTTONDOWN, instance_id=3, button=5)
    me.wait()
    assert me.work.held() == Controls()
    me.post(pygame.CONTROLLERBUTTONDOWN, instance_id=3, button=pygame.CONTROLLER_BUTTON_RIGHTSHOULDER)
    me.post(pygame.CONTROLLERAXISMOTION, instance_id=3, axis=pygame.CONTROLLER_AXIS_LEFTY, value=-32768)
    me.wait()
    assert me.work.held().buttons == ("climb",)
    assert math.hypot(*me.work.held().move) == pytest.approx(1)
