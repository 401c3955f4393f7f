"""The commands, and exports read back by other readers."""

import csv
import json
import struct
from pathlib import Path

import numpy as np
import pygame
import pytest
from helpers.files import CUBE, CUBE_FACES, brush, entity, obj, write
from helpers.scenes import DATA, block

SCRIPT = '{"format": 1, "inputs": [{"ticks": 10}, {"ticks": 20, "move": [1, 0]}, {"ticks": 2, "jump": true}]}'


def edges(cli, *words):
    status, out, _ = cli("edges", *words, "--json")
    assert status == 0
    return json.loads(out)


def segments(report):
    return np.array([(edge["a"], edge["b"]) for edge in report["edges"]])


def test_edges_json_has_the_promised_shape(cli):
    write("a.json", json.dumps({"format": 1, "bodies": [block(0, 0, 0, 1, 1, 1), block(1, 0, 0, 2, 1, 1)]}))
    report = edges(cli, "a.json", "--rule", "classic")
    assert {**report, "edges": len(report["edges"])} == {
        "format": 1,
        "rule": "classic",
        "bodies": 2,
        "initial": 8,
        "edges": 6,
    }
    assert {"a": [0, 1, 1], "b": [1, 1, 1], "normal": [0, 0, 1], "body": 0, "kind": "grab"} in report["edges"]


def test_run_prints_a_line_for_each_tick_and_obeys_set(cli):
    status, out, _ = cli("run", "climb", "--script", write("s.json", SCRIPT), "--json", "--set", "run_speed=3")
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [line["tick"] for line in lines] == list(range(1, 33))
    assert list(lines[0]) == ["tick", "state", "position", "facing", "hv", "vv", "ts", "grounded"]
    assert (lines[20]["hv"], lines[20]["facing"], lines[-1]["state"]) == ([3, 0, 0], 90, "Jumping")


def test_the_climbing_course_uses_every_move_and_is_completed(cli):
    def played(*words):
        out = cli("run", "climb", "--script", DATA / "climb_script.json", "--json", *words)[1]
        return [json.loads(line) for line in out.splitlines()]

    trace = played()
    assert len({line["state"] for line in trace}) == 11
    assert trace[-1]["grounded"]
    assert trace[-1]["position"] == pytest.approx([31, 3.5, 8.5], abs=0.3)
    # The block that is meant to be mantled can also be caught from its side, by a jump out over the drop.
    assert [cli("reach", "climb", "--set", f"{move}=false")[0] for move in ("can_grab", "can_mantle")] == [1, 0]


@pytest.mark.parametrize("level", ["yard", "gallery", "climb", "keep"])
@pytest.mark.slow
def test_bundled_levels_convert_check_and_can_be_finished(cli, level):
    assert cli("convert", level, "-o", "copy.json")[0] == 0
    assert segments(edges(cli, "copy.json")).sum() == pytest.approx(segments(edges(cli, level)).sum())
    assert cli("check", level, "--ticks", 2000)[0] == cli("reach", level)[0] == 0


@pytest.mark.parametrize("view", ["iso", "top", "front", "side", "quad"])
def test_shot(cli, view):
    assert cli("shot", "yard", "-o", "a.png", "--view", view, "--script", write("s.json", SCRIPT))[0] == 0
    pixels = pygame.surfarray.array3d(pygame.image.load("a.png"))
    assert pixels.shape == (1280, 720, 3)
    assert (pixels[220:1000] == (255, 232, 60)).all(axis=2).sum() > 100


@pytest.mark.parametrize(
    "words, message",
    [
        ("edges yrad", "did you mean 'yard'"),
        ("edges yard --set radius=big", "radius must be a number"),
        ("edges yard -o a.xyz", "exported as"),
        ("edges a.obj -o a.obj", "not overwritten"),
        ("edges yard -o no/where.csv", "does not exist"),
        ("run yard", "--script"),
        ("run yard --script a.obj", "a.obj: line 1"),
        ("replay s.json", "play it with `run`"),
        ("reach yard --to 1,2", "X,Y,Z"),
    ],
)
def test_bad_usage(cli, words, message):
    write("a.obj", obj(CUBE, CUBE_FACES))
    write("s.json", SCRIPT)
    status, out, err = cli(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def read_json(path):
    report = json.loads(path.read_text())
    assert sorted(edge for chain in report["chains"] for edge in chain["edges"]) == list(
        range(len(report["edges"]))
    )
    for chain in report["chains"]:
        ends = segments(report)[chain["edges"]]
        assert np.linalg.norm(ends[1:, 0] - ends[:-1, 1], axis=1).max(initial=0) < 0.03
        assert chain["points"][0] == ends[0, 0].tolist()
    assert all(source["source"].startswith("line ") for source in report["sources"])
    return [(edge["kind"], *edge["a"], *edge["b"]) for edge in report["edges"]]


def read_csv(path):
    rows = csv.DictReader(path.read_text().splitlines())
    return [(row["kind"], *(float(row[end + axis]) for end in "ab" for axis in "xyz")) for row in rows]


def read_obj(path):
    points = []
    rows = []
    kind = ""
    for word, *rest in map(str.split, path.read_text().splitlines()):
        if word == "v":
            points.append(list(map(float, rest)))
        elif word == "o":
            kind = rest[0]
        elif word == "l":
            rows.append((kind, *points[int(rest[0]) - 1], *points[int(rest[1]) - 1]))
    return rows


def read_gltf(path):
    from trimesh.exchange import gltf

    data = path.read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if path.suffix == ".glb" else data)
    with path.open("rb") as file:
        lines = (gltf.load_glb if path.suffix == ".glb" else gltf.load_gltf)(file)["geometry"].values()
    assert all(len(node["extras"]["normal"]) == 3 for node in document["nodes"])
    return [(node["extras"]["kind"], *line["vertices"].ravel()) for node, line in zip(document["nodes"], lines)]


