"""One pane's picture of the scene, kept as tiles of the canvas and redrawn only where it must be."""

import math
import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame

from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import Ints, Mask
from sandbox.geometry.vec import Bounds, Plane
from sandbox.view.camera import Camera, Projection
from sandbox.view.raster import FAR
from sandbox.view.scene import Patch, Scene
from sandbox.view.shading import Pixels, Singles
from sandbox.view.solids import NO_BODY
from sandbox.view.surfaces import opaque_surface

TILE = 128  # pixels
_CATCH_UP_TIME = 0.004  # seconds of a frame for tiles, while most of the picture is coarse
_MOST_OUTDATED, _LARGEST_OUTDATED = (
    32,
    3 * TILE * TILE,
)  # Past this many rectangles, or pixels, whole tiles go stale.
_MOST_REDRAWN = 14 * TILE * TILE  # pixels that an edit may have redrawn at once, at an interface scale of 1
_MOST_WHILE_DEFERRING = 5 * TILE * TILE  # and that may be redrawn sharply during a drag, at any scale
_PATCH_COST = 20_000  # pixels that take as long to draw as setting out on a patch does
_MOST_BOXES = 500  # of damage, past which it is quicker to start again
_COARSE_PIXELS = 60_000  # at most, in the coarse picture that stands in for tiles that are not drawn yet
_ROUGH_TIME, _ROUGHEST = 0.0045, 20_000  # In a gesture, one that takes more seconds has fewer pixels, down to this.
_COARSEST_EDIT = 3  # pixels each way that one stands for, in a coarse picture that no frame waits for

_Cell = tuple[int, int]


def _surface(pixels: Pixels) -> pygame.Surface:
    surface = opaque_surface((pixels.shape[1], pixels.shape[0]))
    pygame.surfarray.blit_array(surface, pixels.T)
    return surface


def _enlarged(pixels: Pixels, step: int) -> pygame.Surface:
    """In a third of the time that pygame's own scaling takes."""
    height, width = pixels.shape
    surface = opaque_surface((width * step, height * step))
    rows, wide = pygame.surfarray.pixels2d(surface).T, pixels.repeat(step, axis=1)
    for offset in range(step):
        rows[offset::step] = wide
    return surface


@dataclass
class _Tile:
    surface: pygame.Surface = field(default_factory=lambda: opaque_surface((TILE, TILE)))
    depth: Singles = field(default_factory=lambda: np.empty((TILE, TILE), np.float32))
    body: Ints = field(default_factory=lambda: np.empty((TILE, TILE), np.int64))
    painting: object = None  # something new each time that it is painted on
    stale: bool = False  # still shown, until there is time to draw it again


@dataclass(eq=False)
class _CoarsePicture:
    made_for: Hashable
    edits: int
    window: pygame.Rect
    step: int
    patch: Patch
    surface: pygame.Surface


@dataclass(frozen=True, slots=True)
class _Job:
    rect: pygame.Rect
    steps: Steps[None]
    follows_edits: bool = False  # Later edits do not stop it, or a drag would never be shown.


@dataclass(eq=False)
class Overlay:
    """A body that was drawn over the tiles in this frame."""

    rect: pygame.Rect
    depth: Singles
    seen: Mask
    body: int


def _timed(steps: Steps[Patch]) -> Steps[tuple[Patch, float]]:
    """Also returns the seconds that the steps themselves took."""
    took = 0.0
    while True:
        began = time.perf_counter()
        try:
            next(steps)
        except StopIteration as end:
            return end.value, took + time.perf_counter() - began
        took += time.perf_counter() - began
        yield


