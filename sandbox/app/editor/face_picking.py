"""Which face a resize takes hold of."""

import math
from dataclasses import dataclass

from sandbox.app.editor import body_edits
from sandbox.app.panes import Pane, PickResult
from sandbox.app.workspace import Workspace
from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import Vec, dot
from sandbox.physics.body import Body, Box, Hull
from sandbox.view.ui import Pixel

_RIM_PIXELS = 9  # at an interface scale of 1


@dataclass(frozen=True, slots=True)
class HeldFace:
    body: Body
    point: Vec
    normal: Vec


def face_at(work: Workspace, pane: Pane, pixel: Pixel, pick_at: PickResult) -> HeldFace | None:
    """The face under the pointer, unless that is on the outline of a body: then the one that turns away there.

    That is the only way to the sides of a box that is seen from straight above, and to its back in any view.
    """
    world, camera = work.sim.world, pane.camera
    under = world.bodies.get(pick_at.body) if pick_at.body is not None else None
    rims = []
    for body in (*work.selection.bodies(work.sim)[:16], *([under] if under else [])):
        if not isinstance(body.shape, Box | Hull):
            continue
        solid = world.pieces[body.id][0].solid
        facing = [dot(plane[:3], camera.projection.toward) for plane in solid.planes]
        seen = {side for face, toward in zip(solid.faces, facing) if toward > 1e-6 for side in sides(face)}
        for face, plane, toward in zip(solid.faces, solid.planes, facing):
            # From inside the outline, a hidden face would steal the rim of the one that is seen.
            if toward > 1e-6 or (toward < -1e-6 and body is under):
                continue
            for i, j in (side for side in sides(face) if side[::-1] in seen):
                _, off = camera.nearest(pixel, solid.vertices[i], solid.vertices[j])
                rims.append((off, HeldFace(body, solid.vertices[i], plane[:3])))
    distance, face_held = min(rims, key=lambda rim: rim[0], default=(math.inf, None))
    if distance <= _RIM_PIXELS * work.ui.scale:
        return face_held
    return HeldFace(under, pick_at.point, body_edits.face_direction(under, pick_at.normal)) if under else None
