"""Flags, bodies that come and go, crumbling, checkpoints and water, in the simulation and in the editor."""

import json
import random
from dataclasses import replace

import pytest
from helpers.files import write
from helpers.scenes import EAST, FLOOR, WEST, block, hold, level_of, sim_of, states

from sandbox import (
    Controls,
    Edit,
    InputError,
    Simulation,
    find_ledges,
    load_level,
    load_moves,
    load_script,
    save_level,
)
from sandbox.analysis.bots import Bot
from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.formats.native.script import save_script
from sandbox.sim.history import History, diverges

PLATE = block(1.5, 0, -1, 2.5, 0.2, 1, sets="on")
QUICK = {"character": "platformer"}


def test_a_timed_flag_goes_off_after_the_last_touch():
    sim = sim_of([FLOOR], (2, 0, 0), volumes=[PLATE | {"for": 1}], **QUICK)
    hold(sim, 200)
    assert sim.flags == {"on"}
    while sim.player.data.inside:
        hold(sim, 1, EAST)
    hold(sim, 58)
    assert sim.flags == {"on"}
    hold(sim, 4)
    assert not sim.flags


def test_a_body_waits_to_appear_until_the_player_is_clear_of_it():
    sim = sim_of([FLOOR, block(1, 0, -1, 3, 2, 1, when="on")], (2, 0, 0), volumes=[PLATE], **QUICK)
    hold(sim, 30)
    assert sim.player.position == (2, 0, 0)
    hold(sim, 30, EAST)
    hold(sim, 60, WEST)
    assert sim.player.position[0] == pytest.approx(3.3, abs=0.01)


def test_a_held_door_comes_back_from_where_it_is():
    motion = {"path": [[0, 4, 0]], "speed": 1, "start": "held", "when": ["on"]}
    sim = sim_of(
        [FLOOR, block(9, 0, 0, 10, 1, 1, motion=motion)], (2, 0, 0), volumes=[PLATE | {"for": 0.5}], **QUICK
    )
    hold(sim, 60)
    heights = []
    for _ in range(200):
        hold(sim, 1, WEST)
        heights.append(sim.poses.pose(1).transform.position[1] - 0.5)
    assert 1.5 < max(heights) < 1.9
    assert heights[-1] == 0
    assert max(abs(a - b) for a, b in zip(heights, heights[1:])) <= 1 / 60 + 1e-9


@pytest.mark.parametrize("start", ["always", "ridden", "near"])
def test_a_motion_does_not_set_off_before_its_flags(start):
    lift = block(-1, -0.2, -1, 1, 0, 1, motion={"path": [[0, 9, 0]], "start": start, "when": ["on"]})
    sim = sim_of([lift], markers=[{"position": [0, 3, 0], "sets": "on"}], **QUICK)
    assert hold(sim, 60)[-1].position[1] == 0
    hold(sim, 20, jump=True)
    assert 1 < hold(sim, 120)[-1].position[1] < 2.4


def test_one_who_hangs_from_a_body_that_crumbles_drops():
    sim = sim_of([FLOOR, block(1, 2.2, -2, 3, 2.6, 2, crumble={"after": 0.5})], (0.6, 0, 0))
    trace = hold(sim, 20, jump=True) + hold(sim, 150)
    assert states(trace)[-4:] == ["Hanging", "Falling", "Landing", "Idle"]
    assert sum(line.state == "Hanging" for line in trace) == pytest.approx(30, abs=2)
    assert not sim.player.kcc.nearby.around((1, 2.6, 0), 1, 1)


def test_a_death_keeps_the_flags_brings_back_what_crumbled_and_goes_to_the_checkpoint():
    bodies = [block(-2, -1, -2, 6, 0, 2), block(6, -1, -2, 12, 0, 2, crumble={"after": 0.1})]
    sim = sim_of(bodies, volumes=[PLATE, block(3, 1, -1, 5, 3, 1, checkpoint=True)], **QUICK)
    while not sim.player.respawned:
        sim.step(Controls(EAST))
    assert sim.player.position == pytest.approx((4, 0, 0), abs=0.002)
    assert sim.flags == {"on"}
    assert sim.poses.pose(1).present


