"""Open a level of any format, by path or by the name of a bundled one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sandbox.collector import collector_paused
from sandbox.errors import InputError, NeedsEngine, did_you_mean
from sandbox.formats.files import fingerprint
from sandbox.formats.imported import ImportedScene
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.formats.moves import missing_moves, moves_named
from sandbox.formats.native.game import game_candidates, read_game, read_rules
from sandbox.formats.native.level import read_dismissed, read_level, read_setup
from sandbox.formats.native.settings import read_layer
from sandbox.formats.native.sidecar import (
    LARGEST_SCALE,
    SMALLEST_SCALE,
    UP_AXES,
    read_options,
    read_sidecar,
    sidecar_of,
)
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
# Each is imported when it is first used, since a command needs one at most, and its workers need none.
IMPORTERS = {
    ".map": "sandbox.formats.quake.reader:read_map",
    ".obj": "sandbox.formats.obj:read_obj",
    ".gltf": "sandbox.formats.gltf.reader:read_gltf",
    ".glb": "sandbox.formats.gltf.reader:read_gltf",
    ".tscn": "sandbox.formats.godot.reader:read_tscn",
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
    """Return the bundled levels by name. They are inside an installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "levels" if (package / "levels").is_dir() else package.parent / "levels"
    paths = sorted(path for path in folder.iterdir() if path.suffix in SUFFIXES and "." not in path.stem)
    return {path.stem: path for path in paths}


def find_level(name: str | Path) -> Path:
    """Return the file that a path or a bundled level's name stands for. Raises InputError."""
    path = Path(name)
    bundled = bundled_levels()
    try:
        if path.is_file():
            return path
    except (OSError, ValueError):
        raise InputError(f"{str(name)[:80]!r}: is not a usable file name") from None
    if path.stem in bundled and str(name) in (path.stem, bundled[path.stem].name):
        return bundled[path.stem]
    if path.exists():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: no such file")
    raise InputError(f"{path}: no such file or bundled level; {did_you_mean(path.name, bundled)}")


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
    scene_reader = engine if suffix in SCENES else None
    _refuse_other_formats(path, has_engine=scene_reader is not None)
    _refuse_bad_options(path, scale, up)
    game_file, watched_files = _find_game(path, game)
    if suffix == ".json":
        layers = Layers(Settings(declared=moves.settings), read_layer(game_file.fields, moves.settings))
        level = read_level(read_json(path), layers, character).with_origin(path=path, game=game_file)
    else:
        sidecar = read_sidecar(path)
        saved = read_options(game_file.fields, sidecar)
        options = ImportOptions(
            scale=scale or saved.scale,
            up=up or saved.up,
            skip_class=tuple(dict.fromkeys([*saved.skip_class, *skip_class])),
            skip_texture=tuple(dict.fromkeys([*saved.skip_texture, *skip_texture])),
        )
        sidecar_rules = read_rules(sidecar.get("roles"), in_sidecar=True)
        game_file = replace(game_file, rules=sidecar_rules + game_file.rules)
        importer = scene_reader or resolve_name(IMPORTERS[suffix])
        level = _import_level(importer, path, options, game_file, sidecar, character, moves)
    level = level.with_origin(sources=(*level.origin.sources, *watched_files))

    is_misplaced = {
        "--scale": scale is not None and suffix == ".json",
        "--up": up and suffix in (".json", ".map", *SCENES),
        "--engine": engine and not scene_reader,
        "--skip-class": skip_class and suffix != ".map",
        "--skip-texture": skip_texture and suffix != ".map",
    }
    warnings = [*level.warnings, *_warnings_of_missing_moves(game_file, moves)]
    for flag, misplaced in is_misplaced.items():
        if misplaced:
            warnings.append(f"{path}: {flag} does not apply to a {suffix} file, and is ignored")
    return replace(level, name=level.name or path.stem, warnings=tuple(warnings), moves=moves)


