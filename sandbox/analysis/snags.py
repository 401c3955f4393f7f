"""Finds where the character in a user's own engine stalled or sank, and what of the level is there."""

import numpy as np

from sandbox.edges.model import Removal
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, around, horizontal, horizontal_distance, nearest_on_segment, scale, unit, vec
from sandbox.kcc.controller import Kcc
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import penetrations
from sandbox.sim.faults import Finding
from sandbox.sim.simulation import Simulation

SANK = 0.02  # metres: engines keep a skin of about this
_MOVING = 0.5  # metres a second
_STALLED = 0.25  # the share of its speed under which a character that was moving has stalled
_LOOK_BACK = 3  # samples over which its earlier speed is taken
_NEAR = 0.06  # metres from the capsule within which a body can be the cause
_SEAMS_NAMED = 3  # in one finding


def find_snags(sim: Simulation, trace: EngineTrace) -> list[tuple[float, Finding]]:
    """Return the time and the finding of each place where a trace begins to sink or to stall."""
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height)
    steps = np.diff(trace.positions, axis=0)
    durations = np.maximum(np.diff(trace.times), 1e-6)
    speeds = (np.hypot(steps[:, 0], steps[:, 2]) / durations).tolist()
    feet = [vec(row) for row in trace.positions.tolist()]
    snags = []
    was_sunk = False
    was_stalled = False
    for index, (time, foot) in enumerate(zip(trace.times.tolist(), feet)):
        overlaps = _overlaps(sim, space, foot, SANK)
        if overlaps and not was_sunk:
            depth, _ = overlaps[0]
            bodies = {body for _, body in overlaps}
            snags.append((time, _finding(sim, "sank", foot, bodies, f"{depth * 100:.0f} cm deep")))
        was_sunk = bool(overlaps)
        is_stalled = _is_stalled(speeds, index)
        if is_stalled and not was_stalled:
            last_steps = steps[max(0, index - _LOOK_BACK) : index]
            if stall := _explain_stall(sim, space, foot, last_steps):
                snags.append((time, stall))
        was_stalled = is_stalled
    return snags


def _overlaps(sim: Simulation, space: CapsuleQueries, foot: Vec, least: float) -> list[tuple[float, int]]:
    """Return the depth and the id of each body that the capsule is more than `least` into, the deepest first."""
    settings = sim.settings
    pieces = space.pieces(*around(foot, settings.height + _NEAR))
    return penetrations(pieces, foot, settings.radius, settings.height, least)


def _is_stalled(speeds: list[float], index: int) -> bool:
    """Return whether the character was moving just before a sample, and has lost most of that speed after it."""
    if not 0 < index < len(speeds):
        return False
    earlier_speed = max(speeds[max(0, index - _LOOK_BACK) : index])
    return bool(earlier_speed > _MOVING and speeds[index] < _STALLED * earlier_speed)


def _explain_stall(sim: Simulation, space: CapsuleQueries, foot: Vec, last_steps: Floats) -> Finding | None:
    """Return a finding for a stall that came after these steps (N, 3).

    A stop on open floor, with no seam or body to blame, is taken to be the player's wish and gives None.
    """
    direction = unit(horizontal(vec(last_steps.sum(axis=0))))
    move = Kcc(sim.world, sim.settings, foot).preview(scale(direction, sim.settings.radius / 2))
    bodies = {body for _, body in _overlaps(sim, space, foot, -_NEAR)}
    if not move.moved:
        return _finding(sim, "stalled", foot, bodies, f"so does Ledgelab's Kcc, at {move.stopped_by}")
    if len(bodies) > 1 or _seams(sim, foot):
        return _finding(sim, "stalled", foot, bodies, "Ledgelab's Kcc passes here")
    return None


def _seams(sim: Simulation, foot: Vec) -> list[tuple[int, int]]:
    """Return the pairs of bodies whose floors join under the capsule."""
    reach = sim.settings.radius + _NEAR
    pairs = set()
    for clipped in sim.edges.edges_in(around(foot, reach)):
        edge = clipped.edge
        for cut in clipped.removed:
            if cut.cause not in (Removal.CONTINUES, Removal.SHARED):
                continue
            point = nearest_on_segment(foot, edge.at(cut.start), edge.at(cut.end))
            if horizontal_distance(point, foot) <= reach and abs(point[1] - foot[1]) <= reach:
                pairs.add((min(cut.body, edge.body), max(cut.body, edge.body)))
    return sorted(pairs)


def _finding(sim: Simulation, kind: str, foot: Vec, touched: set[int], detail: str) -> Finding:
    """Return a finding that names the bodies that are touched, and the seams under the capsule."""
    seams = _seams(sim, foot)
    for first, second in seams[:_SEAMS_NAMED]:
        if first == second:
            detail += f"; a seam inside body {first}"
        else:
            detail += f"; a seam between bodies {first} and {second}"
    bodies = touched.union(*seams)
    return Finding(kind, foot, tuple(sorted(bodies)), detail)
