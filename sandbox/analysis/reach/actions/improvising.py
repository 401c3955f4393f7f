"""Plays on with every button where no measured technique is in range, and keeps the changes that come nearer."""

import random
from collections.abc import Sequence

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import LEAST_PRESS_GAP, Leap, Press
from sandbox.analysis.reach.actions.envelope import Envelope, run_up_length
from sandbox.analysis.reach.actions.trial import NearMiss, Trial

_FRESH_SHARE = 0.25  # of the plays, which have new presses altogether so that the search leaves a dead end
_KEPT = 6  # nearest misses, from which the other plays are made
_LONGEST_GAP = 2  # between two presses, in times to the top of a jump


class Improviser:
    """A random search over the presses of one leap."""

    def __init__(self, trial: Trial, envelope: Envelope, aim: Aim, rng: random.Random) -> None:
        settings = envelope.settings
        self._trial = trial
        self._rng = rng
        self._apex = envelope.apex
        self._buttons = ("jump", *envelope.moves.buttons_of(settings))
        run = aim.from_back(config.RUN_UP * settings.run_speed + run_up_length(settings), settings.run_speed)
        self._run = run.steered(outside=None, eager=True)
        run_up = trial.run_up(self._run).flight
        self._brink = len(run_up.controls) if run_up.takeoff is None else run_up.takeoff

    def leap_that_arrives(self) -> Leap | None:
        """Return a leap that gets there, or None if the budget ends first."""
        last_tick = self._trial.ticks + config.IMPROVISING_BUDGET
        nearest: list[NearMiss] = []
        while self._trial.ticks < last_tick:
            if len(nearest) < _KEPT or self._rng.random() < _FRESH_SHARE:
                presses = self._fresh_presses()
            else:
                presses = self._changed(self._rng.choice(nearest).leap.presses)
            leap = self._run._replace(presses=presses)
            flight = self._trial.play(leap)
            if flight.arrived:
                return leap._replace(presses=presses[: len(flight.pressed)])
            # Of misses that are as near, the newest are kept, so that the search drifts across a plateau.
            nearest = sorted([NearMiss(flight.miss, leap), *nearest], key=lambda miss: miss.miss)[:_KEPT]
        return None

    def _fresh_presses(self) -> tuple[Press, ...]:
        delay = max(self._brink - self._rng.randint(0, self._apex // 2), 0)
        later = (self._later_press() for _ in range(self._rng.randrange(config.MOST_PRESSES)))
        return Press(self._rng.choice(self._buttons), delay), *later

    def _later_press(self) -> Press:
        return Press(self._rng.choice(self._buttons), self._rng.randint(LEAST_PRESS_GAP, _LONGEST_GAP * self._apex))

    def _changed(self, presses: Sequence[Press]) -> tuple[Press, ...]:
        """Return some presses with one moved, or with one that follows the first added, replaced or left out."""
        changed = list(presses)
        index = self._rng.randrange(len(changed))
        change = self._rng.choice(("move", "add", "replace", "leave out"))
        if change == "add" and len(changed) < config.MOST_PRESSES:
            changed.insert(index + 1, self._later_press())
        elif change == "replace" and index:
            changed[index] = self._later_press()
        elif change == "leave out" and index:
            del changed[index]
        else:
            delay = changed[index].delay + round(self._rng.gauss(0, self._apex / 3))
            changed[index] = changed[index]._replace(delay=max(delay, LEAST_PRESS_GAP))
        return tuple(changed)
