"""What `reach` says about a level: in words, as JSON, and against an earlier report."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from sandbox.analysis.reach.result import HONESTY, ReachMap
from sandbox.analysis.reach.search import Reach
from sandbox.analysis.reach.statuses import STATUSES
from sandbox.cli.common import counted
from sandbox.cli.streams import say
from sandbox.formats import limits
from sandbox.formats.axes import Axes
from sandbox.formats.json_document import FORMAT, read_json
from sandbox.formats.native.script import write_script
from sandbox.geometry.vec import Vec, bounds_of, show, vec
from sandbox.level.marker import Marker

Margins = dict[int, tuple[float, float] | None]  # by the index of a link
_LISTED = 5


def _inside(reach: Reach, region: int) -> Vec:
    """The place of a region that is nearest its middle."""
    feet = reach.ground.feet[reach.ground.members[region]]
    return vec(feet[((feet - feet.mean(axis=0)) ** 2).sum(axis=1).argmin()])


def earlier_markers(path: Path) -> list[tuple[str, Vec, bool]]:
    root = read_json(path)
    root.check_format()
    listed = root.members().get("markers") or root.fail("'markers' is missing, so this is not a report of reach")
    found = []
    for item in listed.items(limits.BODIES):
        fields = item.members()
        for key in (key for key in ("name", "position", "reachable") if key not in fields):
            item.fail(f"'{key}' is missing, so this is not a report of reach")
        found.append(
            (fields["name"].text(), vec(fields["position"].numbers(3, -1e12, 1e12)), fields["reachable"].flag())
        )
    return found


def lost_since(earlier: list[tuple[str, Vec, bool]], found: ReachMap, axes: Axes) -> list[Marker]:
    """Those that had a route and now have none. Markers of one name are paired by nearness, since lines shift."""
    pairs = sorted(
        (math.dist(position, axes.point(marker.position)), old, new)
        for old, (name, position, _) in enumerate(earlier)
        for new, (marker, _) in enumerate(found.markers)
        if marker.name == name
    )
    olds, news, lost = set[int](), set[int](), []
    for _, old, new in pairs:
        if old not in olds and new not in news:
            olds.add(old)
            news.add(new)
            lost += [new] if earlier[old][2] and not found.markers[new][1] else []
    return [found.markers[number][0] for number in sorted(lost)]


def as_json(reach: Reach, found: ReachMap, margins: Margins, axes: Axes) -> dict[str, Any]:
    def placed(point: Vec) -> list[float]:
        return [round(value, 4) + 0.0 for value in axes.point(point)]

    regions = []
    for number, members in enumerate(reach.ground.members):
        places = [placed(reach.ground.places[index].foot) for index in members]
        box = bounds_of(map(vec, places))
        entry: dict[str, object] = {
            "id": number,
            "status": found.status[number],
            "area": round(len(members) * found.cell**2, 4),
        }
        regions.append(
            {**entry, "point": placed(_inside(reach, number)), "min": box[:3], "max": box[3:], "places": places}
        )
    links = []
    for number, link in enumerate(found.links):
        path = link.path or (vec(found.feet[link.start]), vec(found.feet[link.end]))
        links.append(
            {
                "from": link.source,
                "to": link.target,
                "kind": link.kind,
                "start": placed(path[0]),
                "end": placed(path[-1]),
            }
        )
        if window := margins.get(number):
            links[-1]["margin"] = {"early": round(window[0], 4), "late": round(window[1], 4)}
    markers = []
    for (marker, reached), verdict in zip(found.markers, found.verdicts):
        entry = {
            "name": marker.name,
            "position": placed(marker.position),
            "source": marker.source,
            "reachable": reached,
        }
        script = write_script(reach.sim.script(verdict.controls))
        missed = {
            "reason": verdict.reason,
            "miss": round(verdict.miss, 4),
            "nearest": verdict.nearest and placed(verdict.nearest),
        }
        markers.append(entry | ({"script": script} if reached else {**missed, "miss_script": script}))
    return {
        "format": FORMAT,
        "note": HONESTY,
        "cell": found.cell,
        "spawn_region": found.home,
        "ran_out": found.ran_out,
        "traps_untried": found.traps_untried,
        "assumed_open": reach.sim.setup.origin.assumed_open,
        "markers": markers,
        "regions": regions,
        "links": links,
    }


def named(marker: Marker) -> str:
    return f"{marker.name}{f' ({marker.source})' * bool(marker.source)} at {show(marker.position)}"


def print_report(reach: Reach, found: ReachMap, margins: Margins) -> None:
    count = sum(reached for _, reached in found.markers)
    if found.markers:
        say(f"{count:,} of {counted(len(found.markers), 'marker')} can be reached.")
    else:
        say("The level has no markers, so nothing was checked. Add some, or name them in a game file.")
    if found.home is None:
        say("The player never comes to stand on still ground from the spawn.")
    if found.ran_out:
        say("The search ran out before it had tried everything. --effort buys a longer one.")
    for (marker, reached), verdict in zip(found.markers, found.verdicts):
        if not reached:
            say(f"  {named(marker)}: NO ROUTE FOUND; {verdict.reason}")
    if doors := reach.sim.setup.origin.assumed_open:
        say("Assumed open:", *(f"  {door}" for door in doors))
    for status, words in zip(STATUSES, ("reachable", "traps (entered, with no way out found)", "no route found")):
        regions = [number for number, each in enumerate(found.status) if each == status]
        say(f"{words}: {counted(len(regions), 'region')}, {found.area(status):,.1f} m2")
        traps = [
            sorted(trap, key=lambda n: -len(reach.ground.members[n])) for trap in found.traps if status == "trap"
        ]
        areas = [sum(len(reach.ground.members[number]) for number in trap) * found.cell**2 for trap in traps]
        for area, (largest, *others) in sorted(zip(areas, traps), reverse=True)[:_LISTED]:
            more = f" and {len(others):,} more" * bool(others)
            say(f"  region {largest}{more}: {area:,.1f} m2 around {show(_inside(reach, largest))}")
        if traps and found.traps_untried:
            say("  The search for ways out ran out, so some of these may have one. --effort buys a longer search.")
    kinds = Counter(link.kind for link in found.links)
    say(
        f"{counted(len(found.links), 'link')} proved"
        + "".join(f", {n} {kind}" for kind, n in sorted(kinds.items()))
    )
    for number, window in margins.items():
        link = found.links[number]
        if window and link.flight and link.flight.takeoff:
            timing = f"{window[0] * 1000:.0f} ms early or {window[1] * 1000:.0f} ms late"
            say(
                f"  {link.kind} from region {link.source} to {link.target}, at {show(link.flight.takeoff)}: "
                f"{timing}"
            )
    say(HONESTY)
