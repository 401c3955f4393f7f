"""The ranges of a ledge that have no place to hang.

A place to hang is straight out from the ledge, at a *standoff* between the least and the greatest that the settings
allow. The capsule must fit there, and nothing may cut the way from the hands: out to its axis, and down to it.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sandbox.edges.model import HANG_GAP, SHORTEST, EdgeArrays
from sandbox.edges.probes import (
    NO_HITS,
    Hits,
    Path,
    along_edges,
    capsule_hits,
    marks,
    path_hits,
    strip_hits,
    touched_ranges,
)
from sandbox.edges.solid import hook_height
from sandbox.edges.stepping import Steps
from sandbox.geometry.arrays import Floats, Ints, Mask, row_ids, run_starts, spread
from sandbox.geometry.intervals import NO_SPANS, Spans
from sandbox.geometry.strips import Strips
from sandbox.geometry.vec import DOWN, Vec, advance
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import MeshPieces
from sandbox.physics.world import World
from sandbox.settings import Settings

_SEARCH_EVERY = 0.25  # metres along a ledge between searches for a standoff between the least and the greatest
_SEARCH_INSET = 0.005  # the first and the last search are this far in from the ends of what is left
_SEARCHES = 8  # the most rounds of that, each of which goes on only where the last found a place
_SOLE = 1e-6  # the axis is tested from this far above the foot, so that a capsule may just touch the floor
_NARROWEST = 1e-4  # metres: a range of standoffs with less room than this is not used
_DOWN = np.array([DOWN])


def standoffs(settings: Settings) -> tuple[float, float]:
    """Return the least and the greatest distance from a ledge to the axis of a capsule that hangs from it."""
    return settings.radius + HANG_GAP, settings.radius + max(HANG_GAP, settings.hang_reach)


def hanging_foot(point: Vec, out: Vec, settings: Settings, standoff: float | None = None) -> Vec:
    """Return where the foot of a capsule is when it hangs from this point, by default at the least standoff."""
    away = standoff or settings.radius + HANG_GAP
    return point[0] + out[0] * away, point[1] - settings.hand_height, point[2] + out[2] * away


@dataclass(frozen=True, slots=True)
class _Trial:
    """The result of sliding the capsule along some spans, each at one standoff."""

    free: Spans  # the parts that have a place to hang, owned by the spans
    hits: Hits  # the ranges over which the capsule met a piece, owned by the edges


def no_place_to_hang(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[Spans]:
    """Return the parts of these spans that have no place to hang, owned by the spans.

    The least standoff is tried first, then the greatest, and then some between them. Each trial is one step, and
    is exact along the ledge.
    """
    # From here on each span has an edge to itself, so an owner is the index of both.
    edges = edges.take(spans.owner)
    spans = Spans(np.arange(spans.size), spans.start, spans.end)
    least, most = standoffs(settings)
    undecided = spans.without(_blocked_at_every_standoff(world, edges, spans, settings))
    if not undecided.size:
        return spans.without(NO_SPANS)

    yield
    nearest = _try_standoffs(world, edges, undecided, np.full(undecided.size, least), settings)
    free = [nearest.free.within(undecided)]
    undecided = undecided.without(nearest.free, SHORTEST).within(undecided)

    if undecided.size and most > least:
        yield
        furthest = _try_standoffs(world, edges, undecided, np.full(undecided.size, most), settings)
        free.append(furthest.free.within(undecided))
        undecided = undecided.without(furthest.free, SHORTEST).within(undecided)
        if undecided.size and furthest.hits.spans.size:
            hopeless = _met_twice(Hits.joined((nearest.hits, furthest.hits)))
            decided = Spans.joined((hopeless, spans.without(undecided)))
            undecided = spans.without(decided, SHORTEST)
            undecided = undecided.take(~_lies_in_one_piece(world, edges, undecided, furthest.hits, settings))
        free += yield from _free_between_limits(world, edges, undecided, settings)

    blocked = spans.without(Spans.joined(free))
    _match_the_kcc(world, edges, spans, blocked, nearest.hits, settings)
    return blocked


def _free_between_limits(
    world: World, edges: EdgeArrays, undecided: Spans, settings: Settings
) -> Steps[list[Spans]]:
    """Return the ranges of the edges that have a place to hang between the least and the greatest standoff."""
    free = []
    for _ in range(_SEARCHES):
        if not undecided.size:
            break
        tried, standoff = _search_outward(world, edges, undecided, settings)
        if not len(tried):
            break
        yield
        trial = _try_standoffs(world, edges, undecided.take(tried), standoff, settings)
        fitting = trial.free._replace(owner=tried[trial.free.owner])
        free.append(fitting.within(undecided))
        rest = undecided.without(fitting, SHORTEST)
        undecided = rest.take(np.isin(rest.owner, fitting.owner)).within(undecided)
    return free


def _match_the_kcc(
    world: World, edges: EdgeArrays, spans: Spans, blocked: Spans, hits: Hits, settings: Settings
) -> None:
    """Measure a grab's end at a body again with the Kcc's own cast, so that a shimmy ends in contact.

    The ends of `blocked` are changed in place. `hits` are those of the capsule at the least standoff.
    """
    if not hits.spans.size:
        return
    for blocked_ends, hit_ends, span_ends, sign in (
        (blocked.start, hits.spans.start, spans.start, 1),
        (blocked.end, hits.spans.end, spans.end, -1),
    ):
        (inner,) = (blocked_ends != span_ends[blocked.owner]).nonzero()
        if not len(inner):
            continue
        slot_met_at = dict(zip(zip(hits.spans.owner.tolist(), hit_ends.tolist()), hits.slots.tolist()))
        for index in inner.tolist():
            owner = blocked.owner[index]
            slot = slot_met_at.get((owner, blocked_ends[index]))
            if slot is None or isinstance(world.pieces[world.store.body[slot]], MeshPieces):
                continue
            origin = span_ends[owner]
            along = edges.along[owner]
            point = edges.b[owner] if origin == edges.length[owner] else edges.a[owner] + along * origin
            foot = hanging_foot(point.tolist(), edges.out[owner].tolist(), settings)
            length = float(spans.end[owner] - spans.start[owner])
            travelled = _obstacle(world, slot, settings).cast(foot, (along * sign).tolist(), length)
            if travelled is not None:
                blocked_ends[index] = origin + sign * travelled


def _obstacle(world: World, slot: int, settings: Settings) -> Obstacle:
    """Return the piece in this slot as the character's capsule meets it."""
    piece = world.pieces[world.store.body[slot]][world.store.part[slot]]
    return Obstacle.of(piece, (settings.radius, settings.height))


