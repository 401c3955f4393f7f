"""Why a marker has no route, and which jump is to blame."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import aim, is_in_sight, movers_for
from sandbox.analysis.reach.actions.sight import chimney_width, wall_depth
from sandbox.analysis.reach.grading.slack import shortfall
from sandbox.analysis.reach.logic.gates import SPENT, Gate, relied_on
from sandbox.analysis.reach.logic.progression import Progression
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Crossing, Node
from sandbox.analysis.reach.targets import AXES, Target, body_at, holder_of
from sandbox.analysis.stages import silent
from sandbox.geometry.vec import Vec, advance, centre_of, raised, sub
from sandbox.sim.simulation import Simulation


class Blame(NamedTuple):
    short_by: float
    start: Vec
    end: Vec


def obstruction(sim: Simulation, target: Target, visited: Iterable[Vec]) -> str:
    """What keeps any player from a target, or nothing."""
    if holder := holder_of(sim.world, target):
        return f"it is inside {holder.label}" + ", which kills" * bool(holder.effect)
    feet = list(visited)
    if all(_is_sealed(sim, point, feet) for point in target.samples() if not body_at(sim.world, point)):
        return "it is sealed off, with no opening that the capsule fits through"
    return ""


def locked_out(search: Search, nodes: Collection[Node], effort: float) -> dict[Node, str]:
    """The reasons for those that could be reached if the flags which never stay on were on from the start."""
    gates, found = search.gates, {}
    ever = frozenset[str]().union(*(each.flags for each in search.progress.situations))
    lacking = {flag for gate in gates.bodies for flag in gate.flags if not flag.startswith(SPENT)} - ever
    lacking |= {flag for flag, _ in search.rules.late}
    if not (nodes := [each for each in nodes if each not in search.ease]) or not lacking:
        return {}
    settable = {flag for each in search.rules.switches.values() for flag in each.signal.flags}
    settable.update(*(sets.flags for _, _, sets in gates.relays))
    with search.supposing(given=sorted(lacking)):
        search.explore(effort / 4, silent, quick=True)
        progress = search.progress
        for node in (each for each in nodes if each in progress.ease):
            for gate, flag in _first_lock(progress, node, lacking):
                bodies, point = gates.bodies.get(gate), search.targets[node.number].centre
                body = min(bodies, key=lambda each: math.dist(centre_of(each.bounds()), point)) if bodies else None
                cause = (
                    "which goes off too soon"
                    if flag in ever
                    else "and no route to what sets it was found"
                    if flag in settable
                    else "which nothing sets"
                )
                found[node] = f"{body.label if body else 'it'} waits for the flag {flag!r}, {cause}"
    return found


def _first_lock(progress: Progression, node: Node, lacking: set[str]) -> list[tuple[Gate, str]]:
    """On the way to a node or, failing that, on the way to the switches that it needs."""
    situation = progress.minimal(node)
    for goal in (node, *(each.switch for each in situation.stops if each.switch)):
        for link in reversed(list(progress.way_to(progress.best[goal] if goal != node else situation, goal))):
            locks = (
                (gate, flag)
                for gate, wanted in link.need
                for flag in relied_on(frozenset({(gate, wanted)}), frozenset(lacking))
            )
            if found := sorted(locks):
                return found[:1]
    return []


def _is_sealed(sim: Simulation, point: Vec, visited: Iterable[Vec]) -> bool:
    """Whether the air round a point is closed and unvisited, by a flood in steps narrower than the capsule."""
    step, cells, seen = 1.9 * sim.settings.radius, [(0, 0, 0)], {(0, 0, 0)}
    been = {
        tuple(round(value / step) for value in sub(raised(foot, sim.settings.height / 2), point))
        for foot in visited
    }
    for cell in cells:
        if len(cells) > config.MOST_FLOODED or cell in been:
            return False
        for way in AXES:
            other = (cell[0] + way[0], cell[1] + way[1], cell[2] + way[2])
            if other not in seen and not sim.world.ray(advance(point, cell, step), way, step):
                seen.add(other)
                cells.append(other)
    return True


def blame(search: Search, goal: Node) -> Blame | None:
    """It goes back from a target by the least impossible leaps, until one starts from ground that was reached."""
    proposer, spots = search.proposer, search.proposer.spots
    me = search.sim.character("pilot", search.sim.spawn)
    beyond, options = set[Node](), list[tuple[float, int, Node, Crossing]]()
    fresh, looks = search.graph.leading_to([goal]), 0
    for _ in range(config.BLAME_REGIONS):
        beyond |= fresh
        rows = np.flatnonzero(~np.isin(spots.node, [spots.number[each] for each in beyond if each in spots.number]))
        for node in sorted(fresh):
            target, own = proposer.targets.get(node), spots.of(node)
            if target and len(fresh) > 1 and node == goal:
                continue  # It can be walked to from its own ground, so that ground is what must be reached.
            if target:
                pairs = proposer.toward(spots, rows, target, walls=False)
            elif len(own):
                low, high = spots.point[own].min(axis=0), spots.point[own].max(axis=0)
                apart = np.abs(spots.point[rows].clip(low, high) - spots.point[rows])[:, ::2].max(axis=1)
                near = rows[apart <= apart.min(initial=math.inf) + config.BLAME_RANGE]
                pairs = proposer.pairs(spots, near, spots, own, 3 * config.BLAME_RANGE)
            else:
                continue
            # Of equal jumps, the one that is nearest the target is named.
            aside = np.linalg.norm(spots.point[pairs.start] - search.targets[goal.number].centre, axis=1)
            cost = np.maximum(pairs.need, 0) + pairs.rank / 100 + aside / 1000
            for at in np.argsort(cost, kind="stable")[: 10 * config.LOOKED_AT[1]].tolist():
                start, end = spots.rows[pairs.start[at]], spots.rows[pairs.goal[at]].end
                crossing = Crossing(start.end, None if target else end, target)
                options.append((float(cost[at]), len(options), start.node, crossing))
        options.sort(reverse=True)
        while options and looks < config.BLAME_LOOKS:
            _, _, source, crossing = options.pop()
            looks += source not in beyond
            flags = search.progress.situations[-1].flags
            me.kcc.poses.restore(search.gates.state_for(flags, movers_for(search.sim.world, crossing)))
            if source not in beyond and is_in_sight(me, crossing):
                break
        else:
            return None
        if source in search.ease:
            aimed = aim(me, search.envelope, crossing, 0.0)
            if not aimed:
                return None
            start = raised(advance(aimed.edge, aimed.ahead, -aimed.gap), -aimed.rise)
            if crossing.via:
                short = _short_of(search, crossing.via, start, aimed.ahead)
            else:
                wall = wall_depth(search.sim.world, aimed.edge, aimed.out, search.sim.settings.radius)
                short = shortfall(search.envelope, aimed.gap, aimed.rise, wall)
                if search.envelope.kick and wall > aimed.rise - search.envelope.top > 0:
                    middle = raised(advance(aimed.edge, aimed.out, search.sim.settings.radius), -aimed.rise / 2)
                    wider = chimney_width(search.sim.world, middle, aimed.out) - search.envelope.chimney
                    short = min(short, wider) if wider > -config.STANDOFF else short
            end = crossing.via.centre if crossing.via else aimed.edge
            return Blame(max(short, 0.01), start, end) if -config.STANDOFF < short < math.inf else None
        fresh = search.graph.leading_to([source]) - beyond
    return None


def _short_of(search: Search, target: Target, start: Vec, ahead: Vec) -> float:
    """How near the best measured arc comes to a target in the air. An arc may begin anywhere behind the takeoff."""
    settings, arcs = search.sim.settings, [arc for each in search.envelope.techniques for arc in each]
    distance = math.hypot(*sub(target.aim_from(start), start)[::2])
    feet = (raised(advance(start, ahead, min(x, distance)), y) for arc in arcs for x, y in arc.path.tolist())
    return min(target.gap(foot, settings) for foot in feet)
