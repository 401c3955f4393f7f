"""Puts the character behind the seam of `verify`'s explorer, which then plays at one crossing with every button.

Each leap that the explorer asks for is played as one of reach's own, so one that arrives is graded like any other.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sandbox.analysis.explore import seam
from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import LEAST_PRESS_GAP, Leap, Press, Spot
from sandbox.analysis.reach.actions.envelope import Arc, Envelope, run_up_length
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.arrays import Floats, Mask
from sandbox.geometry.vec import ZERO, Vec, dot, grown, horizontal, scale, size_of, sub, unit
from sandbox.player.moveset import BUNDLED_MOVES
from sandbox.sim.simulation import Simulation

_THE_GOAL = 0  # the number of the one thing that the explorer is to get to
_BRAKE = 1.0  # seconds, of which the explorer asks for a share. Reach's pilot works out its own braking.
_EAGER_BRAKE = 0.5 * _BRAKE  # If less is asked for, the pilot does not brake, and keeps the stick full.
_FLOOR_THICKNESS = 0.1  # metres, of a goal that is landed on


class Ground(NamedTuple):
    """The places from which the explorer may leap."""

    cell: float
    feet: tuple[Vec, ...]
    walks: tuple[tuple[int, int], ...]  # between the places that adjoin, by their indices


class _Moment(NamedTuple):
    """A button that goes down or up, some seconds after the takeoff."""

    seconds: float
    button: str
    is_release: bool = False


def ground_of(grid: NavGrid, places: Sequence[int]) -> Ground:
    """Return some places of the grid as the explorer's ground."""
    index_of = {place: index for index, place in enumerate(places)}
    walks = tuple(
        (index_of[place], index_of[other])
        for place in places
        for other in grid.walks[place]
        if other > place and other in index_of
    )
    return Ground(grid.cell, tuple(grid.places[place].foot for place in places), walks)


def has_own_moves(sim: Simulation) -> bool:
    """Return whether the character has moves of the user's own, which the measurements may have missed."""
    return len(sim.moves.enabled(sim.settings)) > len(BUNDLED_MOVES.enabled(sim.settings))


def tries_to_explore(sim: Simulation) -> int:
    """Return how many tries the explorer is given at one crossing."""
    return config.THOROUGH if has_own_moves(sim) else 1


def explored_leap(trial: Trial, envelope: Envelope, ground: Ground, bare_leap: Leap, seed: int) -> Leap | None:
    """Return a leap that gets to the goal of `bare_leap`, or None if the explorer gives up."""
    assert bare_leap.start
    player = _Player(trial, envelope, ground, bare_leap)
    explorer = Explorer(player, seam.Anchor(bare_leap.start.point), [_goal_of(bare_leap)], aids=(), seed=seed)
    last_tick = trial.ticks + config.EXPLORING_BUDGET
    while not player.arrival and trial.ticks < last_tick and explorer.step():
        pass
    return player.arrival


def _goal_of(leap: Leap) -> seam.Goal:
    """Return the target of a leap, or else the floor round its landing."""
    if leap.via:
        return seam.Goal(_THE_GOAL, seam.Anchor(leap.via.centre), _half_size_of(leap.via))
    assert leap.landing
    half_size = (config.INSIDE, _FLOOR_THICKNESS, config.INSIDE)
    return seam.Goal(_THE_GOAL, seam.Anchor(leap.landing.point), half_size, is_floor=True)


def _half_size_of(target: Target) -> Vec:
    return scale(size_of(grown(target.box, target.radius)), 0.5)


