"""The panes of the window: their cameras, following the player, the cutaway, and pointing into them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import (
    UP,
    Bounds,
    Plane,
    Vec,
    add,
    advance,
    around,
    clamp,
    dot,
    lerp,
    raised,
    scale,
    size_of,
    vec,
)
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import first_hit
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import ZOOMS, Camera
from sandbox.view.movers import MoverSprites
from sandbox.view.picture import Picture
from sandbox.view.raster import FAR
from sandbox.view.scene import Scene
from sandbox.view.solids import NO_BODY
from sandbox.view.ui import Pixel

QUAD = ("top", "iso", "front", "side")
CUT_MODES = ("auto", "on", "off")
CUT_STEP = 0.5  # metres
_CUT_SLACK = 0.75  # how far the ground may rise or sink before the cutaway follows: each move redraws everything
_ZOOM = 40.0  # pixels to a metre at first, at an interface scale of 1
_FOLLOW_RATE = 7.0  # how quickly the camera closes on the player, per second
_LARGEST_LIFTED = 520  # pixels across a dragged body that is drawn as a sprite, at an interface scale of 1
_ROOF_PROBES = ((0, 0), (3, 0), (-3, 0), (0, 3), (0, -3))


@dataclass(frozen=True, slots=True)
class PickResult:
    """What is under the pointer. With nothing there, the point is on the level of the grid."""

    point: Vec
    normal: Vec
    body: int | None


class Pane:
    def __init__(self, scene: Scene, view: str, centre: Vec, zoom: float) -> None:
        self.camera = Camera(view, centre, zoom)
        self.picture = Picture(scene)
        self.movers = MoverSprites(self.picture)
        self.cut: Plane | None = None

    def shows(self, point: Vec) -> bool:
        """Whether a point has escaped the cutaway."""
        return self.cut is None or dot(self.cut[:3], point) <= self.cut[3]

    def within(self, points: Floats) -> list[int]:
        """Which of these points (N, 3) are in the pane, and have escaped the cutaway."""
        flat, rect = self.camera.project_all(points), self.camera.rect
        inside = ((flat >= rect.topleft) & (flat < rect.bottomright)).all(axis=1)
        found: list[int] = np.flatnonzero(
            inside & (points @ self.cut[:3] <= self.cut[3]) if self.cut else inside
        ).tolist()
        return found

    def sees(self, point: Vec) -> bool:
        """Whether a point is in the pane, with nothing much in front of it."""
        x, y = self.camera.project(point)
        if not (
            self.camera.rect.left <= x < self.camera.rect.right
            and self.camera.rect.top <= y < self.camera.rect.bottom
        ):
            return False
        return self.depth_at((int(x), int(y)))[0] <= dot(point, self.camera.projection.toward) + 0.5

    def depth_at(self, pixel: Pixel) -> tuple[float, int]:
        dx, dy = self.camera.shift()
        return self.picture.at(pixel[0] - dx, pixel[1] - dy)

    def pick_at(self, pixel: Pixel) -> PickResult:
        camera, world, toward = self.camera, self.picture.scene.sim.world, self.camera.projection.toward
        (depth, body), middle = self.depth_at(pixel), (pixel[0] + 0.5, pixel[1] + 0.5)
        if depth <= FAR or (body != NO_BODY and body not in world.bodies):
            ground = (
                camera.on_plane(middle, camera.centre, toward)
                if camera.side_on
                else camera.on_plane(middle, (0, 0, 0), UP)
            )
            return PickResult(ground, UP, None)
        # The picture says which body, and a ray says exactly where.
        slack = 0.05 + 4 / camera.zoom
        start = camera.unproject(middle, depth + slack)
        pieces = (
            self.picture.scene.sim.poses.pose(body).pieces if body in world.movers else world.pieces.get(body, ())
        )
        hit = first_hit(pieces_in(pieces, around(start, 2 * slack)), start, scale(toward, -1.0), 2 * slack)
        exact = (hit.point, hit.normal) if hit and hit.distance else (camera.unproject(middle, depth), UP)
        return PickResult(*exact, None if body == NO_BODY else body)


class Panes:
    def __init__(self, scene: Scene, view: str, scale: float) -> None:
        self.scene = scene
        self.follow = True
        self.camera_detached = False  # the user has moved the camera off the player, until they next steer
        self.close_up: float | None = None  # after an overview, the zoom for when the player is next steered
        self._flat_zoom = 0.0  # the one that the top, front and side panes share
        self.cut_mode = "auto"
        self.cut_height = 2.5  # above the ground that the player last stood on
        self.roofless = False  # the roofs are hidden, so an overview needs no cut
        self._revealing: float | None = None  # the height over which things hide the finding that was gone to
        self.quad = False
        centre = self._chest(scene.sim, scene.sim.player.position)
        self.main = Pane(scene, "iso", centre, _ZOOM * scale * 1.8 / scene.sim.settings.height)
        self._others = {name: Pane(scene, name, centre, self.main.camera.zoom / 2) for name in QUAD}
        self._anchor = scene.sim.player.position  # the cutaway is measured from here
        self._ground = self._anchor[1]
        self._indoors = False
        self._probed: object = None
        self.look(view)

    @property
    def shown(self) -> list[Pane]:
        return list(self._others.values()) if self.quad else [self.main]

    @property
    def steering(self) -> Camera:
        """The camera that the movement keys are relative to."""
        return (self._others["iso"] if self.quad else self.main).camera

    @property
    def cutting(self) -> bool:
        under_a_roof = self._indoors and not (self.roofless and self.close_up)
        return self.cut_mode == "on" or (self.cut_mode == "auto" and (self._revealing is not None or under_a_roof))

    def adopt(self, scene: Scene) -> None:
        """Show another scene through the same cameras."""
        self.scene, self._probed = scene, None
        for pane in (self.main, *self._others.values()):
            pane.picture = Picture(scene)
            pane.movers = MoverSprites(pane.picture)

    def look(self, view: str) -> None:
        """Four panes show as much as one did, and the other way round."""
        centre, zoom, was_quad = self.steering.centre, self.steering.zoom, self.quad
        self.quad = view == "quad"
        for name, pane in self._others.items() if self.quad else [(view, self.main)]:
            pane.camera.look(name)
            pane.camera.centre = centre
            if self.quad != was_quad:
                pane.camera.projection = replace(
                    pane.camera.projection, zoom=clamp(zoom * (0.5 if self.quad else 2), *ZOOMS)
                )

    def lay_out(self, rect: pygame.Rect) -> None:
        self.main.camera.rect = rect
        width, height = rect.width // 2 - 1, rect.height // 2 - 1
        for index, pane in enumerate(self._others.values()):
            x, y = rect.right - width if index % 2 else rect.x, rect.bottom - height if index // 2 else rect.y
            pane.camera.rect = pygame.Rect(x, y, width, height)

    def at(self, pixel: Pixel) -> Pane | None:
        return next((pane for pane in self.shown if pane.camera.rect.collidepoint(pixel)), None)

    def frame(self, box: Bounds) -> None:
        self.camera_detached = True
        for pane in self.shown:
            pane.camera.frame(box, closest=160.0 / max(1.0, min(max(size_of(box)), 2.0)))
        self._share_scale(min)

    def _share_scale(self, pick: Callable[[list[float]], float]) -> None:
        cameras = [pane.camera for name, pane in self._others.items() if name != "iso"]
        self._flat_zoom = pick([camera.zoom for camera in cameras])
        for camera in (each for each in cameras if each.zoom != self._flat_zoom):
            camera.projection = replace(camera.projection, zoom=self._flat_zoom)

    def reveal(self, point: Vec, box: Bounds) -> None:
        """Frame a box, and cut away whatever stands between a point and the viewer."""
        self.frame(box)
        self._anchor, self._ground, self.close_up = point, point[1], None
        world, start = self.scene.sim.world, raised(point, CUT_STEP / 2)
        unseen = {number for number, body in world.bodies.items() if body.ghost} | self.scene.hidden
        hit = world.ray(start, self.steering.projection.toward, math.hypot(*size_of(world.bounds())), unseen)
        self._revealing = max(hit.point[1] - 0.02, start[1]) if hit else None
        self.cut_mode = "auto" if hit and self.cut_mode == "off" else self.cut_mode

    def follow_player(self, foot: Vec, seconds: float) -> bool:
        """Move toward the player. Returns whether there is further to go."""
        if self.camera_detached:
            return False
        sim, moving, self._revealing = self.scene.sim, False, None
        if self.close_up:
            for camera in (pane.camera for pane in self.shown):
                camera.projection = replace(
                    camera.projection, zoom=max(camera.zoom, self.close_up / (2 if self.quad else 1))
                )
            self.close_up = None
        if sim.player.kcc.grounded or sim.player.data.grip or foot[1] < self._ground - 3:
            self._ground = foot[1] if abs(foot[1] - self._ground) > _CUT_SLACK else self._ground
        self._anchor = vec(new if abs(new - old) > 1 else old for new, old in zip(foot, self._anchor))
        goal = self._chest(sim, foot)
        for camera in (pane.camera for pane in self.shown if self.follow):
            pixels = math.dist(goal, camera.centre) * camera.zoom
            far = pixels > camera.rect.width
            camera.centre = (
                goal if far or pixels < 1 else lerp(camera.centre, goal, 1 - math.exp(-_FOLLOW_RATE * seconds))
            )
            moving |= pixels >= 1
        return moving

    def update(self, dragging: bool = False) -> None:
        """Catch up with edits, and decide the cutaway."""
        zoom = max(pane.camera.zoom for pane in self.shown)
        lifted = self.scene.solids.lifted
        boxes = self.scene.sync(dragging * _LARGEST_LIFTED * self.scene.weight / zoom)
        self._share_scale(lambda zooms: next((zoom for zoom in zooms if zoom != self._flat_zoom), self._flat_zoom))
        self._probe_roof()
        for pane in (self.main, *self._others.values()):
            # A body that is put down loses its sprite, so the picture must have it at once.
            pane.picture.damage(boxes, urgent=not lifted <= self.scene.solids.lifted)
        self.refresh()
        for pane in self.shown:
            toward = pane.camera.projection.toward
            if not self.cutting:
                pane.cut = None
            elif pane.camera.side_on:  # From the side, it is what stands in front that hides the player.
                pane.cut = (*toward, dot(advance(self._anchor, toward, self.cut_height), toward))
            else:
                height = round(self._ground / CUT_STEP) * CUT_STEP + self.cut_height + 0.01
                pane.cut = (*UP, height if self._revealing is None else min(height, self._revealing))

    def refresh(self) -> None:
        if outdated := self.scene.take_outdated():
            for pane in (self.main, *self._others.values()):
                pane.picture.refresh(outdated)

    def _probe_roof(self) -> None:
        """Indoors is where there is a roof nearly all round. Walking under a bridge does not count."""
        world = self.scene.sim.world
        if self._probed == (self._anchor, self._ground):
            return
        self._probed = (self._anchor, self._ground)
        start = (self._anchor[0], self._ground + self.scene.sim.settings.height, self._anchor[2])
        starts = [add(start, (x, 0.0, z)) for x, z in _ROOF_PROBES]
        roofed = sum(bool(world.ray(each, UP, max(0.0, world.bounds()[4] - each[1]))) for each in starts)
        self._indoors = roofed >= 4 or (self._indoors and roofed > 1)

    @staticmethod
    def _chest(sim: Simulation, foot: Vec) -> Vec:
        return raised(foot, sim.settings.height / 2)
