"""Large and awkward levels, written to files."""

import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.formats.native.sidecar import sidecar_of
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


def _rounded_slab(size: Vec, centre: Vec, rings: int) -> _Grid:
    """Return a slab with soft edges and a slightly uneven top, as an artist would model a platform."""

    def squared_off(values: Floats) -> Floats:
        return np.asarray(np.sign(values) * np.abs(values) ** 0.35)

    def surface(row: Floats, column: Floats) -> _Coordinates:
        from_pole = np.pi * row / rings
        longitude = np.pi * (column % (2 * rings)) / rings
        from_axis = np.minimum(1.0, 1.15 * np.sin(from_pole).round(9))
        x = size[0] / 2 * from_axis * squared_off(np.cos(longitude).round(9))
        z = size[2] / 2 * from_axis * squared_off(np.sin(longitude).round(9))
        y = size[1] / 2 * np.clip(2.5 * np.cos(from_pole), -1.0, 1.0)
        return x + centre[0], y + centre[1] + 0.02 * np.sin(3 * x) * np.sin(3 * z), z + centre[2]

    return _Grid(rings, 2 * rings, surface)


def islands(folder: Path, detailed: bool) -> Path:
    """Write 25 platforms of 670 square metres in all, with a rock on each and five coins.

    They are boxes, or else meshes of 1,000 triangles to a platform and 400 to a rock.
    """
    rng = random.Random(1)
    platforms = []
    rocks = []
    for number in range(25):
        x, z = (6.7 * index for index in divmod(number, 5))
        top = rng.uniform(0.0, 0.6) if number else 0.0
        platforms.append(_Box((5.2, 1.0, 5.2), (x, top - 0.5, z)))
        rocks.append(_Box((0.9, 0.9, 0.9), (x + rng.choice((-1.4, 1.4)), top + 0.35, z + rng.uniform(-1.4, 1.4))))
    above = [(box.position[0], box.position[1] + 1.2, box.position[2]) for box in platforms[4::5]]
    markers = [{"name": f"coin {number}", "position": position} for number, position in enumerate(above, 1)]
    level = {"format": 1, "spawn": {"position": [0, 0.1, 0]}, "markers": markers}
    if not detailed:
        bodies = [{"box": box.size, "position": box.position} for box in platforms + rocks]
        path = folder / "islands-of-boxes.json"
        path.write_text(json.dumps(level | {"bodies": bodies}))
        return path
    grids = [_rounded_slab(box.size, box.position, rings=16) for box in platforms]
    grids += [_rounded_slab(box.size, box.position, rings=10) for box in rocks]
    path = _write_grids(folder / "islands-of-meshes.obj", *grids)
    sidecar_of(path).write_text(json.dumps(level))
    return path


def mountain(folder: Path) -> Path:
    """Write a spiral of 300 platforms and 40 movers, with 20 markers."""
    rng = random.Random(1)
    bodies = []
    markers: list[dict[str, object]] = []
    angle = 0.0
    for number in range(340):
        radius = 60.0 - 0.13 * number
        x = radius * math.cos(angle)
        z = radius * math.sin(angle)
        y = 0.45 * number
        body: dict[str, object] = {"box": [rng.uniform(3, 5), 1, rng.uniform(3, 5)], "position": [x, y - 0.5, z]}
        if number % 17 in (5, 12):
            travel = rng.choice(([0, 3, 0], [4 * math.cos(angle), 0, 4 * math.sin(angle)]))
            body["motion"] = {"path": [travel], "speed": rng.uniform(1, 2), "wait": rng.uniform(0.5, 1.5)}
        if number % 17 == 16:
            markers.append({"name": f"coin {len(markers) + 1}", "position": [x, y + 0.8, z]})
        bodies.append(body)
        angle += rng.uniform(6.0, 7.5) / radius
    markers[-1]["name"] = "finish"
    level = {"format": 1, "spawn": {"position": [60, 0, 0]}, "bodies": bodies, "markers": markers}
    path = folder / "mountain.json"
    path.write_text(json.dumps(level))
    return path
