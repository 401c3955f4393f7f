"""The files of --html and --junit, for one level or for many."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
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


def write_shared_files(
    args: Namespace, title: str, summaries: Sequence[LevelSummary], notes: Sequence[str] = ()
) -> None:
    """Write the page and the JUnit file. If one cannot be written, the other still is."""
    try:
        if args.junit:
            write_file(args.junit, junit_text(args.command, summaries))
    finally:
        if args.html:
            write_file(args.html, page_text(args, title, summaries, notes))


@contextmanager
def reporting_errors(args: Namespace) -> Iterator[None]:
    """Write any InputError into the page and the JUnit file, lest those of an earlier run pass for this one's."""
    guard_shared_files(args)
    try:
        yield
    except InputError as error:
        name = _name_of_level(args)
        write_shared_files(args, name, [LevelSummary.of_error(name, str(error))])
        raise


def share_one_level(args: Namespace, checked: Checked, seconds: float) -> None:
    """Write the page and the JUnit file for the one level of a command."""
    if args.html or args.junit:
        name = _name_of_level(args)
        write_shared_files(args, name, [summary_of(args, name, checked, seconds, 1)])


def _name_of_level(args: Namespace) -> str:
    path = Path(os.path.abspath(args.level))
    return scene_name(path).removeprefix("res://") or path.name
