"""Riding, pushing, live ledges, hazards and volumes."""

import math
import pickle
import random
from dataclasses import replace
from functools import partial

import pytest
from helpers.scenes import (
    DATA,
    EAST,
    FLOOR,
    SOUTH,
    WEST,
    block,
    hold,
    level_of,
    random_bodies,
    sim_of,
    states,
)

from sandbox import Controls, Edit, InputError, Simulation, find_ledges, load_level, load_script, save_level
from sandbox.analysis.bots import Bot
from sandbox.analysis.check import check
from sandbox.analysis.remarks import remarks_on
from sandbox.analysis.workers import Workers
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import KINDS, kept_spans
from sandbox.formats.native.script import save_script
from sandbox.physics.world import World
from sandbox.sim.faults import FaultDetector
from sandbox.sim.history import History, diverges

both = pytest.mark.parametrize("character", ["classic", "platformer"])


def moving(*corners, path=None, **motion):
    return block(*corners, motion={**({"path": path} if path else {}), **motion})


def deck(*offset, **motion):
    return moving(-4, -0.2, -4, 4, 0, 4, path=[list(offset)] if offset else None, **motion)


def place_of(sim, number=0):
    return sim.poses.pose(number).transform.position


@both
@pytest.mark.parametrize("offset", [(0, 60, 0), (0, -60, 0), (40, 20, -30)])
@pytest.mark.parametrize("speed", [2, 40, 300])
def test_a_rider_goes_with_its_floor_exactly(character, offset, speed):
    sim = sim_of([deck(*offset, speed=speed)], character=character)
    for _ in range(150):
        (line,) = hold(sim, 1)
        x, y, z = place_of(sim)
        assert line.grounded
        assert line.position == pytest.approx((x, y + 0.1, z), abs=1e-7)


@both
@pytest.mark.parametrize("offset", [(90, 0, 0), (0, 90, 0), (60, -20, 0)])
def test_a_jump_on_a_mover_lands_where_it_began(character, offset):
    sim = sim_of([deck(*offset, speed=5)], character=character)
    trace = hold(sim, 20) + hold(sim, 20, jump=True) + hold(sim, 120)
    assert "Jumping" in states(trace)
    assert trace[-1].grounded
    assert sim.player.position[0] == pytest.approx(place_of(sim)[0], abs=0.1)


@both
def test_a_walker_is_fenced_by_a_ferry(character):
    sim = sim_of([deck(90, 0, 30, speed=6)], character=character)
    assert all(line.grounded for line in hold(sim, 300, WEST, walk=True))
    assert sim.player.position[0] - place_of(sim)[0] == pytest.approx(-4 + sim.settings.radius / 2, abs=1e-4)


@both
def test_a_turntable_turns_the_facing(character):
    sim = sim_of([deck(spin=45)], (2, 0, 0), character=character)
    line = hold(sim, 120)[-1]
    assert line.facing == pytest.approx(180)
    assert line.position == pytest.approx((0, 0, -2), abs=1e-7)


@both
@pytest.mark.parametrize(
    "motion", [{"path": [[-9, 9, 9]], "speed": 1}, {"path": [[0, -30, 0]], "speed": 1}, {"spin": 4}]
)
def test_a_mover_is_caught_shimmied_along_and_climbed(character, motion):
    sim = sim_of(
        [moving(0.5, -1, -4, 6, 0, 4, **motion)], (0, -1.3, 0), character=character, player={"can_mantle": False}
    )
    hold(sim, 30, EAST)
    assert sim.player.state.name == "Hanging"
    own = [sim.poses.pose(0).transform.invert(hold(sim, 1)[0].position) for _ in range(30)]
    assert math.dist(own[0], own[-1]) < 1e-7
    assert states(hold(sim, 30, SOUTH))[-1] == "Shimmying"
    trace = hold(sim, 3) + hold(sim, 2, jump=True) + hold(sim, 100)
    assert "Falling" not in states(trace)
    assert sim.player.kcc.floor.body == 0


@both
def test_a_walker_waits_for_a_lift_and_steps_on_and_off(character):
    lift = moving(0, -3.2, -1, 2, -3, 1, path=[[0, 3, 0]], speed=1, wait=30)
    sim = sim_of([lift, block(-5, -1, -1, 0, 0, 1), block(2, -1, -1, 5, 0, 1)], (-1, 0, 0), character=character)
    fences = partial(sim.player.kcc.nearby.around, (0, 0, 0), 0.1, 0.1)
    assert hold(sim, 100, EAST, walk=True)[-1].position[0] < 0
    assert [each.kind for each in fences()] == ["drop"]
    trace = hold(sim, 400, EAST, walk=True)
    assert all(line.grounded for line in trace)
    assert trace[-1].position[0] > 4.5
    assert not fences()


