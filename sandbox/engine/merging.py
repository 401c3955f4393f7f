"""Merges what one scene taught into a game file's document. It reads no file and needs no Godot.

`learn` may change only what is still exactly as it wrote it. The record under `godot.learned` says what that is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.learning_record import (
    UNKNOWN_SCENE,
    Lesson,
    Record,
    Rule,
    is_learnt,
    read_record,
    write_record,
)
from sandbox.level.game import PATTERNS

Document = dict[str, Any]


@dataclass(frozen=True)
class _Values:
    """The settings or the actions of a file, and those among them that `learn` wrote."""

    present: dict[str, Any]
    written: dict[str, Any]


@dataclass(frozen=True)
class _Rules:
    """The rules of a file, those among them that `learn` wrote, and the patterns that it must leave alone."""

    present: list[Rule]
    written: list[Rule]
    declined: list[Rule]


def merge_lesson(document: Document, scene: str, lesson: Lesson) -> Document:
    """Return a valid game file's document with this lesson in place of the scene's last one.

    What other scenes taught stays, and so does all that the user wrote, changed, reordered or deleted.
    """
    record = read_record(JsonNode(document, "the game file").members())
    section = document.get("godot") or {}
    earlier = record.scenes.values()
    scenes = {**record.scenes, scene: lesson}

    settings = _merge_values(
        document.get("player") or {}, record.player, [old.player for old in earlier], lesson.player
    )
    actions = _merge_values(
        section.get("actions") or {}, record.actions, [old.actions for old in earlier], lesson.actions
    )
    rules = _merge_rules(document.get("roles") or [], record, scenes)
    new_record = Record(actions.written, settings.written, rules.written, rules.declined, scenes)

    section = _with_member(section, "actions", actions.present)
    section["learned"] = write_record(new_record, section.get("learned") or {})
    merged = _with_member(document, "player", settings.present)
    merged = _with_member(merged, "roles", rules.present)
    merged["godot"] = section
    return merged


def rules_left_out(document: Document, scene: str) -> list[Rule]:
    """Return the rules that a scene taught and that the user's edits keep out of a merged document."""
    record = read_record(JsonNode(document, "the game file").members())
    present = document.get("roles") or []
    taught = record.scenes[scene].roles
    return [rule for rule in taught if rule not in present and _for_scene(rule, scene) not in present]


def _with_member(parent: Document, key: str, value: object) -> Document:
    """Return a copy with the member set. An empty value is not added, since the user may have deleted it."""
    if not value and not parent.get(key):
        return dict(parent)
    return {**parent, key: value}


def _merge_values(
    present: Mapping[str, Any],
    written: Mapping[str, Any],
    taught_before: Sequence[Mapping[str, Any]],
    taught: Mapping[str, Any],
) -> _Values:
    """Update the values that `learn` wrote, and add those that it has never offered."""
    now_written = {name: value for name, value in written.items() if is_learnt(name, present, written)}
    for name, value in taught.items():
        is_new = name not in present and not any(name in values for values in taught_before)
        if is_new or name in now_written:
            now_written[name] = value
    return _Values({**present, **now_written}, now_written)


def _merge_rules(present: Sequence[Rule], record: Record, scenes: Mapping[str, Lesson]) -> _Rules:
    """Update, remove and add the rules that are `learn`'s. No rule that stays is moved."""
    declined = _declined_patterns(present, record, scenes)
    written = [rule for rule in record.roles if rule in present and _pattern(rule) not in declined]
    wanted = _wanted_rules(scenes, written, declined)

    rules = []
    now_written = []
    for rule in present:
        if rule not in written:
            rules.append(rule)
        elif successor := _rule_with(_pattern(rule), wanted):
            rules.append(successor)
            now_written.append(successor)
    for rule in wanted:
        is_declined = _pattern(rule) in declined or _shared_pattern(rule) in declined
        if rule not in now_written and not is_declined:
            rules.insert(_place_for(rule, rules, now_written), rule)
            now_written.append(rule)
    return _Rules(rules, [rule for rule in rules if rule in now_written], declined)


def _declined_patterns(present: Sequence[Rule], record: Record, scenes: Mapping[str, Lesson]) -> list[Rule]:
    """Return the patterns that the user has decided on, now or before.

    A pattern is compared, and not a whole rule, so that a deleted launch does not return with a new velocity.
    """
    taught = []
    for scene, lesson in scenes.items():
        for rule in lesson.roles:
            taught.append(_pattern(rule))
            taught.append(_pattern(_for_scene(rule, scene)))
    deleted = [rule for rule in record.roles if rule not in present]
    overriding = [rule for rule in present if rule not in record.roles and _pattern(rule) in taught]
    declined = list(record.declined)
    for rule in deleted + overriding:
        if _pattern(rule) not in declined:
            declined.append(_pattern(rule))
    return declined


def _wanted_rules(scenes: Mapping[str, Lesson], written: Sequence[Rule], declined: Sequence[Rule]) -> list[Rule]:
    """Return rules that give every scene what it taught.

    A rule for a kind of thing is shared by all scenes. It is kept to one scene if it names a node's path, which
    another scene may use for something else, or if the shared rule says otherwise.
    """
    shareable = []
    for scene, lesson in scenes.items():
        for rule in lesson.roles:
            is_portable = "keys" not in rule or scene == UNKNOWN_SCENE
            if is_portable and _pattern(rule) not in declined:
                shareable.append(rule)
    shared = [rule for rule in written if rule in shareable]
    for rule in shareable:
        if not _rule_with(_pattern(rule), shared):
            shared.append(rule)

    wanted = list(shared)
    for scene, lesson in scenes.items():
        for rule in lesson.roles:
            narrowed = _for_scene(rule, scene)
            is_needed = rule not in shared or _rule_with(_pattern(narrowed), written)
            if is_needed and scene != UNKNOWN_SCENE and not _rule_with(_pattern(narrowed), wanted):
                wanted.append(narrowed)
    return wanted


def _place_for(rule: Rule, rules: Sequence[Rule], written: Sequence[Rule]) -> int:
    """Return the index for a new rule. The first rule that applies wins, so it goes after the user's.

    A rule for one scene goes ahead of the shared rules that would hide it.
    """
    if "scene" not in rule:
        return len(rules)
    place = len(rules)
    for index in reversed(range(len(rules))):
        if rules[index] not in written:
            break
        if "scene" not in rules[index]:
            place = index
    if twin := _rule_with(_shared_pattern(rule), rules):
        return min(place, rules.index(twin))
    return place


def _for_scene(rule: Rule, scene: str) -> Rule:
    return {"scene": scene, **rule}


def _pattern(rule: Rule) -> Rule:
    """Return the members of a rule that say what it applies to."""
    return {key: rule[key] for key in ("scene", *PATTERNS, "keys") if rule.get(key) is not None}


def _shared_pattern(rule: Rule) -> Rule:
    """Return the pattern that a rule would have if it held for every scene."""
    return {key: value for key, value in _pattern(rule).items() if key != "scene"}


def _rule_with(pattern: Rule, rules: Sequence[Rule]) -> Rule | None:
    return next((rule for rule in rules if _pattern(rule) == pattern), None)
