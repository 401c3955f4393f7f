"""The surveyed ground as a whole: its places, its walks, and the regions that those make."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.places import Cell, Lip, Place, cells_under
from sandbox.analysis.reach.walks import walks_to
from sandbox.geometry.vec import Vec, around, horizontal, horizontal_distance, lerp, sub, unit
from sandbox.kcc.controller import Kcc

_MOST_TRIED = 8  # nearest places to which a point is walked


class NavGrid:
    """A region is the places that can be walked between both ways. Regions are numbered by their first place."""

    def __init__(self, places: Iterable[Place], walks: Iterable[tuple[Vec, Vec]], cell: float) -> None:
        self.cell, every = cell, {place.foot: place for place in places}
        self.places = [place for place in every.values() if not place.barred]
        self.surveyed = len(self.places)  # Those after it are perches, on which a leap came to rest.
        self.feet = np.array([place.foot for place in self.places], float).reshape(-1, 3)
        number = {place.foot: index for index, place in enumerate(self.places)}
        self.walks: list[list[int]] = [[] for _ in self.places]
        for a, b in walks:
            if a in number and b in number:
                self.walks[number[a]].append(number[b])
            elif a in number:  # The border of barred ground is a brink like any other.
                place = self.places[number[a]]
                self.places[number[a]] = place._replace(lips=(*place.lips, Lip(a, unit(horizontal(sub(b, a))))))
        self._by_cell: dict[Cell, list[int]] = defaultdict(list)
        for index, place in enumerate(self.places):
            self._by_cell[place.cell].append(index)
        self.members: list[list[int]] = []
        self.region = region = [-1] * len(self.places)
        for seed in range(len(self.places)):
            if region[seed] < 0:
                region[seed], members = len(self.members), [seed]
                for index in members:
                    for other in self.walks[index]:
                        if region[other] < 0 and index in self.walks[other]:
                            region[other] = region[seed]
                            members.append(other)
                self.members.append(sorted(members))

    def one_way_walks(self) -> Iterator[tuple[int, int]]:
        region = self.region
        return ((a, b) for a, others in enumerate(self.walks) for b in others if region[a] != region[b])

    def near(self, point: Vec, reach: float) -> list[int]:
        """The places within reach of a point, nearest first."""
        cells = cells_under(around(point, reach + self.cell), self.cell)
        found = (
            (math.dist(self.places[index].foot, point), index)
            for cell in cells
            for index in self._by_cell.get(cell, ())
        )
        return [index for distance, index in sorted(found) if distance <= reach]

    def locate(self, kcc: Kcc, foot: Vec, region: int | None = None) -> int | None:
        """A place that a standing capsule can walk to from here."""
        near = self.near(foot, 2 * self.cell + kcc.settings.step_height)
        for index in [each for each in near if region in (None, self.region[each])][:_MOST_TRIED]:
            if math.dist(foot, self.places[index].foot) < kcc.settings.radius / 4:
                return index
            if walks_to(kcc, foot, self.places[index].foot):
                return index
        return None

    def add_perch(self, kcc: Kcc, foot: Vec) -> int | None:
        """Make a place of ground that the survey does not see, such as a wedge between a slope and a wall."""
        index = len(self.places)
        if index - self.surveyed >= config.MOST_PERCHES:
            return None
        joined = [
            other
            for other in self.near(foot, config.NEARBY)[:_MOST_TRIED]
            if walks_to(kcc, foot, self.places[other].foot) and walks_to(kcc, self.places[other].foot, foot)
        ][:1]
        place = Place(foot, (math.floor(foot[0] / self.cell), math.floor(foot[2] / self.cell)), (), None, False)
        self.places.append(place)
        self.walks.append(joined)
        self.feet = np.vstack((self.feet, foot))
        self._by_cell[place.cell].append(index)
        self.region.append(self.region[joined[0]] if joined else len(self.members))
        for other in joined:
            self.walks[other].append(index)
        self.members += [[]] * (not joined)
        self.members[self.region[index]].append(index)
        return index

    def is_brink(self, index: int) -> bool:
        return bool(self.places[index].lips) or not self.places[index].plain

    def straightened(self, path: Sequence[int]) -> list[int]:
        """The indices into a path at which a walker must turn. The first and the last are among them."""
        turns = [0]
        while turns[-1] < len(path) - 1:
            first, last, step = turns[-1], turns[-1] + 1, 1
            while step:
                further = min(last + step, len(path) - 1)
                clear = further > last and self._is_straight(path[first : further + 1])
                last, step = (further, step + 1) if clear else (last, step // 2)
            turns.append(last)
        return turns

    def _is_straight(self, path: Sequence[int]) -> bool:
        """Whether the line between its ends is all walks, and is beside no brink that the path keeps from."""
        a, b, at, own = self.places[path[0]].foot, self.places[path[-1]].foot, path[0], set(path)
        length = horizontal_distance(a, b)
        count = math.ceil(2 * length / self.cell)
        for x, _, z in (lerp(a, b, n / count) for n in range(1, count + 1)) if length <= config.LONGEST_LEG else ():
            cell = math.floor(x / self.cell), math.floor(z / self.cell)
            if cell != self.places[at].cell:
                onward = self.walks[at]
                corner = (each for other in onward for each in self.walks[other] if not self.is_brink(other))
                found = next((each for each in (*onward, *corner) if self.places[each].cell == cell), None)
                if found is None or (self.is_brink(found) and found not in own):
                    return False
                at = found
        return at == path[-1]
