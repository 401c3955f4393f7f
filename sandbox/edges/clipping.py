"""Apply a rule to edges: quickly, for what is left of them, or in full, for why the rest is gone."""

import numpy as np

from sandbox.edges.classic import CLASSIC_TESTS
from sandbox.edges.initial import slots_of
from sandbox.edges.model import SHORTEST, Cut, EdgeArrays, Removal, Rule
from sandbox.edges.probes import touched_ranges
from sandbox.edges.solid import SOLID_TESTS, shells_around
from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import distinct
from sandbox.geometry.intervals import Span, Spans
from sandbox.physics.world import World
from sandbox.settings import Settings

_TESTS = {"solid": SOLID_TESTS, "classic": CLASSIC_TESTS}


def clip(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> Steps[Spans]:
    """Return the spans that the rule leaves of each edge, in order."""
    left = yield from _apply_tests(world, edges, settings, rule)
    if rule == "solid" and world.has_shells:
        return left.take(shells_around(world, edges, left, settings) < 0)
    return left


def _apply_tests(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> Steps[Spans]:
    """Return the spans that pass all of the rule's tests. Each test is one step."""
    whole = Spans.whole(edges.length)
    left = whole.take(edges.length > SHORTEST)
    removed: list[Spans] = []
    for test, _ in _TESTS[rule]:
        if left.size:
            surviving = distinct(left.owner)
            cuts = touched_ranges(test(world, edges.take(surviving), settings))
            if cuts.size:
                removed.append(Spans(surviving[cuts.owner], cuts.start, cuts.end))
                left = whole.without(Spans.joined(removed), SHORTEST)
        yield
    return left


def explain(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> list[list[Cut]]:
    """Return every range that the rule removes from each edge, with its cause and its body."""
    cuts = _cuts_of_tests(world, edges, settings, rule)
    if rule == "solid" and world.has_shells:
        left = finish(_apply_tests(world, edges, settings, rule))
        shells = shells_around(world, edges, left, settings)
        for (edge, start, end), body in zip(left.rows(), shells.tolist()):
            if body >= 0:
                cuts[edge].append(Cut(start, end, Removal.INSIDE, body))
    return cuts


def _cuts_of_tests(world: World, edges: EdgeArrays, settings: Settings, rule: Rule) -> list[list[Cut]]:
    """Run every test of the rule on the whole of each edge, and return what each edge loses."""
    cuts: list[list[Cut]] = [[] for _ in edges.side]
    slot_of_edge = slots_of(world.store, edges.side).tolist()
    covered: dict[tuple[int, int], Span] = {}  # by edge and covering piece
    # In reverse, so that what covers an edge is known before the hook's tip is tested.
    for test, cause in reversed(_TESTS[rule]):
        for hits in test(world, edges, settings):
            bodies = world.store.body[hits.slots].tolist()
            for (edge, start, end), slot, body in zip(hits.spans.rows(), hits.slots.tolist(), bodies):
                if cause is Removal.COVERED:
                    covered[edge, slot] = (start, end)
                elif cause is Removal.CONTINUES:
                    # A body that covers the edge often meets the hook's tip as well, which says nothing new.
                    low, high = covered.get((edge, slot), (np.inf, 0.0))
                    if low <= start and end <= high:
                        continue
                is_ridge = cause is Removal.CONTINUES and slot == slot_of_edge[edge]
                cuts[edge].append(Cut(start, end, Removal.RIDGE if is_ridge else cause, body))
    return cuts
