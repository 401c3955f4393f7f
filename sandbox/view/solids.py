"""The world's faces as flat arrays for the rasteriser, kept current as bodies change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, next_in_ring, spread, starts_of
from sandbox.geometry.ball import ball
from sandbox.geometry.table import PartTable
from sandbox.geometry.vec import Bounds, Plane, Vec
from sandbox.level.model import Scenery
from sandbox.physics.piece import MeshPieces, Piece
from sandbox.physics.world import World

NO_BODY = -1  # the id of the sky and of scenery
SOLID, SHEET, BALL, DECOR = range(4)  # These are the kinds of part.
_BALL_RINGS = 12
_MOST_CHANGED = 64  # The small batch holds this many bodies, unless one edit changes more.


@dataclass(frozen=True, slots=True)
class DrawnPart:
    """One piece of a body, as the corners and the plane of each face."""

    body: int
    kind: int
    bounds: Bounds
    faces: list[list[Vec]]
    planes: tuple[Plane, ...]


class PolygonSoup(NamedTuple):
    """P parts made of F faces, which have C corners. Each part's faces are together, as are each face's corners."""

    bounds: Floats  # (P, 6)
    body: Ints  # (P,)
    kind: Ints  # (P,)
    face_count: Ints  # (P,)
    plane: Floats  # (F, 4)
    corner_count: Ints  # (F,)
    corner: Floats  # (C, 3)

    @staticmethod
    def of(parts: Iterable[DrawnPart]) -> "PolygonSoup":
        """Return the soup of some parts."""
        listed = list(parts)
        faces = [face for part in listed for face in part.faces]
        return PolygonSoup(
            np.array([part.bounds for part in listed], float).reshape(-1, 6),
            np.array([part.body for part in listed], np.int64),
            np.array([part.kind for part in listed], np.int64),
            np.array([len(part.faces) for part in listed], np.int64),
            np.array([plane for part in listed for plane in part.planes], float).reshape(-1, 4),
            np.array([len(face) for face in faces], np.int64),
            np.fromiter(chain.from_iterable(chain.from_iterable(faces)), float).reshape(-1, 3),
        )

    @staticmethod
    def of_table(table: PartTable, body: int, kind: int | None = None) -> "PolygonSoup":
        """Return the soup of one body's table. With no `kind`, a part that has one face is a sheet."""
        faces = table.corner_count > 0
        kinds = np.where(table.face_count == 1, SHEET, SOLID) if kind is None else np.full(len(table.bounds), kind)
        ids = np.full(len(table.bounds), body)
        return PolygonSoup(
            table.bounds,
            ids,
            kinds,
            table.face_count,
            table.planes.compress(faces, axis=0),
            table.corner_count[faces],
            table.corners,
        )

    @staticmethod
    def joined(soups: Sequence["PolygonSoup"]) -> "PolygonSoup":
        """Return one or more soups as one."""
        filled = [soup for soup in soups if len(soup.body)] or soups[:1]
        return filled[0] if len(filled) == 1 else PolygonSoup(*map(np.concatenate, zip(*filled)))

    def walkable_sides(self, walkable_y: float, hazards: Collection[int] = ()) -> Floats:
        """Return the two ends (N, 6) of every initial edge."""
        ground = (self.kind == SOLID) | (self.kind == SHEET)
        if hazards:
            ground &= ~np.isin(self.body, list(hazards))
        face = (self.plane[:, 1] >= walkable_y) & ground.repeat(self.face_count)
        sides = np.flatnonzero(face.repeat(self.corner_count))
        ends = next_in_ring(self.corner_count)[sides]
        return np.hstack((self.corner.take(sides, axis=0), self.corner.take(ends, axis=0)))


