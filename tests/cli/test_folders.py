"""`reach` on a folder of levels, with its table, its page and its JUnit file."""

import json
import os
import shlex
import signal
from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

import pytest
import trimesh
from helpers.godot_games import on_posix
from helpers.pages import ask_page, needs_chromium, page_data, shown_page

from sandbox.cli.level_jobs import LevelJobs
from sandbox.cli.level_summary import LevelSummary
from sandbox.cli.options import parse
from sandbox.cli.window import _look_as_asked

HOSTILE = '</script><img src=x onerror="document.title=1">&amp; $(rm) \x07\ufffe'
GROUND = '[node name="Floor" type="CSGBox3D" parent="."]\nuse_collision = true\nsize = Vector3(6, 1, 6)\n'


def write_level(name, gap=3, coin="coin", dismissed=()):
    """Write two platforms, with a coin on the first and a finish beyond the gap."""
    level = {
        "format": 1,
        "spawn": {"position": [0, 0, 0]},
        "bodies": [{"box": [4, 1, 4], "position": [x, -0.5, 0]} for x in (0, 4 + gap)],
        "markers": [{"name": coin, "position": [1, 0.5, 1]}, {"name": "finish", "position": [4 + gap, 0.5, 0]}],
        "dismissed": list(dismissed),
    }
    path = Path("game", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(level))


def cases_in(path):
    """Return the outcome of each case, by its suite and its name."""
    root = ElementTree.parse(path).getroot()
    cases = root.findall("testsuite/testcase")
    for element in (root, *root):
        assert int(element.get("tests")) == len(element.findall(".//testcase"))
        assert int(element.get("failures")) == len(element.findall(".//failure"))
    outcomes = {(case.get("classname"), case.get("name")): case[0].tag if len(case) else "passed" for case in cases}
    assert len(outcomes) == len(cases)
    return {(suite, name.partition(" (")[0]): outcome for (suite, name), outcome in outcomes.items()}


def test_each_level_has_a_row_and_a_bad_one_stops_no_other(cli):
    write_level("easy.json")
    write_level("world 2/wide.json", gap=30)
    Path("game/torn.json").write_text('{"format": 1, "bodies": [')
    Path("game/script.json").write_text('{"format": 1, "inputs": []}')
    Path("game/list.json").write_text("[1, 2]")
    trimesh.creation.box((4, 1, 4)).export("game/slab.glb")
    status, out, _ = cli("reach", "game", "-o", "report.json", "--junit", "report.xml")
    rows = {line.split("  ")[0]: " ".join(line.split()) for line in out.splitlines()}
    assert status == 1
    assert rows["easy.json"].startswith("easy.json 1 of 1 yes 0 ")
    assert rows["world 2/wide.json"].startswith("world 2/wide.json 1 of 1 NO 1 ")
    assert "NOT CHECKED" in rows["torn.json"]
    assert "2 of 4 levels passed." in out

    levels = json.loads(Path("report.json").read_text())["levels"]
    assert list(levels) == ["easy.json", "slab.glb", "torn.json", "world 2/wide.json"]
    assert levels["easy.json"] == json.loads(cli("reach", "game/easy.json", "--json")[1])
    assert "line 1" in levels["torn.json"]["error"]
    assert cases_in("report.xml") == {
        ("easy.json", "coin"): "passed",
        ("easy.json", "finish"): "passed",
        ("torn.json", "torn.json"): "error",
        ("world 2/wide.json", "coin"): "passed",
        ("world 2/wide.json", "finish"): "failure",
    }


def test_scenes_are_told_from_menus_props_and_bases_by_their_text(cli):
    scenes = {
        "menu": '[node name="Menu" type="Control"]\n',
        "crate": '[node name="Crate" type="StaticBody3D"]\n',
        "base": f'[node name="Base" type="Node3D"]\n{GROUND}',
        "cave": '[ext_resource type="PackedScene" path="res://base.tscn" id="1"]\n'
        '[node name="Cave" instance=ExtResource("1")]\n',
        "hill": '[ext_resource type="PackedScene" path="res://cave.tscn" id="1"]\n'
        f'[node name="Hill" type="Node3D"]\nmetadata/next = ExtResource("1")\n{GROUND}',
    }
    Path("project.godot").write_text("config_version=5\n")
    for name, text in scenes.items():
        Path(f"{name}.tscn").write_text(f"[gd_scene format=3]\n{text}")
    trimesh.creation.box((4, 1, 4)).export("model.glb")
    report = json.loads(cli("reach", ".", "--json")[1])
    assert list(report["levels"]) == ["cave.tscn", "hill.tscn"]
    assert report["notes"] == ["base.tscn is passed over, since cave.tscn inherits it."]

    Path("ledgelab.game.json").write_text(json.dumps({"godot": {"levels": ["res://b*.tscn", "**/hill.tscn"]}}))
    assert list(json.loads(cli("reach", ".", "--json")[1])["levels"]) == ["base.tscn", "hill.tscn"]
    Path("ledgelab.game.json").write_text(json.dumps({"godot": {"levels": ["levels/*"]}}))
    status, _, err = cli("reach", ".")
    assert status == 2
    assert "godot.levels[0]" in err


