"""No save, reload, recovery or output loses anything unasked."""

import os
import subprocess
import sys
from pathlib import Path

import pygame
import pytest
from helpers.files import CUBE, CUBE_FACES, obj, write
from helpers.saving import LEVEL, OTHER, backed_up, edited, store
from helpers.scenes import FLOOR, ROOT

from sandbox import load_level
from sandbox.app.files.recovery import Recovery
from sandbox.formats.home import home


def copies():
    return sorted(len(load_level(path).bodies) for path in (home() / "recovery").glob("*.json"))


def stored():
    return len(load_level(LEVEL).bodies)


def test_dropping_the_open_file_and_saving_shows_what_was_saved(user):
    me = edited(user)
    me.post(pygame.DROPFILE, file=str(LEVEL))
    me.press("return", "ctrl+s")
    assert len(me.sim.world.bodies) == stored() == 2
    assert me.work.modes.dialog is None


def test_a_change_on_disk_while_a_dialog_is_open_is_asked_about_each_time(user):
    me = edited(user)
    me.post(pygame.QUIT)
    me.wait()
    for bodies, answer in ((OTHER, "dialog Save"), (OTHER[:1] * 4, "dialog Replace")):
        store(bodies)
        me.click(answer)
        assert "changed on disk" in me.work.modes.dialog.text
        assert stored() == len(bodies)
        assert not me.window.files.closed
    me.click("dialog Replace")
    assert stored() == 2
    assert me.window.files.closed


def test_a_change_that_keeps_the_size_and_the_time_is_noticed(user):
    me, status = edited(user), LEVEL.stat()
    LEVEL.write_text(LEVEL.read_text().replace("80", "90"))
    os.utime(LEVEL, ns=(status.st_atime_ns, status.st_mtime_ns))
    me.press("ctrl+s", "return")
    assert stored() == 1
    assert me.work.session.dirty


@pytest.mark.parametrize("answer, kept", [("escape", 3), ("return", 2)])
def test_only_keep_mine_lets_a_save_replace_the_other_version(user, answer, kept):
    me = edited(user)
    store(OTHER)
    me.wait(40)
    me.press(answer, "ctrl+s")
    assert stored() == kept


def test_a_sidecar_is_guarded_too_and_its_comments_are_kept(user):
    me = edited(user, write("m.obj", obj(CUBE, CUBE_FACES)), "shift+m")
    sidecar = write("m.obj.ledgelab.json", '// mine\n{"player": {"gravity": 9}}')
    me.press("ctrl+s")
    assert "gravity" in sidecar.read_text()
    me.click("dialog Replace")
    me.wait(40)
    assert "marker" in sidecar.read_text()
    assert "mine" in Path(f"{sidecar}.bak").read_text()
    assert len(me.work.session.done) == 1


@pytest.mark.parametrize("changed", [False, True])
def test_recovered_work_asks_only_if_the_file_changed_since_it_began(user, changed):
    backed_up(edited(user)).window.close()
    store(OTHER if changed else [FLOOR])
    me = user(LEVEL)
    me.press("return", "ctrl+s")
    assert (stored(), bool(me.work.modes.dialog), bool(copies())) == (
        (3, True, True) if changed else (2, False, False)
    )


def test_a_read_only_file_is_asked_about_and_stays_read_only(user, cli):
    store().chmod(0o444)
    assert "read-only" in cli("convert", "yard", "-o", LEVEL)[2]
    me = edited(user)
    me.press("ctrl+s")
    assert stored() == 1
    assert "read-only" in me.work.modes.dialog.text
    me.click("dialog Replace")
    assert stored() == 2
    assert not LEVEL.stat().st_mode & 0o222


def test_quitting_offers_to_save_a_level_whose_file_was_deleted(user):
    me = user(store())
    LEVEL.unlink()
    me.post(pygame.QUIT)
    me.press("return")
    assert stored() == 1
    assert me.window.files.closed


def test_the_copy_of_a_deleted_level_is_offered_with_any_other(user):
    me = user(store(OTHER))
    LEVEL.unlink()
    backed_up(me).window.close()
    later = user("yard")
    later.press("return")
    assert later.sim.level().bodies == me.sim.level().bodies
    assert later.window.files.unsaved


