"""What `reach` found. Lengths are in metres, and times in seconds."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sandbox.analysis.reach.config import GRADES
from sandbox.analysis.reach.grading.windows import describe_window, grade_of
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import Vec, horizontal_distance, nearest_on_segment
from sandbox.level.marker import Marker
from sandbox.level.script import Script

HONESTY = "A found route proves that a place can be reached. If none is found, one may still exist."

Status = Literal["reachable", "trap", "unreachable"]
STATUSES: tuple[Status, ...] = ("reachable", "trap", "unreachable")

_NO_PLACE = -1  # stands for the status of a point that has no place in its cell
_PADDING = 8  # cells round the places, so that a point which is clipped to that box matches none of them
_HEIGHT_TOLERANCE = 1.2  # cells by which a point may be above or below a place, as on a slope, and still match it
_PROBE_DISTANCE = 0.7  # cells to each side of a point at which places are looked for, since a rim may have none
_PROBE_DIRECTIONS = ((0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))


@dataclass(frozen=True)
class Step:
    """A part of a route, as a designer would tell it."""

    action: str
    start: Vec
    end: Vec
    tick: int  # its first, counted from 0
    window: float | None  # None if nothing in it must be timed
    landing_window: float | None = None  # in which a jump lands on the feet, with no ledge caught
    is_catch: bool = False  # It can be made only by catching a ledge.

    def limited_to(self, window: float) -> "Step":
        """Return the step with no window that is longer than this one."""
        landing_window = None if self.landing_window is None else min(self.landing_window, window)
        own_window = window if self.window is None else min(self.window, window)
        return replace(self, window=own_window, landing_window=landing_window)

    @property
    def name(self) -> str:
        """The action, as a designer would call it."""
        return f"{self.action} and catch" if self.is_catch else self.action


@dataclass(frozen=True)
class Verdict:
    """The answer to whether the real game's own player got a marker."""

    verified: bool
    failure: str = ""
    path: tuple[Vec, ...] = ()  # of the game's own player, on each tick of the proof, or of one that is now broken
    proof: Mapping[str, Any] | None = None  # the input that was played, as a script's JSON
    tick_rate: int = 60


@dataclass(frozen=True)
class RoleChoice:
    """A role that the user may give to a kind of thing."""

    role: str
    rules: tuple[Mapping[str, Any], ...]  # of the game file, which give that role to just these things


@dataclass(frozen=True)
class KindFinding:
    """What a kind of thing in a real game was seen to be."""

    name: str
    role: str
    evidence: str
    positions: tuple[Vec, ...]
    choices: tuple[RoleChoice, ...]
    settling_rule: str = ""  # a line of the game file, if the role is unsure
    is_settled: bool = False  # A rule of the user's gives it its role.

    def is_about(self, other: "KindFinding") -> bool:
        """Return whether another finding is about the same things."""
        return self.name == other.name and self.positions == other.positions


class ChangeKind(StrEnum):
    """What has become of a marker whose kept proof no longer holds."""

    LOST = "lost"
    REROUTED = "rerouted"
    INERT = "inert"  # It is still in the level, and no longer acts as a collectable or a finish.
    GONE = "gone"


@dataclass(frozen=True)
class ProofChange:
    """A marker whose kept proof no longer holds."""

    kind: ChangeKind
    marker: Marker


@dataclass(frozen=True)
class GameFindings:
    """What `verify` found besides the markers."""

    player: str = ""
    kinds: tuple[KindFinding, ...] = ()
    errors: tuple[str, ...] = ()  # of the game's scripts
    is_partial: bool = False  # The search is still going on, so no marker has failed yet.
    is_outdated: bool = False  # The user has changed a role since the search.
    restore_error: float | None = None  # metres by which a leap strayed after the player was restored
    restore_rest: float = 0.0  # seconds for which the player had to stand before each restore
    kept: int = 0  # how many markers their kept proofs still got
    changes: tuple[ProofChange, ...] = ()

    @property
    def character(self) -> str:
        """A sentence that says which character the report is about."""
        return f"the game's own player, {self.player}."


@dataclass(frozen=True)
class MarkerReach:
    """The answer for one marker: a route to it, or else the nearest miss and the reason."""

    marker: Marker
    reachable: bool
    script: Script  # from the spawn to the touch, or else to the nearest miss
    nearest: Vec | None = None  # the foot at the end of that
    survives: bool = False
    full_script: Script | None = None  # which goes on to solid ground
    seconds: float | None = None
    steps: tuple[Step, ...] = ()
    reason: str = ""  # why there is no route
    miss: float = 0.0
    short_by: float | None = None
    blocked_at: tuple[Vec, Vec] | None = None
    needs: tuple[str, ...] = ()  # the flags that its route relies on
    assumes: tuple[str, ...] = ()  # the shots and the monsters' deaths that it relies on
    skip_scripts: Mapping[str, Script] = field(default_factory=dict)  # by the marker that each leaves out
    verdict: Verdict | None = None
    deaths: int = 0  # that its route goes through
    missable_script: Script | None = None  # which passes the point of no return, and leaves the marker untouched
    missable_cause: str = ""
    missable_steps: tuple[Step, ...] = ()
    may_be_missable: bool = False  # No way back to it is known from somewhere, but not every one was tried.

    @property
    def is_missed(self) -> bool:
        """Whether it has no route, though it is meant to have one."""
        return not self.reachable and not self.marker.traits.forbidden

    @property
    def missable(self) -> bool:
        """Whether the player can lose it for good, and still finish the level."""
        return self.missable_script is not None

    @property
    def skips(self) -> tuple[str, ...]:
        """The names of the markers that are meant to come first, but that a route can leave out."""
        return tuple(self.skip_scripts)

    @property
    def window(self) -> float | None:
        """The least timing window of the route's steps, or None if nothing must be timed."""
        return min((step.window for step in self.steps if step.window is not None), default=None)

    @property
    def grade(self) -> str:
        """The name of the route's difficulty."""
        return grade_of(self.window)


