"""One pane's picture of the scene, kept as tiles of the canvas and redrawn only where it must be."""

import math
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pygame

from sandbox.geometry.arrays import Ints, Mask
from sandbox.geometry.vec import Bounds, Plane
from sandbox.view.camera import Camera, Projection
from sandbox.view.raster import FAR
from sandbox.view.scene import Patch, Scene
from sandbox.view.shading import Pixels, Singles
from sandbox.view.solids import NO_BODY

TILE = 128  # pixels
_SPARE_TIME = 0.002  # seconds of a frame after which no more tiles are begun, if the picture is already whole
_CATCH_UP_TIME = 0.008  # and if it is not
_MOST_REDRAWN = 14 * TILE * TILE  # pixels that an edit may have redrawn at once, at an interface scale of 1
_MOST_WHILE_DEFERRING = 5 * TILE * TILE  # and that each frame of a drag may, at any scale
_PATCH_COST = 20_000  # pixels that take as long to draw as setting out on a patch does
_MOST_BOXES = 500  # of damage, past which it is quicker to start again
_COARSE_PIXELS = 60_000  # at most, in the coarse picture that stands in for tiles that are not drawn yet
_ROUGH_TIME, _ROUGHEST = 0.0055, 20_000  # In a drag, one that takes more seconds has fewer pixels, down to this.
_RGB = (0xFF0000, 0xFF00, 0xFF, 0)

_Cell = tuple[int, int]


def _surface(pixels: Pixels) -> pygame.Surface:
    surface = pygame.Surface(pixels.shape[::-1], 0, 32, _RGB)
    pygame.surfarray.blit_array(surface, pixels.T)
    return surface


@dataclass
class _Tile:
    surface: pygame.Surface = field(default_factory=lambda: pygame.Surface((TILE, TILE), 0, 32, _RGB))
    depth: Singles = field(default_factory=lambda: np.empty((TILE, TILE), np.float32))
    body: Ints = field(default_factory=lambda: np.empty((TILE, TILE), np.int64))
    stale: bool = False  # still shown, until there is time to draw it again


@dataclass
class _CoarsePicture:
    made_for: Hashable
    window: pygame.Rect
    step: int
    patch: Patch
    surface: pygame.Surface


class Overlay(NamedTuple):
    """A body that was drawn over the tiles in this frame."""

    rect: pygame.Rect
    depth: Singles
    seen: Mask
    body: int


