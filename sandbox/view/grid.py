"""The editor's grid, drawn on the sky of a picture."""

import math

import numpy as np

from sandbox.geometry.arrays import Floats, Mask
from sandbox.view import theme
from sandbox.view.camera import Projection, plane_axis
from sandbox.view.shading import Pixels, packed

_CLOSEST = 14  # pixels between lines, at an interface scale of 1
_MAJOR = 4  # cells between the stronger lines
_TURN = 1 << 16  # A cell is this many steps wide, so that 16-bit sums wrap round at each line.


def spacing(step: float, zoom: float, scale: float) -> float:
    """The metres between the lines that are drawn: the grid's step, doubled until they are far enough apart."""
    return step * 2.0 ** max(0, math.ceil(math.log2(_CLOSEST * scale / (step * zoom))))


def draw_grid(pixels: Pixels, sky: Mask, projection: Projection, origin: Floats, cell: float) -> None:
    normal, inverse = plane_axis(projection.toward), projection.inverse()
    # How the world's coordinates change from pixel to pixel, within the grid's plane.
    by_x, by_y = inverse[:2] - np.outer(inverse[:2, normal] / inverse[2, normal], inverse[2])
    columns, rows = (np.arange(size) + 0.5 + origin[k] for k, size in enumerate(pixels.shape[::-1]))
    for size, colour in zip((cell, cell * _MAJOR), theme.GRID):
        for axis in (axis for axis in range(3) if axis != normal):
            across, down = by_x[axis] * _TURN / size, by_y[axis] * _TURN / size
            if (width := max(abs(across), abs(down))) < _TURN / 4:
                x, y = ((each % _TURN).astype(np.uint16) for each in (columns * across + width / 2, rows * down))
                np.putmask(pixels, (x + y[:, None] < np.uint16(width)) & sky, np.uint32(packed(colour)))
