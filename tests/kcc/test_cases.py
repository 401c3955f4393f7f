"""The movement cases, each also turned, mirrored, far from the origin, at other tick rates, and as meshes."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import pytest
from helpers.scenes import DATA, is_still, states

from sandbox import Simulation
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.level import read_level
from sandbox.formats.native.script import read_script
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, add, horizontal_distance
from sandbox.level.model import Spawn
from sandbox.physics.body import Hull, Mesh, Sphere
from sandbox.sim.faults import FaultDetector

CASES = sorted((DATA / "cases").rglob("*.json"))
FAR = (10_000.0, 0.0, -10_000.0)
VARIANTS = {
    "plain": {},
    "turned": {"turn": 37.0},
    "turned again": {"turn": 201.5},
    "mirrored": {"mirror": -1},
    "far": {"shift": FAR},
    "30 Hz": {"rate": 30},
    "240 Hz": {"rate": 240},
    "all at once": {"turn": 115.0, "mirror": -1, "shift": (7000.0, 7000.0, 1000.0), "rate": 30},
    "rounded": {"turn": 63.0, "digits": 6},
    "polygons": {"turn": 12.0, "loose": True},
}


def varied_bodies(body, frame, mirror, digits, loose):
    """Each body is built about its own position, so that a later edit of that is a move of the same shape."""

    def turn(point):
        return frame.turn((point[0], point[1], point[2] * mirror))

    transform = Transform(tuple(round(v, digits) for v in add(turn(body.transform.position), frame.position)))
    if isinstance(body.shape, Sphere):
        shapes = [body.shape]
    elif isinstance(body.shape, Mesh):
        shapes = [Mesh(tuple(map(turn, body.shape.vertices)), tuple(face[::mirror] for face in body.shape.faces))]
    else:
        solid = body.shape.parts[0].placed(Transform(ZERO, body.transform.rotation))
        points = [tuple(round(value, digits) for value in turn(vertex)) for vertex in solid.vertices]
        # Loose faces are each a body of their own, so that none closes into a solid.
        shapes = (
            [Mesh(tuple(points), (face,)) for face in solid.faces]
            if loose and not body.effect
            else [Hull.of(points)]
        )
    motion = body.motion
    if motion:
        body = replace(body, motion=replace(motion, path=tuple(map(turn, motion.path)), spin=motion.spin * mirror))
    effect = body.effect
    if effect:
        teleport = effect.teleport and add(turn(effect.teleport), frame.position)
        body = replace(
            body, effect=replace(effect, teleport=teleport, launch=effect.launch and turn(effect.launch))
        )
    return [replace(body, id=100 * body.id + n, shape=shape, transform=transform) for n, shape in enumerate(shapes)]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, variant):
    case = json.loads(path.read_text())
    how = VARIANTS[variant]
    rate = how.get("rate", 60)
    mirror = how.get("mirror", 1)
    frame = Transform(how.get("shift", ZERO), (0.0, how.get("turn", 0.0), 0.0))
    level = read_level(JsonNode(case["level"], "level"))
    script = read_script(JsonNode(case["script"], "script"))

    def scaled(ticks):
        return math.ceil(ticks * rate / 60)

    def turned(direction):
        return add(frame.turn((direction[0], direction[1], direction[2] * mirror)), ZERO)

    def varied(bodies):
        arguments = (frame, mirror, how.get("digits", 15), how.get("loose"))
        return tuple(copy for body in bodies for copy in varied_bodies(body, *arguments)) if how else bodies

    facing = frame.rotation[1] + (level.spawn.facing if mirror > 0 else 180 - level.spawn.facing)
    spawn = Spawn(add(turned(level.spawn.position), frame.position), facing)
    settings = level.settings.changed({"tick_rate": rate})
    sim = Simulation(
        replace(level, bodies=varied(level.bodies), volumes=varied(level.volumes), spawn=spawn, settings=settings)
    )
    edits = {scaled(tick): replace(edit, put=varied(edit.put)) for tick, edit in script.edits}
    trace, detector = [], FaultDetector(sim.player)
    for ticks, held in script.inputs:
        for _ in range(scaled(ticks)):
            if sim.tick in edits:
                sim.apply(edits[sim.tick])
            trace.append(sim.step(replace(held, move=turned((held.move[0], 0, held.move[1]))[::2])))
            assert detector.observe() is None, sim.tick

    expect = case["expect"]
    x, y, z = frame.invert(trace[-1].position)
    for axis, value in zip("xyz", (x, y, z * mirror)):
        assert expect["ends"][axis][0] <= value <= expect["ends"][axis][1], (axis, value)
    if expect.get("always_grounded"):
        assert all(line.grounded for line in trace[scaled(10) :])
    if expect.get("ends_grounded"):
        assert trace[-1].grounded
    if "still_for" in expect:
        assert is_still(trace[-scaled(expect["still_for"]) :])
    peak = max(line.position[1] for line in trace) - frame.position[1]
    if "max_y" in expect:
        assert peak <= expect["max_y"]
    if "states" in expect:
        assert states(trace) == expect["states"]
    if "peak_y" in expect:
        assert expect["peak_y"][0] <= peak <= expect["peak_y"][1]
    if "max_speed" in expect:
        longest_stride = max(horizontal_distance(a.position, b.position) for a, b in pairwise(trace))
        assert longest_stride * rate <= expect["max_speed"]
    if "grab_length" in expect:
        last = [
            ledge for ledge in sim.edges.ledges() if ledge.body == max(sim.world.bodies) and ledge.kind == "grab"
        ]
        assert expect["grab_length"][0] <= sum(ledge.length for ledge in last) <= expect["grab_length"][1]
