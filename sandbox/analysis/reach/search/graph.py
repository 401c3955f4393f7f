"""What the search has proved: links between nodes, and what follows from them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Shimmy
from sandbox.analysis.reach.logic.gates import FREE, Need, is_met
from sandbox.analysis.reach.survey.places import Lip
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import Flags
from sandbox.sim.character import CharacterState


class Node(NamedTuple):
    """Somewhere that the player can be. The spawn and the volumes are passed through, and targets lead nowhere."""

    kind: Literal["spawn", "ground", "deck", "volume", "target"]
    number: int  # of the region, the deck's mover, the volume's body, or the target


SPAWN = Node("spawn", 0)
_LUCK = 0.02  # seconds


class End(NamedTuple):
    """A place at which a leap may start or end. On a mover it is as built, and has a moment of its cycle."""

    foot: Vec
    lip: Lip | None = None
    mover: int | None = None
    time: float = 0.0


class Crossing(NamedTuple):
    """A leap that may be possible. It names no node, so what came of trying it still holds after a distant edit."""

    start: End | None  # None for one that goes on from the spawn or a volume
    goal: End | None
    via: Target | None = None
    shimmy: tuple[Lip, Shimmy] | None = None  # where it catches a ledge, and what it does there
    leap: Leap | None = None  # one that was seen to work, and has only to be graded


class ProvenLeap(NamedTuple):
    """A leap that works, in its easiest timing."""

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

    @property
    def ease(self) -> float:
        return config.EASY if self.window is None else min(self.window, config.EASY)

    def beats(self, other: "ProvenLeap") -> bool:
        """A window that is longer by only a tick is luck, and does not count."""
        if self.survives != other.survives:
            return self.survives
        if abs(self.ease - other.ease) > _LUCK or config.EASY in {self.ease} ^ {other.ease}:
            return self.ease > other.ease
        own, theirs = (each.extra_moves + bool(each.leap.presses) for each in (self, other))
        return own < theirs or (own == theirs and (self.window or math.inf) > (other.window or math.inf) + _LUCK)


class Link(NamedTuple):
    source: Node
    target: Node
    start: int | None  # places, where the nodes are ground
    end: int | None
    way: ProvenLeap | None = None  # None for a walk
    detour: float = 0.0  # for a walk to a target, how far from its middle it ends
    need: Need = FREE
    landing: Node | None = None  # for a link to a target, where the player is afterward

    @property
    def ease(self) -> float:
        return self.way.ease if self.way else config.EASY

    @property
    def survives(self) -> bool:
        return not self.way or self.way.survives


class Reached(NamedTuple):
    ease: float  # the least window on the easiest way there. Easy ones count as equal.
    link: Link | None  # the last of that way


Allows = Callable[[Need], bool]


class Graph:
    """It keeps the best link from each node to each other for each need, and the others in reserve."""

    def __init__(self) -> None:
        self.links: dict[Node, dict[tuple[Node, Need], Link]] = defaultdict(dict)
        self.into: dict[Node, list[Link]] = defaultdict(list)  # the same links, by their targets
        self.reserve: list[Link] = []
        self.doubted: list[Link] = []
        self.revision = 0  # goes up when the best links change

    def __iter__(self) -> Iterator[Link]:
        return (link for onward in self.links.values() for link in onward.values())

    def best(self, source: Node, target: Node, flags: Flags) -> Link | None:
        found = (each for each in self.into[target] if each.source == source and is_met(each.need, flags))
        return max(found, key=lambda each: (each.survives, each.ease), default=None)

    def add(self, link: Link) -> None:
        known = self.links[link.source].get((link.target, link.need))
        better = not known or (known.way and (not link.way or link.way.beats(known.way)))
        self.reserve += [each for each in [known if better else link] if each and (each.way or each.end is None)]
        if better:
            self.links[link.source][link.target, link.need] = link
            self.into[link.target] = [*(each for each in self.into[link.target] if each is not known), link]
            self.revision += 1

    def doubt(self, link: Link) -> None:
        """It no longer counts as a way to get anywhere. It still counts as a way out, lest it make a false trap."""
        self.doubted.append(link)
        self.reserve = [each for each in self.reserve if each is not link]
        if self.links[link.source].get((link.target, link.need)) is link:
            del self.links[link.source][link.target, link.need]
            self.into[link.target] = [each for each in self.into[link.target] if each is not link]
            others = [each for each in self.reserve if each[:2] == link[:2]]
            self.reserve, self.revision = [each for each in self.reserve if each[:2] != link[:2]], self.revision + 1
            for each in others:
                self.add(each)

    def reached_from(self, root: Node, allows: Allows, barred: Collection[Node] = ()) -> dict[Node, Reached]:
        found, count = dict[Node, Reached](), 0
        waiting: list[tuple[float, int, Node, Link | None]] = [(-config.EASY, 0, root, None)]
        while waiting:
            ease, _, node, last = heapq.heappop(waiting)
            if node not in found:
                found[node] = Reached(-ease, last)
                for link in self.links[node].values():
                    if link.target not in found and (
                        not link.need or (allows(link.need) and link.target not in barred)
                    ):
                        count += 1
                        heapq.heappush(
                            waiting, (max(ease, -link.ease) if link.survives else 0.0, count, link.target, link)
                        )
        return found

    def leading_to(self, ends: Iterable[Node], allows: Allows | None = None) -> set[Node]:
        found = list(ends)
        seen = set(found)
        for node in found:
            for link in (*self.into[node], *(each for each in self.doubted if each.target == node)):
                if link.source not in seen and (not allows or not link.need or allows(link.need)):
                    seen.add(link.source)
                    found.append(link.source)
        return seen
