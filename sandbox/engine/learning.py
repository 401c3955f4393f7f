"""`learn`: a game's character and rules, measured and written to its game file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sandbox.analysis.stages import stages
from sandbox.edges.index import Progress
from sandbox.engine.game import ACTIONS, Game
from sandbox.engine.measuring import Measurement, learnt_settings
from sandbox.engine.project import Project, Say
from sandbox.engine.reading import scene_dump
from sandbox.engine.session import Answer
from sandbox.engine.shapes import Shapes, matrix_of
from sandbox.engine.touching import Rule, learnt_rules, things_in
from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, Node, dumps, keep_remarks, plain, read_json
from sandbox.formats.native.game import read_game
from sandbox.formats.native.settings import read_settings
from sandbox.level.game import Game as GameFile
from sandbox.level.model import Level
from sandbox.physics.body import Body
from sandbox.settings import Settings


class Learnt(NamedTuple):
    path: Path  # of the game file
    player: str
    actions: Mapping[str, str]
    relative_to: str
    settings: Mapping[str, Any]
    rules: list[Rule]
    measurements: list[Measurement]
    kept: list[str]  # the settings that the user had set, and that differ from what was measured
    notes: list[str]


def actions_named(game: GameFile) -> dict[str, str]:
    node = game.fields["godot"].members().get("actions") if "godot" in game.fields else None
    return {name: each.text() for name, each in node.fields(ACTIONS).items()} if node else {}


def _by_hand(present: Mapping[str, Any], learnt: object) -> dict[str, Any]:
    """What differs from the record of the last run is the user's."""
    before = learnt if isinstance(learnt, dict) else {}
    return {key: value for key, value in present.items() if key not in before or before[key] != value}


def learn(scene: Path, godot: str | Path | None, output: Path | None, say: Say, on_progress: Progress) -> Learnt:
    project = Project.of(scene, godot)
    path = output or project.folder / "ledgelab.game.json"
    file = read_game(path) if path.exists() else GameFile()
    document: dict[str, Any] = read_json(path).value if path.exists() else {"format": FORMAT}
    section = document.get("godot") or {}
    record = section["learned"] if isinstance(section.get("learned"), dict) else {}
    player = _by_hand({"node": section.get("player") or ""}, record).get("node", "")
    if not isinstance(player, str):
        file.fields["godot"].members()["player"].expected("text")
    controlling, measuring, touching = stages(on_progress, (1, 2, 2))
    with Game(project, project.runnable(say), player) as game:
        game.find_controls(_by_hand(actions_named(file), record.get("actions")))
        controlling(1.0)
        values, compared = learnt_settings(game, measuring)
        dump = scene_dump(project, game.facts["player"], say)
        game.restart()
        things = list(things_in(dump, _shapes_of(dump)))
        rules, notes = learnt_rules(game, things, Level(settings=Settings().changed(values)), touching)
    values, rules = plain(values), plain(rules)
    own = _by_hand(file.fields["player"].value if "player" in file.fields else {}, record.get("player"))
    own_rules = [each for each in document.get("roles") or [] if each not in (record.get("roles") or [])]
    record = {"node": game.facts["player"], "actions": game.actions, "player": values, "roles": rules}
    document |= {"player": values | own, "roles": own_rules + [each for each in rules if each not in own_rules]}
    document["godot"] = {**section, "player": game.facts["player"], "actions": game.actions, "learned": record}
    measurements = compared(read_settings(Node(document, str(path)).members(), Settings()))
    keep_remarks(path)
    write_file(path, dumps(document))
    kept = [name for name, value in own.items() if values.get(name, value) != value]
    return Learnt(
        path,
        game.facts["player"],
        game.actions,
        game.steering["relative_to"],
        values,
        rules,
        measurements,
        kept,
        notes,
    )


def _shapes_of(dump: Answer) -> Callable[[Answer], list[Body]]:
    shapes = Shapes(dump["shapes"])

    def of(node: Answer) -> list[Body]:
        some = node["shapes"][:: 1 + len(node["shapes"]) // 16]
        try:
            return [Body(0, *each) for shape, place, _ in some for each in shapes.placed(shape, matrix_of(place))]
        except InputError:
            return []

    return of
