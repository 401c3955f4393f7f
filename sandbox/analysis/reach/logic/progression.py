"""The search over the flags. It runs on the links that have been proved, and plays nothing.

A situation is a node with the flags that are on. A switch that loses the player nothing is simply taken, so
switches that are independent of each other make one chain of situations, and only the others branch.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import FREE, SPENT, Gates, Need, is_met
from sandbox.analysis.reach.search.graph import Allows, Graph, Link, Node, Reached
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import Flags, Signal


class Switch(NamedTuple):
    """Something that sends a signal when the player touches it."""

    signal: Signal
    point: Vec


class Stop(NamedTuple):
    """A point on a route at which the flags change."""

    switch: Node | None  # With none, the player waits here for the timed flags to run out.
    node: Node  # where the player is afterward


class Situation(NamedTuple):
    """A node that the player is in, with the flags that are on and the stops that led there."""

    node: Node
    flags: Flags = frozenset()
    timed: Flags = frozenset()  # those of the flags that will run out
    ease: float = config.EASY  # of the way here
    stops: tuple[Stop, ...] = ()


class Rules(NamedTuple):
    """The data that every search over one level's flags shares."""

    graph: Graph
    gates: Gates
    switches: Mapping[Node, Switch]
    need_of: Callable[[Node], Need]
    aftermath: Callable[[Node, Flags], Node]  # where a player comes to be whose ground the flags have changed
    met: dict[object, Allows]  # remembers which needs are met
    late: set[tuple[str, Node]]  # timed flags, each with a node that it does not last long enough for


class _Approach(NamedTuple):
    """A way to a switch. An easier one compares as greater."""

    ease: float
    source: Node  # from which the last link leaves


