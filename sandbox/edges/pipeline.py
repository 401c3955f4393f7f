"""Runs the stages on a world's edges, and after an edit on only those that it can have changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile

import numpy as np

from sandbox.collector import collector_paused
from sandbox.edges.clipping import clip, explain
from sandbox.edges.initial import edge_arrays, edge_keys, edge_objects, edges_near, initial_edges, side_boxes
from sandbox.edges.interior import interior_sides
from sandbox.edges.kept_spans import KEPT, KeptSpans
from sandbox.edges.kinds import classify, influence_bounds, is_in_front
from sandbox.edges.model import HOOK, RULES, SHORTEST, Clipped, Cut, EdgeKey, Ledge, PieceKey, Removal, Rule
from sandbox.edges.solid import hook_height
from sandbox.edges.stepping import Steps, finish
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.arrays import Floats, Ints, Mask, boxes_touch, distinct, distinct_among
from sandbox.geometry.intervals import Spans
from sandbox.geometry.vec import Bounds, grown, touching, union
from sandbox.physics.piece import MeshPieces, bounds_of_pieces
from sandbox.physics.world import Change, World
from sandbox.settings import Settings

Progress = Callable[[float], object]  # is told the share of a long job that is done
LedgesByBody = Mapping[int, Mapping[int, list[Ledge]]]  # and then by part
_BATCH = 4096  # edges handled at once: enough to hide numpy's overhead, few enough to bound its memory
_STEP_BATCH = 256  # the same in an update, whose steps must each be short
_USUAL_REACH = 4.5  # metres from an edit within which most of its queries fall
_NONE: Ints = np.empty(0, np.int64)


class Pipeline:
    """Only what is left of the edges is kept. Why the rest was removed is worked out when somebody asks.

    Its world must not change while it is `updating`, and its results are whole only when it is not.
    """

    def __init__(self, world: World, settings: Settings, rule: Rule) -> None:
        self.world, self.settings, self.rule = world, settings, rule
        self.revision = 0
        self.updating = False
        self.ledges: dict[int, dict[int, list[Ledge]]] = {}  # A body's parts are replaced, never changed.
        self._changed: dict[PieceKey, int] = {}  # the revision before each piece's latest change, oldest first

    @collector_paused()
    def rebuild(self, progress: Progress | None) -> None:
        if self.rule not in RULES:
            raise InputError(f"unknown rule {self.rule!r}; {did_you_mean(self.rule, RULES)}")
        on_progress = progress or (lambda share: None)
        self._mark_changed((body, part) for body, parts in self.ledges.items() for part in parts)
        self.ledges, self._kept = {}, KeptSpans()
        self._rows: dict[int, range] = {}  # of each body's sides in the store
        self._counts: dict[int, int] = {}  # of each body's initial edges
        self.count = 0
        self.interior: Mask = np.zeros(0, bool)  # for each side in the store
        self._interior_of_meshes: dict[
            int, tuple[object, Mask]
        ] = {}  # the same for each large mesh, and what it depends on
        sides = self._add_bodies(list(self.world.bodies))
        finish(self._clip(sides, _BATCH, lambda share: on_progress(0.1 + 0.45 * share)))
        self._stubs(self._kept.rows)
        finish(self._classify(self._kept.sides_in_use, _BATCH, lambda share: on_progress(0.6 + 0.4 * share)))
        self.revision += 1

    def reclassify(self) -> None:
        finish(self._classify(self._kept.sides_in_use, _BATCH))
        self.revision += 1

    def changed_since(self, revision: int) -> list[PieceKey]:
        """The pieces whose ledges have come, gone or changed since it was at this revision."""
        return list(takewhile(lambda key: self._changed[key] >= revision, reversed(self._changed)))

    def of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        return self.ledges.get(key[0], {}).get(key[1], ())

    def update(self, changes: Sequence[Change]) -> Steps[None]:
        """Take in changes that its world has just made."""
        self.updating = True
        self._remove_bodies([change.body for change in changes if change.before])
        self._add_bodies([change.body for change in changes if change.after])
        boxes = [
            bounds_of_pieces(each) for change in changes for each in (change.old_pieces, change.new_pieces) if each
        ]
        if boxes:
            hooked = np.array([grown(box, hook_height(self.settings) + 2 * HOOK) for box in boxes])
            self.world.broadphase.focus(grown(union(boxes), _USUAL_REACH))
            yield
            recut = yield from self._clip(self.edges_near(hooked), _STEP_BATCH)
            # A stub is judged against the length of a neighbouring ledge, which may have changed far from it.
            lines = side_boxes(self.world.store, recut, 2 * HOOK)
            restubbed = self._stubs(self._spans_near(np.concatenate((hooked, lines))))
            yield
            yield from self._classify(
                np.concatenate((recut, restubbed, self._influenced(boxes, recut))), _STEP_BATCH
            )
        self.revision, self.updating = self.revision + 1, False

    def is_undisturbed(self, box: Bounds, changed: list[Bounds]) -> bool:
        """Whether changes inside these boxes surely leave the ledges that touch a box as they are, to the bit.

        The solid rule at a point looks no further than the hook. But a ledge's ends may be anywhere on its edge,
        and whether a span is a stub depends on the ends of the spans beside it.
        """
        reach = hook_height(self.settings) + 4 * HOOK + SHORTEST
        if self.rule != "solid" or any(touching(grown(each, reach), box) for each in changed):
            return False
        rows = self._spans_near(np.array([grown(box, SHORTEST)]))
        if not len(rows) or not changed:
            return True
        store, kept = self.world.store, self._kept
        beside = self._spans_near(side_boxes(store, kept.side[rows], 2 * HOOK))
        around = np.array([grown(influence_bounds(each, self.settings), reach) for each in changed])
        return not boxes_touch(side_boxes(store, kept.side[beside])[:, None], around).any()

    def _influenced(self, boxes: list[Bounds], known: Ints) -> Ints:
        """The edges whose kinds may depend on what is in these boxes. Those that are `known` may be left out."""
        found, kept, skipped = [_NONE], self._kept, set(known.tolist())
        around = np.array([influence_bounds(box, self.settings) for box in boxes])
        for box, rows in kept.near(self.world, around):
            if not skipped.issuperset((sides := kept.side[rows]).tolist()):
                found.append(sides[is_in_front(np.array(boxes)[box], edge_arrays(self.world.store, sides))])
        return np.concatenate(found)

    def _remove_bodies(self, bodies: list[int]) -> None:
        self._kept.forget([self._rows.pop(body) for body in bodies if body in self._rows])
        for body in bodies:
            self._mark_changed((body, part) for part in self.ledges.pop(body, ()))
            self.count -= self._counts.pop(body, 0)
            if body not in self.world.bodies:
                self._interior_of_meshes.pop(body, None)

    def _add_bodies(self, bodies: list[int]) -> Ints:
        """Take note of new bodies. Returns their edges."""
        store = self.world.store
        if len(self.interior) < len(store.corners):
            self.interior = np.concatenate((self.interior, np.zeros(len(store.corners) - len(self.interior), bool)))
        for body in (body for body in bodies if body in store.rows):
            self._rows[body] = rows = store.rows[body].corners
            self.interior[rows.start : rows.stop] = False
            if isinstance(mesh := self.world.pieces[body], MeshPieces):
                pose = (mesh.body.shape, mesh.body.transform.rotation)
                if body not in self._interior_of_meshes or self._interior_of_meshes[body][0] != pose:
                    self._interior_of_meshes[body] = pose, interior_sides(mesh, self.settings)
                self.interior[rows.start : rows.stop] = self._interior_of_meshes[body][1]
        sides = self.edges_of(bodies)
        self._counts.update(Counter(store.body[store.piece_of[store.face_of[sides]]].tolist()))
        self.count += len(sides)
        return sides

    def _clip(self, sides: Ints, size: int, progress: Progress | None = None) -> Steps[Ints]:
        """Apply the rule. Returns the edges whose spans changed."""
        sides, found = sides[~self.interior[sides]], []
        for batch in self._batches(sides, size, progress):
            spans = yield from clip(self.world, edge_arrays(self.world.store, batch), self.settings, self.rule)
            found.append(spans._replace(owner=batch[spans.owner]))
        return self._kept.put(self.world, sides, Spans.joined(found))

    def _stubs(self, rows: Ints) -> Ints:
        """Returns the edges whose stubs changed."""
        batches = range(0, len(rows) if self.rule == "solid" else 0, 4 * _BATCH)
        return np.concatenate(
            [_NONE, *(self._kept.find_stubs(self.world, rows[at : at + 4 * _BATCH]) for at in batches)]
        )

    def _classify(self, sides: Ints, size: int, progress: Progress | None = None) -> Steps[None]:
        store, kept, sides = self.world.store, self._kept, distinct(sides)
        fresh: dict[PieceKey, list[Ledge]] = defaultdict(list)
        every = kept.ledge_spans(sides)
        for batch in self._batches(distinct(every.owner), size, progress):
            spans = kept.ledge_spans(batch) if len(sides) > size else every
            spans = spans._replace(owner=batch.searchsorted(spans.owner))
            for ledge in (yield from classify(self.world, edge_arrays(store, batch), spans, self.settings)):
                fresh[ledge.edge.key[:2]].append(ledge)
        # Of the edges that made no ledges, only those of bodies that have some already can have any to lose.
        redone = {ledge.edge.key for each in fresh.values() for ledge in each}
        if len(redone) < len(sides):
            if len(sides) > _BATCH:
                sides = sides[np.isin(store.body[store.piece_of[store.face_of[sides]]], list(self.ledges))]
            redone.update(edge_keys(store, sides, self.settings.walkable_y))
        renewed: dict[int, dict[int, list[Ledge]]] = defaultdict(dict)
        for body, part in {*fresh, *(key[:2] for key in redone)}:
            old = self.ledges.get(body, {}).get(part, [])
            new = sorted(
                chain(fresh.get((body, part), ()), (e for e in old if e.edge.key not in redone)), key=in_order
            )
            if new != old:
                renewed[body][part] = new
                self._mark_changed([(body, part)])
        self.ledges.update({body: self.ledges.get(body, {}) | parts for body, parts in renewed.items()})

    def _batches(self, sides: Ints, size: int, progress: Progress | None) -> Iterator[Ints]:
        """Each in order of row. Neighbours share a batch, and so share its broadphase queries."""
        if len(sides) > size:
            x, _, z = self.world.store.corners[sides].T
            sides = sides[np.lexsort((z, x // 32))]
        for at in range(0, len(sides), size):
            if progress:
                progress(at / len(sides))
            yield np.sort(sides[at : at + size])

    def _mark_changed(self, keys: Iterable[PieceKey]) -> None:
        for key in keys:
            self._changed.pop(key, None)
            self._changed[key] = self.revision

    def edges_of(self, bodies: list[int] | None) -> Ints:
        return initial_edges(self.world.store, self.world.store.slots(bodies), self.settings.walkable_y)[1]

    def edges_near(self, boxes: Floats) -> Ints:
        return distinct_among(sides for _, sides in edges_near(self.world, boxes, self.settings.walkable_y))

    def _spans_near(self, boxes: Floats) -> Ints:
        return distinct_among(rows for _, rows in self._kept.near(self.world, boxes))

    def explain(self, sides: Ints) -> Iterator[Clipped]:
        for at in range(0, len(sides), _BATCH // 8):
            edges = edge_arrays(self.world.store, sides[at : at + _BATCH // 8])
            rows, stubs = self._kept.rows_of(edges.side), defaultdict[int, list[Cut]](list)
            for side, start, end, host in zip(
                *(e.tolist() for e in (*self._kept.spans(rows), self._kept.host[rows]))
            ):
                stubs[side] += [Cut(start, end, Removal.STUB, host)] * (host != KEPT)
            objects = edge_objects(self.world.store, edges, self.settings.walkable_y)
            for side, edge, cuts in zip(
                edges.side.tolist(), objects, explain(self.world, edges, self.settings, self.rule)
            ):
                removed = sorted(cuts + stubs[side], key=lambda cut: (cut.start, cut.end, cut.body, cut.cause.name))
                own = self.ledges.get(edge.body, {}).get(edge.key[1], ())
                yield Clipped(edge, removed, [each for each in own if each.edge.key == edge.key])


def in_order(ledge: Ledge) -> tuple[EdgeKey, float]:
    return ledge.edge.key, ledge.start
