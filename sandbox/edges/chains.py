"""Link touching ledges into chains, across bodies."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from sandbox.edges.model import HOOK, Ledge
from sandbox.geometry.vec import Vec, dot

LINK = 2.5 * HOOK  # ends this close touch: at an inner corner the hook takes its own size off both ledges


@dataclass(frozen=True, slots=True)
class Chain:
    """Ledges in order, each ending where the next begins, with the drop on their right."""

    ledges: list[Ledge]
    closed: bool

    def points(self) -> list[Vec]:
        """The polyline. A closed one ends at its first point."""
        points: list[Vec] = []
        for ledge in self.ledges:
            points += [ledge.b] if points and math.dist(points[-1], ledge.a) < 1e-9 else [ledge.a, ledge.b]
        if self.closed and math.dist(points[-1], points[0]) >= 1e-9:
            points.append(points[0])
        return points


def link_cost(first: Ledge, second: Ledge) -> float:
    """How poorly one ledge follows another: infinite if it does not. Nearness counts, then straightness."""
    gap = math.dist(first.b, second.a)
    if gap > LINK or (first.edge.key == second.edge.key and second.start <= first.start):
        return math.inf
    return gap - 1e-6 * dot(first.edge.along, second.edge.along)


def neighbour(ledge: Ledge, others: Iterable[Ledge], forward: bool) -> Ledge | None:
    """The ledge among `others` that follows this one, or that it follows."""
    fits = [(link_cost(ledge, other) if forward else link_cost(other, ledge), other) for other in others]
    cost, best = min(fits, key=lambda fit: fit[0], default=(math.inf, None))
    return best if cost < math.inf else None


def link(ledges: Sequence[Ledge]) -> list[Chain]:
    """Every ledge is in exactly one chain."""
    cell = 4 * LINK
    starting = defaultdict(list)
    for index, ledge in enumerate(ledges):
        starting[tuple(math.floor(value / cell) for value in ledge.a)].append(index)
    fits = []
    for index, ledge in enumerate(ledges):
        for key in product(*({math.floor((v - LINK) / cell), math.floor((v + LINK) / cell)} for v in ledge.b)):
            fits += [(link_cost(ledge, ledges[other]), index, other) for other in starting.get(key, ())]
    after: dict[int, int] = {}
    followers: set[int] = set()
    for cost, index, other in sorted(fits):
        if cost < math.inf and index not in after and other not in followers:
            after[index] = other
            followers.add(other)

    chains = []
    used: set[int] = set()
    # Open chains first, from their heads. Whatever is then left lies on a loop.
    for head in sorted(range(len(ledges)), key=lambda index: index in followers):
        if head not in used:
            run = [head]
            while run[-1] in after and after[run[-1]] != head:
                run.append(after[run[-1]])
            used.update(run)
            chains.append(Chain([ledges[index] for index in run], run[-1] in after))
    return chains
