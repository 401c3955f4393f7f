"""Routes that leave out a marker which the designer meant to be touched first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.reach.result import MarkerReach
from sandbox.analysis.reach.routes.router import Goal, Router
from sandbox.analysis.reach.routes.verdicts import controls_of
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.analysis.stages import silent
from sandbox.level.script import Script
from sandbox.player.data import Controls


def with_skips(search: Search, found: Sequence[MarkerReach], seed: int, effort: float) -> list[MarkerReach]:
    scripts: dict[int, dict[str, Script]] = defaultdict(dict)
    for first, each in enumerate(found):
        name = each.marker.name
        later = [
            n
            for n, e in enumerate(found)
            if e.reachable and n != first and name in e.marker.traits.after and name not in scripts[n]
        ]
        if not later:
            continue
        with search.supposing(banned=[Node("target", first)]):
            for number in later:
                search.explore(effort / 2, silent, only=Node("target", number))
            router = Router(search, seed, shunned=search.targets[first])
            for number, end in zip(later, router.routes([Goal([Node("target", n)]) for n in later], silent)):
                if end and (controls := _replayed(search, controls_of(end), number, first)):
                    scripts[number][name] = search.sim.script(controls)
    return [replace(each, skip_scripts=dict(sorted(scripts[number].items()))) for number, each in enumerate(found)]


def _replayed(search: Search, controls: list[Controls], goal: int, shunned: int) -> list[Controls] | None:
    """As far as the goal, if they get there without touching what is shunned."""
    me = search.sim.character("replay", search.sim.spawn)
    me.restore(search.origins[SPAWN])
    for tick, held in enumerate(controls, 1):
        me.tick(held)
        if me.respawned or search.targets[shunned].gap_from(me) <= 0:
            return None
        if search.targets[goal].gap_from(me) <= 0:
            return controls[:tick]
    return None
