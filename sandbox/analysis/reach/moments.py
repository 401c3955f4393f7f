"""The moments that a search has kept. Each has an unbroken line of inputs from the first, and so has a script."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach.flights import Tried
from sandbox.analysis.reach.prizes import Prize, Verdict
from sandbox.analysis.reach.recorder import Approach, Recorder, Stop
from sandbox.geometry.vec import centre_of
from sandbox.player.data import Controls
from sandbox.sim.character import Character


class Moment(NamedTuple):
    stop: Stop
    parent: int
    controls: Sequence[Controls]  # of the try that it came from
    ticks: int  # since the first moment


class _Closest(NamedTuple):
    approach: Approach
    parent: int
    controls: Sequence[Controls]


class Moments(list[Moment]):
    def __init__(self, start: Character, prizes: Sequence[Prize], cell: float) -> None:
        super().__init__([Moment(Recorder(start, (), cell).stop(), -1, (), 0)])
        self._prizes, self._settings = prizes, start.kcc.settings
        self._centres = np.array([centre_of(each.box) for each in prizes]).reshape(-1, 3)
        self._keys: set[tuple[int, ...]] = set()
        self._closest = [_Closest(Approach(each.gap_seen(start), 0, start.position), 0, ()) for each in prizes]

    @property
    def gaps(self) -> list[float]:
        """How near it has come to each prize. Zero or less is a touch."""
        return [each.approach.gap for each in self._closest]

    def add(self, stop: Stop, parent: int, controls: Sequence[Controls]) -> int:
        self.append(Moment(stop, parent, controls, self[parent].ticks + stop.tick))
        return len(self) - 1

    def take(self, parent: int, tried: Tried) -> list[int]:
        """Keep what is new in a try. Returns the new moments."""
        stops = [stop for stop in tried.stops if stop.key not in self._keys]
        self._keys.update(stop.key for stop in stops)
        for number, approach in tried.approaches.items():
            self._approach(number, approach, parent, tried.controls)
        if stops and self._prizes:  # A try measures only the prizes that it passes closely.
            offsets = np.array([stop.foot for stop in stops]) - self._centres[:, None]
            for number, at in enumerate((offsets**2).sum(axis=2).round(6).argmin(axis=1).tolist()):
                if number not in tried.approaches:
                    gap = max(self._prizes[number].gap(stops[at].foot, self._settings), 0.01)
                    self._approach(number, Approach(gap, stops[at].tick, stops[at].foot), parent, tried.controls)
        return [self.add(stop, parent, tried.controls) for stop in stops]

    def verdict(self, number: int) -> Verdict:
        (gap, tick, foot), moment, controls = self._closest[number]
        parts = [controls[:tick]]
        while moment > 0:
            stop, moment, controls, _ = self[moment]
            parts.append(controls[: stop.tick])
        return Verdict(gap <= 0, [each for part in reversed(parts) for each in part], max(gap, 0.0), foot)

    def _approach(self, number: int, approach: Approach, parent: int, controls: Sequence[Controls]) -> None:
        if approach.gap < self._closest[number].approach.gap > 0:
            self._closest[number] = _Closest(approach, parent, controls)
