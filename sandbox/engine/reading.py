"""Reads a level as Godot's physics holds it, for `--engine`."""

import hashlib
import json
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath

from sandbox.engine.godot_section import player_named, unused_player_note
from sandbox.engine.project import Project, Say
from sandbox.engine.session import SCRIPTS, Answer, Session
from sandbox.engine.shapes import Reading, Shapes, matrix_of
from sandbox.engine.watching import watch
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.colours import from_shares
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder
from sandbox.formats.imported import AREA, COLLIDER, ImportedNode, ImportedScene
from sandbox.formats.json_document import JsonNode
from sandbox.formats.meshes import place_node
from sandbox.formats.native.behaviours import read_motion
from sandbox.formats.native.game import as_text
from sandbox.geometry.vec import raised, scale, vec
from sandbox.level.game import GameFile
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body
from sandbox.physics.motion import Motion

_SOURCES = (".tscn", ".scn", ".tres", ".res", ".gd", ".godot", ".glb", ".gltf", ".obj", ".meshlib")
_MOST_SOURCES = 400  # files that the window watches
_MOST_NAMED = 3  # nodes that one warning names
_DUMPING_MODULES = ("reading.py", "watching.py", "tracks.py")
_ROAMS = "it roams, falls or goes by itself"
_ONE_WAY = "a character can jump up through it in the game, but it is solid from both sides here"


def quiet(words: str) -> None:
    """Say nothing."""


