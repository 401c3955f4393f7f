"""FILE.ledgelab.json: what a user adds to an imported level, kept where the other editor will not touch it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, Node, dumps, read_json
from sandbox.formats.native.level import SETUP_KEYS, write_setup
from sandbox.level.model import ImportOptions, Level

UP_AXES = ("y", "z", "x", "-y", "-z", "-x")
SIDECAR_SUFFIX = ".ledgelab.json"
SCALES = (1e-6, 1e6)


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name + SIDECAR_SUFFIX)


def read_sidecar(path: Path) -> dict[str, Node]:
    """The fields of a level's sidecar, of which there are none if it has no sidecar."""
    if not sidecar_of(path).is_file():
        return {}
    root = read_json(sidecar_of(path))
    root.check_format(required=False)
    return root.fields(("format", "import", "roles", *SETUP_KEYS))


def read_options(*files: Mapping[str, Node]) -> ImportOptions:
    """From the fields of a game file and of a sidecar. The later ones win."""
    options, given = ImportOptions(), dict[str, Node]()
    for fields in files:
        given |= fields["import"].fields(options._fields) if "import" in fields else {}
    if "up" in given and given["up"].text() not in UP_AXES:
        given["up"].expected(f"one of {', '.join(UP_AXES)}")
    classes, textures = (
        tuple(item.text() for item in given[key].items(1000)) if key in given else ()
        for key in ("skip_class", "skip_texture")
    )
    scale = given["scale"].number(*SCALES) if "scale" in given else options.scale
    return ImportOptions(scale, given["up"].text() if "up" in given else options.up, classes, textures)


def save_sidecar(level: Level) -> Path:
    """Write what an imported level has beyond its file and its game."""
    assert level.path
    stored, imported = level.origin.stored, Counter(level.origin.stored.imported_markers)
    markers = []
    for marker in level.markers:
        imported[marker] -= 1
        markers += [marker] * (imported[marker] < 0)
    own = replace(
        level, spawn=None if level.spawn == stored.imported_spawn else level.spawn, markers=tuple(markers)
    )
    # The places in a sidecar hold only for the scale and the axes that they were chosen under, so those are kept.
    usual, given = read_options(level.origin.game.fields)._asdict(), stored.sidecar.get("import", ())
    options = {key: value for key, value in level.options._asdict().items() if value != usual[key] or key in given}
    rest = {"import": options, "roles": stored.sidecar.get("roles")}
    written = {"format": FORMAT, **write_setup(own, stored.layers), **{key: e for key, e in rest.items() if e}}
    write_file(sidecar_of(level.path), dumps(written))
    return sidecar_of(level.path)
