"""Soft-locks, missables, deaths, forbidden markers, and moves that the measured range does not cover."""

import json
import os

import pytest
from helpers.files import write
from helpers.rooms import PLAYER, Rooms, answers_in, turned
from helpers.scenes import DATA, block, level_of

from sandbox import Simulation, load_level, reach
from sandbox.sim.pickups import touches

CASES = {path.stem: json.loads(path.read_text()) for path in sorted(DATA.glob("finishing_cases/*.json"))}
HARD_ROOMS = (418, 430, 447)  # The quickest route brushes a switch, or a death puts a loss off to a later step.
LONG_JUMP = """
from sandbox import Ability


class LongJump(Ability):
    state = "LongJumping"
    buttons = ("long",)

    def can_start(self, me):
        return me.pressed("long") and me.grounded

    def start(self, me):
        me.vv = 8.0

    def tick(self, me):
        x, _, z = me.facing
        me.hv = (x * 16, 0, z * 16)
        me.fall()
"""


def saved(document, name="level.json"):
    return write(name, json.dumps(document))


def check_case(cli, case, document):
    moves = ("--moves", write(case["moves"], LONG_JUMP)) if "moves" in case else ()
    status, out, _ = cli("reach", saved(document), "--json", "--jobs", 1, *moves)
    report = json.loads(out)
    markers = {marker["name"]: marker for marker in report["markers"]}
    expect = case["expect"]
    facts = {
        "reachable": [name for name in expect.get("reachable", ()) if markers[name]["reachable"]],
        "unreachable": [name for name in expect.get("unreachable", ()) if not markers[name]["reachable"]],
        "needs": {name: markers[name]["needs"] for name in expect.get("needs", ())},
        "has_trap": any(region["status"] == "trap" for region in report["regions"]),
        "soft_lock": any(trap["soft_lock"] for trap in report["traps"]),
        "missable": sorted(name for name, marker in markers.items() if marker["missable"]),
        "missing": next((trap["missing"] for trap in report["traps"] if trap["missing"]), None),
        "exit": status,
    }
    assert {key: facts[key] for key in expect} == expect


@pytest.mark.parametrize("name", CASES)
def test_case(cli, name):
    check_case(cli, CASES[name], CASES[name]["level"])


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [37, 90, 211])
@pytest.mark.parametrize("name", CASES)
def test_case_turned_shifted_and_reordered(cli, name, degrees):
    document = turned(CASES[name]["level"], degrees, (degrees, -40.3, 17.1), order=degrees)
    for body in document["bodies"]:
        assert "motion" not in body or all(x == z == 0 for x, _, z in body["motion"]["path"])
    check_case(cli, CASES[name], document)


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("ROOMS", 10))), *HARD_ROOMS])
@pytest.mark.slow
def test_random_rooms_agree_with_brute_force(seed):
    rooms = Rooms(seed)
    document = turned(rooms.document(), 37 * (seed % 3), (seed, 0, -seed), order=seed)
    assert answers_in(reach(load_level(saved(document)))) == rooms.answers()


def played(level, script):
    """The simulation after a script, the markers that it touched, and how often the player died."""
    sim, touched, deaths = Simulation(level), set(), 0
    for _ in sim.play(script):
        touched |= {marker.name for marker in level.markers if touches(sim.player.kcc, sim.player.position, marker)}
        deaths += sim.player.respawned
    return sim, touched, deaths


def case_level(name):
    return load_level(saved(CASES[name]["level"]))


def test_the_script_of_a_soft_lock_gets_into_it_and_its_cause_is_told():
    level = case_level("locked-out-by-a-death")
    (trap,) = reach(level).traps
    sim, touched, deaths = played(level, trap.script)
    assert (sim.player.flags, touched, deaths) == ({"shut"}, set(), 1)
    assert sim.player.position == trap.position
    assert trap.cause.endswith("has set 'shut' and a death has put the player back at the spawn")


def test_the_script_of_a_missable_passes_the_point_of_no_return_without_it():
    level = case_level("missable-gem")
    gem, _ = reach(level).markers
    sim, touched, _ = played(level, gem.missable_script)
    assert (sim.player.flags, touched) == ({"shut"}, set())


