"""Rows in which numbers and names are typed."""

import math
from collections.abc import Callable
from functools import partial

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.vec import Vec, vec
from sandbox.view import theme
from sandbox.view.column import Column

LABEL_SHARE = 1.05  # of a row, beside fields whose shares add up to 3


def typed_number(text: str) -> float:
    """Return the number that a user typed, with a point or a comma. Raises InputError."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if math.isnan(value) or abs(value) > limits.COORDINATE:
        raise InputError(f"{text[:20]!r} is not a number within {limits.COORDINATE:,.0f} of zero")
    return value


def number_text(value: float) -> str:
    """Return a number as a field shows it, with at most four decimals and never as -0."""
    return f"{round(value, 4) + 0.0:.9g}"


def text_row(column: Column, name: str, text: str, commit: Callable[[str], object], tip: str = "") -> None:
    """Draw a label and a field for text."""
    label, cell = column.cells(LABEL_SHARE, 3)
    column.ui.text(name, label, theme.FAINT)
    column.ui.field(name, cell, text, commit, tip)


def number_row(column: Column, name: str, value: float, commit: Callable[[float], object]) -> None:
    """Draw a label and a field for a number."""
    text_row(column, name, number_text(value), lambda text: commit(typed_number(text)))


def optional_number_row(
    column: Column, name: str, value: float | None, commit: Callable[[float | None], object], tip: str = ""
) -> None:
    """Draw a label and a field for a number, in which nothing stands for None."""

    def typed(text: str) -> None:
        commit(typed_number(text) if text.strip() else None)

    text_row(column, name, "" if value is None else number_text(value), typed, tip)


def vector_row(column: Column, name: str, value: Vec, commit: Callable[[Vec], object]) -> None:
    """Draw a label and a field for each of x, y and z."""

    def typed(axis: int, text: str) -> None:
        changed = list(value)
        changed[axis] = typed_number(text)
        commit(vec(changed))

    label, *cells = column.cells(LABEL_SHARE, 1, 1, 1)
    column.ui.text(name, label, theme.FAINT)
    for axis, (letter, cell) in enumerate(zip("xyz", cells)):
        tip = f"{name} {letter.upper()}"
        column.ui.field(f"{name} {letter}", cell, number_text(value[axis]), partial(typed, axis), tip)
