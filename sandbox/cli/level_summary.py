"""What the check of one level came to, in the form that the table, the page and the JUnit file all read."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import GROUPS, Entry, entry_of_warning
from sandbox.analysis.reach.result import ChangeKind, MarkerReach, ProofChange
from sandbox.cli.reach_outcome import ReachOutcome
from sandbox.geometry.vec import Vec
from sandbox.level.marker import is_finish
from sandbox.sim.simulation import Simulation

# Each group of findings with its heading. Those of one severity are shown in this order.
HEADINGS = {
    "error": "Levels that could not be checked",
    "finish": "Finishes that were not reached",
    "lost": "Lost since the last run",
    "check": "Checks that fail",
    "gone": "Gone from the level",
    "rerouted": "Needed a new route",
    **GROUPS,
}
_NO_FAULTS = ("route", "kind", "verified")
_STRICT_FAULTS = ("soft-lock", "trap", "deadly route", "skip")
_CHANGE_REASONS = {
    ChangeKind.GONE: "it had a proof, and is no longer a marker of the level",
    ChangeKind.INERT: "it had a proof, and no longer acts as a collectable or a finish",
    ChangeKind.REROUTED: "its kept proof no longer got it, and a new route was proved",
}


class Severity(StrEnum):
    """How much a finding matters."""

    FAILURE = "failure"  # It makes the command exit 1.
    REMARK = "remark"
    DISMISSED = "dismissed"
    FINE = "fine"


@dataclass(frozen=True)
class Checked:
    """A level that has been searched or verified."""

    outcome: ReachOutcome
    fails: bool
    report: dict[str, Any]  # as JSON, or empty if that was not asked for
    sim: Simulation | None = None  # if Ledgelab's own character was used
    remarks: Sequence[Entry] = ()  # on the level's logic
    was_interrupted: bool = False
    write_error: str = ""  # why its proofs could not be kept


@dataclass(frozen=True)
class Row:
    """One finding."""

    group: str  # a key of HEADINGS
    severity: Severity
    title: str
    reason: str
    position: Vec | None = None
    marker: int | None = None  # the index of the marker that it is about


@dataclass(frozen=True)
class MarkerSummary:
    """One marker, and whether it was got."""

    name: str
    source: str
    position: Vec
    is_finish: bool
    is_reached: bool


@dataclass
class LevelSummary:
    """One level's markers and findings."""

    name: str
    seconds: float = 0.0
    markers: list[MarkerSummary] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    fails: bool = True
    report: dict[str, Any] = field(default_factory=dict)
    page: dict[str, Any] = field(default_factory=dict)  # its pictures and routes, if a page was asked for
    error: str = ""  # why it could not be checked
    is_bug: bool = False  # That error is Ledgelab's own.
    write_error: str = ""

    @staticmethod
    def of_error(name: str, error: str, seconds: float = 0.0, is_bug: bool = False) -> "LevelSummary":
        """Return the summary of a level that could not be checked."""
        row = Row("error", Severity.FAILURE, name, error)
        return LevelSummary(name, seconds, rows=[row], report={"error": error}, error=error, is_bug=is_bug)

    @property
    def findings(self) -> list[Row]:
        """The rows that someone should look at, with the worst first."""
        rows = [row for row in self.rows if row.severity in (Severity.FAILURE, Severity.REMARK)]
        return sorted(rows, key=lambda row: (row.severity is not Severity.FAILURE, list(HEADINGS).index(row.group)))

    def count(self, finishes: bool) -> tuple[int, int]:
        """Return how many of the finishes, or of the other markers, were reached, and how many there are."""
        markers = [marker for marker in self.markers if marker.is_finish == finishes]
        return sum(marker.is_reached for marker in markers), len(markers)


