"""Makes one level's part of the page: its pictures, its routes, and the command that opens each finding."""

import base64
import gzip
import json
import math
import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.analysis.findings import Entry, path_of
from sandbox.analysis.reach.result import KindFinding, MarkerReach, Step, Trap
from sandbox.cli.character import character_line
from sandbox.cli.common import open_level, simulate
from sandbox.cli.level_summary import Checked, LevelSummary, Row
from sandbox.errors import InputError, printable
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from sandbox.view.overview import SIZE, OverviewPainter

_PICTURE_BYTES = 9_000_000  # for all the pictures of a page, before they are written as text
_LARGEST_PICTURE = 500_000  # bytes
_POINTS_PER_SECOND = 15  # of a route
_POINTS_PER_FINDING = 300  # A route that would have more is drawn more coarsely.
_VIEWS = ("top", "iso")


@dataclass
class _Route:
    """A path that several findings may share, each as far as its own marker."""

    feet: Floats  # (N, 3), on each tick
    steps: Sequence[Step]
    tick_rate: float
    users: int = 1

    def as_json(self) -> dict[str, Any]:
        """Return its steps, and the centimetres from each of its points to the next."""
        stride = max(
            round(self.tick_rate / _POINTS_PER_SECOND),
            math.ceil(len(self.feet) / (_POINTS_PER_FINDING * self.users)),
        )
        points = (100 * np.vstack((self.feet[::stride], self.feet[-1]))).round().astype(int)
        moves = np.diff(points, axis=0, prepend=0)
        steps = [[step.name, step.tick, step.window] for step in self.steps]
        return {"stride": stride, "rate": self.tick_rate, "moves": moves.ravel().tolist(), "steps": steps}