@both
def test_it_steps_from_one_mover_to_another(character):
    decks = [moving(x, -0.2, -1, x + 2, 0, 1, path=[[0, 9, 20]], speed=3) for x in (-1, 1)]
    sim = sim_of(decks, character=character)
    assert all(line.grounded for line in hold(sim, 200, EAST, walk=True))
    assert sim.player.kcc.floor.body == 1


@both
@pytest.mark.parametrize("speed", [1, 20, 200])
def test_a_piston_pushes_a_runner_back(character, speed):
    sim = sim_of(
        [moving(2, 0, -9, 2.05, 3, 9, path=[[-12, 0, 0]], speed=speed, wait=99), FLOOR], character=character
    )
    for _ in range(120):
        assert hold(sim, 1, EAST)[0].position[0] <= place_of(sim)[0] - sim.settings.radius


@both
@pytest.mark.parametrize("speed", [1, 150])
@pytest.mark.parametrize("kind", ["wall", "press", "lift"])
def test_a_crush_kills(character, speed, kind):
    bodies = {
        "wall": [
            moving(1, 0, -9, 1.05, 3, 9, path=[[-4, 0, 0]], speed=speed, wait=9),
            block(-2, 0, -9, -1, 3, 9),
            FLOOR,
        ],
        "press": [moving(-9, 3, -9, 9, 3.05, 9, path=[[0, -4, 0]], speed=speed, wait=9), FLOOR],
        "lift": [deck(0, 5, 0, speed=speed, wait=9), block(-9, 3, -9, 9, 3.05, 9)],
    }[kind]
    sim = sim_of(bodies, character=character)
    assert next(line for _ in range(200) if (line := sim.step()).event).event == "died"
    assert sim.player.crushed_by == (0,)


def test_check_remarks_on_a_crush():
    sim = sim_of([moving(-9, 3, -9, 9, 3.5, 9, path=[[0, -3, 0]], speed=3), block(-5, -1, -5, 5, 0, 5)])
    with Workers(sim, 1) as workers:
        report = check(workers, ticks=1500)
    assert not report.faults
    assert "crush" in {each.kind for each in report.remarks}


def test_a_ridden_lift_waits_and_a_door_stays_open_while_the_player_is_near():
    lift = moving(2, 0, -1, 4, 0.1, 1, path=[[0, 2, 0]], speed=2, start="ridden", delay=0.5, wait=9)
    door = moving(-4, 0, -1, -3.8, 2, 1, path=[[0, 5, 0]], speed=5, start="near")
    sim = sim_of([lift, door, FLOOR])
    hold(sim, 60)
    assert (place_of(sim, 0)[1], place_of(sim, 1)[1]) == (0.05, 1)
    sim.apply(Edit(place=replace(sim.spawn, position=(-2, 0, 0))))
    assert {place_of(sim, 1)[1] for _ in range(300) if hold(sim, 1)[0].tick > 125} == {6}
    sim.apply(Edit(place=replace(sim.spawn, position=(3, 0.1, 0))))
    assert hold(sim, 30)[-1].position[1] == pytest.approx(0.1)
    assert hold(sim, 30)[-1].position[1] == pytest.approx(1.1)
    assert place_of(sim, 1)[1] == 1


def test_a_loop_goes_straight_home():
    sim = sim_of([moving(-1, -1, -1, 1, 0, 1, path=[[3, 0, 0], [3, 0, 4]], speed=1, loop=True)])
    assert hold(sim, 570)[-1].position == pytest.approx((1.5, 0, 2))


@both
def test_a_thin_kill_volume_is_not_skipped(character):
    volumes = [block(3, 0, -9, 3.002, 3, 9, kill=True)]
    sim = sim_of([FLOOR], character=character, volumes=volumes, player={"run_speed": 50, "tick_rate": 20})
    assert "died" in [line.event for line in hold(sim, 30, EAST)]


@both
@pytest.mark.parametrize("is_hazard", [True, False])
def test_running_into_a_hazard_kills(character, is_hazard):
    sim = sim_of([FLOOR, block(2, 0, -9, 3, 3, 9, hazard=is_hazard)], character=character)
    respawns = {line.position for line in hold(sim, 40, EAST) if line.event == "died"}
    assert respawns == ({(0, 0, 0)} if is_hazard else set())


@both
@pytest.mark.parametrize("speed", [2, 200])
def test_a_moving_hazard_kills_by_its_touch_even_where_it_would_crush(character, speed):
    blade = moving(2, 0, -9, 2.05, 3, 9, path=[[-12, 0, 0]], speed=speed, wait=99) | {"hazard": True}
    sim = sim_of([blade, block(-2, 0, -9, -0.5, 3, 9), FLOOR], character=character)
    for _ in range(90):
        if sim.step().event:
            break
    assert sim.player.event == "died"
    assert sim.player.machine.transition.cause == "touched body 0"
    assert not sim.player.crushed_by