def test_a_bridge_hides_the_ledge_that_it_meets_only_while_it_is_there():
    level = level_of([block(-4, -3, -1, 3, 0, 1), block(3, -0.3, -1, 9, 0, 1, when="on")], volumes=[PLATE], **QUICK)
    sim = Simulation(level)
    assert (
        {each.body for each in find_ledges(level).ledges()}
        == {each.body for each in sim.built_edges().ledges()}
        == {0}
    )
    assert sim.player.kcc.nearby.around((3, 0, 0), 0.2, 0.2)
    hold(sim, 20, EAST)
    assert not sim.player.kcc.nearby.around((3, 0, 0), 0.2, 0.2)


def pool(bank, **player):
    bodies = [block(-9, -6, -9, 9, -5, 9), block(3, -5, -9, 40, bank, 9)]
    return sim_of(bodies, (0, -3, 0), volumes=[block(-9, -5, -9, 3, 0, 9, water=True)], **player)


@pytest.mark.parametrize("name", ["platformer", "quake"])
@pytest.mark.parametrize(("bank", "climbs"), [(-0.4, True), (0.2, True), (0.6, True), (0.7, False)])
def test_a_swimmer_climbs_a_low_bank(name, bank, climbs):
    sim = pool(bank, character=name)
    assert hold(sim, 40, walk=True)[-1].position[1] < -4
    assert set(states(hold(sim, 120, jump=True))) == {"Swimming"}
    hold(sim, 90, EAST)
    assert (sim.player.position[1] == pytest.approx(bank, abs=0.01)) == climbs


def test_water_is_air_to_a_character_that_cannot_swim():
    assert hold(pool(0), 60)[-1].position[1] == pytest.approx(-5)


OWN_SWIMMING = """
from sandbox import Ability, Setting
class Swim(Ability):
    state = "Swimming"
    settings = {"stroke_speed": Setting(2.5)}
    def can_start(self, me):
        return me.in_volume("water")
    def tick(self, me):
        me.hv = me.setting("stroke_speed"), 0, 0
        me.move()
"""


def flooded_level(player):
    document = {"format": 1, "bodies": [FLOOR], "volumes": [block(-9, 0, -9, 9, 9, 9, tag="water")], **QUICK}
    return write("flooded.json", json.dumps(document | {"player": player}))


@pytest.mark.parametrize(
    ("player", "speed"),
    [({}, 2.5), ({"moves": {"stroke_speed": 1.5}}, 1.5), ({"stroke_speed": 0.5}, 0.5)],
)
def test_a_users_own_swimming_takes_the_place_of_the_bundled_one(player, speed):
    moves = load_moves(write("swim.py", OWN_SWIMMING))
    sim = Simulation(load_level(flooded_level(player), moves=moves))
    assert hold(sim, 5)[-1].hv == (speed, 0, 0)


@pytest.mark.parametrize("name", ["gravity", "swim_speed", "air_easing"])
def test_a_move_cannot_declare_a_built_in_setting(name):
    path = write("swim.py", OWN_SWIMMING.replace("stroke_speed", name))
    with pytest.raises(InputError, match=f"swim.py: line 3: .*{name}.*not already used"):
        load_moves(path)


def test_a_level_opens_whose_move_had_a_setting_that_is_now_built_in():
    level = load_level(flooded_level({"run_speed": 4, "moves": {"swim_speed": 500, "stroke_speed": 1.5}}))
    assert level.settings.run_speed == 4
    assert level.settings.swim_speed == load_level(flooded_level({})).settings.swim_speed
    assert level.settings.value("stroke_speed") == 1.5


