"""The bare controls of a route, and a character that plays them again as proof."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sandbox.analysis.reach.routes.playing import Start
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.analysis.reach.targets import Target
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation


def controls_of(end: RouteState) -> list[Controls]:
    """Return the controls of each tick of a route, from the spawn to this end."""
    return [controls for state in end.history() for controls in state.controls]


class _Stretch(NamedTuple):
    """The controls between two states of a route, to be played from a start."""

    start: Start
    controls: Sequence[Controls]
    watched: Mapping[Node, Target]


class _Replay(NamedTuple):
    """What came of a stretch. Its ticks are counted from the spawn."""

    end: CharacterState
    touches: dict[Node, int]  # the first of each watched target
    death_tick: int | None = None  # The stretch is played no further.


def _replay(sim: Simulation, stretch: _Stretch) -> _Replay:
    character = stretch.start.character(sim)
    touches: dict[Node, int] = {}
    for tick, controls in enumerate(stretch.controls, stretch.start.tick + 1):
        character.tick(controls)
        if character.respawned:
            return _Replay(character.save(), touches, death_tick=tick)
        for node, target in stretch.watched.items():
            if node not in touches and target.gap_from(character) <= 0:
                touches[node] = tick
    return _Replay(character.save(), touches)


class Replayer:
    """A second player, which sees nothing but controls. It plays what routes share only once.

    It notes when each target that is `watched` is first touched.
    """

    def __init__(self, search: Search, watched: Iterable[Node] = ()) -> None:
        self._search = search
        self._watched = {node: search.targets[node.number] for node in watched}
        self._replays: dict[RouteState, _Replay] = {}

    def replay(self, ends: Iterable[RouteState]) -> None:
        """Play some routes again, with their stretches shared among the workers.

        Each stretch is played from the state that the route has for its start. That counts only if the replay of
        the stretch before has ended in the very same state. Otherwise it is played on from where that did end.
        """
        histories = (state for end in ends for state in end.history() if state not in self._replays)
        states = list(dict.fromkeys(histories))
        stretches = [self._stretch_to(state, (state.before or state).state) for state in states]
        for state, stretch, replay in zip(states, stretches, self._search.workers.map(_replay, stretches)):
            self._search.heartbeat()
            true_start = self._state_before(state)
            if true_start == stretch.start.state:
                self._replays[state] = replay
            else:
                self._replays[state] = _replay(self._search.sim, self._stretch_to(state, true_start))

    def _stretch_to(self, state: RouteState, start: CharacterState) -> _Stretch:
        return _Stretch(Start(start, state.first_tick), state.controls, self._watched)

    def _state_before(self, state: RouteState) -> CharacterState:
        """Return the state in which the replay comes to the first control of a route's state."""
        return self._replays[state.before].end if state.before else self._search.origins[SPAWN]

    def _replays_until_accident(self, end: RouteState) -> Iterable[tuple[RouteState, _Replay]]:
        """Yield the states of a route with their replays, as far as one that has a death which was not meant."""
        self.replay([end])
        history = end.history()
        meant_to_die = {state.before for state in history if state.is_new_life}
        for state in history:
            replay = self._replays[state]
            if state in meant_to_die and replay.death_tick == state.tick:
                replay = replay._replace(death_tick=None)
            yield state, replay
            if replay.death_tick is not None:
                return

    def state_after(self, end: RouteState, ticks: int) -> Character | None:
        """Return a character that has played so many ticks of a route, or None if it has died by accident."""
        sim = self._search.sim
        for state, replay in self._replays_until_accident(end):
            if replay.death_tick is not None and replay.death_tick <= ticks:
                return None
            if state.tick == ticks:
                return Start(replay.end, ticks).character(sim)
            if state.tick > ticks:
                character = Start(self._state_before(state), state.first_tick).character(sim)
                for controls in state.controls[: ticks - state.first_tick]:
                    character.tick(controls)
                return character
        raise ValueError(f"the route has fewer than {ticks} ticks")

    def first_touches(self, end: RouteState) -> dict[Node, int]:
        """Return the watched targets that a route touches, each with the ticks from the spawn to that touch."""
        ticks: dict[Node, int] = {}
        for _, replay in self._replays_until_accident(end):
            ticks = replay.touches | ticks
        return ticks
