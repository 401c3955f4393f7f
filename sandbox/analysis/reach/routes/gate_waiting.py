"""Waits for doors and lifts to finish what the flags have set off."""

from collections.abc import Generator, Iterable, Sequence
from itertools import pairwise

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.walking import halt, is_at_ease, wait
from sandbox.analysis.reach.logic.gates import OPEN, Gate, Gates, Need, gate_of, gates_of, is_deck, is_met
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.playing import Played, Start, run_pilot
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.geometry.vec import Vec, bounds_of, grown, lerp
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import LogicState
from sandbox.physics.logic_step import trip_key
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation

_LONGEST_SETTLING = 5 * config.LONGEST_WAIT  # seconds, which let a slow lift arrive or a long timer run out


class GateWaiter:
    """The waiter keeps the character standing until some gates are as a route needs them."""

    def __init__(self, actor: Actor, gates: Gates) -> None:
        self._actor = actor
        self._gates = gates

    def is_settling(self, route: RouteState) -> bool:
        """Return whether a switch has yet to have its whole effect."""
        return not is_ready(self._gates, route.state, self._once_settled(route.logic, self._gates.bodies))

    def _once_settled(self, logic: LogicState, gates: Iterable[Gate]) -> Need:
        """Return how these gates will stand when the flags have had their whole effect."""
        flags, _ = self._gates.expected(logic, trodden=False)
        return frozenset((gate, gate.holds(flags)) for gate in gates)

    async def wait_for(self, route: RouteState, need: Need, feet: Sequence[Vec] = ()) -> RouteState | None:
        """Stand until a need is met, or until the flags will no longer meet it.

        A door that is opening need only be out of the way of these feet.
        """
        return await self._actor.act(route, _play_waiting, need, tuple(feet))

    async def wait_for_doors_near(self, route: RouteState, path: Sequence[Vec]) -> RouteState | None:
        """Stand until the fixtures that ever come near a path are at rest. Return None if they already are."""
        sim = self._actor.sim
        box = grown(bounds_of(path), sim.settings.height)
        movers = [sim.world.bodies[number] for number in sim.world.movers.touching(box)]
        doors = {gate_of(body) for body in movers if not is_deck(body)} - {OPEN}
        need = self._once_settled(route.logic, doors)
        if is_ready(self._gates, route.state, need):
            return None
        return await self.wait_for(route, need)

    async def settle(self, route: RouteState, need: Need, timers: bool) -> RouteState | None:
        """Stand until the ground, whose need this is, has come to rest, and perhaps until timed flags are off."""
        return await self._actor.act(route, _play_settling, need, timers)


def is_ready(gates: Gates, state: CharacterState, need: Need) -> bool:
    """Return whether the gates of a need stand as it needs them to, with their bodies at rest."""
    poses = state.poses
    assert poses
    if not is_met(need, gates.present(poses.logic)):
        return False
    for gate, _ in need:
        for body in gates.bodies.get(gate, ()):
            if body.motion and body.motion.rests_from(poses.trips.get(trip_key(body))) > poses.time:
                return False
    return True


def _play_waiting(sim: Simulation, start: Start, need: Need, feet: Sequence[Vec]) -> Played:
    me = start.character(sim)
    return run_pilot(me, start, "wait", _waiting(me, gates_of(sim), need, feet))


def _waiting(me: Character, gates: Gates, need: Need, feet: Sequence[Vec]) -> Generator[Controls, None, bool]:
    midpoints = [lerp(foot, next_foot, 0.5) for foot, next_foot in pairwise(feet)]
    points = [*feet, *midpoints]
    for _ in range(round(config.LONGEST_WAIT / config.WAIT_STEP)):
        if is_ready(gates, me.save(), need) or _is_open_enough(me, need, points):
            return True
        coming_flags, _ = gates.expected(me.kcc.poses.state.logic, trodden=False)
        if not is_met(need, coming_flags):
            return True
        yield from halt(me)
        yield from wait(me, config.WAIT_STEP)
    return False


def _is_open_enough(me: Character, need: Need, points: Sequence[Vec]) -> bool:
    """Return whether a need is only for doors that are opening, and the capsule fits at all these points."""
    if not points or any(must_hold for _, must_hold in need) or not is_met(need, me.flags):
        return False
    return all(me.kcc.space.fits(point, OVERLAP) for point in points)


def _play_settling(sim: Simulation, start: Start, need: Need, timers: bool) -> Played:
    me = start.character(sim)
    return run_pilot(me, start, "ride" if need else "wait", _settling(me, gates_of(sim), need, timers))


def _settling(me: Character, gates: Gates, need: Need, timers: bool) -> Generator[Controls, None, bool]:
    for _ in range(round(_LONGEST_SETTLING / config.WAIT_STEP)):
        flags, timed = gates.expected(me.kcc.poses.state.logic, trodden=False)
        final_need = frozenset((gate, gate.holds(flags)) for gate, _ in need)
        awaits_timer = timers and timed
        if is_at_ease(me) and is_ready(gates, me.save(), final_need) and not awaits_timer:
            return True
        yield from wait(me, config.WAIT_STEP)
    return False
