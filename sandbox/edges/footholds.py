"""The ranges of a ledge beyond which there is ground within a step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sandbox.edges.model import EdgeArrays
from sandbox.geometry.arrays import dots, starts_of
from sandbox.geometry.intervals import NO_SPANS, Spans
from sandbox.geometry.polygons import clip
from sandbox.geometry.vec import Plane, Vec, bounds_of, grown, mean
from sandbox.physics.world import World
from sandbox.settings import Settings

_FLUSH = 1e-4  # a face must stand out this far past the ledge: one flush with it is no ground
_LIFT = 1e-4  # ground is tested this far above itself, so that what it merely rests on does not bury it


_SLIVER = 1e-6  # a corner this near a covering plane is on it, so that no sliver is left of buried ground


@dataclass(frozen=True, slots=True)
class _Patch:
    span: int
    slot: int
    corners: Sequence[Vec]


def ground_within_step(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """The ranges of these spans that have exposed, walkable ground within a radius out and a step up or down."""
    if not (patches := _patches(world, edges, spans, settings)):
        return NO_SPANS
    exposed = [(owner, part) for owner, parts in _exposed(world, patches, settings.walkable_y) for part in parts]
    if exposed and world.has_shells:
        exposed = list(compress(exposed, world.shells_around(np.array([mean(part) for _, part in exposed])) < 0))
    if not exposed:
        return NO_SPANS
    owners, sizes = np.array([(owner, len(part)) for owner, part in exposed]).T
    edge = spans.owner[owners].repeat(sizes)
    (x, _, z), (dx, _, dz) = (
        (np.array([c for _, part in exposed for c in part]) - edges.a[edge]).T,
        edges.along[edge].T,
    )
    along, first = (x * dx + z * dz) / (dx * dx + dz * dz), starts_of(sizes)
    return Spans(owners, np.minimum.reduceat(along, first), np.maximum.reduceat(along, first))


def _patches(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> list[_Patch]:
    """The parts of walkable faces that lie in the slanted box beside each span, lifted a little."""
    store, part, found = world.store, edges.parts(spans), []
    ends = np.array((part.a, part.b)) + part.out * np.array((_FLUSH, settings.radius))[:, None, None, None]
    ends, margin = ends.reshape(4, -1, 3), np.array((0.0, settings.max_rise + 2 * _LIFT, 0.0))
    boxes = np.concatenate((np.minimum.reduce(ends) - margin, np.maximum.reduce(ends) + margin), axis=1)
    walls = None
    for row, slots in world.broadphase.pairs(boxes):
        pair, faces = store.faces(slots, settings.walkable_y)
        if not len(faces):
            continue
        if walls is None:
            rows = zip(*(each.tolist() for each in (edges.a[spans.owner], part.a, part.b, part.along, part.out)))
            walls = np.array([_probe_planes(settings, *each) for each in rows]).reshape(-1, 6, 4)
        face, sides = store.sides(faces)
        planes, first = walls[row[pair[face]]], starts_of(store.corner_count[faces])
        behind = dots(planes, store.corners[sides, None]) <= planes[..., 3]
        live = np.flatnonzero(np.logical_or.reduceat(behind, first).all(axis=1))
        cutting = (~np.logical_and.reduceat(behind, first)[live]).tolist()
        owners, faces = row[pair[live]], faces[live]
        for owner, number, own, cuts in zip(owners.tolist(), faces.tolist(), walls[owners].tolist(), cutting):
            patch: Sequence[Vec] = store.outline(number)
            for wall in compress(own, cuts):
                patch = clip(patch, wall)
            if patch:
                found.append(_Patch(owner, int(store.piece_of[number]), [(x, y + _LIFT, z) for x, y, z in patch]))
    return found


def _probe_planes(settings: Settings, origin: Vec, a: Vec, b: Vec, along: Vec, out: Vec) -> list[float]:
    """The six planes of the box beside a span in which ground counts, in a row. Their normals are not unit."""
    (dx, dy, dz), (ox, oy, oz), rise = along, out, settings.max_rise
    lean = dy / (dx * dx + dz * dz)
    ux, uz = -dx * lean, -dz * lean
    height, outward = ux * origin[0] + origin[1] + uz * origin[2], ox * origin[0] + oz * origin[2]
    return [
        *(ux, 1.0, uz, height + rise),
        *(-ox, -oy, -oz, -outward - _FLUSH),
        *(-ux, -1.0, -uz, rise - height),
        *(ox, oy, oz, outward + settings.radius),
        *(-dx, 0.0, -dz, -(dx * a[0] + dz * a[2])),
        *(dx, 0.0, dz, dx * b[0] + dz * b[2]),
    ]


def _exposed(world: World, patches: list[_Patch], walkable_y: float) -> Iterator[tuple[int, list[Sequence[Vec]]]]:
    """For each patch, its span and what is left of it outside all solids."""
    store, covers = world.store, [list[tuple[int, int]]() for _ in patches]
    inner = np.array([grown(bounds_of(each.corners), -_LIFT / 2) for each in patches]).reshape(-1, 6)
    own = np.array([each.slot for each in patches], np.int64)
    for row, slots in world.broadphase.pairs(inner):
        solid = (store.face_count[slots] > 1) & (slots != own[row])
        row, slots = row[solid], slots[solid]
        for at, body, number in zip(row.tolist(), store.body[slots].tolist(), store.part[slots].tolist()):
            covers[at].append((body, number))
    for patch, near in zip(patches, covers):
        parts = [patch.corners]
        for body, number in sorted(near):
            planes = world.pieces[body][number].solid.planes
            if not (parts := [rest for each in parts for rest in _outside(each, planes, walkable_y)]):
                break
        yield patch.span, parts


def _outside(patch: Sequence[Vec], planes: Sequence[Plane], walkable_y: float) -> Iterator[Sequence[Vec]]:
    """What is left of a convex patch outside a solid, as convex patches."""
    for nx, ny, nz, offset in planes:
        if 0 < ny < walkable_y:  # or the lift would bare a sliver at the foot of a steep slope
            offset += ny * _LIFT
        if beyond := clip(patch, (-nx, -ny, -nz, -offset), _SLIVER):
            yield beyond
        if beyond is patch or not (patch := clip(patch, (nx, ny, nz, offset), _SLIVER)):
            return
