"""The bare controls of a route, and a character that plays them again as proof."""

from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState


def controls_of(end: RouteState) -> list[Controls]:
    """Return the controls of each tick of a route, from the spawn to this end."""
    return [controls for state in end.history() for controls in state.controls]


class Replayer:
    """A second character, which sees nothing but controls. It plays what routes share only once."""

    def __init__(self, search: Search) -> None:
        self._character = search.sim.character("replay", search.sim.spawn)
        self._start = search.origins[SPAWN]
        self._snapshots: dict[RouteState, CharacterState] = {}

    def state_after(self, end: RouteState, ticks: int) -> Character | None:
        """Return the character after these ticks of a route, or None if it died. The next call moves it again."""
        character = self._character
        history = end.history()
        saved = (index for index, state in enumerate(history) if state in self._snapshots and state.tick <= ticks)
        last_saved = max(saved, default=0)
        character.restore(self._snapshots.get(history[last_saved], self._start))
        for state in history[last_saved + 1 :]:
            first_tick = state.tick - len(state.controls)
            ticks_left = max(0, ticks - first_tick)
            for controls in state.controls[:ticks_left]:
                character.tick(controls)
                if character.respawned:
                    return None
            if state.tick <= ticks:
                self._snapshots[state] = character.save()
        return character
