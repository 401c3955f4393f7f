"""The widest gap that a way of leaping crosses, found by playing it on the rig."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Press
from sandbox.analysis.reach.actions.envelope import (
    RISES,
    WALL,
    Envelope,
    arc_of,
    fly,
    hill_climb,
    rig,
    run_up_length,
    takeoffs,
)
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec, add
from sandbox.kcc.climbs import MANTLE
from sandbox.player.carrying import inherit_velocity
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState

_PHASES = 4  # starts of the run, spread over the length of one tick
_PRECISION = 0.02  # metres
_DOUBT = 1.0  # metres by which the estimate from an arc may be out


def _limit(works: Callable[[float], bool], low: float, high: float) -> float:
    while high - low > _PRECISION:
        middle = (low + high) / 2
        low, high = (middle, high) if works(middle) else (low, middle)
    return (low + high) / 2


@lru_cache(maxsize=16)
def _takeoff(envelope: Envelope, headroom: float | None, runway: float) -> tuple[Character, list[CharacterState]]:
    """With the run timed so that its last tick ends as near the brink as can be."""
    settings = envelope.settings
    me, stride = rig(settings, envelope.moves, headroom), settings.run_speed * settings.dt
    runs = [takeoffs(me, runway + stride * n / _PHASES) for n in range(_PHASES)]
    return me, max(runs, key=lambda states: states[0].kcc.position[0])


@lru_cache(maxsize=1024)
def widest_gap(
    envelope: Envelope,
    buttons: tuple[str, ...],
    rise: float,
    headroom: float | None = None,
    runway: float = np.inf,
    carried: Vec = ZERO,
) -> float:
    """With the best timing of these buttons. `carried` is the velocity of the ground, with X toward the gap.

    The result is negative if the rise is too high. Where the ticks fall in a run is luck, so it is the mean.
    """
    settings = envelope.settings
    me, states = _takeoff(envelope, headroom, min(runway, run_up_length(settings) + settings.run_speed / 4))
    lowest = rise - settings.hand_height - settings.radius

    @cache
    def flown(start: int, presses: tuple[Press, ...]) -> tuple[list[Vec], list[Controls]]:
        me.restore(states[start])
        if carried != ZERO:
            me.tick(Controls((1.0, 0.0), jump=True))
            inherit_velocity(me.machine, carried)
        return fly(me, presses, lowest)

    def estimate(start: int, presses: tuple[Press, ...]) -> float:
        return arc_of(presses, flown(start, presses)[0], settings).range(rise)

    arcs = [arc for technique in envelope.techniques for arc in technique if arc.buttons == buttons]
    presses = tuple(Press(button, envelope.apex * bool(at)) for at, button in enumerate(buttons))
    presses = max(arcs, key=lambda arc: arc.range(rise)).presses if arcs else presses
    # In coyote time a jump starts further on, but lower.
    ranges = [estimate(each, presses) for each in range(len(states))]
    start = [each for each, far in enumerate(ranges) if far > max(ranges) - _PRECISION][-1]
    first = presses[: buttons[:1] == ("jump",)]
    presses = (*first, *hill_climb(lambda rest: estimate(start, (*first, *rest)), presses[len(first) :]))
    path, controls = flown(start, presses)
    guess = arc_of(presses, path, settings).range(rise)
    # The flight is the same for any gap until it nears the far side, so only its end is played again.
    shared = max(1, sum(x < guess - 2 * _DOUBT - settings.radius for x, _, _ in path) - 1)
    me.restore(states[start])
    for tick, each in enumerate(controls[:shared]):
        me.tick(each)
        if carried != ZERO and not tick:
            inherit_velocity(me.machine, carried)
    near = me.save()

    def crosses(gap: float) -> bool:
        me.restore(near)
        me.kcc.suspend(add(me.position, (WALL - max(gap, me.position[0] + settings.radius), -rise, 0.0)))
        for each in controls[shared:]:
            me.tick(each)
            if me.data.grip or me.kcc.floor:
                return True
        return False

    if not crosses(guess - _DOUBT) and not crosses(guess - 2 * _DOUBT):
        return min(guess, -_PRECISION)
    luck = settings.run_speed * settings.dt * (1 / 2 - 1 / _PHASES)
    return _limit(crosses, guess - 2 * _DOUBT, guess + _DOUBT) - luck


def shortfall(envelope: Envelope, gap: float, rise: float, wall: float) -> float:
    """How much shorter or lower a jump must be for any technique to make it. `wall` runs down from its far side."""
    settings = envelope.settings

    def widest(height: float) -> float:
        best = sorted(envelope.techniques, key=lambda arcs: -max(arc.range(height) for arc in arcs))[:2]
        return max(widest_gap(envelope, arcs[0].buttons, round(height, 3)) for arcs in best)

    def makes(height: float) -> bool:
        return widest(height) >= max(gap, 0.0)

    shorter = gap - max(
        widest(rise), wall_range(envelope, envelope.foot, rise, wall) if envelope.climb else -np.inf
    )
    if rise <= settings.step_height:
        return shorter
    hands = max(settings.hand_height * settings.can_grab, MANTLE[1] * settings.can_mantle)
    highest = _limit(makes, 0.0, min(rise, envelope.top + hands + _DOUBT)) if makes(0.0) else -np.inf
    if gap < config.INSIDE and wall > rise - envelope.top:
        highest = max([highest, *(height + hands for height, _ in envelope.wall_ways)])
    return min(shorter if shorter <= gap else np.inf, rise - highest)


def wall_range(envelope: Envelope, foot: Floats, rise: float, wall: float) -> float:
    """The widest gap from which a flight meets a wall before it has fallen past the bottom."""
    settings = envelope.settings
    return float(np.interp(rise - wall - settings.height + settings.radius / 2, RISES, foot)) + settings.radius
