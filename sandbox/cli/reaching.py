"""`reach`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from sandbox.analysis.dismissals import standing
from sandbox.analysis.findings import Entry, of_finding
from sandbox.analysis.logic_remarks import UNKNOWN_AFTER, logic_remarks
from sandbox.analysis.reach.result import HONESTY, MarkerReach, ReachMap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import (
    Notices,
    counted,
    guard,
    make_folder,
    open_level,
    overrides,
    print_json,
    progress_bar,
    simulate,
)
from sandbox.cli.reach_comparison import ReportedMarker, losses_since, read_reported_markers
from sandbox.cli.reach_report import Dismissed, as_json, named, print_report
from sandbox.cli.streams import say
from sandbox.engine.project import Project
from sandbox.engine.verifying import Verifier, controls_of
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.formats.loading import find_level
from sandbox.formats.native.script import save_script
from sandbox.geometry.vec import Vec, show, size_of
from sandbox.level.model import Level
from sandbox.level.script import Script

_WORTH_SHARING = 20  # bodies, or pieces of meshes; fewer are done before other processes have started


def run_reach(args: Namespace) -> int:
    if args.output and args.output.suffix.lower() != ".json":
        raise InputError(f"{args.output}: reach writes .json")
    if args.to and (args.strict or args.min_window > 0 or args.against):
        raise InputError("--to checks no marker, so it cannot be used with --strict, --min-window or --against")
    earlier = read_reported_markers(args.against) if args.against else None
    level = open_level(args)
    project = Project.of(find_level(args.level), args.godot) if args.command == "verify" else None
    if project:
        controls_of(level)
    sim = simulate(args, level)
    remarks = standing(level, [of_finding(remark, "remark") for remark in logic_remarks(sim)])
    for remark in remarks:
        say(f"warning: {level.path}: {remark.title}: {remark.reason}", to_stderr=True)
    reach, (wide, _, deep) = Reach(sim, args.seed), size_of(sim.world.bounds())
    large = sum(map(len, sim.world.pieces.values())) > _WORTH_SHARING or wide * deep > 4000
    with Workers(sim, args.jobs or (cores() if large else 1)) as workers:
        try:
            with progress_bar("reach") as progress:
                if args.to:
                    route = reach.route(workers, args.to, effort=args.effort, on_progress=progress)
                else:
                    found = reach.solve(workers, progress, args.effort)
        except InputError as error:
            raise InputError(f"{level.path}: {error}") from None
        if project:
            with progress_bar("verify") as progress:
                found = Verifier(reach, found, project, Notices()).run(args.jobs or cores(), progress)
    if args.to:
        return _route(args, level, route)
    if args.scripts:
        _write_scripts(args, level, found)
    return _report(args, level, found, earlier, _unchecked(args, level, earlier, remarks))


def _report(
    args: Namespace, level: Level, found: ReachMap, earlier: list[ReportedMarker] | None, unchecked: list[str]
) -> int:
    """Print and write the results of a search, and return the exit status."""
    axes = axes_for(args.axes, level)
    dismissed = Dismissed(level, found)
    complaints = _complaints(args, found, dismissed)
    losses = None if earlier is None else losses_since(earlier, found, axes)
    if args.json or args.output:
        report = as_json(level, found, args.margins, axes)
        report["unchecked"] = unchecked
        if losses is not None:
            report["lost"] = losses.as_json(axes)
        if args.output:
            write_file(args.output, dumps(report))
        if args.json:
            print_json(report)
    if not args.json:
        if losses is not None:
            say(f"Lost since {args.against}: {counted(len(losses), 'marker')}.")
            say(*(f"  {named(result.marker)}" for result in losses.unreached), *losses.gone_lines())
        print_report(level, found, args.margins)
        say(*complaints, *unchecked)
    if complaints or unchecked or (losses is not None and losses.gone):
        return 1
    if losses is None:
        failures = [result for result in found.markers if not result.reachable]
    else:
        failures = list(losses.unreached)
    if args.command == "verify":
        failures += [result for result in found.markers if not (result.verdict and result.verdict.verified)]
    for result in failures:
        if {"unreached", "unverified"}.isdisjoint(dismissed.kinds(result)):
            return 1
    return 0


def _unchecked(
    args: Namespace, level: Level, earlier: list[ReportedMarker] | None, remarks: list[Entry]
) -> list[str]:
    """Return a sentence for each check that was asked for and could not be made. Any of them fails the command."""
    sentences = []
    asks_about_markers = args.strict or args.min_window > 0 or args.against or args.command == "verify"
    if asks_about_markers and not level.markers:
        sentences.append("The check fails, since there is no marker to check.")
    elif earlier is not None and not earlier:
        sentences.append(f"The check fails, since {args.against} has no marker to compare with.")
    for remark in remarks:
        if remark.title == UNKNOWN_AFTER:
            sentences.append(f"A skip could not be looked for: {remark.reason}")
    return sentences


def _complaints(args: Namespace, found: ReachMap, dismissed: Dismissed) -> list[str]:
    """What --min-window and --strict find fault with."""
    reached, lines = [each for each in found.markers if each.reachable], []
    timed = [each.window for each in reached if "hard route" not in dismissed.kinds(each)]
    if tight := sum(window is not None and window < args.min_window - 1e-9 for window in timed):
        lines.append(f"--min-window: the window is under {args.min_window:g} s for {counted(tight, 'marker')}.")
    if args.strict and (fatal := sum(not e.survives and "deadly route" not in dismissed.kinds(e) for e in reached)):
        lines.append(f"--strict: the player does not survive {counted(fatal, 'marker')}.")
    if args.strict and (traps := sum(not dismissed.kinds(each) for each in found.traps)):
        lines.append(f"--strict: the level has {counted(traps, 'trap')}.")
    if args.strict and (skips := sum(len(dismissed.skips_left(each)) for each in reached)):
        lines.append(f"--strict: the level has {counted(skips, 'skip')}.")
    return lines


def _write_scripts(args: Namespace, level: Level, found: ReachMap) -> None:
    make_folder(args.scripts)
    scripts = {
        f"{'marker' if each.reachable else 'miss'}-{n}": each.script for n, each in enumerate(found.markers, 1)
    }
    for n, each in enumerate(found.markers, 1):
        scripts |= {f"skip-{n}-{k}": script for k, script in enumerate(each.skip_scripts.values(), 1)}
    for name, script in (scripts | {f"trap-{n}": each.script for n, each in enumerate(found.traps, 1)}).items():
        guard(args, args.scripts / f"{name}.json", level)
        save_script(script, args.scripts / f"{name}.json")
    for number, result in enumerate(found.markers, 1):
        if result.verdict and result.verdict.path:
            write_game_path(args, level, result.verdict.path, args.scripts / f"game-{number}.csv")


def write_game_path(args: Namespace, level: Level, positions: Sequence[Vec], output: Path) -> None:
    """Write where the real game's player was at each tick, as a trace that `--trace` can draw."""
    lines = ["time,x,y,z\n"]
    for tick, (x, y, z) in enumerate(positions):
        lines.append(f"{tick * level.settings.dt:.5f},{x:.4f},{y:.4f},{z:.4f}\n")
    guard(args, output, level)
    write_file(output, "".join(lines))


def _route(args: Namespace, level: Level, route: MarkerReach) -> int:
    script, end = route.script, route.nearest or route.marker.position
    if not (args.character or args.moves or args.game):
        script = Script(script.inputs, player=overrides(args), rule=args.rule)
    if route.reachable and args.output:
        save_script(script, args.output)
    if args.json:
        report = {"format": FORMAT, "found": route.reachable, "end": end, "miss": route.miss, "ticks": script.ticks}
        print_json(report | {"character": character_json(level)})
    elif route.reachable:
        say(f"a route of {script.ticks:,} ticks ends at {show(end)}, {route.miss:.2f} m from the point")
        say(f"wrote {args.output}" if args.output else "add -o FILE to write its script")
    else:
        say(f"no route found to {show(args.to)}: the nearest miss is {show(end)}, {route.miss:.2f} m away")
        say(HONESTY)
    if not args.json:
        say(character_line(level))
    return 0 if route.reachable else 1
