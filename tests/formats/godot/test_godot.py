"""Godot 4 scenes, in and out."""

import random
from pathlib import Path

import numpy as np
import pytest
from helpers.godot_text import HEAD, body, opened

from sandbox import InputError, find_ledges, load_level
from sandbox.formats.godot.syntax import parse_sections


@pytest.fixture(autouse=True)
def project(own_folders):
    Path("project.godot").write_text("")


def transform(basis=(1, 0, 0, 0, 1, 0, 0, 0, 1), origin=(0, 0, 0)):
    return f"transform = Transform3D({', '.join(map(str, (*basis, *origin)))})\n"


def link(name):
    return f'{HEAD}[ext_resource type="PackedScene" path="res://{name}" id="1"]\n'


@pytest.mark.parametrize(
    ("kind", "values", "bounds"),
    [
        ("BoxShape3D", "", (-0.5, -0.5, -0.5, 0.5, 0.5, 0.5)),
        ("SphereShape3D", "radius = 2.0", (-2, -2, -2, 2, 2, 2)),
        ("CylinderShape3D", "height = 4.0", (-0.5, -2, -0.5, 0.5, 2, 0.5)),
        ("CapsuleShape3D", "", (-0.5, -1, -0.5, 0.5, 1, 0.5)),
        (
            "ConvexPolygonShape3D",
            "points = PackedVector3Array(0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3)",
            (0, 0, 0, 1, 2, 3),
        ),
        (
            "HeightMapShape3D",
            "map_width = 3\nmap_data = PackedFloat32Array(0, 0, 0, 0, 0, 1e-01)",
            (-1, 0, -0.5, 1, 0.1, 0.5),
        ),
    ],
)
def test_shapes(kind, values, bounds):
    level = opened(body(kind, values))
    assert level.bodies[0].bounds() == pytest.approx(bounds)
    assert kind != "HeightMapShape3D" or find_ledges(level).initial_count


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_concave_shape_faces_up_in_a_mirror_too(mirror):
    data = "data = PackedVector3Array(0, 0, 0, 4, 0, 0, 0, 0, 4)"
    level = opened(body("ConcavePolygonShape3D", data, transform((mirror, 0, 0, 0, 1, 0, 0, 0, 1))))
    assert len(find_ledges(level).ledges()) == 3


@pytest.mark.parametrize("seed", range(8))
def test_transforms_compose_through_instances_inheritance_and_overrides(seed):
    rng = np.random.default_rng(seed)
    (a, p), (b, q) = ((rng.normal(size=(3, 3)).round(4), rng.normal(size=3).round(4)) for _ in range(2))
    cube = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    points = f"points = PackedVector3Array({', '.join(map(str, cube.ravel()))})"
    Path("base.tscn").write_text(body("ConvexPolygonShape3D", points))
    Path("heir.tscn").write_text(link("base.tscn") + '[node name="Heir" instance=ExtResource("1")]\n')
    main = link("heir.tscn") + '[node name="Main" type="Node3D"]\n'
    main += '[node name="A" parent="." instance=ExtResource("1")]\n' + transform(a.ravel(), p)
    main += '[node name="Shape" parent="A" index="0"]\n' + transform(b.ravel(), q)
    level = opened(main + '[node name="B" parent="." instance=ExtResource("1")]\n')
    corners = (cube @ b.T + q) @ a.T + p
    assert level.bodies[0].bounds() == pytest.approx((*corners.min(axis=0), *corners.max(axis=0)), abs=1e-6)
    assert level.bodies[1].bounds() == (-0.5, -0.5, -0.5, 0.5, 0.5, 0.5)
    assert {path.name for path in level.origin.sources} >= {"base.tscn", "heir.tscn"}


def test_joined_csg_collides_only_when_asked_to():
    text = HEAD + '[node name="Floor" type="CSGBox3D"]\nuse_collision = true\nsize = Vector3(10, 1, 10)\n'
    text += '[node name="Wing" type="CSGBox3D" parent="."]\nsize = Vector3(4, 1, 2)\n' + transform(origin=(5, 0, 0))
    assert sum(ledge.length for ledge in find_ledges(opened(text)).ledges()) == pytest.approx(44, abs=0.2)
    assert not opened(text.replace("true", "false")).bodies


def test_an_area_is_nothing_until_a_rule_names_it():
    text = body("BoxShape3D").replace('type="StaticBody3D"', 'type="Area3D" groups=["deadly"]')
    assert not opened(text).contents
    Path("ledgelab.game.json").write_text('{"roles": [{"name": "deadly", "role": "kill"}]}')
    assert [volume.effect.kill for volume in opened(text).volumes] == [True]


def test_cycles_and_trees_that_multiply_are_refused():
    with pytest.raises(InputError, match=r"a.tscn: line 3: .*instance of itself"):
        opened(link("a.tscn") + '[node name="A" instance=ExtResource("1")]\n')
    Path("0.tscn").write_text(body("BoxShape3D"))
    for depth in range(1, 12):
        nodes = "".join(f'[node name="n{n}" parent="." instance=ExtResource("1")]\n' for n in range(10))
        Path(f"{depth}.tscn").write_text(link(f"{depth - 1}.tscn") + '[node name="M" type="Node3D"]\n' + nodes)
    with pytest.raises(InputError, match=r"tscn: line \d+: .*more nodes than the limit"):
        load_level("11.tscn")


def test_values_in_godots_notation():
    text = '[a x="b]\\"" y=[1, &"n"]] ; remark\n'
    text += 'k/1 = {"a": Array[int]([1, -inf]), 2: Object(Key,"p":null)}\n"q r" = "two\nlines"\n'
    (section,) = parse_sections(text, "f")
    assert section.heading == {"x": 'b]"', "y": [1, "n"]}
    assert section.values["q r"] == "two\nlines"
    assert section.values["k/1"]["a"] == [1, -np.inf]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_scenes_are_read_or_refused_but_never_crash(seed):
    rng = random.Random(seed)
    text = body("HeightMapShape3D", "map_width = 3\nmap_data = PackedFloat32Array(0, 0, 0, 0, 0, 1)", transform())
    text += '[node name="C" type="CSGPolygon3D" parent="."]\nuse_collision = true\n'
    text += "polygon = PackedVector2Array(0, 0, 2, 0, 1, 1, 2, 2, 0, 2)\n"
    text += '[node name="D" type="CSGCylinder3D" parent="C"]\nradius = 0.3\nsides = 5\n'
    outcomes = set()
    for _ in range(120):
        start = rng.randrange(len(text))
        end = start + rng.choice((0, 1, 1, 9))
        damage = rng.choice([*'"[](){},=-0\n', "1e999", "nan", ""])
        try:
            opened(text[:start] + damage + text[end:])
            outcomes.add("read")
        except InputError as error:
            outcomes.add("refused" if "a.tscn: line" in str(error) else str(error))
    assert outcomes == {"read", "refused"}


def test_ledges_go_back_as_paths(cli):
    opened(body("BoxShape3D", "size = Vector3(2, 2, 2)"))
    cli("edges", "a.tscn", "--axes", "godot", "-o", "ledges.tscn")
    _, curve, _, path = parse_sections(Path("ledges.tscn").read_text(), "f")
    points = curve.values["_data"]["points"].arguments.reshape(-1, 3, 3)
    assert len(points) == curve.values["point_count"] == 5
    assert (np.abs(points[:, 2]) == 1).all()
    assert not points[:, :2].any()
    assert path.heading["type"] == "Path3D"
    assert len(path.values["metadata/normals"].arguments) == 12
