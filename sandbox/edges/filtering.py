"""Filter and merge ledges, for an engine that does not want thousands of tiny ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from sandbox.edges.chains import Chain, link
from sandbox.edges.model import KINDS, Ledge, in_order
from sandbox.geometry.vec import Vec, advance, dot, horizontal, nearest_on_segment, sub, unit


@dataclass(frozen=True, slots=True)
class LedgeFilter:
    """A choice of which ledges to keep and how far to merge them. The default keeps every ledge as it is."""

    kinds: tuple[str, ...] = KINDS
    min_length: float = 0.0  # of a chain, in metres
    simplify: float = 0.0  # how far, in metres, a merged ledge may stray from those that it replaces


def filtered(
    ledges: Sequence[Ledge], ledge_filter: LedgeFilter, owner_of: Callable[[int], object] = lambda body: None
) -> tuple[list[Ledge], list[Chain]]:
    """Return the sorted ledges that pass a filter, and their chains, each of which has one owner."""
    wanted = [ledge for ledge in ledges if ledge.kind in ledge_filter.kinds]
    chains = []
    for chain in link(wanted):
        if chain.length >= ledge_filter.min_length - 1e-9:
            chains += _split_by_owner(chain, owner_of)
    if ledge_filter.simplify:
        chains = [_simplified(chain, ledge_filter.simplify) for chain in chains]
    kept = [ledge for chain in chains for ledge in chain.ledges]
    return sorted(kept, key=in_order), chains


def _split_by_owner(chain: Chain, owner_of: Callable[[int], object]) -> list[Chain]:
    runs = [list(run) for _, run in groupby(chain.ledges, lambda ledge: owner_of(ledge.body))]
    # The first and the last run of a loop meet, and so are one if they have the same owner.
    if len(runs) > 1 and chain.closed and owner_of(chain.ledges[0].body) == owner_of(chain.ledges[-1].body):
        last_run = runs.pop()
        runs[0] = last_run + runs[0]
    return [Chain(run, chain.closed and len(runs) == 1) for run in runs]


def _simplified(chain: Chain, tolerance: float) -> Chain:
    """Merge the ledges of a chain that are nearly in line and of one kind."""
    ledges = chain.ledges
    if chain.closed:
        first = _best_start(ledges)
        ledges = ledges[first:] + ledges[:first]
    merged: list[Ledge] = []
    for _, run in groupby(ledges, lambda ledge: ledge.kind):
        merged += _merged(list(run), tolerance)
    return Chain(merged, chain.closed)


def _best_start(loop: list[Ledge]) -> int:
    """Return where the kind changes, or else the sharpest corner, since the start of a loop is always kept."""

    def smoothness(index: int) -> tuple[bool, float]:
        before = loop[index - 1]
        after = loop[index]
        return before.kind == after.kind, dot(before.edge.along, after.edge.along)

    return min(range(len(loop)), key=smoothness)


def _merged(run: list[Ledge], tolerance: float) -> Iterator[Ledge]:
    """Yield fewer ledges that stay within a tolerance of a run, by Douglas and Peucker's method."""
    waiting = [run]
    while waiting:
        part = waiting.pop()
        if len(part) == 1:
            yield part[0]
            continue
        a = part[0].a
        b = part[-1].b
        joint_errors = [
            max(math.dist(point, nearest_on_segment(point, a, b)) for point in (before.b, after.a))
            for before, after in pairwise(part)
        ]
        worst = max(joint_errors)
        if worst <= tolerance and _all_run_along(part, sub(b, a), tolerance):
            yield _spanning(part)
        else:
            split = joint_errors.index(worst) + 1
            waiting += [part[split:], part[:split]]


def _all_run_along(ledges: list[Ledge], direction: Vec, tolerance: float) -> bool:
    """Return whether the long ledges all run this way. Otherwise the two sides of a beam would become one."""
    long_ledges = [ledge for ledge in ledges if ledge.length > tolerance]
    if not long_ledges:
        long_ledges = [_longest(ledges)]
    return all(dot(ledge.edge.along, direction) > 0 for ledge in long_ledges)


def _longest(ledges: list[Ledge]) -> Ledge:
    return max(ledges, key=lambda ledge: ledge.length)


def _spanning(ledges: list[Ledge]) -> Ledge:
    """Return one ledge from the start of these to their end, with the body and the tilt of the longest."""
    a = ledges[0].a
    b = ledges[-1].b
    longest = _longest(ledges)
    along = unit(sub(b, a))
    length = math.dist(a, b)
    x, _, z = unit(horizontal(along))
    normal = unit(advance(longest.normal, along, -dot(longest.normal, along)))
    edge = replace(longest.edge, a=a, b=b, along=along, out=(-z, 0.0, x), length=length, normal=normal)
    return replace(longest, edge=edge, start=0.0, end=length, a=a, b=b)
