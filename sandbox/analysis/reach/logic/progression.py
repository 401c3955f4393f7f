"""The search over the flags. It runs on the links that have been proved, and plays nothing.

A situation is a node with the flags that are on. A switch that loses the player nothing is simply taken, so
switches that are independent of each other make one chain of situations, and only the others branch.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import FREE, SPENT, Gates, Need, is_met
from sandbox.analysis.reach.search.graph import Allows, Graph, Link, Node, Reached
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import Flags, Signal


class Switch(NamedTuple):
    signal: Signal
    point: Vec


class Stop(NamedTuple):
    switch: Node | None  # With none, the player waits here for the timed flags to run out.
    node: Node  # where the player is afterward


class Situation(NamedTuple):
    node: Node
    flags: Flags = frozenset()
    timed: Flags = frozenset()  # those of the flags that will run out
    ease: float = config.EASY  # of the way here
    stops: tuple[Stop, ...] = ()


class Rules(NamedTuple):
    """What every search over one level's flags shares."""

    graph: Graph
    gates: Gates
    switches: Mapping[Node, Switch]
    need_of: Callable[[Node], Need]
    aftermath: Callable[[Node, Flags], Node]  # where a player comes to be whose ground the flags have changed
    met: dict[object, Allows]  # remembers which needs are met
    late: set[tuple[str, Node]]  # timed flags, each with a node that it does not last long enough for