@pytest.mark.parametrize(
    "name, read",
    [("a.json", read_json), ("a.csv", read_csv), ("a.obj", read_obj), ("a.gltf", read_gltf), ("a.glb", read_gltf)],
)
def test_exports_read_back(cli, name, read):
    def rounded(rows):
        return sorted((kind, *(round(float(value), 4) for value in rest)) for kind, *rest in rows)

    report = edges(cli, "keep", "-o", name)
    assert rounded(read(Path(name))) == rounded((e["kind"], *e["a"], *e["b"]) for e in report["edges"])


@pytest.mark.parametrize(
    "axes, low, high, up",
    [
        ("source", (32, 64, 16), (96, 160, 16), 2),
        ("func_godot", (2, 0.5, 1), (5, 0.5, 3), 1),
        ("unity", (-3, 0.5, -5), (-1, 0.5, -2), 1),
    ],
)
def test_axes(cli, axes, low, high, up):
    report = edges(cli, write("a.map", entity(brush((32, 64, 0), (96, 160, 16)))), "--axes", axes)
    points = segments(report).reshape(-1, 3)
    assert (tuple(points.min(axis=0)), tuple(points.max(axis=0))) == (low, high)
    for edge in report["edges"]:
        assert edge["normal"][up] == 0
        assert np.dot(edge["a"] - points.mean(axis=0), edge["normal"]) > 0


def test_source_axes_undo_scale_and_up(cli):
    write("a.obj", obj([(300 * x, 200 * y, 100 * z) for x, y, z in CUBE], CUBE_FACES))
    points = segments(edges(cli, "a.obj", "--scale", 0.01, "--up", "z", "--axes", "source")).reshape(-1, 3)
    assert points.max(axis=0).tolist() == [300, 200, 100]
    assert points.min(axis=0).tolist() == [0, 0, 100]


def test_names_stay_plain_text_in_spreadsheets(cli):
    write("a.json", json.dumps({"format": 1, "bodies": [block(-1, 0, 0, 0, 1, 1, name='=SUM(1,"2")')]}))
    cli("edges", "a.json", "-o", "a.csv")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert {row["name"] for row in rows} == {'\'=SUM(1,"2")'}
    assert min(float(row["ax"]) for row in rows) == -1


def test_exports_are_pruned_and_simplified(cli):
    wavy = [
        {"hull": [[x + k, y, z + 0.01 * ((x + k) % 2)] for k in (0, 1) for y in (0, 3) for z in (0, 2)]}
        for x in range(10)
    ]
    write(
        "a.json",
        json.dumps({"format": 1, "bodies": [*wavy, block(20, 0, 0, 20.2, 3, 0.2), block(-5, -1, 4, 30, 2, 9)]}),
    )
    whole = edges(cli, "a.json")["edges"]
    assert edges(cli, "a.json", "--kind", "drop,step")["edges"] == [e for e in whole if e["kind"] != "grab"]
    assert edges(cli, "a.json", "--min-length", 1)["edges"] == [e for e in whole if e["body"] != 10]
    counts = [len(edges(cli, "a.json", "--simplify", tolerance)["edges"]) for tolerance in (0.001, 0.02)]
    assert counts == [len(whole), 12]
    assert len(whole) == 30


@pytest.mark.parametrize("name", ["a.obj", "a.glb"])
def test_a_chain_is_one_polyline(cli, name):
    chains = edges(cli, "keep", "--chains", "-o", name)["chains"]
    data = Path(name).read_bytes()
    if name == "a.obj":
        sizes = [len(line.split()) - 1 for line in data.decode().splitlines() if line.startswith("l ")]
    else:
        document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
        sizes = [accessor["count"] for accessor in document["accessors"]]
        assert sizes == [len(node["extras"]["normals"]) + 1 for node in document["nodes"]]
    assert sizes == [len(chain["points"]) for chain in chains]


@pytest.mark.parametrize("name, read", [("a.obj", read_obj), ("a.glb", read_gltf)])
def test_geometry_for_unity_is_left_for_its_importer_to_mirror(cli, name, read):
    cli("edges", "keep", "-o", name)
    plain = read(Path(name))
    cli("edges", "keep", "-o", name, "--axes", "unity")
    assert read(Path(name)) == plain


def test_the_window_exports_what_the_command_does(cli, user):
    cli("edges", "keep", "-o", "a.obj", "--kind", "grab", "--min-length", 1, "--simplify", 0.05, "--chains")
    me = user("keep")
    me.press("ctrl+e")
    me.click("export step", "export drop", "min_length 1", "simplify 0.05", "export chains")
    me.type("b.obj")
    assert Path("b.obj").read_text() == Path("a.obj").read_text()
