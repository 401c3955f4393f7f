"""Each row of the state table, and the order of a tick."""

import json
import math

import pytest
from helpers.scenes import EAST, FLOOR, SOUTH, WEST, block, hold, sim_of, states

from sandbox import Controls, InputError
from sandbox.formats.native.clips import load_clips
from sandbox.player.animation import ClipPlayback
from sandbox.player.clips import bundled_clips
from sandbox.player.states import State

CLIFF = block(-5, -1, -5, 1, 0, 5)


def flat(**more):
    return sim_of([FLOOR], **more)


def ticks_in(trace, state):
    return sum(line.state == state for line in trace)


def test_it_starts_in_no_state_asking_for_idle():
    sim = flat()
    assert (sim.player.machine.curr, sim.player.machine.next) == (None, State.Idle)
    assert sim.step().as_json() == {
        "tick": 1,
        "state": "Idle",
        "position": (0, 0, 0),
        "facing": 90,
        "hv": (0, 0, 0),
        "vv": 0,
        "ts": 1 / 60,
        "grounded": True,
    }
    assert (sim.player.machine.next, sim.player.machine.pv) == (None, 1.8)


@pytest.mark.parametrize(
    ("controls", "asked"),
    [
        (Controls(), None),
        (Controls((math.cos(0.99), math.sin(0.99))), State.Running),
        (Controls((math.cos(1.01), math.sin(1.01))), State.Turning),
        (Controls(EAST, walk=True), State.Walking),
        (Controls(WEST, walk=True), State.Turning),
        (Controls(EAST, jump=True), State.BeginJump),
    ],
)
def test_idle(controls, asked):
    sim = flat()
    assert sim.step(controls).position == (0, 0, 0)
    assert sim.player.machine.next is asked


def test_turning_fades_for_a_fifth_of_a_second():
    trace = hold(flat(), 16, SOUTH)
    assert states(trace) == ["Idle", "Turning", "Idle", "Running"]
    assert ticks_in(trace, "Turning") == 12
    assert [line.facing for line in trace[:13]] == pytest.approx([90 - 7.5 * n for n in range(13)])
    assert trace[13].position == (0, 0, 0)


@pytest.mark.parametrize(("walk", "speed", "ticks"), [(False, 5, 18), (True, 1.8, 30)])
def test_a_stride_once_begun_is_finished(walk, speed, ticks):
    sim = flat()
    trace = hold(sim, 3, (3, 0), walk) + hold(sim, 60, walk=walk)
    moving = [line for line in trace if line.state != "Idle"]
    assert len(moving) == ticks
    assert all(line.hv == (speed, 0, 0) for line in moving)
    assert trace[-1].hv == (0, 0, 0)


@pytest.mark.parametrize(
    ("walk", "then", "asked"),
    [
        (False, Controls(EAST, walk=True), State.Walking),
        (False, Controls(EAST, walk=True, jump=True), State.Jumping),
        (True, Controls(EAST), State.Running),
        (True, Controls(EAST, jump=True), State.BeginJump),
    ],
)
def test_running_and_walking_ask(walk, then, asked):
    sim = flat()
    hold(sim, 5, EAST, walk)
    sim.step(then)
    assert sim.player.machine.next is asked


@pytest.mark.parametrize(("walk", "state"), [(False, "Running"), (True, "Walking")])
def test_a_state_that_cannot_move_ends_and_is_then_refused(walk, state):
    sim = sim_of([FLOOR, block(1, 0, -5, 2, 3, 5)])
    assert states(hold(sim, 60, EAST, walk)) == ["Idle", state, "Idle"]
    change = sim.player.machine.transition
    assert (change.target.name, change.refused, change.cause) == (state, True, "a wall of body 1")


def test_a_ledge_refuses_walking_but_not_running():
    sim = sim_of([CLIFF], spawn=(0.85, 0, 0))
    assert states(hold(sim, 10, EAST, walk=True)) == ["Idle"]
    assert states(hold(sim, 10, EAST))[-2:] == ["Running", "Falling"]


def test_a_standing_jump():
    sim = flat()
    trace = hold(sim, 1, jump=True) + hold(sim, 80)
    assert [ticks_in(trace, state) for state in ("BeginJump", "Jumping", "Landing")] == [9, 20, 9]
    rising = [line for line in trace if line.state == "Jumping"]
    assert [line.vv for line in rising] == pytest.approx([min(4.2, 4.5 * (1 - n / 60)) for n in range(1, 21)])
    falling = [line.vv for line in trace if line.state == "Falling"]
    assert falling == pytest.approx([3 - 25 / 60 * n for n in range(1, len(falling) + 1)])
    assert all(line.vv == 0 for line in trace if line.state in ("Landing", "Idle"))


