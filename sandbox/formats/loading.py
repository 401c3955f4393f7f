"""Open a level of any format, by path or by the name of a bundled one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sandbox.collector import collector_paused
from sandbox.errors import InputError, NeedsEngine, did_you_mean
from sandbox.formats.files import fingerprint
from sandbox.formats.gltf.reader import read_gltf
from sandbox.formats.godot.reader import read_tscn
from sandbox.formats.imported import ImportedScene
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.formats.moves import missing_moves, moves_named
from sandbox.formats.native.game import game_candidates, read_game, read_rules
from sandbox.formats.native.level import read_level, read_setup
from sandbox.formats.native.settings import read_layer
from sandbox.formats.native.sidecar import SCALES, UP_AXES, read_options, read_sidecar, sidecar_of
from sandbox.formats.obj import read_obj
from sandbox.formats.quake.reader import read_map
from sandbox.formats.roles import build_level
from sandbox.level.game import GameFile
from sandbox.level.layers import Layers
from sandbox.level.model import ImportOptions, Level, Stored
from sandbox.level.spawns import with_spawn_set_down
from sandbox.player.clips import Clips
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.settings import Settings

DEFAULT_LEVEL = "yard"
Importer = Callable[[Path, ImportOptions, GameFile], ImportedScene]
IMPORTERS: dict[str, Importer] = {
    ".map": read_map,
    ".obj": read_obj,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".tscn": read_tscn,
}
_EXPORT_INSTEAD = {
    ".fbx": "export it as glTF (.glb) instead",
    ".blend": "in Blender, use File > Export > glTF 2.0 instead",
    ".bsp": "open the .map that it was compiled from instead",
    ".scn": "add --engine, or in Godot save the scene as .tscn instead",
    ".unity": "export the scene as glTF (.glb) instead, with a package such as UnityGLTF or glTFast",
}
SCENES = (".tscn", ".scn")
SUFFIXES = (".json", *IMPORTERS)


def bundled_levels() -> dict[str, Path]:
    """By name. They are inside the package when it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "levels" if (package / "levels").is_dir() else package.parent / "levels"
    paths = sorted(path for path in folder.iterdir() if path.suffix in SUFFIXES and "." not in path.stem)
    return {path.stem: path for path in paths}


def find_level(name: str | Path) -> Path:
    path, bundled = Path(name), bundled_levels()
    try:
        if path.is_file():
            return path
    except (OSError, ValueError):
        raise InputError(f"{str(name)[:80]!r}: is not a usable file name") from None
    if path.stem in bundled and str(name) in (path.stem, bundled[path.stem].name):
        return bundled[path.stem]
    if path.exists():
        return path
    hint = "" if path.suffix or len(path.parts) > 1 else f" or bundled level; {did_you_mean(path.name, bundled)}"
    raise InputError(f"{path}: no such file{hint}")


