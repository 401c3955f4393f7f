"""Clicks and drags in a pane."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pygame

from sandbox.app.editor import body_edits, edit_commands, linking, movers_and_volumes
from sandbox.app.editor.face_picking import HeldFace, face_at
from sandbox.app.editor.later_edits import latest_bodies, with_later_edits
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.selection import PointEntity, Selection, edge_at, marked_box, pin_at, volume_at
from sandbox.app.editor.snapping import PULL
from sandbox.app.panes import Pane, PickResult
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import (
    UP,
    Vec,
    add,
    around,
    centre_of,
    cross,
    dot,
    horizontal_distance,
    lerp,
    nearest_on_segment,
    scale,
    show,
    size_of,
    sub,
    vec,
)
from sandbox.level.edit import Edit
from sandbox.physics.body import Body
from sandbox.view import theme
from sandbox.view.camera import plane_axis
from sandbox.view.debug_draw import DebugDraw
from sandbox.view.ui import Pixel

_CLICK = 4  # pixels that the pointer may stray before a press is a drag
_ORBIT = 0.35  # degrees for a pixel


class Gesture:
    """The base does nothing."""

    label = ""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        self.work, self.pane, self.camera = work, pane, pane.camera
        self.start = self.last = start
        self.dragging = False

    def moved(self, pixel: Pixel, mods: int) -> None:
        self.dragging = self.dragging or math.dist(pixel, self.start) >= _CLICK * self.work.ui.scale
        if self.dragging:
            self.drag(pixel, mods)
            self.last = pixel

    def released(self) -> None:
        if self.dragging:
            self.work.session.commit(self.label)
        else:
            self.click()

    def cancel(self) -> None:
        self.work.session.cancel()

    def drag(self, pixel: Pixel, mods: int) -> None:
        """Follow the pointer."""

    def click(self) -> None:
        """Act on a press that never became a drag."""

    def draw(self, sketch: DebugDraw) -> None:
        """Draw over the pane in which it began."""

    def _along(self, pixel: Pixel, direction: Vec) -> float:
        """How far along a world direction the pointer has gone. Seen end on, it follows up and down."""
        projection = self.camera.projection
        x, y = dot(direction, projection.right), -dot(direction, projection.up)
        x, y = (x, y) if x * x + y * y > 0.02 else (0.0, -1.0)
        return ((pixel[0] - self.start[0]) * x + (pixel[1] - self.start[1]) * y) / (x * x + y * y) / projection.zoom

    @property
    def _pull(self) -> float:
        return PULL * self.work.ui.scale / self.camera.zoom


class Orbit(Gesture):
    def drag(self, pixel: Pixel, mods: int) -> None:
        if self.last == self.start:  # Turn about what is in the middle of the pane, however far off that is.
            middle = self.pane.pick_at(self.camera.rect.center)
            if middle.body is not None and self.work.panes.camera_detached:
                self.camera.centre = self.camera.on_plane(
                    self.camera.rect.center, middle.point, self.camera.projection.toward
                )
        self.camera.orbit((self.last[0] - pixel[0]) * _ORBIT, (pixel[1] - self.last[1]) * _ORBIT)


class Pan(Gesture):
    def drag(self, pixel: Pixel, mods: int) -> None:
        self.work.panes.camera_detached = True
        self.camera.pan(pixel[0] - self.last[0], pixel[1] - self.last[1])


class PlaceGesture(Gesture):
    def released(self) -> None:
        edit_commands.place(self.work, self.work.tool, self.pane.pick_at(self.last))


class Ruler(Gesture):
    """Its ends stick to edges, so that a gap is measured from ledge to ledge."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        super().__init__(work, pane, start)
        self._from = self._point(start, None)

    def _point(self, pixel: Pixel, square_to: Vec | None) -> Vec:
        sim, pick_at = self.work.sim, self.pane.pick_at(pixel)
        key = edge_at(sim, self.pane, pixel, self.work.ui.scale)
        if key is None or (clipped := sim.edges.get(key)) is None:
            return pick_at.point
        edge = clipped.edge
        point = lerp(edge.a, edge.b, self.camera.nearest(pixel, edge.a, edge.b)[0])
        across = nearest_on_segment(square_to, edge.a, edge.b) if square_to else point
        return across if math.dist(across, point) <= 2 * self._pull else point

    def drag(self, pixel: Pixel, mods: int) -> None:
        self.work.ruler = (self._from, self._point(pixel, self._from))
        self.work.notify(ruler_text(*self.work.ruler))

    def click(self) -> None:
        self.work.ruler = None

    cancel = click


