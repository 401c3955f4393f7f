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
    """Gathers ledges once, and again only when the character leaves or the level changes."""

    def __init__(self, index: EdgeIndex | None, poses: MoverPoses | None = None) -> None:
        self._live = LiveLedges(index, poses) if index and poses else None
        self._index = index
        self._revisions = (-1, -1)
        self._region: Bounds = (0.0,) * 6
        self._gathered: dict[tuple[Kind, ...], list[tuple[float, float, float, float, float, float, Ledge]]] = {}
        self._among_movers = False  # whether one ever comes near enough to bear on these

    def around(self, point: Vec, reach: float, rise: float, kinds: tuple[Kind, ...] = BRINKS) -> list[Ledge]:
        """The ledges whose bounds come within `reach` of a point horizontally, and within `rise` vertically.

        `kinds` is GRABS, BRINKS or KINDS.
        """
        index, (x, y, z), (a0, b0, c0, a1, b1, c1) = self._index, point, self._region
        if index is None:
            return []
        x0, y0, z0, x1, y1, z1 = box = x - reach, y - rise, z - reach, x + reach, y + rise, z + reach
        outside = x0 < a0 or y0 < b0 or z0 < c0 or x1 > a1 or y1 > b1 or z1 > c1
        if outside or self._revisions != (index.world.revision, index.revision):
            if (known := index.known_near(box)) is not None:
                known = [ledge for ledge in known if ledge.kind in kinds]
                return self._live.near(box, known, kinds) if self._live and index.world.movers else known
            self._gather(index, grown(box, _MARGIN))
        found = [
            ledge
            for a0, b0, c0, a1, b1, c1, ledge in self._gathered[kinds]
            if b0 <= y1 and b1 >= y0 and a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0
        ]
        return self._live.near(box, found, kinds) if self._live and self._among_movers else found

    def _gather(self, index: EdgeIndex, region: Bounds) -> None:
        every = [(*each.bounds, each) for each in index.candidates(region)]
        self._gathered = {
            kinds: [each for each in every if each[6].kind in kinds] for kinds in (GRABS, BRINKS, KINDS)
        }
        self._region, self._revisions = region, (index.world.revision, index.revision)
        if movers := index.world.movers:
            region = influence(union([region, *(each[:6] for each in every)]), index.settings)
        self._among_movers = bool(movers.touching(region))
