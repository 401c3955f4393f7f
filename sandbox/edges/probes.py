"""Batched questions about what lies near many edges at once."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from sandbox.edges.model import Clipped, EdgeArrays
from sandbox.geometry.arrays import Floats, Ints, boxes_touch, dots, segment_boxes, spread, starts_of
from sandbox.geometry.strips import Strips, against_planes, against_sphere
from sandbox.physics.piece import Piece
from sandbox.physics.world import World

Table = Mapping[tuple[int, int], list[Clipped]]  # the edges of each piece, by the piece's key

BATCH = 4096  # edges handled at once: enough to hide numpy's overhead, few enough to bound its memory


def planes_of(pieces: Sequence[Piece], which: Ints) -> tuple[Floats, Ints]:
    """The planes (R, 4) of P chosen pieces, and for each plane its place (R,) in `which`."""
    counts = np.array([len(piece.solid.planes) for piece in pieces], np.int64)
    flat = chain.from_iterable(chain.from_iterable(piece.solid.planes for piece in pieces))
    owner, row = spread(starts_of(counts)[which], counts[which])
    return np.fromiter(flat, float).reshape(-1, 4)[row], owner


def path_strips(edges: EdgeArrays, path: Sequence[tuple[float | Floats, float | Floats]]) -> Strips:
    """The strips that a path of (outward, upward) offsets fills along N edges. Leg k of edge i is k * N + i."""
    points = []
    for outward, upward in path:
        offset = edges.out * np.reshape(outward, (-1, 1))
        offset[:, 1] = upward
        points.append(offset)
    legs = len(path) - 1
    across = np.concatenate([after - before for before, after in zip(points, points[1:])])
    width = np.sqrt(dots(across, across))
    origin = np.concatenate([edges.a + offset for offset in points[:-1]])
    along, length = np.concatenate([edges.along] * legs), np.concatenate([edges.length] * legs)
    return Strips(origin, along, length, across / width[:, None], width)


def touches(world: World, strips: Strips) -> Iterator[tuple[int, float, float, Piece]]:
    """Every (strip, start, end, piece) at which a strip touches a piece."""
    strip, which, pieces = world.broadphase.pairs(strips.boxes())
    if not pieces:
        return
    hit, low, high = against_planes(strips, strip, *planes_of(pieces, which))
    for index, number, start, end in zip(strip[hit].tolist(), which[hit].tolist(), low.tolist(), high.tolist()):
        piece = pieces[number]
        if not piece.radius:
            yield index, start, end, piece
        elif span := against_sphere(strips, index, piece.solid.vertices[0], piece.radius):
            yield index, *span, piece


def edges_near(world: World, table: Table, boxes: Floats) -> tuple[Ints, Ints, list[Clipped], EdgeArrays]:
    """Every touching pair of a box (N, 6) and an initial edge: the box (P,), the edge (P,), and the edges."""
    box, which, pieces = world.broadphase.pairs(boxes)
    lists = [table[piece.key] for piece in pieces]
    found = list(chain.from_iterable(lists))
    arrays = EdgeArrays.of([each.edge for each in found])
    counts = np.array([len(each) for each in lists], np.int64)
    pair, edge = spread(starts_of(counts)[which], counts[which])
    close = boxes_touch(boxes[box[pair]], segment_boxes(arrays.a, arrays.b, 0.0)[edge])
    return box[pair[close]], edge[close], found, arrays
