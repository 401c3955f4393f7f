"""From a raster of faces to colours: light, a checker on floors, and outlines. Pixels are 0x00RRGGBB."""

from collections.abc import Callable, Collection
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import unit
from sandbox.view import theme
from sandbox.view.camera import Projection
from sandbox.view.raster import Raster
from sandbox.view.solids import BALL, DECOR, SHEET, PolygonSoup

Pixels = NDArray[np.uint32]
Singles = NDArray[np.float32]
# For N points of the ground, given as x, y and z, the colour (N,) to mix in, or 0 for none.
Tint = Callable[[Singles, Singles, Singles], Pixels]

_LIGHT = unit((0.2, 0.8, 0.55))
_FEW_FACES = 400  # which are quicker to look up one by one
_MANY_PIXELS = 20_000  # which are shaded in two steps
_CHECKER_FROM = 7.0  # pixels to a metre, under which a checker would only shimmer


def packed(colour: theme.Colour) -> int:
    return colour[0] << 16 | colour[1] << 8 | colour[2]


def _pack(colours: Floats) -> Pixels:
    channels = colours.clip(0, 255).astype(np.uint32)
    return np.asarray(channels[:, 0] << 16 | channels[:, 1] << 8 | channels[:, 2], np.uint32)


def shade(
    soup: PolygonSoup,
    raster: Raster,
    projection: Projection,
    origin: Floats,
    walkable_y: float,
    tint: Tint | None,
    hazards: Collection[int] = (),
    movers: Collection[int] = (),
    selected: Collection[int] = (),
) -> Steps[Pixels]:
    part = raster.faces.part
    plane = raster.faces.plane
    cap = raster.faces.cap
    body, kind = soup.body[part], soup.kind[part]
    floor = (plane[:, 1] >= walkable_y) & ~cap & (kind != DECOR) & (kind != BALL)
    colour = np.where(floor[:, None], theme.FLOOR, theme.WALL).astype(float)
    colour[kind == DECOR] = theme.SCENERY
    colour[kind == BALL] = theme.FLOOR
    moving, deadly, chosen = (_among(body, each) for each in (movers, hazards, selected))
    colour[moving], deadly = theme.MOVER, deadly & ~cap
    colour[deadly], floor = theme.HAZARD, floor & ~deadly
    # Neighbouring bodies differ a little in tone, and floors in warmth by their height, as on a relief map.
    light = 0.66 + 0.42 * (plane[:, :3] @ _LIGHT) + (body * 7 % 5 - 2) * 0.012
    height = np.where(kind == SHEET, (soup.bounds[part, 1] + soup.bounds[part, 4]) / 2, soup.bounds[part, 4])
    colour = colour * light[:, None] + np.sin(height * 0.55)[:, None] * np.where(floor[:, None], (15, 7, -8), 0)
    colour[cap] = theme.CUT
    if selected:
        colour[chosen] = 0.4 * colour[chosen] + 0.6 * light[chosen, None] * theme.SELECTED
    sky = np.array([packed(theme.SKY)], np.uint32)
    plain = np.concatenate((sky, _pack(colour)))
    darker = np.concatenate((sky, _pack(np.where(floor[:, None], colour * 0.955, colour))))

    world = cache(partial(_world, raster, projection, origin))
    if projection.zoom >= _CHECKER_FROM and floor.any():
        x, z = world(0), world(2)
        odd = (np.floor(x).astype(np.int32) ^ np.floor(z).astype(np.int32)) & 1
        pixels: Pixels = np.stack((plain, darker), axis=1).ravel().take(raster.face * 2 + odd)
    else:
        pixels = plain.take(raster.face)
    if deadly.any():
        rows, columns = np.arange(pixels.shape[0])[:, None], np.arange(pixels.shape[1])
        stripes = (rows + columns + int(origin[0]) + int(origin[1])) % 12 < 4
        stripes = stripes & np.concatenate(([False], deadly)).take(raster.face)
        pixels[stripes] = pixels[stripes] >> 1 & 0x7F7F7F
    if pixels.size > _MANY_PIXELS:
        yield
    if tint and (ground := np.concatenate(([False], floor & ~chosen & ~moving)).take(raster.face)).any():
        mixed, under = tint(*(world(axis)[ground] for axis in range(3))), pixels[ground]
        pixels[ground] = np.where(
            mixed > 0, (mixed >> 3 & 0x1F1F1F) * 3 + (under >> 3 & 0x1F1F1F) * 5 + 0x030303, under
        )

    # A line goes between faces, but not between those of one ball, one slice, or one plane of a mesh.
    flat = np.round(plane @ (1009.0, 2003.0, 3001.0, 53.0)).astype(np.int64) * 1021 + body
    group: Ints = np.where(cap, -1, np.where(kind == BALL, -2 - body, flat * 4 + 1))
    groups = np.concatenate(([0], group)).astype(np.int32).take(raster.face)
    line = np.zeros(groups.shape, bool)
    line[:, :-1] = groups[:, :-1] != groups[:, 1:]
    line[:-1] |= groups[:-1] != groups[1:]
    outlined = pixels[line]
    pixels[line] = outlined - (outlined >> 2 & 0x3F3F3F)
    return pixels


def _among(body: Ints, ids: Collection[int]) -> Mask:
    if ids and len(body) > max(_FEW_FACES, len(ids)):
        return np.isin(body, list(ids))
    return np.array([each in ids for each in body.tolist()], bool) if ids else np.zeros(len(body), bool)


def _world(raster: Raster, projection: Projection, origin: Floats, axis: int) -> Singles:
    """One world coordinate of every pixel."""
    by_x, by_y, by_depth = projection.inverse()[:, axis].tolist()
    height, width = raster.depth.shape
    across = ((np.arange(width) + 0.5 + origin[0]) * by_x + origin[2] * by_depth + 1e-4).astype(np.float32)
    down = ((np.arange(height) + 0.5 + origin[1]) * by_y).astype(np.float32)
    result: Singles = raster.depth * np.float32(by_depth) + across + down[:, None]
    return result
