"""Writes the results of a check as JUnit XML: a suite for each level, and a case for each marker."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sandbox.cli.level_summary import LevelSummary, Row, Severity
from sandbox.errors import printable
from sandbox.geometry.vec import show

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_text(command: str, summaries: Sequence[LevelSummary]) -> bytes:
    """Return the file. It has a failure or an error just when the command does not exit 0."""
    root = Element("testsuites", name=f"ledgelab {command}")
    root.extend(_suite_of(summary) for summary in summaries)
    _count_cases(root)
    del root.attrib["skipped"]  # The usual schema has none here.
    root.set("time", f"{sum(summary.seconds for summary in summaries):.3f}")
    indent(root)
    text: bytes = tostring(root, "utf-8", xml_declaration=True)
    return text + b"\n"


def _suite_of(summary: LevelSummary) -> Element:
    suite = Element("testsuite", name=_xml_text(summary.name))
    names: Counter[str] = Counter()

    def add_case(name: str) -> Element:
        names[name] += 1
        unique_name = name if names[name] == 1 else f"{name} #{names[name]}"
        return SubElement(
            suite, "testcase", classname=_xml_text(summary.name), name=_xml_text(unique_name), time="0"
        )

    rows_by_marker: dict[int | None, list[Row]] = defaultdict(list)
    for row in summary.rows:
        rows_by_marker[row.marker].append(row)
    for number, marker in enumerate(summary.markers):
        case = add_case(f"{marker.name} ({marker.source or show(marker.position)})")
        rows = rows_by_marker[number]
        if failures := [row for row in rows if row.severity is Severity.FAILURE]:
            _add_outcome(case, "failure", failures[0])
        elif not marker.is_reached:
            SubElement(case, "skipped", message="It was not reached, and that is dismissed or was so before.")
    for row in rows_by_marker[None]:
        if row.severity is Severity.FAILURE:
            _add_outcome(add_case(row.title), "error" if row.group == "error" else "failure", row)
    _count_cases(suite)
    suite.set("time", f"{summary.seconds:.3f}")
    return suite


def _add_outcome(case: Element, tag: str, row: Row) -> None:
    outcome = SubElement(case, tag, message=_xml_text(row.reason), type=row.group)
    place = f" at {show(row.position)}" if row.position else ""
    outcome.text = _xml_text(f"{row.title}{place}: {row.reason}")


def _count_cases(element: Element) -> None:
    for attribute, tag in _COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _xml_text(text: str) -> str:
    """Return text without the characters that XML cannot hold."""
    return printable(text).replace("\ufffe", "?").replace("\uffff", "?")
