"""What `reach` says about a level: in words and as JSON."""

from collections import Counter
from typing import Any

import numpy as np

from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import of_reach
from sandbox.analysis.reach.grading import grade_of
from sandbox.analysis.reach.result import HONESTY, STATUSES, MarkerReach, ReachMap, RegionLink, Trap
from sandbox.analysis.reach.targets import is_finish
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import counted
from sandbox.cli.streams import say
from sandbox.formats.axes import Axes
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.script import write_script
from sandbox.geometry.vec import Vec, bounds_of, show, vec
from sandbox.level.marker import Marker
from sandbox.level.model import Level

_LISTED = 5


class Dismissed:
    """The findings of a search that the level has dismissed."""

    def __init__(self, level: Level, found: ReachMap) -> None:
        entries = of_reach(found) if level.dismissed else []
        dismissals = Dismissals(level, entries)
        self.entries = [entry for entry in entries if dismissals.hides(entry)]

    def kinds(self, subject: MarkerReach | Trap) -> list[str]:
        return [each.group for each in self.entries if each.subject is subject]

    def skips_left(self, found: MarkerReach) -> list[str]:
        gone = [each.script for each in self.entries if each.subject is found and each.group == "skip"]
        return [name for name, script in found.skip_scripts.items() if not any(script is each for each in gone)]

    def as_json(self, subject: MarkerReach | Trap) -> dict[str, list[str]]:
        return {"dismissed": kinds} if (kinds := self.kinds(subject)) else {}


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4) + 0.0


def _placed(axes: Axes, point: Vec) -> list[float]:
    return [round(value, 4) + 0.0 for value in axes.point(point)]


def _marker_json(found: MarkerReach, axes: Axes) -> dict[str, Any]:
    marker, jump = found.marker, found.blocked_at
    entry = {
        "name": marker.name,
        "position": _placed(axes, marker.position),
        "source": marker.source,
        "reachable": found.reachable,
        "survives": found.survives,
        "seconds": _rounded(found.seconds),
        "window": _rounded(found.window),
        "grade": found.grade if found.reachable else None,
        "steps": [
            {
                "action": step.action,
                "from": _placed(axes, step.start),
                "to": _placed(axes, step.end),
                "tick": step.tick,
                "window": _rounded(step.window),
            }
            for step in found.steps
        ],
        "needs": found.needs,
        "assumes": found.assumes,
        "skips": found.skips,
        "skip_scripts": {name: write_script(script) for name, script in found.skip_scripts.items()},
        "short_by": _rounded(found.short_by),
        "blocked_at": jump and {"from": _placed(axes, jump[0]), "to": _placed(axes, jump[1])},
    }
    if verdict := found.verdict:
        entry |= {"verified": verdict.verified} | ({} if verdict.verified else {"failure": verdict.failure})
    if found.full_script:
        return entry | {"script": write_script(found.script), "full_script": write_script(found.full_script)}
    nearest = found.nearest and _placed(axes, found.nearest)
    missed = {"reason": found.reason, "miss": _rounded(found.miss), "nearest": nearest}
    return entry | missed | {"miss_script": write_script(found.script)}


def _link_json(link: RegionLink, margins: bool, axes: Axes) -> dict[str, Any]:
    entry = {
        "from": link.source,
        "to": link.target,
        "kind": link.kind,
        "start": _placed(axes, link.start),
        "end": _placed(axes, link.end),
        "window": _rounded(link.window),
        "grade": link.grade,
        "slack": _rounded(link.slack),
    }
    margin = link.margin if margins else None
    return entry | ({"margin": {"early": _rounded(margin[0]), "late": _rounded(margin[1])}} if margin else {})


def _assumed(level: Level, found: ReachMap) -> list[str]:
    """What a route relies on, and what was left out of the level as open."""
    return list(
        dict.fromkeys((*(words for each in found.markers for words in each.assumes), *level.origin.assumed_open))
    )


def as_json(level: Level, found: ReachMap, margins: bool, axes: Axes) -> dict[str, Any]:
    dismissed = Dismissed(level, found)
    regions, order = [], np.argsort(found.region, kind="stable")
    members = np.split(found.feet[order], np.flatnonzero(np.diff(found.region[order])) + 1)
    for number, (region, feet) in enumerate(zip(found.regions, members)):
        places = [_placed(axes, foot) for foot in feet.tolist()]
        box = bounds_of(map(vec, places))
        entry = {"id": number, "status": region.status, **({"unsure": True} if region.unsure else {})}
        extent = {"point": _placed(axes, region.point), "min": box[:3], "max": box[3:], "places": places}
        regions.append(entry | {"area": _rounded(region.area)} | extent)
    traps = [
        {
            "position": _placed(axes, trap.position),
            "area": _rounded(trap.area),
            "regions": trap.regions,
            "can_die": trap.can_die,
            "missing": trap.missing,
            "script": write_script(trap.script),
            **dismissed.as_json(trap),
        }
        for trap in found.traps
    ]
    return {
        "format": FORMAT,
        "note": HONESTY,
        "character": character_json(level),
        "cell": found.cell,
        "spawn_region": found.home,
        "ran_out": found.ran_out,
        "traps_untried": found.traps_untried,
        "assumed_open": _assumed(level, found),
        "markers": [_marker_json(each, axes) | dismissed.as_json(each) for each in found.markers],
        "traps": traps,
        "regions": regions,
        "links": [_link_json(each, margins, axes) for each in found.links],
    }


