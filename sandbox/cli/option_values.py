"""Turns the text of an option into its value, or into an error that says what was expected."""

import contextlib
import math
from argparse import ArgumentTypeError
from collections.abc import Callable

from sandbox.edges.model import KINDS
from sandbox.errors import did_you_mean
from sandbox.formats import limits
from sandbox.geometry.vec import Vec, vec


def count(least: int, most: int) -> Callable[[str], int]:
    """Return a parser of whole numbers in this range, which includes both ends."""

    def whole_number(text: str) -> int:
        number = int(text)
        if not least <= number <= most:
            raise ArgumentTypeError(f"must be from {least:,} to {most:,}, not {text}")
        return number

    return whole_number


def seconds(text: str) -> float:
    """Parse a duration, which may be zero."""
    duration = float(text)
    if not 0 <= duration < math.inf:
        raise ArgumentTypeError(f"must be 0 or more seconds, not {text}")
    return duration


def point(text: str) -> Vec:
    """Parse a position that is written as X,Y,Z."""
    with contextlib.suppress(ValueError):
        position = vec(map(float, text.split(",")))
        if all(abs(coordinate) <= limits.COORDINATE for coordinate in position):
            return position
    raise ArgumentTypeError(f"expected three numbers as X,Y,Z, not {text!r}")


def metres(text: str) -> float:
    """Parse a length, which may be zero."""
    return _number_between(text, 0, limits.COORDINATE, "a length in metres")


def effort(text: str) -> float:
    """Parse the factor by which a search is made longer or shorter."""
    return _number_between(text, 0.01, 1000, "a factor from 0.01 to 1000")


def _number_between(text: str, least: float, most: float, expected: str) -> float:
    with contextlib.suppress(ValueError):
        number = float(text)
        if least <= number <= most:
            return number
    raise ArgumentTypeError(f"expected {expected}, not {text!r}")


def ledge_kinds(text: str) -> list[str]:
    """Parse kinds of ledge that are separated by commas."""
    kinds = [word.strip().lower() for word in text.split(",")]
    for kind in kinds:
        if kind not in KINDS:
            raise ArgumentTypeError(f"unknown kind {kind!r}; {did_you_mean(kind, KINDS)}")
    return kinds


def window_size(text: str) -> tuple[int, int]:
    """Parse a size in pixels that is written as WIDTHxHEIGHT."""
    width, _, height = text.lower().partition("x")
    if width.isdigit() and height.isdigit() and 640 <= int(width) <= 7680 and 400 <= int(height) <= 4320:
        return int(width), int(height)
    raise ArgumentTypeError(f"expected WIDTHxHEIGHT, from 640x400 to 7680x4320, not {text!r}")
