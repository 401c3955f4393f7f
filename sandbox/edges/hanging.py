"""The ranges of a ledge that have no place to hang.

A place to hang is straight out from the ledge, at a *standoff* between the least and the greatest that the settings
allow. The capsule must fit there, and nothing may cut the way from the hands: out to its axis, and down to it.
"""

from collections import defaultdict

import numpy as np

from sandbox.edges.model import HANG_GAP, SHORTEST, EdgeArrays
from sandbox.edges.probes import Path, capsule_hits, marks, path_hits, strip_hits, union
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
    """The least and the greatest distance from a ledge to the axis of a capsule that hangs from it."""
    return settings.radius + HANG_GAP, settings.radius + max(HANG_GAP, settings.hang_reach)


def hanging_foot(point: Vec, out: Vec, settings: Settings, standoff: float | None = None) -> Vec:
    """Where the foot of a capsule is when it hangs from this point.

    The standoff is the least unless it is given.
    """
    away = standoff or settings.radius + HANG_GAP
    return point[0] + out[0] * away, point[1] - settings.hand_height, point[2] + out[2] * away


def no_place_to_hang(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Steps[Spans]:
    """Each standoff that is tried is tested exactly along the ledge. The result is owned by the spans."""
    edges, (least, most) = edges.take(spans.owner), standoffs(settings)
    spans = Spans(np.arange(spans.size), spans.start, spans.end)
    left, free = spans.without(_blocked_at_every_standoff(world, edges, spans, settings)), list[Spans]()
    nearest = NO_SPANS, NO_SPANS.owner
    for attempt in range(2 + _SEARCHES if most > least else 1):
        if not left.size:
            break
        tried, standoff = np.arange(left.size), np.full(left.size, most if attempt else least)
        if attempt >= 2:
            tried, standoff = _search(world, edges, left, settings)
        if not len(tried):
            break
        yield
        found, met, slots = _fits(world, edges, left.take(tried), standoff, settings)
        found = Spans(tried[found.owner], found.start, found.end)
        free.append(found.within(left))
        rest = left.without(found, SHORTEST)
        left = (rest if attempt < 2 else rest.take(np.isin(rest.owner, found.owner))).within(left)
        if attempt == 0:
            nearest = met, slots
        elif attempt == 1 and left.size and met.size:
            both = _met_twice(Spans.joined((nearest[0], met)), np.concatenate((nearest[1], slots)))
            left = spans.without(Spans.joined((both, spans.without(left))), SHORTEST)
            left = left.take(~_lies_in_one_piece(world, edges, left, (met, slots), settings))
    blocked = spans.without(Spans.joined(free))
    _match_the_kcc(world, edges, spans, blocked, nearest, settings)
    return blocked


def _match_the_kcc(
    world: World, edges: EdgeArrays, spans: Spans, blocked: Spans, hits: tuple[Spans, Ints], settings: Settings
) -> None:
    """Measure a grab's end at a body again with the Kcc's own cast, so that a shimmy ends in contact."""
    (hit, slots), store, size = hits, world.store, (settings.radius, settings.height)
    for ends, met, origins, sign in (
        (blocked.start, hit.start, spans.start, 1),
        (blocked.end, hit.end, spans.end, -1),
    ):
        inner = (ends != origins[blocked.owner]).nonzero()[0].tolist() if hit.size else []
        causes = dict(zip(zip(hit.owner.tolist(), met.tolist()), slots.tolist())) if inner else {}
        for at in inner:
            owner = blocked.owner[at]
            slot = causes.get((owner, ends[at]))
            if slot is None or isinstance(pieces := world.pieces[store.body[slot]], MeshPieces):
                continue
            origin, along = origins[owner], edges.along[owner]
            point = edges.b[owner] if origin == edges.length[owner] else edges.a[owner] + along * origin
            foot = hanging_foot(point.tolist(), edges.out[owner].tolist(), settings)
            length = float(spans.end[owner] - spans.start[owner])
            travelled = Obstacle.of(pieces[store.part[slot]], size).cast(foot, (along * sign).tolist(), length)
            ends[at] = ends[at] if travelled is None else origin + sign * travelled


def _axis(settings: Settings) -> tuple[float, float]:
    """From the hands down to the sole, as heights above the ledge."""
    return hook_height(settings), _SOLE - settings.hand_height


def _blocked_at_every_standoff(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Spans:
    """Where one piece cuts the capsule's axis at every standoff, as the floor under a low ledge does."""
    top, sole = _axis(settings)
    twice, standoff = (
        spans.take(np.arange(2 * spans.size) % spans.size),
        np.array(standoffs(settings)).repeat(spans.size),
    )
    chunks = list(path_hits(world, edges, twice, [(standoff, top), (standoff, sole)]))
    if not chunks:
        return NO_SPANS
    (strip, start, end), slots = Spans.joined([each for each, _ in chunks]), np.concatenate([e for _, e in chunks])
    owner = strip % spans.size
    return _met_twice(Spans(owner, spans.start[owner] + start, spans.start[owner] + end), slots)


def _met_twice(hits: Spans, slots: Ints) -> Spans:
    """Where one piece is met at both the least and the greatest standoff.

    It is convex, so it is met at all between.
    """
    order = np.lexsort((slots, hits.owner))
    a, b = order[:-1], order[1:]
    both = Spans(hits.owner[a], np.maximum(hits.start[a], hits.start[b]), np.minimum(hits.end[a], hits.end[b]))
    return both.take((hits.owner[a] == hits.owner[b]) & (slots[a] == slots[b]) & (both.start < both.end))


def _lies_in_one_piece(
    world: World, edges: EdgeArrays, spans: Spans, hits: tuple[Spans, Ints], settings: Settings
) -> Mask:
    """Whether a piece that the capsule meets all along a span at the greatest standoff does so at the least too.

    That spares a search where the way down was cut at the least, so that the capsule was never tried there.
    """
    store, size, found = world.store, (settings.radius, settings.height), np.zeros(spans.size, bool)
    met = defaultdict(list)
    for owner, *rest in zip(*(each.tolist() for each in (*hits[0], hits[1]))):
        met[owner].append(rest)
    for at, (owner, start, end) in enumerate(zip(*(each.tolist() for each in spans))):
        for slot in (slot for low, high, slot in met[owner] if low <= start and end <= high):
            obstacle = Obstacle.of(world.pieces[store.body[slot]][store.part[slot]], size)
            a, along, out = (each[owner].tolist() for each in (edges.a, edges.along, edges.out))
            feet = (hanging_foot(advance(a, along, t), out, settings) for t in (start, end))
            found[at] |= all(obstacle.contact(foot, -_NARROWEST) for foot in feet)
    return found


def _fits(
    world: World, edges: EdgeArrays, spans: Spans, standoff: Floats, settings: Settings
) -> tuple[Spans, Spans, Ints]:
    """The parts of these spans that have a place to hang at their standoffs, which are owned by the spans.

    Also returns the ranges of their edges over which the capsule met a piece, and those pieces.
    """
    top, sole = _axis(settings)
    way: Path = [(0.0, top), (standoff, top), (standoff, sole)]
    open_way = spans.without(marks(path_hits(world, edges, spans, way), spans), SHORTEST)
    if not open_way.size:
        return open_way, open_way, open_way.owner
    part = edges.parts(open_way.within(spans))
    feet = part.a + part.out * standoff[open_way.owner, None] - (0.0, settings.hand_height, 0.0)
    found, causes = [], [NO_SPANS.owner]
    for hits, slots in capsule_hits(world, feet, part.along, part.length, (settings.radius, settings.height)):
        hits, slots = _outermost(hits, slots)
        origin, limit = open_way.start[hits.owner], open_way.end[hits.owner]
        found.append(Spans(hits.owner, origin + np.maximum(hits.start, 0), np.minimum(origin + hits.end, limit)))
        causes.append(slots)
    met = Spans.joined(found)
    return open_way.without(met).within(open_way), met.within(open_way).within(spans), np.concatenate(causes)


def _outermost(hits: Spans, slots: Ints) -> tuple[Spans, Ints]:
    """Without the ranges that lie inside others, of which a fine mesh gives very many."""
    order = np.lexsort((hits.start, hits.owner))
    reached = np.maximum.accumulate(hits.owner[order] + 1j * hits.end[order])
    keep = order[run_starts(reached)]
    return hits.take(keep), slots[keep]


def _search(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> tuple[Ints, Floats]:
    """Slide the capsule straight out at points along these spans.

    Returns spans, each with a standoff worth trying.
    """
    (least, most), (top, sole), part = standoffs(settings), _axis(settings), edges.parts(spans)
    counts = np.ceil(part.length / _SEARCH_EVERY).astype(np.int64) + 1
    owner, number = spread(np.zeros(spans.size, np.int64), counts)
    inset = np.minimum(_SEARCH_INSET, part.length / 3)[owner]
    at = inset + (part.length[owner] - 2 * inset) * number / (counts[owner] - 1)
    points = part.a[owner] + part.along[owner] * at[:, None]
    out, lines = part.out[owner], Spans(owner, np.full(len(owner), least), np.full(len(owner), most))
    rays = EdgeArrays(part.side[owner], points, points, out, out, lines.end)
    outward = Spans(np.arange(lines.size), lines.start, lines.end)
    clear = lines.without(marks(path_hits(world, rays, outward, [(0.0, top), (0.0, sole)]), lines), _NARROWEST)
    if not clear.size:
        return clear.owner, clear.start
    out = out[clear.owner]
    hands = points[clear.owner] + (0.0, top, 0.0)
    arms = Strips.of(hands, out, clear.end, _DOWN.repeat(clear.size, 0), np.zeros(clear.size))
    cut = union(spans for spans, _ in strip_hits(world, arms))
    feet = points[clear.owner] + out * clear.start[:, None] - (0.0, settings.hand_height, 0.0)
    hits = capsule_hits(world, feet, out, clear.end - clear.start, (settings.radius, settings.height))
    blocked = Spans.joined((marks(hits, clear), cut._replace(end=np.full(cut.size, most))))
    room = clear.without(blocked, _NARROWEST).within(clear).within(lines)
    # Neighbouring points mostly find the same standoff, which is tried once.
    standoff = (room.start + room.end) / 2
    _, once = row_ids(np.column_stack((room.owner, np.round(standoff / _NARROWEST))))
    return room.owner[once], standoff[once]