def named(marker: Marker) -> str:
    return f"{marker.name}{f' ({marker.source})' * bool(marker.source)} at {show(marker.position)}"


def _print_markers(found: ReachMap, dismissed: Dismissed) -> None:
    reached = [each for each in found.markers if each.reachable]
    if found.markers:
        say(f"{len(reached):,} of {counted(len(found.markers), 'marker')} can be reached.")
    else:
        say("The level has no markers, so nothing was checked. Add some, or name them in a game file.")
    if found.home is None:
        say("The player never comes to stand on still ground from the spawn.")
    if found.ran_out:
        say("The search ran out before it had tried everything. --effort buys a longer one.")
    for each in found.markers:
        kinds = dismissed.kinds(each)
        if "unreached" in kinds or ("hard route" if each.survives else "deadly route") in kinds:
            continue
        if not each.reachable:
            say(f"  {named(each.marker)}: NO ROUTE FOUND; {each.reason}")
        elif not each.survives:
            say(f"  {named(each.marker)}: it was touched only on the way to a death")
        elif each.grade != grade_of(None):
            step = next(step for step in each.steps if step.window == each.window)
            tightest = f"the {step.action} from {show(step.start)} has a window of {step.window:.2f} s"
            say(f"  {named(each.marker)}: {each.grade}; {tightest}")
    for each in reached:
        say(
            *(
                f"  {named(each.marker)}: SKIP; it can be reached without {name}"
                for name in dismissed.skips_left(each)
            )
        )
        if each.needs and is_finish(each.marker):
            say(f"  {named(each.marker)}: its route needs {', '.join(each.needs)}")
    if grades := Counter(each.grade for each in reached):
        say(f"Routes: {', '.join(f'{count} {grade}' for grade, count in sorted(grades.items()))}.")


def print_report(level: Level, found: ReachMap, margins: bool) -> None:
    dismissed = Dismissed(level, found)
    _print_markers(found, dismissed)
    say(character_line(level))
    if doors := _assumed(level, found):
        say("The routes assume:", *(f"  {door}" for door in doors))
    for status, words in zip(STATUSES, ("reachable", "traps (entered, with no way out found)", "no route found")):
        count = sum(region.status == status for region in found.regions)
        say(f"{words}: {counted(count, 'region')}, {found.area(status):,.1f} m2")
        for trap in (
            [each for each in found.traps if not dismissed.kinds(each)][:_LISTED] if status == "trap" else ()
        ):
            more = f" and {len(trap.regions) - 1:,} more" * (len(trap.regions) > 1)
            ending = f"; the player may come here without {' or '.join(trap.missing)}" * bool(trap.missing)
            ending += "" if trap.can_die else "; no way to die there was found either"
            say(f"  region {trap.regions[0]}{more}: {trap.area:,.1f} m2 around {show(trap.position)}{ending}")
        if status == "trap" and (unsure := sum(region.unsure for region in found.regions)):
            say(f"  No way back is known from {counted(unsure, 'more region')}, but the search ran out there.")
    kinds = Counter(link.kind for link in found.links)
    say(
        f"{counted(len(found.links), 'link')} proved"
        + "".join(f", {n} {kind}" for kind, n in sorted(kinds.items()))
    )
    for link in found.links if margins else ():
        if margin := link.margin:
            say(
                f"  {link.kind} from region {link.source} to {link.target}, at {show(link.start)}: "
                f"{margin[0] * 1000:.0f} ms early or {margin[1] * 1000:.0f} ms late ({link.grade})"
            )
    if dismissed.entries:
        say(f"The level has dismissed {counted(len(dismissed.entries), 'finding')}, which this leaves out.")
    say(HONESTY)
    if verdicts := [(each.marker, each.verdict) for each in found.markers if each.verdict]:
        count = sum(each.verified for _, each in verdicts)
        say("", f"{count:,} of {counted(len(verdicts), 'marker')} verified in the game.")
        say(*(f"  {named(marker)}: NOT VERIFIED; {each.failure}" for marker, each in verdicts if not each.verified))
