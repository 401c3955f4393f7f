"""The `reach` command, which searches for routes to every marker or to one point."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sandbox.analysis.dismissals import standing
from sandbox.analysis.findings import Entry, entry_of_finding
from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.analysis.reach.result import HONESTY, ReachMap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import open_level, overrides, progress_bar, simulate
from sandbox.cli.outputs import guard, make_folder
from sandbox.cli.reach_comparison import read_reported_markers
from sandbox.cli.reach_json import report_json
from sandbox.cli.reach_outcome import judge_search
from sandbox.cli.reach_report import print_report
from sandbox.cli.streams import print_json, say
from sandbox.edges.index import Progress
from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.formats.native.script import save_script
from sandbox.geometry.vec import show, size_of
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.sim.simulation import Simulation

# A level with no more than both of these is searched before other processes have started.
_FEW_PIECES = 20  # bodies, or pieces of meshes
_SMALL_AREA = 4000  # square metres


def run_reach(args: Namespace) -> int:
    """Search a level, print and write the report, and return 1 if the level fails the check."""
    check_report_name(args.output)
    checks_markers = bool(args.strict or args.min_window > 0 or args.against)
    if args.to and checks_markers:
        raise InputError("--to checks no marker, so it cannot be used with --strict, --min-window or --against")
    earlier = read_reported_markers(args.against) if args.against else None
    level = open_level(args)
    sim = simulate(args, level)
    remarks = warn_of_logic(level, sim)
    reach = Reach(sim, args.seed)
    if args.to:
        return _find_route(args, level, reach)
    reach_map = search_level(args, level, reach)
    if args.scripts:
        write_scripts(args, level, reach_map)
    outcome = judge_search(args, level, reach_map, earlier, remarks, needs_markers=checks_markers)
    if args.json or args.output:
        publish_json(args, report_json(outcome, args.margins))
    if not args.json:
        print_report(args, outcome)
        say(*outcome.complaints, *outcome.unchecked)
    return 1 if outcome.fails() else 0


def check_report_name(output: Path | None) -> None:
    """Refuse an output that is not a .json file."""
    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output}: reach writes .json")


def warn_of_logic(level: Level, sim: Simulation) -> list[Entry]:
    """Print the remarks on a level's logic that it has not dismissed, and return them."""
    entries = [entry_of_finding(remark, "remark") for remark in logic_remarks(sim)]
    remarks = standing(level, entries)
    for remark in remarks:
        say(f"warning: {level.path}: {remark.title}: {remark.reason}", to_stderr=True)
    return remarks


def search_level(args: Namespace, level: Level, reach: Reach) -> ReachMap:
    """Search for everywhere that the player can get, with a progress bar."""
    with _searching(args, level, reach.sim) as (workers, progress):
        return reach.solve(workers, progress, args.effort)


@contextmanager
def _searching(args: Namespace, level: Level, sim: Simulation) -> Iterator[tuple[Workers, Progress]]:
    """Yield the workers and the progress bar of a search, and add the level's file to any error in it."""
    with Workers(sim, args.jobs or _default_jobs(sim)) as workers, progress_bar("reach") as progress:
        try:
            yield workers, progress
        except InputError as error:
            raise InputError(f"{level.path}: {error}") from None


def _default_jobs(sim: Simulation) -> int:
    width, _, depth = size_of(sim.world.bounds())
    piece_count = sum(len(pieces) for pieces in sim.world.pieces.values())
    if piece_count > _FEW_PIECES or width * depth > _SMALL_AREA:
        return cores()
    return 1


def publish_json(args: Namespace, report: dict[str, Any]) -> None:
    """Write a report to the file of -o, and print it for --json."""
    if args.output:
        write_file(args.output, dumps(report))
    if args.json:
        print_json(report)


def write_scripts(args: Namespace, level: Level, reach_map: ReachMap) -> None:
    """Write the script of each route, miss, skip and trap in the folder of --scripts."""
    scripts: dict[str, Script] = {}
    for number, result in enumerate(reach_map.markers, 1):
        prefix = "marker" if result.reachable else "miss"
        scripts[f"{prefix}-{number}"] = result.script
        for skip_number, script in enumerate(result.skip_scripts.values(), 1):
            scripts[f"skip-{number}-{skip_number}"] = script
    for number, trap in enumerate(reach_map.traps, 1):
        scripts[f"trap-{number}"] = trap.script
    make_folder(args.scripts)
    for name, script in scripts.items():
        path = args.scripts / f"{name}.json"
        guard(args, path, level)
        save_script(script, path)


def _find_route(args: Namespace, level: Level, reach: Reach) -> int:
    """Search for a route to the point of --to, report it, and return 1 if none is found."""
    with _searching(args, level, reach.sim) as (workers, progress):
        route = reach.route(workers, args.to, effort=args.effort, on_progress=progress)
    script = route.script
    if not (args.character or args.moves or args.game):
        # The character is the level's own, so the script need only carry what the command line set.
        script = Script(script.inputs, player=overrides(args), rule=args.rule)
    if route.reachable and args.output:
        save_script(script, args.output)
    end = route.nearest or route.marker.position
    if args.json:
        report = {"format": FORMAT, "found": route.reachable, "end": end, "miss": route.miss, "ticks": script.ticks}
        print_json(report | {"character": character_json(level)})
    elif route.reachable:
        say(f"a route of {script.ticks:,} ticks ends at {show(end)}, {route.miss:.2f} m from the point")
        say(f"wrote {args.output}" if args.output else "add -o FILE to write its script")
        say(character_line(level))
    else:
        say(f"no route found to {show(args.to)}: the nearest miss is {show(end)}, {route.miss:.2f} m away")
        say(HONESTY, character_line(level))
    return 0 if route.reachable else 1
