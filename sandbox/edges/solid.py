"""The solid rule: a point of an edge is a ledge when a small hook laid over it touches nothing."""

from functools import lru_cache

from sandbox.edges.classic import overlaps
from sandbox.edges.model import HOOK, EdgeArrays, Removal
from sandbox.edges.probes import Hits, path_hits
from sandbox.geometry.arrays import Ints
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

_DEFAULT_GRADIENT = 0.75


def hook_height(settings: Settings) -> float:
    """How far above the edge the hook runs: far enough to clear the steepest walkable face."""
    return _hook_height(settings.max_gradient)


@lru_cache(maxsize=4)
def _hook_height(gradient: float) -> float:
    return HOOK * max(1.0, round(gradient / _DEFAULT_GRADIENT, 9))


def _leg(world: World, edges: EdgeArrays, path: list[tuple[float, float]]) -> Hits:
    for spans, slots in path_hits(world, edges, Spans.whole(edges.length), path):
        # A touch at the very end removes nothing.
        inside = (spans.end > 0) & (spans.start < edges.length[spans.owner])
        yield spans.take(inside), slots[inside]


def _tip(world: World, edges: EdgeArrays, settings: Settings) -> Hits:
    """The tip reaches just far enough down to touch the steepest walkable face."""
    return _leg(world, edges, [(HOOK, hook_height(settings)), (HOOK, -HOOK * settings.max_gradient)])


def _top(world: World, edges: EdgeArrays, settings: Settings) -> Hits:
    return _leg(world, edges, [(-HOOK, hook_height(settings)), (HOOK, hook_height(settings))])


def _duplicates(world: World, edges: EdgeArrays, settings: Settings) -> Hits:
    """Of two edges that run the same way along one line, the one of the lower body id is kept."""
    store = world.store
    for spans, others, same_way in overlaps(world, edges, settings, whole=False):
        sides = edges.side[spans.owner]
        slots = store.piece_of[store.face_of[others]]
        mine, theirs = store.body[store.piece_of[store.face_of[sides]]], store.body[slots]
        earlier = same_way & ((theirs < mine) | ((theirs == mine) & (others < sides)))
        yield spans.take(earlier), slots[earlier]


# The one that usually removes most comes first, since an edge that is gone needs no further test.
SOLID_TESTS = ((_tip, Removal.CONTINUES), (_top, Removal.COVERED), (_duplicates, Removal.DUPLICATE))


def shells_around(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Ints:
    """The closed mesh that each span is inside, or -1. Every polygon that an edge passes has split it already."""
    part = edges.parts(spans)
    return world.shells_around((part.a + part.b) / 2 + (0.0, hook_height(settings), 0.0))
