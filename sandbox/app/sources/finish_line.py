"""Notes when Ledgelab's own character touches a finish, with its time and its coins."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.geometry.vec import Vec
from sandbox.level.marker import Marker, is_finish
from sandbox.player.data import Controls
from sandbox.sim.history import History
from sandbox.sim.pickups import touches


@dataclass(frozen=True, slots=True)
class Finish:
    """The end of a run."""

    tick: int
    words: str
    foot: Vec  # If the log's position differs, the run was rewound and replaced.


class FinishLine:
    """The finishes in a history. A run begins with the first input after the player was last put somewhere."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._finishes: list[Finish] = []
        self._markers: Sequence[Marker] = ()
        self._goals: list[Marker] = []  # those of the markers that end the level

    def finishes(self) -> list[Finish]:
        """Return the finishes that the log still has."""
        log = self._history.log
        self._finishes = [
            finish
            for finish in self._finishes
            if finish.tick <= log.last and log.line(finish.tick).position == finish.foot
        ]
        return self._finishes

    def note_tick(self) -> None:
        """Look at the tick that has just been played."""
        sim = self._history.sim
        if not self._is_at_a_finish():
            return
        placed_at = next((tick for tick, edit in reversed(self._history.edits) if edit.place), 0)
        if not any(finish.tick > placed_at for finish in self.finishes()):
            self._finishes.append(Finish(sim.tick, self._words(placed_at), sim.player.position))

    def _is_at_a_finish(self) -> bool:
        sim = self._history.sim
        if sim.setup.markers is not self._markers:
            self._markers = sim.setup.markers
            self._goals = list(filter(is_finish, self._markers))
        present = (goal for goal in self._goals if not goal.traits.exists or goal.traits.exists.holds(sim.flags))
        return any(touches(sim.player.kcc, sim.player.position, goal) for goal in present)

    def _words(self, placed_at: int) -> str:
        sim = self._history.sim
        log = self._history.log
        inputs = (tick for tick in range(placed_at + 1, sim.tick + 1) if log.controls(tick) != Controls())
        seconds = log.time(sim.tick) - log.time(next(inputs, sim.tick) - 1)
        coins = [marker.signal for marker in self._markers if marker.is_coin]
        if not coins:
            return f"Finished in {seconds:.2f} s"
        taken_count = sum(1 for signal in coins if signal and signal.used_flag in sim.flags)
        return f"Finished in {seconds:.2f} s, with {taken_count} of {len(coins)} coins"
