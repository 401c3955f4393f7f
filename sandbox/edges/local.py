"""Find the ledges of a few edges from nothing, so that a character need not wait for an update of the index."""

from sandbox.edges.clipping import clip
from sandbox.edges.initial import edge_arrays, side_boxes, sides_near
from sandbox.edges.kept_spans import KeptSpans
from sandbox.edges.kinds import classify, influence_bounds
from sandbox.edges.model import HOOK, Ledge, Rule
from sandbox.edges.stepping import finish
from sandbox.geometry.arrays import Ints, extent
from sandbox.geometry.vec import grown
from sandbox.physics.world import World
from sandbox.settings import Settings

_MOST_EDGES = 24  # that are clipped in this way, counting the neighbours of those that were asked for


def ledges_of(world: World, sides: Ints, settings: Settings, rule: Rule) -> list[Ledge] | None:
    """Return the ledges that an index would have for these sorted edges, or None if too much lies round them."""
    store = world.store
    edge_boxes = side_boxes(store, sides, 2 * HOOK)
    box = extent(edge_boxes)
    _, large_meshes = world.broadphase.entries(box)
    if large_meshes:
        return None
    world.broadphase.focus(grown(influence_bounds(box, settings), settings.height))

    # Whether a span is a stub depends on the spans beside it, so the neighbouring edges are clipped too.
    beside = sides_near(world, edge_boxes, settings.walkable_y)
    if len(beside) > _MOST_EDGES:
        return None
    spans = finish(clip(world, edge_arrays(store, beside), settings, rule))
    kept = KeptSpans()
    kept.put(world, beside, spans._replace(owner=beside[spans.owner]))
    if rule == "solid":
        kept.find_stubs(world, kept.rows_of(sides))

    spans = kept.ledge_spans(sides)
    spans = spans._replace(owner=sides.searchsorted(spans.owner))
    return finish(classify(world, edge_arrays(store, sides), spans, settings))
