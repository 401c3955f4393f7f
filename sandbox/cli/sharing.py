"""The files of --html and --junit, for one level or for many."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sandbox.cli.junit import junit_text
from sandbox.cli.level_summary import Checked, LevelSummary, summarise
from sandbox.cli.outputs import guard
from sandbox.cli.page import page_text
from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.native.game import scene_name


def guard_shared_files(args: Namespace) -> None:
    """Refuse, before any work is done, a page or a JUnit file that cannot be written."""
    for path, suffix in ((args.html, ".html"), (args.junit, ".xml")):
        if path and path.suffix.lower() != suffix:
            raise InputError(f"{path}: this file's name must end in {suffix}")
        guard(args, path)


def summary_of(args: Namespace, name: str, checked: Checked, seconds: float, level_count: int) -> LevelSummary:
    """Return a level's summary, with its part of the page if one is asked for."""
    summary, entries = summarise(args, name, checked, seconds)
    if args.html:
        from sandbox.cli.page_level import page_level  # Only this loads pygame.

        summary.page = page_level(args, checked, summary, entries, level_count)
    return summary


def write_shared_files(args: Namespace, title: str, summaries: Sequence[LevelSummary]) -> None:
    """Write the page and the JUnit file. If one cannot be written, the other still is."""
    try:
        if args.junit:
            write_file(args.junit, junit_text(args.command, summaries))
    finally:
        if args.html:
            write_file(args.html, page_text(args.command, title, summaries))


@contextmanager
def sharing_one_level(args: Namespace) -> Iterator[Callable[[Checked], None]]:
    """Yield a function that writes the files for the command's level. If it cannot be checked, they say why."""
    guard_shared_files(args)
    path = Path(args.level)
    name = scene_name(path).removeprefix("res://") or path.name
    began = time.monotonic()
    is_checked = False

    def share(checked: Checked) -> None:
        nonlocal is_checked
        is_checked = True
        if args.html or args.junit:
            write_shared_files(args, name, [summary_of(args, name, checked, time.monotonic() - began, 1)])

    try:
        yield share
    except InputError as error:
        if not is_checked:  # Otherwise the files of an earlier run would pass for this one's.
            write_shared_files(args, name, [LevelSummary.of_error(name, str(error))])
        raise
