"""A z-buffer in numpy. Convex faces become spans of pixels, and one `maximum.at` keeps the nearest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, Mask, spread, starts_of
from sandbox.geometry.vec import Plane
from sandbox.view.camera import Projection
from sandbox.view.solids import BALL, DECOR, SHEET, SOLID, PolygonSoup

FAR = -1e9  # This is the depth of the sky.
MANY_CORNERS = 3000  # With more than this, each stage of drawing is a step of its own.

_EDGE_ON = 1e-6  # A face that is turned less than this toward the viewer has no depth that can be worked out.
_TIE = 2e-6  # Bodies whose faces coincide are set this many metres of depth apart, so that one wins everywhere.
_PIXELS_AT_ONCE = 1 << 16  # This keeps the working arrays in the processor's cache.
# A pixel belongs to what covers its centre. The nudge keeps centres off lines that a grid puts right on them.
_CENTRE = 0.50001


@dataclass(frozen=True, slots=True)
class Faces:
    """The V faces that were drawn."""

    part: Ints  # (V,) in the soup
    plane: Floats  # (V, 4), turned to face the viewer
    cap: NDArray[np.bool_]  # (V,) where the cutaway slices a solid


@dataclass(frozen=True, slots=True)
class Raster:
    """The nearest face at each pixel, and its depth."""

    face: Ints  # (H, W): 0 for the sky, or 1 + an index into `faces`
    depth: NDArray[np.float32]  # (H, W), less the depth of the origin that was given
    faces: Faces


class _Sides(NamedTuple):
    """The S sides of the faces that are drawn, in any order."""

    a: Floats  # (S, 3)
    b: Floats  # (S, 3)
    face: Ints  # (S,)


class _Spans(NamedTuple):
    """N runs of pixels, each of one face in one row. Each array is (N,)."""

    row: Ints
    left: Ints
    length: Ints
    face: Ints


def rasterise(
    soup: PolygonSoup, projection: Projection, origin: Floats, size: tuple[int, int], cut: Plane | None
) -> Steps[Raster]:
    """Draw what is behind the cut plane. `points @ matrix - origin` (3,) is x, y and depth in the picture."""
    width, height = size
    matrix = projection.matrix()
    faces, sides = _visible_faces(soup, matrix[:, 2], cut)
    if len(soup.corner) > MANY_CORNERS:
        yield
    sides = _Sides(_projected(sides.a, matrix, origin), _projected(sides.b, matrix, origin), sides.face)
    spans = _spans(sides, len(faces.part), width, height)
    yield

    limit = float(max(np.abs(sides.a[:, 2]).max(initial=0.0), np.abs(sides.b[:, 2]).max(initial=0.0))) + 1
    first, last = _end_depths(spans, faces, soup.body[faces.part], projection, origin)
    first = np.clip(first, -limit, limit)
    last = np.clip(last, -limit, limit)
    # Depth goes in the high bits of one integer and the face in the low, so the greatest names the nearest.
    bits = (len(faces.part) + 1).bit_length()
    scale = 2.0 ** (61 - bits) / limit
    start = ((first * scale).astype(np.int64) << bits) + spans.face + 1
    slope = ((last - first) / np.maximum(spans.length - 1, 1) * scale).astype(np.int64) << bits
    keys: Ints = np.full(width * height, -(2**62), np.int64)
    yield from _fill(keys, spans.row * width + spans.left, spans.length, start, slope)
    keys = keys.reshape(height, width)
    nearest = keys & ((1 << bits) - 1)
    depth = keys.astype(np.float32) * np.float32(1 / (scale * 2**bits))
    depth[nearest == 0] = FAR
    return Raster(nearest, depth, faces)


def _projected(points: Floats, matrix: Floats, origin: Floats) -> Floats:
    """Return points (N, 3) in the picture's space. Each coordinate is contiguous, which is much quicker."""
    columns: Floats = matrix.T @ points.T
    columns -= origin[:, None]
    return columns.T


def _end_depths(
    spans: _Spans, faces: Faces, bodies: Ints, projection: Projection, origin: Floats
) -> tuple[Floats, Floats]:
    """Return the depths (N,) at the first and the last pixel of each span."""
    # A plane in the picture's own space gives depth as a function of x and y.
    normal = faces.plane[:, :3] @ projection.inverse().T
    at_origin = (faces.plane[:, 3] - normal @ origin) / normal[:, 2] + bodies % 251 * _TIE
    by_x = (-normal[:, 0] / normal[:, 2])[spans.face]
    by_y = (-normal[:, 1] / normal[:, 2])[spans.face]
    first = at_origin[spans.face] + by_x * (spans.left + 0.5) + by_y * (spans.row + 0.5)
    return first, first + by_x * (spans.length - 1)


def _fill(keys: Ints, first_pixel: Ints, length: Ints, start: Ints, slope: Ints) -> Steps[None]:
    """Raise the keys along each span to a value that begins at `start` and grows by `slope` at each pixel."""
    breaks = np.searchsorted(length.cumsum(), np.arange(_PIXELS_AT_ONCE, length.sum(), _PIXELS_AT_ONCE)).tolist()
    for low, high in zip([0, *breaks], [*breaks, len(length)]):
        if low:
            yield
        lengths = length[low:high]
        offsets = starts_of(lengths)
        values = slope[low:high].repeat(lengths)
        pixels = np.arange(len(values))
        values *= pixels  # This may wrap round, and the sum below then wraps back.
        values += (start[low:high] - slope[low:high] * offsets).repeat(lengths)
        pixels += (first_pixel[low:high] - offsets).repeat(lengths)
        np.maximum.at(keys, pixels, values)


