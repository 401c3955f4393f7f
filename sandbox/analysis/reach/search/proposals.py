"""The crossings that are worth trying from a node, by the measured range. The likeliest come first."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import RISES, Envelope
from sandbox.analysis.reach.search.graph import Crossing, End, Node
from sandbox.analysis.reach.search.spots import Row, Spots, deck_rows
from sandbox.analysis.reach.survey.platforms import MovingPlatform, cycle_of
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import Vec, grown, horizontal, horizontal_distance, sub, touching, unit
from sandbox.physics.world import World

_TILE = 6.0  # metres of start spots that are paired at once
_MEETINGS = 8  # moments at which two movers are nearest each other


class Proposal(NamedTuple):
    crossings: list[Crossing]
    plain: bool  # a drop or a single jump is in range


class Pairs(NamedTuple):
    """Starts and goals, as rows of two tables."""

    start: Ints
    goal: Ints
    rank: Floats
    plain: Floats  # by how much it exceeds the range of a single jump
    need: Floats  # the same for any technique

    def where(self, kept: Mask) -> "Pairs":
        return Pairs(self.start[kept], self.goal[kept], self.rank[kept], self.plain[kept], self.need[kept])


def _joined(parts: Sequence[Pairs]) -> Pairs:
    empty = Pairs(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0))
    return Pairs(*map(np.concatenate, zip(empty, *parts)))


class Proposer:
    def __init__(self, world: World, envelope: Envelope, spots: Spots, decks: Sequence[MovingPlatform]) -> None:
        self.world, self.envelope, self.spots = world, envelope, spots
        self.decks = {deck.mover: deck for deck in decks}
        self.targets: dict[Node, Target] = {}
        self._landings = cache(self._landings_near)
        starts = [(row.end.mover, row.end.time) for row in spots.rows]
        # A mover that waits to be ridden is at home when it is wanted.
        self._boardable = np.array(
            [mover is None or not time or self._start(mover) != "ridden" for mover, time in starts], bool
        )

    def _start(self, mover: int) -> str:
        motion = self.world.bodies[mover].motion
        return "" if not motion or (motion.start == "always" and motion.power) else motion.start

    def from_node(self, node: Node, own: Spots | None = None) -> dict[Node, Proposal]:
        """`own` has its spots, if the table does not."""
        starts, found = own or self.spots, dict[Node, Proposal]()
        rows, others = starts.of(node), self._boardable & (self.spots.node != self.spots.number.get(node, -1))
        if node.kind == "deck" and self._start(node.number) == "near":  # It does not stay at home under a player.
            rows = rows[np.array([starts.rows[at].end.time > 0 for at in rows], bool)]
        flying = node.kind in ("spawn", "volume")
        pairs = self.pairs(starts, rows, self.spots, np.flatnonzero(others), config.RANGE_TOLERANCE, flying)
        for number, chosen in _best_by(pairs, self.spots.node[pairs.goal], starts, self.spots):
            other, crossings = self.spots.nodes[number], []
            if node.kind == other.kind == "deck" and {self._start(node.number), self._start(other.number)} == {
                "always"
            }:
                crossings = self._between_decks(self.decks[node.number], self.decks[other.number])
            else:
                for at in chosen:
                    start, goal = starts.rows[pairs.start[at]].end, self.spots.rows[pairs.goal[at]].end
                    crossings.append(Crossing(None if flying else start, goal))
            found[other] = Proposal(crossings, bool(pairs.plain[chosen].min() <= config.RANGE_TOLERANCE / 2))
        for other, target in self.targets.items():
            if other != node and (proposal := self._to_target(starts, rows, target, flying)):
                found[other] = proposal
        return found

    def need(self, offset: Floats, velocity: Floats, flying: bool, to_ledge: bool = True) -> tuple[Floats, Floats]:
        """By how much leaps over these offsets (N, 3) exceed the range of one jump, and of all moves."""
        envelope, settings = self.envelope, self.envelope.settings
        distance, rise = np.hypot(offset[:, 0], offset[:, 2]), offset[:, 1]
        if velocity.any():
            jump = 0.0 if flying else math.sqrt(2 * settings.gravity * envelope.jump_height)
            up = np.maximum(velocity[:, 1] + jump, 0)
            rise = rise - np.maximum(up * up - jump * jump, 0) / (2 * settings.gravity)
            seconds = (
                up + np.sqrt(np.maximum(up * up - 2 * settings.gravity * offset[:, 1], 0))
            ) / settings.gravity
            along = (velocity[:, 0] * offset[:, 0] + velocity[:, 2] * offset[:, 2]) / np.maximum(distance, 1e-6)
            steered = settings.run_speed * np.maximum(up - jump, 0) / settings.gravity
            distance = distance - steered - seconds * np.maximum(along - settings.run_speed * flying, 0)
        arc = envelope.drop if flying else envelope.jump
        plain, best = (arc.gap, envelope.gap) if to_ledge else (arc.foot, envelope.foot)
        # Nothing gets higher for being nearer than straight above.
        distance = np.maximum(distance, 0)
        return distance - np.interp(rise, RISES, plain), distance - np.interp(rise, RISES, best)

    def pairs(
        self, starts: Spots, rows: Ints, goals: Spots, columns: Ints, hope: float, flying: bool = False
    ) -> Pairs:
        """Those that exceed the range by at most `hope`, and that leave and meet their ledges the right way."""
        tiles, found, places = defaultdict(list), [], goals.point[columns]
        for row, tile in zip(rows.tolist(), (starts.point[rows] // _TILE).tolist()):
            tiles[tuple(tile)].append(row)
        for own in map(np.array, tiles.values()):
            points, velocity = starts.point[own], starts.velocity[own]
            offset = places - places.clip(points.min(axis=0), points.max(axis=0))
            near = np.flatnonzero(np.abs(offset[:, 0]) + np.abs(offset[:, 2]) <= 1.5 * config.FURTHEST)
            offset[:, 1] = places[:, 1] - points[:, 1].max()
            offset = offset[near]
            # The tile's greatest speeds, as if they were toward each goal.
            fastest = (
                offset * (np.hypot(*velocity.T[::2]).max() / np.maximum(np.hypot(*offset.T[::2]), 1e-6))[:, None]
            )
            fastest[:, 1] = velocity[:, 1].max()
            need = self._with_walls(offset, self.need(offset, fastest, flying)[1])
            near, offset = near[need <= hope], places[near[need <= hope]] - points.mean(axis=0)
            order = np.lexsort((np.hypot(*offset.T[::2]) + np.abs(offset[:, 1]) / 4, goals.node[columns[near]]))
            nodes = goals.node[columns[near[order]]]
            near = near[order[np.arange(len(order)) - np.searchsorted(nodes, nodes) < config.MOST_PAIRED]]
            for chunk in np.array_split(own, 1 + len(own) * len(near) // 500_000):
                start, goal = np.repeat(chunk, len(near)), np.tile(columns[near], len(chunk))
                found.append(self._ranked(starts, start, goals, goal, hope, flying))
        return _joined(found)

    def _with_walls(self, offset: Floats, need: Floats) -> Floats:
        """A character that can use walls may get up any height, if there turns out to be a wall."""
        if not (self.envelope.climb or self.envelope.kick):
            return need
        lowest = np.minimum(offset[:, 1], 0) - config.WALL_DROP * bool(self.envelope.climb)
        by_wall = np.hypot(offset[:, 0], offset[:, 2]) - np.interp(lowest, RISES, self.envelope.foot) * (
            1 + bool(self.envelope.kick)
        )
        return np.asarray(np.minimum(need, np.maximum(by_wall, 0)))

    def _ranked(self, starts: Spots, start: Ints, goals: Spots, goal: Ints, hope: float, flying: bool) -> Pairs:
        lips = starts.lipped[start] | goals.lipped[goal] | (starts.walled[start] & goals.walled[goal]) | flying
        start, goal = start[lips], goal[lips]
        offset, step = goals.point[goal] - starts.point[start], self.envelope.settings.step_height
        distance, rise = np.hypot(offset[:, 0], offset[:, 2]), offset[:, 1]
        # Within a cell of each other, two lips face well enough.
        least = config.FACING * distance - self.envelope.settings.radius
        leaves = starts.lipped[start] & ((starts.out[start] * offset).sum(axis=1) >= least)
        meets = goals.lipped[goal] & (-(goals.out[goal] * offset).sum(axis=1) >= least)
        direct = np.where(rise > step, meets, np.where(rise < -step, leaves, leaves | meets)) | flying
        overhang = np.where(rise > step, goals.lipped[goal], starts.lipped[start])
        awkward = (distance <= config.NEARBY) & (overhang | (starts.walled[start] & goals.walled[goal]))
        keep = np.flatnonzero((direct | awkward) & (distance <= config.FURTHEST))
        start, goal, offset, direct = start[keep], goal[keep], offset[keep], direct[keep]
        plain, need = self.need(offset, starts.velocity[start], flying)
        rank = (
            self._rank(plain, offset, starts.velocity[start] - goals.velocity[goal])
            + config.OBSTRUCTION_PENALTY * ~direct
        )
        hoped = np.where(goals.lipped[goal] & direct, self._with_walls(offset, need), need) <= hope
        return Pairs(start, goal, rank.round(6), plain, need).where(hoped)

    @staticmethod
    def _rank(plain: Floats, offset: Floats, velocity: Floats) -> Floats:
        lengths = (
            np.hypot(offset[:, 0], offset[:, 2]) / 3 + np.abs(offset[:, 1]) / 10 + np.abs(velocity).sum(axis=1) / 20
        )
        return np.asarray(np.maximum(plain, -config.SAFE_MARGIN) + lengths)

    def _between_decks(self, one: MovingPlatform, other: MovingPlatform) -> list[Crossing]:
        """Two movers that never stop keep to one clock, so they are paired at the moments when they meet."""
        bodies = [self.world.bodies[deck.mover] for deck in (one, other)]
        longest, first = min(config.LONGEST_WAIT, 4 * max(map(cycle_of, bodies))), max(one.times[0], other.times[0])
        times = (
            first + np.arange(0, longest, min(map(cycle_of, bodies)) / config.PHASES).clip(max=longest)
        ).tolist()
        few = [deck._replace(places=deck.places[:: 1 + len(deck.places) // 4]) for deck in (one, other)]
        a, b = (
            np.array([row.point for row in deck_rows(self.world, deck, times)]).reshape(len(times), -1, 3)
            for deck in few
        )
        offsets = (b[:, None] - a[:, :, None]).reshape(-1, 3)
        apart = self._rank(self.need(offsets, np.zeros(3), False)[0], offsets, np.zeros((1, 3))).reshape(
            len(times), -1
        )
        found = []
        for at in np.argsort(apart.min(axis=1).round(3), kind="stable")[:_MEETINGS]:
            starts, goals = (Spots(deck_rows(self.world, deck, [times[at]])) for deck in (one, other))
            pairs = self.pairs(
                starts, np.arange(len(starts.rows)), goals, np.arange(len(goals.rows)), config.RANGE_TOLERANCE
            )
            found += [
                Crossing(starts.rows[pairs.start[n]].end, goals.rows[pairs.goal[n]].end)
                for n in np.argsort(pairs.rank)[:2]
            ]
        return found[::2] + found[1::2]

    def toward(self, starts: Spots, rows: Ints, target: Target, flying: bool = False, walls: bool = True) -> Pairs:
        """How each of these spots stands to a target in the air."""
        settings, points = self.envelope.settings, starts.point[rows]
        offset = points.clip(target.box[:3], target.box[3:]) - points
        distance = np.hypot(offset[:, 0], offset[:, 2])
        aimed, reach = offset.copy(), target.radius + settings.radius * (not target.by_foot)
        offset[:, ::2] *= (np.maximum(distance - reach, 0) / np.maximum(distance, 1e-6))[:, None]
        offset[:, 1] = target.box[1] - points[:, 1] - target.radius - settings.height * (not target.by_foot)
        plain, need = self.need(offset, starts.velocity[rows], flying, to_ledge=False)
        # What is below the floor is got to from a brink, and the nearest floor is the best place to jump up from.
        below = (target.box[4] + target.radius < points[:, 1]) & (not flying)
        outward = (starts.out[rows] * aimed).sum(axis=1) > 0
        rank = self._rank(plain, aimed, starts.velocity[rows]) + config.OBSTRUCTION_PENALTY * (below & ~outward)
        keep = ~below | starts.lipped[rows]
        hands = np.minimum(need, self._with_walls(offset, need) + config.RANGE_TOLERANCE / 2) if walls else need
        return Pairs(rows, rows, rank.round(6), plain, hands).where(keep)

    def _to_target(self, starts: Spots, rows: Ints, target: Target, flying: bool) -> Proposal | None:
        points = starts.point[rows]
        if not len(rows) or not touching(
            grown(target.box, config.FURTHEST), (*points.min(axis=0), *points.max(axis=0))
        ):
            return None
        pairs = self.toward(starts, rows, target, flying)
        pairs = pairs.where(pairs.need <= config.RANGE_TOLERANCE)
        for _, chosen in _best_by(pairs, np.zeros(len(pairs.start), np.int64), starts, starts):
            own = [starts.rows[pairs.start[at]] for at in chosen]
            landings = [] if target.volume is not None else self._landings(target.centre)
            crossings = [
                Crossing(None if flying else row.end, _landing(row, target, landings), target) for row in own
            ]
            return Proposal(crossings, bool(pairs.plain[chosen].min() <= 0))
        return None

    def _landings_near(self, centre: Vec) -> list[Row]:
        """The still ground that is easiest to come down on after touching a target."""
        offset = self.spots.point - centre
        offset[:, 1] += self.envelope.settings.height / 2
        cost = np.hypot(offset[:, 0], offset[:, 2]) + np.abs(offset[:, 1]) / 4 + 2 * np.maximum(offset[:, 1], 0)
        rows = (
            self.spots.rows[at]
            for at in np.argsort(cost + self.spots.lipped / 2, kind="stable")[: config.LOOKED_AT[1]]
        )
        return [row for row in rows if row.end.mover is None]


def _landing(start: Row, target: Target, landings: Sequence[Row]) -> End | None:
    """Ground that is ahead is preferred to turning back."""
    centre: Vec = target.centre
    ahead = unit(horizontal(sub(centre, start.point)))

    def cost(row: Row) -> float:
        x, y, z = sub(row.point, centre)
        return (
            horizontal_distance(row.point, centre) - (x * ahead[0] + z * ahead[2]) / 2 + abs(y) / 4 + 2 * max(y, 0)
        )

    if target.volume is not None:
        return None
    return min([*landings, *[start] * (start.node.kind in ("ground", "deck"))], key=cost, default=start).end


def _best_by(pairs: Pairs, groups: Ints, starts: Spots, goals: Spots) -> Iterator[tuple[int, list[int]]]:
    """For each group, its best pairs that are unlike each other. Of equals, the one in the middle comes first."""
    order = np.lexsort((pairs.rank, groups))
    for own in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else ():
        own = own[: 200 * config.LOOKED_AT[1]]
        points = starts.point[pairs.start[own]]
        equals = np.flatnonzero(pairs.rank[own] <= pairs.rank[own[0]] + 0.1)
        first = equals[((points[equals] - points[equals].mean(axis=0)) ** 2).sum(axis=1).round(6).argmin()]
        ends = np.hstack((points, goals.point[pairs.goal[own]])) - np.tile(points[first], 2)
        cells = np.round(ends / (2 * config.SPACING)).astype(np.int64) @ (101 ** np.arange(6))
        unlike = np.sort(np.unique(cells, return_index=True)[1])
        chosen = dict.fromkeys([first, *unlike[cells[unlike] != cells[first]][: config.LOOKED_AT[1]]])
        yield int(groups[own[0]]), own[list(chosen)].tolist()
