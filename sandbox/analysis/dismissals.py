"""Decides which findings a level's dismissals hide."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sandbox.analysis.findings import Entry, entry_of_warning
from sandbox.level.model import Dismissal, Level


class Dismissals:
    """The dismissals of a level, each matched with the finding that it was made for.

    A dismissal with a position hides only the nearest finding of its kind and name, so a neighbour stays in view.
    """

    def __init__(self, level: Level, entries: Iterable[Entry]) -> None:
        alike: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in entries:
            key = entry.keys[0]
            alike[key.kind, key.name].append(entry)
            if key.kind == "unverified":  # A marker that is meant to have no route has none in the game either.
                alike["unreached", key.name].append(entry)
        self._by_key: dict[Dismissal, list[Dismissal]] = defaultdict(list)
        for dismissal in level.dismissed:
            for entry in _hidden_by(dismissal, alike[dismissal.kind, dismissal.name]):
                self._by_key[entry.keys[0]].append(dismissal)

    def hides(self, entry: Entry) -> bool:
        """Return whether this finding has been dismissed."""
        return entry.keys[0] in self._by_key

    def of(self, entry: Entry) -> list[Dismissal]:
        """Return the dismissals that hide this finding, in any of its places."""
        return [dismissal for key in entry.keys for dismissal in self._by_key.get(key, ())]


def _hidden_by(dismissal: Dismissal, entries: Sequence[Entry]) -> list[Entry]:
    """Return those findings of a dismissal's kind and name that it hides."""
    position = dismissal.position
    if position is None:
        return list(entries)
    if not entries:
        return []
    nearest = min(entries, key=lambda entry: entry.distance_to(position))
    distance = nearest.distance_to(position)
    if distance > dismissal.within:
        return []
    # The marker that was dismissed may have been mended, and then it has no finding to be the nearest.
    if any(math.dist(namesake, position) < distance for namesake in nearest.namesakes):
        return []
    return [nearest]


def standing(level: Level, entries: Sequence[Entry]) -> list[Entry]:
    """Return the findings that the level has not dismissed."""
    dismissals = Dismissals(level, entries)
    return [entry for entry in entries if not dismissals.hides(entry)]


def standing_warnings(level: Level) -> list[str]:
    """Return the reader's warnings that the level has not dismissed."""
    return [warning for warning in level.warnings if standing(level, [entry_of_warning(level, warning)])]
