"""Turns the links that `reach` proved into ones that a navigation mesh can use."""

import numpy as np

from sandbox.analysis.reach.result import ReachMap
from sandbox.formats.export.navigation_links import LAYERS, OffMeshLink
from sandbox.geometry.vec import Vec, vec

_MESH_MARGIN = 0.5  # metres by which Godot's default navigation mesh stops short of an edge


def off_mesh_links(reach_map: ReachMap, radius: float) -> list[OffMeshLink]:
    """Return the plain jumps and drops. Each end is drawn back from its edge, to where a navigation mesh is."""
    margin = max(radius, _MESH_MARGIN) + reach_map.cell / 2
    links = []
    for link in reach_map.links:
        is_one_leap = len(link.ways) == 1
        if link.kind in LAYERS and is_one_leap and not link.broken:
            start = _inland(reach_map, link.source, link.start, margin)
            end = _inland(reach_map, link.target, link.end, margin)
            takeoff = link.takeoff[0] if link.takeoff else link.start
            links.append(OffMeshLink(link.kind, start, end, link.grade, takeoff))
    return links


def _inland(reach_map: ReachMap, region: int, point: Vec, margin: float) -> Vec:
    """Return the place of a region that is near a point and has the most of that region round it."""
    feet = reach_map.feet[reach_map.region == region]
    distances = np.linalg.norm(feet - point, axis=1)
    order = np.argsort(distances, kind="stable")
    furthest = distances.min() + 2 * margin  # that an end is drawn back, which is enough to leave a corner
    candidates = feet[order[distances[order] <= furthest]]
    nearby = feet[distances <= furthest + margin]
    neighbours = (np.linalg.norm(candidates[:, None] - nearby, axis=2) <= margin).sum(axis=1)
    return vec(candidates[neighbours.argmax()].tolist())
