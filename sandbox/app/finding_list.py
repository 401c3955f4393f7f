"""The window's list of findings: what is in it, which one is chosen, and going to it."""

from functools import cached_property
from typing import Any

import numpy as np

from sandbox.analysis import findings
from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import Entry
from sandbox.analysis.logic_remarks import UNKNOWN_AFTER, unchecked_orders
from sandbox.app.editor.session import EditSession
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec
from sandbox.level.edit import Edit


class FindingList:
    def __init__(self, session: EditSession, analysis: AnalysisJobs) -> None:
        self._session, self._analysis = session, analysis
        self.folded = {"dismissed"}  # groups
        self.chosen: Entry | None = None
        self.place = 0  # which of its places was last gone to
        self.route: Floats | None = None  # (N, 3) of the chosen one
        self._sources: tuple[Any, ...] = ()
        self._entries: list[Entry] = []
        self._dismissals = Dismissals(session.sim.setup, ())
        self._split: tuple[object, object, dict[str, list[Entry]]] = (None, None, {})

    def groups(self) -> dict[str, list[Entry]]:
        """The worst first. Those that were dismissed are in a last group of their own."""
        analysis, level = self._analysis, self._session.sim.setup
        report, found = analysis.report, analysis.reach if analysis.showing_reach else None
        sources = report, found, analysis.snags, level.warnings, level.markers
        if not self._sources or any(new is not old for new, old in zip(sources, self._sources)):
            entries = findings.of_reach(found) if found else []
            entries += [
                findings.of_finding(each.finding, "fault", each) for each in (report.faults if report else ())
            ]
            entries += [findings.of_finding(finding, "fault") for _, finding in analysis.snags]
            # Those about `after` need no bots, so they are always listed and always current.
            remarks = [remark for remark in (report.remarks if report else ()) if remark.kind != UNKNOWN_AFTER]
            remarks += unchecked_orders(level.markers)
            entries += [findings.of_finding(remark, "remark") for remark in remarks]
            entries += [findings.of_warning(level, each) for each in level.warnings]
            self._sources, self._entries = sources, entries
        if self._split[0] is not self._entries or self._split[1] != level.dismissed:
            groups: dict[str, list[Entry]] = {}
            self._dismissals = Dismissals(level, self._entries)
            gone = {entry for entry in self._entries if self._dismissals.hides(entry)}
            for entry in findings.in_order(each for each in self._entries if each not in gone):
                groups.setdefault(entry.group, []).append(entry)
            groups |= {"dismissed": findings.in_order(e for e in self._entries if e in gone)} if gone else {}
            self._split = self._entries, level.dismissed, groups
            self.__dict__.pop("marks", None)
            if self.chosen:
                self.choose(_successor(self.chosen, [entry for group in groups.values() for entry in group]))
        return self._split[2]

    def is_dismissed(self, entry: Entry) -> bool:
        """Return whether an entry of this list has been dismissed."""
        return self._dismissals.hides(entry)

    @cached_property
    def marks(self) -> tuple[list[tuple[Entry, int]], Floats]:
        """The places (N, 3) of the findings that no marker shows, each with its entry and its number there."""
        groups = self._split[2]
        listed = [
            (e, n) for name in ("trap", "fault", "remark") for e in groups.get(name, ()) for n in range(len(e.keys))
        ]
        return listed, np.array([entry.keys[n].position for entry, n in listed]).reshape(-1, 3)

    def of(self, subject: object) -> Entry | None:
        """The worst entry about a marker's result."""
        return next((each for group in self.groups().values() for each in group if each.subject is subject), None)

    @property
    def position(self) -> Vec | None:
        return self.chosen.keys[self.place].position if self.chosen else None

    def choose(self, entry: Entry | None, place: int = 0) -> None:
        if entry is not self.chosen:
            self.route = findings.path_of(self._session.sim, entry.script) if entry and entry.script else None
        self.chosen, self.place = entry, place

    def dismiss(self, entry: Entry) -> None:
        self._session.catch_up()
        dismissed = (*self._session.sim.setup.dismissed, *entry.dismissals())
        self._session.do(f"dismiss {entry.title}", Edit(dismissed=dismissed))
        self.choose(None)

    def restore(self, entry: Entry) -> None:
        self._session.catch_up()
        self.groups()
        hiding = self._dismissals.of(entry)
        kept = tuple(dismissal for dismissal in self._session.sim.setup.dismissed if dismissal not in hiding)
        self._session.do(f"restore {entry.title}", Edit(dismissed=kept))


def _successor(old: Entry, entries: list[Entry]) -> Entry | None:
    """Return the entry of a new list that is about the same thing as one of the old list."""
    key = old.keys[0]
    alike = [entry for entry in entries if entry.keys[0].kind == key.kind and entry.keys[0].name == key.name]
    position = key.position
    if position is None:
        return next(iter(alike), None)
    near = [entry for entry in alike if entry.distance_to(position) <= key.within]
    return min(near, key=lambda entry: entry.distance_to(position), default=None)
