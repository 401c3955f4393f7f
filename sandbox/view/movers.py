"""Movers, laid over a pane's cached picture. Each is drawn once as a sprite with depth, and then only shifted."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.edges.model import Ledge
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Mask
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Plane, Vec, corners_of, dot, sub
from sandbox.physics.body import Body
from sandbox.view import theme
from sandbox.view.camera import Camera, Projection
from sandbox.view.picture import Overlay, Picture
from sandbox.view.raster import FAR
from sandbox.view.scene import Scene
from sandbox.view.shading import Singles, packed
from sandbox.view.tiles import area_of

_RGBA = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


@dataclass(frozen=True, slots=True)
class _Appearance:
    """All that decides a mover's sprite. While this stays the same, the sprite need only be shifted."""

    body: Body
    projection: Projection
    look: Hashable
    selected: bool
    rotation: tuple[float, ...]
    ledges: tuple[Ledge, ...] | None
    cut: Plane | None  # It is None unless the cutaway slices the mover.
    height_in_cut: float


@dataclass(frozen=True, slots=True)
class _Placement:
    """Where a mover is in this frame, and how it should look."""

    transform: Transform
    appearance: _Appearance


@dataclass
class _Sprite:
    """A picture of one mover. Each array is (H, W)."""

    appearance: _Appearance
    position: Vec
    rect: pygame.Rect
    cropped_to: pygame.Rect | None  # A mover that is larger than the window is drawn only inside it.
    surface: pygame.Surface
    depth: Singles
    drawn: Mask
    overlay: Overlay | None = None  # This is how it was last laid,
    overlay_stamp: object = None  # and this stands for its place and what lay under it then.


def visible_movers(scene: Scene, camera: Camera) -> list[int]:
    """Return the ids of the movers whose paths cross a pane."""
    movers = scene.sim.world.movers
    if not movers:
        return []
    window = camera.window()
    left, top, right, bottom = camera.projection.canvas_boxes(movers.boxes).T
    in_view = (left <= window.right) & (right >= window.left) & (top <= window.bottom) & (bottom >= window.top)
    return [number for number in movers.ids[in_view].tolist() if number not in scene.hidden]


