"""Small maps whose right answers come from id's sources, each with its twins on the other side of a limit."""

import pytest
from helpers.files import brush, entity, write
from helpers.quake_maps import rearranged
from helpers.scenes import DATA, hold

from sandbox import Edit, Simulation, load_level, reach
from sandbox.level.model import Spawn

CASES = DATA / "quake-cases"


def case(name, *replacements):
    """Return a case's text, with each pair of an old and a new text replaced."""
    text = (CASES / f"{name}.map").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return text


def loaded(text):
    return load_level(write("case.map", text), character="quake")


def reaches_armor(text):
    markers = reach(loaded(text), 0.05).markers
    return next(status.reachable for status in markers if "armor" in status.marker.name)


def corridor(*entities, game="Quake", start="info_player_start"):
    """Write a corridor from x = 0 to 640 and 96 high, with the start at one end and the armor at the other."""
    sides = [((0, -64, -16), (640, 64, 0)), ((0, -64, 96), (640, 64, 112)), ((-16, -64, 0), (0, 64, 96))]
    sides += [((640, -64, 0), (656, 64, 96)), ((0, -80, 0), (640, -64, 96)), ((0, 64, 0), (640, 80, 96))]
    world = entity(*(brush(*side) for side in sides))
    ends = entity(classname=start, origin="32 0 24") + entity(classname="item_armor1", origin="580 0 24")
    return f"// Game: {game}\n" + world + ends + "".join(entities)


def across(x, classname="func_door", **keys):
    return entity(brush((x, -64, 0), (x + 16, 64, 96)), classname=classname, angle=-1, **keys)


def button(**keys):
    return entity(brush((100, 56, 24), (132, 64, 56)), classname="func_button", angle=90, **keys)


def point(classname, **keys):
    return entity(classname=classname, origin="200 0 24", **keys)


GATE = across(400, targetname="gate", wait=-1)


def counter(count):
    return GATE + point("trigger_counter", targetname="c", target="gate", count=count)


def sunken_door(top):
    """Write a door under the floor that opens the gate."""
    return GATE + entity(brush((150, -32, top - 8), (214, 32, top)), classname="func_door", angle=90, target="gate")


def sunken_wall(top):
    """Write a door under the floor that shuts the corridor at once when it opens."""
    leaf = brush((300, -64, top - 128), (316, 64, top))
    return entity(leaf, classname="func_door", angle=-1, speed=2000, wait=-1)


def leaves(first, second):
    """Write two doors that touch, with these spawn flags."""
    return across(300, spawnflags=first) + across(316, spawnflags=second)


@pytest.mark.slow
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("path", sorted(CASES.glob("*.map")), ids=lambda path: path.stem)
def test_each_case_has_the_answer_in_its_second_line(path, turns):
    text = path.read_text()
    assert reaches_armor(rearranged(text, turns)) == ("NOT reachable" not in text.splitlines()[1])


TWINS = {
    "a bank of 28": (case("bank-24", (" -24 )", " -28 )")), True),
    "a bank of 32": (case("bank-24", (" -24 )", " -32 )")), False),
    "both flags and the gold key": (case("both-keys", ("item_key1", "item_key2")), True),
    "a trigger without health": (case("shot-trigger", ('"health" "1000"\n', "")), False),
    "health in Quake 2": (case("shot-trigger", ("Game: Quake", "Game: Quake 2")), False),
    "a trigger_once as a bridge": (case("shot-trigger", ("trigger_multiple", "trigger_once")), True),
    "a trigger_multiple as a wall": (corridor(across(300, "trigger_multiple", health=5)), False),
    "a trigger_once as a wall": (corridor(across(300, "trigger_once", health=5)), True),
    "a Quake 3 push with a target": (case("push-target", ("Game: Quake", "Game: Quake 3")), True),
    "a Quake 2 push with a target": (case("push-target", ("Game: Quake", "Game: Quake 2")), False),
    "a wall that is fog": (case("patch-wall", ("{\nbase/wall", "{\nsfx/hellfog")), True),
    "a button that stays in": (corridor(counter(2), button(target="c", wait=-1)), False),
    "one button pressed four times": (corridor(counter(4), button(target="c")), True),
    "a trigger touched three times": (corridor(counter(3), across(200, "trigger_multiple", target="c")), True),
    "a trigger_once": (corridor(counter(2), across(200, "trigger_once", target="c")), False),
    "a button that is shot twice": (corridor(counter(2), button(target="c", health=1)), True),
    "presses through a relay": (
        corridor(counter(3), button(target="r"), point("trigger_relay", targetname="r", target="c")),
        True,
    ),
    "one press through a relay": (
        corridor(counter(2), button(target="r", wait=-1), point("trigger_relay", targetname="r", target="c")),
        False,
    ),
    "a door 6 under the floor": (corridor(sunken_door(-6)), True),
    "a door 12 under the floor": (corridor(sunken_door(-12)), False),
    "a door 6 under the floor in Quake 2": (corridor(sunken_door(-6), game="Quake 2"), False),
    "a door 100 under the floor in Quake 3": (corridor(sunken_door(-100), game="Quake 3"), True),
    "a door 130 under the floor in Quake 3": (corridor(sunken_door(-130), game="Quake 3"), False),
    "a wall that rises from 6 under the floor": (corridor(sunken_wall(-6)), False),
    "a wall that stays 32 under the floor": (corridor(sunken_wall(-32)), True),
    "a door that is not linked": (corridor(across(300, spawnflags=4)), False),
    "a locked door that is fired": (corridor(across(400, targetname="t", spawnflags=8), button(target="t")), True),
}


