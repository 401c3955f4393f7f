"""The widest gap that a way of leaping crosses, found by playing it on the rig."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Press
from sandbox.analysis.reach.actions.envelope import (
    RISES,
    WALL,
    Arc,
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
from sandbox.settings import Settings
from sandbox.sim.character import Character, CharacterState

LEAST_SHORTFALL = 0.01  # metres that are reported for a jump which fails, so that none is short by nothing
_PHASES = 4  # starts of the run, spread over the length of one tick
_PRECISION = 0.02  # metres to which a gap or a height is measured
_DOUBT = 1.0  # metres by which the estimate from an arc may be out
_SPARE_RUN = 0.25  # seconds of running beyond what it takes to reach full speed
_TECHNIQUES_MEASURED = 2  # the most promising ones, which are played to find a shortfall


class _RigFlight(NamedTuple):
    path: list[Vec]
    controls: list[Controls]


def arcs_with(envelope: Envelope, buttons: tuple[str, ...]) -> list[Arc]:
    """Return the measured arcs that press these buttons in this order."""
    return [arc for technique in envelope.techniques for arc in technique if arc.buttons == buttons]


def _bisect(works: Callable[[float], bool], low: float, high: float) -> float:
    """Return the length between two others at which something stops working."""
    while high - low > _PRECISION:
        middle = (low + high) / 2
        if works(middle):
            low = middle
        else:
            high = middle
    return (low + high) / 2


@lru_cache(maxsize=16)
def _best_run(envelope: Envelope, headroom: float | None, runway: float) -> tuple[Character, list[CharacterState]]:
    """Return a character on a rig, and its takeoffs from the run whose last tick ends nearest to the brink."""
    settings = envelope.settings
    me = rig(settings, envelope.moves, headroom)
    stride = settings.run_speed * settings.dt
    runs = [takeoffs(me, runway + stride * phase / _PHASES) for phase in range(_PHASES)]
    return me, max(runs, key=lambda states: states[0].kcc.position[0])


class _RigLeap:
    """A leap on the rig to a ledge at one rise. A takeoff is given as its index among the states of the run."""

    def __init__(
        self, envelope: Envelope, rise: float, headroom: float | None, runway: float, carried: Vec
    ) -> None:
        settings = envelope.settings
        self._envelope = envelope
        self._settings = settings
        self._rise = rise
        self._carried = carried
        longest_runway = run_up_length(settings) + settings.run_speed * _SPARE_RUN
        self._me, self._takeoffs = _best_run(envelope, headroom, min(runway, longest_runway))
        self._flights: dict[tuple[int, tuple[Press, ...]], _RigFlight] = {}

    def best_timing(self, buttons: tuple[str, ...]) -> tuple[int, tuple[Press, ...]]:
        """Return the takeoff and the presses with which these buttons go furthest."""
        presses = self._first_timing(buttons)
        # In coyote time a jump starts further on, but lower.
        ranges = [self.estimate(takeoff, presses) for takeoff in range(len(self._takeoffs))]
        good_enough = max(ranges) - _PRECISION
        takeoff = max(index for index, distance in enumerate(ranges) if distance > good_enough)
        # The takeoff has settled the moment of a first jump, so only the presses after that are refined.
        fixed = presses[:1] if buttons[:1] == ("jump",) else ()
        refined = hill_climb(lambda later: self.estimate(takeoff, (*fixed, *later)), presses[len(fixed) :])
        return takeoff, (*fixed, *refined)

    def estimate(self, takeoff: int, presses: tuple[Press, ...]) -> float:
        """Return the widest gap for a timing, as judged from its arc through open air."""
        path = self._flight(takeoff, presses).path
        return arc_of(presses, path, self._settings).range(self._rise)

    def measure(self, takeoff: int, presses: tuple[Press, ...]) -> float:
        """Return the widest gap for a timing, by playing it at the rig's far block."""
        me = self._me
        settings = self._settings
        flight = self._flight(takeoff, presses)
        guess = self.estimate(takeoff, presses)
        narrowest = guess - 2 * _DOUBT
        # The flight is the same for any gap until it nears the far side, so only its end is played again.
        shared_ticks = max(1, sum(x < narrowest - settings.radius for x, _, _ in flight.path) - 1)
        approach = self._state_after(takeoff, flight.controls[:shared_ticks])

        def crosses(gap: float) -> bool:
            me.restore(approach)
            to_far_block = (WALL - max(gap, me.position[0] + settings.radius), -self._rise, 0.0)
            me.kcc.suspend(add(me.position, to_far_block))
            for controls in flight.controls[shared_ticks:]:
                me.tick(controls)
                if me.data.grip or me.kcc.floor:
                    return True
            return False

        if not crosses(guess - _DOUBT) and not crosses(narrowest):
            return min(guess, -_PRECISION)
        luck = settings.run_speed * settings.dt * (1 / 2 - 1 / _PHASES)
        return _bisect(crosses, narrowest, guess + _DOUBT) - luck

    def _first_timing(self, buttons: tuple[str, ...]) -> tuple[Press, ...]:
        """Return the best measured timing of these buttons, or else one with each press at the top of a jump."""
        arcs = arcs_with(self._envelope, buttons)
        if arcs:
            return max(arcs, key=lambda arc: arc.range(self._rise)).presses
        return tuple(Press(button, self._envelope.apex if index else 0) for index, button in enumerate(buttons))

    def _flight(self, takeoff: int, presses: tuple[Press, ...]) -> _RigFlight:
        """Return the flight of a timing through open air, until it is too low to catch the ledge."""
        if (takeoff, presses) not in self._flights:
            me = self._me
            me.restore(self._takeoffs[takeoff])
            if self._carried != ZERO:
                me.tick(Controls((1.0, 0.0), jump=True))
                inherit_velocity(me.machine, self._carried)
            lowest = self._rise - self._settings.hand_height - self._settings.radius
            path, controls = fly(me, presses, lowest)
            self._flights[takeoff, presses] = _RigFlight(path, controls)
        return self._flights[takeoff, presses]

    def _state_after(self, takeoff: int, script: list[Controls]) -> CharacterState:
        """Play some controls from a takeoff, and return the state that they lead to."""
        me = self._me
        me.restore(self._takeoffs[takeoff])
        for tick, controls in enumerate(script):
            me.tick(controls)
            if self._carried != ZERO and tick == 0:
                inherit_velocity(me.machine, self._carried)
        return me.save()


