"""From where a body was seen on each frame to a motion with keyframes."""

from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import vec
from sandbox.physics.motion import Keyframe, Motion

TOLERANCE = 0.01  # metres by which the keyframes may differ from what was seen
_REPEATS = 0.03  # metres within which a later round counts as the same
_ARM = 3.0  # metres from its axis at which a turn is measured
_SHORTEST = 0.25  # seconds of a period
_AT_REST = 1 / 3  # of the watch, for which a body must have stood still to have stopped for good


class Fitted(NamedTuple):
    motion: Motion
    is_sure: bool  # it was seen to repeat, or to stop


def fitted(rows: Floats, dt: float) -> Fitted:
    """`rows` (N, 4) are the offset and the yaw in radians on each frame since the scene started."""
    path = np.column_stack((rows[:, :3], np.unwrap(rows[:, 3]) * _ARM))
    spin, frames = 0.0, np.arange(len(path))
    rates = np.diff(path[len(path) // 8 :, 3])
    if abs(rates.mean()) * len(rates) > _REPEATS and np.abs(np.cumsum(rates - rates.mean())).max() < _REPEATS:
        spin, path[:, 3] = float(np.degrees(rates.mean() / _ARM / dt)), path[:, 3] - rates.mean() * frames
    moving = np.flatnonzero(np.abs(path - path[-1]).max(axis=1) > TOLERANCE)
    if not len(moving):
        start = Keyframe(0.0, vec(path[-1, :3].round(4).tolist()), round(float(np.degrees(path[-1, 3] / _ARM)), 3))
        return Fitted(Motion(spin=round(spin, 4), keys=(start,)), True)
    first, period = _repetition(path, dt)
    last = first + period if period else min(float(moving[-1] + 2), len(path) - 1.0)
    samples = np.unique(np.append(frames[frames < last], (first, last)))
    points = _at(path, samples)
    kept = sorted({*_simplified(samples, points), int(np.searchsorted(samples, first))})
    keys = tuple(
        Keyframe(
            float(samples[at] * dt),
            vec((points[at, :3].round(4) + 0.0).tolist()),
            round(float(np.degrees(points[at, 3] / _ARM)), 3) + 0.0,
        )
        for at in kept
    )
    motion = Motion(spin=round(spin, 4), keys=keys, repeat_from=first * dt if period else keys[-1].time)
    return Fitted(motion, bool(period) or moving[-1] < len(path) * _AT_REST)


def _at(path: Floats, frames: Floats) -> Floats:
    return np.column_stack([np.interp(frames, np.arange(len(path)), column) for column in path.T])


def _repetition(path: Floats, dt: float) -> tuple[float, float]:
    """The frame from which it repeats, and the frames of one round.

    They are zero if it was not seen to go twice.
    """
    skip = len(path) // 8  # It may have had a lead-in.

    def differences(period: float, frames: Floats) -> Floats:
        offsets = _at(path, frames + period) - _at(path, frames)
        offsets[:, 3] -= np.round(offsets[:, 3] / _ARM / np.pi / 2) * _ARM * np.pi * 2
        return np.asarray(np.abs(offsets).max(axis=1))

    def error(period: float) -> float:
        return float(differences(period, np.linspace(skip, len(path) - 1 - period, 400)).max())

    if np.ptp(path[skip:], axis=0).max() < 2 * _REPEATS:
        return 0.0, 0.0
    step = float(np.abs(np.diff(path[skip:], axis=0)).max())
    probes = np.linspace(skip, (len(path) + skip) / 2 - 1, 48).astype(np.int64)
    for whole in range(round(_SHORTEST / dt), (len(path) - skip) // 2):
        if (
            np.abs(path[probes + whole, :3] - path[probes, :3]).max() > step + _REPEATS
            or error(whole) > step + _REPEATS
        ):
            continue
        # The best of those nearby is taken over as many rounds as were seen, so that it does not drift.
        near = whole + np.arange(-1, 2 + 2 * _REPEATS / max(step, 1e-4))
        near = near[near < len(path) - skip - 1]
        rounds, best = max(1, (len(path) - skip) // whole - 1), float(min(near, key=error))
        period = min(
            best + np.linspace(-1, 1, 41), key=lambda each: error(min(each * rounds, len(path) - skip - 2))
        )
        if error(period) <= _REPEATS + step / 2 and np.ptp(path[skip : skip + whole], axis=0).max() > _REPEATS:
            wrong = np.flatnonzero(differences(period, np.arange(skip + 1.0)) > max(error(period), TOLERANCE))
            return float(wrong.max(initial=-1) + 1), float(period)
    return 0.0, 0.0


def _simplified(times: Floats, points: Floats) -> list[int]:
    """The indices of the keyframes between which the rest lie on straight lines in time."""
    kept, spans = [0, len(times) - 1], [(0, len(times) - 1)]
    while spans:
        a, b = spans.pop()
        if b - a > 1:
            shares = (times[a:b] - times[a]) / (times[b] - times[a])
            errors = np.abs(points[a:b] - points[a] - shares[:, None] * (points[b] - points[a])).max(axis=1)
            if errors.max() > TOLERANCE:
                kept.append(worst := a + int(errors.argmax()))
                spans += [(a, worst), (worst, b)]
    return kept
