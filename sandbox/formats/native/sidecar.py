"""FILE.ledgelab.json: what a user adds to an imported level, kept where the other editor will not touch it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT, JsonNode, read_json
from sandbox.formats.native.level import SETUP_KEYS, read_setup, write_setup
from sandbox.formats.native.readable import write_readable
from sandbox.level.model import ImportOptions, Level
from sandbox.records import field_names, field_values

UP_AXES = ("y", "z", "x", "-y", "-z", "-x")
SIDECAR_SUFFIX = ".ledgelab.json"
SCALES = (1e-6, 1e6)


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name + SIDECAR_SUFFIX)


def read_sidecar(path: Path) -> dict[str, JsonNode]:
    """The fields of a level's sidecar, of which there are none if it has no sidecar."""
    if not sidecar_of(path).is_file():
        return {}
    return _fields_of(read_json(sidecar_of(path)))


def _fields_of(root: JsonNode) -> dict[str, JsonNode]:
    root.check_format(required=False)
    return root.fields(("format", "import", "roles", *SETUP_KEYS))


def read_options(*files: Mapping[str, JsonNode]) -> ImportOptions:
    """From the fields of a game file and of a sidecar. The later ones win."""
    options, given = ImportOptions(), dict[str, JsonNode]()
    for fields in files:
        given |= fields["import"].fields(field_names(options)) if "import" in fields else {}
    if "up" in given and given["up"].text() not in UP_AXES:
        given["up"].expected(f"one of {', '.join(UP_AXES)}")
    classes, textures = (
        tuple(item.text() for item in given[key].items(1000)) if key in given else ()
        for key in ("skip_class", "skip_texture")
    )
    scale = given["scale"].number(*SCALES) if "scale" in given else options.scale
    return ImportOptions(scale, given["up"].text() if "up" in given else options.up, classes, textures)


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
    imported = Counter(stored.imported_markers)
    markers = []
    for marker in level.markers:
        if imported[marker]:
            imported[marker] -= 1
        else:
            markers.append(marker)
    own = replace(
        level, spawn=None if level.spawn == stored.imported_spawn else level.spawn, markers=tuple(markers)
    )
    # The places in a sidecar hold only for the scale and the axes that they were chosen under, so those are kept.
    usual, given = field_values(read_options(level.origin.game.fields)), stored.sidecar.get("import", ())
    options = {
        key: value for key, value in field_values(level.options).items() if value != usual[key] or key in given
    }
    rest = {"import": options, "roles": stored.sidecar.get("roles")}
    written = {"format": FORMAT, **write_setup(own, stored.layers), **{key: e for key, e in rest.items() if e}}

    def read(root: JsonNode) -> None:
        fields = _fields_of(root)
        read_options(fields)
        read_setup(fields, level)

    write_readable(sidecar_of(level.path), written, read)
    return sidecar_of(level.path)
