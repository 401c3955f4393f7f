"""The selection's handles: an arrow for each axis, and a square for each face. They sit outside its outline."""

from dataclasses import dataclass

import pygame

from sandbox.app.editor import body_edits
from sandbox.app.editor.face_picking import HeldFace
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import Bounds, Vec, around, centre_of, dot, vec
from sandbox.physics.body import Body
from sandbox.view.camera import Camera
from sandbox.view.ui import Pixel

# In pixels from the face, at an interface scale of 1.
_SQUARE, _TAIL, _TIP = 12, 26, 62
_GRIP = 7  # how near the pointer must be
_END_ON = 0.2  # of its true length, under which an axis is drawn too short to drag along
_MOST_BODIES = 500  # that are measured for the box round a selection


@dataclass(frozen=True, slots=True)
class AxisHandle:
    axis: int
    tail: pygame.Vector2
    tip: pygame.Vector2


@dataclass(frozen=True, slots=True)
class FaceHandle:
    face: HeldFace
    pixel: pygame.Vector2


def selection_box(work: Workspace) -> Bounds | None:
    if entity := work.selection.live_point_entity(work.sim):
        return around(entity.position(work.sim), 0.0)
    bodies = work.sim.world.bodies
    some = [bodies[number] for number in work.selection.ids[:_MOST_BODIES] if number in bodies]
    return body_edits.bounds_of_all(some) if some else None


def _on_screen(camera: Camera, direction: Vec) -> pygame.Vector2 | None:
    way = pygame.Vector2(dot(direction, camera.projection.right), -dot(direction, camera.projection.up))
    return way.normalize() if way.length() > _END_ON else None


def _side_of(box: Bounds, axis: int, sign: int, side_on: bool) -> Vec:
    """The middle of a face or, for a wall that is seen from above, of its top edge."""
    point = list(centre_of(box))
    point[1] = point[1] if side_on else box[4]
    point[axis] = box[axis + 3 * (sign > 0)]
    return vec(point)


def handles_in(work: Workspace, camera: Camera, box: Bounds | None) -> list[AxisHandle | FaceHandle]:
    selection, scale, found = work.selection, work.ui.scale, list[AxisHandle | FaceHandle]()
    entity = selection.live_point_entity(work.sim)
    if box is None or selection.edge or work.tool not in ("move", "lift", "resize"):
        return found
    if (entity and entity.is_fixed(work.sim)) or not all(map(work.outline.is_free, selection.items(work.sim))):
        return found
    for axis in range(3):
        if way := _on_screen(camera, vec(k == axis for k in range(3))):
            base = pygame.Vector2(camera.project(_side_of(box, axis, 1, camera.side_on)))
            found.append(AxisHandle(axis, base + way * _TAIL * scale, base + way * _TIP * scale))
    return (
        found + [each for body in selection.bodies(work.sim) for each in _faces(camera, body, scale)]
        if len(selection.ids) == 1
        else found
    )


def _faces(camera: Camera, body: Body, scale: float) -> list[FaceHandle]:
    box, found = body_edits.local_bounds(body), []
    for axis, sign in ((axis, sign) for axis in range(3) for sign in (1, -1)):
        normal = body.transform.turn(vec(sign * (k == axis) for k in range(3)))
        if (way := _on_screen(camera, normal)) and (camera.side_on or (axis, sign) != (1, -1)):
            point = body.transform.apply(_side_of(box, axis, sign, camera.side_on))
            found.append(FaceHandle(HeldFace(body, point, normal), camera.project(point) + way * _SQUARE * scale))
    return found


def is_under(handle: AxisHandle | FaceHandle, pixel: Pixel, scale: float) -> bool:
    if isinstance(handle, FaceHandle):
        return handle.pixel.distance_to(pixel) <= _GRIP * scale
    run = handle.tip - handle.tail
    share = min(1.0, max(0.0, (pixel - handle.tail).dot(run) / run.length_squared()))
    return (handle.tail + run * share).distance_to(pixel) <= _GRIP * scale


def handle_at(work: Workspace, pane: Pane, pixel: Pixel) -> AxisHandle | FaceHandle | None:
    handles = handles_in(work, pane.camera, selection_box(work))
    return next((each for each in handles if is_under(each, pixel, work.ui.scale)), None)
