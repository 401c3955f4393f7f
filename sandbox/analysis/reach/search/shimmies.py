"""Which shimmies are worth trying: catch a chain in one place, and climb or let go in another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Shimmy
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.proposals import Proposal, Proposer
from sandbox.analysis.reach.search.spots import Row, Spots
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Lip
from sandbox.edges.hanging import hanging_foot
from sandbox.edges.index import EdgeIndex
from sandbox.geometry.vec import DOWN, advance
from sandbox.kcc.climbs import MANTLE

_MOST_ENTRIES = 3  # from one region onto one run of holds

_Hold = tuple[float, Lip]  # metres along its run, and the place


class Shimmies:
    def __init__(self, grid: NavGrid, edges: EdgeIndex, proposer: Proposer) -> None:
        self._proposer = proposer
        runs = [(holds, _exits(grid, edges, holds)) for holds in _runs(edges)] if edges.settings.can_grab else []
        self._exits = [exits for _, exits in runs]
        self._along = [along for holds, exits in runs if exits for along, _ in holds]
        self._holds = Spots(
            Row(Node("ground", number), End(lip.point, lip), lip.point, lip.out)
            for number, (holds, exits) in enumerate(runs)
            for _, lip in holds
            if exits
        )

    def from_node(self, node: Node) -> dict[Node, Proposal]:
        spots, holds, found = self._proposer.spots, self._holds, defaultdict(list)
        pairs = self._proposer.pairs(spots, spots.of(node), holds, np.arange(len(holds.rows)), 0.0)
        hanging = np.flatnonzero(holds.point[pairs.goal, 1] - spots.point[pairs.start, 1] > MANTLE[1])
        order = hanging[np.argsort(pairs.rank[hanging], kind="stable")]
        entries = defaultdict[int, int](int)
        for at in order[np.sort(np.unique(pairs.goal[order], return_index=True)[1])].tolist():
            start, hold, along = (
                spots.rows[pairs.start[at]],
                holds.rows[pairs.goal[at]],
                self._along[pairs.goal[at]],
            )
            entries[hold.node.number] += 1
            for region, ways in self._exits[hold.node.number].items():
                if entries[hold.node.number] <= _MOST_ENTRIES and region != node.number and hold.end.lip:
                    (there, lip), goal, climbs = min(ways, key=lambda way: abs(way[0][0] - along))
                    shimmy = hold.end.lip, Shimmy(lip.point, there > along, climbs)
                    cost = round(float(pairs.rank[at]) + abs(there - along) / 20, 6)
                    found[Node("ground", region)].append((cost, Crossing(start.end, goal, shimmy=shimmy)))
        return {
            other: Proposal([each for _, each in sorted(own, key=lambda x: x[0])], not self._proposer.envelope.uses)
            for other, own in found.items()
        }


def _runs(edges: EdgeIndex) -> Iterator[list[_Hold]]:
    """The holds along each stretch of chain that hands can follow. An inner corner has none, but is passed."""
    for chain in edges.chains():
        for held, ledges in groupby(chain.ledges, lambda ledge: ledge.has_handhold):
            holds, gone = [], 0.0
            for ledge in ledges if held else ():
                count = math.ceil(ledge.length / config.HOLD_SPACING) * (ledge.kind == "grab")
                for along in (ledge.length * (n + 0.5) / count for n in range(count)):
                    holds.append((gone + along, Lip(ledge.edge.at(ledge.start + along), ledge.edge.out)))
                gone += ledge.length
            if len(holds) > 1:
                yield holds


def _exits(grid: NavGrid, edges: EdgeIndex, holds: list[_Hold]) -> dict[int, list[tuple[_Hold, End, bool]]]:
    """By region: a hold, the place that it leads to, and whether that is by climbing."""
    settings, exits = edges.settings, defaultdict(list)
    for hold in holds:
        point, out, _ = hold[1]
        below = edges.world.ray(hanging_foot(point, out, settings), DOWN, config.FURTHEST)
        for spot, climbs in ((advance(point, out, -settings.radius), True), (below and below.point, False)):
            for place in grid.near(spot, 0.8 * grid.cell)[:1] if spot else ():
                exits[grid.region[place]].append((hold, End(grid.places[place].foot), climbs))
    return exits
