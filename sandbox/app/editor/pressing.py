"""Which gesture a press in a pane begins."""

import pygame

from sandbox.app.editor import edit_commands, movers_and_volumes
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
from sandbox.app.editor.selection import is_at, pin_at
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.view.ui import Pixel


def begin(work: Workspace, pane: Pane, pixel: Pixel, button: int, mods: int) -> Gesture:
    tool = work.tool
    if button == pygame.BUTTON_MIDDLE or (button == pygame.BUTTON_RIGHT and mods & pygame.KMOD_SHIFT):
        return Pan(work, pane, pixel)
    if button == pygame.BUTTON_RIGHT:
        return Orbit(work, pane, pixel)
    if tool == "box":
        return DrawBox(work, pane, pixel)
    if tool in edit_commands.PLACEABLE:
        return PlaceGesture(work, pane, pixel)
    if kind := {"orbit": Orbit, "pan": Pan, "ruler": Ruler, "link": LinkGesture}.get(tool):
        return kind(work, pane, pixel)
    if mods & (pygame.KMOD_CTRL | pygame.KMOD_META):
        return Marquee(work, pane, pixel, adding=True)
    for body in (
        work.selection.bodies(work.sim)
        if len(work.selection.ids) == 1 and work.outline.is_free(work.selection.ids[0])
        else ()
    ):
        for handle in movers_and_volumes.handles(body):
            if is_at(pane, handle.position, pixel, work.ui.scale):
                return MoveHandle(work, pane, pixel, handle)
    if point_entity := pin_at(work.sim, pane, pixel, work.ui.scale, work.outline.is_free):
        return MoveDrag(work, pane, pixel, point_entity)
    grip = None if mods & (pygame.KMOD_SHIFT | pygame.KMOD_ALT) else handle_at(work, pane, pixel)
    if isinstance(grip, AxisHandle):
        return MoveDrag(work, pane, pixel, work.selection.live_point_entity(work.sim), grip.axis)
    if grip:
        return Resize(work, pane, pixel, grip.face)
    if (tool == "resize" or mods & pygame.KMOD_SHIFT) and (resize := Resize(work, pane, pixel)).face:
        return resize
    if Select(work, pane, pixel).pick_at.body is None:
        return (DrawBox if tool == "move" else Marquee)(work, pane, pixel)
    return (Rotate if tool == "rotate" else MoveDrag)(work, pane, pixel)