def test_two_teleporters_do_not_pass_a_character_to_and_fro():
    gates = [block(x, 0, -1, x + 1, 2, 1, teleport=[to, 0, 0], facing=10) for x, to in ((1, 20.5), (20, 1.5))]
    sim = sim_of([FLOOR], volumes=gates)
    (line,) = [line for line in hold(sim, 12, EAST) + hold(sim, 99) if line.event]
    assert line.as_json()["event"] == "teleported"
    assert (line.position, line.facing) == ((20.5, 0, 0), 10)
    assert pickle.loads(pickle.dumps(line)).event == "teleported"
    assert [each.kind for each in remarks_on(sim)] == ["teleport in a teleporter"] * 2


@both
def test_a_pad_throws_along_its_arc(character):
    sim = sim_of([FLOOR], character=character, volumes=[block(-0.5, 0, -0.5, 0.5, 0.1, 0.5, launch=[6, 12, 0])])
    trace = hold(sim, 40)
    assert trace[0].event == "launched"
    assert trace[-1].position[0] == pytest.approx(6 * 39 / 60)
    assert max(line.position[1] for line in trace) == pytest.approx(12**2 / (2 * sim.settings.gravity))


def test_a_refill_and_a_tag_act_in_the_air():
    volumes = [block(-9, 5, -9, 9, 6, 9, refill=True, tag="water")]
    sim = sim_of([FLOOR], (0, 12, 0), character="platformer", volumes=volumes)
    hold(sim, 15)
    hold(sim, 2, jump=True)
    assert sim.player.data.memories
    while not sim.player.data.tags:
        sim.step()
    assert sim.player.data.tags == {"water"}
    assert not sim.player.data.memories


def test_places_where_a_character_cannot_stay_are_remarked_on():
    volumes = [block(-1, 0, -1, 1, 1, 1, kill=True), block(5, 0, 5, 6, 1, 6, teleport=[9, -0.8, 9])]
    sim = sim_of([FLOOR], volumes=volumes)
    assert {each.kind for each in remarks_on(sim)} == {"deadly spawn", "teleport into a body"}
    assert {sim.step().event for _ in range(5)} == {"died"}


@pytest.mark.parametrize(
    ("motion", "words"),
    [
        ({"path": []}, "path is empty"),
        ({"path": [[1, 0, 0]], "speed": 0}, "never arrive"),
        ({}, "needs a 'path'"),
        ({"spin": 1, "start": "x"}, "ridden"),
    ],
)
def test_a_bad_motion_is_refused(motion, words):
    with pytest.raises(InputError, match=rf"bodies\[0\].motion.*{words}"):
        level_of([{"box": [1, 1, 1], "motion": motion}])


def test_edges_has_movers_where_they_were_built_and_no_hazards():
    level = level_of(
        [deck(0, 5, 0), block(9, 0, 0, 11, 1, 2, hazard=True)], volumes=[block(-9, -1, -9, 9, 1, 9, kill=True)]
    )
    assert [(each.body, each.a[1]) for each in find_ledges(level).ledges()] == [(0, 0)] * 4
    assert Simulation(level).built_edges().ledges() == find_ledges(level).ledges()


def busy_level(seed, character="classic"):
    rng, bodies = random.Random(seed), random_bodies(seed, count=12, spheres=False)
    for body in bodies[::2]:
        path = [[rng.uniform(-3, 3) for _ in range(3)] for _ in range(2)]
        start = rng.choice(["always", "always", "near", "ridden"])
        body["motion"] = {
            "path": path,
            "speed": rng.uniform(0.5, 4),
            "spin": rng.choice([0, 0, 40]),
            "start": start,
        }
    volumes = [block(4, 0, 4, 5, 1, 5, launch=[-3, 9, -3]), block(-6, 0, -6, -4, 1, -4, teleport=[0, 6, 0])]
    return level_of([block(-7, -1, -7, 7, 0, 7), *bodies], (0, 5, 0), character=character, volumes=volumes)


@pytest.mark.parametrize("seed", range(6))
def test_live_ledges_are_those_of_the_same_bodies_standing_still(seed):
    sim = Simulation(busy_level(seed))
    for _ in range(77):
        sim.step()
    posed = [sim.poses.pose(n).body if body.motion else body for n, body in sim.world.bodies.items()]
    frozen = EdgeIndex(World(posed), sim.settings).ledges()
    live = sim.player.kcc.nearby.around((0, 0, 0), 50, 50, KINDS)
    for key in {each.edge.key for each in (*live, *frozen)}:
        mine, theirs = ([each for each in ledges if each.edge.key == key] for ledges in (live, frozen))
        lengths = [sum(b - a for a, b in kept_spans(each)) for each in (mine, theirs)]
        assert lengths[0] == pytest.approx(lengths[1], abs=0.05)


