"""The table of a folder's levels, which fills in as they are checked."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from sandbox.cli.level_jobs import RunningLevel
from sandbox.cli.level_summary import LevelSummary, Severity
from sandbox.cli.streams import counted, say
from sandbox.errors import printable
from sandbox.geometry.vec import show

_MOST_LISTED = 10  # findings of one level


class LevelTable:
    """Prints a row for each level that has ended. In a terminal, those that are running have a line below."""

    def __init__(self, names: Iterable[str], to_stderr: bool) -> None:
        self._width = max(len("level"), *(len(printable(name)) for name in names))
        self._to_stderr = to_stderr
        self._print(self._row("level", "collectables", "finish", "findings", "time"))

    def show_running(self, levels: Sequence[RunningLevel]) -> None:
        """Show how far each running level has got, on a line that the next row overwrites."""
        if not sys.stderr.isatty():
            return
        width = shutil.get_terminal_size().columns - 1
        news = "   ".join(f"{level.name} {level.share:.0%}, {level.seconds:.0f} s" for level in levels)
        print(f"\r{printable(news)[:width]:{width}}\r", end="", file=sys.stderr, flush=True)

    def add(self, summary: LevelSummary) -> None:
        """Print the row of a level that has ended."""
        if summary.error:
            self._print(f"{printable(summary.name):{self._width}}  NOT CHECKED: {summary.error.splitlines()[-1]}")
            return
        reached, count = summary.count(finishes=False)
        collectables = f"{reached:,} of {count:,}" if count else "none"
        findings = f"{len(summary.findings):,}"
        row = self._row(summary.name, collectables, _finish_words(summary), findings, f"{summary.seconds:.0f} s")
        self._print(f"{row}  FAILS" if summary.fails else row)

    def end(self, summaries: Sequence[LevelSummary]) -> None:
        """Print each level's worst findings, and the totals."""
        self.show_running(())
        for summary in summaries:
            if summary.findings and not summary.error:
                self._print("", f"{summary.name}:", *_finding_lines(summary))
        passed = sum(not summary.fails for summary in summaries)
        self._print("", f"{passed:,} of {counted(len(summaries), 'level')} passed.")

    def _row(self, name: str, collectables: str, finish: str, findings: str, seconds: str) -> str:
        return f"{printable(name):{self._width}}  {collectables:>14}  {finish:>7}  {findings:>8}  {seconds:>7}"

    def _print(self, *lines: str) -> None:
        self.show_running(())
        say(*lines, to_stderr=self._to_stderr)
        sys.stdout.flush()


def _finish_words(summary: LevelSummary) -> str:
    reached, count = summary.count(finishes=True)
    if count > 1:
        return f"{reached} of {count}"
    if count == 0:
        return "none"
    return "yes" if reached else "NO"


def _finding_lines(summary: LevelSummary) -> list[str]:
    lines = []
    for row in summary.findings[:_MOST_LISTED]:
        label = row.group.upper() if row.severity is Severity.FAILURE else row.group
        place = f" at {show(row.position)}" if row.position and row.marker is not None else ""
        lines.append(f"  {label}: {row.title}{place}: {row.reason}")
    if len(summary.findings) > _MOST_LISTED:
        lines.append(f"  and {len(summary.findings) - _MOST_LISTED:,} more, which --html and --json list")
    return lines
