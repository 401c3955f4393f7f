"""Lines that the solids can hide: how they are stored, and how they are drawn into a picture."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, segment_boxes, spread
from sandbox.geometry.vec import Plane, Vec
from sandbox.view import theme
from sandbox.view.shading import Pixels, Singles, packed

Stroke = tuple[Vec, Vec, int]  # two ends, and the number of a pen
_FADED, _CLEAR = 10, 70  # pixels of length at which a fading line vanishes, and how many more make it solid


class Pen(NamedTuple):
    colour: theme.Colour
    width: int  # pixels, at an interface scale of 1
    dashed: bool = False
    fades: bool = False  # a short line is fainter, and a very short one is not drawn


def stroke_rows(strokes: Iterable[Stroke]) -> Floats:
    return np.array([(*a, *b, pen) for a, b, pen in strokes], float).reshape(-1, 7)


class Strokes:
    """Rows of (a, b, pen) under keys. A row that is replaced is only marked, until many are."""

    def __init__(self) -> None:
        self.rows = np.empty((0, 7))
        self.boxes = np.empty((0, 6))  # NaN for a row that is gone, which then touches nothing
        self.packing = object()  # the same for as long as rows are only marked and appended
        self._held: dict[Hashable, tuple[int, Sequence[Stroke]]] = {}
        self._gone = 0

    def rows_of(self, keys: Sequence[Hashable]) -> Floats:
        held = [self._held[key] for key in keys if key in self._held]
        return self.rows[[row for first, strokes in held for row in range(first, first + len(strokes))]]

    def put(self, groups: Mapping[Hashable, Sequence[Stroke]]) -> list[set[Stroke]]:
        """Set the strokes under these keys. Returns those that came or went, for each key that has any."""
        changes, fresh = [], {}
        for key, strokes in groups.items():
            first, old = self._held.get(key, (0, ()))
            if list(old) == list(strokes):
                continue
            changes.append({*old} ^ {*strokes})
            self.boxes[first : first + len(old)] = np.nan
            self._gone += len(old)
            self._held.pop(key, None)
            if strokes:
                fresh[key] = strokes
        if self._gone > max(len(self.rows) // 2, 1000):
            fresh = {**{key: strokes for key, (_, strokes) in self._held.items()}, **fresh}
            self.rows, self.boxes, self._gone, self.packing = self.rows[:0], self.boxes[:0], 0, object()
        if fresh:
            first = len(self.rows)
            for key, strokes in fresh.items():
                self._held[key], first = (first, strokes), first + len(strokes)
            rows = stroke_rows(chain.from_iterable(fresh.values()))
            self.rows = np.concatenate((self.rows, rows))
            self.boxes = np.concatenate((self.boxes, segment_boxes(rows[:, :3], rows[:, 3:6], 0.0)))
        return changes


def draw_strokes(
    pixels: Pixels,
    depth: Singles,
    rows: Floats,
    pens: Sequence[Pen | None],
    matrix: Floats,
    origin: Floats,
    cut: Plane | None,
    weight: float,
) -> None:
    """Draw rows (N, 7) over a picture, later pens on top. `weight` scales their widths."""
    rows = rows[np.array([pen is not None for pen in pens])[rows[:, 6].astype(np.int64)]]
    a, b = rows[:, :3], rows[:, 3:6]
    if cut:
        above_a, above_b = a @ cut[:3] - cut[3], b @ cut[:3] - cut[3]
        meets = a + (b - a) * (above_a / np.where(above_a == above_b, 1, above_a - above_b))[:, None]
        kept = (above_a <= 0) | (above_b <= 0)
        a, b = np.where(above_a[:, None] > 0, meets, a)[kept], np.where(above_b[:, None] > 0, meets, b)[kept]
        rows = rows[kept]
    if not len(rows):
        return
    a, run = a @ matrix - origin, (b - a) @ matrix
    height, width = pixels.shape

    # One sample for each pixel along the longer axis, at its centre, so that neighbouring tiles agree.
    steep = np.abs(run[:, 1]) > np.abs(run[:, 0])
    start, extent = np.where(steep, a[:, 1], a[:, 0]), np.where(steep, run[:, 1], run[:, 0])
    size = np.where(steep, height, width)
    first, end = (
        np.clip(np.round(start + pick(extent, 0)), 0, size).astype(np.int64) for pick in (np.minimum, np.maximum)
    )
    fading = np.array([bool(pen and pen.fades) for pen in pens])[rows[:, 6].astype(np.int64)]
    line, along = spread(first, np.where(fading & (np.abs(extent) <= _FADED), 0, end - first))
    share = (along + 0.5 - start[line]) / extent[line]
    x, y = (np.floor(a[:, axis][line] + run[:, axis][line] * share - 1e-4).astype(np.int64) for axis in (0, 1))
    inside = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
    x, y, line, share = x[inside], y[inside], line[inside], share[inside]
    # An edge lies on its own faces, whose depth at the pixel's centre is a little different.
    slack = 0.004 + 2.5 / np.linalg.norm(matrix[:, 0])
    seen = a[:, 2][line] + run[:, 2][line] * share + slack >= depth[y, x]
    numbers, flat = rows[:, 6][line], pixels.reshape(-1)
    for number in np.unique(rows[:, 6]).tolist():
        pen = pens[int(number)]
        assert pen
        chosen = seen & (numbers == number)
        if pen.dashed:
            chosen &= (share * np.abs(extent[line])) % (9 * max(weight, 0.5)) < 4.5 * max(weight, 0.5)
        thick = max(1, round(pen.width * weight))
        across, upright = np.arange(thick) - thick // 2, steep[line[chosen], None]
        px, py = x[chosen, None] + across * upright, y[chosen, None] + across * ~upright
        places = np.clip(py, 0, height - 1) * width + np.clip(px, 0, width - 1)
        if pen.fades:
            strength = np.minimum((np.abs(extent[line[chosen], None]) - _FADED) * (256 / _CLEAR), 256).astype(
                np.uint32
            )
            flat[places] = _mixed(flat[places], packed(pen.colour), strength)
        else:
            flat[places] = packed(pen.colour)


def _mixed(under: Pixels, colour: int, strength: Pixels) -> Pixels:
    """`strength` runs from 0 to 256."""
    halves = [
        ((under & mask) * (256 - strength) + (colour & mask) * strength) >> 8 & mask for mask in (0xFF00FF, 0xFF00)
    ]
    return np.asarray(halves[0] | halves[1], np.uint32)