def page_level(
    args: Namespace, checked: Checked, summary: LevelSummary, entries: Sequence[Entry | None], level_count: int
) -> dict[str, Any]:
    """Return what the page needs of a level besides its summary. `entries` has the finding behind each row."""
    routes, placings = _share_routes([_route_of(checked, entry) for entry in entries])
    details = []
    for row, entry, placing in zip(summary.rows, entries, placings):
        detail: dict[str, Any] = {"command": _command_for(args, row, entry), "route": placing}
        subject = entry.subject if entry else None
        if isinstance(subject, MarkerReach) and not subject.reachable and subject.nearest:
            detail["nearest"] = _rounded(subject.nearest)
        if isinstance(subject, KindFinding):
            detail["places"] = [_rounded(position) for position in subject.positions]
            detail["rule"] = subject.settling_rule
        details.append(detail)
    packed = json.dumps([route.as_json() for route in routes], separators=(",", ":")).encode()
    game = checked.outcome.reach_map.game
    page = {
        "character": f"Character: {game.character}" if game else character_line(checked.outcome.level),
        "assumed": _assumptions(checked),
        "details": details,
        "routes": base64.b64encode(gzip.compress(packed, mtime=0)).decode(),
    }
    if checked.was_interrupted:
        return page
    most_bytes = min(_LARGEST_PICTURE, _PICTURE_BYTES // (len(_VIEWS) * level_count))
    try:
        page |= _pictures(args, checked, routes, most_bytes)
    except InputError as error:
        page["no_picture"] = str(error)
    return page


def _rounded(point: Vec) -> list[float]:
    return [round(coordinate, 2) for coordinate in point]


def _route_of(checked: Checked, entry: Entry | None) -> _Route | None:
    if entry is None:
        return None
    subject = entry.subject
    steps = _steps_of(entry)
    if isinstance(subject, MarkerReach) and subject.verdict and subject.verdict.path:
        return _Route(np.array(subject.verdict.path), steps, subject.verdict.tick_rate)
    if checked.sim and entry.script and entry.script.ticks:
        return _Route(path_of(checked.sim, entry.script), steps, checked.sim.settings.tick_rate)
    return None


def _steps_of(entry: Entry) -> Sequence[Step]:
    """Return the steps of the route that shows a finding. Those of a skip are not kept."""
    subject = entry.subject
    if isinstance(subject, MarkerReach) and entry.group == "missable":
        return subject.missable_steps
    if isinstance(subject, MarkerReach | Trap) and entry.group != "skip":
        return subject.steps
    return ()


def _share_routes(routes: Sequence[_Route | None]) -> tuple[list[_Route], list[tuple[int, int] | None]]:
    """Return the routes that are not the start of a longer one, and each finding's route index and ticks."""
    shared: list[_Route] = []
    placings: list[tuple[int, int] | None] = [None] * len(routes)
    present = [(index, route) for index, route in enumerate(routes) if route]
    for index, route in sorted(present, key=lambda pair: -len(pair[1].feet)):
        number = next((number for number, longer in enumerate(shared) if _begins_with(longer, route)), len(shared))
        if number == len(shared):
            shared.append(route)
        else:
            shared[number].users += 1
        placings[index] = (number, len(route.feet))
    return shared, placings


def _begins_with(longer: _Route, route: _Route) -> bool:
    ticks = len(route.feet)
    if not np.array_equal(longer.feet[ticks - 1], route.feet[-1]):
        return False
    steps = [(step.action, step.tick) for step in route.steps]
    has_same_steps = steps == [(step.action, step.tick) for step in longer.steps if step.tick < ticks]
    return has_same_steps and np.array_equal(longer.feet[:ticks], route.feet)


def _assumptions(checked: Checked) -> list[str]:
    """Return what the results rest on, and why they may be incomplete."""
    reach_map = checked.outcome.reach_map
    sentences = list(checked.outcome.assumptions)
    if reach_map.game and reach_map.game.kept:
        sentences.append(f"Kept proofs were played again, and still got {reach_map.game.kept:,} of the markers.")
    if reach_map.game and reach_map.markers and not reach_map.regions:
        sentences.append("Nothing had to be searched for, so only the routes show what was covered.")
    if reach_map.ran_out:
        sentences.append("The search ended before it had tried everything.")
    if reach_map.traps_untried:
        sentences.append("The search ran out in some places from which no way back is known.")
    return sentences


def _pictures(args: Namespace, checked: Checked, routes: Sequence[_Route], most_bytes: int) -> dict[str, Any]:
    reach_map = checked.outcome.reach_map
    sim = checked.sim or simulate(args, open_level(args))
    spawn = tuple(routes[0].feet[0]) if routes else sim.spawn.position
    points = np.vstack(
        [spawn, *(result.marker.position for result in reach_map.markers), *(route.feet[::10] for route in routes)]
    )
    if len(points) == 1 and not reach_map.regions:
        points = np.array([body.transform.position for body in sim.world.bodies.values()] + [spawn])
    painter = OverviewPainter(sim, reach_map, points)
    views = {}
    for view in _VIEWS:
        overview = painter.paint(view, most_bytes)
        image = f"data:image/jpeg;base64,{base64.b64encode(overview.jpeg).decode()}"
        views[view] = {"image": image, "matrix": overview.matrix.round(5).tolist(), "size": SIZE}
    return {"views": views, "spawn": _rounded(spawn)}


def _command_for(args: Namespace, row: Row, entry: Entry | None) -> str:
    """Return the command that opens a finding in the sandbox, from the folder in which the check was run."""
    words = ["ledgelab", _relative(Path(args.level)), *_level_options(args)]
    subject = entry.subject if entry else None
    if isinstance(subject, MarkerReach) and subject.verdict and subject.verdict.path:
        words += ["--live", f"--proof={subject.marker.source.removeprefix('node ')}"]
        if args.proofs:
            words += ["--proofs", _relative(args.proofs)]
    else:
        words += ["--live"] if args.command == "verify" else ["--panel", "reach"]
        if row.position:
            words.append(f"--at={','.join(f'{coordinate:z.2f}' for coordinate in row.position)}")
    words = [printable(word) for word in words]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _level_options(args: Namespace) -> list[str]:
    """Return those of the command's options that say how the level is read, and with which character."""
    words = ["--engine"] if args.engine and args.command == "reach" else []
    for name in ("character", "rule", "scale", "up"):
        if getattr(args, name):
            words.append(f"--{name}={getattr(args, name)}")
    for name in ("set", "skip_class", "skip_texture"):
        words += [f"--{name.replace('_', '-')}={value}" for value in getattr(args, name)]
    for name, paths in (("game", [args.game]), ("clips", [args.clips]), ("moves", args.moves)):
        words += [f"--{name}={_relative(path)}" for path in paths if path]
    return words


def _relative(path: Path) -> str:
    """Return a path from the present folder, so that the page does not show where the user keeps their files."""
    try:
        name = Path(os.path.relpath(path)).as_posix()
    except ValueError:  # It is on another drive.
        name = path.name
    return f"./{name}" if name.startswith("-") else name
