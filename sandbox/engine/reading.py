"""`--engine`: a level as Godot's physics holds it."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from sandbox.engine.godot_section import player_named, unused_player_note
from sandbox.engine.project import Project, Say
from sandbox.engine.session import SCRIPTS, Answer, Session
from sandbox.engine.shapes import Shapes, matrix_of
from sandbox.engine.tracks import TOLERANCE, fitted
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder
from sandbox.formats.imported import AREA, COLLIDER, ImportedNode, ImportedScene
from sandbox.formats.json_document import Node, plain
from sandbox.formats.meshes import placed_at
from sandbox.formats.native.behaviours import read_motion, write_motion
from sandbox.formats.native.game import as_text
from sandbox.geometry.vec import raised, scale, vec
from sandbox.level.game import Game
from sandbox.level.model import ImportOptions
from sandbox.physics.motion import Motion

_WATCHES = (5, 19, 24, 48)  # further seconds for which it watches, until all that moves has been seen to repeat
_SETTLED = 0.3  # metres that a loose body may slip and still count as ground
_TILTED = 1e-4
_SOURCES = (".tscn", ".scn", ".tres", ".res", ".gd", ".godot", ".glb", ".gltf", ".obj", ".meshlib")
_MOST_SOURCES = 400  # files that the window watches


def quiet(words: str) -> None:
    """Says nothing."""


@dataclass(frozen=True)
class EngineReader:
    """An importer that runs the project's scripts."""

    godot: str | Path | None = None
    say: Say = quiet

    def __call__(self, path: Path, options: ImportOptions, game: Game) -> ImportedScene:
        project = Project.of(path, self.godot)
        dump = scene_dump(project, player_named(game, project.scene), self.say)
        found = _Builder(path, dump, options).scene()
        if dump["player"] and (note := unused_player_note(game, project.scene, dump["player"])):
            found.warnings.append(f"{game.path}: {note}")
        names = sorted(
            (name for name in project.stamps() if name.endswith(_SOURCES)),
            key=lambda name: not name.endswith("scn"),
        )
        found.sources = [project.folder / name for name in names[:_MOST_SOURCES]]
        return found


def scene_dump(project: Project, player: str, say: Say) -> Answer:
    """It is kept until a file of the project changes."""
    name = hashlib.sha256(repr(project).encode("utf-8", "replace")).hexdigest()[:16]
    ours = [
        path.read_bytes()
        for path in (*sorted(SCRIPTS.glob("*.gd")), Path(__file__), Path(__file__).with_name("tracks.py"))
    ]
    stamp, kept = (
        hashlib.sha256(ascii((project.stamps(), ours)).encode()).hexdigest(),
        cache_folder() / "scenes" / f"{name}.json",
    )
    if kept.exists() and (text := kept.read_text("utf-8", "replace")).startswith(stamp):
        dump: Answer = json.loads(text.removeprefix(stamp))
        if _is_for_player(dump, player):
            return dump
    with Session(project, project.runnable(say), player) as session:
        dump = session.start(plays=False) | session.ask("read")
        dump |= _watched(session, dump)
        dump["requested_player"] = player
        session.check_scripts()
    kept.parent.mkdir(parents=True, exist_ok=True)
    write_file(kept, stamp + json.dumps(dump))
    return dump


def _is_for_player(dump: Answer, player: str) -> bool:
    """Return whether asking for this player would choose the body that the dump was made with."""
    if player in (dump["player"], dump["requested_player"]):
        return True
    return not player and dump["players"][:1] == [dump["player"]]


def _watched(session: Session, dump: Answer) -> Answer:
    """The motion of each body that moves, and a doubt about each that it cannot be trusted for."""
    nodes, rate = {each["path"]: each for each in dump["nodes"]}, dump["tick_rate"]
    motions, doubts, left_out = dict[str, Any](), dict[str, str](), list[str]()
    may_wait = any(each["type"] == "AnimatableBody3D" and each["kind"] for each in nodes.values())
    for turn, seconds in enumerate(_WATCHES):
        seen, is_sure = session.ask("watch", frames=seconds * rate), bool(turn) or not may_wait
        left_out += seen["gone"]
        for path, track in ((path, track) for path, track in seen["tracks"].items() if path not in left_out):
            rows, node = np.array([[0.0] * 5] * track["first"] + track["rows"]), nodes[path]
            doubts.pop(path, None)
            if node["kind"] == "rigid":
                left_out += [path] * bool(np.abs(rows[:, :3]).max() > _SETTLED)
            elif np.abs(rows[:, :4]).max() > TOLERANCE or rows[:, 4].max() > _TILTED:
                motion, sure = fitted(rows[:, :4], 1 / rate)
                roams = node["type"] == "CharacterBody3D" and node["script"] and not sure
                left_out += [path] * bool(roams and turn)
                is_sure, motions[path] = is_sure and sure, plain(write_motion(motion))
                doubts |= {} if sure else {path: "it was not seen to repeat, so it stops where it was last seen"}
                doubts |= (
                    {path: "it tilts in the game, and stays upright here"} if rows[:, 4].max() > _TILTED else {}
                )
        if is_sure:
            break
    return {"motions": motions, "doubts": doubts, "left_out": left_out}


