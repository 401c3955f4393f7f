"""`verify`: finds a way to each collectable and finish with the game's own player, and proves it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.touring import Tour
from sandbox.engine.godot_section import actions_given, boot_given, ignored_actions, player_named, users_rules
from sandbox.engine.play.cast import Cast, Member
from sandbox.engine.play.controls import find_controls
from sandbox.engine.play.game import Opening, RunningGame
from sandbox.engine.play.judging import judge_kinds
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import GameLife, Proof
from sandbox.engine.play.restoring import Restoring
from sandbox.engine.play.roles import Role
from sandbox.engine.play.searching import SearchedGame
from sandbox.engine.play.things import take_census
from sandbox.engine.project import Project, Say
from sandbox.level.game import GameFile

_FIRST_SLICE = 2.0  # seconds of searching before the first proofs are played. Each later slice is twice the last.
_LONGEST_SLICE = 20.0
_MOST_IDLE_LIVES = 3  # A game may start its player somewhere else each time, from where no way is known.
_GRACE = 30.0  # seconds after the search in which what it has found may still be proved


@dataclass
class Verification:
    """What is known so far. It is whole at any moment, so that an interrupted run can still be reported."""

    player: str = ""
    opening: Opening = field(default_factory=Opening)
    tick_rate: int = 60
    kinds: list[JudgedKind] = field(default_factory=list)
    markers: list[Member] = field(default_factory=list)
    proofs: dict[int, Proof] = field(default_factory=dict)  # by the index of each marker's part
    errors: list[str] = field(default_factory=list)
    restoring: Restoring | None = None
    explorer: Explorer | None = None
    searched: float = 0.0  # seconds
    ran_out: bool = False  # The time ended with tries left.


class Verifier:
    """Searches in one Godot, and plays what it finds in another that is started afresh for each life."""

    def __init__(self, project: Project, game_file: GameFile, seed: int, say: Say) -> None:
        self._project = project
        self._game_file = game_file
        self._seed = seed
        self._say = say
        self.result = Verification()
        self._life: GameLife | None = None
        self._is_life_waiting = False
        self._idle_lives = 0  # that have begun since a leap was last played

    def run(
        self, seconds: float, on_progress: Callable[[float], object], on_proof: Callable[[Member], object]
    ) -> None:
        """Verify the level, searching for at most so long, and fill in `result`."""
        self._on_proof = on_proof
        folder = self._project.runnable(self._say)
        player = player_named(self._game_file, self._project.scene)
        ignored = tuple(ignored_actions(self._game_file))
        opening = Opening(player, boot_given(self._game_file), self._seed, ignored=ignored)
        with ExitStack() as stack:
            game = stack.enter_context(RunningGame(self._project, folder, opening))
            stack.callback(self._note_errors, game)
            controls = find_controls(game, actions_given(self._game_file), ignored_actions(self._game_file))
            game.restart()
            census = take_census(game)
            result = self.result
            result.player = game.facts.player
            result.tick_rate = game.rate
            result.opening = replace(game.opening, is_paced=census.reads_clock)
            result.kinds = judge_kinds(
                game, census, controls.buttons, users_rules(self._game_file), lambda share: on_progress(share / 5)
            )
            self._cast = Cast(result.kinds)
            result.markers = self._cast.of(Role.COLLECTABLE, Role.FINISH)
            if not result.markers:
                return
            self._searched = SearchedGame(game, controls, self._cast)
            result.restoring = self._searched.restoring
            self._prover = stack.enter_context(RunningGame(self._project, folder, result.opening, game.steering))
            stack.callback(self._note_errors, self._prover)
            self._search(seconds, on_progress)

    def _note_errors(self, game: RunningGame) -> None:
        game.collect_errors()
        self.result.errors = list(dict.fromkeys((*self.result.errors, *game.script_errors)))

    def _search(self, seconds: float, on_progress: Callable[[float], object]) -> None:
        """Take turns at searching and at proving, until all is proved, nothing is left to try or the time is up."""
        result = self.result
        began = time.monotonic()
        deadline = began + seconds
        aids = self._cast.aids()
        explorer = Explorer(self._searched, self._searched.spawn, self._cast.goals(), aids, self._seed)
        result.explorer = explorer
        hurried = self._cast.all_indices(Role.CRUMBLE)
        tour = Tour(explorer, self._cast.finishes(), hurried, self._seed)
        # A game that reads the wall clock must not stand waiting in the middle of a proof.
        slice_seconds = seconds / 2 if result.opening.is_paced else _FIRST_SLICE
        while len(result.proofs) < len(result.markers):
            slice_end = min(time.monotonic() + slice_seconds, deadline)
            has_tries = True
            while has_tries and time.monotonic() < slice_end:
                has_tries = explorer.step()
                on_progress(self._progress((time.monotonic() - began) / seconds))
            has_played = self._prove(explorer, tour, deadline, is_last=not has_tries)
            result.searched = time.monotonic() - began
            on_progress(self._progress(result.searched / seconds))
            if not (has_tries or has_played):
                return
            if time.monotonic() >= deadline:
                self._prove(explorer, tour, deadline, is_last=True)
                result.ran_out = len(result.proofs) < len(result.markers)
                return
            slice_seconds = min(2 * slice_seconds, _LONGEST_SLICE)

    def _progress(self, share_of_time: float) -> float:
        """Return how much of the whole job is done. Judging the kinds is its first fifth."""
        share_proved = len(self.result.proofs) / len(self.result.markers)
        return 0.2 + 0.8 * max(share_of_time, share_proved)

    def _prove(self, explorer: Explorer, tour: Tour, deadline: float, is_last: bool) -> bool:
        """Play on to every marker that has a route and no proof. Return whether anything was played."""
        has_played = False
        grace = deadline + _GRACE if is_last else deadline
        while time.monotonic() < grace:
            markers = {member.part.index for member in self.result.markers}
            wanted = (explorer.routed & markers) - self.result.proofs.keys()
            if not is_last:
                wanted -= set(self._cast.indices(Role.FINISH))
            if not wanted or not self._play_toward(wanted, explorer, tour, is_last):
                break
            while explorer.is_on_errand and time.monotonic() < grace:
                explorer.step()
            has_played = True
            self._take_proofs()
        if is_last and self._life:
            self._end_life(tour)
        return has_played

    def _play_toward(self, wanted: set[int], explorer: Explorer, tour: Tour, is_last: bool) -> bool:
        """Begin a life, play its next leap toward some markers, or end it. Return False if there is nothing to do.

        A life with no way on is kept for one more slice of the search, which may find it one.
        """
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
                self._end_life(tour)
        elif not (explorer.is_on_errand or self._is_life_waiting):
            tour.note_end_of_life(wanted, life.touched)
            self._end_life(tour)
        return not self._is_life_waiting

    def _end_life(self, tour: Tour) -> None:
        life = self._life
        if life is None:
            return
        life.await_pickups()
        self._take_proofs()
        for member in self.result.markers:
            index = member.part.index
            if index in life.touched and index not in self.result.proofs:
                tour.blame(index)
        self._life = None

    def _take_proofs(self) -> None:
        if not self._life:
            return
        for index, proof in self._life.proofs.items():
            if index not in self.result.proofs:
                self.result.proofs[index] = proof
                if self.result.explorer:
                    self.result.explorer.settled.add(index)
                self._on_proof(self._cast.members[index])
