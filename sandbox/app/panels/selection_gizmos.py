"""What marks things out in a pane: brackets, handles, heights, moving shadows, and the ghost of a placement."""

from collections.abc import Sequence

import numpy as np
import pygame

from sandbox.app.editor import placing
from sandbox.app.editor.handles import AxisHandle, FaceHandle, is_under
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import Placeable, Placement
from sandbox.app.panels.symbols import symbol_of
from sandbox.app.panes import Pane, PickResult
from sandbox.geometry.vec import DOWN, Bounds, Vec, add, centre_of, corners_of, dot, raised
from sandbox.physics.body import Body, Sphere
from sandbox.physics.piece import pieces_of
from sandbox.view import theme
from sandbox.view.camera import Camera
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.scene import Scene
from sandbox.view.ui import Ui

_BRACKET = 10  # pixels of a bracket's arms
_CLEARANCE = 7  # pixels between a bracket and the selection
_FAR_OFF = 1e5  # pixels. Nothing is drawn further out, where pygame's integers could overflow.
_DROP_REACH = 12.0  # heights of the character, as far down as which ground is looked for
_ABYSS = 2.0  # heights of the character, which is a drop line's length if there is no ground
_RESTING = 0.02  # metres above the ground, within which a body stands on it
_STEEPEST_VIEW = 0.1  # If less of the vertical shows than this, the view is from above, and shows no heights.
_MOST_SHADED = 60_000  # pixels
_MOST_MOVER_SHADOWS = 6
_SHADOW_ALPHA = 110
_SHADOW_INSET = 0.01  # metres, which keeps the shadow off walls that are flush with the selection


def draw_brackets(ui: Ui, camera: Camera, box: Bounds) -> None:
    """Draw a bracket at each corner of the rectangle that a box covers on the screen."""
    xs, ys = zip(*map(camera.project, corners_of(box)))
    clearance = ui.px(_CLEARANCE)
    arm = ui.px(_BRACKET)
    for x, across in ((min(xs) - clearance, arm), (max(xs) + clearance, -arm)):
        for y, down in ((min(ys) - clearance, arm), (max(ys) + clearance, -arm)):
            if max(abs(x), abs(y)) < _FAR_OFF:
                pygame.draw.lines(ui.screen, theme.WHITE, False, ((x + across, y), (x, y), (x, y + down)), ui.px(2))


def draw_handles(ui: Ui, camera: Camera, handles: Sequence[AxisHandle | FaceHandle]) -> None:
    """Draw the arrows that move the selection, and the squares that move its faces."""
    for handle in handles:
        hovered = is_under(handle, ui.pointer, ui.scale)
        if isinstance(handle, AxisHandle):
            if camera.rect.collidepoint(handle.tail):
                _draw_arrow(ui, handle, theme.WHITE if hovered else theme.AXES[handle.axis])
        elif camera.rect.collidepoint(handle.pixel):
            square = pygame.Rect(0, 0, ui.px(9), ui.px(9))
            square.center = round(handle.pixel.x), round(handle.pixel.y)
            ui.screen.fill(theme.INK, square.inflate(2, 2).clip(camera.rect))
            ui.screen.fill(theme.WHITE if hovered else theme.SELECTED, square.clip(camera.rect))


def _draw_arrow(ui: Ui, handle: AxisHandle, colour: theme.Colour) -> None:
    back = (handle.tail - handle.tip).normalize() * ui.scale
    neck = handle.tip + back * 13
    barb = back.rotate(90) * 6
    shaft = back.rotate(90) * 1.6
    shape = [
        handle.tip,
        neck + barb,
        neck + shaft,
        handle.tail + shaft,
        handle.tail - shaft,
        neck - shaft,
        neck - barb,
    ]
    pygame.draw.polygon(ui.screen, colour, shape)
    pygame.draw.aalines(ui.screen, theme.INK, True, shape)


def draw_height(pane: Pane, sketch: DebugDraw, scene: Scene, box: Bounds) -> None:
    """Draw a box's shadow, lines down from its lower corners, and how far it is above what is under its middle."""
    if pane.camera.projection.up[1] <= _STEEPEST_VIEW:
        return
    height = scene.sim.settings.height
    x0, bottom, z0, x1, _, z1 = box
    middle_x, _, middle_z = centre_of(box)
    middle = (middle_x, bottom, middle_z)
    corners = list(dict.fromkeys((x, bottom, z) for x in (x0, x1) for z in (z0, z1)))
    hits = {
        top: scene.sim.world.ray(raised(top, _RESTING), DOWN, _DROP_REACH * height, scene.selected)
        for top in dict.fromkeys([middle, *corners])
    }
    drops = {top: hit.distance - _RESTING if hit else _ABYSS * height for top, hit in hits.items()}
    if max(drops.values()) < _RESTING:
        return
    drops_to_ground = [drop for top, drop in drops.items() if hits[top]]
    if x1 > x0 and drops_to_ground and not pane.camera.side_on:
        _draw_shadow(pane, sketch, box, max(drops_to_ground))
    for corner in corners:
        if drops[corner] >= _RESTING:
            foot_is_seen = _draw_drop_line(pane, sketch, corner, drops[corner])
            hit = hits[corner]
            if hit and foot_is_seen:
                sketch.mark(hit.point, theme.WHITE, size=2)
    ground = hits[middle]
    if ground and drops[middle] >= _RESTING:
        sketch.label((x1, ground.point[1], z1), f"{drops[middle]:.2f} m up")


