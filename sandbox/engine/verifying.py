"""`verify`: finds a way to each collectable and finish with the game's own player, and proves it."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from sandbox.engine.godot_section import actions_given, boot_given, ignored_actions, player_named, users_rules
from sandbox.engine.leads import Demonstration, Lead
from sandbox.engine.live.game import LiveLevel
from sandbox.engine.live.profile import LevelProfile
from sandbox.engine.play.cast import Cast, Member
from sandbox.engine.play.controls import find_controls
from sandbox.engine.play.expedition import Expedition
from sandbox.engine.play.game import LostPrelude, Opening, RunningGame
from sandbox.engine.play.judging import judge_kinds
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.roles import Role
from sandbox.engine.play.searching import SearchedGame
from sandbox.engine.play.things import take_census
from sandbox.engine.play.verification import Verification
from sandbox.engine.project import Project, Say
from sandbox.engine.session import Answer
from sandbox.level.game import GameFile
from sandbox.level.game_script import GameScript

_JUDGING_SHARE = 0.2  # of the whole job


class Verifier:
    """Judges a level's things, plays any recordings, and searches from the spawn and from where those went."""

    def __init__(
        self, project: Project, game_file: GameFile, seed: int, say: Say, recordings: Sequence[GameScript] = ()
    ) -> None:
        self._project = project
        self._game_file = game_file
        self._seed = seed
        self._say = say
        self._recordings = recordings
        self.result = Verification()

    def run(
        self, seconds: float, on_progress: Callable[[float], object], on_proof: Callable[[Member], object]
    ) -> None:
        """Verify the level, searching for at most so long, and fill in `result`."""
        self._seconds = seconds
        self._on_progress = on_progress
        self._on_proof = on_proof
        player = player_named(self._game_file, self._project.scene)
        ignored = tuple(ignored_actions(self._game_file))
        opening = Opening(player, boot_given(self._game_file), self._seed, ignored=ignored)
        with ExitStack() as stack:
            self._game = self._open_game(stack, opening)
            self._profile = self._judge_level()
            if not self.result.markers:
                return
            leads = self._play_recordings()
            # With leads, each search leaves half of the time that remains to those that may follow.
            self._search(self._profile.opening, (), seconds / 2 if leads else seconds)
            for lead in leads:
                self._follow(lead, is_only_one_left=lead is leads[-1])

    def _open_game(self, stack: ExitStack, opening: Opening) -> RunningGame:
        """Return a game that lasts as long as the stack, and whose script errors are then noted."""
        game = stack.enter_context(RunningGame(self._project, self._project.runnable(self._say), opening))
        stack.callback(self._note_errors, game)
        return game

    def _note_errors(self, game: RunningGame) -> None:
        game.collect_errors()
        self.result.errors = list(dict.fromkeys((*self.result.errors, *game.script_errors)))

    def _judge_level(self) -> LevelProfile:
        """Find the player's controls, the kinds of thing and the markers."""
        game = self._game
        controls = find_controls(game, actions_given(self._game_file), ignored_actions(self._game_file))
        game.restart()
        census = take_census(game)
        result = self.result
        result.player = game.facts.player
        result.tick_rate = game.rate
        rules = users_rules(self._game_file)
        result.kinds = judge_kinds(
            game, census, controls.buttons, rules, lambda share: self._on_progress(share * _JUDGING_SHARE)
        )
        self._cast = Cast(result.kinds)
        result.markers = self._cast.of(Role.COLLECTABLE, Role.FINISH)
        opening = replace(game.opening, is_paced=census.reads_clock)
        return LevelProfile(opening, game.steering, controls, tuple(result.kinds))

    def _play_recordings(self) -> list[Lead]:
        """Take the proofs that the recordings give, and return the places that they lead to, the furthest first."""
        leads: list[Lead] = []
        for script in self._recordings:
            demonstration = Demonstration(LiveLevel(self._project, self._profile), script, self._say)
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
        self._game.opening = replace(lead.opening, is_paced=self._game.opening.is_paced)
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
            share = max(result.searched / self._seconds, len(result.proofs) / len(result.markers))
            self._on_progress(_JUDGING_SHARE + (1 - _JUDGING_SHARE) * share)

        with ExitStack() as stack:
            prover = self._open_game(stack, opening)
            prover.steering = self._game.steering
            expedition = Expedition(searched, prover, self._cast, result, self._seed)
            result.explorers.append(expedition.explorer)
            ran_out = expedition.run(seconds, note_time, self._take_proof)
        note_time()
        result.ran_out = (ran_out or result.ran_out) and not result.is_complete

    def _take_proof(self, thing: int, proof: Proof) -> None:
        if thing not in self.result.proofs:
            self.result.proofs[thing] = proof
            self._on_proof(self._cast.members[thing])
