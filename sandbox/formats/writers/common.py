"""What the writers of levels share: their result, and the names, faces and colours of bodies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sandbox.formats.role_shapes import SPHERE_PREFIX
from sandbox.geometry.arrays import Floats
from sandbox.geometry.ball import ball
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.vec import ZERO
from sandbox.level.model import Level, Scenery
from sandbox.physics.body import Body, Colour, Sphere, at_start
from sandbox.settings import Settings

HAZARD_LABEL = "ledgelab_hazard"  # the material, texture or group that marks a hazard
SCENERY_LABEL = "ledgelab_scenery"
SCENERY_COLOUR: Colour = (88, 122, 108)
_PLAIN_COLOUR: Colour = (128, 140, 158)
_MOVER_COLOUR: Colour = (204, 140, 170)
_HAZARD_COLOUR: Colour = (226, 74, 52)
_BALL_RINGS = 6
_NOT_IN_NAMES = re.compile(r"[^\w]+")


@dataclass
class WrittenLevel:
    """A level in another format, with what it takes to read that back."""

    content: str | bytes
    losses: list[str]  # sentences that say what it could not hold
    roles: list[dict[str, Any]] = field(default_factory=list)  # the rules for its sidecar
    conventions: Settings = field(default_factory=Settings)  # the character that its reader assumes
    holds_markers: bool = False  # True if the file stores the markers itself, so the sidecar leaves them out.
    materials: str = ""  # the text of an .mtl file that goes beside it


class Names:
    """Gives out names that every format allows, and none twice."""

    def __init__(self, reserved: Sequence[str] = ()) -> None:
        self._taken = set(reserved)
        self._last_numbers: dict[str, int] = {}

    def claim(self, wanted: str, fallback: str) -> str:
        """Return a name that is as like the wanted one as it can be."""
        stem = _NOT_IN_NAMES.sub("_", wanted).strip("_") or fallback
        name = stem
        while name in self._taken:
            self._last_numbers[stem] = self._last_numbers.get(stem, 1) + 1
            name = f"{stem}_{self._last_numbers[stem]}"
        self._taken.add(name)
        return name

    def claim_for_body(self, body: Body) -> str:
        """Claim a body's name, with the prefix that marks a sphere."""
        plain = body.name.removeprefix(SPHERE_PREFIX)
        if isinstance(body.shape, Sphere):
            return self.claim(SPHERE_PREFIX + (plain or "sphere"), "body")
        return self.claim(plain, "body")


def colour_of(body: Body) -> Colour:
    """Return a body's own colour, or else one that says what it does."""
    if body.colour:
        return body.colour
    if body.hazard:
        return _HAZARD_COLOUR
    return _MOVER_COLOUR if body.motion else _PLAIN_COLOUR


def material_name(body: Body) -> str:
    """Return the name of a body's material, which it shares with all that look the same."""
    return f"{HAZARD_LABEL if body.hazard else 'colour'}_{bytes(colour_of(body)).hex()}"


def hazard_rules(level: Level, label_kind: str) -> list[dict[str, Any]]:
    """Return the rule by which hazards are read back, if any is there at the start.

    `label_kind` is the kind of label that marks them in the file.
    """
    if not any(body.hazard for body in at_start(level.bodies)):
        return []
    return [{label_kind: f"{HAZARD_LABEL}*", "role": "hazard"}]


def scenery_rules(level: Level) -> list[dict[str, Any]]:
    """Return the rule by which scenery is read back from its material, if there is any."""
    return [{"texture": SCENERY_LABEL, "role": "scenery"}] if level.scenery else []


def parts_of(body: Body) -> Sequence[Polyhedron]:
    """Return a body's convex solids and flat polygons, in its own space."""
    if isinstance(body.shape, Sphere):
        return [ball(ZERO, body.shape.radius, _BALL_RINGS)]
    return body.shape.parts


def triangles_of(body: Body) -> Floats:
    """Return a body's triangles (T, 3, 3) in its own space. Their fronts run anticlockwise."""
    triangles = []
    for part in parts_of(body):
        for face in range(len(part.faces)):
            first, *others = part.corners(face)
            triangles += [(first, second, third) for second, third in zip(others, others[1:])]
    return np.array(triangles, float).reshape(-1, 3, 3)


def scenery_triangles(scenery: Scenery) -> Floats:
    """Return the triangles (T, 3, 3) of some scenery."""
    points: Floats = np.array(scenery.vertices, float).reshape(-1, 3)
    return points.take(np.array(scenery.triangles, int).reshape(-1, 3), axis=0)


def corner_normals(triangles: Floats) -> Floats:
    """Return the unit normal (3 T, 3) at each corner of flat triangles (T, 3, 3). One with no area faces up."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals[~normals.any(axis=1)] = (0.0, 1.0, 0.0)
    unit_normals: Floats = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return unit_normals.repeat(3, axis=0)


def number_text(value: float) -> str:
    """Return a number to the nanometre, with no exponent, no trailing zeros and no minus on zero."""
    return f"{round(value, 9) + 0.0:.9f}".rstrip("0").removesuffix(".")


def loss_sentences(count: int, singular: str, plural: str, fate: str) -> list[str]:
    """Return a sentence that says what becomes of some things, or no sentence if there are none."""
    if not count:
        return []
    return [f"{count:,} {singular if count == 1 else plural}: {fate}."]


def losses_of_a_still_level(level: Level) -> list[str]:
    """Return what is lost when only the bodies are written, as they are at the start."""
    present = at_start(level.bodies)
    movers = sum(1 for body in present if body.motion)
    vanishing = sum(1 for body in present if body.is_conditional)
    absent = len(level.bodies) - len(present)
    return [
        *loss_sentences(movers, "mover", "movers", "still, as at the start"),
        *loss_sentences(vanishing, "body that can go", "bodies that can go", "always there"),
        *loss_sentences(absent, "body that appears later", "bodies that appear later", "left out"),
        *loss_sentences(len(level.npcs), "character", "characters", "only in the sidecar"),
    ]
