"""`reach`."""

from argparse import Namespace
from dataclasses import replace

from sandbox.analysis.reach.result import HONESTY, ReachMap
from sandbox.analysis.reach.routes import Route
from sandbox.analysis.reach.search import Reach
from sandbox.analysis.reach.trials import margin
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.common import (
    counted,
    guard,
    make_folder,
    open_level,
    overrides,
    print_json,
    progress_bar,
    simulate,
)
from sandbox.cli.reach_report import as_json, earlier_markers, lost_since, named, print_report
from sandbox.cli.streams import say
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.formats.native.script import save_script
from sandbox.geometry.vec import show, size_of
from sandbox.level.script import Script, runs_of

_WORTH_SHARING = 20  # bodies, or pieces of meshes; fewer are done before other processes have started


def run_reach(args: Namespace) -> int:
    if args.output and args.output.suffix.lower() != ".json":
        raise InputError(f"{args.output}: reach writes .json")
    earlier = earlier_markers(args.against) if args.against else None
    level = open_level(args)
    sim = simulate(args, replace(level, markers=()) if args.to else level)
    reach, (wide, _, deep) = Reach(sim), size_of(sim.world.bounds())
    large = sum(map(len, sim.world.pieces.values())) > _WORTH_SHARING or wide * deep > 4000
    with Workers(sim, args.jobs or (cores() if large else 1)) as workers, progress_bar("reach") as progress:
        try:
            found = reach.solve(workers, progress, args.effort)
        except InputError as error:
            raise InputError(f"{level.path}: {error}") from None
        flights = {n: link.flight for n, link in enumerate(found.links) if link.flight and args.margins}
        margins = dict(zip(flights, workers.map(margin, list(flights.values()))))
        if args.to:
            return _route(
                args, reach.route(workers, found, sim.character("pilot", sim.spawn), args.to, args.effort), reach
            )
    axes = axes_for(args.axes, level)
    lost = [] if earlier is None else lost_since(earlier, found, axes)
    if args.scripts:
        _write_scripts(args, reach, found)
    if args.json or args.output:
        report = as_json(reach, found, margins, axes)
        report |= (
            {}
            if earlier is None
            else {"lost": [{"name": e.name, "source": e.source, "position": axes.point(e.position)} for e in lost]}
        )
        if args.output:
            write_file(args.output, dumps(report))
        if args.json:
            print_json(report)
    if not args.json:
        if earlier is not None:
            say(
                f"Lost since {args.against}: {counted(len(lost), 'marker')}.",
                *(f"  {named(each)}" for each in lost),
            )
        print_report(reach, found, margins)
    return int(bool(lost) if earlier is not None else not all(reached for _, reached in found.markers))


def _write_scripts(args: Namespace, reach: Reach, found: ReachMap) -> None:
    make_folder(args.scripts)
    for number, verdict in enumerate(found.verdicts, 1):
        path = args.scripts / f"{'marker' if verdict.reached else 'miss'}-{number}.json"
        guard(args, path, reach.sim.setup)
        save_script(reach.sim.script(verdict.controls), path)


def _route(args: Namespace, route: Route, reach: Reach) -> int:
    script = Script(runs_of(route.controls), player=overrides(args), rule=args.rule)
    script = reach.sim.script(route.controls) if args.character or args.moves or args.game else script
    if route.arrives and args.output:
        save_script(script, args.output)
    if args.json:
        print_json(
            {"format": FORMAT, "found": route.arrives, "end": route.end, "miss": route.miss, "ticks": script.ticks}
        )
    elif route.arrives:
        say(f"a route of {script.ticks:,} ticks ends at {show(route.end)}, {route.miss:.2f} m from the point")
        say(f"wrote {args.output}" if args.output else "add -o FILE to write its script")
    else:
        say(f"no route found to {show(args.to)}: the nearest miss is {show(route.end)}, {route.miss:.2f} m away")
        say(HONESTY)
    return 0 if route.arrives else 1
