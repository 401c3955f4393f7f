"""Soft-locks and missables. Each is first seen in the graph of situations, and is then proved.

A route into it is played, the situation that it really ends in is judged, and every way out of that is tried.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.outlook import Loss, Outlook
from sandbox.analysis.reach.logic.situations import Situation, single_stops
from sandbox.analysis.reach.result import MarkerReach, Trap
from sandbox.analysis.reach.routes.arrivals import Arrival, Arrivals
from sandbox.analysis.reach.routes.causes import cause_of
from sandbox.analysis.reach.routes.replayer import Replayer, controls_of
from sandbox.analysis.reach.routes.route_state import steps_of
from sandbox.analysis.reach.routes.traps import ProvedTrap, missing_flags
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.errands import (
    Progress,
    areas_of,
    leave_checkpoints,
    look_for_a_death,
    try_ways_out,
)
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.targets import is_finish

_ROUTES_PER_STEP = 3  # that are played to one step, by different ways, before it is taken to be harmless


@dataclass
class Finishing:
    """The answers for the markers and the traps, with the soft-locks and the missables among them."""

    answers: list[MarkerReach]
    traps: list[Trap]
    unsure_regions: set[int] = field(default_factory=set)  # that may be soft-locks
    orders_untried: bool = False


class _Judgement(NamedTuple):
    lost: frozenset[Node]  # the markers to which no way is known
    is_sure: bool  # Every way has been tried.


def judge_finishing(
    search: Search, arrivals: Arrivals, answers: Sequence[MarkerReach], traps: Sequence[ProvedTrap], effort: float
) -> Finishing:
    """Find the soft-locks and the missables. A level has none unless a finish can be reached from its start."""
    finishing = Finishing(list(answers), [proved.trap for proved in traps])
    if any(answer.reachable and is_finish(answer.marker) for answer in answers):
        judge = _Judge(search, arrivals, finishing, effort)
        judge.find_costly_deaths()
        judge.classify(traps)
        judge.find_soft_locks()
        judge.find_missables()
        finishing.traps.sort(key=lambda trap: (not trap.soft_lock, -trap.area))
        search.refresh()
    return finishing


class _Judge:
    """Proves or clears what the outlook suspects, and writes what it finds into `finishing`."""

    def __init__(self, search: Search, arrivals: Arrivals, finishing: Finishing, effort: float) -> None:
        self._search = search
        self._arrivals = arrivals
        self._finishing = finishing
        self._effort = effort
        answers = {Node("target", number): answer for number, answer in enumerate(finishing.answers)}
        markers = {node: answer.marker for node, answer in answers.items() if answer.reachable}
        self._finishes = frozenset(node for node, marker in markers.items() if is_finish(marker))
        self._wanted = frozenset(node for node, marker in markers.items() if not marker.traits.forbidden)
        self._required = frozenset(node for node, marker in markers.items() if marker.traits.required)
        self._last_tick = search.ticks + config.FINISHING_BUDGET * effort
        self._root = search.progress.root
        leave_checkpoints(search)
        self._revision = search.revision()
        self._outlook = Outlook.of_level(search.rules, self._wanted | self._finishes, self._root)
        finishing.orders_untried = self._outlook.ran_out or not self._outlook.every_order

    @property
    def outlook(self) -> Outlook:
        """The outlook for the graph as it is now."""
        if self._revision != self._search.revision():
            self._revision = self._search.revision()
            self._outlook = Outlook(self._search.rules, self._wanted | self._finishes, self._outlook.every_order)
        return self._outlook

    def find_costly_deaths(self) -> None:
        """Look for a way to die wherever a death would lose the player something."""
        outlook = self.outlook
        last_tick = self._search.ticks + config.DEATH_BUDGET * self._effort
        for situation in list(outlook.costly_deaths(self._root)):
            if not outlook.after_dying(situation):
                look_for_a_death(self._search, outlook.reached(situation), situation.flags, last_tick)
        self._last_tick = self._search.ticks + config.FINISHING_BUDGET * self._effort

    # Soft-locks

    def classify(self, traps: Sequence[ProvedTrap]) -> None:
        """Mark the traps from which no finish can be reached, even by dying."""
        for number, (trap, planned, arrival) in enumerate(traps):
            if self._is_soft_lock(arrival.situation):
                cause = cause_of(self._search, planned, arrival.end)
                self._finishing.traps[number] = replace(trap, soft_lock=True, cause=cause)

    def find_soft_locks(self) -> None:
        """Add a trap for each step that loses the player every finish."""
        losses = (loss for loss in self.outlook.losses(self._root) if self._finishes.isdisjoint(loss.left))
        suspects = [loss for loss in losses if not self._finishes.isdisjoint(loss.lost)]
        proved_steps = set()
        for loss in self._few_of(loss for loss in suspects if not self._is_known(loss.situation)):
            planned = self._at_rest(loss.situation)
            if _step_of(loss) in proved_steps or self._is_known(planned):
                continue
            for arrival in self._arrivals.at(self._arrivals.goal_of(planned, planned.stops)):
                if self._is_soft_lock(arrival.situation):
                    self._add_soft_lock(planned, arrival)
                    proved_steps.add(_step_of(loss))
                    break

    def _is_known(self, situation: Situation) -> bool:
        """Return whether a situation is on ground that has been found to be a soft-lock."""
        soft_locks = (trap for trap in self._finishing.traps if trap.soft_lock)
        return situation.node.kind == "ground" and any(situation.node.number in trap.regions for trap in soft_locks)

    def _is_soft_lock(self, situation: Situation) -> bool:
        judgement = self._judge(situation, self._finishes, needs_all=True)
        if judgement.lost != self._finishes:
            return False
        if not judgement.is_sure:
            self._finishing.unsure_regions.update(self._regions_of(situation))
        return judgement.is_sure

    def _add_soft_lock(self, planned: Situation, arrival: Arrival) -> None:
        """Add a soft-lock, in place of any plain trap on the same ground."""
        search = self._search
        situation = arrival.situation
        regions = self._regions_of(situation)
        if self._is_known(situation):
            return
        if not regions:  # The player never stands again, so it is told by the ground that the last life ended on.
            regions = [stop.node.number for stop in planned.stops if stop.node.kind == "ground"][-1:]
        trap = Trap(
            regions=tuple(regions),
            position=arrival.end.position,
            area=sum(search.grid.area(region) for region in regions),
            script=search.sim.script(controls_of(arrival.end)),
            can_die=self.outlook.after_dying(situation) is not None,
            missing=missing_flags(search, situation, self._finishes),
            steps=steps_of(arrival.end),
            soft_lock=True,
            cause=cause_of(search, planned, arrival.end),
        )
        others = self._finishing.traps
        others[:] = [other for other in others if other.soft_lock or regions[:1] != list(other.regions[:1])]
        others.append(trap)

    def _regions_of(self, situation: Situation) -> list[int]:
        """Return the regions that the player can go back and forth between, the largest first."""
        nodes = self.outlook.neighbourhood(situation)
        regions = sorted(node.number for node in nodes if node.kind == "ground")
        return sorted(regions, key=lambda region: -self._search.grid.area(region))

    # Missables

    def find_missables(self) -> None:
        """Mark the markers that a step loses while it leaves a finish. The required ones are looked at first."""
        self._last_tick = self._search.ticks + config.MISSABLE_BUDGET * self._effort
        losses = [loss for loss in self.outlook.losses(self._root) if not self._finishes.isdisjoint(loss.left)]
        losses.sort(key=lambda loss: self._required.isdisjoint(loss.lost))
        for loss in self._few_of(loss for loss in losses if self._suspects_in(loss)):
            planned = self._at_rest(loss.situation)
            for arrival in self._ways_past(planned, self._suspects_in(loss)):
                self._judge_missables(planned, arrival, self._suspects_in(loss))
                if not self._suspects_in(loss):
                    break

    def _suspects_in(self, loss: Loss) -> list[Node]:
        """Return the markers that a step loses, unless they are known to be missable or were taken on the way."""
        answers = self._finishing.answers
        suspects = [node for node in sorted(loss.lost & self._wanted) if not answers[node.number].missable]
        if not self._outlook.every_order:  # Harmless switches were taken whether they were needed or not.
            return suspects
        taken = {stop.switch for stop in single_stops(loss.situation.stops)}
        return [node for node in suspects if node not in taken]

    def _ways_past(self, planned: Situation, suspects: Sequence[Node]) -> Iterator[Arrival]:
        """Yield arrivals past a point of no return. A move is first made with only the stops that it needs."""
        last_stop = planned.stops[-1]
        if not (last_stop.switch or last_stop.dies or self._outlook.every_order):
            yield from self._arrivals.at(self._arrivals.goal_of(planned, None), suspects)
            return
        stops = [stop for stop in planned.stops if stop.switch not in suspects]
        yield from self._arrivals.at(self._arrivals.goal_of(planned, stops), suspects)

    def _judge_missables(self, planned: Situation, arrival: Arrival, suspects: Sequence[Node]) -> None:
        search = self._search
        untouched = frozenset(suspects).difference(Replayer(search, suspects).first_touches(arrival.end))
        if self._finishes.isdisjoint(self.outlook.obtainable(arrival.situation)):
            return
        judgement = self._judge(arrival.situation, untouched, needs_all=False)
        script = search.sim.script(controls_of(arrival.end))
        cause = cause_of(search, planned, arrival.end)
        steps = steps_of(arrival.end)
        answers = self._finishing.answers
        for node in judgement.lost:
            answer = replace(answers[node.number], may_be_missable=not judgement.is_sure)
            if judgement.is_sure:
                answer = replace(answer, missable_script=script, missable_cause=cause, missable_steps=steps)
            answers[node.number] = answer

    # Both

    def _few_of(self, losses: Iterable[Loss]) -> Iterator[Loss]:
        """Yield as many losses as routes may be played for, with only a few for any one step."""
        routes_by_step = Counter[object]()
        for loss in losses:
            if routes_by_step[_step_of(loss)] >= _ROUTES_PER_STEP:
                continue
            if routes_by_step.total() >= math.ceil(config.MOST_SUSPECTS * max(self._effort, 1.0)):
                self._finishing.orders_untried = True
                return
            routes_by_step[_step_of(loss)] += 1
            yield loss

    def _at_rest(self, situation: Situation) -> Situation:
        return self.outlook.after_going(situation, situation.node) if situation.timed else situation

    def _judge(self, situation: Situation, markers: frozenset[Node], needs_all: bool) -> _Judgement:
        """Return those of some markers that are lost in a situation, once the ways to them have been tried.

        With `needs_all`, it stops as soon as one is not lost, and makes blind leaps from all the ground there is.
        """
        while True:
            outlook = self.outlook
            lost = markers - outlook.obtainable(situation)
            if not lost or (needs_all and lost != markers):
                return _Judgement(lost, is_sure=True)
            areas = areas_of(outlook, outlook.situations_after(situation))
            for flags, area in areas.items() if needs_all else [(situation.flags, [situation.node])]:
                self._list_blind_leaps(area, flags)
            progress = try_ways_out(self._search, areas, lost, self._last_tick)
            if progress is not Progress.NEWS:
                return _Judgement(lost, is_sure=progress is Progress.ALL_TRIED)

    def _list_blind_leaps(self, area: Collection[Node], flags: frozenset[str]) -> None:
        for node in sorted(area):
            self._search.agenda.list_blind_leaps(node, flags)


def _step_of(loss: Loss) -> object:
    """Return a key that is equal for the losses at one switch, one move or one place to respawn."""
    stop = loss.situation.stops[-1]
    return stop.switch, loss.situation.node
