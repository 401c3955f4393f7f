"""Opens the level that a command's options describe, and shows the command's progress."""

import math
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sandbox.analysis.dismissals import standing_warnings
from sandbox.cli.outputs import guard
from sandbox.cli.streams import say
from sandbox.edges.index import Progress
from sandbox.engine.reading import EngineReader
from sandbox.errors import InputError, did_you_mean, excerpt, printable
from sandbox.formats.loading import LevelLoader
from sandbox.formats.moves import load_moves
from sandbox.formats.native.clips import load_clips
from sandbox.level.model import Level
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.settings import SETTINGS
from sandbox.sim.simulation import Simulation

_SECONDS_BETWEEN_LOG_LINES = 5.0  # A log keeps every line and every redraw, so it gets few.
_BAR_STEPS = 1000
# What the values of --set mean, apart from numbers.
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
    """Return the bundled moves together with those of --moves. Each file is run only once."""
    if "loaded_moves" not in args:
        args.loaded_moves = load_moves(*args.moves) if args.moves else BUNDLED_MOVES
    moves: MoveSet = args.loaded_moves
    return moves


def overrides(args: Namespace) -> dict[str, Any]:
    """Return the values of --set, by the name of their setting."""
    known = {**SETTINGS, **moves_for(args).settings}
    values: dict[str, Any] = {}
    for pair in args.set:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--set {pair}: expected NAME=VALUE")
        if name not in known:
            raise InputError(f"--set: unknown setting {excerpt(name)}; {did_you_mean(name, known)}")
        values[name] = _parse_value(text, is_switch=isinstance(known[name].default, bool))
    return values


def _parse_value(text: str, is_switch: bool) -> object:
    """Return what a value of --set means. Unknown words stay text, for the setting itself to accept or refuse."""
    if is_switch and text in ("0", "1"):
        return text == "1"
    try:
        return float(text)
    except ValueError:
        return _WORDS.get(text.lower(), text)


def loader(args: Namespace) -> LevelLoader:
    """Return a loader that reads levels as the options ask."""
    clips = load_clips(args.clips) if args.clips else {}
    basic = LevelLoader(settings=overrides(args), clips=clips, character=args.character, moves=moves_for(args))
    if args.command == "replay" and not args.live:  # A recording holds its level, so nothing is imported.
        return basic
    return replace(
        basic,
        game=args.game,
        engine=EngineReader(args.godot, Notices()) if args.engine else None,
        scale=args.scale,
        up=args.up,
        skip_class=tuple(args.skip_class),
        skip_texture=tuple(args.skip_texture),
    )


def open_level(args: Namespace) -> Level:
    """Read the command's level, print its warnings, and make sure that the output will replace none of it."""
    with elapsed_time(f"reading {args.level}"):
        level = loader(args).open(args.level)
    for warning in standing_warnings(level):
        say(f"warning: {warning}", to_stderr=True)
    protected = level
    if args.command == "convert" and not level.imported:  # It may write in place, since it keeps a copy.
        protected = level.with_origin(path=None)
    guard(args, getattr(args, "output", None), protected)
    return level


def simulate(args: Namespace, level: Level) -> Simulation:
    """Build the simulation of a level, with a progress bar while its ledges are found."""
    with progress_bar("ledges", delay=1.0) as progress:
        return Simulation(level, args.rule or "solid", progress)


class Notices:
    """Says on stderr how a long piece of work is going, but not more often than a log can bear."""

    def __init__(self) -> None:
        self._last_time = -math.inf
        self._last_words = ""

    def __call__(self, words: str) -> None:
        now = time.monotonic()
        if words != self._last_words and now > self._last_time + _SECONDS_BETWEEN_LOG_LINES:
            self._last_time = now
            self._last_words = words
            say(words, to_stderr=True)


@contextmanager
def progress_bar(label: str, delay: float = 0.3) -> Iterator[Progress]:
    """Yield a callback that draws a bar on stderr, once the work has taken `delay` seconds."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    interval = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    bar = tqdm(total=_BAR_STEPS, desc=label, delay=delay, leave=False, bar_format=layout, mininterval=interval)

    def advance_to(share: float) -> None:
        steps_done = round(_BAR_STEPS * share)
        bar.update(max(0, steps_done - bar.n))

    with bar:
        yield advance_to


def say_above_bars(line: str) -> None:
    """Print a line on stderr, without breaking a progress bar."""
    from tqdm import tqdm

    tqdm.write(printable(line), file=sys.stderr)


@contextmanager
def elapsed_time(label: str) -> Iterator[None]:
    """Count the seconds on stderr, after the first, during work whose length is not known."""
    from tqdm import tqdm

    done = threading.Event()
    interval = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES

    def count() -> None:
        if done.wait(1.0):
            return
        with tqdm(desc=printable(label), leave=False, bar_format="{desc} {elapsed}") as bar:
            while not done.wait(interval):
                bar.refresh()

    counter = threading.Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
