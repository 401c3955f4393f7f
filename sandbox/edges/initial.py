"""Initial edges: every side of every walkable face."""

import math

from sandbox.edges.model import Edge
from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import cross, unit
from sandbox.physics.piece import Piece


def walkable_faces(piece: Piece, walkable_y: float) -> list[int]:
    planes = piece.solid.planes
    return [face for face in range(len(piece.solid.faces)) if planes[face][1] >= walkable_y]


def initial_edges(piece: Piece, walkable_y: float) -> list[Edge]:
    solid = piece.solid
    edges: list[Edge] = []
    for face in walkable_faces(piece, walkable_y):
        for i, j in sides(solid.faces[face]):
            a, b = solid.vertices[i], solid.vertices[j]
            dx, dy, dz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
            length, run = math.hypot(dx, dy, dz), math.hypot(dx, dz)
            if run:
                along, out = (dx / length, dy / length, dz / length), (-dz / run, 0.0, dx / run)
                normal = unit(cross(along, solid.planes[face][:3]))
                edges.append(Edge((*piece.key, len(edges)), a, b, along, out, length, normal))
    return edges