def load_annotations(path: Path, game: str | Path | None) -> Level:
    """Return a level that holds only what its game file and its sidecar say, without reading its own file."""
    game_file, watched_files = _find_game(path, game)
    sidecar = read_sidecar(path)
    rules = read_rules(sidecar.get("roles"), in_sidecar=True) + game_file.rules
    dismissed = read_dismissed(sidecar["dismissed"]) if "dismissed" in sidecar else ()
    sources = (sidecar_of(path), *watched_files)
    level = Level(name=path.stem, dismissed=dismissed)
    return level.with_origin(path=path, game=replace(game_file, rules=rules), sources=sources)


def _refuse_other_formats(path: Path, has_engine: bool) -> None:
    """Raise InputError for a path that no reader takes, and say what to do instead where that is known."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    if has_engine:
        return
    if suffix in _EXPORT_INSTEAD:
        error_class = NeedsEngine if suffix in SCENES else InputError
        raise error_class(f"{path}: Ledgelab opens no {suffix} files; {_EXPORT_INSTEAD[suffix]}")
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: Ledgelab opens {', '.join(SUFFIXES)}, not {suffix or 'files with no extension'}")


def _refuse_bad_options(path: Path, scale: float | None, up: str | None) -> None:
    if scale is not None and not SMALLEST_SCALE <= scale <= LARGEST_SCALE:
        raise InputError(f"{path}: the scale must be from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}, not {scale:g}")
    if up is not None and up not in UP_AXES:
        raise InputError(f"{path}: the up axis must be one of {', '.join(UP_AXES)}, not {up!r}")


def _find_game(level_path: Path, chosen: str | Path | None) -> tuple[GameFile, list[Path]]:
    """Return a level's game file, and the paths to watch for changes to it.

    The place beside the level is watched even if it is empty, since a game file may be written there later.
    """
    if chosen:
        return read_game(Path(chosen), level_path), [Path(chosen)]
    if level_path in bundled_levels().values():  # A bundled level belongs to no game.
        return GameFile(), []
    candidates = game_candidates(level_path)
    beside_level = candidates[0]
    game_path = candidates[-1]
    if not game_path.is_file():
        return GameFile(), [beside_level]
    return read_game(game_path, level_path), list(dict.fromkeys([beside_level, game_path]))


def _warnings_of_missing_moves(game: GameFile, moves: MoveSet) -> list[str]:
    folder = Path(game.path or "").parent
    missing = missing_moves(moves_named(game.fields.get("moves")), moves)
    return [f"{game.path}: moves: {name} is not run unless you add --moves {folder / name}" for name in missing]


def _import_level(
    importer: Importer,
    path: Path,
    options: ImportOptions,
    game: GameFile,
    sidecar: Mapping[str, JsonNode],
    character: str | None,
    moves: MoveSet,
) -> Level:
    """Import another program's file, apply the game's rules to it, and add what its sidecar holds."""
    scene = importer(path, options, game)
    level = build_level(path, scene, game.rules)
    conventions = replace(scene.settings, declared=moves.settings)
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
    """Return the fingerprints of the two files that a save may write: a level's own, and its sidecar."""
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
        """Read a level with these options, and note the fingerprints of its files."""
        # They are taken first, so that a file which changes while it is being read counts as changed.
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
        """Return a loader without the options that were meant for one file."""
        return LevelLoader(clips=self.clips, character=self.character, moves=self.moves)

    def adjusted(self, level: Level) -> Level:
        """Return a level with the settings and clips of the command line laid over its own."""
        try:
            settings = level.settings.changed(self.settings)
        except InputError as error:
            raise InputError(f"--set: {error}") from None
        overridden = settings if self.settings or self.character else None
        stored = replace(level.origin.stored, opened=overridden, clips=level.clips)
        return replace(level.with_origin(stored=stored), settings=settings, clips={**level.clips, **self.clips})
