"""Paints a part of the canvas: the faces, the grid, the shadows, the water and the lines, in that order."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pygame

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Plane
from sandbox.view import theme
from sandbox.view.camera import Projection, plane_axis
from sandbox.view.edge_lines import INITIAL, EdgeOptions
from sandbox.view.grid import draw_grid, spacing
from sandbox.view.raster import Raster, rasterise
from sandbox.view.shading import (
    Highlights,
    Pixels,
    Singles,
    halfway,
    mixed,
    packed,
    pixels_of,
    shade,
    world_coordinate,
)
from sandbox.view.shadows import Casters, shadow_on
from sandbox.view.solids import NO_BODY, PolygonSoup
from sandbox.view.strokes import draw_strokes
from sandbox.view.water import draw_water

POLISH_STEP = 0.5  # the step of a polished picture, which is painted twice as large and then shrunk

_APRON = 4  # This many pixels are drawn round a patch and thrown away, so that lines carry across its border.
_SHADOW_TEXEL = 2  # pixels on the screen
_SHADOW_COVER = 112  # of 256
_FACES_UP = 0.55  # A face takes shadows if the y of its normal is greater than this.
_THINNEST_LINE_SHARE = 0.35  # A line keeps this share of its width, however far off the level is.
_LINE_GROWTH_ZOOM = 45  # A line's share of its width grows by 1 for this many more pixels to a metre.


@dataclass(frozen=True, slots=True)
class Patch:
    """A drawn part of the canvas. Each array is (H, W)."""

    pixels: Pixels
    depth: Singles
    body: Ints


@dataclass(frozen=True, slots=True)
class Subject:
    """What is painted."""

    soup: PolygonSoup
    strokes: Floats  # (N, 7)
    water: PolygonSoup | None = None
    casters: Casters | None = None  # With none, there are no shadows.
    grid: float = 0.0  # its step in metres, if it is drawn


@dataclass(frozen=True, slots=True)
class Style:
    """How it is painted."""

    options: EdgeOptions
    highlights: Highlights
    walkable_y: float
    weight: float  # The widths of lines are multiplied by this.
    is_dimmed: bool


def apron_of(style: Style, step: float) -> int:
    """Return how many of a picture's own pixels are painted round a patch. A polished one has an even number."""
    if step == POLISH_STEP:
        return 2 * math.ceil(_APRON * style.weight)
    return math.ceil(_APRON * style.weight / step)


def paint(
    subject: Subject, style: Style, projection: Projection, rect: pygame.Rect, cut: Plane | None, step: float
) -> Steps[Patch]:
    """Paint a part of the canvas, with one pixel for every `step` each way."""
    soup = subject.soup
    apron = apron_of(style, step)
    width = math.ceil(rect.width / step)
    height = math.ceil(rect.height / step)
    size = (width + 2 * apron, height + 2 * apron)
    scaled_projection = replace(projection, zoom=projection.zoom / step)
    origin = np.array((rect.x / step - apron, rect.y / step - apron, 0.0))
    supersampling = 2 if step == POLISH_STEP else 1
    raster = yield from rasterise(soup, scaled_projection, origin, size, cut)
    yield
    pixels = yield from shade(
        soup, raster, scaled_projection, origin, style.walkable_y, style.highlights, supersampling
    )
    yield
    sky = raster.face == 0
    if subject.grid and sky.any():
        draw_grid(pixels, sky, scaled_projection, origin, spacing(subject.grid, projection.zoom, style.weight))
    is_seen_from_above = plane_axis(projection.toward) == 1
    if subject.casters and is_seen_from_above:
        yield from _draw_shadows(pixels, raster, subject, scaled_projection, origin, cut)
        yield
    if subject.water and len(subject.water.body):
        water = yield from rasterise(subject.water, scaled_projection, origin, size, cut)
        draw_water(pixels, raster.depth, water, scaled_projection, origin)
        yield
    pens = style.options.pens(fine=step <= 1)
    rows = subject.strokes
    if pens[INITIAL]:
        sides = soup.walkable_sides(style.walkable_y, style.highlights.hazards)
        rows = np.concatenate((np.column_stack((sides, np.full(len(sides), INITIAL))), rows))
    weight = _line_weight(style, projection) / step
    draw_strokes(pixels, raster.depth, rows, pens, scaled_projection.matrix(), origin, cut, weight, supersampling)
    if style.is_dimmed:
        pixels = halfway(pixels, np.full_like(pixels, packed(theme.SKY)))
    inner = np.s_[apron : apron + height, apron : apron + width]
    bodies = np.concatenate(([NO_BODY], soup.body[raster.faces.part]))
    return Patch(pixels[inner], raster.depth[inner], bodies.take(raster.face[inner]))


def shrunk(pixels: Pixels) -> Pixels:
    """Return a picture half as large each way, in which each pixel is the mean of four."""
    rows = halfway(pixels[::2], pixels[1::2])
    return halfway(rows[:, ::2], rows[:, 1::2])


def _line_weight(style: Style, projection: Projection) -> float:
    """Return the weight of lines. They thin as the level shrinks, or from afar there would be nothing else."""
    return style.weight * min(1.0, _THINNEST_LINE_SHARE + projection.zoom / style.weight / _LINE_GROWTH_ZOOM)


def _draw_shadows(
    pixels: Pixels,
    raster: Raster,
    subject: Subject,
    scaled_projection: Projection,
    origin: Floats,
    cut: Plane | None,
) -> Steps[None]:
    """Darken the floors and the grid of a polished picture, where something is above them.

    Shadows are soft, so they are worked out for every other pixel each way.
    """
    assert subject.casters
    sparse = Raster(raster.face[::2, ::2], raster.depth[::2, ::2], raster.faces)
    sparse_projection = replace(scaled_projection, zoom=scaled_projection.zoom / 2)
    sparse_origin = origin / 2
    takes_shadow = pixels_of((raster.faces.plane[:, 1] > _FACES_UP) & ~raster.faces.cap, sparse)
    if subject.grid:
        sky = sparse.face == 0
        takes_shadow |= sky
        at_no_depth = replace(sparse, depth=np.zeros_like(sparse.depth))
        grid_depth = world_coordinate(at_no_depth, sparse_projection, sparse_origin, 1) / np.float32(
            -scaled_projection.toward[1]
        )
        sparse = replace(sparse, depth=np.where(sky, grid_depth, sparse.depth))
    if not takes_shadow.any():
        return
    x, y, z = (world_coordinate(sparse, sparse_projection, sparse_origin, axis)[takes_shadow] for axis in range(3))
    shadow = yield from shadow_on(x, y, z, subject.casters, _SHADOW_TEXEL / sparse_projection.zoom, cut)
    yield
    sparse_cover = np.zeros(takes_shadow.shape, np.uint32)
    sparse_cover[takes_shadow] = shadow * _SHADOW_COVER
    cover = sparse_cover.repeat(2, axis=0).repeat(2, axis=1)
    shaded = cover > 0
    under = pixels[shaded]
    pixels[shaded] = mixed(under, np.full_like(under, packed(theme.SHADE)), cover[shaded])
