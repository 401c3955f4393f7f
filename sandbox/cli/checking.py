"""The `check` command, which lets bots roam a level and reports what they met."""

import tempfile
from argparse import Namespace
from collections import defaultdict
from pathlib import Path
from typing import Any

from sandbox.analysis.check import CheckReport, check
from sandbox.analysis.dismissals import Dismissals
from sandbox.analysis.findings import entry_of_finding
from sandbox.analysis.workers import Workers, cores
from sandbox.cli.character import character_json, character_line
from sandbox.cli.common import open_level, progress_bar, simulate
from sandbox.cli.outputs import guard, make_folder
from sandbox.cli.streams import counted, print_json, say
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
    """Run the bots and print their report. Return 1 if they met a fault of the controller."""
    sim = simulate(args, open_level(args))
    level = sim.setup
    default_jobs = cores() if args.ticks > _WORTH_SHARING else 1
    with Workers(sim, args.jobs or default_jobs) as workers, progress_bar("check") as progress:
        report = check(workers, args.seed, args.ticks, progress)
    dismissed_count = _remove_dismissed(report, level)
    script_paths = []
    if report.faults and (args.scripts or not args.json):
        script_paths = _write_scripts(args, report, level)
    if args.json:
        document = _as_json(report, args.seed)
        document["dismissed"] = dismissed_count
        document["character"] = character_json(level)
        print_json(document)
    else:
        _print_report(report, sim.world, script_paths)
        if dismissed_count:
            say(f"{counted(dismissed_count, 'finding')} dismissed")
        say(character_line(level))
    return 1 if report.faults else 0


def _remove_dismissed(report: CheckReport, level: Level) -> int:
    """Take the findings that the level has dismissed out of a report, and return how many there were."""
    count_before = len(report.faults) + len(report.remarks)
    standing_faults = _standing(level, [fault.finding for fault in report.faults])
    report.faults = [fault for fault in report.faults if fault.finding in standing_faults]
    report.remarks = _standing(level, report.remarks)
    return count_before - len(report.faults) - len(report.remarks)


def _standing(level: Level, findings: list[Finding]) -> list[Finding]:
    """Return the faults or remarks that the level has not dismissed."""
    entries = [entry_of_finding(finding, "remark") for finding in findings]
    dismissals = Dismissals(level, entries)
    return [finding for finding, entry in zip(findings, entries) if not dismissals.hides(entry)]


def _write_scripts(args: Namespace, report: CheckReport, level: Level) -> list[Path]:
    """Write each fault's script in the folder of --scripts, or else in a temporary one, and return the paths."""
    folder: Path = args.scripts or Path(tempfile.mkdtemp(prefix="ledgelab-faults-"))
    make_folder(folder)
    paths = []
    for number, fault in enumerate(report.faults, 1):
        path = folder / f"fault-{number}.json"
        guard(args, path, level)
        save_script(fault.script, path)
        paths.append(path)
    return paths


def _as_json(report: CheckReport, seed: int) -> dict[str, Any]:
    faults = [
        {**field_values(fault.finding), "tick": fault.script.ticks, "script": write_script(fault.script)}
        for fault in report.faults
    ]
    return {
        "format": FORMAT,
        "seed": seed,
        "ticks": report.ticks,
        "bots": report.bots,
        "states": dict(sorted(report.states.items())),
        "faults": faults,
        "remarks": [field_values(remark) for remark in report.remarks],
    }


def _print_report(report: CheckReport, world: World, script_paths: list[Path]) -> None:
    say(f"{counted(report.bots, 'bot')} roamed for {counted(report.ticks, 'tick')}")
    say(f"{counted(len(report.faults), 'fault')} of the controller")
    for fault, path in zip(report.faults, script_paths):
        say(f"  {_describe(fault.finding, world)}")
        say(f"    reproduce with: run LEVEL --script {path}")
    say(f"{counted(len(report.remarks), 'remark')} on the level")
    remarks_by_kind: dict[str, list[Finding]] = defaultdict(list)
    for remark in report.remarks:
        remarks_by_kind[remark.kind].append(remark)
    for kind, remarks in remarks_by_kind.items():
        heading = f"  {kind}: {counted(len(remarks), 'place')}"
        if len(remarks) > _LISTED:
            heading += "; --json lists them all"
        say(heading)
        for remark in remarks[:_LISTED]:
            say(f"    {_describe(remark, world)}")


def _describe(finding: Finding, world: World) -> str:
    """Return a line that says what was found, where, and which bodies it concerns."""
    line = f"{finding.kind} at {show(finding.position)}: {finding.detail}"
    names = []
    for number in finding.bodies:
        source = world.bodies[number].source
        names.append(f"body {number} at {source}" if source else f"body {number}")
    if names:
        line += f" ({', '.join(names)})"
    return line
