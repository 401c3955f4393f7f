"""What the search has proved: links between nodes, and what follows from them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.hanging import Shimmy
from sandbox.analysis.reach.logic.gates import FREE, Need, is_met
from sandbox.analysis.reach.survey.places import Lip
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Vec
from sandbox.level.marker import Marker, is_finish
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState

_WINDOW_TOLERANCE = 0.02  # seconds. A window that is longer by only a tick is luck, and does not count.


class Node(NamedTuple):
    """A node is somewhere that the player can be.

    The spawn, the checkpoints and the volumes are passed through, and targets lead nowhere.
    """

    kind: Literal["spawn", "checkpoint", "ground", "deck", "volume", "target"]
    number: int  # of the region, the deck's mover, the volume's or the checkpoint's body, or the target


SPAWN = Node("spawn", 0)


def finish_nodes(markers: Sequence[Marker]) -> list[Node]:
    """Return the nodes of the markers that end the level."""
    return [Node("target", number) for number, marker in enumerate(markers) if is_finish(marker)]


class End(NamedTuple):
    """An end is a place at which a leap may start or finish.

    On a mover it is given as the mover was built, and has a time in the mover's cycle.
    """

    foot: Vec
    lip: Lip | None = None
    mover: int | None = None
    time: float = 0.0


class Crossing(NamedTuple):
    """A crossing is a leap that may be possible.

    It names no node, so what came of trying it still holds after a distant edit.
    """

    start: End | None  # None for one that goes on from the spawn or a volume
    goal: End | None
    via: Target | None = None
    shimmy: tuple[Lip, Shimmy] | None = None  # where it catches a ledge, and what it does there
    leap: Leap | None = None  # one that was seen to work, and has only to be graded


class ProvenLeap(NamedTuple):
    """A proven leap is one that works, in its easiest timing."""

    leap: Leap
    crossing: Crossing
    kind: str
    extra_moves: int  # that it uses beyond a plain jump
    window: float | None  # None if nothing must be timed
    margin: tuple[float, float] | None  # the seconds by which its first press may be early, and late
    slack: float | None
    survives: bool
    ticks: int
    path: tuple[Vec, ...]  # from the takeoff
    state: CharacterState | None  # as it leaves the volume that it went to
    takeoff: tuple[Vec, Vec] | None = None  # where the foot is at the earliest and at the latest first press
    caught: bool = False  # In this timing it grabs or mantles a ledge.
    landing_window: float | None = None  # in which a jump lands on the feet. None if it cannot, or has no press.

    @property
    def is_catch(self) -> bool:
        """Return whether the only way that was found to make it is to catch a ledge."""
        return self.caught and self.landing_window is None

    @property
    def ease(self) -> float:
        """Return the timing window in seconds, capped so that all easy leaps count as equal."""
        if self.window is None:
            return config.EASY
        return min(self.window, config.EASY)

    def beats(self, other: "ProvenLeap") -> bool:
        """Return whether this leap is better: by survival, then ease, then fewer moves, then a longer window."""
        if self.survives != other.survives:
            return self.survives
        is_only_one_easy = (self.ease == config.EASY) != (other.ease == config.EASY)
        if is_only_one_easy or abs(self.ease - other.ease) > _WINDOW_TOLERANCE:
            return self.ease > other.ease
        if self._move_count != other._move_count:
            return self._move_count < other._move_count
        window = math.inf if self.window is None else self.window
        other_window = math.inf if other.window is None else other.window
        return window > other_window + _WINDOW_TOLERANCE

    @property
    def _move_count(self) -> int:
        """Return the number of moves, including the plain jump."""
        if self.leap.presses:
            return self.extra_moves + 1
        return self.extra_moves


class Link(NamedTuple):
    """A link is a proven walk or leap from one node to another."""

    source: Node
    target: Node
    start: int | None  # the place in the source, if that is ground
    end: int | None  # the place in the target, if that is ground
    way: ProvenLeap | None = None  # None for a walk
    detour: float = 0.0  # for a walk to a target, how far from its middle it ends
    need: Need = FREE
    landing: Node | None = None  # for a link to a target, where the player is afterward

    @property
    def ease(self) -> float:
        """Return the ease of the leap. A walk is always easy."""
        return self.way.ease if self.way else config.EASY

    @property
    def survives(self) -> bool:
        """Return whether the player is alive afterward."""
        return not self.way or self.way.survives


class Death(NamedTuple):
    """A leap that was seen to end in a death."""

    leap: Leap
    start: int | None  # the place from which it is made, if that is ground
    need: Need


class Reached(NamedTuple):
    """This records the easiest way to a node."""

    ease: float  # the least window on that way. Easy ones count as equal.
    link: Link | None  # the last of that way


Allows = Callable[[Need], bool]


class _Question(NamedTuple):
    """The arguments of `Graph.reached_from`."""

    root: Node
    allows: Allows
    barred: frozenset[Node]

    def may_take(self, link: Link) -> bool:
        return not link.need or (self.allows(link.need) and link.target not in self.barred)


class Graph:
    """The graph keeps the best link from each node to each other for each need, and the others in reserve."""

    def __init__(self) -> None:
        self.links: dict[Node, dict[tuple[Node, Need], Link]] = defaultdict(dict)
        self.into: dict[Node, list[Link]] = defaultdict(list)  # the same links, by their targets
        self.reserve: list[Link] = []
        self.doubted: list[Link] = []
        self.revision = 0  # goes up when the best links change
        self._answers: dict[_Question, dict[Node, Reached]] = {}  # which are kept until a link changes them

    def __iter__(self) -> Iterator[Link]:
        """Iterate over the best links."""
        return (link for outgoing in self.links.values() for link in outgoing.values())

    def best(self, source: Node, target: Node, flags: Flags) -> Link | None:
        """Return the best link from one node to another that can be used under these flags, if there is one."""
        usable = (link for link in self.into[target] if link.source == source and is_met(link.need, flags))
        return max(usable, key=lambda link: (link.survives, link.ease), default=None)

    def add(self, link: Link) -> None:
        """Add a link. If one is known with the same nodes and need, the worse of the two goes into reserve."""
        known = self.links[link.source].get((link.target, link.need))
        if known:
            if not _is_better(link, known):
                self._keep_in_reserve(link)
                return
            self._keep_in_reserve(known)
        self.links[link.source][link.target, link.need] = link
        others = [other for other in self.into[link.target] if other is not known]
        self.into[link.target] = [*others, link]
        self.revision += 1
        self._answers = {
            question: reached
            for question, reached in self._answers.items()
            if not _may_change(link, question, reached)
        }

    def _keep_in_reserve(self, link: Link) -> None:
        """Keep a spare leap, or a spare walk to a target. The grid already has the walks between places."""
        if link.way or link.end is None:
            self.reserve.append(link)

    def doubt(self, link: Link) -> None:
        """Stop counting a link as a way to get anywhere, and let the reserve take its place.

        It still counts as a way out, so that it makes no false trap.
        """
        self.doubted.append(link)
        self.reserve = [spare for spare in self.reserve if spare is not link]
        if self.links[link.source].get((link.target, link.need)) is not link:
            return
        del self.links[link.source][link.target, link.need]
        self.into[link.target] = [other for other in self.into[link.target] if other is not link]
        replacements = [spare for spare in self.reserve if _joins_same_nodes(spare, link)]
        self.reserve = [spare for spare in self.reserve if not _joins_same_nodes(spare, link)]
        self.revision += 1
        self._answers = {}
        for replacement in replacements:
            self.add(replacement)

    def with_doubted(self) -> "Graph":
        """Return a graph in which the links that are doubted count as ways again."""
        if not self.doubted:
            return self
        graph = Graph()
        for link in (*self, *self.doubted, *self.reserve):
            graph.add(link)
        return graph

    def reached_from(self, root: Node, allows: Allows, barred: Iterable[Node] = ()) -> dict[Node, Reached]:
        """Return the easiest way to each node that can be reached from a root.

        No link that has a need is followed into a `barred` node.
        """
        question = _Question(root, allows, frozenset(barred))
        if question not in self._answers:
            self._answers[question] = self._easiest_ways(question)
        return self._answers[question]

    def _easiest_ways(self, question: _Question) -> dict[Node, Reached]:
        root = question.root
        reached: dict[Node, Reached] = {}
        pushes = 0  # It breaks ties in favour of the link that was met first.
        # The heap gives its least entry first, so it holds each ease negated.
        frontier: list[tuple[float, int, Node, Link | None]] = [(-config.EASY, pushes, root, None)]
        best_priorities = {root: -config.EASY}  # of the entries that have been pushed
        while frontier:
            negated_ease, _, node, last_link = heapq.heappop(frontier)
            if node in reached:
                continue
            reached[node] = Reached(-negated_ease, last_link)
            for link in self.links[node].values():
                best_priority = best_priorities.get(link.target, math.inf)
                if best_priority <= negated_ease:  # No way from here can be easier than the one that is known.
                    continue
                if not question.may_take(link):
                    continue
                priority = max(negated_ease, -link.ease) if link.survives else 0.0
                if priority < best_priority:
                    best_priorities[link.target] = priority
                    pushes += 1
                    heapq.heappush(frontier, (priority, pushes, link.target, link))
        return reached

    def leading_to(
        self, ends: Iterable[Node], allows: Allows | None = None, with_doubted: bool = True
    ) -> set[Node]:
        """Return these nodes, and all from which one of them can be reached."""
        queue = list(ends)
        seen = set(queue)
        for node in queue:
            doubted = [link for link in self.doubted if with_doubted and link.target == node]
            for link in self.into[node] + doubted:
                if link.source in seen:
                    continue
                if not allows or not link.need or allows(link.need):
                    seen.add(link.source)
                    queue.append(link.source)
        return seen


def _may_change(link: Link, question: _Question, reached: Mapping[Node, Reached]) -> bool:
    """Return whether a new link gives a new or an easier way to its target, or replaces the last link of one."""
    if link.source not in reached or not question.may_take(link):
        return False
    known = reached.get(link.target)
    if not known or (known.link and known.link.source == link.source):
        return True
    return link.survives and min(reached[link.source].ease, link.ease) > known.ease


def _is_better(link: Link, known: Link) -> bool:
    """Return whether a new link should replace a known one. Nothing replaces a walk."""
    if not known.way:
        return False
    return not link.way or link.way.beats(known.way)


def _joins_same_nodes(link: Link, other: Link) -> bool:
    return link.source == other.source and link.target == other.target
