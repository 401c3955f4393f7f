"""Reading what Godot prints."""

import re
from collections.abc import Sequence

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_QUOTE = 500  # characters
# Godot goes on after each of these errors, with something left out of the game. The group names that thing.
# A bare "res://" is what an empty path becomes, and nothing is missing then.
_LOAD_FAILURES = tuple(
    re.compile(pattern)
    for pattern in (
        r"No loader found for resource: (res://[^ .].*?)(?: \(expected type|$)",
        r"Cannot open file '(res://.+)'",
        r"Resource file not found: (res://[^ .].*?)(?: \(expected type|$)",
        r"Attempt to open script '(res://.+)' resulted in error",
        r"Failed loading resource: (res://[^ .].*?)\.(?: Make sure| The file doesn't|$)",
        r"referenced non-?existent resource at: (.+?)\.?$",
        r"Can't load dependency: '?(.+?)'?\.$",
        r'Failed to load script "(res://[^ .].*?)"',
        r"Cannot instantiate C# script because .* Script: '(.+?)'",
        r"Failed to instantiate an autoload, .*?((?:res|uid)://.+?)(?:'|\.$)",
        r"Cannot get class '(.+)'",
        r'Unrecognized UID: "(.+)"',
    )
)
# This is all that Godot says of a script's load of a UID that no file has.
_UNKNOWN_UID = 'Condition "local_path.is_empty()" is true'


def plain_lines(output: str) -> list[str]:
    """Return the lines that hold any text, without their colours and indentation."""
    lines = [line.strip() for line in _COLOURS.sub("", output).splitlines()]
    return [line for line in lines if line]


def complaint(output: str) -> str:
    """Return Godot's first error with its place, or else its last line."""
    lines = plain_lines(output)
    for prefix in ("SCRIPT ERROR", "ERROR"):
        for number, line in enumerate(lines):
            if line.startswith(prefix):
                return " ".join(lines[number : number + 2])[:_LONGEST_QUOTE]
    if not lines:
        return "it printed nothing"
    return lines[-1][:_LONGEST_QUOTE]


def script_errors(lines: Sequence[str]) -> list[str]:
    """Return each error of a script in the game, once, with its place."""
    errors = []
    for line, place in zip(lines, lines[1:]):
        if line.startswith("SCRIPT ERROR") and "res://" in place:
            errors.append(f"{line.removeprefix('SCRIPT ERROR: ')} {place}"[:_LONGEST_QUOTE])
    return list(dict.fromkeys(errors))


def load_failure(lines: Sequence[str]) -> str | None:
    """Describe the first thing of the game that Godot could not load, in our words and then in Godot's."""
    parse_error = ""
    for number, line in enumerate(lines):
        if line.startswith("SCRIPT ERROR: Parse Error") and not parse_error:
            parse_error = line + " "
        if not line.startswith(("ERROR", "USER ERROR")):
            continue
        if _UNKNOWN_UID in line:
            return f"a uid:// path could not be loaded; Godot said: {line} {_script_place(lines[number:])}".strip()
        for pattern in _LOAD_FAILURES:
            if match := pattern.search(line):
                quote = (parse_error + line)[:_LONGEST_QUOTE]
                return f"{_cause(match[1], line)}; Godot said: {quote}"
    return None


def _cause(name: str, line: str) -> str:
    if name.endswith(".cs") and "No loader found" in line:
        return f"{name} is a C# script, which only the .NET build of Godot can load"
    return f"{name} could not be loaded"


def _script_place(lines: Sequence[str]) -> str:
    """Return the line of an error's backtrace that names the script, if Godot printed one."""
    for line in lines[:4]:
        if line.startswith("[0]"):
            return line.removeprefix("[0] ")
    return ""