@collector_paused()
def load_level(
    name: str | Path,
    *,
    scale: float | None = None,
    up: str | None = None,
    skip_class: tuple[str, ...] = (),
    skip_texture: tuple[str, ...] = (),
    character: str | None = None,
    moves: MoveSet = BUNDLED_MOVES,
    game: str | Path | None = None,
    engine: Importer | None = None,
) -> Level:
    """Read a level, with its game file and its sidecar. Raises InputError, whose message is fit to show.

    `engine` reads a Godot scene in place of the text reader.
    """
    path = find_level(name)
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    scene_reader = engine if suffix in SCENES else None
    if suffix in _EXPORT_INSTEAD and not scene_reader:
        kind = NeedsEngine if suffix in SCENES else InputError
        raise kind(f"{path}: Ledgelab opens no {suffix} files; {_EXPORT_INSTEAD[suffix]}")
    if suffix not in SUFFIXES and not scene_reader:
        raise InputError(f"{path}: Ledgelab opens {', '.join(SUFFIXES)}, not {suffix or 'files with no extension'}")
    if scale is not None and not SCALES[0] <= scale <= SCALES[1]:
        raise InputError(f"{path}: the scale must be from {SCALES[0]:g} to {SCALES[1]:g}, not {scale:g}")
    if up is not None and up not in UP_AXES:
        raise InputError(f"{path}: the up axis must be one of {', '.join(UP_AXES)}, not {up!r}")
    misplaced = {
        "--scale": scale is not None and suffix == ".json",
        "--up": up and suffix in (".json", ".map", *SCENES),
        "--engine": engine and not scene_reader,
        "--skip-class": skip_class and suffix != ".map",
        "--skip-texture": skip_texture and suffix != ".map",
    }
    unused = [flag for flag, wrong in misplaced.items() if wrong]
    # A bundled level belongs to no game. The game file's absence is watched too, as it may be written later.
    places = [Path(game)] if game else [] if path in bundled_levels().values() else game_candidates(path)
    own = read_game(places[-1] if places and (game or places[-1].is_file()) else None, path)
    if suffix == ".json":
        layers = Layers(Settings(declared=moves.settings), read_layer(own.fields, moves.settings))
        level = read_level(read_json(path), layers, character).with_origin(path=path, game=own)
    else:
        fields = read_sidecar(path)
        saved = read_options(own.fields, fields)
        options = ImportOptions(
            scale or saved.scale,
            up or saved.up,
            tuple(dict.fromkeys(saved.skip_class + tuple(skip_class))),
            tuple(dict.fromkeys(saved.skip_texture + tuple(skip_texture))),
        )
        own = replace(own, rules=read_rules(fields.get("roles"), in_sidecar=True) + own.rules)
        level = _import_level(scene_reader or IMPORTERS[suffix], path, options, own, fields, character, moves)
    level = level.with_origin(
        sources=(*level.origin.sources, *dict.fromkeys(places[:1] + places[-1:] if own.path else places[:1]))
    )
    for name in missing_moves(moves_named(own.fields.get("moves")), moves):
        hint = f"{own.path}: moves: {name} is not run unless you add --moves {Path(own.path or '').parent / name}"
        level = replace(level, warnings=(*level.warnings, hint))
    ignored = tuple(f"{path}: {flag} does not apply to a {suffix} file, and is ignored" for flag in unused)
    return replace(level, name=level.name or path.stem, warnings=level.warnings + ignored, moves=moves)


def _import_level(
    importer: Importer,
    path: Path,
    options: ImportOptions,
    game: GameFile,
    sidecar: Mapping[str, JsonNode],
    character: str | None,
    moves: MoveSet,
) -> Level:
    scene = importer(path, options, game)
    level, conventions = build_level(path, scene, game.rules), replace(scene.settings, declared=moves.settings)
    layers = Layers(conventions, read_layer(game.fields, moves.settings), gravity=scene.gravity)
    level = with_spawn_set_down(replace(level, settings=layers.resolve(character)))
    stored = Stored(
        layers,
        imported_spawn=None if "spawn" in sidecar else level.spawn,
        imported_markers=level.markers,
        sidecar={key: sidecar[key].value for key in ("import", "roles") if key in sidecar},
    )
    sources = (sidecar_of(path), *level.origin.sources)
    level = level.with_origin(path=path, options=options, game=game, stored=stored, sources=sources)
    return read_setup(sidecar, level, character)


def fingerprints_of(path: Path) -> tuple[str, ...]:
    """Of the two files that a save may write: a level's own, and its sidecar."""
    return (fingerprint(path), fingerprint(sidecar_of(path))) if path.name else ("", "")


@dataclass(frozen=True)
class LevelLoader:
    """How the command line asked for levels to be read. The sandbox keeps it, to read them the same way again."""

    scale: float | None = None
    up: str | None = None
    skip_class: tuple[str, ...] = ()
    skip_texture: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    clips: Clips = field(default_factory=dict)
    character: str | None = None
    moves: MoveSet = BUNDLED_MOVES
    game: Path | None = None
    engine: Importer | None = None

    def open(self, name: str | Path) -> Level:
        # Taken first, so that a file which changes while it is being read counts as changed.
        fingerprints = fingerprints_of(find_level(name))
        level = load_level(
            name,
            scale=self.scale,
            up=self.up,
            skip_class=self.skip_class,
            skip_texture=self.skip_texture,
            character=self.character,
            moves=self.moves,
            game=self.game,
            engine=self.engine,
        )
        return self.adjusted(level.with_origin(fingerprints=fingerprints))

    def for_another_level(self) -> "LevelLoader":
        """Without the options that were meant for one file."""
        return LevelLoader(clips=self.clips, character=self.character, moves=self.moves)

    def adjusted(self, level: Level) -> Level:
        try:
            settings = level.settings.changed(self.settings)
        except InputError as error:
            raise InputError(f"--set: {error}") from None
        stored = replace(
            level.origin.stored, opened=settings if self.settings or self.character else None, clips=level.clips
        )
        return replace(level.with_origin(stored=stored), settings=settings, clips={**level.clips, **self.clips})
