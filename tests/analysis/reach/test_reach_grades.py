"""Reach against brute force, and on generated courses."""

import json
import math
import random
from dataclasses import replace
from functools import partial

import pytest
from helpers.courses import BARE, MOVES, course, faults
from helpers.files import write
from helpers.scenes import block, level_of
from helpers.sweeps import (
    chimney_level,
    climbs_chimney,
    easiest,
    gap_level,
    pairs_that_cross,
    presses_that_cross,
    widest,
)

from sandbox import Edit, InputError, Simulation, load_level, load_script, reach, save_level
from sandbox.analysis.reach.actions.data import Spot
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.regrading import regraded
from sandbox.analysis.reach.grading.windows import graded
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers
from sandbox.app.editor.selection import PointEntity, PointKind
from sandbox.level.marker import Marker, is_finish

CHARACTERS = {
    "classic": {"character": "classic"},
    "no hands": {"player": {"can_grab": False, "can_mantle": False}},
    "quake": {"character": "quake"},
    "platformer": {"character": "platformer", "player": BARE},
    "grabbing": {"character": "platformer", "player": BARE | {"can_grab": True, "can_mantle": True}},
}


def loaded(document):
    return load_level(write("course.json", json.dumps(document)))


def with_move(**settings):
    return {"character": "platformer", "player": BARE | settings}


def link_across(level):
    found = reach(level)
    return next(each for each in found.links if each.source == found.home and each.end[0] > 0)


@pytest.mark.parametrize("name", CHARACTERS)
@pytest.mark.parametrize("rise", [0, 0.8, -1.5])
@pytest.mark.slow
def test_window_slack_and_short_by_agree_with_brute_force(name, rise):
    character = CHARACTERS[name]
    limit = widest(lambda gap: presses_that_cross(gap_level(gap, rise, character), 1), high=12)
    for spare in (0.3, 1.2):
        level = gap_level(limit - spare, rise, character)
        found, ticks = reach(level), presses_that_cross(level)
        link = next(each for each in found.links if each.source == found.home)
        assert link.window * 60 == pytest.approx(len(ticks), abs=1.01)
        assert found.markers[0].window == link.window
        assert link.slack == pytest.approx(spare, abs=0.1)
    (missed,) = reach(gap_level(limit + 0.25, rise, character), 0.1).markers
    assert not missed.reachable
    if rise <= 0:
        assert missed.short_by == pytest.approx(0.25, abs=0.1)
        assert [each[0] for each in missed.blocked_at] == pytest.approx([0, limit + 0.25], abs=0.1)


@pytest.mark.parametrize(("button", "move", "rise"), [("jump", "air_jumps", 0), ("dash", "dashes", -1.5)])
@pytest.mark.slow
def test_a_second_press_agrees_with_brute_force(button, move, rise):
    level = partial(gap_level, rise=rise, character=with_move(**{move: 1}))
    limit = widest(lambda gap: any(pairs_that_cross(level(gap), button, -0.6)), 8, 12)
    link = link_across(level(limit - 0.4))
    assert link.window * 60 == pytest.approx(
        easiest(set(pairs_that_cross(level(limit - 0.4), button, 0))), abs=1.01
    )
    assert link.slack == pytest.approx(0.4, abs=0.1)
    assert reach(level(limit + 0.25), 0.1).markers[0].short_by == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize(("rise", "depth"), [(8, 13), (4, 3)])
def test_a_jump_to_a_climb_agrees_with_brute_force(rise, depth):
    level = partial(gap_level, rise=rise, character=with_move(climb_speed=3, can_mantle=True), depth=depth)
    limit = widest(lambda gap: presses_that_cross(level(gap), 0, ["climb"]), 4, 10)
    link = link_across(level(limit - 0.8))
    assert link.window * 60 == pytest.approx(len(presses_that_cross(level(limit - 0.8), 3, ["climb"])), abs=1.01)
    assert link.slack == pytest.approx(0.8, abs=0.1)
    assert reach(level(limit + 0.25), 0.1).markers[0].short_by == pytest.approx(0.25, abs=0.1)


def test_a_chimney_agrees_with_brute_force():
    level = partial(chimney_level, character=with_move(wall_jump_speed=7))
    limit = widest(lambda width: climbs_chimney(level(width), [0]), 3, 7)
    link = link_across(level(limit - 1.2))
    delay = link.ways[0].leap.presses[1].delay
    second_kick = sum(climbs_chimney(level(limit - 1.2), [delay, each, delay]) for each in range(30))
    assert link.window * 60 == pytest.approx(second_kick, abs=1.01)
    assert link.slack == pytest.approx(1.2, abs=0.1)
    assert reach(level(limit + 0.25), 0.1).markers[0].short_by == pytest.approx(0.25, abs=0.1)


