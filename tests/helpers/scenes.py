"""Building levels and playing scripts in tests."""

import math
import random
from pathlib import Path

import pytest

from sandbox import Controls, Simulation
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.level import read_level
from sandbox.sim.faults import FaultDetector

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
EAST, WEST, NORTH, SOUTH = (1, 0), (-1, 0), (0, -1), (0, 1)


def sample(name):
    """A real level by someone else. They are not part of the repository."""
    path = ROOT.parent / "shared" / "samples" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    return path


def block(x0, y0, z0, x1, y1, z1, **more):
    return {"box": [x1 - x0, y1 - y0, z1 - z0], "position": [(x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2], **more}


def prism(profile, z0=-5, z1=5):
    """A hull with this (x, y) outline."""
    return {"hull": [[x, y, z] for x, y in profile for z in (z0, z1)]}


FLOOR = block(-40, -1, -40, 40, 0, 40)


def level_of(bodies, spawn=(0, 0, 0), facing=90, **more):
    document = {"format": 1, "spawn": {"position": list(spawn), "facing": facing}, "bodies": bodies, **more}
    return read_level(JsonNode(document, "test"))


def sim_of(bodies, spawn=(0, 0, 0), facing=90, rule="solid", **more):
    return Simulation(level_of(bodies, spawn, facing, **more), rule)


def hold(sim, ticks, move=(0, 0), walk=False, jump=False):
    """Hold controls, and fail on any fault of the controller. Returns the trace."""
    detector, trace = FaultDetector(sim.player), []
    for _ in range(ticks):
        trace.append(sim.step(Controls(move, walk, jump)))
        fault = detector.observe()
        assert fault is None, (sim.tick, fault)
    return trace


def states(trace):
    return [line.state for index, line in enumerate(trace) if not index or line.state != trace[index - 1].state]


def is_still(trace):
    return all(math.dist(line.position, trace[-1].position) <= 0.001 for line in trace)


def random_bodies(seed, count=14, spread=4.0, spheres=True):
    """Boxes on a grid, which abut and overlap exactly, among turned boxes, hulls and spheres."""
    rng, bodies = random.Random(seed), []
    for _ in range(count):
        place = [rng.uniform(-spread, spread), rng.uniform(-0.3, 1.5), rng.uniform(-spread, spread)]
        turn = rng.choice([[0, rng.uniform(0, 360), 0], [rng.uniform(-50, 50) for _ in range(3)]])
        kind = rng.random()
        if kind < 0.4:
            x, y, z = round(place[0]), rng.choice([-0.5, 0, 0.25]), round(place[2])
            size = rng.randint(1, 3), rng.choice([0.25, 0.75, 1, 2.5]), rng.randint(1, 3)
            bodies.append(block(x, y, z, x + size[0], y + size[1], z + size[2]))
        elif kind < 0.7:
            bodies.append({"box": [rng.uniform(0.2, 3) for _ in range(3)], "position": place, "rotation": turn})
        elif kind < 0.88 or not spheres:
            points = [[rng.uniform(-1.5, 1.5), rng.uniform(-1, 1), rng.uniform(-1.5, 1.5)] for _ in range(9)]
            bodies.append({"hull": points, "position": place, "rotation": turn})
        else:
            bodies.append({"sphere": rng.uniform(0.15, 1.3), "position": place})
    return bodies
