"""The `verify` command, which plays the routes of a search in the real Godot game."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sandbox.analysis.reach.result import ReachMap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import cores
from sandbox.cli.common import Notices, open_level, progress_bar, simulate
from sandbox.cli.outputs import guard
from sandbox.cli.reach_comparison import read_reported_markers
from sandbox.cli.reach_json import report_json
from sandbox.cli.reach_outcome import ReachOutcome, judge_search
from sandbox.cli.reach_report import named, print_report
from sandbox.cli.reaching import check_report_name, publish_json, search_level, warn_of_logic, write_scripts
from sandbox.cli.streams import counted, say
from sandbox.engine.project import Project
from sandbox.engine.verifying import Verifier, controls_of
from sandbox.formats.files import write_file
from sandbox.formats.loading import find_level
from sandbox.geometry.vec import Vec
from sandbox.level.model import Level


def run_verify(args: Namespace) -> int:
    """Search a level, play its routes in the game, and return 1 if the search fails or a marker is not verified."""
    check_report_name(args.output)
    earlier = read_reported_markers(args.against) if args.against else None
    level = open_level(args)
    project = Project.of(find_level(args.level), args.godot)
    controls_of(level)  # This raises before the long search if the game's controls are not known.
    sim = simulate(args, level)
    remarks = warn_of_logic(level, sim)
    reach = Reach(sim, args.seed)
    reach_map = search_level(args, level, reach)
    with progress_bar("verify") as progress:
        verifier = Verifier(reach, reach_map, project, Notices())
        reach_map = verifier.run(args.jobs or cores(), progress)
    if args.scripts:
        write_scripts(args, level, reach_map)
        _write_game_paths(args, level, reach_map)
    outcome = judge_search(args, level, reach_map, earlier, remarks, needs_markers=True)
    if args.json or args.output:
        publish_json(args, _json_with_verdicts(outcome, args.margins))
    if not args.json:
        print_report(args, outcome)
        _print_verdicts(reach_map)
        say(*outcome.complaints, *outcome.unchecked)
    return 1 if outcome.fails() or _has_unverified_marker(outcome) else 0


def write_game_path(args: Namespace, level: Level, positions: Sequence[Vec], output: Path) -> None:
    """Write where the real game's player was at each tick, as a trace that `--trace` can draw."""
    lines = ["time,x,y,z\n"]
    for tick, (x, y, z) in enumerate(positions):
        lines.append(f"{tick * level.settings.dt:.5f},{x:.4f},{y:.4f},{z:.4f}\n")
    guard(args, output, level)
    write_file(output, "".join(lines))


def _write_game_paths(args: Namespace, level: Level, reach_map: ReachMap) -> None:
    for number, result in enumerate(reach_map.markers, 1):
        if result.verdict and result.verdict.path:
            write_game_path(args, level, result.verdict.path, args.scripts / f"game-{number}.csv")


def _json_with_verdicts(outcome: ReachOutcome, margins: bool) -> dict[str, Any]:
    """Return the report of the search, with what the game made of each route."""
    report = report_json(outcome, margins)
    for row, result in zip(report["markers"], outcome.reach_map.markers):
        if not result.verdict:
            continue
        row["verified"] = result.verdict.verified
        if not result.verdict.verified:
            row["failure"] = result.verdict.failure
    return report


def _print_verdicts(reach_map: ReachMap) -> None:
    verdicts = [(result.marker, result.verdict) for result in reach_map.markers if result.verdict]
    if not verdicts:
        return
    verified = sum(verdict.verified for _, verdict in verdicts)
    say("", f"{verified:,} of {counted(len(verdicts), 'marker')} verified in the game.")
    for marker, verdict in verdicts:
        if not verdict.verified:
            say(f"  {named(marker)}: NOT VERIFIED; {verdict.failure}")


def _has_unverified_marker(outcome: ReachOutcome) -> bool:
    """Return whether any marker was not touched in the game, other than those that the level has dismissed."""
    for result in outcome.reach_map.markers:
        if result.verdict and result.verdict.verified:
            continue
        kinds = outcome.dismissed.kinds(result)
        if "unreached" not in kinds and "unverified" not in kinds:
            return True
    return False
