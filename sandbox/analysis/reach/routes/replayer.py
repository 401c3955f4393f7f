"""The bare controls of a route, and a character that plays them again as proof."""

from collections.abc import Iterable

from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState


def controls_of(end: RouteState) -> list[Controls]:
    """Return the controls of each tick of a route, from the spawn to this end."""
    return [controls for state in end.history() for controls in state.controls]


class Replayer:
    """A second character, which sees nothing but controls. It plays what routes share only once.

    It notes when each target that is `watched` is first touched.
    """

    def __init__(self, search: Search, watched: Iterable[Node] = ()) -> None:
        self._character = search.sim.character("replay", search.sim.spawn)
        self._start = search.origins[SPAWN]
        self._watched = {node: search.targets[node.number] for node in watched}
        self._snapshots: dict[RouteState, CharacterState] = {}
        self._touches: dict[RouteState, dict[Node, int]] = {}  # the first in the controls of each state

    def state_after(self, end: RouteState, ticks: int) -> Character | None:
        """Return the character after these ticks of a route. The next call moves it again.

        Return None if it has died where the route did not mean it to.
        """
        character = self._character
        history = end.history()
        meant_to_die = {state.before for state in history if state.is_new_life}
        saved = (index for index, state in enumerate(history) if state in self._snapshots and state.tick <= ticks)
        last_saved = max(saved, default=0)
        character.restore(self._snapshots.get(history[last_saved], self._start))
        for state in history[last_saved + 1 :]:
            first_tick = state.tick - len(state.controls)
            ticks_left = max(0, ticks - first_tick)
            for tick, controls in enumerate(state.controls[:ticks_left], first_tick + 1):
                character.tick(controls)
                if character.respawned and not (state in meant_to_die and tick == state.tick):
                    return None
                self._note_touches(state, tick)
            if state.tick <= ticks and not state.died:
                self._snapshots[state] = character.save()
        return character

    def _note_touches(self, state: RouteState, tick: int) -> None:
        for node, target in self._watched.items():
            if target.gap_from(self._character) <= 0:
                self._touches.setdefault(state, {}).setdefault(node, tick)

    def first_touches(self, end: RouteState) -> dict[Node, int]:
        """Return the watched targets that a route touches, each with the ticks from the spawn to that touch."""
        self.state_after(end, end.tick)
        ticks: dict[Node, int] = {}
        for state in reversed(end.history()):
            ticks.update(self._touches.get(state, {}))
        return ticks
