"""A piece as an upright capsule meets it.

The capsule touches a piece exactly when its foot is one radius from that piece stretched downward and lowered.
So every capsule query is a query of a point against a convex shape. It runs on plain floats, since a tick asks
about too few pieces for numpy to pay.
"""

import math
from collections.abc import Iterator

from sandbox.geometry.polygons import outline, sides
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Plane, Vec, dot, sub
from sandbox.physics.piece import Piece

CLOSED = 1e-9  # a gap this small is contact
GRAZE = 1e-7  # a path that dips less than this into a shape passes it, so seams catch nothing
_UPRIGHT = 1e-9  # a normal with less Y than this belongs to a wall
_CAST_STEPS = 40

_Segment = tuple[float, float, float, float, float, float, float]  # start, extent, 1 / length squared


class Contact:
    """The gap between the capsule at `foot` and an obstacle, which is negative inside, and the way out."""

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
        x, y, z = self.foot
        reach = radius + self.gap
        y += height - radius if self.ny < -_UPRIGHT else radius
        return x - self.nx * reach, y - self.ny * reach, z - self.nz * reach

    @property
    def surface(self) -> Plane:
        """The plane that touches the piece at its nearest point."""
        x, y, z = self.point
        return self.nx, self.ny, self.nz, self.nx * x + self.ny * y + self.nz * z


class Obstacle:
    """One piece, for one size of capsule."""

    __slots__ = ("_planes", "_reach", "_segments", "_top", "_upper_segments", "piece", "size")

    def __init__(self, piece: Piece, size: tuple[float, float]) -> None:
        radius, height = size
        self.piece = piece
        self.size = size
        self._reach = radius + piece.radius
        self._planes: list[Plane]
        if piece.origin:  # A mover stays upright, so its planes need only go along with it.
            built_planes = Obstacle.of(piece.origin, size)._planes
            self._planes = _carried_planes(built_planes, piece.origin.body.transform, piece.body.transform)
        else:
            self._planes = _stretched_planes(piece, radius, height - radius)
        self._segments: list[_Segment] = []
        self._upper_segments: list[_Segment] = []  # These are enough for a foot that is higher than `_top`.
        _, _, _, _, highest, _ = piece.bounds
        # A mover's edges are those of its origin, shifted, so they cannot be matched with its corners.
        self._top = math.inf if piece.origin else highest - radius + CLOSED

    @staticmethod
    def of(piece: Piece, size: tuple[float, float]) -> "Obstacle":
        """Return the obstacle for a capsule of this radius and height, which the piece then remembers."""
        obstacle: Obstacle | None = piece.cache
        if obstacle is None or obstacle.size != size:
            obstacle = Obstacle(piece, size)
            piece.cache = obstacle
        return obstacle

    def contact(self, foot: Vec, within: float) -> Contact | None:
        """Return the nearest approach, if its gap is no more than `within`."""
        limit = self._reach + within
        planes = self._planes
        if not planes:
            return self._edge_contact(foot, limit)
        x, y, z = foot
        distance = -math.inf
        face = planes[0]
        for plane in planes:
            nx, ny, nz, offset = plane
            above = nx * x + ny * y + nz * z - offset
            if above > distance:
                if above > limit:
                    return None
                distance = above
                face = plane
        nx, ny, nz, _ = face
        if distance > CLOSED:
            # The face is nearest only if the foot's projection onto it lies within all the other planes.
            px = x - nx * distance
            py = y - ny * distance
            pz = z - nz * distance
            for mx, my, mz, offset in planes:
                if mx * px + my * py + mz * pz - offset > CLOSED:
                    return self._edge_contact(foot, limit)
        return Contact(self, foot, distance - self._reach, nx, ny, nz, True)

    def _edge_contact(self, foot: Vec, limit: float) -> Contact | None:
        """Return the contact with the nearest edge, if the foot is within `limit` of that."""
        x, y, z = foot
        nearest = math.inf
        nx = ny = nz = 0.0
        if y > self._top:
            segments = self._upper_segments or self._find_upper_segments()
        else:
            segments = self._segments or self._find_segments()
        for ax, ay, az, ex, ey, ez, inverse in segments:
            px = x - ax
            py = y - ay
            pz = z - az
            share = (px * ex + py * ey + pz * ez) * inverse
            if share >= 1.0:
                px -= ex
                py -= ey
                pz -= ez
            elif share > 0.0:
                px -= ex * share
                py -= ey * share
                pz -= ez * share
            squared = px * px + py * py + pz * pz
            if squared < nearest:
                nearest = squared
                nx = px
                ny = py
                nz = pz
        distance = math.sqrt(nearest)
        if distance > limit:
            return None
        if distance < CLOSED:
            return Contact(self, foot, -self._reach, 1.0, 0.0, 0.0, False)
        is_sphere = not self._planes  # All of a sphere counts as a face.
        return Contact(self, foot, distance - self._reach, nx / distance, ny / distance, nz / distance, is_sphere)

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """Return how far the capsule goes along a unit direction before it touches, or None if it gets past.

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
            gap = max(near.gap, 0.0)
            closing = -(near.nx * dx + near.ny * dy + near.nz * dz)
            if closing * (length - travelled) <= gap + GRAZE:
                return None
            if gap <= CLOSED:
                break
            travelled += gap / closing
        return travelled

    def behind(self, surface: Plane, slack: float) -> bool:
        """Return whether all of this piece lies behind the surface of another contact, and so cannot be reached."""
        nx, ny, nz, offset = surface
        limit = offset + slack - self.piece.radius
        for x, y, z in self.piece.solid.vertices:  # noqa: SIM110  A generator takes twice as long in this busy loop.
            if nx * x + ny * y + nz * z > limit:
                return False
        return True

    def _find_upper_segments(self) -> list[_Segment]:
        """Work out which edges can be the nearest to a foot that is above the whole stretched shape.

        They are those of its upper side. An upright edge adds only its top, so it is needed only if no other edge
        starts there.
        """
        radius, _ = self.size
        # `_stretched_edges` makes the same subtraction, so these match its corners exactly.
        upper_corners = {(x, y - radius, z) for x, y, z in self.piece.solid.vertices}
        starts = set()
        for segment in self._segments or self._find_segments():
            x, y, z, run_x, _, run_z, _ = segment
            start = (x, y, z)
            is_upright = run_x == run_z == 0.0
            if start in upper_corners and not (is_upright and start in starts):
                self._upper_segments.append(segment)
                starts.add(start)
        return self._upper_segments

    def _find_segments(self) -> list[_Segment]:
        """Work out the edges of the stretched shape, which many obstacles never need, and remember them."""
        radius, height = self.size
        origin = self.piece.origin
        if origin:
            built = Obstacle.of(origin, self.size)
            was = origin.body.transform
            now = self.piece.body.transform
            for ax, ay, az, ex, ey, ez, inverse in built._segments or built._find_segments():
                start = was.carry((ax, ay, az), now)
                extent = was.carry_direction((ex, ey, ez), now)
                self._segments.append((*start, *extent, inverse))
        else:
            for start, end in _stretched_edges(self.piece, radius, height - radius):
                ex, ey, ez = sub(end, start)
                squared = ex * ex + ey * ey + ez * ez
                self._segments.append((*start, ex, ey, ez, 1 / squared if squared else 0.0))
        return self._segments


def _carried_planes(planes: list[Plane], was: Transform, now: Transform) -> list[Plane]:
    """Return planes as they lie after their body has gone from one transform to another."""
    carried = []
    for nx, ny, nz, offset in planes:
        normal = was.carry_direction((nx, ny, nz), now)
        carried.append((*normal, offset - dot((nx, ny, nz), was.position) + dot(normal, now.position)))
    return carried


def _footprint(piece: Piece) -> list[tuple[float, float]]:
    """Return the X and Z of the corners of a piece's outline, as seen from above."""
    points = list({(x, z) for x, _, z in piece.solid.vertices})
    return [points[index] for index in outline(points)] or points


