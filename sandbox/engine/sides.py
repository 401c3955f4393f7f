"""Finds the sheets of a Godot triangle mesh whose backs face the sky.

Godot's triangles may be solid from the front alone. Ledgelab's are solid from both sides, and walkable on the
front. The difference matters most where a character would land on the back of a sheet.
"""

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, row_ids

_FLAT = 0.7  # the share of a normal that is vertical, from which a face is a floor or a ceiling


def _looks(triangles: Floats, direction: float) -> Mask:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.asarray(direction * normals[:, 1] > _FLAT * np.linalg.norm(normals, axis=1))


def looks_up(triangles: Floats) -> Mask:
    """Return which triangles (N, 3, 3) face up. Their fronts run anticlockwise."""
    return _looks(triangles, 1.0)


def looks_down(triangles: Floats) -> Mask:
    """Return which triangles (N, 3, 3) face down. Their fronts run anticlockwise."""
    return _looks(triangles, -1.0)


def overturned_sheets(triangles: Floats) -> list[Ints]:
    """Return the indices of each patch of triangles that faces down, and is not the underside of a solid.

    An underside goes on round an edge into a wall or a top that is wound the same way.
    """
    is_down = looks_down(triangles)
    if not is_down.any():
        return []
    starts = row_ids(triangles.reshape(-1, 3).round(5) + 0.0)[0].reshape(-1, 3)
    ends = np.roll(starts, -1, axis=1)
    edges = starts * starts.size + ends
    reversed_edges = ends * starts.size + starts
    meets_wall = np.isin(reversed_edges, edges[~is_down])
    down_faces = np.flatnonzero(is_down).tolist()
    face_of_edge = {edge: face for face in down_faces for edge in edges[face].tolist()}
    unvisited = set(down_faces)
    sheets = []
    for first_face in down_faces:
        if first_face not in unvisited:
            continue
        unvisited.remove(first_face)
        patch = [first_face]
        for face in patch:
            for edge in reversed_edges[face].tolist():
                neighbour = face_of_edge.get(edge, first_face)
                if neighbour in unvisited:
                    unvisited.remove(neighbour)
                    patch.append(neighbour)
        if not meets_wall[patch].any():
            sheets.append(np.array(patch))
    return sheets


def bare_sheets(triangles: Floats) -> list[Ints]:
    """Return the overturned sheets that have no floor of the same mesh over or under them.

    The others are the ceiling of a room or the bottom of a slab.
    """
    floors = triangles[looks_up(triangles)]
    corners = floors[:, :, ::2]
    sides = np.roll(corners, -1, axis=1) - corners
    sheets = []
    for sheet in overturned_sheets(triangles):
        offsets = triangles[sheet[0], :, ::2].mean(axis=0) - corners
        is_inside_side = sides[:, :, 1] * offsets[:, :, 0] >= sides[:, :, 0] * offsets[:, :, 1]
        if not is_inside_side.all(axis=1).any():
            sheets.append(sheet)
    return sheets
