"""Reads the `godot` section of a game file."""

from sandbox.level.game import Game


def player_named(game: Game, scene: str) -> str:
    """Return the node path that the game file gives for the player of a scene, or "" if it gives none."""
    node = game.fields["godot"].members().get("player") if "godot" in game.fields else None
    return node.text() if node else ""
