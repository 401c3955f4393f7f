"""Fits a motion with keyframes to where a body was seen on each frame.

A path is an array (N, 4) with a row for each frame: the body's offset, and its yaw as the length of an arc, so
that one tolerance in metres serves all four columns.
"""

from dataclasses import dataclass

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import vec
from sandbox.physics.motion import Keyframe, Motion

TOLERANCE = 0.01  # metres by which the keyframes may differ from what was seen
_REPEAT_TOLERANCE = 0.03  # metres within which a later round counts as the same
_ARM = 3.0  # metres from its axis at which a turn is measured
_SHORTEST_PERIOD = 0.25  # seconds
_STOPPED_BY = 1 / 3  # the share of the watch within which a body must stop, to have stopped for good
_LEAD_IN_PARTS = 8  # The first of so many parts of a watch may be a lead-in, which does not repeat.
_ERROR_SAMPLES = 400  # frames at which a period is checked
_QUICK_SAMPLES = 48  # frames at which a period is checked first, which rules out most


@dataclass(frozen=True)
class FittedMotion:
    """A motion, and whether it can be trusted after the time for which the body was watched."""

    motion: Motion
    is_sure: bool  # The body was seen to repeat, or to stop.


@dataclass(frozen=True)
class _Cycle:
    """The part of a path that repeats. Both numbers are in frames, and need not be whole."""

    start: float
    period: float


def fit_motion(rows: Floats, dt: float) -> FittedMotion:
    """Fit a motion to rows (N, 4) of the offset and the yaw in radians, on each frame since the scene started."""
    path = np.column_stack((rows[:, :3], np.unwrap(rows[:, 3]) * _ARM))
    turn_per_frame = _steady_turn(path)
    path[:, 3] -= turn_per_frame * np.arange(len(path))
    spin = round(float(np.degrees(turn_per_frame / _ARM / dt)), 4)

    moving_frames = np.flatnonzero(np.abs(path - path[-1]).max(axis=1) > TOLERANCE)
    if not len(moving_frames):
        return FittedMotion(Motion(spin=spin, keys=(_keyframe(0.0, path[-1]),)), is_sure=True)

    cycle = _find_cycle(path, dt)
    if cycle:
        keys = _keyframes(path, cycle.start, cycle.start + cycle.period, dt)
        return FittedMotion(Motion(spin=spin, keys=keys, repeat_from=cycle.start * dt), is_sure=True)

    last_moving = int(moving_frames[-1])
    end = min(last_moving + 2.0, len(path) - 1.0)
    keys = _keyframes(path, 0.0, end, dt)
    has_stopped = last_moving < len(path) * _STOPPED_BY
    return FittedMotion(Motion(spin=spin, keys=keys, repeat_from=keys[-1].time), is_sure=has_stopped)


def _lead_in(path: Floats) -> int:
    """Return the number of frames at the start of a path that need not be like the rest."""
    return len(path) // _LEAD_IN_PARTS


def _steady_turn(path: Floats) -> float:
    """Return the arc by which a body turns on each frame, or zero if it does not spin steadily."""
    turns = np.diff(path[_lead_in(path) :, 3])
    mean_turn = float(turns.mean())
    is_turning = abs(mean_turn) * len(turns) > _REPEAT_TOLERANCE
    is_steady = np.abs(np.cumsum(turns - mean_turn)).max() < _REPEAT_TOLERANCE
    return mean_turn if is_turning and is_steady else 0.0


def _sample(path: Floats, frames: Floats) -> Floats:
    """Return the rows (M, 4) of a path at some frames (M,), which need not be whole."""
    whole_frames = np.arange(len(path))
    return np.column_stack([np.interp(frames, whole_frames, column) for column in path.T])


def _keyframe(time: float, row: Floats) -> Keyframe:
    """Return a row (4,) of a path as a rounded keyframe."""
    # Adding zero makes -0 into 0.
    offset = row[:3].round(4) + 0.0
    yaw = round(float(np.degrees(row[3] / _ARM)), 3) + 0.0
    return Keyframe(time, vec(offset.tolist()), yaw)