class _Player:
    """A `seam.Player` that has one crossing to make."""

    def __init__(self, trial: Trial, envelope: Envelope, ground: Ground, bare_leap: Leap) -> None:
        self.arrival: Leap | None = None  # the leap that has made the crossing
        self._trial = trial
        self._envelope = envelope
        self._settings = envelope.settings
        self._ground = ground
        self._bare_leap = bare_leap

    def abilities(self) -> seam.Abilities:
        settings = self._settings
        return seam.Abilities(
            techniques=tuple(self._technique_of(timings[-1]) for timings in self._envelope.techniques),
            spare_buttons=tuple(self._envelope.moves.buttons_of(settings)),
            jump="jump",
            tick_rate=round(settings.tick_rate),
            height=settings.height,
            radius=settings.radius,
            run_speed=settings.run_speed,
            run_up=run_up_length(settings) + config.RUN_UP * settings.run_speed,
            ground_brake=_BRAKE,
            air_brake=_BRAKE,
        )

    def _technique_of(self, arc: Arc) -> seam.Technique:
        """Return a measured arc as a technique. Its buttons are held for as long as reach's pilot holds them."""
        presses = []
        tick = 0
        for press in arc.presses:
            tick += press.delay
            presses.append(seam.Press(press.button, start=tick * self._settings.dt, seconds=math.inf))
        return seam.Technique(" ".join(arc.buttons), tuple(presses), held=(), arc=arc.path - arc.path[0])

    def survey(self) -> seam.Survey:
        ground = self._ground
        carriers = np.full(len(ground.feet), seam.STILL_GROUND, np.int64)
        walks = np.array(ground.walks, np.int64).reshape(-1, 2)
        return seam.Survey(ground.cell, np.array(ground.feet), carriers, walks, carriers={})

    def are_clear(self, paths: Floats) -> Mask:
        """Say that every way is clear, so that each is judged by playing it."""
        return np.ones(len(paths), bool)

    def try_leap(self, leap: seam.Leap) -> seam.Outcome:
        own_leap = self._own_leap(leap)
        flight = self._trial.play(own_leap)
        if flight.arrived:
            self.arrival = own_leap._replace(presses=own_leap.presses[: len(flight.pressed)])
        return _outcome_of(flight)

    def note_collected(self, thing: int) -> bool:
        return False

    def find_more_moves(self) -> seam.Discovery | None:
        return None

    def may_count(self, thing: int, openers: frozenset[int]) -> bool:
        return False

    def _own_leap(self, leap: seam.Leap) -> Leap:
        """Return the explorer's leap as one of reach's, which ends with its first flight."""
        flight = leap.flights[0]
        own_leap = self._bare_leap._replace(start=Spot(leap.start.point))
        if not own_leap.via:
            own_leap = own_leap._replace(goal=Spot(flight.aims[0].point))
        takeoff_tick = self._takeoff_tick(own_leap, leap)
        own_leap = own_leap.steered(eager=flight.brake < _EAGER_BRAKE)
        if flight.coast:
            own_leap = own_leap.steered(coast=takeoff_tick + self._ticks_in(flight.coast))
        return own_leap._replace(presses=self._presses_of(flight, takeoff_tick))

    def _takeoff_tick(self, own_leap: Leap, leap: seam.Leap) -> int:
        """Return the tick at which a run-up is as far as the explorer wants, or else at the end of the ground."""
        run_up = self._trial.run_up(own_leap).flight
        path = run_up.path if run_up.takeoff is None else run_up.path[: run_up.takeoff + 1]
        ahead = unit(horizontal(sub(path[-1], path[0])))
        for tick, foot in enumerate(path):
            if ahead == ZERO or dot(sub(foot, leap.takeoff.point), ahead) >= leap.overshoot:
                return tick
        return len(path) - 1

    def _presses_of(self, flight: seam.Flight, takeoff_tick: int) -> tuple[Press, ...]:
        """Return the presses of a flight, and the release of each button that is not pressed again."""
        moments = [_Moment(press.start, press.action) for press in flight.presses]
        last_presses = {press.action: press for press in sorted(flight.presses, key=lambda press: press.start)}
        for button, press in last_presses.items():
            if press.seconds < math.inf:
                moments.append(_Moment(press.start + press.seconds, button, is_release=True))
        moments.sort()
        if not moments:
            return ()
        presses = [Press(moments[0].button, takeoff_tick + self._ticks_in(moments[0].seconds))]
        for earlier, moment in pairwise(moments):
            delay = max(self._ticks_in(moment.seconds - earlier.seconds), LEAST_PRESS_GAP)
            presses.append(Press(moment.button, delay, is_release=moment.is_release))
        return tuple(presses[: config.MOST_PRESSES])

    def _ticks_in(self, seconds: float) -> int:
        return round(seconds * self._settings.tick_rate)


def _outcome_of(flight: Flight) -> seam.Outcome:
    """Return what the explorer is told of a flight."""
    return seam.Outcome(
        fate=seam.Fate.DIED if flight.ending == "died" else seam.Fate.NONE,
        end=seam.Anchor(flight.path[-1]),
        is_grounded=flight.rest is not None,
        trail=np.array(flight.path),
        landing_tick=len(flight.path),
    )
