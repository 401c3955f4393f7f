"""Defines the command line's grammar, and parses it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from sandbox.analysis.check import DEFAULT_TICKS
from sandbox.analysis.explore import DEFAULT_SECONDS
from sandbox.cli import option_values
from sandbox.edges.model import RULES
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.axes import AXES
from sandbox.formats.loading import DEFAULT_LEVEL, bundled_levels
from sandbox.formats.native.sidecar import UP_AXES
from sandbox.presets import PRESETS
from sandbox.version import VERSION

COMMANDS = {
    "edges": "print or export a level's ledges",
    "info": "list what each class, name and texture in a level was taken to mean",
    "run": "play a script",
    "shot": "draw what the window would show",
    "convert": "write any level in Ledgelab's own format, or for Godot, Blender or TrenchBroom",
    "replay": "play a recording, and report where it diverges",
    "record": "play a Godot level in the game's own window, and write a recording",
    "check": "let bots roam, and report faults",
    "reach": "report where the player can get, or write a script that gets there",
    "learn": "measure a Godot game's own player and rules, and write its game file",
    "verify": "prove what a Godot game's own player can collect",
    "addon": "copy the ledge grabber and its editor plug-in into a Godot project",
}
VIEWS = ("iso", "top", "front", "side", "quad")
PANELS = ("inspect", "settings", "debug", "findings", "outliner", "import", "check", "reach")
_OUTPUT_HELP = {
    "edges": "export as .json, .csv, .obj, .gltf, .glb or .tscn",
    "run": "write the trace as .csv, or a recording as .json",
    "replay": "write the trace as .csv, or a fresh recording as .json",
    "shot": "the .png to write",
    "convert": "the .json, .tscn, .glb, .obj or .map to write",
    "reach": "the report to write, or the navigation links as .tscn, or with --to the script",
    "learn": "the game file to write (default: ledgelab.game.json beside project.godot)",
    "verify": "the report to write",
    "record": "the recording to write",
}
# The flags that take no value.
_SWITCHES = ("--json", "--chains", "--margins", "--open", "--strict", "--engine", "--force", "--live")
_RUNS_GODOT = ("learn", "verify", "record")
_TAKES_A_MINUS = ("--to", "--up", "--at")  # Their values may begin with one.


class _Parser(argparse.ArgumentParser):
    """A parser that raises InputError where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. The result's `command` is empty if the words only open the window."""
    remaining = _join_negative_values(words)
    command = ""
    index = _first_positional(remaining)
    if index is not None and remaining[index] in COMMANDS:
        command = remaining.pop(index)
    defaults = argparse.Namespace(command=command, engine=command in _RUNS_GODOT, to=None, live=False)
    return _parser(command).parse_args(remaining, defaults)


def _join_negative_values(words: Sequence[str]) -> list[str]:
    """Turn "--to -1,0,2" into "--to=-1,0,2", since argparse would take the value for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _TAKES_A_MINUS:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _first_positional(words: Sequence[str]) -> int | None:
    """Return the index of the first word that is neither a flag nor a flag's value."""
    awaits_value = False
    for index, word in enumerate(words):
        is_flag = word.startswith("-")
        if not is_flag and not awaits_value:
            return index
        awaits_value = is_flag and "=" not in word and word not in _SWITCHES
    return None


def _parser(command: str) -> _Parser:
    """Build the parser of one command. Options are added in the order in which --help lists them."""
    listing = "\n".join(f"  {name:9}{does}" for name, does in COMMANDS.items())
    parser = _Parser(
        prog=f"ledgelab {command}".strip(),
        description=COMMANDS.get(command, "Open a level in the sandbox."),
        epilog=None if command else f"other commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ledgelab {VERSION}")
    if command == "addon":
        _add_addon_options(parser)
        return parser
    _add_inputs_and_outputs(parser, command)
    _add_view_options(parser, command)
    if command == "edges":
        _add_edges_options(parser)
    if command == "check":
        _add_check_options(parser)
    if command == "reach":
        parser.add_argument("--to", type=option_values.point, metavar="X,Y,Z", help="find a route to this point")
        parser.add_argument(
            "--seconds", type=option_values.seconds, metavar="N", help="stop then, and report what is known"
        )
    if command in ("reach", "verify"):
        _add_search_options(parser)
    if command == "verify":
        parser.add_argument(
            "--seconds", type=option_values.seconds, default=DEFAULT_SECONDS, metavar="N", help="the longest search"
        )
        parser.add_argument(
            "--proofs", type=Path, metavar="FOLDER", help="where proofs are kept, with any recordings"
        )
    if command in ("check", "reach", "verify"):
        jobs = option_values.count(1, 1024)
        parser.add_argument("--jobs", type=jobs, metavar="N", help="processes to use (default: all cores)")
    _add_character_options(parser)
    if command in ("", "run", "replay"):
        parser.add_argument("--live", action="store_true", help="play the game's own player, in Godot")
    if command == "replay":
        _add_project_options(parser)
    else:
        _add_import_options(parser, command)
    return parser


def _add_addon_options(parser: _Parser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="the folder that holds project.godot")
    add("--force", action="store_true", help="replace files that you have changed, without asking")


