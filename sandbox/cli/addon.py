"""The `addon` command, which copies the ledge grabber into a Godot project."""

import sys
from argparse import Namespace
from pathlib import Path

from sandbox.cli.streams import say
from sandbox.engine.installing import addon_folder, changed_by_the_user, install
from sandbox.errors import InputError


def run_addon(args: Namespace) -> int:
    """Install the add-on, asking before any file that the user has changed is replaced."""
    folder = addon_folder(args.project)
    changed = [] if args.force else changed_by_the_user(folder)
    if changed and not (sys.stdin and sys.stdin.isatty()):
        names = ", ".join(path.name for path in changed)
        raise InputError(
            f"{folder}: you have changed {names}, so nothing was copied;"
            " --force replaces your version, and keeps a copy of it"
        )
    kept = [path for path in changed if not _agrees_to_replace(path)]
    copies = install(folder, kept)
    say(
        f"Copied the add-on to {folder}.",
        *(f"Kept your own {path.name}." for path in kept),
        *(f"Your version of {path.name} is kept as {copy}." for path, copy in copies.items()),
        "In Godot, enable Ledgelab under Project > Project Settings > Plugins.",
        "Then choose Project > Tools > Bake Ledges, and add a LedgeGrabber node to your player.",
    )
    return 0


def _agrees_to_replace(path: Path) -> bool:
    say(f"You have changed {path}. Replace it, and keep a copy? [y/N]", to_stderr=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
