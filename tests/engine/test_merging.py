"""What `learn` writes to a game file, with made-up lessons in place of Godot."""

import copy
import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.scenes import DATA

from sandbox.engine.godot_section import actions_given, player_named, unused_player_note
from sandbox.engine.lesson_saving import save_lesson
from sandbox.engine.measuring import Measurement
from sandbox.engine.merging import merge_lesson
from sandbox.errors import InputError
from sandbox.formats.native.game import add_rule, read_game
from sandbox.formats.native.learning_record import Lesson, read_record

FILE = Path("game/ledgelab.game.json")
RELEASED = DATA / "released" / "064d7f6" / "ledgelab.game.json"
COIN = {"class": "coin", "role": "marker"}
SPIKE = {"class": "spike", "role": "kill"}
MINE = {"name": "Shelf", "role": "hazard"}


@pytest.fixture(autouse=True)
def project(own_folders):
    FILE.parent.mkdir()
    FILE.with_name("project.godot").touch()


def actions_named(game, scene):
    """Return the actions that a game file holds for a scene: the user's, and else those that the scene taught."""
    actions = dict(game.fields["godot"].value["actions"])
    if lesson := read_record(game.fields).scenes.get(scene):
        actions.update(lesson.actions)
    return actions | actions_given(game)


def pad(speed):
    return {"keys": {"path": "Pad"}, "role": "launch", "velocity": [0, speed, 0]}


def teach(level, *rules, node="Player", asked="", jump="hop", **settings):
    lesson = Lesson(node, asked, {"jump": jump}, {"run_speed": 5, "gravity": 20} | settings, list(rules))
    return save_lesson(FILE, f"res://{level}.tscn", lesson)


def stored():
    return json.loads(FILE.read_text("utf-8"))


def edit(**members):
    FILE.write_text(json.dumps(stored() | members))


def seen_by(level):
    return read_game(FILE, FILE.with_name(f"{level}.tscn"))


def test_each_level_keeps_the_rules_and_the_character_that_it_taught():
    teach("a", pad(10), COIN)
    saved = teach("b", pad(20), SPIKE, COIN | {"role": "kill"}, gravity=8, jump="fly")
    first = seen_by("a")
    second = seen_by("b")
    assert [(rule.role, rule.velocity) for rule in first.rules[:2]] == [("launch", (0, 10, 0)), ("marker", None)]
    assert [(rule.role, rule.velocity) for rule in second.rules[:2]] == [("launch", (0, 20, 0)), ("kill", None)]
    assert [rule.is_shared for rule in first.rules] == [False, False, True]
    assert [rule.role for rule in seen_by("never learnt").rules] == ["marker", "kill"]
    assert (first.fields["player"].value["gravity"], second.fields["player"].value["gravity"]) == (20, 8)
    assert actions_named(first, "res://a.tscn") == {"jump": "hop"}
    assert "gravity stay in force for res://a.tscn" in saved.notes[0]


def test_a_rule_goes_only_when_no_level_teaches_it():
    teach("a", COIN, SPIKE)
    teach("b", COIN)
    teach("a")
    assert stored()["roles"] == [COIN]


def test_the_users_order_stays_and_new_rules_come_after_theirs():
    teach("a", COIN, SPIKE)
    edit(roles=[SPIKE, COIN, MINE])
    teach("a", pad(3), COIN, SPIKE)
    assert stored()["roles"] == [SPIKE, COIN, MINE, {"scene": "res://a.tscn", **pad(3)}]


def test_what_was_deleted_stays_away_and_is_mentioned():
    teach("a", pad(10), COIN)
    edit(roles=[], player={"gravity": 20})
    teach("a")
    teach("b", COIN)
    saved = teach("a", pad(10.01), COIN)
    assert (stored()["roles"], stored()["player"]) == ([], {"gravity": 20})
    assert [note.count("left out") for note in saved.notes] == [1, 1, 1]


