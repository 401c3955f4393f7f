"""The crossings that are worth trying from a node, by the measured range. The likeliest come first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.pairing import (
    METRES_UP_PER_METRE,
    RANK_DIGITS,
    Pairer,
    Pairs,
    horizontal_lengths,
    rank_of,
)
from sandbox.analysis.reach.search.spots import Row, Spots, deck_rows
from sandbox.analysis.reach.survey.platforms import MovingPlatform, cycle_of, movers_at
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Vec, grown, horizontal, horizontal_distance, sub, touching, unit
from sandbox.sim.simulation import Simulation

_MOST_PROPOSED = config.THOROUGH_LOOKS  # crossings between two nodes, since no try looks at more
_MOST_COMPARED = 200 * _MOST_PROPOSED  # best pairs of two nodes, among which unlike ones are sought
_EQUAL_RANKS = 0.1  # within which pairs count as equally good
_CELL_KEYS = 101 ** np.arange(6)  # weights that make one number of the cells of a start and a goal

_MEETINGS = 8  # moments at which two movers are nearest each other
_CYCLES = 4  # of the slower of two movers, within which their meetings are sought
_SAMPLED_PLACES = 4  # the most on each mover, by which the distance between two is judged

_UPHILL_COST = 2  # metres that each metre counts as, by which a landing is above a target
_BRINK_COST = 0.5  # metres that are added for a landing beside a ledge


class Proposal(NamedTuple):
    """The crossings to try from one node to another, with the likeliest first."""

    crossings: list[Crossing]
    plain: bool  # whether a drop or a single jump is in range


class Request(NamedTuple):
    """A request for the leaps from a node to one part of the other nodes. Any core can take a part."""

    node: Node
    starts: Spots | None = None  # the node's spots, if the proposer's table does not have them
    part: int = 0
    part_count: int = 1


class Proposer(Pairer):
    """A pairer for one level, which chooses the crossings to try among its spots, decks and targets."""

    def __init__(
        self, sim: Simulation, spots: Spots, decks: Sequence[MovingPlatform], targets: Mapping[Node, Target]
    ) -> None:
        super().__init__(sim.world, envelope_of(sim.settings, sim.moves))
        self.spots = spots
        self.decks = {deck.mover: deck for deck in decks}
        self.targets = targets
        self._cached_landings_near = cache(self._landings_near)
        self._boardable = np.array([self._is_boardable(row.end) for row in spots.rows], bool)

    def propose(self, request: Request) -> dict[Node, Proposal]:
        """Return a proposal for each node that a request asks about, and that is in range."""
        node = request.node
        starts = request.starts or self.spots
        rows = starts.of(node)
        if node.kind == "deck" and self._trigger_of(node.number) == "near":
            # It does not stay at home under a player.
            rows = rows[np.array([starts.rows[row].end.time > 0 for row in rows], bool)]
        flying = node.kind in ("spawn", "volume")
        is_in_part = self.spots.node % request.part_count == request.part
        is_elsewhere = self.spots.node != self.spots.number.get(node, -1)
        goal_rows = np.flatnonzero(self._boardable & is_in_part & is_elsewhere)
        proposals = self._to_spots(node, starts, rows, goal_rows, flying)
        for other, target in islice(self.targets.items(), request.part, None, request.part_count):
            if other != node:
                proposal = self._to_target(starts, rows, target, flying)
                if proposal:
                    proposals[other] = proposal
        return proposals

    def _trigger_of(self, mover: int) -> str:
        """Return what sets a mover going, or an empty string if it is only its power."""
        motion = self.world.bodies[mover].motion
        if not motion or (motion.start == "always" and motion.power):
            return ""
        return motion.start

    def _is_boardable(self, end: End) -> bool:
        """Return whether a leap may end here. A mover that waits to be ridden is at home when it is wanted."""
        return end.mover is None or not end.time or self._trigger_of(end.mover) != "ridden"

    def _never_stops(self, node: Node) -> bool:
        return node.kind == "deck" and self._trigger_of(node.number) == "always"

    def _to_spots(
        self, node: Node, starts: Spots, rows: Ints, goal_rows: Ints, flying: bool
    ) -> dict[Node, Proposal]:
        """Return a proposal for each node among these goals that is in range of these starts."""
        goals = self.spots
        pairs = self.pairs(starts, rows, goals, goal_rows, config.RANGE_TOLERANCE, flying)
        proposals = {}
        for number, group in _by_node(pairs, goals):
            other = goals.nodes[number]
            chosen = _best_unlike(pairs, group, starts, goals)
            best = chosen[0]
            is_far = math.dist(starts.point[pairs.start[best]], goals.point[pairs.goal[best]]) > config.FAR_LEAP
            if is_far:
                chosen = chosen[: config.QUICK_LOOKS]
            if self._never_stops(node) and self._never_stops(other):
                crossings = self._between_decks(self.decks[node.number], self.decks[other.number])
            else:
                crossings = []
                for pair in chosen:
                    start = None if flying else starts.rows[pairs.start[pair]].end
                    crossings.append(Crossing(start, goals.rows[pairs.goal[pair]].end))
            is_plain = bool(pairs.plain[chosen].min() <= config.RANGE_TOLERANCE / 2)
            proposals[other] = Proposal(crossings, is_plain)
        return proposals

    def _between_decks(self, deck: MovingPlatform, other: MovingPlatform) -> list[Crossing]:
        """Return crossings between two movers that never stop, and so keep to one clock, for when they meet."""
        crossings = []
        for time in self._meeting_times(deck, other):
            starts = Spots(deck_rows(self.world, deck, [time]))
            goals = Spots(deck_rows(self.world, other, [time]))
            start_rows = np.arange(len(starts.rows))
            goal_rows = np.arange(len(goals.rows))
            pairs = self.pairs(starts, start_rows, goals, goal_rows, config.RANGE_TOLERANCE)
            for pair in np.argsort(pairs.rank)[:2]:
                crossings.append(Crossing(starts.rows[pairs.start[pair]].end, goals.rows[pairs.goal[pair]].end))
        # The best crossing of each meeting comes before the second best of any.
        return crossings[::2] + crossings[1::2]

    def _meeting_times(self, deck: MovingPlatform, other: MovingPlatform) -> list[float]:
        """Return the moments at which a leap from one mover to another is easiest, with the best first."""
        cycles = [cycle_of(self.world.bodies[platform.mover]) for platform in (deck, other)]
        longest_wait = min(config.LONGEST_WAIT, _CYCLES * max(cycles))
        waits = np.arange(0, longest_wait, min(cycles) / config.PHASES).clip(max=longest_wait)
        first_time = max(deck.times[0], other.times[0])
        times: list[float] = (first_time + waits).tolist()
        start_points = self._sampled_points(deck, times)
        goal_points = self._sampled_points(other, times)
        offsets = (goal_points[:, None] - start_points[:, :, None]).reshape(-1, 3)
        at_rest = np.zeros((1, 3))
        plain, _ = self.need(offsets, at_rest, flying=False)
        best_ranks = rank_of(plain, offsets, at_rest).reshape(len(times), -1).min(axis=1)
        return [times[moment] for moment in np.argsort(best_ranks.round(3), kind="stable")[:_MEETINGS]]

    def _sampled_points(self, deck: MovingPlatform, times: Sequence[float]) -> Floats:
        """Return where a few of a deck's places are at each moment, as (moments, places, 3)."""
        stride = 1 + len(deck.places) // _SAMPLED_PLACES
        body = self.world.bodies[deck.mover]
        points = [place.lips[0].point if place.lips else place.foot for place in deck.places[::stride]]
        poses = [movers_at([(body, time)]).transform_of(body) for time in times]
        return np.array([[body.transform.carry(point, pose) for point in points] for pose in poses])

    def _to_target(self, starts: Spots, rows: Ints, target: Target, flying: bool) -> Proposal | None:
        """Return the proposal for touching a target from these starts, or None if it is out of range."""
        if not len(rows):
            return None
        points = starts.point[rows]
        if not touching(grown(target.box, config.FURTHEST), (*points.min(axis=0), *points.max(axis=0))):
            return None
        pairs = self.toward(starts, rows, target, flying)
        pairs = pairs.where(pairs.need <= config.RANGE_TOLERANCE)
        if not len(pairs.start):
            return None
        chosen = _best_unlike(pairs, np.argsort(pairs.rank, kind="stable"), starts, starts)
        crossings = []
        for pair in chosen:
            start = starts.rows[pairs.start[pair]]
            crossings.append(Crossing(None if flying else start.end, self._landing(start, target), via=target))
        return Proposal(crossings, bool(pairs.plain[chosen].min() <= 0))

    def _landing(self, start: Row, target: Target) -> End | None:
        """Return where to come down after touching a target, or None for a volume, at which the leap ends.

        Ground that is ahead is preferred to turning back.
        """
        if target.volume is not None:
            return None
        centre = target.centre
        ahead_x, _, ahead_z = unit(horizontal(sub(centre, start.point)))

        def cost(row: Row) -> float:
            x, y, z = sub(row.point, centre)
            onward = x * ahead_x + z * ahead_z
            distance = horizontal_distance(row.point, centre)
            return distance - onward / 2 + abs(y) / METRES_UP_PER_METRE + _UPHILL_COST * max(y, 0)

        landings = list(self._cached_landings_near(centre))
        if start.node.kind in ("ground", "deck"):
            landings.append(start)
        return min(landings, key=cost, default=start).end

    def _landings_near(self, centre: Vec) -> list[Row]:
        """Return the still ground that is easiest to come down on after touching a target."""
        offset = self.spots.point - centre
        rise = offset[:, 1] + self.envelope.settings.height / 2
        cost = horizontal_lengths(offset) + np.abs(rise) / METRES_UP_PER_METRE + _UPHILL_COST * np.maximum(rise, 0)
        cost += np.where(self.spots.lipped, _BRINK_COST, 0.0)
        rows = (self.spots.rows[index] for index in np.argsort(cost, kind="stable")[:_MOST_PROPOSED])
        return [row for row in rows if row.end.mover is None]