def _axis_heights(settings: Settings) -> tuple[float, float]:
    """Return the heights above the ledge of a hanging character's hands and of its sole."""
    return hook_height(settings), _SOLE - settings.hand_height


def _blocked_at_every_standoff(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """Return where one piece cuts the capsule's axis at every standoff, as the floor under a low ledge does."""
    hands, sole = _axis_heights(settings)
    spans_twice = spans.take(np.arange(2 * spans.size) % spans.size)
    standoff = np.array(standoffs(settings)).repeat(spans.size)
    hits = Hits.joined(list(path_hits(world, edges, spans_twice, [(standoff, hands), (standoff, sole)])))
    if not hits.spans.size:
        return NO_SPANS
    return _met_twice(Hits(along_edges(hits.spans, spans), hits.slots))


def _met_twice(hits: Hits) -> Spans:
    """Return the ranges over which one piece is met at both the least and the greatest standoff.

    A piece is convex, so it is met at every standoff between them too.
    """
    order = np.lexsort((hits.slots, hits.spans.owner))
    first = hits.spans.take(order[:-1])
    second = hits.spans.take(order[1:])
    same_piece = hits.slots[order[:-1]] == hits.slots[order[1:]]
    shared = Spans(first.owner, np.maximum(first.start, second.start), np.minimum(first.end, second.end))
    return shared.take((first.owner == second.owner) & same_piece & (shared.start < shared.end))


def _lies_in_one_piece(world: World, edges: EdgeArrays, spans: Spans, hits: Hits, settings: Settings) -> Mask:
    """Return whether a piece that is met all along each span at the greatest standoff is so at the least too.

    That spares a search where the way down was cut at the least, so that the capsule was never tried there.
    """
    hits_of_edge = defaultdict(list)
    for (owner, low, high), slot in zip(hits.spans.rows(), hits.slots.tolist()):
        hits_of_edge[owner].append((low, high, slot))
    is_inside = np.zeros(spans.size, bool)
    for index, (owner, start, end) in enumerate(spans.rows()):
        for low, high, slot in hits_of_edge[owner]:
            if low <= start and end <= high:
                obstacle = _obstacle(world, slot, settings)
                origin = edges.a[owner].tolist()
                along = edges.along[owner].tolist()
                out = edges.out[owner].tolist()
                feet = [hanging_foot(advance(origin, along, distance), out, settings) for distance in (start, end)]
                is_inside[index] |= all(obstacle.contact(foot, -_NARROWEST) for foot in feet)
    return is_inside


def _try_standoffs(world: World, edges: EdgeArrays, spans: Spans, standoff: Floats, settings: Settings) -> _Trial:
    """Test each span at its standoff: first the way from the hands, and where that is open, the whole capsule."""
    hands, sole = _axis_heights(settings)
    way: Path = [(0.0, hands), (standoff, hands), (standoff, sole)]
    open_way = spans.without(marks(path_hits(world, edges, spans, way), spans), SHORTEST)
    if not open_way.size:
        return _Trial(NO_SPANS, NO_HITS)

    parts = edges.parts(open_way.within(spans))
    feet = parts.a + parts.out * standoff[open_way.owner, None] - (0.0, settings.hand_height, 0.0)
    chunks = capsule_hits(world, feet, parts.along, parts.length, settings)
    hits = Hits.joined([_outermost(chunk) for chunk in chunks])
    owner = hits.spans.owner
    origin = open_way.start[owner]
    start = origin + np.maximum(hits.spans.start, 0)
    end = np.minimum(origin + hits.spans.end, open_way.end[owner])
    met = Spans(owner, start, end)
    free = open_way.without(met).within(open_way)
    return _Trial(free, Hits(met.within(open_way).within(spans), hits.slots))


def _outermost(hits: Hits) -> Hits:
    """Drop the ranges that lie inside others, of which a fine mesh gives very many."""
    spans = hits.spans
    order = np.lexsort((spans.start, spans.owner))
    # Complex numbers compare by their real part first, so the running maximum starts again for each owner.
    furthest_end = np.maximum.accumulate(spans.owner[order] + 1j * spans.end[order])
    return hits.take(order[run_starts(furthest_end)])


def _search_points(parts: EdgeArrays) -> tuple[Ints, Floats]:
    """Return evenly spaced points along these edges: the index (M,) of each point's edge, and the points (M, 3)."""
    counts = np.ceil(parts.length / _SEARCH_EVERY).astype(np.int64) + 1
    owner, number = spread(np.zeros(len(counts), np.int64), counts)
    inset = np.minimum(_SEARCH_INSET, parts.length / 3)[owner]
    distance = inset + (parts.length[owner] - 2 * inset) * number / (counts[owner] - 1)
    return owner, parts.a[owner] + parts.along[owner] * distance[:, None]


def _search_outward(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> tuple[Ints, Floats]:
    """Slide the capsule straight out from points along these spans, to find standoffs that are worth a trial.

    Return the indices of spans, which may repeat, and a standoff for each. The ranges in here are of standoffs.
    """
    least, most = standoffs(settings)
    hands, sole = _axis_heights(settings)
    parts = edges.parts(spans)
    owner, points = _search_points(parts)
    out = parts.out[owner]
    allowed = Spans(owner, np.full(len(owner), least), np.full(len(owner), most))

    # The capsule's axis slides along a ray out from each point, as other probes slide along an edge.
    rays = EdgeArrays(side=parts.side[owner], a=points, b=points, along=out, out=out, length=allowed.end)
    ray_spans = allowed._replace(owner=np.arange(allowed.size))
    axis_hits = path_hits(world, rays, ray_spans, [(0.0, hands), (0.0, sole)])
    clear = allowed.without(marks(axis_hits, allowed), _NARROWEST)
    if not clear.size:
        return clear.owner, clear.start

    # Whatever cuts the arms rules out every standoff beyond it.
    out = out[clear.owner]
    points = points[clear.owner]
    arms = Strips.of(points + (0.0, hands, 0.0), out, clear.end, _DOWN.repeat(clear.size, 0), np.zeros(clear.size))
    arm_cuts = touched_ranges(strip_hits(world, arms))
    beyond_cuts = arm_cuts._replace(end=np.full(arm_cuts.size, most))

    feet = points + out * clear.start[:, None] - (0.0, settings.hand_height, 0.0)
    no_fit = marks(capsule_hits(world, feet, out, clear.end - clear.start, settings), clear)
    room = clear.without(Spans.joined((no_fit, beyond_cuts)), _NARROWEST).within(clear).within(allowed)

    # Neighbouring points mostly find the same standoff, which is tried once.
    standoff = (room.start + room.end) / 2
    _, firsts = row_ids(np.column_stack((room.owner, np.round(standoff / _NARROWEST))))
    return room.owner[firsts], standoff[firsts]
