"""Relates the nodes of the graph to the level: where each one is, and what it needs of the flags."""

from collections.abc import Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Spot
from sandbox.analysis.reach.logic.gates import FREE, Gate, Gates, Need, gate_of, is_met, need_for
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import still_kcc
from sandbox.analysis.reach.survey.platforms import MovingPlatform, deck_key
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import DOWN, Vec, add, around, grown, raised
from sandbox.kcc.controller import Kcc
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import Flags
from sandbox.sim.simulation import Simulation

_WEDGE_DROP = 0.25  # radii. A capsule with no support is wedged if it cannot fall this far.


class NodeMap:
    """The map finds the node at a point of the level, and the gates on which a node depends."""

    def __init__(
        self,
        sim: Simulation,
        grid: NavGrid,
        gates: Gates,
        decks: Sequence[MovingPlatform],
        targets: Sequence[Target],
    ) -> None:
        self.sim = sim
        self.grid = grid
        self.gates = gates
        self.targets = targets
        self.decks = {deck_key(sim.world.bodies[deck.mover]): deck for deck in decks if deck.times}
        self._still_kcc = still_kcc(sim)
        self._places_in: dict[tuple[Target, float], set[int]] = {}

    def need_of(self, node: Node) -> Need:
        """Return how the gates must stand for a node to be there."""
        if node.kind == "ground":
            first_place = self.grid.members[node.number][0]
            return self.grid.needs[first_place]
        if node.kind == "target":
            return need_for(Gate(self.targets[node.number].exists))
        if node.kind in ("spawn", "checkpoint"):
            return FREE
        return need_for(gate_of(self.sim.world.bodies[node.number]))

    def kcc_under(self, flags: Flags) -> Kcc:
        """Return a controller that meets the still ground, and the fixtures that are there under these flags."""
        if self.gates.fixtures:
            return self.gates.kcc(self.gates.holding(flags))
        return self._still_kcc

    def region_of(self, place: int) -> Node:
        """Return the node of the region that holds a place."""
        return Node("ground", self.grid.region[place])

    def places_in(self, target: Target, margin: float) -> set[int]:
        """Return the surveyed places at which the capsule is within a margin of a target."""
        if (target, margin) not in self._places_in:
            grid = self.grid
            settings = self.sim.settings
            nearby = grid.within(grown(target.box, target.radius + settings.height))
            inside = {place for place in nearby if target.gap(grid.places[place].foot, settings) <= margin}
            self._places_in[target, margin] = inside
        return self._places_in[target, margin]

    def aftermath(self, node: Node, flags: Flags) -> Node:
        """Return where a player at a node ends up under new flags.

        A fixture that goes takes its rider along, or drops it. Water that comes lifts the player off the ground.
        """
        members = self.grid.members[node.number] if node.kind == "ground" else []
        if not members:
            return node
        place = self.grid.places[members[len(members) // 2]]
        kcc = self.kcc_under(flags)
        if not place.gate or place.gate.holds(flags):
            afloat = self.grid.locate_afloat(kcc, place.foot, lambda index: is_met(self.grid.needs[index], flags))
            return node if afloat is None else self.region_of(afloat)
        foot = add(place.foot, place.carry)
        if not kcc.space.fits(foot, OVERLAP):
            foot = place.foot
        drop = kcc.space.cast(raised(foot, OVERLAP), DOWN, config.FURTHEST)
        if drop is None:
            return node
        landing = self.grid.locate(kcc, raised(foot, OVERLAP - drop), None, flags)
        return node if landing is None else self.region_of(landing)

    def node_at(self, spot: Spot, flags: Flags, must: bool = False) -> Node | None:
        """Return the node at a spot. Off the grid, a new one is made only in a wedge, or if there `must` be one."""
        if spot.mover is not None:
            deck = self.decks.get(deck_key(self.sim.world.bodies[spot.mover]))
            return Node("deck", deck.mover) if deck else None
        place = self.grid.locate(self.kcc_under(flags), spot.point, None, flags)
        if place is None and (self._is_wedged(spot.point) or must):
            place = self.grid.add_perch(self._still_kcc, spot.point)
        return None if place is None else self.region_of(place)

    def _is_wedged(self, foot: Vec) -> bool:
        """Return whether the still ground alone holds up a capsule that has no floor."""
        settings = self.sim.settings
        space = self._still_kcc.space
        support = find_support(space, settings, foot)
        if support:
            is_held = support.kind == "held"
        else:
            is_held = space.cast(foot, DOWN, settings.radius * _WEDGE_DROP) is not None
        # The still ground is not all that holds a capsule which is beside a mover.
        return is_held and not self.sim.world.movers.touching(around(foot, settings.height))
