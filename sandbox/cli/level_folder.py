"""Lists the levels in the folder that a command was given."""

import os
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sandbox.cli.common import Notices
from sandbox.cli.streams import say
from sandbox.engine.levels import GameLevels, find_levels, listed_levels
from sandbox.engine.listing import list_project
from sandbox.engine.project import Project, project_of
from sandbox.engine.proof_shelf import cached_proofs, scenes_with_proofs
from sandbox.errors import InputError
from sandbox.formats.level_folders import level_files, level_scenes
from sandbox.formats.loading import bundled_levels
from sandbox.formats.native.game import GAME_FILE, read_game
from sandbox.level.game import GameFile


@dataclass(frozen=True)
class LevelFolder:
    """Some levels, each by its path from their Godot project's folder, or else from the one that was given."""

    title: str
    paths: Mapping[str, Path]  # as the command line would name them
    scenes: GameLevels
    notes: list[str]  # a sentence for each scene that is passed over or has gone


def is_folder(args: Namespace) -> bool:
    """Return whether the command was given a folder in place of a level."""
    return os.path.isdir(args.level) and args.level not in bundled_levels()


def levels_in_folder(args: Namespace) -> LevelFolder:
    """Find the levels. `reach` takes those of any format, and the other commands only scenes."""
    folder = Path(os.path.abspath(args.level))
    project = project_of(folder / "project.godot")
    root = project or folder
    scenes = _find_scenes(args, root, runs_godot=args.engine and (bool(project) or args.command != "reach"))
    names = set(scenes.levels)
    notes = {name: f"{name} is passed over, since {reason}." for name, reason in scenes.passed_over.items()}
    if args.command == "reach":
        files = list(list_project(root).files)
        names.update(level_files(root, files, has_models=not project))
    if args.command == "verify" and not scenes.is_listed:
        for name in scenes_with_proofs(args.proofs or cached_proofs(root)) - names:
            if (root / name).is_file():  # It was a level, and so it fails if it can no longer be played.
                names.add(name)
                notes.pop(name, None)
            else:
                notes[name] = f"{name} had proofs, and has gone from the project."
    paths = {}
    for name in sorted(names):
        if (root / name).is_relative_to(folder):
            paths[name] = Path(args.level) / (root / name).relative_to(folder)
    sentences = [notes[name] for name in sorted(notes) if (root / name).is_relative_to(folder)]
    say(*sentences, to_stderr=True)
    if not paths:
        hint = f"; list them in godot.levels, in {GAME_FILE}" if project else ""
        raise InputError(f"{args.level}: no level was found in this folder{hint}")
    return LevelFolder(folder.name, paths, scenes, sentences)


def _find_scenes(args: Namespace, root: Path, runs_godot: bool) -> GameLevels:
    game_path = args.game or root / GAME_FILE
    game_file = read_game(game_path) if game_path.exists() else GameFile()
    if runs_godot:
        return find_levels(Project.of_folder(root, args.godot), game_file, Notices())
    files = list(list_project(root).files)
    if listed := listed_levels(game_file, files):
        return GameLevels(listed, is_listed=True)
    return GameLevels(*level_scenes(root, files))
