"""The regions of a finished search and the links between them, as the result lists them."""

from collections import deque
from collections.abc import Collection, Sequence

from sandbox.analysis.reach.logic.gates import is_met
from sandbox.analysis.reach.result import Region, RegionLink, Status, Trap
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Graph, Link, Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.geometry.vec import vec
from sandbox.physics.logic import Flags

_TELLING_KINDS = ("ride", "teleport", "launch")  # A chain of links is named after the first of these that it has.


def regions_of(search: Search, traps: Sequence[Trap], unsure_regions: Collection[int]) -> list[Region]:
    """Return every region of the grid with its status, in the order of their numbers."""
    grid = search.grid
    trapped_regions = {region for trap in traps for region in trap.regions}
    regions = []
    for number, members in enumerate(grid.members):
        status: Status
        if number in trapped_regions:
            status = "trap"
        elif Node("ground", number) in search.ease:
            status = "reachable"
        else:
            status = "unreachable"
        feet = grid.feet[members]
        squared_distances = ((feet - feet.mean(axis=0)) ** 2).sum(axis=1)
        middle = vec(feet[squared_distances.argmin()])
        regions.append(Region(status=status, area=grid.area(number), point=middle, unsure=number in unsure_regions))
    return regions


def region_links_of(search: Search) -> list[RegionLink]:
    """Return the easiest link from each region that was reached to each of its neighbours.

    A chain of links through movers and volumes counts as one.
    """
    flag_sets = {situation.flags for situation in search.progress.situations}
    region_links = []
    for source in sorted(node for node in search.ease if node.kind == "ground"):
        chains = _easiest_chains(search.graph, source, flag_sets)
        for target in sorted(node for node in chains if node.kind == "ground"):
            region_links.append(_region_link(search.grid, source, target, chains[target]))
    return region_links


def _easiest_chains(graph: Graph, source: Node, flag_sets: Collection[Flags]) -> dict[Node, list[Link]]:
    """Return the easiest chain of links to each node that is reached with no other ground on the way."""
    easiest: dict[Node, list[Link]] = {}
    waiting = deque([link] for link in _usable_links(graph, source, flag_sets))
    while waiting:
        chain = waiting.popleft()
        node = chain[-1].target
        if node == source or node.kind == "target":
            continue
        if node in easiest and _ease_of(chain) <= _ease_of(easiest[node]):
            continue
        easiest[node] = chain
        if node.kind != "ground":
            waiting.extend([*chain, link] for link in _usable_links(graph, node, flag_sets))
    return easiest


def _usable_links(graph: Graph, node: Node, flag_sets: Collection[Flags]) -> list[Link]:
    """Return the links from a node whose need is met by any of these sets of flags."""
    return [link for link in graph.links[node].values() if any(is_met(link.need, flags) for flags in flag_sets)]


def _ease_of(chain: Sequence[Link]) -> float:
    return min(link.ease for link in chain)


def _region_link(grid: NavGrid, source: Node, target: Node, chain: Sequence[Link]) -> RegionLink:
    ways = tuple(link.way for link in chain if link.way)
    if ways:
        start = ways[0].path[0]
        end = ways[-1].path[-1]
    else:
        start = grid.places[chain[0].start or 0].foot
        end = grid.places[chain[0].end or 0].foot
    return RegionLink(
        source=source.number, target=target.number, kind=_kind_of(chain), start=start, end=end, ways=ways
    )


def _kind_of(chain: Sequence[Link]) -> str:
    """Return the word for a chain of links: its most telling kind, or else that of its first leap."""
    kinds = [link.way.kind for link in chain if link.way]
    if any(link.target.kind == "deck" for link in chain):
        kinds.append("ride")
    for kind in _TELLING_KINDS:
        if kind in kinds:
            return kind
    return kinds[0] if kinds else "walk"
