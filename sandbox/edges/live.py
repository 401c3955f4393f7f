"""The ledges near moving bodies, clipped for the moment.

A mover's own ledges are found once, with the body alone. They are then carried to its pose and cut by the few
pieces round them, with the same hook and the same tests as in the index. That runs on plain floats, since there are
too few pieces for numpy to pay.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from sandbox.edges.hanging import standoffs
from sandbox.edges.index import EdgeIndex
from sandbox.edges.initial import walkable_faces
from sandbox.edges.model import HOOK, SHORTEST, EdgeKey, Kind, KindReason, Ledge, Rule, in_order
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
from sandbox.records import tick_record
from sandbox.settings import Settings

_FLUSH = 1e-4  # a face must stand out this far past a ledge to be ground beyond it
_TOUCH = 1e-9  # shapes this close touch, so that rounding never decides a case that was built to be exact
_MOST_REMEMBERED = 4096  # ledges

_Path = list[tuple[float, float]]  # the corners of a bent line, as offsets (outward, upward) from a ledge


@lru_cache(maxsize=64)
def _ledges_alone(shape: Shape, transform: Transform, settings: Settings, rule: Rule) -> list[Ledge]:
    """Return the ledges of a shape in an empty world. They are cached, since movers are often copies."""
    return EdgeIndex(World([Body(0, shape, transform)]), settings, rule).ledges()


def carried(ledge: Ledge, was: Transform, now: Transform) -> Ledge:
    """Return a ledge as it is after its body has moved from one transform to another."""
    edge = ledge.edge
    edge = replace(edge, a=was.carry(edge.a, now), b=was.carry(edge.b, now))
    if was.rotation != now.rotation:
        edge = replace(
            edge,
            along=was.carry_direction(edge.along, now),
            out=was.carry_direction(edge.out, now),
            normal=was.carry_direction(edge.normal, now),
        )
    return replace(ledge, edge=edge, a=edge.at(ledge.start), b=edge.at(ledge.end))


def influence(box: Bounds, settings: Settings) -> Bounds:
    """Return the box within which a piece can bear on a ledge that is in this one."""
    least_standoff, _ = standoffs(settings)
    x0, y0, z0, x1, y1, z1 = grown(box, least_standoff + HOOK)
    return x0, y0 - max(settings.hand_height, settings.step_height), z0, x1, y1 + settings.step_height, z1


@tick_record
class _CachedClip:
    """What some pieces left of a ledge."""

    stamp: int  # that of the movers' poses when it was last known to hold
    ledge: Ledge
    pieces: list[Piece]
    left: list[Ledge]


@dataclass(frozen=True, slots=True)
class _MoverLedges:
    """The ledges that a mover has with nothing near it, with what they depend on."""

    inputs: tuple[Body, Settings, Rule]
    ledges: list[Ledge]


class LiveLedges:
    """The ledges near the movers of one timeline. Each is remembered while the same pieces are round it."""

    def __init__(self, index: EdgeIndex, poses: MoverPoses) -> None:
        self._index = index
        self._poses = poses
        self._revisions = (-1, -1)  # of the index and of the world, for which the clips hold
        self._clips: dict[tuple[EdgeKey, float], _CachedClip] = {}
        self._mover_ledges: dict[int, _MoverLedges] = {}

    def ledges_alone(self, body: Body) -> list[Ledge]:
        """Return the ledges that a body has with nothing near it, where it was built."""
        inputs = (body, self._index.settings, self._index.rule)
        known = self._mover_ledges.get(body.id)
        if known is None or known.inputs != inputs:
            known = _MoverLedges(inputs, self._find_ledges_alone(body))
            self._mover_ledges[body.id] = known
        return known.ledges

    def _find_ledges_alone(self, body: Body) -> list[Ledge]:
        if body.hazard:
            return []
        origin = Transform(ZERO, body.transform.rotation)
        ledges = []
        for ledge in _ledges_alone(body.shape, origin, self._index.settings, self._index.rule):
            placed = carried(ledge, origin, body.transform)
            _, part, number = placed.edge.key
            ledges.append(replace(placed, edge=replace(placed.edge, key=(body.id, part, number))))
        return ledges

    def near(self, box: Bounds, still: list[Ledge], kinds: tuple[Kind, ...]) -> list[Ledge]:
        """Return the ledges whose bounds touch a box, given those of the bodies that never move.

        Clipping only ever turns a grab into a drop, and either into a step. So `kinds` may leave out steps, or
        steps and drops.
        """
        ledges = []
        for ledge in still:
            ledges += self.clipped(ledge)
        for mover in self._poses.world.movers.touching(box):
            pose = self._poses.pose(mover)
            if not touching(pose.bounds, box):
                continue
            # The query is taken back to where the mover was built, and only the ledges in it are carried.
            built_transform = pose.built.transform
            built_box = grown(pose.transform.carry_box(box, built_transform), _TOUCH)
            for ledge in self.ledges_alone(pose.built):
                if ledge.kind in kinds and touching(ledge.bounds, built_box):
                    ledges += self.clipped(carried(ledge, built_transform, pose.transform))
        return [ledge for ledge in ledges if ledge.kind in kinds and touching(ledge.bounds, box)]

    def clipped(self, ledge: Ledge) -> list[Ledge]:
        """Return what is left of a ledge at this moment. One of a mover must have been carried to its pose."""
        poses = self._poses
        revisions = (self._index.revision, poses.world.revision)
        if self._revisions != revisions or len(self._clips) > _MOST_REMEMBERED:
            self._revisions = revisions
            self._clips = {}
        key = (ledge.edge.key, ledge.start)
        known = self._clips.get(key)
        if known and known.ledge != ledge:
            known = None
        if known and known.stamp == poses.stamp:
            return known.left

        pieces = self._pieces_around(ledge)
        if known and known.pieces == pieces:
            left = known.left
        elif pieces:
            left = reclipped(ledge, pieces, self._index.settings)
        else:
            left = [ledge]
        self._clips[key] = _CachedClip(poses.stamp, ledge, pieces, left)
        return left

    def _pieces_around(self, ledge: Ledge) -> list[Piece]:
        """Return the pieces that can bear on a ledge, and that it has not been clipped by yet."""
        world = self._poses.world
        box = influence(ledge.bounds, self._index.settings)
        body = ledge.body
        other_movers = [mover for mover in world.movers.touching(box) if mover != body]
        pieces = self._poses.pieces(other_movers, box)
        if body in world.movers:
            pieces += world.near(box)
        return pieces


def reclipped(ledge: Ledge, pieces: Sequence[Piece], settings: Settings) -> list[Ledge]:
    """Return what some more pieces leave of a ledge, split by kind."""
    top = hook_height(settings)
    hook = [(-HOOK, top), (HOOK, top), (HOOK, -HOOK * settings.max_gradient)]
    left = subtract((ledge.start, ledge.end), _path_hits(ledge, hook, pieces), SHORTEST)

    # The tests are generators, so those that come after nothing is left are never run.
    tests: list[tuple[Iterator[Span], Kind, KindReason]] = []
    if ledge.kind != "step":
        tests.append((_path_hits(ledge, [(0.0, top), (settings.radius, top)], pieces), "step", KindReason.WALL))
        tests.append((_ground_ranges(ledge, pieces, settings), "step", KindReason.GROUND))
    if ledge.kind == "grab":
        standoff, _ = standoffs(settings)
        axis = [(standoff, top), (standoff, _FLUSH - settings.hand_height)]
        tests.append((_path_hits(ledge, axis, pieces), "drop", KindReason.NO_ROOM))

    ledges = []
    for hits, kind, verdict in tests:
        if not left:
            break
        marked = list(hits)
        if marked:
            unmarked = _subtract_from_all(left, marked)
            ledges += [_part_of(ledge, span, kind, verdict) for span in _subtract_from_all(left, unmarked)]
            left = unmarked
    ledges += [_part_of(ledge, span, ledge.kind, ledge.verdict) for span in left]
    return sorted(ledges, key=in_order)


def _subtract_from_all(spans: list[Span], removed: list[Span]) -> list[Span]:
    return [part for span in spans for part in subtract(span, removed, SHORTEST)]


def _part_of(ledge: Ledge, span: Span, kind: Kind, verdict: KindReason) -> Ledge:
    start, end = span
    edge = ledge.edge
    return Ledge(edge, start, end, edge.at(start), edge.at(end), kind, verdict)


def _path_hits(ledge: Ledge, path: _Path, pieces: Sequence[Piece]) -> Iterator[Span]:
    """Yield the ranges over which a path touches a piece, as it slides along a ledge."""
    x0, y0, z0, x1, y1, z1 = grown(ledge.bounds, 2 * _TOUCH)
    out = ledge.edge.out
    for (first_out, first_up), (last_out, last_up) in pairwise(path):
        first_offset = (out[0] * first_out, first_up, out[2] * first_out)
        last_offset = (out[0] * last_out, last_up, out[2] * last_out)
        dx0, dy0, dz0, dx1, dy1, dz1 = bounds_between(first_offset, last_offset)
        box = (x0 + dx0, y0 + dy0, z0 + dz0, x1 + dx1, y1 + dy1, z1 + dz1)
        for piece in pieces:
            if touching(piece.bounds, box):
                strip = [
                    raised(advance(ledge.a, out, first_out), first_up),
                    raised(advance(ledge.b, out, first_out), first_up),
                    raised(advance(ledge.b, out, last_out), last_up),
                    raised(advance(ledge.a, out, last_out), last_up),
                ]
                yield from _strip_hits(ledge, strip, piece)


def _strip_hits(ledge: Ledge, strip: list[Vec], piece: Piece) -> Iterator[Span]:
    """Yield the ranges over which a strip touches a piece. Its first and last corners are by the ledge's start."""
    if piece.radius:
        # Against a sphere, only the two sides of the strip that run along the ledge are tested.
        for start in (strip[0], strip[-1]):
            span = _sphere_hit(ledge, start, piece)
            if span:
                yield span
        return
    planes = ((nx, ny, nz, offset + _TOUCH) for nx, ny, nz, offset in piece.solid.planes)
    inside = _behind(strip, planes)
    if inside:
        yield _projected(ledge, inside)