def _visible_faces(soup: PolygonSoup, toward: Floats, cut: Plane | None) -> tuple[Faces, _Sides]:
    """Return the faces that are turned to the viewer, and their sides. Sheets and scenery show from behind too."""
    part = np.arange(len(soup.body)).repeat(soup.face_count)
    facing = soup.plane[:, :3] @ toward
    kind = soup.kind[part]
    two_sided = (kind == SHEET) | (kind == DECOR)
    shown = (facing > _EDGE_ON) | ((facing < -_EDGE_ON) & two_sided)
    plane = soup.plane.compress(shown, axis=0) * np.sign(facing[shown])[:, None]
    faces = Faces(part[shown], plane, np.zeros(len(plane), bool))
    face_of = np.arange(len(part)).repeat(soup.corner_count)
    following = np.arange(1, len(face_of) + 1)
    following[soup.corner_count.cumsum() - 1] -= soup.corner_count
    rings = _Rings(face_of, following, part, shown, shown.cumsum() - 1)
    if cut is None:
        return faces, _whole_sides(soup, rings, shown[face_of])
    return _cut_away(soup, rings, faces, toward, cut)


class _Rings(NamedTuple):
    """How a soup's C corners make up its F faces."""

    face_of: Ints  # (C,)
    following: Ints  # (C,): the next corner round the same face
    part: Ints  # (F,)
    shown: Mask  # (F,)
    number: Ints  # (F,): a face's index among those that are shown


def _whole_sides(soup: PolygonSoup, rings: _Rings, wanted: Mask) -> _Sides:
    """Return the sides that start at the wanted corners (C,)."""
    corners = np.flatnonzero(wanted)
    ends = soup.corner.take(rings.following[corners], axis=0)
    return _Sides(soup.corner.take(corners, axis=0), ends, rings.number.take(rings.face_of.take(corners)))


def _cut_away(soup: PolygonSoup, rings: _Rings, faces: Faces, toward: Floats, cut: Plane) -> tuple[Faces, _Sides]:
    """Return the faces with a cap for each solid that is sliced, and their sides behind the cut."""
    above = soup.corner @ cut[:3] - cut[3]
    beyond = above > 0
    whole = _whole_sides(soup, rings, rings.shown[rings.face_of] & ~beyond & ~beyond[rings.following])

    crossing = np.flatnonzero(beyond != beyond[rings.following])
    near = np.where(beyond[crossing], rings.following[crossing], crossing)
    far = crossing + rings.following[crossing] - near
    share = above[near] / (above[near] - above[far])
    meets = soup.corner[near] + (soup.corner[far] - soup.corner[near]) * share[:, None]
    crossed = rings.face_of[crossing]
    is_stump = rings.shown[crossed]
    stumps = _Sides(soup.corner[near[is_stump]], meets[is_stump], rings.number[crossed[is_stump]])

    # A convex face crosses the plane twice. The line between closes it, and is a side of its solid's cap.
    sliced = crossed[::2]
    entries = meets[::2]
    exits = meets[1::2]
    closes = rings.shown[sliced]
    closings = _Sides(entries[closes], exits[closes], rings.number[sliced[closes]])
    kind = soup.kind[rings.part[sliced]]
    is_rim = ((kind == SOLID) | (kind == BALL)) & (toward @ cut[:3] > _EDGE_ON)
    capped, cap_of = np.unique(rings.part[sliced[is_rim]], return_inverse=True)
    count = len(faces.part)
    rims = _Sides(entries[is_rim], exits[is_rim], cap_of + count)

    with_caps = Faces(
        np.concatenate((faces.part, capped)),
        np.concatenate((faces.plane, np.tile(cut, (len(capped), 1)))),
        np.arange(count + len(capped)) >= count,
    )
    a, b, face = zip(whole, stumps, closings, rims)
    return with_caps, _Sides(np.concatenate(a), np.concatenate(b), np.concatenate(face))


def _spans(sides: _Sides, face_count: int, width: int, height: int) -> _Spans:
    """Return each face's run of pixels in each row, given its sides in the picture's space."""
    ax, ay, _ = sides.a.T
    bx, by, _ = sides.b.T
    top = np.ceil(np.minimum(ay, by) - _CENTRE).clip(0, height).astype(np.int64)
    bottom = np.ceil(np.maximum(ay, by) - _CENTRE).clip(0, height).astype(np.int64)
    crosses_a_row = np.flatnonzero(bottom > top)
    top = top[crosses_a_row]
    bottom = bottom[crosses_a_row]
    owner = sides.face[crosses_a_row]
    slope = (bx[crosses_a_row] - ax[crosses_a_row]) / (by[crosses_a_row] - ay[crosses_a_row])
    x_in_row_0 = ax[crosses_a_row] + (0.5 - ay[crosses_a_row]) * slope - _CENTRE

    first_row = np.full(face_count, height)
    end_row = np.zeros(face_count, np.int64)
    np.minimum.at(first_row, owner, top)
    np.maximum.at(end_row, owner, bottom)
    row_count = np.maximum(end_row - first_row, 0)
    side, row = spread(top, bottom - top)
    x = x_in_row_0[side] + slope[side] * row
    span = (starts_of(row_count) - first_row)[owner][side] + row
    low = np.full(row_count.sum(), float(width))
    high = np.zeros(row_count.sum())
    np.minimum.at(low, span, x)
    np.maximum.at(high, span, x)
    left = np.ceil(np.maximum(low, 0)).astype(np.int64)
    length = np.ceil(np.minimum(high, width)).astype(np.int64) - left
    face, row = spread(first_row, row_count)
    filled = np.flatnonzero(length > 0)
    return _Spans(row[filled], left[filled], length[filled], face[filled])
