"""A world's ledges, kept current as the world changes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sandbox.edges.chains import Chain, link
from sandbox.edges.initial import initial_edges, sides_near
from sandbox.edges.kinds import KIND_SETTINGS
from sandbox.edges.local import ledges_of
from sandbox.edges.model import Clipped, EdgeKey, Ledge, PieceKey, Rule, in_order
from sandbox.edges.pipeline import LedgesByBody, Pipeline, changed_bounds
from sandbox.edges.pipeline import Progress as Progress
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, boxes_touch
from sandbox.geometry.vec import Bounds, grown, touching
from sandbox.physics.world import Change, ChangeCursor, World
from sandbox.settings import Settings

_MOST_SHORTCUTS = 64  # answers that are given without catching up, after which catching up is the cheaper
_LOCAL_COST = 24  # of those, that clipping the edges round one character counts as
_MOST_DISTURBED = 64  # changed boxes, beyond which it is not worth testing whether a query is far from them all


@dataclass(frozen=True, slots=True)
class _Restored:
    """Ledges from a snapshot, which hold for one revision of the world."""

    world_revision: int
    ledges: LedgesByBody


@dataclass(frozen=True, slots=True)
class _Disturbed:
    """The bounds of the changes that the index had not taken in at one moment."""

    world_revision: int
    cursor: ChangeCursor
    boxes: list[Bounds]


@dataclass(frozen=True, slots=True)
class _LocalQuery:
    """Everything that the ledges of a few edges depend on, when they are clipped on their own."""

    world_revision: int
    settings: Settings
    rule: Rule
    sides: list[int]


@dataclass(frozen=True, slots=True)
class _MeshLedges:
    """The ledges of a large mesh in one list, so that they can be searched in bulk."""

    by_part: Mapping[int, list[Ledge]]  # what the list was made from
    ledges: list[Ledge]
    boxes: Floats  # (N, 6)


class EdgeIndex:
    """The ledges of a world. It catches up with the world's changes in `update`, or else when it is next asked.

    An `isolated` index clips a mirror of the world, which changes only as an update begins. So that update may be
    run a `step` at a time, whatever happens to the world meanwhile.
    """

    def __init__(
        self,
        world: World,
        settings: Settings,
        rule: Rule = "solid",
        progress: Progress | None = None,
        isolated: bool = False,
    ) -> None:
        self.world = world
        self.pipeline = Pipeline(world.mirror() if isolated else world, settings, rule)  # It may be behind.
        self._cursor = world.cursor
        self._steps: Steps[None] | None = None  # of the update that is under way
        self._under_way: Sequence[Change] = ()  # the changes that it is taking in
        self._shortcuts = 0  # answers given since an update last began
        self._restored: _Restored | None = None
        self._disturbed: _Disturbed | None = None
        self._local_query: _LocalQuery | None = None
        self._local_ledges: list[Ledge] | None = None
        self._mesh_ledges: dict[int, _MeshLedges] = {}
        self._explained_for: tuple[EdgeKey, int] | None = None  # an edge and a revision
        self._explained: Clipped | None = None
        self.pipeline.rebuild(progress)

    @property
    def settings(self) -> Settings:
        return self.pipeline.settings

    @property
    def rule(self) -> Rule:
        return self.pipeline.rule

    @property
    def revision(self) -> int:
        return self.pipeline.revision

    @property
    def behind(self) -> bool:
        """Whether the world has changed since the index last caught up."""
        return self._cursor.next is not None or self._steps is not None

    # Questions

    def __iter__(self) -> Iterator[Clipped]:
        """Yield every initial edge with what became of it, in order of body id."""
        pipeline = self._current()
        return pipeline.explain(pipeline.edges_of(None))

    def borders(self) -> Iterator[Clipped]:
        """Yield every initial edge, except those in the middle of a large mesh's walkable ground."""
        pipeline = self._current()
        sides = pipeline.edges_of(None)
        return pipeline.explain(sides[~pipeline.interior[sides]])

    def edges_in(self, box: Bounds) -> list[Clipped]:
        """Return the initial edges whose bounds touch a box, with what became of them."""
        pipeline = self._current()
        sides = pipeline.edges_near(np.array([box]))
        return sorted(pipeline.explain(sides), key=lambda clipped: clipped.edge.key)

    def get(self, key: EdgeKey) -> Clipped | None:
        """Return one initial edge with what became of it, or None if there is no such edge."""
        pipeline = self._current()
        if self._explained_for != (key, self.revision):
            body, part, number = key
            store = pipeline.world.store
            rows = store.rows.get(body)
            slots = np.array(rows.pieces[part : part + 1] if rows else (), np.int64)
            _, sides = initial_edges(store, slots, self.settings.walkable_y)
            self._explained = next(pipeline.explain(sides[number : number + 1]), None)
            self._explained_for = (key, self.revision)
        return self._explained

    @property
    def initial_count(self) -> int:
        """The number of initial edges."""
        return self._current().count

    def of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        """Return the ledges of one piece."""
        body, part = key
        return self._by_body().get(body, {}).get(part, ())

    def ledges(self) -> list[Ledge]:
        """Return all the ledges, in order of body id."""
        by_body = self._by_body()
        return [ledge for body in sorted(by_body) for ledge in _flattened(by_body[body])]

    def chains(self) -> list[Chain]:
        """Return all the ledges, linked into chains."""
        return link(self.ledges())

    def candidates(self, box: Bounds) -> list[Ledge]:
        """Return sorted ledges that include all whose bounds touch a box."""
        return self._candidates(self._by_body(), box)

    def _candidates(self, by_body: LedgesByBody, box: Bounds) -> list[Ledge]:
        pieces, meshes = self.world.broadphase.entries(box)
        ledges: list[Ledge] = []
        for piece in pieces:
            body, part = piece.key
            if body in by_body:
                ledges += by_body[body].get(part, ())
        for mesh in meshes:
            body = mesh.body.id
            if body in by_body:
                ledges += self._mesh_ledges_near(body, by_body[body], box)
        return sorted(ledges, key=in_order)

    def _mesh_ledges_near(self, body: int, by_part: Mapping[int, list[Ledge]], box: Bounds) -> list[Ledge]:
        """Return the ledges of a large mesh whose bounds touch a box."""
        listed = self._mesh_ledges.get(body)
        if listed is None or listed.by_part is not by_part:
            ledges = _flattened(by_part)
            listed = _MeshLedges(by_part, ledges, np.array([ledge.bounds for ledge in ledges]).reshape(-1, 6))
            self._mesh_ledges[body] = listed
        near = np.flatnonzero(boxes_touch(listed.boxes, np.array(box)))
        return [listed.ledges[index] for index in near.tolist()]

    def near(self, box: Bounds) -> list[Ledge]:
        """Return the ledges whose bounds touch a box."""
        return _touching(self.candidates(box), box)

    def known_near(self, box: Bounds) -> list[Ledge] | None:
        """Return what `near` will give, if the index is behind and can tell without catching up, or else None."""
        if not self.behind or self._restored_ledges() is not None or self._shortcuts >= _MOST_SHORTCUTS:
            return None
        self._shortcuts += 1
        disturbed = self._disturbed_boxes()
        if len(disturbed) <= _MOST_DISTURBED and self.pipeline.is_undisturbed(box, disturbed):
            return _touching(self._candidates(self.pipeline.ledges, box), box)
        ledges = self._clip_locally(box)
        if ledges is None:
            return None
        return sorted(_touching(ledges, box), key=in_order)

    def _disturbed_boxes(self) -> list[Bounds]:
        """Return the bounds of the changes that the pipeline has not finished taking in."""
        known = self._disturbed
        if known is None or known.world_revision != self.world.revision or known.cursor is not self._cursor:
            changes = [*self._under_way, *self._cursor.net_changes()]
            known = _Disturbed(self.world.revision, self._cursor, changed_bounds(changes))
            self._disturbed = known
        return known.boxes

    def _clip_locally(self, box: Bounds) -> list[Ledge] | None:
        """Return the ledges of the edges that touch a box, found from nothing, or None if there are too many."""
        sides = sides_near(self.world, np.array([grown(box, 1e-6)]), self.settings.walkable_y)
        if not len(sides):
            return []
        query = _LocalQuery(self.world.revision, self.settings, self.rule, sides.tolist())
        if query != self._local_query:
            # The cost counts only once the world is at rest. While it keeps changing, catching up would not last.
            if self._local_query and self._local_query.world_revision == query.world_revision:
                self._shortcuts += _LOCAL_COST
            self._local_ledges = ledges_of(self.world, sides, self.settings, self.rule)
            self._local_query = query
        return self._local_ledges

    # Changes

    def configure(self, settings: Settings, rule: Rule) -> None:
        """Change the settings or the rule, and redo the stages that depend on what changed."""
        pipeline = self._current()
        changed = settings.differences(self.settings).keys()
        needs_rebuild = rule != self.rule or "max_slope" in changed
        pipeline.settings = settings
        pipeline.rule = rule
        if needs_rebuild:
            self._restored = None
            pipeline.rebuild(None)
        elif changed & KIND_SETTINGS:
            self._restored = None
            pipeline.reclassify()

    def update(self, changes: Sequence[Change] = ()) -> None:
        """Catch up with the world. It knows what has changed, so `changes` may be left out."""
        while self.behind:
            self.step()

    def step(self) -> bool:
        """Do a bounded part of an update, beginning one if none is under way, and return whether it has more."""
        if self._steps is None:
            self._steps = self._begin_update()
        try:
            next(self._steps)
        except StopIteration:
            self._steps = None
            self._under_way = ()
        return self._steps is not None

    def _begin_update(self) -> Steps[None]:
        """Take the world's unread changes, and return the steps that bring the pipeline up to date with them."""
        self._under_way = self._cursor.net_changes()
        self._cursor = self.world.cursor
        self._shortcuts = 0
        if self.pipeline.world is not self.world:
            self.pipeline.world.repeat(self._under_way)
        return self.pipeline.update(self._under_way)

    def snapshot(self) -> LedgesByBody:
        """Return the ledges as they are now, for `restore`. The result shares nearly everything with the index."""
        return dict(self._by_body())

    def restore(self, ledges: LedgesByBody) -> None:
        """Say that the world is again as it was for a snapshot. Until it changes, ledges need no update."""
        self._restored = _Restored(self.world.revision, ledges)

    def _restored_ledges(self) -> LedgesByBody | None:
        """Return the ledges that `restore` was given, unless the world has changed since."""
        if self._restored is not None and self._restored.world_revision == self.world.revision:
            return self._restored.ledges
        return None

    def _current(self) -> Pipeline:
        """Catch up with the world, and return the pipeline."""
        self.update()
        return self.pipeline

    def _by_body(self) -> LedgesByBody:
        """Return the ledges of the world as it is now, catching up only if they were not restored."""
        restored = self._restored_ledges()
        return self._current().ledges if restored is None else restored


def _flattened(by_part: Mapping[int, list[Ledge]]) -> list[Ledge]:
    return [ledge for part in sorted(by_part) for ledge in by_part[part]]


def _touching(ledges: list[Ledge], box: Bounds) -> list[Ledge]:
    return [ledge for ledge in ledges if touching(box, ledge.bounds)]
