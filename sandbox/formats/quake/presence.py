"""Decides which entities are in the game: a new single-player one at normal skill, or else a deathmatch."""

from collections.abc import Sequence

from sandbox.formats.quake.keys import class_of, has_flag, is_world, number_of
from sandbox.formats.quake.spawn_flags import Mode
from sandbox.formats.quake.syntax import Entity


class Presence:
    """Chooses the mode that a map is read in, and tells what that mode leaves out."""

    def __init__(self, entities: Sequence[Entity], game: int) -> None:
        self._game = game
        self.is_deathmatch = _is_for_deathmatch_only(entities)

    def is_absent(self, entity: Entity) -> bool:
        """Tell whether the game removes an entity as the map starts."""
        kind = class_of(entity)
        if is_world(entity):
            return False
        if kind == "func_episodegate" or (self._game == 3 and self._is_for_other_modes(entity)):
            return True
        if self.is_deathmatch:
            return self._is_removed_in_deathmatch(entity)
        if kind in ("info_player_deathmatch", "info_player_coop", "info_player_start2"):
            return True
        return self._game < 3 and has_flag(entity, Mode.NOT_ON_NORMAL)

    def _is_for_other_modes(self, entity: Entity) -> bool:
        """Tell whether Quake 3 leaves an entity out of a free-for-all, or out of a single-player game."""
        mode = "ffa" if self.is_deathmatch else "single"
        if mode not in entity.properties.get("gametype", mode):
            return True
        if not self.is_deathmatch and number_of(entity, "notsingle"):
            return True
        return bool(number_of(entity, "notfree") or number_of(entity, "notq3a"))

    def _is_removed_in_deathmatch(self, entity: Entity) -> bool:
        kind = class_of(entity)
        if self._game == 3:
            return False
        if self._game == 2 and kind in ("func_explosive", "misc_explobox"):
            return True
        return has_flag(entity, Mode.NOT_IN_DEATHMATCH) or kind.startswith("monster_")


def _is_for_deathmatch_only(entities: Sequence[Entity]) -> bool:
    """Tell whether a map has deathmatch starts, and lacks either a player start or anything to do alone."""
    classes = {class_of(entity) for entity in entities if not has_flag(entity, Mode.NOT_ON_NORMAL)}
    if "info_player_deathmatch" not in classes:
        return False
    # An exit to another deathmatch map is no sign of a single-player game.
    exits = {class_of(entity) for entity in entities if "dm" not in entity.properties.get("map", "dm").lower()}
    has_goal = bool(exits & classes) or any(kind.startswith("monster_") for kind in classes)
    return not (has_goal and "info_player_start" in classes)
