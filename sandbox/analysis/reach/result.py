"""What `reach` found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.prizes import Verdict
from sandbox.analysis.reach.recorder import Leap
from sandbox.analysis.reach.statuses import STATUSES, Status, spread, ways_from
from sandbox.analysis.reach.trials import Flight
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import Vec
from sandbox.level.marker import Marker

HONESTY = "A found route proves that a place can be reached. If none is found, one may still exist."


class Link(NamedTuple):
    """A proved way from one region to another. A walk that only works one way has no flight."""

    source: int
    target: int
    start: int  # places
    end: int
    flight: Flight | None
    leap: Leap | None = None  # in place of a flight, for one that the explorer made

    @property
    def path(self) -> Sequence[Vec]:
        return self.flight.path if self.flight else self.leap.path if self.leap else ()

    @property
    def kind(self) -> str:
        return self.flight.kind if self.flight else self.leap.kind if self.leap else "walk"


@dataclass
class ReachMap:
    cell: float
    feet: Floats  # (N, 3) of every place
    region: Ints  # (N,)
    status: list[Status]  # of each region
    home: int | None  # the region of the spawn, if the player comes to stand anywhere
    links: list[Link]
    markers: list[tuple[Marker, bool]]
    tried: int  # pairs of regions that had to be tried this time, the rest being remembered
    ticks: int  # that those took
    verdicts: list[Verdict] = field(default_factory=list)  # one for each marker
    ran_out: bool = False  # the search had more to try when its effort was spent
    traps_untried: bool = False  # the same for the search for ways out of the traps

    def area(self, status: Status) -> float:
        """Square metres, seen from above."""
        return float(np.count_nonzero(self.place_status == STATUSES.index(status))) * self.cell**2

    @cached_property
    def traps(self) -> list[list[int]]:
        """The regions of each trap. Links join those of one trap, and lead nowhere else."""
        onward, found = ways_from((link.source, link.target) for link in self.links), list[list[int]]()
        left = {region for region, status in enumerate(self.status) if status == "trap"}
        while left:
            found.append(sorted(spread([min(left)], onward)))
            left.difference_update(found[-1])
        return found

    @cached_property
    def place_status(self) -> Ints:
        """(N,) indices into STATUSES."""
        return np.array([STATUSES.index(each) for each in self.status], np.int64)[self.region]

    @cached_property
    def _filed(self) -> tuple[Floats, Ints]:
        """Places sorted by cell and then by height, under keys in which height is the fraction."""
        keys = self._keys(self.feet[:, 0], self.feet[:, 1], self.feet[:, 2])
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        return self.feet.min(axis=0) // self.cell - 8, np.ptp(self.feet, axis=0) // self.cell + 18

    def _keys(self, x: Floats, y: Floats, z: Floats) -> Floats:
        (x0, y0, z0), (_, tall, deep) = self._frame
        column = (np.floor(x / self.cell) - x0) * deep + (np.floor(z / self.cell) - z0).clip(0, deep - 1)
        keys: Floats = column * tall + (y / self.cell - y0).clip(0, tall - 1)
        return keys

    def status_at(self, x: Floats, y: Floats, z: Floats) -> Ints:
        """For points of the ground, the index into STATUSES of the place in their cell, or -1 if there is none."""
        if not len(self.feet):
            return np.full(len(x), -1)
        (filed, order), keys = self._filed, self._keys(x, y, z)
        after = np.searchsorted(filed, keys).clip(0, len(filed) - 1)
        before = (after - 1).clip(min=0)
        nearest = np.where(np.abs(filed[before] - keys) < np.abs(filed[after] - keys), before, after)
        return np.where(np.abs(filed[nearest] - keys) <= 1.2, self.place_status[order[nearest]], -1)

    def can_reach(self, points: Floats) -> Mask:
        """For points of the ground (N, 3), whether any place in the cells round each can be reached."""
        steps = np.array(((0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))) * self.cell * 0.7
        found = self.status_at(*(points[:, None] + steps).reshape(-1, 3).T).reshape(-1, len(steps))
        return np.asarray(((found >= 0) & (found < STATUSES.index("unreachable"))).any(axis=1))
