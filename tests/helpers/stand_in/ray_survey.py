"""Finds, with rays, the places of a level's still ground where Ledgelab's character could stand."""

import math

import numpy as np

from sandbox.analysis.explore.seam import STILL_GROUND, Survey
from sandbox.geometry.vec import DOWN, Vec, raised, sub, unit
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.world import World
from sandbox.settings import Settings

_FINEST_CELL = 0.5  # metres between columns
_MOST_COLUMNS = 40_000  # Wider ground gets a coarser grid.
_GIRTH = 0.7  # the share of the character's width that must be clear, which allows for the grid's coarseness
_CLEARANCE = 0.01  # metres above the highest step at which obstacles are looked for

Column = tuple[int, int]


def survey_ground(world: World, settings: Settings) -> Survey:
    """Return the places in the middle of each cell of a grid, from the highest down, and which of them adjoin."""
    x0, _, z0, x1, _, z1 = world.bounds()
    cell = max(_FINEST_CELL, math.sqrt((x1 - x0) * (z1 - z0) / _MOST_COLUMNS))
    knee = settings.step_height + _CLEARANCE
    radius = _GIRTH * settings.radius
    upper_body = CapsuleQueries(world, radius, max(settings.height - knee, 2 * radius))
    feet: list[Vec] = []
    columns: dict[Column, range] = {}
    for x in range(math.floor(x0 / cell), math.ceil(x1 / cell)):
        for z in range(math.floor(z0 / cell), math.ceil(z1 / cell)):
            first = len(feet)
            for foot in _floors_at(world, settings, (x + 0.5) * cell, (z + 0.5) * cell):
                if upper_body.fits(raised(foot, knee), 0.0):
                    feet.append(foot)
            columns[x, z] = range(first, len(feet))

    most_rise = max(settings.step_height, settings.max_gradient * cell) + _CLEARANCE
    links = []
    for here, there in _neighbouring_pairs(columns):
        is_level = abs(feet[here][1] - feet[there][1]) <= most_rise
        if is_level and _is_clear(upper_body, raised(feet[here], knee), raised(feet[there], knee)):
            links.append((here, there))
    carrier = np.full(len(feet), STILL_GROUND, np.int64)
    return Survey(cell, np.array(feet, float).reshape(-1, 3), carrier, np.array(links, np.int64).reshape(-1, 2), {})


def _floors_at(world: World, settings: Settings, x: float, z: float) -> list[Vec]:
    """Return the safe, walkable points on a vertical line, the highest first, with no other top just over them."""
    _, bottom, _, _, top, _ = world.bounds()
    sky = top + 1.0
    is_floor_by_height: dict[float, bool] = {}
    for piece in world.near((x, bottom, z, x, top, z)):
        hit = piece.ray((x, sky, z), DOWN, sky - bottom + 1.0)
        if hit:
            distance, normal = hit
            height = sky - distance
            is_floor = normal[1] >= settings.walkable_y and not piece.body.hazard
            is_floor_by_height[height] = is_floor and is_floor_by_height.get(height, True)
    floors = []
    above = math.inf
    for height in sorted(is_floor_by_height, reverse=True):
        if is_floor_by_height[height] and above - height >= settings.height:
            floors.append((x, height, z))
        above = height
    return floors


def _neighbouring_pairs(columns: dict[Column, range]) -> list[tuple[int, int]]:
    """Return each pair of places whose columns share a side, once."""
    pairs = []
    for (x, z), places in columns.items():
        for here in places:
            for neighbour in ((x + 1, z), (x, z + 1)):
                for there in columns.get(neighbour, ()):
                    pairs.append((here, there))
    return pairs


def _is_clear(space: CapsuleQueries, start: Vec, end: Vec) -> bool:
    """Return whether nothing stands on the line between two points."""
    return space.ray(start, unit(sub(end, start)), math.dist(start, end)) is None
