"""A world's ledges, kept current as the world changes."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import numpy as np

from sandbox.edges.chains import Chain, link
from sandbox.edges.initial import edges_near, initial_edges
from sandbox.edges.kinds import KIND_SETTINGS
from sandbox.edges.model import Clipped, EdgeKey, Ledge, PieceKey, Rule
from sandbox.edges.pipeline import LedgesByBody, Pipeline, in_order
from sandbox.edges.pipeline import Progress as Progress
from sandbox.geometry.arrays import Floats, boxes_touch
from sandbox.geometry.vec import Bounds, grown, touching
from sandbox.pausable import Pausable
from sandbox.physics.body import Body
from sandbox.physics.world import Change, World
from sandbox.settings import Settings


class EdgeIndex:
    """The ledges of a world. It catches up with the world's changes in `update`, or else when it is next asked."""

    def __init__(
        self, world: World, settings: Settings, rule: Rule = "solid", progress: Progress | None = None
    ) -> None:
        self.world = world
        self.alone: dict[int, tuple[object, list[Ledge]]] = {}  # each mover's own ledges, and what they depend on
        self.clipped_bodies: Mapping[int, Body] = world.bodies  # as they were for the latest whole update
        self.patient = False  # More edits are about to follow, so it is worth some work to put off an update.
        self._pipeline = Pipeline(world, settings, rule)
        self._cursor = world.cursor
        self._job: Pausable | None = None
        self._restored: tuple[int, LedgesByBody] = (-1, {})  # for a revision of the world
        self._listed: dict[int, tuple[object, list[Ledge], Floats]] = {}  # a large mesh's ledges, with their bounds
        self._explained: tuple[object, Clipped | None] = (None, None)
        began = time.perf_counter()
        self._pipeline.rebuild(progress)
        self.seconds = time.perf_counter() - began  # that the latest change took; it bears on no result
        self._spent = 0.0

    @property
    def settings(self) -> Settings:
        return self._pipeline.settings

    @property
    def rule(self) -> Rule:
        return self._pipeline.rule

    @property
    def revision(self) -> int:
        return self._pipeline.revision

    @property
    def behind(self) -> bool:
        """Whether the world has changed since the index last caught up."""
        return self._cursor.next is not None or self._job is not None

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
            rows = self.world.store.rows.get(key[0])
            slots = np.array(rows.pieces[key[1] : key[1] + 1] if rows else (), np.int64)
            _, sides = initial_edges(self.world.store, slots, self.settings.walkable_y)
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
        by_body, (pieces, meshes) = self._by_body(), self.world.broadphase.entries(box)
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

    def surely_none_in(self, box: Bounds) -> bool:
        """Whether a patient index can tell, without catching up, that no ledge touches a box."""
        if not (self.patient and self.behind) or self._restored[0] == self.world.revision:
            return False
        near = edges_near(self.world, np.array([grown(box, 1e-6)]), self.settings.walkable_y)
        return not any(len(sides) for _, sides in near)

    def chains(self) -> list[Chain]:
        return link(self.ledges())

    # What was last worked out, which is out of date while the index is behind

    def changed_since(self, revision: int) -> list[PieceKey]:
        """The pieces whose ledges have come, gone or changed since the index was at this revision."""
        changed = self._pipeline.changed
        return list(takewhile(lambda key: changed[key] >= revision, reversed(changed)))

    def last_of_piece(self, key: PieceKey) -> Sequence[Ledge]:
        return self._pipeline.ledges.get(key[0], {}).get(key[1], ())

    @property
    def last_count(self) -> int:
        return self._pipeline.count

    @property
    def busy(self) -> bool:
        """Whether an update is half done, so that these cannot be asked."""
        return self._job is not None

    # Changes

    def configure(self, settings: Settings, rule: Rule) -> None:
        """Change the settings or the rule, and redo the stages that depend on what changed."""
        pipeline, began = self._current(), time.perf_counter()
        changed = settings.differences(self.settings).keys()
        whole = rule != self.rule or "max_slope" in changed
        pipeline.settings, pipeline.rule = settings, rule
        if whole or changed & KIND_SETTINGS:
            self.alone.clear()
            self._restored = (-1, {})
            pipeline.rebuild(None) if whole else pipeline.reclassify()
            self.seconds = time.perf_counter() - began

    def update(self, changes: Sequence[Change] = ()) -> None:
        """Catch up with the world. It knows what has changed, so `changes` may be left out."""
        if self._job:
            self.work_until(math.inf)
        if self._cursor.next:
            began = time.perf_counter()
            self._take(self.world)
            self.seconds = time.perf_counter() - began

    def work_until(self, deadline: float) -> None:
        """Go on with an update until `time.perf_counter` passes the deadline.

        It is for the world as that was when it began, so the index may still be behind once it is done.
        """
        if not self._job and self._cursor.next:
            self._job, self._spent = Pausable(lambda pause: self._take(self.world.frozen(pause))), 0.0
        began = time.perf_counter()
        if self._job:
            done = self._job.resume(deadline)
            self._spent += time.perf_counter() - began
            if done:
                self._job, self.seconds = None, self._spent

    def snapshot(self) -> LedgesByBody:
        """The ledges as they are now, for `restore`. It shares nearly everything with the index."""
        return dict(self._by_body())

    def restore(self, ledges: LedgesByBody) -> None:
        """Say that the world is again as it was for a keepsake. Until it changes, ledges need no update."""
        self._restored = self.world.revision, ledges

    def _take(self, world: World) -> None:
        changes, self._cursor = self._cursor.net_changes(), self.world.cursor
        self._pipeline.world = world
        try:
            self._pipeline.take(changes)
        finally:
            self._pipeline.world, self.clipped_bodies = self.world, world.bodies

    def _current(self) -> Pipeline:
        self.update()
        return self._pipeline

    def _by_body(self) -> LedgesByBody:
        return self._restored[1] if self._restored[0] == self.world.revision else self._current().ledges


def _in_a_row(parts: Mapping[int, list[Ledge]]) -> list[Ledge]:
    return [ledge for part in sorted(parts) for ledge in parts[part]]