class Progression:
    """The situations that the player can get into from a first one, and the nodes that each reaches.

    It holds for the graph as it was when it was made. No switch that is `banned` is ever taken.
    """

    def __init__(self, rules: Rules, root: Situation, banned: Collection[Node] = ()) -> None:
        self.rules = rules
        self.root = root
        self.banned = banned
        self._reached: dict[object, dict[Node, Reached]] = {}
        self._settled: dict[object, tuple[Flags, Flags]] = {}
        self._minimal: dict[Node, Situation] = {}
        self.situations = list(self._explore(root))
        self.ease: dict[Node, float] = {}  # of the easiest way to each node
        self.best: dict[Node, Situation] = {}  # the first from which each node is reached most easily
        for situation in self.situations:
            for node, arrival in self.reached(situation).items():
                ease = min(arrival.ease, situation.ease)
                if node not in self.ease or ease > self.ease[node]:
                    self.ease[node] = ease
                    self.best[node] = situation

    @property
    def ran_out(self) -> bool:
        """Whether the search stopped at its limit, so that there may be more situations."""
        return len(self.situations) >= config.MOST_SITUATIONS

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
        key = (situation.node, self.rules.gates.holding(situation.flags), situation.timed)
        if key not in self._reached:
            too_far = {node for flag, node in self.rules.late if flag in situation.timed}
            self._reached[key] = self.rules.graph.reached_from(situation.node, self.allows(situation), too_far)
        return self._reached[key]

    def way_to(self, situation: Situation, node: Node) -> Iterator[Link]:
        """Yield the links of the easiest way from a situation to a node, in reverse order."""
        reached = self.reached(situation)
        link = reached[node].link
        while link:
            yield link
            link = reached[link.source].link

    # From one situation to the next

    def _after_stop(self, situation: Situation, stop: Stop, ease: float, via: Node) -> Situation:
        """Return the situation after a stop, which the player gets to from the node `via` with this ease."""
        flags, timed = self._flags_after(situation, stop)
        flags |= self._spent_on_the_way(situation, via)
        node = stop.node
        if not is_met(self.rules.need_of(node), flags):
            node = self.rules.aftermath(node, flags)
        return Situation(node, flags, timed, ease=min(situation.ease, ease), stops=(*situation.stops, stop))

    def _after_waiting(self, situation: Situation, node: Node) -> Situation:
        """Return the situation after the player goes to a node and lets the timed flags run out."""
        return self._after_stop(situation, Stop(None, node), self.reached(situation)[node].ease, node)

    def _after_pressing(self, situation: Situation, switch: Node) -> list[Situation]:
        """Return a situation for each node in which a switch may leave the player, the easiest first."""
        reached = self.reached(situation)
        allows = self.allows(situation)
        if switch not in reached:
            return []
        approaches: dict[Node, _Approach] = {}
        for link in self.rules.graph.into[switch]:
            if link.source in reached and link.landing and link.survives and (not link.need or allows(link.need)):
                approach = _Approach(min(reached[link.source].ease, link.ease), link.source)
                approaches[link.landing] = max(approach, approaches.get(link.landing, approach))
        situations = []
        for landing in sorted(approaches, key=lambda node: (-approaches[node].ease, node)):
            approach = approaches[landing]
            situations.append(self._after_stop(situation, Stop(switch, landing), approach.ease, approach.source))
        return situations

    def _flags_after(self, situation: Situation, stop: Stop) -> tuple[Flags, Flags]:
        """Return the flags that are on after a stop, and those of them that will run out."""
        gates = self.rules.gates
        signals = (self.rules.switches[stop.switch].signal,) if stop.switch else ()
        key = (situation.flags, situation.timed, signals)
        if key not in self._settled:
            fired = gates.firing(situation.flags)
            if stop.switch:
                self._settled[key] = gates.settled(situation.flags, situation.timed, signals, fired)
            else:
                self._settled[key] = gates.settled(situation.flags - situation.timed, frozenset(), (), fired)
        return self._settled[key]

    def _spent_on_the_way(self, situation: Situation, node: Node) -> set[str]:
        """Return the flags that stand for what crumbles for good on the way to a node."""
        if not self.rules.gates.spent:
            return set()
        gates = (gate for link in self.way_to(situation, node) for gate, wanted in link.need if wanted)
        return {flag for gate in gates for flag in gate.exists.unless if flag.startswith(SPENT)}

    def _useful_switches(self, situation: Situation) -> list[Node]:
        """Return the switches in reach that would set something, the easiest first and then the nearest."""
        reached = self.reached(situation)
        switches = self.rules.switches
        pressed = [stop.switch for stop in situation.stops if stop.switch]

        def rank(node: Node) -> tuple[float, float]:
            distance = math.dist(switches[pressed[-1]].point, switches[node].point) if pressed else 0.0
            return -reached[node].ease, distance

        useful = (
            node
            for node, switch in switches.items()
            if node in reached and node not in self.banned and _adds_flags(switch.signal, situation)
        )
        return sorted(useful, key=rank)

    def _loses_nothing(self, before: Situation, after: Situation) -> bool:
        """Return whether a switch starts no timer, and leaves everything that matters in reach."""
        if after.timed - before.timed:
            return False
        lost = self.reached(before).keys() - self.reached(after).keys()
        return all(self._is_expendable(node) for node in lost)

    def _is_expendable(self, node: Node) -> bool:
        """Return whether a node is only a means of getting elsewhere, so that losing it costs nothing."""
        if node.kind in ("spawn", "volume") or node in self.rules.switches:
            return True
        return node.kind != "target" and bool(self.rules.need_of(node))

    def _successors(self, situation: Situation, known: Collection[Node]) -> list[Situation]:
        """Return the situations that are one stop further on.

        Under timed flags, only what they have added to the `known` nodes is of interest.
        """
        branches = []
        for switch in self._useful_switches(situation):
            if situation.timed and switch in known and not self._timers_combine(situation.timed, switch):
                continue
            for after in self._after_pressing(situation, switch):
                if not situation.timed and self._loses_nothing(situation, after):
                    return [after]
                branches.append(after)
        if situation.timed:
            new_ground = [node for node in self.reached(situation) if node not in known and node.kind == "ground"]
            for node in (situation.node, *new_ground):
                branches.append(self._after_waiting(situation, node))
        return branches

    def _timers_combine(self, timed: Flags, switch: Node) -> bool:
        """Return whether a switch is timed too, and a gate or a relay tests its flags with these timed ones."""
        signal = self.rules.switches[switch].signal
        if not signal.lasts:
            return False
        gates = self.rules.gates
        tests = [gate.flags for gate in gates.bodies] + [relay.condition.flags for relay in gates.relays]
        switch_flags = set(signal.flags)
        return any(not timed.isdisjoint(tested) and not switch_flags.isdisjoint(tested) for tested in tests)

    def _explore(self, root: Situation) -> Iterator[Situation]:
        """Yield a situation and those that follow from it. Those that bring a new node or flag come first."""
        seen: set[object] = set()
        seen_nodes_and_flags: set[Node | str] = set()
        # Each situation waits with the nodes that were in reach before its timed flags came on.
        novel: deque[tuple[Situation, Collection[Node]]] = deque([(root, ())])
        familiar: deque[tuple[Situation, Collection[Node]]] = deque()
        while (novel or familiar) and len(seen) < config.MOST_SITUATIONS:
            situation, known = (novel or familiar).popleft()
            reached = self.reached(situation)
            key = (situation.flags, situation.timed, frozenset(reached))
            if key in seen:
                continue
            seen.add(key)
            yield situation
            seen_nodes_and_flags.update(reached, situation.flags)
            if not self.rules.switches and not situation.timed:
                continue
            known_afterward = known if situation.timed else reached
            for after in self._successors(situation, known):
                has_seen_flags = seen_nodes_and_flags.issuperset(after.flags)
                if has_seen_flags and seen_nodes_and_flags.issuperset(self.reached(after)):
                    familiar.append((after, known_afterward))
                else:
                    novel.append((after, known_afterward))

    # The way to one node

    def minimal(self, node: Node) -> Situation:
        """Return a situation from which a node is reached as easily as ever, with no stop that is needless."""
        if node not in self._minimal:
            best = self.best[node]
            for index in reversed(range(len(best.stops))):
                shorter = self._after_stops(best.stops[:index] + best.stops[index + 1 :])
                if shorter and self._reaches_as_easily(shorter, node):
                    best = shorter
            self._minimal[node] = best
        return self._minimal[node]

    def _reaches_as_easily(self, situation: Situation, node: Node) -> bool:
        """Return whether a node is reached from a situation as easily as from any other."""
        reached = self.reached(situation)
        return node in reached and min(situation.ease, reached[node].ease) >= self.ease[node]

    def _after_stops(self, stops: Sequence[Stop]) -> Situation | None:
        """Return the situation after making these stops from the root, or None if one cannot be made."""
        situation = self.root
        for stop in stops:
            if stop.switch:
                outcomes = [
                    after for after in self._after_pressing(situation, stop.switch) if after.stops[-1] == stop
                ]
                if not outcomes:
                    return None
                situation = outcomes[0]
            elif stop.node in self.reached(situation):
                situation = self._after_waiting(situation, stop.node)
            else:
                return None
        return situation

    # Ways out

    def escapes(self, situation: Situation, ends: Collection[Node]) -> bool:
        """Return whether the player may get from a situation to any of the ends.

        A search that runs out counts as a way, and so does a doubted link, so that neither makes a false trap.
        """
        graph = self.rules.graph
        explored = []
        for later in self._explore(situation):
            explored.append(later)
            if not self.reached(later).keys().isdisjoint(ends):
                return True
        if len(explored) >= config.MOST_SITUATIONS:
            return True
        if not graph.doubted:
            return False
        return any(later.node in graph.leading_to(ends, self.allows(later)) for later in explored)

    def stuck(self, ends: Collection[Node]) -> dict[Node, Situation]:
        """Return the nodes in which a player may be left with no way to any end, each with the situation there."""
        graph = self.rules.graph
        always_safe = graph.leading_to(ends, lambda need: not need)
        suspects = {node for node in self.ease if node.kind != "target"} - always_safe
        stuck: dict[Node, Situation] = {}
        safe_under: dict[Flags, set[Node]] = {}
        for start, node in self._arrivals(suspects):
            if node in stuck:
                continue
            here = self._at_rest_in(start, node)
            if not is_met(self.rules.need_of(here.node), here.flags):
                continue
            allows = self.allows(here)
            if here.flags not in safe_under:
                safe_under[here.flags] = graph.leading_to(ends, allows)
            if here.node in safe_under[here.flags]:
                continue
            if self.escapes(here, ends):
                safe_under[here.flags] |= graph.leading_to([here.node], allows)
                continue
            for onward in self.reached(here):
                if onward.kind != "target":
                    stuck.setdefault(onward, here)
        return stuck

    def _at_rest_in(self, start: Situation, node: Node) -> Situation:
        """Return the situation of a player who has gone to a node, once any timed flags have run out."""
        if start.timed:
            return self._after_stop(start, Stop(None, node), start.ease, node)
        return start._replace(node=node, flags=start.flags | self._spent_on_the_way(start, node))

    def _arrivals(self, nodes: set[Node]) -> Iterator[tuple[Situation, Node]]:
        """Yield each node with the situation of fewest stops that reaches it, and then with all that do."""
        covered: set[Node] = set()
        for node in sorted(nodes):
            if node in covered or not self.best[node].stops:
                continue
            start = self.minimal(node)
            here = start._replace(node=node)
            covered |= self.reached(here).keys() & self.rules.graph.leading_to([node], self.allows(here))
            yield start, node
        for situation in self.situations:
            for node in sorted(nodes & self.reached(situation).keys()):
                yield situation, node

    def missing(self, situation: Situation, ends: Collection[Node], flags: Iterable[str]) -> tuple[str, ...]:
        """Return each of these flags that alone would give a way out, or else the fewest that would together."""
        lacking = sorted(set(flags) - situation.flags)
        enough_alone = tuple(flag for flag in lacking if self._escapes_with(situation, ends, [flag]))
        if enough_alone:
            return enough_alone
        if not self._escapes_with(situation, ends, lacking):
            return ()
        needed = lacking
        for flag in lacking:
            others = [other for other in needed if other != flag]
            if self._escapes_with(situation, ends, others):
                needed = others
        return tuple(needed)

    def _escapes_with(self, situation: Situation, ends: Collection[Node], extra_flags: Iterable[str]) -> bool:
        """Return whether there would be a way out of a situation if some more flags were on."""
        gates = self.rules.gates
        signal = Signal(tuple(extra_flags))
        flags, timed = gates.settled(situation.flags, frozenset(), [signal], gates.firing(situation.flags))
        return self.escapes(situation._replace(flags=flags, timed=timed), ends)


def _adds_flags(signal: Signal, situation: Situation) -> bool:
    """Return whether a signal would turn a flag on, or make a timed one last for good."""
    already_set = situation.flags if signal.lasts else situation.flags - situation.timed
    return not already_set.issuperset(signal.flags)