def ruler_text(a: Vec, b: Vec) -> str:
    return f"gap {horizontal_distance(a, b):.2f} m, rise {round(b[1] - a[1], 2) + 0.0:+.2f} m"


class Select(Gesture):
    """A click picks an edge or a body. A drag draws a box, and picks the bodies that are wholly in it."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, adding: bool = False) -> None:
        super().__init__(work, pane, start)
        self._adding = adding
        self.pick_at: PickResult = pane.pick_at(start)
        self._volume = volume_at(work.sim, pane, start, work.ui.scale, work.selection.ids)
        if self._volume is not None:
            self.pick_at = PickResult(centre_of(marked_box(work.sim, self._volume)), UP, self._volume)
        if self.pick_at.body in work.outline.locked:
            self.pick_at = replace(self.pick_at, body=None)

    def click(self) -> None:
        work, body = self.work, self.pick_at.body
        work.analysis.grades.chosen = arc = (
            None if self._adding else work.arcs.at(self.pane, self.start, work.ui.scale)
        )
        if self._adding:
            ids = work.selection.ids
            work.selection = Selection(
                [n for n in ids if n != body] if body in ids or body is None else [*ids, body]
            )
        elif arc is not None:
            work.selection, work.tab = Selection(), "inspect"
        elif (
            self._volume is None
            and body not in work.sim.world.movers
            and (edge := edge_at(work.sim, self.pane, self.start, work.ui.scale))
        ):
            work.selection, work.tab = Selection([edge[0]], edge=edge), "inspect"
        else:
            work.selection = Selection([] if body is None else [body])


class LinkGesture(Select):
    def released(self) -> None:
        work, body = self.work, self.pick_at.body
        entity = pin_at(work.sim, self.pane, self.start, work.ui.scale, work.outline.is_free)
        linking.pick(self.work, Selection([] if entity or body is None else [body], entity))


class Marquee(Select):
    def _rect(self) -> pygame.Rect:
        (x0, x1), (y0, y1) = (sorted(pair) for pair in zip(self.start, self.last))
        return pygame.Rect(x0, y0, x1 - x0, y1 - y0)

    def draw(self, sketch: DebugDraw) -> None:
        pygame.draw.rect(sketch.screen, theme.WHITE, self._rect(), 1)

    def released(self) -> None:
        if not self.dragging:
            self.click()
            return
        left_out = self.work.scene.hidden | self.work.outline.locked
        bodies = [
            body for body in self.work.sim.world.bodies.values() if not body.ghost and body.id not in left_out
        ]
        boxes = np.array([body.bounds() for body in bodies]).reshape(-1, 6)
        rect, (dx, dy) = self._rect(), self.camera.shift()
        flat = self.camera.projection.canvas_boxes(boxes) + (dx, dy, dx, dy)
        inside = (flat[:, :2] >= rect.topleft).all(axis=1) & (flat[:, 2:] <= rect.bottomright).all(axis=1)
        found = [
            body.id
            for body, box, yes in zip(bodies, boxes, np.ravel(inside))
            if yes and self.pane.shows(vec(box[:3]))
        ]
        self.work.selection = Selection(list(dict.fromkeys(self.work.selection.ids * self._adding + found)))


class _Edit(Select):
    """A drag of the selection, or of the body under the pointer if that is not in it."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, by_handle: bool = False) -> None:
        super().__init__(work, pane, start)
        self._riders: Riders | None = None
        chosen = by_handle or self.pick_at.body in work.selection.ids
        self.selection = work.selection if chosen or self.pick_at.body is None else Selection([self.pick_at.body])
        self.bodies = [each for each in self.selection.bodies(work.sim) if each.id not in work.outline.locked]
        self.box = body_edits.bounds_of_all(self.bodies) if self.bodies else around(self.pick_at.point, 0.0)

    @cached_property
    def latest(self) -> list[Body]:
        """The dragged bodies as they were before the drag, with any edits from later on the timeline."""
        self.work.session.catch_up()
        return latest_bodies(self.work.sim, self.bodies)

    def put(self, bodies: Sequence[Body], words: str) -> None:
        self._riders = self._riders or Riders(self.work.sim, self.latest)
        self.show(self._riders.edit(with_later_edits(self.bodies, bodies, self.latest)), words)

    def show(self, edit: Edit, words: str) -> None:
        self.work.selection = self.selection
        self.work.session.preview(edit)
        self.work.notify(f"{self.label} {words}")


