"""The answer for each marker. A route is claimed only after its bare controls have been played again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.walking import is_at_ease
from sandbox.analysis.reach.logic.gates import relied_on
from sandbox.analysis.reach.result import MarkerReach, Step
from sandbox.analysis.reach.routes.following import RouteState
from sandbox.analysis.reach.routes.reasons import blame, locked_out, obstruction
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.analysis.reach.targets import is_finish
from sandbox.analysis.stages import silent
from sandbox.edges.index import Progress
from sandbox.geometry.vec import show, vec
from sandbox.level.marker import Marker
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState

_FAILED = "no route from the spawn held up in play, though each leap on the way works alone"


def controls_of(end: RouteState) -> list[Controls]:
    return [each for moment in end.history() for each in moment.controls]


def steps_of(end: RouteState) -> tuple[Step, ...]:
    """A run of walks or of waits is told as one, and a pause as part of what came before it."""
    steps: list[Step] = []
    for step in (each for moment in end.history() for each in moment.steps):
        same = steps and step.action == steps[-1].action and step.action in ("walk", "wait", "ride", "swim")
        if steps and step.window is None and (same or step.action == "rest"):
            steps[-1] = replace(steps[-1], end=step.end)
        else:
            steps.append(step)
    return tuple(steps)


class Replayer:
    """A second character, which sees nothing but controls. It plays what routes share only once."""

    def __init__(self, search: Search) -> None:
        self._me = search.sim.character("replay", search.sim.spawn)
        self._start = search.origins[SPAWN]
        self._states: dict[RouteState, CharacterState] = {}

    def state_after(self, end: RouteState, ticks: int) -> Character | None:
        """The character after these ticks of a route, or None if it died."""
        history, me = end.history(), self._me
        done = max(
            (at for at, each in enumerate(history) if each in self._states and each.tick <= ticks), default=0
        )
        me.restore(self._states.get(history[done], self._start))
        for moment in history[done + 1 :]:
            for controls in moment.controls[: max(0, ticks - moment.tick + len(moment.controls))]:
                me.tick(controls)
                if me.respawned:
                    return None
            if moment.tick <= ticks:
                self._states[moment] = me.save()
        return me


def verdicts(
    search: Search, router: Router, markers: Sequence[Marker], effort: float, on_progress: Progress
) -> list[MarkerReach]:
    replayer, found = Replayer(search), dict[int, MarkerReach]()
    goals = [Goal([Node("target", number)]) for number in range(len(markers))]
    for number, end in enumerate(router.routes(goals, lambda count: on_progress(0.6 * count / len(markers)))):
        if end and (route := proved(search, router, replayer, markers[number], number, end)):
            found[number] = route
    missed = [each for each in range(len(markers)) if each not in found]
    locked = locked_out(search, [Node("target", each) for each in missed], effort)
    for count, number in enumerate(missed):
        found[number] = _missed(search, router, number, markers[number], locked.get(Node("target", number), ""))
        on_progress(0.6 + 0.4 * count / len(missed))
    return [found[number] for number in range(len(markers))]


def proved(
    search: Search, router: Router, replayer: Replayer, marker: Marker, number: int, end: RouteState
) -> MarkerReach | None:
    sim, ticks = search.sim, end.tick if end.touch is None else end.touch
    if not (me := replayer.state_after(end, ticks)) or search.targets[number].gap_from(me) > 0:
        return None
    controls, foot, after = controls_of(end), me.position, replayer.state_after(end, end.tick)
    lands, own = (
        bool(after and is_at_ease(after)),
        relied_on(search.need_of(Node("target", number)), end.logic.flags),
    )
    needs, assumes = _reliance(search, router.relied[end] | own, end)
    return MarkerReach(
        marker,
        True,
        sim.script(controls[:ticks]),
        foot,
        lands or is_finish(marker),
        sim.script(controls if lands else controls[:ticks]),
        ticks * sim.settings.dt,
        tuple(step for step in steps_of(end) if step.tick < ticks),
        needs=needs,
        assumes=assumes,
    )


def _reliance(search: Search, flags: set[str], end: RouteState) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """With the flags that led to these through relays, and the assumptions among those relays."""
    ever, world = frozenset[str]().union(*(each.logic.flags for each in end.history())), search.sim.world
    flags = search.gates.causes(flags, ever | flags)
    fired = (
        world.bodies[n].effect
        for n, when, sets in search.gates.relays
        if when.holds(ever) and flags & set(sets.flags)
    )
    return tuple(sorted(flags)), tuple(dict.fromkeys(each.assumed for each in fired if each and each.assumed))


def _missed(search: Search, router: Router, number: int, marker: Marker, locked: str) -> MarkerReach:
    """With the nearer of two misses: the best leap that failed, and the nearest place that can be walked to."""
    sim, grid, target, node = search.sim, search.grid, search.targets[number], Node("target", number)
    reached = np.flatnonzero(np.isin(grid.region, [each.number for each in search.ease if each.kind == "ground"]))
    distances = np.linalg.norm(grid.feet[reached] - target.centre, axis=1)
    goals = [Goal([int(reached[distances.argmin()])])] if len(reached) else []
    misses = []
    for end in router.routes(goals, silent):
        if end := end and router.follower.come_to_rest(router.follower.approach(end, target.centre)):
            misses.append((target.gap(end.position, sim.settings), end.tick, end.position, end))
    _, source, leap = search.misses.get(node, (0.0, None, None))
    if source and leap:
        near = grid.near(leap.start.point, 2 * grid.cell + sim.settings.step_height) if leap.start else []
        own = [each for each in near if grid.region[each] == source.number][:1]
        (start,) = router.routes([Goal(own if source.kind == "ground" and own else [source])], silent)
        if start := start and router.follower.get_ready(start, leap):
            end, flight = router.follower.fly(start, leap)
            gap, tick = min((target.gap(foot, sim.settings), tick) for tick, foot in enumerate(flight.path))
            misses.append((gap, start.tick + tick, flight.path[tick], end))
    visited = map(vec, grid.feet[reached[distances < config.FURTHEST]])
    reason = locked or obstruction(sim, target, visited)
    if not misses:
        return MarkerReach(
            marker, False, sim.script([]), reason=reason or (_FAILED if len(reached) else "the player never stands")
        )
    gap, ticks, foot, end = min(misses, key=lambda each: each[:2])
    found = MarkerReach(
        marker, False, sim.script(controls_of(end)[:ticks]), foot, reason=reason, miss=max(gap, 0.01)
    )
    if reason:
        return found
    if node in search.ease:
        return replace(found, reason=_FAILED)
    reason = f"the best attempt came within {found.miss:.2f} m, at {show(foot)}"
    if not (jump := blame(search, node)):
        return replace(found, reason=reason)
    leap_words = f"the jump from {show(jump.start)} to {show(jump.end)}"
    reason = f"{leap_words} is {jump.short_by:.2f} m too far or too high; {reason}"
    return replace(found, reason=reason, short_by=jump.short_by, blocked_at=(jump.start, jump.end))
