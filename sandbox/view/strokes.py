"""Lines that the solids can hide: how they are stored, and how they are drawn into a picture."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, segment_boxes, spread
from sandbox.geometry.vec import Plane, Vec
from sandbox.view import theme
from sandbox.view.shading import Pixels, Singles, packed

Stroke = tuple[Vec, Vec, int]  # two ends, and the number of a pen
_FADED, _CLEAR = 10, 70  # pixels of length at which a fading line vanishes, and how many more make it solid


@dataclass(frozen=True, slots=True)
class Pen:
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
    widths, colours, dashed, fades = _pen_table(tuple(pens), weight)
    numbers = rows[:, 6].astype(np.int64)
    order = numbers.argsort(kind="stable")
    rows = rows.take(order[widths[numbers[order]] > 0], axis=0)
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
        np.rint(start + pick(extent, 0)).clip(0, size).astype(np.int64) for pick in (np.minimum, np.maximum)
    )
    numbers, length = rows[:, 6].astype(np.int64), np.abs(extent)
    line, along = spread(first, np.where(fades[numbers] & (length <= _FADED), 0, end - first))
    share = (along + 0.5 - start[line]) / extent[line]
    x, y = (np.floor(a[:, axis][line] + run[:, axis][line] * share - 1e-4).astype(np.int64) for axis in (0, 1))
    (kept,) = ((x >= 0) & (x < width) & (y >= 0) & (y < height)).nonzero()
    # An edge lies on its own faces, whose depth at the pixel's centre is a little different.
    own, share, slack = line[kept], share[kept], 0.004 + 2.5 / math.hypot(*matrix[:, 0].tolist())
    seen = a[:, 2][own] + run[:, 2][own] * share + slack >= depth[y[kept], x[kept]]
    if dashed[numbers].any():
        dash = 4.5 * max(weight, 0.5)
        seen &= ~dashed[numbers][own] | (share * length[own] % (2 * dash) < dash)
    kept = kept[seen]
    thick = widths[numbers][line[kept]]
    sample, across = spread(-(thick // 2), thick)
    kept = kept[sample]
    line, flat = line[kept], pixels.reshape(-1)
    sideways = across * steep[line]
    places = (y[kept] + across - sideways).clip(0, height - 1) * width + (x[kept] + sideways).clip(0, width - 1)
    inks = colours[numbers][line]
    if len(faint := fades[numbers][line].nonzero()[0]):
        strength = np.minimum((length[line[faint]] - _FADED) * (256 / _CLEAR), 256).astype(np.uint32)
        inks[faint] = _mixed(flat[places[faint]], inks[faint], strength)
    flat[places] = inks


@lru_cache(maxsize=8)
def _pen_table(pens: tuple[Pen | None, ...], weight: float) -> tuple[Ints, Pixels, Mask, Mask]:
    """Each pen's width, which is 0 if it is switched off, its colour, and whether it is dashed and fades."""
    return (
        np.array([max(1, round(pen.width * weight)) if pen else 0 for pen in pens]),
        np.array([packed(pen.colour) if pen else 0 for pen in pens], np.uint32),
        np.array([bool(pen and pen.dashed) for pen in pens]),
        np.array([bool(pen and pen.fades) for pen in pens]),
    )


def _mixed(under: Pixels, colour: Pixels, strength: Pixels) -> Pixels:
    """`strength` runs from 0 to 256."""
    halves = [
        ((under & mask) * (256 - strength) + (colour & mask) * strength) >> 8 & mask for mask in (0xFF00FF, 0xFF00)
    ]
    return np.asarray(halves[0] | halves[1], np.uint32)
