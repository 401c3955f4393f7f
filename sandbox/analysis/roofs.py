"""Finds the bodies that cover the playable ground, so that the picture can leave them out."""

import numpy as np

from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.arrays import Floats
from sandbox.sim.simulation import Simulation

_EFFORT = 0.25  # of the search for where the player can get
_BESIDE = 1.5  # heights of the character within which ground counts as under a body
_CLEAR = 0.9  # heights by which a roof is above all that ground
_INDOORS = 0.25  # the share of the ground that must be covered. With less, what is overhead is part of the course.


def find_roofs(reach: Reach, workers: Workers, on_progress: Progress) -> frozenset[int]:
    """Search briefly for where the player can get, and return the ids of the roofs over that ground."""
    places = reach.stood_on(workers, _EFFORT, on_progress)
    feet = np.array([place.foot for place in places]).reshape(-1, 3)
    return roofs_over(reach.sim, feet)


def roofs_over(sim: Simulation, feet: Floats) -> frozenset[int]:
    """Return the ids of the roofs over the places (N, 3) that the player can get to.

    A body with a marker on it is no roof, and a level that is mostly in the open has none.
    """
    height = sim.settings.height
    margin = _BESIDE * height
    x, y, z = feet[np.argsort(feet[:, 0])].T.copy()
    markers = np.array([marker.position for marker in sim.setup.markers]).reshape(-1, 3)
    covered = np.zeros(len(feet), bool)
    roofs = []
    for body in sim.world.bodies.values():
        if body.ghost or not sim.world.is_static(body):
            continue
        x0, y0, z0, x1, y1, z1 = body.bounds()
        first, last = np.searchsorted(x, (x0 - margin, x1 + margin))
        nearby = np.arange(first, last)
        nearby = nearby[(z[nearby] >= z0 - margin) & (z[nearby] <= z1 + margin)]
        if not len(nearby) or y0 < y[nearby].max() + _CLEAR * height:
            continue
        is_on_top = ((markers >= (x0, y1, z0)) & (markers <= (x1, y1 + height, z1))).all(axis=1)
        if is_on_top.any():
            continue
        roofs.append(body.id)
        is_under = (x[nearby] >= x0) & (x[nearby] <= x1) & (z[nearby] >= z0) & (z[nearby] <= z1)
        covered[nearby[is_under]] = True
    if covered.sum() < _INDOORS * len(feet):
        return frozenset()
    return frozenset(roofs)
