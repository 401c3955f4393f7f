"""`check`."""

import tempfile
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from sandbox.analysis.check import CheckReport, check
from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import of_finding
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import counted, guard, make_folder, open_level, print_json, progress_bar, simulate
from sandbox.cli.streams import say
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.script import save_script, write_script
from sandbox.geometry.vec import show
from sandbox.level.model import Level
from sandbox.physics.world import World
from sandbox.records import field_values
from sandbox.sim.faults import Finding

_WORTH_SHARING = 15_000  # ticks; fewer are done before other processes have started
_LISTED = 3  # remarks of each kind, without --json


def run_check(args: Namespace) -> int:
    sim = simulate(args, open_level(args))
    jobs = args.jobs or (cores() if args.ticks > _WORTH_SHARING else 1)
    with Workers(sim, jobs) as workers, progress_bar("check") as progress:
        report = check(workers, args.seed, args.ticks, progress)
    found = len(report.faults) + len(report.remarks)
    kept = _standing(sim.setup, [fault.finding for fault in report.faults])
    report.faults = [fault for fault in report.faults if fault.finding in kept]
    report.remarks = _standing(sim.setup, report.remarks)
    dismissed = found - len(report.faults) - len(report.remarks)
    paths = _write_scripts(args, report, sim.setup) if report.faults and (args.scripts or not args.json) else []
    if args.json:
        print_json(_as_json(report, args.seed) | {"dismissed": dismissed, "character": character_json(sim.setup)})
    else:
        _print(report, sim.world, paths)
        if dismissed:
            say(f"{counted(dismissed, 'finding')} dismissed")
        say(character_line(sim.setup))
    return 1 if report.faults else 0


def _standing(level: Level, findings: list[Finding]) -> list[Finding]:
    """Return the faults or remarks that the level has not dismissed."""
    entries = [of_finding(finding, "remark") for finding in findings]
    dismissals = Dismissals(level, entries)
    return [finding for finding, entry in zip(findings, entries) if not dismissals.hides(entry)]


def _write_scripts(args: Namespace, report: CheckReport, level: Level) -> list[Path]:
    folder: Path = args.scripts or Path(tempfile.mkdtemp(prefix="ledgelab-faults-"))
    make_folder(folder)
    paths = [folder / f"fault-{number + 1}.json" for number in range(len(report.faults))]
    for fault, path in zip(report.faults, paths):
        guard(args, path, level)
        save_script(fault.script, path)
    return paths


def _as_json(report: CheckReport, seed: int) -> dict[str, Any]:
    faults = [
        {**field_values(each.finding), "tick": each.script.ticks, "script": write_script(each.script)}
        for each in report.faults
    ]
    return {
        "format": FORMAT,
        "seed": seed,
        "ticks": report.ticks,
        "bots": report.bots,
        "states": dict(sorted(report.states.items())),
        "faults": faults,
        "remarks": [field_values(each) for each in report.remarks],
    }


def _describe(finding: Finding, world: World) -> str:
    bodies = (world.bodies[number] for number in finding.bodies)
    names = ", ".join(f"body {body.id}" + (f" at {body.source}" if body.source else "") for body in bodies)
    return f"{finding.kind} at {show(finding.position)}: {finding.detail}" + (f" ({names})" if names else "")


def _print(report: CheckReport, world: World, paths: list[Path]) -> None:
    say(f"{counted(report.bots, 'bot')} roamed for {counted(report.ticks, 'tick')}")
    say(f"{counted(len(report.faults), 'fault')} of the controller")
    for fault, path in zip(report.faults, paths):
        say(f"  {_describe(fault.finding, world)}", f"    reproduce with: run LEVEL --script {path}")
    say(f"{counted(len(report.remarks), 'remark')} on the level")
    for kind, count in Counter(each.kind for each in report.remarks).items():
        say(f"  {kind}: {counted(count, 'place')}" + "; --json lists them all" * (count > _LISTED))
        for finding in [each for each in report.remarks if each.kind == kind][:_LISTED]:
            say(f"    {_describe(finding, world)}")