def _keyframes(path: Floats, repeat_from: float, end: float, dt: float) -> tuple[Keyframe, ...]:
    """Return the keyframes of a path up to the frame `end`. One of them is at the frame `repeat_from`."""
    whole_frames = np.arange(len(path))
    frames = np.unique(np.append(whole_frames[whole_frames < end], (repeat_from, end)))
    rows = _sample(path, frames)
    kept = _simplify(frames, rows)
    kept.add(int(np.searchsorted(frames, repeat_from)))
    return tuple(_keyframe(float(frames[index] * dt), rows[index]) for index in sorted(kept))


def _simplify(frames: Floats, rows: Floats) -> set[int]:
    """Return the indices of the rows between which the rest lie on straight lines in time (Douglas-Peucker)."""
    kept = {0, len(frames) - 1}
    spans = [(0, len(frames) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first <= 1:
            continue
        shares = (frames[first:last] - frames[first]) / (frames[last] - frames[first])
        straight = shares[:, None] * (rows[last] - rows[first])
        errors = np.abs(rows[first:last] - rows[first] - straight).max(axis=1)
        if errors.max() > TOLERANCE:
            worst = first + int(errors.argmax())
            kept.add(worst)
            spans.append((first, worst))
            spans.append((worst, last))
    return kept


def _find_cycle(path: Floats, dt: float) -> _Cycle | None:
    """Return the shortest cycle of a path, or None if it was not seen to go round twice."""
    lead_in = _lead_in(path)
    settled = path[lead_in:]
    if np.ptp(settled, axis=0).max() < 2 * _REPEAT_TOLERANCE:
        return None
    longest_step = float(np.abs(np.diff(settled, axis=0)).max())
    # A period of whole frames may be out by up to one step.
    rough_tolerance = longest_step + _REPEAT_TOLERANCE
    probes = np.linspace(lead_in, (len(path) + lead_in) / 2 - 1, _QUICK_SAMPLES).astype(np.int64)
    for rough_period in range(round(_SHORTEST_PERIOD / dt), len(settled) // 2):
        if np.abs(path[probes + rough_period, :3] - path[probes, :3]).max() > rough_tolerance:
            continue
        if _period_error(path, rough_period) > rough_tolerance:
            continue
        period = _refine_period(path, rough_period, longest_step)
        error = _period_error(path, period)
        moves_in_a_round = np.ptp(settled[:rough_period], axis=0).max() > _REPEAT_TOLERANCE
        if error <= _REPEAT_TOLERANCE + longest_step / 2 and moves_in_a_round:
            early_errors = _errors_after(path, period, np.arange(lead_in + 1.0))
            unrepeated_frames = np.flatnonzero(early_errors > max(error, TOLERANCE))
            return _Cycle(float(unrepeated_frames.max(initial=-1) + 1), period)
    return None


def _refine_period(path: Floats, rough_period: int, longest_step: float) -> float:
    """Return the best period near a rough one. It is judged over all the rounds seen, so that it does not drift."""
    settled_frames = len(path) - _lead_in(path)
    # The slower a body is, the sooner before its true period it comes within the tolerance.
    frames_early = 2 * _REPEAT_TOLERANCE / max(longest_step, 1e-4)
    whole_periods = rough_period + np.arange(-1, 2 + frames_early)
    whole_periods = whole_periods[whole_periods < settled_frames - 1]
    best_whole = float(min(whole_periods, key=lambda period: _period_error(path, period)))
    rounds = max(1, settled_frames // rough_period - 1)

    def drift(period: float) -> float:
        return _period_error(path, min(period * rounds, settled_frames - 2))

    return float(min(best_whole + np.linspace(-1, 1, 41), key=drift))


def _period_error(path: Floats, period: float) -> float:
    """Return the most by which a path, after its lead-in, differs from itself one period later."""
    frames = np.linspace(_lead_in(path), len(path) - 1 - period, _ERROR_SAMPLES)
    return float(_errors_after(path, period, frames).max())


def _errors_after(path: Floats, period: float, frames: Floats) -> Floats:
    """Return how far (M,) a path is from itself one period after some frames (M,). Whole turns do not count."""
    offsets = _sample(path, frames + period) - _sample(path, frames)
    whole_turns = np.round(offsets[:, 3] / _ARM / np.pi / 2)
    offsets[:, 3] -= whole_turns * _ARM * np.pi * 2
    return np.asarray(np.abs(offsets).max(axis=1))
