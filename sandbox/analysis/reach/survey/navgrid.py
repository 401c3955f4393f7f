"""The surveyed ground as a whole: its places, its walks, and the regions that those make."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import FREE, Fixture, Gates, Need, is_met, need_for
from sandbox.analysis.reach.survey.places import Lip, Place
from sandbox.analysis.reach.survey.tiles import Cell, cell_at, cells_under
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Bounds, Vec, around, clamp, horizontal, horizontal_distance, lerp, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.physics.logic import Flags

_MOST_TRIED = 8  # nearest places to which a point is walked
_MOST_LIPS = 8  # that a place beside a fixture keeps
_SAME_PLACE = 1 / 4  # radii from a place within which a capsule is at it, and need not walk there
_SAMPLES_PER_CELL = 2  # along a straight line, so that no cell is stepped over
_NO_REGION = -1


class NavGrid:
    """The graph of places and walks, divided into regions. Places are referred to by their index.

    A region is the places that can be walked between both ways, under the same flags. Regions are numbered by their
    first place.
    """

    def __init__(
        self, places: Iterable[Place], walks: Iterable[tuple[Vec, Vec]], cell: float, gates: Gates
    ) -> None:
        self.cell = cell  # the side of a cell, in metres
        by_foot = {place.foot: place for place in places}
        self.places = [place for place in by_foot.values() if not place.barred]
        self.surveyed = len(self.places)  # The places after these are perches, on which a leap came to rest.
        self.feet = np.array([place.foot for place in self.places], float).reshape(-1, 3)  # (places, 3)
        self._by_cell: dict[Cell, list[int]] = defaultdict(list)
        for index, place in enumerate(self.places):
            self._by_cell[place.cell].append(index)

        self.walks: list[list[int]] = [[] for _ in self.places]  # the places to which each has a walk
        self._add_walks(walks)

        self.needs = [need_for(place.gate) for place in self.places]
        self.walk_needs: dict[tuple[int, int], Need] = {}  # of the walks that have any
        self._find_needs(gates)

        self.members: list[list[int]] = []  # the places of each region
        self.region = [_NO_REGION] * len(self.places)  # the region of each place
        for index in range(len(self.places)):
            if self.region[index] == _NO_REGION:
                self._flood_region(index)

    # Building the grid

    def _add_walks(self, walks: Iterable[tuple[Vec, Vec]]) -> None:
        """Record the walks between places. The border of barred ground is a brink like any other."""
        index_of = {place.foot: index for index, place in enumerate(self.places)}
        for start, end in walks:
            index = index_of.get(start)
            if index is None:
                continue
            place = self.places[index]
            if end in index_of:
                self.walks[index].append(index_of[end])
            elif not place.span:
                self.places[index] = place._replace(lips=(*place.lips, _lip_toward(start, end)))

    def _find_needs(self, gates: Gates) -> None:
        """Work out which gates each place and each walk needs."""
        if not gates.fixtures:
            return
        blocked_walks: dict[tuple[int, int], Need] = defaultdict(frozenset)
        for number, fixture in enumerate(gates.fixtures):
            self._require_absent(gates, fixture, gates.index[number], blocked_walks)
        for start, ends in enumerate(self.walks):
            for end in ends:
                if self.needs[start] or self.needs[end] or (start, end) in blocked_walks:
                    self.walk_needs[start, end] = self.needs[start] | self.needs[end] | blocked_walks[start, end]

    def _require_absent(
        self, gates: Gates, fixture: Fixture, box: Bounds, blocked_walks: dict[tuple[int, int], Need]
    ) -> None:
        """Make the places and walks that a fixture is in the way of need it to be absent. Its border is a brink."""
        places = self.places
        absent = frozenset({(fixture.gate, False)})
        x0, y0, z0, x1, y1, z1 = box
        across = 2 * self.cell + gates.wary_radius
        up = 2 * self.cell + config.DIVE
        surroundings = (x0 - across, y0 - up, z0 - across, x1 + across, y1 + up, z1 + across)
        nearby = [index for index in self.within(surroundings) if places[index].gate != fixture.gate]
        inside = {index for index in nearby if gates.covers(fixture, places[index].foot, bool(places[index].span))}
        for start in nearby:
            if start in inside:
                self.needs[start] |= absent
                continue
            is_swimming = bool(places[start].span)
            for end in self.walks[start]:
                if places[end].gate == fixture.gate:
                    continue
                path = (places[start].foot, places[end].foot)
                if end in inside or gates.blocks(fixture, path, is_swimming):
                    blocked_walks[start, end] |= absent
                    if not is_swimming:
                        lips = (*places[start].lips, _lip_toward(*path))
                        places[start] = places[start]._replace(lips=lips[:_MOST_LIPS])

    def within(self, box: Bounds) -> list[int]:
        """Return the places whose feet are in a box."""
        lowest, highest = np.array(box).reshape(2, 3)
        x = self.feet[:, 0]
        in_slab = np.flatnonzero((x >= lowest[0]) & (x <= highest[0]))
        feet = self.feet[in_slab]
        indices: list[int] = in_slab[((feet >= lowest) & (feet <= highest)).all(axis=1)].tolist()
        return indices

    def _flood_region(self, first: int) -> None:
        """Make a new region of a place, and of all that can be walked to and back under the same flags."""
        number = len(self.members)
        self.region[first] = number
        members = [first]
        for index in members:  # The list grows as it is read.
            for other in self.walks[index]:
                if self.region[other] != _NO_REGION:
                    continue
                is_alike = self.needs[other] == self.needs[index] == self.walk_needs.get((index, other), FREE)
                if is_alike and index in self.walks[other]:
                    self.region[other] = number
                    members.append(other)
        self.members.append(sorted(members))

    def add_perch(self, kcc: Kcc, foot: Vec) -> int | None:
        """Make a place of ground that the survey does not see, such as a wedge between a slope and a wall.

        Return the new place, or None if there are too many perches already.
        """
        index = len(self.places)
        if index - self.surveyed >= config.MOST_PERCHES:
            return None
        neighbours = [
            other
            for other in self.near(foot, config.NEARBY)[:_MOST_TRIED]
            if walks_to(kcc, foot, self.places[other].foot) and walks_to(kcc, self.places[other].foot, foot)
        ]
        place = Place(foot=foot, cell=cell_at(foot, self.cell), lips=(), face=None, plain=False)
        self.places.append(place)
        self.feet = np.vstack((self.feet, foot))
        self._by_cell[place.cell].append(index)
        if neighbours:
            nearest = neighbours[0]
            self.walks.append([nearest])
            self.walks[nearest].append(index)
            self.needs.append(self.needs[nearest])
            self.region.append(self.region[nearest])
            self.members[self.region[nearest]].append(index)
        else:
            self.walks.append([])
            self.needs.append(FREE)
            self.region.append(len(self.members))
            self.members.append([index])
        return index

    # Regions and places

    def one_way_walks(self) -> Iterator[tuple[int, int]]:
        """Yield the start and the end of each walk that leads from one region into another."""
        for start, ends in enumerate(self.walks):
            for end in ends:
                if self.region[start] != self.region[end]:
                    yield start, end

    def area(self, region: int) -> float:
        """Return the area of a region, seen from above."""
        members = self.members[region]
        is_water = self.places[members[0]].span is not None
        if is_water:  # It has places at several depths in each cell.
            cell_count = len({self.places[index].cell for index in members})
        else:
            cell_count = len(members)
        return cell_count * self.cell**2

    def is_brink(self, index: int) -> bool:
        """Return whether a place is beside a drop or a wall."""
        place = self.places[index]
        return bool(place.lips) or not place.plain

    def beside(self, point: Vec, reach: float) -> Iterator[int]:
        """Yield the places, at any height, in the cells that are within reach of a point."""
        for cell in cells_under(around(point, reach), self.cell):
            yield from self._by_cell.get(cell, ())

    def near(self, point: Vec, reach: float) -> list[int]:
        """Return the places within reach of a point, nearest first."""
        candidates = self.beside(point, reach + self.cell)
        by_distance = sorted((math.dist(self.places[index].foot, point), index) for index in candidates)
        return [index for distance, index in by_distance if distance <= reach]

    def locate(self, kcc: Kcc, foot: Vec, region: int | None = None, flags: Flags | None = None) -> int | None:
        """Return a place that a capsule can walk or swim to from here, or None.

        If a region is given, the place must be in it. If flags are given, it must be there under them.
        """
        places = self.places
        reach = 2 * self.cell + kcc.settings.step_height

        def is_wanted(index: int) -> bool:
            if region is not None and self.region[index] != region:
                return False
            return flags is None or is_met(self.needs[index], flags)

        nearest = [index for index in self.near(foot, reach) if is_wanted(index)]
        for index in nearest[:_MOST_TRIED]:
            place = places[index]
            if math.dist(foot, place.foot) < kcc.settings.radius * _SAME_PLACE:
                return index
            if region is not None and _overlaps_on_the_level(kcc, foot, place):
                return index
            if not place.span and walks_to(kcc, foot, place.foot):
                return index
        return self.locate_afloat(kcc, foot, is_wanted)

    def locate_afloat(self, kcc: Kcc, foot: Vec, is_wanted: Callable[[int], bool]) -> int | None:
        """Return a wanted place in water that a capsule can swim to from here, or None."""
        places = self.places
        reach = 2 * self.cell + kcc.settings.step_height
        in_water = [index for index in self.beside(foot, reach) if places[index].span and is_wanted(index)]
        in_water.sort(key=lambda index: math.dist(foot, places[index].foot))
        for index in in_water:
            if _swims_to(kcc, foot, places[index]):
                return index
        return None

    # Straightening paths

    def straightened(self, path: Sequence[int], avoided: Collection[int] = ()) -> list[int]:
        """Return the indices into a path at which a walker must turn. The first and the last are among them."""
        turns = [0]
        while turns[-1] < len(path) - 1:
            turns.append(self._next_turn(path, turns[-1], avoided))
        return turns

    def _next_turn(self, path: Sequence[int], first: int, avoided: Collection[int]) -> int:
        """Return the index into a path at which a straight leg from `first` ends.

        The leg grows by longer steps while it stays straight, and by shorter ones once it does not.
        """
        last = first + 1
        step = 1
        while step:
            further = min(last + step, len(path) - 1)
            if further > last and self._is_straight(path[first : further + 1], avoided):
                last = further
                step += 1
            else:
                step //= 2
        return last

    def _is_straight(self, path: Sequence[int], avoided: Collection[int]) -> bool:
        """Return whether the line between a path's ends is all walks, and is beside no brink that it keeps from."""
        start = self.places[path[0]].foot
        end = self.places[path[-1]].foot
        length = horizontal_distance(start, end)
        if length > config.LONGEST_LEG:
            return False
        on_path = set(path)
        current = path[0]
        count = math.ceil(_SAMPLES_PER_CELL * length / self.cell)
        for sample in range(1, count + 1):
            point = lerp(start, end, sample / count)
            cell = cell_at(point, self.cell)
            if cell == self.places[current].cell:
                continue
            following = self._step_into(current, cell)
            if following is None:
                return False
            if following not in on_path and (self.is_brink(following) or following in avoided):
                return False
            place = self.places[following]
            if place.span and abs(place.foot[1] - point[1]) > config.STANDOFF:
                return False
            current = following
        return current == path[-1]

    def _step_into(self, start: int, cell: Cell) -> int | None:
        """Return a place in a cell that is one walk away, or two by way of open floor."""
        for neighbour in self.walks[start]:
            if self.places[neighbour].cell == cell:
                return neighbour
        for corner in self.walks[start]:
            if self.is_brink(corner):
                continue
            for neighbour in self.walks[corner]:
                if self.places[neighbour].cell == cell:
                    return neighbour
        return None


def _lip_toward(foot: Vec, beyond: Vec) -> Lip:
    """Return a lip at a foot, facing a point to which it cannot walk."""
    return Lip(foot, unit(horizontal(sub(beyond, foot))))


def _overlaps_on_the_level(kcc: Kcc, foot: Vec, place: Place) -> bool:
    """Return whether a capsule is so near one at a place, and so level with it, that nothing fits between them."""
    radius = kcc.settings.radius
    is_level = abs(foot[1] - place.foot[1]) <= min(radius * _SAME_PLACE, kcc.settings.step_height)
    return is_level and horizontal_distance(foot, place.foot) < radius


def _swims_to(kcc: Kcc, foot: Vec, place: Place) -> bool:
    """Return whether the capsule can swim straight, and nearly level, into the span of a place in water."""
    assert place.span
    x, _, z = place.foot
    y = clamp(foot[1], *place.span)
    if abs(y - foot[1]) >= kcc.settings.radius:
        return False
    goal = (x, y, z)
    return kcc.space.cast(foot, unit(sub(goal, foot)), math.dist(foot, goal)) is None
