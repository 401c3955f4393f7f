"""Tries that are made for one question: a way to die, a way on from a checkpoint, a way back, or a way round."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import Gate, is_met
from sandbox.analysis.reach.logic.situations import Situation
from sandbox.analysis.reach.logic.transitions import Transitions
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.search.tasks import Task
from sandbox.analysis.reach.targets import Target
from sandbox.physics.logic import Flags

Areas = Mapping[Flags, Collection[Node]]  # the nodes that the player can be in, under each set of flags


class TryOutcome(Enum):
    """What came of some tries."""

    NEWS = auto()  # A link or a death was found.
    ALL_TRIED = auto()
    OUT_OF_BUDGET = auto()


def areas_of(transitions: Transitions, situations: Iterable[Situation]) -> Areas:
    """Return the nodes that some situations reach. Flags that leave the gates alike count as one set."""
    flags_by_gates: dict[frozenset[Gate], Flags] = {}
    areas: dict[Flags, set[Node]] = defaultdict(set)
    for situation in situations:
        flags = flags_by_gates.setdefault(transitions.rules.gates.holding(situation.flags), situation.flags)
        areas[flags].update(transitions.reached(situation))
    return areas


def leave_checkpoints(search: Search) -> None:
    """Find where the player comes to stand after a death at each checkpoint that has been reached."""
    for node, switch in search.rules.switches.items():
        if switch.respawn and node in search.ease:
            search.agenda.open([switch.respawn], search.progress.best[node].flags)
    while True:
        tasks = [task for task in search.agenda.tasks if task.source.kind == "checkpoint" and not task.lazy]
        if not search.try_batch([task for task in tasks if task.crossings], most_tries=1, in_budget=True):
            return


def look_for_a_death(search: Search, area: Iterable[Node], flags: Flags, last_tick: float) -> bool:
    """Make blind leaps from a few regions after another few, and return whether any has ended in a death."""
    grounds = [node for node in area if node.kind == "ground"]
    for first in range(0, len(grounds), config.LATER_BATCH):
        if search.ticks > last_tick:
            return False
        sources = grounds[first : first + config.LATER_BATCH]
        for node in sources:
            search.agenda.list_blind_leaps(node, flags)
        blind_tasks = (task for task in search.agenda.tasks if not task.target and task.lazy and task.crossings)
        tasks = [task for task in blind_tasks if task.source in sources]
        while search.try_batch(tasks, most_tries=1, in_budget=True):
            pass
        deaths = (death for node in sources for death in search.rules.deaths.get(node, ()))
        if any(is_met(death.need, flags) for death in deaths):
            return True
    return False


def try_ways_out(search: Search, areas: Areas, wanted: Collection[Node], last_tick: float) -> TryOutcome:
    """Try every way out of some areas, until there is news. No way is tried to a marker that is not `wanted`."""
    revision = search.revision()
    for flags, area in areas.items():
        search.agenda.open(sorted(node for node in area if node.kind != "target"), flags)
    while search.revision() == revision:
        tasks = [task for task in search.agenda.tasks if _leads_out(search, task, areas, wanted)]
        if not tasks:
            return TryOutcome.ALL_TRIED
        if search.ticks > last_tick:
            return TryOutcome.OUT_OF_BUDGET
        search.try_batch(tasks, config.THOROUGH, in_budget=True)
    return TryOutcome.NEWS


def _leads_out(search: Search, task: Task, areas: Areas, wanted: Collection[Node]) -> bool:
    if not task.crossings or task.depth >= config.THOROUGH or search.is_dead_end(task.target, wanted):
        return False
    agenda = search.agenda
    for flags, area in areas.items():
        if task.source not in area or task.target in area:
            continue
        if agenda.gates_holding(task, task.flags) == agenda.gates_holding(task, flags):
            return True
    return False


def go_round(search: Search, shunned: Sequence[Target]) -> None:
    """Look for another leap in place of each one that touches any of these targets."""
    settings = search.sim.settings
    spoilt = set()
    for link in search.graph:
        path = link.way.path if link.way and link.source in search.ease else ()
        is_aimed_at_one = link.target.kind == "target" and search.targets[link.target.number] in shunned
        if not is_aimed_at_one and any(target.gap(foot, settings) <= 0 for target in shunned for foot in path):
            spoilt.add((link.source, link.target))
    originals = (task for task in search.agenda.tasks if (task.source, task.target) in spoilt and task.crossings)
    tasks = [replace(task, depth=0, shunned=tuple(shunned)) for task in originals]
    while search.try_batch(tasks, config.THOROUGH, in_budget=True):
        tasks = [task for task in tasks if task.crossings and (task.miss or not task.depth)]
