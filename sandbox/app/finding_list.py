"""The window's list of findings: what is in it, and which one is chosen."""

from dataclasses import dataclass

import numpy as np

from sandbox.analysis import findings
from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import Entry
from sandbox.analysis.logic_remarks import UNKNOWN_AFTER, unchecked_orders
from sandbox.analysis.reach.result import KindFinding, MarkerReach, Step
from sandbox.app.editor.selection import PointEntity, PointKind
from sandbox.app.editor.session import EditSession
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker

DISMISSED = "dismissed"  # the group that follows those of `findings.GROUPS`
# No marker shows these, so they get marks of their own in the view.
_MARKED_GROUPS = ("soft-lock", "trap", "fault", "remark")


@dataclass(frozen=True, slots=True)
class Mark:
    """One of the places of a finding that is marked in the view."""

    entry: Entry
    place: int  # its index among the entry's keys


class FindingList:
    """All that reach, the bots and the readers have found in the open level, sorted into groups."""

    def __init__(self, session: EditSession, analysis: AnalysisJobs) -> None:
        self._session = session
        self._analysis = analysis
        self.folded = {DISMISSED}  # the groups that show only their headings
        self.chosen: Entry | None = None
        self.place = 0  # which of the chosen entry's places was last gone to
        self.route: Floats | None = None  # the chosen entry's path, (N, 3)
        self.marks: list[Mark] = []
        self.mark_positions: Floats = np.empty((0, 3))  # (N, 3), in the order of `marks`
        self.game_markers: list[Entry] = []  # about each marker that was found in the real game
        self._game_results: dict[int, MarkerReach] = {}  # by the index of the level's marker for the same thing
        self._sources: tuple[object, ...] = ()  # what the entries were made from
        self._entries: list[Entry] = []
        self._dismissals = Dismissals(session.sim.setup, ())
        self._groups: dict[str, list[Entry]] = {}
        self._grouped_with: object = None  # the level's dismissals when the groups were made

    def groups(self) -> dict[str, list[Entry]]:
        """Bring the list up to date, and return its groups with the worst first and the dismissed last."""
        analysis = self._analysis
        level = self._session.sim.setup
        sources = analysis.report, analysis.shown_reach, analysis.snags, level.warnings, level.markers
        is_stale = not self._sources or any(new is not old for new, old in zip(sources, self._sources))
        if is_stale:
            self._sources = sources
            self._entries = self._gather()
            self._match_game_markers()
        if is_stale or self._grouped_with != level.dismissed:
            self._grouped_with = level.dismissed
            self._regroup()
        return self._groups

    def _gather(self) -> list[Entry]:
        """Return an entry for everything that has been found."""
        level = self._session.sim.setup
        reach = self._analysis.shown_reach
        report = self._analysis.report
        entries = findings.entries_of_reach(reach) if reach else []
        remarks = []
        if report:
            entries += [findings.entry_of_finding(fault.finding, "fault", fault) for fault in report.faults]
            remarks = [remark for remark in report.remarks if remark.kind != UNKNOWN_AFTER]
        entries += [findings.entry_of_finding(finding, "fault") for _, finding in self._analysis.snags]
        # Those about `after` need no bots, so they are always listed and always current.
        remarks += unchecked_orders(level.markers)
        entries += [findings.entry_of_finding(remark, "remark") for remark in remarks]
        entries += [findings.entry_of_warning(level, warning) for warning in level.warnings]
        return entries

    def _match_game_markers(self) -> None:
        """List the markers that were found in the real game, and pair them with any that the level has."""
        self.game_markers = []
        results_by_source = {}
        for entry in self._entries:
            if isinstance(entry.subject, MarkerReach) and entry.subject.verdict:
                self.game_markers.append(entry)
                results_by_source[entry.subject.marker.source] = entry.subject
        self._game_results = {}
        if not results_by_source:
            return
        for number, marker in enumerate(self._session.sim.setup.markers):
            if result := _result_for(marker, results_by_source):
                self._game_results[number] = result

    def _regroup(self) -> None:
        """Sort the entries into groups, place their marks, and find the chosen entry again among them."""
        self._dismissals = Dismissals(self._session.sim.setup, self._entries)
        standing: list[Entry] = []
        dismissed: list[Entry] = []
        for entry in self._entries:
            if self.is_dismissed(entry):
                dismissed.append(entry)
            else:
                standing.append(entry)
        self._groups = {}
        for entry in findings.in_order(standing):
            self._groups.setdefault(entry.group, []).append(entry)
        if dismissed:
            self._groups[DISMISSED] = findings.in_order(dismissed)
        self.marks = []
        for group in _MARKED_GROUPS:
            for entry in self._groups.get(group, ()):
                self.marks += [Mark(entry, place) for place in range(len(entry.keys))]
        positions = [mark.entry.keys[mark.place].position for mark in self.marks]
        self.mark_positions = np.array(positions).reshape(-1, 3)
        if self.chosen:
            listed = [entry for group in self._groups.values() for entry in group]
            self.choose(_successor(self.chosen, listed))

    def is_dismissed(self, entry: Entry) -> bool:
        """Return whether an entry of this list has been dismissed."""
        return self._dismissals.hides(entry)

    def result_of(self, number: int) -> MarkerReach | None:
        """Return what the latest search found for the marker with this index, which may have moved since."""
        reach = self._analysis.shown_reach
        markers = self._session.sim.setup.markers
        if reach and reach.game:
            self.groups()
            return self._game_results.get(number)
        if not reach or len(reach.markers) != len(markers):
            return None
        result = reach.markers[number]
        return result if result.marker.name == markers[number].name else None

    def entry_about(self, point_entity: PointEntity) -> Entry | None:
        """Return the worst entry about the route to a marker. Any other point entity has none."""
        result = self.result_of(point_entity.number) if point_entity.kind is PointKind.MARKER else None
        if result is None:
            return None
        for group in self.groups().values():
            for entry in group:
                if entry.subject is result:
                    return entry
        return None

    @property
    def position(self) -> Vec | None:
        """The place of the chosen entry that was last gone to."""
        return self.chosen.keys[self.place].position if self.chosen else None

    @property
    def chosen_steps(self) -> tuple[Step, ...]:
        """The steps of the chosen entry's route."""
        return self.chosen.steps if self.chosen else ()

    def choose(self, entry: Entry | None, place: int = 0) -> None:
        """Choose an entry, or none, and work out the path of its route."""
        if entry is not self.chosen:
            self.route = self._route_of(entry) if entry else None
        self.chosen = entry
        self.place = place

    def _route_of(self, entry: Entry) -> Floats | None:
        if entry.game_path:
            return np.array(entry.game_path)
        return findings.path_of(self._session.sim, entry.script) if entry.script else None

    def toggle_fold(self, group: str) -> None:
        self.folded ^= {group}

    def dismiss(self, entry: Entry) -> None:
        """Record in the level that a finding is no fault."""
        self._session.catch_up()
        dismissed = (*self._session.sim.setup.dismissed, *entry.dismissals())
        self._session.do(f"dismiss {entry.title}", Edit(dismissed=dismissed))
        self.choose(None)

    def restore(self, entry: Entry) -> None:
        """Take every dismissal that hides a finding out of the level."""
        self._session.catch_up()
        self.groups()
        hiding = self._dismissals.of(entry)
        kept = tuple(dismissal for dismissal in self._session.sim.setup.dismissed if dismissal not in hiding)
        self._session.do(f"restore {entry.title}", Edit(dismissed=kept))


