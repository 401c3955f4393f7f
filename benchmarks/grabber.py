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

from benchmarks.report import Line
from sandbox.cli.main import main
from sandbox.engine.process import Process
from sandbox.engine.program import find_godot
from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.physics.body import Body, Box, Mesh
from sandbox.physics.piece import pieces_of

_GAME = Path(__file__).resolve().parents[1] / "tests" / "data" / "games" / "hanger"


def scene_text(bodies: Iterable[Body]) -> str:
    """A Godot scene with a body for each of ours."""
    shapes, nodes = ["[gd_scene format=3]"], ['[node name="Level" type="Node3D"]']
    for body in bodies:
        if isinstance(shape := body.shape, Mesh):
            corners = [at for f in shape.faces for k in range(1, len(f) - 1) for at in (f[0], f[k + 1], f[k])]
            kind, key, points = "Concave", "data", shape.points[corners].tolist()
        else:
            kind, key, points = "Convex", "points", pieces_of(body.placed(Transform()))[0].solid.vertices
        numbers = ", ".join(f"{value:.7f}" for point in points for value in body.transform.apply(point))
        shapes.append(f'[sub_resource type="{kind}PolygonShape3D" id="s{body.id}"]')
        shapes.append(f"{key} = PackedVector3Array({numbers})")
        nodes.append(f'[node name="B{body.id}" type="StaticBody3D" parent="."]')
        nodes.append(f'[node name="Shape" type="CollisionShape3D" parent="B{body.id}"]')
        nodes.append(f'shape = SubResource("s{body.id}")')
    return "\n".join(shapes + nodes) + "\n"


def grabber_traces(folder: Path, runs: list[dict[str, Any]], physics: str = "GodotPhysics3D") -> Any:
    """Each run has `bodies`, a `start` and `controls`. A trace has rows of x, y, z, state and microseconds."""
    project = Path(shutil.copytree(_GAME, folder), "project.godot")
    project.write_text(project.read_text().replace("DEFAULT", physics))
    assert main(["addon", str(folder)]) == 0
    for number, run in enumerate(runs):
        (folder / f"{number}.tscn").write_text(scene_text(run.pop("bodies")))
        assert main(["edges", str(folder / f"{number}.tscn"), "-o", str(folder / f"{number}_ledges.tscn")]) == 0
        run |= {"scene": f"res://{number}.tscn", "ledges": f"res://{number}_ledges.tscn"}
    (folder / "runs.json").write_text(json.dumps(runs))
    words = [find_godot(), "--headless", "--path", str(folder), "--fixed-fps", "60", "--quit-after", "99999"]
    words += ["-s", "runner.gd", "--", "runs.json", "traces.json"]
    with Process() as godot:
        godot.start(words)
        status = godot.wait(200)
        output = godot.output()
    assert status is not None, "Godot hung"
    assert "ERROR" not in output, output[:2000]
    return json.loads((folder / "traces.json").read_text())


def _pillars(side: int) -> dict[str, Any]:
    """Each has four ledges. The character falls past the middle one, catches it, and shimmies round it."""
    places = [(6.0 * (x - side // 2), -2.0, 6.0 * (z - side // 2)) for x in range(side) for z in range(side)]
    bodies = [Body(n, Box((2.0, 4.0, 2.0)), Transform(place)) for n, place in enumerate(places)]
    return {"bodies": bodies, "start": [1.4, 3, 0], "controls": [[-0.01, 0, False, False]] * 25 + _AROUND}


_AROUND = [[-1, 0, False, False]] * 35 + [[0, 1, False, False]] * 1200


def measure_grabber(medium: Path, large: Path) -> Iterator[Line]:
    try:
        find_godot()
    except InputError:
        yield Line("The add-on's tick", "Godot was not found")
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        traces = grabber_traces(Path(folder, "game"), [_pillars(side) for side in (5, 50, 5)])
    assert all(trace[-1][3] == "SHIMMYING" for trace in traces)
    for words, rows in (("falling", slice(5, 35)), ("shimmying", slice(60, None))):
        few, many, again = (statistics.median(row[4] for row in trace[rows]) for trace in traces)
        few = (few + again) / 2
        measured = f"{many:.0f} us, {many / few:.2f} times"
        yield Line(
            f"The add-on's tick, {words}, 10,000 ledges against 100", measured, "1.2 times", many <= 1.2 * few
        )
