"""Lines that the solids can hide: how they are stored, and how they are drawn into a picture."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, Mask, segment_boxes, spread
from sandbox.geometry.vec import Plane, Vec
from sandbox.view import theme
from sandbox.view.shading import Pixels, Singles, mixed, packed

Stroke = tuple[Vec, Vec, int]  # It has two ends and the number of a pen, as one row (7,) of an array does.
_FADED = 10  # A fading line of this many pixels vanishes,
_CLEAR = 40  # and one that is this many longer is solid.
_LEAST_GARBAGE = 1000  # Fewer dead rows than this are not worth packing.


@dataclass(frozen=True, slots=True)
class Pen:
    """How a line is drawn."""

    colour: theme.Colour
    width: int  # This is in pixels, at an interface scale of 1.
    dashed: bool = False
    fades: bool = False  # A short line is fainter, and a very short one is not drawn.


@dataclass(frozen=True, slots=True)
class _Group:
    first_row: int
    strokes: Sequence[Stroke]

    @property
    def rows(self) -> slice:
        return slice(self.first_row, self.first_row + len(self.strokes))


_NO_GROUP = _Group(0, ())


class _PenTable(NamedTuple):
    """The pens by their numbers. One that is switched off has a width of 0."""

    width: Ints
    colour: Pixels
    dashed: Mask
    fades: Mask


class _Samples(NamedTuple):
    """N pixels along the middles of lines. Each array is (N,)."""

    line: Ints
    share: Floats  # of the way along the line
    x: Ints
    y: Ints

    def where(self, wanted: Mask) -> "_Samples":
        indices = np.flatnonzero(wanted)
        return _Samples(self.line[indices], self.share[indices], self.x[indices], self.y[indices])


def stroke_rows(strokes: Iterable[Stroke]) -> Floats:
    """Return strokes as an array (N, 7)."""
    return np.array([(*a, *b, pen) for a, b, pen in strokes], float).reshape(-1, 7)


class Strokes:
    """Rows of strokes under keys. A row that is replaced is only marked as dead, until many are."""

    def __init__(self) -> None:
        self.rows = np.empty((0, 7))
        self.boxes = np.empty((0, 6))  # That of a dead row is NaN, and so touches nothing.
        self.packing = object()  # It stays the same object for as long as rows are only marked and appended.
        self._groups: dict[Hashable, _Group] = {}
        self._dead = 0

    def rows_of(self, key: Hashable) -> Floats:
        """Return the rows (N, 7) that are under a key."""
        return self.rows[self._groups.get(key, _NO_GROUP).rows].copy()

    def length_of(self, pen: int) -> float:
        """Return the total length of one pen's strokes."""
        rows = self.rows[~np.isnan(self.boxes[:, 0]) & (self.rows[:, 6] == pen)]
        return float(np.linalg.norm(rows[:, 3:6] - rows[:, :3], axis=1).sum())

    def put(self, groups: Mapping[Hashable, Sequence[Stroke]]) -> list[set[Stroke]]:
        """Set the strokes under these keys. Return those that came or went, for each key that has any."""
        changes = []
        added = {}
        for key, strokes in groups.items():
            old = self._groups.get(key, _NO_GROUP)
            if list(old.strokes) == list(strokes):
                continue
            changes.append(set(old.strokes) ^ set(strokes))
            self.boxes[old.rows] = np.nan
            self._dead += len(old.strokes)
            self._groups.pop(key, None)
            if strokes:
                added[key] = strokes
        if self._dead > max(len(self.rows) // 2, _LEAST_GARBAGE):
            self._pack()
        if added:
            self._append(added)
        return changes

    def _pack(self) -> None:
        """Drop the dead rows. The groups are in the order of their rows, and stay so."""
        alive = ~np.isnan(self.boxes[:, 0])
        self.rows = self.rows[alive]
        self.boxes = self.boxes[alive]
        self.packing = object()
        self._dead = 0
        self._number({key: group.strokes for key, group in self._groups.items()}, 0)

    def _append(self, groups: Mapping[Hashable, Sequence[Stroke]]) -> None:
        self._number(groups, len(self.rows))
        rows = stroke_rows(chain.from_iterable(groups.values()))
        self.rows = np.concatenate((self.rows, rows))
        self.boxes = np.concatenate((self.boxes, segment_boxes(rows[:, :3], rows[:, 3:6], 0.0)))

    def _number(self, groups: Mapping[Hashable, Sequence[Stroke]], first_row: int) -> None:
        """Note that these groups lie one after another from this row."""
        for key, strokes in groups.items():
            self._groups[key] = _Group(first_row, strokes)
            first_row += len(strokes)


def draw_strokes(
    pixels: Pixels,
    depth: Singles,
    rows: Floats,
    pens: Sequence[Pen | None],
    matrix: Floats,
    origin: Floats,
    cut: Plane | None,
    weight: float,
    supersampling: int = 1,
) -> None:
    """Draw rows (N, 7) over a picture, later pens on top. `weight` scales their widths.

    The picture has `supersampling` pixels each way for one of the screen's.
    """
    table = _pen_table(tuple(pens), weight)
    pen = rows[:, 6].astype(np.int64)
    order = pen.argsort(kind="stable")
    rows = rows.take(order[table.width[pen[order]] > 0], axis=0)
    if cut:
        rows = _behind(rows, cut)
    if not len(rows):
        return
    pen = rows[:, 6].astype(np.int64)
    start = rows[:, :3] @ matrix - origin
    run = (rows[:, 3:6] - rows[:, :3]) @ matrix
    steep = np.abs(run[:, 1]) > np.abs(run[:, 0])
    length = np.abs(run[:, :2]).max(axis=1)
    samples = _sample(start, run, steep, table.fades[pen] & (length <= _FADED * supersampling), pixels.shape)

    # An edge lies on its own faces, whose depth at the pixel's centre is a little different.
    slack = 0.004 + 2.5 / math.hypot(*matrix[:, 0].tolist())
    line = samples.line
    seen = start[:, 2][line] + run[:, 2][line] * samples.share + slack >= depth[samples.y, samples.x]
    if table.dashed[pen].any():
        dash = 4.5 * max(weight, 0.5)
        seen &= ~table.dashed[pen][line] | (samples.share * length[line] % (2 * dash) < dash)
    line, places = _widen(samples.where(seen), table.width[pen], steep, pixels.shape)

    flat = pixels.reshape(-1)
    inks = table.colour[pen][line]
    faint = np.flatnonzero(table.fades[pen][line])
    if len(faint):
        strength = np.minimum((length[line[faint]] / supersampling - _FADED) * (256 / _CLEAR), 256).astype(
            np.uint32
        )
        inks[faint] = mixed(flat[places[faint]], inks[faint], strength)
    flat[places] = inks


def _behind(rows: Floats, cut: Plane) -> Floats:
    """Return the parts of rows (N, 7) that are behind a cut."""
    a = rows[:, :3]
    b = rows[:, 3:6]
    above_a = a @ cut[:3] - cut[3]
    above_b = b @ cut[:3] - cut[3]
    meets = a + (b - a) * (above_a / np.where(above_a == above_b, 1, above_a - above_b))[:, None]
    ends = (np.where(above_a[:, None] > 0, meets, a), np.where(above_b[:, None] > 0, meets, b))
    kept: Floats = np.hstack((*ends, rows[:, 6:]))[(above_a <= 0) | (above_b <= 0)]
    return kept


def _sample(start: Floats, run: Floats, steep: Mask, skipped: Mask, shape: tuple[int, ...]) -> _Samples:
    """Sample lines at the centre of each pixel along their longer axes, so that neighbouring tiles agree."""
    height, width = shape
    origin = np.where(steep, start[:, 1], start[:, 0])
    extent = np.where(steep, run[:, 1], run[:, 0])
    size = np.where(steep, height, width)
    first = np.rint(origin + np.minimum(extent, 0)).clip(0, size).astype(np.int64)
    end = np.rint(origin + np.maximum(extent, 0)).clip(0, size).astype(np.int64)
    line, along = spread(first, np.where(skipped, 0, end - first))
    share = (along + 0.5 - origin[line]) / extent[line]
    x = np.floor(start[:, 0][line] + run[:, 0][line] * share - 1e-4).astype(np.int64)
    y = np.floor(start[:, 1][line] + run[:, 1][line] * share - 1e-4).astype(np.int64)
    return _Samples(line, share, x, y).where((x >= 0) & (x < width) & (y >= 0) & (y < height))


def _widen(samples: _Samples, widths: Ints, steep: Mask, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    """Spread samples across their lines' widths. Return the line and the flat index of each pixel."""
    height, width = shape
    thickness = widths[samples.line]
    sample, offset = spread(-(thickness // 2), thickness)
    line = samples.line[sample]
    dx = np.where(steep[line], offset, 0)
    x = (samples.x[sample] + dx).clip(0, width - 1)
    y = (samples.y[sample] + offset - dx).clip(0, height - 1)
    return line, y * width + x


@lru_cache(maxsize=8)
def _pen_table(pens: tuple[Pen | None, ...], weight: float) -> _PenTable:
    return _PenTable(
        np.array([max(1, round(pen.width * weight)) if pen else 0 for pen in pens]),
        np.array([packed(pen.colour) if pen else 0 for pen in pens], np.uint32),
        np.array([bool(pen and pen.dashed) for pen in pens]),
        np.array([bool(pen and pen.fades) for pen in pens]),
    )
