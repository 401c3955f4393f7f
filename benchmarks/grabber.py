"""The add-on's ledge grabber, run in real Godot."""

import contextlib
import io
import json
import shutil
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.report import Line, as_multiple
from sandbox.cli.main import main
from sandbox.engine.process import Process
from sandbox.engine.program import find_godot
from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Vec
from sandbox.physics.body import Body, Box, Mesh
from sandbox.physics.piece import pieces_of

_GAME = Path(__file__).resolve().parents[1] / "tests" / "data" / "games" / "hanger"

# The columns of a trace's row, after x, y and z.
_STATE = 3
_MICROSECONDS = 4

# The controls of each tick, as the runner reads them.
_FALL_PAST = [[-0.01, 0, False, False]] * 25
_CATCH = [[-1, 0, False, False]] * 35
_SHIMMY = [[0, 1, False, False]] * 1200


def _triangle_corners(mesh: Mesh) -> list[Vec]:
    """Return three corners for each triangle of a mesh, wound clockwise as Godot wants them."""
    indices = []
    for face in mesh.faces:
        for corner in range(1, len(face) - 1):
            indices += [face[0], face[corner + 1], face[corner]]
    return [(x, y, z) for x, y, z in mesh.points[indices].tolist()]


def scene_text(bodies: Iterable[Body]) -> str:
    """Return the text of a Godot scene that has a static body for each of ours."""
    shapes = ["[gd_scene format=3]"]
    nodes = ['[node name="Level" type="Node3D"]']
    for body in bodies:
        if isinstance(body.shape, Mesh):
            kind = "Concave"
            key = "data"
            points = _triangle_corners(body.shape)
        else:
            kind = "Convex"
            key = "points"
            points = list(pieces_of(body.placed(Transform()))[0].solid.vertices)
        numbers = ", ".join(f"{value:.7f}" for point in points for value in body.transform.apply(point))
        shapes.append(f'[sub_resource type="{kind}PolygonShape3D" id="s{body.id}"]')
        shapes.append(f"{key} = PackedVector3Array({numbers})")
        nodes.append(f'[node name="B{body.id}" type="StaticBody3D" parent="."]')
        nodes.append(f'[node name="Shape" type="CollisionShape3D" parent="B{body.id}"]')
        nodes.append(f'shape = SubResource("s{body.id}")')
    return "\n".join(shapes + nodes) + "\n"


def grabber_traces(folder: Path, runs: list[dict[str, Any]], physics: str = "GodotPhysics3D") -> Any:
    """Play some runs in Godot, in a new project at `folder`, and return the trace of each.

    A run has `bodies`, a `start` and `controls`. A trace has rows of x, y, z, state and microseconds.
    """
    project = Path(shutil.copytree(_GAME, folder), "project.godot")
    project.write_text(project.read_text().replace("DEFAULT", physics))
    assert main(["addon", str(folder)]) == 0
    for number, run in enumerate(runs):
        scene = folder / f"{number}.tscn"
        ledges = folder / f"{number}_ledges.tscn"
        scene.write_text(scene_text(run.pop("bodies")))
        assert main(["edges", str(scene), "-o", str(ledges)]) == 0
        run["scene"] = f"res://{scene.name}"
        run["ledges"] = f"res://{ledges.name}"
    (folder / "runs.json").write_text(json.dumps(runs))
    command = [find_godot(), "--headless", "--path", str(folder), "--fixed-fps", "60", "--quit-after", "99999"]
    command += ["-s", "runner.gd", "--", "runs.json", "traces.json"]
    with Process() as godot:
        godot.start(command)
        status = godot.wait(200)
        output = godot.output()
    assert status is not None, "Godot hung"
    assert "ERROR" not in output, output[:2000]
    return json.loads((folder / "traces.json").read_text())


def _pillars(side: int) -> dict[str, Any]:
    """Return a run among a square of pillars, each of which has four ledges.

    The character falls past the middle one, catches it, and shimmies round it.
    """
    places = [(6.0 * (x - side // 2), -2.0, 6.0 * (z - side // 2)) for x in range(side) for z in range(side)]
    bodies = [Body(body_id, Box((2.0, 4.0, 2.0)), Transform(place)) for body_id, place in enumerate(places)]
    return {"bodies": bodies, "start": [1.4, 3, 0], "controls": _FALL_PAST + _CATCH + _SHIMMY}


def measure_grabber(medium: Path, large: Path) -> Iterator[Line]:
    """Compare the add-on's tick among 10,000 ledges with the mean of its tick among 100, before and after."""
    try:
        find_godot()
    except InputError:
        yield Line("The add-on's tick", "Godot was not found")
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        traces = grabber_traces(Path(folder, "game"), [_pillars(side) for side in (5, 50, 5)])
    assert all(trace[-1][_STATE] == "SHIMMYING" for trace in traces)
    for words, ticks in (("falling", slice(5, 35)), ("shimmying", slice(60, None))):
        before, many, after = (statistics.median(row[_MICROSECONDS] for row in trace[ticks]) for trace in traces)
        few = (before + after) / 2
        work = f"The add-on's tick, {words}, 10,000 ledges against 100"
        yield as_multiple(work, f"{many:.0f} us", many / few, 1.2)
