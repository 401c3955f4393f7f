"""Gathers all that is known to be amiss in a level into one list, with the worst first."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sandbox.analysis.check import OPEN_EDGE, Fault
from sandbox.analysis.reach.grading.windows import show_window
from sandbox.analysis.reach.result import GameFindings, KindFinding, MarkerReach, ReachMap, Step, Trap, Verdict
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
    "soft-lock": "Soft-locks",
    "out of bounds": "Out of bounds",
    "unverified": "Not verified in the game",
    "unfinished": "Not found before the search was stopped",
    "unsure": "Things that are unsure",
    "script error": "Script errors",
    "trap": "Traps",
    "deadly route": "Deadly routes",
    "skip": "Skips",
    "missable": "Missable markers",
    "fault": "Faults of the controller",
    "hard route": "Hard routes",
    "remark": "Remarks on the level",
    "warning": "Import warnings",
    "route": "Other routes",
    "kind": "What things are",
    "sought": "Still being searched for",
    "verified": "Verified in the game",
}
_LEAST_RANGE = 0.01  # metres, which covers the rounding of a stored position
_HARD_GRADES = ("hard", "frame-perfect")


@dataclass(frozen=True, eq=False)
class Entry:
    """A row of the list of findings."""

    group: str  # a key of GROUPS
    title: str
    reason: str
    keys: tuple[Dismissal, ...]  # one for each place that it is found in
    script: Script | None = None  # that shows it
    bodies: tuple[int, ...] = ()
    subject: MarkerReach | Trap | Fault | KindFinding | None = field(default=None, repr=False)
    ground: Floats | None = field(default=None, repr=False)  # (N, 3): a trap is known by any of its places
    namesakes: tuple[Vec, ...] = field(default=(), repr=False)  # where the other markers of its marker's name are

    @property
    def places(self) -> list[Vec]:
        """Return the positions at which the finding was made."""
        return [key.position for key in self.keys if key.position]

    @property
    def steps(self) -> tuple[Step, ...]:
        """Return the steps of the finding's route, if they are known."""
        subject = self.subject
        if not isinstance(subject, MarkerReach | Trap) or self.group == "skip":
            return ()
        if isinstance(subject, MarkerReach) and self.group == "missable":
            return subject.missable_steps
        return subject.steps

    @property
    def game_path(self) -> tuple[Vec, ...]:
        """Return where the real game's player was on each tick of a proof, if the finding has one."""
        if isinstance(self.subject, MarkerReach) and self.subject.verdict:
            return self.subject.verdict.path
        return ()

    def dismissals(self) -> tuple[Dismissal, ...]:
        """Return the dismissals that a level stores in order to hide this finding.

        Bots fall out of a floating level somewhere else each time, so open edges are dismissed as a whole.
        """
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


def _of_marker(result: MarkerReach, namesakes: tuple[Vec, ...], is_partial: bool) -> Iterator[Entry]:
    """Yield the findings about one marker and its route."""
    marker = result.marker
    route = result.full_script or result.script

    def entry(group: str, reason: str, script: Script = route, name: str = marker.name) -> Entry:
        keys = (Dismissal(group, name, marker.position),)
        return Entry(group, marker.name, reason, keys, script, subject=result, namesakes=namesakes)

    if marker.traits.forbidden:
        if result.reachable:
            yield entry("out of bounds", "it is forbidden, and a route gets there", result.script)
        return
    if not result.reachable:
        yield entry("unfinished" if is_partial else "unreached", result.reason)
        return
    if result.missable_script:
        yield entry("missable", describe_missable(result), result.missable_script)
    for skipped, script in result.skip_scripts.items():
        yield entry("skip", f"it can be reached without {skipped}", script, f"{marker.name} without {skipped}")
    if not result.survives:
        yield entry("deadly route", "it was touched only on the way to a death")
    if result.grade in _HARD_GRADES:
        yield entry("hard route", _describe_route(result))
    elif result.survives:
        yield entry("route", _describe_route(result))


def _of_verdict(result: MarkerReach, verdict: Verdict, namesakes: tuple[Vec, ...], is_partial: bool) -> Entry:
    """Return the finding about a marker in the real game. It has no script, since only the game can play it."""
    if verdict.verified:
        group = "verified"
        reason = f"verified in the game, in {result.seconds:.1f} s of play"
    elif is_partial:
        group = "sought"
        reason = "it has no proof yet"
    else:
        group = "unverified"
        reason = verdict.failure
    marker = result.marker
    keys = (Dismissal(group, marker.name, marker.position),)
    return Entry(group, marker.name, reason, keys, subject=result, namesakes=namesakes)


def describe_missable(result: MarkerReach) -> str:
    """Return the words that say when a marker is lost for good."""
    words = f"it can no longer be had {result.missable_cause}".rstrip()
    return f"it is required, and {words}" if result.marker.traits.required else words


def describe_soft_lock(trap: Trap) -> str:
    """Return the words that say when no finish can be reached any more."""
    return f"no finish can be reached {trap.cause or 'from here'}, even by dying"


