"""The editor's grid, drawn on the sky of a picture."""

import math

import numpy as np

from sandbox.geometry.arrays import Floats, Mask
from sandbox.view import theme
from sandbox.view.camera import Projection, plane_axis
from sandbox.view.shading import Pixels, packed

_CLOSEST = 14  # pixels between lines, at an interface scale of 1
_MAJOR = 4  # cells between the stronger lines
_CELL_STEPS = 1 << 16  # A cell is this many steps wide, so that 16-bit sums wrap round at each line.


def spacing(step: float, zoom: float, scale: float) -> float:
    """Return the metres between drawn lines, which is the grid's step doubled until they are far enough apart."""
    doublings = math.ceil(math.log2(_CLOSEST * scale / (step * zoom)))
    return step * 2.0 ** max(0, doublings)


def draw_grid(pixels: Pixels, sky: Mask, projection: Projection, origin: Floats, cell: float) -> None:
    """Draw lines `cell` metres apart on the sky of pixels (H, W), the first of which is at `origin`."""
    normal = plane_axis(projection.toward)
    plane_axes = [axis for axis in range(3) if axis != normal]
    inverse = projection.inverse()
    # How the world's coordinates change from pixel to pixel, within the grid's plane.
    by_x, by_y = inverse[:2] - np.outer(inverse[:2, normal] / inverse[2, normal], inverse[2])
    height, width = pixels.shape
    columns = np.arange(width) + 0.5 + origin[0]
    rows = np.arange(height) + 0.5 + origin[1]
    for size, colour in zip((cell, cell * _MAJOR), theme.GRID):
        for axis in plane_axes:
            steps_across = by_x[axis] * _CELL_STEPS / size
            steps_down = by_y[axis] * _CELL_STEPS / size
            line_width = max(abs(steps_across), abs(steps_down))
            if line_width >= _CELL_STEPS / 4:
                continue  # The lines would be so close that they fill the picture.
            column_phases = ((columns * steps_across + line_width / 2) % _CELL_STEPS).astype(np.uint16)
            row_phases = (rows * steps_down % _CELL_STEPS).astype(np.uint16)
            on_line = column_phases + row_phases[:, None] < np.uint16(line_width)
            np.putmask(pixels, on_line & sky, np.uint32(packed(colour)))
