"""The curved patches of Quake 3."""

import random
from pathlib import Path

import pytest
from helpers.files import brush, entity, write
from helpers.quake_maps import patch, rearranged
from helpers.scenes import hold

from sandbox import InputError, Simulation, load_level, reach
from sandbox.formats.quake.patches import TOLERANCE

# From x = 0 to 640 and 64 high in the middle, where it follows z = 256 t (1 - t).
BRIDGE = [[(x, y, z) for y in (-64, 0, 64)] for x, z in ((0, 0), (320, 128), (640, 0))]
BANKS = brush((-128, -64, -16), (0, 64, 0)) + brush((640, -64, -16), (768, 64, 0))
START = entity(classname="info_player_start", origin="-64 0 24")


def loaded(text, name="a.map", **options):
    return load_level(write(name, "// Game: Quake 3\n" + text), character="quake", **options)


def height_at(sim, x, y):
    """Return the height of the ground in map units."""
    return sim.player.kcc.space.ray((x / 32, 90, -y / 32), (0, -1, 0), 200).point[1] * 32


def bezier(values, share):
    return (1 - share) ** 2 * values[0] + 2 * share * (1 - share) * values[1] + share**2 * values[2]


@pytest.mark.parametrize("seed", range(6))
def test_the_triangles_follow_the_curve(seed):
    chance = random.Random(seed)
    heights = [[chance.randint(-96, 96) for _ in range(3)] for _ in range(5)]
    if seed == 0:  # This saddle has straight rows and columns.
        heights = [[40 * row * column for column in range(3)] for row in range(5)]
    rows = [[(128 * row, 128 * column, heights[row][column]) for column in range(3)] for row in range(5)]
    sim = Simulation(loaded(entity(patch(rows))))
    for _ in range(40):
        span = chance.randrange(2)
        along = chance.random()
        across = chance.random()
        expected = bezier([bezier(row, across) for row in heights[2 * span : 2 * span + 3]], along)
        assert height_at(sim, 256 * (span + along), 256 * across) == pytest.approx(expected, abs=3 * TOLERANCE)


@pytest.mark.parametrize("rows", [BRIDGE, BRIDGE[::-1]], ids=["facing up", "facing down"])
def test_the_player_walks_over_a_curved_bridge(rows):
    sim = Simulation(loaded(entity(BANKS, patch(rows)) + START))
    heights = []
    for _ in range(200):
        hold(sim, 1, move=(1, 0), walk=True)
        x, y, _ = sim.player.position
        if 0 < x < 20:
            assert sim.player.kcc.floor
            heights.append(y)
    assert max(heights) == pytest.approx(2, abs=0.07)
    assert sim.player.position[0] > 17


@pytest.mark.slow
@pytest.mark.parametrize("turns", range(4))
def test_reach_crosses_a_curved_bridge(turns):
    text = entity(BANKS, patch(BRIDGE)) + START + entity(classname="item_quad", origin="700 0 24")
    markers = reach(loaded(rearranged(text, turns)), 0.05).markers
    assert any("item_quad" in status.marker.name for status in markers)
    assert all(status.reachable for status in markers)


def test_an_item_falls_onto_a_patch():
    (marker,) = loaded(entity(patch(BRIDGE)) + entity(classname="item_quad", origin="320 0 300")).markers
    assert marker.position[1] * 32 == pytest.approx(64 + 15, abs=TOLERANCE)


@pytest.mark.parametrize(
    "text",
    [
        patch(BRIDGE, keyword="patchDef3", flags="0 0 0 0"),
        patch(BRIDGE, '"textures/base/stone"', "patchDef3", "4 4 0 0 0"),
        patch(BRIDGE).replace(")\n}\n}", ')\n"key" "value"\n}\n}'),
        patch(BRIDGE).replace("( ", "(").replace(" )", ")").replace("\n(", " // remark\n("),
        patch(BRIDGE).replace(" 0 0 ) (", " nan -1.#IND ) ("),
    ],
)
def test_every_spelling_gives_the_same_mesh(text):
    assert loaded(entity(text)).bodies[0].shape == loaded(entity(patch(BRIDGE))).bodies[0].shape


@pytest.mark.parametrize(
    ("classname", "texture", "bodies", "drawn"),
    [
        ("func_group", "base/stone", 1, 0),
        ("func_static", "common/clip", 1, 0),
        ("func_group", "common/nodraw", 0, 0),
        ("func_group", "liquids/clear_calm1", 0, 1),
        ("func_illusionary", "base/stone", 0, 1),
        ("trigger_hurt", "base/stone", 0, 0),
    ],
)
def test_the_entity_and_the_texture_decide_what_is_solid(classname, texture, bodies, drawn):
    level = loaded(entity(brush()) + entity(patch(BRIDGE, texture), classname=classname))
    assert (len(level.bodies) - 1, len(level.scenery), len(level.volumes)) == (bodies, drawn, 0)


def test_a_lift_made_of_a_patch_starts_at_the_bottom_and_moves():
    lift = loaded(entity(brush()) + entity(patch(BRIDGE), classname="func_plat", height=96)).bodies[1]
    assert lift.motion.path == ((0, 3, 0),)
    assert lift.bounds()[1] == -3


def test_a_patch_can_be_skipped_by_its_texture():
    assert len(loaded(entity(brush(texture="rock"), patch(BRIDGE)), skip_texture=("stone",)).bodies) == 1


def test_a_patch_of_an_external_map_is_placed():
    write("part.map", entity(patch(BRIDGE)))
    part = entity(classname="misc_external_map", _external_map="part.map", _external_map_angle=90, origin="0 0 32")
    assert loaded(entity(brush()) + part).bodies[1].bounds() == pytest.approx((-2, 1, -20, 2, 3, 0), abs=0.07)


def test_shader_scripts_say_what_is_not_solid():
    Path("maps").mkdir()
    Path("scripts").mkdir()
    script = """
        textures/My/Banner { surfaceparm NonSolid { map banner.tga } }
        textures/my/rail { // surfaceparm nonsolid
            surfaceparm trans }
        textures/my/fence { surfaceparm nonsolid surfaceparm playerclip surfaceparm nodraw }
    """
    write("scripts/my.shader", script)
    level = loaded(entity(*(patch(BRIDGE, f"my/{name}") for name in ("banner", "rail", "fence"))), "maps/a.map")
    assert [body.ghost for body in level.bodies] == [False, True]
    assert len(level.scenery) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("( 3 3 0", "( 4 3 0", "line 8: a side of a patch needs an odd number .* not 4"),
        ("( 3 3 0", "( 3 1 0", "line 8: .* from 3 to 129, not 1"),
        ("( 3 3 0", "( 99999999 3 0", "line 8: .* from 3 to 129"),
        ("( 3 3 0", "( 5 3 0", "line 13: expected '\\(' to begin row 4 of the patch's 5"),
        ("( 3 3 0", "( 3 5 0", "line 10: .* the row's 5 control points"),
        ("( 320 0 128", "( 320 nan 128", "line 11: expected a finite number"),
        ("( 320 0 128", "( 320 1e999 128", "line 4: the patch lies beyond the limit"),
    ],
)
def test_a_bad_patch_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=f"a.map: {message}"):
        loaded(entity(patch(BRIDGE).replace(old, new)))


def test_a_patch_that_needs_too_many_triangles_is_refused():
    rows = [[(row, column, 9000 * ((row + column) % 2)) for column in range(51)] for row in range(51)]
    with pytest.raises(InputError, match="line 4: the patches need more triangles than the limit"):
        loaded(entity(patch(rows)))
