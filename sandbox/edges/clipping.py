"""Apply a rule to edges: quickly, for what is left of them, or in full, for why the rest is gone."""

import numpy as np

from sandbox.edges.classic import CLASSIC_TESTS
from sandbox.edges.model import SHORTEST, Cut, EdgeArrays, Removal, Rule
from sandbox.edges.probes import union
from sandbox.edges.solid import SOLID_TESTS, shells_around
from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import distinct
from sandbox.geometry.intervals import Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

_TESTS = {"solid": SOLID_TESTS, "classic": CLASSIC_TESTS}


def clip(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> Steps[Spans]:
    """What the rule leaves of each edge, in order."""
    left = yield from _uncut(world, edges, settings, rule)
    if rule == "solid" and world.has_shells:
        return left.take(shells_around(world, edges, left, settings) < 0)
    return left


def _uncut(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> Steps[Spans]:
    whole = Spans.whole(edges.length)
    left, removed = whole.take(edges.length > SHORTEST), list[Spans]()
    for test, _ in _TESTS[rule]:
        alive = distinct(left.owner)
        if len(alive) and (cuts := union(spans for spans, _ in test(world, edges.take(alive), settings))).size:
            removed.append(Spans(alive[cuts.owner], cuts.start, cuts.end))
            left = whole.without(Spans.joined(removed), SHORTEST)
        yield
    return left


def explain(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> list[list[Cut]]:
    """Every range that the rule removes from each edge, with its cause and its body."""
    store, cuts = world.store, [list[Cut]() for _ in edges.side]
    own, covered = store.piece_of[store.face_of[edges.side]].tolist(), {}
    for test, cause in reversed(_TESTS[rule]):
        for spans, slots in test(world, edges, settings):
            for at, start, end, slot, body in zip(*(each.tolist() for each in (*spans, slots, store.body[slots]))):
                if cause is Removal.COVERED:
                    covered[at, slot] = start, end
                elif cause is Removal.CONTINUES:
                    # A body that covers the edge often meets the hook's tip as well, which says nothing new.
                    low, high = covered.get((at, slot), (np.inf, 0.0))
                    if low <= start and end <= high:
                        continue
                ridge = cause is Removal.CONTINUES and slot == own[at]
                cuts[at].append(Cut(start, end, Removal.RIDGE if ridge else cause, body))
    if rule == "solid" and world.has_shells:
        left = finish(_uncut(world, edges, settings, rule))
        for at, start, end, body in zip(
            *(each.tolist() for each in (*left, shells_around(world, edges, left, settings)))
        ):
            cuts[at] += [Cut(start, end, Removal.INSIDE, body)] * (body >= 0)
    return cuts