@both
@pytest.mark.parametrize("seed", range(3))
def test_bots_among_movers_never_sink_and_all_is_exact_in_rewinds_and_files(character, seed, tmp_path):
    sim = Simulation(level := busy_level(seed, character))
    history, bot, detector, seen = (
        History(sim),
        Bot(sim.player, seed),
        FaultDetector(sim.player),
        [sim.player.save()],
    )
    for _ in range(700):
        history.step(bot.controls())
        seen.append(sim.player.save())
        fault = detector.observe()
        assert not fault or fault.kind not in ("sinking", "passing through"), (sim.tick, fault)
    for tick in range(699, 0, -61):
        history.seek(tick)
        assert sim.player.save() == seen[tick]
    assert not history.edits
    assert sim.level() is sim.setup
    history.apply(Edit((level.volumes[0].shifted((1, 0, 0)), replace(level.bodies[1], motion=None))))
    for _ in range(200):
        history.step(bot.controls())
    save_script(history.recording(), tmp_path / "r.json")
    recording = load_script(tmp_path / "r.json")
    assert not any(diverges(recording, line) for line in Simulation(recording.level).play(recording))
    save_level(level, tmp_path / "l.json")
    again = load_level(tmp_path / "l.json")
    assert again.volumes == level.volumes
    assert [b.motion for b in again.bodies] == [b.motion for b in level.bodies]


def test_the_recorded_run_of_the_course_reaches_its_finish():
    sim = Simulation(load_level("course"))
    trace = list(sim.play(load_script(DATA / "course_run.json")))
    finish = next(each for each in sim.setup.markers if each.name == "finish")
    assert math.dist(trace[-1].position, finish.position) < 1
    assert {line.event for line in trace} == {"", "launched", "teleported"}
    assert {"Dashing", "AirJump"} <= set(states(trace))


def test_the_editor_adds_edits_and_undoes_movers_and_volumes(user):
    me = user(level_of([FLOOR]))
    me.click("Add", "menu ferry", (0, 0, 3))
    me.drag((4, 0.1, 3), (4, 0.1, -1))
    me.fill("speed", "3")
    assert me.sim.world.bodies[1].motion.path == ((4, 0, -4),)
    assert me.sim.world.bodies[1].motion.speed == 3
    me.fill("speed", "0")
    assert me.sim.world.bodies[1].motion.speed == 3
    me.press("escape")
    me.click("Add", "menu teleporter", (-3, 0, 0))
    me.drag((1, 0, 0), (1, 0, -3))
    assert me.sim.level().volumes[0].effect.teleport == (1, 0, -3)
    me.press(*["ctrl+z"] * 5)
    assert len(me.sim.world.bodies) == 1
    assert not me.work.session.dirty


def test_the_picture_drops_a_ledge_while_a_lift_is_at_it(user):
    lift = moving(0, -1.2, -1, 2, -1, 1, path=[[0, 1, 0]], speed=2, wait=0.5)
    me, counts = user(level_of([lift, block(-5, -1, -1, 0, 0, 1)], (-2, 0, 0))), []
    for _ in range(3):
        me.settle()
        counts.append(sum(me.work.panes.scene.counts[kind] for kind in ("grab", "drop", "step")))
        me.wait(45)
    assert counts == [4, 3, 4]
    assert not me.work.session.dirty


def test_a_death_is_a_breakpoint(user):
    me = user(level_of([FLOOR], (0, 3, 0), volumes=[block(-1, 0, -1, 1, 1, 1, kill=True)]))
    me.click("debug tab", "break on died")
    me.wait(60)
    assert "died: touched" in me.work.notices.message
    assert me.work.session.history.log.events == {me.sim.tick: "died"}


@pytest.mark.parametrize(
    "motion", [{"path": [[-9, 0, 9]], "speed": 3}, {"path": [[0, 20, 0]], "speed": 4}, {"spin": 30}]
)
def test_a_wall_that_moves_carries_its_climber_and_lends_it_speed(motion):
    sim = sim_of([moving(0.31, -30, -2, 4, 30, 2, **motion)], character="platformer", player={"climb_speed": 3})
    assert [sim.step(Controls(EAST, climb=True)) for _ in range(10)][-1].state == "WallClimb"
    trace, own = [], []
    for _ in range(90):
        trace.append(sim.step(Controls(climb=True)))
        own.append(sim.poses.pose(0).transform.invert(trace[-1].position))
    assert states(trace) == ["WallClimb"]
    assert own[-1] == pytest.approx(own[1], abs=1e-6)
    carried = [(after - before) * 60 for before, after in zip(trace[-2].position, trace[-1].position)]
    line = hold(sim, 1)[0]
    assert line.hv[::2] == pytest.approx(carried[::2], abs=0.05)
    assert line.vv == pytest.approx(carried[1], abs=1)
