"""The surveyed ground as a whole: its places, its walks, and the regions that those make."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from sandbox.analysis.reach.places import Cell, Place, cells_under
from sandbox.analysis.reach.walks import walks_to
from sandbox.geometry.vec import Vec, around
from sandbox.kcc.controller import Kcc

_MOST_TRIED = 8  # nearest places to which a point is walked


class Ground:
    """A region is the places that can be walked between both ways. Regions are numbered by their first place."""

    def __init__(self, places: Iterable[Place], walks: Iterable[tuple[Vec, Vec]], cell: float) -> None:
        self.cell = cell
        self.places = list({place.foot: place for place in places}.values())
        self.feet = np.array([place.foot for place in self.places], float).reshape(-1, 3)
        self.number = {place.foot: index for index, place in enumerate(self.places)}
        self.walks: list[set[int]] = [set() for _ in self.places]
        for a, b in walks:
            self.walks[self.number[a]].add(self.number[b])
        self._by_cell: dict[Cell, list[int]] = defaultdict(list)
        for index, place in enumerate(self.places):
            self._by_cell[place.cell].append(index)
        self.members: list[list[int]] = []
        region = [-1] * len(self.places)
        for seed in range(len(self.places)):
            if region[seed] < 0:
                region[seed], members = len(self.members), [seed]
                for index in members:
                    for other in self.walks[index]:
                        if region[other] < 0 and index in self.walks[other]:
                            region[other] = region[seed]
                            members.append(other)
                self.members.append(sorted(members))
        self.region = np.array(region, np.int64)

    def one_way_walks(self) -> Iterator[tuple[int, int]]:
        region = self.region.tolist()
        return ((a, b) for a, others in enumerate(self.walks) for b in sorted(others) if region[a] != region[b])

    def near(self, point: Vec, reach: float) -> list[int]:
        """The places within reach of a point, nearest first."""
        cells = cells_under(around(point, reach + self.cell), self.cell)
        found = (
            (math.dist(self.places[index].foot, point), index)
            for cell in cells
            for index in self._by_cell.get(cell, ())
        )
        return [index for distance, index in sorted(found) if distance <= reach]

    def under(self, point: Vec, within: float) -> int | None:
        """A place in the cell of a point, at nearly its height."""
        cell = math.floor(point[0] / self.cell), math.floor(point[2] / self.cell)
        return next(
            (at for at in self._by_cell.get(cell, ()) if abs(self.places[at].foot[1] - point[1]) <= within), None
        )

    def locate(self, kcc: Kcc, foot: Vec, arriving: bool = False) -> int | None:
        """A place that a standing capsule can walk to from here, or if `arriving`, from which it can walk here."""
        for index in self.near(foot, 2 * self.cell + kcc.settings.step_height)[:_MOST_TRIED]:
            ends = (self.places[index].foot, foot)
            if walks_to(kcc, *(ends if arriving else ends[::-1])):
                return index
        return None