class Batch:
    """A soup whose parts can be switched off, and picked out quickly."""

    def __init__(self, soup: PolygonSoup) -> None:
        self.soup = soup
        self.alive: Mask = np.ones(len(soup.body), bool)
        self._hidden: frozenset[int] | None = None
        self._unhidden = self.alive
        self._first_face = starts_of(soup.face_count)
        self._first_corner = starts_of(soup.corner_count)

    def shown(self, parts: Ints, hidden: frozenset[int]) -> Ints:
        """Return those of these parts that are alive, and whose bodies are not hidden."""
        if hidden is not self._hidden:
            self._hidden = hidden
            self._unhidden = ~np.isin(self.soup.body, list(hidden))
        result: Ints = parts[self.alive[parts] & self._unhidden[parts]]
        return result

    def pick(self, parts: Ints) -> PolygonSoup:
        """Return the soup of some of the parts, which are given in order."""
        soup = self.soup
        if len(parts) == len(soup.body):
            return soup
        _, faces = spread(self._first_face[parts], soup.face_count[parts])
        _, corners = spread(self._first_corner[faces], soup.corner_count[faces])
        return PolygonSoup(
            soup.bounds.take(parts, axis=0),
            soup.body[parts],
            soup.kind[parts],
            soup.face_count[parts],
            soup.plane.take(faces, axis=0),
            soup.corner_count[faces],
            soup.corner.take(corners, axis=0),
        )


class Solids:
    """The faces of the still bodies: a large batch that is built rarely, and a small one of those changed since."""

    def __init__(self, world: World, scenery: Iterable[Scenery]) -> None:
        self._world = world
        self._scenery = _scenery_soup(list(scenery))
        self._rebuild()

    def _rebuild(self) -> None:
        self._cursor = self._world.cursor
        self._changed: set[int] = set()
        everything = PolygonSoup.joined([self._soup(self._world.bodies), self._scenery])
        self.batches = (Batch(everything), Batch(PolygonSoup.of(())))

    def sync(self) -> tuple[list[Bounds], list[int]]:
        """Catch up with the world. Return the boxes in which the batches changed, and the bodies that changed."""
        changes = self._cursor.net_changes() if self._cursor.next else []
        self._cursor = self._world.cursor
        ids = [change.body for change in changes]
        if ids:
            self._replace(ids)
        boxes = [body.bounds() for change in changes for body in (change.before, change.after) if body]
        return boxes, ids

    def _replace(self, ids: list[int]) -> None:
        """Put these bodies in the small batch as they now are. If it has grown too large, build both again."""
        newcomers = [number for number in ids if number not in self._changed]
        overflows = len(self._changed) + len(newcomers) > max(_MOST_CHANGED, 2 * len(ids))
        if newcomers and self._changed and overflows:
            self._rebuild()
            return
        large = self.batches[0]
        if newcomers:
            large.alive[np.isin(large.soup.body, newcomers)] = False
        self._changed.update(newcomers)
        self.batches = (large, Batch(self._soup(self._changed & self._world.bodies.keys())))

    def _soup(self, ids: Iterable[int]) -> PolygonSoup:
        world = self._world
        shown = (world.bodies[number] for number in sorted(ids))
        return soup_of([world.pieces[body.id] for body in shown if not body.ghost and world.is_static(body)])


def soup_of(bodies: Sequence[Sequence[Piece]]) -> PolygonSoup:
    """Return the soup of some bodies, each of which is given as its pieces."""
    parts = []
    meshes = []
    for pieces in bodies:
        if isinstance(pieces, MeshPieces):
            meshes.append(PolygonSoup.of_table(pieces.table, pieces.body.id))
        else:
            parts += [_part_of(piece) for piece in pieces]
    return PolygonSoup.joined([PolygonSoup.of(parts), *meshes])


def _part_of(piece: Piece) -> DrawnPart:
    if piece.radius:
        solid = ball(piece.solid.vertices[0], piece.radius, _BALL_RINGS)
        kind = BALL
    else:
        solid = piece.solid
        kind = SHEET if solid.flat else SOLID
    faces = [solid.corners(face) for face in range(len(solid.faces))]
    return DrawnPart(piece.body.id, kind, piece.bounds, faces, solid.planes[: len(faces)])


def _scenery_soup(scenery: list[Scenery]) -> PolygonSoup:
    meshes = [
        np.array(mesh.vertices)[np.array(mesh.triangles)].reshape(-1, 3) for mesh in scenery if mesh.triangles
    ]
    if not meshes:
        return PolygonSoup.of(())
    corners = np.concatenate(meshes)
    return PolygonSoup.of_table(PartTable.of_polygons(corners, np.full(len(corners) // 3, 3)), NO_BODY, DECOR)
