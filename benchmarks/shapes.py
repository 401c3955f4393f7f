"""Large and awkward levels, written to files."""

import json
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sandbox.geometry.arrays import Floats

_Surface = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]


def _write_grids(path: Path, *grids: tuple[int, int, _Surface]) -> Path:
    with path.open("w") as file:
        first = 1
        for number, (rows, columns, surface) in enumerate(grids):
            i, j = np.indices((rows + 1, columns + 1)).reshape(2, -1).astype(float)
            a = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel() + first
            file.write(f"o part{number}\n")
            np.savetxt(file, np.column_stack(surface(i, j)), "v %.5f %.5f %.5f")
            np.savetxt(
                file, (a[:, None] + (0, 1, columns + 2, 0, columns + 2, columns + 1)).reshape(-1, 3), "f %d %d %d"
            )
            first += len(i)
    return path


def terrain(folder: Path, triangles: int) -> Path:
    """Rolling hills on a grid of metres, with some slopes that are too steep."""
    side = round((triangles / 2) ** 0.5)

    def surface(i: Floats, j: Floats) -> tuple[Floats, Floats, Floats]:
        x, z = i - side / 2, j - side / 2
        hills = 3 * np.sin(x / 9) * np.cos(z / 7) + 0.8 * np.sin(x / 2.3 + z / 3.1)
        return x, hills + 0.25 * np.sin(x * 1.1) * np.sin(z * 1.3), z

    return _write_grids(folder / f"terrain-{triangles}.obj", (side, side, surface))


def rock(folder: Path, triangles: int) -> Path:
    """A lumpy ball, 2 m across, sunk into a 10 m floor."""
    rings = round((triangles / 4) ** 0.5)

    def surface(i: Floats, j: Floats) -> tuple[Floats, Floats, Floats]:
        down, round_ = np.pi * i / rings, np.pi * (j % (2 * rings)) / rings
        radius = 1 + 0.12 * np.sin(5 * down) * np.cos(4 * round_)
        across = radius * np.sin(down)
        return 2 + across * np.cos(round_), 0.3 + radius * np.cos(down), across * np.sin(round_)

    floor: _Surface = lambda i, j: (10 * i - 5, 0 * i, 10 * j - 5)  # noqa: E731
    return _write_grids(folder / f"rock-{triangles}.obj", (1, 1, floor), (rings, 2 * rings, surface))


def slivers(folder: Path, triangles: int) -> Path:
    """Triangles 40 m long that lie at 45 degrees, so that all their bounds overlap."""

    def surface(i: Floats, j: Floats) -> tuple[Floats, Floats, Floats]:
        across, along = 80 * i / triangles - 20, 40 * j - 20
        return (across + along) * 0.7071, np.sin(across / 3 + along / 40), (along - across) * 0.7071

    return _write_grids(folder / f"slivers-{triangles}.obj", (triangles // 2, 1, surface))


def _write_boxes(path: Path, width: float, boxes: list[tuple[list[float], list[float], float]]) -> Path:
    bodies = [{"box": size, "position": place, "rotation": [0, turn, 0]} for size, place, turn in boxes]
    floor = {"box": [width, 1, width], "position": [0, -0.5, 0]}
    path.write_text(json.dumps({"format": 1, "spawn": {"position": [-8, 0, 0]}, "bodies": [floor, *bodies]}))
    return path


def pile(folder: Path, count: int) -> Path:
    """Boxes that all overlap."""
    pick = random.Random(1).uniform
    boxes = [([2.0, 1.0, 2.0], [pick(-1, 1), pick(0, 1), pick(-1, 1)], pick(0, 90)) for _ in range(count)]
    return _write_boxes(folder / f"pile-{count}.json", 20, boxes)


def tower(folder: Path, count: int) -> Path:
    """A spiral stair."""
    steps = [
        ([2.0, 0.3, 2.0], [4 * np.cos(n / 2), 0.3 * n + 0.15, 4 * np.sin(n / 2)], -np.degrees(n / 2))
        for n in range(count)
    ]
    return _write_boxes(folder / f"tower-{count}.json", 20, steps)


def plain(folder: Path, width: int) -> Path:
    """A floor with fifty boxes on one half."""
    pick, half = random.Random(1).uniform, width / 2 - 2
    boxes = [([4.0, 1.5, 4.0], [pick(0, half), 0.75, pick(-half, half)], 0.0) for _ in range(50)]
    return _write_boxes(folder / f"plain-{width}.json", width, boxes)
