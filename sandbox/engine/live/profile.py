"""Finds out what must be known of a level before it is played: its player, its controls and its things."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from sandbox.edges.index import Progress
from sandbox.engine.godot_section import (
    actions_given,
    boot_given,
    ignored_actions,
    player_named,
    state_given,
    users_rules,
)
from sandbox.engine.listing import Stamp
from sandbox.engine.memo import Memo, digest
from sandbox.engine.play.controls import Controls, find_controls
from sandbox.engine.play.game import Opening, RunningGame, Steering
from sandbox.engine.play.judging import judge_kinds
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.things import Census, take_census
from sandbox.engine.project import Project, Say
from sandbox.level.game import GameFile

_DOCUMENTS = (".md", ".html", ".log", ".bak")


@dataclass(frozen=True)
class LevelProfile:
    """What has been found out about a level by trial."""

    opening: Opening
    steering: Steering
    controls: Controls
    kinds: tuple[JudgedKind, ...]
    doors: tuple[str, ...]  # the paths of the bodies that came, went or moved when something else was touched
    state: str  # what the game file says holds the player's state
    player: str
    tick_rate: int
    errors: tuple[str, ...]  # that the game's scripts had in the trials
    paths: tuple[str, ...]  # of every area and body
    layout: str  # a digest of the level's things and their places
    identity: str = field(default_factory=secrets.token_hex)  # It is new whenever the trials are made again.


@dataclass(frozen=True)
class _CachedProfile:
    profile: LevelProfile
    stamps: Mapping[str, Stamp]  # of the game's files, when it last held


def load_profile(
    project: Project,
    game_file: GameFile,
    say: Say,
    on_progress: Progress = lambda share: None,
    seed: int = 0,
    unrelated: Collection[str] = (),
) -> LevelProfile:
    """Return a level's profile, from the cache unless the game has changed.

    After a change only to documents or to `unrelated` files, it still holds if the level has the same things.
    """
    ignored = tuple(ignored_actions(game_file))
    opening = Opening(player_named(game_file, project.scene), boot_given(game_file), seed, ignored=ignored)
    conditions = (opening, actions_given(game_file), state_given(game_file), users_rules(game_file))
    memo = Memo[_CachedProfile]("players", project, conditions)
    stamps = project.stamps()
    cached = memo.load()
    if cached and cached.stamps == stamps:
        return cached.profile
    if cached and _differ_only_in(cached.stamps, stamps, unrelated) and _has_layout(project, cached.profile, say):
        profile = cached.profile
    else:
        with RunningGame(project, project.runnable(say), opening) as game:
            profile = _find_out(game, game_file, say, on_progress)
    memo.save(_CachedProfile(profile, stamps))
    return profile


def _differ_only_in(old: Mapping[str, Stamp], new: Mapping[str, Stamp], unrelated: Collection[str]) -> bool:
    """Return whether each file that has come, gone or changed is a document, or is known to be unrelated."""
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    return all(name in unrelated or name.endswith(_DOCUMENTS) for name in changed)


def _has_layout(project: Project, profile: LevelProfile, say: Say) -> bool:
    with RunningGame(project, project.runnable(say), replace(profile.opening, is_paced=False)) as game:
        game.restart()
        return _layout_of(take_census(game)) == profile.layout


def _layout_of(census: Census) -> str:
    things = [thing for kind in census.kinds for thing in kind.things]
    places = [(thing.path, [round(coordinate) for coordinate in thing.position]) for thing in things]
    return digest(len(census.paths), [part.index for thing in things for part in thing.parts], places)


def _find_out(game: RunningGame, game_file: GameFile, say: Say, on_progress: Progress) -> LevelProfile:
    say("Trying the game's actions")
    controls = find_controls(game, actions_given(game_file), ignored_actions(game_file))
    game.restart()
    census = take_census(game)
    facts = game.facts
    say("Finding out what the level's things are")
    kinds = judge_kinds(game, census, controls.buttons, users_rules(game_file), on_progress)
    opened = {index for kind in kinds for index in kind.judgement.reaction.opened}
    game.collect_errors()
    return LevelProfile(
        opening=replace(game.opening, is_paced=census.reads_clock),
        steering=game.steering,
        controls=controls,
        kinds=tuple(kinds),
        doors=tuple(census.paths[index] for index in sorted(opened)),
        state=state_given(game_file),
        player=facts.player,
        tick_rate=facts.tick_rate,
        errors=tuple(game.script_errors),
        paths=census.paths,
        layout=_layout_of(census),
    )
