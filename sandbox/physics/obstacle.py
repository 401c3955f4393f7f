"""A piece as an upright capsule meets it.

The capsule touches a piece exactly when its foot is one radius from that piece stretched downward and lowered.
So every capsule query is a query of a point against a convex shape. It runs on plain floats, since a tick asks
about too few pieces for numpy to pay.
"""

import math
from collections.abc import Iterator

from sandbox.geometry.polygons import outline, sides
from sandbox.geometry.vec import Plane, Vec, dot
from sandbox.physics.piece import Piece

CLOSED = 1e-9  # a gap this small is contact
GRAZE = 1e-7  # a path that dips less than this into a shape passes it, so seams catch nothing
_UPRIGHT = 1e-9  # a normal with less Y than this belongs to a wall
_CAST_STEPS = 40

_Segment = tuple[float, float, float, float, float, float, float]  # start, extent, 1 / length squared


class Contact:
    """How far the capsule at `foot` is from an obstacle (negative inside), and the way out."""

    __slots__ = ("foot", "gap", "nx", "ny", "nz", "obstacle", "on_face")

    def __init__(
        self, obstacle: "Obstacle", foot: Vec, gap: float, nx: float, ny: float, nz: float, on_face: bool
    ) -> None:
        self.obstacle = obstacle
        self.foot = foot
        self.gap = gap
        self.nx = nx
        self.ny = ny
        self.nz = nz
        self.on_face = on_face  # false at an edge or a corner

    @property
    def normal(self) -> Vec:
        return self.nx, self.ny, self.nz

    @property
    def body(self) -> int:
        return self.obstacle.piece.body.id

    @property
    def point(self) -> Vec:
        """The nearest point of the piece. On a wall, that is taken at the height of the capsule's lower end."""
        radius, height = self.obstacle.size
        (x, y, z), reach = self.foot, radius + self.gap
        y += height - radius if self.ny < -_UPRIGHT else radius
        return x - self.nx * reach, y - self.ny * reach, z - self.nz * reach


class Obstacle:
    """One piece, for one size of capsule."""

    __slots__ = ("_planes", "_reach", "_segments", "piece", "size")

    def __init__(self, piece: Piece, size: tuple[float, float]) -> None:
        self.piece = piece
        self.size = radius, height = size
        self._reach = radius + piece.radius
        self._planes: list[Plane]
        if piece.origin:  # A mover stays upright, so its planes need only go along with it.
            was, now = piece.origin.body.transform, piece.body.transform
            turned = (
                (was.carry_direction(each[:3], now), each) for each in Obstacle.of(piece.origin, size)._planes
            )
            self._planes = [(*n, old[3] - dot(old[:3], was.position) + dot(n, now.position)) for n, old in turned]
        else:
            self._planes = _stretched_planes(piece, radius, height - radius)
        self._segments: list[_Segment] = []

    @staticmethod
    def of(piece: Piece, size: tuple[float, float]) -> "Obstacle":
        """The obstacle for a capsule of this radius and height, which the piece then remembers."""
        known: Obstacle | None = piece.cache
        if known is None or known.size != size:
            piece.cache = known = Obstacle(piece, size)
        return known

    def contact(self, foot: Vec, within: float) -> Contact | None:
        """The nearest approach, if its gap is no more than `within`."""
        x, y, z = foot
        reach = self._reach
        limit = reach + within
        if self._planes:
            best, face = -math.inf, self._planes[0]
            for plane in self._planes:
                above = plane[0] * x + plane[1] * y + plane[2] * z - plane[3]
                if above > best:
                    if above > limit:
                        return None
                    best, face = above, plane
            nx, ny, nz, _ = face
            px, py, pz = x - nx * best, y - ny * best, z - nz * best
            for mx, my, mz, offset in self._planes if best > CLOSED else ():
                if mx * px + my * py + mz * pz - offset > CLOSED:
                    break
            else:
                return Contact(self, foot, best - reach, nx, ny, nz, True)

        nearest, nx, ny, nz = math.inf, 0.0, 1.0, 0.0
        for ax, ay, az, ex, ey, ez, inverse in self._segments or self._find_segments():
            px, py, pz = x - ax, y - ay, z - az
            t = (px * ex + py * ey + pz * ez) * inverse
            if t >= 1.0:
                px, py, pz = px - ex, py - ey, pz - ez
            elif t > 0.0:
                px, py, pz = px - ex * t, py - ey * t, pz - ez * t
            squared = px * px + py * py + pz * pz
            if squared < nearest:
                nearest, nx, ny, nz = squared, px, py, pz
        distance = math.sqrt(nearest)
        if distance > limit:
            return None
        if distance < CLOSED:
            return Contact(self, foot, -reach, 1.0, 0.0, 0.0, False)
        round_all_over = not self._planes
        return Contact(self, foot, distance - reach, nx / distance, ny / distance, nz / distance, round_all_over)

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """How far the capsule goes along a unit direction before it touches, or None if it gets past.

        The gap is convex along the path, so Newton's method closes on the first touch and never overshoots.
        """
        x, y, z = foot
        dx, dy, dz = direction
        clear = self._reach - GRAZE
        for nx, ny, nz, offset in self._planes:
            above = nx * x + ny * y + nz * z - offset
            if above >= clear and above + (nx * dx + ny * dy + nz * dz) * length >= clear:
                return None
        travelled = 0.0
        for _ in range(_CAST_STEPS):
            near = self.contact((x + dx * travelled, y + dy * travelled, z + dz * travelled), length - travelled)
            if near is None:
                return None
            gap, closing = max(near.gap, 0.0), -(near.nx * dx + near.ny * dy + near.nz * dz)
            if closing * (length - travelled) <= gap + GRAZE:
                return None
            if gap <= CLOSED:
                break
            travelled += gap / closing
        return travelled

    def behind(self, other: Contact, slack: float) -> bool:
        """Whether all of this piece lies behind the surface of another contact, and so cannot be reached."""
        nx, ny, nz = other.normal
        px, py, pz = other.point
        limit = nx * px + ny * py + nz * pz + slack - self.piece.radius
        return all(nx * x + ny * y + nz * z <= limit for x, y, z in self.piece.solid.vertices)

    def _find_segments(self) -> list[_Segment]:
        radius, height = self.size
        if origin := self.piece.origin:
            built, was, now = Obstacle.of(origin, self.size), origin.body.transform, self.piece.body.transform
            segments = built._segments or built._find_segments()
            self._segments = [(*was.carry(s[:3], now), *was.carry_direction(s[3:6], now), s[6]) for s in segments]
            return self._segments
        for a, b in _stretched_edges(self.piece, radius, height - radius):
            ex, ey, ez = b[0] - a[0], b[1] - a[1], b[2] - a[2]
            squared = ex * ex + ey * ey + ez * ez
            self._segments.append((*a, ex, ey, ez, 1 / squared if squared else 0.0))
        return self._segments


