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
        """Return the settings with this layer's values. Raises InputError, which names the layer's place."""
        if not self.values:
            return settings
        built_in = {}
        custom = dict(settings.custom)
        for name, value in self.values.items():
            if name in NAMES:
                built_in[name] = value
            else:
                custom[name] = value
        try:
            return settings.changed({**built_in, "custom": tuple(sorted(custom.items()))})
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def changed_values(new: Settings, old: Settings) -> dict[str, Any]:
    """Return the values in which new settings differ from old ones, as a layer holds them."""
    values = {name: value for name, value in new.differences(old).items() if name in NAMES}
    return values | {name: value for name, value in new.custom if (name, value) not in old.custom}


@dataclass(frozen=True)
class Layers:
    """The layers of one level. `level` is that of the level's file or of its sidecar."""

    conventions: Settings = field(default_factory=Settings)
    game: Layer = field(default_factory=Layer)
    level: Layer = field(default_factory=Layer)
    gravity: float = 1.0  # the level's own, as a share of its game's

    def resolve(self, character: str | None = None) -> Settings:
        """Return the settings that the layers give, with the command line's `character` if it names one.

        A preset takes the place of any that an earlier layer names.
        """
        chosen = character or self.level.character
        settings = with_preset(self.conventions, chosen or self.game.character or "classic")
        settings = self.game.adjust(settings)
        if chosen:
            settings = with_preset(settings, chosen)
        return self.level.adjust(self._under_gravity(settings))

    def _under_gravity(self, settings: Settings) -> Settings:
        """Apply the level's gravity. A jump leaves the ground as fast as ever, so under less it goes higher."""
        if self.gravity == 1:
            return settings
        factors = {"gravity": self.gravity, "fall_gravity": self.gravity, "jump_height": 1 / self.gravity}
        values = {}
        for name, factor in factors.items():
            value = getattr(settings, name)
            if value:
                values[name] = clamp(value * factor, SETTINGS[name].least, SETTINGS[name].most)
        return settings.changed(values)

    def preset(self, character: str) -> Settings:
        """Return the settings of a level that names this preset and adjusts nothing."""
        return replace(self, level=Layer(character)).resolve()

    def own_for(self, settings: Settings) -> Layer:
        """Return the level's own layer, changed no more than it takes to give these settings."""
        layer = self.level
        if settings.character != (layer.character or self.game.character or "classic"):
            kept = {name: value for name, value in layer.values.items() if settings.value(name) == value}
            layer = Layer(settings.character, kept)
        below = replace(self, level=Layer(layer.character)).resolve()
        names = {**layer.values, **changed_values(settings, below)}
        present = {*NAMES, *dict(settings.custom)}
        return Layer(layer.character, {name: settings.value(name) for name in names if name in present})


def with_changes(settings: Settings, old: Settings, new: Settings) -> Settings:
    """Return the settings with what a user changed from `old` to `new`. Choosing a preset changes them all."""
    if new.character != old.character:
        return new
    values = changed_values(new, old)
    try:
        return Layer(None, values).adjust(settings)
    except InputError:
        return Layer(None, values | {name: getattr(new, name) for name in _CAPSULE}).adjust(settings)
