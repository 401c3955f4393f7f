"""Why a marker has no route, and which jump is to blame."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim, aim
from sandbox.analysis.reach.actions.sight import chimney_width, wall_depth
from sandbox.analysis.reach.grading.slack import LEAST_SHORTFALL, shortfall
from sandbox.analysis.reach.logic.gates import SPENT, Gate, relied_on
from sandbox.analysis.reach.logic.progression import Progression
from sandbox.analysis.reach.routes.backtracking import FailingJump, set_movers
from sandbox.analysis.reach.routes.last_resort import is_aided
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import Node
from sandbox.analysis.reach.targets import AXES, Target, body_at, holder_of
from sandbox.analysis.stages import silent
from sandbox.geometry.vec import Vec, advance, centre_of, horizontal_distance, raised, sub
from sandbox.physics.counts import flag_test
from sandbox.physics.logic import Flags
from sandbox.player.moveset import BUNDLED_MOVES
from sandbox.sim.simulation import Simulation

_FLOOD_STEP = 1.9  # radii, which is narrower than the capsule so that the flood finds any opening that it fits
_SUPPOSING_EFFORT = 0.25  # the share of the effort that is spent on a search with the missing flags given


class Blame(NamedTuple):
    """The jump that keeps a marker out of reach, and the metres by which it falls short."""

    short_by: float
    start: Vec
    end: Vec


class _Lock(NamedTuple):
    """A gate, and a flag that it waits for."""

    gate: Gate
    flag: str


def obstruction(sim: Simulation, target: Target, visited: Iterable[Vec]) -> str:
    """Return what keeps any player from a target, or an empty string. `visited` is where the foot has been."""
    holder = holder_of(sim.world, target)
    if holder and holder.effect:
        return f"it is inside {holder.label}, which kills"
    if holder:
        return f"it is inside {holder.label}"
    feet = list(visited)
    if all(_is_sealed(sim, point, feet) for point in target.samples() if not body_at(sim.world, point)):
        return "it is sealed off, with no opening that the capsule fits through"
    return ""


def _is_sealed(sim: Simulation, point: Vec, visited: Iterable[Vec]) -> bool:
    """Return whether the air round a point is closed and unvisited, by flooding it on a grid."""
    step = _FLOOD_STEP * sim.settings.radius
    centres = (raised(foot, sim.settings.height / 2) for foot in visited)
    visited_cells = {tuple(round(length / step) for length in sub(centre, point)) for centre in centres}
    cells = [(0, 0, 0)]
    flooded = set(cells)
    for cell in cells:  # The list grows as the flood spreads.
        if len(cells) > config.MOST_FLOODED or cell in visited_cells:
            return False
        x, y, z = cell
        for direction in AXES:
            dx, dy, dz = direction
            neighbour = (x + dx, y + dy, z + dz)
            if neighbour not in flooded and not sim.world.ray(advance(point, cell, step), direction, step):
                flooded.add(neighbour)
                cells.append(neighbour)
    return True


def locked_out(search: Search, nodes: Collection[Node], effort: float) -> dict[Node, str]:
    """Return a reason for each node that only flags which never stay on keep out of reach."""
    ever_on = frozenset(flag for situation in search.progress.situations for flag in situation.flags)
    lacking = _lacking_flags(search, ever_on)
    unreached = [node for node in nodes if node not in search.ease]
    if not unreached or not lacking:
        return {}
    settable = _settable_flags(search)
    reasons = {}
    with search.supposing(given=sorted(lacking)):
        search.explore(effort * _SUPPOSING_EFFORT, silent, quick=True)
        progress = search.progress
        for node in unreached:
            lock = _first_lock(progress, node, lacking) if node in progress.ease else None
            if lock:
                label = _label_of_gate(search, lock.gate, node)
                reasons[node] = f"{label} waits for {_why_off(lock.flag, ever_on, settable)}"
    return reasons


def _lacking_flags(search: Search, ever_on: Flags) -> Flags:
    """Return the flags that a gate depends on and that never come on, and those that run out too soon."""
    wanted = {flag for gate in search.gates.bodies for flag in gate.flags if not flag.startswith(SPENT)}
    too_brief = {flag for flag, _ in search.rules.late}
    return frozenset((wanted - ever_on) | too_brief)


def _settable_flags(search: Search) -> set[str]:
    """Return the flags and the counts that some switch or relay raises."""
    signals = [switch.signal for switch in search.rules.switches.values()]
    signals += [signal for _, _, signal in search.gates.relays]
    counts = {name for signal in signals for name, _ in signal.gives}
    return counts.union(flag for signal in signals for flag in signal.flags)


def _first_lock(progress: Progression, node: Node, lacking: Flags) -> _Lock | None:
    """Return the first lock on the way to a node or, failing that, on the way to the switches that it needs."""
    situation = progress.minimal(node)
    switches = [stop.switch for stop in situation.stops if stop.switch]
    for goal in (node, *switches):
        origin = situation if goal == node else progress.best[goal]
        for link in reversed(list(progress.way_to(origin, goal))):
            locks = [
                _Lock(gate, flag)
                for gate, wanted in link.need
                for flag in relied_on(frozenset({(gate, wanted)}), lacking)
            ]
            if locks:
                return min(locks, key=lambda lock: lock.flag)
    return None


def _label_of_gate(search: Search, gate: Gate, node: Node) -> str:
    """Return the label of a gate's body that is nearest a target, or "it" if the gate is the target's own."""
    bodies = search.gates.bodies.get(gate)
    if not bodies:
        return "it"
    centre = search.targets[node.number].centre
    return min(bodies, key=lambda body: math.dist(centre_of(body.bounds()), centre)).label


def _why_off(flag: str, ever_on: Flags, settable: set[str]) -> str:
    """Return the end of a sentence that names a flag or a count, and says why it is lacking when it is needed."""
    subject = flag_test(flag).subject
    if subject != flag:
        if subject in settable:
            return f"{flag!r}, and no route to so many was found"
        return f"{flag!r}, and nothing gives any"
    if flag in ever_on:
        return f"the flag {flag!r}, which goes off too soon"
    if flag in settable:
        return f"the flag {flag!r}, and no route to what sets it was found"
    return f"the flag {flag!r}, which nothing sets"


def blame(search: Search, jump: FailingJump) -> Blame | None:
    """Return by how much a failing jump falls short, or None if it is not measured to be too far or too high."""
    crossing = jump.crossing
    if is_aided(search, crossing) or _has_unmeasured_move(search):
        return None
    me = search.sim.character("pilot", search.sim.spawn)
    set_movers(search, me, crossing)
    aimed = aim(me, search.envelope, crossing, 0.0)
    if not aimed:
        return None
    start = raised(advance(aimed.edge, aimed.ahead, -aimed.gap), -aimed.rise)
    if crossing.via:
        short_by = _short_of_target(search, crossing.via, start, aimed.ahead)
        end = crossing.via.centre
    else:
        short_by = _short_of_ledge(search, aimed)
        end = aimed.edge
    if -config.STANDOFF < short_by < math.inf:
        return Blame(max(short_by, LEAST_SHORTFALL), start, end)
    return None


def _has_unmeasured_move(search: Search) -> bool:
    """Return whether a move of the user's own has a button for which the measurements found no use."""
    envelope = search.envelope
    settings = search.sim.settings
    own_buttons = set(search.sim.moves.buttons_of(settings)).difference(BUNDLED_MOVES.buttons_of(settings))
    measured = {button for technique in envelope.techniques for button in technique[0].buttons}
    return not own_buttons <= {*measured, envelope.climb, envelope.kick}


