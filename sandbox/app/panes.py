"""The panes of the window: their cameras, following the player, the cutaway, and pointing into them."""

import math
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import (
    DOWN,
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
from sandbox.view.movers import MoverSprites, visible_movers
from sandbox.view.picture import Picture
from sandbox.view.raster import FAR
from sandbox.view.scene import Scene
from sandbox.view.solids import NO_BODY
from sandbox.view.ui import Pixel

QUAD = ("top", "iso", "front", "side")
CUT_STEP = 0.5  # The cutaway moves by this many metres at a time.
_CUT_SLACK = 0.75  # The ground may rise or sink this far before the cutaway follows, which redraws everything.
_ZOOM = 40.0  # A metre is this many pixels at first, at an interface scale of 1.
_FOLLOW_RATE = 7.0  # The camera closes on the player this quickly, per second.
_ROOF_PROBES = ((0, 0), (3, 0), (-3, 0), (0, 3), (0, -3))  # A roof is looked for at these offsets in x and z.


class CutMode(Enum):
    """When whatever hides the player is cut away."""

    AUTO = "auto"  # under a roof, and at a finding that is hidden
    ON = "on"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class PickResult:
    """What is under the pointer. With nothing there, the point is on the level of the grid."""

    point: Vec
    normal: Vec
    body: int | None


class Pane:
    """One view of the scene: a camera, a cutaway, and the picture that they give."""

    def __init__(self, scene: Scene, view: str, centre: Vec, zoom: float) -> None:
        self.camera = Camera(view, centre, zoom)
        self.cut: Plane | None = None
        self.visible_movers: list[int] = []
        self.adopt(scene)

    def adopt(self, scene: Scene) -> None:
        """Start a new picture, of this scene."""
        self.picture = Picture(scene, self.camera)
        self.movers = MoverSprites(self.picture, self.camera)

    def prepare(self, share: float) -> None:
        """Make sure that there is something to draw everywhere, at this share of the way between two ticks."""
        self.picture.cover_holes(self.visible_movers)
        self.movers.place([] if self.picture.turning else self.visible_movers, self.cut, share)

    def finish(self, share: float) -> None:
        """Make all that is in view sharp and up to date."""
        self.picture.paint_all()
        self.movers.place(self.visible_movers, self.cut, share)
        self.movers.finish()

    def shows(self, point: Vec) -> bool:
        """Return whether a point has escaped the cutaway."""
        return self.cut is None or dot(self.cut[:3], point) <= self.cut[3]

    def within(self, points: Floats) -> list[int]:
        """Return the indices of the points (N, 3) that are in the pane and have escaped the cutaway."""
        flat = self.camera.project_all(points)
        rect = self.camera.rect
        shown = ((flat >= rect.topleft) & (flat < rect.bottomright)).all(axis=1)
        if self.cut:
            shown &= points @ self.cut[:3] <= self.cut[3]
        indices: list[int] = np.flatnonzero(shown).tolist()
        return indices

    def sees(self, point: Vec) -> bool:
        """Return whether a point is in the pane, with nothing much in front of it."""
        x, y = self.camera.project(point)
        rect = self.camera.rect
        if not (rect.left <= x < rect.right and rect.top <= y < rect.bottom):
            return False
        depth, _ = self.depth_at((int(x), int(y)))
        return depth <= dot(point, self.camera.projection.toward) + 0.5

    def depth_at(self, pixel: Pixel) -> tuple[float, int]:
        """Return the depth and the body id that were last drawn at a pixel of the window."""
        dx, dy = self.camera.shift()
        return self.picture.at(pixel[0] - dx, pixel[1] - dy)

    def pick_at(self, pixel: Pixel) -> PickResult:
        """Return what is under a pixel. The picture says which body, and a ray says exactly where."""
        camera = self.camera
        sim = self.picture.scene.sim
        toward = camera.projection.toward
        depth, body = self.depth_at(pixel)
        middle = (pixel[0] + 0.5, pixel[1] + 0.5)
        if depth <= FAR or (body != NO_BODY and body not in sim.world.bodies):
            if camera.side_on:
                return PickResult(camera.on_plane(middle, camera.centre, toward), UP, None)
            return PickResult(camera.on_plane(middle, (0, 0, 0), UP), UP, None)
        slack = 0.05 + 4 / camera.zoom
        start = camera.unproject(middle, depth + slack)
        pieces = sim.poses.pose(body).pieces if body in sim.world.movers else sim.world.pieces.get(body, ())
        hit = first_hit(pieces_in(pieces, around(start, 2 * slack)), start, scale(toward, -1.0), 2 * slack)
        picked = None if body == NO_BODY else body
        if hit and hit.distance:
            return PickResult(hit.point, hit.normal, picked)
        return PickResult(camera.unproject(middle, depth), UP, picked)


class Panes:
    """The one large pane and the four small ones that can replace it, with the cutaway that they share."""

    def __init__(self, scene: Scene, view: str, scale: float) -> None:
        sim = scene.sim
        self.scene = scene
        self.follow = True
        self.camera_detached = False  # The user has moved the camera off the player, until they next steer.
        self.close_up: float | None = None  # After an overview, this is the zoom for when the player is steered.
        self.cut_mode = CutMode.AUTO
        self.cut_height = 2.5  # This is measured from the ground that the player last stood on.
        self.roofless = False  # The roofs are hidden, so an overview needs no cut.
        self.quad = False
        centre = _chest(sim, sim.player.position)
        self.main = Pane(scene, "iso", centre, _ZOOM * scale * 1.8 / sim.settings.height)
        self._quarters = {name: Pane(scene, name, centre, self.main.camera.zoom / 2) for name in QUAD}
        self._flat_zoom = 0.0  # The top, front and side panes share this.
        self._revealing: float | None = None  # Things over this height hide the finding that was gone to.
        self._anchor = sim.player.position  # The cutaway is measured from here.
        self._ground = self._anchor[1]
        self._indoors = False
        self._probed: object = None
        self.look(view)

    @property
    def shown(self) -> list[Pane]:
        """The panes that are on the screen."""
        return list(self._quarters.values()) if self.quad else [self.main]

    @property
    def steering(self) -> Camera:
        """The camera that the movement keys are relative to."""
        pane = self._quarters["iso"] if self.quad else self.main
        return pane.camera

    @property
    def cutting(self) -> bool:
        """Whether the cutaway is in use."""
        if self.cut_mode is not CutMode.AUTO:
            return self.cut_mode is CutMode.ON
        under_a_roof = self._indoors and not (self.roofless and self.close_up)
        return self._revealing is not None or under_a_roof

    def adopt(self, scene: Scene) -> None:
        """Show another scene through the same cameras."""
        self.scene = scene
        self._probed = None
        for pane in (self.main, *self._quarters.values()):
            pane.adopt(scene)

    def look(self, view: str) -> None:
        """Turn to a named view, or to "quad". Four panes show as much as one did, and the other way round."""
        centre = self.steering.centre
        zoom = self.steering.zoom
        was_quad = self.quad
        self.quad = view == "quad"
        panes = self._quarters if self.quad else {view: self.main}
        for name, pane in panes.items():
            pane.camera.look(name)
            pane.camera.centre = centre
            if self.quad != was_quad:
                _set_zoom(pane.camera, clamp(zoom / 2 if self.quad else zoom * 2, *ZOOMS))
                pane.adopt(self.scene)  # Its picture was told of no changes while it was off the screen.

    def lay_out(self, rect: pygame.Rect) -> None:
        """Share a part of the window between the panes."""
        self.main.camera.rect = rect
        width = rect.width // 2 - 1
        height = rect.height // 2 - 1
        corners = [(x, y) for y in (rect.top, rect.bottom - height) for x in (rect.left, rect.right - width)]
        for pane, corner in zip(self._quarters.values(), corners):
            pane.camera.rect = pygame.Rect(corner, (width, height))

    def at(self, pixel: Pixel) -> Pane | None:
        """Return the pane that a pixel of the window is in."""
        return next((pane for pane in self.shown if pane.camera.rect.collidepoint(pixel)), None)

    def frame(self, box: Bounds) -> None:
        """Make a box fill the panes, and stop following the player."""
        self.camera_detached = True
        for pane in self.shown:
            pane.camera.frame(box, closest=160.0 / clamp(max(size_of(box)), 1.0, 2.0))
        self._set_flat_zoom(min(camera.zoom for camera in self._flat_cameras()))

    def reveal(self, point: Vec, box: Bounds) -> None:
        """Frame a box, and cut away whatever stands between a point and the viewer."""
        self.frame(box)
        self._anchor = point
        self._ground = point[1]
        self.close_up = None
        world = self.scene.sim.world
        start = raised(point, CUT_STEP / 2)
        unseen = {number for number, body in world.bodies.items() if body.ghost} | self.scene.hidden
        hit = world.ray(start, self.steering.projection.toward, math.hypot(*size_of(world.bounds())), unseen)
        self._revealing = max(hit.point[1] - 0.02, start[1]) if hit else None
        if hit and self.cut_mode is CutMode.OFF:
            self.cut_mode = CutMode.AUTO

    def follow_player(self, foot: Vec, seconds: float) -> bool:
        """Move toward the player, and return whether there is further to go."""
        if self.camera_detached:
            return False
        self._revealing = None
        if self.close_up:
            zoom = self.close_up / 2 if self.quad else self.close_up
            for pane in self.shown:
                _set_zoom(pane.camera, max(pane.camera.zoom, zoom))
            self.close_up = None
        self._move_cutaway(foot)
        if not self.follow:
            return False
        goal = _chest(self.scene.sim, foot)
        moving = [_ease_toward(pane.camera, goal, seconds) for pane in self.shown]
        return any(moving)

    def update(self) -> None:
        """Begin a frame: decide the cutaway, and show the latest edits in the pictures."""
        edited = self.scene.sync()
        changed_zooms = [camera.zoom for camera in self._flat_cameras() if camera.zoom != self._flat_zoom]
        if changed_zooms:
            self._set_flat_zoom(changed_zooms[0])
        self._probe_roof()
        self.scene.movers_in_view = set()
        for pane in self.shown:
            pane.cut = self._cut_for(pane.camera)
            pane.visible_movers = visible_movers(self.scene, pane.camera)
            self.scene.movers_in_view.update(pane.visible_movers)
            pane.picture.begin_frame(pane.cut)
            pane.picture.show_edit(edited)
        self.refresh()

    def refresh(self) -> bool:
        """Tell the pictures of the scene's changes that can wait, and return whether there were any."""
        outdated = self.scene.take_outdated()
        for pane in self.shown:
            pane.picture.mark_dirty(outdated)
        return bool(outdated)

    def _flat_cameras(self) -> list[Camera]:
        return [pane.camera for name, pane in self._quarters.items() if name != "iso"]

    def _set_flat_zoom(self, zoom: float) -> None:
        self._flat_zoom = zoom
        for camera in self._flat_cameras():
            _set_zoom(camera, zoom)

    def _move_cutaway(self, foot: Vec) -> None:
        """Let the cutaway follow the player in coarse steps. A jump does not move it, but a long fall does."""
        player = self.scene.sim.player
        settled = player.kcc.grounded or player.data.grip or foot[1] < self._ground - 3
        if settled and abs(foot[1] - self._ground) > _CUT_SLACK:
            self._ground = foot[1]
        self._anchor = vec(new if abs(new - old) > 1 else old for new, old in zip(foot, self._anchor))

    def _cut_for(self, camera: Camera) -> Plane | None:
        if not self.cutting:
            return None
        if camera.side_on:  # From the side, it is what stands in front that hides the player.
            toward = camera.projection.toward
            return (*toward, dot(advance(self._anchor, toward, self.cut_height), toward))
        height = round(self._ground / CUT_STEP) * CUT_STEP + self.cut_height + 0.01
        if self._revealing is not None:
            height = min(height, self._revealing)
        return (*UP, height)

    def _probe_roof(self) -> None:
        """Decide whether the player is indoors, with a roof nearly all round and a floor below.

        Being under a bridge is not that, and neither is falling past the underside of the level.
        """
        if self._probed == (self._anchor, self._ground):
            return
        self._probed = (self._anchor, self._ground)
        sim = self.scene.sim
        world = sim.world
        x, y, z = self._anchor
        # After a rewind into a jump, the ground that was last stood on may be far below, under other floors.
        head = (x, max(self._ground + sim.settings.height, y), z)
        _, lowest, _, _, highest, _ = world.bounds()
        probes = [add(head, (dx, 0.0, dz)) for dx, dz in _ROOF_PROBES]
        roofs = sum(1 for probe in probes if world.ray(probe, UP, max(0.0, highest - head[1])))
        if roofs >= 4 and not self._indoors:
            floors = (world.ray(probe, DOWN, max(0.0, head[1] - lowest)) for probe in probes)
            self._indoors = any(floor and floor.distance for floor in floors)  # A probe inside a body finds none.
        else:
            self._indoors = self._indoors and roofs > 1


def _chest(sim: Simulation, foot: Vec) -> Vec:
    return raised(foot, sim.settings.height / 2)


def _set_zoom(camera: Camera, zoom: float) -> None:
    camera.projection = replace(camera.projection, zoom=zoom)


def _ease_toward(camera: Camera, goal: Vec, seconds: float) -> bool:
    """Move a camera toward a point, or jump there if it is out of sight. Return whether it was a pixel away."""
    pixels = math.dist(goal, camera.centre) * camera.zoom
    if pixels < 1 or pixels > camera.rect.width:
        camera.centre = goal
    else:
        camera.centre = lerp(camera.centre, goal, 1 - math.exp(-_FOLLOW_RATE * seconds))
    return pixels >= 1
