"""Everything that the cached picture shows, kept in step with a simulation."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pygame

from sandbox.edges.index import EdgeIndex
from sandbox.edges.live import carried
from sandbox.edges.model import Ledge, PieceKey, Rule
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, extent, segment_boxes
from sandbox.geometry.transform import rotation_matrix
from sandbox.geometry.vec import Bounds, Plane, bounds_of
from sandbox.physics.body import Body
from sandbox.physics.piece import pieces_of
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import Projection
from sandbox.view.edge_lines import (
    CLASSIC_ONLY,
    INITIAL,
    SOLID_ONLY,
    EdgeOptions,
    damage_of,
    disagreement,
    ledge_strokes,
    wireframe,
)
from sandbox.view.grid import draw_grid, spacing
from sandbox.view.live_ledges import ShownLedges
from sandbox.view.raster import MANY_CORNERS, rasterise
from sandbox.view.shading import Pixels, Singles, Tint, shade
from sandbox.view.solids import NO_BODY, PolygonSoup, Solids, soup_of
from sandbox.view.strokes import Stroke, Strokes, draw_strokes, stroke_rows

Dimmer = Callable[[list[Ledge]], list[bool]]  # says which of these ledges to draw faintly

_MANY_CHANGES = 60  # pieces, past which one box round them all is the quicker to work out
_APRON = 4  # pixels drawn round a patch and thrown away, so that lines and outlines carry across its border


@dataclass(frozen=True, slots=True)
class Patch:
    """A drawn part of the canvas. Each array is (H, W)."""

    pixels: Pixels
    depth: Singles
    body: Ints


class _Culler:
    """The canvas bounds of a list of boxes through one lens. While its owner is the same, the list only grows."""

    def __init__(self, projection: Projection) -> None:
        self._projection = projection
        self._owner: object = None
        self._bounds = np.empty((4, 0))

    def within(self, owner: object, boxes: Floats, rect: pygame.Rect, cut: Plane | None) -> Ints:
        if owner is not self._owner:
            self._owner, self._bounds = owner, self._bounds[:, :0]
        if len(fresh := boxes[self._bounds.shape[1] :]):
            self._bounds = np.hstack((self._bounds, self._projection.canvas_boxes(fresh).T.copy()))
        x0, y0, x1, y1 = self._bounds
        found = np.flatnonzero((x0 <= rect.right) & (x1 >= rect.left) & (y0 <= rect.bottom) & (y1 >= rect.top))
        *normal, offset = cut or (0.0,) * 4  # The test also leaves out a box of NaN, which is gone.
        result: Ints = found[boxes[found] @ [pick(each, 0.0) for pick in (max, min) for each in normal] <= offset]
        return result


class Scene:
    """`sync` says where the picture is out of date. When `look` changes, all of it is."""

    def __init__(self, sim: Simulation, options: EdgeOptions) -> None:
        self.sim = sim
        self.options = options
        self.weight = 1.0  # of lines
        self.grid = 0.0  # its step in metres, or 0 if it is not drawn
        self.hidden: frozenset[int] = frozenset()
        self.selected: frozenset[int] = frozenset()
        self._outdated: list[Bounds] = []
        self.solids = Solids(sim.world, sim.setup.scenery)
        self.strokes = Strokes()
        self.shown_ledges = ShownLedges(sim)
        self._tint: Tint | None = None
        self._dimmed: Dimmer | None = None
        self._other: EdgeIndex | None = None  # the ledges by the rule that is not in use, while comparing
        self.counts: Counter[str] = Counter()  # of ledges by kind
        self._counted: dict[PieceKey, list[str]] = {}
        self._cullers: dict[Hashable, _Culler] = {}
        self.clipped_bodies = dict(sim.world.bodies)  # each body as it was when its ledges were drawn
        self._unsynced: set[int] = set()  # the bodies that have changed since
        self._riding: dict[PieceKey, Floats] = {}  # the strokes of their pieces, which are kept out of `strokes`
        self._carried: Floats = np.empty((0, 7))  # those strokes where their bodies are now
        self._posed: dict[int, tuple[object, PolygonSoup]] = {}  # each mover's pieces, and their soup
        self.movers_in_view: set[int] = set()
        self._seen = self._other_seen = 0
        sim.edges.update()
        self._sync_ledges()
        self._outline_ghosts(sim.world.bodies)

    @property
    def look(self) -> Hashable:
        return (
            self.options.pens(),
            self.weight,
            self._tint,
            self.sim.settings.walkable_y,
            self.comparing,
            self.grid,
            self.hidden,
        )

    @property
    def comparing(self) -> bool:
        return self._other is not None

    def compare_rules(self, on: bool) -> None:
        """Show, or stop showing, where the two rules disagree."""
        edges = self.sim.edges
        edges.update()
        self._other = (
            EdgeIndex(World(edges.world.bodies.values(), live=True), edges.settings, self._other_rule())
            if on
            else None
        )
        self._other_seen = self._other.revision if self._other else 0
        self._restroke({*self._counted, *(self._other.pipeline.changed_since(0) if self._other else ())})

    def disagreement(self) -> tuple[float, float]:
        """The metres that only the classic rule keeps, and that only the solid rule does."""
        rows = self.strokes.rows[
            ~np.isnan(self.strokes.boxes[:, 0]) & np.isin(self.strokes.rows[:, 6], (CLASSIC_ONLY, SOLID_ONLY))
        ]
        lengths = np.linalg.norm(rows[:, 3:6] - rows[:, :3], axis=1)
        return float(lengths[rows[:, 6] == CLASSIC_ONLY].sum()), float(lengths[rows[:, 6] == SOLID_ONLY].sum())

    def paint_ground(self, tint: Tint | None, dimmed: Dimmer | None) -> None:
        self._tint, self._dimmed = tint, dimmed
        self.sim.edges.update()
        self._restroke(list(self._counted))

    def hide(self, ids: frozenset[int]) -> None:
        """Leave these bodies out of the picture, with their ledges."""
        if changed := ids ^ self.hidden:
            self.hidden = ids
            self.sim.edges.update()
            self._restroke([key for key in self._counted if key[0] in changed])

    def select(self, ids: frozenset[int]) -> None:
        world, changed, self.selected = self.sim.world, ids ^ self.selected, ids
        if len(changed) > _MANY_CHANGES:
            self._outdated.append(world.bounds())
        else:
            self._outdated += [world.bodies[number].bounds() for number in changed if number in world.bodies]

    def put_strokes(self, groups: Mapping[Hashable, Sequence[Stroke]]) -> None:
        """Add lines that are no part of the level, under keys of their own."""
        changes = self.strokes.put(groups)
        self._outdated += [bounds_of(end for each in changed for end in each[:2]) for changed in changes if changed]

    def take_outdated(self) -> list[Bounds]:
        """Boxes round what should be drawn again when there is time."""
        boxes, self._outdated = self._outdated, []
        return boxes

    def sync(self) -> list[Bounds]:
        """Catch up with the simulation. Returns boxes round all that must be drawn again at once."""
        edges, (boxes, ids) = self.sim.edges, self.solids.sync()
        boxes += [box for changed in self._outline_ghosts(ids) for box in damage_of(changed, self.options.pens())]
        if self._other:
            edges.update()
        self._set_riding(ids)
        if news := not edges.pipeline.updating and (edges.revision != self._seen or not edges.behind):
            boxes.extend(self._sync_ledges())
        if ids or (news and (self._riding or len(self._carried))):
            before, self._carried = self._carried, self._carry()
            # A body that moves is repainted whole, and that covers its ledges.
            if not ids or self.options.normals:
                boxes += [
                    extent(segment_boxes(rows[:, :3], rows[:, 3:6], 0.0))
                    for rows in (before, self._carried)
                    if len(rows)
                ]
        return boxes

    def step(self) -> bool:
        """Clip the ledges round one mover that is in view, and return whether any was due."""
        if self.sim.edges.behind:
            return False
        changed = self.shown_ledges.forget_if_edited()
        mover = self.shown_ledges.most_overdue(self.movers_in_view)
        if mover is not None:
            changed |= self.shown_ledges.clip_round(mover)
        if changed:
            self._outdated += [
                box for each in self._restroke(changed) for box in damage_of(each, self.options.pens())
            ]
        return mover is not None or bool(changed)

    @property
    def lagging(self) -> bool:
        """Whether the ledges that are drawn are out of date."""
        return bool(self._unsynced) or self.sim.edges.behind

    def _set_riding(self, ids: list[int]) -> None:
        if fresh := set(ids) - self._unsynced:
            self._unsynced |= fresh
            keys = [key for key in self._counted if key[0] in fresh and key not in self._riding]
            self._riding |= {key: self.strokes.rows_of([key]) for key in keys}
            self.strokes.put(dict.fromkeys(keys, ()))

    def _carry(self) -> Floats:
        by_body, moved = defaultdict(list), [np.empty((0, 7))]
        for (number, _), rows in self._riding.items():
            by_body[number].append(rows)
        for number, parts in by_body.items():
            was, now, rows = self.clipped_bodies.get(number), self.sim.world.bodies.get(number), np.concatenate(parts)
            if was and now and was.shape == now.shape:
                old, new = (np.array(rotation_matrix(each.transform.rotation)) for each in (was, now))
                ends = (rows[:, :6].reshape(-1, 3) - was.transform.position) @ old @ new.T + now.transform.position
                moved.append(np.column_stack((ends.reshape(-1, 6), rows[:, 6])))
        return np.concatenate(moved)

    def _sync_ledges(self) -> list[Bounds]:
        world, edges, ids = self.sim.world, self.sim.edges, self._unsynced
        touched, self._seen = edges.pipeline.changed_since(self._seen), edges.revision
        if other := self._other:
            other.world.change([world.bodies[n] for n in ids if n in world.bodies], ids - world.bodies.keys())
            other.configure(edges.settings, self._other_rule())
            touched, self._other_seen = touched + other.pipeline.changed_since(self._other_seen), other.revision
        for number in ids:
            self.clipped_bodies.pop(number, None)
        self.clipped_bodies |= {number: body for number in ids if (body := edges.pipeline.world.bodies.get(number))}
        self._unsynced = {number for number in ids if self.clipped_bodies.get(number) is not world.bodies.get(number)}
        touched, self._riding = [*touched, *self._riding], {}
        self.counts["initial"] = edges.pipeline.count
        changes = self._restroke(touched) if touched else []
        if len(changes) > _MANY_CHANGES:
            return [bounds_of(end for changed in changes for stroke in changed for end in stroke[:2])]
        return [box for changed in changes for box in damage_of(changed, self.options.pens())]

    def render(
        self,
        projection: Projection,
        rect: pygame.Rect,
        cut: Plane | None,
        step: int = 1,
        movers: Sequence[int] = (),
    ) -> Steps[Patch]:
        """Draw a part of the canvas, with one pixel for every `step` each way. It shows the scene as it was at the
        first step. Movers are left out, but for those that are named.
        """
        apron = math.ceil(_APRON * self.weight / step) * step
        wider = rect.inflate(2 * apron, 2 * apron)
        picked: list[PolygonSoup] = []
        for number, batch in enumerate(self.solids.batches):
            if len(batch.alive) or not picked:
                parts = self._culler(number, projection).within(batch, batch.soup.bounds, wider, cut)
                picked.append(batch.pick(batch.shown(parts, self.hidden)))
        for pose in map(self.sim.poses.pose, movers):
            if pose.present and not pose.built.ghost:
                if self._posed.get(pose.built.id, (None,))[0] is not pose.pieces:
                    self._posed[pose.built.id] = pose.pieces, soup_of([pose.pieces])
                picked.append(self._posed[pose.built.id][1])
        rows = self.strokes.rows[
            self._culler(-1, projection).within(self.strokes.packing, self.strokes.boxes, wider, cut)
        ]
        rows = np.concatenate((rows, self._carried)) if len(self._carried) else rows
        soup = PolygonSoup.joined(picked)
        if len(soup.corner) > MANY_CORNERS:
            yield
        return (yield from self._draw(soup, rows, projection, rect, cut, step, self.grid))

    def render_mover(
        self, body: Body, projection: Projection, rect: pygame.Rect, cut: Plane | None
    ) -> Steps[Patch]:
        """One body against the sky. A mover is given at a pose, and has its ledges."""
        built = self.sim.world.bodies[body.id].transform
        own = self.shown_ledges.of_movers.get(body.id, ())
        rows = stroke_rows(ledge_strokes([carried(each, built, body.transform) for each in own], ()))
        return self._draw(soup_of([pieces_of(body)]), rows, projection, rect, cut, 1, 0.0)

    def _draw(
        self,
        soup: PolygonSoup,
        rows: Floats,
        projection: Projection,
        rect: pygame.Rect,
        cut: Plane | None,
        step: int,
        grid: float,
    ) -> Steps[Patch]:
        world, walkable_y, hazards = self.sim.world, self.sim.settings.walkable_y, self.sim.world.store.hazards
        apron, width, height = (
            math.ceil(_APRON * self.weight / step),
            -(-rect.width // step),
            -(-rect.height // step),
        )
        size, lens = (width + 2 * apron, height + 2 * apron), replace(projection, zoom=projection.zoom / step)
        origin = np.array((rect.x / step - apron, rect.y / step - apron, 0.0))
        raster = yield from rasterise(soup, lens, origin, size, cut)
        yield
        pixels = yield from shade(
            soup, raster, lens, origin, walkable_y, self._tint, hazards, world.movers, self.selected
        )
        yield
        if grid and (sky := raster.face == 0).any():
            draw_grid(pixels, sky, lens, origin, spacing(grid, projection.zoom, self.weight))
        if (pens := self.options.pens(fine=step == 1))[INITIAL]:
            sides = soup.walkable_sides(walkable_y, hazards)
            rows = np.concatenate((np.column_stack((sides, np.full(len(sides), INITIAL))), rows))
        draw_strokes(
            pixels, raster.depth, rows, pens, lens.matrix(), origin, cut, self.line_weight(projection) / step
        )
        inner = np.s_[apron : apron + height, apron : apron + width]
        bodies = np.concatenate(([NO_BODY], soup.body[raster.faces.part]))
        return Patch(pixels[inner], raster.depth[inner], bodies.take(raster.face[inner]))

    def line_weight(self, projection: Projection) -> float:
        """Lines thin as the level shrinks, or from afar there would be nothing but lines."""
        return self.weight * min(1.0, 0.35 + projection.zoom / self.weight / 45)

    def _culler(self, number: int, projection: Projection) -> _Culler:
        if len(self._cullers) > 24:
            self._cullers.clear()
        key = number, projection
        return self._cullers.get(key) or self._cullers.setdefault(key, _Culler(projection))

    def _other_rule(self) -> Rule:
        return "classic" if self.sim.edges.rule == "solid" else "solid"

    def _restroke(self, keys: Iterable[PieceKey]) -> list[set[Stroke]]:
        edges = self.sim.edges
        groups: dict[Hashable, list[Stroke]] = {}
        found = {key: self.shown_ledges.remains_of(edges.pipeline.of_piece(key)) for key in keys}
        ledges = [ledge for each in found.values() for ledge in each] if self._dimmed else []
        dimmed = set(compress(ledges, self._dimmed(ledges))) if self._dimmed and ledges else set()
        for key, mine in found.items():
            for kind in self._counted.pop(key, ()):
                self.counts[kind] -= 1
            for ledge in mine:
                self.counts[ledge.kind] += 1
            groups[key] = ledge_strokes(mine, dimmed)
            if self._other:
                both = self._other.of_piece(key), edges.pipeline.of_piece(key)
                groups[key] += disagreement(*both) if edges.rule == "solid" else disagreement(*both[::-1])
            if groups[key] or edges.pipeline.of_piece(key):
                self._counted[key] = [ledge.kind for ledge in mine]
            if key[0] in self.hidden:
                groups[key] = []
            if key[0] in self._unsynced:
                self._riding[key] = stroke_rows(groups.pop(key))
        return self.strokes.put(groups)

    def _outline_ghosts(self, ids: Iterable[int]) -> list[set[Stroke]]:
        bodies, pieces = self.sim.world.bodies, self.sim.world.pieces
        return self.strokes.put({n: wireframe(pieces[n]) if n in bodies and bodies[n].ghost else [] for n in ids})