def _result_for(marker: Marker, results_by_source: dict[str, MarkerReach]) -> MarkerReach | None:
    """Return the result for the node that a marker was made from, or for the nearest node above it that has one."""
    source = marker.source
    while source and source not in results_by_source:
        source = source.rpartition("/")[0]
    return results_by_source.get(source)


def _is_same_in_game(old: Entry, new: Entry) -> bool:
    """Return whether two entries are about one kind or one marker of a real game, whatever their groups."""
    if isinstance(old.subject, KindFinding) and isinstance(new.subject, KindFinding):
        return old.subject.is_about(new.subject)
    if isinstance(old.subject, MarkerReach) and isinstance(new.subject, MarkerReach):
        are_from_game = bool(old.subject.verdict and new.subject.verdict)
        return are_from_game and old.subject.marker.source == new.subject.marker.source
    return False


def _successor(old: Entry, entries: list[Entry]) -> Entry | None:
    """Return the entry of a new list that is about the same thing as one of the old list."""
    for entry in entries:
        if _is_same_in_game(old, entry):
            return entry
    key = old.keys[0]
    alike = [entry for entry in entries if entry.keys[0].kind == key.kind and entry.keys[0].name == key.name]
    position = key.position
    if position is None:
        return next(iter(alike), None)
    near = [entry for entry in alike if entry.distance_to(position) <= key.within]
    return min(near, key=lambda entry: entry.distance_to(position), default=None)
