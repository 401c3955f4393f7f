"""One pane's picture of the scene, kept as tiles of the canvas and redrawn only where it must be.

A tile that is out of date is *dirty*, and is shown as it is until `step` has painted it again. Where there is no
tile, one coarse picture stands in. An edit is always shown in its own frame: the tiles are painted at once if it
is small, and are otherwise dropped.

When nothing else is due, each tile is *polished*: painted again with shadows and smooth lines.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import Mask
from sandbox.geometry.vec import Bounds, Plane
from sandbox.view.camera import Camera
from sandbox.view.painting import POLISH_STEP, Patch, shrunk
from sandbox.view.raster import FAR
from sandbox.view.scene import Scene
from sandbox.view.shading import Pixels, Singles
from sandbox.view.solids import NO_BODY
from sandbox.view.surfaces import surface_of
from sandbox.view.tiles import TILE, Cell, Tile, area_of, cells_in, rect_of, rect_round, slices_of

# An edit of up to this many pixels is painted at once, at an interface scale of 1. More makes a drag stutter, and
# less makes it blur.
_LARGEST_SHARP_EDIT = 4 * TILE * TILE
_COARSE_PIXELS = 40_000  # The coarse picture has at most this many. More is sharper, and slows an orbit.
_LINE_MARGIN = 4  # A line may be drawn this many pixels outside its box, at an interface scale of 1.


@dataclass(frozen=True, eq=False)
class _CoarsePicture:
    """A part of the canvas, drawn with one pixel for every `step` each way."""

    rect: pygame.Rect
    step: int
    patch: Patch
    surface: pygame.Surface


@dataclass(frozen=True, slots=True)
class _Painting:
    """The painting of one dirty tile, which is under way."""

    cell: Cell
    steps: Steps[None]


@dataclass(eq=False)
class Overlay:
    """A body that was drawn over the tiles in this frame. Each array is (H, W)."""

    rect: pygame.Rect
    depth: Singles
    seen: Mask
    body: int


class Picture:
    """The cached picture of a scene through one camera.

    Each frame calls `begin_frame`, `show_edit` and `cover_holes`, then `step` while there is time, then `draw`.
    """

    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.scene = scene
        self.turning = False  # The camera has turned or zoomed since the frame before.
        self.may_polish = False
        self._camera = camera
        self._projection = camera.projection
        self._window = camera.window()
        self._cut: Plane | None = None
        self._look: Hashable = None
        self._tiles: dict[Cell, Tile] = {}
        self._dirty: dict[Cell, pygame.Rect] = {}  # Each dirty tile has the part of it that is out of date.
        self._polished: set[Cell] = set()  # These tiles have a polish that is up to date.
        self._coarse: _CoarsePicture | None = None
        self._painting: _Painting | None = None
        self._in_flux = False  # This frame dropped tiles. The next is likely to as well, so none is painted.
        self._is_panning = False  # The camera has shifted since the frame before, so the polish waits.
        self._overlays: list[Overlay] = []

    @property
    def settled(self) -> bool:
        """Whether the view is still, and all that is in it is sharp and up to date."""
        if self._is_panning:
            return False
        return not any(self._is_due(cell) for cell in cells_in(self._window))

    @property
    def is_polished(self) -> bool:
        """Whether all that is in view has its polish."""
        return self._polished.issuperset(cells_in(self._window))

    # Bringing it up to date

    def begin_frame(self, cut: Plane | None) -> None:
        """Begin a frame by catching up with the camera, the cutaway and the look of the scene."""
        self._is_panning = self._camera.window() != self._window
        self._window = self._camera.window()
        self.turning = self._camera.projection != self._projection
        self._in_flux = self.turning
        if self.turning:
            self._projection = self._camera.projection
            self._drop(list(self._tiles))
        self._forget_far_tiles()
        look = self.scene.look
        if cut != self._cut or look != self._look:
            self._cut = cut
            self._look = look
            self._dirty = {cell: rect_of(cell) for cell in self._tiles}
            self._polished = set()
            self._coarse = None
            self._painting = None

    def mark_dirty(self, boxes: Sequence[Bounds]) -> None:
        """Note that the scene has changed inside these boxes, in a way that can wait."""
        self._mark_dirty(self._rects_round(boxes))
        self._outdate_polish(boxes)

    def show_edit(self, boxes: Sequence[Bounds]) -> None:
        """Make sure that this frame shows the scene as it now is inside these boxes."""
        rects = self._rects_round(boxes)
        if not rects:
            return
        self._outdate_polish(boxes)
        if self._coarse and any(self._lacks_tiles(rect.clip(self._coarse.rect)) for rect in rects):
            self._coarse = None
        touched = self._mark_dirty(rects)
        cells = [cell for cell in cells_in(self._window) if rect_of(cell).collidelist(rects) >= 0]
        out_of_view = [cell for cell in touched if cell not in cells]
        if out_of_view:
            self._drop(out_of_view)
        if not cells:
            return
        # Where a tile is missing, the coarse picture must be drawn anyway, and it may as well show the whole edit.
        parts = [self._dirty[cell] for cell in cells if cell in self._tiles]
        if len(parts) == len(cells):
            changed = parts[0].unionall(parts)
            if area_of(changed) <= _LARGEST_SHARP_EDIT * self.scene.weight**2:
                finish(self._paint(changed))
                return
        self._drop([cell for cell in cells if cell in self._tiles])
        self._in_flux = True

    def cover_holes(self, movers: Sequence[int]) -> None:
        """Make sure that the coarse picture covers the missing tiles. While turning, it includes the movers."""
        holes = self._holes()
        if not holes or (self._coarse and self._coarse.rect.contains(holes)):
            return
        # Holes that a pan has uncovered are about to grow, so the margin saves drawing again in the next frame.
        rect = holes if self._in_flux else holes.inflate(TILE, TILE)
        step = max(2, math.ceil(math.sqrt(area_of(rect) / _COARSE_PIXELS)))
        patch = finish(self.scene.render(self._projection, rect, self._cut, step, movers if self.turning else ()))
        self._coarse = _CoarsePicture(rect, step, patch, surface_of(patch.pixels, step))

    def step(self) -> bool:
        """Take one step in painting a tile, or else in polishing one, and return whether any was due."""
        if self._in_flux:
            return False
        painting = self._painting or self._next_painting() or self._next_polishing()
        if not painting:
            return False
        self._painting = painting
        try:
            next(painting.steps)
        except StopIteration:
            self._painting = None
        return True

    def paint_all(self) -> None:
        """Paint all that is due in view now. It goes two rows of tiles at a time, which is quicker than singly."""
        self.turning = False
        self._is_panning = False
        self._painting = None
        window = self._window
        for top in range(window.top, window.bottom + TILE, 2 * TILE):
            band = pygame.Rect(window.left, top, window.width, TILE + 1)
            due = [cell for cell in cells_in(band) if self._is_due(cell)]
            if due:
                finish(self._paint(rect_round(due)))

    def polish(self) -> None:
        """Polish all that is in view now. It must have been painted."""
        self.may_polish = True
        while polishing := self._next_polishing():
            finish(polishing.steps)

    def draw(self, screen: pygame.Surface) -> None:
        """Copy the picture to the camera's part of the screen."""
        self._overlays = []
        dx, dy = self._camera.shift()
        holes = self._holes()
        if holes and self._coarse:
            source = holes.move(-self._coarse.rect.x, -self._coarse.rect.y)
            screen.blit(self._coarse.surface, holes.move(dx, dy), source)
        for cell, tile in self._tiles_in(self._window):
            screen.blit(tile.surface, rect_of(cell).move(dx, dy))

    def add_overlay(self, overlay: Overlay) -> None:
        """Note that a body has been drawn over the picture, so that it hides things and can be picked."""
        self._overlays.append(overlay)

    # Questions about what was last drawn

    def at(self, x: int, y: int) -> tuple[float, int]:
        """Return the depth and the body id of one pixel of the canvas."""
        for overlay in reversed(self._overlays):
            pixel = (y - overlay.rect.y, x - overlay.rect.x)
            if overlay.rect.collidepoint(x, y) and overlay.seen[pixel]:
                return float(overlay.depth[pixel]), overlay.body
        tile = self._tiles.get((x // TILE, y // TILE))
        if tile:
            pixel = (y % TILE, x % TILE)
            return float(tile.depth[pixel]), int(tile.body[pixel])
        coarse = self._coarse
        if not coarse:
            return FAR, NO_BODY
        row = min(max(y - coarse.rect.top, 0), coarse.rect.height - 1) // coarse.step
        column = min(max(x - coarse.rect.left, 0), coarse.rect.width - 1) // coarse.step
        return float(coarse.patch.depth[row, column]), int(coarse.patch.body[row, column])

    def depth_in(self, rect: pygame.Rect) -> Singles:
        """Return the depth (H, W) of each pixel in a part of the canvas."""
        tiles = list(self._tiles_in(rect))
        if len(tiles) == len(cells_in(rect)):
            depth = np.empty((rect.height, rect.width), np.float32)
        else:
            depth = self._coarse_depth_in(rect)
        for cell, tile in tiles:
            shared = rect.clip(rect_of(cell))
            depth[slices_of(shared, rect)] = tile.depth[slices_of(shared, rect_of(cell))]
        for overlay in self._overlays_in(rect):
            shared = rect.clip(overlay.rect)
            source = slices_of(shared, overlay.rect)
            np.copyto(depth[slices_of(shared, rect)], overlay.depth[source], where=overlay.seen[source])
        return depth

    def depth_version(self, rect: pygame.Rect) -> object:
        """Return a value that changes whenever `depth_in` may have."""
        versions = [self._tiles[cell].version if cell in self._tiles else self._coarse for cell in cells_in(rect)]
        return versions, self._overlays_in(rect)

    def _coarse_depth_in(self, rect: pygame.Rect) -> Singles:
        coarse = self._coarse
        if not coarse:
            return np.full((rect.height, rect.width), FAR, np.float32)
        rows = (np.arange(rect.top, rect.bottom) - coarse.rect.top) // coarse.step
        columns = (np.arange(rect.left, rect.right) - coarse.rect.left) // coarse.step
        return coarse.patch.depth.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")

    def _overlays_in(self, rect: pygame.Rect) -> list[Overlay]:
        return [overlay for overlay in self._overlays if overlay.rect.colliderect(rect)]

    # The tiles

    def _tiles_in(self, rect: pygame.Rect) -> Iterator[tuple[Cell, Tile]]:
        for cell in cells_in(rect):
            if cell in self._tiles:
                yield cell, self._tiles[cell]

    def _is_due(self, cell: Cell) -> bool:
        return cell in self._dirty or cell not in self._tiles

    def _lacks_tiles(self, rect: pygame.Rect) -> bool:
        return bool(rect) and any(cell not in self._tiles for cell in cells_in(rect))

    def _holes(self) -> pygame.Rect | None:
        """Return the part of the window in which tiles are missing, if any are."""
        missing = [cell for cell in cells_in(self._window) if cell not in self._tiles]
        return rect_round(missing).clip(self._window) if missing else None

    def _rects_round(self, boxes: Sequence[Bounds]) -> list[pygame.Rect]:
        """Return the parts of the canvas in which anything inside these boxes may be drawn."""
        if not boxes:
            return []
        margin = _LINE_MARGIN * self.scene.weight
        corners = self._projection.canvas_boxes(np.array(boxes)).clip(-1e9, 1e9)
        return [
            pygame.Rect(left - margin, top - margin, right - left + 2 * margin + 1, bottom - top + 2 * margin + 1)
            for left, top, right, bottom in corners.tolist()
        ]

    def _mark_dirty(self, rects: list[pygame.Rect]) -> list[Cell]:
        """Add these parts of the canvas to the dirty tiles, and return the tiles that they touch."""
        if not rects:
            return []
        if self._painting and rect_of(self._painting.cell).collidelist(rects) >= 0:
            self._painting = None  # It shows the scene as it was.
        touched = []
        for cell in self._tiles:
            whole = rect_of(cell)
            parts = [rects[index].clip(whole) for index in whole.collidelistall(rects)]
            if parts:
                self._dirty[cell] = self._dirty.get(cell, parts[0]).unionall(parts)
                touched.append(cell)
        return touched

    def _drop(self, cells: list[Cell]) -> None:
        """Forget these tiles. What stood in for missing tiles, or was about to replace one, goes with them."""
        for cell in cells:
            del self._tiles[cell]
            self._dirty.pop(cell, None)
            self._polished.discard(cell)
        self._coarse = None
        self._painting = None

    def _next_painting(self) -> _Painting | None:
        """Start on the tile that is most needed. Those just out of view come last, ready for a pan."""
        window = self._window
        due = [cell for cell in cells_in(window.inflate(TILE, TILE)) if self._is_due(cell)]
        if not due:
            return None

        def rank(cell: Cell) -> tuple[bool, bool, float]:
            rect = rect_of(cell)
            return not window.colliderect(rect), cell in self._tiles, math.dist(rect.center, window.center)

        cell = min(due, key=rank)
        return _Painting(cell, self._paint(self._dirty.get(cell, rect_of(cell))))

    def _next_polishing(self) -> _Painting | None:
        """Start on the tile in view that is nearest to the middle, of those that lack their polish."""
        if self._is_panning or not self.may_polish:
            return None
        due = [cell for cell in cells_in(self._window) if cell in self._tiles and cell not in self._polished]
        if not due:
            return None
        cell = min(due, key=lambda cell: math.dist(rect_of(cell).center, self._window.center))
        return _Painting(cell, self._polish(cell))

    def _polish(self, cell: Cell) -> Steps[None]:
        patch = yield from self.scene.render(self._projection, rect_of(cell), self._cut, POLISH_STEP)
        tile = self._tiles[cell]
        pygame.surfarray.blit_array(tile.surface, shrunk(patch.pixels).T)
        tile.has_polish = True
        self._polished.add(cell)

    def _outdate_polish(self, boxes: Sequence[Bounds]) -> None:
        """Note that these boxes have changed, and so have any shadows below them."""
        if not boxes or not (self._polished or self._painting):
            return
        bottom = min(self.scene.sim.world.lowest(), 0.0)
        rects = self._rects_round([(x0, min(y0, bottom), z0, x1, y1, z1) for x0, y0, z0, x1, y1, z1 in boxes])
        self._polished = {cell for cell in self._polished if rect_of(cell).collidelist(rects) < 0}
        painting = self._painting
        if painting and not self._is_due(painting.cell) and rect_of(painting.cell).collidelist(rects) >= 0:
            self._painting = None

    def _forget_far_tiles(self) -> None:
        """Bound the memory that a long pan takes."""
        if len(self._tiles) > 3 * len(cells_in(self._window)) + 32:
            near = self._window.inflate(3 * TILE, 3 * TILE)
            self._drop([cell for cell in self._tiles if not near.colliderect(rect_of(cell))])

    def _paint(self, rect: pygame.Rect) -> Steps[None]:
        """Draw a part of the canvas into the tiles. A missing tile is made if the part covers all of it."""
        patch = yield from self.scene.render(self._projection, rect, self._cut)
        for cell in cells_in(rect):
            whole = rect_of(cell)
            if cell not in self._tiles and rect.contains(whole):
                self._tiles[cell] = Tile()
            if cell in self._dirty and rect.contains(self._dirty[cell]):
                del self._dirty[cell]
        for cell, tile in self._tiles_in(rect):
            whole = rect_of(cell)
            shared = rect.clip(whole)
            tile.version = object()
            _repaint(tile, slices_of(shared, whole), patch.pixels[slices_of(shared, rect)])
            tile.depth[slices_of(shared, whole)] = patch.depth[slices_of(shared, rect)]
            tile.body[slices_of(shared, whole)] = patch.body[slices_of(shared, rect)]


def _dilated(mask: Mask) -> Mask:
    """Return a mask (H, W) that has grown by a pixel to each of its four sides."""
    grown = mask.copy()
    grown[1:] |= mask[:-1]
    grown[:-1] |= mask[1:]
    grown[:, 1:] |= mask[:, :-1]
    grown[:, :-1] |= mask[:, 1:]
    return grown


def _repaint(tile: Tile, part: tuple[slice, slice], pixels: Pixels) -> None:
    """Put rough pixels in a part of a tile. Those that have not changed keep their polish, so nothing flickers."""
    shown = pygame.surfarray.pixels2d(tile.surface).T[part]
    if tile.has_polish:
        near_a_change = _dilated(pixels != tile.rough[part])  # A smooth line is a pixel wider than a rough one.
        np.copyto(shown, pixels, where=near_a_change)
    else:
        shown[:] = pixels
    tile.rough[part] = pixels