@dataclass(frozen=True)
class Region:
    """Ground that can be walked all over."""

    status: Status
    area: float  # seen from above
    point: Vec  # the place that is nearest its middle
    unsure: bool = False  # No way back was found, but the search ran out before it had tried them all.


@dataclass(frozen=True)
class RegionLink:
    """A proved way from one region to another. One that uses a mover or a volume has several leaps."""

    source: int
    target: int
    kind: str
    start: Vec
    end: Vec
    ways: tuple[ProvenLeap, ...] = field(default=(), repr=False)
    broken: bool = False  # An edit has been made since it was proved, and it no longer works.
    crossing: Crossing | None = field(default=None, repr=False)  # of a broken one, to try it again
    short_by: float | None = None  # of a broken one, unless something else than distance is to blame
    too_high: bool = False

    @property
    def window(self) -> float | None:
        """The least timing window of its leaps, or None if nothing must be timed."""
        return min((way.window for way in self.ways if way.window is not None), default=None)

    @property
    def is_catch(self) -> bool:
        """Whether it can be made only by catching a ledge."""
        return any(way.is_catch for way in self.ways)

    @property
    def landing_window(self) -> float | None:
        """The least window in which its jumps land on the feet, or None if it is a catch or has no jump."""
        if self.is_catch:
            return None
        return min((way.landing_window for way in self.ways if way.landing_window is not None), default=None)

    @property
    def slack(self) -> float | None:
        """The least distance by which a gap of its leaps could be wider, or None if none was measured."""
        return min((way.slack for way in self.ways if way.slack is not None), default=None)

    @property
    def gap(self) -> float | None:
        """The widest of its gaps from ledge to ledge, seen from above, or None if it crosses no still gap."""
        gaps = [_gap_of(way.crossing) for way in self.ways]
        return max((gap for gap in gaps if gap is not None), default=None)

    @property
    def margin(self) -> tuple[float, float] | None:
        """The times by which its first jump may be pressed early, and late."""
        return next((way.margin for way in self.ways if way.leap.presses), None)

    @property
    def grade(self) -> str:
        """The name of the link's difficulty."""
        return "impossible" if self.broken else grade_of(self.window)

    @property
    def summary(self) -> str:
        """A few words about the link, to stand beside its arc."""
        if self.broken and self.short_by:
            direction = "high" if self.too_high else "far"
            return f"{self.short_by:.2f} m too {direction}"
        if self.broken:
            return "no way found"
        if self.is_catch:
            return f"catch, {describe_window(self.window)}"
        landing = self.landing_window
        if landing is not None and grade_of(landing) != self.grade:
            return f"{describe_window(self.window)} with a catch; {describe_window(landing)} to land"
        if landing is not None and self.window is None:
            return f"catch, no timing; {describe_window(landing)} to land"
        if self.window is None:
            return f"{self.kind}, no timing"
        return describe_window(self.window)

    @property
    def takeoff(self) -> tuple[Vec, Vec] | None:
        """The first and the last place of its run-up at which Jump may be pressed."""
        return next((way.takeoff for way in self.ways if way.takeoff), None)


def _gap_of(crossing: Crossing) -> float | None:
    start = crossing.start
    goal = crossing.goal
    if not (start and goal and start.lip and goal.lip) or start.mover is not None or goal.mover is not None:
        return None
    distances = []
    for lip, other in ((start.lip, goal.lip), (goal.lip, start.lip)):
        nearest = nearest_on_segment(lip.point, *other.span) if other.span else other.point
        distances.append(horizontal_distance(lip.point, nearest))
    return min(distances)


@dataclass(frozen=True)
class Trap:
    """Ground that the player can get into, and from which no way leads home or to a finish."""

    regions: tuple[int, ...]  # the largest first
    position: Vec  # where its script ends
    area: float
    script: Script
    can_die: bool  # The player can get out by dying.
    missing: tuple[str, ...] = ()  # the flags that would give a way out
    soft_lock: bool = False  # No finish can be reached from it, even by dying.
    cause: str = ""  # how the player comes to be stuck, if a switch or a death has a part in that
    steps: tuple[Step, ...] = ()  # of its script