class MoverSprites:
    """The sprites of one pane. One that is out of date stands in until `step` has made the next."""

    def __init__(self, picture: Picture, camera: Camera) -> None:
        self._picture = picture
        self._scene = picture.scene
        self._camera = camera
        self._sprites: dict[int, _Sprite] = {}  # The oldest comes first.
        self._placements: dict[int, _Placement] = {}
        self._due: list[int] = []
        self._rendering: Steps[None] | None = None

    def place(self, visible: list[int], cut: Plane | None, share: float) -> None:
        """Begin a frame that is this `share` of the way between two ticks, and note which sprites are due."""
        movers = self._scene.sim.world.movers
        self._sprites = {number: sprite for number, sprite in self._sprites.items() if number in movers}
        self._placements = {}
        for number in sorted(visible):
            placement = self._placement_of(number, cut, share)
            if placement:
                self._placements[number] = placement
        missing = [number for number in self._placements if number not in self._sprites]
        self._due = missing + [number for number in self._sprites if self._is_outdated(number)]

    def step(self) -> bool:
        """Take one step in making a sprite, and return whether any was due."""
        if not self._rendering:
            if not self._due:
                return False
            self._rendering = self._render(self._due[0])
        try:
            next(self._rendering)
        except StopIteration:
            self._rendering = None
        return True

    def finish(self) -> None:
        """Make all the sprites that are due now."""
        self._rendering = None
        while self.step():
            pass

    def draw(self, screen: pygame.Surface) -> None:
        """Lay the sprites over the picture, which must have been drawn."""
        for number, placement in self._placements.items():
            sprite = self._sprites.get(number)
            if sprite and sprite.appearance.projection == self._camera.projection:
                self._lay(screen, number, sprite, sub(placement.transform.position, sprite.position))

    def _placement_of(self, number: int, cut: Plane | None, share: float) -> _Placement | None:
        """Return how a mover is to be drawn, or None if it is not."""
        scene = self._scene
        body = scene.sim.world.bodies[number]
        pose = scene.sim.poses.pose(number)
        if body.ghost or not pose.present:
            return None
        heights = [dot(cut[:3], corner) - cut[3] for corner in corners_of(pose.bounds)] if cut else [0.0]
        if min(heights) > 0:
            return None
        transform = pose.transform if share >= 1 else scene.sim.poses.between(number, share)
        slicing_cut = cut if max(heights) > 0 else None
        appearance = _Appearance(
            body=body,
            projection=self._camera.projection,
            look=scene.look,
            selected=number in scene.selected,
            rotation=transform.rotation,
            ledges=scene.shown_ledges.of_movers.get(number),
            cut=slicing_cut,
            height_in_cut=dot(slicing_cut[:3], transform.position) if slicing_cut else 0.0,
        )
        return _Placement(transform, appearance)

    def _is_outdated(self, number: int) -> bool:
        sprite = self._sprites[number]
        placement = self._placements.get(number)
        if not placement:
            return False
        if sprite.appearance != placement.appearance:
            return True
        if sprite.cropped_to is None:
            return False
        return sprite.cropped_to != self._camera.window() or sprite.position != placement.transform.position

    def _lay(self, screen: pygame.Surface, number: int, sprite: _Sprite, offset: Vec) -> None:
        """Draw a sprite at an offset from where it was made, wherever the picture does not hide it."""
        camera = self._camera
        projection = camera.projection
        dx = round(dot(offset, projection.right) * projection.zoom)
        dy = round(-dot(offset, projection.up) * projection.zoom)
        rect = sprite.rect.move(dx, dy)
        if not rect.colliderect(camera.window()):
            return
        stamp = (offset, self._picture.depth_version(rect))
        if not sprite.overlay or sprite.overlay_stamp != stamp:
            depth = sprite.depth + np.float32(dot(offset, projection.toward))
            # Rounding the shift to whole pixels may sink it a little into a floor that it is flush with.
            seen = sprite.drawn & (depth + np.float32(2 / projection.zoom) >= self._picture.depth_in(rect))
            pygame.surfarray.pixels_alpha(sprite.surface).T[:] = np.where(seen, np.uint8(255), np.uint8(0))
            sprite.overlay = Overlay(rect, depth, seen, number)
            sprite.overlay_stamp = stamp
        screen.blit(sprite.surface, rect.move(camera.shift()))
        self._picture.add_overlay(sprite.overlay)

    def _render(self, number: int) -> Steps[None]:
        """Make a mover's sprite, as it is placed at the first step."""
        scene = self._scene
        transform = self._placements[number].transform
        appearance = self._placements[number].appearance
        body = appearance.body.placed(transform)
        window = self._camera.window()
        whole = self._rect_round(body, appearance.projection)
        cropped_to = window if area_of(whole) > area_of(window) else None
        rect = whole.clip(window) if cropped_to else whole
        rect.size = (max(rect.width, 1), max(rect.height, 1))
        patch = yield from scene.render_mover(body, appearance.projection, rect, appearance.cut)
        yield
        drawn = patch.pixels != packed(theme.SKY)
        depth = _spread_depth(patch.depth, round(3 * scene.weight))
        surface = pygame.Surface(rect.size, pygame.SRCALPHA, 32, _RGBA)
        pygame.surfarray.blit_array(surface, patch.pixels.T)
        self._sprites.pop(number, None)
        self._sprites[number] = _Sprite(appearance, transform.position, rect, cropped_to, surface, depth, drawn)
        if number in self._due:
            self._due.remove(number)

    def _rect_round(self, body: Body, projection: Projection) -> pygame.Rect:
        """Return the part of the canvas that holds a body, its ledges and their normals."""
        margin = 6 * self._scene.weight
        if self._scene.options.normals:
            margin += 0.3 * projection.zoom
        left, top, right, bottom = projection.canvas_boxes(np.array([body.bounds()]))[0].clip(-1e8, 1e8).tolist()
        rect = pygame.Rect(left, top, right - left + 1, bottom - top + 1)
        return rect.inflate(2 * round(margin), 2 * round(margin))


def _spread_depth(depth: Singles, pixels: int) -> Singles:
    """Give the sky beside a body the depth of its nearest pixels, since a ledge's line is wider than the body."""
    for _ in range(pixels):
        nearest = depth.copy()
        for target, source in ((nearest, depth), (nearest.T, depth.T)):
            np.maximum(target[1:], source[:-1], out=target[1:])
            np.maximum(target[:-1], source[1:], out=target[:-1])
        depth = np.where(depth <= FAR, nearest, depth)
    return depth
