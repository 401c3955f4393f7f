"""All that a search may try for: patches of ground, prizes, movers and volumes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from sandbox.analysis.jumps import launch_arc
from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.prizes import Prize
from sandbox.analysis.reach.ranges import Range
from sandbox.analysis.reach.sight import wall_depth
from sandbox.analysis.workers import Workers
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import ZERO, Vec, add, centre_of, lerp, raised, size_of
from sandbox.physics.body import Body
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import volumes_on

_ALONG_A_PATH = 3.0  # metres between the points at which a mover is considered
_MOST_ALONG = 24
_BY_A_WALL = 3.0  # metres within which a wall may help to get to a prize or a volume
_WAYS = ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0))
_WIDE = 4.0  # metres: a mover that is wider than this is aimed at near its rim too


class Group(NamedTuple):
    """Goals of which it is enough to get to one."""

    kind: Literal["ground", "prize", "mover", "volume"]
    number: int  # of its region, its prize or its body
    goals: list[int]
    bias: float  # what is added to its score; the lowest scores are tried first


class Goals:
    """The first goals are the patches: the places of one region that share a cube of the grid."""

    def __init__(
        self, workers: Workers, ground: Ground, prizes: Sequence[Prize], reach: Range, size: float
    ) -> None:
        sim = workers.sim
        self.groups: list[Group] = []
        self.aims: list[Vec] = []  # for each goal, where the foot should go; on a mover, as that was built
        self._points: list[Vec] = []
        self._exits: list[tuple[int, Vec]] = []
        self.patches = self._add_ground(sim, ground, size)
        self.patch_of = [-1] * len(ground.places)  # -1 for a place where it cannot stay
        for patch, places in enumerate(self.patches):
            for place in places:
                self.patch_of[place] = patch
        self.prizes = [self._add_prize(sim, number, each, reach) for number, each in enumerate(prizes)]
        self.movers = {number: self._add_mover(sim.world.bodies[number]) for number in sorted(sim.world.movers)}
        for number in sorted(sim.world.volumes):
            self._add_volume(sim, sim.world.bodies[number])
        # Costs are judged by these (N, 4). The fourth number is how far a wall runs down from the goal.
        self.points: Floats = np.array([(*point, 0.0) for point in self._points], float).reshape(-1, 4)
        if reach.uses_walls:
            self._find_walls(workers, ground)
        self.group_of: Ints = np.zeros(len(self._points), np.int64)
        for number, group in enumerate(self.groups):
            self.group_of[group.goals] = number

    def exits(self) -> tuple[Ints, Floats]:
        """Groups (M,), and points (M, 3) from which one who has got to them can go on."""
        groups, points = [each[0] for each in self._exits], [each[1] for each in self._exits]
        return np.array(groups, np.int64), np.array(points, float).reshape(-1, 3)

    def _find_walls(self, workers: Workers, ground: Ground) -> None:
        jobs: dict[int, tuple[Vec, Sequence[Vec], float]] = {}
        for group in self.groups:
            if group.kind == "mover":
                self.points[group.goals, 3] = size_of(workers.sim.world.bodies[group.number].bounds())[1]
            for goal in group.goals:
                if group.kind in ("prize", "volume"):
                    jobs[goal] = self.aims[goal], _WAYS, _BY_A_WALL
                elif group.kind == "ground" and (
                    lips := [e for at in self.patches[goal] for e in ground.places[at].lips]
                ):
                    middle = lips[len(lips) // 2]
                    jobs[goal] = middle.point, [middle.out], 1.0
        self.points[list(jobs), 3] = list(workers.map(wall_depth, list(jobs.values())))

    def _add(self, group: Group, points: Sequence[Vec], aims: Sequence[Vec], exits: Sequence[Vec]) -> int:
        self._exits += [(len(self.groups), point) for point in exits]
        self.groups.append(group._replace(goals=list(range(len(self.aims), len(self.aims) + len(aims)))))
        self.aims += aims
        self._points += points
        return len(self.groups) - 1

    def _add_ground(self, sim: Simulation, ground: Ground, size: float) -> list[list[int]]:
        world, capsule, patches = sim.world, (sim.settings.radius, sim.settings.height), list[list[int]]()
        for region, members in enumerate(ground.members):
            cubes: dict[tuple[float, ...], list[int]] = defaultdict(list)
            for place in members:
                x, y, z = foot = ground.places[place].foot
                inside = volumes_on(world, capsule, [foot]) if world.volumes else ()
                if not any(
                    body.effect and body.effect.kind.key in ("kill", "teleport", "launch") for body, _ in inside
                ):
                    cubes[x // size, y // size, z // size].append(place)
            if cubes:
                points = [_middle([ground.places[place].foot for place in places]) for places in cubes.values()]
                # A scrap of ground seldom leads anywhere.
                self._add(Group("ground", region, [], 1.5 / math.sqrt(len(members))), points, points, points)
                patches += cubes.values()
        return patches

    def _add_prize(self, sim: Simulation, number: int, prize: Prize, reach: Range) -> int:
        x0, y0, z0, x1, y1, z1 = prize.box
        if prize.slack:
            aims = [(x0, y0 - 0.3 * (not prize.by_foot), z0)]
        else:  # The middle of a box may be deep in a wall or a floor, and any part of it will do.
            xs, zs = (
                ((a + b) / 2, a, b) if b - a > sim.settings.radius else ((a + b) / 2,)
                for a, b in ((x0, x1), (z0, z1))
            )
            aims = list(product(xs, (y0, (y0 + y1) / 2) if y1 - y0 > sim.settings.height else (y0,), zs))
        # The crown is enough to touch one, and for a character that does not grab, its range leaves that out.
        lower = 0.0 if prize.by_foot or sim.settings.can_grab else min(0.8 * sim.settings.height, reach.height)
        return self._add(Group("prize", number, [], -1.5), [raised(aim, -lower) for aim in aims], aims, ())

    def _add_mover(self, body: Body) -> int:
        assert body.motion
        x0, _, z0, x1, top, z1 = body.bounds()
        xs, zs = ([(a + b) / 2, *((a + 1, b - 1) if b - a > _WIDE else ())] for a, b in ((x0, x1), (z0, z1)))
        aims = [(x, top, z) for x, z in product(xs, zs)]
        stops, offsets = body.motion.course, [ZERO]
        spacing = max(_ALONG_A_PATH, sum(map(math.dist, stops, stops[1:])) / _MOST_ALONG)
        for a, b in zip(stops, stops[1:]):
            count = math.ceil(math.dist(a, b) / spacing)
            offsets += [lerp(a, b, (n + 1) / count) for n in range(count)]
        passed = [add(aim, offset) for offset in offsets for aim in aims]
        boarded = passed if body.motion.start == "always" else aims
        return self._add(Group("mover", body.id, [], 0.5), boarded, aims * (len(boarded) // len(aims)), passed)

    def _add_volume(self, sim: Simulation, body: Body) -> None:
        effect, box = body.effect, body.bounds()
        assert effect
        x, y, z = centre_of(box)
        if effect.kind.key in ("teleport", "launch", "refill"):
            aim = (x, y - sim.settings.height / 2 if effect.kind.key == "refill" else box[1], z)
            exits = [effect.teleport] if effect.teleport else launch_arc(sim, body)[::8] if effect.launch else [aim]
            self._add(Group("volume", body.id, [], -1.0), [aim], [aim], exits)


def _middle(feet: list[Vec]) -> Vec:
    x, y, z = (sum(axis) / len(feet) for axis in zip(*feet))
    return min(feet, key=lambda foot: round(math.dist(foot, (x, y, z)), 6))
