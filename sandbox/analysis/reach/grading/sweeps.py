"""Sweeps that find how early or late a leap's presses may be made, and move each to the middle of its window."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.geometry.vec import advance, horizontal, sub, unit
from sandbox.settings import Settings

_PASSES = 3  # over the presses of a leap that has several
_BEFORE_BRINK = 3  # ticks by which a jump keeps clear of the brink, so that it does not become an air jump
_USUAL_LEEWAY = 4  # ticks either way, at which a sweep begins if there is no better guess
_STEP_GROWTH = 3  # the factor by which each step away from a guess is longer than the last
_CUE_STEP = 3  # ticks between the moments of setting off that the coarse sweep tries
_NEAR_MIDDLE = 8  # After the first pass, a press that is within 1/8 of its window of the middle is left there.


class Leeway(NamedTuple):
    """The ticks by which something may be done early, and late."""

    early: int
    late: int

    @property
    def ticks(self) -> int:
        """The length of the window, including the tick that is on time."""
        return self.early + self.late + 1


def furthest(works: Callable[[int], bool], guess: int, limit: int) -> int:
    """Return the greatest count up to a limit that works, if all smaller ones do. It looks near the guess first."""
    working = 0
    failing = limit + 1
    step = 1
    count = min(max(guess, 1), limit)
    while failing - working > 1:
        if works(count):
            working = count
            count += step
        else:
            failing = count
            count -= step
        step *= _STEP_GROWTH
        if not working < count < failing:
            count = (working + failing) // 2
    return working


def _sweep(trial: Trial, shifted: Callable[[int], Leap | None], guess: Leeway) -> Leeway:
    """Return the leeway of one moment of a leap. `shifted` gives the leap with that moment some ticks later."""

    def works(ticks: int) -> bool:
        leap = shifted(ticks)
        return leap is not None and trial.play(leap).arrived

    most_late = round(config.LONGEST_WINDOW * trial.me.kcc.settings.tick_rate) - 1
    late = furthest(works, guess.late, most_late)
    most_early = most_late - late
    early = furthest(lambda ticks: works(-ticks), min(guess.early, most_early), most_early)
    return Leeway(early, late)


def centre_cue(trial: Trial, leap: Leap) -> tuple[Leap, int | None]:
    """Return a leap that sets off in the middle of the moments that work, and how many ticks those span.

    The ticks are None if the moment does not matter.
    """
    cue = leap.cue
    if cue is None:
        return leap, None
    dt = trial.me.kcc.settings.dt

    def shifted(ticks: int) -> Leap:
        return leap._replace(cue=replace(cue, time=cue.time + ticks * dt))

    def works(steps: int) -> bool:
        return trial.play(shifted(_CUE_STEP * steps)).arrived

    most_steps = round(config.LONGEST_WINDOW / 2 / dt) // _CUE_STEP
    early_steps = furthest(lambda steps: works(-steps), most_steps, most_steps)
    late_steps = furthest(works, most_steps, most_steps)
    if early_steps == late_steps == most_steps:
        return leap, None
    leeway = Leeway(_CUE_STEP * early_steps, _CUE_STEP * late_steps)
    if (leeway.early + leeway.late) * dt < config.EASY:
        leeway = _sweep(trial, shifted, Leeway(leeway.early + 1, leeway.late + 1))
    centred = shifted((leeway.late - leeway.early) // 2)
    if trial.play(centred).arrived:
        return centred, leeway.ticks
    return leap, leeway.ticks


def centre_presses(trial: Trial, leap: Leap, spare_range: float) -> tuple[Leap, list[Leeway]]:
    """Return a leap with each timed press in the middle of its window, and the leeway that each then has.

    `spare_range` is the metres of range that the leap is expected to have left.
    """
    timed = timed_presses(leap)
    if not timed:
        return leap, []
    settings = trial.me.kcc.settings
    brink = _brink_tick(trial, leap)
    leeways: dict[int, Leeway] = {}
    for pass_number in range(_PASSES if len(timed) > 1 else 1):
        needs_another_pass = False
        for index in timed:
            guess = leeways.get(index) or _guess_leeway(leap, index, brink, spare_range, settings)
            leeway = _sweep(trial, partial(leap.shifted, index), guess)
            shift = _shift_to_middle(leeway, pass_number)
            if index == 0 and brink and settings.air_jumps:
                shift = _kept_before_brink(leap, shift, leeway, brink)
            centred = leap.shifted(index, shift)
            if shift and centred and trial.play(centred).arrived:
                leap = centred
                leeway = Leeway(leeway.early + shift, leeway.late - shift)
                if leeways:  # Moving this press may have changed the windows that were measured before.
                    needs_another_pass = True
            leeways[index] = leeway
        if not needs_another_pass:
            break
    return leap, [leeways[index] for index in timed]


def timed_presses(leap: Leap) -> list[int]:
    """Return the index of each press that must be timed. The first of a run of wall jumps stands for them all."""
    timed = []
    for index, press in enumerate(leap.presses):
        if index == 0:
            # A jump from rest can be made at any time.
            if leap.pace or not leap.start:
                timed.append(index)
        elif not (press.at_wall and leap.presses[index - 1].at_wall):
            timed.append(index)
    return timed


def _brink_tick(trial: Trial, leap: Leap) -> int | None:
    """Return the tick at which a leap's run-up would leave the ground with no press, if it would."""
    if not (leap.start and leap.pace):
        return None
    _, flight = trial.run_up(leap.plainly_steered())
    return flight.takeoff


