"""Clicks and drags in a pane."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pygame

from sandbox.app.editor import body_edits, edit_commands, linking, movers_and_volumes, placing
from sandbox.app.editor.face_picking import HeldFace, face_at
from sandbox.app.editor.later_edits import latest_bodies, with_later_edits
from sandbox.app.editor.riders import Riders
from sandbox.app.editor.selection import (
    PointEntity,
    PointKind,
    Selection,
    edge_at,
    marked_box,
    point_entity_at,
    volume_at,
)
from sandbox.app.editor.snapping import PULL
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import STAIRS, Placeable, Placement, Tool
from sandbox.app.files.preferences import FirstStep
from sandbox.app.panes import Pane, PickResult
from sandbox.app.switches import Tab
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

_CLICK_PIXELS = 4  # pixels that the pointer may stray before a press is a drag
_ORBIT_DEGREES = 0.35  # for each pixel
_END_ON = 0.02  # A unit direction whose squared length on the screen is no more than this is seen end on.


class Gesture:
    """One press of a mouse button, which ends as a click or a drag. Subclasses say what those do."""

    label = ""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        self.work = work
        self.editor = work.editor
        self.pane = pane
        self.camera = pane.camera
        self.start = start
        self.last = start
        self.dragging = False

    def moved(self, pixel: Pixel, mods: int) -> None:
        self.dragging = self.dragging or math.dist(pixel, self.start) >= _CLICK_PIXELS * self.work.ui.scale
        if self.dragging:
            self.drag(pixel, mods)
            self.last = pixel

    def released(self) -> None:
        if self.dragging:
            self.editor.session.commit(self.label)
        else:
            self.click()

    def cancel(self) -> None:
        self.editor.session.cancel()

    def drag(self, pixel: Pixel, mods: int) -> None:
        """Follow the pointer."""

    def click(self) -> None:
        """Act on a press that never became a drag."""

    def draw(self, sketch: DebugDraw) -> None:
        """Draw over the pane in which it began."""

    def _along(self, pixel: Pixel, direction: Vec) -> float:
        """Return how far the pointer has gone along a world direction. Seen end on, that is up and down."""
        projection = self.camera.projection
        x = dot(direction, projection.right)
        y = -dot(direction, projection.up)
        if x * x + y * y <= _END_ON:
            x = 0.0
            y = -1.0
        travel = (pixel[0] - self.start[0]) * x + (pixel[1] - self.start[1]) * y
        return travel / (x * x + y * y) / projection.zoom

    @property
    def _pull(self) -> float:
        """The distance in metres within which a face or an edge attracts the pointer."""
        return PULL * self.work.ui.scale / self.camera.zoom


class Orbit(Gesture):
    """A drag that turns the camera."""

    def drag(self, pixel: Pixel, mods: int) -> None:
        if self.last == self.start:  # Turn about what is in the middle of the pane, however far off that is.
            middle = self.pane.pick_at(self.camera.rect.center)
            if middle.body is not None and self.work.panes.camera_detached:
                self.camera.centre = self.camera.on_plane(
                    self.camera.rect.center, middle.point, self.camera.projection.toward
                )
        self.camera.orbit((self.last[0] - pixel[0]) * _ORBIT_DEGREES, (pixel[1] - self.last[1]) * _ORBIT_DEGREES)


class Pan(Gesture):
    """A drag that slides the camera."""

    def drag(self, pixel: Pixel, mods: int) -> None:
        self.work.panes.camera_detached = True
        self.camera.pan(pixel[0] - self.last[0], pixel[1] - self.last[1])


class PlaceGesture(Gesture):
    """A press that places something where the button is released."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, placeable: Placeable) -> None:
        super().__init__(work, pane, start)
        self._placeable = placeable

    def released(self) -> None:
        place_at(self.work, self._placeable, self.pane.pick_at(self.last))