def _describe_route(result: MarkerReach) -> str:
    """Return a route's grade, with the step that earns it."""
    grade = f"{result.grade}, by way of a death" if result.deaths else result.grade
    tightest = next((step for step in result.steps if step.window == result.window), None)
    if tightest and tightest.window is not None:
        return f"{grade}: its tightest {tightest.name} has a window of {show_window(tightest.window)}"
    return f"{grade}: it needs no timing"


def _of_trap(trap: Trap, reach_map: ReachMap) -> Entry:
    reason = f"no way out of these {trap.area:,.0f} m\u00b2 was found"
    if trap.missing:
        reason += f" without {' or '.join(trap.missing)}"
    if not trap.can_die:
        reason += ", nor a way to die"
    group = "trap"
    if trap.soft_lock:
        group = "soft-lock"
        reason = describe_soft_lock(trap)
    keys = (Dismissal(group, "", trap.position),)
    feet = reach_map.feet[np.isin(reach_map.region, trap.regions)]
    ground = np.vstack((feet, trap.position))
    return Entry(group, f"{group} at {show(trap.position)}", reason, keys, trap.script, subject=trap, ground=ground)


def entries_of_reach(reach_map: ReachMap) -> list[Entry]:
    """Return the findings of a search: the nearest misses and the tightest routes first, and then the traps."""
    markers_by_name: dict[str, list[Marker]] = defaultdict(list)
    for result in reach_map.markers:
        markers_by_name[result.marker.name].append(result.marker)
    entries: list[Entry] = []
    for result in sorted(reach_map.markers, key=_nearest_miss_first):
        same_name = markers_by_name[result.marker.name]
        namesakes = tuple(marker.position for marker in same_name if marker is not result.marker)
        if result.verdict and reach_map.game:
            entries.append(_of_verdict(result, result.verdict, namesakes, reach_map.game.is_partial))
        else:
            entries += _of_marker(result, namesakes, reach_map.is_partial)
    entries += [_of_trap(trap, reach_map) for trap in reach_map.traps]
    if reach_map.game:
        entries += entries_of_game(reach_map.game)
    return entries


def entries_of_game(findings: GameFindings) -> list[Entry]:
    """Return a row for each kind of thing in a real game, and for each of its script errors."""
    entries = []
    for kind in findings.kinds:
        group = "unsure" if kind.settling_rule else "kind"
        keys = (Dismissal(group, kind.name, kind.positions[0]),)
        title = f"{kind.name} ({len(kind.positions):,}): {kind.role}"
        if kind.is_settled:
            title += ", by your rule"
        entries.append(Entry(group, title, kind.evidence, keys, subject=kind))
    for error in findings.errors:
        keys = (Dismissal("script error", re.sub(r"\d+", "#", error)),)
        entries.append(Entry("script error", "A script failed", error, keys))
    return entries


def _nearest_miss_first(result: MarkerReach) -> tuple[float, float]:
    """Return a key that sorts markers by how far short they fell, and then by their timing window."""
    return result.short_by or math.inf, result.window or math.inf


def entry_of_finding(finding: Finding, group: str, fault: Fault | None = None) -> Entry:
    """Return the entry for a remark on the level, or for a fault of the controller."""
    keys = (Dismissal(finding.kind, "", finding.position),)
    script = fault.script if fault else None
    return Entry(group, finding.kind, finding.detail, keys, script, finding.bodies, fault)


def entry_of_warning(level: Level, warning: str) -> Entry:
    """Return the entry for a reader's warning.

    It is known by its words, without the folders and the numbers, which may change.
    """
    if level.path:
        warning = _without_folder(warning, level.path.resolve().parent)
        warning = _without_folder(warning, level.path.parent)
    place, _, reason = warning.partition(": ")
    words = re.sub(r"\d+", "#", reason or place)
    return Entry("warning", place, reason, (Dismissal("warning", words),))


def _without_folder(text: str, folder: Path) -> str:
    if folder == Path():
        return text
    return text.replace(os.path.join(folder, ""), "")


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Sort entries with the worst group first. Remarks that say the same become one entry with several places."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        key = (entry.title, entry.reason) if entry.group == "remark" else entry
        alike[key].append(entry)
    return sorted(map(_merged, alike.values()), key=_rank)


def _rank(entry: Entry) -> tuple[int, bool]:
    """Return a key that sorts by group, with open edges last in theirs."""
    return list(GROUPS).index(entry.group), entry.keys[0].kind == OPEN_EDGE


def _merged(entries: Sequence[Entry]) -> Entry:
    """Return one entry that has the places of all these, which say the same."""
    first = entries[0]
    if len(entries) == 1:
        return first
    reason = first.reason
    if first.title == OPEN_EDGE:
        reason = "bots fell out of the level, which is no fault if it is meant to float"
    keys = tuple(entry.keys[0] for entry in entries)
    return Entry(first.group, f"{first.title}, in {len(entries)} places", reason, keys)


def path_of(sim: Simulation, script: Script) -> Floats:
    """Play a script with a character of its own, and return the foot (N, 3) on each tick."""
    character = sim.character("pilot", script.start or sim.spawn)
    character.spawn = sim.spawn
    feet = [character.position]
    for controls in script.controls():
        character.tick(controls)
        feet.append(character.position)
    return np.array(feet)
