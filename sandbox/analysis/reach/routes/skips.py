"""Routes that leave out a marker which the designer meant to be touched first."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.reach.result import MarkerReach
from sandbox.analysis.reach.routes.replayer import Replayer, controls_of
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node, finish_nodes
from sandbox.analysis.stages import silent
from sandbox.level.script import Script
from sandbox.player.data import Controls

_EFFORT_SHARE = 0.5  # of the main search's effort, for each way round a marker. There may be many to look for.


def with_skips(search: Search, answers: Sequence[MarkerReach], seed: int, effort: float) -> list[MarkerReach]:
    """Return the markers' answers, each with a script for every marker of its `after` that can be left out."""
    scripts: dict[int, dict[str, Script]] = defaultdict(dict)  # by the goal's number, and the skipped marker's name
    for skipped, skipped_answer in enumerate(answers):
        name = skipped_answer.marker.name
        goals = [
            number
            for number, answer in enumerate(answers)
            if answer.reachable
            and number != skipped
            and name in answer.marker.traits.after
            and name not in scripts[number]
        ]
        if not goals:
            continue
        for number, script in _scripts_that_skip(search, skipped, goals, seed, effort).items():
            scripts[number][name] = script
    return [
        replace(answer, skip_scripts=dict(sorted(scripts[number].items()))) for number, answer in enumerate(answers)
    ]


def _scripts_that_skip(
    search: Search, skipped: int, goals: Sequence[int], seed: int, effort: float
) -> dict[int, Script]:
    """Return a script for each goal that can be reached without touching one target. All are targets' numbers."""
    scripts = {}
    nodes = [Node("target", number) for number in goals]
    with search.supposing(banned=[Node("target", skipped)]):
        for node in nodes:
            search.explore(effort * _EFFORT_SHARE, silent, only=node)
        router = Router(search, seed, shunned=[search.targets[skipped]])
        ends = router.routes([Goal([node]) for node in nodes], silent)
        for number, end in zip(goals, ends):
            controls = (
                _proved_controls(search, end, Node("target", number), Node("target", skipped)) if end else None
            )
            if controls:
                scripts[number] = search.sim.script(controls)
    return scripts


def _proved_controls(search: Search, end: RouteState, goal: Node, skipped: Node) -> list[Controls] | None:
    """Return a route's controls as far as the goal, or None if it touches `skipped` or a finish before that."""
    finishes = finish_nodes(search.sim.setup.markers)
    touches = Replayer(search, [goal, skipped, *finishes]).first_touches(end)
    if goal not in touches or touches.get(skipped, math.inf) <= touches[goal]:
        return None
    if min(touches.values()) < touches[goal]:
        return None
    return controls_of(end)[: touches[goal]]