def test_a_route_goes_through_a_death_only_where_there_is_no_other():
    level = case_level("key-that-costs-a-life")
    key, end = reach(level).markers
    assert (key.deaths, end.deaths) == (0, 1)
    assert played(level, end.script)[1:] == ({"key", "end"}, 1)
    restarting = load_level(saved(CASES["key-that-costs-a-life"]["level"] | {"death": "restart"}))
    assert [result.reachable for result in reach(restarting).markers] == [True, False]


def test_a_route_goes_round_a_finish_that_is_in_its_way():
    markers = [{"name": "exit", "position": [5, 0.5, 0]}, {"name": "coin", "position": [10, 0.5, 0]}]
    level = level_of([block(-2, -1, -3, 12, 0, 3)], markers=markers)
    _, coin = reach(level).markers
    assert played(level, coin.script)[1] == {"coin"}


def with_marker(name, marker_name, **traits):
    level = CASES[name]["level"]
    return level | {
        "markers": [marker | traits if marker["name"] == marker_name else marker for marker in level["markers"]]
    }


@pytest.mark.parametrize(
    ("document", "words", "dismissal"),
    [
        (with_marker("missable-gem", "gem", required=True), "it is required", {"kind": "missable", "name": "gem"}),
        (CASES["switch-takes-the-bridge"]["level"], "SOFT-LOCK", {"kind": "soft-lock"}),
        (CASES["over-the-invisible-wall"]["level"], "OUT OF BOUNDS", {"kind": "out of bounds", "name": "outside"}),
    ],
)
@pytest.mark.slow
def test_a_fault_fails_unless_it_is_old_or_dismissed(cli, document, words, dismissal):
    path = saved(document)
    old_path = path.with_name("old.json")
    status, out, _ = cli("reach", path, "-o", old_path)
    assert status == 1
    assert words in out
    assert cli("reach", path, "--against", old_path)[0] == 0
    report = json.loads(old_path.read_text())
    report["traps"] = []
    for marker in report["markers"]:
        marker.update(missable=False, reachable=not marker.get("forbidden"))
    old_path.write_text(json.dumps(report))
    assert cli("reach", path, "--against", old_path)[0] == 1
    status, out, _ = cli("reach", saved(document | {"dismissed": [dismissal]}))
    assert status == 0
    assert words not in out