@pytest.mark.slow
@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("name", TWINS)
def test_twins(name, turns):
    text, reachable = TWINS[name]
    assert reaches_armor(rearranged(text, turns)) == reachable


@pytest.mark.parametrize(
    ("game", "bank", "climbs"),
    [
        ("Quake", 24, True),
        ("Quake", 28, True),
        ("Quake", 29, False),
        ("Quake 2", 21, True),
        ("Quake 2", 22, False),
        ("Quake 3", 19, True),
        ("Quake 3", 20, False),
    ],
)
def test_a_swimmer_climbs_the_banks_that_the_game_allows(game, bank, climbs):
    sim = Simulation(loaded(case("bank-24", ("Game: Quake", f"Game: {game}"), (" -24 )", f" -{bank} )"))))
    sim.apply(Edit(place=Spawn((13, -2.2, 0))))
    hold(sim, 150, move=(1, 0))
    assert (sim.player.position[0] > 16) == climbs


def test_a_door_with_both_flags_asks_for_the_gold_key():
    assert [body.motion.power.when for body in loaded(case("both-keys")).bodies if body.motion] == [("gold key",)]


def test_a_push_in_quake_goes_its_own_way_and_not_to_its_target():
    assert [volume.effect.launch for volume in loaded(case("push-target")).volumes] == [(0, 300 / 32, 0)]


def test_only_the_first_of_two_linked_doors_can_lock_them():
    def locks(text):
        return {body.motion.power for body in loaded(corridor(text)).bodies if body.motion}

    assert locks(leaves(0, 8)) == {None}
    assert [power.when for power in locks(leaves(8, 0))] == [("gold key",)]


def test_a_counter_waits_for_the_button_to_come_out_again():
    sim = Simulation(loaded(corridor(counter(2), button(target="c", wait=2))))
    at_the_button = Spawn((3.6, 0, -1.24))
    sim.apply(Edit(place=at_the_button))
    hold(sim, 30)
    sim.apply(Edit(place=Spawn((1, 0, 0))))
    hold(sim, 240)
    assert "gate" not in sim.player.flags
    sim.apply(Edit(place=at_the_button))
    hold(sim, 30)
    assert "gate" in sim.player.flags


def test_relays_in_a_ring_before_a_counter_are_read():
    ring = [point("trigger_relay", targetname=name, target=target) for name, target in ("ab", "ba", "bc")]
    sim = Simulation(loaded(corridor(counter(3), button(target="a"), *ring)))
    hold(sim, 30)
    assert "gate" not in sim.player.flags


@pytest.mark.parametrize(("bottom", "opens"), [(60, True), (70, False)])
def test_a_hatch_overhead_opens_only_within_its_field(bottom, opens):
    hatch = entity(brush((0, -32, bottom), (64, 32, bottom + 8)), classname="func_door", angle=0)
    sim = Simulation(loaded(corridor(hatch)))
    hold(sim, 40)
    door = next(body for body in sim.world.bodies.values() if body.motion)
    assert (sim.poses.state.transform_of(door, 0).position[0] > 1) == opens


def test_a_quake_3_push_without_a_target_does_nothing():
    assert not loaded(case("push-target", ("Game: Quake", "Game: Quake 3"), ('"target" "t"\n', ""))).volumes


@pytest.mark.parametrize(
    ("game", "classname", "keys", "in_deathmatch", "in_single_player"),
    [
        ("Quake", "func_wall", {"spawnflags": 2048}, False, True),
        ("Quake", "func_wall", {"spawnflags": 1792}, True, False),
        ("Quake", "func_detail", {"spawnflags": 2048 + 1792}, True, True),
        ("Quake 2", "func_door", {"spawnflags": 2048}, False, True),
        ("Quake 2", "func_explosive", {"targetname": "t"}, False, True),
        ("Quake 3", "func_static", {"spawnflags": 2048}, True, True),
        ("Quake 3", "func_static", {"gametype": "ffa ctf"}, True, False),
        ("Quake 3", "func_static", {"gametype": "single team"}, False, True),
        ("Quake 3", "func_static", {"notsingle": 1}, True, False),
    ],
)
def test_each_mode_removes_its_own_things(game, classname, keys, in_deathmatch, in_single_player):
    def is_present(start):
        level = loaded(corridor(across(300, classname, **keys), game=game, start=start))
        return len(level.bodies) == 7

    assert is_present("info_player_deathmatch") == in_deathmatch
    assert is_present("info_player_start") == in_single_player


def test_deathmatch_removes_items_monsters_and_the_barrels_of_quake_2():
    things = [point("item_quad", spawnflags=2048), point("misc_explobox"), point("monster_tank", target="gate")]
    level = loaded(corridor(GATE, *things, game="Quake 2", start="info_player_deathmatch"))
    assert [marker.name for marker in level.markers] == ["info_player_deathmatch", "item_armor1"]
    assert len(level.bodies) == 7
    assert not level.volumes


def test_a_recording_with_no_swim_bank_still_fails_to_climb_the_bank(cli):
    status, out, _ = cli("replay", CASES / "bank-24-recording.json")
    assert status == 0
    assert "Swimming at 15.12" in out
    assert "every tick matches" in out
