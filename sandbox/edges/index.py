"""A world's ledges, kept current as the world changes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sandbox.edges.chains import Chain, link
from sandbox.edges.initial import edges_near, initial_edges
from sandbox.edges.kinds import KIND_SETTINGS
from sandbox.edges.local import ledges_of
from sandbox.edges.model import Clipped, EdgeKey, Ledge, PieceKey, Rule
from sandbox.edges.pipeline import LedgesByBody, Pipeline, in_order
from sandbox.edges.pipeline import Progress as Progress
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, boxes_touch, distinct_among
from sandbox.geometry.vec import Bounds, grown, touching
from sandbox.physics.piece import bounds_of_pieces
from sandbox.physics.world import Change, World
from sandbox.settings import Settings

_MOST_SHORTCUTS = 64  # answers that are given without catching up, after which catching up is the cheaper
_LOCAL_COST = 24  # of those, that clipping the edges round one character counts as
_MOST_DISTURBED = 64  # boxes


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
        self._steps: Steps[None] | None = None
        self._shortcuts = 0
        self._under_way: Sequence[Change] = ()
        self._disturbed: tuple[object, list[Bounds]] = (None, [])  # round the changes that are not taken in yet
        self._local: tuple[int, object, list[Ledge] | None] = (-1, None, None)  # the edges last clipped alone
        self._restored: tuple[int, LedgesByBody] = (-1, {})  # for a revision of the world
        self._listed: dict[int, tuple[object, list[Ledge], Floats]] = {}  # a large mesh's ledges, with their bounds
        self._explained: tuple[object, Clipped | None] = (None, None)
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
        """Every initial edge with what became of it, in order of body id."""
        pipeline = self._current()
        return pipeline.explain(pipeline.edges_of(None))

    def borders(self) -> Iterator[Clipped]:
        """The same, without the edges that lie in the middle of a large mesh's walkable ground."""
        pipeline = self._current()
        sides = pipeline.edges_of(None)
        return pipeline.explain(sides[~pipeline.interior[sides]])

    def edges_in(self, box: Bounds) -> list[Clipped]:
        """The initial edges whose bounds touch a box."""
        pipeline = self._current()
        return sorted(pipeline.explain(pipeline.edges_near(np.array([box]))), key=lambda each: each.edge.key)

    def get(self, key: EdgeKey) -> Clipped | None:
        pipeline = self._current()
        if self._explained[0] != (key, self.revision):
            rows = pipeline.world.store.rows.get(key[0])
            slots = np.array(rows.pieces[key[1] : key[1] + 1] if rows else (), np.int64)
            _, sides = initial_edges(pipeline.world.store, slots, self.settings.walkable_y)
            self._explained = (key, self.revision), next(pipeline.explain(sides[key[2] : key[2] + 1]), None)
        return self._explained[1]

    @property
    def initial_count(self) -> int:
        return self._current().count

    def of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        return self._by_body().get(key[0], {}).get(key[1], ())

    def ledges(self) -> list[Ledge]:
        by_body = self._by_body()
        return [ledge for body in sorted(by_body) for ledge in _in_a_row(by_body[body])]

    def candidates(self, box: Bounds) -> list[Ledge]:
        """Ledges that include all whose bounds touch a box, in order."""
        return self._candidates(self._by_body(), box)

    def _candidates(self, by_body: LedgesByBody, box: Bounds) -> list[Ledge]:
        pieces, meshes = self.world.broadphase.entries(box)
        found = [
            ledge for each in pieces if (own := by_body.get(each.key[0])) for ledge in own.get(each.key[1], ())
        ]
        for number in (mesh.body.id for mesh in meshes if mesh.body.id in by_body):
            if number not in self._listed or self._listed[number][0] is not by_body[number]:
                ledges = _in_a_row(by_body[number])
                self._listed[number] = by_body[number], ledges, np.array([e.bounds for e in ledges]).reshape(-1, 6)
            _, ledges, boxes = self._listed[number]
            found += [ledges[at] for at in np.flatnonzero(boxes_touch(boxes, np.array(box))).tolist()]
        return sorted(found, key=in_order)

    def near(self, box: Bounds) -> list[Ledge]:
        """The ledges whose bounds touch a box."""
        return [ledge for ledge in self.candidates(box) if touching(box, ledge.bounds)]

    def known_near(self, box: Bounds) -> list[Ledge] | None:
        """What `near` will give, if an index that is behind can tell that without catching up."""
        if not self.behind or self._restored[0] == self.world.revision or self._shortcuts >= _MOST_SHORTCUTS:
            return None
        self._shortcuts += 1
        if self._disturbed[0] != (stamp := (self.world.revision, self._cursor)):
            changes = [*(self._under_way if self._steps else ()), *self._cursor.net_changes()]
            self._disturbed = (
                stamp,
                [
                    bounds_of_pieces(each)
                    for change in changes
                    for each in (change.old_pieces, change.new_pieces)
                    if each
                ],
            )
        if len(self._disturbed[1]) <= _MOST_DISTURBED and self.pipeline.is_undisturbed(box, self._disturbed[1]):
            return [ledge for ledge in self._candidates(self.pipeline.ledges, box) if touching(box, ledge.bounds)]
        near = edges_near(self.world, np.array([grown(box, 1e-6)]), self.settings.walkable_y)
        sides = distinct_among(each for _, each in near)
        if not len(sides):
            return []
        if self._local[:2] != (self.world.revision, wanted := (self.settings, self.rule, sides.tolist())):
            # While the world keeps changing, catching up would not last.
            self._shortcuts += _LOCAL_COST * (self._local[0] == self.world.revision)
            self._local = self.world.revision, wanted, ledges_of(self.world, sides, self.settings, self.rule)
        found = self._local[2]
        return found and sorted((ledge for ledge in found if touching(box, ledge.bounds)), key=in_order)

    def chains(self) -> list[Chain]:
        return link(self.ledges())

    # Changes

    def configure(self, settings: Settings, rule: Rule) -> None:
        """Change the settings or the rule, and redo the stages that depend on what changed."""
        pipeline, changed = self._current(), settings.differences(self.settings).keys()
        whole = rule != self.rule or "max_slope" in changed
        pipeline.settings, pipeline.rule = settings, rule
        if whole or changed & KIND_SETTINGS:
            self._restored = (-1, {})
            pipeline.rebuild(None) if whole else pipeline.reclassify()

    def update(self, changes: Sequence[Change] = ()) -> None:
        """Catch up with the world. It knows what has changed, so `changes` may be left out."""
        while self.behind:
            self.step()

    def step(self) -> bool:
        """Do a bounded part of an update, and begin one if none is under way. Returns whether it has more."""
        if self._steps is None:
            changes, self._cursor, self._shortcuts = self._cursor.net_changes(), self.world.cursor, 0
            if self.pipeline.world is not self.world:
                self.pipeline.world.repeat(changes)
            self._steps, self._under_way = self.pipeline.update(changes), changes
        if next(self._steps, self) is self:
            self._steps = None
        return self._steps is not None

    def snapshot(self) -> LedgesByBody:
        """The ledges as they are now, for `restore`. It shares nearly everything with the index."""
        return dict(self._by_body())

    def restore(self, ledges: LedgesByBody) -> None:
        """Say that the world is again as it was for a snapshot. Until it changes, ledges need no update."""
        self._restored = self.world.revision, ledges

    def _current(self) -> Pipeline:
        self.update()
        return self.pipeline

    def _by_body(self) -> LedgesByBody:
        return self._restored[1] if self._restored[0] == self.world.revision else self._current().ledges


def _in_a_row(parts: Mapping[int, list[Ledge]]) -> list[Ledge]:
    return [ledge for part in sorted(parts) for ledge in parts[part]]
