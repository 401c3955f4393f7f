"""Reach in levels with keys, switches, crumbling floors and water."""

import json

import pytest
from helpers.courses import BARE, LOCKS, dungeon, dungeon_faults
from helpers.files import write
from helpers.scenes import DATA, block, level_of

from sandbox import Simulation, load_level, reach
from sandbox.sim.pickups import touches

CASES = {path.stem: json.loads(path.read_text()) for path in sorted(DATA.glob("reach_cases/*.json"))}


def loaded(document):
    return load_level(write("level.json", json.dumps(document)))


def touched(level, script):
    sim, found = Simulation(level), set()
    for _ in sim.play(script):
        found |= {each.name for each in level.markers if touches(sim.player.kcc, sim.player.position, each)}
    return found


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    level, expect = loaded(CASES[name]["level"]), CASES[name]["expect"]
    found = reach(level, 0.1 if "unreachable" in expect else 1.0)
    markers = {each.marker.name: each for each in found.markers}
    for each in expect.get("reachable", ()):
        assert each in touched(level, markers[each].script)
    assert not any(markers[each].reachable for each in expect.get("unreachable", ()))
    for key in ("survives", "needs", "skips"):
        for each, value in expect.get(key, {}).items():
            assert getattr(markers[each], key) == (tuple(value) if isinstance(value, list) else value)
    for each in found.markers:
        for skipped, script in each.skip_scripts.items():
            assert touched(level, script) & {skipped, each.marker.name} == {each.marker.name}
    assert bool(found.traps) == expect.get("has_trap", bool(found.traps))
    assert "missing" not in expect or tuple(expect["missing"]) in [trap.missing for trap in found.traps]
    assert "not_in_reason" not in expect or not any(
        expect["not_in_reason"] in each.reason for each in found.markers
    )


@pytest.mark.parametrize("seed", range(0, len(LOCKS), 2))
@pytest.mark.slow
def test_generated_dungeons(seed):
    document, needs = dungeon(seed + 1, LOCKS[seed : seed + 2], yaw=23 * seed, shift=(seed, -seed, 40), order=seed)
    assert not dungeon_faults(reach(loaded(document), 0.1), needs)


def changed(name, change):
    document = json.loads(json.dumps(CASES[name]["level"]))
    change(document)
    return reach(loaded(document), 0.1)


def test_a_timed_switch_that_is_too_short_is_named():
    (end,) = changed("timed-switch", lambda level: level["volumes"][0].update({"for": 4.5})).markers
    assert not end.reachable
    assert "'gate', which goes off too soon" in end.reason


def test_a_bridge_that_never_returns_leaves_a_trap():
    def for_good(level):
        for body in level["bodies"]:
            body.get("crumble", {}).pop("back", None)

    found = changed("crumbling-bridge", for_good)
    assert found.markers[0].reachable
    assert [trap.position[0] > 11 for trap in found.traps] == [True]


def test_tiles_that_crumble_quickly_are_hopped_across():
    tiles = [block(2 + 4 * n, -0.3, -1, 4 + 4 * n, 0, 1, crumble={"after": 0.45, "back": 2}) for n in range(4)]
    bodies, markers = (
        [block(-6, -1, -2, 0, 0, 2), *tiles, block(18, -1, -2, 24, 0, 2)],
        [{"position": [22, 0.5, 0]}],
    )
    assert (
        reach(level_of(bodies, (-3, 0, 0), character="platformer", player=BARE, markers=markers), 0.2)
        .markers[0]
        .survives
    )


def test_a_switch_on_a_lift_takes_the_player_up():
    lift = block(0, -0.3, -2, 4, 0, 2, motion={"path": [[0, 9, 0]], "speed": 4, "start": "held", "when": ["up"]})
    bodies = [block(-6, -1, -2, 0, 0, 2), lift, block(4, 8, -2, 9, 9, 2)]
    more = {
        "markers": [{"position": [7, 9.5, 0], "finish": True}],
        "volumes": [block(1.5, 0, -0.5, 2.5, 0.3, 0.5, sets="up")],
    }
    (top,) = reach(level_of(bodies, (-3, 0, 0), character="quake", **more), 0.1).markers
    assert top.needs == ("up",)
    assert "ride" in [step.action for step in top.steps]


@pytest.mark.parametrize("character", ["classic", "quake"])
def test_a_slow_door_that_backs_down_a_corridor_is_waited_for(character):
    keys = [[0, 0, 0, 0, 0], [10, 10, 0, 0, 0], [25, 10, 0, 0, 0], [28, 10, -4, 0, 0]]
    door = block(4, 0, -2, 5, 3, 2, motion={"keys": keys, "repeat_from": 28, "when": ["open"]})
    bodies = [block(-3, -1, -2, 25, 0, 2), block(-3, 3, -2, 25, 4, 2), door]
    bodies += [block(-3, -1, z, 25, 4, z + 9) for z in (-11, 2)]
    more = {
        "markers": [{"position": [22, 0.5, 0], "finish": True}],
        "volumes": [block(1, 0, -2, 2, 1, 2, sets="open")],
    }
    (end,) = reach(level_of(bodies, (-1, 0, 0), character=character, **more), 0.1).markers
    assert end.needs == ("open",)
    assert 27 < end.seconds < 40


def test_a_key_in_the_only_corridor_is_no_skip():
    def in_the_way(level):
        level["markers"][0] |= {"position": [0, 2, 0], "bounds": [-0.5, 0, -2, 0.5, 4, 2]}

    assert not changed("skipped-key", in_the_way).markers[1].skips


def test_the_bundled_vault_has_one_soft_lock_and_one_skip(cli):
    status, out, _ = cli("reach", "vault", "--json", "--strict", "--effort", 0.2, "--jobs", 1)
    report = json.loads(out)
    assert status == 1
    assert [each["skips"] for each in report["markers"]] == [[], ["red key"]]
    assert [each["missing"] for each in report["traps"]] == [["bridge"]]


PIT = {
    "format": 1,
    "spawn": {"position": [-2, 0, 0]},
    "bodies": [block(-4, -1, -1, 0, 0, 1), block(0, -6, -1, 3, -5, 1)],
    "markers": [{"position": [-1, 0, 0]}],
}


@pytest.mark.parametrize(
    ("document", "fault", "usual_status"), [(PIT, "1 trap", 0), (CASES["skipped-key"]["level"], "1 skip", 1)]
)
def test_strict_fails_for_a_trap_alone_and_for_a_skip_alone(cli, document, fault, usual_status):
    words = ("reach", write("a.json", json.dumps(document)), "--effort", 0.2, "--jobs", 1)
    assert cli(*words)[0] == usual_status
    status, out, _ = cli(*words, "--strict")
    assert status == 1
    assert [line for line in out.splitlines() if "--strict" in line] == [f"--strict: the level has {fault}."]
