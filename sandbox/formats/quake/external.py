"""The brushes that a .map takes from other maps, through misc_external_map."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.files import read_text
from sandbox.formats.imported import ImportedScene
from sandbox.formats.quake.keys import class_of, numbers, origin_of
from sandbox.formats.quake.syntax import Brush, Entity, parse_map
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    ZERO,
    add,
    vec,
)


class ExternalMaps:
    def __init__(self, path: Path, found: ImportedScene) -> None:
        self._path, self._found = path, found
        self._known: dict[Path, list[Brush]] = {}

    def included(self, entity: Entity) -> Entity:
        """A misc_external_map becomes an entity with the world brushes of the map that it names."""
        if class_of(entity) != "misc_external_map":
            return entity
        keys, placed = entity.properties, _placement(entity)
        brushes = [
            Brush(entity.line, [face._replace(points=placed(face.points)) for face in brush.faces])
            for brush in self._brushes(entity)
        ]
        own = {key: value for key, value in keys.items() if key != "origin"}
        return Entity(entity.line, {**own, "classname": keys.get("_external_map_classname", "func_group")}, brushes)

    def _brushes(self, entity: Entity) -> list[Brush]:
        path = self._path.parent / entity.properties.get("_external_map", "").replace("\\", "/")
        if path not in self._known:
            inner = self._read(path, entity)
            self._known[path] = [brush for each in inner if _is_world(class_of(each)) for brush in each.brushes]
        return self._known[path]

    def _read(self, path: Path, entity: Entity) -> list[Entity]:
        """A map may name any file on the machine, so no warning quotes what that holds."""
        cause = "is not named .map"
        if path.suffix.lower() == ".map":
            self._found.sources.append(path)
            cause = "is not an ordinary file" if os.path.exists(path) else "is missing"
            if os.path.isfile(path):
                with contextlib.suppress(InputError):
                    return parse_map(read_text(path), str(path))
                cause = "cannot be read as a map; open it by itself to see why"
        self._found.warnings.append(f"{self._path}: line {entity.line}: skipped misc_external_map: {path} {cause}")
        return []


def _is_world(kind: str) -> bool:
    return kind.startswith(("worldspawn", "func_group", "func_detail")) and "illusionary" not in kind


def _placement(entity: Entity) -> Callable[[tuple[float, ...]], tuple[float, ...]]:
    """What scales, turns and shifts a face's three points, and keeps it facing outward if it is mirrored."""
    keys = entity.properties
    angles = numbers(keys.get("_external_map_angles", ""))
    pitch, yaw, roll = (
        angles if len(angles) == 3 else (0.0, [*numbers(keys.get("_external_map_angle", "")), 0.0][0], 0.0)
    )
    size = numbers(keys.get("_external_map_scale", ""))
    size, origin = size if len(size) == 3 else [*size, 1.0][:1] * 3, origin_of(entity) or ZERO
    turns = [Transform(ZERO, turn) for turn in ((roll, 0.0, 0.0), (0.0, pitch, 0.0), (0.0, 0.0, yaw))]

    def placed(points: tuple[float, ...]) -> tuple[float, ...]:
        corners = [vec(value * k for value, k in zip(points[at : at + 3], size)) for at in (0, 3, 6)]
        for turn in turns:
            corners = list(map(turn.turn, corners))
        return tuple(
            v for corner in corners[:: -1 if size[0] * size[1] * size[2] < 0 else 1] for v in add(corner, origin)
        )

    return placed
