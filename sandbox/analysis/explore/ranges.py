"""Says how far a character's techniques carry it, from their measured arcs."""

from collections.abc import Sequence

import numpy as np

from sandbox.analysis.explore.seam import Technique
from sandbox.geometry.arrays import Floats

OUT_OF_RANGE = 9.0  # the strain of a rise that nothing gets up
_CATCH = 0.25  # metres above its peak at which a rounded foot may still get onto an edge
_DEEP_DRIFT = 0.15  # metres gained for each metre of a fall below the measured arc


def range_of(technique: Technique, rises: Floats) -> Floats:
    """Return the farthest distance at which a technique is at least so high, or zero where it never is."""
    distances, heights = technique.arc.T
    best_ahead = np.maximum.accumulate(heights[::-1])  # by rising height
    ranges = np.interp(rises, best_ahead + np.arange(len(heights)) * 1e-9, distances[::-1])
    ranges += _DEEP_DRIFT * np.maximum(best_ahead[0] - rises, 0.0)
    return np.where(rises > best_ahead[-1] + _CATCH, 0.0, np.maximum(ranges, 0.3))


class Envelope:
    """The best that any of a character's techniques can do."""

    def __init__(self, techniques: Sequence[Technique]) -> None:
        self.peak = max(float(technique.arc[:, 1].max()) for technique in techniques)
        self._rises = np.concatenate((np.linspace(-60, -5, 12), np.linspace(-4.9, self.peak + _CATCH - 1e-6, 100)))
        self._ranges = np.max([range_of(technique, self._rises) for technique in techniques], axis=0)
        self.farthest = float(self._ranges.max())

    def strain(self, gaps: Floats, rises: Floats) -> Floats:
        """Return how much of the character's best each crossing needs. Over 1, it seems too far or too high."""
        ranges = np.interp(rises, self._rises, self._ranges)
        strains = np.maximum(gaps / ranges, 0.9 * rises / max(self.peak, 0.2))
        return np.where(rises > self.peak + _CATCH, OUT_OF_RANGE, strains)