def place_at(work: Workspace, placeable: Placeable, pick: PickResult) -> None:
    """Use a placing tool on a point. Then switch to the Move tool, except after sending the player."""
    if placeable.kind in (Placement.GOAL, Placement.PLAYER):
        work.source.require_own_character(f"“{placeable.label}”")
    if placeable.kind is Placement.GOAL:
        work.analysis.send_player(placing.ground_at(work.sim, pick))
        return
    placing.place(work.editor, placeable, pick)
    work.modes.use(Tool.MOVE)
    if placeable.kind is Placement.MOVER_OR_VOLUME or placeable == STAIRS:  # Its measures are there.
        work.shown.tab = Tab.INSPECT


class Ruler(Gesture):
    """A drag that measures. Its ends stick to edges, so that a gap is measured from ledge to ledge."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        super().__init__(work, pane, start)
        self._from = self._point(start, None)

    def _point(self, pixel: Pixel, square_to: Vec | None) -> Vec:
        """Return the point under the pointer. On an edge, the point nearest to `square_to` attracts it."""
        sim = self.editor.sim
        pick = self.pane.pick_at(pixel)
        key = edge_at(sim, self.pane, pixel, self.work.ui.scale)
        clipped = None if key is None else sim.edges.get(key)
        if clipped is None:
            return pick.point
        edge = clipped.edge
        point = lerp(edge.a, edge.b, self.camera.nearest(pixel, edge.a, edge.b)[0])
        across = nearest_on_segment(square_to, edge.a, edge.b) if square_to else point
        return across if math.dist(across, point) <= 2 * self._pull else point

    def drag(self, pixel: Pixel, mods: int) -> None:
        self.editor.ruler = (self._from, self._point(pixel, self._from))
        self.editor.notify(ruler_text(*self.editor.ruler))

    def click(self) -> None:
        self.editor.ruler = None

    def cancel(self) -> None:
        self.editor.ruler = None


def ruler_text(a: Vec, b: Vec) -> str:
    """Describe the gap and the rise between the ruler's ends."""
    return f"gap {horizontal_distance(a, b):.2f} m, rise {round(b[1] - a[1], 2) + 0.0:+.2f} m"


