"""How hard a leap is. Each of its presses is swept, and moved to the middle of its window."""

import math

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import Leap, Manoeuvre
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.landings import landing_ticks, landing_ticks_of_a_jump
from sandbox.analysis.reach.grading.leap_slack import slack_of
from sandbox.analysis.reach.grading.sweeps import Leeway, centre_cue, centre_presses, window_ticks
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.geometry.vec import Vec, advance, horizontal, sub

_ROUNDING = 1e-9  # seconds, so that a window of exactly a grade's least gets that grade
_USUAL_SPARE_RANGE = 1.0  # metres that a leap is guessed to have left, if its gap is not known
# A leap takes its kind from the first of these phases that its flight has.
_KIND_BY_PHASE = {"teleported": "teleport", "launched": "launch", "climb": "grab", "shimmy": "grab"}


def grade_of(window: float | None) -> str:
    """Return the name of the grade for a window in seconds. None stands for nothing to time."""
    return next(name for name, least in config.GRADES if window is None or window >= least - _ROUNDING)


def show_window(window: float) -> str:
    """Return a window in seconds. It is rounded down, so that it never reads as that of an easier grade."""
    return f"{math.floor((window + _ROUNDING) * 100) / 100:.2f} s"


def describe_window(window: float | None) -> str:
    """Return a window's grade and its length."""
    return "no timing" if window is None else f"{grade_of(window)}, {show_window(window)}"


def graded(
    trial: Trial, envelope: Envelope, crossing: Crossing, leap: Leap, aim: Aim | None, sweep: bool, slack: bool
) -> ProvenLeap | None:
    """Return a leap that has arrived in its easiest timing, or None if it fails when it is played in full.

    Without `sweep` it is only confirmed, and without `slack` its slack is not measured.
    """
    leeways: list[Leeway] = []
    cue_ticks = None
    if sweep:
        leap, cue_ticks = centre_cue(trial, leap)
        spare_range = envelope.jump.range(aim.rise) - aim.gap if aim else _USUAL_SPARE_RANGE
        leap, leeways = centre_presses(trial, leap, spare_range)
    flight = trial.play(leap, brief=False)
    if not flight.arrived:
        return None
    presses_made = len(flight.pressed)
    if (
        presses_made < len(leap.presses) and not leap.has_wall_jumps
    ):  # The sweep showed that it needs fewer presses.
        simpler = leap._replace(presses=leap.presses[:presses_made])
        return graded(trial, envelope, crossing, simpler, aim, sweep, slack)

    ends_in_a_volume = leap.via is not None and leap.via.volume is not None
    state = trial.me.save() if ends_in_a_volume else None
    windows = window_ticks(trial, leap, leeways, presses_made)
    if cue_ticks:
        windows.append(cue_ticks)
    dt = trial.me.kcc.settings.dt
    window = _least_window(leap, windows, dt)
    has_slack = leap.presses and sweep and slack
    has_running_takeoff = leeways and flight.pressed and leap.pace
    return ProvenLeap(
        leap=leap,
        crossing=crossing,
        kind=kind_of(flight, leap),
        extra_moves=max(leap.extra_moves, flight.used_a_move),
        window=window,
        margin=_margin(leeways, window, dt),
        slack=slack_of(trial.me.kcc.world, envelope, leap, flight, aim) if has_slack else None,
        survives=bool(leap.goal) or not leap.via or ends_in_a_volume,
        ticks=len(flight.controls),
        path=_drawn_path(flight),
        state=state,
        takeoff=_takeoff_span(flight, leeways[0]) if has_running_takeoff else None,
        caught=flight.caught,
        landing_window=_landing_window(trial, leap, flight, aim, leeways, window) if sweep else None,
    )


def _landing_window(
    trial: Trial, leap: Leap, flight: Flight, aim: Aim | None, leeways: list[Leeway], window: float | None
) -> float | None:
    """Return the seconds in which a jump lands on the feet, or None if it cannot or there is no jump to make."""
    settings = trial.me.kcc.settings
    if leap.via or not (settings.can_grab or settings.can_mantle):
        return None if flight.caught else window
    if leeways:
        ticks = landing_ticks(trial, leap, leeways)
    elif flight.caught and aim and not leap.presses and leap.manoeuvre == Manoeuvre():
        ticks = landing_ticks_of_a_jump(trial, aim)
    else:
        return None if flight.caught else window
    return None if ticks is None else min(ticks * settings.dt, window or config.LONGEST_WINDOW)


def kind_of(flight: Flight, leap: Leap) -> str:
    """Return the word by which a report calls a leap, such as "jump" or "drop"."""
    phases = {name for _, name in flight.phases}
    for phase, kind in _KIND_BY_PHASE.items():
        if phase in phases:
            return kind
    if flight.pressed:
        return "jump"
    if leap.manoeuvre.action:
        return leap.manoeuvre.action
    if flight.takeoff is None:
        return "walk"
    return "drop"


def _least_window(leap: Leap, windows: list[float], dt: float) -> float | None:
    """Return the least of a leap's windows in seconds, given them in ticks, or None if it has nothing to time."""
    if windows:
        return min(windows) * dt
    if leap.presses:
        return config.LONGEST_WINDOW
    return None


def _margin(leeways: list[Leeway], window: float | None, dt: float) -> tuple[float, float] | None:
    """Return the seconds by which the first press may be early, and late."""
    if leeways:
        first = leeways[0]
        return first.early * dt, first.late * dt
    if window:
        return window / 2, window / 2
    return None


def _drawn_path(flight: Flight) -> tuple[Vec, ...]:
    """Return every other point of a flight from its first press or takeoff, or else from its start."""
    ticks = len(flight.controls)
    first_tick = ticks if flight.takeoff is None else flight.takeoff
    if flight.pressed:
        first_tick = min(flight.pressed[0], first_tick)
    path = flight.path[first_tick:] if first_tick < ticks else flight.path
    return *path[:-1:2], path[-1]


def _takeoff_span(flight: Flight, leeway: Leeway) -> tuple[Vec, Vec]:
    """Return where the foot is at the earliest and at the latest first press."""
    tick = flight.pressed[0]
    earliest = flight.path[max(tick - leeway.early, 0)]
    # A late press is made further along the run-up, which this flight had left.
    stride = horizontal(sub(flight.path[tick], flight.path[max(tick - 1, 0)]))
    return earliest, advance(flight.path[tick], stride, leeway.late)
