"""What `reach` found. Lengths are in metres, and times in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sandbox.analysis.reach.grading.windows import grade_of
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import Vec
from sandbox.level.marker import Marker
from sandbox.level.script import Script

HONESTY = "A found route proves that a place can be reached. If none is found, one may still exist."

Status = Literal["reachable", "trap", "unreachable"]
STATUSES: tuple[Status, ...] = ("reachable", "trap", "unreachable")


@dataclass(frozen=True)
class Step:
    """A part of a route, as a designer would tell it."""

    action: str
    start: Vec
    end: Vec
    tick: int  # its first, counted from 0
    window: float | None  # None if nothing in it must be timed


@dataclass(frozen=True)
class Verdict:
    """Whether the real game's own player got a marker."""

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

    @property
    def skips(self) -> tuple[str, ...]:
        return tuple(self.skip_scripts)

    @property
    def window(self) -> float | None:
        return min((step.window for step in self.steps if step.window is not None), default=None)

    @property
    def grade(self) -> str:
        return grade_of(self.window)


@dataclass(frozen=True)
class Region:
    """Ground that can be walked all over."""

    status: Status
    area: float  # seen from above
    point: Vec  # the place that is nearest its middle
    unsure: bool = False  # no way back was found, but the search ran out before it had tried them all


@dataclass(frozen=True)
class RegionLink:
    """A proved way from one region to another. One that uses a mover or a volume has several leaps."""

    source: int
    target: int
    kind: str
    start: Vec
    end: Vec
    ways: tuple[ProvenLeap, ...] = field(default=(), repr=False)
    broken: bool = False  # an edit has been made since it was proved, and it no longer works
    crossing: Crossing | None = field(default=None, repr=False)  # of a broken one, to try it again
    short_by: float | None = None  # of a broken one, unless something else than distance is to blame
    too_high: bool = False

    @property
    def window(self) -> float | None:
        return min((way.window for way in self.ways if way.window is not None), default=None)

    @property
    def slack(self) -> float | None:
        return min((way.slack for way in self.ways if way.slack is not None), default=None)

    @property
    def margin(self) -> tuple[float, float] | None:
        """How early and how late its first jump may be pressed."""
        return next((way.margin for way in self.ways if way.leap.presses), None)

    @property
    def grade(self) -> str:
        return "impossible" if self.broken else grade_of(self.window)

    @property
    def summary(self) -> str:
        """A few words, to stand beside its arc."""
        if self.broken:
            by = f"{self.short_by:.2f} m too {'high' if self.too_high else 'far'}" if self.short_by else ""
            return by or "no way found"
        return f"{self.kind}, no timing" if self.window is None else f"{self.grade}, {self.window:.2f} s"

    @property
    def takeoff(self) -> tuple[Vec, Vec] | None:
        """The first and the last place of its run-up at which Jump may be pressed."""
        return next((way.takeoff for way in self.ways if way.takeoff), None)


@dataclass(frozen=True)
class Trap:
    regions: tuple[int, ...]  # the largest first
    position: Vec  # where its script ends
    area: float
    script: Script
    can_die: bool
    missing: tuple[str, ...] = ()


@dataclass
class ReachMap:
    markers: list[MarkerReach]
    regions: list[Region]
    links: list[RegionLink]
    traps: list[Trap]
    home: int | None  # the region of the spawn, if the player comes to stand on still ground
    ran_out: bool  # the search had more to try when its effort was spent
    cell: float
    feet: Floats = field(repr=False)  # (N, 3) of every place
    region: Ints = field(repr=False)  # (N,) of every place
    tried: int = 0  # tries that were made this time, the rest being remembered
    game: GameFindings | None = None  # if the real game was searched

    @property
    def traps_untried(self) -> bool:
        return any(region.unsure for region in self.regions)

    def area(self, status: Status) -> float:
        return sum(region.area for region in self.regions if region.status == status)

    @cached_property
    def place_status(self) -> Ints:
        """(N,) indices into STATUSES."""
        return np.array([STATUSES.index(each.status) for each in self.regions], np.int64)[self.region]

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
