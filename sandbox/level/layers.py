"""The layers that a level's character is made of, so that a save can leave each value where it came from.

Later layers win: the format's conventions, the game file, the level or its sidecar, and the command line.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sandbox.errors import InputError
from sandbox.geometry.vec import clamp
from sandbox.presets import with_preset
from sandbox.settings import NAMES, SETTINGS, Settings

_CAPSULE = ("radius", "height", "step_height")  # settings that are valid only together


@dataclass(frozen=True, slots=True)
class Layer:
    """What one file says: its `character`, and the values under its `player`, those of moves included."""

    character: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""  # of those values, for messages

    def adjust(self, settings: Settings) -> Settings:
        own = {
            name: value for name, value in self.values.items() if name in NAMES and name not in settings.declared
        }
        custom = dict(settings.custom) | {name: value for name, value in self.values.items() if name not in own}
        try:
            return settings.changed({**own, "custom": tuple(sorted(custom.items()))}) if self.values else settings
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def changed_values(new: Settings, old: Settings) -> dict[str, Any]:
    """As a layer holds them."""
    values = {name: value for name, value in new.differences(old).items() if name in NAMES}
    return values | {name: value for name, value in new.custom if (name, value) not in old.custom}


@dataclass(frozen=True)
class Layers:
    conventions: Settings = field(default_factory=Settings)
    game: Layer = field(default_factory=Layer)
    own: Layer = field(default_factory=Layer)
    gravity: float = 1.0  # the level's own, as a share of its game's

    def resolve(self, character: str | None = None) -> Settings:
        """A preset takes the place of any that an earlier layer names. `character` is the command line's."""
        chosen = character or self.own.character
        settings = self.game.adjust(with_preset(self.conventions, chosen or self.game.character or "classic"))
        return self.own.adjust(self._weighed(with_preset(settings, chosen) if chosen else settings))

    def _weighed(self, settings: Settings) -> Settings:
        """A jump leaves the ground as fast as ever, so under less gravity it goes higher."""
        share, values = self.gravity, {}
        for name, factor in (("gravity", share), ("fall_gravity", share), ("jump_height", 1 / share)):
            if share != 1 and (value := getattr(settings, name)):
                values[name] = clamp(value * factor, SETTINGS[name].least, SETTINGS[name].most)
        return settings.changed(values) if values else settings

    def preset(self, character: str) -> Settings:
        """What a level gets that names this preset and adjusts nothing."""
        return replace(self, own=Layer(character)).resolve()

    def own_for(self, settings: Settings) -> Layer:
        """The level's own layer, changed no more than it takes to give these settings."""
        own = self.own
        if settings.character != (own.character or self.game.character or "classic"):
            kept = {name: value for name, value in own.values.items() if settings.value(name) == value}
            own = Layer(settings.character, kept)
        below = replace(self, own=Layer(own.character)).resolve()
        names = {**own.values, **changed_values(settings, below)}
        present = {*NAMES, *dict(settings.custom)}
        return Layer(own.character, {name: settings.value(name) for name in names if name in present})


def with_changes(settings: Settings, old: Settings, new: Settings) -> Settings:
    """These settings, with what a user changed in going from `old` to `new`. Choosing a preset changes them all."""
    if new.character != old.character:
        return new
    values = changed_values(new, old)
    try:
        return Layer(None, values).adjust(settings)
    except InputError:
        return Layer(None, values | {name: getattr(new, name) for name in _CAPSULE}).adjust(settings)
