"""Which shimmies are worth trying: catch a chain in one place, and climb or let go in another.

A run is a stretch of chain that hands can follow.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.hanging import Shimmy
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.proposals import Proposal, Proposer
from sandbox.analysis.reach.search.spots import Row, Spots
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Lip
from sandbox.edges.hanging import hanging_foot
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge
from sandbox.geometry.vec import DOWN, advance
from sandbox.kcc.climbs import MANTLE

_MOST_ENTRIES = 3  # from one region onto one run of holds
_METRES_PER_RANK = 20  # of shimmying, which count as much as one unit in the rank of the leap before it
_COST_DIGITS = 6  # decimal places of a shimmy's cost, so that rounding does not order equal ones
_EXIT_REACH = 0.8  # cells from where a climb or a drop ends, within which there must be a place


class _Hold(NamedTuple):
    """A point at which the hands can hang."""

    along: float  # metres from the start of its run
    lip: Lip


class _Exit(NamedTuple):
    """A way off a run, and the place to which it leads."""

    hold: _Hold
    goal: End
    climbs: bool  # or else it lets go


class _Entry(NamedTuple):
    """A leap that catches a run."""

    start: End
    run: int
    hold: _Hold
    rank: float


class Shimmies:
    """Proposes the crossings that catch a ledge and shimmy along it."""

    def __init__(self, grid: NavGrid, edges: EdgeIndex, proposer: Proposer) -> None:
        self._proposer = proposer
        runs = list(_runs(edges)) if edges.settings.can_grab else []
        self._exits = [_exits_by_region(grid, edges, holds) for holds in runs]
        self._holds: list[_Hold] = []  # of the runs that have exits
        rows = []
        for run, holds in enumerate(runs):
            if not self._exits[run]:
                continue
            for hold in holds:
                lip = hold.lip
                self._holds.append(hold)
                rows.append(Row(node=Node("ground", run), end=End(lip.point, lip), point=lip.point, out=lip.out))
        self._hold_spots = Spots(rows)  # A row for each hold, whose node has the number of its run.

    def from_node(self, node: Node) -> dict[Node, Proposal]:
        """Return the shimmies from a node to each other region, best first."""
        candidates = defaultdict(list)
        for entry in self._entries(node):
            for region, exits in self._exits[entry.run].items():
                if region != node.number:
                    candidates[Node("ground", region)].append(_shortest_shimmy(entry, exits))
        is_plain = not self._proposer.envelope.uses
        proposals = {}
        for target, shimmies in candidates.items():
            shimmies.sort(key=lambda shimmy: shimmy.cost)
            proposals[target] = Proposal([shimmy.crossing for shimmy in shimmies], is_plain)
        return proposals

    def _entries(self, node: Node) -> Iterator[_Entry]:
        """Yield the best few leaps from a node onto each run, best first, and no two to the same hold."""
        spots = self._proposer.spots
        hold_spots = self._hold_spots
        pairs = self._proposer.pairs(spots, spots.of(node), hold_spots, np.arange(len(hold_spots.rows)), 0.0)
        _, highest_mantle = MANTLE
        rises = hold_spots.point[pairs.goal, 1] - spots.point[pairs.start, 1]
        hanging = np.flatnonzero(rises > highest_mantle)
        by_rank = hanging[np.argsort(pairs.rank[hanging], kind="stable")]
        _, first_to_each_hold = np.unique(pairs.goal[by_rank], return_index=True)
        entry_counts: Counter[int] = Counter()
        for pair in by_rank[np.sort(first_to_each_hold)].tolist():
            hold_row = pairs.goal[pair]
            run = hold_spots.rows[hold_row].node.number
            entry_counts[run] += 1
            if entry_counts[run] <= _MOST_ENTRIES:
                start = spots.rows[pairs.start[pair]].end
                yield _Entry(start=start, run=run, hold=self._holds[hold_row], rank=float(pairs.rank[pair]))


class _Candidate(NamedTuple):
    """A shimmy, with the cost by which it is ranked."""

    cost: float
    crossing: Crossing


def _shortest_shimmy(entry: _Entry, exits: list[_Exit]) -> _Candidate:
    """Return the shimmy from an entry to the nearest of some exits."""
    nearest = min(exits, key=lambda way_off: abs(way_off.hold.along - entry.hold.along))
    distance = abs(nearest.hold.along - entry.hold.along)
    shimmy = Shimmy(to=nearest.hold.lip.point, forward=nearest.hold.along > entry.hold.along, climbs=nearest.climbs)
    cost = round(entry.rank + distance / _METRES_PER_RANK, _COST_DIGITS)
    return _Candidate(cost, Crossing(start=entry.start, goal=nearest.goal, shimmy=(entry.hold.lip, shimmy)))


def _runs(edges: EdgeIndex) -> Iterator[list[_Hold]]:
    """Yield the holds of each run that has more than one."""
    for chain in edges.chains():
        for has_handhold, ledges in groupby(chain.ledges, lambda ledge: ledge.has_handhold):
            if not has_handhold:
                continue
            holds = list(_holds_along(ledges))
            if len(holds) > 1:
                yield holds


def _holds_along(ledges: Iterable[Ledge]) -> Iterator[_Hold]:
    """Yield evenly spaced holds along the ledges of a run. An inner corner has none, but is passed."""
    distance = 0.0
    for ledge in ledges:
        if ledge.kind == "grab":
            count = math.ceil(ledge.length / config.HOLD_SPACING)
            for step in range(count):
                offset = ledge.length * (step + 0.5) / count
                lip = Lip(ledge.edge.at(ledge.start + offset), ledge.edge.out)
                yield _Hold(distance + offset, lip)
        distance += ledge.length


def _exits_by_region(grid: NavGrid, edges: EdgeIndex, holds: list[_Hold]) -> dict[int, list[_Exit]]:
    """Return the ways to climb or drop from a run, by the region to which they lead."""
    settings = edges.settings
    exits = defaultdict(list)
    for hold in holds:
        lip = hold.lip
        on_top = advance(lip.point, lip.out, -settings.radius)
        landings = [(on_top, True)]
        ground = edges.world.ray(hanging_foot(lip.point, lip.out, settings), DOWN, config.FURTHEST)
        if ground:
            landings.append((ground.point, False))
        for landing, climbs in landings:
            places = grid.near(landing, _EXIT_REACH * grid.cell)
            if places:
                nearest = places[0]
                exits[grid.region[nearest]].append(_Exit(hold, End(grid.places[nearest].foot), climbs))
    return exits
