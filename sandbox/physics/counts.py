"""Counts, such as of keys or coins, held as flags.

A player with two coins has the flags "coin >= 1" and "coin >= 2". So a set of flags is the whole of a level's
progress, and whatever reads flags reads counts too.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

MOST_COUNT = 10_000  # that one thing may give or take
USED = "\1"  # begins the flag which says that a thing has given or taken its counts
_COMPARISON = re.compile(r"(.*?\S)\s*(>=|<=|==|>|<)\s*(\d{1,9})\s*")
Amounts = tuple[tuple[str, int], ...]  # each the name of a count, and a number


class FlagTest(NamedTuple):
    """What one item of a condition asks of the flags."""

    subject: str  # the flag or the count that it names
    on: str  # a flag that must be on, or ""
    off: str  # a flag that must be off, or ""

    def holds(self, flags: Collection[str]) -> bool:
        return (not self.on or self.on in flags) and self.off not in flags


def at_least(name: str, amount: int) -> str:
    """Return the flag that is on while a count is at least so high, or "" if it always is."""
    return f"{name} >= {amount}" if amount > 0 else ""


@lru_cache(maxsize=1 << 16)
def flag_test(item: str) -> FlagTest:
    """Read an item of a condition, which is a flag or a comparison such as "coin >= 50"."""
    match = _COMPARISON.fullmatch(item)
    if not match:
        return FlagTest(item, item, "")
    name, operator, digits = match.groups()
    number = int(digits)
    if operator == "<" and number == 0:  # No count is below zero.
        return FlagTest(name, at_least(name, 1), at_least(name, 1))
    least = {">=": number, ">": number + 1, "==": number}.get(operator, 0)
    too_many = {"<=": number + 1, "<": number, "==": number + 1}.get(operator, 0)
    return FlagTest(name, at_least(name, least), at_least(name, too_many))


def count_of(name: str, flags: Collection[str]) -> int:
    """Return how high a count is."""
    known = 0
    step = 1
    while step:
        if at_least(name, known + step) in flags:
            known += step
            step *= 2
        else:
            step //= 2
    return known


def can_pay(amounts: Amounts, flags: Collection[str]) -> bool:
    """Return whether the player holds all these counts."""
    return all(at_least(name, amount) in flags for name, amount in amounts)


def add_to_count(name: str, amount: int, flags: set[str]) -> None:
    """Raise a count in a set of flags, or lower it by a negative amount."""
    count = count_of(name, flags)
    flags.update(at_least(name, higher) for higher in range(count + 1, count + amount + 1))
    flags.difference_update(at_least(name, lower) for lower in range(count + amount + 1, count + 1))


def shown_flags(flags: Iterable[str]) -> list[str]:
    """Return flags as a person would list them, with each count once, as in "coin: 2"."""
    present = set(flags)
    shown = set()
    for flag in present:
        subject = flag_test(flag).subject
        if subject != flag and at_least(subject, 1) == flag:
            shown.add(f"{subject}: {count_of(subject, present)}")
        elif not flag.startswith(USED) and (subject == flag or at_least(subject, 1) not in present):
            shown.add(flag)
    return sorted(shown)
