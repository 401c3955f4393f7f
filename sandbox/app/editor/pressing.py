"""Which gesture a press in a pane begins."""

import pygame

from sandbox.app.editor import movers_and_volumes
from sandbox.app.editor.box_drawing import DrawBox
from sandbox.app.editor.gestures import (
    Gesture,
    LinkGesture,
    Marquee,
    MoveDrag,
    MoveHandle,
    Orbit,
    Pan,
    PlaceGesture,
    Resize,
    Rotate,
    Ruler,
    Select,
)
from sandbox.app.editor.handles import AxisHandle, handle_at
from sandbox.app.editor.selection import is_at, point_entity_at
from sandbox.app.editor.tools import BOX, Placeable, Tool
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.view.ui import Pixel

_GESTURE_OF_TOOL: dict[Tool | Placeable, type[Gesture]] = {
    BOX: DrawBox,
    Tool.ORBIT: Orbit,
    Tool.PAN: Pan,
    Tool.RULER: Ruler,
    Tool.LINK: LinkGesture,
}


def begin(work: Workspace, pane: Pane, pixel: Pixel, button: int, mods: int) -> Gesture:
    """Return the gesture that a press begins, given its button, the tool and what is under the pointer."""
    if button == pygame.BUTTON_MIDDLE or (button == pygame.BUTTON_RIGHT and mods & pygame.KMOD_SHIFT):
        return Pan(work, pane, pixel)
    if button == pygame.BUTTON_RIGHT:
        return Orbit(work, pane, pixel)
    tool = work.modes.tool
    if tool in _GESTURE_OF_TOOL:
        return _GESTURE_OF_TOOL[tool](work, pane, pixel)
    if isinstance(tool, Placeable):
        return PlaceGesture(work, pane, pixel, tool)
    if mods & (pygame.KMOD_CTRL | pygame.KMOD_META):
        return Marquee(work, pane, pixel, adding=True)
    return _on_handle_or_pin(work, pane, pixel, mods) or _on_body_or_ground(work, pane, pixel, mods)


def _on_handle_or_pin(work: Workspace, pane: Pane, pixel: Pixel, mods: int) -> Gesture | None:
    selection = work.editor.selection
    if len(selection.ids) == 1 and work.editor.outline.is_free(selection.ids[0]):
        for body in selection.bodies(work.sim):
            for handle in movers_and_volumes.handles(body):
                if is_at(pane, handle.position, pixel, work.ui.scale):
                    return MoveHandle(work, pane, pixel, handle)
    point_entity = point_entity_at(work.sim, pane, pixel, work.ui.scale, work.editor.outline.is_free)
    if point_entity:
        return MoveDrag(work, pane, pixel, point_entity)
    if mods & (pygame.KMOD_SHIFT | pygame.KMOD_ALT):
        return None
    grip = handle_at(work.editor, work.modes.tool, pane.camera, pixel, work.ui.scale)
    if grip is None:
        return None
    if isinstance(grip, AxisHandle):
        return MoveDrag(work, pane, pixel, selection.live_point_entity(work.sim), grip.axis)
    return Resize(work, pane, pixel, grip.face)


def _on_body_or_ground(work: Workspace, pane: Pane, pixel: Pixel, mods: int) -> Gesture:
    if mods & pygame.KMOD_SHIFT:
        resize = Resize(work, pane, pixel)
        if resize.face:
            return resize
    body = Select(work, pane, pixel).pick.body
    is_on_nothing = body is None
    is_on_canvas = body == work.editor.outline.canvas and body not in work.editor.selection.ids
    if (is_on_nothing or is_on_canvas) and work.modes.tool is Tool.MOVE:
        return DrawBox(work, pane, pixel)
    if is_on_nothing:
        return Marquee(work, pane, pixel)
    if work.modes.tool is Tool.ROTATE:
        return Rotate(work, pane, pixel)
    return MoveDrag(work, pane, pixel)
