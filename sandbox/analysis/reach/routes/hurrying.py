"""Leaps from ground that crumbles, where there is no time to line up."""

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Press
from sandbox.analysis.reach.actions.envelope import Envelope, envelope_of
from sandbox.analysis.reach.actions.rollout import play
from sandbox.analysis.reach.routes.playing import Start, Timing
from sandbox.geometry.vec import ZERO
from sandbox.physics.world import World
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation

_DELAYS_PER_SECOND = 30  # that are tried for the first press. Fewer may step over a narrow window.
_EARLIER = -1
_LATER = 1


def falls_within(world: World, state: CharacterState, seconds: float) -> bool:
    """Return whether the ground that a character stands on goes within so many seconds of being trodden on."""
    floor = state.kcc.floor
    if not floor:
        return False
    crumble = world.bodies[floor.body].crumble
    return crumble is not None and crumble.after <= seconds


def hurried(sim: Simulation, start: Start, leap: Leap) -> tuple[Leap, Timing] | None:
    """Return the same leap made straight from a start, and its timing, or None if no way of making it works.

    It is given more moves if it needs them.
    """
    hurry = _Hurry(start.character(sim), start.state)
    leap = leap._replace(start=None, cue=None, dwell=0.0, pace=1.0, heading=ZERO)
    if not leap.presses and hurry.works(leap):
        return leap, Timing()
    best_leap = None
    best_window = 0.0
    for presses in _presses_to_try(leap, envelope_of(sim.settings, sim.moves)):
        working = hurry.earliest_that_works(leap, presses)
        if not working:
            continue
        centred, window = hurry.centred(working)
        if window > best_window:
            best_leap = centred
            best_window = window
        if best_window >= config.EASY:
            break
    return (best_leap, Timing(best_window)) if best_leap else None


def _presses_to_try(leap: Leap, envelope: Envelope) -> list[tuple[Press, ...]]:
    """Return a leap's own presses and then one timing of each technique, without repeats or empty ones."""
    timings = [leap.presses]
    timings += [technique[-1].presses for technique in envelope.techniques]
    return [presses for presses in dict.fromkeys(timings) if presses]


class _Hurry:
    """Plays leaps that all go on from one state."""

    def __init__(self, me: Character, state: CharacterState) -> None:
        self._me = me
        self._state = state
        self._settings = me.kcc.settings

    def works(self, leap: Leap | None) -> bool:
        """Return whether a leap arrives. A plain jump must do so without turning into an air jump."""
        self._me.restore(self._state)
        if not leap:
            return False
        flight = play(self._me, leap, brief=True)
        if not flight.arrived:
            return False
        return len(leap.presses) > 1 or bool(leap.manoeuvre.held_buttons) or not flight.used_a_move

    def earliest_that_works(self, leap: Leap, presses: tuple[Press, ...]) -> Leap | None:
        """Return a leap with these presses, begun after the shortest run that works, or None if none does."""
        settings = self._settings
        longest_run = round((config.NEARBY / settings.run_speed + config.RUN_UP) * settings.tick_rate)
        step = max(1, round(settings.tick_rate / _DELAYS_PER_SECOND))
        first, *later = presses
        for delay in range(0, longest_run, step):
            delayed = leap._replace(presses=(first._replace(delay=delay), *later))
            if self.works(delayed):
                return delayed
        return None

    def centred(self, leap: Leap) -> tuple[Leap, float]:
        """Return a leap with each press in the middle of its window, and the least of those windows in seconds."""
        windows = []
        for index in range(min(len(leap.presses), config.MOST_PRESSES)):
            early = self._leeway(leap, index, _EARLIER)
            late = self._leeway(leap, index, _LATER)
            leap = leap.shifted(index, (late - early) // 2) or leap
            windows.append((early + late + 1) * self._settings.dt)
        return leap, min(windows)

    def _leeway(self, leap: Leap, index: int, direction: int) -> int:
        """Return the ticks by which one press can be moved in a direction before the leap fails."""
        most = round(config.LONGEST_WINDOW * self._settings.tick_rate)
        for ticks in range(most):
            if not self.works(leap.shifted(index, direction * (ticks + 1))):
                return ticks
        return most
