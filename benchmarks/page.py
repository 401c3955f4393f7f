"""The size of the page for a large game."""

import contextlib
import io
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.report import Line
from sandbox.cli.main import main

_LEVELS = 30
_SIDE = 5  # platforms along each side of a level, each with four markers
_MOST_MEGABYTES = 20


def write_large_game(folder: Path) -> None:
    """Write 30 levels of 100 markers, one of which is too high to reach."""
    for number in range(_LEVELS):
        rng = random.Random(number)
        bodies: list[dict[str, Any]] = []
        markers: list[dict[str, Any]] = []
        for place in range(_SIDE * _SIDE):
            x, z = (6.5 * index for index in divmod(place, _SIDE))
            y = rng.uniform(0, 0.6) if place else 0.0
            bodies.append({"box": [4, 1, 4], "position": [x, y - 0.5, z]})
            for dx, dz in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
                markers.append({"name": f"coin {len(markers) + 1}", "position": [x + dx, y + 0.6, z + dz]})
        rng.choice(markers)["position"][1] += 9
        level = {"format": 1, "spawn": {"position": [0, 0, 0]}, "bodies": bodies, "markers": markers}
        (folder / f"level {number + 1:02}.json").write_text(json.dumps(level))


def measure_page(medium: Path, large: Path) -> Iterator[Line]:
    """Run `reach` on a generated game, and weigh its page."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        write_large_game(Path(folder))
        page = Path(folder, "report.html")
        main(["reach", folder, "--html", str(page)])
        megabytes = page.stat().st_size / 1e6
    work = f"The page, {_LEVELS} levels and {_LEVELS * _SIDE * _SIDE * 4:,} markers"
    yield Line(work, f"{megabytes:.1f} MB", f"{_MOST_MEGABYTES} MB", megabytes < _MOST_MEGABYTES)
