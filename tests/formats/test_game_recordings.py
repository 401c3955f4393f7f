"""A real game's recording is data: it opens whole with no Godot, and a damaged one is refused."""

import copy
import json
import random
from pathlib import Path

import pytest
from helpers.scenes import DATA

from sandbox.formats import limits

RECORDING = DATA / "games" / "trial-run.json"


@pytest.fixture
def document(monkeypatch):
    monkeypatch.setenv("GODOT", "nowhere")
    return json.loads(RECORDING.read_text())


def replay(cli, document, *options):
    Path("run.json").write_text(json.dumps(document))
    return cli("replay", "run.json", *options)


def places_in(value):
    """Yield each container in some JSON, with each of its first few keys."""
    keys = list(value) if isinstance(value, dict) else range(min(len(value), 4))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def test_a_stored_recording_gives_its_trace(cli, document):
    status, out, _ = replay(cli, document, "--json")
    trace = [json.loads(line) for line in out.splitlines()]
    assert (status, len(trace)) == (0, 100)
    assert trace[59]["position"] == pytest.approx([2.5, 0, 0], abs=0.01)
    assert [line["event"] for line in trace if line.get("event")] == ["collected"]


def test_a_recording_that_is_written_again_is_the_same(cli, document):
    assert replay(cli, document, "-o", "again.json")[0] == 0
    assert json.loads(Path("again.json").read_text()) == document


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_is_refused_with_the_files_name_or_is_harmless(cli, document, seed):
    rng = random.Random(seed)
    statuses = set()
    for _ in range(25):
        damaged = copy.deepcopy(document)
        container, key = rng.choice(list(places_in(damaged)))
        container[key] = rng.choice([None, -1, 1e300, "x", [], {}, [[]], True, 10**30])
        status, _, err = replay(cli, damaged)
        assert status == 0 or (status == 2 and "run.json" in err), err
        statuses.add(status)
    assert 2 in statuses


def test_a_recording_that_is_cut_short_is_refused(cli, document):
    document["trace"].pop()
    status, _, err = replay(cli, document)
    assert status == 2
    assert "100 ticks of input need one more" in err


def test_a_recording_that_is_too_long_is_refused(cli, document, monkeypatch):
    monkeypatch.setattr(limits, "RECORDED_TICKS", 50)
    status, _, err = replay(cli, document)
    assert status == 2
    assert "trace" in err
    assert "51" in err
