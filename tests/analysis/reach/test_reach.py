import json
import math

import pytest
from helpers.files import write
from helpers.scenes import EAST, FLOOR, block, level_of, random_bodies, sample, sim_of

from sandbox import Controls, Edit, Simulation, load_level
from sandbox.analysis.bots import Bot
from sandbox.analysis.jumps import highest_ledge
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.reach.survey.places import still_kcc
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.analysis.workers import Workers

START = block(-6, -1, -1.5, 0, 0, 1.5)
MOVES = [{}, {"can_grab": False}, {"can_grab": False, "can_mantle": False}, {"coyote_time": 0.15, "run_speed": 4}]


def solved(sim, effort=0.2):
    reach = Reach(sim)
    return reach, reach.solve(Workers(sim), effort=effort)


def course(gap, rise, player):
    goal = [{"position": [gap + 1.5, rise, 0]}]
    return sim_of([START, block(gap, rise - 6, -1.5, gap + 3, rise, 1.5)], (-3, 0, 0), player=player, markers=goal)


def reported(sim):
    return solved(sim)[1].markers[0].reachable


def crossed_by_trying_every_tick(sim):
    for press in range(28, 65):
        runner = sim.player.copy()
        for tick in range(150):
            runner.tick(Controls(EAST, jump=tick == press))
            if runner.data.grip or (runner.kcc.floor and runner.kcc.floor.body == 1):
                return True
    return False


def limit(passes, steps):
    """Return the last step, in tenths of a metre, that passes. All before it must pass too."""
    results = [passes(step / 10) for step in steps]
    assert results == sorted(results, reverse=True)
    assert results[0]
    assert not results[-1]
    return steps[results.count(True) - 1]


@pytest.mark.parametrize("player", MOVES)
@pytest.mark.slow
def test_the_widest_gap_is_the_measured_one(player):
    measured = limit(lambda gap: crossed_by_trying_every_tick(course(gap, 0, player)), range(36, 62))
    tenths = [1, 10, 20, 30, *range(measured - 2, measured + 3), 70]
    reached = limit(lambda gap: reported(course(gap, 0, player)), tenths)
    assert abs(reached - measured) <= 1


@pytest.mark.parametrize("player", MOVES[:3])
@pytest.mark.slow
def test_the_highest_rise_is_the_measured_one(player):
    measured = highest_ledge(course(0, 1, player).settings)
    steps = [1, 4, *range(int(measured * 10) - 2, int(measured * 10) + 3)]
    assert 0 <= measured - limit(lambda rise: reported(course(0, rise, player)), sorted(steps)) / 10 <= 0.11


@pytest.mark.parametrize("name", ["yard", "gallery", "climb", "lqdm2.map", *range(4)])
@pytest.mark.slow
def test_wherever_bots_get_from_the_spawn_is_reported_reachable(name):
    if isinstance(name, int):
        sim = sim_of([block(-7, -1, -7, 7, 0, 7), *random_bodies(name)], (-6.5, 0, -6.5))
    else:
        sim = Simulation(load_level(sample(name) if "." in name else name))
    found, bot, kcc, verdicts = solved(sim)[1], Bot(sim.player, 0), still_kcc(sim), []
    for tick in range(12_000):
        if sim.step(bot.controls()).grounded and tick % 10 == 0:
            near = ((found.feet - sim.player.position) ** 2).sum(axis=1).argsort()[:8]
            joined = (at for at in near if walks_to(kcc, sim.player.position, tuple(found.feet[at].tolist())))
            verdicts.append(next((found.regions[found.region[at]].status for at in joined), None))
    assert "unreachable" not in verdicts
    assert verdicts.count(None) < 0.05 * len(verdicts)


PIT = {
    "format": 1,
    "spawn": {"position": [-3, 0, 0]},
    "bodies": [START, block(0, -6, -1.5, 3, -5, 1.5), block(3, -1, -1.5, 6, 0, 1.5), block(6, 0, -1.5, 9, 4, 1.5)],
    "markers": [{"name": "across", "position": [4.5, 0, 0]}, {"name": "tower", "position": [7.5, 4, 0]}],
}