@dataclass
class ReachMap:
    """The whole result for a level: its markers, its regions, the links between them, and its traps."""

    markers: list[MarkerReach]
    regions: list[Region]
    links: list[RegionLink]
    traps: list[Trap]
    home: int | None  # the region of the spawn, if the player comes to stand on still ground
    ran_out: bool  # The search had more to try when its effort was spent.
    cell: float  # the spacing of the grid
    feet: Floats = field(repr=False)  # (N, 3) of every place
    region: Ints = field(repr=False)  # (N,) of every place
    tried: int = 0  # tries that were made this time, the rest being remembered
    game: GameFindings | None = None  # if the real game was searched
    is_partial: bool = False  # The search was stopped, so what it has not found may simply not have been tried.
    orders_untried: bool = False  # Soft-locks and missables were not sought by every order of the switches.

    @property
    def wanted_markers(self) -> list[MarkerReach]:
        """The answers for the markers that are meant to be reached, which is all but the forbidden ones."""
        return [result for result in self.markers if not result.marker.traits.forbidden]

    def easiest_ways_in(self) -> list[int]:
        """Return for each region that links lead to from home the index of one link into it.

        Together they are a tree, grown by the easiest grade first and then by the shortest link.
        """
        easiest_first = [grade for grade, _ in GRADES]
        leaving = defaultdict(list)
        for index, link in enumerate(self.links):
            leaving[link.source].append((easiest_first.index(link.grade), math.dist(link.start, link.end), index))
        reached = {self.home}
        frontier = sorted(leaving[self.home]) if self.home is not None else []
        indices = []
        while frontier:
            *_, index = heapq.heappop(frontier)
            target = self.links[index].target
            if target not in reached:
                reached.add(target)
                indices.append(index)
                for entry in leaving[target]:
                    heapq.heappush(frontier, entry)
        return indices

    @property
    def traps_untried(self) -> bool:
        """Whether some region may be a trap, though that is not proved."""
        return any(region.unsure for region in self.regions)

    def area(self, status: Status) -> float:
        """Return the total area of the regions that have a status."""
        return sum(region.area for region in self.regions if region.status == status)

    @cached_property
    def place_status(self) -> Ints:
        """The status of every place, as (N,) indices into STATUSES."""
        region_status = np.array([STATUSES.index(region.status) for region in self.regions], np.int64)
        return region_status[self.region]

    @cached_property
    def _sorted_places(self) -> tuple[Floats, Ints]:
        """The (N,) keys of the places in rising order, and the (N,) place that each belongs to."""
        keys = self._keys(self.feet[:, 0], self.feet[:, 1], self.feet[:, 2])
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def _padded_box(self) -> tuple[Floats, Floats]:
        """The (3,) lowest corner and the (3,) size of a box round all the places, in cells."""
        corner = self.feet.min(axis=0) // self.cell - _PADDING
        # Rounding down may lose a cell at each end.
        size = np.ptp(self.feet, axis=0) // self.cell + 2 * (_PADDING + 1)
        return corner, size

    def _keys(self, x: Floats, y: Floats, z: Floats) -> Floats:
        """Return keys that sort points by their column of the grid, and then by their height in cells."""
        corner, size = self._padded_box
        low_x, low_y, low_z = corner
        _, height, depth = size
        cell_x = np.floor(x / self.cell) - low_x
        cell_z = (np.floor(z / self.cell) - low_z).clip(0, depth - 1)
        elevation = (y / self.cell - low_y).clip(0, height - 1)
        column = cell_x * depth + cell_z
        keys: Floats = column * height + elevation
        return keys

    def status_at(self, x: Floats, y: Floats, z: Floats) -> Ints:
        """Return for (N,) ground points the index into STATUSES of the place in their cell, or -1 if none."""
        if not len(self.feet):
            return np.full(len(x), _NO_PLACE)
        place_keys, places = self._sorted_places
        keys = self._keys(x, y, z)
        after = np.searchsorted(place_keys, keys).clip(0, len(place_keys) - 1)
        before = (after - 1).clip(min=0)
        is_before_nearer = np.abs(place_keys[before] - keys) < np.abs(place_keys[after] - keys)
        nearest = np.where(is_before_nearer, before, after)
        is_on_place = np.abs(place_keys[nearest] - keys) <= _HEIGHT_TOLERANCE
        return np.where(is_on_place, self.place_status[places[nearest]], _NO_PLACE)

    def can_reach(self, points: Floats) -> Mask:
        """Return for (N, 3) points of the ground whether any place in the cells round each can be reached."""
        offsets = np.array(_PROBE_DIRECTIONS) * self.cell * _PROBE_DISTANCE
        x, y, z = (points[:, None] + offsets).reshape(-1, 3).T
        statuses = self.status_at(x, y, z).reshape(-1, len(offsets))
        is_reached = (statuses != _NO_PLACE) & (statuses < STATUSES.index("unreachable"))
        return np.asarray(is_reached.any(axis=1))