@pytest.mark.parametrize("seed", range(3))
def test_rewinding_and_recordings_are_exact(seed):
    sim = Simulation(load_level("vault"))
    history = History(sim)
    bot = Bot(sim.player, seed)
    rng = random.Random(seed)
    snapshots = {}
    for place in ((-4, -2, -8), (0, 0, 0), (6.5, 0, 3), (11, 0, 0), (34, -5, 0)):
        history.apply(Edit(place=replace(sim.spawn, position=place)))
        for _ in range(150):
            snapshots[sim.tick] = sim.snapshot()
            history.step(bot.controls())
    assert "bridge" in sim.flags
    path = write("run.json", "")
    save_script(history.recording(), path)
    for tick in rng.sample(sorted(snapshots), 12):
        history.seek(tick)
        assert sim.snapshot() == snapshots[tick]
    script = load_script(path)
    assert len(script.checksums) == history.log.last
    assert not any(diverges(script, line) for line in Simulation(script.level).play(script))


def test_a_saved_level_keeps_its_logic():
    motion = {"keys": [[0, 0, 0, 0, 0], [2, 1, 0, 0, 90]], "repeat_from": 1, "when": ["a"], "unless": ["b"]}
    relay = {"sphere": 1, "relay": True, "sets": ["c", "d"], "delay": 1, "when": ["a", "b", "e"], "at_least": 2}
    marker = {"position": [0, 1, 0], "sets": "a", "for": 2, "unless": ["a"], "after": ["x"]}
    level = level_of(
        [FLOOR | {"motion": motion, "crumble": {"after": 0, "back": 0}}],
        volumes=[relay],
        markers=[marker],
        name="x",
    )
    save_level(level, "saved.json")
    assert load_level("saved.json") == level


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"when": [""]}, r"when\[0\]: the name is empty"),
        ({"when": 3}, "expected a list"),
        ({"crumble": {"back": 1}}, "'after' is missing"),
        ({"motion": {"path": [[0, 1, 0]], "start": "held"}}, "needs the flags that hold it"),
        ({"motion": {"keys": [[1, 0, 0, 0, 0], [1, 0, 0, 0, 0]]}}, r"keys\[1\].*rise"),
    ],
)
def test_bad_logic_is_an_error(more, words):
    with pytest.raises(InputError, match=words):
        level_of([FLOOR | more])


def test_loose_ends_get_remarks_and_a_ring_of_relays_does_not_hang():
    ring = [{"sphere": 1, "relay": True, "when": a, "sets": b, "for": 0.1} for a, b in (("on", "b"), ("b", "on"))]
    markers = [{"name": "key", "position": [0, 9, 0], "after": ["kye"]}]
    sim = sim_of([FLOOR, block(5, 0, 0, 6, 1, 1, unless="onn")], (2, 0, 0), volumes=[PLATE, *ring], markers=markers)
    hold(sim, 100)
    found = {each.kind: each.detail for each in logic_remarks(sim)}
    assert found.keys() == {"flag never set", "unknown marker in after", "cycle of relays"}
    assert "did you mean 'key'" in found["unknown marker in after"]


def test_a_key_is_linked_to_a_door_with_the_mouse(user):
    me = user(level_of([FLOOR], **QUICK))
    me.click("Add", "menu key", (0, 0, 3), "Add", "menu locked door", (3, 0, -3))
    before = me.sim.level()
    me.click("link", (3, 1.2, -2.9), me.sim.setup.markers[0].position)
    assert me.sim.world.bodies[1].motion.power.when == ("key 1",)
    me.work.playback.breakpoints.flag = True
    me.work.session.apply(Edit(place=replace(me.sim.spawn, position=(0, 0, 3))))
    me.wait(5)
    assert me.work.playback.paused
    assert "key 1 went on" in me.work.notices.message
    me.settle()
    assert f"flag {me.sim.tick}" in {each.name for each in me.work.ui.hit_areas}
    assert ("has", "key 1") in [(row.name, row.value) for row in me.work.source.readout().rows]
    me.press("ctrl+z")
    assert me.sim.level() == before
