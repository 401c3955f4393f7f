"""Keeps a command's outputs from destroying its inputs, or other work of the user's."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from sandbox.cli.streams import print_json, say
from sandbox.errors import InputError
from sandbox.formats.export.baked_scene import is_ledge_scene
from sandbox.formats.export.replacing import OutputKind, back_up_other_work
from sandbox.formats.files import same_file, write_file
from sandbox.formats.json_document import dumps
from sandbox.formats.windows_files import refuse_reserved_name
from sandbox.level.model import Level

_FILE_ARGUMENTS = ("script", "recording", "clips", "trace", "against")
_OUTPUT_KINDS = {  # `convert` and `learn` are not here, since they look after what they replace.
    "edges": {OutputKind.LEDGES},
    "run": {OutputKind.TRACE, OutputKind.RECORDING},
    "replay": {OutputKind.TRACE, OutputKind.RECORDING},
    "record": {OutputKind.RECORDING},
    "shot": {OutputKind.PICTURE},
    "check": {OutputKind.SCRIPT},
    "reach": {OutputKind.REPORT},
    "verify": {OutputKind.REPORT},
}


def guard(args: Namespace, output: Path | None, level: Level | None = None) -> None:
    """Refuse, before any work is done, an output that would replace an input or that has nowhere to go.

    A file in the way that is not an earlier output of the same kind is copied.
    """
    if output is None:
        return
    refuse_reserved_name(output)
    if any(same_file(output, path) for path in _protected_inputs(args, output, level)):
        raise InputError(f"{output}: is also an input of this command, and is not overwritten")
    if not os.path.isdir(output.parent):
        raise InputError(f"{output}: cannot be written: the folder {output.parent} does not exist")
    replaceable = _replaceable_kinds(args, output)
    is_already_copied = getattr(args, "copied_output", None) == output
    if not replaceable or is_already_copied:
        return
    if copy := back_up_other_work(output, replaceable):
        args.copied_output = output
        say(f"warning: {output} is not an earlier output of this command, so it is kept as {copy}", to_stderr=True)


def _protected_inputs(args: Namespace, output: Path, level: Level | None) -> list[Path]:
    """Return the files that the command reads, which this output may not replace."""
    inputs = [getattr(args, name, None) for name in _FILE_ARGUMENTS]
    inputs += args.moves
    if level:
        inputs.append(level.path)
        if not is_ledge_scene(output):  # A level may include its own baked ledges, which are baked again in place.
            inputs += level.origin.sources
    return [path for path in inputs if path]


def _replaceable_kinds(args: Namespace, output: Path) -> set[OutputKind]:
    """Return the kinds of file that an output replaces with no copy, or none if its writer keeps the copies."""
    if args.command not in _OUTPUT_KINDS or output.suffix.lower() == ".tscn":
        return set()
    if output in (getattr(args, "html", None), getattr(args, "junit", None)):
        return {OutputKind.REPORT}
    if output != getattr(args, "output", None):  # It is in the folder of --scripts.
        return {OutputKind.SCRIPT, OutputKind.RECORDING, OutputKind.GAME_PATH}
    if getattr(args, "to", None):
        return {OutputKind.SCRIPT}
    return _OUTPUT_KINDS[args.command]


def publish_json(args: Namespace, report: dict[str, Any]) -> None:
    """Print a report for --json, and write it to the file of -o."""
    if args.json:
        print_json(report)
    if args.output:
        write_file(args.output, dumps(report))


def make_folder(folder: Path) -> None:
    """Make a folder and its parents if they are missing. Raise InputError if that cannot be done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None
