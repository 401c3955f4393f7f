"""Split kept edges by what they mean to the character: step, grab or drop.

Each test marks ranges of what the tests before it left. What passes them all can be grabbed.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sandbox.edges.footholds import ground_within_step
from sandbox.edges.hanging import no_place_to_hang, standoffs
from sandbox.edges.initial import edge_objects
from sandbox.edges.model import HOOK, SHORTEST, EdgeArrays, Kind, KindReason, Ledge
from sandbox.edges.probes import Path, marks, path_hits
from sandbox.edges.solid import hook_height
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Mask, crosses, dots
from sandbox.geometry.intervals import Spans
from sandbox.geometry.vec import Bounds, grown
from sandbox.physics.world import World
from sandbox.settings import Settings

FINGERS = 0.1  # the room that fingers need, both above the edge and in from it
_SNUG = 1e-6  # taken off that, so that a gap which is built exactly that size has room
_MOST_TILT = math.sin(math.radians(30)) + 1e-9
KIND_SETTINGS = {"radius", "height", "step_height", "hand_height", "hang_reach"}

# It returns the ranges that it marks, in metres along their edges, and owned by places in the list of spans.
# A slow one takes several steps.
_Test = Callable[[World, EdgeArrays, Spans, Settings], Spans | Steps[Spans]]


def influence_bounds(box: Bounds, settings: Settings) -> Bounds:
    """The box outside which a body in this one bears on no ledge's kind."""
    aside = max(standoffs(settings)[1] + settings.radius, FINGERS)
    above = max(settings.hand_height, settings.step_height)
    below = max(settings.height - settings.hand_height, settings.step_height, FINGERS * (1 + settings.max_gradient))
    x0, y0, z0, x1, y1, z1 = grown(box, HOOK)
    return x0 - aside, y0 - below, z0 - aside, x1 + aside, y1 + above, z1 + aside


def is_in_front(boxes: Floats, edges: EdgeArrays) -> Mask:
    """Whether each box (N, 6) reaches out to its edge's fingers. No test looks further back than they do."""
    furthest = np.where(edges.out > 0, boxes[:, 3:], boxes[:, :3])
    return np.asarray(dots(furthest - edges.a, edges.out) >= -FINGERS - HOOK)


def classify(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[list[Ledge]]:
    """The ledges that these spans of these edges make, in the order of the edges."""
    found, verdicts = [], list[tuple[Kind, KindReason]]()
    for test, kind, verdict in _TESTS:
        if spans.size:
            marked = test(world, edges, spans, settings)
            inside, spans = spans.split(marked if isinstance(marked, Spans) else (yield from marked), SHORTEST)
            found.append(inside)
            verdicts += [(kind, verdict)] * inside.size
            yield
    owner, start, end = Spans.joined([*found, spans])
    verdicts += [("grab", KindReason.FREE)] * spans.size
    objects, ledges = edge_objects(world.store, edges, settings.walkable_y), list[Ledge]()
    order = np.lexsort((start, owner))
    for at, number, low, high in zip(*(each.tolist() for each in (order, owner[order], start[order], end[order]))):
        edge = objects[number]
        ledge = Ledge(edge, low, high, edge.at(low), edge.at(high), *verdicts[at])
        # Neighbouring steps are one ledge. Drops keep their separate reasons.
        if ledges and (last := ledges[-1]).edge is edge and last.end == low and last.kind == ledge.kind == "step":
            longer = max(ledges.pop(), ledge, key=lambda each: each.length)
            ledge = replace(longer, start=last.start, a=last.a, end=high, b=ledge.b)
        ledges.append(ledge)
    return ledges


def _walls(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    rise = hook_height(settings)
    return marks(path_hits(world, edges, spans, [(0.0, rise), (settings.radius, rise)]), spans)


def _tilted(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    (steep,) = (np.abs(edges.along[:, 1]) > _MOST_TILT)[spans.owner].nonzero()
    return Spans(steep, spans.start[steep], spans.end[steep])


def _no_fingers(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    part, room = edges.take(spans.owner), FINGERS - _SNUG
    normal = crosses(part.along, world.store.planes[world.store.face_of[part.side], :3])
    dip = normal[:, 1] / np.sqrt(dots(normal, normal))
    # On a face that rises away from the edge, they lie along it.
    climb = np.maximum(0.0, -dip) / np.sqrt(1 - dip**2)
    path: Path = [(0.0, SHORTEST * 2), (0.0, room), (-room, room * (1 + climb))]
    return marks(path_hits(world, edges, spans, path), spans)


_TESTS: tuple[tuple[_Test, Kind, KindReason], ...] = (
    (_walls, "step", KindReason.WALL),
    (ground_within_step, "step", KindReason.GROUND),
    (_tilted, "drop", KindReason.TILTED),
    (_no_fingers, "drop", KindReason.NO_FINGERS),
    (no_place_to_hang, "drop", KindReason.NO_ROOM),
)
