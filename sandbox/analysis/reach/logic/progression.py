"""The search over the flags for a way to each node, and for the nodes from which there is no way on."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import is_met
from sandbox.analysis.reach.logic.situations import Rules, Situation
from sandbox.analysis.reach.logic.transitions import Transitions
from sandbox.analysis.reach.search.graph import Node
from sandbox.physics.logic import Flags, Signal

_Waiting = tuple[Situation, Collection[Node]]  # with the nodes that were in reach before its timed flags came on


class Progression(Transitions):
    """The situations that the player can get into from a first one, and the nodes that each reaches.

    With `may_die`, it goes through a death to the nodes that there is no other way to.
    """

    def __init__(self, rules: Rules, root: Situation, banned: Collection[Node] = (), may_die: bool = False) -> None:
        super().__init__(rules, banned, may_die, every_order=rules.choice_count() <= config.FEW_SWITCHES)
        self.root = root
        self._minimal: dict[Node, Situation] = {}
        self.situations = list(self._explore(root, may_die))
        self.ease: dict[Node, float] = {}  # of the easiest way to each node
        self.best: dict[Node, Situation] = {}  # the first from which each node is reached most easily
        for situation in sorted(self.situations, key=lambda situation: situation.deaths):
            for node, arrival in self.reached(situation).items():
                ease = min(arrival.ease, situation.ease)
                if node in self.ease and (ease <= self.ease[node] or situation.deaths > self.best[node].deaths):
                    continue
                self.ease[node] = ease
                self.best[node] = situation

    @property
    def ran_out(self) -> bool:
        """Whether the search stopped at its limit, so that there may be more situations."""
        return len(self.situations) >= config.MOST_SITUATIONS

    def _explore(self, root: Situation, may_die: bool) -> Iterator[Situation]:
        """Yield a situation and those that follow from it.

        Those that bring a new node or flag come first, and those that a death leads to come last.
        """
        seen: set[object] = set()
        seen_nodes_and_flags: set[Node | str] = set()
        novel: deque[_Waiting] = deque([(root, ())])
        familiar: deque[_Waiting] = deque()
        fatal: deque[_Waiting] = deque()
        while (novel or familiar or fatal) and len(seen) < config.MOST_SITUATIONS:
            situation, before_timer = (novel or familiar or fatal).popleft()
            identity = self.identity(situation)
            if identity in seen:
                continue
            seen.add(identity)
            yield situation
            reached = self.reached(situation)
            seen_nodes_and_flags.update(reached, situation.flags)
            reachable_now = before_timer if situation.timed else reached
            for after in self._onward(situation, before_timer, may_die):
                has_seen_flags = seen_nodes_and_flags.issuperset(after.flags)
                if after.stops[-1].dies:
                    fatal.append((after, reachable_now))
                elif has_seen_flags and seen_nodes_and_flags.issuperset(self.reached(after)):
                    familiar.append((after, reachable_now))
                else:
                    novel.append((after, reachable_now))

    def _onward(self, situation: Situation, before_timer: Collection[Node], may_die: bool) -> list[Situation]:
        successors = self.successors(situation, before_timer)
        if not may_die:
            return [after for after in successors if not after.stops[-1].dies]
        after_death = None if situation.timed else self.after_dying(situation)
        return [*successors, after_death] if after_death else successors

    # The way to one node

    def minimal(self, node: Node) -> Situation:
        """Return a situation from which a node is reached as easily as ever, with no stop that is needless."""
        if node not in self._minimal:
            best = self.best[node]
            for index in reversed(range(len(best.stops))):
                shorter = self.after_stops(self.root, best.stops[:index] + best.stops[index + 1 :])
                if shorter and self._reaches_as_easily(shorter, node):
                    best = shorter
            self._minimal[node] = best
        return self._minimal[node]

    def _reaches_as_easily(self, situation: Situation, node: Node) -> bool:
        """Return whether a node is reached from a situation as easily as from any other."""
        reached = self.reached(situation)
        return node in reached and min(situation.ease, reached[node].ease) >= self.ease[node]

    # Ways out

    def escapes(self, situation: Situation, ends: Collection[Node]) -> bool:
        """Return whether the player may get from a situation to any of the ends, without dying.

        A search that runs out counts as a way, and so does a doubted link, so that neither makes a false trap.
        """
        graph = self.rules.graph
        explored = []
        for later in self._explore(situation, may_die=False):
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
            return self.after_going(start, node)
        return start._replace(node=node, flags=start.flags | self.spent_on_the_way(start, node))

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
