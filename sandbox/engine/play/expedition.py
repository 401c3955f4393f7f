"""One search from one starting place, which takes turns with the plays that prove what it finds."""

import time
from collections.abc import Callable

from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.touring import Tour
from sandbox.engine.play.cast import Cast
from sandbox.engine.play.game import RunningGame
from sandbox.engine.play.proving import GameLife, Proof
from sandbox.engine.play.roles import Role
from sandbox.engine.play.searching import SearchedGame
from sandbox.engine.play.verification import Verification

_FIRST_SLICE = 2.0  # seconds of searching before the first proofs are played. Each later slice is twice the last.
_LONGEST_SLICE = 20.0
_MOST_IDLE_LIVES = 3  # A game may start its player somewhere else each time, from where no way is known.
_GRACE = 30.0  # seconds after the search in which what it has found may still be proved


class Expedition:
    """Searches in one Godot, and plays what it finds in another that is started afresh for each life."""

    def __init__(
        self, searched: SearchedGame, prover: RunningGame, cast: Cast, result: Verification, seed: int
    ) -> None:
        self._searched = searched
        self._prover = prover
        self._cast = cast
        self._result = result
        self.explorer = Explorer(searched, searched.spawn, cast.goals(), cast.aids(), seed)
        self.explorer.settled.update(result.proofs)
        self._tour = Tour(self.explorer, cast.finishes(), cast.all_indices(Role.CRUMBLE), seed)
        self._life: GameLife | None = None
        self._is_life_waiting = False
        self._idle_lives = 0  # that have begun since a leap was last played

    def run(self, seconds: float, on_step: Callable[[], object], on_proof: Callable[[int, Proof], object]) -> bool:
        """Go on until all is proved, nothing is left to try or the time is up. Return whether the time ran out."""
        self._on_proof = on_proof
        deadline = time.monotonic() + seconds
        # A game that reads the wall clock must not stand waiting in the middle of a proof.
        slice_seconds = seconds / 2 if self._prover.opening.is_paced else _FIRST_SLICE
        while not self._result.is_complete:
            slice_end = min(time.monotonic() + slice_seconds, deadline)
            has_tries = True
            while has_tries and time.monotonic() < slice_end:
                has_tries = self.explorer.step()
                on_step()
            has_played = self._prove(deadline, is_last=not has_tries)
            on_step()
            if not (has_tries or has_played):
                return False
            if time.monotonic() >= deadline:
                self._prove(deadline, is_last=True)
                return not self._result.is_complete
            slice_seconds = min(2 * slice_seconds, _LONGEST_SLICE)
        return False

    def _prove(self, deadline: float, is_last: bool) -> bool:
        """Play on to every marker that has a route and no proof. Return whether anything was played."""
        explorer = self.explorer
        has_played = False
        grace = deadline + _GRACE if is_last else deadline
        while time.monotonic() < grace:
            markers = {member.part.index for member in self._result.markers}
            wanted = (explorer.routed & markers) - self._result.proofs.keys()
            if not is_last:
                wanted -= set(self._cast.indices(Role.FINISH))
            if not wanted or not self._play_toward(wanted, is_last):
                break
            while explorer.is_on_errand and time.monotonic() < grace:
                explorer.step()
            has_played = True
            self._take_proofs()
        if is_last and self._life:
            self._end_life()
        return has_played

    def _play_toward(self, wanted: set[int], is_last: bool) -> bool:
        """Begin a life, play its next leap toward some markers, or end it. Return False if there is nothing to do.

        A life with no way on is kept for one more slice of the search, which may find it one.
        """
        explorer = self.explorer
        tour = self._tour
        life = self._life
        if life is None:
            link = tour.next_link(explorer.spawn, wanted, set())
            if self._idle_lives >= _MOST_IDLE_LIVES:
                return False
            if link:
                self._idle_lives += 1
                self._life = GameLife(self._prover, self._cast, self._searched)
            return bool(link) or explorer.is_on_errand
        link = tour.next_link(life.position(), wanted, life.touched)
        was_waiting = self._is_life_waiting
        self._is_life_waiting = not (link or explorer.is_on_errand or is_last or was_waiting)
        if link:
            self._idle_lives = 0
            step = tour.play(life, link, life.touched)
            if not step.can_go_on or life.is_over:
                self._end_life()
        elif not (explorer.is_on_errand or self._is_life_waiting):
            tour.note_end_of_life(wanted, life.touched)
            self._end_life()
        return not self._is_life_waiting

    def _end_life(self) -> None:
        life = self._life
        if life is None:
            return
        life.await_pickups()
        self._take_proofs()
        for member in self._result.markers:
            index = member.part.index
            if index in life.touched and index not in self._result.proofs:
                self._tour.blame(index)
        self._life = None

    def _take_proofs(self) -> None:
        if not self._life:
            return
        for index, proof in self._life.proofs.items():
            self.explorer.settled.add(index)
            self._on_proof(index, proof)