class Select(Gesture):
    """A press whose click selects an arc, an edge or a body."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, adding: bool = False) -> None:
        super().__init__(work, pane, start)
        self._adding = adding
        self.pick: PickResult = pane.pick_at(start)
        self._volume = volume_at(self.editor.sim, pane, start, work.ui.scale, self.editor.selection.ids)
        if self._volume is not None:
            self.pick = PickResult(centre_of(marked_box(self.editor.sim, self._volume)), UP, self._volume)
        if self.pick.body in self.editor.outline.locked:
            self.pick = replace(self.pick, body=None)

    def click(self) -> None:
        work = self.work
        if self._adding:
            work.analysis.grades.chosen = None
            self._toggle()
            return
        arc = work.arcs.at(self.pane, self.start, work.ui.scale)
        work.analysis.grades.chosen = arc
        if arc is not None:
            self.editor.selection = Selection()
            work.shown.tab = Tab.INSPECT
            return
        body = self.pick.body
        edge = None
        if self._volume is None and body not in self.editor.sim.world.movers:
            edge = edge_at(self.editor.sim, self.pane, self.start, work.ui.scale)
        selects_group = body is not None and self._is_grouped(body) and body not in self.editor.selection.ids
        if edge and not selects_group:
            self.editor.selection = Selection([edge[0]], edge=edge)
            work.shown.tab = Tab.INSPECT
        elif body is None:
            self.editor.selection = Selection()
        else:
            self.editor.selection = self._with_its_group(body) if selects_group else Selection([body])

    def _is_grouped(self, body: int) -> bool:
        return bool(self.editor.sim.world.bodies[body].group)

    def _with_its_group(self, body: int) -> Selection:
        sim = self.editor.sim
        return (
            Selection.of_group(sim, sim.world.bodies[body].group) if self._is_grouped(body) else Selection([body])
        )

    def _toggle(self) -> None:
        """Add the clicked marker or body to the selection with its group, or take them out if they were there."""
        editor = self.editor
        sim = editor.sim
        pin = point_entity_at(sim, self.pane, self.start, self.work.ui.scale, editor.outline.is_free)
        clicked = Selection()
        if pin and pin.kind is PointKind.MARKER:
            group = sim.setup.markers[pin.number].traits.group
            clicked = Selection.of_group(sim, group) if group else Selection(point_entity=pin)
        elif self.pick.body is not None:
            clicked = self._with_its_group(self.pick.body)
        ids = _toggled(editor.selection.ids, clicked.ids)
        editor.selection = Selection.of(
            sim, ids, _toggled(editor.selection.marker_numbers(sim), clicked.marker_numbers(sim))
        )


def _toggled(chosen: list[int], clicked: list[int]) -> list[int]:
    if set(clicked) <= set(chosen):
        return [number for number in chosen if number not in clicked]
    return chosen + clicked


class LinkGesture(Select):
    """A click that picks one end of a link."""

    def released(self) -> None:
        work = self.work
        body = self.pick.body
        entity = point_entity_at(self.editor.sim, self.pane, self.start, work.ui.scale, self.editor.outline.is_free)
        linking.pick(work.editor, work.modes, Selection([] if entity or body is None else [body], entity))


class Marquee(Select):
    """A drag that draws a rectangle, and selects all that is wholly inside it."""

    def _rect(self) -> pygame.Rect:
        left, right = sorted((self.start[0], self.last[0]))
        top, bottom = sorted((self.start[1], self.last[1]))
        return pygame.Rect(left, top, right - left, bottom - top)

    def draw(self, sketch: DebugDraw) -> None:
        pygame.draw.rect(sketch.screen, theme.WHITE, self._rect(), 1)

    def released(self) -> None:
        if not self.dragging:
            self.click()
            return
        sim = self.editor.sim
        ids = self._enclosed_ids()
        numbers = self._enclosed_markers()
        if self._adding:
            ids = self.editor.selection.ids + ids
            numbers = self.editor.selection.marker_numbers(sim) + numbers
        self.editor.selection = Selection.of(sim, ids, numbers)

    def _enclosed_markers(self) -> list[int]:
        rect = self._rect()
        numbers = []
        for number, marker in enumerate(self.editor.sim.setup.markers):
            x, y = self.camera.project(marker.position)
            is_inside = rect.left <= x <= rect.right and rect.top <= y <= rect.bottom
            if is_inside and self.pane.shows(marker.position) and self.editor.outline.is_free(marker):
                numbers.append(number)
        return numbers

    def _enclosed_ids(self) -> list[int]:
        """Return the bodies that are shown, unlocked and wholly inside the rectangle."""
        left_out = self.work.scene.hidden | self.editor.outline.locked
        bodies = [
            body for body in self.editor.sim.world.bodies.values() if not body.ghost and body.id not in left_out
        ]
        boxes = np.array([body.bounds() for body in bodies]).reshape(-1, 6)
        rect = self._rect()
        dx, dy = self.camera.shift()
        on_screen = self.camera.projection.canvas_boxes(boxes) + (dx, dy, dx, dy)
        inside = (on_screen[:, :2] >= rect.topleft).all(axis=1) & (on_screen[:, 2:] <= rect.bottomright).all(axis=1)
        return [bodies[index].id for index in np.flatnonzero(inside) if self.pane.shows(vec(boxes[index, :3]))]


class _EditDrag(Select):
    """A drag of the selection or, if the body under the pointer is not in it, of that body and its group."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, selection: Selection | None = None) -> None:
        """Begin the drag. With a `selection`, it drags that, whatever is under the pointer."""
        super().__init__(work, pane, start)
        sim = self.editor.sim
        self._riders: Riders | None = None
        pressed = self.pick.body
        if selection is None and pressed is not None and pressed not in self.editor.selection.ids:
            selection = self._with_its_group(pressed)
        self.selection = selection or self.editor.selection
        self.bodies = [body for body in self.selection.bodies(sim) if body.id not in self.editor.outline.locked]
        self.box = body_edits.bounds_of_all(self.bodies) if self.bodies else around(self.pick.point, 0.0)

    @cached_property
    def latest(self) -> list[Body]:
        """The dragged bodies as they were before the drag, with any edits from later on the timeline."""
        self.editor.session.catch_up()
        return latest_bodies(self.editor.sim, self.bodies)

    def put(
        self, bodies: Sequence[Body], description: str, move_marker: Callable[[Vec], Vec] | None = None
    ) -> None:
        """Preview new versions of the dragged bodies and their riders. `move_marker` moves selected markers."""
        if self._riders is None:
            numbers = edit_commands.latest_marker_numbers(self.editor, self.selection)
            markers = self.editor.sim.setup.markers
            unlocked = [number for number in numbers if markers[number] not in self.editor.outline.locked]
            self._riders = Riders(self.editor.sim, self.latest, self.editor.outline.locked, unlocked)
        self.preview(
            self._riders.edit(with_later_edits(self.bodies, bodies, self.latest), move_marker), description
        )

    def preview(self, edit: Edit, description: str) -> None:
        """Preview an edit, and describe it in the status bar."""
        self.editor.selection = self.selection
        self.editor.session.preview(edit)
        self.editor.notify(f"{self.label} {description}")


