"""The explorer finds moves that no measurement shows, at a gap and at a break in a route."""

import json
from dataclasses import replace

import pytest
from helpers.files import write
from helpers.rooms import turned
from helpers.scenes import block, level_of

from sandbox import Simulation, load_level, load_moves, reach
from sandbox.analysis.reach import config
from sandbox.analysis.reach.routes.backtracking import FailingJumps
from sandbox.analysis.reach.routes.router import Router
from sandbox.analysis.reach.routes.verdicts import verdicts
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.stages import silent
from sandbox.analysis.workers import Workers
from sandbox.sim.pickups import touches

# It does nothing until its button is let go, and the measured techniques never let go of one.
SLINGSHOT = """
from sandbox import Ability


class Slingshot(Ability):
    state = "Slinging"
    buttons = ("sling",)

    def can_start(self, me):
        return me.pressed("sling") and me.grounded

    def start(self, me):
        me.memory = "drawn"

    def tick(self, me):
        if me.memory == "drawn" and me.held("sling"):
            me.hv = (0, 0, 0)
            return
        if me.memory == "drawn":
            me.memory = "shot"
            me.vv = 9.0
        x, _, z = me.facing
        me.hv = (x * 16, 0, z * 16)
        me.fall()
"""
PLAIN = {
    "air_jumps": 0,
    "dashes": 0,
    "wall_jump_speed": 0,
    "climb_speed": 0,
    "can_grab": False,
    "can_mantle": False,
}


def level_with(bodies, marker_x, degrees):
    document = {"format": 1, "character": "platformer", "player": PLAIN, "spawn": {"position": [-6, 0, 0]}}
    document |= {"bodies": bodies, "markers": [{"name": "far", "position": [marker_x, 0.5, 0]}]}
    return load_level(
        write("level.json", json.dumps(turned(document, degrees, (degrees, -4.3, 17.1), order=degrees)))
    )


def with_slingshot(level):
    return replace(level, moves=load_moves(write("slingshot.py", SLINGSHOT)))


def assert_script_gets_there(level, result):
    assert result.reachable, result.reason
    sim = Simulation(level)
    assert not any(line.event for line in sim.play(result.script))
    assert touches(sim.player.kcc, sim.player.position, level.markers[0])


@pytest.mark.parametrize("degrees", [0, 37, 211])
def test_a_move_that_acts_when_its_button_is_let_go_crosses_a_gap(degrees, monkeypatch):
    monkeypatch.setattr(config, "IMPROVISED_TRIES", 0)
    level = level_with([block(-8, -1, -1.5, 0, 0, 1.5), block(7, -1, -1.5, 16, 0, 1.5)], 14, degrees)
    assert not reach(level).markers[0].reachable
    level = with_slingshot(level)
    (result,) = reach(level).markers
    assert_script_gets_there(level, result)
    assert [step.window is not None for step in result.steps if step.action == "jump"] == [True]


def test_coins_behind_a_locked_door_leave_the_explorer_its_tries():
    door = block(-8, 0, -1.5, -7.5, 9, 1.5, unless=["open"])
    bodies = [block(-22, -1, -1.5, 0, 0, 1.5), door, block(7, -1, -1.5, 16, 0, 1.5)]
    coins = [{"position": [-9 - number * 0.8, 0.5, 0]} for number in range(15)]
    markers = [*coins, {"position": [14, 0.5, 0]}]
    level = with_slingshot(level_of(bodies, (-5, 0, 0), markers=markers, character="platformer", player=PLAIN))
    assert reach(level).markers[-1].reachable


def search_with_its_leaps_doubted():
    sim = Simulation(level_with([block(-8, -1, -1.5, 0, 0, 1.5), block(2, -1, -1.5, 16, 0, 1.5)], 14, degrees=0))
    search = Reach(sim)._search(Workers(sim), silent, [Target.of(sim.setup.markers[0])], None)
    search.explore(0.1, silent)
    while leaps := [link for link in search.graph if link.way and link.source in search.home]:
        search.graph.doubt(leaps[0])
    search.refresh()
    assert Node("target", 0) not in search.ease
    return search


def test_the_jump_that_fails_is_found_again_once_its_leap_is_doubted():
    search = search_with_its_leaps_doubted()
    assert FailingJumps(search).toward(Node("target", 0)).source in search.home


def test_a_marker_that_only_doubted_leaps_lead_to_still_has_its_route_tried():
    search = search_with_its_leaps_doubted()
    graph = search.graph
    (answer,) = verdicts(search, Router(search, 0), FailingJumps(search), search.sim.setup.markers, 0.1, silent)
    assert answer.reachable
    assert search.graph is graph
    assert Node("target", 0) not in search.ease


def test_no_gap_is_said_to_be_too_far_for_a_move_that_was_not_measured():
    level = level_with([block(-8, -1, -1.5, 0, 0, 1.5), block(15, -1, -1.5, 20, 0, 1.5)], 18, degrees=0)
    assert reach(level, effort=0.1).markers[0].short_by > 9
    (result,) = reach(with_slingshot(level), effort=0.1).markers
    assert (result.reachable, result.short_by) == (False, None)


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [0, 37, 211])
def test_a_break_that_only_an_unmeasured_move_gets_over_is_bridged(degrees):
    # The floor is whole, so the plan is a walk. Spikes come up through 7 m of it, too often for any wait to help.
    spikes = block(0, -0.9, -2, 7, -0.1, 2, hazard=True, motion={"path": [[0, 0.25, 0]], "speed": 2})
    level = level_with([block(-8, -1, -1.5, 22, 0, 1.5), spikes], 20, degrees)
    assert not reach(level).markers[0].reachable
    level = with_slingshot(level)
    assert_script_gets_there(level, reach(level).markers[0])
