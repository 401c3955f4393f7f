"""Saves what one scene taught in the game file, and says where the file differs from it."""

import json
from dataclasses import dataclass
from pathlib import Path

from sandbox.engine.merging import Document, merge_lesson, rules_left_out
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.game import game_fields, read_rules, update_file
from sandbox.formats.native.learning_record import UNKNOWN_SCENE, Lesson, Record, is_learnt, read_record
from sandbox.formats.native.settings import read_settings
from sandbox.settings import NAMES, Settings

_NOTICEABLE = 0.05  # the share by which two scenes' settings may differ through measuring alone


@dataclass(frozen=True)
class Saved:
    """What the game file holds for a scene that has just been learnt."""

    settings: Settings
    kept: list[str]  # the settings that the user had set, and that differ from what was measured
    notes: list[str]


def save_lesson(path: Path, scene: str, lesson: Lesson) -> Saved:
    """Merge a lesson into the file as it is now. Nothing is written unless the result can be read again."""

    def merged(root: JsonNode) -> Document:
        fields = game_fields(root)
        read_rules(fields.get("roles"))
        read_record(fields)
        document = merge_lesson(root.value, scene, lesson)
        read_rules(JsonNode(document, root.file).members().get("roles"))
        _settings_in(document, path)
        return document

    document = update_file(path, merged)
    present = document.get("player") or {}
    record = read_record(JsonNode(document, str(path)).members())
    kept = [name for name, value in lesson.player.items() if present.get(name, value) != value]

    notes = []
    for name, value in lesson.player.items():
        if name not in present:
            notes.append(f"You deleted {name}, so it is left out. The game's is {json.dumps(value)}.")
    for rule in rules_left_out(document, scene):
        notes.append(f"You changed or deleted this rule, so it is left out: {json.dumps(rule, ensure_ascii=False)}")
    notes += _notes_on_other_scenes(lesson, present, record)
    return Saved(_settings_in(document, path), kept, notes)


def _settings_in(document: Document, path: Path) -> Settings:
    """Return the file's character. The settings of moves are passed over, since `learn` loads no moves."""
    present = document.get("player") or {}
    built_in = {name: value for name, value in present.items() if name in NAMES}
    return read_settings(JsonNode({**document, "player": built_in}, str(path)).members(), Settings())


def _notes_on_other_scenes(lesson: Lesson, present: Document, record: Record) -> list[str]:
    """Name the scenes that were learnt with another character, since theirs may be out of date."""
    learnt_names = [name for name in lesson.player if is_learnt(name, present, record.player)]
    differing = []
    names: dict[str, None] = {}
    for scene, other in record.scenes.items():
        changed = [
            name
            for name in learnt_names
            if name in other.player and _differ(lesson.player[name], other.player[name])
        ]
        if changed and scene != UNKNOWN_SCENE:
            differing.append(scene)
            names.update(dict.fromkeys(changed))
    if not differing:
        return []
    return [
        f"Other values of {', '.join(names)} stay in force for {', '.join(differing)}. "
        "If the player has changed there too, learn again there."
    ]


def _differ(first: object, second: object) -> bool:
    if isinstance(first, int | float) and isinstance(second, int | float):
        return abs(first - second) > _NOTICEABLE * max(abs(first), abs(second))
    return first != second
