"""The answer for a marker that has no route: how near the player gets, and why no nearer."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.result import MarkerReach
from sandbox.analysis.reach.routes.backtracking import FailingJumps
from sandbox.analysis.reach.routes.reasons import blame, obstruction
from sandbox.analysis.reach.routes.replayer import controls_of
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.targets import Target
from sandbox.analysis.scheduler import alone
from sandbox.analysis.stages import silent
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.vec import Vec, show, vec
from sandbox.level.marker import Marker

_FAILED_IN_PLAY = "no route from the spawn held up in play, though each leap on the way works alone"
_NO_WAY = "no way to it was found"
_NEVER_STANDS = "the player never stands"
_LEAST_MISS = 0.01  # metres, so that no miss is shown as 0.00 m
_TAKEOFF_CELLS = 2  # cells round the start of a leap, which may be off the grid, in which a place is looked for


class _Miss(NamedTuple):
    """The point at which a route comes nearest to a target."""

    gap: float  # metres
    tick: int
    foot: Vec
    end: RouteState  # of the whole route


def unreached_marker(
    search: Search, router: Router, failing_jumps: FailingJumps, marker: Marker, node: Node, lock_reason: str
) -> MarkerReach:
    """Return the answer for a marker with no route. `lock_reason` is empty unless a flag stands in its way.

    It has the nearer of two misses: the nearest place that can be walked to, and the best leap that failed.
    """
    sim = search.sim
    grid = search.grid
    target = search.targets[node.number]
    places, distances = _places_of(search, search.ease, target)
    walking_miss = _miss_by_walking(search, router, target, places, distances)
    if not walking_miss:  # That route has failed in play. One on the spawn's own ground needs no leap.
        home_places, home_distances = _places_of(search, search.home, target)
        walking_miss = _miss_by_walking(search, router, target, home_places, home_distances)
    leaping_miss = _miss_by_leaping(search, router, node)
    misses = [miss for miss in (walking_miss, leaping_miss) if miss]
    feet_in_range = map(vec, grid.feet[places[distances < config.FURTHEST]])
    reason = lock_reason or obstruction(sim, target, feet_in_range)
    if not misses:
        reason = reason or _reason_with_no_miss(was_reached=_was_reached(search, node), has_ground=len(places) > 0)
        return MarkerReach(marker=marker, reachable=False, script=sim.script([]), reason=reason)
    nearest = min(misses, key=lambda miss: (miss.gap, miss.tick))
    answer = MarkerReach(
        marker=marker,
        reachable=False,
        script=sim.script(controls_of(nearest.end)[: nearest.tick]),
        nearest=nearest.foot,
        reason=reason,
        miss=max(nearest.gap, _LEAST_MISS),
    )
    return answer if reason else _with_reason(search, failing_jumps, node, answer, nearest.foot)


def _was_reached(search: Search, node: Node) -> bool:
    """Return whether the search has had a way to a node, even if a leap on that way has since failed in a route."""
    if node in search.ease:
        return True
    before_node = search.graph.leading_to([node])
    lost_links = (link for link in search.graph.doubted if link.target not in search.ease)
    return any(link.source in search.ease and link.target in before_node for link in lost_links)


def _reason_with_no_miss(was_reached: bool, has_ground: bool) -> str:
    """Return the reason for a marker toward which no route at all could be played."""
    if was_reached:
        return _FAILED_IN_PLAY
    return _NO_WAY if has_ground else _NEVER_STANDS


def _places_of(search: Search, nodes: Iterable[Node], target: Target) -> tuple[Ints, Floats]:
    """Return the places (N,) on the ground of some nodes, and their distances (N,) from a target."""
    regions = [node.number for node in nodes if node.kind == "ground"]
    places = np.flatnonzero(np.isin(search.grid.region, regions))
    return places, np.linalg.norm(search.grid.feet[places] - target.centre, axis=1)


def _miss_by_walking(
    search: Search, router: Router, target: Target, places: Ints, distances: Floats
) -> _Miss | None:
    """Return the miss of a route to whichever of some places (N,) is nearest to a target, and straight on."""
    if not len(places):
        return None
    (arrival,) = router.routes([Goal([int(places[distances.argmin()])])], silent)
    if not arrival:
        return None
    follower = router.new_follower()
    nearer = alone(search.workers, follower.approach(arrival, target.centre))
    end = alone(search.workers, follower.come_to_rest(nearer))
    if not end:
        return None
    return _Miss(target.gap(end.position, search.sim.settings), end.tick, end.position, end)


def _miss_by_leaping(search: Search, router: Router, node: Node) -> _Miss | None:
    """Return the miss of a route that ends with the best of the leaps that failed to touch a target."""
    if node not in search.misses:
        return None
    _, source, leap = search.misses[node]
    (arrival,) = router.routes([_takeoff_goal(search, source, leap)], silent)
    follower = router.new_follower()
    ready = alone(search.workers, follower.get_ready(arrival, leap)) if arrival else None
    if not ready:
        return None
    end, flight = alone(search.workers, follower.fly(ready, leap))
    target = search.targets[node.number]
    gap, tick = min((target.gap(foot, search.sim.settings), tick) for tick, foot in enumerate(flight.path))
    return _Miss(gap, ready.tick + tick, flight.path[tick], end)


def _takeoff_goal(search: Search, source: Node, leap: Leap) -> Goal:
    """Return the goal of a route to a leap: a place near its start, or else the node that it leaves."""
    grid = search.grid
    if source.kind == "ground" and leap.start:
        radius = _TAKEOFF_CELLS * grid.cell + search.sim.settings.step_height
        for place in grid.near(leap.start.point, radius):
            if grid.region[place] == source.number:
                return Goal([place])
    return Goal([source])


def _with_reason(
    search: Search, failing_jumps: FailingJumps, node: Node, answer: MarkerReach, foot: Vec
) -> MarkerReach:
    """Return an answer with the reason for a miss that neither a flag nor an obstruction explains."""
    if _was_reached(search, node):
        return replace(answer, reason=_FAILED_IN_PLAY)
    best_attempt = f"the best attempt came within {answer.miss:.2f} m, at {show(foot)}"
    failing_jump = failing_jumps.toward(node)
    jump = blame(search, failing_jump) if failing_jump else None
    if not jump:
        return replace(answer, reason=best_attempt)
    which_jump = f"the jump from {show(jump.start)} to {show(jump.end)}"
    reason = f"{which_jump} is {jump.short_by:.2f} m too far or too high; {best_attempt}"
    return replace(answer, reason=reason, short_by=jump.short_by, blocked_at=(jump.start, jump.end))