def test_a_press_after_the_brink_counts_as_the_air_jump_that_it_is():
    character = with_move(air_jumps=1, coyote_time=0)
    sim = Simulation(gap_level(3, 0, character))
    way = link_across(sim.level()).ways[0]
    late = way.leap.shifted(0, round(way.margin[1] * 60))
    trial = Trial(sim.character("pilot", sim.spawn), None)
    assert way.extra_moves == 0
    assert (
        graded(trial, envelope_of(sim.settings, sim.moves), way.crossing, late, None, False, False).extra_moves == 1
    )


def test_a_ledge_that_is_too_high_is_short_by_its_height():
    (missed,) = reach(gap_level(0, 2.1, CHARACTERS["platformer"]), 0.1).markers
    assert missed.short_by == pytest.approx(0.45, abs=0.1)


@pytest.mark.parametrize("name", CHARACTERS)
def test_a_route_survives_a_press_that_is_early_or_late(name):
    level = gap_level(2, 0.3, CHARACTERS[name])
    (found,) = reach(level).markers
    controls = list(found.script.controls())
    for shift in (-3, 3):
        jumps = [each.jump for each in controls]
        sim, jumps = Simulation(level), jumps[-shift:] + jumps[:-shift]
        lines = [sim.step(replace(each, jump=jump)) for each, jump in zip(controls, jumps)]
        assert min(math.dist(line.position, found.nearest) for line in lines) < 0.5


def test_a_longer_way_of_easy_jumps_is_preferred_and_no_move_is_wasted():
    bodies = [block(-6, -1, -2, 0, 0, 9), block(5, -1, -2, 11, 0, 9), block(1.5, -1, 6, 3.5, 0, 9)]
    markers = [{"position": [8, 0.5, 0]}]
    (found,) = reach(level_of(bodies, (-3, 0, 0), character="platformer", markers=markers)).markers
    controls = list(found.script.controls())
    sim = Simulation(level_of(bodies, (-3, 0, 0), character="platformer"))
    assert found.grade == "easy"
    assert {sim.step(each).state for each in controls} <= {"Idle", "Running", "Jumping", "Falling", "Climbing"}


@pytest.mark.parametrize("seed", range(6))
def test_a_course_has_its_known_answers(seed):
    assert not faults(seed, reach(loaded(course(seed))))


@pytest.mark.parametrize("move", MOVES)
def test_a_crossing_that_needs_a_move_is_found_however_the_level_is_laid(move):
    rng = random.Random(move)
    seed, shift = rng.randrange(1000), (rng.uniform(-300, 300), rng.uniform(-50, 50), rng.uniform(-300, 300))
    level = loaded(course(seed, move, rng.uniform(0, 360), shift, rng.randrange(99)))
    assert not faults(seed, reach(level, seed=rng.randrange(99)), shift)


def test_a_marker_that_kills_is_reached_but_not_survived_and_strict_says_so(cli):
    markers = [{"name": "safe", "position": [-1, 2.8, 0]}, {"name": "fatal", "position": [3, -3, 0]}]
    save_level(level_of([block(-6, -1, -3, 0, 0, 3)], (-3, 0, 0), markers=markers), "a.json")
    status, out, _ = cli("reach", "a.json", "--json", "--scripts", "s")
    safe, fatal = json.loads(out)["markers"]
    assert status == 0
    assert (safe["survives"], fatal["survives"]) == (True, False)
    assert not list(Simulation(load_level("a.json")).play(load_script("s/marker-1.json")))[-1].grounded
    write("full.json", json.dumps(safe["full_script"]))
    assert list(Simulation(load_level("a.json")).play(load_script("full.json")))[-1].grounded
    assert cli("reach", "--strict", "a.json")[0] == 1


def test_min_window_fails_a_tight_route(cli):
    save_level(gap_level(4.6, 0, CHARACTERS["platformer"]), "a.json")
    assert [cli("reach", "a.json", "--min-window", least)[0] for least in (0.05, 0.25)] == [0, 1]
    assert cli("reach", "a.json", "--min-window", "nan")[0] == 2


def test_a_wedge_is_a_trap_with_a_way_in_and_no_way_to_die():
    walls = [block(-7, -9, -3, -6, 8, 3), block(4, -9, -3, 5, 8, 3)]
    walls += [block(-6, -9, z, 4, 8, z + 1) for z in (-3, 2)]
    slope = {"hull": [[x, y, z] for x, y in ((-6, 0), (1, 0), (4, -8), (-6, -8)) for z in (-2, 2)]}
    level = level_of([*walls, slope], (-3, 0, 0))
    (trap,) = reach(level).traps
    assert not trap.can_die
    assert list(Simulation(level).play(trap.script))[-1].position == trap.position
    assert trap.position[1] < -5


def test_a_trap_that_was_not_searched_is_unsure_and_not_a_trap():
    level = level_of([block(-6, -4, -3, 0, 0, 3), block(0, -3, -3, 8, -1.62, 3)], (-3, 0, 0), character="quake")
    hasty, patient = reach(level, 1e-6), reach(level)
    assert [(each.status, each.unsure) for each in hasty.regions] == [("reachable", False), ("reachable", True)]
    assert [each.can_die for each in patient.traps] == [True]


