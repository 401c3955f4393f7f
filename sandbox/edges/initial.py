"""Initial edges: every side of every walkable face. Each is known by its row in the world's store."""

from collections.abc import Iterator

import numpy as np

from sandbox.edges.model import Edge, EdgeArrays
from sandbox.geometry.arrays import Floats, Ints, boxes_touch, exact_lengths, segment_boxes
from sandbox.geometry.vec import cross, unit
from sandbox.physics.piece import Piece
from sandbox.physics.store import PieceStore
from sandbox.physics.world import World


def walkable_faces(piece: Piece, walkable_y: float) -> list[int]:
    planes = piece.solid.planes
    return [face for face in range(len(piece.solid.faces)) if planes[face][1] >= walkable_y]


def initial_edges(store: PieceStore, slots: Ints, walkable_y: float) -> tuple[Ints, Ints]:
    """The edges of these pieces: each one's place in `slots`, and its row."""
    owner, faces = store.faces(slots, walkable_y)
    face, sides = store.sides(faces)
    return owner[face], sides


def side_boxes(store: PieceStore, sides: Ints, margin: float = 0.0) -> Floats:
    return segment_boxes(
        store.corners.take(sides, axis=0), store.corners.take(store.following[sides], axis=0), margin
    )


def edges_near(world: World, boxes: Floats, walkable_y: float) -> Iterator[tuple[Ints, Ints]]:
    """Every touching pair of a box (N, 6) and an initial edge, in chunks."""
    for box, slots in world.broadphase.pairs(boxes):
        pair, sides = initial_edges(world.store, slots, walkable_y)
        close = boxes_touch(boxes.take(box[pair], axis=0), side_boxes(world.store, sides))
        yield box[pair[close]], sides[close]


def edge_arrays(store: PieceStore, sides: Ints) -> EdgeArrays:
    a, b = store.corners.take(sides, axis=0), store.corners.take(store.following[sides], axis=0)
    dx, dy, dz = (b - a).T
    length, run = exact_lengths(dx, dy, dz), np.maximum(exact_lengths(dx, dz), 1e-300)
    out = np.zeros_like(a)
    out[:, 0], out[:, 2] = -dz / run, dx / run
    return EdgeArrays(sides, a, b, (b - a) / np.maximum(length, 1e-300)[:, None], out, length)


def edge_keys(store: PieceStore, sides: Ints, walkable_y: float) -> list[tuple[int, int, int]]:
    slots = store.piece_of[store.face_of[sides]]
    owner, siblings = initial_edges(store, slots, walkable_y)
    numbers = np.bincount(owner[siblings < sides[owner]], minlength=len(sides))
    return list(zip(store.body[slots].tolist(), store.part[slots].tolist(), numbers.tolist()))


def edge_objects(store: PieceStore, edges: EdgeArrays, walkable_y: float) -> list[Edge]:
    vectors = (map(tuple, each.tolist()) for each in (edges.a, edges.b, edges.along, edges.out))
    faces = store.planes[store.face_of[edges.side], :3].tolist()
    rows = zip(edge_keys(store, edges.side, walkable_y), *vectors, edges.length.tolist(), faces)
    return [
        Edge(key, a, b, along, out, length, unit(cross(along, face)))
        for key, a, b, along, out, length, face in rows
    ]