def summarise(
    args: Namespace, name: str, checked: Checked, seconds: float
) -> tuple[LevelSummary, list[Entry | None]]:
    """Return a level's summary, and for each of its rows the finding that it was made from, if there is one."""
    reach_map = checked.outcome.reach_map
    markers = []
    for result in reach_map.wanted_markers:
        marker = result.marker
        finishes = marker.traits.finish if reach_map.game else is_finish(marker)
        markers.append(MarkerSummary(marker.name, marker.source, marker.position, finishes, result.reachable))
    pairs = list(_rows_of_entries(args, checked, markers))
    other_rows = list(_other_rows(args, checked))
    rows = [*(row for row, _ in pairs), *other_rows]
    summary = LevelSummary(
        name, seconds, markers, rows, checked.fails, checked.report, write_error=checked.write_error
    )
    return summary, [*(entry for _, entry in pairs), *(None for _ in other_rows)]


def _rows_of_entries(
    args: Namespace, checked: Checked, markers: list[MarkerSummary]
) -> Iterator[tuple[Row, Entry]]:
    outcome = checked.outcome
    reach_map = outcome.reach_map
    level = outcome.level
    entries = [
        *outcome.entries,
        *checked.remarks,
        *(entry_of_warning(level, warning) for warning in level.warnings),
    ]
    dismissals = Dismissals(level, entries)
    numbers = {id(result): number for number, result in enumerate(reach_map.wanted_markers)}
    changes = {change.marker.source: change.kind for change in _changes_in(outcome)}
    for entry in entries:
        group = entry.group
        reason = entry.reason
        number = numbers.get(id(entry.subject))
        if number is not None and changes.get(markers[number].source):
            kind = changes[markers[number].source]
            group = kind.value
            reason = _CHANGE_REASONS.get(kind, reason)
        if number is not None and markers[number].is_finish and not markers[number].is_reached:
            group = "finish"
        severity = Severity.DISMISSED if dismissals.hides(entry) else _severity_of(args, outcome, entry, group)
        position = entry.places[0] if entry.places else None
        yield Row(group, severity, entry.title, reason, position, number), entry


def _severity_of(args: Namespace, outcome: ReachOutcome, entry: Entry, group: str) -> Severity:
    subject = entry.subject
    if group in _NO_FAULTS:
        return Severity.FINE
    if isinstance(subject, MarkerReach) and not subject.reachable:
        is_old_miss = outcome.losses is not None and all(subject is not lost for lost in outcome.losses.unreached)
        is_from_reach = subject.verdict is None
        return Severity.REMARK if is_old_miss and is_from_reach else Severity.FAILURE
    if outcome.is_new_fault(entry):
        return Severity.FAILURE
    if group in ("unsure", "script error") or (args.strict and group in _STRICT_FAULTS):
        return Severity.FAILURE
    return Severity.REMARK


def _changes_in(outcome: ReachOutcome) -> tuple[ProofChange, ...]:
    return outcome.reach_map.game.changes if outcome.reach_map.game else ()


def _other_rows(args: Namespace, checked: Checked) -> Iterator[Row]:
    """Yield the findings that are about no marker or thing that is there."""
    outcome = checked.outcome
    if checked.was_interrupted:
        yield Row("check", Severity.FAILURE, "Interrupted", "the check was stopped before it had ended")
    if checked.write_error:
        yield Row("check", Severity.FAILURE, "The proofs were not kept", checked.write_error)
    if outcome.reach_map.orders_untried:
        yield Row(
            "remark", Severity.REMARK, "Soft-locks and missables", "not every order of the switches was tried"
        )
    for sentence in outcome.complaints:
        yield Row("check", Severity.FAILURE, "An option's check", sentence)
    for sentence in outcome.unchecked:
        yield Row("check", Severity.FAILURE, "Not checked", sentence)
    for old in outcome.losses.gone if outcome.losses else ():
        yield Row("lost", Severity.FAILURE, old.name, f"it is in {args.against}, and no longer in the level")
    for change in _changes_in(outcome):
        marker = change.marker
        if change.kind is ChangeKind.INERT:
            yield Row("lost", Severity.FAILURE, marker.name, _CHANGE_REASONS[change.kind], marker.position)
        elif change.kind is ChangeKind.GONE:
            yield Row("gone", Severity.REMARK, marker.name, _CHANGE_REASONS[change.kind], marker.position)
