"""The ledges of a few edges, worked out from nothing. A character that needs them need not wait for an update."""

from sandbox.edges.clipping import clip
from sandbox.edges.initial import edge_arrays, edges_near, side_boxes
from sandbox.edges.kept_spans import KeptSpans
from sandbox.edges.kinds import classify, influence_bounds
from sandbox.edges.model import HOOK, Ledge, Rule
from sandbox.edges.stepping import finish
from sandbox.geometry.arrays import Ints, distinct_among, extent
from sandbox.geometry.vec import grown
from sandbox.physics.world import World
from sandbox.settings import Settings

_MOST_EDGES = 24  # with those that meet them


def ledges_of(world: World, sides: Ints, settings: Settings, rule: Rule) -> list[Ledge] | None:
    """What an index would have for these edges, which are in order. None if there is too much round them."""
    store, lines = world.store, side_boxes(world.store, sides, 2 * HOOK)
    if world.broadphase.entries(box := extent(lines))[1]:
        return None
    world.broadphase.focus(grown(influence_bounds(box, settings), settings.height))
    # Whether a span is a stub depends on the spans beside it.
    beside = distinct_among(each for _, each in edges_near(world, lines, settings.walkable_y))
    if len(beside) > _MOST_EDGES:
        return None
    kept, spans = KeptSpans(), finish(clip(world, edge_arrays(store, beside), settings, rule))
    kept.put(world, beside, spans._replace(owner=beside[spans.owner]))
    if rule == "solid":
        kept.find_stubs(world, kept.rows_of(sides))
    spans = kept.ledge_spans(sides)
    spans = spans._replace(owner=sides.searchsorted(spans.owner))
    return finish(classify(world, edge_arrays(store, sides), spans, settings))
