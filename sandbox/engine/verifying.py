"""`verify`: finds a way to each collectable and finish with the game's own player, and proves it."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from threading import Event

from sandbox.analysis.reach.result import ChangeKind, ProofChange
from sandbox.engine.leads import Demonstration, Lead
from sandbox.engine.live.game import LiveLevel
from sandbox.engine.live.profile import load_profile
from sandbox.engine.memo import Memo
from sandbox.engine.play.cast import Cast, Member
from sandbox.engine.play.expedition import Expedition
from sandbox.engine.play.game import LostPrelude, Opening, RunningGame
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.restoring import Restoring
from sandbox.engine.play.results import marker_of
from sandbox.engine.play.roles import Role
from sandbox.engine.play.searching import SearchedGame
from sandbox.engine.play.verification import BrokenProof, Coverage, Verification
from sandbox.engine.project import Project, Say
from sandbox.engine.session import Answer
from sandbox.formats.native.kept_proof import KeptProof, ProvedMarker
from sandbox.level.game import GameFile
from sandbox.level.game_script import GameScript
from sandbox.level.marker import Marker

_JUDGING_SHARE = 0.2  # of the whole job
_NEWS_EVERY = 0.2  # seconds between two reports of progress, while known input is played


@dataclass(frozen=True)
class Groundwork:
    """The kept proofs and the recordings that a verification starts from."""

    kept: Sequence[KeptProof] = ()
    recordings: Sequence[GameScript] = ()
    unrelated: Collection[str] = ()  # the project's files that have no part in this level, such as other levels


@dataclass(frozen=True)
class _PastSearch:
    """How a search ended. It holds until the level changes."""

    seconds_allowed: float
    searched: float  # seconds
    ran_out: bool
    missing: set[int]
    coverage: Coverage
    restoring: Restoring | None
    errors: list[str]

    def covers(self, missing: set[int], seconds: float) -> bool:
        """Return whether a search for some markers, for so long, would only repeat this one."""
        return not missing or (missing <= self.missing and seconds <= self.seconds_allowed)


class Verifier:
    """Judges a level's things, plays its kept proofs and recordings, and searches for what those do not get."""

    def __init__(
        self, project: Project, game_file: GameFile, seed: int, say: Say, groundwork: Groundwork, cores: int = 1
    ) -> None:
        """Kept proofs and recordings are played on so many `cores` at once."""
        self._cores = cores
        self._project = project
        self._game_file = game_file
        self._seed = seed
        self._say = say
        self._groundwork = groundwork
        self.result = Verification()

    def run(
        self, seconds: float, on_progress: Callable[[float], object], on_proof: Callable[[Member], object]
    ) -> None:
        """Verify the level, searching for at most so long, and fill in `result`."""
        self._seconds = seconds
        self._on_progress = on_progress
        self._on_proof = on_proof
        result = self.result
        self._judge_level()
        self._play_kept_proofs()
        memo = Memo[_PastSearch]("searches", self._project, (self._profile.identity, self._groundwork.recordings))
        past = memo.load()
        if past and past.covers(result.missing, seconds):
            self._take_past_search(past)
        elif not result.is_complete:
            self._search_for_the_rest()
            memo.save(
                _PastSearch(
                    seconds_allowed=seconds,
                    searched=result.searched,
                    ran_out=result.ran_out,
                    missing=result.missing,
                    coverage=result.coverage(),
                    restoring=result.restoring,
                    errors=result.errors,
                )
            )
        result.changes = self._changes()

    def _judge_level(self) -> None:
        """Find the player's controls, the kinds of thing and the markers."""

        def on_progress(share: float) -> None:
            self._on_progress(share * _JUDGING_SHARE)

        unrelated = self._groundwork.unrelated
        profile = load_profile(self._project, self._game_file, self._say, on_progress, self._seed, unrelated)
        self._profile = profile
        self._cast = Cast(profile.kinds)
        result = self.result
        result.player = profile.player
        result.tick_rate = profile.tick_rate
        result.kinds = list(profile.kinds)
        result.markers = self._cast.of(Role.COLLECTABLE, Role.FINISH)
        result.inert = self._inert_markers()
        self._note_errors(profile.errors)

    def _former_markers(self) -> list[ProvedMarker]:
        """Return each marker that has a kept proof, and is no longer a marker."""
        nodes = {member.thing.path for member in self.result.markers}
        return sorted(
            {marker for kept in self._groundwork.kept for marker in kept.markers if marker.node not in nodes}
        )

    def _inert_markers(self) -> list[ProvedMarker]:
        """Return the former markers that are still in the level, though no rule of the user's has retired them."""
        ruled = {member.thing.path for member in self._cast.members.values() if member.kind.is_ruled}
        inert = []
        for marker in self._former_markers():
            is_there = any(f"{path}/".startswith(f"{marker.node}/") for path in self._profile.paths)
            has_own_name = "@" not in marker.node  # Godot may give a name that it made up to another node.
            if is_there and has_own_name and marker.node not in ruled:
                inert.append(marker)
        return inert

    def _note_errors(self, errors: Iterable[str]) -> None:
        self.result.errors = list(dict.fromkeys((*self.result.errors, *errors)))

    def _report_progress(self) -> None:
        result = self.result
        share = max(result.searched / self._seconds, len(result.proofs) / len(result.markers))
        self._on_progress(_JUDGING_SHARE + (1 - _JUDGING_SHARE) * min(share, 1.0))

    def _take_proof(self, thing: int, proof: Proof) -> None:
        result = self.result
        if thing not in result.proofs:
            result.proofs[thing] = proof
            self._on_proof(self._cast.members[thing])
        elif proof is not result.proofs[thing]:
            later_proofs = result.later_proofs.setdefault(thing, [])
            if not later_proofs or proof is not later_proofs[-1]:
                later_proofs.append(proof)

    # What is known already

    def _demonstrate(self, plays: Sequence[tuple[GameScript, frozenset[int]]]) -> list[Demonstration]:
        """Play some scripts, each with the things that it is expected to get, and several at a time."""
        level = LiveLevel(self._project, self._profile)
        given_up = Event()
        with ThreadPoolExecutor(self._cores) as threads:
            futures = [threads.submit(Demonstration, level, *play, self._say, given_up) for play in plays]
            try:
                while wait(futures, _NEWS_EVERY).not_done:
                    self._report_progress()
            finally:
                given_up.set()
                threads.shutdown(cancel_futures=True)
        demonstrations = [future.result() for future in futures]
        self._note_errors(error for demonstration in demonstrations for error in demonstration.errors)
        return demonstrations

    def _play_kept_proofs(self) -> None:
        """Take each marker that its own kept proof still gets, and then any that another gets on its way."""
        result = self.result
        indices = {member.thing.path: member.part.index for member in result.markers}
        useful = [kept for kept in self._groundwork.kept if kept.nodes & indices.keys()]
        useful.sort(key=lambda kept: -kept.script.ticks)
        plays = [(kept.script, frozenset(indices[node] for node in kept.nodes & indices.keys())) for kept in useful]
        incidental: dict[int, Proof] = {}
        for kept, (_, expected), demonstration in zip(useful, plays, self._demonstrate(plays)):
            proofs = demonstration.proofs(kept.stretches)
            incidental |= proofs
            for thing in sorted(expected):
                if thing in proofs:
                    result.kept.add(thing)
                    self._take_proof(thing, proofs[thing])
                else:
                    result.broken[thing] = BrokenProof(demonstration.first_life(kept.script.ticks), kept.stretches)
        for thing, proof in incidental.items():
            self._take_proof(thing, proof)

    def _take_past_search(self, past: _PastSearch) -> None:
        result = self.result
        result.earlier_coverage = past.coverage
        result.searched = past.searched
        result.ran_out = past.ran_out and not result.is_complete
        result.restoring = past.restoring
        self._note_errors(past.errors)

    def _changes(self) -> list[ProofChange]:
        """Return each marker that had a proof, which no longer holds."""
        result = self.result
        changes = []
        for thing in sorted(result.broken.keys() - result.kept):
            kind = ChangeKind.REROUTED if thing in result.proofs else ChangeKind.LOST
            changes.append(ProofChange(kind, marker_of(self._cast.members[thing])))
        for former in self._former_markers():
            kind = ChangeKind.INERT if former in result.inert else ChangeKind.GONE
            changes.append(ProofChange(kind, Marker(former.name, former.position, f"node {former.node}")))
        return changes

    # Searching

    def _search_for_the_rest(self) -> None:
        leads = self._play_recordings()
        if self.result.is_complete:
            return
        with ExitStack() as stack:
            self._game = self._open_game(stack, replace(self._profile.opening, is_paced=False))
            # With leads, each search leaves half of the time that remains to those that may follow.
            self._search(self._profile.opening, (), self._seconds / 2 if leads else self._seconds)
            for lead in leads:
                self._follow(lead, is_only_one_left=lead is leads[-1])

    def _open_game(self, stack: ExitStack, opening: Opening) -> RunningGame:
        """Return a game that lasts as long as the stack, and whose script errors are then noted."""
        game = RunningGame(self._project, self._project.runnable(self._say), opening, self._profile.steering)
        stack.callback(self._note_errors, game.script_errors)
        return stack.enter_context(game)

    def _play_recordings(self) -> list[Lead]:
        """Take the proofs that the recordings give, and return the places that they lead to, the furthest first."""
        leads: list[Lead] = []
        for demonstration in self._demonstrate([(script, frozenset()) for script in self._groundwork.recordings]):
            for thing, proof in demonstration.proofs().items():
                self._take_proof(thing, proof)
            leads += demonstration.leads()
        return sorted(leads, key=lambda lead: not lead.is_last)

    def _follow(self, lead: Lead, is_only_one_left: bool) -> None:
        """Search from a place that a person got to, unless that could add nothing."""
        result = self.result
        if result.is_complete or (result.has_reached(lead.foot) and not lead.is_last):
            return
        seconds_left = self._seconds - result.searched
        if seconds_left <= 0:
            result.ran_out = True
            return
        self._game.opening = replace(lead.opening, is_paced=False)
        with suppress(LostPrelude):
            self._search(lead.opening, lead.prelude, seconds_left if is_only_one_left else seconds_left / 2)

    def _search(self, opening: Opening, prelude: Sequence[Answer], seconds: float) -> None:
        """Search from where some input leaves the player, and prove what is found."""
        result = self.result
        searched = SearchedGame(self._game, self._profile.controls, self._cast, prelude)
        result.restoring = searched.restoring
        began = time.monotonic() - result.searched

        def note_time() -> None:
            result.searched = time.monotonic() - began
            self._report_progress()

        with ExitStack() as stack:
            prover = self._open_game(stack, opening)
            prover.steering = self._game.steering
            expedition = Expedition(searched, prover, self._cast, result, self._seed)
            result.explorers.append(expedition.explorer)
            ran_out = expedition.run(seconds, note_time, self._take_proof)
        note_time()
        result.ran_out = (ran_out or result.ran_out) and not result.is_complete
