"""What `verify` has found out about a level."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.seam import Anchor
from sandbox.analysis.reach.result import ProofChange, Region, Status
from sandbox.engine.play.cast import Member
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.restoring import Restoring
from sandbox.formats.native.kept_proof import ProvedMarker
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Vec, vec
from sandbox.level.game_script import Stretch


@dataclass(frozen=True)
class Coverage:
    """The ground that was surveyed, and how near the searches came to each thing."""

    regions: list[Region] = field(default_factory=list)
    home: int | None = None  # the region of the spawn
    cell: float = 1.0
    feet: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # (N, 3) of every place
    region: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # (N,) of every place
    tries: int = 0
    nearest: Mapping[int, tuple[float, Vec]] = field(default_factory=dict)  # the distance and the foot, by index


@dataclass(frozen=True)
class BrokenProof:
    """Where the player now goes when a kept proof is played, which no longer gets its marker."""

    trail: Floats  # (N, 3) of the foot
    stretches: tuple[Stretch, ...]


@dataclass
class Verification:
    """What is known so far. It is whole at any moment, so that an interrupted run can still be reported."""

    player: str = ""
    tick_rate: int = 60
    kinds: list[JudgedKind] = field(default_factory=list)
    markers: list[Member] = field(default_factory=list)
    proofs: dict[int, Proof] = field(default_factory=dict)  # by the index of each marker's part
    later_proofs: dict[int, list[Proof]] = field(default_factory=dict)  # of markers that other lives got too
    kept: set[int] = field(default_factory=set)  # the markers that their kept proofs still got
    broken: dict[int, BrokenProof] = field(default_factory=dict)
    inert: list[ProvedMarker] = field(default_factory=list)  # things that had proofs, and now do nothing
    changes: list[ProofChange] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    restoring: Restoring | None = None
    explorers: list[Explorer] = field(default_factory=list)  # The first is that of the spawn.
    earlier_coverage: Coverage | None = None  # of a search that need not be made again
    searched: float = 0.0  # seconds
    ran_out: bool = False  # The time ended with tries left.

    @property
    def missing(self) -> set[int]:
        """The indices of the markers that have no proof."""
        return {member.part.index for member in self.markers} - self.proofs.keys()

    @property
    def is_complete(self) -> bool:
        """Whether every marker has a proof."""
        return len(self.proofs) == len(self.markers)

    def has_reached(self, foot: Vec) -> bool:
        """Return whether any search has got to the ground at a point."""
        return any(
            explorer.terrain.region_of(Anchor(foot)) in explorer.reached_regions for explorer in self.explorers
        )

    def coverage(self) -> Coverage:
        """Return what the searches have covered so far."""
        if not self.explorers:
            return self.earlier_coverage or Coverage()
        nearest: dict[int, tuple[float, Vec]] = {}
        for explorer in self.explorers:
            for index, approach in explorer.nearest.items():
                nearest[index] = min(approach, nearest.get(index, approach))
        terrain = self.explorers[0].terrain
        home = terrain.region_of(self.explorers[0].spawn)
        return Coverage(
            regions=self._regions(),
            home=home if home >= 0 else None,
            cell=terrain.cell,
            feet=terrain.feet,
            region=terrain.region,
            tries=sum(explorer.tries for explorer in self.explorers),
            nearest=nearest,
        )

    def _regions(self) -> list[Region]:
        terrain = self.explorers[0].terrain
        reached = set(self.explorers[0].reached_regions)
        stops = {
            vec(proof.trail[stretch.first_tick].tolist())
            for proof in self.proofs.values()
            for stretch in proof.stretches
        }
        reached |= {terrain.region_of(Anchor(foot)) for foot in stops}
        order = np.argsort(terrain.region, kind="stable")
        starts = np.searchsorted(terrain.region[order], np.arange(1, terrain.region_count))
        regions = []
        for number, feet in enumerate(np.split(terrain.feet[order], starts) if len(order) else ()):
            middle = vec(feet[np.linalg.norm(feet - feet.mean(axis=0), axis=1).argmin()].tolist())
            is_reached_later = len(self.explorers) > 1 and self.has_reached(middle)
            status: Status = "reachable" if number in reached or is_reached_later else "unreachable"
            regions.append(Region(status, len(feet) * terrain.cell**2, middle))
        return regions
