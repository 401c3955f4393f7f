"""Reads the brushes and patches that a .map takes from other maps, through misc_external_map."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.files import read_text
from sandbox.formats.imported import ImportedScene
from sandbox.formats.quake.keys import class_of, is_world, number_of, numbers, origin_of
from sandbox.formats.quake.syntax import Brush, Entity, MapFace, Patch, parse_map
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, add, vec


class ExternalMaps:
    """The maps that one map includes, each read once. Their paths and warnings are added to the scene."""

    def __init__(self, path: Path, scene: ImportedScene) -> None:
        self._path = path
        self._scene = scene
        self._known: dict[Path, list[Entity]] = {}

    def included(self, entity: Entity) -> Entity:
        """Return a misc_external_map with the brushes and patches of its world, or any other entity as it is."""
        if class_of(entity) != "misc_external_map":
            return entity
        placement = _Placement(entity)
        keys = {key: value for key, value in entity.properties.items() if key != "origin"}
        keys["classname"] = keys.get("_external_map_classname", "func_group")
        included = Entity(entity.line, keys)
        for inner in self._world(entity):
            for brush in inner.brushes:
                included.brushes.append(Brush(entity.line, [placement.face(face) for face in brush.faces]))
            for patch in inner.patches:
                included.patches.append(Patch(entity.line, patch.texture, placement.rows(patch.rows)))
        return included

    def _world(self, entity: Entity) -> list[Entity]:
        path = self._path.parent / entity.properties.get("_external_map", "").replace("\\", "/")
        if path not in self._known:
            self._known[path] = [inner for inner in self._read(path, entity) if is_world(inner)]
        return self._known[path]

    def _read(self, path: Path, entity: Entity) -> list[Entity]:
        """Return a map's entities, or warn. A map may name any file on the machine, so no warning quotes one."""
        cause = "is not named .map"
        if path.suffix.lower() == ".map":
            self._scene.sources.append(path)
            cause = "is not an ordinary file" if os.path.exists(path) else "is missing"
            if os.path.isfile(path):
                with contextlib.suppress(InputError):
                    return parse_map(read_text(path), str(path))
                cause = "cannot be read as a map; open it by itself to see why"
        self._scene.warnings.append(f"{self._path}: line {entity.line}: skipped misc_external_map: {path} {cause}")
        return []


class _Placement:
    """Scales, turns and shifts what an entity includes, and keeps it facing outward if it is mirrored."""

    def __init__(self, entity: Entity) -> None:
        keys = entity.properties
        angles = numbers(keys.get("_external_map_angles", ""))
        if len(angles) != 3:
            angles = [0.0, number_of(entity, "_external_map_angle"), 0.0]
        pitch, yaw, roll = angles
        size = numbers(keys.get("_external_map_scale", ""))
        if len(size) != 3:
            factor = size[0] if size else 1.0
            size = [factor, factor, factor]
        self._size = size
        self._is_mirrored = size[0] * size[1] * size[2] < 0
        self._origin = origin_of(entity) or ZERO
        self._turns = [Transform(ZERO, turn) for turn in ((roll, 0.0, 0.0), (0.0, pitch, 0.0), (0.0, 0.0, yaw))]

    def face(self, face: MapFace) -> MapFace:
        corners = self._points([vec(face.points[start : start + 3]) for start in (0, 3, 6)])
        return replace(face, points=tuple(value for corner in corners for value in corner))

    def rows(self, rows: list[list[Vec]]) -> list[list[Vec]]:
        return [self._points(row) for row in rows]

    def _points(self, points: list[Vec]) -> list[Vec]:
        placed = [vec(value * factor for value, factor in zip(point, self._size)) for point in points]
        for turn in self._turns:
            placed = [turn.turn(point) for point in placed]
        if self._is_mirrored:
            placed.reverse()
        return [add(point, self._origin) for point in placed]