@pytest.mark.parametrize(
    ("name", "finish"),
    [("Flag", True), ("trigger_changelevel e1m2", True), ("exit2", True), ("flagstone", False), ("goalie", False)],
)
def test_a_finish_is_named_by_a_whole_word(name, finish):
    assert is_finish(Marker(name, (0, 0, 0))) == finish


def test_a_marker_is_touched_by_its_own_shape_which_is_saved():
    diamond = [[x, y, z] for x, z in ((1, 0), (0, 1), (-1, 0), (0, -1)) for y in (-1, 1)]
    corner = [1.0, 1.0, 1.0]  # Behind a corner of two walls, where only the box round each shape sticks out.
    shapes = [{"sphere": 0.9}, {"hull": diamond}, {"bounds": [0, 0, 0, 2, 2, 2], "finish": True}]
    walls = [block(0.3, 0, -4, 4, 9, 4), block(-4, 0, 0.3, 0.3, 9, 4), block(-4, -1, -4, 4, 0, 4)]
    level = level_of(walls, (-2, 0, -2), markers=[{"position": corner, **each} for each in shapes])
    save_level(level, "a.json")
    assert load_level("a.json").markers == level.markers
    assert [each.reachable for each in reach(level, 0.05).markers] == [False, False, True]
    with pytest.raises(InputError, match="only one of"):
        level_of(walls, markers=[{"position": corner, "sphere": 1, "bounds": [0, 0, 0, 1, 1, 1]}])


def test_grades_after_a_drag_are_those_of_a_fresh_search():
    level = gap_level(3, 0, CHARACTERS["platformer"])
    sim, links, built = Simulation(level), reach(level).links, {body.id: body for body in level.bodies}
    sim.apply(Edit((built[1].shifted((1.5, 0, 0)),)))
    fresh = reach(replace(sim.level(), markers=())).links
    windows = [each.window for each in regraded(sim, links, [(built[1], sim.world.bodies[1])])]
    assert windows == pytest.approx([each.window for each in fresh], abs=0.02)
    assert windows[0] < links[0].window - 0.15
    sim.apply(Edit((built[1].shifted((5, 0, 0)),)))
    broken = regraded(sim, links, [(built[1], sim.world.bodies[1])])
    assert {each.grade for each in broken} == {"impossible"}
    assert broken[0].summary == f"{broken[0].short_by:.2f} m too far"
    for spare, works in ((0.1, True), (-0.1, False)):
        sim.apply(Edit((built[1].shifted((5 - broken[0].short_by - spare, 0, 0)),)))
        assert regraded(sim, broken[:1], [(built[1].shifted((5, 0, 0)), sim.world.bodies[1])])[0].broken != works


@pytest.mark.slow
def test_the_window_grades_follow_a_drag_and_a_finish_mends_a_trap(user):
    bodies = [block(-5, -1, -2, 0, 0, 2), block(2, -1, -2, 6, 0, 2), block(-5, -7, 2, 0, -6, 7)]
    markers = [{"position": [-2.5, -5.5, 5]}]
    me = user(level_of(bodies, (-3, 0, 0), markers=markers, **CHARACTERS["platformer"]))
    analysis = me.work.analysis
    me.press("f7")
    me.wait_for(lambda: analysis.reach)
    assert len(analysis.reach.traps) == 1
    me.click(f"trap {me.work.findings.groups()['trap'][0].title}", "play finding")
    me.wait_for(lambda: not me.work.playback.route)
    assert me.sim.player.position == analysis.reach.traps[0].position
    before = analysis.reach
    me.drag((4, 0, 0), (7, 0, 0))
    me.wait_for(
        lambda: any(link.grade != "easy" for link in analysis.grades.links if link.source + link.target < 3)
    )
    assert analysis.reach is before
    me.work.editor.selection.point_entity = PointEntity(PointKind.MARKER, 0)
    me.work.editor.selection.ids.clear()
    me.click("inspect tab", "finish")
    me.wait_for(lambda: not analysis.reach.traps)
    me.press("ctrl+z")
    assert not me.sim.setup.markers[0].traits.finish


def test_a_landing_between_a_rim_and_a_ferry_makes_no_region():
    ferry = block(0.1, -0.5, -1.5, 3.1, 0, 1.5, motion={"path": [[20, 0, 0]], "speed": 4, "start": "ridden"})
    sim = Simulation(level_of([block(-6, -0.5, -3, 0, 0, 3), ferry], (-3, 0, 0), character="quake"))
    search = Reach(sim)._search(Workers(sim), lambda _: None, (), None)
    assert search.node_at(Spot((0.45, 0.0, 0.0)), frozenset()) is None
    assert search.node_at(Spot((-2.0, 0.0, 0.0)), frozenset()) == ("ground", 0)
