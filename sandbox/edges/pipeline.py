"""Run the stages on a world's edges, and after an edit on only those that it can have changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from sandbox.collector import collector_paused
from sandbox.edges.clipping import clip, explain
from sandbox.edges.initial import (
    bodies_of,
    edge_arrays,
    edge_keys,
    edge_objects,
    initial_edges,
    side_boxes,
    sides_near,
)
from sandbox.edges.interior import interior_sides
from sandbox.edges.kept_spans import KEPT, KeptSpans
from sandbox.edges.kinds import classify, influence_bounds, is_in_front
from sandbox.edges.model import (
    HOOK,
    RULES,
    SHORTEST,
    Clipped,
    Cut,
    EdgeKey,
    Ledge,
    PieceKey,
    Removal,
    Rule,
    in_order,
)
from sandbox.edges.solid import hook_height
from sandbox.edges.stepping import Steps, finish
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.arrays import Floats, Ints, Mask, boxes_touch, distinct, distinct_among
from sandbox.geometry.intervals import Spans
from sandbox.geometry.vec import Bounds, Vec, grown, touching, union
from sandbox.physics.body import Shape
from sandbox.physics.piece import MeshPieces, bounds_of_pieces
from sandbox.physics.world import Change, World
from sandbox.settings import Settings

Progress = Callable[[float], object]  # is told the share of a long job that is done
LedgesByBody = Mapping[int, Mapping[int, list[Ledge]]]  # and then by part
_BATCH = 4096  # edges handled at once: enough to hide numpy's overhead, few enough to bound its memory
_STEP_BATCH = 256  # the same in an update, whose steps must each be short
_STUB_BATCH = 4 * _BATCH  # spans that are tested for stubs at once
_EXPLAIN_BATCH = _BATCH // 8  # edges that are explained at once
_BATCH_WIDTH = 32  # metres of X in each of the bands that batches are taken from
_USUAL_REACH = 4.5  # metres from an edit within which most of its queries fall
_NO_EDGES: Ints = np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class _MeshInterior:
    """The interior sides of a large mesh, with what they depend on. A mesh that is only shifted keeps them."""

    shape: Shape
    rotation: Vec
    sides: Mask


def changed_bounds(changes: Iterable[Change]) -> list[Bounds]:
    """Return the bounds that the changed bodies had before, and those that they have now."""
    boxes = []
    for change in changes:
        for pieces in (change.old_pieces, change.new_pieces):
            if pieces:
                boxes.append(bounds_of_pieces(pieces))
    return boxes


def _ignore_progress(share: float) -> None:
    """Stand in for the callback of a job that nobody watches."""


class Pipeline:
    """The stages that find a world's ledges, and their results.

    Only what is left of the edges is kept. Why the rest was removed is worked out when somebody asks.
    The world must not change while the pipeline is `updating`, and its results are whole only when it is not.
    """

    def __init__(self, world: World, settings: Settings, rule: Rule) -> None:
        self.world = world
        self.settings = settings
        self.rule = rule
        self.revision = 0
        self.updating = False
        self._changed: dict[PieceKey, int] = {}  # the revision before each piece's latest change, oldest first
        self._clear_results()

    def _clear_results(self) -> None:
        self.ledges: dict[int, dict[int, list[Ledge]]] = {}  # A body's parts are replaced, never changed.
        self.count = 0  # of initial edges
        self.interior: Mask = np.zeros(0, bool)  # for each side in the store, whether it needs no clipping
        self._kept = KeptSpans()
        self._sides_of_body: dict[int, range] = {}  # as rows of the store
        self._count_of_body: dict[int, int] = {}  # of initial edges
        self._interior_of_mesh: dict[int, _MeshInterior] = {}

    @collector_paused()
    def rebuild(self, progress: Progress | None) -> None:
        """Find all the ledges from nothing."""
        if self.rule not in RULES:
            raise InputError(f"unknown rule {self.rule!r}; {did_you_mean(self.rule, RULES)}")
        report = progress or _ignore_progress
        for body, parts in self.ledges.items():
            self._mark_changed(body, parts)
        self._clear_results()
        sides = self._add_bodies(list(self.world.bodies))
        finish(self._clip(sides, _BATCH, lambda share: report(0.1 + 0.45 * share)))
        self._find_stubs(self._kept.rows)
        finish(self._classify(self._kept.sides_in_use, _BATCH, lambda share: report(0.6 + 0.4 * share)))
        self.revision += 1

    def reclassify(self) -> None:
        """Find the kinds of all the ledges again, without clipping the edges again."""
        finish(self._classify(self._kept.sides_in_use, _BATCH))
        self.revision += 1

    def changed_since(self, revision: int) -> list[PieceKey]:
        """Return the pieces whose ledges have come, gone or changed since the pipeline was at this revision."""
        return list(takewhile(lambda key: self._changed[key] >= revision, reversed(self._changed)))

    def of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        """Return the ledges of one piece."""
        body, part = key
        return self.ledges.get(body, {}).get(part, ())

    def update(self, changes: Sequence[Change]) -> Steps[None]:
        """Take in changes that the world has just made, in bounded steps."""
        self.updating = True
        self._remove_bodies([change.body for change in changes if change.before])
        self._add_bodies([change.body for change in changes if change.after])
        boxes = changed_bounds(changes)
        if boxes:
            within_hook = np.array([grown(box, hook_height(self.settings) + 2 * HOOK) for box in boxes])
            self.world.broadphase.focus(grown(union(boxes), _USUAL_REACH))
            yield
            recut = yield from self._clip(self.edges_near(within_hook), _STEP_BATCH)
            # A stub is judged against the length of a neighbouring ledge, which may have changed far from it.
            along_recut = side_boxes(self.world.store, recut, 2 * HOOK)
            restubbed = self._find_stubs(self._spans_near(np.concatenate((within_hook, along_recut))))
            yield
            influenced = self._influenced(boxes, recut)
            yield from self._classify(np.concatenate((recut, restubbed, influenced)), _STEP_BATCH)
        self.revision += 1
        self.updating = False

    def is_undisturbed(self, box: Bounds, changed: list[Bounds]) -> bool:
        """Return whether changes inside these boxes surely leave the ledges that touch a box exactly as they are.

        The solid rule at a point looks no further than the hook. But a ledge's ends may be anywhere on its edge,
        and whether a span is a stub depends on the ends of the spans beside it.
        """
        reach = hook_height(self.settings) + 4 * HOOK + SHORTEST
        if self.rule != "solid" or any(touching(grown(bounds, reach), box) for bounds in changed):
            return False
        rows = self._spans_near(np.array([grown(box, SHORTEST)]))
        if not len(rows) or not changed:
            return True
        store = self.world.store
        rows_beside = self._spans_near(side_boxes(store, self._kept.side[rows], 2 * HOOK))
        edge_boxes = side_boxes(store, self._kept.side[rows_beside])
        disturbed = np.array([grown(influence_bounds(bounds, self.settings), reach) for bounds in changed])
        return not boxes_touch(edge_boxes[:, None], disturbed).any()

    def _influenced(self, boxes: list[Bounds], known: Ints) -> Ints:
        """Return the edges whose kinds may depend on what is in these boxes. The `known` may be left out."""
        known_sides = set(known.tolist())
        around = np.array([influence_bounds(box, self.settings) for box in boxes])
        influenced = [_NO_EDGES]
        for box, rows in self._kept.near(self.world, around):
            sides = self._kept.side[rows]
            if not known_sides.issuperset(sides.tolist()):
                in_front = is_in_front(np.array(boxes)[box], edge_arrays(self.world.store, sides))
                influenced.append(sides[in_front])
        return np.concatenate(influenced)

    def _remove_bodies(self, bodies: list[int]) -> None:
        self._kept.forget([self._sides_of_body.pop(body) for body in bodies if body in self._sides_of_body])
        for body in bodies:
            self._mark_changed(body, self.ledges.pop(body, ()))
            self.count -= self._count_of_body.pop(body, 0)
            if body not in self.world.bodies:
                self._interior_of_mesh.pop(body, None)

    def _add_bodies(self, bodies: list[int]) -> Ints:
        """Take note of new bodies, and return their edges."""
        store = self.world.store
        lacking = len(store.corners) - len(self.interior)
        if lacking > 0:
            self.interior = np.concatenate((self.interior, np.zeros(lacking, bool)))
        for body in bodies:
            if body not in store.rows:
                continue
            rows = store.rows[body].corners
            self._sides_of_body[body] = rows
            pieces = self.world.pieces[body]
            if isinstance(pieces, MeshPieces):
                self.interior[rows.start : rows.stop] = self._interior_sides(pieces)
            else:
                self.interior[rows.start : rows.stop] = False
        sides = self.edges_of(bodies)
        self._count_of_body.update(Counter(bodies_of(store, sides).tolist()))
        self.count += len(sides)
        return sides

    def _interior_sides(self, mesh: MeshPieces) -> Mask:
        """Return which sides of a large mesh need no clipping, from the cache if the mesh was only shifted."""
        body = mesh.body
        known = self._interior_of_mesh.get(body.id)
        if known is None or (known.shape, known.rotation) != (body.shape, body.transform.rotation):
            known = _MeshInterior(body.shape, body.transform.rotation, interior_sides(mesh, self.settings))
            self._interior_of_mesh[body.id] = known
        return known.sides

    def _clip(self, sides: Ints, batch_size: int, progress: Progress = _ignore_progress) -> Steps[Ints]:
        """Apply the rule to these edges, and return those whose spans changed."""
        sides = sides[~self.interior[sides]]
        left = []
        for batch in self._batches(sides, batch_size, progress):
            spans = yield from clip(self.world, edge_arrays(self.world.store, batch), self.settings, self.rule)
            left.append(spans._replace(owner=batch[spans.owner]))
        return self._kept.put(self.world, sides, Spans.joined(left))

    def _find_stubs(self, rows: Ints) -> Ints:
        """Decide which of these spans are stubs, and return the edges for which that changed."""
        if self.rule != "solid":
            return _NO_EDGES
        changed = [_NO_EDGES]
        for first in range(0, len(rows), _STUB_BATCH):
            changed.append(self._kept.find_stubs(self.world, rows[first : first + _STUB_BATCH]))
        return np.concatenate(changed)

    def _classify(self, sides: Ints, batch_size: int, progress: Progress = _ignore_progress) -> Steps[None]:
        """Make the ledges of these edges from their kept spans, and store them."""
        sides = distinct(sides)
        all_spans = self._kept.ledge_spans(sides)
        fresh: list[Ledge] = []
        for batch in self._batches(distinct(all_spans.owner), batch_size, progress):
            spans = self._kept.ledge_spans(batch) if len(sides) > batch_size else all_spans
            spans = spans._replace(owner=batch.searchsorted(spans.owner))
            fresh += yield from classify(self.world, edge_arrays(self.world.store, batch), spans, self.settings)
        self._replace_ledges(self._redone_keys(sides, fresh), fresh)

    def _redone_keys(self, sides: Ints, fresh: list[Ledge]) -> set[EdgeKey]:
        """Return the keys of those of these edges that have fresh ledges, or may have old ones to lose."""
        store = self.world.store
        keys = {ledge.edge.key for ledge in fresh}
        if len(keys) < len(sides):
            if len(sides) > _BATCH:
                # Only the bodies that have ledges already can have any to lose.
                sides = sides[np.isin(bodies_of(store, sides), list(self.ledges))]
            keys.update(edge_keys(store, sides, self.settings.walkable_y))
        return keys

    def _replace_ledges(self, redone: set[EdgeKey], fresh: list[Ledge]) -> None:
        """Replace the ledges of these edges. A piece whose ledges come out the same keeps its list."""
        fresh_of_piece: dict[PieceKey, list[Ledge]] = defaultdict(list)
        for ledge in fresh:
            fresh_of_piece[ledge.edge.piece].append(ledge)
        renewed: dict[int, dict[int, list[Ledge]]] = defaultdict(dict)
        for body, part in {*fresh_of_piece, *((body, part) for body, part, _ in redone)}:
            old = self.ledges.get(body, {}).get(part, [])
            untouched = [ledge for ledge in old if ledge.edge.key not in redone]
            new = sorted(fresh_of_piece[body, part] + untouched, key=in_order)
            if new != old:
                renewed[body][part] = new
                self._mark_changed(body, [part])
        for body, parts in renewed.items():
            self.ledges[body] = self.ledges.get(body, {}) | parts

    def _batches(self, sides: Ints, size: int, progress: Progress) -> Iterator[Ints]:
        """Yield the edges in sorted batches. Neighbours share a batch, and so share its broadphase queries."""
        if len(sides) > size:
            x, _, z = self.world.store.corners[sides].T
            sides = sides[np.lexsort((z, x // _BATCH_WIDTH))]
        for first in range(0, len(sides), size):
            progress(first / len(sides))
            yield np.sort(sides[first : first + size])

    def _mark_changed(self, body: int, parts: Iterable[int]) -> None:
        for part in parts:
            self._changed.pop((body, part), None)  # It moves to the end.
            self._changed[body, part] = self.revision

    def edges_of(self, bodies: list[int] | None) -> Ints:
        """Return the initial edges of these bodies, or with None, those of all bodies."""
        _, sides = initial_edges(self.world.store, self.world.store.slots(bodies), self.settings.walkable_y)
        return sides

    def edges_near(self, boxes: Floats) -> Ints:
        """Return the initial edges that touch any of these boxes (N, 6)."""
        return sides_near(self.world, boxes, self.settings.walkable_y)

    def _spans_near(self, boxes: Floats) -> Ints:
        """Return the rows of the kept spans that touch any of these boxes (N, 6)."""
        return distinct_among(rows for _, rows in self._kept.near(self.world, boxes))

    def explain(self, sides: Ints) -> Iterator[Clipped]:
        """Yield each of these edges with its ledges, and with why the rest of it was removed."""
        for first in range(0, len(sides), _EXPLAIN_BATCH):
            edges = edge_arrays(self.world.store, sides[first : first + _EXPLAIN_BATCH])
            objects = edge_objects(self.world.store, edges, self.settings.walkable_y)
            cuts_of_edges = explain(self.world, edges, self.settings, self.rule)
            stubs = self._stub_cuts(edges.side)
            for side, edge, cuts in zip(edges.side.tolist(), objects, cuts_of_edges):
                removed = cuts + stubs.get(side, [])
                removed.sort(key=lambda cut: (cut.start, cut.end, cut.body, cut.cause.name))
                ledges = [ledge for ledge in self.of_piece(edge.piece) if ledge.edge.key == edge.key]
                yield Clipped(edge, removed, ledges)

    def _stub_cuts(self, sides: Ints) -> dict[int, list[Cut]]:
        """Return the stubs of those of these edges that have any."""
        rows = self._kept.rows_of(sides)
        stubs = defaultdict(list)
        for (side, start, end), host in zip(self._kept.spans(rows).rows(), self._kept.host[rows].tolist()):
            if host != KEPT:
                stubs[side].append(Cut(start, end, Removal.STUB, host))
        return stubs
