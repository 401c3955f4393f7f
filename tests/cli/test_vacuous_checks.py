"""No check passes when nothing was checked, and no dismissal hides more than it was made for."""

import json
import math
import random
from pathlib import Path

import pytest
from helpers.files import CUBE, CUBE_FACES, obj
from helpers.scenes import block, level_of

from sandbox import reach, save_level
from sandbox.analysis.dismissals import standing
from sandbox.analysis.findings import entries_of_reach, entry_of_finding
from sandbox.sim.faults import Finding

GROUND = block(-3, -1, -3, 3, 0, 3)


def write_level(markers, **more):
    save_level(level_of([GROUND], markers=markers, **more), "a.json")


def coin(x, y=0.5, z=0.0, **more):
    return {"name": "coin", "position": [x, y, z], **more}


def test_checks_on_markers_fail_on_a_level_without_any(cli):
    write_level([])
    assert cli("reach", "a.json", "-o", "old.json")[0] == 0
    for option in (["--strict"], ["--min-window", 0.1], ["--against", "old.json"]):
        status, out, _ = cli("reach", "a.json", "--json", *option)
        assert status == 1
        assert "no marker to check" in json.loads(out)["unchecked"][0]


def test_a_report_with_no_markers_is_nothing_to_compare_with(cli):
    write_level([])
    cli("reach", "a.json", "-o", "old.json")
    write_level([coin(2)])
    status, out, _ = cli("reach", "a.json", "--against", "old.json")
    assert status == 1
    assert "old.json has no marker to compare with" in out


@pytest.mark.parametrize("option", [["--strict"], ["--min-window", 0.1], ["--against", "old.json"]])
def test_a_route_to_a_point_refuses_the_checks_that_it_would_not_make(cli, option):
    write_level([coin(2)])
    cli("reach", "a.json", "-o", "old.json")
    status, _, err = cli("reach", "a.json", "--to", "1,0,0", *option)
    assert status == 2
    assert "--to checks no marker" in err


@pytest.mark.parametrize(("kept", "gone"), [([], [-2, 0.5, 2]), ([2, -2], [0.5]), ([2.2, 0.5, -2, 1], [])])
def test_a_marker_that_has_gone_is_lost(cli, kept, gone):
    write_level([coin(x) for x in (-2, 0.5, 2)])
    cli("reach", "a.json", "-o", "old.json")
    write_level([coin(x) for x in kept])
    status, out, _ = cli("reach", "a.json", "--against", "old.json", "-o", "new.json")
    lost = json.loads(Path("new.json").read_text())["lost"]
    assert [marker["position"][0] for marker in lost] == gone
    assert out.count("no longer in the level") == len(gone)
    assert status == int(bool(gone))


@pytest.mark.parametrize(("after", "status"), [("key", 0), ("kye", 1), ("end", 1)])
def test_an_after_that_names_no_other_marker_fails(cli, after, status):
    write_level(
        [{"name": "key", "position": [0, 0.5, 0]}, {"name": "end", "position": [2, 0.5, 0], "after": [after]}]
    )
    result = cli("reach", "a.json")
    assert result[0] == status
    assert ("could not be looked for" in result[1]) == bool(status)


def test_the_findings_tab_lists_a_mistyped_after_at_once(user):
    me = user(level_of([GROUND], markers=[coin(1, after=["kye"])]))
    (entry,) = me.work.findings.groups()["remark"]
    assert "'kye'" in entry.reason


def unreached_after(markers, dismissed):
    level = level_of([GROUND], markers=markers, dismissed=dismissed)
    entries = standing(level, entries_of_reach(reach(level, effort=0.05)))
    return [entry.subject.marker.position[0] for entry in entries if entry.group == "unreached"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_dismissal_hides_only_its_own_marker(order):
    dismissed = [{"kind": "unreached", "name": "coin", "position": [0, 9, 0]}]
    assert unreached_after([coin(0, 9), coin(1.5, 9)][::order], dismissed) == [1.5]
    assert unreached_after([coin(0.3, 9), coin(1.5, 9)][::order], dismissed) == [1.5]


def test_a_dismissal_does_not_pass_to_a_neighbour_when_its_marker_is_mended():
    dismissed = [{"kind": "unreached", "name": "coin", "position": [0, 0.5, 0]}]
    assert unreached_after([coin(0, 0.5), coin(0.1, -0.9)], dismissed) == [0.1]


def test_a_dismissal_does_not_pass_to_a_neighbour_when_its_marker_is_taken_out(user, cli):
    write_level([coin(0, 9), coin(1.5, 9)])
    me = user("a.json")
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    me.work.findings.dismiss(next(e for e in me.work.findings.groups()["unreached"] if e.places[0][0] == 0))
    assert len(me.work.findings.groups()["unreached"]) == 1
    me.press("ctrl+s")
    document = json.loads(Path("a.json").read_text())
    del document["markers"][0]
    Path("a.json").write_text(json.dumps(document))
    assert cli("reach", "a.json", "--effort", 0.05)[0] == 1


@pytest.mark.parametrize("seed", range(5))
def test_each_dismissal_hides_one_remark_of_a_cluster(seed):
    rng = random.Random(seed)
    places = [(math.cos(turn), 0.0, math.sin(turn)) for turn in rng.sample(range(20), 8)]
    entries = [entry_of_finding(Finding("crack", place, (), f"crack {place}"), "remark") for place in places]
    dismissed = [{"kind": "crack", "position": list(entry.dismissals()[0].position)} for entry in entries[:3]]
    assert standing(level_of([GROUND], dismissed=dismissed), entries) == entries[3:]


@pytest.mark.parametrize("command", [["reach"], ["reach", "--to", "0.5,1,0.5"], ["check", "--ticks", 10]])
def test_every_report_names_its_character(cli, command):
    Path("a.obj").write_text(obj(CUBE, CUBE_FACES))
    out = cli(*command, "a.obj")[1]
    assert "Ledgelab's default, classic. It runs at 5 m/s, and grabs and mantles ledges. No game file" in out
    assert json.loads(cli(*command, "a.obj", "--json")[1])["character"]["is_guess"]

    Path("ledgelab.game.json").write_text('{"character": "quake", "player": {"run_speed": 8}}')
    character = json.loads(cli(*command, "a.obj", "--json")[1])["character"]
    assert (character["preset"], character["changed"], character["is_guess"]) == ("quake", ["run_speed"], False)
    assert character["description"].endswith("It runs at 8 m/s, and does not grab ledges.")
