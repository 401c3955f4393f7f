"""`edges`, `info` and `convert`."""

import os
from argparse import Namespace
from itertools import groupby
from pathlib import Path

from sandbox.cli.common import counted, open_level, print_json, progress_bar
from sandbox.cli.streams import say
from sandbox.edges.filtering import LedgeFilter
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import KINDS
from sandbox.formats.axes import axes_for
from sandbox.formats.export.ledges import Export, check_export_name, chosen, edge_report, export_ledges, full_report
from sandbox.formats.files import back_up, fingerprint, is_read_only, same_file
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.level import save_level
from sandbox.geometry.vec import show
from sandbox.level.model import Level
from sandbox.physics.body import at_start
from sandbox.physics.world import World
from sandbox.records import field_values


def edges(args: Namespace) -> int:
    if args.output:
        check_export_name(args.output)
    level = open_level(args)
    with progress_bar("ledges", delay=1.0) as progress:
        index = EdgeIndex(World(at_start(level.bodies)), level.settings, args.rule or "solid", progress)
    axes, ledge_filter = (
        axes_for(args.axes, level),
        LedgeFilter(tuple(args.kind or KINDS), args.min_length, args.simplify),
    )
    if args.output:
        outcome = export_ledges(level, index, axes, args.output, Export(ledge_filter, args.chains))
        if outcome.kept:
            say(outcome.kept_message(), to_stderr=args.json)
        if outcome.copy:
            say(f"warning: {outcome.copy_message()}", to_stderr=True)
    ledges, linked = chosen(level, index, ledge_filter)
    if args.json:
        print_json(
            full_report(level, index, axes, ledge_filter) if args.chains else edge_report(index, ledges, axes)
        )
        return 0
    initial = counted(index.initial_count, "initial edge")
    say(f"{level.name}: {counted(len(level.bodies), 'body', 'bodies')}, {initial}")
    length, chains = sum(ledge.length for ledge in ledges), counted(len(linked), "chain")
    say(f"{index.rule} rule: {counted(len(ledges), 'ledge')}, {length:,.2f} m, in {chains}")
    for kind in KINDS:
        lengths = [ledge.length for ledge in ledges if ledge.kind == kind]
        say(f"  {kind} {len(lengths):7,} {sum(lengths):11,.2f} m")
    if args.output:
        say(f"wrote {args.output}")
    return 0


def convert(args: Namespace) -> int:
    level = open_level(args)
    if _would_lose_file(level, args.output):
        say(f"kept the old {args.output} as {back_up(args.output)}")
    save_level(level, args.output)
    say(f"wrote {args.output}: {counted(len(level.bodies), 'body', 'bodies')}")
    return 0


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


def info(args: Namespace) -> int:
    level = open_level(args)
    movers, hazards = (sum(1 for body in level.bodies if getattr(body, name)) for name in ("motion", "hazard"))
    counts = {"bodies": len(level.bodies), "movers": movers, "hazards": hazards, "volumes": len(level.volumes)}
    counts |= {"markers": len(level.markers), "scenery": len(level.scenery)}
    if args.json:
        rows = [
            {"kind": e.kind, "value": e.value, "count": e.nodes, "role": e.role, "why": e.why}
            for e in level.origin.summary
        ]
        report: dict[str, object] = {
            "format": FORMAT,
            "name": level.name,
            "game": level.origin.game.path and str(level.origin.game.path),
            **counts,
        }
        report |= {"spawn": level.spawn and field_values(level.spawn), "things": rows}
        print_json(report | {"assumed_open": level.assumptions, "warnings": level.warnings})
        return 0
    say(f"{level.name}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    say(f"The game file is {level.origin.game.path}." if level.origin.game.path else "There is no game file.")
    say(f"The spawn is at {show(level.spawn.position)}." if level.spawn else "There is no spawn.")
    width = min(40, max((len(row.value) for row in level.origin.summary), default=0))
    for kind, listed in groupby(level.origin.summary, lambda row: row.kind):
        say("", f"By {kind}:")
        for row in listed:
            say(f"  {row.value:{width}} {row.nodes:6,}  {row.role:8}  {row.why}")
    if level.assumptions:
        say("", "Assumed open:", *(f"  {door}" for door in level.assumptions))
    return 0
