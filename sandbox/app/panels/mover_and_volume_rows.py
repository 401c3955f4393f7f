"""The inspector's rows for what a body does: its motion, its deadliness, or its effect as a volume."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sandbox.app.editor import edit_commands
from sandbox.app.editor.movers_and_volumes import with_point
from sandbox.app.panels.fields import number_text, text_row, typed_number, vector_row
from sandbox.app.panels.logic_rows import condition_rows, crumble_rows, signal_rows
from sandbox.app.workspace import Workspace
from sandbox.geometry.vec import ZERO, add
from sandbox.level.wiring import Wiring
from sandbox.physics.body import Body
from sandbox.physics.effects import VOLUME_KINDS, VOLUME_ROLES, Effect, VolumeKind
from sandbox.physics.logic import Crumble, Signal
from sandbox.physics.motion import STARTS, Motion
from sandbox.view.column import Column

_MOST_POINTS = 12


def draw_behaviour(work: Workspace, column: Column, body: Body) -> None:
    def put(label: str, changed: Body) -> None:
        edit_commands.put(work, f"change {label}", [changed])

    if body.effect:
        _effect(work, column, body, body.effect, put)
    else:
        _solid(work, column, body, put)
    column.heading("it is there")
    condition_rows(column, body.exists, lambda exists: put("flags", replace(body, exists=exists)))


def _solid(work: Workspace, column: Column, body: Body, put: Callable[[str, Body], None]) -> None:
    ui, motion = work.ui, body.motion
    moves, deadly, crumbles = column.cells(1, 1.05, 1.25, height=19)
    toggled = replace(body, crumble=None if body.crumble else Crumble(0.6, 3.0))
    ui.checkbox("crumbles", crumbles, "Crumbles", bool(body.crumble), partial(put, "crumbling", toggled))
    started = None if motion else Motion(((0.0, 2.0, 0.0),), 2.0)
    ui.checkbox("moves", moves, "Moves", bool(motion), lambda: put("motion", replace(body, motion=started)))
    ui.checkbox(
        "deadly", deadly, "Hazard", body.hazard, lambda: put("hazard", replace(body, hazard=not body.hazard))
    )
    if body.crumble:
        crumble_rows(column, body.crumble, lambda crumble: put("crumbling", replace(body, crumble=crumble)))
    if motion and motion.keys:
        column.pair("keyframes", f"{len(motion.keys):,}, over {motion.keys[-1].time:.1f} s")
    elif motion:
        _motion(column, body, motion, put)


def _motion(column: Column, body: Body, motion: Motion, put: Callable[[str, Body], None]) -> None:
    def change(name: str, value: Any) -> None:
        put(name, replace(body, motion=replace(motion, **{name: value})))

    def typed(name: str, text: str) -> None:
        change(name, typed_number(text))

    def point_to(index: int, offset: Any) -> None:
        put("path", with_point(body, index, offset))

    ui, path = column.ui, motion.path
    column.heading("motion")
    for index, offset in enumerate(path[:_MOST_POINTS]):
        vector_row(column, f"point {index + 1}", offset, partial(point_to, index))
    more, fewer, loop = column.cells(1.2, 1.2, 1)
    longer = (*path, add(path[-1] if path else ZERO, (2.0, 0.0, 0.0)))
    ui.button("add point", more, "Add point", partial(change, "path", longer))
    if path:
        ui.button("remove point", fewer, "Remove", partial(change, "path", path[:-1]))
    ui.checkbox("loop", loop, "Loop", motion.loop, partial(change, "loop", not motion.loop))
    for name in ("speed", "wait", "delay", "spin"):
        text_row(column, name, number_text(getattr(motion, name)), partial(typed, name))
    for start, cell in zip(STARTS, (*column.cells(1, 1, height=19), *column.cells(1, 1, height=19))):
        ui.checkbox(
            f"start {start}", cell, start.capitalize(), motion.start == start, partial(change, "start", start)
        )
    condition_rows(column, motion.power, partial(change, "power"), ("go when", "go unless"))


def _effect(work: Workspace, column: Column, body: Body, effect: Effect, put: Callable[[str, Body], None]) -> None:
    def change(name: str, value: Any) -> None:
        changed = replace(effect, **{name: value})
        changed = changed if changed.sets else replace(changed, relay=False, assumed="")
        put(name, replace(body, effect=changed if changed.teleport else replace(changed, facing=None)))

    def toggle(kind: VolumeKind) -> None:
        if getattr(effect, kind.key):
            change(kind.key, getattr(Effect(), kind.key))
        elif isinstance(kind.example, Signal):
            latest = work.session.level
            change(kind.key, Signal((Wiring(latest.contents, latest.markers).fresh_flag(kind.name),)))
        else:
            change(kind.key, kind.first_value(body.transform.position))

    column.heading("volume")
    switched = list(VOLUME_ROLES.values())
    cells = [cell for _ in switched[::2] for cell in column.cells(1, 1, height=19)]
    for kind, cell in zip(switched, cells):
        on = bool(getattr(effect, kind.key))
        column.ui.checkbox(f"effect {kind.key}", cell, kind.role.capitalize(), on, partial(toggle, kind))
    for key, kind in VOLUME_KINDS.items():
        value = getattr(effect, key)
        if isinstance(value, Signal):
            signal_rows(column, value, partial(change, key))
        elif isinstance(value, tuple | str):
            row = vector_row if isinstance(value, tuple) else text_row
            row(column, kind.value_label, value, partial(change, key))  # type: ignore[arg-type]
        if value and kind.is_point:
            facing = "" if effect.facing is None else number_text(effect.facing)
            text_row(
                column,
                "facing",
                facing,
                lambda text: change("facing", typed_number(text) if text.strip() else None),
            )