class MoveDrag(_EditDrag):
    """A drag that moves things along the ground, or up and down while Alt is held.

    Seen from the side, it moves them across and up.
    """

    label = "move"

    def __init__(
        self,
        work: Workspace,
        pane: Pane,
        start: Pixel,
        point_entity: PointEntity | None = None,
        axis: int | None = None,
    ) -> None:
        """Begin the drag. With an `axis`, it moves the selection by that axis's handle."""
        selection = None if axis is None else work.editor.selection
        if point_entity:
            selection = _selection_held_by(work.editor, point_entity)
        super().__init__(work, pane, start, selection)
        self._pressed = point_entity
        self._point_entity = self.selection.point_entity if point_entity else None  # if it is dragged alone
        self._axis = axis
        if self._point_entity:
            self.box = around(self._point_entity.position(self.editor.sim), 0.0)
        self._raw_offset: Vec = (0.0, 0.0, 0.0)  # before snapping
        self._axes: set[int] = set()

    def click(self) -> None:
        if self._pressed is None or self._axis is not None:
            super().click()
        elif self._point_entity is None and self.selection is not self.editor.selection:
            self.editor.selection = self.selection  # It is the marker's whole group.
        else:
            self.editor.selection = Selection(point_entity=self._pressed)
            self.work.analysis.grades.chosen = None
            self.work.findings.choose(self.work.findings.entry_about(self._pressed))

    def released(self) -> None:
        super().released()
        if self.dragging and self.bodies:
            self.work.preferences.note_tried(FirstStep.DRAG)

    def drag(self, pixel: Pixel, mods: int) -> None:
        work = self.work
        if self._point_entity and self._point_entity.is_fixed(self.editor.sim):
            return
        offset = self._shift(pixel, mods)
        if self._point_entity:
            self._point_entity = edit_commands.latest_point_entity(work.editor, self._point_entity)
            self.selection.point_entity = self._point_entity
            position = body_edits.tidy(add(self.box[:3], offset))
            self.preview(self._point_entity.changed(self.editor.sim, position=position), show(offset))
        else:
            self.put([body_edits.shifted(body, offset) for body in self.bodies], show(offset), partial(add, offset))

    def _shift(self, pixel: Pixel, mods: int) -> Vec:
        """Follow the pointer, and return how far the whole drag has gone once it is snapped."""
        camera = self.camera
        if self._axis is not None or mods & pygame.KMOD_ALT:
            axis = 1 if self._axis is None else self._axis
            self._axes.add(axis)
            direction = body_edits.axis_vector(axis)
            step = scale(direction, self._along(pixel, direction) - self._along(self.last, direction))
        else:
            if camera.side_on:
                depth_axis = plane_axis(camera.projection.toward)
                across_axis = 2 - depth_axis  # It is X if the depth is Z, and Z if the depth is X.
                self._axes.update((1, across_axis))
                normal = body_edits.axis_vector(depth_axis)
            else:
                self._axes.update((0, 2))
                normal = UP
            current = camera.on_plane(pixel, self.pick.point, normal)
            previous = camera.on_plane(self.last, self.pick.point, normal)
            step = sub(current, previous)
        self._raw_offset = add(self._raw_offset, step)
        return self.editor.snap.shift(
            self.editor.sim.world, self.box, self._raw_offset, self._axes, self.selection.ids, self._pull
        )


