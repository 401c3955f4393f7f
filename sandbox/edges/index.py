"""Keeps a world's ledges current, redoing only what an edit can have changed."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, takewhile

import numpy as np

from sandbox.collector import collector_paused
from sandbox.edges.chains import Chain, link
from sandbox.edges.clipping import clip, explain
from sandbox.edges.initial import edge_arrays, edge_keys, edge_objects, edges_near, initial_edges, side_boxes
from sandbox.edges.interior import interior_sides
from sandbox.edges.kinds import KIND_SETTINGS, classify, influence_bounds
from sandbox.edges.model import HOOK, RULES, Clipped, Cut, EdgeKey, Ledge, PieceKey, Removal, Rule
from sandbox.edges.remnants import KEPT, Remnants
from sandbox.edges.solid import hook_height
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.arrays import Floats, Ints, Mask, boxes_touch, segment_boxes
from sandbox.geometry.intervals import Spans
from sandbox.geometry.vec import Bounds, grown, touching, union
from sandbox.physics.piece import MeshPieces, bounds_of_pieces
from sandbox.physics.world import Change, World
from sandbox.settings import Settings

Progress = Callable[[float], object]  # is told the share of a long job that is done
_BATCH = 4096  # edges handled at once: enough to hide numpy's overhead, few enough to bound its memory
_USUAL_REACH = 6.0  # metres from an edit within which most of its queries fall
_NONE: Ints = np.empty(0, np.int64)


class EdgeIndex:
    """The ledges of a world. It catches up with the world's changes in `update`, or else when it is next asked.

    Only what is left of the edges is kept. Why the rest was removed is worked out when somebody asks.
    """

    def __init__(
        self, world: World, settings: Settings, rule: Rule = "solid", progress: Progress | None = None
    ) -> None:
        self.world = world
        self.settings = settings
        self.rule = rule
        self.revision = 0
        self.seconds = 0.0  # that the latest change took; it bears on no result
        self._bookmark = world.bookmark
        self._ledges: dict[int, dict[int, list[Ledge]]] = {}  # by body, and then by part
        self._changed: dict[PieceKey, int] = {}  # the revision before each piece's latest change, oldest first
        self.alone: dict[int, tuple[object, list[Ledge]]] = {}  # each mover's own ledges, and what they depend on
        self._explained: tuple[object, Clipped | None] = (None, None)
        self._rebuild(progress)

    # Questions

    @property
    def behind(self) -> bool:
        """Whether the world has changed since the index last caught up."""
        return self._bookmark.next is not None

    def __iter__(self) -> Iterator[Clipped]:
        """Every initial edge with what became of it, in order of body id."""
        self.update()
        return self._explain(self._edges_of(None))

    def borders(self) -> Iterator[Clipped]:
        """The same, without the edges that lie in the middle of a large mesh's walkable ground."""
        self.update()
        sides = self._edges_of(None)
        return self._explain(sides[~self._interior[sides]])

    def edges_in(self, box: Bounds) -> list[Clipped]:
        """The initial edges whose bounds touch a box."""
        self.update()
        return sorted(self._explain(self._edges_near(np.array([box]))), key=lambda each: each.edge.key)

    def get(self, key: EdgeKey) -> Clipped | None:
        self.update()
        if self._explained[0] != (key, self.revision):
            rows = self.world.store.rows.get(key[0])
            slots = np.array(rows.pieces[key[1] : key[1] + 1] if rows else (), np.int64)
            _, sides = initial_edges(self.world.store, slots, self.settings.walkable_y)
            self._explained = (key, self.revision), next(self._explain(sides[key[2] : key[2] + 1]), None)
        return self._explained[1]

    @property
    def initial_count(self) -> int:
        self.update()
        return self._count

    def of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        if self._bookmark.next:
            self.update()
        parts = self._ledges.get(key[0])
        return parts.get(key[1], ()) if parts else ()

    def ledges(self) -> list[Ledge]:
        self.update()
        return [ledge for body in sorted(self._ledges) for ledge in self._of_body(body)]

    def candidates(self, box: Bounds) -> list[Ledge]:
        """Ledges that include all whose bounds touch a box, in order."""
        self.update()
        pieces, meshes = self.world.broadphase.entries(box)
        found = [ledge for piece in pieces for ledge in self.of_piece(piece.key)]
        for number in (mesh.body.id for mesh in meshes):
            if number not in self._listed:
                ledges = self._of_body(number)
                ends = np.array([(each.a, each.b) for each in ledges]).reshape(-1, 2, 3)
                self._listed[number] = ledges, segment_boxes(ends[:, 0], ends[:, 1], 0.0)
            ledges, boxes = self._listed[number]
            found += [ledges[at] for at in np.flatnonzero(boxes_touch(boxes, np.array(box))).tolist()]
        return sorted(found, key=_in_order)

    def near(self, box: Bounds) -> list[Ledge]:
        """The ledges whose bounds touch a box."""
        return [ledge for ledge in self.candidates(box) if touching(box, ledge.bounds)]

    def chains(self) -> list[Chain]:
        return link(self.ledges())

    def changed_since(self, revision: int) -> list[PieceKey]:
        """The pieces whose ledges have come, gone or changed since the index was at this revision."""
        self.update()
        return list(takewhile(lambda key: self._changed[key] >= revision, reversed(self._changed)))

    # Changes

    def configure(self, settings: Settings, rule: Rule) -> None:
        """Change the settings or the rule, and redo the stages that depend on what changed."""
        self.update()
        changed = settings.differences(self.settings).keys()
        whole = rule != self.rule or "max_slope" in changed
        self.settings, self.rule = settings, rule
        if whole or changed & KIND_SETTINGS:
            self.alone.clear()
        if whole:
            self._rebuild(None)
        elif changed & KIND_SETTINGS:
            self._classify(self._remnants.side)
            self.revision += 1

    def update(self, changes: Sequence[Change] = ()) -> None:
        """Catch up with the world. It knows what has changed, so `changes` may be left out."""
        if not self._bookmark.next:
            return
        began = time.perf_counter()
        changes, self._bookmark = self._bookmark.net_changes(), self.world.bookmark
        self._forget([change.body for change in changes if change.before])
        self._learn([change.body for change in changes if change.after])
        boxes = [bounds_of_pieces(each) for change in changes for each in change[2:] if each]
        if boxes:
            hooked = np.array([grown(box, hook_height(self.settings) + 2 * HOOK) for box in boxes])
            self.world.broadphase.focus(grown(union(boxes), _USUAL_REACH))
            recut = self._clip(self._edges_near(hooked))
            # A stub is judged against the length of a neighbouring ledge, which may have changed far from it.
            lines = side_boxes(self.world.store, recut, 2 * HOOK)
            restubbed = self._stubs(self._spans_near(np.concatenate((hooked, lines))))
            influenced = self._spans_near(np.array([influence_bounds(box, self.settings) for box in boxes]))
            self._classify(np.concatenate((recut, restubbed, self._remnants.side[influenced])))
        self.revision, self.seconds = self.revision + 1, time.perf_counter() - began

    @collector_paused()
    def _rebuild(self, progress: Progress | None) -> None:
        if self.rule not in RULES:
            raise InputError(f"unknown rule {self.rule!r}; {did_you_mean(self.rule, RULES)}")
        tell, began = progress or (lambda share: None), time.perf_counter()
        self._touch((body, part) for body, parts in self._ledges.items() for part in parts)
        self._ledges, self._remnants = {}, Remnants(self.world)
        self._rows: dict[int, range] = {}  # of each body's sides in the store
        self._counts: dict[int, int] = {}  # of each body's initial edges
        self._count = 0
        self._interior: Mask = np.zeros(0, bool)  # for each side in the store
        self._settled: dict[int, tuple[object, Mask]] = {}  # the same for each large mesh, and what it depends on
        self._listed: dict[int, tuple[list[Ledge], Floats]] = {}  # the ledges of a large mesh, with their bounds
        self._clip(self._learn(list(self.world.bodies)), lambda share: tell(0.1 + 0.45 * share))
        self._stubs(np.arange(len(self._remnants.side)))
        self._classify(self._remnants.side, lambda share: tell(0.6 + 0.4 * share))
        self.revision, self.seconds = self.revision + 1, time.perf_counter() - began

    def _forget(self, bodies: list[int]) -> None:
        self._remnants.forget([self._rows.pop(body) for body in bodies if body in self._rows] or [range(0)])
        for body in bodies:
            self._touch((body, part) for part in self._ledges.pop(body, ()))
            self._count -= self._counts.pop(body, 0)
            if body not in self.world.bodies:
                self._settled.pop(body, None)

    def _learn(self, bodies: list[int]) -> Ints:
        """Take note of new bodies. Returns their edges."""
        store = self.world.store
        if len(self._interior) < len(store.corners):
            self._interior = np.concatenate(
                (self._interior, np.zeros(len(store.corners) - len(self._interior), bool))
            )
        for body in (body for body in bodies if body in store.rows):
            self._rows[body] = rows = store.rows[body].corners
            self._interior[rows.start : rows.stop] = False
            if isinstance(mesh := self.world.pieces[body], MeshPieces):
                pose = (mesh.body.shape, mesh.body.transform.rotation)
                if body not in self._settled or self._settled[body][0] != pose:
                    self._settled[body] = pose, interior_sides(mesh, self.settings)
                self._interior[rows.start : rows.stop] = self._settled[body][1]
        sides = self._edges_of(bodies)
        owners, counts = np.unique(store.body[store.piece_of[store.face_of[sides]]], return_counts=True)
        self._counts.update(zip(owners.tolist(), counts.tolist()))
        self._count += len(sides)
        return sides

    def _clip(self, sides: Ints, progress: Progress | None = None) -> Ints:
        """Apply the rule. Returns the edges whose spans changed."""
        sides, found = sides[~self._interior[sides]], []
        for batch in self._batches(sides, progress):
            spans = clip(self.world, edge_arrays(self.world.store, batch), self.settings, self.rule)
            found.append(spans._replace(owner=batch[spans.owner]))
        return self._remnants.put(sides, Spans.joined(found))

    def _stubs(self, rows: Ints) -> Ints:
        """Returns the edges whose stubs changed."""
        batches = range(0, len(rows) if self.rule == "solid" else 0, 4 * _BATCH)
        return np.concatenate([_NONE, *(self._remnants.find_stubs(rows[at : at + 4 * _BATCH]) for at in batches)])

    def _classify(self, sides: Ints, progress: Progress | None = None) -> None:
        store, remnants, sides = self.world.store, self._remnants, np.unique(sides)
        fresh: dict[PieceKey, list[Ledge]] = defaultdict(list)
        rows = remnants.rows_of(sides)
        for batch in self._batches(np.unique(remnants.side[rows[remnants.host[rows] == KEPT]]), progress):
            rows = remnants.rows_of(batch)
            spans = remnants.spans(rows[remnants.host[rows] == KEPT])
            spans = spans._replace(owner=np.searchsorted(batch, spans.owner))
            for ledge in classify(self.world, edge_arrays(store, batch), spans, self.settings):
                fresh[ledge.edge.key[:2]].append(ledge)
        # Only the edges of bodies that have ledges already can have any to lose.
        known = (
            np.isin(store.body[store.piece_of[store.face_of[sides]]], list(self._ledges))
            if len(sides) > _BATCH
            else None
        )
        redone = set(edge_keys(store, sides if known is None else sides[known], self.settings.walkable_y))
        for body, part in {*fresh, *(key[:2] for key in redone)}:
            old = self._ledges.get(body, {}).get(part, [])
            new = sorted(
                chain(fresh.get((body, part), ()), (e for e in old if e.edge.key not in redone)), key=_in_order
            )
            if new != old:
                self._ledges.setdefault(body, {})[part] = new
                self._touch([(body, part)])

    # Helpers

    def _batches(self, sides: Ints, progress: Progress | None) -> Iterator[Ints]:
        """Each in order of row. Neighbours share a batch, and so share its broadphase queries."""
        if len(sides) > _BATCH:
            x, _, z = self.world.store.corners[sides].T
            sides = sides[np.lexsort((z, x // 32))]
        for at in range(0, len(sides), _BATCH):
            if progress:
                progress(at / len(sides))
            yield np.sort(sides[at : at + _BATCH])

    def _touch(self, keys: Iterable[PieceKey]) -> None:
        for key in keys:
            self._changed.pop(key, None)
            self._listed.pop(key[0], None)
            self._changed[key] = self.revision

    def _of_body(self, body: int) -> list[Ledge]:
        parts = self._ledges.get(body, {})
        return [ledge for part in sorted(parts) for ledge in parts[part]]

    def _edges_of(self, bodies: list[int] | None) -> Ints:
        return initial_edges(self.world.store, self.world.store.slots(bodies), self.settings.walkable_y)[1]

    def _edges_near(self, boxes: Floats) -> Ints:
        return _distinct(sides for _, sides in edges_near(self.world, boxes, self.settings.walkable_y))

    def _spans_near(self, boxes: Floats) -> Ints:
        return _distinct(rows for _, rows in self._remnants.near(boxes))

    def _explain(self, sides: Ints) -> Iterator[Clipped]:
        for at in range(0, len(sides), _BATCH // 8):
            edges = edge_arrays(self.world.store, sides[at : at + _BATCH // 8])
            rows, stubs = self._remnants.rows_of(edges.side), defaultdict[int, list[Cut]](list)
            for side, start, end, host in zip(
                *(e.tolist() for e in (*self._remnants.spans(rows), self._remnants.host[rows]))
            ):
                stubs[side] += [Cut(start, end, Removal.STUB, host)] * (host != KEPT)
            objects = edge_objects(self.world.store, edges, self.settings.walkable_y)
            for side, edge, cuts in zip(
                edges.side.tolist(), objects, explain(self.world, edges, self.settings, self.rule)
            ):
                removed = sorted(cuts + stubs[side], key=lambda cut: (cut.start, cut.end, cut.body, cut.cause.name))
                yield Clipped(
                    edge, removed, [each for each in self.of_piece(edge.key[:2]) if each.edge.key == edge.key]
                )


def _in_order(ledge: Ledge) -> tuple[EdgeKey, float]:
    return ledge.edge.key, ledge.start


def _distinct(chunks: Iterable[Ints]) -> Ints:
    found = _NONE
    for chunk in chunks:
        found = np.union1d(found, chunk)
    return found
