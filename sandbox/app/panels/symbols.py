"""The icons that stand for markers and findings, in the view, in its legend and in the Findings tab."""

from dataclasses import dataclass

from sandbox.level.marker import Marker, is_finish
from sandbox.view import theme
from sandbox.view.theme import Colour


@dataclass(frozen=True, slots=True)
class Symbol:
    """An icon in a colour."""

    icon: str
    colour: Colour


# Markers have these colours until a search has graded their routes.
MARKER = Symbol("marker", theme.GREEN)
KEY = Symbol("key", theme.YELLOW)
COIN = Symbol("coin", theme.YELLOW)
CATCH = Symbol("catch", theme.WHITE)
FINISH = Symbol("finish", theme.WHITE)
VERIFIED = Symbol("tick", theme.WHITE)
GROUP_SYMBOLS = {
    "unreached": Symbol("cross", theme.GRADES["impossible"]),
    "unverified": Symbol("cross", theme.PINK),
    "unsure": Symbol("remark", theme.AMBER),
    "script error": Symbol("fault", theme.RED),
    "kind": Symbol("remark", theme.FAINT),
    "sought": Symbol("marker", theme.FAINT),
    "unfinished": Symbol("marker", theme.FAINT),
    "verified": VERIFIED,
    "trap": Symbol("trap", theme.REACH["trap"]),
    "soft-lock": Symbol("trap", theme.RED),
    "out of bounds": Symbol("marker", theme.RED),
    "missable": Symbol("marker", theme.AMBER),
    "deadly route": Symbol("marker", theme.GRADES["impossible"]),
    "skip": Symbol("finish", theme.AMBER),
    "fault": Symbol("fault", theme.RED),
    "hard route": Symbol("marker", theme.GRADES["hard"]),
    "remark": Symbol("remark", theme.PINK),
    "warning": Symbol("fault", theme.AMBER),
    "route": Symbol("marker", theme.GRADES["easy"]),
}


def symbol_of(marker: Marker) -> Symbol:
    """Return the symbol of a marker."""
    if is_finish(marker):
        return FINISH
    if marker.is_coin:
        return COIN
    return KEY if marker.traits.sets else MARKER
