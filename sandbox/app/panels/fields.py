"""Rows in which numbers are typed."""

import math
from collections.abc import Callable
from functools import partial

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.vec import Vec, vec
from sandbox.view import theme
from sandbox.view.column import Column


def typed_number(text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) <= limits.COORDINATE:
        raise InputError(f"{text[:20]!r} is not a number within {limits.COORDINATE:,.0f} of zero")
    return value


def number_text(value: float) -> str:
    return f"{round(value, 4) + 0.0:.9g}"


def vector_row(column: Column, name: str, value: Vec, commit: Callable[[Vec], object]) -> None:
    def typed(axis: int, text: str) -> None:
        commit(vec(typed_number(text) if k == axis else value[k] for k in range(3)))

    label, *cells = column.cells(1.05, 1, 1, 1)
    column.ui.text(name, label, theme.FAINT)
    for axis, cell in enumerate(cells):
        column.ui.field(
            f"{name} {'xyz'[axis]}", cell, number_text(value[axis]), partial(typed, axis), f"{name} {'XYZ'[axis]}"
        )


def text_row(column: Column, name: str, text: str, commit: Callable[[str], object], tip: str = "") -> None:
    label, cell = column.cells(1.05, 3)
    column.ui.text(name, label, theme.FAINT)
    column.ui.field(name, cell, text, commit, tip)