def _stretched_planes(piece: Piece, top: float, bottom: float) -> list[Plane]:
    """Return the planes of a piece whose upper side is lowered by `top` and whose underside by `bottom`."""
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
    for out_x, out_z in walls:
        length = math.hypot(out_x, out_z)
        if length > CLOSED:
            wx = out_x / length
            wz = out_z / length
            if not any(abs(nx - wx) + abs(ny) + abs(nz - wz) < _UPRIGHT for nx, ny, nz, _ in planes):
                planes.append((wx, 0.0, wz, max(wx * x + wz * z for x, z in ring)))
    return planes


def _stretched_edges(piece: Piece, top: float, bottom: float) -> Iterator[tuple[Vec, Vec]]:
    """Yield the edges of a piece whose upper side is lowered by `top` and whose underside by `bottom`."""
    solid = piece.solid
    lowered_edges: dict[tuple[int, int, float], None] = {}  # an ordered set
    for face, (_, ny, _, _) in zip(solid.faces, solid.planes):
        if solid.flat:
            drops = [top, bottom]
        elif ny > _UPRIGHT:
            drops = [top]
        elif ny < -_UPRIGHT:
            drops = [bottom]
        else:
            continue
        for side in sides(face):
            for drop in drops:
                lowered_edges[min(side), max(side), drop] = None
    for start, end, drop in lowered_edges:
        ax, ay, az = solid.vertices[start]
        bx, by, bz = solid.vertices[end]
        yield (ax, ay - drop, az), (bx, by - drop, bz)
    # Stretching draws an upright edge from each corner of the outline.
    for x, z in _footprint(piece):
        heights = [y for px, y, pz in solid.vertices if abs(px - x) + abs(pz - z) < 1e-6]
        yield (x, max(heights) - top, z), (x, min(heights) - bottom, z)
