"""Each way in which an edit, a save or a recovery once lost work, with the value that is right."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.files import CUBE, CUBE_FACES, obj, write
from helpers.scenes import FLOOR, block

from sandbox import Edit, InputError, load_level, save_level
from sandbox.app.editor import linking, placing
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.tools import PLACEABLE
from sandbox.app.files.recovery import Recovery
from sandbox.formats.native.script import save_script
from sandbox.formats.native.sidecar import save_sidecar
from sandbox.level.changes import changes_between, rebased
from sandbox.level.marker import Marker
from sandbox.level.marker_names import remove_marker, rename_marker
from sandbox.level.model import Dismissal, Npc, Spawn
from sandbox.level.script import Script
from sandbox.physics.logic import Condition, Signal

TILE = block(2, 0, 2, 4, 0.25, 4, name="tile")


def store(bodies=(FLOOR,), **document):
    return write("level.json", json.dumps({"format": 1, "bodies": list(bodies), **document}))


def marker(name, x, **traits):
    return {"name": name, "position": [x, 0, 3], **traits}


def paused(user, path):
    me = user(path, (1280, 1000))
    me.press("p")
    me.move((-3, 0, -3))
    return me


def pin(number):
    return Selection(point_entity=PointEntity(PointKind.MARKER, number))


def fill(me, selection, field, text):
    me.work.editor.selection = selection
    me.settle()
    me.fill(field, text)


def link(me, *ends):
    for end in ends:
        linking.pick(me.work.editor, me.work.modes, end)


def saved(me):
    me.press("ctrl+s")
    return load_level("level.json")


# Nothing is written that cannot be read

UNREADABLE = {
    "a blank flag": {"markers": (Marker("a", (0, 0, 0)).with_traits(sets=Signal((" ",))),)},
    "too high a count": {"markers": (Marker("a", (0, 0, 0)).with_traits(exists=Condition(("x",), (), 2)),)},
    "not a number": {"markers": (Marker("a", (0, math.nan, 0)),)},
    "too far away": {"spawn": Spawn((2e5, 0, 0))},
    "a negative range": {"npcs": (Npc("a", Spawn((0, 0, 0)), wander=-1),)},
    "an endless place": {"dismissed": (Dismissal("trap", "", (math.inf, 0, 0)),)},
}


@pytest.mark.parametrize("fault", UNREADABLE)
def test_no_writer_replaces_a_file_with_one_that_cannot_be_read(fault):
    values = UNREADABLE[fault]
    native = load_level(store())
    imported = load_level(write("m.obj", obj(CUBE, CUBE_FACES)))
    writers = {
        Path("level.json"): lambda: save_level(replace(native, **values), "level.json"),
        write("m.obj.ledgelab.json", "{}"): lambda: save_sidecar(replace(imported, **values)),
        write("r.json", "{}"): lambda: save_script(Script(edits=((0, Edit(**values)),)), Path("r.json")),
    }
    for path, save in writers.items():
        before = path.read_bytes()
        with pytest.raises(InputError, match=rf"{path.name}: was not written.*: .*{next(iter(values))}"):
            save()
        assert path.read_bytes() == before
    recovery = Recovery(native.path)
    for level in (native, replace(native, **values)):
        recovery.keep(level, native, ())
        recovery.wait()
    recovery.release()
    assert "was not written" in recovery.error
    assert load_level(recovery.file).bodies == native.bodies


def test_the_editor_refuses_what_could_never_be_saved(user):
    me = paused(user, store([FLOOR, {"sphere": 1}], markers=[marker("a", 1e5)]))
    before = me.work.session.level
    for values in UNREADABLE.values():
        with pytest.raises(InputError):
            me.work.session.do("edit", Edit(**values))
    me.work.editor.selection = pin(0)
    with pytest.raises(InputError, match="outside the limits"):
        me.work.session.do("nudge", pin(0).point_entity.changed(me.sim, position=(1e5 + 1, 0, 0)))
    fill(me, Selection([1]), "size x", "0.0001")
    assert "outside the limits" in me.work.notices.problem
    fill(me, pin(0), "name", " ")
    assert "needs a name" in me.work.notices.problem
    assert (me.work.session.level, me.work.session.done) == (before, [])


def test_a_marker_with_no_name_gets_one_when_it_is_linked(user):
    me = paused(user, store(markers=[marker("", 0), marker("end", 2)]))
    link(me, pin(0), pin(1))
    first, end = saved(me).markers
    assert end.traits.after == (first.name,) == ("marker 1",)


def test_a_level_that_was_saved_with_a_link_to_a_nameless_marker_opens():
    assert load_level(store(markers=[marker("", 0), marker("end", 2, after=[""])])).markers[1].traits.after == ("",)


def test_a_sidecar_does_not_pretend_to_hold_a_change_to_an_imported_marker():
    write("m.obj.ledgelab.json", '{"roles": [{"name": "flag", "role": "marker"}]}')
    level = load_level(write("m.obj", obj(CUBE, CUBE_FACES) + obj(CUBE, CUBE_FACES, "flag", 9)))
    with pytest.raises(InputError, match="Save as"):
        save_sidecar(replace(level, markers=()))


# Twins


@pytest.mark.parametrize("older_release", [False, True])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("deadly_one_goes", [False, True])
def test_recovery_tells_a_safe_tile_from_its_deadly_twin(user, deadly_one_goes, order, older_release):
    tiles = [TILE, TILE | {"hazard": True}]
    me = paused(user, store([FLOOR, *tiles]))
    me.work.editor.selection = Selection([2 if deadly_one_goes else 1])
    me.press("delete")
    me.window.close()
    if older_release:
        copy = json.loads(me.window.files.recovery.file.read_text())
        del copy["_changes"]["contents"]["digests"]
        write(me.window.files.recovery.file, json.dumps(copy))
    me = user(store([FLOOR, *tiles][::order]))
    me.press("return")
    assert [body.hazard for body in me.sim.level().bodies if body.name == "tile"] == [not deadly_one_goes]


def test_deleting_a_tile_spares_the_twin_that_the_file_has_gained():
    base = load_level(store([FLOOR, TILE]))
    mine = replace(base, bodies=base.bodies[:1])
    theirs = load_level(store([FLOOR, TILE | {"hazard": True}, TILE]))
    assert [body.hazard for body in rebased(mine, changes_between(base, mine), theirs).bodies] == [False, True]


def test_work_that_the_file_already_has_is_not_doubled():
    base = load_level(store())
    mine = load_level(store([FLOOR, TILE], markers=[marker("a", 0)]))
    assert rebased(mine, changes_between(base, mine), load_level("level.json")) == mine


def test_dismissals_from_both_sides_are_kept():
    base = load_level(store(dismissed=[{"kind": "restored"}]))
    mine = replace(base, dismissed=(Dismissal("mine"),))
    theirs = replace(base, dismissed=(*base.dismissed, Dismissal("theirs")))
    assert rebased(mine, changes_between(base, mine), theirs).dismissed == (Dismissal("theirs"), Dismissal("mine"))


# Links and names


def test_linking_and_unlinking_keep_a_doors_count_and_its_other_flags(user):
    door = TILE | {"motion": {"path": [[0, 2, 0]], "start": "held", "when": ["a", "b", "boss"], "at_least": 2}}
    me = paused(user, store([FLOOR, door], markers=[marker(name, x, sets=name) for x, name in enumerate("abc")]))
    link(me, pin(2), Selection([1]))
    assert saved(me).bodies[1].motion.power == Condition(("a", "b", "boss", "c"), (), 2)
    link(me, pin(0), Selection([1]))
    assert saved(me).bodies[1].motion.power == Condition(("b", "boss", "c"), (), 2)
    fill(me, Selection([1]), "go when count", "4")
    assert "from 1 to 3" in me.work.notices.problem
    fill(me, Selection([1]), "go when count", "1")
    assert saved(me).bodies[1].motion.power.at_least == 1


def test_unlinking_a_parked_lift_leaves_a_level_that_opens(user):
    lift = TILE | {"motion": {"path": [[0, 2, 0]], "start": "ridden", "when": "a", "parked": True}}
    me = paused(user, store([FLOOR, lift], markers=[marker("a", 0, sets="a")]))
    link(me, pin(0), Selection([1]))
    motion = saved(me).bodies[1].motion
    assert (motion.power, motion.parked) == (None, False)


def test_links_and_dismissals_follow_a_rename_and_come_back_with_an_undo(user):
    dismissed = [
        {"kind": "hard route", "name": "gem", "position": [0, 0, 3]},
        {"kind": "skip", "name": "end without gem", "position": [2, 0, 3]},
        {"kind": "warning", "name": "gem"},
    ]
    me = paused(user, store(markers=[marker("gem", 0), marker("end", 2, after="gem")], dismissed=dismissed))
    before = me.work.session.level
    fill(me, pin(0), "name", "ruby; red")
    fill(me, pin(1), "name", "exit")
    fill(me, pin(1), "after", "ruby; red; exit")
    level = saved(me)
    assert level.markers[1].traits.after == ("ruby; red", "exit")
    assert [dismissal.name for dismissal in level.dismissed] == ["ruby; red", "exit without ruby; red", "gem"]
    me.work.editor.selection = pin(0)
    me.press("delete")
    level = saved(me)
    assert (level.markers[0].traits.after, level.dismissed) == (("exit",), (Dismissal("warning", "gem"),))
    me.press(*["ctrl+z"] * 4)
    assert me.work.session.level == before


def test_a_marker_that_shares_its_name_takes_only_its_own_links_and_dismissals():
    markers = [marker("coin", 0), marker("coin", 1.5), marker("end", 4, after="coin")]
    dismissed = [{"kind": "unreached", "name": "coin", "position": [x, 0, 3]} for x in (0, 1.5)]
    level = load_level(store(markers=markers, dismissed=dismissed))
    renamed = rename_marker(level, 1, "gem")
    assert renamed.markers[2].traits.after == ("coin", "gem")
    assert [dismissal.name for dismissal in renamed.dismissed] == ["coin", "gem"]
    removed = remove_marker(level, 1)
    assert (removed.markers[1].traits.after, removed.dismissed) == (("coin",), level.dismissed[:1])


@pytest.mark.parametrize(
    "what, kind", [("marker", PointKind.MARKER), ("key", PointKind.MARKER), ("npc", PointKind.NPC)]
)
def test_add_add_delete_add_gives_different_names(user, what, kind):
    me = paused(user, store())
    for step in ("add", "add", "delete", "add"):
        if step == "add":
            placing.place(me.work.editor, PLACEABLE[what], me.work.panes.shown[0].pick_at(me.pixel((3, 0, 3))))
        else:
            me.work.editor.selection = Selection(point_entity=PointEntity(kind, 0))
            me.press("delete")
    level = saved(me)
    assert sorted(pin.name for pin in level.markers + level.npcs) == [f"{what} 1", f"{what} 2"]


def test_volumes_that_are_made_switches_set_different_flags(user):
    me = paused(user, store(volumes=[TILE | {"water": True}] * 2))
    for number in (1, 2):
        me.work.editor.selection = Selection([number])
        me.settle()
        me.click("effect sets")
    assert [volume.effect.sets.flags for volume in saved(me).volumes] == [("switch 1",), ("switch 2",)]


# Edits that are made in the past


def test_a_body_that_is_dragged_in_the_past_keeps_its_later_edits(user):
    me = paused(user, store([FLOOR, TILE]))
    me.press(".")
    fill(me, Selection([1]), "name", "renamed")
    me.press("home", "escape")
    me.drag((3, 0.25, 3), (5, 0.25, 3))
    tile = saved(me).bodies[1]
    assert tile.name == "renamed"
    assert tile.transform.position[0] == pytest.approx(5, abs=0.3)


def test_deleting_a_marker_again_in_the_past_spares_its_namesake(user):
    me = paused(user, store(markers=[marker("coin", 0), marker("coin", 2)]))
    me.press(".")
    for keys in (("delete", "home"), ("delete",)):
        me.work.editor.selection = pin(0)
        me.press(*keys)
    assert [coin.position[0] for coin in saved(me).markers] == [2]