def _cells(rect: pygame.Rect) -> list[_Cell]:
    columns = range(rect.left // TILE, (rect.right - 1) // TILE + 1)
    return [(x, y) for y in range(rect.top // TILE, (rect.bottom - 1) // TILE + 1) for x in columns]


def _rect(cell: _Cell) -> pygame.Rect:
    return pygame.Rect(cell[0] * TILE, cell[1] * TILE, TILE, TILE)


def _merged(rects: list[pygame.Rect]) -> list[pygame.Rect]:
    found: list[pygame.Rect] = []
    for rect in rects:
        while (touched := rect.collidelist(found)) >= 0:
            rect = rect.union(found.pop(touched))
        found.append(rect)
    return found


def _slices(rect: pygame.Rect, within: pygame.Rect) -> tuple[slice, slice]:
    return slice(rect.top - within.top, rect.bottom - within.top), slice(
        rect.left - within.left, rect.right - within.left
    )


class Picture:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.settled = False  # nothing is left to draw until something changes
        self.turning = False  # the camera has turned or zoomed since the frame before
        self._projection: Projection | None = None
        self._window = pygame.Rect(0, 0, 0, 0)
        self._job: _Job | None = None
        self._outdated: list[pygame.Rect] = []  # to be drawn again when there is time
        self._edited: list[pygame.Rect] = []  # the same, but first. A drag has changed them.
        self._panning = False
        self._cut: Plane | None = None
        self._look: Hashable = None
        self._tiles: dict[_Cell, _Tile] = {}
        self._coarse: _CoarsePicture | None = None
        self._coarse_pixels = _COARSE_PIXELS
        self._damage: list[Bounds] = []
        self._edits = 0
        self._urgent = False
        self._overlays: list[Overlay] = []
        self._overlaid: list[pygame.Rect] = []

    def lay(self, overlay: Overlay) -> None:
        self._overlays.append(overlay)
        self._overlaid.append(overlay.rect)

    def damage(self, boxes: list[Bounds], urgent: bool = False) -> None:
        """Note the places in which the scene has changed. If that is `urgent`, not even a drag defers it."""
        self._urgent |= urgent
        self._damage += boxes
        self._edits += bool(boxes)
        if len(self._damage) > _MOST_BOXES:
            self._damage.clear()
            self._tiles, self._job = {}, None

    def refresh(self, boxes: list[Bounds]) -> None:
        """The same for a change that can wait, since the old picture will do meanwhile."""
        if not (boxes and self._projection):
            return
        rects = self._rects_round(boxes)
        if len(rects) + len(self._outdated) <= _MOST_OUTDATED:
            rects = _merged([*self._outdated, *rects])
            self._outdated = [each for each in rects if each.width * each.height <= _LARGEST_OUTDATED]
            rects = [each for each in rects if each not in self._outdated]
        self._give_up(rects)
        for cell, tile in self._tiles.items() if rects else ():
            tile.stale = tile.stale or _rect(cell).collidelist(rects) >= 0

    def draw(
        self,
        screen: pygame.Surface,
        camera: Camera,
        cut: Plane | None,
        seconds: float,
        defer_updates: bool = False,
        movers: Sequence[int] = (),
    ) -> None:
        """It spends this long on tiles that are due, and leaves the rest to `step`.

        With `defer_updates`, an edit is expected in every frame. So the picture may follow a little later, and
        coarsely. While the camera turns or zooms, the `movers` are part of the picture.
        """
        window, began, finishing = camera.window(), time.perf_counter(), seconds == math.inf
        self._window, self._panning, self._overlays, self._overlaid = window, window != self._window, [], []
        self.turning = camera.projection != self._projection and not finishing
        self._coarse_pixels = self._coarse_pixels if defer_updates or self.turning else _COARSE_PIXELS
        if camera.projection != self._projection:
            self._projection, self._tiles, self._outdated, self._edited = camera.projection, {}, [], []
            self._job = None
        if (cut, look := self.scene.look) != (self._cut, self._look):
            self._cut, self._look, self._outdated, self._job = cut, look, [], None
            for tile in self._tiles.values():
                tile.stale = True
        edited, deferring, visible = bool(self._damage), defer_updates and not self._urgent, _cells(window)
        if deferring:
            self._defer(visible)
        else:
            self._repair(visible, defer_updates)
        self._urgent = False
        if finishing:
            self._finish(window)
        elif not edited:
            coarse = not defer_updates and 2 * sum(cell in self._tiles for cell in visible) < len(visible)
            deadline = began + (_CATCH_UP_TIME if coarse else seconds)
            while time.perf_counter() < deadline and not self._is_settled(visible) and self.step():
                pass
        self.settled = self._is_settled(visible)
        dx, dy = camera.shift()
        if self._coarse and self._coarse.edits != self._edits and not deferring:
            self._coarse = None
        if holes := self._holes(visible):
            rough = self._coarse
            if not (rough and self._serves(rough, holes)):
                panning = not (edited or self.turning) or (deferring and self._panning and not self.turning)
                part = window.inflate(2 * TILE, 2 * TILE) if panning else holes
                rough = self._coarse = finish(self._coarse_picture(part, movers if self.turning else ()))
            screen.blit(rough.surface, holes.move(dx, dy), holes.move(-rough.window.x, -rough.window.y))
        drawn = [
            (self._tiles[x, y].surface, (x * TILE + dx, y * TILE + dy)) for x, y in visible if (x, y) in self._tiles
        ]
        screen.blits(drawn, False)

    def step(self) -> bool:
        """Returns whether anything was due."""
        if self.turning or not (job := self._job or self._next_job()):
            return False
        self._job = None if next(job.steps, job) is job else job
        return True

    def at(self, x: int, y: int) -> tuple[float, int]:
        """The depth and the body id of one pixel of the canvas, as last drawn."""
        for over in reversed(self._overlays):
            if over.rect.collidepoint(x, y) and over.seen[y - over.rect.y, x - over.rect.x]:
                return float(over.depth[y - over.rect.y, x - over.rect.x]), over.body
        if tile := self._tiles.get((x // TILE, y // TILE)):
            return float(tile.depth[y % TILE, x % TILE]), int(tile.body[y % TILE, x % TILE])
        if not (rough := self._coarse):
            return FAR, NO_BODY
        left, top, width, height = rough.window
        own = min(max(y - top, 0), height - 1) // rough.step, min(max(x - left, 0), width - 1) // rough.step
        return float(rough.patch.depth[own]), int(rough.patch.body[own])

    def depth_in(self, rect: pygame.Rect) -> Singles:
        """The depth (H, W) of each pixel in a part of the canvas, as last drawn."""
        under = list(self._under(rect))
        if len(under) == len(_cells(rect)):
            depth = np.empty(rect.size[::-1], np.float32)
        elif rough := self._coarse:
            (left, top), step = rough.window.topleft, rough.step
            rows = rough.patch.depth.take((np.arange(rect.top, rect.bottom) - top) // step, axis=0, mode="clip")
            depth = rows.take((np.arange(rect.left, rect.right) - left) // step, axis=1, mode="clip")
        else:
            depth = np.full(rect.size[::-1], FAR, np.float32)
        for tile, part, own in under:
            depth[_slices(part, rect)] = tile.depth[own]
        for over, shared, own in self._over(rect):
            np.copyto(depth[shared], over.depth[own], where=over.seen[own])
        return depth

    def stamp(self, rect: pygame.Rect) -> object:
        """It changes whenever `depth_in` may have."""
        tiles = [tile.painting if (tile := self._tiles.get(cell)) else self._coarse for cell in _cells(rect)]
        return tiles, [self._overlays[number] for number in rect.collidelistall(self._overlaid)]

    def _over(self, rect: pygame.Rect) -> Iterator[tuple[Overlay, tuple[slice, slice], tuple[slice, slice]]]:
        for over in (self._overlays[number] for number in rect.collidelistall(self._overlaid)):
            shared = rect.clip(over.rect)
            yield over, _slices(shared, rect), _slices(shared, over.rect)

    def _is_settled(self, visible: list[_Cell]) -> bool:
        busy = self._outdated or self._edited or (self._job and self._job.rect.colliderect(self._window))
        return not (busy or any(map(self._due, visible)))

    def _holes(self, visible: list[_Cell]) -> pygame.Rect | None:
        """The part of the window in which tiles are missing."""
        holes = [_rect(cell) for cell in visible if cell not in self._tiles]
        return holes[0].unionall(holes).clip(self._window) if holes else None

    def _serves(self, rough: _CoarsePicture, holes: pygame.Rect) -> bool:
        return rough.made_for == (self._projection, self._cut, self._look) and rough.window.contains(holes)

    def _due(self, cell: _Cell) -> bool:
        return cell not in self._tiles or self._tiles[cell].stale

    def _under(self, rect: pygame.Rect) -> Iterator[tuple[_Tile, pygame.Rect, tuple[slice, slice]]]:
        for cell in _cells(rect):
            if tile := self._tiles.get(cell):
                shared = rect.clip(_rect(cell))
                yield tile, shared, _slices(shared, _rect(cell))

    def _paint(self, rect: pygame.Rect, cells: Sequence[_Cell] = ()) -> Steps[None]:
        """Into the tiles that there are, and into new ones for these `cells`."""
        assert self._projection
        patch = yield from self.scene.render(self._projection, rect, self._cut)
        self._tiles.update({cell: _Tile() for cell in cells if cell not in self._tiles})
        surface = _surface(patch.pixels)
        for tile, shared, own in self._under(rect):
            tile.painting = object()
            tile.surface.blit(surface, (own[1].start, own[0].start), shared.move(-rect.x, -rect.y))
            tile.depth[own], tile.body[own] = patch.depth[_slices(shared, rect)], patch.body[_slices(shared, rect)]

    def _finish(self, window: pygame.Rect) -> None:
        self._give_up([window])
        while self._outdated:
            finish(self._paint(self._outdated.pop()))
        for row in range(0, window.height + TILE, 2 * TILE):
            if cells := list(
                filter(self._due, _cells(pygame.Rect(window.x, window.y + row, window.width, TILE + 1)))
            ):
                self._tiles.update({cell: _Tile() for cell in cells})
                finish(self._paint(_rect(cells[0]).unionall([_rect(cell) for cell in cells])))

    def _next_job(self) -> _Job | None:
        """What is due, from the middle outward. With nothing due, it is a tile that a pan may soon need."""
        window, visible = self._window, _cells(self._window)

        def outward(cell: _Cell) -> tuple[bool, bool, float]:
            away = abs((cell[0] + 0.5) * TILE - window.centerx) + abs((cell[1] + 0.5) * TILE - window.centery)
            return cell not in visible, cell in self._tiles, away

        if not self._projection:
            return None
        holes, rough = self._holes(visible), self._coarse
        if self._edited or (holes and rough and rough.edits != self._edits):
            return self._edit_job(holes)
        if self._outdated:
            return _Job(rect := self._outdated.pop(0), self._paint(rect))
        if not (due := list(filter(self._due, _cells(window.inflate(TILE, TILE))))):
            return None
        if len(self._tiles) > 3 * len(visible) + 32:
            near = window.inflate(3 * TILE, 3 * TILE)
            self._tiles = {cell: tile for cell, tile in self._tiles.items() if near.colliderect(_rect(cell))}
        if tile := self._tiles.get(cell := min(due, key=outward)):
            tile.stale = False
        return _Job(_rect(cell), self._paint(_rect(cell), [cell]))

    def _edit_job(self, holes: pygame.Rect | None) -> _Job:
        """It shows all that a drag has changed so far: sharply if that is little, and otherwise coarsely."""
        rects, self._edited = self._edited, []
        whole = rects[0].unionall(rects) if rects else pygame.Rect(self._window.topleft, (0, 0))
        cells, edits = [cell for rect in rects for cell in _cells(rect)], self._edits

        def sharply() -> Steps[None]:
            yield from self._paint(whole)
            if self._coarse:  # It is out of date only where tiles cover it.
                self._coarse.edits = edits

        small = whole.width * whole.height + _PATCH_COST <= _MOST_WHILE_DEFERRING
        if rects and small and all(cell in self._tiles for cell in cells):
            return _Job(whole, sharply(), True)
        parts = [*map(_rect, cells), *([holes] if holes else [])]
        part = self._window.inflate(TILE, TILE) if self._panning else parts[0].unionall(parts).clip(self._window)

        def coarsely() -> Steps[None]:
            self._coarse = yield from self._coarse_picture(part or self._window, (), _COARSEST_EDIT)
            for cell in cells:
                self._tiles.pop(cell, None)

        return _Job(whole, coarsely(), True)

    def _give_up(self, rects: list[pygame.Rect]) -> None:
        """A job that shows the scene as it was must not be stored over one of these."""
        if self._job and not self._job.follows_edits and self._job.rect.collidelist(rects) >= 0:
            for tile, _, _ in self._under(self._job.rect):
                tile.stale = True
            self._job = None

    def _rects_round(self, boxes: list[Bounds]) -> list[pygame.Rect]:
        assert self._projection
        margin = 4 * self.scene.weight
        return [
            pygame.Rect(x0 - margin, y0 - margin, x1 - x0 + 2 * margin + 1, y1 - y0 + 2 * margin + 1)
            for x0, y0, x1, y1 in self._projection.canvas_boxes(np.array(boxes)).clip(-1e9, 1e9).tolist()
        ]

    def _take_damage(self) -> list[pygame.Rect]:
        boxes, self._damage = self._damage, []
        return _merged(self._rects_round(boxes)) if boxes and (self._tiles or self._job) else []

    def _defer(self, visible: list[_Cell]) -> None:
        """Leave what edits have changed on screen to `step`, and forget the tiles that they changed off it."""
        if not (rects := self._take_damage()):
            return
        shown = _rect(visible[0]).union(_rect(visible[-1]))
        self._give_up(rects)
        self._edited = _merged([*self._edited, *(part for rect in rects if (part := rect.clip(shown)))])
        for cell in list(self._tiles) if not all(map(shown.contains, rects)) else ():
            if _rect(cell).collidelist(rects) >= 0 and not shown.contains(_rect(cell)):
                del self._tiles[cell]

    def _repair(self, visible: list[_Cell], dragging: bool) -> None:
        """The same, but it redraws them now. If that is too much, it leaves them to the coarse picture."""
        rects, self._edited = self._take_damage() + self._edited, []
        if self._job and self._job.follows_edits:
            rects, self._job = [*rects, self._job.rect], None
        if not (rects := _merged(list(filter(None, rects)))):
            return
        shown = _rect(visible[0]).union(_rect(visible[-1]))
        self._give_up(rects)
        parts = [part for rect in rects if (part := rect.clip(shown))]
        cost = sum(part.width * part.height + _PATCH_COST for part in parts)
        affordable = cost <= (_MOST_WHILE_DEFERRING if dragging else _MOST_REDRAWN * self.scene.weight**2)
        for cell in () if affordable and parts == rects else list(self._tiles):
            if _rect(cell).collidelist(rects) >= 0 and not (affordable and shown.contains(_rect(cell))):
                del self._tiles[cell]
        for part in parts if affordable else ():
            finish(self._paint(part))

    def _coarse_picture(
        self, part: pygame.Rect, movers: Sequence[int], coarsest: int = TILE
    ) -> Steps[_CoarsePicture]:
        assert self._projection
        made_for, edits, most = (self._projection, self._cut, self._look), self._edits, self._coarse_pixels
        step = min(
            max(2, math.ceil(math.sqrt(part.width * part.height / most))), round(coarsest * self.scene.weight)
        )
        patch, took = yield from _timed(self.scene.render(self._projection, part, self._cut, step, movers))
        most = most * 4 // 5 if took > _ROUGH_TIME else most * 9 // 8 if took < _ROUGH_TIME * 0.7 else most
        self._coarse_pixels = min(max(most, _ROUGHEST), _COARSE_PIXELS)
        yield
        return _CoarsePicture(made_for, edits, part, step, patch, _enlarged(patch.pixels, step))
