"""A designer who edits, saves and crashes at random, and a model of what the level must then hold."""

import json
import random
from collections import Counter
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

from helpers.files import CUBE, CUBE_FACES, obj, write
from helpers.scenes import block
from sandbox import Controls, load_level
from sandbox.analysis.findings import Entry
from sandbox.app.dialog import Dialog
from sandbox.app.editor import copying, edit_commands, linking, placing
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.tools import PLACEABLE, Tool
from sandbox.app.panes import PickResult
from sandbox.app.switches import Tab
from sandbox.formats.native.script import load_script, save_script
from sandbox.level.marker import Marker
from sandbox.level.model import Dismissal
from sandbox.level.wiring import flags_read_by, flags_set_by
from sandbox.physics.body import Hull, Mesh

NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "0.0001", "1e-9", "99999", "-100000", "1e6", "nan", "inf", ""]
NAMES = ["", " ", "coin", "gem", "marker 1", "key 1; key 2", "a; b; c", ";", ' "é\\ ', "// x", "_note", "lock 1"]
NAME_FIELDS = ("name", "sets", "after", "when", "unless", "go when", "go unless", "tag")
PLACED = [name for name in PLACEABLE if name not in ("goal", "stairs")]


def described(value):
    """Return a value as nested tuples, without the ids and the last bits that saving may change."""
    if isinstance(value, Hull):
        return tuple(sorted(described(value.solid.vertices)))
    if isinstance(value, Mesh):
        return described(value.vertices), value.faces
    if is_dataclass(value):
        return tuple(described(getattr(value, field.name)) for field in fields(value) if field.name != "id")
    if isinstance(value, tuple):
        return tuple(map(described, value))
    if isinstance(value, float):
        return round(value, 6)
    return value


def work_in(level):
    """Return all that a user can write in a level, as a multiset."""
    work = Counter({("spawn", described(level.spawn)): 1, ("settings", level.settings): 1})
    for kind in ("contents", "markers", "npcs", "dismissed"):
        work.update((kind, described(item)) for item in getattr(level, kind))
    return work


def assert_same(actual, expected):
    assert (actual - expected, expected - actual) == (Counter(), Counter())


def conditions_of(part):
    if isinstance(part, Marker):
        return [part.traits.exists, None]
    return [part.exists, part.motion and part.motion.power]


def native_level(rng):
    tile = block(2, 0, 2, 4, 0.25, 4, name="tile")
    door = {"path": [[0, 2, 0]], "start": "held", "when": ["a", "b", "c"], "at_least": 2}
    lift = {"path": [[0, 2, 0]], "start": "ridden", "when": "a", "parked": True}
    bodies = [
        block(-9, -1, -9, 9, 0, 9, name="floor"),
        tile | {"when": "a"},
        tile | {"hazard": True, "unless": "a"},
        tile,
        tile,
        block(-4, 0, 2, -2, 2, 2.25, name="door", motion=door),
        block(-4, 0, -4, -2, 0.25, -2, motion=lift),
        {"hull": [[5, 0, 0], [7, 0, 0], [5, 0, 1], [5, 1, 0]]},
    ]
    rng.shuffle(bodies)
    document = {"format": 1, "spawn": {"position": [0, 0, 0]}, "bodies": bodies, "markers": own_markers(rng)}
    return write("level.json", json.dumps(document))


def imported_level(rng):
    ground = obj([(18 * x - 9, y - 1, 18 * z - 9) for x, y, z in CUBE], CUBE_FACES, "ground")
    tower = obj([(x + 5, y, z + 5) for x, y, z in CUBE], CUBE_FACES, "tower", 9)
    flag = obj([(x - 5, y, z + 5) for x, y, z in CUBE], CUBE_FACES, "flag", 17)
    sidecar = {"roles": [{"name": "flag", "role": "marker"}], "markers": own_markers(rng)}
    write("level.obj.ledgelab.json", json.dumps(sidecar))
    return write("level.obj", ground + tower + flag)


def own_markers(rng):
    markers = [
        {"name": "coin", "position": [1, 0, 1], "sets": "a"},
        {"name": "coin", "position": [1, 0, 1], "sets": "b", "for": 3},
        {"name": "", "position": [3, 0.25, 3]},
        {"name": "gem", "position": [-1, 0, 1], "sets": "c", "bounds": [-1.3, 0, 0.7, -0.7, 1, 1.3]},
        {"name": "end", "position": [1, 0, -3], "after": ["gem", "coin"], "when": ["a", "b"], "at_least": 1},
    ]
    rng.shuffle(markers)
    return markers


