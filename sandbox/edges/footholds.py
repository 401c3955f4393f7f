"""The ranges of a ledge beyond which there is ground within a step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sandbox.edges.model import EdgeArrays, PieceKey
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, dots, starts_of
from sandbox.geometry.intervals import NO_SPANS, Spans
from sandbox.geometry.polygons import clip
from sandbox.geometry.vec import Plane, Vec, bounds_of, grown, mean
from sandbox.physics.world import World
from sandbox.settings import Settings

_FLUSH = 1e-4  # a face must stand out this far past the ledge: one flush with it is no ground
_LIFT = 1e-4  # ground is tested this far above itself, so that what it merely rests on does not bury it
_SLIVER = 1e-6  # a corner this near a covering plane is on it, so that no sliver is left of buried ground
_PATCHES_IN_A_STEP = 100  # Each is clipped on its own, and a fine mesh has thousands beside its ledges.


@dataclass(frozen=True, slots=True)
class _Patch:
    """A convex part of a walkable face that lies beside a span."""

    span: int
    slot: int  # of the piece that the face belongs to
    corners: Sequence[Vec]


def ground_within_step(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[Spans]:
    """Return the ranges of these spans that have exposed ground within a radius out and a step up or down."""
    patches = yield from _patches_beside(world, edges, spans, settings)
    if patches:
        patches = yield from _exposed(world, patches, settings.walkable_y)
    if patches and world.has_shells:
        shells = world.shells_around(np.array([mean(patch.corners) for patch in patches]))
        patches = list(compress(patches, shells < 0))
    if not patches:
        return NO_SPANS

    # Project the corners of each patch on its edge, as seen from above.
    owners = np.array([patch.span for patch in patches])
    sizes = np.array([len(patch.corners) for patch in patches])
    corners = np.array([corner for patch in patches for corner in patch.corners])
    edge_of_corner = spans.owner[owners].repeat(sizes)
    x, _, z = (corners - edges.a[edge_of_corner]).T
    dx, _, dz = edges.along[edge_of_corner].T
    distance = (x * dx + z * dz) / (dx * dx + dz * dz)
    firsts = starts_of(sizes)
    return Spans(owners, np.minimum.reduceat(distance, firsts), np.maximum.reduceat(distance, firsts))


def _patches_beside(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[list[_Patch]]:
    """Return the parts of walkable faces that lie in the slanted box beside each span, lifted a little."""
    store = world.store
    parts = edges.parts(spans)
    patches = []
    box_planes = None  # They are made only once some walkable face is near.
    for chunk, (row, slots) in enumerate(world.broadphase.pairs(_bounds_beside(parts, settings))):
        if chunk:
            yield
        pair, faces = store.faces(slots, settings.walkable_y)
        if not len(faces):
            continue
        if box_planes is None:
            box_planes = _planes_beside(edges.a[spans.owner], parts, settings)
        span_of_face = row[pair]
        face_of_corner, corners = store.sides(faces)
        planes = box_planes[span_of_face[face_of_corner]]
        behind = dots(planes, store.corners[corners, None]) <= planes[..., 3]
        firsts = starts_of(store.corner_count[faces])
        # A face can reach into the box only if each plane has a corner behind it.
        reaching = np.flatnonzero(np.logical_or.reduceat(behind, firsts).all(axis=1))
        is_cut_by = ~np.logical_and.reduceat(behind, firsts)[reaching]
        owners = span_of_face[reaching]
        rows = zip(owners.tolist(), faces[reaching].tolist(), box_planes[owners].tolist(), is_cut_by.tolist())
        for count, (span, face, span_planes, cuts) in enumerate(rows, 1):
            if count % _PATCHES_IN_A_STEP == 0:
                yield
            outline: Sequence[Vec] = store.outline(face)
            for plane in compress(span_planes, cuts):
                outline = clip(outline, plane)
            if outline:
                lifted = [(x, y + _LIFT, z) for x, y, z in outline]
                patches.append(_Patch(span, int(store.piece_of[face]), lifted))
    return patches


def _bounds_beside(parts: EdgeArrays, settings: Settings) -> Floats:
    """Return the bounds (N, 6) of the slanted box beside each span."""
    offsets = parts.out * np.array((_FLUSH, settings.radius))[:, None, None, None]
    corners = (np.array((parts.a, parts.b)) + offsets).reshape(4, -1, 3)
    margin = np.array((0.0, settings.max_rise + 2 * _LIFT, 0.0))
    return np.concatenate((np.minimum.reduce(corners) - margin, np.maximum.reduce(corners) + margin), axis=1)


def _planes_beside(origins: Floats, parts: EdgeArrays, settings: Settings) -> Floats:
    """Return the planes (N, 6, 4) of the slanted box beside each span. Their normals are not unit.

    `origins` (N, 3) are the starts of the spans' edges.
    """
    rise = settings.max_rise
    numbers: list[float] = []
    rows = zip(origins.tolist(), parts.a.tolist(), parts.b.tolist(), parts.along.tolist(), parts.out.tolist())
    for origin, a, b, (dx, dy, dz), (out_x, out_y, out_z) in rows:
        lean = dy / (dx * dx + dz * dz)
        up_x = -dx * lean
        up_z = -dz * lean
        height = up_x * origin[0] + origin[1] + up_z * origin[2]
        outward = out_x * origin[0] + out_z * origin[2]
        numbers += (up_x, 1.0, up_z, height + rise)  # top
        numbers += (-out_x, -out_y, -out_z, -outward - _FLUSH)  # near side
        numbers += (-up_x, -1.0, -up_z, rise - height)  # bottom
        numbers += (out_x, out_y, out_z, outward + settings.radius)  # far side
        numbers += (-dx, 0.0, -dz, -(dx * a[0] + dz * a[2]))  # start
        numbers += (dx, 0.0, dz, dx * b[0] + dz * b[2])  # end
    return np.array(numbers).reshape(-1, 6, 4)


def _exposed(world: World, patches: list[_Patch], walkable_y: float) -> Steps[list[_Patch]]:
    """Return what is left of the patches outside all solids."""
    exposed = []
    for count, (patch, covers) in enumerate(zip(patches, _solids_near(world, patches)), 1):
        if count % _PATCHES_IN_A_STEP == 0:
            yield
        outlines = [patch.corners]
        for body, part in sorted(covers):
            planes = world.pieces[body][part].solid.planes
            outlines = [rest for outline in outlines for rest in _outside(outline, planes, walkable_y)]
            if not outlines:
                break
        exposed += [_Patch(patch.span, patch.slot, outline) for outline in outlines]
    return exposed


def _solids_near(world: World, patches: list[_Patch]) -> list[list[PieceKey]]:
    """Return the solid pieces that may bury each patch, other than the one that it lies on."""
    store = world.store
    boxes = np.array([grown(bounds_of(patch.corners), -_LIFT / 2) for patch in patches])
    patch_slots = np.array([patch.slot for patch in patches], np.int64)
    covers: list[list[PieceKey]] = [[] for _ in patches]
    for rows, slots in world.broadphase.pairs(boxes):
        may_bury = (store.face_count[slots] > 1) & (slots != patch_slots[rows])
        solids = slots[may_bury]
        keys = zip(store.body[solids].tolist(), store.part[solids].tolist())
        for row, key in zip(rows[may_bury].tolist(), keys):
            covers[row].append(key)
    return covers


def _outside(outline: Sequence[Vec], planes: Sequence[Plane], walkable_y: float) -> Iterator[Sequence[Vec]]:
    """Yield what is left of a convex polygon outside a solid, as convex polygons."""
    for plane in planes:
        nx, ny, nz, offset = plane
        if 0 < ny < walkable_y:
            offset += ny * _LIFT  # Otherwise the lift would bare a sliver at the foot of a steep slope.
        beyond = clip(outline, (-nx, -ny, -nz, -offset), _SLIVER)
        if beyond:
            yield beyond
        if beyond is outline:
            return
        outline = clip(outline, (nx, ny, nz, offset), _SLIVER)
        if not outline:
            return
