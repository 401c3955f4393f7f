"""What the commands share: opening the level, progress, and guarding the files that were read."""

import json
import math
import os
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.analysis.dismissals import standing_warnings
from sandbox.cli.streams import say
from sandbox.edges.index import Progress
from sandbox.engine.reading import EngineReader
from sandbox.errors import InputError, did_you_mean, excerpt, printable
from sandbox.formats.export.baked_scene import is_ledge_scene
from sandbox.formats.export.replacing import OutputKind, back_up_other_work
from sandbox.formats.files import same_file
from sandbox.formats.loading import LevelLoader
from sandbox.formats.moves import load_moves
from sandbox.formats.native.clips import load_clips
from sandbox.formats.windows_files import refuse_reserved_name
from sandbox.level.model import Level
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.settings import SETTINGS
from sandbox.sim.simulation import Simulation

_FILE_ARGUMENTS = ("script", "recording", "clips", "trace", "against")
_OUTPUT_KINDS = {  # `convert` and `learn` are not here, since they look after what they replace.
    "edges": {OutputKind.LEDGES},
    "run": {OutputKind.TRACE, OutputKind.RECORDING},
    "replay": {OutputKind.TRACE, OutputKind.RECORDING},
    "shot": {OutputKind.PICTURE},
    "check": {OutputKind.SCRIPT},
    "reach": {OutputKind.REPORT},
    "verify": {OutputKind.REPORT},
}

_WORDS = {
    "true": True,
    "on": True,
    "yes": True,
    "false": False,
    "off": False,
    "no": False,
    "none": None,
    "null": None,
}


def moves_for(args: Namespace) -> MoveSet:
    """Those of --moves. Each file is run once."""
    if "loaded_moves" not in args:
        args.loaded_moves = load_moves(*args.moves) if args.moves else BUNDLED_MOVES
    moves: MoveSet = args.loaded_moves
    return moves


def overrides(args: Namespace) -> dict[str, Any]:
    """The values of --set."""
    values: dict[str, Any] = {}
    known = {**SETTINGS, **moves_for(args).settings}
    for pair in args.set:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--set {pair}: expected NAME=VALUE")
        if name not in known:
            raise InputError(f"--set: unknown setting {excerpt(name)}; {did_you_mean(name, known)}")
        try:
            values[name] = float(text)
        except ValueError:
            values[name] = _WORDS.get(text.lower(), text)
        if isinstance(known[name].default, bool) and text in ("0", "1"):
            values[name] = text == "1"
    return values


class Notices:
    """Says how a long piece of work is going, but not more often than a log can bear."""

    def __init__(self) -> None:
        self._last = (-math.inf, "")

    def __call__(self, words: str) -> None:
        if words != self._last[1] and time.monotonic() > self._last[0] + 5:
            self._last = time.monotonic(), words
            say(words, to_stderr=True)


def loader(args: Namespace) -> LevelLoader:
    clips = load_clips(args.clips) if args.clips else {}
    shared = LevelLoader(settings=overrides(args), clips=clips, character=args.character, moves=moves_for(args))
    if args.command == "replay":
        return shared
    return replace(
        shared,
        game=args.game,
        engine=EngineReader(args.godot, Notices()) if args.engine else None,
        scale=args.scale,
        up=args.up,
        skip_class=tuple(args.skip_class),
        skip_texture=tuple(args.skip_texture),
    )


def open_level(args: Namespace) -> Level:
    with elapsed_time(f"reading {args.level}"):
        level = loader(args).open(args.level)
    for warning in standing_warnings(level):
        say(f"warning: {warning}", to_stderr=True)
    in_place = args.command == "convert" and not level.imported  # `convert` keeps a copy of what it replaces
    guard(args, getattr(args, "output", None), level.with_origin(path=None) if in_place else level)
    return level


def guard(args: Namespace, output: Path | None, level: Level | None = None) -> None:
    """Refuse, before any work is done, an output that would replace an input or that has nowhere to go.

    A file in the way that is not an earlier output of the same kind is copied.
    """
    if output is None:
        return
    refuse_reserved_name(output)
    inputs = [getattr(args, name, None) for name in _FILE_ARGUMENTS] + args.moves
    if level:
        inputs.append(level.path)
        if not is_ledge_scene(output):  # A level may include its own baked ledges, which are baked again in place.
            inputs += level.origin.sources
    if any(path and same_file(output, path) for path in inputs):
        raise InputError(f"{output}: is also an input of this command, and is not overwritten")
    if not os.path.isdir(output.parent):
        raise InputError(f"{output}: cannot be written: the folder {output.parent} does not exist")
    replaceable = _replaceable_kinds(args, output)
    if not replaceable or getattr(args, "copied_output", None) == output:
        return
    if copy := back_up_other_work(output, replaceable):
        args.copied_output = output
        say(f"warning: {output} is not an earlier output of this command, so it is kept as {copy}", to_stderr=True)


def _replaceable_kinds(args: Namespace, output: Path) -> set[OutputKind]:
    """Return the kinds of file that an output replaces with no copy, or none if its writer keeps the copies."""
    if args.command not in _OUTPUT_KINDS or output.suffix.lower() == ".tscn":
        return set()
    if output != getattr(args, "output", None):  # It is in the folder of --scripts.
        return {OutputKind.SCRIPT, OutputKind.RECORDING, OutputKind.GAME_PATH}
    if getattr(args, "to", None):
        return {OutputKind.SCRIPT}
    return _OUTPUT_KINDS[args.command]


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None


def simulate(args: Namespace, level: Level) -> Simulation:
    with progress_bar("ledges", delay=1.0) as progress:
        return Simulation(level, args.rule or "solid", progress)


@contextmanager
def progress_bar(label: str, delay: float = 0.3) -> Iterator[Progress]:
    """A bar on stderr, which only shows once the work has taken `delay` seconds."""
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    interval = 0.1 if sys.stderr.isatty() else 5.0  # a log keeps every redraw
    with tqdm(total=1000, desc=label, delay=delay, leave=False, bar_format=shape, mininterval=interval) as bar:
        yield lambda share: bar.update(max(0, round(1000 * share) - bar.n))


@contextmanager
def elapsed_time(label: str) -> Iterator[None]:
    """For work whose length is not known: the seconds so far, on stderr, once it has taken one."""
    from tqdm import tqdm

    done, interval = threading.Event(), 0.2 if sys.stderr.isatty() else 5.0

    def count() -> None:
        if not done.wait(1.0):
            with tqdm(desc=printable(label), leave=False, bar_format="{desc} {elapsed}") as bar:
                while not done.wait(interval):
                    bar.refresh()

    (counter := threading.Thread(target=count, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        counter.join()


def print_json(value: object) -> None:
    print(json.dumps(value))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
