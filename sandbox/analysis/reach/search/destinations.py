"""What the search aims for besides ground: the switches, the useful volumes, and the walks that touch a target."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.analysis.reach.logic.gates import Gates
from sandbox.analysis.reach.logic.situations import Switch
from sandbox.analysis.reach.search.graph import Link, Node
from sandbox.analysis.reach.search.node_map import NodeMap
from sandbox.analysis.reach.search.pools import nearest_in_span
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.targets import Target, holder_of
from sandbox.geometry.vec import Vec, show, size_of
from sandbox.level.model import Spawn
from sandbox.physics.logic import ALWAYS, Signal
from sandbox.physics.world import World
from sandbox.settings import Settings
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation
from sandbox.sim.triggers import ground_under

_NO_SIGNAL = Signal(())
_DETOUR_DIGITS = 6  # decimals of a metre, so that rounding does not decide between places that are equally deep


class _Touch(NamedTuple):
    """A touch is a place from which the capsule meets a target. The deepest sorts first."""

    detour: float  # from the middle of the target
    place: int
    foot: Vec


def with_switches(
    sim: Simulation, gates: Gates, targets: Sequence[Target]
) -> tuple[list[Target], dict[Node, Switch]]:
    """Return all the targets, and the switches among them.

    The given targets come first. One follows for each checkpoint, and for each other key and switch whose flags
    bear on anything.
    """
    all_targets = list(targets)
    switches = {}
    candidates = list(_candidate_switches(sim))
    useful = gates.useful_subjects(switch.signal for _, switch in candidates)
    for index, (target, switch) in enumerate(candidates):
        if not switch.respawn and useful.isdisjoint(switch.signal.subjects):
            continue
        if index < len(targets) and targets[index] == target:
            number = index
        else:
            number = len(all_targets)
            all_targets.append(target)
        switches[Node("target", number)] = switch
    return all_targets, switches


def _candidate_switches(sim: Simulation) -> Iterator[tuple[Target, Switch]]:
    """Yield each marker and then each trigger volume, with what touching it does."""
    for marker in sim.setup.markers:
        target = Target.of(marker)
        yield target, Switch(marker.signal or _NO_SIGNAL, target.centre, marker.name, target.exists)
    for number in sorted(sim.world.volumes.keys() - sim.world.relays.keys()):
        body = sim.world.bodies[number]
        effect = body.effect
        if not effect or effect.teleport or effect.kill:
            continue
        target = Target(body.bounds(), solid=body, exists=body.exists or ALWAYS)
        signal = effect.sets.sent_by(number) if effect.sets else _NO_SIGNAL
        respawn = Node("checkpoint", number) if effect.checkpoint else None
        label = body.name or f"the {'checkpoint' if respawn else 'switch'} at {show(target.centre)}"
        yield target, Switch(signal, target.centre, label, target.exists, respawn)


def respawn_states(sim: Simulation) -> dict[Node, CharacterState]:
    """Return the state in which a death leaves the player at each checkpoint."""
    states = {}
    for number in sorted(sim.world.volumes):
        body = sim.world.bodies[number]
        if body.effect and body.effect.checkpoint:
            me = sim.character("pilot", sim.spawn)
            me.place(Spawn(ground_under(me.kcc, body)))
            states[Node("checkpoint", number)] = me.save()
    return states


def leap_targets(world: World, envelope: Envelope, targets: Sequence[Target]) -> dict[Node, Target]:
    """Return what leaps are aimed at: the volumes that help the player on, and the targets that no body holds."""
    aims = {}
    for number in sorted(world.volumes):
        body = world.bodies[number]
        effect = body.effect
        if not effect or effect.kill:
            continue
        if effect.teleport or effect.launch or (effect.refill and envelope.uses):
            aims[Node("volume", number)] = Target(body.bounds(), volume=number)
    for number, target in enumerate(targets):
        if not holder_of(world, target):
            aims[Node("target", number)] = target
    return aims


def walks_to_target(nodes: NodeMap, node: Node) -> list[Link]:
    """Return the walks from each region to its place that is deepest in a target.

    Walks to other places follow, in case that one is blocked.
    """
    sim = nodes.sim
    target = nodes.targets[node.number]
    me = sim.character("pilot", sim.spawn)
    chosen_feet = defaultdict[Node, list[Vec]](list)
    walks = []
    for touch in sorted(_touches(nodes.grid, sim.settings, target)):
        source = nodes.region_of(touch.place)
        feet = chosen_feet[source]
        if len(feet) >= config.WALKS_TO_A_TARGET:
            continue
        is_apart = all(math.dist(touch.foot, foot) > config.SPACING for foot in feet)
        if is_apart and target.gap_from(me, touch.foot) <= 0:
            need = nodes.need_of(source) | nodes.need_of(node)
            walks.append(Link(source, node, touch.place, end=None, detour=touch.detour, need=need, landing=source))
            feet.append(touch.foot)
    return walks


def _touches(grid: NavGrid, settings: Settings, target: Target) -> Iterator[_Touch]:
    dive = config.DIVE if settings.swim_speed else 0.0
    reach = np.array(size_of(target.box)) / 2 + target.radius + settings.height + (0, dive, 0)
    is_near = (np.abs(grid.feet - target.centre) <= reach).all(axis=1)
    for place in np.flatnonzero(is_near).tolist():
        foot = nearest_in_span(grid.places[place], target, settings)
        if target.gap(foot, settings) <= 0:
            detour = round(target.off_centre(foot, settings), _DETOUR_DIGITS)
            yield _Touch(detour, place, foot)
