"""How long a search goes on, and how far along it is."""

import math

from sandbox.analysis.reach.explorer import HOPELESS, Explorer
from sandbox.edges.index import Progress

# In ticks, at an effort of 1.
_PATIENCE = 70_000  # without getting nearer to a prize, after which the search for prizes ends
_MOST = 1_500_000
_FOR_GROUND = 90_000  # for the ground that leads to no prize
_NEARER = 2.0  # metres that count as getting nearer


def seek_prizes(explorer: Explorer, effort: float, tell: Progress) -> None:
    """Until all are won, or nothing worth trying is left, or it stops getting nearer."""
    first, shown = [max(gap, 0.0) for gap in explorer.moments.gaps], 0.0
    marks, regions, began = list(first), 0, explorer.ticks
    gained = spent = began
    while explorer.advance(HOPELESS + math.log2(effort)):
        gaps = [max(gap, 0.0) for gap in explorer.moments.gaps]
        nearer = [gap < mark - _NEARER or gap == 0 < mark for gap, mark in zip(gaps, marks)]
        if any(nearer) or len(explorer.walkable) > 1.02 * regions:
            marks = [gap if is_nearer else mark for gap, mark, is_nearer in zip(gaps, marks, nearer)]
            gained, regions = explorer.ticks, len(explorer.walkable)
        patience = min(gained + _PATIENCE * effort, began + _MOST * effort) - explorer.ticks
        if not any(gaps) or patience <= 0:
            return
        # What is left is judged from the pace so far, and is never less than the wait for a prize that cannot be
        # won.
        done = 1 - sum(gap / (start or 1) + (gap > 0) for gap, start in zip(gaps, first)) / (2 * len(gaps))
        left = max((explorer.ticks - began) * (1 - done) / max(done, 0.05), patience)
        shown += (1 - shown) * (explorer.ticks - spent) / (explorer.ticks - spent + left)
        spent = explorer.ticks
        tell(shown)


def seek_ground(explorer: Explorer, effort: float, tell: Progress) -> bool:
    """Until all that is easy to get to has been found. Returns whether it ran out."""
    began, budget = explorer.ticks, _FOR_GROUND * effort
    while explorer.advance(None):
        if explorer.ticks - began >= budget:
            return True
        tell((explorer.ticks - began) / budget)
    return False
