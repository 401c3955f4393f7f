import json

import pytest
from helpers.files import write
from helpers.scenes import FLOOR, block, level_of, prism, sim_of

from sandbox import Kcc, Simulation, load_level
from sandbox.analysis.check import check
from sandbox.analysis.workers import Workers
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.script import read_script
from sandbox.geometry.vec import add, raised, scale
from sandbox.kcc.record import Move
from sandbox.sim.faults import FaultDetector

SOLVE = Kcc._solve
PENS = [block(-9, -1, -9, 9, 0, 9), *(block(x, 0, -9, x + 0.02, 9, 9) for x in range(-8, 9, 3))]


def sinks(kcc, step, flags):
    move = SOLVE(kcc, step, flags)
    move.end = raised(move.end, -0.008) if move.moved and move.floor else move.end
    return move


def tunnels(kcc, step, flags):
    move = SOLVE(kcc, step, flags)
    if move.contacts and move.floor:
        move.end = add(move.end, scale(move.contacts[0].normal, -0.7))
    return move


def sticks(kcc, step, flags):
    return (
        SOLVE(kcc, step, flags) if kcc.position[2] < 2 else Move(kcc.position, step, flags, kcc.position, kcc.floor)
    )


def bounces(kcc, step, flags):
    move = SOLVE(kcc, step, flags)
    if move.contacts and move.floor:
        move.end, move.moved = add(move.start, scale(move.contacts[0].normal, 0.05)), True
    return move


def snags(kcc, step, flags):
    move = SOLVE(kcc, step, flags)
    if move.contacts and move.floor:
        move.end, move.moved = move.start, False
    return move


def flings(kcc, step, flags):
    move = SOLVE(kcc, (step[0] * 1.3, step[1], step[2] * 1.3), flags)
    move.asked = step
    return move


def walks_off(kcc, step, flags):
    return SOLVE(kcc, step, 0)


@pytest.mark.parametrize(
    "broken, kind",
    [
        (sinks, "sinking"),
        (tunnels, "passing through"),
        (sticks, "stuck"),
        (snags, "stuck"),
        (flings, "thrown"),
        (bounces, "jitter"),
        (walks_off, "walker falls"),
    ],
)
def test_a_broken_controller_is_caught_and_its_script_reproduces_the_fault(cli, monkeypatch, broken, kind):
    write(
        "a.json", json.dumps({"format": 1, "bodies": [block(-2, -1, -2, 2, 0, 2)] if broken is walks_off else PENS})
    )
    monkeypatch.setattr(Kcc, "_solve", broken)
    status, out, _ = cli("check", "a.json", "--ticks", 8000, "--json", "--jobs", 1)
    fault = next(each for each in json.loads(out)["faults"] if each["kind"] == kind)
    assert status == 1
    assert fault["bodies"] or kind == "walker falls"
    sim, detector = Simulation(load_level("a.json")), None
    for _ in sim.play(read_script(JsonNode(fault["script"], "fault"))):
        detector = detector or FaultDetector(sim.player)
        found = detector.observe()
    assert (found.kind, list(found.position)) == (kind, fault["position"])


def test_faults_are_written_as_scripts(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Kcc, "_solve", sinks)
    status, out, _ = cli("check", "yard", "--ticks", 500, "--scripts", "faults")
    assert status == 1
    assert "fault-1.json" in out
    assert cli("run", "yard", "--script", tmp_path / "faults" / "fault-1.json")[0] == 0


WELL = [block(-9, -6, -9, 9, -5, 9), block(-9, -5, -9, -1, 0, 9), block(1, -5, -9, 9, 0, 9)]
WELL += [block(-1, -5, -9, 1, 0, -1), block(-1, -5, 1, 1, 0, 9)]


@pytest.mark.parametrize(
    "bodies, kind",
    [
        ([block(-4, -1, -2, 0, 0, 2)], "open edge"),
        (WELL, "pit"),
        ([block(-4, -1, -2, 0, 0, 2), block(0.003, -1, -2, 4, 0, 2)], "crack"),
        ([block(-4, -1, -2, 0, 0, 2), block(0, -1, -2, 4, 0.004, 2)], "lip"),
        ([FLOOR, block(1, 0, 1, 2, 1, 2), block(1, 0, 1, 2, 1, 2)], "duplicate bodies"),
        ([FLOOR, prism([(0, 0), (4, 0), (4, 3.1)])], "slope just too steep"),
        ([FLOOR, block(1, 0, 1, 3, 0.38, 3)], "step just too high"),
        ([FLOOR, block(-2.1, 0, -1, 0, 1, 1)], "spawn inside a body"),
    ],
)
def test_remarks_are_found_and_do_not_fail_the_check(cli, bodies, kind):
    write("a.json", json.dumps({"format": 1, "spawn": {"position": [-2, 0, 0]}, "bodies": bodies}))
    status, out, _ = cli("check", "a.json", "--ticks", {"pit": 14_000, "open edge": 4000}.get(kind, 100), "--json")
    assert status == 0
    assert kind in {each["kind"] for each in json.loads(out)["remarks"]}


def test_an_open_edge_is_marked_at_the_edge_however_early_the_bot_jumped():
    remarks = check(Workers(sim_of([block(-5, -1, -5, 5, 0, 5)])), ticks=10_000).remarks
    assert len(remarks) > 4
    assert all(max(map(abs, each.position)) > 4.8 for each in remarks)


def test_a_clean_level_gets_no_remark():
    bodies = [block(-40, -1, -40, 0, 0, 40), block(0, -1, -40, 40, 0, 40), block(1, 0, 1, 3, 0.35, 3)]
    assert check(Workers(sim_of([*bodies, prism([(5, 0), (9, 0), (9, 3)])])), ticks=200).remarks == []


def test_bots_use_every_state_and_the_report_is_the_same_on_any_cores(cli):
    one, two = (cli("check", "yard", "--ticks", 12_000, "--seed", 3, "--json", "--jobs", n)[1] for n in (1, 2))
    assert one == two
    assert len(json.loads(one)["states"]) == 11


def test_findings_are_markers_that_can_be_clicked(user):
    me = user(level_of([block(-8, -1, -8, 8, 0, 8), block(3, 0, 1, 5, 0.38, 3)]))
    me.press("p")
    me.click("findings tab", "run check")
    me.wait_for(lambda: me.work.analysis.report)
    me.settle()
    me.click(f"mark {[mark.entry.title for mark in me.work.findings.marks].index('step just too high')}")
    assert me.work.findings.chosen.title == "step just too high"
    assert 1 in me.work.editor.selection.ids
    assert me.work.panes.main.camera.centre == pytest.approx(me.work.findings.position)