def test_reachable_trap_and_unreachable_and_the_exit_status(cli):
    status, out, _ = cli("reach", write("a.json", json.dumps(PIT)), "--json", "--margins")
    report = json.loads(out)
    assert status == 1
    assert [each["reachable"] for each in report["markers"]] == [True, False]
    assert [each["status"] for each in report["regions"]] == ["reachable", "trap", "reachable", "unreachable"]
    links = {(link["from"], link["to"]): link for link in report["links"]}
    assert {key: link["kind"] for key, link in links.items()} == {
        (0, 1): "drop",
        (0, 2): "jump",
        (2, 0): "jump",
        (2, 1): "drop",
    }
    assert links[0, 2]["margin"]["early"] > 0.1
    assert "one may still exist" in cli("reach", "a.json")[1]


def test_a_wider_gap_leaves_less_margin():
    def window(gap):
        return sum(solved(course(gap, 0, MOVES[2]))[1].links[0].margin)

    assert window(3) - window(4) == pytest.approx(1 / 5, abs=0.04)


@pytest.mark.parametrize(
    "level, point", [("yard", (-7.5, 4, -7.5)), ("yard", (10, 0, 0.5)), ("climb", (31, 3.5, 8.5))]
)
def test_a_route_is_a_script_that_run_plays(cli, level, point):
    assert cli("reach", level, "--to", ",".join(map(str, point)), "-o", "route.json")[0] == 0
    last = json.loads(cli("run", level, "--script", "route.json", "--json")[1].splitlines()[-1])
    assert math.dist(last["position"], point) <= 0.5


def test_with_no_route_the_nearest_miss_is_named(cli, tmp_path):
    status, out, _ = cli("reach", write("a.json", json.dumps(PIT)), "--to", "7.5,4,0", "-o", "route.json")
    assert status == 1
    assert "the nearest miss is 5.70, " in out
    assert not (tmp_path / "route.json").exists()


@pytest.mark.slow
def test_the_answer_is_the_same_on_any_cores(cli):
    assert cli("reach", "gallery", "--json", "--jobs", 1)[1] == cli("reach", "gallery", "--json", "--jobs", 3)[1]


def test_an_edit_retries_only_what_it_touches_and_equals_starting_afresh():
    steps = [block(5 * n, -1, 0, 5 * n + 3, n % 2, 3) for n in range(12)]
    sim = sim_of(steps, (1, 0, 1))
    reach, first = solved(sim)
    for by in ((0.5, 0.25, 0), (0, 5, 0), (0, -5, 1)):
        reach.apply(Edit((sim.world.bodies[9].shifted(by),)))
        again, fresh = reach.solve(Workers(sim), effort=0.2), solved(Simulation(sim.level()))[1]
        assert (again.regions, again.links) == (fresh.regions, fresh.links)
        assert again.tried < first.tried / 2


def test_the_overlay_follows_a_drag_and_a_click_sends_the_player(user):
    me = user(level_of([{**FLOOR, "box": [20, 1, 20]}, block(2, 0, -1, 4, 3.5, 1)]))
    analysis = me.work.analysis
    me.click("findings tab", "show reach")
    me.wait_for(lambda: analysis.reach)
    assert [each.status for each in analysis.reach.regions] == ["reachable", "unreachable"]
    with me.holding("alt"):
        me.drag((3, 3.5, 0), (3, 2.5, 0))
    me.wait_for(lambda: [each.status for each in analysis.reach.regions] == ["reachable"] * 2)
    me.click("goal", (3.3, 2.5, 0.3))
    me.wait_for(lambda: me.work.playback.route)
    me.wait_for(lambda: not me.work.playback.route)
    assert me.sim.player.position == pytest.approx((3.3, 2.5, 0.3), abs=0.1)
