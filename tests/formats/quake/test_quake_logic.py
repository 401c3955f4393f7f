"""Quake's entities against what the games' sources say."""

import pytest
from helpers.files import brush, entity, write
from helpers.scenes import DATA, hold

from sandbox import Edit, Simulation, load_level, reach
from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.level.model import Spawn

READERS = DATA / "readers"


def read(name, **options):
    return load_level(READERS / f"{name}.map", **options)


def effects(level):
    return [volume.effect for volume in level.volumes]


def height_after(sim, seconds):
    mover = next(body for body in sim.world.bodies.values() if body.motion)
    return sim.poses.state.transform_of(mover, seconds).position


@pytest.mark.parametrize(
    ("name", "x", "z", "y"),
    [
        ("q3_train_no_origin", 2.5, -2.5, 0),
        ("q3_lip_zero", 0.5, -0.5, 0),
        ("q3_notfree", 0.5, -0.5, 0),
        ("q2_explosive_trigger_spawn", 0.5, -0.5, 0),
        ("q2_wall_toggle_only", 0.5, -0.5, 0),
        ("q2_teleporter_pad", 4, -4, 0.25),
        ("q1_explobox", 0.5, -0.5, 2),
    ],
)
def test_floors(name, x, z, y):
    hit = Simulation(read(name)).player.kcc.space.ray((x, 9, z), (0, -1, 0), 20)
    assert hit.point[1] == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("q3_target_teleporter", "teleport", (4, 0.28125, -4)),
        ("q3_target_push", "launch", (0, 18.75, 0)),
        ("q3_target_kill", "kill", True),
        ("q3_gravity", "launch", (2.828, 8.839, 0)),
        ("q2_func_water_lava", "kill", True),
        ("q2_target_case", "teleport", (4, 0.3125, -4)),
        ("q1_teleport_speed", "launch", (0, 0, -9.375)),
    ],
)
def test_volumes(name, field, value):
    (effect,) = effects(read(name))
    assert getattr(effect, field) == pytest.approx(value, abs=0.001)


def test_what_does_nothing_to_a_player_makes_no_volume():
    assert not effects(read("q3_spectator_teleport")) + effects(read("q1_push_no_angle"))


def test_a_maps_gravity_holds_for_every_character():
    assert read("q3_gravity").settings.gravity == read("q3_gravity", character="quake").settings.gravity == 6.25
    assert read("q3_gravity", character="quake").settings.jump_height == pytest.approx(270**2 / 400 / 32)


def test_trains_keep_their_timetables():
    stops, leads_in, bobs = (
        Simulation(read(name)) for name in ("q1_train_stops", "q1_train_lead_in", "q3_bobbing")
    )
    assert {height_after(stops, seconds) for seconds in (2, 9, 5000)} == {(0, 4, 0)}
    assert {height_after(leads_in, seconds) for seconds in (1.3, 4.2, 7, 7 + 5.56 * 9)} == {(4, 0, 0)}
    assert [height_after(bobs, seconds)[1] for seconds in range(5)] == pytest.approx([0, 2, 0, -2, 0])


def test_items_doors_and_walls_of_the_later_games():
    assert read("q3_item_high").markers[-1].position[1] == pytest.approx(0.469, abs=0.001)
    assert next(body.motion.wait for body in read("q2_secret_always_shoot").bodies if body.motion) == 5
    level = read("q2_explosive_blown_by_trigger")
    assert [body.exists.unless for body in level.bodies if body.exists] == [effects(level)[0].sets.flags]


def test_projectile_clip_does_not_block_the_player():
    text = entity(brush(dialect="quake2"), brush(dialect="quake2", flags="16384 0 0"))
    assert len(load_level(write("clip.map", "// Game: Quake 2\n" + text)).bodies) == 1


def corridor(*entities):
    """From x = 0 to 640, with the start at 32 and the exit at the far end."""
    sides = [((0, -64, -16), (640, 64, 0)), ((0, -64, 96), (640, 64, 112)), ((-16, -64, 0), (0, 64, 96))]
    sides += [((640, -64, 0), (656, 64, 96)), ((0, -80, 0), (640, -64, 96)), ((0, 64, 0), (640, 80, 96))]
    start = entity(classname="info_player_start", origin="32 0 24")
    way_out = entity(brush((600, -64, 0), (640, 64, 96)), classname="trigger_changelevel", map="next")
    text = entity(*(brush(*side) for side in sides)) + start + way_out + "".join(entities)
    return load_level(write("corridor.map", "// Game: Quake\n" + text), character="quake")