def _cells(rect: pygame.Rect) -> list[_Cell]:
    columns = range(rect.left // TILE, (rect.right - 1) // TILE + 1)
    return [(x, y) for y in range(rect.top // TILE, (rect.bottom - 1) // TILE + 1) for x in columns]


def _rect(cell: _Cell) -> pygame.Rect:
    return pygame.Rect(cell[0] * TILE, cell[1] * TILE, TILE, TILE)


def _slices(rect: pygame.Rect, within: pygame.Rect) -> tuple[slice, slice]:
    return slice(rect.top - within.top, rect.bottom - within.top), slice(
        rect.left - within.left, rect.right - within.left
    )


class Picture:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.settled = False  # nothing is left to draw until something changes
        self._projection: Projection | None = None
        self._cut: Plane | None = None
        self._look: Hashable = None
        self._tiles: dict[_Cell, _Tile] = {}
        self._coarse: _CoarsePicture | None = None
        self._coarse_pixels = _COARSE_PIXELS
        self._damage: list[Bounds] = []
        self._overlays: list[Overlay] = []
        self._overlaid: list[pygame.Rect] = []

    def lay(self, overlay: Overlay) -> None:
        self._overlays.append(overlay)
        self._overlaid.append(overlay.rect)

    def damage(self, boxes: list[Bounds]) -> None:
        """Note the places in which the scene has changed."""
        self._damage += boxes
        if len(self._damage) > _MOST_BOXES:
            self._damage.clear()
            self._tiles.clear()

    def refresh(self, boxes: list[Bounds]) -> None:
        """The same for a change that can wait, since the old picture will do meanwhile."""
        if boxes and self._projection:
            flat = self._projection.canvas_boxes(np.array(boxes)).clip(-1e9, 1e9).tolist()
            margin = round(8 * self.scene.weight)
            rects = [pygame.Rect(x0, y0, x1 - x0, y1 - y0).inflate(margin, margin) for x0, y0, x1, y1 in flat]
            for cell, tile in self._tiles.items():
                tile.stale = tile.stale or _rect(cell).collidelist(rects) >= 0

    def draw(
        self,
        screen: pygame.Surface,
        camera: Camera,
        cut: Plane | None,
        finish: bool = False,
        defer_updates: bool = False,
    ) -> None:
        """With `finish`, draw every visible tile however long that takes.

        With `defer_updates`, an edit is expected in every frame, so one that changes much is drawn coarsely.
        """
        window, began = camera.window(), time.perf_counter()
        self._overlays, self._overlaid = [], []
        self._coarse_pixels = self._coarse_pixels if defer_updates else _COARSE_PIXELS
        turning = camera.projection != self._projection
        if turning:
            self._projection = camera.projection
            self._tiles.clear()
        if (cut, self.scene.look) != (self._cut, self._look):
            self._cut, self._look = cut, self.scene.look
            for tile in self._tiles.values():
                tile.stale = True
        edited = bool(self._damage)
        self._repair(window, defer_updates)
        visible = _cells(window)
        whole = all(cell in self._tiles for cell in visible)
        if finish:
            for row in range(0, window.height + TILE, 2 * TILE):
                band = [
                    cell
                    for cell in _cells(pygame.Rect(window.x, window.y + row, window.width, TILE + 1))
                    if self._due(cell)
                ]
                self._fill(band)
        elif not turning and not (edited and not whole):
            time_for_tiles = _SPARE_TIME if whole or defer_updates else _CATCH_UP_TIME
            self._catch_up(window, visible, began + time_for_tiles, ahead=not edited)
        self.settled = not any(map(self._due, visible))
        dx, dy = camera.shift()
        if holes := [_rect(cell) for cell in visible if cell not in self._tiles]:
            rough = self._coarse_picture(holes[0].unionall(holes).clip(window))
            screen.blit(rough.surface, rough.window.move(dx, dy))
        drawn = [
            (self._tiles[x, y].surface, (x * TILE + dx, y * TILE + dy)) for x, y in visible if (x, y) in self._tiles
        ]
        screen.blits(drawn, False)

    def look_up(self, rect: pygame.Rect) -> tuple[Singles, Ints]:
        """The depth and body id (H, W) of each pixel in a part of the canvas, as last drawn."""
        depth, body = np.full(rect.size[::-1], FAR, np.float32), np.full(rect.size[::-1], NO_BODY, np.int64)
        if (rough := self._coarse) and not all(cell in self._tiles for cell in _cells(rect)):
            rows = (np.arange(rect.top, rect.bottom) - rough.window.top).clip(
                0, rough.window.height - 1
            ) // rough.step
            columns = (np.arange(rect.left, rect.right) - rough.window.left).clip(
                0, rough.window.width - 1
            ) // rough.step
            depth, body = rough.patch.depth[rows][:, columns], rough.patch.body[rows][:, columns]
        for tile, shared, own in self._under(rect):
            depth[_slices(shared, rect)], body[_slices(shared, rect)] = tile.depth[own], tile.body[own]
        for over, part, own in self._over(rect):
            np.copyto(depth[part], over.depth[own], where=over.seen[own])
            np.copyto(body[part], over.body, where=over.seen[own])
        return depth, body

    def depth_in(self, rect: pygame.Rect) -> Singles:
        """The same for the depth alone, which is quicker."""
        if not all(cell in self._tiles for cell in _cells(rect)):
            return self.look_up(rect)[0]
        depth = np.empty(rect.size[::-1], np.float32)
        for tile, part, own in self._under(rect):
            depth[_slices(part, rect)] = tile.depth[own]
        for over, shared, own in self._over(rect):
            np.copyto(depth[shared], over.depth[own], where=over.seen[own])
        return depth

    def _over(self, rect: pygame.Rect) -> Iterator[tuple[Overlay, tuple[slice, slice], tuple[slice, slice]]]:
        for over in (self._overlays[number] for number in rect.collidelistall(self._overlaid)):
            shared = rect.clip(over.rect)
            yield over, _slices(shared, rect), _slices(shared, over.rect)

    def _due(self, cell: _Cell) -> bool:
        return cell not in self._tiles or self._tiles[cell].stale

    def _under(self, rect: pygame.Rect) -> Iterator[tuple[_Tile, pygame.Rect, tuple[slice, slice]]]:
        for cell in _cells(rect):
            if tile := self._tiles.get(cell):
                shared = rect.clip(_rect(cell))
                yield tile, shared, _slices(shared, _rect(cell))

    def _paint(self, rect: pygame.Rect) -> None:
        assert self._projection
        patch = self.scene.render(self._projection, rect, self._cut)
        surface = _surface(patch.pixels)
        for tile, shared, own in self._under(rect):
            tile.surface.blit(surface, (own[1].start, own[0].start), shared.move(-rect.x, -rect.y))
            tile.depth[own], tile.body[own] = patch.depth[_slices(shared, rect)], patch.body[_slices(shared, rect)]

    def _fill(self, cells: list[_Cell]) -> None:
        if cells:
            for cell in cells:
                (self._tiles.get(cell) or self._tiles.setdefault(cell, _Tile())).stale = False
            self._paint(_rect(cells[0]).unionall([_rect(cell) for cell in cells]))

    def _catch_up(self, window: pygame.Rect, visible: list[_Cell], deadline: float, ahead: bool) -> None:
        """Draw what is due, from the middle outward. With nothing due, draw a tile that a pan may soon need."""

        def outward(cell: _Cell) -> tuple[bool, float]:
            return cell in self._tiles, abs((cell[0] + 0.5) * TILE - window.centerx) + abs(
                (cell[1] + 0.5) * TILE - window.centery
            )

        due = [cell for cell in visible if self._due(cell)]
        if not due and ahead:
            due = sorted(filter(self._due, _cells(window.inflate(TILE, TILE))), key=outward)[:1]
        for cell in sorted(due, key=outward):
            self._fill([cell])
            if time.perf_counter() > deadline:
                break
        if due and len(self._tiles) > 3 * len(visible) + 32:
            near = window.inflate(3 * TILE, 3 * TILE)
            self._tiles = {cell: tile for cell, tile in self._tiles.items() if near.colliderect(_rect(cell))}

    def _repair(self, window: pygame.Rect, defer_updates: bool) -> None:
        """Redraw what edits have changed on screen, and forget the tiles that they changed off it."""
        boxes, self._damage = self._damage, []
        if not boxes or not self._tiles or not self._projection:
            return
        visible = _cells(window)
        shown, margin = _rect(visible[0]).union(_rect(visible[-1])), 4 * self.scene.weight
        rects: list[pygame.Rect] = []
        for x0, y0, x1, y1 in self._projection.canvas_boxes(np.array(boxes)).clip(-1e9, 1e9).tolist():
            rect = pygame.Rect(x0 - margin, y0 - margin, x1 - x0 + 2 * margin + 1, y1 - y0 + 2 * margin + 1)
            while (touched := rect.collidelist(rects)) >= 0:
                rect.union_ip(rects.pop(touched))
            rects.append(rect)
        parts = [part for rect in rects if (part := rect.clip(shown))]
        cost = sum(part.width * part.height + _PATCH_COST for part in parts)
        if defer_updates:  # Where tiles are missing, the coarse picture takes the frame's time.
            affordable = cost <= _MOST_WHILE_DEFERRING and all(cell in self._tiles for cell in visible)
        else:
            affordable = cost <= _MOST_REDRAWN * self.scene.weight**2
        for cell in () if affordable and parts == rects else list(self._tiles):
            if _rect(cell).collidelist(rects) >= 0 and not (affordable and shown.contains(_rect(cell))):
                del self._tiles[cell]
        for part in parts if affordable else ():
            self._paint(part)

    def _coarse_picture(self, part: pygame.Rect) -> _CoarsePicture:
        assert self._projection
        wanted = (self._projection, self._cut, self._look, self.scene.revision)
        if self._coarse is None or self._coarse.made_for != wanted or not self._coarse.window.contains(part):
            began, most = time.perf_counter(), self._coarse_pixels
            step = max(2, math.ceil(math.sqrt(part.width * part.height / most)))
            patch = self.scene.render(self._projection, part, self._cut, step)
            self._coarse_pixels = (
                max(_ROUGHEST, most * 4 // 5) if time.perf_counter() > began + _ROUGH_TIME else most
            )
            size = (patch.pixels.shape[1] * step, patch.pixels.shape[0] * step)
            self._coarse = _CoarsePicture(
                wanted, part, step, patch, pygame.transform.scale(_surface(patch.pixels), size)
            )
        return self._coarse
