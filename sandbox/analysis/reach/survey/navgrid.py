"""The surveyed ground as a whole: its places, its walks, and the regions that those make."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import FREE, Gates, Need, is_met, need_for
from sandbox.analysis.reach.survey.places import Cell, Lip, Place, cells_under
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Vec, around, clamp, horizontal, horizontal_distance, lerp, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.physics.logic import Flags

_MOST_TRIED = 8  # nearest places to which a point is walked


class NavGrid:
    """A region is the places that can be walked between both ways, under the same flags.

    Regions are numbered by their first place.
    """

    def __init__(
        self, places: Iterable[Place], walks: Iterable[tuple[Vec, Vec]], cell: float, gates: Gates
    ) -> None:
        self.cell, every = cell, {place.foot: place for place in places}
        self.places = [place for place in every.values() if not place.barred]
        self.surveyed = len(self.places)  # Those after it are perches, on which a leap came to rest.
        self.feet = np.array([place.foot for place in self.places], float).reshape(-1, 3)
        number = {place.foot: index for index, place in enumerate(self.places)}
        self.walks: list[list[int]] = [[] for _ in self.places]
        for a, b in walks:
            if a in number and b in number:
                self.walks[number[a]].append(number[b])
            elif (
                a in number and not self.places[number[a]].span
            ):  # The border of barred ground is a brink like any other.
                place = self.places[number[a]]
                self.places[number[a]] = place._replace(lips=(*place.lips, Lip(a, unit(horizontal(sub(b, a))))))
        self._by_cell: dict[Cell, list[int]] = defaultdict(list)
        for index, place in enumerate(self.places):
            self._by_cell[place.cell].append(index)
        self.needs = [need_for(place.gate) for place in self.places]
        self.walk_needs: dict[tuple[int, int], Need] = {}  # of the walks that have any
        self._find_needs(gates)
        self.members: list[list[int]] = []
        self.region = region = [-1] * len(self.places)
        for seed in range(len(self.places)):
            if region[seed] < 0:
                region[seed], members = len(self.members), [seed]
                for index in members:
                    for other in self.walks[index]:
                        alike = self.needs[other] == self.needs[index] == self.walk_needs.get((index, other), FREE)
                        if region[other] < 0 and alike and index in self.walks[other]:
                            region[other] = region[seed]
                            members.append(other)
                self.members.append(sorted(members))

    def _find_needs(self, gates: Gates) -> None:
        """A fixture that is in the way of a place or of a walk must be absent. Its border is a brink."""
        places, needs, blocked = self.places, self.needs, defaultdict[tuple[int, int], Need](frozenset)
        for at, fixture in enumerate(gates.fixtures):
            box, absent = gates.index[at], frozenset({(fixture.gate, False)})
            margin = 2 * self.cell + config.DIVE
            near = ((self.feet >= np.array(box[:3]) - margin) & (self.feet <= np.array(box[3:]) + margin)).all(
                axis=1
            )
            own = [each for each in np.flatnonzero(near).tolist() if places[each].gate != fixture.gate]
            inside = {each for each in own if gates.blocks(fixture, [places[each].foot], bool(places[each].span))}
            for a in own:
                needs[a] |= absent if a in inside else FREE
                for b in (each for each in self.walks[a] if a not in inside and places[each].gate != fixture.gate):
                    feet = places[a].foot, places[b].foot
                    if b in inside or gates.blocks(fixture, feet, bool(places[a].span)):
                        blocked[a, b] |= absent
                        lips = (Lip(feet[0], unit(horizontal(sub(feet[1], feet[0])))),) * (not places[a].span)
                        places[a] = places[a]._replace(lips=(*places[a].lips, *lips)[:_MOST_TRIED])
        for a, others in enumerate(self.walks) if gates.fixtures else ():
            for b in (each for each in others if needs[a] or needs[each] or (a, each) in blocked):
                self.walk_needs[a, b] = needs[a] | needs[b] | blocked[a, b]

    def one_way_walks(self) -> Iterator[tuple[int, int]]:
        region = self.region
        return ((a, b) for a, others in enumerate(self.walks) for b in others if region[a] != region[b])

    def beside(self, point: Vec, reach: float) -> Iterator[int]:
        """The places, at any height, in the cells that are within reach of a point."""
        return (
            index for cell in cells_under(around(point, reach), self.cell) for index in self._by_cell.get(cell, ())
        )

    def near(self, point: Vec, reach: float) -> list[int]:
        """The places within reach of a point, nearest first."""
        found = (
            (math.dist(self.places[index].foot, point), index) for index in self.beside(point, reach + self.cell)
        )
        return [index for distance, index in sorted(found) if distance <= reach]

    def locate(self, kcc: Kcc, foot: Vec, region: int | None = None, flags: Flags | None = None) -> int | None:
        """A place that a capsule can walk or swim to from here, and that is there under these flags."""
        reach, places = 2 * self.cell + kcc.settings.step_height, self.places

        def is_wanted(index: int) -> bool:
            return region in (None, self.region[index]) and (flags is None or is_met(self.needs[index], flags))

        for index in [each for each in self.near(foot, reach) if is_wanted(each)][:_MOST_TRIED]:
            if math.dist(foot, places[index].foot) < kcc.settings.radius / 4:
                return index
            if not places[index].span and walks_to(kcc, foot, places[index].foot):
                return index
        wet = ((places[each], each) for each in self.beside(foot, reach) if places[each].span and is_wanted(each))
        for place, index in sorted(wet, key=lambda each: math.dist(foot, each[0].foot)):
            point = (place.foot[0], clamp(foot[1], *(place.span or (0.0, 0.0))), place.foot[2])
            length = math.dist(foot, point)
            if (
                abs(point[1] - foot[1]) < kcc.settings.radius
                and kcc.space.cast(foot, unit(sub(point, foot)), length) is None
            ):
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
        self.needs.append(self.needs[joined[0]] if joined else FREE)
        self.feet = np.vstack((self.feet, foot))
        self._by_cell[place.cell].append(index)
        self.region.append(self.region[joined[0]] if joined else len(self.members))
        for other in joined:
            self.walks[other].append(index)
        self.members += [[]] * (not joined)
        self.members[self.region[index]].append(index)
        return index

    def area(self, region: int) -> float:
        """Seen from above."""
        members = self.members[region]
        return (
            len({self.places[each].cell for each in members}) if self.places[members[0]].span else len(members)
        ) * self.cell**2

    def is_brink(self, index: int) -> bool:
        return bool(self.places[index].lips) or not self.places[index].plain

    def straightened(self, path: Sequence[int], avoided: Collection[int] = ()) -> list[int]:
        """The indices into a path at which a walker must turn. The first and the last are among them."""
        turns = [0]
        while turns[-1] < len(path) - 1:
            first, last, step = turns[-1], turns[-1] + 1, 1
            while step:
                further = min(last + step, len(path) - 1)
                clear = further > last and self._is_straight(path[first : further + 1], avoided)
                last, step = (further, step + 1) if clear else (last, step // 2)
            turns.append(last)
        return turns

    def _is_straight(self, path: Sequence[int], avoided: Collection[int]) -> bool:
        """Whether the line between its ends is all walks, and is beside no brink that the path keeps from."""
        a, b, at, own = self.places[path[0]].foot, self.places[path[-1]].foot, path[0], set(path)
        length = horizontal_distance(a, b)
        count = math.ceil(2 * length / self.cell)
        for x, y, z in (lerp(a, b, n / count) for n in range(1, count + 1)) if length <= config.LONGEST_LEG else ():
            cell = math.floor(x / self.cell), math.floor(z / self.cell)
            if cell != self.places[at].cell:
                onward = self.walks[at]
                corner = (each for other in onward for each in self.walks[other] if not self.is_brink(other))
                found = next((each for each in chain(onward, corner) if self.places[each].cell == cell), None)
                if found is None or ((self.is_brink(found) or found in avoided) and found not in own):
                    return False
                if self.places[found].span and abs(self.places[found].foot[1] - y) > config.STANDOFF:
                    return False
                at = found
        return at == path[-1]
