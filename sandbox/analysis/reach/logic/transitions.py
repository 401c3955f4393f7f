"""The steps from one situation to the next. They run on the links that have been proved, and play nothing."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from sandbox.analysis.reach.logic.bundles import nearest_first
from sandbox.analysis.reach.logic.gates import FREE, SPENT, Need, is_met
from sandbox.analysis.reach.logic.situations import Bundle, Rules, Situation, Stop, Switch
from sandbox.analysis.reach.search.graph import Link, Node, Reached
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import Flags, Signal


class _Approach(NamedTuple):
    """A way to make a stop."""

    stop: Stop
    ease: float
    source: Node  # from which the last link leaves


class Transitions:
    """The ways in which a situation can change. It holds for the graph as it was when it was made.

    No switch that is `banned` is ever taken. Without `may_die`, deaths and checkpoints play no part. Without
    `every_order`, a switch that loses the player nothing is simply taken, so that independent switches make one
    chain of situations.
    """

    def __init__(self, rules: Rules, banned: Collection[Node], may_die: bool, every_order: bool) -> None:
        self.rules = rules
        self.banned = banned
        self.may_die = may_die
        self.every_order = every_order
        self._reached: dict[object, dict[Node, Reached]] = {}
        self._areas: dict[object, frozenset[Node]] = {}
        self._settled: dict[object, tuple[Flags, Flags]] = {}

    # Where the player can go while nothing changes

    def allows(self, situation: Situation) -> Callable[[Need], bool]:
        """Return a test of whether a need is met in a situation.

        The need of the player's own node is waived, because a player in a doorway that shuts can still step out.
        """
        flags = situation.flags
        node_need = self.rules.need_of(situation.node)
        waived = FREE if is_met(node_need, flags) else node_need
        key = (self.rules.gates.holding(flags), waived)
        if key not in self.rules.met:
            self.rules.met[key] = cache(lambda need: is_met(need - waived, flags))
        return self.rules.met[key]

    def reached(self, situation: Situation) -> dict[Node, Reached]:
        """Return the nodes that the player can get to from a situation while its flags stay as they are."""
        key = self._movement_key(situation)
        if key not in self._reached:
            too_far = {node for flag, node in self.rules.late if flag in situation.timed}
            self._reached[key] = self.rules.graph.reached_from(situation.node, self.allows(situation), too_far)
        return self._reached[key]

    def identity(self, situation: Situation) -> object:
        """Return a key that is equal for situations which the player can go back and forth between."""
        key = self._movement_key(situation)
        if key not in self._areas:
            self._areas[key] = frozenset(self.reached(situation))
        return situation.flags, situation.timed, situation.respawn, situation.saved, self._areas[key]

    def _movement_key(self, situation: Situation) -> object:
        return situation.node, self.rules.gates.holding(situation.flags), situation.timed

    def way_to(self, situation: Situation, node: Node) -> Iterator[Link]:
        """Yield the links of the easiest way from a situation to a node, in reverse order."""
        reached = self.reached(situation)
        link = reached[node].link
        while link:
            yield link
            link = reached[link.source].link

    def neighbourhood(self, situation: Situation) -> set[Node]:
        """Return the nodes that the player can go to from a situation, and come back from."""
        leading_back = self.rules.graph.leading_to([situation.node], self.allows(situation))
        return leading_back & self.reached(situation).keys()

    # Choosing the next stop

    def successors(self, situation: Situation, before_timer: Collection[Node]) -> list[Situation]:
        """Return the situations that are one switch or one wait further on.

        Under timed flags, only the nodes that were not in reach `before_timer` are of interest.
        """
        branches = []
        for after in self._after_each_switch(situation, before_timer):
            if self.is_safe_to_take_at_once(situation, after):
                return [after]
            branches.append(after)
        if situation.timed:
            new_ground = [
                node for node in self.reached(situation) if node not in before_timer and node.kind == "ground"
            ]
            for node in (situation.node, *new_ground):
                branches.append(self.after_going(situation, node))
        return branches

    def is_safe_to_take_at_once(self, before: Situation, after: Situation) -> bool:
        """Return whether a step is so harmless that no other need be tried in its place."""
        stop = after.stops[-1]
        if self.every_order or before.timed or after.timed or stop.dies or stop.switch in self._risky_switches:
            return False
        lost = self.reached(before).keys() - self.reached(after).keys()
        return all(self._is_expendable(node, after) for node in lost)

    @cached_property
    def _risky_switches(self) -> set[Node]:
        """The switches whose harm may show only later: they take, clear or save, or put another out of use."""
        switches = self.rules.switches
        barring_flags = set()
        for switch in switches.values():
            barring_flags.update(set(switch.exists.unless).difference(switch.signal.flags))
        risky = set()
        for node, switch in switches.items():
            signal = switch.signal
            if signal.takes or signal.clears or not barring_flags.isdisjoint(signal.flags):
                risky.add(node)
            if switch.respawn and self.may_die:
                risky.add(node)
        return risky

    def _is_expendable(self, node: Node, situation: Situation) -> bool:
        """Return whether a node is only a means of getting elsewhere, so that losing it costs nothing."""
        if node in self.rules.switches:
            return not self.would_act(self.rules.switches[node], situation)
        if node.kind in ("spawn", "checkpoint", "volume"):
            return True
        return node.kind != "target" and bool(self.rules.need_of(node))

    def would_act(self, switch: Switch, situation: Situation) -> bool:
        """Return whether touching a switch would change anything that this search follows."""
        if switch.respawn and not self.may_die:
            switch = switch._replace(respawn=None)
        return switch.would_act(situation, self.rules.death_restarts)

    def _after_each_switch(self, situation: Situation, before_timer: Collection[Node]) -> Iterator[Situation]:
        """Yield what may come of each switch in reach that would act, the easiest first and then the nearest."""
        reached = self.reached(situation)
        switches = self.rules.switches
        last_point = self._last_switch_point(situation)

        def rank(node: Node) -> tuple[float, float]:
            distance = math.dist(last_point, switches[node].point) if last_point else 0.0
            return -reached[node].ease, distance

        useful = [node for node in switches if node in reached and self._is_of_use(node, situation)]
        bundles_done = set()
        for node in sorted(useful, key=rank):
            if situation.timed and node in before_timer and not self._timers_combine(situation.timed, node):
                continue
            bundle = self.rules.bundles.get(node)
            if not bundle:
                yield from self._after_pressing(situation, node)
            elif id(bundle) not in bundles_done:
                bundles_done.add(id(bundle))
                yield from self._after_gathering(situation, bundle)

    def _is_of_use(self, node: Node, situation: Situation) -> bool:
        return node not in self.banned and self.would_act(self.rules.switches[node], situation)

    def _last_switch_point(self, situation: Situation) -> Vec | None:
        pressed = [stop.switch for stop in situation.stops if stop.switch]
        return self.rules.switches[pressed[-1]].point if pressed else None

    def _timers_combine(self, timed: Flags, switch: Node) -> bool:
        """Return whether a switch is timed too, and a gate or a relay tests its flags with these timed ones."""
        signal = self.rules.switches[switch].signal
        if not signal.lasts:
            return False
        gates = self.rules.gates
        tests = [gate.flags for gate in gates.bodies] + [relay.condition.flags for relay in gates.relays]
        switch_flags = set(signal.flags)
        return any(not timed.isdisjoint(tested) and not switch_flags.isdisjoint(tested) for tested in tests)

    # Switches

    def _approaches(self, situation: Situation, switch: Node) -> list[_Approach]:
        """Return the easiest way to touch a switch for each node that it may leave the player in, easiest first.

        A touch that is not survived counts only if there is no other.
        """
        reached = self.reached(situation)
        allows = self.allows(situation)
        if switch not in reached:
            return []
        survived = []
        fatal = []
        for link in self.rules.graph.into[switch]:
            if link.source not in reached or (link.need and not allows(link.need)):
                continue
            ease = min(reached[link.source].ease, link.ease)
            if link.survives and link.landing:
                survived.append(_Approach(Stop(switch, link.landing), ease, link.source))
            elif not link.survives and self.may_die:
                fatal.append(_Approach(Stop(switch, link.source, dies=True), ease, link.source))
        easiest: dict[Stop, _Approach] = {}
        for approach in sorted(survived or fatal, key=lambda approach: (-approach.ease, approach.stop.node)):
            easiest.setdefault(approach.stop, approach)
        return list(easiest.values())

    def _after_pressing(self, situation: Situation, switch: Node) -> list[Situation]:
        return [self._after_stop(situation, approach) for approach in self._approaches(situation, switch)]

    def _after_gathering(self, situation: Situation, bundle: Bundle) -> Iterator[Situation]:
        """Yield what may come of a bundle.

        The members that the player can come back from are taken in one go, until that makes a difference. Of the
        others, one is taken for each node that they leave the player in.
        """
        neighbourhood = self.neighbourhood(situation)
        at_hand = []
        one_way: dict[tuple[Node, bool], _Approach] = {}
        for member in sorted(bundle.members):
            approaches = self._approaches(situation, member) if self._is_of_use(member, situation) else []
            returning = [way for way in approaches if way.stop.node in neighbourhood and not way.stop.dies]
            if returning:
                at_hand.append(returning[0])
            elif approaches:
                one_way.setdefault((approaches[0].stop.node, approaches[0].stop.dies), approaches[0])
        if at_hand:
            *first, last = self._until_a_change(situation, bundle, self._in_touring_order(situation, at_hand))
            stop = last.stop._replace(gathered=tuple(approach.stop for approach in first))
            yield self._after_stop(situation, last._replace(stop=stop))
        for approach in one_way.values():
            yield self._after_stop(situation, approach)

    def _in_touring_order(self, situation: Situation, approaches: Sequence[_Approach]) -> list[_Approach]:
        """Return the approaches to a bundle's members with the easiest first, and each next to the one before."""
        here = self._last_switch_point(situation) or self.rules.gates.spawn_point
        ordered: list[_Approach] = []
        by_ease = sorted(approaches, key=lambda approach: -approach.ease)
        for _, equals in groupby(by_ease, key=lambda approach: approach.ease):
            group = list(equals)
            points = [self._switch_of(approach.stop).point for approach in group]
            order = nearest_first(points, here)
            ordered += [group[index] for index in order]
            here = points[order[-1]]
        return ordered

    def _until_a_change(self, situation: Situation, bundle: Bundle, tour: list[_Approach]) -> list[_Approach]:
        """Return the start of a tour, as far as the member that crosses a threshold, or else all of it."""
        before = [threshold.holds(situation.flags) for threshold in bundle.thresholds]

        def has_changed(count: int) -> bool:
            flags = set(situation.flags)
            for approach in tour[:count]:
                self._switch_of(approach.stop).signal.act_on(flags)
            return [threshold.holds(flags) for threshold in bundle.thresholds] != before

        return tour[: bisect_left(range(len(tour)), True, key=has_changed)]

    def _switch_of(self, stop: Stop) -> Switch:
        assert stop.switch
        return self.rules.switches[stop.switch]

    # Making a stop

    def after_going(self, situation: Situation, node: Node) -> Situation:
        """Return the situation after the player goes to a node, and lets any timed flags run out."""
        return self._after_stop(situation, _Approach(Stop(None, node), self.reached(situation)[node].ease, node))

    def after_dying(self, situation: Situation) -> Situation | None:
        """Return the situation after a death, or None if no way to die is known."""
        reached = self.reached(situation)
        allows = self.allows(situation)
        deaths = self.rules.deaths
        deadly = [node for node in reached if any(allows(death.need) for death in deaths.get(node, ()))]
        if not deadly:
            return None
        node = deadly[0]  # The easiest to get to comes first.
        return self._after_stop(situation, _Approach(Stop(None, node, dies=True), reached[node].ease, node))

    def respawned(self, situation: Situation) -> Situation:
        """Return the situation that a death would leave, in which what has crumbled is back."""
        gates = self.rules.gates
        if self.rules.death_restarts:
            flags, timed = gates.settled(situation.saved, frozenset(), (), ())
        else:
            lasting = frozenset(flag for flag in situation.flags - situation.timed if not flag.startswith(SPENT))
            flags, timed = gates.settled(lasting, frozenset(), (), gates.firing(situation.flags))
        return situation._replace(node=situation.respawn, flags=flags, timed=timed)

    def _after_stop(self, situation: Situation, approach: _Approach) -> Situation:
        stop = approach.stop
        flags, timed = self._flags_after(situation, stop)
        spent = self.spent_on_the_way(situation, approach.source)
        if spent:
            flags |= spent
        node = stop.node
        if not is_met(self.rules.need_of(node), flags):
            node = self.rules.aftermath(node, flags)
        ease = min(situation.ease, approach.ease)
        after = situation._replace(node=node, flags=flags, timed=timed, ease=ease, stops=(*situation.stops, stop))
        respawn = self._switch_of(stop).respawn if stop.switch and self.may_die else None
        if respawn:
            after = after._replace(
                respawn=respawn, saved=flags - timed if self.rules.death_restarts else frozenset()
            )
        return self.respawned(after) if stop.dies else after

    def _flags_after(self, situation: Situation, stop: Stop) -> tuple[Flags, Flags]:
        """Return the flags that are on after a stop, and those of them that will run out."""
        if not stop.switch and not situation.timed:
            return situation.flags, situation.timed
        gates = self.rules.gates
        signals: tuple[Signal, ...] = ()
        if stop.switch:
            signals = tuple(self._switch_of(single).signal for single in (*stop.gathered, stop))
        key = (situation.flags, situation.timed, signals)
        if key not in self._settled:
            fired = gates.firing(situation.flags)
            if stop.switch:
                self._settled[key] = gates.settled(situation.flags, situation.timed, signals, fired)
            else:
                self._settled[key] = gates.settled(situation.flags - situation.timed, frozenset(), (), fired)
        return self._settled[key]

    def spent_on_the_way(self, situation: Situation, node: Node) -> set[str]:
        """Return the flags that stand for what crumbles for good on the way to a node."""
        if not self.rules.gates.spent:
            return set()
        gates = (gate for link in self.way_to(situation, node) for gate, wanted in link.need if wanted)
        return {flag for gate in gates for flag in gate.exists.unless if flag.startswith(SPENT)}

    def after_stops(self, situation: Situation, stops: Iterable[Stop]) -> Situation | None:
        """Return the situation after making these stops, or None if one cannot be made."""
        for stop in stops:
            after = self._after_repeating(situation, stop)
            if not after:
                return None
            situation = after
        return situation

    def _after_repeating(self, situation: Situation, stop: Stop) -> Situation | None:
        """Return the situation after a stop that was chosen in another situation, if it can be made in this one."""
        if stop.gathered:
            assert stop.switch
            outcomes = self._after_gathering(situation, self.rules.bundles[stop.switch])
            return next((after for after in outcomes if after.stops[-1].gathered), None)
        if stop.switch:
            outcomes = iter(self._after_pressing(situation, stop.switch))
            return next((after for after in outcomes if after.stops[-1] == stop), None)
        if stop.dies:
            return self.after_dying(situation)
        return self.after_going(situation, stop.node) if stop.node in self.reached(situation) else None
