"""Says which character a result is about, and where that character came from."""

from dataclasses import dataclass, replace

from sandbox.errors import shortlist
from sandbox.level.layers import Layer, changed_values
from sandbox.level.model import Level
from sandbox.presets import with_preset
from sandbox.settings import Settings

_MOST_NAMED = 3  # changed settings that the sentence lists


@dataclass(frozen=True)
class CharacterNote:
    """The character that a level is checked with."""

    preset: str
    changed: tuple[str, ...]  # the settings that differ from the preset's
    is_learnt: bool  # `learn` fitted it to a Godot game's player
    is_guess: bool  # the level is from another program, and nothing says what that game's player is like
    description: str


def character_note(level: Level, settings: Settings) -> CharacterNote:
    """Describe the character that has these settings on this level."""
    layers = level.origin.stored.layers
    preset = with_preset(layers.conventions, settings.character)
    changed = tuple(changed_values(settings, preset))
    godot_section = level.origin.game.fields.get("godot")
    has_learnt = godot_section is not None and "learned" in godot_section.members()
    is_learnt = has_learnt and settings.character == (layers.game.character or "classic")
    is_default = not changed and settings.character == layers.conventions.character
    is_chosen = bool(layers.game.character or layers.level.character)
    is_guess = level.imported and is_default and not is_chosen

    if is_learnt:
        words = "Ledgelab's fit to the game's player, from `learn`"
        words += _changes(tuple(changed_values(settings, replace(layers, level=Layer()).resolve())))
    elif is_default and not is_chosen:
        words = f"Ledgelab's default, {settings.character}"
    else:
        words = f"Ledgelab's {settings.character} preset{_changes(changed)}"
    words += f". It runs at {settings.run_speed:.3g} m/s, and {_ledge_skills(settings)}."
    if is_guess:
        words += " No game file describes your own player, who may do less or more."
    return CharacterNote(settings.character, changed, is_learnt, is_guess, words)


def _changes(names: tuple[str, ...]) -> str:
    """Return a clause that lists changed settings, or nothing if there are none."""
    if not names:
        return ""
    return f", with changes to {shortlist(names, _MOST_NAMED)}"


def _ledge_skills(settings: Settings) -> str:
    """Say what the character does with ledges, which is what most often sets it apart from a game's player."""
    if settings.can_grab and settings.can_mantle:
        return "grabs and mantles ledges"
    if settings.can_grab:
        return "grabs ledges"
    if settings.can_mantle:
        return "mantles ledges"
    return "does not grab ledges"
