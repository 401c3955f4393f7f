"""The `reach` command, which searches for routes to every marker or to one point."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sandbox.analysis.dismissals import standing
from sandbox.analysis.findings import Entry, entry_of_finding
from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.analysis.off_mesh_links import off_mesh_links
from sandbox.analysis.reach.result import HONESTY, ReachMap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import open_level, overrides, progress_bar, say_above_bars, simulate
from sandbox.cli.level_folder import is_folder, levels_in_folder
from sandbox.cli.level_summary import Checked
from sandbox.cli.outputs import guard, make_folder, publish_json
from sandbox.cli.reach_comparison import EarlierReport, read_report
from sandbox.cli.reach_json import report_json
from sandbox.cli.reach_outcome import ReachOutcome, judge_search
from sandbox.cli.reach_report import print_report
from sandbox.cli.sharing import reporting_errors, share_one_level
from sandbox.cli.stopping import Stopper
from sandbox.cli.streams import counted, print_json, say
from sandbox.cli.whole_game import check_folder
from sandbox.collector import skip_collection_at_exit
from sandbox.edges.index import Progress
from sandbox.errors import InputError
from sandbox.formats.export.navigation_links import save_navigation_links
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.script import save_script
from sandbox.geometry.vec import show, size_of
from sandbox.level.marker import Marker
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.sim.simulation import Simulation

# A level with no more than both of these is searched before other processes have started.
_FEW_PIECES = 20  # bodies, or pieces of meshes
_SMALL_AREA = 4000  # square metres
_QUIET_SECONDS = 3.0  # A search that is shorter prints only its report.
_MOST_NAMED = 3  # markers in one line


def run_reach(args: Namespace) -> int:
    """Search a level or a folder of them, print and write the report, and return 1 if the check fails."""
    writes_links = bool(args.output) and args.output.suffix.lower() == ".tscn"
    if not writes_links:
        check_report_name(args.output)
    if args.to and _checks_markers(args):
        raise InputError("--to checks no marker, so it cannot be used with --strict, --min-window or --against")
    if args.to and args.seconds:
        raise InputError("--to finds one route or none, so it cannot be cut short by --seconds")
    if args.to and (args.html or args.junit or writes_links):
        raise InputError("--to finds one route, so it writes no page, JUnit file or links")
    if is_folder(args):
        if args.to or writes_links:
            raise InputError(f"{args.level}: --to and -o FILE.tscn need one level, and this is a folder")
        with reporting_errors(args):
            folder = levels_in_folder(args)
        return check_folder(args, folder, dict.fromkeys(folder.paths, check_level), HONESTY)
    if args.to:
        level = open_level(args)
        sim = simulate(args, level)
        warn_of_logic(level, sim)
        return _find_route(args, level, Reach(sim, args.seed))
    began = time.monotonic()
    with reporting_errors(args):
        checked = check_level(args, read_report(args.against) if args.against else None, None)
    outcome = checked.outcome
    if not args.json:
        print_report(args, outcome)
        say(*outcome.complaints, *outcome.unchecked)
    try:
        if writes_links:
            _write_links(args, outcome)
            args.output = None
        publish_json(args, checked.report)
    finally:
        share_one_level(args, checked, time.monotonic() - began)
    if checked.was_interrupted:
        raise KeyboardInterrupt
    return 1 if checked.fails else 0


def check_level(args: Namespace, earlier: EarlierReport | None, on_progress: Progress | None) -> Checked:
    """Search the level that the arguments name, and judge it. With no `on_progress`, there is a progress bar."""
    level = open_level(args)
    sim = simulate(args, level)
    remarks = warn_of_logic(level, sim)
    reach_map, was_interrupted = _search_until_stopped(args, level, Reach(sim, args.seed), on_progress)
    if args.scripts:
        write_scripts(args, level, reach_map)
    outcome = judge_search(args, level, reach_map, earlier, remarks, needs_markers=_checks_markers(args))
    report = report_json(outcome, args.margins) if args.json or args.output else {}
    return Checked(outcome, outcome.fails(), report, sim, remarks, was_interrupted=was_interrupted)


def _checks_markers(args: Namespace) -> bool:
    return bool(args.strict or args.min_window > 0 or args.against)


def check_report_name(output: Path | None) -> None:
    """Refuse an output that is not a .json file."""
    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output}: a report is written as .json")


def _write_links(args: Namespace, outcome: ReachOutcome) -> None:
    """Write the proved jumps and drops as a Godot scene."""
    if outcome.reach_map.is_partial:
        raise InputError(f"{args.output}: the search was stopped, so the file was not given a part of the links")
    links = off_mesh_links(outcome.reach_map, outcome.level.settings.radius)
    if copy := save_navigation_links(links, outcome.axes, args.output):
        say(f"warning: {args.output} had been changed, so it is kept as {copy}", to_stderr=True)
    say(f"Wrote {args.output}, with {counted(len(links), 'navigation link')}.", to_stderr=args.json)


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


def _search_until_stopped(
    args: Namespace, level: Level, reach: Reach, on_progress: Progress | None
) -> tuple[ReachMap, bool]:
    """Search until Ctrl+C or --seconds at the latest. Return the result, and whether Ctrl+C was pressed."""
    with _searching(args, level, reach.sim) as (workers, progress):
        stopper = Stopper(on_progress or progress, args.seconds)
        with stopper.taking_ctrl_c():
            reach_map = reach.solve(workers, stopper, args.effort, _FoundMarkers(len(level.markers)).show)
    return reach_map, stopper.was_interrupted


class _FoundMarkers:
    """Says on stderr which markers a search has found ways to, once it has taken long enough to be waited for."""

    def __init__(self, marker_count: int) -> None:
        self._marker_count = marker_count
        self._found_count = 0
        self._began = time.monotonic()

    def show(self, markers: list[Marker]) -> None:
        """Print a line about some markers that have just been found."""
        self._found_count += len(markers)
        if time.monotonic() - self._began < _QUIET_SECONDS:
            return
        names = ", ".join(marker.name for marker in markers[:_MOST_NAMED])
        if len(markers) > _MOST_NAMED:
            names += f" and {len(markers) - _MOST_NAMED:,} more"
        say_above_bars(f"Found a way to {names} ({self._found_count:,} of {self._marker_count:,}).")


@contextmanager
def _searching(args: Namespace, level: Level, sim: Simulation) -> Iterator[tuple[Workers, Progress]]:
    """Yield the workers and the progress bar of a search, and add the level's file to any error in it."""
    skip_collection_at_exit()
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


def write_scripts(args: Namespace, level: Level, reach_map: ReachMap) -> None:
    """Write the script of each route, miss, skip, missable and trap in the folder of --scripts."""
    scripts: dict[str, Script] = {}
    for number, result in enumerate(reach_map.markers, 1):
        prefix = "marker" if result.reachable else "miss"
        scripts[f"{prefix}-{number}"] = result.script
        for skip_number, script in enumerate(result.skip_scripts.values(), 1):
            scripts[f"skip-{number}-{skip_number}"] = script
        if result.missable_script:
            scripts[f"missable-{number}"] = result.missable_script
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
