"""Where the character in a user's own engine stalled or sank, and what of the level is there."""

import numpy as np

from sandbox.edges.model import Removal
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.vec import Vec, around, horizontal, horizontal_distance, nearest_on_segment, scale, unit, vec
from sandbox.kcc.controller import Kcc
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import sunk_into
from sandbox.sim.faults import Finding
from sandbox.sim.simulation import Simulation

SANK = 0.02  # metres: engines keep a skin of about this
_MOVING = 0.5  # metres a second
_STALLED = 0.25  # the share of its speed under which a character that was moving has stalled
_LOOK_BACK = 3  # samples over which its earlier speed is taken
_NEAR = 0.06  # metres from the capsule within which a body can be the cause


def find_snags(sim: Simulation, trace: EngineTrace) -> list[tuple[float, Finding]]:
    """Each with its time. A stop on open floor, with no seam or body to blame, is taken to be the player's wish."""
    settings = sim.settings
    space = CapsuleQueries(sim.world, settings.radius, settings.height)

    def touched(foot: Vec, least: float) -> list[tuple[float, int]]:
        return sunk_into(
            space.pieces(*around(foot, settings.height + _NEAR)), foot, settings.radius, settings.height, least
        )

    times, places = trace.times.tolist(), [vec(row) for row in trace.positions.tolist()]
    steps = np.diff(trace.positions, axis=0)
    speeds = (np.hypot(steps[:, 0], steps[:, 2]) / np.maximum(np.diff(trace.times), 1e-6)).tolist()
    snags, sunk, stalled = [], False, False
    for index, foot in enumerate(places):
        deep = touched(foot, SANK)
        if deep and not sunk:
            snags.append((times[index], _finding(sim, "sank", foot, deep, f"{deep[0][0] * 100:.0f} cm deep")))
        sunk, earlier = bool(deep), speeds[max(0, index - _LOOK_BACK) : index]
        stalling = (
            bool(earlier) and index < len(speeds) and speeds[index] < _STALLED * max(earlier) > _STALLED * _MOVING
        )
        if stalling and not stalled:
            heading = unit(horizontal(vec(steps[index - len(earlier) : index].sum(axis=0))))
            move = Kcc(sim.world, settings, foot).preview(scale(heading, settings.radius / 2))
            near = touched(foot, -_NEAR)
            if len({body for _, body in near}) > 1 or not move.moved or _seams(sim, foot):
                verdict = (
                    "Ledgelab's Kcc passes here" if move.moved else f"so does Ledgelab's Kcc, at {move.stopped_by}"
                )
                snags.append((times[index], _finding(sim, "stalled", foot, near, verdict)))
        stalled = stalling
    return snags


def _seams(sim: Simulation, foot: Vec) -> list[tuple[int, int]]:
    """The pairs of bodies whose floors join under the capsule."""
    reach, pairs = sim.settings.radius + _NEAR, set()
    for clipped in sim.edges.edges_in(around(foot, reach)):
        for cut in clipped.removed:
            point = nearest_on_segment(foot, clipped.edge.at(cut.start), clipped.edge.at(cut.end))
            if (
                cut.cause in (Removal.CONTINUES, Removal.SHARED)
                and max(horizontal_distance(point, foot), abs(point[1] - foot[1])) <= reach
            ):
                pairs.add((min(cut.body, clipped.edge.body), max(cut.body, clipped.edge.body)))
    return sorted(pairs)


def _finding(sim: Simulation, kind: str, foot: Vec, touched: list[tuple[float, int]], detail: str) -> Finding:
    seams = _seams(sim, foot)
    named = [f"inside body {a}" if a == b else f"between bodies {a} and {b}" for a, b in seams[:3]]
    bodies = sorted({body for _, body in touched} | {body for pair in seams for body in pair})
    return Finding(kind, foot, tuple(bodies), detail + "".join(f"; a seam {each}" for each in named))
