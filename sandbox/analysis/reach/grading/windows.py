"""How hard a leap is. Each of its presses is swept, and moved to the middle of its window."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.envelope import Envelope, run_up_length
from sandbox.analysis.reach.actions.rollout import Flight
from sandbox.analysis.reach.actions.sight import chimney_width, wall_depth
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.slack import wall_range, widest_gap
from sandbox.analysis.reach.search.graph import Crossing, ProvenLeap
from sandbox.geometry.vec import ZERO, Vec, advance, dot, horizontal, horizontal_distance, raised, sub, unit

_PASSES = 3  # over the presses of a leap that has several
_BEFORE_BRINK = 3  # ticks


def grade_of(window: float | None) -> str:
    return next(name for name, least in config.GRADES if window is None or window >= least - 1e-9)


def furthest(works: Callable[[int], bool], guess: int, limit: int) -> int:
    """The greatest count up to a limit that works, if all smaller ones do. It looks near the guess first."""
    low, high, step, count = 0, limit + 1, 1, min(max(guess, 1), limit)
    while high - low > 1:
        low, high, count = (count, high, count + step) if works(count) else (low, count, count - step)
        step, count = 3 * step, count if low < count < high else (low + high) // 2
    return low


def _sweep(trial: Trial, shift: Callable[[int], Leap | None], guesses: tuple[int, int]) -> tuple[int, int]:
    """The ticks by which something may be early, and late."""

    def works(ticks: int) -> bool:
        leap = shift(ticks)
        return leap is not None and trial.play(leap).arrived

    most = round(config.LONGEST_WINDOW * trial.me.kcc.settings.tick_rate) - 1
    late = furthest(works, guesses[1], most)
    return furthest(lambda ticks: works(-ticks), min(guesses[0], most - late), most - late), late


def _centred(trial: Trial, leap: Leap, spare: float) -> tuple[Leap, list[tuple[int, int]]]:
    """With how early and late each timed press may then be. `spare` is the range that the leap should have left."""
    settings = trial.me.kcc.settings
    timed = [
        at for at, press in enumerate(leap.presses) if not (at and press.at_wall and leap.presses[at - 1].at_wall)
    ]
    timed = [at for at in timed if at or leap.pace or not leap.start]  # A jump from rest can be made at any time.
    if not timed:
        return leap, []
    brink = (
        trial.run_up(leap._replace(eager=False, outside=None, cut=0))[1].takeoff
        if leap.start and leap.pace
        else None
    )
    spans, guess = dict[int, tuple[int, int]](), round(spare / (settings.run_speed * settings.dt))
    for turn in range(_PASSES if len(timed) > 1 else 1):
        moved = False
        for at in timed:
            late = (
                brink - leap.presses[0].delay + round(settings.coyote_time * settings.tick_rate)
                if brink and not at
                else 4
            )
            late = round(config.LONGEST_WINDOW / settings.dt) if brink is None and leap.start and not at else late
            known = spans.get(at, (min(guess - late, leap.presses[0].delay) if not at else 4, late))
            early, late = _sweep(trial, lambda ticks: leap.shifted(at, ticks), known)  # noqa: B023
            shift = int((late - early) / 2)
            if turn == _PASSES - 1 or (turn and abs(shift) <= 1 + (early + late) // 8):
                shift = 0
            if not at and brink and leap.presses[0].button == "jump" and settings.air_jumps:
                # Past the brink it would be an air jump, which is a move that it does not need.
                shift = min(shift, max(brink - _BEFORE_BRINK - leap.presses[0].delay, _BEFORE_BRINK - early))
            middle = leap.shifted(at, shift)
            if shift and middle and trial.play(middle).arrived:
                leap, early, late, moved = middle, early + shift, late - shift, moved or len(spans) > 0
            spans[at] = early, late
        if not moved:
            break
    return leap, [spans[at] for at in timed]


def _cued(trial: Trial, leap: Leap) -> tuple[Leap, int | None]:
    """With the moment of setting off in the middle of those that work, and how many ticks they span."""
    cue, dt = leap.cue, trial.me.kcc.settings.dt
    if cue is None:
        return leap, None

    def shift(ticks: int) -> Leap:
        return leap._replace(cue=replace(cue, time=cue.time + ticks * dt))

    step, most = 3, round(config.LONGEST_WINDOW / 2 / dt) // 3
    early = step * furthest(lambda count: trial.play(shift(-step * count)).arrived, most, most)
    late = step * furthest(lambda count: trial.play(shift(step * count)).arrived, most, most)
    if early == late == step * most:
        return leap, None
    if (early + late) * dt < config.EASY:
        early, late = _sweep(trial, shift, (early + 1, late + 1))
    middle = shift((late - early) // 2)
    return (middle if trial.play(middle).arrived else leap), early + late + 1


def graded(
    trial: Trial, envelope: Envelope, crossing: Crossing, leap: Leap, aim: Aim | None, sweep: bool, slack: bool
) -> ProvenLeap | None:
    """For a leap that has arrived. Without `sweep` it is only confirmed, and without `slack` it has none."""
    settings, spans, cued = trial.me.kcc.settings, list[tuple[int, int]](), None
    if sweep:
        leap, cued = _cued(trial, leap)
        leap, spans = _centred(trial, leap, envelope.jump.range(aim.rise) - aim.gap if aim else 1.0)
    flight = trial.play(leap, brief=False)
    if not flight.arrived:
        return None
    if len(flight.pressed) < len(leap.presses) and leap.wall == ZERO:  # The sweep showed that it needs fewer.
        return graded(
            trial, envelope, crossing, leap._replace(presses=leap.presses[: len(flight.pressed)]), aim, sweep, slack
        )
    state = trial.me.save() if leap.via and leap.via.volume is not None else None
    counts = _counts(trial, leap, spans, len(flight.pressed)) + [each for each in [cued] if each]
    window = min(counts) * settings.dt if counts else config.LONGEST_WINDOW if leap.presses else None
    margin = (
        (spans[0][0] * settings.dt, spans[0][1] * settings.dt) if spans else window and (window / 2, window / 2)
    )
    first = min([*flight.pressed[:1], len(flight.controls) if flight.takeoff is None else flight.takeoff])
    path = flight.path[first if first < len(flight.controls) else 0 :]
    spare = _slack(trial, envelope, leap, flight, aim) if leap.presses and sweep and slack else None
    survives = bool(leap.goal) or not leap.via or leap.via.volume is not None
    ticks, kind, moves = len(flight.controls), kind_of(flight, leap), max(leap.extra_moves, flight.used_a_move)
    drawn = (*path[:-1:2], path[-1])
    span = _takeoff(flight, *spans[0]) if spans and flight.pressed and leap.pace else None
    return ProvenLeap(
        leap, crossing, kind, moves, window, margin or None, spare, survives, ticks, drawn, state, span
    )


def _takeoff(flight: Flight, early: int, late: int) -> tuple[Vec, Vec]:
    """A late press is made further along the run-up, which this flight had left."""
    at = flight.pressed[0]
    stride = horizontal(sub(flight.path[at], flight.path[max(at - 1, 0)]))
    return flight.path[max(at - early, 0)], advance(flight.path[at], stride, late)


def _counts(trial: Trial, leap: Leap, spans: list[tuple[int, int]], pressed: int) -> list[float]:
    """The ticks in the window of each press."""
    counts, settings = [early + late + 1.0 for early, late in spans], trial.me.kcc.settings
    kicks = [at for at, press in enumerate(leap.presses[:pressed]) if press.at_wall]
    if spans and kicks:
        # They were centred together. Alone, the first on each wall has the least room to slip down.
        shifts = (partial(leap.shifted, at, alone=True) for at in kicks[:2])
        counts[-1:] = [sum(_sweep(trial, shift, spans[-1])) + 1 for shift in shifts]
    elif len(spans) == len(leap.presses) == 1 and counts[0] < config.EASY / settings.dt and leap.start:
        # Where the long strides of a fast runner fall on a rim is luck, and is worth a tick either way.
        ahead = unit(horizontal(sub((leap.goal or leap.start).point, leap.start.point)))
        stride = settings.run_speed * settings.dt
        coarse = stride > config.LONG_STRIDE * settings.radius and not (
            settings.coyote_time or leap.via or leap.cue
        )
        for phase in range(1, config.TICK_PHASES * coarse):
            other = leap._replace(
                start=leap.start._replace(
                    point=advance(leap.start.point, ahead, stride * phase / config.TICK_PHASES)
                )
            )
            if trial.play(other).arrived:
                counts.append(sum(_sweep(trial, partial(other.shifted, 0), spans[0])) + 1)
            if counts[-1] != counts[0]:  # It has been seen both with luck and without.
                break
        counts = [(min(counts) + max(counts)) / 2]
    return counts


def kind_of(flight: Flight, leap: Leap) -> str:
    phases = {name for _, name in flight.phases}
    for phase, kind in (("teleported", "teleport"), ("launched", "launch"), ("climb", "grab"), ("shimmy", "grab")):
        if phase in phases:
            return kind
    if leap.swims:
        return "swim"
    return "jump" if flight.pressed else "climb" if leap.hold else "walk" if flight.takeoff is None else "drop"


def _slack(trial: Trial, envelope: Envelope, leap: Leap, flight: Flight, aim: Aim | None) -> float:
    settings, takeoff = envelope.settings, flight.path[flight.pressed[0] if flight.pressed else 0]
    gap, rise = (
        (aim.gap, aim.rise)
        if aim
        else (horizontal_distance(takeoff, flight.path[-1]), flight.path[-1][1] - takeoff[1])
    )
    buttons = tuple(press.button for press in leap.presses if not press.at_wall)
    arcs = [arc for technique in envelope.techniques for arc in technique if arc.buttons == buttons] or [
        envelope.jump
    ]
    if leap.wall != ZERO and len(flight.pressed) > 2:
        points = (raised(flight.path[tick], settings.height / 2) for tick in flight.pressed[1:])
        return max(
            0.0, envelope.chimney - min(chimney_width(trial.me.kcc.world, each, leap.wall) for each in points)
        )
    if not aim or leap.via or not leap.start:
        return max(0.0, max(arc.range(rise, not leap.via) for arc in arcs) - gap)
    if leap.hold or len(buttons) < len(leap.presses) or arcs[0].buttons != buttons:
        wall = wall_depth(trial.me.kcc.world, aim.edge, aim.out, settings.radius)
        wall = wall if leap.hold else min(wall, rise - settings.height)
        return max(0.0, max(wall_range(envelope, arc.foot, rise, wall) for arc in arcs) - gap)
    headroom = None if flight.ceiling is None else round(max(flight.ceiling - takeoff[1], 0.01), 2)
    runway = math.dist(aim.runway[0].point, aim.runway[-1].point)
    runway = round(runway, 1) + 0.05 if runway < run_up_length(settings) and leap.pace else math.inf
    carried = round(dot(aim.carried, aim.ahead), 1), round(aim.carried[1], 1), 0.0
    return max(0.0, widest_gap(envelope, buttons, round(rise, 2), headroom, runway, carried) - gap)
