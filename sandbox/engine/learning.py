"""`learn`: a game's character and rules, measured and written to its game file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox.analysis.explore.seam import Abilities
from sandbox.analysis.reach.result import KindFinding
from sandbox.analysis.stages import stages
from sandbox.edges.index import Progress
from sandbox.engine.godot_section import (
    actions_given,
    boot_given,
    ignored_actions,
    player_given,
    unused_player_note,
    users_rules,
)
from sandbox.engine.lesson_saving import save_lesson
from sandbox.engine.measuring import Measurement, learnt_settings
from sandbox.engine.play.bench import GameBench
from sandbox.engine.play.controls import find_controls
from sandbox.engine.play.ducking import Duck, find_duck
from sandbox.engine.play.game import Opening, RunningGame
from sandbox.engine.play.judging import judge_kinds
from sandbox.engine.play.moves import find_abilities
from sandbox.engine.play.results import kind_findings
from sandbox.engine.play.things import take_census
from sandbox.engine.play.walls import WallMove, find_wall_moves, measure_hand_height
from sandbox.engine.play.written_rules import rules_for
from sandbox.engine.project import Project, Say
from sandbox.errors import InputError
from sandbox.formats.json_document import plain
from sandbox.formats.native.game import GAME_FILE, read_game
from sandbox.formats.native.learning_record import Lesson, Rule
from sandbox.level.game import GameFile


@dataclass(frozen=True)
class Learnt:
    """What `learn` found in one scene."""

    path: Path  # of the game file
    player: str
    actions: Mapping[str, str]
    relative_to: str
    settings: Mapping[str, Any]
    rules: list[Rule]
    measurements: list[Measurement]
    kept: list[str]  # the settings that the user had set, and that differ from what was measured
    notes: list[str]
    unsure: list[KindFinding]


def learn(scene: Path, godot: str | Path | None, output: Path | None, say: Say, on_progress: Progress) -> Learnt:
    """Measure a scene's player and rules in Godot, and merge them into the game file as it is by then."""
    project = Project.of(scene, godot)
    path = output or project.folder / GAME_FILE
    file = read_game(path, scene) if path.exists() else GameFile()
    asked = player_given(file)
    controlling, measuring, touching = stages(on_progress, (1, 2, 2))
    opening = Opening(asked, boot_given(file), ignored=tuple(ignored_actions(file)))
    with RunningGame(project, project.runnable(say), opening) as game:
        controls = find_controls(game, actions_given(file), ignored_actions(file))
        if "jump" not in controls.named:
            cause = "no input action was seen to make the player jump; name it in godot.actions"
            raise InputError(f"{project.path}: {cause}")
        abilities = find_abilities(game, controls)
        wall_moves = find_wall_moves(game, abilities)
        duck = find_duck(game, abilities.spare_buttons)
        grabbing = _fit_grabbing(game, abilities, wall_moves)
        controlling(1.0)
        values, compared = learnt_settings(GameBench(game, abilities.jump), measuring)
        game.restart()
        player = game.facts.player
        kinds = judge_kinds(game, take_census(game), controls.buttons, users_rules(file), touching)
        rules = rules_for(game, [kind for kind in kinds if not kind.is_ruled])

    lesson = Lesson(player, asked, controls.named, plain(values | grabbing), plain(rules))
    saved = save_lesson(path, project.scene, lesson)
    measurements = compared(saved.settings)
    notes = []
    if note := unused_player_note(file, project.scene, player):
        notes.append(note)
    if misfits := [measurement.name for measurement in measurements if measurement.is_bad_fit]:
        notes.append(f"Ledgelab's character is a bad fit to the game's in: {'; '.join(misfits)}.")
    if grabbing:
        notes.append("The game's player hangs from baked ledges and climbs them, and so does Ledgelab's character.")
    if lacking := _moves_lacking(abilities, wall_moves, duck):
        notes.append(f"The game's player has moves that Ledgelab's character lacks: {'; '.join(lacking)}.")
    unsure = [kind for kind in kind_findings(kinds) if kind.settling_rule]
    notes += map(_doubt_about, unsure)
    notes += [f"A script failed: {error}" for error in game.script_errors]
    return Learnt(
        path,
        player,
        controls.named,
        game.steering.relative_to,
        lesson.player,
        lesson.roles,
        measurements,
        saved.kept,
        notes + saved.notes,
        unsure,
    )


def _fit_grabbing(game: RunningGame, abilities: Abilities, wall_moves: Sequence[WallMove]) -> dict[str, Any]:
    """Return the settings for catching ledges, if the player hangs from those that have been baked."""
    grab = next((move for move in wall_moves if move.needs_ledge), None)
    if grab is None:
        return {}
    return {"can_grab": True, "hand_height": round(measure_hand_height(game, abilities, grab), 2)}


def _moves_lacking(abilities: Abilities, wall_moves: Sequence[WallMove], duck: Duck | None) -> list[str]:
    """Return the names of the moves that the fitted character is not given. It only runs, jumps and grabs."""
    names = []
    for technique in abilities.techniques:
        if technique.held or any(press.action != abilities.jump for press in technique.presses):
            names.append(technique.name)
    names += [move.technique.name for move in wall_moves if not move.needs_ledge]
    if duck:
        names.append(f"ducking with {duck.button}")
    return list(dict.fromkeys(names))


def _doubt_about(kind: KindFinding) -> str:
    return f"It is unsure what {kind.name} is: {kind.evidence}. A rule such as {kind.settling_rule} settles it."
