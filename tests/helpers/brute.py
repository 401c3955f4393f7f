"""Slow, plain answers about edges, by sampling. Nothing here is shared with the clipper."""

from itertools import combinations

import numpy as np

HOOK = 0.01
UP = np.array([0.0, 1.0, 0.0])


def rotation(degrees):
    """Return the matrix of a rotation about Z, then X, then Y."""
    x, y, z = np.radians(degrees)
    rx = np.array([[1, 0, 0], [0, np.cos(x), -np.sin(x)], [0, np.sin(x), np.cos(x)]])
    ry = np.array([[np.cos(y), 0, np.sin(y)], [0, 1, 0], [-np.sin(y), 0, np.cos(y)]])
    rz = np.array([[np.cos(z), -np.sin(z), 0], [np.sin(z), np.cos(z), 0], [0, 0, 1]])
    return ry @ rx @ rz


class Solid:
    """A body of a level file. Its planes are found by trying every three corners."""

    def __init__(self, body):
        self.centre = np.array(body.get("position", [0, 0, 0]), float)
        self.radius = body.get("sphere")
        self.planes = []
        self.points = np.zeros((0, 3))
        if self.radius:
            return
        signs = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
        local = signs * body["box"] / 2 if "box" in body else np.array(body["hull"], float)
        self.points = local @ rotation(body.get("rotation", [0, 0, 0])).T + self.centre
        for a, b, c in combinations(self.points, 3):
            normal = np.cross(b - a, c - a)
            for n in (normal, -normal) if np.linalg.norm(normal) > 1e-9 else ():
                plane = np.append(n, n @ a) / np.linalg.norm(n)
                new = not any(np.allclose(plane, other, atol=1e-8) for other in self.planes)
                if (self.points @ plane[:3] <= plane[3] + 1e-9).all() and new:
                    self.planes.append(plane)

    def edges(self):
        """Yield the two ends and the outward normal of each side of each walkable face."""
        for plane in self.planes:
            if plane[1] >= 0.8 - 1e-9:
                corners = self.points[np.abs(self.points @ plane[:3] - plane[3]) < 1e-9]
                for a, b in combinations(corners, 2):
                    normal = np.cross(b - a, plane[:3]) / np.linalg.norm(b - a)
                    for n in (normal, -normal):
                        if ((corners - a) @ n < 1e-9).all():
                            yield a, b, n

    def outside(self, points):
        """Return how far points are outside the body: exactly for a sphere, and no more than that for a hull."""
        if self.radius:
            return np.linalg.norm(points - self.centre, axis=-1) - self.radius
        planes = np.array(self.planes)
        return (points @ planes[:, :3].T - planes[:, 3]).max(axis=-1)


def outward(a, b, normal):
    """Return the horizontal unit vector that is square to an edge, on the side of its normal."""
    out = np.cross(b - a, UP)
    return out / np.linalg.norm(out) * np.sign(out @ normal)


def hook_clearance(solids, points, out):
    """Return how far the hook is from touching anything, for points (N, 3) on an edge. Zero or less touches."""
    share = np.linspace(0, 1, 41)[:, None]
    hook = np.concatenate(
        (HOOK * (UP - out) + share * 2 * HOOK * out, HOOK * (UP + out) - share * 1.75 * HOOK * UP)
    )
    return np.min([solid.outside(points[:, None] + hook).min(axis=1) for solid in solids], axis=0)


def distances(points, ledges):
    """Return the distance (N, L) from each point (N, 3) to each ledge."""
    a = np.array([ledge.a for ledge in ledges])
    b = np.array([ledge.b for ledge in ledges])
    share = np.clip(((points[:, None] - a) * (b - a)).sum(-1) / ((b - a) ** 2).sum(-1), 0, 1)
    return np.linalg.norm(points[:, None] - a - share[..., None] * (b - a), axis=-1)
