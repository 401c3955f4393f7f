"""The ledges round one character."""

from sandbox.edges.index import EdgeIndex
from sandbox.edges.live import LiveLedges, influence
from sandbox.edges.model import KINDS, Kind, Ledge
from sandbox.geometry.vec import Bounds, Vec, grown, union
from sandbox.physics.mover_poses import MoverPoses

_MARGIN = 1.5  # metres past a query in which ledges are gathered, so that the index is seldom asked
GRABS: tuple[Kind, ...] = ("grab",)
BRINKS: tuple[Kind, ...] = ("grab", "drop")


class NearbyLedges:
    """A cache of ledges, which is gathered again only when the character leaves or the level changes."""

    def __init__(self, index: EdgeIndex | None, poses: MoverPoses | None = None) -> None:
        self._live = LiveLedges(index, poses) if index and poses else None
        self._index = index
        self._revisions = (-1, -1)
        self._region: Bounds = (0.0,) * 6
        self._gathered: dict[tuple[Kind, ...], list[tuple[Bounds, Ledge]]] = {}
        self._among_movers = False  # whether a mover ever comes near enough to bear on the gathered ledges

    def around(self, point: Vec, reach: float, rise: float, kinds: tuple[Kind, ...] = BRINKS) -> list[Ledge]:
        """Return the ledges whose bounds come within `reach` of a point horizontally, and `rise` vertically.

        `kinds` is GRABS, BRINKS or KINDS.
        """
        index = self._index
        if index is None:
            return []
        x, y, z = point
        box = (x - reach, y - rise, z - reach, x + reach, y + rise, z + reach)
        x0, y0, z0, x1, y1, z1 = box
        left, bottom, back, right, top, front = self._region
        outside = x0 < left or y0 < bottom or z0 < back or x1 > right or y1 > top or z1 > front
        if outside or self._revisions != (index.world.revision, index.revision):
            known = index.known_near(box)
            if known is not None:
                ledges = [ledge for ledge in known if ledge.kind in kinds]
                return self._live.near(box, ledges, kinds) if self._live and index.world.movers else ledges
            self._gather(index, grown(box, _MARGIN))
        ledges = [
            ledge
            for (left, bottom, back, right, top, front), ledge in self._gathered[kinds]
            if bottom <= y1 and top >= y0 and left <= x1 and right >= x0 and back <= z1 and front >= z0
        ]
        return self._live.near(box, ledges, kinds) if self._live and self._among_movers else ledges

    def _gather(self, index: EdgeIndex, region: Bounds) -> None:
        candidates = [(ledge.bounds, ledge) for ledge in index.candidates(region)]
        for kinds in (GRABS, BRINKS, KINDS):
            self._gathered[kinds] = [(bounds, ledge) for bounds, ledge in candidates if ledge.kind in kinds]
        self._region = region
        self._revisions = (index.world.revision, index.revision)
        self._among_movers = False
        if index.world.movers:
            extent = union([region, *(bounds for bounds, _ in candidates)])
            self._among_movers = bool(index.world.movers.touching(influence(extent, index.settings)))
