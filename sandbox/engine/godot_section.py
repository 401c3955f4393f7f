"""Reads the `godot` section of a game file."""

from dataclasses import dataclass

from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.learning_record import is_learnt, read_record
from sandbox.level.game import ACTIONS, GameFile, RoleRule

_MOST_ACTIONS = 1000


@dataclass(frozen=True)
class Boot:
    """How to start a level that cannot start by itself."""

    scene: str
    node: str = "."
    method: str = ""  # of that node, which is called with the level's path
    property: str = ""  # of the scene's root, which is set to the level before the scene is ready


def boot_given(game: GameFile) -> Boot | None:
    """Return what `godot.start` says, or None if there is none."""
    node = _member(game, "start")
    if node is None:
        return None
    fields = node.fields(("scene", "node", "method", "property"), ("scene",))
    if ("method" in fields) == ("property" in fields):
        node.fail('needs either a "method" or a "property"')
    texts = {name: value.text() for name, value in fields.items()}
    return Boot(**texts | {"scene": "res://" + texts["scene"].removeprefix("res://")})


def state_given(game: GameFile) -> str:
    """Return what `godot.state` names as holding the player's state, or "" if there is none."""
    node = _member(game, "state")
    return node.text() if node else ""


def ignored_actions(game: GameFile) -> list[str]:
    """Return the actions in `godot.ignore_actions`, which are never pressed."""
    node = _member(game, "ignore_actions")
    return [action.text() for action in node.items(_MOST_ACTIONS)] if node else []


def level_patterns(game: GameFile) -> list[JsonNode]:
    """Return the globs in `godot.levels`, each with its place in the file."""
    node = _member(game, "levels")
    return list(node.items(_MOST_ACTIONS, least=1)) if node else []


def users_rules(game: GameFile) -> list[RoleRule]:
    """Return the rules that the user wrote or changed. Those that `learn` wrote are only an earlier experiment."""
    return [rule for rule in game.rules if not rule.is_learnt]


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
