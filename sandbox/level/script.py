"""Scripts, and recordings: scripts that also carry their level, their edits and a checksum of each tick."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, repeat
from operator import attrgetter
from typing import Any

from sandbox.edges.model import Rule
from sandbox.level.edit import Edit
from sandbox.level.model import Level, Spawn
from sandbox.player.data import Controls
from sandbox.records import field_names

Runs = tuple[tuple[int, Controls], ...]  # a count of ticks, and what is held through them


@dataclass(frozen=True)
class Script:
    """The inputs of a run, with whatever else is needed to play it again."""

    inputs: Runs = ()
    start: Spawn | None = None  # in place of the level's spawn
    player: Mapping[str, Any] = field(default_factory=dict)  # settings in place of the level's
    rule: Rule | None = None
    edits: tuple[tuple[int, Edit], ...] = ()  # each is applied once that many ticks have passed
    level: Level | None = None
    checksums: Sequence[int] = ()
    moves: tuple[str, ...] = ()  # the files of the user's moves that it was played with

    @property
    def ticks(self) -> int:
        return sum(count for count, _ in self.inputs)

    def controls(self) -> Iterator[Controls]:
        """Yield what is held on each tick."""
        for count, held in self.inputs:
            yield from repeat(held, count)


_fields_of_controls = attrgetter(*field_names(Controls))  # Tuples are compared much sooner than records.


def runs_of(controls: Iterable[Controls]) -> Runs:
    """Return the controls of consecutive ticks as runs of equal ones."""
    runs = (list(run) for _, run in groupby(controls, key=_fields_of_controls))
    return tuple((len(run), run[0]) for run in runs)
