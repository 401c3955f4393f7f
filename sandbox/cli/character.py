"""Names the character that a command's report is about."""

from dataclasses import asdict
from typing import Any

from sandbox.level.character_note import character_note
from sandbox.level.model import Level


def character_line(level: Level) -> str:
    """Return the line of a report that describes the level's character."""
    return f"Character: {character_note(level, level.settings).description}"


def character_json(level: Level) -> dict[str, Any]:
    """Return the `character` of a JSON report."""
    return asdict(character_note(level, level.settings))