def test_a_dismissed_copy_outlives_edits_saves_and_other_windows(user):
    first = edited(user)
    first.press("b")
    backed_up(first)
    second = backed_up(edited(user))
    assert copies() == [2, 3]
    second.press("ctrl+s")
    assert copies() == [3]
    first.window.close()
    second.click("Level", "menu recover", "dialog Discard")
    assert copies() == []


def test_a_recovered_copy_outlives_an_undo(user):
    backed_up(edited(user)).window.close()
    me = user(LEVEL)
    me.press("return", "ctrl+z")
    backed_up(me).press("ctrl+q")
    assert me.window.files.closed
    assert copies() == [2]


def test_the_copy_of_a_window_that_is_still_open_is_not_offered(user):
    me = backed_up(edited(user))
    code = (
        "from sandbox.app.files.recovery import *; "
        f"print(len(Recovery(Path({str(LEVEL.resolve())!r})).abandoned_copies()[0]))"
    )

    def offered():
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))

    assert offered() == 0
    me.window.close()
    assert offered() == 1


def test_a_copy_that_failed_or_vanished_is_written_again(user):
    home().mkdir(exist_ok=True)
    obstacle = write(home() / "recovery", "not a folder")
    me = backed_up(edited(user))
    assert "not being backed up" in me.work.notices.problem
    obstacle.unlink()
    assert not backed_up(me).work.notices.problem
    assert copies() == [2]
    me.window.files.recovery.file.unlink()
    assert backed_up(me)
    assert copies() == [2]


@pytest.mark.parametrize(
    "words",
    [
        "edges m.obj -o m.obj.ledgelab.json",
        "convert m.obj -o ./m.obj.ledgelab.json",
        "reach m.obj -o link.json",
        "edges m.obj --clips clips.json -o clips.json",
        "run m.obj --script s.json -o s.json",
        "run m.obj --script s.json -o m.obj.ledgelab.json",
        "shot m.obj --trace t.png -o t.png",
    ],
)
def test_no_output_replaces_an_input(cli, words):
    texts = {
        "m.obj": obj(CUBE, CUBE_FACES),
        "m.obj.ledgelab.json": '{"player": {"gravity": 9}}',
        "clips.json": '{"format": 1, "clips": {}}',
        "s.json": '{"format": 1, "inputs": []}',
        "t.png": "x,y,z\n0,0,0\n",
    }
    for name, text in texts.items():
        write(name, text)
    os.link("m.obj.ledgelab.json", "link.json")
    status, _, err = cli(*words.split())
    assert status == 2
    assert "also an input" in err
    assert texts == {name: Path(name).read_text() for name in texts}


def test_converting_in_place_keeps_the_old_file(cli):
    text = "// mine\n" + store().read_text()
    assert cli("convert", write(LEVEL, text), "-o", LEVEL)[0] == 0
    assert Path("level.json.bak").read_text() == text
    assert stored() == 1


@pytest.mark.parametrize("variable", ["XDG_STATE_HOME", "LOCALAPPDATA"])
def test_the_folder_that_an_earlier_release_made_is_still_used(monkeypatch, tmp_path, variable):
    for name in ("LEDGELAB_HOME", "XDG_STATE_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "ledgelab").mkdir()
    assert home() == tmp_path / "ledgelab"


def test_the_frames_of_an_idle_window_prepare_the_copy_of_a_large_level_in_steps(user):
    boxes = [{"box": [1, 1, 1], "position": [2 * number, 5, 20]} for number in range(100)]
    me = edited(user, store([FLOOR, *boxes]))
    me.window.files.recovery.discard()
    recovery = Recovery(LEVEL)
    me.window.files.recovery = recovery
    me.window.files.back_up()
    assert recovery.preparing
    assert copies() == []
    for _ in range(100):
        me.window.frame(0.0)
    assert not recovery.preparing
    recovery.wait()
    assert copies() == [102]


def test_a_copy_that_is_discarded_while_it_is_prepared_is_never_written():
    level = load_level(store([FLOOR] * 30))
    recovery = Recovery(LEVEL)
    recovery.keep(level, level, ())
    assert recovery.preparing
    recovery.discard()
    assert not recovery.step()
    assert copies() == []