def _guess_leeway(leap: Leap, index: int, brink: int | None, spare_range: float, settings: Settings) -> Leeway:
    """Return the leeway at which to begin the first sweep of a press."""
    if index > 0:
        return Leeway(_USUAL_LEEWAY, _USUAL_LEEWAY)
    delay = leap.presses[0].delay
    if brink:
        late = brink - delay + round(settings.coyote_time * settings.tick_rate)
    elif brink is None and leap.start:
        late = round(config.LONGEST_WINDOW / settings.dt)
    else:
        late = _USUAL_LEEWAY
    spare_ticks = round(spare_range / (settings.run_speed * settings.dt))
    return Leeway(min(spare_ticks - late, delay), late)


def _shift_to_middle(leeway: Leeway, pass_number: int) -> int:
    """Return the ticks by which to delay a press. The last pass only measures."""
    if pass_number == _PASSES - 1:
        return 0
    shift = int((leeway.late - leeway.early) / 2)
    is_near_middle = abs(shift) <= 1 + (leeway.early + leeway.late) // _NEAR_MIDDLE
    if pass_number > 0 and is_near_middle:
        return 0
    return shift


def _kept_before_brink(leap: Leap, shift: int, leeway: Leeway, brink: int) -> int:
    """Limit the shift of a first jump. Past the brink it would be an air jump, a move that it does not need."""
    press = leap.presses[0]
    if press.button != "jump":
        return shift
    latest = max(brink - _BEFORE_BRINK - press.delay, _BEFORE_BRINK - leeway.early)
    return min(shift, latest)


def window_ticks(trial: Trial, leap: Leap, leeways: list[Leeway], presses_made: int) -> list[float]:
    """Return the ticks in the window of each timed press of a centred leap."""
    windows: list[float] = [leeway.ticks for leeway in leeways]
    wall_jumps = [index for index, press in enumerate(leap.presses[:presses_made]) if press.at_wall]
    if leeways and wall_jumps:
        # They were centred together. Alone, the first on each wall has the least room to slip down.
        windows.pop()
        for index in wall_jumps[:2]:
            alone = _sweep(trial, partial(leap.shifted, index, alone=True), leeways[-1])
            windows.append(alone.ticks)
    elif len(leeways) == len(leap.presses) == 1 and windows[0] < config.EASY / trial.me.kcc.settings.dt:
        return [_window_without_luck(trial, leap, leeways[0])]
    return windows


def _window_without_luck(trial: Trial, leap: Leap, leeway: Leeway) -> float:
    """Return the ticks in the narrow window of a single press, measured from several starts for a fast runner.

    Where long strides fall on a rim is luck, and is worth a tick either way.
    """
    settings = trial.me.kcc.settings
    start = leap.start
    stride = settings.run_speed * settings.dt
    has_long_strides = stride > config.LONG_STRIDE * settings.radius
    if not start or not has_long_strides or settings.coyote_time or leap.via or leap.cue:
        return leeway.ticks
    ahead = unit(horizontal(sub((leap.goal or start).point, start.point)))
    for phase in range(1, config.TICK_PHASES):
        point = advance(start.point, ahead, stride * phase / config.TICK_PHASES)
        rephased = leap._replace(start=start._replace(point=point))
        if trial.play(rephased).arrived:
            ticks = _sweep(trial, partial(rephased.shifted, 0), leeway).ticks
            if ticks != leeway.ticks:  # It has been seen both with luck and without.
                return (leeway.ticks + ticks) / 2
    return leeway.ticks
