"""The answer for each marker. A route is claimed only after its bare controls have been played again."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.reach.actions.walking import is_at_ease
from sandbox.analysis.reach.logic.gates import relied_on
from sandbox.analysis.reach.result import MarkerReach, Step
from sandbox.analysis.reach.routes.nearest_miss import unreached_marker
from sandbox.analysis.reach.routes.reasons import locked_out
from sandbox.analysis.reach.routes.replayer import Replayer, controls_of
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.targets import is_finish
from sandbox.edges.index import Progress
from sandbox.level.marker import Marker

_ROUTING_SHARE = 0.6  # of the progress bar, for finding routes. The rest is for explaining the misses.
_CONTINUOUS_ACTIONS = ("walk", "wait", "ride", "swim")  # A run of one of these is told as one step.


def verdicts(
    search: Search, router: Router, markers: Sequence[Marker], effort: float, on_progress: Progress
) -> list[MarkerReach]:
    """Return for each marker a proved route, or else the nearest miss and the reason for it."""
    replayer = Replayer(search)
    nodes = [Node("target", number) for number in range(len(markers))]
    goals = [Goal([node]) for node in nodes]
    ends = router.routes(goals, lambda count: on_progress(_ROUTING_SHARE * count / len(markers)))
    answers: dict[Node, MarkerReach] = {}
    for node, marker, end in zip(nodes, markers, ends):
        answer = _proved_route(search, router, replayer, marker, node, end) if end else None
        if answer:
            answers[node] = answer
    missed = [node for node in nodes if node not in answers]
    lock_reasons = locked_out(search, missed, effort)
    for count, node in enumerate(missed):
        answers[node] = unreached_marker(search, router, markers[node.number], node, lock_reasons.get(node, ""))
        on_progress(_ROUTING_SHARE + (1 - _ROUTING_SHARE) * count / len(missed))
    return [answers[node] for node in nodes]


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
        steps=tuple(step for step in _steps_of(end) if step.tick < touch_tick),
        needs=needs,
        assumes=assumes,
    )


def _steps_of(end: RouteState) -> list[Step]:
    """Return the steps of a route as a designer would tell them."""
    steps: list[Step] = []
    for state in end.history():
        for step in state.steps:
            if steps and _continues(steps[-1], step):
                steps[-1] = replace(steps[-1], end=step.end)
            else:
                steps.append(step)
    return steps


def _continues(previous: Step, step: Step) -> bool:
    """Return whether a step is told as part of the one before: it is more of the same, or only a pause."""
    if step.window is not None:
        return False
    return step.action == "rest" or (step.action == previous.action and step.action in _CONTINUOUS_ACTIONS)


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
