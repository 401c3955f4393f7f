"""The answer for each marker. A route is claimed only after its bare controls have been played again."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sandbox.analysis.reach.actions.walking import is_at_ease
from sandbox.analysis.reach.logic.gates import relied_on
from sandbox.analysis.reach.result import MarkerReach
from sandbox.analysis.reach.routes.backtracking import FailingJumps
from sandbox.analysis.reach.routes.nearest_miss import unreached_marker
from sandbox.analysis.reach.routes.reasons import locked_out
from sandbox.analysis.reach.routes.replayer import Replayer, controls_of
from sandbox.analysis.reach.routes.route_state import RouteState, steps_of
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.errands import go_round
from sandbox.analysis.reach.search.graph import Node, finish_nodes
from sandbox.analysis.stages import Stopped, silent
from sandbox.edges.index import Progress
from sandbox.level.marker import Marker, is_finish
from sandbox.sim.simulation import Simulation

_ROUTING_SHARE = 0.6  # of the progress bar, for finding routes. The rest is for explaining the misses.


def verdicts(
    search: Search,
    router: Router,
    failing_jumps: FailingJumps,
    markers: Sequence[Marker],
    effort: float,
    on_progress: Progress,
) -> list[MarkerReach]:
    """Return for each marker a proved route, or else the nearest miss and the reason for it."""
    finishes = finish_nodes(markers)
    replayer = Replayer(search, finishes)
    nodes = [Node("target", number) for number in range(len(markers))]
    goals = [Goal([node]) for node in nodes]
    ends = router.routes(goals, lambda count: on_progress(_ROUTING_SHARE * count / len(markers)))
    replayer.replay(end for end in ends if end)
    answers: dict[Node, MarkerReach] = {}
    reasons: dict[Node, str] = {}
    cut_short: dict[tuple[Node, ...], list[Node]] = defaultdict(list)  # by the finishes that they must go round
    for node, marker, end in zip(nodes, markers, ends):
        finish = _finish_before(search, replayer, node, end) if end else None
        if finish:
            cut_short[tuple(other for other in finishes if other != node)].append(node)
            reasons[node] = f"every way that was found touches {markers[finish.number].name}, which ends the level"
        elif end and (answer := _proved_route(search, router, replayer, marker, node, end)):
            answers[node] = answer
    for in_the_way, blocked in cut_short.items():
        shunned = [search.targets[finish.number] for finish in in_the_way]
        go_round(search, shunned)
        answers.update(_proved_routes(search, Router(search, router.seed, shunned), replayer, markers, blocked))

    unanswered = [node for node in nodes if node not in answers and node not in reasons]
    if unanswered:
        answers.update(_bridged_routes(search, router.seed, replayer, markers, unanswered))
    missed = [node for node in nodes if node not in answers]
    reasons.update(locked_out(search, missed, effort))
    for count, node in enumerate(missed):
        answers[node] = unreached_marker(
            search, router, failing_jumps, markers[node.number], node, reasons.get(node, "")
        )
        on_progress(_ROUTING_SHARE + (1 - _ROUTING_SHARE) * count / len(missed))
    return [answers[node] for node in nodes]


def _bridged_routes(
    search: Search, seed: int, replayer: Replayer, markers: Sequence[Marker], nodes: Sequence[Node]
) -> dict[Node, MarkerReach]:
    """Return the answers for those of some markers whose routes have broken in play, and can be bridged."""
    with search.trusting_doubted_links():
        router = Router(search, seed)
        router.bridges = True
        broken = [node for node in nodes if node in search.ease]
        return dict(_proved_routes(search, router, replayer, markers, broken))


def verdicts_so_far(search: Search, router: Router, markers: Sequence[Marker]) -> list[MarkerReach]:
    """Return the answers of a search that was stopped. Routes are played until it is stopped once more."""
    replayer = Replayer(search, finish_nodes(markers))
    answers: dict[Node, MarkerReach] = {}
    with contextlib.suppress(Stopped):
        # The nodes are in the order in which they were reached, so the shortest routes come first.
        for node in [node for node in search.ease if node.kind == "target" and node.number < len(markers)]:
            answers.update(_proved_routes(search, router, replayer, markers, [node]))
    return [
        answers.get(Node("target", number)) or unfinished(search.sim, marker)
        for number, marker in enumerate(markers)
    ]


def unfinished(sim: Simulation, marker: Marker) -> MarkerReach:
    """Return the answer for a marker about which a search that was stopped has nothing to say."""
    reason = "the search was stopped before a route to it had been played"
    return MarkerReach(marker, reachable=False, script=sim.script([]), reason=reason)


def _finish_before(search: Search, replayer: Replayer, node: Node, end: RouteState) -> Node | None:
    """Return the finish that a route touches before its target, if there is one. The replayer watches them."""
    touches = replayer.first_touches(end)
    if touches.keys() <= {node}:
        return None
    ticks_to_target = Replayer(search, [node]).first_touches(end).get(node, math.inf)
    finish = min(touches, key=touches.__getitem__)
    return finish if touches[finish] < ticks_to_target else None


def _proved_routes(
    search: Search, router: Router, replayer: Replayer, markers: Sequence[Marker], nodes: Sequence[Node]
) -> Iterator[tuple[Node, MarkerReach]]:
    """Yield the answer for each of these markers that a router gets to without touching a finish first."""
    for node, end in zip(nodes, router.routes([Goal([node]) for node in nodes], silent)):
        if not end or _finish_before(search, replayer, node, end):
            continue
        answer = _proved_route(search, router, replayer, markers[node.number], node, end)
        if answer:
            yield node, answer


def _proved_route(
    search: Search, router: Router, replayer: Replayer, marker: Marker, node: Node, end: RouteState
) -> MarkerReach | None:
    """Play a route's controls again, and return the marker's answer, or None if they do not touch it."""
    sim = search.sim
    touch_tick = end.tick if end.touch is None else end.touch
    character = replayer.state_after(end, touch_tick)
    if not character or search.targets[node.number].gap_from(character) > 0:
        return None
    foot_at_touch = character.position
    character = replayer.state_after(end, end.tick)
    lands = character is not None and is_at_ease(character)
    controls = controls_of(end)
    controls_to_touch = controls[:touch_tick]
    marker_flags = relied_on(search.need_of(node), end.logic.flags)
    needs, assumes = _needs_and_assumptions(search, router.relied[end] | marker_flags, end)
    return MarkerReach(
        marker=marker,
        reachable=True,
        script=sim.script(controls_to_touch),
        nearest=foot_at_touch,
        survives=lands or is_finish(marker),
        full_script=sim.script(controls if lands else controls_to_touch),
        seconds=touch_tick * sim.settings.dt,
        steps=tuple(step for step in steps_of(end) if step.tick < touch_tick),
        needs=needs,
        assumes=assumes,
        deaths=sum(state.is_new_life for state in end.history()),
    )


def _needs_and_assumptions(
    search: Search, relied_flags: set[str], end: RouteState
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return these flags with those that led to them through relays, and the assumptions among those relays."""
    ever_on = frozenset(flag for state in end.history() for flag in state.logic.flags)
    needs = search.gates.causes(relied_flags, among=ever_on | relied_flags)
    assumptions: list[str] = []
    for relay in search.gates.relays:
        if not relay.condition.holds(ever_on) or needs.isdisjoint(relay.signal.flags):
            continue
        effect = search.sim.world.bodies[relay.body_id].effect
        if effect and effect.assumed and effect.assumed not in assumptions:
            assumptions.append(effect.assumed)
    return tuple(sorted(needs)), tuple(assumptions)