def _add_inputs_and_outputs(parser: _Parser, command: str) -> None:
    add = parser.add_argument
    if command == "replay":
        add("recording", type=Path, metavar="FILE")
        add("--open", action="store_true", help="open it in the sandbox")
    else:
        levels = f"a .json, .map, .obj, .gltf, .glb or .tscn file, or one of {', '.join(bundled_levels())}"
        if command in ("reach", "verify", "learn"):
            levels += ", or a folder of levels"
        add("level", metavar="LEVEL", help=levels, nargs=None if command else "?", default=DEFAULT_LEVEL)
        add("--rule", choices=RULES, help="the clipping rule (default: solid)")
    if command in ("edges", "info", "run", "replay", "check", "reach", "learn", "verify"):
        add("--json", action="store_true", help="print JSON")
    if command in ("run", "shot"):
        add("--script", type=Path, metavar="FILE", required=command == "run", help="the script to play")
    if not command:
        add("--script", type=Path, metavar="FILE", help="a script to play first")
        add("--proof", metavar="NODE", help="with --live, play the kept proof of this marker")
        add("--proofs", type=Path, metavar="FOLDER", help="where verify kept that proof")
        add("--at", type=option_values.point, metavar="X,Y,Z", help="look at this place, and at any finding there")
    if command in _OUTPUT_HELP:
        is_required = command in ("shot", "convert", "record")
        add("-o", "--output", type=Path, metavar="FILE", required=is_required, help=_OUTPUT_HELP[command])


def _add_view_options(parser: _Parser, command: str) -> None:
    add = parser.add_argument
    if command in ("", "shot"):
        default_size = (1280, 720) if command == "shot" else None
        add("--view", choices=VIEWS, default="iso")
        add("--size", type=option_values.window_size, default=default_size, metavar="WxH")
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


def _add_edges_options(parser: _Parser) -> None:
    add = parser.add_argument
    add(
        "--kind",
        type=option_values.ledge_kinds,
        action="extend",
        metavar="KIND",
        help="keep only step, grab or drop; may be repeated",
    )
    add("--min-length", type=option_values.metres, default=0.0, metavar="METRES", help="leave out shorter chains")
    add(
        "--simplify",
        type=option_values.metres,
        default=0.0,
        metavar="TOLERANCE",
        help="merge ledges that are nearly in line",
    )
    add("--chains", action="store_true", help="write one polyline for each chain in OBJ and glTF")


def _add_check_options(parser: _Parser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N")
    add("--ticks", type=option_values.count(0, 100 * limits.SCRIPT_TICKS), default=DEFAULT_TICKS, metavar="N")
    add("--scripts", type=Path, metavar="FOLDER", help="where to write a script for each fault")


def _add_search_options(parser: _Parser) -> None:
    add = parser.add_argument
    add("--effort", type=option_values.effort, default=1.0, metavar="FACTOR", help="search this many times as long")
    add("--against", type=Path, metavar="OLD.json", help="exit 1 only for what is lost or new since this report")
    add("--scripts", type=Path, metavar="FOLDER", help="where to write a script for each marker and trap")
    add("--margins", action="store_true", help="list how early or late each jump may be pressed")
    add(
        "--min-window",
        type=option_values.seconds,
        default=0.0,
        metavar="SECONDS",
        help="exit 1 if a route is tighter",
    )
    add("--strict", action="store_true", help="exit 1 for a trap, a skip, or a marker that is not survived")
    add("--html", type=Path, metavar="FILE", help="write a page with the pictures and the findings")
    add("--junit", type=Path, metavar="FILE", help="write a test case for each marker")
    add("--seed", type=int, default=0, metavar="N", help="of the search's random tries")


def _add_character_options(parser: _Parser) -> None:
    add = parser.add_argument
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


def _add_project_options(parser: _Parser) -> None:
    """Add what `replay --live` needs to find and read the game that a recording was made in."""
    add = parser.add_argument
    add("--project", type=Path, metavar="FOLDER", help="for --live, the game's folder (default: where it was)")
    add("--godot", metavar="PATH", help="for --live, Godot or the folder that holds it")
    add("--game", type=Path, metavar="FILE", help="for --live, the game file")
    parser.set_defaults(scale=None, up=None, skip_class=[], skip_texture=[])


def _add_import_options(parser: _Parser, command: str) -> None:
    add = parser.add_argument
    if command not in _RUNS_GODOT:
        add("--engine", action="store_true", help="let Godot run the scene and its scripts, and read its physics")
    add(
        "--godot", metavar="PATH", help="Godot, or the folder that holds it (default: $GODOT, or godot on the path)"
    )
    add("--game", type=Path, metavar="FILE", help="the game file (default: the nearest ledgelab.game.json)")
    add("--scale", type=float, metavar="FACTOR", help="multiply an imported file's lengths")
    add("--up", choices=UP_AXES, type=str.lower, help="the axis that is up in an OBJ or glTF file")
    add("--skip-class", action="append", default=[], metavar="GLOB", help="leave out these entities of a .map")
    add("--skip-texture", action="append", default=[], metavar="GLOB", help="leave out brushes with these")