def test_a_folder_with_no_level_is_refused(cli):
    Path("game").mkdir()
    status, _, err = cli("reach", "game", "--junit", "report.xml")
    assert cases_in("report.xml") == {("game", "game"): "error"}
    assert (status, "no level was found" in err) == (2, True)


def test_against_fails_for_a_lost_marker_and_a_lost_level_but_not_for_an_old_miss(cli):
    write_level("easy.json")
    write_level("wide.json", gap=30)
    cli("reach", "game", "-o", "old.json")
    assert cli("reach", "game", "--against", "old.json", "--junit", "report.xml")[0] == 0
    assert cases_in("report.xml")["wide.json", "finish"] == "skipped"

    write_level("easy.json", gap=30)
    Path("game/wide.json").unlink()
    assert cli("reach", "game", "--against", "old.json", "--junit", "report.xml")[0] == 1
    assert cases_in("report.xml") == {
        ("easy.json", "coin"): "passed",
        ("easy.json", "finish"): "failure",
        ("wide.json", "wide.json"): "error",
    }
    assert not list(Path().glob("*.bak"))


def test_the_files_of_one_level_say_when_it_cannot_be_read_and_spare_a_users_own(cli):
    write_level("wide.json", gap=30, dismissed=[{"kind": "unreached", "name": "finish"}])
    Path("page.html").write_text("<p>My own page</p>")
    assert cli("reach", "game/wide.json", "--junit", "report.xml", "--html", "page.html")[0] == 0
    assert cases_in("report.xml") == {("wide.json", "coin"): "passed", ("wide.json", "finish"): "skipped"}
    Path("game/wide.json").write_text("{")
    assert cli("reach", Path("game/wide.json").resolve(), "--junit", "report.xml", "--html", "page.html")[0] == 2
    assert cases_in("report.xml") == {("wide.json", "wide.json"): "error"}
    assert page_data("page.html")["levels"][0]["rows"][0]["reason"].startswith(str(Path("game/wide.json")))
    assert [path.read_text() for path in Path().glob("*.bak")] == ["<p>My own page</p>"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_a_report_that_finds_the_disk_full_leaves_the_others(cli):
    write_level("easy.json")
    Path("report.json").symlink_to("/dev/full")
    status, out, err = cli("reach", "game", "-o", "report.json", "--junit", "report.xml")
    assert (status, "No space left" in err, "1 of 1 level passed." in out) == (2, True, True)
    assert set(cases_in("report.xml").values()) == {"passed"}


def killed(on_progress):
    os.kill(os.getpid(), signal.SIGKILL)


def faulty(on_progress):
    raise ZeroDivisionError


def sound(on_progress):
    return LevelSummary("sound", fails=False)


@on_posix
def test_a_process_that_is_killed_or_has_a_bug_stops_no_other():
    jobs = LevelJobs({"killed": killed, "faulty": faulty, "sound": sound}, 1)
    outcomes = [(summary.name, summary.fails, summary.is_bug) for summary in jobs.run(lambda: None)]
    assert outcomes == [("killed", True, False), ("faulty", True, True), ("sound", False, False)]


def test_the_pages_command_opens_its_finding_in_the_sandbox(cli, user):
    write_level("it's wide.json", gap=30)
    cli("reach", "game", "--html", "page.html", "--set", "run_speed=4")
    (level,) = page_data("page.html")["levels"]
    command = next(row["command"] for row in level["rows"] if row["title"] == "finish")
    args = parse(shlex.split(command)[1:])
    assert (args.level, args.set) == ("game/it's wide.json", ["run_speed=4"])
    me = user(args.level)
    _look_as_asked(me.window, Namespace(**vars(args)))
    me.wait_for(lambda: me.work.findings.chosen)
    assert me.work.findings.chosen.title == "finish"


@needs_chromium
@pytest.mark.slow
def test_the_page_opens_on_the_worst_finding_and_draws_a_chosen_route(cli):
    write_level("a.json", coin=HOSTILE)
    write_level("b.json", gap=30)
    cli("reach", "game", "--html", "page.html", "--junit", "report.xml")
    assert len(cases_in("report.xml")) == 4
    assert '<h3 class="">Finishes that were not reached</h3>' in shown_page("page.html")
    answer = ask_page(
        "page.html",
        """const first = texts("#level-heading h2, #finding h2");
        await click("#levels button", "a.json");
        await click("#about button", "script");
        const name = texts("#finding h2")[0];
        await click("#about button", "finish");
        const ends = [...document.querySelectorAll(".route")].map((line) => line.points[line.points.length - 1]);
        const halos = [...document.querySelectorAll(".halo")];
        const middles = halos.map((halo) => [halo.cx.baseVal.value, halo.cy.baseVal.value]);
        const gaps = ends.map((end, n) => Math.hypot(end.x - middles[n][0], end.y - middles[n][1]));
        const images = document.querySelectorAll("img").length;
        return { first, name, gaps, images, steps: texts(".steps button"), pictures: texts("figcaption") };""",
    )
    assert answer["first"] == ["b.json", "finish"]
    assert (answer["name"], answer["images"]) == (HOSTILE, 0)
    assert answer["pictures"] == ["From above", "Isometric"]
    assert len(answer["gaps"]) == 2
    assert max(answer["gaps"]) < 100
    assert any("jump to" in step for step in answer["steps"])
