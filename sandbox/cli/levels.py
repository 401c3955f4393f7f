"""The commands that read a level without playing it: `edges`, `convert` and `info`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from sandbox.analysis.exporting import LEVEL_SUFFIXES, ExportReport, export_level
from sandbox.cli.common import open_level, progress_bar
from sandbox.cli.streams import counted, print_json, say
from sandbox.edges.filtering import LedgeFilter
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import KINDS, Ledge
from sandbox.errors import InputError
from sandbox.formats.axes import Axes, axes_for
from sandbox.formats.export.ledges import Export, check_export_name, chosen, edge_report, export_ledges, full_report
from sandbox.formats.files import back_up, fingerprint, is_read_only, same_file
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.level import save_level
from sandbox.geometry.vec import show
from sandbox.level.model import Level
from sandbox.physics.body import at_start
from sandbox.physics.world import World
from sandbox.records import field_values

_WIDEST_NAME = 40  # characters of the first column that `info` prints


def run_edges(args: Namespace) -> int:
    """Find a level's ledges, print them or a summary, and export them if asked."""
    if args.output:
        check_export_name(args.output)
    level = open_level(args)
    with progress_bar("ledges", delay=1.0) as progress:
        index = EdgeIndex(World(at_start(level.bodies)), level.settings, args.rule or "solid", progress)
    axes = axes_for(args.axes, level)
    ledge_filter = LedgeFilter(tuple(args.kind or KINDS), args.min_length, args.simplify)
    if args.output:
        _export(args, level, index, axes, ledge_filter)
    ledges, chains = chosen(level.owner_of, index, ledge_filter)
    if args.json and args.chains:
        print_json(full_report(level, index, axes, ledge_filter))
    elif args.json:
        print_json(edge_report(index, ledges, axes))
    else:
        _print_ledge_summary(level, index, ledges, len(chains))
        if args.output:
            say(f"wrote {args.output}")
    return 0


def _export(args: Namespace, level: Level, index: EdgeIndex, axes: Axes, ledge_filter: LedgeFilter) -> None:
    """Write the ledges to the output, and say what was kept of the file that was there."""
    outcome = export_ledges(level, index, axes, args.output, Export(ledge_filter, args.chains))
    if outcome.kept:
        say(outcome.kept_message(), to_stderr=args.json)
    if outcome.copy:
        say(f"warning: {outcome.copy_message()}", to_stderr=True)


def _print_ledge_summary(level: Level, index: EdgeIndex, ledges: Sequence[Ledge], chain_count: int) -> None:
    bodies = counted(len(level.bodies), "body", "bodies")
    say(f"{level.name}: {bodies}, {counted(index.initial_count, 'initial edge')}")
    length = sum(ledge.length for ledge in ledges)
    say(f"{index.rule} rule: {counted(len(ledges), 'ledge')}, {length:,.2f} m, in {counted(chain_count, 'chain')}")
    for kind in KINDS:
        lengths = [ledge.length for ledge in ledges if ledge.kind == kind]
        say(f"  {kind} {len(lengths):7,} {sum(lengths):11,.2f} m")


def run_convert(args: Namespace) -> int:
    """Write a level in the format of the output's name, keeping a copy of any different file that it replaces."""
    suffixes = (".json", *LEVEL_SUFFIXES)
    if args.output.suffix.lower() not in suffixes:
        raise InputError(f"{args.output}: levels are written as {', '.join(suffixes)}")
    level = open_level(args)
    if args.output.suffix.lower() in LEVEL_SUFFIXES:
        _print_export(export_level(level, args.output))
        return 0
    if _would_lose_file(level, args.output):
        say(f"kept the old {args.output} as {back_up(args.output)}")
    save_level(level, args.output)
    say(f"wrote {args.output}: {counted(len(level.bodies), 'body', 'bodies')}")
    return 0


def _print_export(report: ExportReport) -> None:
    for copy in report.copies:
        say(f"kept the file that was there as {copy}")
    say(f"wrote {', '.join(map(str, report.files))}")
    if report.losses:
        say("What it could not hold:", *(f"  {sentence}" for sentence in report.losses))
    if report.is_same:
        say(report.check)
    else:
        say(f"warning: {report.check}", to_stderr=True)


def _would_lose_file(level: Level, path: Path) -> bool:
    """Return whether saving a level here would replace its own file, or one that holds anything else."""
    if path.suffix.lower() != ".json" or not os.path.isfile(path) or is_read_only(path):
        return False
    if level.path and same_file(level.path, path):
        return True
    draft = path.with_name(f".{path.stem}.{os.getpid()}.json")  # What is saved depends on the folder's game file.
    try:
        save_level(level, draft)
        return fingerprint(draft) != fingerprint(path)
    finally:
        draft.unlink(missing_ok=True)


def run_info(args: Namespace) -> int:
    """Print what a level holds, and what each class, name and texture in it was taken to mean."""
    level = open_level(args)
    if args.json:
        print_json(_info_json(level))
    else:
        _print_info(level)
    return 0


def _count_parts(level: Level) -> dict[str, int]:
    return {
        "bodies": len(level.bodies),
        "movers": sum(1 for body in level.bodies if body.motion),
        "hazards": sum(1 for body in level.bodies if body.hazard),
        "volumes": len(level.volumes),
        "markers": len(level.markers),
        "scenery": len(level.scenery),
    }


def _info_json(level: Level) -> dict[str, Any]:
    game_file = level.origin.game.path
    things = [
        {"kind": row.kind, "value": row.value, "count": row.nodes, "role": row.role, "why": row.why}
        for row in level.origin.summary
    ]
    return {
        "format": FORMAT,
        "name": level.name,
        "game": str(game_file) if game_file else None,
        **_count_parts(level),
        "spawn": field_values(level.spawn) if level.spawn else None,
        "things": things,
        "assumed_open": level.assumptions,
        "warnings": level.warnings,
    }


def _print_info(level: Level) -> None:
    counts = ", ".join(f"{name} {count:,}" for name, count in _count_parts(level).items())
    game_file = level.origin.game.path
    say(f"{level.name}: {counts}")
    say(f"The game file is {game_file}." if game_file else "There is no game file.")
    say(f"The spawn is at {show(level.spawn.position)}." if level.spawn else "There is no spawn.")
    longest_name = max((len(row.value) for row in level.origin.summary), default=0)
    width = min(_WIDEST_NAME, longest_name)
    for kind, rows in groupby(level.origin.summary, lambda row: row.kind):
        say("", f"By {kind}:")
        for row in rows:
            say(f"  {row.value:{width}} {row.nodes:6,}  {row.role:8}  {row.why}")
    if level.assumptions:
        say("", "Assumed open:")
        for door in level.assumptions:
            say(f"  {door}")
