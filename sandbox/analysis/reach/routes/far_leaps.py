"""The leaps into each region that may be to blame for a miss, including those that are far out of range."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.search.pairing import Pairs, joined
from sandbox.analysis.reach.search.proposals import Proposer
from sandbox.geometry.arrays import Floats, Ints

MOST_CANDIDATES = 10 * config.THOROUGH_LOOKS  # leaps into a node that are kept
_MOST_EXCESS = 3 * config.BLAME_RANGE  # metres by which a leap may exceed the measured range
_RANK_PER_COST = 100  # This costs as much as a metre of missing range. It is large, so that it only breaks ties.


def costs_of(pairs: Pairs) -> Floats:
    """Return how unlikely (N,) each of some leaps is, in metres of missing range."""
    return np.asarray(np.maximum(pairs.need, 0) + pairs.rank / _RANK_PER_COST)


class _Request(NamedTuple):
    """A request for the leaps from some rows of the proposer's spots into a node."""

    start_rows: Ints
    node: Node


class FarLeaps:
    """Pairs each start with a region only once, since the ways back from many targets go by the same regions."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._spots = search.proposer.spots
        self._paired_rows: dict[Node, Ints] = {}
        self._pairs: dict[Node, Pairs] = {}

    def into(self, nodes: Sequence[Node], start_rows: Ints) -> list[Pairs]:
        """Return the leaps into each of some nodes, from those of these starts that are about as near as any."""
        near_rows = {node: self._rows_near(node, start_rows) for node in nodes}
        requests = []
        for node in nodes:
            paired_rows = self._paired_rows.get(node, start_rows[:0])
            new_rows = np.setdiff1d(near_rows[node], paired_rows)
            if len(new_rows):
                requests.append(_Request(new_rows, node))
                self._paired_rows[node] = np.concatenate((paired_rows, new_rows))
        search = self._search
        for request, pairs in zip(requests, search.workers.map_with(search.shared_proposer, _best_pairs, requests)):
            self._pairs[request.node] = joined([self._known_pairs(request.node), pairs])
        all_pairs = {node: self._known_pairs(node) for node in nodes}
        return [pairs.where(np.isin(pairs.start, near_rows[node])) for node, pairs in all_pairs.items()]

    def _known_pairs(self, node: Node) -> Pairs:
        return self._pairs.get(node, joined([]))

    def _rows_near(self, node: Node, start_rows: Ints) -> Ints:
        """Return those of some starts that are within `BLAME_RANGE` of being the nearest to a node."""
        start_points = self._spots.point[start_rows]
        goal_points = self._spots.point[self._spots.of(node)]
        offsets = start_points.clip(goal_points.min(axis=0), goal_points.max(axis=0)) - start_points
        distances = np.maximum(np.abs(offsets[:, 0]), np.abs(offsets[:, 2]))
        near_rows: Ints = start_rows[distances <= distances.min(initial=math.inf) + config.BLAME_RANGE]
        return near_rows


def _best_pairs(proposer: Proposer, request: _Request) -> Pairs:
    """Return the leaps that a request asks for, with only the likeliest from each node."""
    spots = proposer.spots
    pairs = proposer.pairs(spots, request.start_rows, spots, spots.of(request.node), _MOST_EXCESS)
    return _cheapest_from_each_source(pairs, sources=spots.node[pairs.start])


def _cheapest_from_each_source(pairs: Pairs, sources: Ints) -> Pairs:
    """Return the `MOST_CANDIDATES` cheapest pairs from each node, given the node (N,) that each pair leaves."""
    order = np.lexsort((costs_of(pairs), sources))
    first_of_source = np.searchsorted(sources[order], sources[order])
    place_in_source = np.arange(len(order)) - first_of_source
    is_kept = np.zeros(len(order), bool)
    is_kept[order[place_in_source < MOST_CANDIDATES]] = True
    return pairs.where(is_kept)