def _selection_held_by(editor: Editor, pin: PointEntity) -> Selection:
    """Return what a press on a pin takes hold of: the selection or the group that it is in, or else itself."""
    if pin.kind is PointKind.MARKER and pin != editor.selection.point_entity:
        if pin.number in editor.selection.markers:
            return editor.selection
        if group := editor.sim.setup.markers[pin.number].traits.group:
            return Selection.of_group(editor.sim, group)
    return Selection(point_entity=pin)


class MoveHandle(MoveDrag):
    """A drag of a point of a path, a teleporter's destination or a pad's velocity."""

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, handle: movers_and_volumes.Handle) -> None:
        super().__init__(work, pane, start)
        self._handle = handle
        self.label = f"move {handle.name}"
        self.selection = self.editor.selection
        self.box = around(handle.position, 0.0)
        self.pick = PickResult(handle.position, UP, None)
        self.bodies = self.editor.selection.bodies(self.editor.sim)

    def click(self) -> None:
        """Do nothing, so that the body stays selected."""

    def drag(self, pixel: Pixel, mods: int) -> None:
        by = self._shift(pixel, mods)
        moved = self._handle.moved_to(body_edits.tidy(add(self._handle.position, by)))
        self.preview(Edit(tuple(with_later_edits(self.bodies, [moved], self.latest))), show(by))


class Resize(_EditDrag):
    """A drag of one face. A press just outside a selected body takes the face that is hidden there."""

    label = "resize"

    def __init__(self, work: Workspace, pane: Pane, start: Pixel, face: HeldFace | None = None) -> None:
        super().__init__(work, pane, start)
        face = face or face_at(self.editor.sim, self.editor.selection, pane, start, self.pick, work.ui.scale)
        self.face = face if face and self.editor.outline.is_free(face.body.id) else None
        if self.face:
            self.selection = Selection([self.face.body.id])
            self.bodies = [self.face.body]

    def drag(self, pixel: Pixel, mods: int) -> None:
        if self.face is None:
            return
        body = self.face.body
        normal = self.face.normal
        wanted = self._along(pixel, normal)
        distance = self.editor.snap.slide(
            self.editor.sim.world, body.bounds(), self.face.point, normal, wanted, body.id, self._pull
        )
        resized = body_edits.with_face_moved(body, normal, distance)
        if resized:
            self.put([resized], f"to {show(size_of(body_edits.local_bounds(resized)))}")


class Rotate(_EditDrag):
    """A drag that turns bodies about the upright or, seen from the side, about the line of sight."""

    label = "rotate"

    def drag(self, pixel: Pixel, mods: int) -> None:
        pivot = centre_of(self.box)
        axis = plane_axis(self.camera.projection.toward)
        normal = body_edits.axis_vector(axis)
        first_arm = sub(self.camera.on_plane(self.start, self.pick.point, normal), pivot)
        arm = sub(self.camera.on_plane(pixel, self.pick.point, normal), pivot)
        sine = cross(first_arm, arm)[axis]
        cosine = dot(first_arm, arm) - first_arm[axis] * arm[axis]
        angle = self.editor.snap.angle(math.degrees(math.atan2(sine, cosine)))
        turned = [body_edits.turned(body, pivot, scale(normal, angle)) for body in self.bodies]
        self.put(
            turned,
            f"{angle:g} degrees",
            partial(body_edits.turned_point, pivot=pivot, degrees=scale(normal, angle)),
        )
