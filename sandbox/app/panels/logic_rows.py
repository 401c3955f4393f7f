"""The inspector's rows for flags: what a thing sets, and what it waits for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sandbox.app.panels.fields import LABEL_SHARE, optional_number_row, text_row, typed_number
from sandbox.errors import InputError
from sandbox.physics.counts import MOST_COUNT, Amounts, flag_test
from sandbox.physics.logic import ALWAYS, Condition, Crumble, Signal
from sandbox.view import theme
from sandbox.view.column import Column

_SEPARATOR = ";"  # A flag's name may hold a comma.


def names_row(
    column: Column, label: str, names: Sequence[str], commit: Callable[[tuple[str, ...]], object]
) -> None:
    """Draw a field for a list of names."""

    def typed(text: str) -> None:
        # A name that was there already stays whole, even if it holds the separator.
        known = [re.escape(name) for name in sorted(names, key=len, reverse=True)]
        any_name = "|".join([*known, f"[^{_SEPARATOR}]*?"])
        typed_names = re.findall(rf"\s*({any_name})\s*(?:{_SEPARATOR}|$)", text)
        commit(tuple(dict.fromkeys(filter(None, typed_names))))

    text_row(column, label, f"{_SEPARATOR} ".join(names), typed, "Names, with semicolons between them")


def _seconds_row(
    column: Column, label: str, value: float | None, commit: Callable[[float | None], object], tip: str
) -> None:
    def commit_unsigned(seconds: float | None) -> None:
        commit(None if seconds is None else abs(seconds))

    optional_number_row(column, label, value, commit_unsigned, tip)


def signal_rows(column: Column, signal: Signal | None, commit: Callable[[Signal | None], object]) -> None:
    """Draw what a thing does to the flags and the counts, and for how long."""
    now = signal or Signal(())

    def change(**values: Any) -> None:
        changed = replace(now, **values)
        commit(changed if changed.subjects else None)

    names_row(column, "sets", now.flags, lambda flags: change(flags=flags, lasts=now.lasts if flags else None))
    if now.flags:
        tip = "The seconds after which the flag goes off again. Leave it empty for good."
        _seconds_row(column, "for", now.lasts, lambda lasts: change(lasts=lasts), tip)
    names_row(column, "clears", now.clears, lambda clears: change(clears=clears))
    tip = "The counts that the first touch adds, such as: 1 key; 5 coin"
    text_row(column, "gives", _amounts_text(now.gives), lambda text: change(gives=_typed_amounts(text)), tip)
    tip = "It acts once, and only for these counts, which it takes, such as: 1 key"
    text_row(column, "takes", _amounts_text(now.takes), lambda text: change(takes=_typed_amounts(text)), tip)


def _amounts_text(amounts: Amounts) -> str:
    return f"{_SEPARATOR} ".join(f"{amount} {name}" for name, amount in amounts)


def _typed_amounts(text: str) -> Amounts:
    """Read counts such as "2 key; coin". One with no number is one."""
    amounts = {}
    for item in filter(None, map(str.strip, text.split(_SEPARATOR))):
        number, _, name = item.partition(" ")
        if not (number.isdecimal() and name):
            number = "1"
            name = item
        if not 1 <= int(number) <= MOST_COUNT or flag_test(name).subject != name:
            raise InputError(f"a count is a number from 1 to {MOST_COUNT:,} and a plain name, such as: 2 key")
        amounts[name.strip()] = int(number)
    return tuple(amounts.items())


def condition_rows(
    column: Column,
    condition: Condition | None,
    commit: Callable[[Condition | None], object],
    when_label: str = "when",
    unless_label: str = "unless",
) -> None:
    """Draw the flags that must be on, and those that must be off, for a condition to hold."""
    now = condition or ALWAYS

    def change(when: tuple[str, ...], unless: tuple[str, ...]) -> None:
        commit(Condition(when, unless, min(now.at_least, len(when))) if when or unless else None)

    names_row(column, when_label, now.when, lambda when: change(when, now.unless))
    if now.at_least or len(now.when) > 1:
        _at_least_row(column, f"{when_label} count", now, commit)
    names_row(column, unless_label, now.unless, lambda unless: change(now.when, unless))
    if condition and not condition.at_least:  # `unless` has no count, so a swap would lose it.
        column.ui.button(
            f"swap {when_label}", column.row(20, 2), "Swap on and off", lambda: change(now.unless, now.when)
        )


def _at_least_row(column: Column, name: str, condition: Condition, commit: Callable[[Condition], object]) -> None:
    """Draw the field for how many of a condition's flags must be on."""

    def typed(text: str) -> None:
        count = typed_number(text) if text.strip() else 0.0
        if not count.is_integer() or not 0 <= count <= len(condition.when):
            raise InputError(f"'at least' is a whole number from 1 to {len(condition.when)}, or empty for all")
        commit(replace(condition, at_least=int(count)))

    label, cell = column.cells(LABEL_SHARE, 3)
    column.ui.text("at least", label, theme.FAINT)
    tip = "How many of the flags above must be on. Leave it empty for all of them."
    column.ui.field(name, cell, str(condition.at_least or ""), typed, tip)


def crumble_rows(column: Column, crumble: Crumble, commit: Callable[[Crumble], object]) -> None:
    """Draw when a crumbling body goes, and when it returns."""
    column.heading("crumbling")
    tip = "The seconds from the first step on it until it goes"
    _seconds_row(column, "after", crumble.after, lambda after: commit(replace(crumble, after=after or 0.0)), tip)
    tip = "The seconds until it returns. Left empty, it returns at a death."
    _seconds_row(column, "back", crumble.back, lambda back: commit(replace(crumble, back=back)), tip)
