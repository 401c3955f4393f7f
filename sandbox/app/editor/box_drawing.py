"""Drawing a new box by dragging out its footprint."""

from functools import cached_property

import pygame

from sandbox.app.editor.body_edits import axis_vector, tidy
from sandbox.app.editor.gestures import Select, place_at
from sandbox.app.editor.selection import Selection
from sandbox.app.editor.tools import BOX, Tool
from sandbox.app.input.shortcuts import in_local_words
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import UP, Bounds, bounds_of, centre_of, show, size_of, vec
from sandbox.level.edit import Edit
from sandbox.physics.body import Body, Box
from sandbox.view.camera import plane_axis
from sandbox.view.ui import Pixel

_HEIGHT = 1.0  # metres, for a box that is drawn from above
_DEPTH = 2.0  # metres, for a box that is drawn from the side
_SHORTEST_SIDE = 0.05  # metres, with the grid off
_LEVEL_NORMAL = 0.99  # A surface is level if the y of its normal is greater than this.


class DrawBox(Select):
    """A drag that draws a box on the surface where it began. With Alt held, it sets the height."""

    label = "draw a box"

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        super().__init__(work, pane, start)
        self._axis = plane_axis(self.camera.projection.toward)
        point = self.pick.point
        corner = [self.editor.snap.to_grid(value) for value in point]
        if self._axis == 1:
            thickness = _HEIGHT
            if self.pick.normal[1] > _LEVEL_NORMAL:
                corner[1] = point[1]
        else:
            thickness = _DEPTH
            corner[self._axis] = self.editor.snap.to_grid(self.camera.centre[self._axis] - _DEPTH / 2)
        self._corner = vec(corner)
        self._far = list(point)  # the opposite corner, before snapping
        self._far[self._axis] = corner[self._axis] + thickness

    @cached_property
    def _id(self) -> int:
        return self.editor.session.new_id()

    def click(self) -> None:
        if self.work.modes.tool is BOX:
            place_at(self.work, BOX, self.pick)
        else:
            super().click()

    def drag(self, pixel: Pixel, mods: int) -> None:
        if mods & pygame.KMOD_ALT:
            self._far[1] += self._along(pixel, UP) - self._along(self.last, UP)
        else:
            normal = axis_vector(self._axis)
            current = self.camera.on_plane(pixel, self._corner, normal)
            previous = self.camera.on_plane(self.last, self._corner, normal)
            self._far = [value + new - old for value, new, old in zip(self._far, current, previous)]
        box = self._snapped_box()
        if max(map(abs, box)) > limits.COORDINATE / 2:
            raise InputError(f"a box must be drawn within {limits.COORDINATE / 2:,.0f} m of the origin")
        body = Body(self._id, Box(tidy(size_of(box))), Transform(tidy(centre_of(box))), "box")
        self.editor.session.preview(Edit((body,)))
        self.editor.selection = Selection([self._id])
        self.editor.notify(in_local_words(f"A box of {show(size_of(box))}. Hold Alt to set its height."))

    def released(self) -> None:
        super().released()
        if self.work.modes.tool is BOX:
            self.work.modes.use(Tool.MOVE)

    def _snapped_box(self) -> Bounds:
        """Return the box with every side a whole number of grid steps, and at least one."""
        snap = self.editor.snap
        shortest = snap.grid or _SHORTEST_SIDE
        opposite = []
        for near, far in zip(self._corner, self._far):
            side = snap.to_grid(far - near)
            if abs(side) < shortest:
                side = shortest
            opposite.append(near + side)
        return bounds_of((self._corner, vec(opposite)))
