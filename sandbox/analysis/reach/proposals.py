"""Which drops, jumps and grabs are worth trying. This only guesses: a trial decides."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from sandbox.analysis.jumps import running_jump
from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.trials import Proposal
from sandbox.geometry.arrays import Floats, Ints
from sandbox.kcc.climbs import MANTLE
from sandbox.kcc.grips import ARM
from sandbox.settings import Settings

_BLOCK = 1.5  # metres: of a pair of regions' proposals from one such block of ledge, only the likeliest is kept
_GROUP = 6.0  # metres of ledges that are matched against the ground at once
_EASY = 0.7  # metres out from a ledge at which the other end of a link is best

# By the region that they start in, then the one that they end in. Likeliest first.
Proposals = dict[int, dict[int, list[Proposal]]]


class Proposer:
    def __init__(self, ground: Ground, settings: Settings) -> None:
        self._ground = ground
        self._settings = settings
        self._lips = [(index, lip) for index, place in enumerate(ground.places) for lip in place.lips]
        depth = float(np.ptp(ground.feet[:, 1])) + settings.hand_height if ground.places else 0
        arc = np.array(running_jump(settings, depth))
        falling = arc[arc[:, 1].argmax() :]
        self._heights, self._lengths = (
            falling[::-1, 1],
            falling[::-1, 0] + settings.coyote_time * settings.run_speed,
        )
        self._lift = max(settings.hand_height * settings.can_grab, MANTLE[1] * settings.can_mantle, settings.radius)
        self._by_x = np.argsort(ground.feet[:, 0], kind="stable")
        self._xs, self._furthest = ground.feet[self._by_x, 0], float(self._range(np.array([-np.inf]))[0]) + 1e-6

    def by_regions(self) -> Proposals:
        ground, found = self._ground, defaultdict(list)
        if not self._lips:
            return {}
        owner = np.array([index for index, _ in self._lips])
        point, out = (np.array([lip[part] for _, lip in self._lips]) for part in (0, 1))
        groups = np.unique(np.floor(point / _GROUP), axis=0, return_inverse=True)[1].ravel()
        for group in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
            for leaving in (True, False):
                lips, places, costs = self._matches(group, owner, point, out, leaving)
                for number, other, cost in zip(lips.tolist(), places.tolist(), costs.tolist()):
                    index, lip = self._lips[number]
                    start, goal = (index, other) if leaving else (other, index)
                    proposal = Proposal(ground.places[start].foot, ground.places[goal].foot, lip, leaving)
                    found[int(ground.region[start]), int(ground.region[goal])].append((round(cost, 6), proposal))
        return filed(found)

    def _range(self, rise: Floats) -> Floats:
        """How far a link that rises this much can go at most, from a lip to a place."""
        slack = self._ground.cell * 1.5 + self._settings.radius * 1.5 + ARM
        result: Floats = np.where(
            rise - self._lift > self._heights[-1] + self._settings.step_height,
            -1.0,
            np.interp(rise - self._lift, self._heights, self._lengths) + slack,
        )
        return result

    def pairs(self, point: Floats, out: Floats, leaving: bool) -> tuple[Ints, Ints, Floats]:
        """Every lip, of these (N, 3) close together, and place that a link might join, and the cost of that."""
        feet, sign = self._ground.feet, 1.0 if leaving else -1.0
        low, high = point.min(axis=0), point.max(axis=0)
        first, end = np.searchsorted(self._xs, (low[0] - self._furthest, high[0] + self._furthest))
        near = np.sort(self._by_x[first:end])
        away = np.maximum(np.maximum(low - feet[near], feet[near] - high), 0)
        gentlest = sign * (feet[near, 1] - (high if leaving else low)[1])
        near = near[np.hypot(away[:, 0], away[:, 2]) <= self._range(gentlest)]
        dx, dy, dz = (feet[near, axis] - point[:, axis, None] for axis in range(3))
        outward, rise = dx * out[:, 0, None] + dz * out[:, 2, None], sign * dy
        # A way down is proposed from the ledge that it leaves, and any other from the ledge that it arrives at.
        fits = (outward > self._settings.radius / 2) & ((rise < 0) if leaving else (rise > -self._settings.height))
        row, column = np.nonzero(fits)
        distance, rise, outward = np.hypot(dx[fits], dz[fits]), rise[fits], outward[fits]
        keep = distance <= self._range(rise)
        cost = np.abs(distance - _EASY) + 0.3 * (distance - outward) + np.where(rise > 0, 0.8, -0.1) * rise
        return row[keep], near[column[keep]], cost[keep]

    def _matches(
        self, group: Ints, owner: Ints, point: Floats, out: Floats, leaving: bool
    ) -> tuple[Ints, Ints, Floats]:
        """For each block of these lips and each other region, the best lip and place, and its cost."""
        ground, home = self._ground, self._ground.region[owner[group]]
        row, places, cost = self.pairs(point[group], out[group], leaving)
        elsewhere = ground.region[places] != home[row]
        row, places, cost = row[elsewhere], places[elsewhere], cost[elsewhere]
        blocks = np.column_stack((np.floor(point[group] / _BLOCK), np.round(out[group]), home))
        key = np.unique(blocks, axis=0, return_inverse=True)[1].ravel()[row] * len(ground.members)
        key += ground.region[places]
        order = np.lexsort((cost.round(6), key))
        best = order[np.flatnonzero(np.diff(key[order], prepend=-1))]
        return group[row[best]], places[best], cost[best]


def filed(found: Mapping[tuple[int, int], list[tuple[float, Proposal]]]) -> Proposals:
    proposals: Proposals = defaultdict(dict)
    for (source, target), costed in sorted(found.items()):
        proposals[source][target] = [proposal for _, proposal in sorted(costed)]
    return proposals
