"""Initial edges: every side of every walkable face. Each is known by its row in the world's store."""

from collections.abc import Iterator

import numpy as np

from sandbox.edges.model import Edge, EdgeArrays, EdgeKey
from sandbox.geometry.arrays import Floats, Ints, boxes_touch, distinct_among, exact_lengths, segment_boxes
from sandbox.geometry.vec import cross, unit
from sandbox.physics.piece import Piece
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World

_LEAST_LENGTH = 1e-300  # keeps an edge of no length from dividing by zero


def walkable_faces(piece: Piece, walkable_y: float) -> list[int]:
    """Return the numbers of the faces of a piece that are level enough to walk on."""
    face_planes = piece.solid.planes[: len(piece.solid.faces)]
    return [face for face, (_, normal_y, _, _) in enumerate(face_planes) if normal_y >= walkable_y]


def initial_edges(store: PieceStore, slots: Ints, walkable_y: float) -> tuple[Ints, Ints]:
    """Return the edges of these pieces: for each edge, its piece's index in `slots`, and its row."""
    piece_of_face, faces = store.faces(slots, walkable_y)
    face_of_side, sides = store.sides(faces)
    return piece_of_face[face_of_side], sides


def slots_of(store: PieceStore, sides: Ints) -> Ints:
    """Return the slot of the piece that each side belongs to."""
    return store.piece_of[store.face_of[sides]]


def bodies_of(store: PieceStore, sides: Ints) -> Ints:
    """Return the id of the body that each side belongs to."""
    return store.body[slots_of(store, sides)]


def ends_of(store: PieceStore, sides: Ints) -> tuple[Floats, Floats]:
    """Return the starts (N, 3) and the ends (N, 3) of these sides."""
    return store.corners.take(sides, axis=0), store.corners.take(store.following[sides], axis=0)


def side_boxes(store: PieceStore, sides: Ints, margin: float = 0.0) -> Floats:
    """Return the bounds (N, 6) of these sides, grown by a margin."""
    a, b = ends_of(store, sides)
    return segment_boxes(a, b, margin)


def edges_near(world: World, boxes: Floats, walkable_y: float) -> Iterator[tuple[Ints, Ints]]:
    """Yield every touching pair of a box (N, 6) and an initial edge, in chunks."""
    for box, slots in world.broadphase.pairs(boxes):
        pair, sides = initial_edges(world.store, slots, walkable_y)
        close = boxes_touch(boxes.take(box[pair], axis=0), side_boxes(world.store, sides))
        yield box[pair[close]], sides[close]


def sides_near(world: World, boxes: Floats, walkable_y: float) -> Ints:
    """Return the sorted rows of the initial edges that touch any of these boxes (N, 6)."""
    return distinct_among(sides for _, sides in edges_near(world, boxes, walkable_y))


def edge_arrays(store: PieceStore, sides: Ints) -> EdgeArrays:
    """Return the ends, directions and lengths of these sides."""
    a, b = ends_of(store, sides)
    dx, dy, dz = (b - a).T
    length = exact_lengths(dx, dy, dz)
    along = (b - a) / np.maximum(length, _LEAST_LENGTH)[:, None]
    horizontal_length = np.maximum(exact_lengths(dx, dz), _LEAST_LENGTH)
    out = np.zeros_like(a)
    out[:, 0] = -dz / horizontal_length
    out[:, 2] = dx / horizontal_length
    return EdgeArrays(sides, a, b, along, out, length)


def edge_keys(store: PieceStore, sides: Ints, walkable_y: float) -> list[EdgeKey]:
    """Return the key of each side, whose last number counts the earlier initial edges of its piece."""
    slots = slots_of(store, sides)
    owner, siblings = initial_edges(store, slots, walkable_y)
    numbers = np.bincount(owner[siblings < sides[owner]], minlength=len(sides))
    return list(zip(store.body[slots].tolist(), store.part[slots].tolist(), numbers.tolist()))


def edge_objects(store: PieceStore, edges: EdgeArrays, walkable_y: float) -> list[Edge]:
    """Return an `Edge` for each row of the arrays."""
    keys = edge_keys(store, edges.side, walkable_y)
    vectors = [map(tuple, column.tolist()) for column in (edges.a, edges.b, edges.along, edges.out)]
    face_normals = store.planes[store.face_of[edges.side], :3].tolist()
    return [
        Edge(key, a, b, along, out, length, unit(cross(along, face_normal)))
        for key, a, b, along, out, length, face_normal in zip(keys, *vectors, edges.length.tolist(), face_normals)
    ]
