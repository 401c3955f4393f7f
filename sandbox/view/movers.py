"""Movers and dragged bodies, laid over a pane's cached picture.

Each is drawn once as a sprite with depth, and then only shifted.
"""

import time
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import Mask
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Plane, Vec, corners_of, dot, sub
from sandbox.physics.body import Body
from sandbox.view import theme
from sandbox.view.camera import Camera, Projection
from sandbox.view.picture import Overlay, Picture
from sandbox.view.shading import Singles, packed

_RGBA = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


@dataclass
class _Sprite:
    look: tuple[Projection, Hashable]
    made_for: object
    position: Vec
    rect: pygame.Rect
    surface: pygame.Surface
    depth: Singles
    drawn: Mask
    laid: tuple[object, Overlay] | None = None  # its place and what lay under it, and how it looked there


def visible_movers(picture: Picture, camera: Camera) -> list[int]:
    """Those whose paths cross the pane."""
    movers, window = picture.scene.sim.world.movers, camera.window()
    if not movers:
        return []
    x0, y0, x1, y1 = camera.projection.canvas_boxes(movers.boxes).T
    found: list[int] = movers.ids[
        (x0 <= window.right) & (x1 >= window.left) & (y0 <= window.bottom) & (y1 >= window.top)
    ].tolist()
    return [number for number in found if number not in picture.scene.hidden]


class MoverSprites:
    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self._sprites: dict[int, _Sprite] = {}  # the oldest first
        self._due: dict[int, Steps[_Sprite | None]] = {}  # the new ones that are wanted
        self._job: tuple[int, Steps[_Sprite | None]] | None = None

    def draw(
        self,
        screen: pygame.Surface,
        visible: list[int],
        camera: Camera,
        cut: Plane | None,
        share: float,
        seconds: float,
    ) -> None:
        """It spends this long on new sprites. After that, the old one stands in until `step` has made it."""
        picture, scene, projection = self._picture, self._picture.scene, camera.projection
        poses = scene.sim.poses
        ages = {number: age for age, number in enumerate(self._sprites)}
        look, deadline = (projection, scene.look), time.perf_counter() + seconds
        placed, self._due = [], {}
        for number in sorted(visible, key=lambda number: ages.get(number, -1)):
            body, sprite = scene.sim.world.bodies[number], self._sprites.get(number)
            pose = None if number in scene.solids.lifted else poses.pose(number)
            if body.ghost or (pose and not pose.present):
                continue
            box = pose.bounds if pose else body.bounds()
            heights = [dot(cut[:3], corner) - cut[3] for corner in corners_of(box)] if cut else [0.0]
            if min(heights) > 0:
                continue
            now = body.transform if not pose else pose.transform if share >= 1 else poses.between(number, share)
            sliced = cut if max(heights) > 0 else None
            wanted = (
                body if pose else body.shape,
                number in scene.selected,
                now.rotation,
                scene.shown_ledges.own.get(number),
                sliced and (sliced, dot(sliced[:3], now.position)),
            )
            if sprite is None or sprite.look != look or sprite.made_for != wanted:
                steps = self._render(body, now, camera.window(), sliced, look, wanted)
                # A dragged body is in no tile, so it cannot go without a sprite.
                if time.perf_counter() < deadline or not (pose or (sprite and sprite.look[0] == projection)):
                    self._job = None if self._job and self._job[0] == number else self._job
                    self._keep(number, sprite := finish(steps))
                else:
                    self._due[number], picture.settled = steps, False
            if sprite and sprite.look[0] == projection:
                placed.append((number, sprite, sub(now.position, sprite.position)))
        self._sprites = {n: each for n, each in self._sprites.items() if n in visible or n in poses.world.movers}
        for number, sprite, by in sorted(placed, key=lambda each: each[0]):
            self._lay(screen, number, sprite, by, camera)

    def _lay(self, screen: pygame.Surface, number: int, sprite: _Sprite, by: Vec, camera: Camera) -> None:
        picture = self._picture
        right = camera.projection.right
        up = camera.projection.up
        toward = camera.projection.toward
        zoom = camera.projection.zoom
        rect = sprite.rect.move(round(dot(by, right) * zoom), round(-dot(by, up) * zoom))
        if not rect.colliderect(camera.window()):
            return
        place = by, picture.stamp(rect)
        if not sprite.laid or sprite.laid[0] != place:
            depth = sprite.depth + np.float32(dot(by, toward))
            # Rounding the shift to whole pixels may sink it a little into a floor that it is flush with.
            seen = sprite.drawn & (depth + np.float32(2 / zoom) >= picture.depth_in(rect))
            pygame.surfarray.pixels_alpha(sprite.surface).T[:] = seen.view(np.uint8) * np.uint8(255)
            sprite.laid = place, Overlay(rect, depth, seen, number)
        screen.blit(sprite.surface, rect.move(camera.shift()))
        picture.lay(sprite.laid[1])

    def step(self) -> bool:
        """Returns whether any sprite was due."""
        if not self._job and self._due:
            self._job = (number := next(iter(self._due))), self._due.pop(number)
        if not self._job:
            return False
        try:
            next(self._job[1])
        except StopIteration as end:
            self._keep(self._job[0], end.value)
            self._job = None
        return True

    def _keep(self, number: int, sprite: _Sprite | None) -> None:
        self._sprites.pop(number, None)
        self._sprites.update({number: sprite} if sprite else {})

    def _render(
        self,
        body: Body,
        now: Transform,
        window: pygame.Rect,
        cut: Plane | None,
        look: tuple[Projection, Hashable],
        wanted: object,
    ) -> Steps[_Sprite | None]:
        scene, projection = self._picture.scene, look[0]
        if body.id not in scene.sim.world.bodies:
            return None
        body = body.placed(now)
        x0, y0, x1, y1 = projection.canvas_boxes(np.array([body.bounds()]))[0].clip(-1e8, 1e8).tolist()
        margin = round(6 * scene.weight + 0.3 * projection.zoom * scene.options.normals)
        whole = pygame.Rect(x0, y0, x1 - x0 + 1, y1 - y0 + 1).inflate(2 * margin, 2 * margin)
        rect = whole if whole.width * whole.height <= window.width * window.height else whole.clip(window)
        if not rect:
            return None
        patch = yield from scene.render_alone(body, projection, rect, cut)
        yield
        drawn, depth = patch.pixels != packed(theme.SKY), patch.depth
        # A ledge's line is wider than its body, and is as deep as the nearest of the body's pixels.
        for _ in range(round(3 * scene.weight)):
            near = depth.copy()
            for to, beside in ((near, depth), (near.T, depth.T)):
                np.maximum(to[1:], beside[:-1], out=to[1:])
                np.maximum(to[:-1], beside[1:], out=to[:-1])
            depth = np.where(depth < -1e8, near, depth)
        surface = pygame.Surface(rect.size, pygame.SRCALPHA, 32, _RGBA)
        pygame.surfarray.blit_array(surface, patch.pixels.T)
        return _Sprite(look, wanted if rect == whole else None, now.position, rect, surface, depth, drawn)