def test_a_setting_stays_the_users_after_the_game_has_agreed_with_it():
    teach("a")
    edit(player={"run_speed": 3, "gravity": 20, "glide_speed": 2})
    teach("a", run_speed=3)
    saved = teach("a", run_speed=6, gravity=30)
    assert stored()["player"] == {"run_speed": 3, "gravity": 30, "glide_speed": 2}
    assert (saved.kept, saved.settings.run_speed) == (["run_speed"], 3)


def test_the_player_of_one_level_does_not_bind_another():
    teach("a", node="World/Hero")
    teach("b", node="Ball")
    scenes = ["res://a.tscn", "res://b.tscn", "res://c.tscn"]
    assert [player_named(read_game(FILE), scene) for scene in scenes] == ["World/Hero", "Ball", ""]
    edit(godot=stored()["godot"] | {"player": "Knight"})
    teach("b", node="Ball", asked="Knight")
    assert [player_named(read_game(FILE), scene) for scene in scenes] == ["Knight", "Ball", "Knight"]
    assert "'Knight', which is no player in res://b.tscn" in unused_player_note(read_game(FILE), scenes[1], "Ball")
    assert unused_player_note(read_game(FILE), scenes[0], "Knight") == ""


def test_a_released_file_opens_whole_and_loses_nothing():
    shutil.copyfile(RELEASED, FILE)
    old = stored()
    game = seen_by("level")
    assert [rule.patterns for rule in game.rules] == [{"class": "apple"}]
    assert game.fields["player"].value == old["player"]
    assert player_named(game, "res://level.tscn") == "Player"
    assert (actions_named(game, "res://level.tscn"), actions_given(game)) == (old["godot"]["actions"], {})
    edit(player=old["player"] | {"gravity": 9})
    for _ in range(2):
        teach("other", SPIKE, node="Hero", asked="Player", jump="ui_accept", run_speed=7)
    new = stored()
    assert new["roles"] == [*old["roles"], SPIKE]
    assert new["player"] == old["player"] | {"gravity": 9, "run_speed": 7}
    assert (new["godot"]["player"], new["godot"]["actions"]) == ("Player", old["godot"]["actions"])
    assert new["godot"]["learned"]["scenes"][""]["player"] == old["player"]
    assert player_named(read_game(FILE), "res://other.tscn") == "Hero"


