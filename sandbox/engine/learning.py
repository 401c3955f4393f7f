"""`learn`: a game's character and rules, measured and written to its game file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sandbox.analysis.stages import stages
from sandbox.edges.index import Progress
from sandbox.engine.game import Game
from sandbox.engine.godot_section import actions_given, player_given, unused_player_note
from sandbox.engine.lesson_saving import save_lesson
from sandbox.engine.measuring import Measurement, learnt_settings
from sandbox.engine.project import Project, Say
from sandbox.engine.reading import scene_dump
from sandbox.engine.session import Answer
from sandbox.engine.shapes import Shapes, matrix_of
from sandbox.engine.touching import learnt_rules, things_in
from sandbox.errors import InputError
from sandbox.formats.json_document import plain
from sandbox.formats.native.game import GAME_FILE, read_game
from sandbox.formats.native.learning_record import Lesson, Rule
from sandbox.level.game import GameFile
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


def learn(scene: Path, godot: str | Path | None, output: Path | None, say: Say, on_progress: Progress) -> Learnt:
    """Measure a scene's player and rules in Godot, and merge them into the game file as it is by then."""
    project = Project.of(scene, godot)
    path = output or project.folder / GAME_FILE
    file = read_game(path) if path.exists() else GameFile()
    asked = player_given(file)
    given_actions = actions_given(file)
    controlling, measuring, touching = stages(on_progress, (1, 2, 2))
    with Game(project, project.runnable(say), asked) as game:
        game.find_controls(given_actions)
        player = game.facts["player"]
        controlling(1.0)
        values, compared = learnt_settings(game, measuring)
        dump = scene_dump(project, player, say)
        game.restart()
        things = list(things_in(dump, _shapes_of(dump)))
        rules, notes = learnt_rules(game, things, Level(settings=Settings().changed(values)), touching)

    lesson = Lesson(player, asked, game.actions, plain(values), plain(rules))
    saved = save_lesson(path, project.scene, lesson)
    measurements = compared(saved.settings)
    if note := unused_player_note(file, project.scene, player):
        notes.append(note)
    if misfits := [measurement.name for measurement in measurements if measurement.is_bad_fit]:
        notes.append(f"Ledgelab's character is a bad fit to the game's in: {'; '.join(misfits)}.")
    return Learnt(
        path,
        player,
        game.actions,
        game.steering["relative_to"],
        lesson.player,
        lesson.roles,
        measurements,
        saved.kept,
        notes + saved.notes,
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
