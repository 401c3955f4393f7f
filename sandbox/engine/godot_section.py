"""Reads the `godot` section of a game file."""

from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.learning_record import is_learnt, read_record
from sandbox.level.game import ACTIONS, GameFile


def player_given(game: GameFile) -> str:
    """Return the node path in `godot.player`, or "" if there is none."""
    node = _member(game, "player")
    return node.text() if node else ""


def player_named(game: GameFile, scene: str) -> str:
    """Return the node path that the game file gives for the player of a scene, or "" if it gives none.

    The player that `learn` found in this scene holds until the user gives another path in `godot.player`.
    """
    given = player_given(game)
    lesson = read_record(game.fields).scenes.get(scene)
    if lesson and given in ("", lesson.asked):
        return lesson.node
    return given


def unused_player_note(game: GameFile, scene: str, chosen: str) -> str:
    """Return a sentence if `godot.player` names another body than the one that was chosen, or else ""."""
    given = player_given(game)
    if given in ("", chosen):
        return ""
    return f"godot.player names {given!r}, which is no player in {scene}, so {chosen!r} is used."


def actions_given(game: GameFile) -> dict[str, str]:
    """Return the actions in `godot.actions` that the user wrote or changed."""
    present = _actions_present(game)
    written = read_record(game.fields).actions
    return {name: action for name, action in present.items() if not is_learnt(name, present, written)}


def actions_named(game: GameFile, scene: str) -> dict[str, str]:
    """Return the input actions for a scene. The user's come first, and then those that this scene taught."""
    actions = _actions_present(game)
    if lesson := read_record(game.fields).scenes.get(scene):
        actions.update(lesson.actions)
    return actions | actions_given(game)


def _actions_present(game: GameFile) -> dict[str, str]:
    node = _member(game, "actions")
    if node is None:
        return {}
    return {name: action.text() for name, action in node.fields(ACTIONS).items()}


def _member(game: GameFile, key: str) -> JsonNode | None:
    if "godot" not in game.fields:
        return None
    section: JsonNode = game.fields["godot"]
    return section.members().get(key)