class Designer:
    """Each step acts through the window, and then checks the level against the model."""

    def __init__(self, open_window, seed, imported):
        self.rng = random.Random(seed)
        self.open_window = open_window
        self.imported = imported
        self.path = imported_level(self.rng) if imported else native_level(self.rng)
        self.copies = 0
        self._open()
        self._forget_undo()

    @property
    def level(self):
        return self.work.session.level

    def run(self, steps):
        edits = [self.place, self.delete, self.reshape, self.dismiss, self.tune, self.link, self.link]
        edits += [self.use_inspector] * 6
        others = [self.undo, self.undo, self.redo, self.travel, self.travel, self.save, self.crash, self.reload]
        for _ in range(steps):
            step = self.rng.choice(edits + others)
            if step in edits:
                self._edit(step)
            else:
                step()
            assert_same(work_in(self.level), self.versions[self.current])
        self.record()
        self.crash()
        self.save()

    def _open(self):
        self.user = self.open_window(self.path, (900, 1100))
        self.work = self.user.work
        self.files = self.user.window.files
        self.work.playback.paused = True

    def _forget_undo(self):
        self.versions = [work_in(self.level)]
        self.current = 0

    def _edit(self, step):
        """An edit is one step to undo, or else it changes nothing."""
        done = len(self.work.session.done)
        self.work.attempt(step)
        if len(self.work.session.done) > done:
            self.versions[self.current + 1 :] = [work_in(self.level)]
            self.current += 1

    def _select(self):
        """Select something that the timeline shows. Most of an imported level's edits fit in its sidecar."""
        sim = self.work.sim
        choices = [Selection(point_entity=PointEntity(PointKind.SPAWN))]
        for kind, pins in ((PointKind.MARKER, sim.setup.markers), (PointKind.NPC, sim.setup.npcs)):
            choices += [Selection(point_entity=PointEntity(kind, number)) for number in range(len(pins))]
        if self._may_change_bodies():
            choices += [Selection([number]) for number in sim.world.bodies]
        return self.rng.choice(choices)

    def _may_change_bodies(self):
        return self.path.suffix == ".json" or self.rng.random() < 0.1

    def _choose(self, label):
        choices = {choice.label: choice.action for choice in self.work.modes.dialog.choices}
        self.work.modes.close(Dialog)
        if choices[label]:
            choices[label]()

    # Edits

    def place(self):
        before = self.level
        what = self.rng.choice(["marker", "key", "npc"])
        if self._may_change_bodies() and self.rng.random() < 0.6:
            what = self.rng.choice(PLACED)
        point = (self.rng.choice([-6.0, 0.5, 3.0, 6.0, 2e5]), 0.0, self.rng.choice([-6.0, 0.5, 3.0]))
        placing.place(self.work.editor, PLACEABLE[what], PickResult(point, (0.0, 1.0, 0.0), None))
        assert not work_in(before) - work_in(replace(self.level, spawn=before.spawn))
        for kind in ("markers", "npcs"):
            old = getattr(before, kind)
            assert not {pin.name for pin in old} & {pin.name for pin in getattr(self.level, kind)[len(old) :]}
        old_parts = before.contents + before.markers
        old_flags = {flag for part in old_parts for flag in flags_set_by(part) + flags_read_by(part)}
        for part in self.level.contents + self.level.markers:
            if part not in old_parts:
                assert old_flags.isdisjoint(flags_set_by(part) + flags_read_by(part))

    def delete(self):
        before = self.level
        self.work.editor.selection = self._select()
        edit_commands.delete(self.work.editor)
        assert set(self.level.contents) <= set(before.contents)
        self._check_names_resolve(before)

    def reshape(self):
        before = self.level
        self.work.editor.selection = self._select()
        if not self.work.editor.selection.ids or self.rng.random() < 0.4:
            steps = self.rng.choice([(1, 0, 0), (-1, 0, 0), (0, 1, 0)])
            edit_commands.nudge(self.work.editor, self.work.panes.steering, *steps)
        elif self.rng.random() < 0.5:
            edit_commands.turn(self.work.editor, self.rng.choice([15.0, 90.0]))
        else:
            copying.duplicate(self.work.editor)
        bodies = {body.id: body for body in self.level.contents}
        for body in before.contents:
            assert bodies[body.id].placed(body.transform) == body
        old_markers = self.level.markers[: len(before.markers)]  # A duplicate adds those that ride it.
        assert [marker.traits for marker in old_markers] == [marker.traits for marker in before.markers]

    def dismiss(self):
        if self.level.markers:
            marker = self.rng.choice(self.level.markers)
            key = Dismissal("unreached", marker.name, marker.position)
            entry = Entry("unreached", marker.name, "", (key,))
            if key not in self.level.dismissed:
                self.work.findings.dismiss(entry)

    def tune(self):
        name = self.rng.choice(["run_speed", "gravity", "step_height"])
        self.work.playback.change_settings({name: self.rng.choice([0.2, 4.0, 20.0, -1.0])})

    def link(self):
        before = self.level
        self.work.modes.use(Tool.LINK)
        for _ in range(2):
            linking.pick(self.work.editor, self.work.modes, self._select())
        for old, new in zip(before.contents + before.markers, self.level.contents + self.level.markers):
            lost = set(flags_read_by(old)) - set(flags_read_by(new))
            if "no longer" not in self.work.notices.message:
                assert all(flag.startswith(("lock ", "key ", "switch ")) for flag in lost)
            for was, now in zip(conditions_of(old), conditions_of(new)):
                if was and now:
                    assert now.at_least == min(was.at_least, len(now.when))
        self._check_names_resolve(before)

    def use_inspector(self):
        before = self.level
        self.work.shown.tab = Tab.INSPECT
        self.work.editor.selection = Selection()
        self.user.window.draw()
        elsewhere = {area.name for area in self.work.ui.hit_areas} | {"duplicate", "delete", "frame"}
        self.work.editor.selection = self._select()
        self.user.window.draw()
        areas = [area for area in self.work.ui.hit_areas if area.name not in elsewhere and area.press]
        if not areas:
            return
        area = self.rng.choice(areas + [area for area in areas if area.name == "name"] * 3)
        area.press()
        if area.takes_text:
            typing, self.work.ui.typing = self.work.ui.typing, None
            typing.commit(self.rng.choice(NAMES if area.name in NAME_FIELDS else NUMBERS))
        changed = [
            field.name
            for old, new in zip(before.contents, self.level.contents, strict=True)
            for field in fields(old)
            if getattr(old, field.name) != getattr(new, field.name)
        ]
        # A new size moves the middle, and riders move with their platform.
        assert len([name for name in changed if name != "transform"]) <= 1
        if area.name == "name":
            self._check_names_resolve(before)
            self._check_order_is_kept(before)

    def _check_names_resolve(self, before):
        """An edit leaves no `after` without its marker."""

        def unresolved(level):
            wanted = {name for marker in level.markers for name in marker.traits.after}
            return wanted - {marker.name for marker in level.markers}

        assert unresolved(self.level) <= unresolved(before)

    def _check_order_is_kept(self, before):
        def order(level):
            numbered = list(enumerate(level.markers))
            return {(a, b) for a, first in numbered for b, then in numbered if first.name in then.traits.after}

        assert order(before) <= order(self.level)

    # Time

    def undo(self):
        if self.current:
            self.work.session.undo()
            self.current -= 1

    def redo(self):
        if self.work.session.undone:
            self.work.session.redo()
            self.current += 1

    def travel(self):
        if self.rng.random() < 0.6:
            self.work.session.step(Controls())
        else:
            self.work.playback.seek(self.rng.randint(0, self.work.session.history.log.last))

    # Files

    def save(self):
        self.files.save()
        while self.work.modes.dialog:
            if self.work.modes.dialog.prompt:
                self.copies += 1
                self.path = Path(f"copy {self.copies}.json")
                prompt = self.work.modes.dialog.prompt
                self.work.modes.close(Dialog)
                prompt.take(str(self.path))
            else:
                self._choose("Replace")
        assert_same(work_in(load_level(self.path)), self.versions[self.current])

    def record(self):
        save_script(self.work.session.history.recording(), Path("recording.json"))
        assert load_script("recording.json").ticks == self.work.session.history.log.last

    def crash(self):
        self.record()
        unsaved = self.files.unsaved
        self.user.window.close()
        assert not self.files.recovery.error
        expected = self.versions[self.current] + self._change_on_disk()
        self._open()
        if unsaved:
            self._choose("Recover")
        self.work.modes.close(Dialog)
        assert_same(work_in(self.level), expected)
        self._forget_undo()

    def reload(self):
        expected = self.versions[self.current] + self._change_on_disk()
        self.files.reload_keeping_changes()
        assert_same(work_in(self.level), expected)
        self._forget_undo()

    def _change_on_disk(self):
        """Sometimes a colleague reorders the file and adds to it. Return what was added."""
        if self.rng.random() < 0.5:
            return Counter()
        file = self.path if self.path.suffix == ".json" else Path(f"{self.path}.ledgelab.json")
        before = work_in(load_level(self.path))
        document = json.loads(file.read_text("utf-8"))
        name = f"theirs {self.rng.random()}"
        document.setdefault("markers", []).append({"name": name, "position": [0, 0, 7]})
        document.setdefault("dismissed", []).append({"kind": "warning", "name": name})
        for key in ("bodies", "markers", "npcs"):
            self.rng.shuffle(document.get(key, []))
        write(file, json.dumps(document))
        return work_in(load_level(self.path)) - before