def _some_of(places: list[str]) -> str:
    listed = list(dict.fromkeys(places))
    return ", ".join(listed[:3]) + f" and {len(listed) - 3:,} more" * (len(listed) > 3)


def _stem(path: str) -> str:
    return PurePosixPath(path).stem if "::" not in path else ""


def labels_of(node: Answer) -> dict[str, tuple[str, ...]]:
    classes = (*map(_stem, node["scenes"]), node["type"], _stem(node["script"]))
    return {"class": tuple(dict.fromkeys(filter(None, classes))), "name": (node["name"], *node["groups"])}


class _Builder:
    def __init__(self, path: Path, dump: Answer, options: ImportOptions) -> None:
        self._path, self._dump, self._scale, self._shapes = path, dump, options.scale, Shapes(dump["shapes"])
        self._nodes: dict[str, ImportedNode] = {}
        self._doubts: dict[str, list[str]] = defaultdict(list)
        self._parts: list[ImportedNode] = []

    def scene(self) -> ImportedScene:
        dump = self._dump
        for each in dump["nodes"]:
            self._add(each)
        for each in (each for each in dump["nodes"] if each["shapes"] and each["path"] != dump["player"]):
            self._add_shapes(each)
        if len(self._parts) > limits.BODIES:
            raise InputError(f"{self._path}: the scene has more shapes than the limit of {limits.BODIES:,}")
        if player := self._nodes.get(dump["player"]):
            player.role, player.why, player.has_own_role = "spawn", "it is the player", True
            player.point = scale(raised(vec(dump["foot"]), dump["size"][1] / 2), self._scale)
        warnings = [f"{self._path}: {_some_of(places)}: {cause}" for cause, places in self._doubts.items()]
        return ImportedScene([*self._nodes.values(), *self._parts], warnings=warnings)

    def _add(self, node: Answer) -> None:
        path, scene = node["path"], _stem(node["scenes"][0]) if node["scenes"] else ""
        made = self._nodes[path] = ImportedNode(
            f"node {node['name'] if path == '.' else path}",
            f"{scene} {node['name']}" if scene.lower() not in node["name"].lower() else node["name"],
            labels=labels_of(node),
            keys={**{key: as_text(value) for key, value in node["keys"].items()}, "path": path},
            parent=None if path == "." else self._nodes.get(path.rpartition("/")[0] or "."),
        )
        if node["place"]:
            made.matrix = matrix_of(node["place"], self._scale)
            placed_at(made, made.matrix, ImportOptions(), forward=-1.0)

    def _add_shapes(self, node: Answer) -> None:
        dump, path, holder = self._dump, node["path"], self._nodes[node["path"]]
        solid = node["kind"] != "area" and bool(node["layer"] & dump["mask"])
        why = (
            "an area is nothing until a rule names it"
            if node["kind"] == "area"
            else "it is on no layer that the player collides with"
        )
        if solid and path in dump["left_out"]:
            self._doubts["it roams, falls or goes by itself, so it is left out"].append(holder.source)
            solid, why = False, "it roams, falls or goes by itself"
        elif path in dump["doubts"]:
            self._doubts[dump["doubts"][path]].append(holder.source)
        motion, named = self._motion(path) if solid else None, holder
        while (
            named.parent
            and named.parent.parent
            and named.labels["class"][0].endswith("Body3D")
            and "Body3D" in named.name
        ):
            named = named.parent
        for shape, place, maker in node["shapes"]:
            owner = self._nodes.get(maker, holder)
            try:
                made = self._shapes.placed(shape, matrix_of(place, self._scale))
            except InputError as error:
                self._doubts[f"it is skipped: {error}"].append(owner.source)
                continue
            role = "ignore" if not solid else "mover" if motion else "solid"
            for own, transform in made:
                part = replace(
                    owner, name=named.name, role=role, parent=owner, shape=own, transform=transform, motion=motion
                )
                part.why, part.purpose = ("Godot collides with it", COLLIDER) if solid else (why, AREA)
                part.pivot = holder.point
                self._parts.append(part)

    def _motion(self, path: str) -> Motion | None:
        if path not in self._dump["motions"]:
            return None
        motion = read_motion(Node(self._dump["motions"][path], str(self._path), path))
        return replace(
            motion,
            group=f"node {path}",
            keys=tuple(key._replace(offset=scale(key.offset, self._scale)) for key in motion.keys),
        )
