"""JSON as people save it, clear errors, limits, and seeded fuzzing of every reader."""

import codecs
import json
import random
import re

import pytest
from helpers.files import CUBE, CUBE_FACES, PATCH, brush, embedded, entity, gltf, obj, write

from sandbox import InputError, Simulation, load_level, load_script, save_level
from sandbox.formats import limits
from sandbox.formats.axes import axes_for
from sandbox.formats.engine_trace import load_engine_trace
from sandbox.formats.gltf.container import pack

LEVEL = {
    "format": 1,
    "name": "Cour d'\xe9t\xe9",
    "spawn": {"position": [0, 0, 0], "facing": 90},
    "player": {"run_speed": 6},
    "bodies": [
        {"name": "floor", "box": [8, 1, 8], "position": [0, -0.5, 0], "rotation": [0, 30, 0]},
        {"hull": [[0, 0, 0], [2, 0, 0], [0, 0, 2], [0, 1, 0]]},
        {"sphere": 0.5, "position": [3, 0.5, 0]},
        {"mesh": {"vertices": [[0, 2, 0], [0, 2, 1], [1, 2, 1], [1, 2, 0]], "faces": [[0, 1, 2, 3]]}},
    ],
    "scenery": [{"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}],
    "markers": [{"name": "goal", "position": [3, 0, 3]}],
    "npcs": [{"position": [-2, 0, 0], "patrol": [[-2, 0, 2], [-2, 0, -2]]}, {"position": [0, 0, -2], "wander": 1}],
    "clips": {"land": {"length": 0.2}},
}
TEXT = json.dumps(LEVEL, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        "// mine\n" + re.sub(r"\n( *[\]}])", r", /* x */\n\1", TEXT),
        TEXT.replace('"format": 1', '"$schema": "x", "_note": 1, "format": 1.0'),
    ],
    ids=range(5),
)
def test_json_as_people_save_it(saved):
    assert load_level(write("saved.JSON", saved)) == load_level(write("clean.json", TEXT))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_named_and_not_guessed(cli, encoding):
    status, _, err = cli("edges", write("a.json", TEXT.encode(encoding)))
    assert status == 2
    assert "UTF-16 with no byte order mark; save text as UTF-8" in err


def test_saving_is_stable_and_loses_nothing(tmp_path):
    level = load_level(write("a.json", TEXT))
    save_level(level, "b.json")
    save_level(load_level("b.json"), "c.json")
    assert load_level("c.json") == level
    assert (tmp_path / "b.json").read_text() == (tmp_path / "c.json").read_text()
    lines = (tmp_path / "b.json").read_text().split("\n")
    assert len([line for line in lines if '"box"' in line and '"rotation"' in line]) == 1


def changed(**members):
    return json.dumps({**LEVEL, **members})


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "the file is empty"),
        (TEXT[:200], r"line \d+, column \d+: the JSON is cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (changed(format=2, portals=[]), "format: format 2 is newer"),
        (changed(bodies=[{"box": [1, float("nan"), 1]}]), r"bodies\[0\].box\[1\]: expected a finite number"),
        (changed(bodies=[{"box": [1, 0, 1]}]), r"bodies\[0\].box\[1\]: 0 is outside"),
        (changed(bodies=[{"hull": [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]}]), r"bodies\[0\].hull: .*flat"),
        (changed(bodies=[{"box": [1, 1, 1], "postion": [0, 0, 0]}]), "'postion'; did you mean 'position'"),
        (changed(bodies=[{"sphere": 1, "position": [1e9, 0, 0]}]), r"position\[0\]: .*outside the limits"),
        (changed(bodies=[{"hull": [[0, 0, 0]] * 5000}]), "the limit is 4,096"),
        (changed(player={"height": 0.2}), "player: height .* twice the radius"),
        (changed(player={"gravty": 1}), "did you mean 'gravity'"),
        (changed(bodies=[{}] * (limits.BODIES + 1)), "bodies: .*the limit is 250,000"),
        ("[" * 100_000, "nested deeper"),
        ('{"format": 1, "bodies": [], "bodies": []}', "given twice"),
    ],
    ids=range(15),
)
def test_bad_input_gets_one_line_and_exit_2(cli, content, message):
    status, out, err = cli("edges", write("a.json", content))
    assert (status, out) == (2, "")
    assert re.fullmatch(f"error: a.json: .*{message}.*\n", err)


def test_limits_on_files_and_scripts(tmp_path):
    with (tmp_path / "big.map").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        load_level("big.map")
    with pytest.raises(InputError, match="inputs: .* the limit is"):
        load_script(write("s.json", json.dumps({"format": 1, "inputs": [{"ticks": limits.SCRIPT_TICKS}] * 2})))


SEEDS = {
    "a.json": json.dumps(LEVEL),
    "a.map": entity(brush(), brush(dialect="valve"), brush(dialect="primitives"), PATCH)
    + entity(classname="info_player_start", origin="8 8 24", angle="90"),
    "a.obj": obj(CUBE, CUBE_FACES),
    "a.gltf": embedded(*gltf([{"mesh": 0, "rotation": [0, 0, 0, 1], "scale": [1, 2, 1]}])),
    "a.glb": pack(*gltf()),
    "script.json": json.dumps(
        {
            "format": 1,
            "level": LEVEL,
            "inputs": [{"ticks": 3, "move": [1, 0], "jump": True}],
            "edits": [{"tick": 1, "put": [{"id": 2, "sphere": 1}], "remove": [0], "player": {"radius": 0.2}}],
        }
    ),
    "trace.csv": "time,x,y,z\n0,1,2,3\n0.1,1,2,3.5\n",
    "trace.jsonl": '{"tick": 1, "position": [0, 1, 2]}\n{"tick": 2, "position": [0, 1, 2]}\n',
}
WORDS = b'0 -1 3 1e308 1e-320 99999 nan NaN true null [] {} "" "x" { } ( ) / \\ " \xff'.split()


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        how = rng.random()
        numbers = list(re.finditer(rb"-?[\d.]+", data))
        if how < 0.6 and numbers:
            start, end = rng.choice(numbers).span()
            data = data[:start] + rng.choice(WORDS) + data[end:]
        elif how < 0.8:
            data = data[:at] + bytes([rng.randrange(256)]) + data[at + 1 :]
        else:
            data = data[:at] + data[max(0, at + rng.randint(-40, 40)) :]
    return data


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_is_read_or_refused_by_name(name, rounds=250):
    rng = random.Random(name)
    seed = write(name, SEEDS[name]).read_bytes()
    refused = 0
    for _ in range(rounds):
        path = write(name, mutated(seed, rng))
        try:
            if name.startswith("trace"):
                load_engine_trace(path, axes_for("unity", None), 1 / 60)
            elif name.startswith("script"):
                script = load_script(path)
                list(zip(range(5), Simulation(script.level).play(script) if script.level else ()))
            else:
                Simulation(load_level(path)).step()
        except InputError as error:
            refused += 1
            assert str(error).startswith(f"{name}: ")
    assert 0 < refused < rounds
