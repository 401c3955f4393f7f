"""The ledges near moving bodies, clipped for the moment.

A mover's own ledges are found once, with the body alone. They are then carried to its pose and cut by the few
pieces round them, with the same hook and the same tests as in the index. That runs on plain floats, since there are
too few pieces for numpy to pay.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from sandbox.edges.hanging import standoffs
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import HOOK, SHORTEST, EdgeKey, Kind, KindReason, Ledge, Rule
from sandbox.edges.solid import hook_height
from sandbox.geometry.intervals import Span, subtract
from sandbox.geometry.polygons import clip
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    ZERO,
    Bounds,
    Plane,
    Vec,
    advance,
    bounds_between,
    dot,
    grown,
    raised,
    scale,
    sub,
    touching,
)
from sandbox.physics.body import Body, Shape
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.piece import Piece
from sandbox.physics.world import World
from sandbox.settings import Settings

_FLUSH = 1e-4  # a face must stand out this far past a ledge to be ground beyond it
_TOUCH = 1e-9
_MOST_REMEMBERED = 4096  # ledges


@lru_cache(maxsize=64)
def _ledges_alone(shape: Shape, transform: Transform, settings: Settings, rule: Rule) -> list[Ledge]:
    """Movers are often copies of one another."""
    return EdgeIndex(World([Body(0, shape, transform)]), settings, rule).ledges()


def carried(ledge: Ledge, was: Transform, now: Transform) -> Ledge:
    edge = ledge.edge
    edge = replace(edge, a=was.carry(edge.a, now), b=was.carry(edge.b, now))
    if was.rotation != now.rotation:
        along, out, normal = (was.carry_direction(each, now) for each in (edge.along, edge.out, edge.normal))
        edge = replace(edge, along=along, out=out, normal=normal)
    return replace(ledge, edge=edge, a=edge.at(ledge.start), b=edge.at(ledge.end))


def influence(box: Bounds, settings: Settings) -> Bounds:
    """The box within which a piece can bear on a ledge that is in this one."""
    x0, y0, z0, x1, y1, z1 = grown(box, standoffs(settings)[0] + HOOK)
    return x0, y0 - max(settings.hand_height, settings.step_height), z0, x1, y1 + settings.step_height, z1


@dataclass(frozen=True, slots=True)
class _CachedClip:
    moment: int  # the traffic's stamp when it was last known to hold
    ledge: Ledge
    pieces: list[Piece]
    left: list[Ledge]


class LiveLedges:
    """Answers for one timeline, and remembers them for as long as the same pieces are round a ledge."""

    def __init__(self, index: EdgeIndex, poses: MoverPoses) -> None:
        self._index, self._poses = index, poses
        self._revisions = (-1, -1)
        self._known: dict[tuple[EdgeKey, float], _CachedClip] = {}
        self._own: dict[int, tuple[object, list[Ledge]]] = {}  # by mover, with what they depend on

    def own(self, body: Body) -> list[Ledge]:
        """The ledges that a body has with nothing near it, where it was built."""
        index, known = self._index, self._own.get(body.id)
        if known is None or known[0] != (body, index.settings, index.rule):
            origin, ledges = Transform(ZERO, body.transform.rotation), []
            for ledge in () if body.hazard else _ledges_alone(body.shape, origin, index.settings, index.rule):
                ledge = carried(ledge, origin, body.transform)
                ledges.append(replace(ledge, edge=replace(ledge.edge, key=(body.id, *ledge.edge.key[1:]))))
            known = self._own[body.id] = (body, index.settings, index.rule), ledges
        return known[1]

    def near(self, box: Bounds, still: list[Ledge], kinds: tuple[Kind, ...]) -> list[Ledge]:
        """The ledges whose bounds touch a box, given those of the bodies that never move.

        Clipping only ever turns a grab into a drop, and either into a step. So `kinds` may leave out steps, or
        steps and drops.
        """
        poses = self._poses
        found = [each for ledge in still for each in self.clipped(ledge)]
        for number in poses.world.movers.touching(box):
            if touching((pose := poses.pose(number)).bounds, box):
                was, now = pose.built.transform, pose.transform
                # The query is taken back to where the mover was built, and only the ledges in it are carried.
                home = grown(now.carry_box(box, was), _TOUCH)
                for ledge in self.own(pose.built):
                    if ledge.kind in kinds and touching(ledge.bounds, home):
                        found += self.clipped(carried(ledge, was, now))
        return [ledge for ledge in found if ledge.kind in kinds and touching(ledge.bounds, box)]

    def clipped(self, ledge: Ledge) -> list[Ledge]:
        """What is left of a ledge at this moment. One of a mover must have been carried to its pose."""
        index, poses, world = self._index, self._poses, self._poses.world
        if self._revisions != (index.revision, world.revision) or len(self._known) > _MOST_REMEMBERED:
            self._revisions, self._known = (index.revision, world.revision), {}
        known = self._known.get(key := (ledge.edge.key, ledge.start))
        known = known if known and known.ledge == ledge else None
        if known and known.moment == poses.stamp:
            return known.left
        box, own = influence(ledge.bounds, index.settings), ledge.body
        pieces = poses.pieces([number for number in world.movers.touching(box) if number != own], box)
        pieces += world.near(box) if own in world.movers else ()
        if known and known.pieces == pieces:
            left = known.left
        else:
            left = reclipped(ledge, pieces, index.settings) if pieces else [ledge]
        self._known[key] = _CachedClip(poses.stamp, ledge, pieces, left)
        return left


def reclipped(ledge: Ledge, pieces: Sequence[Piece], settings: Settings) -> list[Ledge]:
    """What some more pieces leave of a ledge, and of which kinds."""
    top, standoff = hook_height(settings), standoffs(settings)[0]
    hook = [(-HOOK, top), (HOOK, top), (HOOK, -HOOK * settings.max_gradient)]
    left = subtract((ledge.start, ledge.end), list(_path_hits(ledge, hook, pieces)), SHORTEST)
    tests: list[tuple[Iterator[Span], Kind, KindReason]] = []
    if ledge.kind != "step":
        tests.append((_path_hits(ledge, [(0.0, top), (settings.radius, top)], pieces), "step", KindReason.WALL))
        tests.append((_ground(ledge, pieces, settings), "step", KindReason.GROUND))
    if ledge.kind == "grab":
        axis = [(standoff, top), (standoff, _FLUSH - settings.hand_height)]
        tests.append((_path_hits(ledge, axis, pieces), "drop", KindReason.NO_ROOM))
    found: list[tuple[Span, Kind, KindReason]] = []
    for hits, kind, verdict in tests:
        if left and (marked := list(hits)):
            rest = [part for span in left for part in subtract(span, marked, SHORTEST)]
            found += [(part, kind, verdict) for span in left for part in subtract(span, rest, SHORTEST)]
            left = rest
    found += [(span, ledge.kind, ledge.verdict) for span in left]
    edge = ledge.edge
    return [Ledge(edge, a, b, edge.at(a), edge.at(b), kind, verdict) for (a, b), kind, verdict in sorted(found)]


def _path_hits(ledge: Ledge, path: list[tuple[float, float]], pieces: Sequence[Piece]) -> Iterator[Span]:
    """The ranges over which a path of (outward, upward) offsets touches a piece."""
    (x0, y0, z0, x1, y1, z1), out = grown(ledge.bounds, 2 * _TOUCH), ledge.edge.out
    for leg in zip(path, path[1:]):
        dx0, dy0, dz0, dx1, dy1, dz1 = bounds_between(*((out[0] * away, up, out[2] * away) for away, up in leg))
        box = (x0 + dx0, y0 + dy0, z0 + dz0, x1 + dx1, y1 + dy1, z1 + dz1)
        for piece in [piece for piece in pieces if touching(piece.bounds, box)]:
            near, far = ([raised(advance(end, out, away), up) for end in (ledge.a, ledge.b)] for away, up in leg)
            planes = ((nx, ny, nz, offset + _TOUCH) for nx, ny, nz, offset in piece.solid.planes)
            if piece.radius:
                yield from (span for line in (near, far) if (span := _ball_hit(ledge, line[0], piece)))
            elif inside := _behind([*near, *reversed(far)], planes):
                yield _range_of(ledge, inside)


def _ball_hit(ledge: Ledge, start: Vec, piece: Piece) -> Span | None:
    spoke = sub(piece.solid.vertices[0], start)
    along = dot(spoke, ledge.edge.along)
    half = piece.radius**2 - dot(spoke, spoke) + along**2
    return (ledge.start + along - math.sqrt(half), ledge.start + along + math.sqrt(half)) if half > 0 else None


def _ground(ledge: Ledge, pieces: Sequence[Piece], settings: Settings) -> Iterator[Span]:
    """The ranges that have walkable ground within a radius out, and a step up or down."""
    (dx, dy, dz), out = ledge.edge.along, ledge.edge.out
    lean = dy / (dx * dx + dz * dz)
    up = (-dx * lean, 1.0, -dz * lean)
    height, outward = dot(up, ledge.a), dot(out, ledge.a)
    walls = (
        (*up, height + settings.max_rise),
        (*scale(up, -1.0), settings.max_rise - height),
        (*out, outward + settings.radius),
        (*scale(out, -1.0), -outward - _FLUSH),
    )
    lowest = min(ledge.a[1], ledge.b[1]) - settings.max_rise - _FLUSH
    for solid in (piece.solid for piece in pieces if piece.bounds[4] >= lowest and not piece.body.hazard):
        for face in range(len(solid.faces)):
            if solid.planes[face][1] >= settings.walkable_y and (patch := _behind(solid.corners(face), walls)):
                yield _range_of(ledge, patch)


def _behind(corners: Sequence[Vec], planes: Iterable[Plane]) -> Sequence[Vec]:
    for plane in planes:
        if not (corners := clip(corners, plane)):
            break
    return corners


def _range_of(ledge: Ledge, corners: Sequence[Vec]) -> Span:
    (ax, _, az), (dx, _, dz) = ledge.edge.a, ledge.edge.along
    along = [((x - ax) * dx + (z - az) * dz) / (dx * dx + dz * dz) for x, _, z in corners]
    return min(along), max(along)