@dataclass(frozen=True)
class EngineReader:
    """An importer that runs the project's scripts."""

    godot: str | Path | None = None
    say: Say = quiet

    def __call__(self, path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
        project = Project.of(path, self.godot)
        dump = scene_dump(project, player_named(game, project.scene), self.say)
        scene = _Builder(path, dump, options).scene()
        if dump["player"] and (note := unused_player_note(game, project.scene, dump["player"])):
            scene.warnings.append(f"{game.path}: {note}")
        names = [name for name in project.stamps() if name.endswith(_SOURCES)]
        used = {file for node in dump["nodes"] for file in (node["script"], *node["scenes"])}
        names.sort(key=lambda name: (f"res://{name}" not in used, not name.endswith(("scn", ".gd"))))
        scene.sources = [project.folder / name for name in names[:_MOST_SOURCES]]
        return scene


def scene_dump(project: Project, player: str, say: Say) -> Answer:
    """Return the nodes, shapes and motions that Godot has for a scene. They are cached until a file changes."""
    cache_name = hashlib.sha256(repr(project).encode("utf-8", "replace")).hexdigest()[:16]
    cache_file = cache_folder() / "scenes" / f"{cache_name}.json"
    stamp = _stamp(project)
    cached_text = cache_file.read_text("utf-8", "replace") if cache_file.exists() else ""
    if cached_text.startswith(stamp):
        dump: Answer = json.loads(cached_text.removeprefix(stamp))
        if _is_for_player(dump, player):
            return dump
    with Session(project, project.runnable(say), player) as session:
        dump = session.start(plays=False)
        dump |= session.ask("read")
        dump |= asdict(watch(session, dump))
        session.check_scripts()
        dump["script_errors"] = session.script_errors()
    dump["requested_player"] = player
    cache_file.parent.mkdir(parents=True, exist_ok=True)
    write_file(cache_file, stamp + json.dumps(dump))
    return dump


def _stamp(project: Project) -> str:
    """Return a digest of all that a dump depends on: the project's files, and the code that makes the dump."""
    code_files = sorted(SCRIPTS.glob("*.gd")) + [Path(__file__).with_name(name) for name in _DUMPING_MODULES]
    code = [path.read_bytes() for path in code_files]
    return hashlib.sha256(ascii((project.stamps(), code)).encode()).hexdigest()


def _is_for_player(dump: Answer, player: str) -> bool:
    """Return whether asking for this player would choose the body that the dump was made with."""
    if player in (dump["player"], dump["requested_player"]):
        return True
    return not player and dump["players"][:1] == [dump["player"]]


def _some_of(places: list[str]) -> str:
    distinct_places = list(dict.fromkeys(places))
    named = ", ".join(distinct_places[:_MOST_NAMED])
    if len(distinct_places) > _MOST_NAMED:
        return f"{named} and {len(distinct_places) - _MOST_NAMED:,} more"
    return named


def _stem(path: str) -> str:
    """Return the bare name of a resource's file, or "" for a resource that is built into another."""
    return "" if "::" in path else PurePosixPath(path).stem


def labels_of(node: Answer) -> dict[str, tuple[str, ...]]:
    """Return the classes and the names by which a rule can match a node."""
    classes = (*map(_stem, node["scenes"]), node["type"], _stem(node["script"]))
    return {"class": tuple(dict.fromkeys(filter(None, classes))), "name": (node["name"], *node["groups"])}


def telling_name(node: Answer) -> str:
    """Return a node's name, after that of its scene if it does not say what it is an instance of."""
    name: str = node["name"]
    scene_name = _stem(node["scenes"][0]) if node["scenes"] else ""
    return name if scene_name.lower() in name.lower() else f"{scene_name} {name}"


def _body_name(node: ImportedNode) -> str:
    """Return a body's name, or that of its parent if it has only a name such as "StaticBody3D"."""
    while node.parent and node.parent.parent:
        if not (node.labels["class"][0].endswith("Body3D") and "Body3D" in node.name):
            break
        node = node.parent
    return node.name


class _Builder:
    """Turns a dump into the nodes of an imported scene."""

    def __init__(self, path: Path, dump: Answer, options: ImportOptions) -> None:
        self._path = path
        self._dump = dump
        self._scale = options.scale
        self._shapes = Shapes(dump["shapes"])
        self._nodes: dict[str, ImportedNode] = {}
        self._doubts: dict[str, list[str]] = defaultdict(list)
        self._parts: list[ImportedNode] = []

    def scene(self) -> ImportedScene:
        dump = self._dump
        for node in dump["nodes"]:
            self._add_node(node)
        for node in dump["nodes"]:
            if node["shapes"] and node["path"] != dump["player"]:
                self._add_shapes(node)
        if len(self._parts) > limits.BODIES:
            raise InputError(f"{self._path}: the scene has more shapes than the limit of {limits.BODIES:,}")
        if player := self._nodes.get(dump["player"]):
            player.role = "spawn"
            player.why = "it is the player"
            player.has_own_role = True
            player.point = scale(raised(vec(dump["foot"]), dump["size"][1] / 2), self._scale)
        warnings = [f"{self._path}: {_some_of(places)}: {cause}" for cause, places in self._doubts.items()]
        warnings += [f"{self._path}: a script failed: {error}" for error in dump["script_errors"]]
        return ImportedScene([*self._nodes.values(), *self._parts], warnings=warnings)

    def _add_node(self, node: Answer) -> None:
        path = node["path"]
        name = node["name"]
        keys = {key: as_text(value) for key, value in node["keys"].items()}
        imported = ImportedNode(
            f"node {name if path == '.' else path}",
            telling_name(node),
            labels=labels_of(node),
            keys={**keys, "path": path},
            parent=None if path == "." else self._nodes.get(path.rpartition("/")[0] or "."),
        )
        if node["place"]:
            imported.matrix = matrix_of(node["place"], self._scale)
            place_node(imported, imported.matrix, ImportOptions(), forward=-1.0)
        self._nodes[path] = imported

    def _why_not_solid(self, node: Answer) -> str:
        """Return why the player cannot stand on a node, or "" if it can."""
        if node["kind"] == "area":
            return "an area is nothing until a rule names it"
        if node.get("is_excepted"):
            return "it has a collision exception with the player"
        if not node["layer"] & self._dump["mask"]:
            return "it is on no layer that the player collides with"
        if node["path"] in self._dump["left_out"]:
            return _ROAMS
        return ""

    def _add_shapes(self, node: Answer) -> None:
        path = node["path"]
        holder = self._nodes[path]
        why_not_solid = self._why_not_solid(node)
        is_solid = not why_not_solid
        if why_not_solid == _ROAMS:
            self._doubts[f"{_ROAMS}, so it is left out"].append(holder.source)
        elif path in self._dump["doubts"]:
            self._doubts[self._dump["doubts"][path]].append(holder.source)
        motion = self._motion(path) if is_solid else None
        name = _body_name(holder)
        for shape_id, place, maker_path in node["shapes"]:
            maker = self._nodes.get(maker_path, holder)
            try:
                reading = self._shapes.read(shape_id, matrix_of(place, self._scale), is_solid)
            except InputError as error:
                self._doubts[f"it is skipped: {error}"].append(maker.source)
                continue
            if reading.doubt:
                self._doubts[reading.doubt].append(maker.source)
            # A sheet among a body's other shapes is most often the top of something, and has no way up to it.
            if reading.is_one_way and len(node["shapes"]) == 1 and self._is_overhead(reading):
                self._doubts[_ONE_WAY].append(maker.source)
            for shape, transform in reading.parts:
                part = replace(maker, name=name, parent=maker, shape=shape, transform=transform, motion=motion)
                part.pivot = holder.point
                part.colour = from_shares(node["colour"]) if node.get("colour") else None
                if is_solid:
                    part.role = "mover" if motion else "solid"
                    part.why = "Godot collides with it"
                    part.purpose = COLLIDER
                else:
                    part.role = "ignore"
                    part.why = why_not_solid
                    part.purpose = AREA
                self._parts.append(part)

    def _is_overhead(self, reading: Reading) -> bool:
        """Return whether the whole of a shape is higher than the head of the player as it starts."""
        if not self._dump["player"]:
            return False
        head = (self._dump["foot"][1] + self._dump["size"][1]) * self._scale
        return any(Body(0, shape, transform).bounds()[1] > head for shape, transform in reading.parts)

    def _motion(self, path: str) -> Motion | None:
        if path not in self._dump["motions"]:
            return None
        motion = read_motion(JsonNode(self._dump["motions"][path], str(self._path), path))
        keys = tuple(replace(key, offset=scale(key.offset, self._scale)) for key in motion.keys)
        return replace(motion, group=f"node {path}", keys=keys)
