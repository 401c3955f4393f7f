"""Which face a resize takes hold of."""

from collections.abc import Iterator
from dataclasses import dataclass

from sandbox.app.editor import body_edits
from sandbox.app.editor.selection import Selection
from sandbox.app.panes import Pane, PickResult
from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import Vec, dot
from sandbox.physics.body import Body, Box, Hull
from sandbox.physics.piece import Piece
from sandbox.sim.simulation import Simulation
from sandbox.view.camera import Camera
from sandbox.view.ui import Pixel

_RIM_PIXELS = 9  # at an interface scale of 1
_MOST_BODIES = 16  # of the selection, whose outlines are tried
_EDGE_ON = 1e-6  # A face whose normal has less than this toward or away from the camera is seen edge on.


@dataclass(frozen=True, slots=True)
class HeldFace:
    """A face that is being dragged, given by a point on it and the direction in which it moves."""

    body: Body
    point: Vec
    normal: Vec


@dataclass(frozen=True, slots=True)
class _Rim:
    """A side of a body's outline, with the unseen face behind it."""

    distance: float  # from the pointer, in pixels
    face: HeldFace


def face_at(
    sim: Simulation, selection: Selection, pane: Pane, pixel: Pixel, pick: PickResult, scale: float
) -> HeldFace | None:
    """Return the face under the pointer or, on the outline of a body, the face that turns away there.

    That is the only way to the sides of a box that is seen from straight above, and to its back in any view.
    """
    world = sim.world
    under = world.bodies.get(pick.body) if pick.body is not None else None
    bodies = selection.bodies(sim)[:_MOST_BODIES]
    if under:
        bodies.append(under)
    rims: list[_Rim] = []
    for body in bodies:
        if isinstance(body.shape, Box | Hull):
            rims.extend(_rims(body, world.pieces[body.id][0], pane.camera, pixel, body is under))
    nearest = min(rims, key=lambda rim: rim.distance, default=None)
    if nearest and nearest.distance <= _RIM_PIXELS * scale:
        return nearest.face
    if under is None:
        return None
    return HeldFace(under, pick.point, body_edits.face_direction(under, pick.normal))


def _rims(body: Body, piece: Piece, camera: Camera, pixel: Pixel, is_under_pointer: bool) -> Iterator[_Rim]:
    """Yield the sides at which a face that is seen meets one that is not."""
    solid = piece.solid
    facing = [dot(plane[:3], camera.projection.toward) for plane in solid.planes]
    seen_sides = {side for face, toward in zip(solid.faces, facing) if toward > _EDGE_ON for side in sides(face)}
    for face, plane, toward in zip(solid.faces, solid.planes, facing):
        # From inside the outline, a hidden face would steal the rim of the one that is seen.
        if toward > _EDGE_ON or (toward < -_EDGE_ON and is_under_pointer):
            continue
        for start, end in sides(face):
            if (end, start) in seen_sides:
                _, distance = camera.nearest(pixel, solid.vertices[start], solid.vertices[end])
                yield _Rim(distance, HeldFace(body, solid.vertices[start], plane[:3]))
