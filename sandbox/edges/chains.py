"""Link touching ledges into chains, across bodies."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from sandbox.edges.model import HOOK, Ledge
from sandbox.geometry.vec import Vec, dot

LINK = 2.5 * HOOK  # ends this close touch: at an inner corner the hook takes its own size off both ledges
_CELL = 4 * LINK  # the size of the grid in which the starts of ledges are looked up
_SAME_POINT = 1e-9  # a polyline does not repeat a point that is this near the last
_STRAIGHTNESS = 1e-6  # its weight in a link's cost, so small that it only decides between equally near ledges


@dataclass(frozen=True, slots=True)
class Chain:
    """Ledges in order, each ending where the next begins, with the drop on their right."""

    ledges: list[Ledge]
    closed: bool

    @property
    def length(self) -> float:
        return sum(ledge.length for ledge in self.ledges)

    def points(self) -> list[Vec]:
        """Return the chain as a polyline. A closed one ends at its first point."""
        points: list[Vec] = []
        for ledge in self.ledges:
            if not points or math.dist(points[-1], ledge.a) >= _SAME_POINT:
                points.append(ledge.a)
            points.append(ledge.b)
        if self.closed and math.dist(points[-1], points[0]) >= _SAME_POINT:
            points.append(points[0])
        return points


def link_cost(first: Ledge, second: Ledge) -> float:
    """Return how poorly one ledge follows another, or infinity if it does not follow it."""
    gap = math.dist(first.b, second.a)
    goes_back = first.edge.key == second.edge.key and second.start <= first.start
    if gap > LINK or goes_back:
        return math.inf
    return gap - _STRAIGHTNESS * dot(first.edge.along, second.edge.along)


def neighbour(ledge: Ledge, others: Iterable[Ledge], forward: bool) -> Ledge | None:
    """Return the ledge among `others` that follows this one, or without `forward`, the one that it follows."""
    best = None
    least_cost = math.inf
    for other in others:
        cost = link_cost(ledge, other) if forward else link_cost(other, ledge)
        if cost < least_cost:
            best = other
            least_cost = cost
    return best


def link(ledges: Sequence[Ledge]) -> list[Chain]:
    """Link ledges into chains, so that every ledge is in exactly one."""
    successor: dict[int, int] = {}
    followers: set[int] = set()
    for cost, index, other in sorted(_possible_links(ledges)):
        if cost < math.inf and index not in successor and other not in followers:
            successor[index] = other
            followers.add(other)

    chains = []
    used: set[int] = set()
    # Open chains come first, from their heads. Whatever is then left lies on a loop.
    for head in sorted(range(len(ledges)), key=lambda index: index in followers):
        if head in used:
            continue
        run = [head]
        while run[-1] in successor and successor[run[-1]] != head:
            run.append(successor[run[-1]])
        used.update(run)
        chains.append(Chain([ledges[index] for index in run], closed=run[-1] in successor))
    return chains


def _possible_links(ledges: Sequence[Ledge]) -> Iterator[tuple[float, int, int]]:
    """Yield the cost and the two indices of each pair in which the second ledge starts near the first's end."""
    starting_in = defaultdict(list)
    for index, ledge in enumerate(ledges):
        cell = tuple(math.floor(value / _CELL) for value in ledge.a)
        starting_in[cell].append(index)
    for index, ledge in enumerate(ledges):
        near = [{math.floor((value - LINK) / _CELL), math.floor((value + LINK) / _CELL)} for value in ledge.b]
        for cell in product(*near):
            for other in starting_in.get(cell, ()):
                yield link_cost(ledge, ledges[other]), index, other
