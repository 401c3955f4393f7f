"""`reach`."""

from argparse import Namespace

from sandbox.analysis.findings import of_finding
from sandbox.analysis.logic_remarks import logic_remarks
from sandbox.analysis.reach.result import HONESTY, MarkerReach, ReachMap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers, cores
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
from sandbox.cli.reach_report import Dismissed, as_json, earlier_markers, lost_since, named, print_report
from sandbox.cli.streams import say
from sandbox.engine.project import Project
from sandbox.engine.verifying import Verifier, controls_of
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.formats.loading import find_level
from sandbox.formats.native.script import save_script
from sandbox.geometry.vec import show, size_of
from sandbox.level.model import Level
from sandbox.level.script import Script

_WORTH_SHARING = 20  # bodies, or pieces of meshes; fewer are done before other processes have started


def run_reach(args: Namespace) -> int:
    if args.output and args.output.suffix.lower() != ".json":
        raise InputError(f"{args.output}: reach writes .json")
    earlier = earlier_markers(args.against) if args.against else None
    level = open_level(args)
    project = Project.of(find_level(args.level), args.godot) if args.command == "verify" else None
    if project:
        controls_of(level)
    sim = simulate(args, level)
    for remark in (each for each in logic_remarks(sim) if not of_finding(each, "remark").is_dismissed(level)):
        say(f"warning: {level.path}: {remark.kind}: {remark.detail}", to_stderr=True)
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
        return _route(args, route)
    axes, dismissed = axes_for(args.axes, level), Dismissed(level, found)
    lost = [] if earlier is None else lost_since(earlier, found, axes)
    if args.scripts:
        _write_scripts(args, level, found)
    if args.json or args.output:
        report = as_json(level, found, args.margins, axes)
        report |= (
            {}
            if earlier is None
            else {
                "lost": [
                    {"name": e.name, "source": e.source, "position": axes.point(e.position)}
                    for e in (each.marker for each in lost)
                ]
            }
        )
        if args.output:
            write_file(args.output, dumps(report))
        if args.json:
            print_json(report)
    if not args.json:
        if earlier is not None:
            say(
                f"Lost since {args.against}: {counted(len(lost), 'marker')}.",
                *(f"  {named(each.marker)}" for each in lost),
            )
        print_report(level, found, args.margins)
        say(*_complaints(args, found, dismissed))
    unreached = lost if earlier is not None else [each for each in found.markers if not each.reachable]
    unverified = [each for each in found.markers if project and not (each.verdict and each.verdict.verified)]
    failed = any({"unreached", "unverified"}.isdisjoint(dismissed.kinds(each)) for each in unreached + unverified)
    return int(failed or bool(project and not found.markers) or bool(_complaints(args, found, dismissed)))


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
    for n, path in ((n, each.verdict.path) for n, each in enumerate(found.markers, 1) if each.verdict):
        rows = (f"{tick * level.settings.dt:.5f},{x:.4f},{y:.4f},{z:.4f}\n" for tick, (x, y, z) in enumerate(path))
        if path:
            write_file(args.scripts / f"game-{n}.csv", "time,x,y,z\n" + "".join(rows))


def _route(args: Namespace, route: MarkerReach) -> int:
    script, end = route.script, route.nearest or route.marker.position
    if not (args.character or args.moves or args.game):
        script = Script(script.inputs, player=overrides(args), rule=args.rule)
    if route.reachable and args.output:
        save_script(script, args.output)
    if args.json:
        print_json(
            {"format": FORMAT, "found": route.reachable, "end": end, "miss": route.miss, "ticks": script.ticks}
        )
    elif route.reachable:
        say(f"a route of {script.ticks:,} ticks ends at {show(end)}, {route.miss:.2f} m from the point")
        say(f"wrote {args.output}" if args.output else "add -o FILE to write its script")
    else:
        say(f"no route found to {show(args.to)}: the nearest miss is {show(end)}, {route.miss:.2f} m away")
        say(HONESTY)
    return 0 if route.reachable else 1
