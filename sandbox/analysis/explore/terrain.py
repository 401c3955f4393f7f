"""Groups a survey's places into regions that can be walked all over, and finds paths across them."""

import heapq
import math
from collections import defaultdict

import numpy as np

from sandbox.analysis.explore.seam import STILL_GROUND, Anchor, Survey
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Vec, vec

NO_PLACE = -1
_DEEPEST = 3  # cells from a rim, beyond which a place is no safer
_RIM_COSTS = (4.0, 1.6, 1.1, 1.0)  # of a step, by its depth, which keep a path away from edges and walls
_SNAG_COST = 30.0  # of a step onto a place where a walk has been stopped
_STEPPING_STONE = 2.5  # metres across
_STEP_HEIGHT = 0.8  # metres between a foot and the place that it counts as standing on


class Terrain:
    """The ground of a level in one of its states."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.feet = survey.feet
        self.cell = survey.cell
        self._points: list[Vec] = [vec(foot) for foot in survey.feet.tolist()]
        self._neighbours: list[list[int]] = [[] for _ in self._points]
        for first, second in survey.links.tolist():
            self._neighbours[first].append(second)
            self._neighbours[second].append(first)
        self._columns: dict[tuple[int, int], list[int]] = defaultdict(list)
        for place, point in enumerate(self._points):
            self._columns[self._column_of(point)].append(place)
        self.region = self._label_regions()  # (N,)
        self.region_count = int(self.region.max(initial=-1)) + 1
        self.depth = self._measure_depths()  # (N,) in cells from the region's rim
        self._step_costs = [_RIM_COSTS[depth] for depth in self.depth.tolist()]

    def anchor(self, place: int) -> Anchor:
        """Return a place as an anchor, which goes with the platform that it is on."""
        point = self._points[place]
        carrier = int(self.survey.carrier[place])
        if carrier == STILL_GROUND:
            return Anchor(point)
        local = self.survey.carriers[carrier].to_local @ (*point, 1.0)
        return Anchor(point, carrier, vec(local.tolist()))

    def place_of(self, anchor: Anchor) -> int:
        """Return the place that a foot stands on, or NO_PLACE if the survey has none near it."""
        carrier = anchor.carrier if anchor.carrier in self.survey.carriers else STILL_GROUND
        point = anchor.point
        if carrier != STILL_GROUND:
            to_local = self.survey.carriers[carrier].to_local
            point = vec(np.linalg.solve(to_local[:, :3], np.array(anchor.local) - to_local[:, 3]).tolist())
        candidates = [
            place
            for place in self._places_around(point, 2)
            if self.survey.carrier[place] == carrier and abs(self._points[place][1] - point[1]) < _STEP_HEIGHT
        ]

        def distance(place: int) -> float:
            x, y, z = self._points[place]
            return math.hypot(x - point[0], 3 * (y - point[1]), z - point[2])

        return min(candidates, key=distance, default=NO_PLACE)

    def region_of(self, anchor: Anchor) -> int:
        """Return the region that a foot stands in, or NO_PLACE."""
        place = self.place_of(anchor)
        return NO_PLACE if place == NO_PLACE else int(self.region[place])

    def is_stepping_stone(self, region: int) -> bool:
        """Return whether a region is so small that the player may land on it and leap on in one stride."""
        feet = self.feet[self.region == region]
        return bool(np.ptp(feet, axis=0).max() < _STEPPING_STONE)

    def headroom(self) -> Floats:
        """Return the height (N,) from each place to the next one above it."""
        heights = np.full(len(self._points), math.inf)
        for places in self._columns.values():
            downward = sorted(places, key=lambda place: -self._points[place][1])
            for upper, lower in zip(downward, downward[1:]):
                heights[lower] = self._points[upper][1] - self._points[lower][1]
        return heights

    def straight_on(self, place: int, direction: Vec, length: float) -> int:
        """Return the place at which a straight walk ends, after this length or at the region's rim."""
        x, _, z = self._points[place]

        def distance(candidate: int) -> float:
            point = self._points[candidate]
            return math.hypot(point[0] - x, point[2] - z)

        stride = self.cell / 2
        for _ in range(round(length / stride)):
            x += direction[0] * stride
            z += direction[2] * stride
            around = {second for first in self._neighbours[place] for second in self._neighbours[first]}
            nearest = min(sorted({place, *self._neighbours[place], *around}), key=distance)
            if distance(nearest) > 0.75 * self.cell:
                break
            place = nearest
        return place

    def inward(self, place: int, steps: int) -> int:
        """Return a place that is up to so many steps further from its region's rim."""
        for _ in range(steps):
            near = {second for first in self._neighbours[place] for second in (first, *self._neighbours[first])}
            deeper = [other for other in sorted(near) if self.depth[other] > self.depth[place]]
            if not deeper:
                break
            here = self._points[place]
            place = min(deeper, key=lambda other: math.dist(self._points[other], here))
        return place

    def path(self, start: int, end: int) -> list[int]:
        """Return the places of a walk between two places of one region."""
        goal = self._points[end]
        costs = {start: 0.0}
        previous: dict[int, int] = {}
        queue = [(0.0, start)]
        while queue:
            _, place = heapq.heappop(queue)
            if place == end:
                break
            for neighbour, length in self._steps_from(place):
                cost = costs[place] + length * self._step_costs[neighbour]
                if cost < costs.get(neighbour, math.inf):
                    costs[neighbour] = cost
                    previous[neighbour] = place
                    heapq.heappush(queue, (cost + 1.2 * math.dist(self._points[neighbour], goal), neighbour))
        path = [end]
        while path[-1] != start:
            path.append(previous[path[-1]])
        return path[::-1]

    def note_snag(self, point: Vec) -> None:
        """Have later paths avoid the ground round a point, where they can."""
        for place in self._places_around(point, 2):
            self._step_costs[place] += _SNAG_COST

    def _steps_from(self, place: int) -> list[tuple[int, float]]:
        """Return each place beside one, with its distance. A diagonal step needs both ways round to be open."""
        steps = [(neighbour, self.cell) for neighbour in self._neighbours[place]]
        seen = set()
        for neighbour in self._neighbours[place]:
            for diagonal in self._neighbours[neighbour]:
                if diagonal in seen and diagonal != place:
                    steps.append((diagonal, math.sqrt(2) * self.cell))
                seen.add(diagonal)
        return steps

    def _column_of(self, point: Vec) -> tuple[int, int]:
        return math.floor(point[0] / self.cell), math.floor(point[2] / self.cell)

    def _places_around(self, point: Vec, cells: int) -> list[int]:
        x, z = self._column_of(point)
        places: list[int] = []
        for column_x in range(x - cells, x + cells + 1):
            for column_z in range(z - cells, z + cells + 1):
                places += self._columns.get((column_x, column_z), ())
        return places

    def _label_regions(self) -> Ints:
        labels = [NO_PLACE] * len(self._points)
        count = 0
        for seed in range(len(labels)):
            if labels[seed] != NO_PLACE:
                continue
            labels[seed] = count
            waiting = [seed]
            while waiting:
                for neighbour in self._neighbours[waiting.pop()]:
                    if labels[neighbour] == NO_PLACE:
                        labels[neighbour] = count
                        waiting.append(neighbour)
            count += 1
        return np.array(labels, np.int64)

    def _measure_depths(self) -> Ints:
        is_rim = np.array([len(neighbours) < 4 for neighbours in self._neighbours], bool)
        depths = np.where(is_rim, 0, _DEEPEST)
        first, second = self.survey.links.T
        for _ in range(_DEEPEST):
            np.minimum.at(depths, first, depths[second] + 1)
            np.minimum.at(depths, second, depths[first] + 1)
        return depths
