"""Fewer and longer ledges, for an engine that does not want thousands of tiny ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from sandbox.edges.chains import Chain, link
from sandbox.edges.model import KINDS, Ledge
from sandbox.geometry.vec import advance, dot, horizontal, nearest_on_segment, sub, unit


@dataclass(frozen=True, slots=True)
class LedgeFilter:
    """The default keeps every ledge as it is."""

    kinds: tuple[str, ...] = KINDS
    min_length: float = 0.0  # of a chain, in metres
    simplify: float = 0.0  # how far, in metres, a merged ledge may stray from those that it replaces


def filtered(
    ledges: Sequence[Ledge], ledge_filter: LedgeFilter, owner_of: Callable[[int], object] = lambda body: None
) -> tuple[list[Ledge], list[Chain]]:
    """The ledges that are wanted, in their own order, and their chains, each of which has one owner."""
    ledges = [ledge for ledge in ledges if ledge.kind in ledge_filter.kinds]
    chains = [
        each
        for each in link(ledges)
        if sum(ledge.length for ledge in each.ledges) >= ledge_filter.min_length - 1e-9
    ]
    chains = [part for chain in chains for part in _split(chain, owner_of)]
    if ledge_filter.simplify:
        chains = [_simplified(chain, ledge_filter.simplify) for chain in chains]
    return sorted((ledge for each in chains for ledge in each.ledges), key=lambda e: (e.edge.key, e.start)), chains


def _split(chain: Chain, owner_of: Callable[[int], object]) -> list[Chain]:
    runs = [list(run) for _, run in groupby(chain.ledges, lambda ledge: owner_of(ledge.body))]
    if len(runs) > 1 and chain.closed and owner_of(runs[0][0].body) == owner_of(runs[-1][0].body):
        runs[0] = runs.pop() + runs[0]
    return [Chain(run, chain.closed and len(runs) == 1) for run in runs]


def _simplified(chain: Chain, tolerance: float) -> Chain:
    """Douglas and Peucker's method, on each run of one kind."""
    ledges = chain.ledges
    if chain.closed:  # Begin where the kind changes or at the sharpest corner, since the beginning is always kept.
        first = min(
            range(len(ledges)),
            key=lambda n: (
                ledges[n - 1].kind == ledges[n].kind,
                dot(ledges[n - 1].edge.along, ledges[n].edge.along),
            ),
        )
        ledges = ledges[first:] + ledges[:first]
    runs = (list(run) for _, run in groupby(ledges, lambda ledge: ledge.kind))
    return Chain([each for run in runs for each in _merged(run, tolerance)], chain.closed)


def _merged(run: list[Ledge], tolerance: float) -> Iterator[Ledge]:
    waiting = [run]
    while waiting:
        part = waiting.pop()
        a, b = part[0].a, part[-1].b
        outliers = [
            max(math.dist(point, nearest_on_segment(point, a, b)) for point in (before.b, after.a))
            for before, after in zip(part, part[1:])
        ]
        if not outliers:
            yield part[0]
        elif max(outliers) <= tolerance and all(
            dot(each.edge.along, sub(b, a)) > 0 for each in _long(part, tolerance)
        ):
            yield _spanning(part)
        else:
            at = outliers.index(max(outliers)) + 1
            waiting += [part[at:], part[:at]]


def _long(ledges: list[Ledge], tolerance: float) -> list[Ledge]:
    """The pieces that must run the way of a merged ledge, or the two sides of a beam would become one."""
    return [each for each in ledges if each.length > tolerance] or [max(ledges, key=lambda each: each.length)]


def _spanning(ledges: list[Ledge]) -> Ledge:
    """One ledge from the start of these to their end. It has the body of the longest, and that one's tilt."""
    a, b, longest = ledges[0].a, ledges[-1].b, max(ledges, key=lambda each: each.length)
    along, length = unit(sub(b, a)), math.dist(a, b)
    x, _, z = unit(horizontal(along))
    normal = unit(advance(longest.normal, along, -dot(longest.normal, along)))
    edge = replace(longest.edge, a=a, b=b, along=along, out=(-z, 0.0, x), length=length, normal=normal)
    return replace(longest, edge=edge, start=0.0, end=length, a=a, b=b)
