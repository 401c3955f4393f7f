"""From a raster of faces to colours: light, a checker on floors, and outlines. Pixels are 0x00RRGGBB."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import unit
from sandbox.view import theme
from sandbox.view.camera import Projection
from sandbox.view.raster import Faces, Raster
from sandbox.view.solids import BALL, DECOR, SHEET, PolygonSoup

Pixels = NDArray[np.uint32]
Singles = NDArray[np.float32]
# For N points of the ground, given as x, y and z, the colour (N,) to mix in, or 0 for none.
Tint = Callable[[Singles, Singles, Singles], Pixels]

_LIGHT = unit((0.2, 0.8, 0.55))
_DARKEST = 38  # A black body is drawn this light,
_OWN_SHARE = 0.62  # and any other has this share of its own colour added.
_FEW_FACES = 400  # Up to this many are quicker to look up one by one.
_MANY_PIXELS = 20_000  # More than this are shaded in two steps.
_CHECKER_FROM = 7.0  # With fewer pixels to a metre than this, a checker would only shimmer.
# Colours are columns, since numpy is slow along an axis of three.
_FLOOR, _WALL, _SCENERY, _MOVER, _HAZARD = range(5)
_MATERIALS = np.array((theme.FLOOR, theme.WALL, theme.SCENERY, theme.MOVER, theme.HAZARD), float).T
_CUT = np.array(theme.CUT, float)[:, None]
_SELECTED = np.array(theme.SELECTED, float)[:, None]
_WARM = np.array((15.0, 7.0, -8.0))[:, None]


@dataclass(frozen=True, slots=True)
class Highlights:
    """The ids of the bodies that have colours of their own, and the tint of the other ground."""

    hazards: Collection[int]
    movers: Collection[int]
    selected: Collection[int]
    tint: Tint | None
    colours: Mapping[int, theme.Colour]  # that their files give them


@dataclass(frozen=True, slots=True)
class _FacePaint:
    """How each of V faces is painted."""

    colour: Floats  # (3, V)
    checkered: Mask  # (V,)
    striped: Mask  # (V,)
    tinted: Mask  # (V,)


def packed(colour: theme.Colour) -> int:
    """Return a colour as one pixel."""
    return colour[0] << 16 | colour[1] << 8 | colour[2]


def mixed(under: Pixels, colour: Pixels, strength: Pixels) -> Pixels:
    """Return a mix of two colours, in which the second has a `strength` from 0 to 256."""
    red_and_blue = ((under & 0xFF00FF) * (256 - strength) + (colour & 0xFF00FF) * strength) >> 8 & 0xFF00FF
    green = ((under & 0xFF00) * (256 - strength) + (colour & 0xFF00) * strength) >> 8 & 0xFF00
    return np.asarray(red_and_blue | green, np.uint32)


def halfway(first: Pixels, second: Pixels) -> Pixels:
    """Return the mean of two colours. It is what they share, plus half of where they differ."""
    return np.asarray((first & second) + ((first ^ second) >> 1 & 0x7F7F7F), np.uint32)


def shade(
    soup: PolygonSoup,
    raster: Raster,
    projection: Projection,
    origin: Floats,
    walkable_y: float,
    highlights: Highlights,
    supersampling: int = 1,
) -> Steps[Pixels]:
    """Return the colours (H, W) of a raster, which has `supersampling` pixels each way for one of the screen's."""
    paint = _paint_faces(soup, raster.faces, walkable_y, highlights)
    coordinate = cache(partial(world_coordinate, raster, projection, origin))
    plain = _palette(paint.colour)
    if projection.zoom >= _CHECKER_FROM * supersampling and paint.checkered.any():
        darker = _palette(np.where(paint.checkered, paint.colour * 0.955, paint.colour))
        odd = (np.floor(coordinate(0)).astype(np.int32) ^ np.floor(coordinate(2)).astype(np.int32)) & 1
        pixels: Pixels = np.stack((plain, darker), axis=1).ravel().take(raster.face * 2 + odd)
    else:
        pixels = plain.take(raster.face)
    if paint.striped.any():
        _draw_stripes(pixels, pixels_of(paint.striped, raster), origin, supersampling)
    if pixels.size > _MANY_PIXELS:
        yield
    if highlights.tint:
        ground = pixels_of(paint.tinted, raster)
        if ground.any():
            tints = highlights.tint(*(coordinate(axis)[ground] for axis in range(3)))
            pixels[ground] = _tinted(pixels[ground], tints)
    _draw_outlines(pixels, soup, raster)
    return pixels


