"""Writes a level as Wavefront OBJ, with an object for each body."""

from collections.abc import Iterable, Sequence

from sandbox.formats.colours import to_linear
from sandbox.formats.writers.common import (
    SCENERY_COLOUR,
    SCENERY_LABEL,
    Names,
    WrittenLevel,
    colour_of,
    hazard_rules,
    loss_sentences,
    losses_of_a_still_level,
    material_name,
    number_text,
    parts_of,
    scenery_rules,
)
from sandbox.geometry.vec import Vec
from sandbox.level.model import Level
from sandbox.physics.body import Body, Colour, at_start


class _Objects:
    """The statements of an OBJ file, whose vertices are numbered through all its objects."""

    def __init__(self, library: str) -> None:
        self.statements = ["# A level from Ledgelab, in metres, with Y up", f"mtllib {library}"]
        self.colours: dict[str, Colour] = {}
        self._vertex_count = 0

    def add(self, name: str, material: str, colour: Colour, faces: Iterable[Sequence[Vec]]) -> None:
        """Add an object, given the corners of each of its faces."""
        numbers: dict[Vec, int] = {}
        face_statements = []
        for corners in faces:
            face = [numbers.setdefault(corner, self._vertex_count + len(numbers) + 1) for corner in corners]
            face_statements.append(f"f {' '.join(map(str, face))}")
        self._vertex_count += len(numbers)
        self.colours[material] = colour
        self.statements.append(f"o {name}")
        self.statements += [f"v {' '.join(map(number_text, corner))}" for corner in numbers]
        self.statements += [f"usemtl {material}", *face_statements]


def write_obj(level: Level, library: str) -> WrittenLevel:
    """Return the level as it starts. `library` is the name of the file that is to hold its materials."""
    names = Names()
    objects = _Objects(library)
    for body in at_start(level.bodies):
        objects.add(names.claim_for_body(body), material_name(body), colour_of(body), _faces_in_the_world(body))
    for scenery in level.scenery:
        triangles = [[scenery.vertices[index] for index in triangle] for triangle in scenery.triangles]
        objects.add(names.claim("scenery", ""), SCENERY_LABEL, SCENERY_COLOUR, triangles)
    materials = [
        f"newmtl {name}\nKd {' '.join(map(number_text, to_linear(colour)))}\n"
        for name, colour in objects.colours.items()
    ]
    losses = [
        *losses_of_a_still_level(level),
        *loss_sentences(
            sum(body.ghost for body in level.bodies), "unseen body", "unseen bodies", "drawn like any other"
        ),
        *loss_sentences(len(level.volumes), "volume", "volumes", "left out"),
        *loss_sentences(len(level.markers), "marker", "markers", "only in the sidecar"),
    ]
    text = "\n".join(objects.statements) + "\n"
    return WrittenLevel(
        text, losses, hazard_rules(level, "texture") + scenery_rules(level), materials="\n".join(materials)
    )


def _faces_in_the_world(body: Body) -> list[list[Vec]]:
    parts = [part.placed(body.transform) for part in parts_of(body)]
    return [part.corners(face) for part in parts for face in range(len(part.faces))]
