"""The manual's examples run, and it keeps up with the product."""

import json
import re
import shutil
from pathlib import Path

import pytest
import trimesh
from helpers.scenes import ROOT

import sandbox
from sandbox.formats.native.clips import load_clips
from sandbox.kcc import tolerances
from sandbox.settings import NAMES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_api_example_prints_what_the_page_says(capsys):
    (code,), (output,) = blocks(page("api"), "python"), blocks(page("api"), "text")
    exec(code, {})
    assert capsys.readouterr().out == output
    assert len(code.splitlines()) <= 10


def test_the_example_files_open(cli):
    examples = [*blocks(page("formats"), "json"), *blocks(page("player"), "json"), *blocks(page("analysis"), "csv")]
    for name, text in zip(("level.json", "script.json", "clips.json", "log.csv"), examples, strict=True):
        Path(name).write_text(text)
    status, out, _ = cli("run", "level.json", "--script", "script.json", "--clips", "clips.json", "--json")
    assert status == 0
    assert "Jumping" in {json.loads(line)["state"] for line in out.splitlines()}
    assert load_clips(Path("clips.json"))["land"].events[0].time == pytest.approx(0.05)
    assert cli("shot", "level.json", "--trace", "log.csv", "-o", "a.png")[0] == 0


def test_every_key_setting_and_name_is_listed(user):
    keys = {each.shortcut for group in user().window.commands.groups.values() for each in group if each.keys}
    for name, words in (("controls", keys), ("player", NAMES), ("api", sandbox.__all__)):
        assert [word for word in words if not re.search(rf"`{re.escape(word)}[`(]", page(name))] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", path.read_text("utf-8")):
        linked = path.parent / (target or path.name)
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_tolerance_is_listed():
    assert [name for name in vars(tolerances) if name.isupper() and f"| `{name}` |" not in page("kcc")] == []


def test_the_guides_commands_run(cli):
    text = page("guides")
    shutil.copyfile(ROOT / "levels" / "keep.map", "castle.map")
    shutil.copyfile(ROOT / "examples" / "glide.py", "glide.py")
    Path("ledgelab.game.json").write_text(blocks(text, "json")[0])
    Path("main.tscn").write_text('[gd_scene format=3]\n[node name="Floor" type="CSGBox3D"]\nuse_collision = true\n')
    trimesh.creation.box((4, 1, 4)).export("level.glb")
    lines = [line.split() for block in blocks(text, "sh") for line in block.splitlines()]
    statuses = [cli(*words[1:])[0] for words in lines if words[1] not in ("learn", "verify")]  # Those need Godot.
    assert len(lines) > 8
    assert 2 not in statuses
    assert 3 not in statuses
    assert statuses[-1] == 0
    assert Path("ledges.tscn").exists()
    assert Path("ledges.glb").exists()


def test_the_pages_on_movers_and_games_have_examples_that_open():
    Path("a.json").write_text(blocks(page("moving"), "json")[0])
    Path("ledgelab.game.json").write_text(blocks(page("games"), "json")[0])
    level = sandbox.load_level("a.json")
    assert len(level.volumes) == 1
    assert level.settings.run_speed == 10
    Path("b.json").write_text(blocks(page("logic"), "json")[0])
    assert sandbox.load_level("b.json").markers[1].traits.after == ("key",)
