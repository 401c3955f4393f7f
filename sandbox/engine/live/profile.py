"""Finds out what must be known of a level before it is played: its player, its controls and its things."""

import hashlib
import pickle
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sandbox.engine.godot_section import (
    actions_given,
    boot_given,
    ignored_actions,
    player_named,
    state_given,
    users_rules,
)
from sandbox.engine.play.controls import Controls, find_controls
from sandbox.engine.play.game import Opening, RunningGame, Steering
from sandbox.engine.play.judging import judge_kinds
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.things import take_census
from sandbox.engine.project import Project, Say
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder
from sandbox.level.game import GameFile

_ENGINE_FOLDER = Path(__file__).parents[1]


@dataclass(frozen=True)
class LevelProfile:
    """What has been found out about a level by trial."""

    opening: Opening
    steering: Steering
    controls: Controls
    kinds: tuple[JudgedKind, ...]
    doors: tuple[str, ...] = ()  # the paths of the bodies that went or moved when something else was touched
    state: str = ""  # what the game file says holds the player's state


def load_profile(project: Project, game_file: GameFile, say: Say) -> LevelProfile:
    """Return what is known of a level. It is kept in the cache until a file of the game changes."""
    name = hashlib.sha256(ascii(project).encode()).hexdigest()[:16]
    cache_file = cache_folder() / "players" / f"{name}.pickle"
    stamp = _stamp(project, game_file)
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        data = cache_file.read_bytes()
        if data.startswith(stamp):
            profile: LevelProfile = pickle.loads(data.removeprefix(stamp))
            return profile
    profile = _find_out(project, game_file, say)
    cache_file.parent.mkdir(parents=True, exist_ok=True)
    write_file(cache_file, stamp + pickle.dumps(profile))
    return profile


def _stamp(project: Project, game_file: GameFile) -> bytes:
    """Return a digest of all that the profile depends on: the game, its game file, and the code that finds it."""
    code = [path.read_bytes() for path in sorted(_ENGINE_FOLDER.rglob("*")) if path.suffix in (".py", ".gd")]
    rules = game_file.path.read_bytes() if game_file.path and game_file.path.exists() else b""
    return hashlib.sha256(ascii((project.stamps(), rules, code)).encode()).digest()


def _find_out(project: Project, game_file: GameFile, say: Say) -> LevelProfile:
    ignored = ignored_actions(game_file)
    opening = Opening(player_named(game_file, project.scene), boot_given(game_file), ignored=tuple(ignored))
    with RunningGame(project, project.runnable(say), opening) as game:
        say("Trying the game's actions")
        controls = find_controls(game, actions_given(game_file), ignored)
        game.restart()
        census = take_census(game)
        say("Finding out what the level's things are")
        kinds = judge_kinds(game, census, controls.buttons, users_rules(game_file), lambda share: None)
        opening = replace(game.opening, is_paced=census.reads_clock)
        opened = {index for kind in kinds for index in kind.judgement.reaction.opened}
        doors = tuple(census.paths[index] for index in sorted(opened))
        return LevelProfile(opening, game.steering, controls, tuple(kinds), doors, state_given(game_file))