def test_air_control_uses_the_speed_on_entering():
    sim = flat()
    hold(sim, 5, EAST)
    hold(sim, 1, EAST, jump=True)
    assert hold(sim, 3, SOUTH)[-1].hv == (0, 0, 5)
    assert hold(sim, 18)[-1].hv == (0, 0, 0)
    line = hold(sim, 1, WEST)[-1]
    assert (line.state, line.hv, line.facing) == ("Falling", (-1.8, 0, 0), 270)


def test_a_ceiling_ends_a_jump():
    sim = sim_of([FLOOR, block(-1, 2.2, -1, 1, 3, 1)])
    rising = [line for line in hold(sim, 1, jump=True) + hold(sim, 40) if line.state == "Jumping"]
    assert (len(rising), rising[-1].vv, rising[-1].position[1]) == (6, 0, pytest.approx(0.4))


def test_falling_is_capped_and_falling_out_respawns():
    sim = sim_of([block(-1, -30, -1, 1, 0, 1)])
    trace = hold(sim, 30, EAST) + hold(sim, 200)
    assert min(line.vv for line in trace) == -20
    assert (trace[-1].state, trace[-1].position) == ("Idle", (0, 0, 0))


@pytest.mark.parametrize(("coyote", "late", "jumps"), [(0, 0, False), (0.1, 5, True), (0.1, 6, False)])
def test_coyote_time(coyote, late, jumps):
    sim = sim_of([CLIFF], player={"coyote_time": coyote})
    while sim.step(Controls(EAST)).grounded:
        pass
    hold(sim, late, EAST)
    assert states(hold(sim, 40, EAST, jump=True)) == (["Falling", "Jumping", "Falling"] if jumps else ["Falling"])


def test_the_facing_follows_the_path_and_the_figure_eases_after_it():
    sim = sim_of([FLOOR, block(-5, 0, 0.3, 9, 3, 1)], facing=45)
    assert hold(sim, 3, (0.7, 0.7))[-1].facing == pytest.approx(90)
    assert 55 < math.degrees(sim.player.drawn_facing) < 80
    hold(sim, 30, (0.7, 0.7))
    assert math.degrees(sim.player.drawn_facing) == pytest.approx(90)


def test_the_stride_keeps_its_phase_and_poses_blend():
    clips = bundled_clips()
    running = ClipPlayback("run", 0.15, 1.0)
    walking = running.switched(clips, "walk")
    assert walking.time == pytest.approx(0.25)
    assert walking.pose(clips) == running.pose(clips)
    later, _ = walking.advanced(clips, 0.1)
    assert later.pose(clips) == clips["walk"].pose(0.35)


def test_a_users_own_timings_drive_the_states(tmp_path):
    sim = flat(clips={"begin_jump": {"length": 0.5}, "land": {"events": [{"time": 0.05, "name": "ready"}]}})
    trace = hold(sim, 1, jump=True) + hold(sim, 120)
    assert (ticks_in(trace, "BeginJump"), ticks_in(trace, "Landing")) == (30, 3)
    path = tmp_path / "clips.json"
    path.write_text(json.dumps({"format": 1, "clips": {"land": {"events": []}}}))
    with pytest.raises(InputError, match="clips.land: this clip needs an event"):
        load_clips(path)


def test_other_characters_patrol_wander_and_respect_ledges():
    npcs = [
        {"position": [0, 0, 0], "patrol": [[-4, 0, 0], [-4, 0, 4], [9, 0, 0]]},
        {"position": [-2, 0, -2], "wander": 20},
    ]
    sim = sim_of([CLIFF], npcs=npcs)
    paths = [[], []]
    for _ in range(3000):
        sim.step()
        for path, npc in zip(paths, sim.entities[1:]):
            assert npc.kcc.grounded
            path.append(npc.position)
    assert min(math.dist(place, (-4, 0, 4)) for place in paths[0][1500:]) < 0.2
    assert max(x for x, _, _ in paths[0]) == pytest.approx(0.85)
    assert len({(round(x), round(z)) for x, _, z in paths[1]}) > 15