def _short_of_ledge(search: Search, aimed: Aim) -> float:
    """Return by how much a jump to a ledge falls short, or by how much its chimney is too wide if that is less."""
    world = search.sim.world
    radius = search.sim.settings.radius
    envelope = search.envelope
    wall = wall_depth(world, aimed.edge, aimed.out, radius)
    short_by = shortfall(envelope, aimed.gap, aimed.rise, wall)
    if envelope.kick and wall > aimed.rise - envelope.top > 0:
        halfway_up = raised(advance(aimed.edge, aimed.out, radius), -aimed.rise / 2)
        too_wide_by = chimney_width(world, halfway_up, aimed.out) - envelope.chimney
        if too_wide_by > -config.STANDOFF:
            return min(short_by, too_wide_by)
    return short_by


def _short_of_target(search: Search, target: Target, start: Vec, ahead: Vec) -> float:
    """Return how near the best measured arc comes to a target in the air.

    An arc may begin anywhere behind the takeoff, so it never overshoots.
    """
    settings = search.sim.settings
    arcs = [arc for technique in search.envelope.techniques for arc in technique]
    distance = horizontal_distance(target.aim_from(start), start)
    feet = (
        raised(advance(start, ahead, min(forward, distance)), up)
        for arc in arcs
        for forward, up in arc.path.tolist()
    )
    return min(target.gap(foot, settings) for foot in feet)
