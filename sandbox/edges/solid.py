"""The solid rule: a point of an edge is a ledge when a small hook laid over it touches nothing."""

from collections.abc import Iterator
from functools import lru_cache

from sandbox.edges.classic import overlaps
from sandbox.edges.initial import bodies_of, slots_of
from sandbox.edges.model import HOOK, EdgeArrays, Removal
from sandbox.edges.probes import Hits, Path, path_hits
from sandbox.geometry.arrays import Ints
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

_DEFAULT_GRADIENT = 0.75  # the steepest face that a hook of the usual height clears


def hook_height(settings: Settings) -> float:
    """Return how far above the edge the hook runs, which is far enough to clear the steepest walkable face."""
    return _hook_height(settings.max_gradient)


@lru_cache(maxsize=4)
def _hook_height(gradient: float) -> float:
    return HOOK * max(1.0, round(gradient / _DEFAULT_GRADIENT, 9))


def _leg_hits(world: World, edges: EdgeArrays, leg: Path) -> Iterator[Hits]:
    """Yield the ranges over which one leg of the hook touches a piece."""
    for hits in path_hits(world, edges, Spans.whole(edges.length), leg):
        # A touch at the very end removes nothing.
        spans = hits.spans
        yield hits.take((spans.end > 0) & (spans.start < edges.length[spans.owner]))


def _tip_hits(world: World, edges: EdgeArrays, settings: Settings) -> Iterator[Hits]:
    """Test the hook's tip, which reaches just far enough down to touch the steepest walkable face."""
    return _leg_hits(world, edges, [(HOOK, hook_height(settings)), (HOOK, -HOOK * settings.max_gradient)])


def _top_hits(world: World, edges: EdgeArrays, settings: Settings) -> Iterator[Hits]:
    """Test the level leg of the hook, which crosses above the edge."""
    height = hook_height(settings)
    return _leg_hits(world, edges, [(-HOOK, height), (HOOK, height)])


def _duplicates(world: World, edges: EdgeArrays, settings: Settings) -> Iterator[Hits]:
    """Yield the ranges along which an earlier edge runs the same way, so that the lower body id keeps a ledge."""
    store = world.store
    for overlap in overlaps(world, edges, settings, whole=False):
        sides = edges.side[overlap.spans.owner]
        bodies = bodies_of(store, sides)
        other_slots = slots_of(store, overlap.other_side)
        other_bodies = store.body[other_slots]
        earlier = (other_bodies < bodies) | ((other_bodies == bodies) & (overlap.other_side < sides))
        yield Hits(overlap.spans, other_slots).take(overlap.same_way & earlier)


# The one that usually removes most comes first, since an edge that is gone needs no further test.
SOLID_TESTS = ((_tip_hits, Removal.CONTINUES), (_top_hits, Removal.COVERED), (_duplicates, Removal.DUPLICATE))


def shells_around(world: World, edges: EdgeArrays, spans: Spans, settings: Settings) -> Ints:
    """Return the body id of the closed mesh that each span is inside, or -1.

    Testing a span's middle is enough, since every polygon that an edge passes through has split it already.
    """
    parts = edges.parts(spans)
    return world.shells_around((parts.a + parts.b) / 2 + (0.0, hook_height(settings), 0.0))
