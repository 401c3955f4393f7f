"""Large and awkward levels, written to files."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec

_Coordinates = tuple[Floats, Floats, Floats]  # x, y and z, each (N,)


@dataclass(frozen=True, slots=True)
class _Grid:
    """A surface of quads, each of which is two triangles."""

    rows: int
    columns: int
    surface: Callable[[Floats, Floats], _Coordinates]  # places the vertices, given the row and the column of each


@dataclass(frozen=True, slots=True)
class _Box:
    size: Vec
    position: Vec
    yaw: float = 0.0  # degrees


def _write_grids(path: Path, *grids: _Grid) -> Path:
    """Write an OBJ file that has an object for each grid."""
    with path.open("w") as file:
        first_vertex = 1
        for number, grid in enumerate(grids):
            stride = grid.columns + 1
            row, column = np.indices((grid.rows + 1, stride)).reshape(2, -1).astype(float)
            quad_starts = (np.arange(grid.rows)[:, None] * stride + np.arange(grid.columns)).ravel() + first_vertex
            triangles = (quad_starts[:, None] + (0, 1, stride + 1, 0, stride + 1, stride)).reshape(-1, 3)
            file.write(f"o part{number}\n")
            np.savetxt(file, np.column_stack(grid.surface(row, column)), "v %.5f %.5f %.5f")
            np.savetxt(file, triangles, "f %d %d %d")
            first_vertex += len(row)
    return path


def terrain(folder: Path, triangles: int) -> Path:
    """Write rolling hills on a grid of metres, with some slopes that are too steep."""
    side = round((triangles / 2) ** 0.5)

    def surface(row: Floats, column: Floats) -> _Coordinates:
        x = row - side / 2
        z = column - side / 2
        hills = 3 * np.sin(x / 9) * np.cos(z / 7) + 0.8 * np.sin(x / 2.3 + z / 3.1)
        bumps = 0.25 * np.sin(x * 1.1) * np.sin(z * 1.3)
        return x, hills + bumps, z

    return _write_grids(folder / f"terrain-{triangles}.obj", _Grid(side, side, surface))


def rock(folder: Path, triangles: int) -> Path:
    """Write a lumpy ball, 2 m across, that is sunk into a 10 m floor."""
    rings = round((triangles / 4) ** 0.5)

    def floor(row: Floats, column: Floats) -> _Coordinates:
        return 10 * row - 5, np.zeros_like(row), 10 * column - 5

    def ball(row: Floats, column: Floats) -> _Coordinates:
        from_pole = np.pi * row / rings
        longitude = np.pi * (column % (2 * rings)) / rings
        radius = 1 + 0.12 * np.sin(5 * from_pole) * np.cos(4 * longitude)
        from_axis = radius * np.sin(from_pole)
        return 2 + from_axis * np.cos(longitude), 0.3 + radius * np.cos(from_pole), from_axis * np.sin(longitude)

    return _write_grids(folder / f"rock-{triangles}.obj", _Grid(1, 1, floor), _Grid(rings, 2 * rings, ball))


def slivers(folder: Path, triangles: int) -> Path:
    """Write triangles 40 m long that lie at 45 degrees, so that all their bounds overlap."""

    def surface(row: Floats, column: Floats) -> _Coordinates:
        across = 80 * row / triangles - 20
        along = 40 * column - 20
        return (across + along) * 0.7071, np.sin(across / 3 + along / 40), (along - across) * 0.7071

    return _write_grids(folder / f"slivers-{triangles}.obj", _Grid(triangles // 2, 1, surface))


def _write_boxes(path: Path, floor_width: float, boxes: list[_Box]) -> Path:
    """Write a level of boxes on a square floor."""
    floor = {"box": [floor_width, 1, floor_width], "position": [0, -0.5, 0]}
    bodies = [{"box": box.size, "position": box.position, "rotation": [0, box.yaw, 0]} for box in boxes]
    path.write_text(json.dumps({"format": 1, "spawn": {"position": [-8, 0, 0]}, "bodies": [floor, *bodies]}))
    return path


def pile(folder: Path, count: int) -> Path:
    """Write a level of boxes that all overlap."""
    rng = random.Random(1)
    boxes = []
    for _ in range(count):
        position = (rng.uniform(-1, 1), rng.uniform(0, 1), rng.uniform(-1, 1))
        boxes.append(_Box((2.0, 1.0, 2.0), position, rng.uniform(0, 90)))
    return _write_boxes(folder / f"pile-{count}.json", 20, boxes)


def tower(folder: Path, count: int) -> Path:
    """Write a level that is a spiral stair."""
    steps = []
    for step in range(count):
        angle = step / 2
        position = (4 * np.cos(angle), 0.3 * step + 0.15, 4 * np.sin(angle))
        steps.append(_Box((2.0, 0.3, 2.0), position, -np.degrees(angle)))
    return _write_boxes(folder / f"tower-{count}.json", 20, steps)


def plain(folder: Path, width: int) -> Path:
    """Write a level that is a floor with fifty boxes on one half."""
    rng = random.Random(1)
    half = width / 2 - 2
    boxes = [_Box((4.0, 1.5, 4.0), (rng.uniform(0, half), 0.75, rng.uniform(-half, half))) for _ in range(50)]
    return _write_boxes(folder / f"plain-{width}.json", width, boxes)
