"""Judges a search by what the options ask of it: what is dismissed, what is lost, and whether it fails."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import Entry, entries_of_reach
from sandbox.analysis.logic_remarks import UNKNOWN_AFTER
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Trap
from sandbox.cli.reach_comparison import EarlierReport, Losses, losses_since
from sandbox.cli.streams import counted
from sandbox.formats.axes import Axes, axes_for
from sandbox.level.model import Level

_FAULTS = ("soft-lock", "skip", "out of bounds")
_WINDOW_TOLERANCE = 1e-9  # seconds, so that a window of just the length that is asked for passes


class Dismissed:
    """The findings of a search that the level has dismissed."""

    def __init__(self, level: Level, entries: Sequence[Entry]) -> None:
        dismissals = Dismissals(level, entries)
        self.entries = [entry for entry in entries if dismissals.hides(entry)]

    def kinds(self, subject: MarkerReach | Trap) -> list[str]:
        """Return the kind of each finding about a marker or a trap that is dismissed."""
        return [entry.group for entry in self.entries if entry.subject is subject]

    def skips_left(self, result: MarkerReach) -> list[str]:
        """Return the names of the markers that can be skipped on the way to this one, unless that is dismissed."""
        hidden = [entry.script for entry in self.entries if entry.subject is result and entry.group == "skip"]
        return [
            name for name, script in result.skip_scripts.items() if not any(script is other for other in hidden)
        ]


@dataclass(frozen=True)
class ReachOutcome:
    """A finished search, with all that the command has to say about it."""

    level: Level
    reach_map: ReachMap
    axes: Axes  # of the JSON report
    dismissed: Dismissed
    losses: Losses | None  # with --against
    entries: list[Entry]  # the findings of the search
    complaints: list[str]  # of --min-window and --strict
    unchecked: list[str]  # a sentence for each check that was asked for and could not be made

    @property
    def assumptions(self) -> list[str]:
        """Return what the routes rely on, and what was left out of the level as open."""
        of_routes = [words for result in self.reach_map.markers for words in result.assumes]
        return list(dict.fromkeys((*of_routes, *self.level.origin.assumed_open)))

    def is_new_fault(self, entry: Entry) -> bool:
        """Return whether a finding fails any run, unless it is dismissed or the earlier report had it.

        That is so for a soft-lock, a skip, a route out of bounds, and a required marker that is missable.
        """
        is_required = isinstance(entry.subject, MarkerReach) and entry.subject.marker.traits.required
        if entry.group not in _FAULTS and not (entry.group == "missable" and is_required):
            return False
        return entry not in self.dismissed.entries and (self.losses is None or entry not in self.losses.old_faults)

    def fails(self) -> bool:
        """Return whether anything was found that makes the exit status 1."""
        if self.complaints or self.unchecked or any(map(self.is_new_fault, self.entries)):
            return True
        if self.losses is None:
            unreached = [result for result in self.reach_map.markers if result.is_missed]
        elif self.losses.gone:
            return True
        else:
            unreached = self.losses.unreached
        return any({"unreached", "unverified"}.isdisjoint(self.dismissed.kinds(result)) for result in unreached)


def judge_search(
    args: Namespace,
    level: Level,
    reach_map: ReachMap,
    earlier: EarlierReport | None,
    remarks: list[Entry],
    needs_markers: bool,
) -> ReachOutcome:
    """Check a search against the options, the markers of an earlier report, and the remarks on the level's logic.

    With `needs_markers`, a level that has no marker fails.
    """
    axes = axes_for(args.axes, level)
    entries = entries_of_reach(reach_map)
    dismissed = Dismissed(level, entries)
    # What a search that was stopped has not found is not known to be lost.
    losses = None if earlier is None or reach_map.is_partial else losses_since(earlier, reach_map, entries, axes)
    complaints = _window_complaints(reach_map, dismissed, args.min_window)
    if args.strict:
        complaints += _strict_complaints(reach_map, dismissed)
    unchecked = []
    if reach_map.is_partial:
        unchecked.append("The check fails, since the search was stopped before its end. This report is partial.")
    if needs_markers and not level.markers:
        unchecked.append("The check fails, since there is no marker to check.")
    elif earlier is not None and not earlier.markers:
        unchecked.append(f"The check fails, since {args.against} has no marker to compare with.")
    for remark in remarks:
        if remark.title == UNKNOWN_AFTER:
            unchecked.append(f"A skip could not be looked for: {remark.reason}")
    return ReachOutcome(level, reach_map, axes, dismissed, losses, entries, complaints, unchecked)


def _window_complaints(reach_map: ReachMap, dismissed: Dismissed, min_window: float) -> list[str]:
    """Return a sentence if any route is tighter than --min-window allows."""
    too_tight = 0
    for result in reach_map.wanted_markers:
        if not result.reachable or "hard route" in dismissed.kinds(result):
            continue
        if result.window is not None and result.window < min_window - _WINDOW_TOLERANCE:
            too_tight += 1
    if not too_tight:
        return []
    return [f"--min-window: the window is under {min_window:g} s for {counted(too_tight, 'marker')}."]


def _strict_complaints(reach_map: ReachMap, dismissed: Dismissed) -> list[str]:
    """Return a sentence each for the deadly routes, the traps and the skips, which --strict does not allow."""
    reached = [result for result in reach_map.wanted_markers if result.reachable]
    deadly = [result for result in reached if not result.survives and "deadly route" not in dismissed.kinds(result)]
    traps = [trap for trap in reach_map.traps if not dismissed.kinds(trap)]
    skips = [name for result in reached for name in dismissed.skips_left(result)]
    sentences = []
    if deadly:
        sentences.append(f"--strict: the player does not survive {counted(len(deadly), 'marker')}.")
    if traps:
        sentences.append(f"--strict: the level has {counted(len(traps), 'trap')}.")
    if skips:
        sentences.append(f"--strict: the level has {counted(len(skips), 'skip')}.")
    return sentences
