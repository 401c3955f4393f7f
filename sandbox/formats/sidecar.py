"""FILE.ledgelab.json: what a user adds to an imported level, kept where the other editor will not touch it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.formats.document import FORMAT, Node, dumps, read_json
from sandbox.formats.files import write_file
from sandbox.formats.level_json import SETUP_KEYS, write_setup
from sandbox.level.model import ImportOptions, Level

UP_AXES = ("y", "z", "x", "-y", "-z", "-x")
SIDECAR_SUFFIX = ".ledgelab.json"
SCALES = (1e-6, 1e6)


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name + SIDECAR_SUFFIX)


def read_sidecar(path: Path) -> dict[str, Node]:
    """The fields of a level's sidecar, of which there are none if it has no sidecar."""
    if not sidecar_of(path).exists():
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


def save_sidecar(level: Level, original: Level) -> Path:
    """Write what `level` has beyond `original`, which is its file as read without a sidecar."""
    assert level.path
    own = replace(
        level,
        spawn=None if level.spawn == original.spawn else level.spawn,
        markers=tuple(marker for marker in level.markers if not marker.source),
    )
    written: dict[str, Any] = {"format": FORMAT, **write_setup(own, original.settings)}
    usual = read_options(level.game.fields)._asdict()
    if options := {key: value for key, value in level.options._asdict().items() if value != usual[key]}:
        written["import"] = options
    written |= {"roles": level.game.own_roles} if level.game.own_roles else {}
    write_file(sidecar_of(level.path), dumps(written))
    return sidecar_of(level.path)