def _footprint(piece: Piece) -> list[tuple[float, float]]:
    points = list({(x, z) for x, _, z in piece.solid.vertices})
    return [points[index] for index in outline(points)] or points


def _stretched_planes(piece: Piece, top: float, bottom: float) -> list[Plane]:
    """The planes of a piece whose upper side is lowered by `top` and whose underside by `bottom`."""
    if piece.radius:
        return []
    solid = piece.solid
    planes = [(nx, ny, nz, offset - ny * (top if ny > 0 else bottom)) for nx, ny, nz, offset in solid.planes]
    # Stretching opens a wall along the outline that is seen from above.
    ring = _footprint(piece)
    walls = [(bz - az, ax - bx) for (ax, az), (bx, bz) in zip(ring, ring[1:] + ring[:1])]
    if solid.flat:  # Upright, its outline is a line, which also needs ends.
        nx, _, nz, _ = solid.planes[0]
        walls += [(nz, -nx), (-nz, nx)]
    for wx, wz in walls:
        length = math.hypot(wx, wz)
        if length > CLOSED:
            wx, wz = wx / length, wz / length
            if not any(abs(nx - wx) + abs(ny) + abs(nz - wz) < _UPRIGHT for nx, ny, nz, _ in planes):
                planes.append((wx, 0.0, wz, max(wx * x + wz * z for x, z in ring)))
    return planes


def _stretched_edges(piece: Piece, top: float, bottom: float) -> Iterator[tuple[Vec, Vec]]:
    solid = piece.solid
    copies: dict[tuple[int, int, float], None] = {}
    for face, (_, ny, _, _) in zip(solid.faces, solid.planes):
        drops = (top, bottom) if solid.flat else (top,) if ny > _UPRIGHT else (bottom,) if ny < -_UPRIGHT else ()
        copies.update({(min(side), max(side), drop): None for side in sides(face) for drop in drops})
    for i, j, drop in copies:
        (ax, ay, az), (bx, by, bz) = solid.vertices[i], solid.vertices[j]
        yield (ax, ay - drop, az), (bx, by - drop, bz)
    for x, z in _footprint(piece):
        heights = [y for px, y, pz in solid.vertices if abs(px - x) + abs(pz - z) < 1e-6]
        yield (x, max(heights) - top, z), (x, min(heights) - bottom, z)