def _by_node(pairs: Pairs, goals: Spots) -> Iterator[tuple[int, Ints]]:
    """Yield the number of each node that some pairs lead to, with the indexes of those pairs in order of rank."""
    nodes = goals.node[pairs.goal]
    if not len(nodes):
        return
    order = np.lexsort((pairs.rank, nodes))
    boundaries = np.flatnonzero(np.diff(nodes[order])) + 1
    for group in np.split(order, boundaries):
        yield int(nodes[group[0]]), group


def _best_unlike(pairs: Pairs, by_rank: Ints, starts: Spots, goals: Spots) -> list[int]:
    """Return the best of some pairs that are unlike each other. Of equals, the one in the middle comes first.

    `by_rank` has the indexes of the pairs to choose from, with the best first.
    """
    by_rank = by_rank[:_MOST_COMPARED]
    points = starts.point[pairs.start[by_rank]]
    ranks = pairs.rank[by_rank]
    equals = np.flatnonzero(ranks <= ranks[0] + _EQUAL_RANKS)
    from_middle = ((points[equals] - points[equals].mean(axis=0)) ** 2).sum(axis=1)
    first = equals[from_middle.round(RANK_DIGITS).argmin()]

    # Two pairs are alike if they start in the same cell and end in the same cell.
    ends = np.hstack((points, goals.point[pairs.goal[by_rank]])) - np.tile(points[first], 2)
    cells = np.round(ends / (2 * config.SPACING)).astype(np.int64) @ _CELL_KEYS
    _, best_in_cell = np.unique(cells, return_index=True)
    unlike = np.sort(best_in_cell)
    others = unlike[cells[unlike] != cells[first]][:_MOST_PROPOSED]
    chosen: list[int] = by_rank[[first, *others]].tolist()
    return chosen
