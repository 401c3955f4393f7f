"""The bodies that cover the playable ground, which the picture is better without."""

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
    feet = np.array([place.foot for place in reach.stood_on(workers, _EFFORT, on_progress)]).reshape(-1, 3)
    return roofs_over(reach.sim, feet)


def roofs_over(sim: Simulation, feet: Floats) -> frozenset[int]:
    """Given the places (N, 3) that the player can get to. A body with a marker on it is no roof."""
    height, covered, found = sim.settings.height, np.zeros(len(feet), bool), []
    x, y, z = feet[np.argsort(feet[:, 0])].T.copy()
    markers = np.array([each.position for each in sim.setup.markers]).reshape(-1, 3)
    for body in (each for each in sim.world.bodies.values() if sim.world.holds_still(each) and not each.ghost):
        x0, y0, z0, x1, y1, z1 = body.bounds()
        beside = _BESIDE * height
        rows = np.arange(*np.searchsorted(x, (x0 - beside, x1 + beside)))
        rows = rows[(z[rows] >= z0 - beside) & (z[rows] <= z1 + beside)]
        if len(rows) and y0 >= y[rows].max() + _CLEAR * height:
            if ((markers >= (x0, y1, z0)) & (markers <= (x1, y1 + height, z1))).all(axis=1).any():
                continue
            found.append(body.id)
            covered[rows[(x[rows] >= x0) & (x[rows] <= x1) & (z[rows] >= z0) & (z[rows] <= z1)]] = True
    return frozenset(found if covered.sum() >= _INDOORS * len(feet) else ())