class Progression:
    """It holds for the graph as it was when it was made. No switch that is `banned` is ever taken."""

    def __init__(self, rules: Rules, root: Situation, banned: Collection[Node] = ()) -> None:
        self.rules, self.root, self.banned = rules, root, banned
        self._reached: dict[object, dict[Node, Reached]] = {}
        self._settled: dict[object, tuple[Flags, Flags]] = {}
        self._minimal: dict[Node, Situation] = {}
        self.situations = list(self._explore(root))
        self.ease: dict[Node, float] = {}
        self.best: dict[Node, Situation] = {}  # the first from which each node is reached most easily
        for situation in self.situations:
            for node, (ease, _) in self.reached(situation).items():
                if min(ease, situation.ease) > self.ease.get(node, -1.0):
                    self.ease[node], self.best[node] = min(ease, situation.ease), situation

    @property
    def ran_out(self) -> bool:
        return len(self.situations) >= config.MOST_SITUATIONS

    def allows(self, situation: Situation) -> Callable[[Need], bool]:
        """A player in a doorway that shuts can still step out of it."""
        flags, own = situation.flags, self.rules.need_of(situation.node)
        own = FREE if is_met(own, flags) else own
        holding = self.rules.gates.holding(flags)
        if (holding, own) not in self.rules.met:
            self.rules.met[holding, own] = cache(lambda need: is_met(need - own, flags))
        return self.rules.met[holding, own]

    def reached(self, situation: Situation) -> dict[Node, Reached]:
        if (
            key := (situation.node, self.rules.gates.holding(situation.flags), situation.timed)
        ) not in self._reached:
            late = {node for flag, node in self.rules.late if flag in situation.timed}
            self._reached[key] = self.rules.graph.reached_from(situation.node, self.allows(situation), late)
        return self._reached[key]

    def way_to(self, situation: Situation, node: Node) -> Iterator[Link]:
        """Backward."""
        reached = self.reached(situation)
        while link := reached[node].link:
            yield link
            node = link.source

    def _moved(self, situation: Situation, stop: Stop, ease: float, via: Node) -> Situation:
        gates, signals = self.rules.gates, (self.rules.switches[stop.switch].signal,) if stop.switch else ()
        if (key := (situation.flags, situation.timed, signals)) not in self._settled:
            flags, timed = (
                (situation.flags, situation.timed) if signals else (situation.flags - situation.timed, frozenset())
            )
            self._settled[key] = gates.settled(flags, timed, signals, gates.firing(situation.flags))
        flags, timed = self._settled[key]
        flags |= self._spent(situation, via)
        node = stop.node if is_met(self.rules.need_of(stop.node), flags) else self.rules.aftermath(stop.node, flags)
        return Situation(node, flags, timed, min(situation.ease, ease), (*situation.stops, stop))

    def _spent(self, situation: Situation, node: Node) -> set[str]:
        """What crumbles for good on the way to a node."""
        if not self.rules.gates.spent:
            return set()
        gates = (gate for link in self.way_to(situation, node) for gate, wanted in link.need if wanted)
        return {flag for gate in gates for flag in gate.exists.unless if flag.startswith(SPENT)}

    def _pressed(self, situation: Situation, switch: Node) -> list[Situation]:
        """For each node in which the player may be afterward, the easiest first."""
        reached, allows, ways = self.reached(situation), self.allows(situation), dict[Node, tuple[float, Node]]()
        for link in self.rules.graph.into[switch] if switch in reached else ():
            if link.source in reached and link.landing and link.survives and (not link.need or allows(link.need)):
                way = min(reached[link.source].ease, link.ease), link.source
                ways[link.landing] = max(way, ways.get(link.landing, way))
        order = sorted(ways.items(), key=lambda each: (-each[1][0], each[0]))
        return [self._moved(situation, Stop(switch, landing), *way) for landing, way in order]

    def _options(self, situation: Situation) -> list[Node]:
        """The switches that would set something, the easiest first and then the nearest."""
        reached, switches = self.reached(situation), self.rules.switches
        last = next((switches[each.switch].point for each in reversed(situation.stops) if each.switch), None)

        def is_spent(signal: Signal) -> bool:
            return (situation.flags if signal.lasts else situation.flags - situation.timed).issuperset(signal.flags)

        found = (
            node
            for node, each in switches.items()
            if node in reached and node not in self.banned and not is_spent(each.signal)
        )
        return sorted(
            found, key=lambda node: (-reached[node].ease, math.dist(last, switches[node].point) if last else 0)
        )

    def _loses_nothing(self, before: Situation, after: Situation) -> bool:
        if after.timed - before.timed:
            return False
        lost = self.reached(before).keys() - self.reached(after).keys()
        return all(
            node.kind == "spawn"
            or node in self.rules.switches
            or (node.kind != "target" and self._is_passing(node))
            for node in lost
        )

    def _is_passing(self, node: Node) -> bool:
        return node.kind == "volume" or bool(self.rules.need_of(node))

    def _successors(self, situation: Situation, known: Collection[Node]) -> list[Situation]:
        """Under timed flags, only what they have added to the `known` nodes is of interest."""
        branches, reached = [], self.reached(situation)
        for switch in self._options(situation):
            lasts = self.rules.switches[switch].signal.lasts
            if situation.timed and switch in known and not (lasts and self._work_together(situation.timed, switch)):
                continue
            for after in self._pressed(situation, switch):
                if not situation.timed and self._loses_nothing(situation, after):
                    return [after]
                branches.append(after)
        fresh = [node for node in reached if node not in known and node.kind == "ground"] if situation.timed else []
        for node in (situation.node, *fresh) if situation.timed else ():
            branches.append(self._moved(situation, Stop(None, node), reached[node].ease, node))
        return branches

    def _work_together(self, timed: Flags, switch: Node) -> bool:
        gates, own = self.rules.gates, self.rules.switches[switch].signal.flags
        wanted = (*(gate.flags for gate in gates.bodies), *(condition.flags for _, condition, _ in gates.relays))
        return any(not timed.isdisjoint(each) and not set(own).isdisjoint(each) for each in wanted)

    def _explore(self, root: Situation) -> Iterator[Situation]:
        """Those that bring a new node or a new flag are followed first."""
        seen, novel = set[object](), set[Node | str]()
        queues: tuple[list[tuple[Situation, Collection[Node]]], ...] = ([(root, ())], [])
        while (queues[0] or queues[1]) and len(seen) < config.MOST_SITUATIONS:
            situation, known = (queues[0] or queues[1]).pop(0)
            reached = self.reached(situation)
            if (key := (situation.flags, situation.timed, frozenset(reached))) in seen:
                continue
            seen.add(key)
            yield situation
            novel.update(reached, situation.flags)
            for after in self._successors(situation, known) if self.rules.switches or situation.timed else ():
                is_old = novel.issuperset(after.flags) and novel.issuperset(self.reached(after))
                queues[is_old].append((after, known if situation.timed else reached))

    # The way to one node

    def _replayed(self, stops: Sequence[Stop]) -> Situation | None:
        at = self.root
        for stop in stops:
            if stop.switch:
                ways = self._pressed(at, stop.switch)
                if not (after := next((each for each in ways if each.stops[-1] == stop), None)):
                    return None
                at = after
            elif stop.node in self.reached(at):
                at = self._moved(at, stop, self.reached(at)[stop.node].ease, stop.node)
            else:
                return None
        return at

    def minimal(self, node: Node) -> Situation:
        """A situation from which a node is reached as easily as ever, with no stop that could be left out."""
        if node not in self._minimal:
            best, wanted = self.best[node], self.ease[node]
            for at in reversed(range(len(best.stops))):
                fewer = self._replayed(best.stops[:at] + best.stops[at + 1 :])
                if (
                    fewer
                    and node in self.reached(fewer)
                    and min(fewer.ease, self.reached(fewer)[node].ease) >= wanted
                ):
                    best = fewer
            self._minimal[node] = best
        return self._minimal[node]

    # Ways out

    def escapes(self, situation: Situation, ends: Collection[Node]) -> bool:
        graph = self.rules.graph
        situations = list[Situation]()
        for each in self._explore(situation):
            situations.append(each)
            if not self.reached(each).keys().isdisjoint(ends):
                return True
        doubted = (each.node in graph.leading_to(ends, self.allows(each)) for each in situations if graph.doubted)
        return len(situations) >= config.MOST_SITUATIONS or any(doubted)

    def stuck(self, ends: Collection[Node]) -> dict[Node, Situation]:
        """The nodes in which a player may be left with no way to any of these, each with the situation there."""
        graph, found = self.rules.graph, dict[Node, Situation]()
        doubtful = {node for node in self.ease if node.kind != "target"} - graph.leading_to(
            ends, lambda need: not need
        )
        safe: dict[Flags, set[Node]] = {}
        for start, nodes in self._arrivals(doubtful):
            for node in (each for each in nodes if each not in found):
                here = start._replace(node=node, flags=start.flags | self._spent(start, node))
                if here.timed:
                    here = self._moved(start, Stop(None, node), start.ease, node)
                if not is_met(self.rules.need_of(here.node), here.flags):
                    continue
                allows = self.allows(here)
                if here.flags not in safe:
                    safe[here.flags] = graph.leading_to(ends, allows)
                if here.node in safe[here.flags]:
                    continue
                if self.escapes(here, ends):
                    safe[here.flags] |= graph.leading_to([here.node], allows)
                else:
                    onward = (each for each in self.reached(here) if each.kind != "target")
                    found.update({each: here for each in onward if each not in found})
        return found

    def _arrivals(self, nodes: set[Node]) -> Iterator[tuple[Situation, Iterable[Node]]]:
        """Each node with the fewest flags that get there, and then with all the others."""
        graph, covered = self.rules.graph, set[Node]()
        for node in (each for each in sorted(nodes) if each not in covered and self.best[each].stops):
            start = self.minimal(node)
            here = start._replace(node=node)
            covered |= self.reached(here).keys() & graph.leading_to([node], self.allows(here))
            yield start, [node]
        for situation in self.situations:
            yield situation, sorted(nodes & self.reached(situation).keys())

    def missing(self, situation: Situation, ends: Collection[Node], flags: Iterable[str]) -> tuple[str, ...]:
        """Of these flags, each that alone would give a way out, or else the fewest that would together."""
        gates = self.rules.gates

        def helps(more: Iterable[str]) -> bool:
            on, timed = gates.settled(
                situation.flags, frozenset(), [Signal(tuple(more))], gates.firing(situation.flags)
            )
            return self.escapes(situation._replace(flags=on, timed=timed), ends)

        lacking = sorted(set(flags) - situation.flags)
        if alone := tuple(flag for flag in lacking if helps([flag])):
            return alone
        if not helps(lacking):
            return ()
        for flag in list(lacking):
            lacking = fewer if helps(fewer := [each for each in lacking if each != flag]) else lacking
        return tuple(lacking)
