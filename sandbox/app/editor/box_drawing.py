"""Drawing a new box by dragging out its footprint."""

from functools import cached_property

import pygame

from sandbox.app.editor import edit_commands
from sandbox.app.editor.body_edits import tidy
from sandbox.app.editor.gestures import Select
from sandbox.app.editor.selection import Selection
from sandbox.app.panes import Pane
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import UP, bounds_of, centre_of, show, size_of, vec
from sandbox.level.edit import Edit
from sandbox.physics.body import Body, Box
from sandbox.view.camera import plane_axis
from sandbox.view.ui import Pixel

_TALL, _DEEP = 1.0, 2.0  # metres of the third side, seen from above and from the side
_LEAST = 0.05  # metres, with the grid off


class DrawBox(Select):
    """It stands on what the drag began on. While Alt is held, the pointer sets its height."""

    label = "draw a box"

    def __init__(self, work: Workspace, pane: Pane, start: Pixel) -> None:
        super().__init__(work, pane, start)
        self._axis = plane_axis(self.camera.projection.toward)
        point, snapped = self.pick_at.point, [work.snap.to_grid(each) for each in self.pick_at.point]
        if self._axis == 1:
            snapped[1] = point[1] if self.pick_at.normal[1] > 0.99 else snapped[1]
        else:
            snapped[self._axis] = work.snap.to_grid(self.camera.centre[self._axis] - _DEEP / 2)
        self._corner = vec(snapped)
        self._far = list(point)
        self._far[self._axis] = snapped[self._axis] + (_TALL if self._axis == 1 else _DEEP)

    @cached_property
    def _id(self) -> int:
        return self.work.session.new_id()

    def click(self) -> None:
        if self.work.tool == "box":
            edit_commands.place(self.work, "box", self.pick_at)
        else:
            super().click()

    def drag(self, pixel: Pixel, mods: int) -> None:
        work, normal = self.work, vec(k == self._axis for k in range(3))
        if mods & pygame.KMOD_ALT:
            self._far[1] += self._along(pixel, UP) - self._along(self.last, UP)
        else:
            now, before = (self.camera.on_plane(each, self._corner, normal) for each in (pixel, self.last))
            self._far = [at + new - old for at, new, old in zip(self._far, now, before)]
        least = work.snap.grid or _LEAST
        sides = (work.snap.to_grid(far - near) for near, far in zip(self._corner, self._far))
        box = bounds_of(
            (self._corner, vec(near + (by if abs(by) >= least else least) for near, by in zip(self._corner, sides)))
        )
        if max(map(abs, box)) > limits.COORDINATE / 2:
            raise InputError(f"a box must be drawn within {limits.COORDINATE / 2:,.0f} m of the origin")
        work.session.preview(
            Edit((Body(self._id, Box(tidy(size_of(box))), Transform(tidy(centre_of(box))), "box"),))
        )
        work.selection = Selection([self._id])
        work.notify(f"A box of {show(size_of(box))}. Hold Alt to set its height.")

    def released(self) -> None:
        super().released()
        self.work.tool = "move" if self.work.tool == "box" else self.work.tool