class MoveDrag(_Edit):
    """Along the ground, or up and down while Alt is held. Seen from the side, it is across and up."""

    label = "move"

    def __init__(
        self,
        work: Workspace,
        pane: Pane,
        start: Pixel,
        point_entity: PointEntity | None = None,
        axis: int | None = None,
    ) -> None:
        """With an `axis`, it drags the selection by that handle."""
        super().__init__(work, pane, start, axis is not None)
        self._point_entity, self._axis = point_entity, axis
        if point_entity:
            self.selection, self.box = (
                Selection(point_entity=point_entity),
                around(point_entity.position(work.sim), 0.0),
            )
        self._by: Vec = (0.0, 0.0, 0.0)  # before snapping
        self._axes: set[int] = set()

    def click(self) -> None:
        if self._point_entity and self._axis is None:
            self.work.selection, self.work.analysis.grades.chosen = self.selection, None
            self.work.show_route_to(self._point_entity)
        else:
            super().click()

    def drag(self, pixel: Pixel, mods: int) -> None:
        work = self.work
        if self._point_entity and self._point_entity.is_fixed(work.sim):
            return
        by = self._shift(pixel, mods)
        if self._point_entity:
            self._point_entity = self.selection.point_entity = edit_commands.latest_point_entity(
                work, self._point_entity
            )
            self.show(
                self._point_entity.changed(work.sim, position=body_edits.tidy(add(self.box[:3], by))), show(by)
            )
        else:
            self.put([body_edits.shifted(body, by) for body in self.bodies], show(by))

    def _shift(self, pixel: Pixel, mods: int) -> Vec:
        """How far the whole drag has gone, once it is snapped."""
        work, camera, toward = self.work, self.camera, self.camera.projection.toward
        if self._axis is not None or bool(mods & pygame.KMOD_ALT) != (work.tool == "lift"):
            axes = {1 if self._axis is None else self._axis}
            way = vec(k in axes for k in range(3))
            step = scale(way, self._along(pixel, way) - self._along(self.last, way))
        else:
            depth = plane_axis(toward)
            normal, axes = (vec(k == depth for k in range(3)), {1, 2 - depth}) if camera.side_on else (UP, {0, 2})
            step = sub(*(camera.on_plane(each, self.pick_at.point, normal) for each in (pixel, self.last)))
        self._by, self._axes = add(self._by, step), self._axes | axes
        return work.snap.shift(work.sim.world, self.box, self._by, self._axes, self.selection.ids, self._pull)


class MoveHandle(MoveDrag):
    """Drags a point of a path, a teleporter's destination or a pad's velocity."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, handle: movers_and_volumes.Handle) -> None:
        super().__init__(work, pane, start)
        self._handle, self.label = handle, f"move {handle.name}"
        self.selection, self.box = work.selection, around(handle.position, 0.0)
        self.pick_at = PickResult(handle.position, UP, None)
        self.bodies = work.selection.bodies(work.sim)

    def click(self) -> None:
        """The body stays selected."""

    def drag(self, pixel: Pixel, mods: int) -> None:
        by = self._shift(pixel, mods)
        moved = self._handle.moved_to(body_edits.tidy(add(self._handle.position, by)))
        self.show(Edit(tuple(with_later_edits(self.bodies, [moved], self.latest))), show(by))


class Resize(_Edit):
    """Drags one face. A press just outside a selected body takes the face that is hidden there."""

    label = "resize"

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, face: HeldFace | None = None) -> None:
        super().__init__(work, pane, start)
        face = face or face_at(work, pane, start, self.pick_at)
        self.face = face if face and work.outline.is_free(face.body.id) else None
        if self.face:
            self.selection, self.bodies = Selection([self.face.body.id]), [self.face.body]

    def drag(self, pixel: Pixel, mods: int) -> None:
        if self.face:
            work = self.work
            body = self.face.body
            point = self.face.point
            normal = self.face.normal
            by = work.snap.slide(
                work.sim.world, body.bounds(), point, normal, self._along(pixel, normal), body.id, self._pull
            )
            if resized := body_edits.with_face_moved(body, normal, by):
                self.put([resized], f"to {show(size_of(body_edits.local_bounds(resized)))}")


class Rotate(_Edit):
    """About the upright or, seen from the side, about the line of sight."""

    label = "rotate"

    def drag(self, pixel: Pixel, mods: int) -> None:
        pivot, toward = centre_of(self.box), self.camera.projection.toward
        axis = plane_axis(toward)
        normal = vec(k == axis for k in range(3))
        a, b = (sub(self.camera.on_plane(each, self.pick_at.point, normal), pivot) for each in (self.start, pixel))
        angle = self.work.snap.angle(math.degrees(math.atan2(cross(a, b)[axis], dot(a, b) - a[axis] * b[axis])))
        self.put(
            [body_edits.turned(body, pivot, scale(normal, angle)) for body in self.bodies],
            f"{angle:g} degrees",
        )
