"""The selection's handles: an arrow for each axis, and a square for each face. They sit outside its outline."""

from dataclasses import dataclass

import pygame

from sandbox.app.editor import body_edits
from sandbox.app.editor.face_picking import HeldFace
from sandbox.app.editor.state import Editor
from sandbox.app.editor.things import Things
from sandbox.app.editor.tools import Placeable, Tool
from sandbox.geometry.vec import Bounds, Vec, around, centre_of, dot, vec
from sandbox.physics.body import Body
from sandbox.view.camera import Camera
from sandbox.view.ui import Pixel

# These are in pixels, at an interface scale of 1. The first three are measured from the face.
_SQUARE_OFFSET = 12
_ARROW_TAIL = 26
_ARROW_TIP = 62
_GRIP = 7  # how near the pointer must be
_END_ON = 0.2  # of its true length, under which an axis is drawn too short to drag along
_MOST_BODIES = 500  # that are measured for the box round a selection


@dataclass(frozen=True, slots=True)
class AxisHandle:
    """An arrow that moves the selection along one world axis. Its ends are in pixels."""

    axis: int
    tail: pygame.Vector2
    tip: pygame.Vector2


@dataclass(frozen=True, slots=True)
class FaceHandle:
    """A square that resizes a body by one of its faces."""

    face: HeldFace
    pixel: pygame.Vector2


def selection_box(editor: Editor) -> Bounds | None:
    """Return the box round the selection, or None if nothing is selected."""
    if entity := editor.selection.live_point_entity(editor.sim):
        return around(entity.position(editor.sim), 0.0)
    bodies = editor.sim.world.bodies
    measured = [bodies[number] for number in editor.selection.ids[:_MOST_BODIES] if number in bodies]
    markers = {number: editor.sim.setup.markers[number] for number in editor.selection.marker_numbers(editor.sim)}
    selected = Things(measured, markers)
    return selected.bounds if selected else None


def _on_screen(camera: Camera, direction: Vec) -> pygame.Vector2 | None:
    """Return the unit vector in which a world direction is drawn, or None if it is seen end on."""
    direction_on_screen = pygame.Vector2(
        dot(direction, camera.projection.right), -dot(direction, camera.projection.up)
    )
    return direction_on_screen.normalize() if direction_on_screen.length() > _END_ON else None


def _side_of(box: Bounds, axis: int, sign: int, side_on: bool) -> Vec:
    """Return the middle of a face or, for a wall that is seen from above, of its top edge."""
    point = list(centre_of(box))
    if not side_on:
        point[1] = box[4]
    point[axis] = box[axis + 3] if sign > 0 else box[axis]
    return vec(point)


def handles_in(
    editor: Editor, tool: Tool | Placeable, camera: Camera, box: Bounds | None, scale: float
) -> list[AxisHandle | FaceHandle]:
    """Return the selection's handles as one camera sees them, given the box round the selection."""
    selection = editor.selection
    if box is None or selection.edge or tool is not Tool.MOVE:
        return []
    entity = selection.live_point_entity(editor.sim)
    if entity and entity.is_fixed(editor.sim):
        return []
    if not all(editor.outline.is_free(item) for item in selection.items(editor.sim)):
        return []
    handles: list[AxisHandle | FaceHandle] = []
    for axis in range(3):
        outward = _on_screen(camera, body_edits.axis_vector(axis))
        if outward:
            base = pygame.Vector2(camera.project(_side_of(box, axis, 1, camera.side_on)))
            tail = base + outward * _ARROW_TAIL * scale
            tip = base + outward * _ARROW_TIP * scale
            handles.append(AxisHandle(axis, tail, tip))
    if len(selection.ids) == 1 and not selection.markers:
        for body in selection.bodies(editor.sim):
            handles.extend(_face_handles(camera, body, scale))
    return handles


def _face_handles(camera: Camera, body: Body, scale: float) -> list[FaceHandle]:
    box = body_edits.local_bounds(body)
    handles = []
    for axis in range(3):
        for sign in (1, -1):
            normal = body.transform.turn(body_edits.axis_vector(axis, sign))
            outward = _on_screen(camera, normal)
            is_bottom = axis == 1 and sign < 0
            if outward and (camera.side_on or not is_bottom):
                point = body.transform.apply(_side_of(box, axis, sign, camera.side_on))
                pixel = camera.project(point) + outward * _SQUARE_OFFSET * scale
                handles.append(FaceHandle(HeldFace(body, point, normal), pixel))
    return handles


def is_under(handle: AxisHandle | FaceHandle, pixel: Pixel, scale: float) -> bool:
    """Return whether the pointer is near enough to a handle to take it."""
    if isinstance(handle, FaceHandle):
        return handle.pixel.distance_to(pixel) <= _GRIP * scale
    run = handle.tip - handle.tail
    share = min(1.0, max(0.0, (pixel - handle.tail).dot(run) / run.length_squared()))
    return (handle.tail + run * share).distance_to(pixel) <= _GRIP * scale


def handle_at(
    editor: Editor, tool: Tool | Placeable, camera: Camera, pixel: Pixel, scale: float
) -> AxisHandle | FaceHandle | None:
    """Return the selection's handle that is under the pointer, if one is."""
    handles = handles_in(editor, tool, camera, selection_box(editor), scale)
    return next((handle for handle in handles if is_under(handle, pixel, scale)), None)
