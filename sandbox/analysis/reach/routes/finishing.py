"""Soft-locks and missables. Each is first seen in the graph of situations, and is then proved.

A route into it is played, the situation that it really ends in is judged, and every way out of that is tried.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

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
    Areas,
    TryOutcome,
    areas_of,
    leave_checkpoints,
    look_for_a_death,
    try_ways_out,
)
from sandbox.analysis.reach.search.graph import Node
from sandbox.geometry.vec import Vec
from sandbox.level.marker import is_finish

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
    search: Search, arrivals: Arrivals, finishing: Finishing, traps: Sequence[ProvedTrap], effort: float
) -> None:
    """Add the soft-locks and the missables. A level has none unless a finish can be reached from its start."""
    if any(answer.reachable and is_finish(answer.marker) for answer in finishing.answers):
        judge = _Judge(search, arrivals, finishing, effort)
        judge.find_costly_deaths()
        judge.classify(traps)
        judge.find_soft_locks()
        judge.find_missables()
        judge.note_limits()
        finishing.traps.sort(key=lambda trap: (not trap.soft_lock, -trap.area))
        search.refresh()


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
        self._last_tick = 0.0  # at which the budget of the present step is spent
        self._locks_by_region: dict[int, set[Node | None]] = defaultdict(set)  # the switches of the soft-locks
        self._root = search.progress.root
        leave_checkpoints(search)
        self._revision = search.revision()
        self._outlook = Outlook.of_level(search.rules, self._wanted | self._finishes, self._root)

    @property
    def outlook(self) -> Outlook:
        """The outlook for the graph as it is now."""
        if self._revision != self._search.revision():
            self.note_limits()
            self._revision = self._search.revision()
            self._outlook = Outlook(self._search.rules, self._wanted | self._finishes, self._outlook.every_order)
        return self._outlook

    def note_limits(self) -> None:
        """Say so in the findings if the outlook has left out some orders of play."""
        if self._outlook.ran_out or not self._outlook.every_order:
            self._finishing.orders_untried = True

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
                self._note_blame(trap.regions, planned)

    def _note_blame(self, regions: Sequence[int], planned: Situation) -> None:
        """Remember the switches by which the player comes to be in a soft-lock."""
        switches = {stop.switch for stop in single_stops(planned.stops)}
        for region in regions:
            self._locks_by_region[region] |= switches | {None}

    def find_soft_locks(self) -> None:
        """Add a trap for each step that loses the player every finish."""
        losses = (loss for loss in self._losses() if self._finishes.isdisjoint(loss.left))
        suspects = (loss for loss in losses if not self._finishes.isdisjoint(loss.lost))
        proved_steps = set()
        played_steps = set()
        unplayed = {}  # a situation for each step to which a route has failed
        for loss in self._few_of(loss for loss in suspects if not self._is_known(loss.situation)):
            step = _step_of(loss)
            if step in proved_steps:
                continue
            planned = self._at_rest(loss.situation)
            unplayed[step] = planned
            for arrival in self._arrivals.at(self._arrivals.goal_of(planned, planned.stops)):
                played_steps.add(step)
                if self._is_soft_lock(arrival.situation):
                    self._add_soft_lock(planned, arrival)
                    proved_steps.add(step)
                    break
        for step, planned in unplayed.items():
            if step not in played_steps and not self._is_known(planned):
                self._finishing.unsure_regions.update(self._regions_of(planned))

    def _is_known(self, situation: Situation) -> bool:
        """Return whether a soft-lock has been found on the ground of a situation, with its last switch to blame."""
        node = situation.node
        return node.kind == "ground" and situation.stops[-1].switch in self._locks_by_region[node.number]

    def _is_soft_lock(self, situation: Situation) -> bool:
        """Return whether every way from a situation to a finish has been tried, and none has worked."""
        while self._finishes.isdisjoint(self.outlook.obtainable(situation)):
            areas = self._areas_after(situation)
            for flags, area in areas.items():
                for node in sorted(area):
                    self._search.agenda.list_blind_leaps(node, flags)
            outcome = try_ways_out(self._search, areas, self._finishes, self._last_tick)
            if outcome is TryOutcome.OUT_OF_BUDGET:
                self._finishing.unsure_regions.update(self._regions_of(situation))
            if outcome is not TryOutcome.NEWS:
                return outcome is TryOutcome.ALL_TRIED
        return False

    def _add_soft_lock(self, planned: Situation, arrival: Arrival) -> None:
        """Add a soft-lock, in place of any plain trap on the same ground."""
        search = self._search
        situation = arrival.situation
        if self._is_known(situation._replace(stops=planned.stops)):
            return
        # A player who dies at every respawn, or who is left on a mover, is on no ground.
        regions = self._regions_of(situation) or [self._region_nearest(arrival.end.position)]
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
        others[:] = [other for other in others if other.soft_lock or other.regions[0] != regions[0]]
        others.append(trap)
        self._note_blame(regions, planned)

    def _region_nearest(self, point: Vec) -> int:
        """Return the region that is nearest to a point, of those that can be reached if there are any."""
        grid = self._search.grid
        nearest_first: list[int] = np.linalg.norm(grid.feet - point, axis=1).argsort().tolist()
        for place in nearest_first:
            if Node("ground", grid.region[place]) in self._search.ease:
                return grid.region[place]
        return 0

    def _regions_of(self, situation: Situation) -> list[int]:
        """Return the regions that the player can go back and forth between, the largest first."""
        nodes = self.outlook.neighbourhood(situation)
        regions = sorted(node.number for node in nodes if node.kind == "ground")
        return sorted(regions, key=lambda region: -self._search.grid.area(region))

    # Missables

    def find_missables(self) -> None:
        """Mark the markers that a step loses while it leaves a finish. The required ones are looked at first."""
        self._last_tick = self._search.ticks + config.MISSABLE_BUDGET * self._effort
        losses = (loss for loss in self._losses() if not self._finishes.isdisjoint(loss.left))
        for loss in self._few_of(loss for loss in losses if self._suspects_in(loss)):
            planned = self._at_rest(loss.situation)
            # A route takes long to play, so none is played while there may yet be a way back.
            judgement = self._lost_markers(planned, frozenset(self._suspects_in(loss)))
            if not judgement.is_sure or not self._play_past(planned, sorted(judgement.lost)):
                answers = self._finishing.answers
                for node in judgement.lost:
                    answers[node.number] = replace(answers[node.number], may_be_missable=True)

    def _play_past(self, planned: Situation, suspects: Sequence[Node]) -> bool:
        """Play routes past a point of no return until the suspects are proved. Return whether any got there."""
        answers = self._finishing.answers
        has_arrived = False
        for arrival in self._ways_past(planned, suspects) if suspects else ():
            has_arrived = True
            self._judge_missables(
                planned, arrival, [node for node in suspects if not answers[node.number].missable]
            )
            if all(answers[node.number].missable for node in suspects):
                break
        return has_arrived

    def _suspects_in(self, loss: Loss) -> list[Node]:
        """Return the markers that a step loses, unless they are known to be missable or were taken on the way."""
        answers = self._finishing.answers
        suspects = [node for node in sorted(loss.lost & self._wanted) if not answers[node.number].missable]
        if not self._outlook.every_order:  # Harmless switches were taken whether they were needed or not.
            return suspects
        taken = {stop.switch for stop in single_stops(loss.situation.stops)}
        return [node for node in suspects if node not in taken]

    def _ways_past(self, planned: Situation, suspects: Sequence[Node]) -> Iterator[Arrival]:
        """Yield routes past a point of no return.

        If that is a move, and harmless switches were taken needlessly, the router chooses the switches itself.
        """
        last_stop = planned.stops[-1]
        if not (last_stop.switch or last_stop.dies or self._outlook.every_order):
            yield from self._arrivals.at(self._arrivals.goal_of(planned, None), suspects)
            return
        stops = [stop for stop in planned.stops if stop.switch not in suspects]
        yield from self._arrivals.at(self._arrivals.goal_of(planned, stops), suspects)

    def _judge_missables(self, planned: Situation, arrival: Arrival, suspects: Sequence[Node]) -> None:
        search = self._search
        if self._finishes.isdisjoint(self.outlook.obtainable(arrival.situation)):
            return
        untouched = frozenset(suspects).difference(Replayer(search, suspects).first_touches(arrival.end))
        judgement = self._lost_markers(arrival.situation, untouched)
        script = search.sim.script(controls_of(arrival.end))
        cause = cause_of(search, planned, arrival.end)
        steps = steps_of(arrival.end)
        answers = self._finishing.answers
        for node in judgement.lost:
            answer = replace(answers[node.number], may_be_missable=not judgement.is_sure)
            if judgement.is_sure:
                answer = replace(answer, missable_script=script, missable_cause=cause, missable_steps=steps)
            answers[node.number] = answer

    def _lost_markers(self, situation: Situation, markers: frozenset[Node]) -> _Judgement:
        """Return those of some markers that are lost in a situation, once the ways back to them have been tried."""
        while lost := markers - self.outlook.obtainable(situation):
            outcome = self._try_dying(situation, lost)
            if outcome is TryOutcome.ALL_TRIED:
                self._search.agenda.list_blind_leaps(situation.node, situation.flags)
                outcome = try_ways_out(self._search, self._areas_after(situation), lost, self._last_tick)
            if outcome is not TryOutcome.NEWS:
                return _Judgement(lost, is_sure=outcome is TryOutcome.ALL_TRIED)
        return _Judgement(frozenset(), is_sure=True)

    def _try_dying(self, situation: Situation, lost: frozenset[Node]) -> TryOutcome:
        """Look for a way to die, from here on, wherever that would put the player back within reach of a marker."""
        outlook = self.outlook
        for later in outlook.situations_after(situation):
            if outlook.after_dying(later) or lost.isdisjoint(outlook.obtainable(outlook.respawned(later))):
                continue
            revision = self._search.revision()
            look_for_a_death(self._search, outlook.reached(later), later.flags, self._last_tick)
            if revision != self._search.revision():
                return TryOutcome.NEWS
            if self._search.ticks > self._last_tick:
                return TryOutcome.OUT_OF_BUDGET
        return TryOutcome.ALL_TRIED

    # Both

    def _losses(self) -> Iterator[Loss]:
        """Yield each loss once, those of required markers first.

        A way or a death that is found meanwhile may put a loss off to a later step, so they are then listed again.
        """
        seen = set()
        revision = None
        while revision != self._search.revision():
            revision = self._search.revision()
            losses = self.outlook.losses(self._root)
            for loss in sorted(losses, key=lambda loss: self._required.isdisjoint(loss.lost)):
                if (loss.situation.stops, loss.lost) not in seen:
                    seen.add((loss.situation.stops, loss.lost))
                    yield loss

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

    def _areas_after(self, situation: Situation) -> Areas:
        outlook = self.outlook
        return areas_of(outlook, outlook.situations_after(situation))


def _step_of(loss: Loss) -> object:
    """Return a key that is equal for the losses at one switch, one move or one place to respawn."""
    stop = loss.situation.stops[-1]
    return stop.switch, loss.situation.node
