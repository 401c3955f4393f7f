"""All that is known to be amiss in a level, as one list with the worst first."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sandbox.analysis.check import OPEN_EDGE, Fault
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Trap
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, show, vec
from sandbox.level.marker import Marker
from sandbox.level.model import DISMISSAL_RANGE, Dismissal, Level
from sandbox.level.script import Script
from sandbox.sim.faults import Finding
from sandbox.sim.simulation import Simulation

# Each group with its heading. A finding's kind is its group, but faults and remarks have kinds of their own.
GROUPS = {
    "unreached": "No route found",
    "unverified": "Failed in the game",
    "trap": "Traps",
    "deadly route": "Deadly routes",
    "skip": "Skips",
    "fault": "Faults of the controller",
    "hard route": "Hard routes",
    "remark": "Remarks on the level",
    "warning": "Import warnings",
    "route": "Other routes",
}
_LEAST_RANGE = 0.01  # metres, which covers the rounding of a stored position
_HARD = ("hard", "frame-perfect")


@dataclass(frozen=True, eq=False)
class Entry:
    group: str
    title: str
    reason: str
    keys: tuple[Dismissal, ...]  # one for each place that it is found in
    script: Script | None = None  # that shows it
    bodies: tuple[int, ...] = ()
    subject: MarkerReach | Trap | Fault | None = field(default=None, repr=False)
    ground: Floats | None = field(default=None, repr=False)  # (N, 3): a trap is known by any of its places
    namesakes: tuple[Vec, ...] = field(default=(), repr=False)  # where the other markers of its marker's name are

    @property
    def places(self) -> list[Vec]:
        return [key.position for key in self.keys if key.position]

    def dismissals(self) -> tuple[Dismissal, ...]:
        """What to store. Bots fall out of a floating level somewhere else each time, so that goes as a whole."""
        if self.keys[0].kind == OPEN_EDGE and len(self.keys) > 1:
            return (Dismissal(OPEN_EDGE),)
        return tuple(self._dismissal_at(key) for key in self.keys)

    def _dismissal_at(self, key: Dismissal) -> Dismissal:
        """Return a dismissal of one place. It reaches no more than half way to a marker of the same name."""
        if key.position is None:
            return key
        within = DISMISSAL_RANGE
        for namesake in self.namesakes:
            within = min(within, math.dist(namesake, key.position) / 2)
        position = vec(round(coordinate, 2) for coordinate in key.position)
        return replace(key, position=position, within=max(round(within, 2), _LEAST_RANGE))

    def distance_to(self, point: Vec) -> float:
        """Return the distance from a point to the nearest of its places, or infinity if it has none."""
        places = np.array(self.places).reshape(-1, 3) if self.ground is None else self.ground
        return float(np.linalg.norm(places - point, axis=1).min(initial=math.inf))


def _of_marker(found: MarkerReach, namesakes: tuple[Vec, ...]) -> Iterator[Entry]:
    marker, route = found.marker, found.full_script or found.script

    def entry(group: str, reason: str, script: Script = route, name: str = marker.name) -> Entry:
        keys = (Dismissal(group, name, marker.position),)
        return Entry(group, marker.name, reason, keys, script, subject=found, namesakes=namesakes)

    if not found.reachable:
        yield entry("unreached", found.reason)
        return
    if found.verdict and not found.verdict.verified:
        yield entry("unverified", found.verdict.failure)
    for name, script in found.skip_scripts.items():
        yield entry("skip", f"it can be reached without {name}", script, f"{marker.name} without {name}")
    if not found.survives:
        yield entry("deadly route", "it was touched only on the way to a death")
    step = next((step for step in found.steps if step.window == found.window), None)
    timing = (
        f"its tightest {step.action} has a window of {step.window:.2f} s"
        if step and step.window
        else "it needs no timing"
    )
    verified = ", verified in the game" * bool(found.verdict and found.verdict.verified)
    if found.grade in _HARD or found.survives:
        yield entry("hard route" if found.grade in _HARD else "route", f"{found.grade}{verified}: {timing}")


def of_reach(found: ReachMap) -> list[Entry]:
    hardest = sorted(found.markers, key=lambda each: (each.short_by or math.inf, each.window or math.inf))
    markers_by_name: dict[str, list[Marker]] = defaultdict(list)
    for result in found.markers:
        markers_by_name[result.marker.name].append(result.marker)
    entries: list[Entry] = []
    for result in hardest:
        same_name = markers_by_name[result.marker.name]
        namesakes = tuple(marker.position for marker in same_name if marker is not result.marker)
        entries += _of_marker(result, namesakes)
    for trap in found.traps:
        reason = f"no way out of these {trap.area:,.0f} m\u00b2 was found"
        reason += f" without {' or '.join(trap.missing)}" * bool(trap.missing) + ", nor a way to die" * (
            not trap.can_die
        )
        keys, ground = (Dismissal("trap", "", trap.position),), found.feet[np.isin(found.region, trap.regions)]
        title = f"trap at {show(trap.position)}"
        entries.append(
            Entry("trap", title, reason, keys, trap.script, (), trap, np.vstack((ground, trap.position)))
        )
    return entries


def of_finding(finding: Finding, group: str, fault: Fault | None = None) -> Entry:
    keys = (Dismissal(finding.kind, "", finding.position),)
    return Entry(group, finding.kind, finding.detail, keys, fault.script if fault else None, finding.bodies, fault)


def of_warning(level: Level, warning: str) -> Entry:
    """It is known by its words, without the folders and the numbers that may change."""
    folders = (os.path.join(each.parent, "") for each in (level.path.resolve(), level.path)) if level.path else ()
    for folder in (each for each in folders if each != os.path.join(".", "")):
        warning = warning.replace(folder, "")
    place, _, reason = warning.partition(": ")
    return Entry("warning", place, reason, (Dismissal("warning", re.sub(r"\d+", "#", reason or place)),))


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """The worst group first. Remarks that say the same are one entry with several places."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[(entry.title, entry.reason) if entry.group == "remark" else entry].append(entry)
    ranks = list(GROUPS)
    return sorted(map(_merged, alike.values()), key=lambda e: (ranks.index(e.group), e.keys[0].kind == OPEN_EDGE))


def _merged(entries: Sequence[Entry]) -> Entry:
    first = entries[0]
    if len(entries) == 1:
        return first
    floats = "bots fell out of the level, which is no fault if it is meant to float"
    reason, keys = floats if first.title == OPEN_EDGE else first.reason, tuple(each.keys[0] for each in entries)
    return Entry(first.group, f"{first.title}, in {len(entries)} places", reason, keys)


def path_of(sim: Simulation, script: Script) -> Floats:
    """The foot (N, 3) on each tick of a script, played by a character of its own."""
    character = sim.character("pilot", script.start or sim.spawn)
    character.spawn, feet = sim.spawn, [character.position]
    for controls in script.controls():
        character.tick(controls)
        feet.append(character.position)
    return np.array(feet)
