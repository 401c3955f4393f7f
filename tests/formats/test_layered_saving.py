"""A save changes only what the user changed, and leaves each value in the layer that it came from."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.files import CUBE, CUBE_FACES, obj, write
from helpers.saving import backed_up, edited
from helpers.scenes import FLOOR, block

from sandbox import Settings, load_level, save_level
from sandbox.formats.home import home
from sandbox.formats.loading import LevelLoader
from sandbox.formats.native.sidecar import save_sidecar
from sandbox.level.changes import changes_between, rebased
from sandbox.presets import PRESETS

GAME = Path("ledgelab.game.json")
SIDECAR = Path("m.obj.ledgelab.json")
# The defaults and the presets' own values are among them, since those are the ones that a save may think needless.
VALUES = {"run_speed": (5, 7, 10), "gravity": (25, 28), "air_jumps": (0, 1), "jump_height": (None, 1.6, 2)}
GROUND = obj([(20 * x - 10, y - 1, 20 * z - 10) for x, y, z in CUBE], CUBE_FACES, "ground")
TOWER = obj([(x + 5, y, z + 5) for x, y, z in CUBE], CUBE_FACES, "tower", 9)


def store(path, **document):
    return write(path, json.dumps({"format": 1, **document}))


def stored(path):
    return json.loads(Path(path).read_text())


def some_values(rng):
    return {name: rng.choice(values) for name, values in VALUES.items() if rng.random() < 0.4}


def some_layer(rng):
    layer = {"character": rng.choice([None, *PRESETS]), "player": some_values(rng)}
    return {key: value for key, value in layer.items() if value}


def modelled(game, level_layer):
    preset = level_layer.get("character") or game.get("character") or "classic"
    values = PRESETS[preset] | game.get("player", {}) | (PRESETS[preset] if "character" in level_layer else {})
    return Settings().changed(values | level_layer.get("player", {}) | {"character": preset})


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_a_save_against_a_model_of_the_layers(seed, imported):
    rng = random.Random(seed)
    game = some_layer(rng)
    level_layer = some_layer(rng)
    flags = some_layer(rng)
    store(GAME, **game)
    path = write("m.obj", GROUND) if imported else Path("a.json")
    layer = store(SIDECAR, **level_layer) if imported else store(path, bodies=[FLOOR], **level_layer)
    assert load_level(path).settings == modelled(game, level_layer)

    level = LevelLoader(settings=flags.get("player", {}), character=flags.get("character")).open(path)
    changes = {name: value for name, value in some_values(rng).items() if value != getattr(level.settings, name)}
    level = replace(level, settings=level.settings.changed(changes)).without_command_line()
    if imported:
        save_sidecar(level)
    else:
        save_level(level, path)

    saved = stored(layer)
    below = modelled(game, level_layer | {"player": {}})
    needed = {n: v for n, v in changes.items() if v != getattr(below, n) or n in level_layer.get("player", {})}
    assert saved.get("character") == level_layer.get("character")
    assert saved.get("player", {}) == level_layer.get("player", {}) | needed
    assert stored(GAME) == {"format": 1, **game}
    later = some_layer(rng)
    store(GAME, **later)
    assert load_level(path).settings == modelled(later, saved)


def test_adding_a_box_leaves_the_rest_of_the_file_as_it_was(user):
    store(GAME, character="platformer", player={"run_speed": 10, "gravity": 30})
    before = stored(store("a.json", character="classic", player={"run_speed": 5}, bodies=[{"id": 7, **FLOOR}]))
    me = edited(user, Path("a.json"))
    assert (me.sim.settings.air_jumps, me.sim.settings.run_speed, me.sim.settings.gravity) == (0, 5, 30)
    me.press("ctrl+s")
    after = stored("a.json")
    assert len(after["bodies"]) == 2
    assert after | {"bodies": after["bodies"][:1]} == before


def test_a_chosen_preset_is_saved_without_the_games_values(user):
    store(GAME, character="platformer", player={"hang_reach": 0.4})
    me = user(store("a.json", player={"run_speed": 3}, bodies=[FLOOR]))
    me.window.commands["character quake"].run()
    me.press("ctrl+s")
    assert stored("a.json") == {"format": 1, "character": "quake", "bodies": [FLOOR]}
    assert load_level("a.json").settings == me.sim.settings


def test_a_level_that_is_saved_out_of_its_game_takes_the_games_values_along():
    Path("game").mkdir()
    store("game" / GAME, character="quake", player={"run_speed": 8})
    level = load_level(store("game/a.json", bodies=[FLOOR]))
    for path in ("b.json", "game/b.json"):
        save_level(level, path)
        assert load_level(path).settings == level.settings
    assert (stored("b.json")["player"], "player" in stored("game/b.json")) == ({"run_speed": 8}, False)


def test_a_sidecar_keeps_all_that_it_had(user):
    store(GAME, player={"run_speed": 10}, **{"import": {"scale": 1}})
    markers = [{"name": "gem", "position": [1, 0, 1], "source": "my notes"}]
    before = stored(store(SIDECAR, player={"run_speed": 10}, markers=markers, **{"import": {"scale": 1}}))
    edited(user, write("m.obj", GROUND), "shift+m").press("ctrl+s")
    after = stored(SIDECAR)
    assert len(after["markers"]) == 2
    assert after | {"markers": after["markers"][:1]} == before


def test_a_markers_bounds_are_part_of_its_value(user):
    def with_bounds(size):
        return store("a.json", bodies=[FLOOR], markers=[{"position": [0, 0, 0], "bounds": [0, 0, 0, size, 1, 1]}])

    small = load_level(with_bounds(1))
    me = user("a.json")
    large = load_level(with_bounds(2.5))
    assert small != large
    assert me.sim.edit_toward(large).markers == large.markers
    assert replace(large.markers[0], position=(1, 0, 0)).bounds == (1, 0, 0, 3.5, 1, 1)


def test_ctrl_s_in_a_field_saves_what_was_typed(user):
    me = user(store("a.json", bodies=[FLOOR]))
    me.click("settings tab")
    me.settle()
    me.click(
        next(
            hit_area.name
            for hit_area in me.work.ui.hit_areas
            if hit_area.takes_text and hit_area.rect and "run_speed" in hit_area.name
        )
    )
    me.type("4", then="ctrl+s")
    assert stored("a.json")["player"] == {"run_speed": 4}


# The Import tab


def choose_role(me, role):
    me.click("import tab", "name tower", f"role {role}")
    me.wait(60)


def test_choosing_the_role_that_a_rule_has_changes_nothing(user):
    text = store(GAME, roles=[{"name": "tow*", "role": "mover", "path": [[9, 0, 0]], "speed": 7}]).read_text()
    me = user(write("m.obj", GROUND + TOWER))
    choose_role(me, "mover")
    assert GAME.read_text() == text
    assert "already" in me.work.notices.message


def test_a_rule_goes_to_the_sidecar_that_would_outrank_it(user):
    store(SIDECAR, roles=[{"name": "tow*", "role": "scenery"}], player={"gravity": 9})
    me = user(write("m.obj", GROUND + TOWER))
    choose_role(me, "hazard")
    assert [body.hazard for body in me.sim.level().bodies] == [False, True]
    assert (GAME.exists(), stored(SIDECAR)["player"], len(stored(SIDECAR)["roles"])) == (False, {"gravity": 9}, 2)


def test_writing_a_rule_keeps_unsaved_work_and_says_where_the_comments_went(user):
    write(GAME, '// mine\n{"format": 1}')
    me = edited(user, write("m.obj", GROUND + TOWER), "shift+m")
    choose_role(me, "hazard")
    assert me.work.modes.dialog is None
    assert "ledgelab.game.json.bak" in me.work.notices.message
    assert (me.sim.level().bodies[1].hazard, len(me.sim.level().markers), me.work.session.dirty) == (True, 1, True)


def test_a_change_to_the_game_file_is_named_as_that(user):
    me = edited(user, store("a.json", bodies=[FLOOR]))
    store(GAME, player={"gravity": 9})
    me.wait(60)
    assert me.work.modes.dialog.text.startswith("ledgelab.game.json has changed")
    me.press("return")
    assert (me.sim.settings.gravity, len(me.sim.level().bodies)) == (9, 2)


# Recovery


@pytest.mark.parametrize("older_release", [False, True])
def test_recovery_puts_the_users_additions_on_the_file_as_it_is_now(user, older_release):
    backed_up(edited(user, write("m.obj", GROUND), "shift+m")).window.close()
    if older_release:
        (copy,) = (home() / "recovery").glob("*.json")
        document = stored(copy)
        del document["_changes"]
        write(copy, json.dumps(document))
    me = user(write("m.obj", GROUND + TOWER))
    me.press("return", "ctrl+s")
    assert me.work.modes.dialog is None
    for level in (me.sim.level(), load_level("m.obj")):
        assert ([body.name for body in level.bodies], len(level.markers)) == (["ground", "tower"], 1)


@pytest.mark.parametrize("seed", range(20))
def test_changes_on_both_sides_are_all_kept(seed):
    rng = random.Random(seed)

    def level(numbers):
        bodies = [block(n, 0, 0, n + 1, 1, 1, name=str(n)) for n in numbers]
        return load_level(
            store("a.json", bodies=bodies, markers=[{"name": "m", "position": [n, 0, 0]} for n in numbers])
        )

    base = level(range(9))
    gone = set(rng.sample(range(9), 3))
    theirs = [*rng.sample(range(9), 6), 20]
    added = level([*range(9), 30])
    mine = replace(
        base,
        bodies=tuple(body for body in added.bodies if int(body.name) not in gone),
        markers=tuple(marker for marker in added.markers if marker.position[0] not in gone),
    )
    changes = changes_between(base, mine)
    assert rebased(mine, changes, level(range(9))) == mine
    merged = rebased(mine, changes, level(theirs))
    expected = sorted({*theirs, 30} - gone)
    assert sorted(int(body.name) for body in merged.bodies) == expected
    assert sorted(marker.position[0] for marker in merged.markers) == expected
    assert len({body.id for body in merged.bodies}) == len(expected)
