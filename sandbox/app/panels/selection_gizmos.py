"""What marks the selection out in a pane: brackets, handles, and its height above the ground."""

import numpy as np
import pygame

from sandbox.app.editor.handles import AxisHandle, handles_in, is_under
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import DOWN, Bounds, Vec, centre_of, corners_of, dot, raised
from sandbox.view import theme
from sandbox.view.debug_draw import DebugDraw

_BRACKET, _CLEAR = 10, 7  # pixels of a bracket's arms, and between it and the selection
_DROP_REACH, _ABYSS = 12.0, 2.0  # heights: how far down ground is looked for, and a line's length if there is none
_RESTING = 0.02  # metres
_MOST_SHADED = 60_000  # pixels


def draw_selection_gizmos(work: Workspace, pane: Pane, sketch: DebugDraw, box: Bounds) -> None:
    ui = work.ui
    if pane.camera.projection.up[1] > 0.1:
        _height(work, pane, sketch, box)
    if work.selection.ids:
        xs, ys = zip(*map(pane.camera.project, corners_of(box)))
        clear, arm = ui.px(_CLEAR), ui.px(_BRACKET)
        for x, right in ((min(xs) - clear, 1), (max(xs) + clear, -1)):
            for y, down in ((min(ys) - clear, 1), (max(ys) + clear, -1)):
                if max(abs(x), abs(y)) < 1e5:
                    corner = (x + right * arm, y), (x, y), (x, y + down * arm)
                    pygame.draw.lines(ui.screen, theme.WHITE, False, corner, ui.px(2))
    for handle in handles_in(work, pane.camera, box):
        hovered = is_under(handle, ui.pointer, ui.scale)
        if isinstance(handle, AxisHandle):
            if pane.camera.rect.collidepoint(handle.tail):
                _arrow(work, handle, theme.WHITE if hovered else theme.AXES[handle.axis])
        elif pane.camera.rect.collidepoint(handle.pixel):
            square = pygame.Rect(0, 0, ui.px(9), ui.px(9))
            square.center = round(handle.pixel.x), round(handle.pixel.y)
            ui.screen.fill(theme.INK, square.inflate(2, 2).clip(pane.camera.rect))
            ui.screen.fill(theme.WHITE if hovered else theme.SELECTED, square.clip(pane.camera.rect))


def _arrow(work: Workspace, handle: AxisHandle, colour: theme.Colour) -> None:
    screen, back = work.ui.screen, (handle.tail - handle.tip).normalize() * work.ui.scale
    neck, side = handle.tip + back * 13, back.rotate(90)
    shape = [handle.tip, neck + side * 6, neck + side * 1.6, handle.tail + side * 1.6]
    shape += [handle.tail - side * 1.6, neck - side * 1.6, neck - side * 6]
    pygame.draw.polygon(screen, colour, shape)
    pygame.draw.aalines(screen, theme.INK, True, shape)


def _height(work: Workspace, pane: Pane, sketch: DebugDraw, box: Bounds) -> None:
    """Drop lines from its lower corners, its shadow, and how far it is above what is under its middle."""
    world, height, (x0, y, z0, x1, _, z1) = work.sim.world, work.sim.settings.height, box
    x, _, z = centre_of(box)
    tops = list(dict.fromkeys([(x, y, z), *((a, y, b) for a in (x0, x1) for b in (z0, z1))]))
    hits = [world.ray(raised(top, _RESTING), DOWN, _DROP_REACH * height, work.scene.selected) for top in tops]
    drops = [hit.distance - _RESTING if hit else _ABYSS * height for hit in hits]
    if max(drops) < _RESTING:
        return
    if x1 > x0 and any(hits) and not pane.camera.side_on:
        _shadow(pane, sketch, box, max(drop for drop, hit in zip(drops, hits) if hit))
    for top, drop, hit in list(zip(tops, drops, hits))[len(tops) > 1 :]:
        if drop >= _RESTING and _drop_line(pane, sketch, top, drop) and hit:
            sketch.mark(hit.point, theme.WHITE, size=2)
    if hits[0] and drops[0] >= _RESTING:
        sketch.label((x1, hits[0].point[1], z1), f"{drops[0]:.2f} m up")


def _drop_line(pane: Pane, sketch: DebugDraw, top: Vec, drop: float) -> bool:
    """It is dashed, and the level hides it. Returns whether its foot is seen."""
    camera, (dx, dy) = pane.camera, pane.camera.shift()
    (x, y), per_metre = camera.project(top), camera.zoom * camera.projection.up[1]
    rect = pygame.Rect(x, y, 1, min(drop * per_metre, 1e5)).clip(camera.rect) if abs(x) + abs(y) < 1e6 else None
    if not rect:
        return False
    rows, toward = np.arange(rect.top, rect.bottom), camera.projection.toward
    depth = dot(top, toward) - (rows - y) / per_metre * toward[1] + 3 / camera.zoom
    seen, dash = depth >= pane.picture.depth_in(rect.move(-dx, -dy))[:, 0], round(4 * sketch.scale)
    for row in rows[:: 2 * dash][seen[:: 2 * dash]].tolist():
        sketch.screen.fill(theme.WHITE, (rect.x, row, round(sketch.scale), min(dash, rect.bottom - row)))
    return bool(seen[-1])


def _shadow(pane: Pane, sketch: DebugDraw, box: Bounds, drop: float) -> None:
    """Darkens whatever is drawn straight under it, so that the shadow drapes over edges and into holes."""
    camera, (x0, bottom, z0, x1, _, z1), (dx, dy) = pane.camera, box, pane.camera.shift()
    left, top, right, low = (
        camera.projection.canvas_boxes(np.array([(x0, bottom - drop, z0, x1, bottom, z1)]))[0]
        .clip(-1e8, 1e8)
        .tolist()
    )
    rect = pygame.Rect(left, top, right - left + 1, low - top + 1).clip(camera.window())
    if not 0 < rect.width * rect.height <= _MOST_SHADED * sketch.scale**2:
        return
    depth, inverse = pane.picture.depth_in(rect), camera.projection.inverse()
    columns, rows = np.arange(rect.left, rect.right) + 0.5, np.arange(rect.top, rect.bottom) + 0.5
    dark = np.ones(depth.shape, bool)
    for (by_x, by_y, by_depth), least, most in zip(inverse.T.tolist(), (x0, -1e6, z0), (x1, bottom - _RESTING, z1)):
        place = depth * np.float32(by_depth) + (columns * by_x).astype(np.float32)
        place += (rows * by_y).astype(np.float32)[:, None]
        dark &= (place > least + 0.01) & (place < most - 0.01)
    shade = pygame.Surface(rect.size, pygame.SRCALPHA)
    pygame.surfarray.pixels_alpha(shade).T[:] = dark.view(np.uint8) * np.uint8(110)
    sketch.screen.blit(shade, rect.move(dx, dy))
