"""Proposes the crossings that are worth trying: from each region or aid, to each region, goal or aid in range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from sandbox.analysis.explore.ranges import Envelope
from sandbox.analysis.explore.seam import STILL_GROUND, Abilities, Carrier, Goal
from sandbox.analysis.explore.terrain import Terrain
from sandbox.geometry.arrays import Floats, Ints

MOST_STRAIN = 1.2  # Arcs are measured on flat ground, and a level may give a little more.
_ROOF_STRAIN = 0.3  # that is added for a takeoff under a roof
_WALL_STRAIN = 0.15  # for one with no room to rise before the wall
_FLOOR_STRAIN = 0.6  # for a drop that does not begin at a rim
_LADDER_DEPTH = 2.5  # metres. An aid that is thicker than this each way is no ladder.
_RIM_SPACING = 1.0  # metres between the sites of a rim
_INNER_SPACING = 1.5
_POSE_SPACING = 1.0  # metres between the poses of a moving platform
_MOST_POSES = 12
_BUCKET = 5.0  # metres. Each stretch of a region's rim this long gets a crossing of its own.
_MOST_BUCKETS = 6  # of one region, from one origin
_WALL_DISTANCE = 1.0  # metres from a higher landing at which a takeoff has room to rise
_CHUNK = 1_000_000  # pairs that are scored at once


class NodeKind(Enum):
    """What a node of the search is."""

    REGION = auto()
    GOAL = auto()
    AID = auto()
    LADDER = auto()  # the top of a tall, thin aid, which is reached by pushing into it


@dataclass(frozen=True)
class SearchNode:
    """A region by its number, or else a thing by its index."""

    kind: NodeKind
    number: int


@dataclass(eq=False)
class Crossing:
    """A leap that might get from one node to another."""

    origin: SearchNode
    target: SearchNode
    landing: int  # the index of a landing of the proposer
    strain: float  # the share of the character's best that it needs, with more for a takeoff that is hemmed in
    length: float
    tries: int = 0
    starts: Ints | None = (
        None  # the takeoffs or the points of a throw that have a clear way, once it has been looked at
    )

    @property
    def is_blocked(self) -> bool:
        """Whether something solid seems to be in its way."""
        return self.starts is not None and not len(self.starts)


@dataclass(frozen=True)
class Sites:
    """Some places of a terrain. Those of a moving platform are listed once for each of its poses."""

    places: Ints  # (N,)
    points: Floats  # (N, 3)


class Proposer:
    """Pairs takeoffs with landings, on one terrain and for one character."""

    def __init__(self, terrain: Terrain, abilities: Abilities, goals: Sequence[Goal], aids: Sequence[Goal]) -> None:
        self._terrain = terrain
        self._abilities = abilities
        self.envelope = Envelope(abilities.techniques)
        self._headroom = terrain.headroom()
        rim = _thinned(terrain, np.flatnonzero(terrain.depth == 0), _RIM_SPACING)
        inner = _thinned(terrain, np.flatnonzero(terrain.depth > 0), _INNER_SPACING)
        self._takeoffs = _in_every_pose(terrain, np.concatenate((rim, inner)))
        order = np.argsort(terrain.region[self._takeoffs.places], kind="stable")
        starts = np.searchsorted(terrain.region[self._takeoffs.places][order], np.arange(1, terrain.region_count))
        self._takeoffs_by_region = np.split(order, starts)
        self._list_landings(_in_every_pose(terrain, np.concatenate((rim, _middles(terrain)))), goals, aids)
        self._crossings_by_region: dict[int, list[Crossing]] = {}

    def crossings_from_region(self, region: int) -> list[Crossing]:
        """Return the crossings that begin with a run-up in a region. None of them has been tried."""
        if region not in self._crossings_by_region:
            sites = self._takeoffs_by_region[region]
            origin = SearchNode(NodeKind.REGION, region)
            crossings = self._crossings(origin, self._takeoffs.points[sites], self._takeoffs.places[sites], 0.0)
            self._crossings_by_region[region] = crossings
        return [replace(crossing) for crossing in self._crossings_by_region[region]]

    def crossings_from_aid(self, aid: SearchNode, points: Floats, head_start: float) -> list[Crossing]:
        """Return the crossings that go on from points (N, 3) of an aid's throw, with some metres of steering."""
        return self._crossings(aid, points, None, head_start)

    def takeoffs_for(self, crossing: Crossing) -> tuple[Sites, Floats]:
        """Return the sites of the region that a crossing leaves, and the strain (N,) from each."""
        numbers = self._takeoffs_by_region[crossing.origin.number]
        sites = Sites(self._takeoffs.places[numbers], self._takeoffs.points[numbers])
        return sites, self._strains(sites.points, sites.places, np.array([crossing.landing]), 0.0)[:, 0]

    def strains_from(self, crossing: Crossing, points: Floats) -> Floats:
        """Return the strain (N,) of a crossing from each of some points (N, 3) in the air."""
        return self._strains(points, None, np.array([crossing.landing]), 0.0)[:, 0]

    def gap_and_rise(self, start: Floats, landing: int) -> tuple[float, float]:
        """Return what a foot must cross, along and up, to get from a point (3,) to a landing."""
        gaps, rises = self._gaps_and_rises(start[None], np.array([landing]))
        return float(gaps[0, 0]), float(rises[0, 0])

    def _list_landings(self, sites: Sites, goals: Sequence[Goal], aids: Sequence[Goal]) -> None:
        """List every point that a leap may aim at: the sites of regions first, and then the things."""
        terrain = self._terrain
        ladders = [aid for aid in aids if _may_be_ladder(aid, self._abilities.height)]
        things = [*goals, *aids, *ladders]
        self.aids = {SearchNode(NodeKind.AID, aid.thing): aid for aid in aids}
        self.aids |= {SearchNode(NodeKind.LADDER, ladder.thing): ladder for ladder in ladders}
        regions = terrain.region[sites.places]
        self.landing_places = sites.places
        self.landing_things: list[Goal | None] = [None for _ in sites.places] + list(things)
        self._nodes = [SearchNode(NodeKind.REGION, region) for region in regions.tolist()]
        self._nodes += [SearchNode(NodeKind.GOAL, goal.thing) for goal in goals]
        self._nodes += self.aids
        middles = np.array([thing.anchor.point for thing in things]).reshape(-1, 3)
        halves = np.array([thing.half_size for thing in things]).reshape(-1, 3)
        self.landing_points = np.vstack((sites.points, middles))
        # A thing is touched by the head, and from its side.
        lowest_feet = middles[:, 1] - 0.8 * halves[:, 1] - 0.9 * self._abilities.height
        lowest_feet = np.where([thing.is_floor for thing in things], middles[:, 1], lowest_feet)
        self._lowest_feet = np.concatenate((sites.points[:, 1], lowest_feet))
        side = np.minimum(halves[:, 0], halves[:, 2]) + terrain.cell / 2
        self._allowances = np.concatenate((np.full(len(regions), terrain.cell), side)) + self._abilities.radius
        buckets = np.column_stack((regions, np.floor(terrain.feet[sites.places] / _BUCKET)))
        _, site_buckets = np.unique(buckets, axis=0, return_inverse=True)
        self._buckets = np.concatenate((site_buckets.ravel(), len(regions) + np.arange(len(things))))
        self._is_thing = np.arange(len(self._nodes)) >= len(regions)

    def _gaps_and_rises(self, starts: Floats, landings: Ints) -> tuple[Floats, Floats]:
        ends = self.landing_points[landings]
        distances = np.hypot(ends[:, 0] - starts[:, :1], ends[:, 2] - starts[:, 2:])
        gaps = np.maximum(distances - self._allowances[landings], 0.0)
        return gaps, self._lowest_feet[landings] - starts[:, 1:2]

    def _strains(self, starts: Floats, places: Ints | None, landings: Ints, head_start: float) -> Floats:
        """Return the strain (S, L) of each pair, with more for a takeoff that is hemmed in or far away."""
        gaps, rises = self._gaps_and_rises(starts, landings)
        scores = self.envelope.strain(np.maximum(gaps - head_start, 0.0), rises) + 0.01 * gaps
        if places is None:
            return scores
        climb = self.landing_points[landings, 1] - starts[:, 1:2]
        is_to_ground = ~self._is_thing[landings]
        is_roofed = (self._headroom[places, None] < climb + np.where(is_to_ground, 1.0, 0.0)) & (climb > 0.3)
        is_against_wall = is_to_ground & (climb > 0.3) & (gaps + self._allowances[landings] < _WALL_DISTANCE)
        is_through_floor = (climb < -0.3) & (self._terrain.depth[places, None] > 0)
        hindrances = np.where(is_roofed, _ROOF_STRAIN, 0.0) + np.where(is_against_wall, _WALL_STRAIN, 0.0)
        return np.asarray(scores + hindrances + np.where(is_through_floor, _FLOOR_STRAIN, 0.0))

    def _crossings(
        self, origin: SearchNode, starts: Floats, places: Ints | None, head_start: float
    ) -> list[Crossing]:
        landings = self._landings_near(origin, starts, head_start)
        if not len(landings) or not len(starts):
            return []
        scores = np.empty(len(landings))
        best_starts = np.empty(len(landings), np.int64)
        step = max(_CHUNK // len(starts), 1)
        for first in range(0, len(landings), step):
            table = self._strains(starts, places, landings[first : first + step], head_start)
            best_starts[first : first + step] = table.argmin(axis=0)
            scores[first : first + step] = table.min(axis=0)
        order = np.argsort(scores, kind="stable")
        order = order[scores[order] < MOST_STRAIN + _ROOF_STRAIN]
        _, firsts = np.unique(self._buckets[landings[order]], return_index=True)
        crossings = []
        counts: dict[SearchNode, int] = {}
        for best in order[np.sort(firsts)].tolist():
            landing = int(landings[best])
            target = self._nodes[landing]
            counts[target] = counts.get(target, 0) + 1
            if counts[target] <= _MOST_BUCKETS:
                length = float(np.linalg.norm(self.landing_points[landing] - starts[best_starts[best]]))
                crossings.append(Crossing(origin, target, landing, float(scores[best]), length))
        return crossings

    def _landings_near(self, origin: SearchNode, starts: Floats, head_start: float) -> Ints:
        """Return the landings of other nodes that are not plainly out of range."""
        low = starts.min(axis=0, initial=np.inf)
        high = starts.max(axis=0, initial=-np.inf)
        outside = np.maximum(np.maximum(low - self.landing_points, self.landing_points - high), 0.0)
        gaps = np.hypot(outside[:, 0], outside[:, 2]) - self._allowances - head_start
        strains = self.envelope.strain(np.maximum(gaps, 0.0), self._lowest_feet - high[1])
        near = np.flatnonzero(strains < MOST_STRAIN)
        return near[[self._nodes[landing] != origin for landing in near.tolist()]]


def _may_be_ladder(aid: Goal, player_height: float) -> bool:
    width, height, depth = (2 * half for half in aid.half_size)
    return aid.is_doubtful and height > player_height and min(width, depth) < min(_LADDER_DEPTH, height)


def _thinned(terrain: Terrain, places: Ints, spacing: float) -> Ints:
    """Return one of these places for each region in each cube of a grid."""
    keys = np.column_stack((terrain.region[places], np.floor(terrain.feet[places] / spacing)))
    _, firsts = np.unique(keys, axis=0, return_index=True)
    return places[firsts]


def _middles(terrain: Terrain) -> Ints:
    """Return a few places well inside the regions, for a drop from above."""
    return _thinned(terrain, np.flatnonzero(terrain.depth > 1), _BUCKET)


def _in_every_pose(terrain: Terrain, places: Ints) -> Sites:
    carriers = terrain.survey.carrier[places]
    all_places = [places[carriers == STILL_GROUND]]
    all_points = [terrain.feet[all_places[0]]]
    for number, carrier in terrain.survey.carriers.items():
        carried = places[carriers == number]
        for offset in _poses(carrier):
            all_places.append(carried)
            all_points.append(terrain.feet[carried] + offset)
    return Sites(np.concatenate(all_places), np.vstack(all_points))


def _poses(carrier: Carrier) -> Floats:
    """Return a few offsets (N, 3) that are spread over a platform's way, with its two ends."""
    offsets = carrier.offsets
    chosen = [int(np.argmax(np.linalg.norm(offsets - offsets.mean(axis=0), axis=1)))]
    distances = np.linalg.norm(offsets - offsets[chosen[0]], axis=1)
    while len(chosen) < _MOST_POSES and (distances.max() > _POSE_SPACING or len(chosen) < 2):
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(offsets - offsets[chosen[-1]], axis=1))
    return offsets[chosen]