def _paint_faces(soup: PolygonSoup, faces: Faces, walkable_y: float, highlights: Highlights) -> _FacePaint:
    body = soup.body[faces.part]
    kind = soup.kind[faces.part]
    moving = _among(body, highlights.movers)
    deadly = _among(body, highlights.hazards) & ~faces.cap
    selected = _among(body, highlights.selected)
    floor = (faces.plane[:, 1] >= walkable_y) & ~faces.cap & (kind != DECOR) & (kind != BALL) & ~deadly
    material = np.where(floor | (kind == BALL), _FLOOR, _WALL)
    material[kind == DECOR] = _SCENERY
    material[moving] = _MOVER
    material[deadly] = _HAZARD
    # Neighbouring bodies differ a little in tone, and floors in warmth by their height, as on a relief map.
    light = 0.66 + 0.42 * (faces.plane[:, :3] @ _LIGHT) + (body * 7 % 5 - 2) * 0.012
    bottom = soup.bounds[faces.part, 1]
    top = soup.bounds[faces.part, 4]
    height = np.where(kind == SHEET, (bottom + top) / 2, top)
    warmth = np.where(floor, np.sin(height * 0.55), 0.0)
    colour = _MATERIALS.take(material, axis=1) * light + _WARM * warmth
    if highlights.colours:
        own_colour = _own_colours(body, highlights.colours)
        np.copyto(colour, own_colour * light, where=(own_colour[0] >= 0) & ~deadly)
    np.copyto(colour, _CUT, where=faces.cap)
    if selected.any():
        colour = np.where(selected, 0.4 * colour + 0.6 * light * _SELECTED, colour)
    return _FacePaint(colour, checkered=floor, striped=deadly, tinted=floor & ~selected & ~moving)


def _own_colours(bodies: Ints, colours: Mapping[int, theme.Colour]) -> Floats:
    """Return the colours (3, V) of bodies (V,), toned down so that lines show on them. One with none has -1."""
    distinct, which = np.unique(bodies, return_inverse=True)
    table = np.array([colours.get(body, (-1, -1, -1)) for body in distinct.tolist()], float).reshape(-1, 3).T
    toned: Floats = np.where(table >= 0, _DARKEST + table * _OWN_SHARE, -1.0).take(which, axis=1)
    return toned


def _palette(colours: Floats) -> Pixels:
    """Return the pixel of the sky, followed by those of the faces' colours (3, V)."""
    red, green, blue = colours.clip(0, 255).astype(np.uint32)
    sky = np.array([packed(theme.SKY)], np.uint32)
    return np.asarray(np.concatenate((sky, red << 16 | green << 8 | blue)), np.uint32)


def pixels_of(faces: Mask, raster: Raster) -> Mask:
    """Return which pixels (H, W) show one of these faces (V,)."""
    shown: Mask = np.concatenate(([False], faces)).take(raster.face)
    return shown


def _draw_stripes(pixels: Pixels, where: Mask, origin: Floats, supersampling: int) -> None:
    """Halve the brightness along diagonals that are fixed to the canvas."""
    rows = np.arange(pixels.shape[0])[:, None]
    columns = np.arange(pixels.shape[1])
    stripes = where & ((rows + columns + int(origin[0]) + int(origin[1])) // supersampling % 12 < 4)
    pixels[stripes] = pixels[stripes] >> 1 & 0x7F7F7F


def _tinted(pixels: Pixels, tints: Pixels) -> Pixels:
    """Return pixels with three eighths of their tints mixed in. A tint of 0 changes nothing."""
    blend = (tints >> 3 & 0x1F1F1F) * 3 + (pixels >> 3 & 0x1F1F1F) * 5 + 0x030303
    return np.asarray(np.where(tints > 0, blend, pixels), np.uint32)


def _draw_outlines(pixels: Pixels, soup: PolygonSoup, raster: Raster) -> None:
    """Darken the pixels between faces, but not between those of one ball, one slice, or one plane of a mesh."""
    faces = raster.faces
    body = soup.body[faces.part]
    plane_hash = np.round(faces.plane @ (1009.0, 2003.0, 3001.0, 53.0)).astype(np.int64) * 1021 + body
    group = np.where(soup.kind[faces.part] == BALL, -2 - body, plane_hash * 4 + 1)
    group[faces.cap] = -1
    groups = np.concatenate(([0], group)).astype(np.int32).take(raster.face)
    outline = np.zeros(groups.shape, bool)
    outline[:, :-1] = groups[:, :-1] != groups[:, 1:]
    outline[:-1] |= groups[:-1] != groups[1:]
    under = pixels[outline]
    pixels[outline] = under - (under >> 2 & 0x3F3F3F)


def _among(bodies: Ints, ids: Collection[int]) -> Mask:
    """Return which of these bodies (V,) have one of the ids."""
    if not ids:
        return np.zeros(len(bodies), bool)
    if len(bodies) > max(_FEW_FACES, len(ids)):
        return np.isin(bodies, list(ids))
    return np.array([body in ids for body in bodies.tolist()], bool)


def world_coordinate(raster: Raster, projection: Projection, origin: Floats, axis: int) -> Singles:
    """Return the world's x, y or z at every pixel (H, W)."""
    by_x, by_y, by_depth = projection.inverse()[:, axis].tolist()
    height, width = raster.depth.shape
    across = ((np.arange(width) + 0.5 + origin[0]) * by_x + origin[2] * by_depth + 1e-4).astype(np.float32)
    down = ((np.arange(height) + 0.5 + origin[1]) * by_y).astype(np.float32)
    coordinate: Singles = raster.depth * np.float32(by_depth) + across + down[:, None]
    return coordinate