def coin_field(count, by_count, needed):
    """A floor of coins, of which so many open the bridge to the finish."""
    coins = []
    for number in range(count):
        effect = {"gives": {"coin": 1}} if by_count else {"sets": f"coin {number}"}
        coins.append(
            {"name": f"coin {number}", "position": [-2 - number // 10 * 2, 0.5, number % 10 * 2 - 9], **effect}
        )
    opens = (
        {"when": [f"coin >= {needed}"]}
        if by_count
        else {"when": [coin["sets"] for coin in coins], "at_least": needed}
    )
    bodies = [
        block(-4 - count // 5, -1, -11, 2, 0, 11),
        block(2, -1, -1, 14, 0, 1, **opens),
        block(14, -1, -2, 18, 0, 2),
    ]
    return level_of(bodies, markers=[*coins, {"name": "exit", "position": [16, 0.5, 0]}], player=PLAYER)


@pytest.mark.parametrize("by_count", [False, True])
@pytest.mark.parametrize("needed", [25, 40])
def test_many_coins_open_a_bridge(by_count, needed):
    level = coin_field(40, by_count, needed)
    reach_map = reach(level)
    assert not (reach_map.ran_out or reach_map.orders_untried or reach_map.traps)
    _, touched, _ = played(level, reach_map.markers[-1].script)
    assert "exit" in touched
    assert needed < len(touched) <= needed + 6


def test_too_few_coins_are_named_as_the_reason():
    finish = reach(coin_field(10, by_count=True, needed=11), effort=0.1).markers[-1]
    assert finish.reason.endswith("waits for 'coin >= 11', and no route to so many was found")


def test_a_gap_with_a_refill_is_never_said_to_be_too_far():
    level = CASES["refill-in-the-air"]["level"]
    near, far = level["bodies"]
    marker = {"name": "far", "position": [39, 0.5, 0]}
    wider = level | {"bodies": [near, far | {"position": [38.5, -0.5, 0]}], "markers": [marker]}
    (result,) = reach(load_level(saved(wider)), effort=0.1).markers
    assert (result.reachable, result.short_by) == (False, None)


def test_a_lift_whose_floor_lies_on_the_ground_like_a_step_is_walked_over():
    motion = {"path": [[0, 9, 0]], "start": "held", "when": ["never"]}
    bodies = [block(-2, -1, -1, 12, 0, 1), block(3, 0, -1, 7, 0.5, 1, motion=motion)]
    markers = [{"position": [5, 1, 0]}, {"position": [11, 0.5, 0]}]
    level = level_of(bodies, markers=markers, player={"step_height": 0.56})
    for result in reach(level).markers:
        assert {step.action for step in result.steps} == {"walk"}


def test_a_marker_is_not_missable_if_a_death_further_on_leads_back_to_it():
    steps = [block(6 * number, -20, -2, 6 * number + 6, -3 * number, 2) for number in range(4)]
    walls = [block(-1, -20, -3, 25, 4, -2), block(-1, -20, 2, 25, 4, 3)]
    walls += [block(-1, -20, -2, 0, 4, 2), block(24, -20, -2, 25, 4, 2)]
    spikes = block(20, -9, 1, 21, -8.7, 2, hazard=True)
    markers = [{"name": "gem", "position": [1, 0.5, 1.2]}, {"name": "exit", "position": [23, -8.5, -1]}]
    for hazards, is_missable in (([], True), ([spikes], False)):
        gem, _ = reach(level_of(steps + walls + hazards, (3, 0, -1), markers=markers, player=PLAYER)).markers
        assert (gem.missable, gem.may_be_missable) == (is_missable, False)


def test_a_second_switch_that_takes_the_bridge_is_a_new_soft_lock(cli):
    level = CASES["switch-takes-the-bridge"]["level"]
    cli("reach", saved(level), "-o", "old.json")
    second = level["volumes"][0] | {"position": [-2, 0.1, -2]}
    status, out, _ = cli("reach", saved(level | {"volumes": [*level["volumes"], second]}), "--against", "old.json")
    assert (status, out.count("SOFT-LOCK")) == (1, 2)


def test_a_marker_that_has_become_required_is_a_new_fault(cli):
    assert cli("reach", saved(CASES["missable-gem"]["level"]), "-o", "old.json")[0] == 0
    assert cli("reach", saved(with_marker("missable-gem", "gem", required=True)), "--against", "old.json")[0] == 1


def test_a_route_goes_on_from_before_a_floor_that_it_has_set_off():
    """The switch spans the corridor, and takes away the floor over a pit. A drop and stairs lead on."""
    bodies = [
        {"box": [6, 1, 4], "position": [0, -0.5, 0]},
        {"box": [12, 0.4, 4], "position": [9, -0.2, 0], "unless": ["sprung"]},
        {"box": [3, 0.4, 1], "position": [4.5, -3.2, 1.5]},
        {"box": [9, 0.4, 1], "position": [10.5, -2.2, 1.5]},
        {"box": [6, 1, 4], "position": [18, -0.5, 0]},
    ]
    switch = {"box": [0.6, 20, 12], "position": [2, 5, 0], "sets": "sprung"}
    document = {"format": 1, "spawn": {"position": [-2, 0, 0]}, "bodies": bodies, "volumes": [switch]}
    document["markers"] = [{"name": "gem", "position": [19, 0.5, 0]}]
    (gem,) = reach(load_level(saved(document)), 0.2).markers
    assert gem.reachable, gem.reason


@pytest.mark.parametrize("swim_speed", [0, 4])
def test_a_lake_is_a_soft_lock_only_for_a_player_who_cannot_swim_and_the_cause_says_so(cli, swim_speed):
    banks = [block(-4, -7, -2, 0, 0, 2), block(4, -7, -3, 5, 4, 3), block(-5, -7, -3, -4, 4, 3)]
    sides = [block(-4, -7, z, 4, 4, z + 1) for z in (-3, 2)]
    document = {
        "format": 1,
        "spawn": {"position": [-2, 0, 0]},
        "player": {"swim_speed": swim_speed},
        "bodies": [*banks, *sides, block(0, -7, -2, 4, -6, 2)],
        "volumes": [block(0, -6, -2, 4, -0.2, 2, water=True)],
        "markers": [{"name": "finish", "position": [-3.5, 0.5, 1.5]}],
    }
    _, out, _ = cli("reach", saved(document), "--json", "--jobs", 1)
    causes = [trap["cause"] for trap in json.loads(out)["traps"] if trap["soft_lock"]]
    assert [cause.endswith("the player, who cannot swim, has sunk") for cause in causes] == [True] * (
        not swim_speed
    )
