"""A search that is stopped says what it knows, and no more."""

import json
import signal
from itertools import count
from pathlib import Path

import pytest

from sandbox import Simulation, load_level
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.stages import Stopped
from sandbox.analysis.workers import Workers
from sandbox.formats.loading import find_level
from sandbox.sim.pickups import touches


def search_stopped_at(share):
    sim = Simulation(load_level(find_level("keep")))
    calls_since = count()
    found = []

    def on_progress(done):
        if done >= share and next(calls_since) == 0:
            raise Stopped

    return sim, Reach(sim).solve(Workers(sim), on_progress, 0.1, found.extend), found


@pytest.mark.parametrize("share", [0.0, 0.3, 0.6, 0.75])
def test_every_route_of_a_stopped_search_is_a_proof(share):
    sim, reach_map, found = search_stopped_at(share)
    assert reach_map.is_partial
    assert len(reach_map.markers) == len(sim.setup.markers)
    reached = [answer for answer in reach_map.markers if answer.reachable]
    assert {answer.marker.name for answer in reached} >= {marker.name for marker in found}
    assert bool(reached) == bool(found)
    for answer in reached:
        player = Simulation(sim.setup).player
        for controls in answer.script.controls():
            player.tick(controls)
        assert touches(player.kcc, player.position, answer.marker)


def test_seconds_gives_a_partial_report_that_fails_and_loses_nothing(cli):
    cli("reach", "keep", "--effort", 0.1, "-o", "whole.json")
    words = ("--seconds", 0.001, "--against", "whole.json", "--html", "page.html", "--junit", "tests.xml")
    status, out, _ = cli("reach", "keep", "-o", "report.json", *words)
    report = json.loads(Path("report.json").read_text())
    assert (status, report["partial"], "lost" in report) == (1, True, False)
    assert "PARTIAL" in out
    assert "NO ROUTE" not in out
    assert not json.loads(Path("whole.json").read_text())["partial"]


def test_ctrl_c_still_writes_what_is_known(cli, monkeypatch):
    complete = Search.complete

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        complete(*arguments)

    monkeypatch.setattr(Search, "complete", interrupted)
    status, _, _ = cli("reach", "keep", "--effort", 0.1, "--jobs", 1, "-o", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert (status, report["partial"]) == (130, True)
    assert any(marker["reachable"] for marker in report["markers"])
