"""The inspector's rows for what a body does: its motion, its deadliness, or its effect as a volume."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sandbox.app.editor import edit_commands
from sandbox.app.editor.movers_and_volumes import with_point
from sandbox.app.editor.state import Editor
from sandbox.app.panels.fields import number_row, optional_number_row, text_row, vector_row
from sandbox.app.panels.logic_rows import condition_rows, crumble_rows, signal_rows
from sandbox.geometry.vec import ZERO, Vec, add
from sandbox.level.wiring import Wiring
from sandbox.physics.body import Body
from sandbox.physics.effects import VOLUME_KINDS, VOLUME_ROLES, Effect, VolumeKind
from sandbox.physics.logic import Crumble, Signal
from sandbox.physics.motion import STARTS, Motion
from sandbox.view.column import Column

_MOST_POINTS = 12
_FIRST_CRUMBLE = Crumble(0.6, 3.0)  # what a body is given when its checkbox is ticked
_FIRST_MOTION = Motion(((0.0, 2.0, 0.0),), 2.0)
_NEXT_POINT = (2.0, 0.0, 0.0)  # from the last point of a path to one that is added


@dataclass
class BehaviourRows:
    """The checkboxes and fields for the behaviour of one body."""

    editor: Editor
    body: Body

    def draw(self, column: Column) -> None:
        if self.body.effect:
            self._draw_effect(column, self.body.effect)
        else:
            self._draw_solid(column)
        column.heading("it is there")
        condition_rows(column, self.body.exists, lambda exists: self._change("flags", exists=exists))

    def _change(self, label: str, **values: Any) -> None:
        edit_commands.put(self.editor, f"change {label}", [replace(self.body, **values)])

    def _draw_solid(self, column: Column) -> None:
        ui = column.ui
        body = self.body
        motion = body.motion
        moves, deadly, crumbles = column.cells(1, 1.05, 1.25, height=19)
        toggle_crumbling = partial(self._change, "crumbling", crumble=None if body.crumble else _FIRST_CRUMBLE)
        ui.checkbox("crumbles", crumbles, "Crumbles", bool(body.crumble), toggle_crumbling)
        toggle_motion = partial(self._change, "motion", motion=None if motion else _FIRST_MOTION)
        ui.checkbox("moves", moves, "Moves", bool(motion), toggle_motion)
        ui.checkbox(
            "deadly", deadly, "Hazard", body.hazard, partial(self._change, "hazard", hazard=not body.hazard)
        )
        if body.crumble:
            crumble_rows(column, body.crumble, lambda crumble: self._change("crumbling", crumble=crumble))
        if motion and motion.keys:
            column.pair("keyframes", f"{len(motion.keys):,}, over {motion.keys[-1].time:.1f} s")
        elif motion:
            self._draw_motion(column, motion)

    def _draw_motion(self, column: Column, motion: Motion) -> None:
        ui = column.ui
        path = motion.path

        def change(field: str, value: Any) -> None:
            self._change(field, motion=replace(motion, **{field: value}))

        def move_point(index: int, offset: Vec) -> None:
            edit_commands.put(self.editor, "change path", [with_point(self.body, index, offset)])

        column.heading("motion")
        for index, offset in enumerate(path[:_MOST_POINTS]):
            vector_row(column, f"point {index + 1}", offset, partial(move_point, index))
        more, fewer, loop = column.cells(1.2, 1.2, 1)
        new_point = add(path[-1] if path else ZERO, _NEXT_POINT)
        ui.button("add point", more, "Add point", partial(change, "path", (*path, new_point)))
        if path:
            ui.button("remove point", fewer, "Remove", partial(change, "path", path[:-1]))
        ui.checkbox("loop", loop, "Loop", motion.loop, partial(change, "loop", not motion.loop))
        for field in ("speed", "wait", "delay", "spin"):
            number_row(column, field, getattr(motion, field), partial(change, field))
        cells = column.cells(1, 1, height=19) + column.cells(1, 1, height=19)
        for start, cell in zip(STARTS, cells):
            choose = partial(change, "start", start)
            ui.checkbox(f"start {start}", cell, start.capitalize(), motion.start == start, choose)
        condition_rows(column, motion.power, partial(change, "power"), "go when", "go unless")

    def _draw_effect(self, column: Column, effect: Effect) -> None:
        column.heading("volume")
        kinds = list(VOLUME_ROLES.values())
        for first in range(0, len(kinds), 2):
            for kind, cell in zip(kinds[first:], column.cells(1, 1, height=19)):
                is_on = bool(getattr(effect, kind.key))
                toggle = partial(self._toggle_effect, effect, kind)
                column.ui.checkbox(f"effect {kind.key}", cell, kind.role.capitalize(), is_on, toggle)
        for field, kind in VOLUME_KINDS.items():
            value = getattr(effect, field)
            change = partial(self._change_effect, effect, field)
            if isinstance(value, Signal):
                signal_rows(column, value, change)
            elif isinstance(value, tuple):
                vector_row(column, kind.value_label, value, change)
            elif isinstance(value, str):
                text_row(column, kind.value_label, value, change)
            if value and kind.is_point:
                optional_number_row(column, "facing", effect.facing, partial(self._change_effect, effect, "facing"))

    def _toggle_effect(self, effect: Effect, kind: VolumeKind) -> None:
        if getattr(effect, kind.key):
            value = getattr(Effect(), kind.key)
        elif isinstance(kind.example, Signal):
            latest = self.editor.session.level
            value = Signal((Wiring(latest.contents, latest.markers).fresh_flag(kind.name),))
        else:
            value = kind.first_value(self.body.transform.position)
        self._change_effect(effect, kind.key, value)

    def _change_effect(self, effect: Effect, field: str, value: Any) -> None:
        """Change one field of the effect, and clear those that mean nothing without it."""
        changed = replace(effect, **{field: value})
        if not changed.sets:
            changed = replace(changed, relay=False, assumed="")
        if not changed.teleport:
            changed = replace(changed, facing=None)
        self._change(field, effect=changed)
