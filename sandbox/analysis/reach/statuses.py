"""Which regions can be reached, and which are traps, given the links between them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

Status = Literal["reachable", "trap", "unreachable"]
STATUSES: tuple[Status, ...] = ("reachable", "trap", "unreachable")


def ways_from(pairs: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    """The regions that each one leads to, for `spread`."""
    ways = defaultdict(list)
    for source, target in pairs:
        ways[source].append(target)
    return ways


def spread(starts: Iterable[int], ways: Mapping[int, list[int]]) -> set[int]:
    found = list(starts)
    seen = set(found)
    for region in found:
        fresh = [other for other in ways.get(region, ()) if other not in seen]
        seen.update(fresh)
        found += fresh
    return seen


def statuses(
    count: int, home: int | None, links: Collection[tuple[int, int]], visited: Iterable[int] = ()
) -> list[Status]:
    """A trap is a set of regions, other than the spawn's, that links lead into and none leads out of."""
    onward, back = ways_from(links), ways_from((target, source) for source, target in links)
    status: list[Status] = ["unreachable"] * count
    homes = [] if home is None else [home]
    reached = spread([*homes, *sorted(visited)], onward)
    for region in reached:
        status[region] = "reachable"
    undecided = reached - spread(homes, back)
    while undecided:
        region = min(undecided)
        after, before = spread([region], onward), spread([region], back)
        for each in after if after <= before else ():
            status[each] = "trap"
        undecided -= before
    return status
