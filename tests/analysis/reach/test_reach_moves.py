"""Reach with any character, in levels that move."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.scenes import FLOOR, ROOT, block, level_of

from sandbox import Simulation, load_level, load_moves, load_script, save_level
from sandbox.analysis.check import check
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers

START = block(-8, -1, -1.5, 0, 0, 1.5)
BARE = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}


def solved(level, effort=1.0):
    sim = Simulation(level)
    return Reach(sim).solve(Workers(sim), effort=effort)


def missed(level, effort=1.0):
    return {result.marker.name for result in solved(level, effort).markers if not result.reachable}


def course(gap, rise, **player):
    island = block(gap, rise - 1, -1.5, gap + 4, rise, 1.5)
    marker = {"name": "far", "position": [gap + 3, rise, 0]}
    return level_of([START, island], (-6, 0, 0), character="platformer", player=BARE | player, markers=[marker])


ISLANDS = [
    block(-14, -2, -8, 0, 0, 8),
    block(9, -6, -4, 17, 12, 4),  # a dash to a wall, and a climb
    block(32, 8, -4, 38, 10, 4),  # two dashes, with a refill between
    block(-12, 50, -6, -4, 52, 2),  # overhead, with no wall that leads there
]


def islands(*markers):
    player = BARE | {"dashes": 1, "dash_time": 0.25, "climb_speed": 3, "can_mantle": True}
    refill = {"sphere": 0.9, "position": [24.5, 13.5, 0.5], "refill": True}
    markers = [{"name": name, "position": place} for name, place in markers]
    return level_of(ISLANDS, (-10, 0, 0), character="platformer", player=player, volumes=[refill], markers=markers)


def test_islands_are_crossed_by_a_direct_route_and_are_no_traps():
    found = solved(islands(("finish", [36, 10.5, 0]), ("overhead", [-8, 52.5, -2])))
    assert [each.reachable for each in found.markers] == [True, False]
    assert not found.ran_out
    assert found.markers[0].script.ticks < 1000
    assert not found.traps
    assert found.markers[1].miss < 45


def test_a_walk_that_the_survey_got_wrong_is_tried_another_way():
    """The survey meets no mover, so it takes this floor to be open."""
    gate = block(3, 0, -1.5, 3.4, 1, 1.5, motion={"path": [[0, 0.01, 0]]})
    markers = [{"position": [14, 0, 0]}]
    assert not missed(
        level_of([block(-8, -1, -1.5, 16, 0, 1.5), gate], (-6, 0, 0), character="platformer", markers=markers)
    )


def test_a_box_that_is_half_in_a_wall_is_touched_and_one_in_lava_is_named():
    markers = [{"name": "exit", "position": [0, 1, 0], "bounds": [-0.3, 0, -1, 2, 2, 1]}, {"position": [-4, -5, 0]}]
    lava = {"name": "lava", "box": [30, 6, 30], "position": [0, -5, 0], "kill": True}
    found = solved(level_of([START, block(0, 0, -2, 3, 9, 2)], (-6, 0, 0), markers=markers, volumes=[lava]), 0.2)
    assert found.markers[0].reachable
    assert found.markers[1].reason == "it is inside lava (body 2), which kills"


def test_the_progress_never_goes_back_and_gets_to_the_end():
    sim, shares = Simulation(islands(("finish", [36, 10.5, 0]))), []
    Reach(sim).solve(Workers(sim), shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert max(b - a for a, b in zip(shares, shares[1:])) < 0.45


@pytest.mark.parametrize("preset", ["classic", "platformer"])
@pytest.mark.parametrize("bodies", [[], [block(50, -1, 50, 51, 0, 51)]])
def test_a_spawn_with_no_ground_under_it_is_no_error(preset, bodies):
    found = solved(level_of(bodies, character=preset, markers=[{"position": [9, 9, 9]}]))
    assert found.home is None
    assert not found.markers[0].reachable


def test_a_users_move_is_found_with_no_code_for_it():
    level = course(16, -3)
    assert missed(level)
    assert not missed(replace(level, moves=load_moves(ROOT / "examples" / "glide.py")))


@pytest.mark.parametrize(("change", "lost"), [({"dashes": 0}, {"dash"}), ({"air_jumps": 0}, {"air jump"})])
@pytest.mark.slow
def test_the_course_loses_just_the_markers_that_need_a_move(change, lost):
    level = load_level("course")
    assert missed(replace(level, settings=level.settings.changed(change)), 0.2) == lost


def test_a_ledge_that_only_a_low_dash_leads_to_and_from_is_no_trap(cli):
    course = load_level("course")
    bodies = [body for body in course.bodies if body.name in ("start", "dash ledge", "low roof")]
    marker = [each for each in course.markers if each.name == "dash"]
    save_level(replace(course, bodies=tuple(bodies), markers=tuple(marker), volumes=()), "a.json")
    report = json.loads(cli("reach", "a.json", "--json")[1])
    assert [each["status"] for each in report["regions"]] == ["reachable"] * 2


def test_a_ledge_is_caught_from_above():
    bodies = [block(-4, -0.3, -2, 0, 0, 2)]
    level = level_of(bodies, (-2, 0, 0), player={"jump_speed": 0.5}, markers=[{"position": [-0.4, -1.6, 0]}])
    assert not missed(level)


def test_scripts_play_with_the_movers_timing_on_any_cores(cli, own_folders):
    ferry = block(8, -0.3, -1, 10, 0, 1, motion={"path": [[-8, 0, 0]], "speed": 2, "wait": 1})
    markers = [{"name": "exit", "position": [12, 0, 0]}, {"name": "air", "position": [5, 2.5, 0]}]
    save_level(level_of([START, ferry, block(10, -1, -1, 14, 0, 1)], (-2, 0, 0), markers=markers), "a.json")
    (status, one, _), (_, two, _) = (
        cli("reach", "a.json", "--json", "--jobs", n, "--scripts", "s") for n in (1, 2)
    )
    assert status == 0
    assert one == two
    assert "trap" not in {each["status"] for each in json.loads(one)["regions"]}
    trace = list(Simulation(load_level("a.json")).play(load_script("s/marker-1.json")))
    assert math.dist(trace[-1].position, (12, 0, 0)) < 0.9
    assert not any(line.event for line in trace)


@pytest.mark.slow
def test_each_miss_has_a_reason_and_only_a_loss_fails_against_an_old_report(cli, own_folders):
    walls = [
        block(5, 0, 5, 8, 3, 5.2),
        block(5, 0, 7.8, 8, 3, 8),
        block(5, 0, 5, 5.2, 3, 8),
        block(7.8, 0, 5, 8, 3, 8),
        block(5, 3, 5, 8, 3.2, 8),
    ]
    places = {"sealed": [6.5, 1, 6.5], "buried": [-5, 1, -5], "high": [0, 6, 0], "low": [2, 3, 0]}
    markers = [{"name": name, "position": place} for name, place in places.items()]
    save_level(
        level_of([block(-9, -1, -9, 9, 0, 9), *walls, block(-7, 0, -7, -3, 3, -3)], markers=markers), "a.json"
    )
    status, out, _ = cli("reach", "a.json", "-o", "old.json", "--jobs", 1)
    assert status == 1
    assert out.startswith("1 of 4 markers")
    reasons = [each.get("reason", "") for each in json.loads(Path("old.json").read_text())["markers"]]
    assert "sealed off" in reasons[0]
    assert "inside body 6" in reasons[1]
    assert "came within" in reasons[2]
    assert cli("reach", "a.json", "--against", "old.json", "--jobs", 1)[0] == 0
    status, out, _ = cli("reach", "a.json", "--against", "old.json", "--set", "jump_speed=0.5", "--jobs", 1)
    assert status == 1
    assert "1 marker.\n  low at" in out


def test_a_short_search_says_that_it_ran_out_and_no_markers_that_nothing_was_checked(cli):
    assert solved(course(5.5, 0), effort=0.01).ran_out
    assert not solved(course(50, 0)).ran_out
    save_level(level_of([START]), "a.json")
    assert "nothing was checked" in cli("reach", "a.json", "--jobs", 1)[1]


def test_check_keeps_to_where_the_player_can_get():
    walls = [block(-5, 0, z, 5, 9, z + 1) for z in (-5, 4)] + [block(x, 0, -5, x + 1, 9, 5) for x in (-5, 4)]
    sim = Simulation(level_of([FLOOR, *walls, block(-5, 9, -5, 5, 10, 5)]))
    assert not check(Workers(sim), ticks=5000).remarks


@pytest.mark.slow
def test_a_marker_that_is_selected_offers_to_play_its_route(user):
    lift = block(1, 0, -1, 3, 0.2, 1, motion={"path": [[0, 7, 0]], "speed": 3, "wait": 1})
    me = user(level_of([block(-3, -1, -3, 3, 0, 3), lift], markers=[{"position": [2, 7.5, 0]}]))
    me.wait(77)
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    me.click((2, 7.5, 0), "play finding")
    me.wait_for(lambda: not me.work.playback.route)
    assert math.dist(me.sim.player.position, (2, 7.5, 0)) < 1