def test_a_rule_that_was_deleted_from_a_released_file_stays_away():
    shutil.copyfile(RELEASED, FILE)
    (apple,) = stored()["roles"]
    edit(roles=[])
    teach("level", apple)
    assert stored()["roles"] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"roles": [', "cut short"),
        ('{"rules": []}', "unknown key 'rules'"),
        ('{"player": [1]}', "player: expected an object"),
        ('{"player": {"radius": 2}}', "player: .*height"),
        ('{"godot": {"actions": 3}}', "godot.actions: expected an object"),
        ('{"godot": {"learned": {"roles": [3]}}}', r"godot.learned.roles\[0\]: expected an object"),
        ('{"roles": [{"scene": "a.tscn", "name": "x", "role": "kill"}]}', "scene: expected a path that starts"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_as_it_is(text, words):
    FILE.write_text(text)
    with pytest.raises(InputError, match=f"ledgelab.game.json: .*{words}"):
        teach("a", COIN, height=1.8)
    assert FILE.read_text() == text


def test_comments_stay_where_the_user_put_them():
    teach("a", pad(10), COIN)
    text = FILE.read_text().replace('"run_speed": 5,', '"//": "one", "//": "two", "run_speed": 5, // tuned\n')
    text = text.replace('    {"scene"', '    // the big pad\n    {"scene"', 1)
    FILE.write_text(f"/* Our game. */\n{text}")
    teach("a", pad(12), COIN, SPIKE, run_speed=6)
    lines = [line.strip() for line in FILE.read_text().splitlines()]
    assert lines[0] == "/* Our game. */"
    assert {'"//": "one",', '"//": "two",', '"run_speed": 6, // tuned'} <= set(lines)
    assert "[0, 12, 0]" in lines[lines.index("// the big pad") + 1]
    assert [rule.role for rule in seen_by("a").rules] == ["launch", "marker", "kill"]
    assert list(FILE.parent.glob("*.bak")) == []


def test_writers_at_the_same_time_lose_nothing_and_leave_no_lock_in_the_project():
    count = 8
    start = threading.Barrier(count)

    def write(number):
        start.wait()
        teach(f"level {number}", {"class": f"learnt {number}", "role": "marker"})
        add_rule(FILE, "class", f"chosen {number}", "kill")

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(write, range(count)))
    assert len({rule["class"] for rule in stored()["roles"]}) == 2 * count
    assert sorted(path.name for path in FILE.parent.iterdir()) == [FILE.name, "project.godot"]


@pytest.mark.parametrize(
    ("game", "ours", "error", "is_bad"),
    [(0, 16, 1, True), (16, 0, -1, True), (0.01, 0.5, 49, True), (0.01, 0.02, 1, False), (0, 0.001, 0, False)],
)
def test_an_error_is_zero_only_where_the_two_agree(game, ours, error, is_bad):
    measurement = Measurement("speed", "m/s", game, ours)
    assert (measurement.error, measurement.is_bad_fit) == (pytest.approx(error), is_bad)


def subject(rule):
    return rule.get("class") or rule.get("name") or rule["keys"]["path"]


def without_scene(rule):
    return {key: value for key, value in rule.items() if key != "scene"}


class Model:
    """A user and several levels, with a record of their own of what must be in the file."""

    DELETED = object()

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lessons = {}
        self.settings = {}  # as the user left them
        self.actions = {}
        self.rules = []  # that the user wrote or changed, and has not deleted
        self.decided = set()  # the things that the user has written, changed or deleted a rule for
        self.deleted = set()  # the scene and the thing of each learnt rule that the user took away
        self.serial = 0
        FILE.write_text("{}")
        if seed % 3 == 0:
            shutil.copyfile(RELEASED, FILE)

    def made_up_lesson(self):
        choose = self.random.choice
        rules = []
        for path in self.random.sample(["Pad", "Spring"], choose([0, 1, 2])):
            rules.append(pad(choose([5, 6])) | {"keys": {"path": path}})
        for kind in self.random.sample(["apple", "coin", "spike", "flag"], choose([0, 1, 2, 3])):
            rules.append({"class": kind, "role": choose(["marker", "marker", "kill"])})
        settings = {"run_speed": choose([4, 5, 6]), "gravity": choose([20, 30]), "braking": choose([None, 9])}
        actions = {"jump": choose(["hop", "leap"]), "left": "west"}
        return Lesson(choose(["Player", "World/Hero"]), "", actions, settings, rules)

    def edit(self):
        document = stored()
        self.serial += 1
        self.random.choice([self.edit_rules, self.edit_rules, self.edit_values, self.edit_others])(document)
        FILE.write_text(json.dumps(document))

    def edit_rules(self, document):
        rules = document.setdefault("roles", [])
        step = self.random.choice(["add", "change", "delete", "reorder"]) if rules else "add"
        if step == "reorder":
            self.random.shuffle(rules)
            return
        if step == "add":
            place = self.random.randint(0, len(rules))
            rule = {"class": self.random.choice(["coin", "crate", "flag", "door"]), "role": "ignore"}
        else:
            place = self.random.randrange(len(rules))
            rule = rules.pop(place)
            if rule in self.rules:
                self.rules.remove(rule)
            else:
                self.deleted.add((rule.get("scene"), subject(rule)))
        self.decided.add(subject(rule))
        if step != "delete":
            rules.insert(place, rule | {"size": [1, 1, self.serial]})
            self.rules.append(rules[place])

    def edit_values(self, document):
        if self.random.random() < 0.7:
            values = document.setdefault("player", {})
            expected = self.settings
            name = self.random.choice(["run_speed", "gravity", "braking", "jump_height"])
            value = 7 + self.serial / 100
        else:
            values = document.setdefault("godot", {}).setdefault("actions", {})
            expected = self.actions
            name = self.random.choice(["jump", "left", "back"])
            value = f"action {self.serial}"
        if name in values and name not in expected and self.random.random() < 0.5:
            del values[name]
            expected[name] = self.DELETED
        else:
            values.pop(name, None)
            values[name] = value
            expected[name] = value

    def edit_others(self, document):
        document[self.random.choice(["_why", "comment"])] = f"é {self.serial}"
        document["import"] = {"scale": self.serial}
        section = document.setdefault("godot", {})
        section[self.random.choice(["player", "note"])] = f"Node{self.serial}"

    def learn(self):
        level = self.random.choice("abc")
        lesson = replace(self.made_up_lesson(), asked=stored().get("godot", {}).get("player", ""))
        for _ in range(self.random.choice([0, 0, 1, 2])):  # These are saved while Godot runs.
            self.edit()
        before = stored()
        argument = copy.deepcopy(before)
        merged = merge_lesson(argument, f"res://{level}.tscn", lesson)
        assert argument == before
        assert merge_lesson(merged, f"res://{level}.tscn", lesson) == merged
        save_lesson(FILE, f"res://{level}.tscn", lesson)
        assert stored() == merged
        self.lessons[level] = lesson
        self.check_the_users_work(before, merged)
        for name in self.lessons:
            self.check_level(name, before, merged, is_fresh=name == level)

    def check_the_users_work(self, before, after):
        old_rules = before.get("roles", [])
        rules = after.get("roles", [])
        assert all(rule in rules for rule in self.rules)
        assert [rule for rule in rules if rule in old_rules] == [rule for rule in old_rules if rule in rules]
        for place, rule in enumerate(rules):
            if rule not in self.rules:
                assert (rule.get("scene"), subject(rule)) not in self.deleted
            if subject(rule) not in map(subject, old_rules):
                assert not any(later in self.rules for later in rules[place:])
        for expected, values in ((self.settings, after["player"]), (self.actions, after["godot"]["actions"])):
            assert {name: values.get(name, self.DELETED) for name in expected} == expected
        assert list(after["player"])[: len(before.get("player", {}))] == list(before.get("player", {}))
        assert list(after)[: len(before)] == list(before)
        for key in before.keys() - {"player", "roles", "godot"}:
            assert after[key] == before[key]
        for key in ("player", "note"):
            assert after["godot"].get(key) == before.get("godot", {}).get(key)

    def check_level(self, level, before, after, is_fresh):
        lesson = self.lessons[level]
        scene = f"res://{level}.tscn"
        game = seen_by(level)
        for name, value in lesson.player.items():
            assert game.fields["player"].value.get(name, self.DELETED) == self.settings.get(name, value)
        for name, action in lesson.actions.items():
            if name not in self.actions:
                assert actions_named(game, scene)[name] == action
        if after["godot"].get("player", "") == lesson.asked:
            assert player_named(game, scene) == lesson.node

        def rules_about(document, thing):
            rules = [rule for rule in document.get("roles", []) if rule.get("scene", scene) == scene]
            return [without_scene(rule) for rule in rules if subject(rule) == thing]

        for rule in lesson.roles:
            old = rules_about(before, subject(rule))
            new = rules_about(after, subject(rule))
            if subject(rule) not in self.decided:
                assert rule in new
                # Only the user's own reordering may put another rule first.
                assert new[0] == rule or len(old) > 1
            if not is_fresh and old[:1] == [rule]:
                assert new[0] == rule
            if old and "size" in old[0]:
                assert new[0] == old[0]


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 60))])
def test_no_order_of_learning_editing_and_saving_loses_anything(seed):
    model = Model(seed)
    for _ in range(25):
        if model.random.random() < 0.3:
            model.edit()
        else:
            model.learn()
    assert len(model.lessons) > 1
