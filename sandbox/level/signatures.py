"""Recognises a body, a marker or a character in another version of its file, where ids and lines have shifted."""

import hashlib
import re
from dataclasses import astuple, is_dataclass, replace
from typing import Any

import numpy as np

from sandbox.level.marker import Marker
from sandbox.level.model import Npc
from sandbox.physics.body import Body, Hull, Mesh, Shape

Item = Body | Marker | Npc
_DECIMALS = 4  # Saving and reading may change the last bits of a number.
_LINE = re.compile(r"\bline \d+")  # The flags of a map are called after lines, which shift as it is edited.


def signature(item: Item) -> str:
    """Return an item's name and place as text. Several items may share these."""
    place: tuple[float, ...]
    if isinstance(item, Body):
        place = item.bounds()
    elif isinstance(item, Marker):
        place = item.position
    else:
        place = item.spawn.position
    return " ".join([item.name, *map(_number_text, place)])


def digest(item: Item) -> str:
    """Return a hash of all that an item is and does, but for its id and whatever is named after its source."""
    traits: tuple[Any, ...]
    if isinstance(item, Body):
        motion = item.motion and astuple(replace(item.motion, group=""))
        crumble = item.crumble and replace(item.crumble, group="")
        effect = item.effect and replace(item.effect, assumed="")
        behaviour = (item.ghost, item.hazard, motion, crumble, effect, item.exists, item.colour, item.group)
        traits = (item.name, _shape_traits(item.shape), astuple(item.transform), behaviour)
    elif isinstance(item, Marker):
        hull = item.traits.hull and _shape_traits(item.traits.hull)
        traits = (item.name, item.position, hull, replace(item.traits, hull=None))
    else:
        traits = astuple(item)
    return _hash(_text(traits).encode())


def _shape_traits(shape: Shape) -> tuple[Any, ...]:
    """Describe a shape in a way that does not depend on the order of its vertices."""
    if isinstance(shape, Mesh):
        coordinates = np.sort(np.round(shape.points, _DECIMALS) + 0.0, axis=0)
        return "mesh", len(shape.sizes), _hash(coordinates.tobytes())
    if isinstance(shape, Hull):
        corners = {_text(shape.solid.vertices[index]) for face in shape.solid.faces for index in face}
        return "hull", *sorted(corners)
    return astuple(shape)


def _text(value: Any) -> str:
    if is_dataclass(value) and not isinstance(value, type):
        return _text(astuple(value))
    if isinstance(value, tuple):
        return f"({' '.join(map(_text, value))})"
    if isinstance(value, int | float):
        return _number_text(value)
    return _LINE.sub("line", ascii(value))


def _number_text(value: float) -> str:
    rounded = round(value, _DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
    return f"{rounded:.{_DECIMALS}f}"


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
