"""Everything that the cached picture shows, kept in step with a simulation."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pygame

from sandbox.edges.index import EdgeIndex
from sandbox.edges.live import carried
from sandbox.edges.model import Ledge, PieceKey, Rule
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, boxes_touch, extent, segment_boxes
from sandbox.geometry.vec import Bounds, Plane, bounds_of
from sandbox.physics.body import Body, Colour
from sandbox.physics.piece import Piece, pieces_of
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import Projection
from sandbox.view.culling import Culler
from sandbox.view.edge_lines import (
    CLASSIC_ONLY,
    SOLID_ONLY,
    EdgeOptions,
    damage_of,
    disagreement,
    ledge_strokes,
    wireframe,
)
from sandbox.view.live_ledges import ShownLedges
from sandbox.view.painting import POLISH_STEP, Patch, Style, Subject, apron_of, paint
from sandbox.view.raster import MANY_CORNERS
from sandbox.view.riding import carried_rows
from sandbox.view.shading import Highlights, Tint
from sandbox.view.solids import NO_BODY, PolygonSoup, Solids, soup_of
from sandbox.view.strokes import Stroke, Strokes, stroke_rows
from sandbox.view.water import Water

Dimmer = Callable[[list[Ledge]], list[bool]]  # It says which of these ledges to draw faintly.

_MANY_CHANGES = 60  # Past this many pieces, one box round them all is quicker to work out than one for each.


@dataclass(frozen=True, slots=True)
class _PosedMover:
    pieces: Sequence[Piece]
    soup: PolygonSoup


class Scene:
    """The faces and the lines of a level, which it can draw in patches.

    `sync` and `take_outdated` say where a picture of it is out of date. When `look` changes, all of it is.
    """

    def __init__(self, sim: Simulation, options: EdgeOptions) -> None:
        self.sim = sim
        self.options = options
        self.weight = 1.0  # The widths of lines are multiplied by this.
        self.grid = 0.0  # This is the grid's step in metres, or 0 if it is not drawn.
        self.is_dimmed = False  # All is faint, so that a route which is drawn over it stands out.
        self.hidden: frozenset[int] = frozenset()
        self.selected: frozenset[int] = frozenset()
        self.movers_in_view: set[int] = set()
        self.solids = Solids(sim.world, sim.setup.scenery)
        self.strokes = Strokes()
        self.shown_ledges = ShownLedges(sim)
        self.counts: Counter[str] = Counter()  # There are this many ledges of each kind.
        # Each body is as it was when the ledges in the picture were clipped.
        self.clipped_bodies = dict(sim.world.bodies)
        self._kinds: dict[PieceKey, list[str]] = {}  # Each piece that has ledges adds these to `counts`.
        self._outdated: list[Bounds] = []
        self._synced_early: list[Bounds] = []
        self._tint: Tint | None = None
        self._dimmed: Dimmer | None = None
        self._revision = 0  # The strokes are those of the index at this revision.
        self._other: EdgeIndex | None = None  # While comparing, it has the ledges by the rule that is not in use.
        self._other_revision = 0
        self._unclipped: set[int] = set()  # These bodies differ from those in `clipped_bodies`.
        # The strokes of their pieces are kept here, and not in `strokes`.
        self._riding: dict[PieceKey, Floats] = {}
        self._carried: Floats = np.empty((0, 7))  # These are the same strokes, where their bodies are now.
        self._posed: dict[int, _PosedMover] = {}
        self._batch_cullers = [Culler() for _ in self.solids.batches]
        self._stroke_culler = Culler()
        self._water = Water(sim)
        self._water_culler = Culler()
        self._colours: dict[int, Colour] = {}
        self._note_colours(sim.world.bodies)
        sim.edges.update()
        self._sync_ledges()
        self._outline_ghosts(sim.world.bodies)

    @property
    def look(self) -> Hashable:
        """A value that changes whenever the whole picture does."""
        walkable_y = self.sim.settings.walkable_y
        lines = (self.options.pens(), self.weight, self.comparing, self.grid)
        return lines, self._tint, walkable_y, self.hidden, self.is_dimmed

    @property
    def comparing(self) -> bool:
        """Whether it shows where the two rules disagree."""
        return self._other is not None

    @property
    def lagging(self) -> bool:
        """Whether the ledges that are drawn are out of date."""
        return bool(self._unclipped) or self.sim.edges.behind

    # What is shown

    def compare_rules(self, on: bool) -> None:
        """Show, or stop showing, where the two rules disagree."""
        edges = self.sim.edges
        edges.update()
        pieces = set(self._kinds)
        self._other = None
        if on:
            self._other = EdgeIndex(
                World(edges.world.bodies.values(), live=True), edges.settings, self._other_rule()
            )
            self._other_revision = self._other.revision
            pieces.update(self._other.pipeline.changed_since(0))
        self._restroke(pieces)

    def disagreement(self) -> tuple[float, float]:
        """Return the metres that only the classic rule keeps, and those that only the solid rule does."""
        return self.strokes.length_of(CLASSIC_ONLY), self.strokes.length_of(SOLID_ONLY)

    def paint_ground(self, tint: Tint | None, dimmed: Dimmer | None) -> None:
        """Colour the ground and dim some ledges, or with None stop doing so."""
        self._tint = tint
        self._dimmed = dimmed
        self.sim.edges.update()
        self._restroke(list(self._kinds))

    def hide(self, ids: frozenset[int]) -> None:
        """Leave these bodies out of the picture, with their ledges."""
        changed = ids ^ self.hidden
        if changed:
            self.hidden = ids
            self.sim.edges.update()
            self._restroke([(body, part) for body, part in self._kinds if body in changed])

    def select(self, ids: frozenset[int]) -> None:
        """Draw these bodies in the colour of the selection."""
        world = self.sim.world
        changed = ids ^ self.selected
        self.selected = ids
        if len(changed) > _MANY_CHANGES:
            self._outdated.append(world.bounds())
        else:
            self._outdated += [world.bodies[number].bounds() for number in changed if number in world.bodies]

    def put_strokes(self, groups: Mapping[Hashable, Sequence[Stroke]]) -> None:
        """Add lines that are no part of the level, under keys of their own."""
        self._outdated += [_bounds_of_strokes(changed) for changed in self.strokes.put(groups) if changed]

    # Keeping up with the simulation

    def take_outdated(self) -> list[Bounds]:
        """Return boxes round what should be drawn again when there is time, and forget them."""
        boxes = self._outdated
        self._outdated = []
        return boxes

    def sync(self) -> list[Bounds]:
        """Catch up with edits, and return boxes round all that must be drawn again at once.

        While the index is behind, the ledges are drawn as they were last clipped. Those of a body that has moved
        ride along with it.
        """
        edges = self.sim.edges
        boxes, edited = self.solids.sync()
        self._note_colours(edited)
        boxes += self._water.sync(edited)
        boxes += self._synced_early
        self._synced_early = []
        boxes += self._damage_of(self._outline_ghosts(edited))
        if self._other:
            edges.update()
        self._start_riding(edited)
        has_new_ledges = not edges.pipeline.updating and (edges.revision != self._revision or not edges.behind)
        if has_new_ledges:
            boxes += self._sync_ledges()
        if edited or (has_new_ledges and (self._riding or len(self._carried))):
            before = self._carried
            self._carried = carried_rows(self._riding, self.clipped_bodies, self.sim.world.bodies)
            # A body that moves is repainted whole, and that covers its ledges, though not their normals.
            if not edited or self.options.normals:
                boxes += [_bounds_of_rows(rows) for rows in (before, self._carried) if len(rows)]
        return boxes

    def sync_early(self) -> None:
        """Catch up with edits now, and leave their boxes for the next `sync` to return."""
        self._synced_early = self.sync()

    def step(self) -> bool:
        """Clip the ledges round one mover that is in view, and return whether any was due."""
        if self.sim.edges.behind:
            return False
        changed = self.shown_ledges.forget_if_edited()
        mover = self.shown_ledges.most_overdue(self.movers_in_view)
        if mover is not None:
            changed |= self.shown_ledges.clip_round(mover)
        if changed:
            self._outdated += self._damage_of(self._restroke(changed))
        return mover is not None or bool(changed)

    def _start_riding(self, edited: list[int]) -> None:
        newcomers = set(edited) - self._unclipped
        if newcomers:
            self._unclipped |= newcomers
            pieces = [key for key in self._kinds if key[0] in newcomers and key not in self._riding]
            self._riding |= {key: self.strokes.rows_of(key) for key in pieces}
            self.strokes.put(dict.fromkeys(pieces, ()))

    def _sync_ledges(self) -> list[Bounds]:
        """Take the ledges of the index, which is between two updates. Return boxes round what looks different."""
        pipeline = self.sim.edges.pipeline
        pieces = [*pipeline.changed_since(self._revision), *self._sync_other_rule(), *self._riding]
        self._revision = pipeline.revision
        self._riding = {}
        for number in self._unclipped:
            self.clipped_bodies.pop(number, None)
            if number in pipeline.world.bodies:
                self.clipped_bodies[number] = pipeline.world.bodies[number]
        bodies = self.sim.world.bodies
        self._unclipped = {
            number for number in self._unclipped if self.clipped_bodies.get(number) is not bodies.get(number)
        }
        self.counts["initial"] = pipeline.count
        changes = self._restroke(pieces) if pieces else []
        if len(changes) > _MANY_CHANGES:
            return [_bounds_of_strokes(stroke for changed in changes for stroke in changed)]
        return self._damage_of(changes)

    def _sync_other_rule(self) -> list[PieceKey]:
        """Make the same edits under the rule that is compared, and return the pieces whose ledges changed there."""
        other = self._other
        if not other:
            return []
        bodies = self.sim.world.bodies
        other.world.change(
            [bodies[number] for number in self._unclipped if number in bodies], self._unclipped - bodies.keys()
        )
        other.configure(self.sim.edges.settings, self._other_rule())
        pieces = other.pipeline.changed_since(self._other_revision)
        self._other_revision = other.revision
        return pieces

    def _other_rule(self) -> Rule:
        return "classic" if self.sim.edges.rule == "solid" else "solid"

    def _restroke(self, pieces: Iterable[PieceKey]) -> list[set[Stroke]]:
        """Make these pieces' strokes again. Return those that came or went, for each piece that has any."""
        pipeline = self.sim.edges.pipeline
        by_piece = {key: self.shown_ledges.remains_of(pipeline.of_piece(key)) for key in pieces}
        dimmed = self._dimmed_among([ledge for ledges in by_piece.values() for ledge in ledges])
        groups: dict[Hashable, list[Stroke]] = {}
        for key, ledges in by_piece.items():
            body, _ = key
            strokes = ledge_strokes(ledges, dimmed) + self._disagreement_on(key)
            self.counts.subtract(self._kinds.pop(key, ()))
            if strokes or pipeline.of_piece(key):
                self._kinds[key] = [ledge.kind for ledge in ledges]
                self.counts.update(self._kinds[key])
            if body in self.hidden:
                strokes = []
            if body in self._unclipped:
                self._riding[key] = stroke_rows(strokes)
            else:
                groups[key] = strokes
        return self.strokes.put(groups)

    def _dimmed_among(self, ledges: list[Ledge]) -> set[Ledge]:
        if not (self._dimmed and ledges):
            return set()
        return set(compress(ledges, self._dimmed(ledges)))

    def _disagreement_on(self, key: PieceKey) -> list[Stroke]:
        if not self._other:
            return []
        in_use = self.sim.edges.pipeline.of_piece(key)
        other = self._other.of_piece(key)
        if self.sim.edges.rule == "solid":
            return disagreement(classic=other, solid=in_use)
        return disagreement(classic=in_use, solid=other)

    def _outline_ghosts(self, ids: Iterable[int]) -> list[set[Stroke]]:
        """Give a wireframe to those of these bodies that are ghosts, and take it from the rest."""
        world = self.sim.world
        groups: dict[Hashable, list[Stroke]] = {}
        for number in ids:
            is_ghost = number in world.bodies and world.bodies[number].ghost
            groups[number] = wireframe(world.pieces[number]) if is_ghost else []
        return self.strokes.put(groups)

    def _damage_of(self, changes: list[set[Stroke]]) -> list[Bounds]:
        return [box for changed in changes for box in damage_of(changed, self.options.pens())]

    # Drawing

    def render(
        self,
        projection: Projection,
        rect: pygame.Rect,
        cut: Plane | None,
        step: float = 1,
        movers: Sequence[int] = (),
    ) -> Steps[Patch]:
        """Draw a part of the canvas, with one pixel for every `step` each way.

        It shows the scene as it was at the first step. Movers are left out, but for those that are named.
        Only a polished picture has shadows.
        """
        style = self._style()
        apron = math.ceil(apron_of(style, step) * step)
        wider = rect.inflate(2 * apron, 2 * apron)
        soups: list[PolygonSoup] = []
        for batch, culler in zip(self.solids.batches, self._batch_cullers):
            if len(batch.alive) or not soups:
                parts = culler.within(batch, batch.soup.bounds, projection, wider, cut)
                soups.append(batch.pick(batch.shown(parts, self.hidden)))
        soup = PolygonSoup.joined([*soups, *self._soups_of_movers(movers)])
        in_view = self._stroke_culler.within(self.strokes.packing, self.strokes.boxes, projection, wider, cut)
        rows = np.concatenate((self.strokes.rows[in_view], self._carried))
        subject = Subject(soup, rows, self._water_in(projection, wider, cut), grid=self.grid)
        if step == POLISH_STEP:
            subject = replace(subject, casters=self._casters_in)
        if len(soup.corner) > MANY_CORNERS:
            yield
        return (yield from paint(subject, style, projection, rect, cut, step))

    def _water_in(self, projection: Projection, rect: pygame.Rect, cut: Plane | None) -> PolygonSoup | None:
        batch = self._water.batch
        if not len(batch.alive):
            return None
        parts = self._water_culler.within(batch, batch.soup.bounds, projection, rect, cut)
        return batch.pick(batch.shown(parts, self.hidden)) if len(parts) else None

    def render_mover(
        self, body: Body, projection: Projection, rect: pygame.Rect, cut: Plane | None
    ) -> Steps[Patch]:
        """Draw one mover against the sky, with its ledges. It is given at the pose in which it is wanted."""
        built = self.sim.world.bodies[body.id].transform
        ledges = [carried(ledge, built, body.transform) for ledge in self.shown_ledges.of_movers.get(body.id, ())]
        rows = stroke_rows(ledge_strokes(ledges, ()))
        return paint(Subject(soup_of([pieces_of(body)]), rows), self._style(), projection, rect, cut, step=1)

    def _soups_of_movers(self, movers: Sequence[int]) -> list[PolygonSoup]:
        soups = []
        for number in movers:
            pose = self.sim.poses.pose(number)
            if pose.present and not pose.built.ghost:
                if number not in self._posed or self._posed[number].pieces is not pose.pieces:
                    self._posed[number] = _PosedMover(pose.pieces, soup_of([pose.pieces]))
                soups.append(self._posed[number].soup)
        return soups

    def _casters_in(self, box: Bounds) -> PolygonSoup:
        """Return the faces in a box that cast shadows. Scenery casts none, and the selection's is drawn apart."""
        soups = []
        for batch in self.solids.batches:
            parts = batch.shown(np.flatnonzero(boxes_touch(batch.soup.bounds, np.array(box))), self.hidden)
            parts = parts[batch.soup.body[parts] != NO_BODY]
            if self.selected:
                parts = parts[~np.isin(batch.soup.body[parts], list(self.selected))]
            soups.append(batch.pick(parts))
        return PolygonSoup.joined(soups)

    def _note_colours(self, ids: Iterable[int]) -> None:
        for number in ids:
            body = self.sim.world.bodies.get(number)
            self._colours.pop(number, None)
            if body and body.colour:
                self._colours[number] = body.colour

    def _style(self) -> Style:
        world = self.sim.world
        highlights = Highlights(world.store.hazards, world.movers, self.selected, self._tint, self._colours)
        return Style(self.options, highlights, self.sim.settings.walkable_y, self.weight, self.is_dimmed)


def _bounds_of_strokes(strokes: Iterable[Stroke]) -> Bounds:
    return bounds_of(end for a, b, _ in strokes for end in (a, b))


def _bounds_of_rows(rows: Floats) -> Bounds:
    return extent(segment_boxes(rows[:, :3], rows[:, 3:6], 0.0))
