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
_MOST_TILT = math.sin(math.radians(30)) + 1e-9  # the greatest Y of the direction of an edge that can be held
KIND_SETTINGS = {"radius", "height", "step_height", "hand_height", "hang_reach"}

# A test returns the ranges that it marks, in metres along their edges, and owned by the spans that it was given.
# A slow one takes several steps.
_Test = Callable[[World, EdgeArrays, Spans, Settings], Spans | Steps[Spans]]


def influence_bounds(box: Bounds, settings: Settings) -> Bounds:
    """Return the box outside which a body in this one bears on no ledge's kind."""
    _, greatest_standoff = standoffs(settings)
    aside = max(greatest_standoff + settings.radius, FINGERS)
    above = max(settings.hand_height, settings.step_height)
    below = max(settings.height - settings.hand_height, settings.step_height, FINGERS * (1 + settings.max_gradient))
    x0, y0, z0, x1, y1, z1 = grown(box, HOOK)
    return x0 - aside, y0 - below, z0 - aside, x1 + aside, y1 + above, z1 + aside


def is_in_front(boxes: Floats, edges: EdgeArrays) -> Mask:
    """Return whether each box (N, 6) reaches out to its edge's fingers. No test looks further back than they do."""
    furthest = np.where(edges.out > 0, boxes[:, 3:], boxes[:, :3])
    return np.asarray(dots(furthest - edges.a, edges.out) >= -FINGERS - HOOK)


def classify(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[list[Ledge]]:
    """Return the ledges that these spans of these edges make, in the order of the edges."""
    decided: list[Spans] = []
    verdicts: list[tuple[Kind, KindReason]] = []  # one for each decided span
    for test, kind, verdict in _TESTS:
        if not spans.size:
            break
        marked = test(world, edges, spans, settings)
        if not isinstance(marked, Spans):
            marked = yield from marked
        taken, spans = spans.split(marked, SHORTEST)
        decided.append(taken)
        verdicts += [(kind, verdict)] * taken.size
        yield
    decided.append(spans)
    verdicts += [("grab", KindReason.FREE)] * spans.size

    spans = Spans.joined(decided)
    order = np.lexsort((spans.start, spans.owner))
    objects = edge_objects(world.store, edges, settings.walkable_y)
    ledges: list[Ledge] = []
    for index, (owner, start, end) in zip(order.tolist(), spans.take(order).rows()):
        edge = objects[owner]
        kind, verdict = verdicts[index]
        ledge = Ledge(edge, start, end, edge.at(start), edge.at(end), kind, verdict)
        # Neighbouring steps are one ledge. Drops keep their separate reasons.
        if ledges and _are_neighbouring_steps(ledges[-1], ledge):
            ledge = _joined(ledges.pop(), ledge)
        ledges.append(ledge)
    return ledges


def _are_neighbouring_steps(first: Ledge, second: Ledge) -> bool:
    return first.edge is second.edge and first.end == second.start and first.kind == second.kind == "step"


def _joined(first: Ledge, second: Ledge) -> Ledge:
    """Return one ledge that covers two neighbours, with the verdict of the longer."""
    longer = second if second.length > first.length else first
    return replace(longer, start=first.start, a=first.a, end=second.end, b=second.b)


def _walls(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """Mark the ranges that have a wall within a radius."""
    rise = hook_height(settings)
    return marks(path_hits(world, edges, spans, [(0.0, rise), (settings.radius, rise)]), spans)


def _tilted(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """Mark the spans of the edges that slope too much to be held."""
    (steep,) = (np.abs(edges.along[:, 1]) > _MOST_TILT)[spans.owner].nonzero()
    return Spans(steep, spans.start[steep], spans.end[steep])


def _no_fingers(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """Mark the ranges that have no room for fingers, above the edge or in from it."""
    span_edges = edges.take(spans.owner)
    face_normal = world.store.planes[world.store.face_of[span_edges.side], :3]
    edge_normal = crosses(span_edges.along, face_normal)
    normal_y = edge_normal[:, 1] / np.sqrt(dots(edge_normal, edge_normal))
    # On a face that rises away from the edge, the fingers lie along it.
    gradient = np.maximum(0.0, -normal_y) / np.sqrt(1 - normal_y**2)
    room = FINGERS - _SNUG
    path: Path = [(0.0, SHORTEST * 2), (0.0, room), (-room, room * (1 + gradient))]
    return marks(path_hits(world, edges, spans, path), spans)


_TESTS: tuple[tuple[_Test, Kind, KindReason], ...] = (
    (_walls, "step", KindReason.WALL),
    (ground_within_step, "step", KindReason.GROUND),
    (_tilted, "drop", KindReason.TILTED),
    (_no_fingers, "drop", KindReason.NO_FINGERS),
    (no_place_to_hang, "drop", KindReason.NO_ROOM),
)