def draw_shadows_of_movers(pane: Pane, sketch: DebugDraw, scene: Scene) -> None:
    """Draw the shadows of the movers in a pane, if they are few. A shadow is a box, so one that turns has none."""
    if len(pane.visible_movers) > _MOST_MOVER_SHADOWS or pane.camera.side_on or pane.picture.turning:
        return
    sim = scene.sim
    for number in pane.visible_movers:
        pose = sim.poses.pose(number)
        motion = pose.built.motion
        if not pose.present or pose.built.ghost or (motion and motion.turns):
            continue
        x, _, z = centre_of(pose.bounds)
        underside = (x, pose.bounds[1], z)
        ground = sim.world.ray(underside, DOWN, _DROP_REACH * sim.settings.height)
        if ground and ground.distance > _RESTING and pane.shows(underside):
            _draw_shadow(pane, sketch, pose.bounds, ground.distance)


def draw_placement(sketch: DebugDraw, editor: Editor, placeable: Placeable, pick: PickResult) -> None:
    """Draw the ghost of what a click would put down."""
    settings = editor.sim.settings
    spot = placing.spot_for(editor, placeable, pick)
    if placeable.kind in (Placement.SPAWN, Placement.NPC, Placement.PLAYER, Placement.GOAL):
        sketch.capsule(spot, settings.radius, settings.height, theme.WHITE)
        return
    things = placing.new_things(editor, placeable, spot, new_id=lambda: 0)
    for body in things.bodies:
        _draw_ghost(sketch, body)
    for marker in things.markers.values():
        sketch.ring(spot, settings.radius, theme.WHITE)
        sketch.icon(marker.position, symbol_of(marker).icon, theme.SELECTED, 21)


def _draw_ghost(sketch: DebugDraw, body: Body) -> None:
    pieces = pieces_of(body)
    toward = sketch.camera.projection.toward
    for piece in pieces:
        for face, plane in zip(range(len(piece.solid.faces)), piece.solid.planes):
            if not piece.radius and dot(plane[:3], toward) > 0:
                sketch.patch(piece.solid.corners(face), theme.SELECTED, width=1)
    if isinstance(body.shape, Sphere):
        sketch.outline(pieces, theme.SELECTED, 1)
    if body.motion and body.motion.path:
        sketch.path([add(body.transform.position, offset) for offset in body.motion.course], theme.MOVER_PATH, 1)


def _draw_drop_line(pane: Pane, sketch: DebugDraw, top: Vec, drop: float) -> bool:
    """Draw a dashed line straight down, which the level hides. Return whether its foot is seen."""
    camera = pane.camera
    x, y = camera.project(top)
    if abs(x) + abs(y) >= 10 * _FAR_OFF:
        return False
    pixels_per_metre = camera.zoom * camera.projection.up[1]
    line = pygame.Rect(x, y, 1, min(drop * pixels_per_metre, _FAR_OFF)).clip(camera.rect)
    if not line:
        return False
    rows = np.arange(line.top, line.bottom)
    toward = camera.projection.toward
    bias = 3 / camera.zoom  # It keeps a line that runs down a wall in front of that wall.
    depths = dot(top, toward) - (rows - y) / pixels_per_metre * toward[1] + bias
    shift_x, shift_y = camera.shift()
    seen = depths >= pane.picture.depth_in(line.move(-shift_x, -shift_y))[:, 0]
    dash = round(4 * sketch.scale)
    dash_tops = rows[:: 2 * dash]
    for row in dash_tops[seen[:: 2 * dash]].tolist():
        sketch.screen.fill(theme.WHITE, (line.x, row, round(sketch.scale), min(dash, line.bottom - row)))
    return bool(seen[-1])


def _draw_shadow(pane: Pane, sketch: DebugDraw, box: Bounds, drop: float) -> None:
    """Darken whatever is drawn straight under a box, so that its shadow drapes over edges and into holes."""
    camera = pane.camera
    x0, bottom, z0, x1, _, z1 = box
    space_below = np.array([(x0, bottom - drop, z0, x1, bottom, z1)])
    left, top, right, low = camera.projection.canvas_boxes(space_below)[0].clip(-1e8, 1e8).tolist()
    rect = pygame.Rect(left, top, right - left + 1, low - top + 1).clip(camera.window())
    if not 0 < rect.width * rect.height <= _MOST_SHADED * sketch.scale**2:
        return
    depths = pane.picture.depth_in(rect)
    columns = np.arange(rect.left, rect.right) + 0.5
    rows = np.arange(rect.top, rect.bottom) + 0.5
    least = (x0, -1e6, z0)  # The sky, which is infinitely far off, lies lower still.
    most = (x1, bottom - _RESTING, z1)
    is_dark = np.ones(depths.shape, bool)
    for axis, (per_column, per_row, per_depth) in enumerate(camera.projection.inverse().T.tolist()):
        coordinates = depths * np.float32(per_depth) + (columns * per_column).astype(np.float32)
        coordinates += (rows * per_row).astype(np.float32)[:, None]
        is_dark &= (coordinates > least[axis] + _SHADOW_INSET) & (coordinates < most[axis] - _SHADOW_INSET)
    shade = pygame.Surface(rect.size, pygame.SRCALPHA)
    pygame.surfarray.pixels_alpha(shade).T[:] = np.where(is_dark, np.uint8(_SHADOW_ALPHA), np.uint8(0))
    sketch.screen.blit(shade, rect.move(camera.shift()))
