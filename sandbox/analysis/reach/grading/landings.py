"""The part of a leap's window in which the player lands on its feet, and does not catch a ledge."""

from functools import partial

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import Leap, Press
from sandbox.analysis.reach.actions.envelope import run_up_length
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.sweeps import Leeway, furthest, timed_presses

_SHARES_OF_LEEWAY = (0.0, 1.0, 0.5, -0.5)  # by which the first press is delayed, in looking for a landing
_TICKS_BEFORE_BRINK = (1, 4)  # at which a jump is tried, where running off is enough for a catch


def landing_ticks(trial: Trial, leap: Leap, leeways: list[Leeway]) -> int | None:
    """Return the width in ticks of the window in which every timed press of a centred leap gives a landing.

    Return None if no timing gives one.
    """
    first = leeways[0]
    indices = timed_presses(leap)
    for share in _SHARES_OF_LEEWAY:
        shift = round(share * (first.late if share > 0 else first.early))
        landing = leap.shifted(indices[0], shift)
        if landing and trial.lands(landing):
            limits = [Leeway(first.early + shift, first.late - shift), *leeways[1:]]
            return min(_ticks_that_land(trial, landing, index, limit) for index, limit in zip(indices, limits))
    return None


def landing_ticks_of_a_jump(trial: Trial, aim: Aim) -> int | None:
    """Return the width in ticks of the window in which a plain jump lands where a run was caught.

    Return None if it never lands.
    """
    settings = trial.me.kcc.settings
    run = aim.from_back(2 * config.RUN_UP * settings.run_speed + run_up_length(settings), settings.run_speed)
    run = run.steered(outside=None)
    brink = trial.run_up(run).flight.takeoff
    if brink is None:
        return None
    # A later press would be an air jump.
    latest = brink + round(settings.coyote_time * settings.tick_rate)
    for ticks in _TICKS_BEFORE_BRINK:
        delay = max(brink - ticks, 0)
        jump = run._replace(presses=(Press("jump", delay),))
        if trial.lands(jump):
            return _ticks_that_land(trial, jump, 0, Leeway(delay, latest - delay))
    return None


def _ticks_that_land(trial: Trial, leap: Leap, index: int, limit: Leeway) -> int:
    """Return the width in ticks of the window, within `limit`, in which one press of a leap gives a landing."""

    def lands(direction: int, ticks: int) -> bool:
        return trial.lands(leap.shifted(index, direction * ticks))

    early = furthest(partial(lands, -1), limit.early, limit.early)
    late = furthest(partial(lands, 1), limit.late, limit.late)
    return Leeway(early, late).ticks
