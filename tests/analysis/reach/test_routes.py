"""The parts of reach that keep or share their work give what they would give afresh."""

import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers.files import write
from helpers.rooms import Rooms, turned
from helpers.scenes import block, level_of

from sandbox import Simulation, load_level, reach
from sandbox.analysis.reach.actions.known_walks import KnownWalks
from sandbox.analysis.reach.routes.replayer import Replayer
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.graph import Graph, Link, Node
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.reach.survey.places import still_kcc
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.stages import silent
from sandbox.analysis.workers import Workers

ISLANDS = [block(-3, -1, -2, 3, 0, 2), block(4, -1, -2, 10, 0, 2)]


def random_link(rng):
    source, target = (Node("ground", number) for number in rng.sample(range(8), 2))
    ease = rng.choice((0.02, 0.1, 0.25))
    way = SimpleNamespace(ease=ease, survives=rng.random() < 0.9)
    way.beats = lambda other: (way.survives, ease) > (other.survives, other.ease)
    return Link(source, target, None, None, way, need=frozenset(rng.sample("ab", rng.randrange(2))))


@pytest.mark.parametrize("seed", range(20))
def test_the_ways_that_a_graph_keeps_are_as_easy_as_those_of_a_new_graph(seed):
    rng = random.Random(seed)
    graph = Graph()
    allows = frozenset("a").issuperset
    for _ in range(40):
        graph.add(random_link(rng))
        if rng.random() < 0.1:
            graph.doubt(rng.choice(list(graph)))
        fresh = Graph()
        for link in graph:
            fresh.add(link)
        for root in (Node("ground", 0), Node("ground", 1)):
            kept = graph.reached_from(root, allows)
            assert {node: way.ease for node, way in kept.items()} == {
                node: way.ease for node, way in fresh.reached_from(root, allows).items()
            }
            assert all(any(way.link is link for link in graph) for way in kept.values() if way.link)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3, 418])
def test_the_report_of_a_level_with_logic_is_the_same_on_any_cores(cli, seed):
    level = write("rooms.json", json.dumps(Rooms(seed).document()))
    one, three = (cli("reach", level, "--json", "--jobs", jobs)[1] for jobs in (1, 3))
    assert json.loads(one)["links"]
    assert one == three


def test_a_replay_does_not_trust_the_states_of_the_route():
    sim = Simulation(level_of(ISLANDS, markers=[{"position": [9, 0.5, 0]}]))
    goal = Node("target", 0)
    search = Reach(sim)._search(Workers(sim), silent, [Target.of(sim.setup.markers[0])], None)
    search.explore(0.1, silent)
    (end,) = Router(search, seed=0).routes([Goal([goal])], silent)
    assert goal in Replayer(search, [goal]).first_touches(end)
    # With no jump, the controls do not get there, though every state of the route still says that they do.
    for state in end.history():
        state.controls = [replace(controls, jump=False, move=(-1.0, 0.0)) for controls in state.controls]
        if any(step.action == "jump" for step in state.steps):
            break
    assert goal not in Replayer(search, [goal]).first_touches(end)


def test_a_walk_that_has_failed_answers_only_for_the_places_on_its_way():
    kcc = still_kcc(Simulation(level_of(ISLANDS)))
    walks = KnownWalks()
    goal = (8.0, 0.0, 0.0)
    assert not walks.leads_to(kcc, (0.0, 0.0, 0.0), goal)
    assert not walks.leads_to(None, (2.0, 0.0, 0.0), goal)  # It needs no controller, since it plays nothing.
    assert walks.leads_to(kcc, (4.1, 0.0, 0.0), goal)


@pytest.mark.parametrize("degrees", [0, 37])
@pytest.mark.parametrize("tread", [0.12, 0.2])
def test_a_steep_stair_is_not_taken_for_a_wall(tread, degrees):
    steps = [block(2 + tread * number, -1, -1, 8, 0.25 * (number + 1), 1) for number in range(12)]
    document = {"format": 1, "spawn": {"position": [0, 0, 0]}, "bodies": [block(-2, -1, -1, 2, 0, 1), *steps]}
    document["markers"] = [{"position": [7, 3.5, 0]}]
    level = load_level(write("stair.json", json.dumps(turned(document, degrees, (3.3, 0, 1.7), order=1))))
    (result,) = reach(level, effort=0.1).markers
    assert {step.action for step in result.steps} == {"walk"}


def test_a_miss_is_shown_from_the_spawns_ground_if_the_route_to_nearer_ground_fails():
    # The floor is whole, but spikes come up through a long stretch of it, too often for any wait to help.
    spikes = block(3, -0.9, -3, 14, -0.1, 3, hazard=True, motion={"path": [[0, 0.25, 0]], "speed": 2})
    bodies = [block(-3, -1, -2, 2, 1, 2), block(2, -1, -2, 20, 0, 2), spikes]
    level = level_of(bodies, (0, 1, 0), markers=[{"position": [19, 9, 0]}])
    (result,) = reach(level, effort=0.1).markers
    assert not result.reachable
    assert result.nearest == pytest.approx((2, 1, 0), abs=0.6)
    assert "held up in play" not in result.reason
