"""Which shimmies are worth trying: catch a chain in one place, and climb or let go in another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.pilot import Traverse
from sandbox.analysis.reach.places import Lip
from sandbox.analysis.reach.proposals import Proposals, Proposer, filed
from sandbox.analysis.reach.trials import Proposal
from sandbox.edges.hanging import hanging_foot
from sandbox.edges.index import EdgeIndex
from sandbox.geometry.vec import DOWN, advance
from sandbox.kcc.climbs import MANTLE

_SPACING = 0.75  # metres between the holds that are considered
_FURTHEST_DROP = 30.0
_AT_ONCE = 32  # holds that are matched against the ground near them
_MOST_ENTRIES = 3  # from one region onto one run of holds

_Hold = tuple[float, Lip]  # metres along its run, and the place


def traverses(ground: Ground, edges: EdgeIndex, proposer: Proposer) -> Proposals:
    found: dict[tuple[int, int], list[tuple[float, Proposal]]] = defaultdict(list)
    for holds in _runs(edges):
        exits = _exits(ground, edges, holds)
        for source, entries in _entries(ground, proposer, holds).items() if exits else ():
            for cost, number, start in entries:
                at, lip = holds[number]
                for target in exits.keys() - {source}:
                    end, goal, climbs = min(exits[target], key=lambda way: abs(way[0][0] - at))
                    way = Traverse(end[1].point, end[0] - at, climbs)
                    proposal = Proposal(ground.places[start].foot, ground.places[goal].foot, lip, False, way)
                    found[source, target].append((round(cost + abs(way.distance) / 20, 6), proposal))
    return filed(found)


def _runs(edges: EdgeIndex) -> Iterator[list[_Hold]]:
    """The holds along each stretch of chain that hands can follow. An inner corner has none, but is passed."""
    for chain in edges.chains():
        for held, ledges in groupby(chain.ledges, lambda ledge: ledge.has_handhold):
            holds, gone = [], 0.0
            for ledge in ledges if held else ():
                count = math.ceil(ledge.length / _SPACING) * (ledge.kind == "grab")
                for along in (ledge.length * (n + 0.5) / count for n in range(count)):
                    holds.append((gone + along, Lip(ledge.edge.at(ledge.start + along), ledge.edge.out)))
                gone += ledge.length
            if len(holds) > 1:
                yield holds


def _exits(ground: Ground, edges: EdgeIndex, holds: list[_Hold]) -> dict[int, list[tuple[_Hold, int, bool]]]:
    """By region: a hold, the place that it leads to, and whether that is by climbing."""
    settings, exits = edges.settings, defaultdict(list)
    for hold in holds:
        point, out = hold[1]
        below = edges.world.ray(hanging_foot(point, out, settings), DOWN, _FURTHEST_DROP)
        for spot, climbs in ((advance(point, out, -settings.radius), True), (below and below.point, False)):
            for place in ground.near(spot, 0.8 * ground.cell)[:1] if spot else ():
                exits[int(ground.region[place])].append((hold, place, climbs))
    return exits


def _entries(ground: Ground, proposer: Proposer, holds: list[_Hold]) -> dict[int, list[tuple[float, int, int]]]:
    """By region: the cost, hold and place of the likeliest few jumps onto these holds."""
    point, out = (np.array([lip[part] for _, lip in holds]) for part in (0, 1))
    firsts = range(0, len(holds), _AT_ONCE)
    found = [proposer.pairs(point[at : at + _AT_ONCE], out[at : at + _AT_ONCE], leaving=False) for at in firsts]
    hold = np.concatenate([each[0] + at for each, at in zip(found, firsts)])
    place, cost = np.concatenate([each[1] for each in found]), np.concatenate([each[2] for each in found])
    hanging = point[hold, 1] - ground.feet[place, 1] > MANTLE[1]
    hold, place, cost = hold[hanging], place[hanging], cost[hanging].round(6)
    order = np.argsort(cost, kind="stable")
    order = order[np.sort(np.unique(ground.region[place[order]] * len(holds) + hold[order], return_index=True)[1])]
    entries = defaultdict(list)
    for entry in zip(cost[order].tolist(), hold[order].tolist(), place[order].tolist()):
        entries[int(ground.region[entry[2]])].append(entry)
    return {region: listed[:_MOST_ENTRIES] for region, listed in entries.items()}