@lru_cache(maxsize=1024)
def widest_gap(
    envelope: Envelope,
    buttons: tuple[str, ...],
    rise: float,
    headroom: float | None = None,
    runway: float = np.inf,
    carried: Vec = ZERO,
) -> float:
    """Return the widest gap that these buttons cross in their best timing. It is negative if the rise is too high.

    `carried` is the velocity of the ground, with X toward the gap. Where the ticks fall in a run is luck, so the
    result is the mean.
    """
    leap = _RigLeap(envelope, rise, headroom, runway, carried)
    takeoff, presses = leap.best_timing(buttons)
    return leap.measure(takeoff, presses)


def shortfall(envelope: Envelope, gap: float, rise: float, wall: float) -> float:
    """Return how much shorter or lower a jump must be for any technique to make it.

    `wall` is how far a wall runs down from its far side.
    """
    widest = _widest_for_any_technique(envelope, rise)
    if envelope.climb:
        widest = max(widest, wall_range(envelope, envelope.foot, rise, wall))
    shorter_by = gap - widest
    if rise <= envelope.settings.step_height:
        return shorter_by
    lower_by = rise - _highest_ledge(envelope, gap, rise, wall)
    if shorter_by <= gap:
        return min(shorter_by, lower_by)
    return lower_by


def _widest_for_any_technique(envelope: Envelope, rise: float) -> float:
    """Return the widest gap that the most promising techniques cross at a rise."""
    by_range = sorted(envelope.techniques, key=lambda arcs: -max(arc.range(rise) for arc in arcs))
    return max(widest_gap(envelope, arcs[0].buttons, round(rise, 3)) for arcs in by_range[:_TECHNIQUES_MEASURED])


def _highest_ledge(envelope: Envelope, gap: float, rise: float, wall: float) -> float:
    """Return the greatest rise at which a gap can be crossed, or minus infinity if there is none."""

    def crosses(height: float) -> bool:
        return _widest_for_any_technique(envelope, height) >= max(gap, 0.0)

    catch_height = _catch_height(envelope.settings)
    highest = -np.inf
    if crosses(0.0):
        highest = _bisect(crosses, 0.0, min(rise, envelope.top + catch_height + _DOUBT))
    can_kick_up_the_wall = gap < config.INSIDE and wall > rise - envelope.top
    if can_kick_up_the_wall:
        for height, _ in envelope.wall_ways:
            highest = max(highest, height + catch_height)
    return highest


def _catch_height(settings: Settings) -> float:
    """Return how far above the foot a ledge can be grabbed or mantled."""
    _, highest_mantle = MANTLE
    grab = settings.hand_height if settings.can_grab else 0.0
    mantle = highest_mantle if settings.can_mantle else 0.0
    return max(grab, mantle)


def wall_range(envelope: Envelope, foot: Floats, rise: float, wall: float) -> float:
    """Return the widest gap from which a flight meets a wall before it has fallen past the bottom.

    `foot` (len(RISES),) is how far the flight gets while it is no lower than each rise.
    """
    settings = envelope.settings
    lowest_foot = rise - wall - settings.height + settings.radius / 2
    return float(np.interp(lowest_foot, RISES, foot)) + settings.radius
