"""A z-buffer in numpy. Convex faces become spans of pixels, and one `maximum.at` keeps the nearest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, spread, starts_of
from sandbox.geometry.vec import Plane
from sandbox.view.camera import Projection
from sandbox.view.solids import BALL, DECOR, SHEET, SOLID, PolygonSoup

FAR = -1e9  # the depth of the sky
MANY_CORNERS = 3000  # past which each stage of drawing is a step of its own

_EDGE_ON = 1e-6
_TIE = 2e-6  # metres of depth between bodies whose faces coincide, so that one wins everywhere
_PIXELS_AT_ONCE = 1 << 16  # keeps the working arrays in the processor's cache


@dataclass(frozen=True, slots=True)
class Faces:
    """The V faces that were drawn."""

    part: Ints  # (V,) in the soup
    plane: Floats  # (V, 4), turned to face the viewer
    cap: NDArray[np.bool_]  # (V,) where the cutaway slices a solid


@dataclass(frozen=True, slots=True)
class Raster:
    face: Ints  # (H, W): 0 for the sky, or 1 + an index into `faces`
    depth: NDArray[np.float32]  # (H, W), less the depth of the origin that was given
    faces: Faces


def rasterise(
    soup: PolygonSoup, projection: Projection, origin: Floats, size: tuple[int, int], cut: Plane | None
) -> Steps[Raster]:
    """Draw what is behind the cut plane. `points @ matrix - origin` (3,) is x, y and depth in the picture."""
    matrix = projection.matrix()
    faces, a, b, owner = _sides(soup, matrix[:, 2], cut)
    if len(soup.corner) > MANY_CORNERS:
        yield
    a, b = a @ matrix - origin, b @ matrix - origin
    row, left, count, face = _spans(a, b, owner, len(faces.part), size)
    yield

    # A plane in the picture's own space gives depth as a function of x and y.
    normal = faces.plane[:, :3] @ projection.inverse().T
    at_origin = (faces.plane[:, 3] - normal @ origin) / normal[:, 2] + soup.body[faces.part] % 251 * _TIE
    by_x, by_y = (-normal[:, axis] / normal[:, 2] for axis in (0, 1))
    limit = float(max(np.abs(a[:, 2]).max(initial=0.0), np.abs(b[:, 2]).max(initial=0.0))) + 1
    first = at_origin[face] + by_x[face] * (left + 0.5) + by_y[face] * (row + 0.5)
    last = np.clip(first + by_x[face] * (count - 1), -limit, limit)
    first = np.clip(first, -limit, limit)

    # Depth goes in the high bits of one integer and the face in the low, so the greatest names the nearest.
    bits = (len(faces.part) + 1).bit_length()
    scale = 2.0 ** (61 - bits) / limit
    start = ((first * scale).astype(np.int64) << bits) + face + 1
    slope = ((last - first) / np.maximum(count - 1, 1) * scale).astype(np.int64) << bits
    keys: Ints = np.full(size[0] * size[1], -(2**62), np.int64)
    yield from _fill(keys, row * size[0] + left, count, start, slope)
    keys = keys.reshape(size[1], size[0])
    nearest = keys & ((1 << bits) - 1)
    depth = keys.astype(np.float32) * np.float32(1 / (scale * 2**bits))
    depth[nearest == 0] = FAR
    return Raster(nearest, depth, faces)


def _fill(keys: Ints, pixel: Ints, count: Ints, start: Ints, slope: Ints) -> Steps[None]:
    ends = count.cumsum()
    breaks = np.searchsorted(ends, np.arange(_PIXELS_AT_ONCE, count.sum(), _PIXELS_AT_ONCE)).tolist()
    for low, high in zip([0, *breaks], [*breaks, len(count)]):
        if low:
            yield
        counts = count[low:high]
        offsets = starts_of(counts)
        values = slope[low:high].repeat(counts)
        steps = np.arange(len(values))
        values *= steps  # This may wrap round, and the sum below then wraps back.
        values += (start[low:high] - slope[low:high] * offsets).repeat(counts)
        steps += (pixel[low:high] - offsets).repeat(counts)
        np.maximum.at(keys, steps, values)


def _sides(soup: PolygonSoup, toward: Floats, cut: Plane | None) -> tuple[Faces, Floats, Floats, Ints]:
    """The faces to draw, and all their sides: two ends (S, 3) and the face (S,). Their order does not matter."""
    part = np.arange(len(soup.body)).repeat(soup.face_count)
    facing, kind = soup.plane[:, :3] @ toward, soup.kind[part]
    shown = (facing > _EDGE_ON) | ((facing < -_EDGE_ON) & ((kind == SHEET) | (kind == DECOR)))
    plane = soup.plane[shown] * np.sign(facing[shown])[:, None]
    faces, number = Faces(part[shown], plane, np.zeros(len(plane), bool)), shown.cumsum() - 1
    face = np.arange(len(part)).repeat(soup.corner_count)
    following = np.arange(1, len(face) + 1)
    following[soup.corner_count.cumsum() - 1] -= soup.corner_count
    if cut is None:
        keep = np.flatnonzero(shown[face])
        return faces, soup.corner.take(keep, axis=0), soup.corner.take(following[keep], axis=0), number[face[keep]]

    above = soup.corner @ cut[:3] - cut[3]
    beyond = above > 0
    keep = np.flatnonzero(shown[face] & ~beyond & ~beyond[following])
    crossing = np.flatnonzero(beyond != beyond[following])
    near = np.where(beyond[crossing], following[crossing], crossing)
    far = crossing + following[crossing] - near
    share = above[near] / (above[near] - above[far])
    meets = soup.corner[near] + (soup.corner[far] - soup.corner[near]) * share[:, None]
    # A convex face crosses the plane twice. The line between closes it, and is a side of its solid's cap.
    sliced, stump = face[crossing[::2]], shown[face[crossing]]
    closing = shown[sliced]
    capping = ((kind[sliced] == SOLID) | (kind[sliced] == BALL)) & (toward @ cut[:3] > _EDGE_ON)
    capped, cap = np.unique(part[sliced[capping]], return_inverse=True)
    a = (soup.corner.take(keep, axis=0), soup.corner[near[stump]], meets[::2][closing], meets[::2][capping])
    b = (soup.corner.take(following[keep], axis=0), meets[stump], meets[1::2][closing], meets[1::2][capping])
    owners = (number[face[keep]], number[face[crossing[stump]]], number[sliced[closing]], cap + len(plane))
    faces = Faces(
        np.concatenate((faces.part, capped)),
        np.concatenate((plane, np.tile(cut, (len(capped), 1)))),
        np.arange(len(plane) + len(capped)) >= len(plane),
    )
    return faces, np.concatenate(a), np.concatenate(b), np.concatenate(owners)


def _spans(a: Floats, b: Floats, owner: Ints, faces: int, size: tuple[int, int]) -> tuple[Ints, Ints, Ints, Ints]:
    """Each face's run of pixels in each row: the row, the first column, the count and the face."""
    width, height = size
    ax, ay, bx, by = a[:, 0], a[:, 1], b[:, 0], b[:, 1]
    # A pixel belongs to what covers its centre. The nudge keeps centres off lines that a grid puts right on them.
    top = np.ceil(np.minimum(ay, by) - 0.50001).clip(0, height).astype(np.int64)
    bottom = np.ceil(np.maximum(ay, by) - 0.50001).clip(0, height).astype(np.int64)
    live = (bottom > top).nonzero()[0]
    top, bottom, owner = top[live], bottom[live], owner[live]
    slope = (bx[live] - ax[live]) / (by[live] - ay[live])
    base = ax[live] + (0.5 - ay[live]) * slope - 0.50001

    first, end = np.full(faces, height), np.zeros(faces, np.int64)
    np.minimum.at(first, owner, top)
    np.maximum.at(end, owner, bottom)
    rows = np.maximum(end - first, 0)
    side, row = spread(top, bottom - top)
    x, slot = base[side] + slope[side] * row, (starts_of(rows) - first)[owner][side] + row
    low, high = np.full(rows.sum(), float(width)), np.zeros(rows.sum())
    np.minimum.at(low, slot, x)
    np.maximum.at(high, slot, x)
    left = np.ceil(np.maximum(low, 0)).astype(np.int64)
    count = np.ceil(np.minimum(high, width)).astype(np.int64) - left
    face, row = spread(first, rows)
    filled = np.flatnonzero(count > 0)
    return row[filled], left[filled], count[filled], face[filled]
