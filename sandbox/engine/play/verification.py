"""What `verify` has found out about a level."""

from dataclasses import dataclass, field

from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.seam import Anchor
from sandbox.engine.play.cast import Member
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.restoring import Restoring
from sandbox.geometry.vec import Vec


@dataclass
class Verification:
    """What is known so far. It is whole at any moment, so that an interrupted run can still be reported."""

    player: str = ""
    tick_rate: int = 60
    kinds: list[JudgedKind] = field(default_factory=list)
    markers: list[Member] = field(default_factory=list)
    proofs: dict[int, Proof] = field(default_factory=dict)  # by the index of each marker's part
    errors: list[str] = field(default_factory=list)
    restoring: Restoring | None = None
    explorers: list[Explorer] = field(default_factory=list)  # The first is that of the spawn.
    searched: float = 0.0  # seconds
    ran_out: bool = False  # The time ended with tries left.

    @property
    def is_complete(self) -> bool:
        """Whether every marker has a proof."""
        return len(self.proofs) == len(self.markers)

    def has_reached(self, foot: Vec) -> bool:
        """Return whether any search has got to the ground at a point."""
        return any(
            explorer.terrain.region_of(Anchor(foot)) in explorer.reached_regions for explorer in self.explorers
        )