def across(x, classname="func_door", **keys):
    return entity(brush((x, -64, 0), (x + 16, 64, 96)), classname=classname, angle=-1, **keys)


def button(x, **keys):
    return entity(brush((x, 56, 24), (x + 32, 64, 56)), classname="func_button", angle=90, **keys)


def point(classname, **keys):
    return entity(classname=classname, origin="96 0 24", **keys)


@pytest.mark.parametrize(
    ("entities", "needs", "assumes"),
    [
        ([across(300, spawnflags=16), point("item_key1")], "silver key", 0),
        ([across(300, targetname="t"), button(200, target="t")], "t", 0),
        (
            [
                across(300, "func_wall", targetname="w"),
                button(99, target="r"),
                point("trigger_relay", targetname="r", killtarget="w", delay=2),
            ],
            "w removed",
            0,
        ),
        (
            [
                across(300, targetname="t", wait=-1),
                point("trigger_counter", targetname="c", target="t"),
                button(60, target="c", wait=-1),
                button(200, target="c", wait=-1),
            ],
            "t",
            0,
        ),
        ([across(300, targetname="t", wait=-1), button(200, target="t", health=1)], "t", 1),
        ([across(300, targetname="t", wait=-1), point("monster_dog", target="t")], "t", 1),
    ],
)
def test_the_exit_is_reached_through_what_opens_the_way(entities, needs, assumes):
    level_exit = next(
        status for status in reach(corridor(*entities), 0.05).markers if "changelevel" in status.marker.name
    )
    assert needs in level_exit.needs
    assert len(level_exit.assumes) == assumes


def test_a_locked_door_is_not_taken_as_open():
    level = corridor(across(300, spawnflags=8), point("item_key1"))
    level_exit = next(status for status in reach(level, 0.02).markers if "changelevel" in status.marker.name)
    assert "'gold key', which nothing sets" in level_exit.reason


def test_a_door_with_a_wait_shuts_again_and_a_trigger_once_is_spent():
    sim = Simulation(corridor(across(300, targetname="t", wait=1), across(100, "trigger_once", target="t")))
    sim.apply(Edit(place=Spawn((3.3, 0, 0))))
    heights = []
    for _ in range(10):
        hold(sim, 30)
        heights.append(height_after(sim, 0)[1])
    assert max(heights) == 2.75
    assert heights[-3:] == [0, 0, 0]


def test_a_ring_of_relays_is_remarked_on():
    ring = [point("trigger_relay", targetname=a, target=b) for a, b in ("ab", "ba")]
    assert [remark.kind for remark in logic_remarks(Simulation(corridor(button(99, target="a"), *ring)))] == [
        "cycle of relays"
    ]


def exit_of(level):
    return next(answer for answer in reach(level, 0.05).markers if "changelevel" in answer.marker.name)


@pytest.mark.parametrize("key_count", [1, 2])
def test_each_locked_door_uses_up_a_key(key_count):
    keys = [entity(classname="item_key1", origin=f"{x} 0 24") for x in (96, 380)[:key_count]]
    level = corridor(across(300, spawnflags=16), across(460, spawnflags=16), *keys)
    assert exit_of(level).reachable == (key_count == 2)


def test_a_door_that_toggles_turns_round_at_every_firing():
    level = corridor(across(400, spawnflags=32, targetname="t"), button(200, target="t"))
    assert exit_of(level).reachable
    sim = Simulation(level)
    door = next(body for body in sim.world.bodies.values() if body.motion and body.motion.power)
    was_open = []
    for _ in range(5):
        sim.apply(Edit(place=Spawn((216 / 32, 0, -38 / 32))))
        hold(sim, 6)
        sim.apply(Edit(place=sim.spawn))
        hold(sim, 120)
        was_open.append(door.motion.power.holds(sim.player.flags))
    assert was_open == [True, False, True, False, True]