def _sphere_hit(ledge: Ledge, start: Vec, sphere: Piece) -> Span | None:
    """Return the range over which a line from `start`, parallel to the ledge, is inside a sphere."""
    to_centre = sub(sphere.solid.vertices[0], start)
    along = dot(to_centre, ledge.edge.along)
    squared_half_chord = sphere.radius**2 - dot(to_centre, to_centre) + along**2
    if squared_half_chord <= 0:
        return None
    half_chord = math.sqrt(squared_half_chord)
    return ledge.start + along - half_chord, ledge.start + along + half_chord


def _ground_ranges(ledge: Ledge, pieces: Sequence[Piece], settings: Settings) -> Iterator[Span]:
    """Yield the ranges that have walkable ground within a radius out, and a step up or down."""
    dx, dy, dz = ledge.edge.along
    out = ledge.edge.out
    lean = dy / (dx * dx + dz * dz)
    up = (-dx * lean, 1.0, -dz * lean)
    height = dot(up, ledge.a)
    outward = dot(out, ledge.a)
    walls = (
        (*up, height + settings.max_rise),
        (*scale(up, -1.0), settings.max_rise - height),
        (*out, outward + settings.radius),
        (*scale(out, -1.0), -outward - _FLUSH),
    )
    lowest = min(ledge.a[1], ledge.b[1]) - settings.max_rise - _FLUSH
    for piece in pieces:
        top = piece.bounds[4]
        if top < lowest or piece.body.hazard:
            continue
        for face in walkable_faces(piece, settings.walkable_y):
            patch = _behind(piece.solid.corners(face), walls)
            if patch:
                yield _projected(ledge, patch)


def _behind(corners: Sequence[Vec], planes: Iterable[Plane]) -> Sequence[Vec]:
    """Return the part of a convex polygon that is behind all the planes."""
    for plane in planes:
        corners = clip(corners, plane)
        if not corners:
            break
    return corners


def _projected(ledge: Ledge, corners: Sequence[Vec]) -> Span:
    """Return the range of a ledge's edge that these corners lie beside, seen from above."""
    ax, _, az = ledge.edge.a
    dx, _, dz = ledge.edge.along
    distances = [((x - ax) * dx + (z - az) * dz) / (dx * dx + dz * dz) for x, _, z in corners]
    return min(distances), max(distances)
