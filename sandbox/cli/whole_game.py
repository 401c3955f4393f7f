"""Checks all the levels of a folder, for `verify` and `reach`."""

import time
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sandbox.analysis.workers import cores
from sandbox.cli.level_folder import LevelFolder
from sandbox.cli.level_jobs import LevelJobs
from sandbox.cli.level_summary import Checked, LevelSummary
from sandbox.cli.level_table import LevelTable
from sandbox.cli.outputs import guard, publish_json
from sandbox.cli.reach_comparison import EarlierReport, read_reported_levels
from sandbox.cli.sharing import reporting_errors, summary_of, write_shared_files
from sandbox.cli.streams import say
from sandbox.edges.index import Progress
from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT
from sandbox.formats.loading import SCENES

# It checks the level that the arguments name, against any earlier markers. It is sent to another process.
Check = Callable[[Namespace, EarlierReport | None, Progress], Checked]


@dataclass(frozen=True)
class _LevelJob:
    """The check of one level, as it is sent to another process."""

    check: Check
    args: Namespace
    name: str
    earlier: EarlierReport | None
    level_count: int

    def __call__(self, on_progress: Progress) -> LevelSummary:
        began = time.monotonic()
        checked = self.check(self.args, self.earlier, on_progress)
        return summary_of(self.args, self.name, checked, time.monotonic() - began, self.level_count)


def check_folder(args: Namespace, folder: LevelFolder, checks: Mapping[str, Check], closing_words: str) -> int:
    """Check each level, print the table and write the reports. Ctrl+C still writes them."""
    with reporting_errors(args):
        guard(args, args.output)
        earlier = read_reported_levels(args.against) if args.against else {}
    processes = args.jobs or cores()
    jobs = {}
    for name, path in folder.paths.items():
        level_args = _args_for(args, name, path, max(1, processes // len(checks)))
        jobs[name] = _LevelJob(checks[name], level_args, name, earlier.get(name), len(checks))
    table = LevelTable((*jobs, *earlier), to_stderr=args.json)
    summaries = []
    for name in sorted(earlier.keys() - jobs.keys()):
        summaries.append(LevelSummary.of_error(name, f"it is in {args.against}, and is no longer among the levels"))
        table.add(summaries[-1])
    runner = LevelJobs(jobs, processes)
    try:
        for summary in runner.run(lambda: table.show_running(runner.running)):
            summaries.append(summary)
            table.add(summary)
    finally:
        for summary in runner.stop():
            summaries.append(summary)
            table.add(summary)
        summaries.sort(key=lambda summary: summary.name)
        table.end(summaries)
        say(closing_words, to_stderr=args.json)
        _publish(args, folder, summaries)
    return _exit_status(summaries)


def _args_for(args: Namespace, name: str, path: Path, processes: int) -> Namespace:
    """Return the arguments of the command for one level alone, whose report is not written by itself."""
    changes = {
        "level": str(path),
        "output": None,
        "json": args.json or bool(args.output),
        "scripts": args.scripts / name if args.scripts else None,
        "engine": args.engine and name.endswith(SCENES),
        "jobs": processes,
    }
    return Namespace(**vars(args) | changes)


def _publish(args: Namespace, folder: LevelFolder, summaries: list[LevelSummary]) -> None:
    report = {
        "format": FORMAT,
        "levels": {summary.name: summary.report for summary in summaries},
        "notes": folder.notes,
    }
    try:
        publish_json(args, report)
    finally:
        write_shared_files(args, folder.title, summaries, folder.notes)


def _exit_status(summaries: list[LevelSummary]) -> int:
    bugs = [summary for summary in summaries if summary.is_bug]
    for summary in bugs:
        say(
            f"Ledgelab stopped on an unexpected error in {summary.name}:",
            *summary.error.splitlines(),
            to_stderr=True,
        )
    if bugs:
        return 3
    for summary in summaries:
        if summary.write_error:
            raise InputError(summary.write_error)
    return 1 if any(summary.fails for summary in summaries) else 0
