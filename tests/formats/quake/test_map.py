import codecs
import json

import pytest
from helpers.files import DIALECTS, PATCH, brush, entity, write

from sandbox import InputError, load_level

SLAB = (0, -1, -3, 2, 0, 0)


def loaded(text, name="a.map", **options):
    return load_level(write(name, text), **options)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "texture", ["stone", '"old stone (2)"', "1024", "{grate", "e1u1/floor1_3", "+0button", "a//b"]
)
def test_every_dialect_and_texture_name(dialect, texture):
    (body,) = loaded(entity(brush(texture=texture, dialect=dialect))).bodies
    assert (body.bounds(), body.source) == (SLAB, "line 3")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("latin-1"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("( ", "(").replace(" )", ")").replace(") (", ")("),
        lambda text: text.replace(" 0 ", " \t0  ").replace("\n", " \n\n"),
        lambda text: text.replace("64", "6.4e+01").replace("-32", "-3200E-2"),
        lambda text: "// Game: Quake\n" + text.replace("\n", ' // a "remark" {\n'),
        lambda text: text.replace("\n", " "),
        lambda text: text.rstrip(),
    ],
)
def test_however_it_was_saved(saved):
    text = entity(brush(), wad="C:\\quake\\{id1}\\", message='Caf\xe9 \\"}{\\" //x')
    level = loaded(saved(text), "A.MAP")
    assert [body.bounds() for body in level.bodies] == [SLAB]
    assert level.name == 'Caf\xe9 "}{" //x'
    assert level.settings.step_height == 0.57


@pytest.mark.parametrize(
    "other, solid",
    [
        *(
            (entity(brush(texture=name)), False)
            for name in ("*water", "!lava", "common/TRIGGER", "Hint", "hintskip")
        ),
        *((entity(brush(texture=name)), False) for name in ("origin", "e1u1/areaportal", "liquids/*slime")),
        *((entity(brush(dialect="quake2", flags=flags)), False) for flags in ("32 0 0", "8 0 0", "0 16384 0")),
        (entity(brush(), classname="trigger_once"), False),
        (entity(brush(), classname="func_detail_illusionary"), False),
        (entity(brush(), classname="func_door"), True),
        (entity(brush(dialect="quake2", flags="134217728 1 300")), True),
        (entity(brush(dialect="valve").replace("0 1 1\n", "32 8 16\n")), True),
        *((entity(brush(texture=name)), True) for name in ("clip", "skip", "sky4", "triggerhappy")),
    ],
)
def test_what_is_solid(other, solid):
    assert len(loaded(entity(brush()) + other).bodies) == (2 if solid else 1)


def test_an_origin_brush_is_no_part_of_a_trigger():
    trigger = entity(brush(), brush((200, 0, 0), (216, 16, 16), texture="origin"), classname="trigger_hurt")
    assert [volume.bounds() for volume in loaded(entity(brush()) + trigger).volumes] == [SLAB]


def test_a_warning_lists_fifty_lines_and_counts_the_rest():
    flat = brush(high=(64, 96, -32))
    lines = ", ".join(str(11 + 8 * number) for number in range(50))
    assert loaded(entity(brush(), flat * 50)).warnings[0].endswith(f"at lines {lines}")
    assert loaded(entity(brush(), flat * 53)).warnings[0].endswith(f"at lines {lines} and 3 more")


def test_clip_skip_and_sky_hide_nothing_and_globs_leave_out():
    text = entity(*(brush(texture=name) for name in ("clip", "skip", "SKY1", "wood/Door2")))
    text += entity(brush(), classname="func_door")
    assert [body.ghost for body in loaded(text).bodies] == [True, True, True, False, False]
    assert len(loaded(text, skip_class=("func_d*",), skip_texture=("door?", "s*")).bodies) == 1


def test_an_omitted_layer_takes_its_groups_and_entities_with_it():
    text = entity(brush())
    text += entity(brush(), classname="func_group", _tb_type="_tb_layer", _tb_id=1, _tb_layer_omit_from_export=1)
    text += entity(brush(), classname="func_group", _tb_type="_tb_group", _tb_id=2, _tb_layer=1)
    text += entity(brush(), classname="func_door", _tb_group=2)
    text += entity(classname="item_health", origin="0 0 0", _tb_layer=1)
    text += entity(brush(), classname="func_group", _tb_type="_tb_group", _tb_id=3, _tb_name="Porch")
    level = loaded(text)
    assert [body.name for body in level.bodies] == ["worldspawn", "Porch"]
    assert not level.markers


def test_degenerate_patches_and_brushes_are_counted_with_their_lines():
    open_brush = "{\n" + "\n".join(brush().split("\n")[1:5]) + "\n}\n"
    level = loaded(entity(brush(), brush(high=(64, 96, -32)), open_brush, PATCH))
    assert len(level.bodies) == 1
    assert level.warnings[:2] == (
        "a.map: skipped 1 degenerate patch, at line 25",
        "a.map: skipped 2 degenerate brushes, at lines 11, 19",
    )


def test_the_spawn_is_set_on_the_ground_and_clear_of_walls():
    room = entity(brush(), brush((-32, 0, 0), (0, 96, 128)))
    start = entity(classname="info_player_start", origin="4 48 80", angle=90)
    other = entity(classname="info_player_deathmatch", origin="32 32 24")
    spawn = loaded(room + other + start).spawn
    assert spawn.position == pytest.approx((0.3, 0, -1.5), abs=1e-6)
    assert spawn.facing == 180
    assert loaded(room + other).spawn.position == pytest.approx((1, 0, -1))


def test_the_sidecar_is_read_by_every_command(cli):
    write("a.map", entity(brush()))
    sidecar = {"spawn": {"position": [1, 0, -1]}, "player": {"radius": 0.2}, "markers": [{"position": [9, 9, 9]}]}
    write("a.map.ledgelab.json", json.dumps(sidecar))
    level = load_level("a.map")
    assert (level.spawn.position, level.settings.radius, level.settings.step_height) == ((1, 0, -1), 0.2, 0.57)
    assert cli("reach", "a.map")[0] == 1


@pytest.mark.parametrize(
    "text, message",
    [
        (entity(brush())[:-30], r"line \d+: .*cut short"),
        (entity(brush()).replace("64", "nan", 1), "line 5: expected a finite number, not 'nan'"),
        (entity(brush()).replace("64", "1e999"), "line 3: .*beyond the limit"),
        ("hello", "line 1: expected '{'"),
        ("// nothing\n", "holds no entity"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(InputError, match=f"^a.map: .*{message}"):
        loaded(text)
