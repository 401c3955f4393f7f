"""Finds how far an aid that speeds the player up can carry it, by going with the boost and jumping late."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Goal, Leap, Outcome, Press
from sandbox.analysis.explore.throws import Throw, descent_of
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import advance, horizontal, norm, unit, vec

_LEAST_DRIFT = 2.0  # metres that a boost takes a player who leaves the stick alone
_FOR_EVER = 1000.0  # seconds
_FAR = 500.0  # metres
_DIP = 0.2  # metres below the aid at which the player is plainly falling
_DIP_TIME = 0.2  # seconds before that at which it jumps
_LEVEL = 1e-3  # metres of rise in one tick, below which the player goes along the ground
_LONGEST_DROP = 2.0  # metres from the touch of an aid down to its ground


def follow_boost(throw: Throw, aid: Goal, abilities: Abilities, play: Callable[[Leap], Outcome]) -> Throw:
    """Return the throw of a boosted jump from an aid, or the same throw if that jump is no gain.

    One leap leaves the stick alone, which shows the boost's direction. A second pushes that way too, which shows
    when the player begins to fall. A third makes the farthest jump just before that.
    """

    def path_of(flight: Flight) -> Floats:
        """Return the path (N, 3) from the aid on. It is empty if the leap has missed the aid."""
        outcome = play(throw.followed_by(aid.thing, replace(flight, rides_boost=True)))
        if not any(touch.thing == aid.thing for touch in outcome.touches):
            return outcome.trail[:0]
        return outcome.last_flight_path

    drifting = path_of(Flight((aid.anchor,), coast=_FOR_EVER))
    if not len(drifting):
        return throw
    drift = horizontal(vec((drifting[-1] - drifting[0]).tolist()))
    if norm(drift) < _LEAST_DRIFT:
        return throw
    far_ahead = Anchor(advance(aid.anchor.point, unit(drift), _FAR))
    running = path_of(Flight((far_ahead,)))
    if not len(running):
        return throw
    jump_time = max(_ticks_until_fall(running) / abilities.tick_rate - _DIP_TIME, 0.0)
    farthest = max(abilities.techniques, key=lambda technique: technique.arc[-1, 0])
    presses = tuple(Press(press.action, press.start + jump_time, press.seconds) for press in farthest.presses)
    jump = Flight((far_ahead,), presses, farthest.held)
    jumping = path_of(jump)
    if not len(jumping):
        return throw
    points, seconds = descent_of(jumping, abilities.tick_rate)
    boosted = replace(throw, points=points, seconds=seconds, boosted_jump=jump)
    return throw if throw.is_better_than(boosted) else boosted


def _ticks_until_fall(path: Floats) -> int:
    """Return the last tick of a path (N, 3) at which the foot is not well below where the aid left it."""
    heights = path[:, 1]
    is_level = np.abs(np.diff(heights, prepend=np.inf)) < _LEVEL
    is_on_aid = is_level & (heights <= heights[0] + _DIP) & (heights >= heights[0] - _LONGEST_DROP)
    aid_height = heights[is_on_aid.argmax()] if is_on_aid.any() else heights[0]
    return int(np.flatnonzero(heights >= aid_height - _DIP)[-1])
