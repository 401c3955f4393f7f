"""The command line's grammar."""

import argparse
import contextlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from sandbox.analysis.check import DEFAULT_TICKS
from sandbox.edges.model import KINDS, RULES
from sandbox.errors import InputError, did_you_mean
from sandbox.formats import limits
from sandbox.formats.axes import AXES
from sandbox.formats.loading import DEFAULT_LEVEL, bundled_levels
from sandbox.formats.native.sidecar import UP_AXES
from sandbox.geometry.vec import Vec, vec
from sandbox.presets import PRESETS
from sandbox.version import VERSION

COMMANDS = {
    "edges": "print or export a level's ledges",
    "info": "list what each class, name and texture in a level was taken to mean",
    "run": "play a script",
    "shot": "draw what the window would show",
    "convert": "write any level in Ledgelab's own format",
    "replay": "play a recording, and report where it diverges",
    "check": "let bots roam, and report faults",
    "reach": "report where the player can get, or write a script that gets there",
    "learn": "measure a Godot game's own player and rules, and write its game file",
    "verify": "play reach's routes in the real Godot game",
    "addon": "copy the ledge grabber and its editor plug-in into a Godot project",
}
VIEWS = ("iso", "top", "front", "side", "quad")
PANELS = ("inspect", "settings", "debug", "findings", "outliner", "import", "check", "reach")
_SWITCHES = ("--json", "--chains", "--margins", "--open", "--strict", "--engine", "--force")
_RUNS_GODOT = ("learn", "verify")
_TAKES_A_MINUS = ("--to", "--up")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def _count(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {most:,}, not {text}")
        return int(text)

    return whole_number


def _seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be 0 or more seconds, not {text}")
    return float(text)


def _point(text: str) -> Vec:
    try:
        point = vec(map(float, text.split(",")))
    except ValueError:
        point = (math.nan, 0.0, 0.0)
    if not all(abs(value) <= limits.COORDINATE for value in point):
        raise argparse.ArgumentTypeError(f"expected three numbers as X,Y,Z, not {text!r}")
    return point


def _metres(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= limits.COORDINATE:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a length in metres, not {text!r}")


def _effort(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0.01 <= float(text) <= 1000:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a factor from 0.01 to 1000, not {text!r}")


def _kinds(text: str) -> list[str]:
    kinds = [word.strip().lower() for word in text.split(",")]
    for kind in (kind for kind in kinds if kind not in KINDS):
        raise argparse.ArgumentTypeError(f"unknown kind {kind!r}; {did_you_mean(kind, KINDS)}")
    return kinds


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdigit() and height.isdigit() and 640 <= int(width) <= 7680 and 400 <= int(height) <= 4320):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, from 640x400 to 7680x4320, not {text!r}")
    return int(width), int(height)


def _parser(command: str) -> _Parser:
    listing = "\n".join(f"  {name:9}{does}" for name, does in COMMANDS.items())
    parser = _Parser(
        prog=f"ledgelab {command}".strip(),
        description=COMMANDS.get(command, "Open a level in the sandbox."),
        epilog=None if command else f"other commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--version", action="version", version=f"ledgelab {VERSION}")
    if command == "addon":
        add("project", type=Path, metavar="PROJECT", help="the folder that holds project.godot")
        add("--force", action="store_true", help="replace files that you have changed, without asking")
        return parser
    levels = f"a .json, .map, .obj, .gltf, .glb or .tscn file, or one of {', '.join(bundled_levels())}"
    if command == "replay":
        add("recording", type=Path, metavar="FILE")
        add("--open", action="store_true", help="open it in the sandbox")
    else:
        add("level", metavar="LEVEL", help=levels, nargs=None if command else "?", default=DEFAULT_LEVEL)
        add("--rule", choices=RULES, help="the clipping rule (default: solid)")
    if command in ("edges", "info", "run", "replay", "check", "reach", *_RUNS_GODOT):
        add("--json", action="store_true", help="print JSON")
    if command in ("run", "shot"):
        add("--script", type=Path, metavar="FILE", required=command == "run", help="the script to play")
    if output := _OUTPUTS.get(command):
        add("-o", "--output", type=Path, metavar="FILE", required=command in ("shot", "convert"), help=output)
    if command in ("", "shot"):
        add("--view", choices=VIEWS, default="iso")
        add("--size", type=_size, default=(1280, 720) if command else None, metavar="WxH")
        add("--panel", choices=PANELS, help="the side panel to show")
    if command in ("", "shot", "replay"):
        add(
            "--trace",
            type=Path,
            metavar="FILE",
            help="overlay positions that your engine logged (CSV or JSON lines)",
        )
    if command in ("", "shot", "replay", "edges", "reach", "verify"):
        add("--axes", choices=AXES, default=AXES[0], help="the axes and units of exports, and of --trace")
    if command == "edges":
        add(
            "--kind",
            type=_kinds,
            action="extend",
            metavar="KIND",
            help="keep only step, grab or drop; may be repeated",
        )
        add("--min-length", type=_metres, default=0.0, metavar="METRES", help="leave out shorter chains")
        add(
            "--simplify",
            type=_metres,
            default=0.0,
            metavar="TOLERANCE",
            help="merge ledges that are nearly in line",
        )
        add("--chains", action="store_true", help="write one polyline for each chain in OBJ and glTF")
    if command == "check":
        add("--seed", type=int, default=0, metavar="N")
        add("--ticks", type=_count(0, 100 * limits.SCRIPT_TICKS), default=DEFAULT_TICKS, metavar="N")
        add("--scripts", type=Path, metavar="FOLDER", help="where to write a script for each fault")
    if command == "reach":
        add("--to", type=_point, metavar="X,Y,Z", help="find a route to this point")
    if command in ("reach", "verify"):
        add("--effort", type=_effort, default=1.0, metavar="FACTOR", help="search this many times as long")
        add(
            "--against",
            type=Path,
            metavar="OLD.json",
            help="exit 1 only for markers that this earlier report reached",
        )
        add("--scripts", type=Path, metavar="FOLDER", help="where to write a script for each marker and trap")
        add("--margins", action="store_true", help="list how early or late each jump may be pressed")
        add("--min-window", type=_seconds, default=0.0, metavar="SECONDS", help="exit 1 if a route is tighter")
        add("--strict", action="store_true", help="exit 1 for a trap, a skip, or a marker that is not survived")
        add("--seed", type=int, default=0, metavar="N", help="of the search's random tries")
    if command in ("check", "reach", "verify"):
        add("--jobs", type=_count(1, 1024), metavar="N", help="processes to use (default: all cores)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting; may be repeated")
    add("--character", choices=PRESETS, help="start from this preset")
    add(
        "--moves",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this file to add your own moves",
    )
    add("--clips", type=Path, metavar="FILE", help="replace animation clips")
    if command != "replay":
        if command not in _RUNS_GODOT:
            add(
                "--engine",
                action="store_true",
                help="let Godot run the scene and its scripts, and read its physics",
            )
        add(
            "--godot",
            metavar="PATH",
            help="Godot, or the folder that holds it (default: $GODOT, or godot on the path)",
        )
        add("--game", type=Path, metavar="FILE", help="the game file (default: the nearest ledgelab.game.json)")
        add("--scale", type=float, metavar="FACTOR", help="multiply an imported file's lengths")
        add("--up", choices=UP_AXES, type=str.lower, help="the axis that is up in an OBJ or glTF file")
        add("--skip-class", action="append", default=[], metavar="GLOB", help="leave out these entities of a .map")
        add("--skip-texture", action="append", default=[], metavar="GLOB", help="leave out brushes with these")
    return parser


_OUTPUTS = {
    "edges": "export as .json, .csv, .obj, .gltf, .glb or .tscn",
    "run": "write the trace as .csv, or a recording as .json",
    "replay": "write the trace as .csv, or a fresh recording as .json",
    "shot": "the .png to write",
    "convert": "the .json to write",
    "reach": "the report to write or, with --to, the script",
    "learn": "the game file to write (default: ledgelab.game.json beside project.godot)",
    "verify": "the report to write",
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    joined: list[str] = []
    for word in words:  # argparse would take the value in "--to -1,0,2" for a flag
        if joined and joined[-1] in _TAKES_A_MINUS:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    # The command is the first word that is neither a flag nor a flag's value.
    at = next(
        (n for n, word in enumerate(joined) if not word.startswith("-") and not _awaits_value(joined[:n])), None
    )
    command = joined.pop(at) if at is not None and joined[at] in COMMANDS else ""
    return _parser(command).parse_args(
        joined, argparse.Namespace(command=command, engine=command in _RUNS_GODOT, to=None)
    )


def _awaits_value(before: Sequence[str]) -> bool:
    return bool(before) and before[-1].startswith("-") and "=" not in before[-1] and before[-1] not in _SWITCHES
