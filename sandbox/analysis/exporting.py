"""Writes a whole level for another program, and reads it back to check that it has the same ledges."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from sandbox.analysis.jumps import measure_jump
from sandbox.edges.comparing import unmatched_length
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Rule
from sandbox.errors import InputError
from sandbox.formats.files import back_up, read_bytes, refuse_read_only, same_file, write_file
from sandbox.formats.json_document import FORMAT, dumps, without_empty
from sandbox.formats.loading import load_level
from sandbox.formats.native.level import game_layer_at, write_setup
from sandbox.formats.native.sidecar import sidecar_of
from sandbox.formats.writers.common import WrittenLevel
from sandbox.formats.writers.glb import write_glb
from sandbox.formats.writers.godot_level import write_scene
from sandbox.formats.writers.obj import write_obj
from sandbox.formats.writers.quake_map import write_map
from sandbox.level.layers import Layers
from sandbox.level.model import Level
from sandbox.level.spawns import default_spawn
from sandbox.physics.body import at_start
from sandbox.physics.world import World

LEVEL_SUFFIXES = (".tscn", ".glb", ".obj", ".map")

_SAME_LEDGES = 0.005  # metres of ledge by which two levels may differ, and count as the same


@dataclass
class ExportReport:
    """What came of writing a level."""

    files: list[Path]
    losses: list[str]  # sentences that say what the format could not hold
    copies: list[Path] = field(default_factory=list)  # of the files that were replaced
    check: str = ""  # a sentence that says how the ledges compare when it is read back
    is_same: bool = False


def export_level(level: Level, path: Path, rule: Rule = "solid") -> ExportReport:
    """Write a level in the format that a file's name asks for, with a sidecar. Raises InputError.

    A copy is kept of each file that is replaced by something else.
    """
    if path.suffix.lower() not in LEVEL_SUFFIXES:
        raise InputError(f"{path}: a level is exported as {', '.join(LEVEL_SUFFIXES)}")
    ledges = _ledges_at_start(level, rule)
    if not ledges.world.bodies:
        raise InputError(f"{path}: the level starts with no body, so there is nothing to export")
    level = replace(level, spawn=level.spawn or default_spawn(ledges.world, level.settings))
    written = _written(level, path, ledges)
    contents = {path: written.content, sidecar_of(path): _sidecar_text(level, path, written)}
    if written.materials:
        contents[path.with_suffix(".mtl")] = written.materials
    report = ExportReport(list(contents), written.losses)
    for file in contents:
        _refuse_to_replace(level, file)
    for file, content in contents.items():
        data = content.encode("utf-8", "replace") if isinstance(content, str) else content
        if file.is_file() and file.stat().st_size and read_bytes(file) != data:
            report.copies.append(back_up(file))
        write_file(file, data)
    _check(report, level, path, ledges)
    return report


def _ledges_at_start(level: Level, rule: Rule) -> EdgeIndex:
    return EdgeIndex(World(at_start(level.bodies)), level.settings, rule)


def _written(level: Level, path: Path, ledges: EdgeIndex) -> WrittenLevel:
    match path.suffix.lower():
        case ".glb":
            return write_glb(level)
        case ".obj":
            return write_obj(level, path.with_suffix(".mtl").name)
        case ".map":
            return write_map(level)
        case _:
            jump = measure_jump(level.settings)
            return write_scene(level, ledges, jump.height, jump.length)


def _sidecar_text(level: Level, path: Path, written: WrittenLevel) -> str:
    """Return the sidecar that gives an exported file the level's character, its spawn and its roles."""
    if written.holds_markers:
        level = replace(level, markers=(), npcs=())
    conventions = replace(written.conventions, declared=level.settings.declared)
    setup = write_setup(level, Layers(conventions, game_layer_at(path, level)))
    options = {"scale": 1.0, "up": "y"}  # A game file in that folder may give others.
    return dumps({"format": FORMAT, **setup, "import": options, **without_empty({"roles": written.roles})})


def _refuse_to_replace(level: Level, file: Path) -> None:
    sources = [level.path, *level.origin.sources]
    if any(source and same_file(source, file) for source in sources):
        raise InputError(f"{file}: the level is read from this file, which is not overwritten; choose another name")
    refuse_read_only(file)


def _check(report: ExportReport, level: Level, path: Path, ledges: EdgeIndex) -> None:
    """Read the file back, and say in the report how its ledges compare with the level's."""
    try:
        read_back = load_level(path, moves=level.moves)
    except InputError as error:
        report.check = f"It could not be read back to check its ledges: {error}."
        return
    metres = unmatched_length(ledges, _ledges_at_start(read_back, ledges.rule))
    whole_length = sum(ledge.length for ledge in ledges.ledges())
    report.is_same = metres <= _SAME_LEDGES
    if report.is_same:
        report.check = f"Read back, it has the same {whole_length:,.1f} m of ledges."
    else:
        report.check = f"Read back, {metres:,.2f} m of ledges differ from the level's {whole_length:,.1f} m."
