"""What can still be had from every situation that the player can get into, by any order of play and by dying."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import is_met
from sandbox.analysis.reach.logic.situations import Rules, Situation
from sandbox.analysis.reach.logic.transitions import Transitions
from sandbox.analysis.reach.search.graph import Node

_EVERYTHING = -1  # All bits are set. An unexplored state is taken to reach every marker, so it raises no alarm.


@dataclass(eq=False)
class _State:
    """A situation, which stands for all those that the player can go back and forth between."""

    situation: Situation  # the one that was found first, and so has the fewest stops
    before_timer: Collection[Node]  # that were in reach before its timed flags came on
    onward: list["_State"] = field(default_factory=list)
    entries: list[Situation] = field(default_factory=list)  # the exact situation in which each of those is entered
    markers: int = _EVERYTHING  # a bit for each that can still be had


class Loss(NamedTuple):
    """A step after which some markers can no longer be had."""

    situation: Situation  # just after the step
    lost: frozenset[Node]
    left: frozenset[Node]  # the markers that can still be had


class Outlook(Transitions):
    """The graph of situations, with the markers that can still be had from each.

    A link that failed in a route still counts, so that it makes no false alarm.
    """

    def __init__(self, rules: Rules, markers: Collection[Node], every_order: bool) -> None:
        hopeful_rules = replace(rules, graph=rules.graph.with_doubted())
        super().__init__(hopeful_rules, banned=(), may_die=True, every_order=every_order)
        self.ran_out = False  # Some situations were not followed.
        self._markers = frozenset(markers)
        self._states: dict[object, _State] = {}

    @staticmethod
    def of_level(rules: Rules, markers: Collection[Node], root: Situation) -> "Outlook":
        """Return the outlook from the start of a level, by every order of its switches if they are few enough."""
        if rules.choice_count() <= config.FEW_SWITCHES_TO_JUDGE:
            outlook = Outlook(rules, markers, every_order=True)
            outlook.obtainable(root)
            if not outlook.ran_out:
                return outlook
        outlook = Outlook(rules, markers, every_order=False)
        outlook.obtainable(root)
        return outlook

    # Questions

    def obtainable(self, situation: Situation) -> frozenset[Node]:
        """Return the markers that can still be had from a situation."""
        return self._markers_in(self._followed(situation).markers)

    def situations_after(self, situation: Situation) -> list[Situation]:
        """Return a situation, and all that can follow from it."""
        return [state.situation for state in self._states_after(situation)]

    def losses(self, root: Situation) -> Iterator[Loss]:
        """Yield each step at which a marker is lost, on any way from a situation. The earliest come first."""
        for state in self._states_after(root):
            for after, entry in zip(state.onward, state.entries):
                lost = state.markers & ~after.markers
                if lost and state.markers != _EVERYTHING:
                    yield Loss(entry, self._markers_in(lost), self._markers_in(after.markers))

    def costly_deaths(self, root: Situation) -> Iterator[Situation]:
        """Yield the situations in which a death would lose a marker, though no way to die is known there."""
        for state in self._states_after(root):
            situation = state.situation
            if situation.timed or state.markers == _EVERYTHING or self.after_dying(situation):
                continue
            if state.markers & ~self._followed(self.respawned(situation)).markers:
                yield situation

    def _markers_in(self, bits: int) -> frozenset[Node]:
        return frozenset(marker for marker in self._markers if bits >> marker.number & 1)

    def _states_after(self, situation: Situation) -> list[_State]:
        states = [self._followed(situation)]
        seen = set(states)
        for state in states:  # The list grows as it is read.
            for after in state.onward:
                if after not in seen:
                    seen.add(after)
                    states.append(after)
        return states

    # Building the graph

    def _followed(self, root: Situation) -> _State:
        """Return the state of a situation, once all that follows from it has been added to the graph."""
        identity = self.identity(root)
        if identity in self._states:
            return self._states[identity]
        first = _State(root, before_timer=())
        self._states[identity] = first
        waiting = deque([first])
        followed: list[_State] = []
        while waiting and len(followed) < config.MOST_JUDGED:
            state = waiting.popleft()
            followed.append(state)
            waiting.extend(self._link_onward(state))
        if waiting:
            self.ran_out = True
        self._spread_markers(followed)
        return first

    def _link_onward(self, state: _State) -> list[_State]:
        """Link a state to those that are one step further on, and return the ones that are new."""
        situation = state.situation
        before_timer = state.before_timer if situation.timed else self.reached(situation)
        new_states = []
        for after in self._steps_from(situation, state.before_timer):
            identity = self.identity(after)
            if identity not in self._states:
                self._states[identity] = _State(after, before_timer)
                new_states.append(self._states[identity])
            state.onward.append(self._states[identity])
            state.entries.append(after)
        return new_states

    def _steps_from(self, situation: Situation, before_timer: Collection[Node]) -> Iterator[Situation]:
        successors = self.successors(situation, before_timer)
        yield from successors
        if len(successors) == 1 and self.is_safe_to_take_at_once(situation, successors[0]):
            return
        for after in successors:
            yield from self._after_stepping_off(after)
        if situation.timed:
            return
        yield from self._after_one_way_moves(situation)
        after_death = self.after_dying(situation)
        if after_death:
            yield after_death

    def _after_stepping_off(self, carried: Situation) -> Iterator[Situation]:
        """Yield the situations of a player who steps off the ground that a switch is about to take away."""
        *earlier, stop = carried.stops
        if not stop.switch or stop.dies or carried.node == stop.node:
            return
        for link in self.rules.graph.links[stop.node].values():
            beside = link.target
            if not link.way and beside.kind == "ground" and is_met(self.rules.need_of(beside), carried.flags):
                yield carried._replace(node=beside, stops=(*earlier, stop._replace(steps_off_to=beside)))

    def _after_one_way_moves(self, situation: Situation) -> Iterator[Situation]:
        """Yield a situation for the first ground on each way that does not lead back."""
        neighbourhood = self.neighbourhood(situation)
        for node, arrival in self.reached(situation).items():
            if node.kind != "ground" or node in neighbourhood or not arrival.link:
                continue
            source = arrival.link.source
            if source in neighbourhood or source.kind != "ground":
                yield self.after_going(situation, node)

    def _spread_markers(self, states: list[_State]) -> None:
        """Give each of these states the markers that it reaches, and those of all the states after it."""
        earlier: dict[_State, list[_State]] = {state: [] for state in states}
        for state in states:
            in_reach = self._markers.intersection(self.reached(state.situation))
            state.markers = sum(1 << marker.number for marker in in_reach)
            for after in state.onward:
                if after in earlier:
                    earlier[after].append(state)
        waiting = list(states)
        while waiting:
            state = waiting.pop()
            markers = state.markers
            for after in state.onward:
                markers |= after.markers
            if markers != state.markers:
                state.markers = markers
                waiting += earlier[state]
