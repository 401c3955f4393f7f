"""Reads and writes FILE.ledgelab.json, which keeps a user's additions to an imported level beside it."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT, Fields, JsonNode, read_json, text_in, without_empty
from sandbox.formats.native.level import SETUP_KEYS, read_setup, write_setup
from sandbox.formats.native.readable import write_readable
from sandbox.level.marker import Marker
from sandbox.level.model import ImportOptions, Level
from sandbox.records import field_names, field_values

UP_AXES = ("y", "z", "x", "-y", "-z", "-x")
SIDECAR_SUFFIX = ".ledgelab.json"
SMALLEST_SCALE = 1e-6
LARGEST_SCALE = 1e6
_MOST_SKIPPED = 1000


def sidecar_of(path: Path) -> Path:
    """Return the path of a level's sidecar, whether or not it exists."""
    return path.with_name(path.name + SIDECAR_SUFFIX)


def read_sidecar(path: Path) -> dict[str, JsonNode]:
    """Return the members of a level's sidecar. There are none if it has no sidecar."""
    if not sidecar_of(path).is_file():
        return {}
    return _fields_of(read_json(sidecar_of(path)))


def _fields_of(root: JsonNode) -> dict[str, JsonNode]:
    root.check_format(required=False)
    return root.fields(("format", "import", "roles", *SETUP_KEYS))


def read_options(*files: Fields) -> ImportOptions:
    """Read the import options from the members of a game file and of a sidecar. The later ones win."""
    defaults = ImportOptions()
    given: dict[str, JsonNode] = {}
    for fields in files:
        if "import" in fields:
            given.update(fields["import"].fields(field_names(ImportOptions)))
    up = text_in(given, "up", defaults.up)
    if up not in UP_AXES:
        given["up"].expected(f"one of {', '.join(UP_AXES)}")
    skip_class = _read_patterns(given.get("skip_class"))
    skip_texture = _read_patterns(given.get("skip_texture"))
    scale = given["scale"].number(SMALLEST_SCALE, LARGEST_SCALE) if "scale" in given else defaults.scale
    return ImportOptions(scale, up, skip_class, skip_texture)


def _read_patterns(node: JsonNode | None) -> tuple[str, ...]:
    if node is None:
        return ()
    return tuple(item.text() for item in node.items(_MOST_SKIPPED))


def keeps_imported_markers(level: Level) -> bool:
    """Return whether a level has every marker of its imported file unchanged. A sidecar can only add markers."""
    return Counter(level.origin.stored.imported_markers) <= Counter(level.markers)


def save_sidecar(level: Level) -> Path:
    """Write what an imported level has beyond its file and its game. Raises InputError, and then writes nothing."""
    assert level.path
    if not keeps_imported_markers(level):
        raise InputError(
            f"{sidecar_of(level.path)}: cannot hold a change to a marker of {level.path.name}; "
            "use Save as to keep this as a level of your own"
        )
    stored = level.origin.stored
    spawn = None if level.spawn == stored.imported_spawn else level.spawn
    additions = replace(level, spawn=spawn, markers=_added_markers(level))
    import_members = {"import": _write_options(level), "roles": stored.sidecar.get("roles")}
    written = {"format": FORMAT, **write_setup(additions, stored.layers), **without_empty(import_members)}

    def read(root: JsonNode) -> None:
        fields = _fields_of(root)
        read_options(fields)
        read_setup(fields, level)

    write_readable(sidecar_of(level.path), written, read)
    return sidecar_of(level.path)


def _added_markers(level: Level) -> tuple[Marker, ...]:
    """Return the markers that did not come from the imported file."""
    imported = Counter(level.origin.stored.imported_markers)
    added = []
    for marker in level.markers:
        if imported[marker]:
            imported[marker] -= 1
        else:
            added.append(marker)
    return tuple(added)


def _write_options(level: Level) -> dict[str, Any]:
    """Return the import options that differ from the game's, or that the sidecar already gave.

    They are kept because the places in a sidecar hold only for the scale and the axes that they were chosen under.
    """
    game_options = field_values(read_options(level.origin.game.fields))
    already_given = level.origin.stored.sidecar.get("import", ())
    options = field_values(level.options)
    return {key: value for key, value in options.items() if value != game_options[key] or key in already_given}
